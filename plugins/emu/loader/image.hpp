// A code object's segments, laid out in memory and relocated.
#pragma once

#include <span>

#include "binary/elf.hpp"
#include "emu/common/mapping.hpp"

namespace kg::amdhsa {

/// Offsets in the image are the addresses that the file gives. The constructor throws a binary::FormatError.
class Image {
 public:
  struct Segment {
    std::uint64_t begin, end;
    std::uint64_t stored_end;  ///< The rest is zeros that the file does not hold.
    bool executable;
    bool writable;  ///< False also for what only relocations write, such as the table of addresses.
  };

  /// Memory on each side of the segments, where an overrun is still told as one of this image's.
  static constexpr std::uint64_t kMargin = 4096;

  Image(const binary::ElfFile& file, std::string_view bytes);

  device::Address base() const { return memory_.address() + 2 * kMargin; }
  /// The end of the last segment.
  std::uint64_t size() const { return segments_.back().end; }
  char* at(std::uint64_t offset) const { return reinterpret_cast<char*>(base() + offset); }
  /// In the order of their addresses.
  std::span<const Segment> segments() const { return segments_; }
  /// Null if no one segment holds all of the bytes.
  const Segment* segment_holding(std::uint64_t offset, std::uint64_t bytes) const;

 private:
  void relocate(const Elf64_Rela& relocation, std::span<const binary::ElfFile::Symbol> symbols);

  std::vector<Segment> segments_;
  emu::Mapping memory_;
};

}  // namespace kg::amdhsa
