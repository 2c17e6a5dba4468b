#include "emu/loader/image.hpp"

#include <algorithm>

#include "binary/bytes.hpp"

namespace kg::amdhsa {
namespace {

/// A Site is a 32-bit offset in the image.
constexpr std::uint64_t kLargestImage = 0xffff'0000;

/// From "Relocation Records" in LLVM's User Guide for AMDGPU Backend.
enum class Relocation : std::uint32_t {
  None = 0,
  Absolute32Low = 1,
  Absolute32High = 2,
  Absolute64 = 3,
  Relative32 = 4,
  Relative64 = 5,
  FromBase64 = 13
};

bool is_loaded(const Elf64_Phdr& header) { return header.p_type == PT_LOAD && header.p_memsz != 0; }

std::vector<Image::Segment> read_segments(const binary::ElfFile& file, std::string_view bytes) {
  const std::vector<Elf64_Phdr> headers = file.segments();
  const auto read_only_later = std::ranges::find(headers, Elf64_Word{PT_GNU_RELRO}, &Elf64_Phdr::p_type);
  std::vector<Image::Segment> segments;
  std::uint64_t stored = 0;
  for (const Elf64_Phdr& header : headers) {
    if (!is_loaded(header)) continue;
    if (header.p_vaddr > kLargestImage || header.p_memsz > kLargestImage - header.p_vaddr) {
      throw binary::FormatError(device::text("it has a segment of %lu bytes at %#lx, and must fit in 4 GiB",
                                             header.p_memsz, header.p_vaddr));
    }
    stored += binary::slice(bytes, header.p_offset, header.p_filesz).size();
    if (header.p_filesz > header.p_memsz) throw binary::damaged("a segment is smaller than its contents");
    if (stored > bytes.size() || (!segments.empty() && header.p_vaddr < segments.back().end)) {
      throw binary::damaged("its segments overlap");
    }
    const bool frozen = read_only_later != headers.end() && header.p_vaddr == read_only_later->p_vaddr &&
                        header.p_memsz <= read_only_later->p_memsz;
    segments.push_back({header.p_vaddr, header.p_vaddr + header.p_memsz, header.p_vaddr + header.p_filesz,
                        (header.p_flags & PF_X) != 0, (header.p_flags & PF_W) != 0 && !frozen});
  }
  if (segments.empty()) throw binary::damaged("it has no segment to load");
  return segments;
}

}  // namespace

Image::Image(const binary::ElfFile& file, std::string_view bytes)
    : segments_(read_segments(file, bytes)), memory_(size() + 4 * kMargin) {
  for (const Elf64_Phdr& header : file.segments()) {
    if (is_loaded(header)) std::memcpy(at(header.p_vaddr), bytes.data() + header.p_offset, header.p_filesz);
  }
  const std::vector<binary::ElfFile::Symbol> symbols = file.symbols(".dynsym");
  for (const Elf64_Rela& relocation : file.relocations(SHF_ALLOC)) relocate(relocation, symbols);
}

const Image::Segment* Image::segment_holding(std::uint64_t offset, std::uint64_t bytes) const {
  const auto after = std::ranges::upper_bound(segments_, offset, {}, &Segment::begin);
  if (after == segments_.begin()) return nullptr;
  const Segment& segment = *std::prev(after);
  return offset <= segment.end && bytes <= segment.end - offset ? &segment : nullptr;
}

void Image::relocate(const Elf64_Rela& relocation, std::span<const binary::ElfFile::Symbol> symbols) {
  const auto target = [&]() -> std::uint64_t {
    const std::uint64_t index = ELF64_R_SYM(relocation.r_info);
    if (index >= symbols.size()) throw binary::damaged("a relocation names a symbol that it does not have");
    const auto& [entry, name] = symbols[index];
    if (entry.st_shndx == SHN_UNDEF && index != 0 && ELF64_ST_BIND(entry.st_info) != STB_WEAK) {
      throw binary::FormatError("it uses " + std::string(name) +
                                " and does not define it; link it with the code that does");
    }
    const bool moves = entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS;
    return (moves ? base() : 0) + entry.st_value + relocation.r_addend;
  };
  const auto store = [&](std::uint64_t value, std::size_t bytes) {
    const Segment* segment = segment_holding(relocation.r_offset, bytes);
    if (segment == nullptr || relocation.r_offset + bytes > segment->stored_end) {
      throw binary::damaged("a relocation lies outside its segments");
    }
    std::memcpy(at(relocation.r_offset), &value, bytes);
  };
  const auto type = static_cast<Relocation>(ELF64_R_TYPE(relocation.r_info));
  switch (type) {
    case Relocation::None:
      return;
    case Relocation::Absolute32Low:
      return store(target(), 4);
    case Relocation::Absolute32High:
      return store(target() >> 32, 4);
    case Relocation::Absolute64:
      return store(target(), 8);
    case Relocation::Relative32:
      return store(target() - base() - relocation.r_offset, 4);
    case Relocation::Relative64:
      return store(target() - base() - relocation.r_offset, 8);
    case Relocation::FromBase64:
      return store(base() + relocation.r_addend, 8);
  }
  throw binary::damaged(
      device::text("it has a relocation of type %u, which no loader applies", static_cast<unsigned>(type)));
}

}  // namespace kg::amdhsa
