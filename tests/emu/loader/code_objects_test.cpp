#include <elf.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "binary/elf.hpp"
#include "binary/names.hpp"
#include "device/region.hpp"
#include "emu/amdgcn/disassembler.hpp"
#include "emu/common/printf_format.hpp"
#include "emu/common/readable_memory.hpp"
#include "emu/loader/fat_binary.hpp"
#include "exercise.hpp"

namespace kg::amdhsa {
namespace {

using device::Region;
using Cause = LoadError::Cause;

constexpr const amdgcn::Arch& kGfx942 = amdgcn::kArchs[0];
constexpr const char* kSecond = "_ZN3ops6secondIfEEvPT_";

/// probe.s, assembled for gfx942.
std::string probe() { return (std::ostringstream() << std::ifstream(KERNELGATE_PROBE).rdbuf()).str(); }

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
std::string patched(std::string bytes, std::size_t offset, T value) {
  return bytes.replace(offset, sizeof value, bytes_of(value));
}

std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
  return bytes.replace(bytes.find(from), to.size(), to);
}

std::string bundle_of(const std::vector<std::pair<std::string, std::string>>& entries) {
  constexpr std::size_t kFirstCode = 512;
  std::string head = "__CLANG_OFFLOAD_BUNDLE__" + bytes_of(entries.size()), body;
  for (const auto& [arch, code] : entries) {
    const std::string target = "hipv4-amdgcn-amd-amdhsa--" + arch;
    head += bytes_of(kFirstCode + body.size()) + bytes_of(code.size()) + bytes_of(target.size()) + target;
    body += code;
  }
  head.resize(kFirstCode);
  return head + body;
}

std::string compressed(const std::string& bundle) {
  std::string packed(ZSTD_compressBound(bundle.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bundle.data(), bundle.size(), 1));
  return "CCOB" + bytes_of<std::uint16_t>(3) + bytes_of<std::uint16_t>(1) + bytes_of(32 + packed.size()) +
         bytes_of(bundle.size()) + bytes_of<std::uint64_t>(0) + packed;
}

bool says(const std::string& message, const char* words) { return message.find(words) != std::string::npos; }

std::string refusal(const std::string& image, Cause cause = Cause::Damaged,
                    const amdgcn::Arch& arch = kGfx942) {
  try {
    load_code(image, arch);
  } catch (const LoadError& error) {
    EXPECT_EQ(error.cause, cause) << error.what();
    return error.what();
  }
  return "it loads";
}

std::string launch_refusal(const Kernel& kernel, const LaunchRequest& request) {
  try {
    const Launch launch(kernel, request);
  } catch (const device::RuntimeError& error) {
    return std::to_string(static_cast<int>(error.code)) + " " + error.reason;
  }
  return "it launches";
}

TEST(Bundles, TheBestFitIsChosen) {
  const std::string code = probe();
  // Every entry but the right one is damaged.
  for (const auto& [worse, better] : {std::pair{"gfx90a", "gfx942:xnack+"},
                                      {"gfx942:xnack+", "gfx9-4-generic"},
                                      {"gfx9-4-generic", "gfx942:sramecc+:xnack-"},
                                      {"gfx942:sramecc-", "gfx942"}}) {
    EXPECT_EQ(refusal(bundle_of({{worse, "x"}, {better, code}})), "it loads") << better;
    EXPECT_EQ(refusal(compressed(bundle_of({{better, code}, {worse, "x"}}))), "it loads") << better;
  }
}

TEST(Bundles, ARefusalListsTheArchsThatItHas) {
  EXPECT_EQ(refusal(bundle_of({{"gfx1030", "x"}, {"gfx9-generic", "x"}, {"gfx11-generic", "x"}}),
                    Cause::NoCodeForArch),
            "it has no code for gfx942, only for gfx1030, gfx9-generic, gfx11-generic; build it with "
            "--offload-arch=gfx942");
  EXPECT_PRED2(says, refusal(probe(), Cause::NoCodeForArch, amdgcn::kArchs[1]), "gfx950, only for gfx942");
}

TEST(Bundles, AnImageOfUnknownLengthIsReadNoFurtherThanItsMemory) {
  constexpr std::size_t kRoom = 1 << 16;
  char* memory = static_cast<char*>(
      mmap(nullptr, 2 * kRoom, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory + kRoom, kRoom, PROT_NONE);
  const auto load_at_end = [&](const std::string& image) {
    char* const start = memory + kRoom - image.size();
    std::ranges::copy(image, start);
    return load_code(emu::readable_from(start), kGfx942);
  };
  const std::string bundle = bundle_of({{"gfx942", probe()}});
  for (const std::string& image : {probe(), bundle, compressed(bundle)}) {
    EXPECT_EQ(load_at_end(image)->kernels().size(), 2);
    EXPECT_THROW(load_at_end(image.substr(0, image.size() - 8)), LoadError);
  }
  EXPECT_THROW(load_code(emu::readable_from(nullptr), kGfx942), LoadError);
  munmap(memory, 2 * kRoom);
}

TEST(CodeObjects, FunctionsWithNoSizeReachToTheNext) {
  const auto object = load_code(probe(), kGfx942);
  std::vector<std::pair<std::string_view, int>> sizes;
  for (const auto& [symbol, range] : object->functions()) sizes.emplace_back(symbol, range.end - range.begin);
  EXPECT_EQ(sizes, (decltype(sizes){{"first", 256}, {kSecond, 8}, {"helper", 4}}));
}

TEST(CodeObjects, APlaceWithNoLineIsAnOffsetInItsFunction) {
  const auto object = load_code(probe(), kGfx942);
  const Kernel& kernel = *object->find_kernel(kSecond);
  const auto site = static_cast<device::Site>(static_cast<std::uint32_t>(kernel.entry) + 4);
  EXPECT_EQ(object->lines_at(site), std::vector<std::string>{"second+0x4"});
  EXPECT_EQ(object->functions_at(site), std::vector<std::string>{"ops::second"});
  EXPECT_EQ(object->kernel_name(kernel.entry, {}), "ops::second");
  EXPECT_EQ(kernel.display_name(), "ops::second<float>");
  EXPECT_EQ(object->find_kernel("second"), nullptr);
}

TEST(CodeObjects, ANameTooLongToDemangleKeepsItsNamespaces) {
  EXPECT_EQ(binary::qualified_name("_ZN3ops12_GLOBAL__N_14scanI" + std::string(5000, 'i') + "EEvv"),
            "ops::scan");
}

TEST(CodeObjects, VariablesAreRelocatedAndEachIsARegion) {
  const auto object = load_code(probe(), kGfx942);
  const device::Address counts = object->find_variable("counts")->address;
  const auto* pointers = reinterpret_cast<const int* const*>(object->find_variable("pointers")->address);
  EXPECT_EQ(*pointers[0], 2);
  EXPECT_EQ(*pointers[1], 9);

  Region& region = *object->variable_near(counts + 12);
  EXPECT_EQ(region.overrun_at(counts + 12, 4), "counts[3] (byte 12) is 4 bytes past the end");
  EXPECT_EQ(region.state(counts), device::AccessRecord::kWritten);
  for (const auto constant :
       {object->find_variable("table")->address, reinterpret_cast<device::Address>(pointers[1])}) {
    EXPECT_EQ(object->variable_near(constant)->kind, Region::Kind::Input);
    EXPECT_TRUE(object->variable_near(constant)->holds(constant, 64));
  }
  EXPECT_EQ(load_code(probe(), kGfx942)->variable_near(counts), &region);
  EXPECT_EQ(object->variable_near(reinterpret_cast<device::Address>(&region)), nullptr);
}

TEST(Damage, AbsurdDescriptorsAreRefusedByName) {
  const std::string code = probe();
  const binary::ElfFile file(code);
  const auto symbols = file.symbols();
  // The first segment starts the file, so an address in it is also an offset.
  const std::size_t at =
      std::ranges::find(symbols, "first.kd", &binary::ElfFile::Symbol::name)->entry.st_value;
  using amdgcn::KernelDescriptor;
  const auto entry = load_code(code, kGfx942)->find_kernel("first")->descriptor.entry_offset;
  const std::pair<std::string, const char*> cases[] = {
      {patched(code, at + offsetof(KernelDescriptor, lds_bytes), 65537), "65537 bytes of shared memory"},
      {patched(code, at + offsetof(KernelDescriptor, scratch_bytes), -1), "4294967295 bytes of scratch"},
      {patched(code, at + offsetof(KernelDescriptor, entry_offset), entry + (1L << 32)),
       "outside any function"},
      {patched(code, at + offsetof(KernelDescriptor, entry_offset), 0L), "outside any function"},
      {patched(code, at + offsetof(KernelDescriptor, entry_offset), entry + 4), "a multiple of 256"},
      {patched(code, at + offsetof(KernelDescriptor, rsrc3), 63), "accumulation registers"},
      {patched(code, at + offsetof(KernelDescriptor, rsrc2), 0), "has room for 0"},
      {patched<std::uint16_t>(code, at + offsetof(KernelDescriptor, properties), 1 << 10),
       "waves of 32 lanes"},
      {patched<std::uint16_t>(code, at + offsetof(KernelDescriptor, kernarg_preload), 1 | 16 << 7),
       "preloads"}};
  for (const auto& [image, words] : cases) {
    EXPECT_PRED2(says, refusal(image), "the kernel first ");
    EXPECT_PRED2(says, refusal(image), words);
  }
}

TEST(Damage, OtherCausesAreNamed) {
  const std::string code = probe();
  const std::size_t note = binary::ElfFile(code).find(".note")->header.sh_offset + 20;
  const std::size_t first_load = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr);
  const std::pair<std::string, const char*> cases[] = {
      {"#include <hip/hip_runtime.h>", "neither an AMD code object nor"},
      {patched<std::uint16_t>(code, offsetof(Elf64_Ehdr, e_type), ET_REL), "not linked"},
      {patched<std::uint16_t>(code, offsetof(Elf64_Ehdr, e_machine), EM_X86_64), "not one for an AMD GPU"},
      {patched(code, first_load + offsetof(Elf64_Phdr, p_memsz), 1L << 40), "must fit in 4 GiB"},
      {replaced(code, ".kernarg_segment_size\x40", ".kernarg_segment_size\x0f"),
       "8 bytes at offset 8, in 15"},
      {replaced(code, ".kernarg_segment_size\x40", ".kernarg_segment_size\xff"),
       ".kernarg_segment_size is not"},
      {replaced(code, ".max_flat_workgroup_size\xcd", ".max_flat_workgroup_size\xcd\x7f"), "32512 threads"},
      {replaced(code, "first.kd", "First.kd"), "lacks the descriptor First.kd"},
      {std::string(code).replace(note, 100, 100, '\x91'), "nested too deeply"},
      {patched(compressed(bundle_of({{"gfx942", code}})), 16, 1L << 30), "compressed GPU code is damaged"},
      {patched(bundle_of({{"gfx942", code}}), 24, 1L << 60), "claims 1152921504606846976 entries"}};
  for (const auto& [image, words] : cases) EXPECT_PRED2(says, refusal(image), words);
  EXPECT_PRED2(says, refusal(patched<char>(code, EI_ABIVERSION, 1), Cause::Unsupported), "version 3");
}

TEST(Damage, WordsThatCrashLlvmAreNotDecoded) {
  const std::uint32_t move_of_literal[] = {0x7E0002FF, 0x12345678};
  const std::uint32_t load_with_literal[] = {0xE19CBD02, 0xFF5C72FC};
  const amdgcn::Disassembler disassembler(kGfx942, 64);
  EXPECT_EQ(disassembler.line_at(move_of_literal, 4).bytes, 0U);
  EXPECT_EQ(disassembler.line_at(load_with_literal, 8).bytes, 0U);
  EXPECT_EQ(disassembler.line_at(move_of_literal, 8).text, "v_mov_b32_e32 v0, 0x12345678");
}

TEST(Damage, EveryTruncationIsRefused) {
  const std::string bundle = bundle_of({{"gfx942", probe()}});
  for (const std::string& image : {probe(), bundle, compressed(bundle)}) {
    for (std::size_t size = 0; size < image.size(); size += 3) {
      ASSERT_NE(refusal(image.substr(0, size)), "it loads") << size;
    }
  }
}

TEST(Damage, AFlippedBitIsRefusedOrHarmless) {
  std::string image = bundle_of({{"gfx942", probe()}});
  int refused = 0, loaded = 0;
  for (std::size_t bit = 0; bit < 8 * image.size(); bit += 7) {
    image[bit / 8] ^= 1 << bit % 8;
    try {
      exercise(*load_code(image, kGfx942));
      ++loaded;
    } catch (const LoadError&) {
      ++refused;
    }
    image[bit / 8] ^= 1 << bit % 8;
  }
  EXPECT_GT(refused, 500);
  EXPECT_GT(loaded, 500);
}

TEST(Launches, ArgumentsGoWhereTheMetadataSays) {
  const auto object = load_code(probe(), kGfx942);
  char letter = 'a';
  std::uint64_t address = 0x1122334455667788;
  void* const pointers[] = {&letter, &address};
  const std::string packed = "a......." + bytes_of(address);
  for (LaunchRequest request :
       {LaunchRequest{.argument_pointers = pointers}, LaunchRequest{.packed_arguments = packed}}) {
    request.grid = request.block = {2, 3, 4};
    request.stack_bytes = 2048;
    const amdgcn::Dispatch dispatch = Launch(*object->find_kernel("first"), request).dispatch();
    EXPECT_EQ(std::string(dispatch.arguments[0].bytes, 16), bytes_of<std::uint64_t>('a') + bytes_of(address));
    EXPECT_EQ(dispatch.packet_offset, 128);
    EXPECT_EQ(dispatch.scratch_bytes, 2048);
  }
}

TEST(Launches, WhatACardWouldRefuseIsRefused) {
  const auto object = load_code(probe(), kGfx942);
  const Kernel& first = *object->find_kernel("first");
  const std::string packed(16, '\0');
  EXPECT_EQ(launch_refusal(first, {{1, 1, 1}, {256, 1, 1}, 63 << 10, nullptr, packed}), "it launches");
  EXPECT_PRED2(says, launch_refusal(first, {{1, 1, 1}, {257, 1, 1}, 0, nullptr, packed}),
               "719 launch failure");
  EXPECT_PRED2(says, launch_refusal(first, {{1, 1, 1}, {1, 1, 1}, (63 << 10) + 1, nullptr, packed}),
               "1024 bytes of static");
  EXPECT_PRED2(says, launch_refusal(first, {{1, 1, 1}, {1, 1, 1}, 0, nullptr, "123456789"}),
               "argument 2, of 8 bytes");
  EXPECT_EQ(launch_refusal(first, {{304, 1, 1}, {1, 1, 1}, 40 << 10, nullptr, packed, true}), "it launches");
  EXPECT_PRED2(says, launch_refusal(first, {{305, 1, 1}, {1, 1, 1}, 40 << 10, nullptr, packed, true}),
               "720 too many");
  EXPECT_PRED2(says, launch_refusal(*object->find_kernel(kSecond), {{1, 1, 1}, {64, 1, 1}}), "(8,4,2)");
}

TEST(Printf, ConversionsAreThoseOfC) {
  const auto word = [](std::int64_t value) { return bytes_of(value); };
  const std::string eight_letters("eightchr\0\0\0\0\0\0\0\0", 16);
  EXPECT_EQ(emu::format_printf("%d %hhu %lx|%-*d|%+.2f %c 100%%", word(0xffffffff) + word(257) +
                                                                      word(1L << 40) + word(4) + word(7) +
                                                                      bytes_of(1.005e3) + word('z')),
            "-1 1 10000000000|7   |+1005.00 z 100%");
  EXPECT_EQ(emu::format_printf("%.3s %10s %u", eight_letters + eight_letters + word(5)), "eig   eightchr 5");
}

TEST(Printf, AWrongFormatHarmsNothing) {
  const std::string one = bytes_of(1L);
  EXPECT_EQ(emu::format_printf("a%nb %d %s", one + one), "ab 1 ");
  EXPECT_EQ(emu::format_printf("%s", "no null at the end"), "no null at the end");
  EXPECT_EQ(emu::format_printf("x%1$s", one), "x");
  EXPECT_EQ(emu::format_printf("%2000000000d", one).size(), 65536);
}

}  // namespace
}  // namespace kg::amdhsa
