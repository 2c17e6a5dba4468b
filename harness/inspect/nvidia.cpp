// NVIDIA does not document these formats. The fields used here are held against `ptxas -v` by the tests.

#include <fmt/core.h>

#include <map>

#include "binary/bytes.hpp"
#include "binary/decompress.hpp"
#include "inspect/vendors.hpp"

namespace kg::inspect {
namespace {

using binary::Codec;
using binary::read_at;
using binary::rest;
using binary::slice;

constexpr std::string_view kFatbinMagic = "\x50\xED\x55\xBA";

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct FatbinEntry {
  enum Kind : std::uint16_t { kPtx = 1, kCubin = 2 };
  enum Flag : std::uint64_t { kLz4 = 1 << 13, kZstd = 1 << 15, kOneArch = 1 << 20, kOneFamily = 1 << 21 };

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t packed_size;
  std::uint32_t unused_1[2];
  std::uint32_t sm;
  std::uint32_t unused_2[2];
  std::uint64_t flags;
  std::uint64_t unused_3;
  std::uint64_t unpacked_size;
};
static_assert(sizeof(FatbinEntry) == 64);

/// The attributes of the .nv.info sections that matter here.
enum Attribute : std::uint8_t {
  kFrameSize = 0x11,
  kStackSize = 0x12,  ///< With callees.
  kRegisters = 0x2F,
  kToolkitVersion = 0x37,
  kAnnotations = 0x55,
};

constexpr std::uint8_t kEntryPoint = 0x10;  // in a symbol's st_other
constexpr std::uint32_t kUnboundedStack = 0xFFFFFFFF;
constexpr std::uint32_t kFirstToolkitToMarkSpills = 128;  // CUDA 12.8 does, and 12.4 does not
constexpr std::int64_t kReservedSharedBytes = 1024;

/// Calls `visit(attribute, payload)` for each record of an .nv.info section that has a payload.
template <class Visit>
void for_each_attribute(const ElfFile::Section* section, Visit visit) {
  constexpr std::uint8_t kSized = 4;
  for (std::size_t at = 0; section != nullptr && at < section->bytes.size();) {
    const std::string_view record = rest(section->bytes, at);
    const std::size_t size =
        read_at<std::uint8_t>(record, 0) == kSized ? read_at<std::uint16_t>(record, 2) : 0;
    if (size > 0) visit(read_at<std::uint8_t>(record, 1), slice(record, 4, size));
    at += 4 + size;
  }
}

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
  for_each_attribute(kernel_info, [&](std::uint8_t attribute, std::string_view payload) {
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

void read_entry(const FatbinEntry& entry, std::string_view payload, GpuCode& code) {
  const char* suffix = entry.flags & FatbinEntry::kOneArch     ? "a"
                       : entry.flags & FatbinEntry::kOneFamily ? "f"
                                                               : "";
  if (entry.kind == FatbinEntry::kPtx) code.archs.insert(fmt::format("compute_{}{}", entry.sm, suffix));
  if (entry.kind != FatbinEntry::kCubin) return;
  std::string unpacked;
  if (entry.flags & (FatbinEntry::kLz4 | FatbinEntry::kZstd)) {
    const Codec codec = entry.flags & FatbinEntry::kLz4 ? Codec::kLz4 : Codec::kZstd;
    unpacked = decompress(codec, slice(payload, 0, entry.packed_size), entry.unpacked_size);
    payload = unpacked;
  }
  if (!ElfFile::matches(payload)) {
    throw binary::FormatError(fmt::format(
        "its sm_{} code is packed in an unknown way; build it with nvcc --no-compress", entry.sm));
  }
  read_cubin(ElfFile(payload), fmt::format("sm_{}{}", entry.sm, suffix), code);
}

}  // namespace

bool is_fatbin(std::string_view bytes) { return bytes.starts_with(kFatbinMagic); }

void read_fatbins(std::string_view bytes, GpuCode& code) {
  for (auto start = bytes.find_first_not_of('\0'); start != std::string_view::npos;
       start = bytes.find_first_not_of('\0')) {
    bytes.remove_prefix(start);
    const auto header = read_at<FatbinHeader>(bytes, 0);
    if (!is_fatbin(bytes) || header.header_size < sizeof header)
      throw binary::FormatError("its fatbin is damaged");
    std::string_view entries = slice(bytes, header.header_size, header.size);
    bytes.remove_prefix(header.header_size + header.size);
    while (!entries.empty()) {
      const auto entry = read_at<FatbinEntry>(entries, 0);
      if (entry.header_size < sizeof entry) throw binary::FormatError("an entry of its fatbin is damaged");
      read_entry(entry, slice(entries, entry.header_size, entry.size), code);
      entries.remove_prefix(entry.header_size + entry.size);
    }
  }
}

std::string cubin_arch(const ElfFile& cubin) { return fmt::format("sm_{}", sm_of(cubin)); }

void read_cubin(const ElfFile& cubin, const std::string& arch, GpuCode& code) {
  code.archs.insert(arch);
  const std::vector<ElfFile::Symbol> symbols = cubin.symbols();
  std::map<std::uint32_t, Resources> by_symbol;
  for_each_attribute(cubin.find(".nv.info"), [&](std::uint8_t attribute, std::string_view payload) {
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
