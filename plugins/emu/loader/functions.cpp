#include "emu/loader/functions.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "binary/format_error.hpp"
#include "binary/names.hpp"

namespace kg::amdhsa {
namespace {

using device::text;

/// A function while it is not yet known where the next begins.
struct FunctionSymbol {
  Function function;
  bool has_size;
};

/// Assembly may give a function no size. It then ends with its section, unless another begins before that.
FunctionSymbol place_function(const binary::ElfFile& file, const binary::ElfFile::Symbol& symbol,
                              const Image& image) {
  const Elf64_Sym& entry = symbol.entry;
  const Elf64_Shdr& section = file.sections()[entry.st_shndx].header;
  const std::uint64_t size =
      entry.st_size != 0 ? entry.st_size : section.sh_addr + section.sh_size - entry.st_value;
  const Image::Segment* segment = image.segment_holding(entry.st_value, size);
  if (segment == nullptr || !segment->executable || entry.st_value + size > segment->stored_end ||
      entry.st_value % 4 != 0) {
    throw binary::damaged("the function " + std::string(symbol.name) + " lies outside its code");
  }
  const auto begin = static_cast<std::uint32_t>(entry.st_value);
  return {{symbol.name, {begin, begin + static_cast<std::uint32_t>(size / 4 * 4)}}, entry.st_size != 0};
}

/// A stripped file names only its kernels. The functions that they call lie somewhere between.
std::vector<Function> with_gaps_filled(const std::vector<Function>& named, const Image& image) {
  std::vector<Function> all;
  auto next = named.begin();
  for (const Image::Segment& segment : image.segments()) {
    if (!segment.executable) continue;
    auto at = static_cast<std::uint32_t>((segment.begin + 3) / 4 * 4);
    const auto end = static_cast<std::uint32_t>(segment.stored_end / 4 * 4);
    for (; next != named.end() && next->range.begin < end; ++next) {
      if (at < next->range.begin) all.push_back({"", {at, next->range.begin}});
      at = all.emplace_back(*next).range.end;
    }
    if (at < end) all.push_back({"", {at, end}});
  }
  return all;
}

/// What is impossible about a descriptor, or else nothing. The fields are those of "Kernel Descriptor" in
/// LLVM's User Guide for AMDGPU Backend.
std::string descriptor_fault(const amdgcn::KernelDescriptor& descriptor, std::uint32_t kernarg_bytes,
                             const amdgcn::Arch& arch) {
  if (descriptor.lds_bytes > arch.lds_per_block) {
    return text("has %u bytes of shared memory, where a block may have %u", descriptor.lds_bytes,
                arch.lds_per_block);
  }
  if (descriptor.scratch_bytes > most_scratch_bytes(arch)) {
    return text("has %u bytes of scratch memory, where a lane may have %u", descriptor.scratch_bytes,
                most_scratch_bytes(arch));
  }
  if (arch.is_cdna() && descriptor.wave_size() != 64) return "has waves of 32 lanes, which this arch lacks";

  const unsigned vgprs =
      ((descriptor.rsrc1 & 63) + 1) * (arch.is_cdna() || descriptor.wave_size() == 32 ? 8 : 4);
  if (!arch.is_cdna() && vgprs > 256)
    return text("has %u vector registers, where a wave may have 256", vgprs);
  if (arch.is_cdna() && ((descriptor.rsrc3 & 63) + 1) * 4 > vgprs) {
    return "has accumulation registers that begin past its last vector register";
  }
  if ((descriptor.rsrc2 >> 11 & 3) == 3) return "asks for thread indices in four dimensions";

  const unsigned preloaded = descriptor.kernarg_preload & 127,
                 first_preloaded = descriptor.kernarg_preload >> 7;
  if (preloaded != 0 && 4 * (first_preloaded + preloaded) > kernarg_bytes + 3) {
    return "preloads registers from past the end of its arguments";
  }
  // The first property takes four registers, the next five take two each, and the seventh takes one.
  const unsigned properties = descriptor.properties;
  const unsigned needed =
      4 * (properties & 1) + 2 * std::popcount(properties & 0x3e) + (properties >> 6 & 1) + preloaded;
  const unsigned given = descriptor.rsrc2 >> 1 & 31;
  if (needed > given)
    return text("asks for %u scalar registers to be set, and has room for %u", needed, given);
  return "";
}

std::string metadata_fault(const binary::AmdKernel& kernel) {
  // Compilers allow less than this, and each launch copies them all.
  constexpr std::uint32_t kMostArgumentBytes = 1 << 20;
  if (kernel.kernarg_bytes > kMostArgumentBytes)
    return text("has %u bytes of arguments", kernel.kernarg_bytes);
  for (const binary::AmdArgument& argument : kernel.arguments) {
    if (std::uint64_t{argument.offset} + argument.size > kernel.kernarg_bytes) {
      return text("has an argument of %u bytes at offset %u, in %u bytes of arguments", argument.size,
                  argument.offset, kernel.kernarg_bytes);
    }
  }
  if (kernel.most_threads == 0 || kernel.most_threads > device::kMostBlockThreads) {
    return text("allows a block %u threads", kernel.most_threads);
  }
  return "";
}

}  // namespace

std::vector<Function> list_functions(const binary::ElfFile& file,
                                     std::span<const binary::ElfFile::Symbol> symbols,
                                     const binary::AmdMetadata& metadata, const Image& image) {
  // Assembly may also leave out a kernel's `.type`, so that only its descriptor tells it from a label.
  std::set<std::string_view> kernels;
  for (const binary::AmdKernel& kernel : metadata.kernels) {
    kernels.insert(
        std::string_view(kernel.descriptor_symbol).substr(0, kernel.descriptor_symbol.rfind(".kd")));
  }
  std::vector<FunctionSymbol> found;
  for (const binary::ElfFile::Symbol& symbol : symbols) {
    const int type = ELF64_ST_TYPE(symbol.entry.st_info);
    if (symbol.entry.st_shndx == SHN_UNDEF || symbol.entry.st_shndx >= file.sections().size()) continue;
    if (type == STT_FUNC || (type == STT_NOTYPE && kernels.contains(symbol.name)))
      found.push_back(place_function(file, symbol, image));
  }
  // Of several symbols at one address, one that has a size comes first.
  std::ranges::sort(found, {}, [](const FunctionSymbol& symbol) {
    return std::tuple(symbol.function.range.begin, !symbol.has_size, symbol.function.symbol);
  });
  std::vector<Function> functions;
  bool last_has_size = true;
  for (const auto& [function, has_size] : found) {
    if (function.range.begin == function.range.end) continue;
    if (!functions.empty() && function.range.begin < functions.back().range.end) {
      if (last_has_size || function.range.begin == functions.back().range.begin) continue;
      functions.back().range.end = function.range.begin;
    }
    functions.push_back(function);
    last_has_size = has_size;
  }
  return file.find(".symtab") != nullptr ? functions : with_gaps_filled(functions, image);
}

const Function* function_holding(std::span<const Function> functions, std::uint64_t offset) {
  const auto found = std::ranges::upper_bound(
      functions, offset, {}, [](const Function& function) -> std::uint64_t { return function.range.end; });
  return found != functions.end() && found->range.begin <= offset ? &*found : nullptr;
}

Kernel make_kernel(binary::AmdKernel metadata, std::uint64_t descriptor_offset, const Image& image,
                   std::span<const Function> functions, const amdgcn::Arch& arch) {
  Kernel kernel{.metadata = std::move(metadata), .descriptor_address = image.base() + descriptor_offset};
  const auto refuse_if = [&](const std::string& fault) {
    if (!fault.empty())
      throw binary::FormatError("it is damaged: the kernel " + kernel.display_name() + " " + fault);
  };
  if (image.segment_holding(descriptor_offset, sizeof kernel.descriptor) == nullptr) {
    refuse_if("has a descriptor outside the segments");
  }
  std::memcpy(&kernel.descriptor, image.at(descriptor_offset), sizeof kernel.descriptor);
  const std::uint64_t entry = descriptor_offset + kernel.descriptor.entry_offset;
  const Function* function = function_holding(functions, entry);
  if (function == nullptr || function->symbol.empty() || entry == 0) refuse_if("starts outside any function");
  if (entry % 256 != 0) refuse_if("does not start at a multiple of 256 bytes; put `.p2align 8` before it");
  kernel.entry = static_cast<device::Site>(entry);
  refuse_if(metadata_fault(kernel.metadata));
  refuse_if(descriptor_fault(kernel.descriptor, kernel.metadata.kernarg_bytes, arch));
  return kernel;
}

std::uint32_t most_scratch_bytes(const amdgcn::Arch& arch) {
  // The hardware counts a wave's scratch in units of 256 bytes.
  const unsigned bits = arch.generation == amdgcn::Generation::Rdna4 ? 18 : 15;
  return ((1U << bits) - 1) * 256 / arch.wave_size;
}

std::string Kernel::display_name() const {
  const std::string readable = binary::demangle(metadata.name);
  return readable.starts_with("_Z") ? binary::qualified_name(metadata.name) : binary::short_name(readable);
}

}  // namespace kg::amdhsa
