// NVIDIA's fat binaries, and the attributes of the cubins in them. NVIDIA does not document these formats.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "binary/bytes.hpp"
#include "binary/decompress.hpp"
#include "binary/elf.hpp"

namespace kg::binary {

/// PTX or a cubin, for one arch.
struct FatbinEntry {
  /// Throws a FormatError.
  std::string unpacked() const;

  bool is_ptx;
  std::uint32_t sm;
  std::string_view suffix;  ///< "a" if it is for that arch alone, or "f" if for its family.
  std::string_view bytes;
  std::optional<Codec> codec;
  std::uint64_t unpacked_size;
};

bool is_fatbin(std::string_view bytes);
/// Takes one fat binary off the front of the bytes. Throws a FormatError.
std::vector<FatbinEntry> take_fatbin(std::string_view& bytes);

/// The attributes of the .nv.info sections that matter here.
enum class CubinAttribute : std::uint8_t {
  kFrameSize = 0x11,
  kStackSize = 0x12,  ///< With callees.
  kRegisters = 0x2F,
  kToolkitVersion = 0x37,
  kAnnotations = 0x55,
};

/// Calls `visit(attribute, payload)` for each record of an .nv.info section that has a payload.
template <class Visit>
void for_each_attribute(const ElfFile::Section* section, Visit visit) {
  constexpr std::uint8_t kSized = 4;
  for (std::size_t at = 0; section != nullptr && at < section->bytes.size();) {
    const std::string_view record = rest(section->bytes, at);
    const std::size_t size =
        read_at<std::uint8_t>(record, 0) == kSized ? read_at<std::uint16_t>(record, 2) : 0;
    if (size > 0) visit(read_at<CubinAttribute>(record, 1), slice(record, 4, size));
    at += 4 + size;
  }
}

/// How many registers each function of a cubin uses, by its symbol.
std::map<std::string, unsigned, std::less<>> registers_in(const ElfFile& cubin);

}  // namespace kg::binary
