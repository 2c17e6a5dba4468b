// NVIDIA does not document these formats. The fields used here are held against `ptxas -v` by the tests.

#include <fmt/core.h>

#include <map>

#include "binary/bytes.hpp"
#include "binary/fatbin.hpp"
#include "inspect/vendors.hpp"

namespace kg::inspect {
namespace {

using enum binary::CubinAttribute;
using binary::for_each_attribute;
using binary::read_at;

constexpr std::uint8_t kEntryPoint = 0x10;  // in a symbol's st_other
constexpr std::uint32_t kUnboundedStack = 0xFFFFFFFF;
constexpr std::uint32_t kFirstToolkitToMarkSpills = 128;  // CUDA 12.8 does, and 12.4 does not
constexpr std::int64_t kReservedSharedBytes = 1024;

/// Annotations are pairs of a kind and an instruction's offset.
std::int64_t count_spills(std::string_view annotations) {
  constexpr std::uint32_t kSpillOrRefill = 1;
  std::int64_t count = 0;
  for (std::size_t at = 0; at + 8 <= annotations.size(); at += 8) {
    count += read_at<std::uint32_t>(annotations, at) == kSpillOrRefill;
  }
  return count;
}

std::optional<std::int64_t> spills_of(const ElfFile::Section* kernel_info, std::int64_t scratch_bytes) {
  std::int64_t spills = 0;
  bool would_be_marked = false;
  for_each_attribute(kernel_info, [&](binary::CubinAttribute attribute, std::string_view payload) {
    if (attribute == kAnnotations) spills += count_spills(payload);
    if (attribute == kToolkitVersion) {
      would_be_marked = read_at<std::uint32_t>(payload, 0) >= kFirstToolkitToMarkSpills;
    }
  });
  if (spills == 0 && scratch_bytes > 0 && !would_be_marked) return std::nullopt;
  return spills;
}

std::uint32_t sm_of(const ElfFile& cubin) {
  const Elf64_Ehdr& header = cubin.header();
  return (header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags) & 0xFF;
}

}  // namespace

void read_fatbins(std::string_view bytes, GpuCode& code) {
  for (auto start = bytes.find_first_not_of('\0'); start != std::string_view::npos;
       start = bytes.find_first_not_of('\0')) {
    bytes.remove_prefix(start);
    for (const binary::FatbinEntry& entry : binary::take_fatbin(bytes)) {
      code.archs.insert(fmt::format("{}_{}{}", entry.is_ptx ? "compute" : "sm", entry.sm, entry.suffix));
      if (entry.is_ptx) continue;
      const std::string cubin = entry.unpacked();
      read_cubin(ElfFile(cubin), fmt::format("sm_{}{}", entry.sm, entry.suffix), code);
    }
  }
}

std::string cubin_arch(const ElfFile& cubin) { return fmt::format("sm_{}", sm_of(cubin)); }

void read_cubin(const ElfFile& cubin, const std::string& arch, GpuCode& code) {
  code.archs.insert(arch);
  const std::vector<ElfFile::Symbol> symbols = cubin.symbols();
  std::map<std::uint32_t, Resources> by_symbol;
  for_each_attribute(cubin.find(".nv.info"), [&](binary::CubinAttribute attribute, std::string_view payload) {
    if (attribute != kRegisters && attribute != kFrameSize && attribute != kStackSize) return;
    Resources& resources = by_symbol[read_at<std::uint32_t>(payload, 0)];
    const auto value = read_at<std::uint32_t>(payload, 4);
    if (attribute == kRegisters) {
      resources.registers = value;
    } else if (value != kUnboundedStack) {
      resources.scratch_bytes = std::max<std::int64_t>(resources.scratch_bytes, value);
    }
  });

  // From sm_90 on, linked code counts the system's share of each block's shared memory as the kernel's.
  const bool reserves = sm_of(cubin) >= 90 && cubin.header().e_type == ET_EXEC;
  for (std::uint32_t index = 0; index < symbols.size(); ++index) {
    const auto& [entry, name] = symbols[index];
    const bool is_kernel = ELF64_ST_TYPE(entry.st_info) == STT_FUNC && (entry.st_other & kEntryPoint) != 0;
    if (!is_kernel || entry.st_shndx == SHN_UNDEF) continue;
    Resources resources = by_symbol[index];
    resources.wave_size = 32;
    if (const ElfFile::Section* shared = cubin.find(fmt::format(".nv.shared.{}", name))) {
      const auto size = static_cast<std::int64_t>(shared->header.sh_size);
      resources.shared_bytes = reserves && size >= kReservedSharedBytes ? size - kReservedSharedBytes : size;
    }
    resources.spills = spills_of(cubin.find(fmt::format(".nv.info.{}", name)), resources.scratch_bytes);
    code.add(name, arch, resources);
  }
}

}  // namespace kg::inspect
