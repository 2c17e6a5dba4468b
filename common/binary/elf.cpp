#include "binary/elf.hpp"

#include <gelf.h>

#include <algorithm>

#include "binary/bytes.hpp"

namespace kg::binary {
namespace {

/// NVIDIA gives shared and local memory section types of their own, with a size and no bytes.
bool holds_bytes(const Elf64_Shdr& section, std::string_view file) {
  if (section.sh_type == SHT_NULL || section.sh_type == SHT_NOBITS) return false;
  return section.sh_type <= SHT_LOPROC ||
         (section.sh_offset <= file.size() && section.sh_size <= file.size() - section.sh_offset);
}

FormatError libelf_error() { return damaged(elf_errmsg(-1)); }

/// libelf's functions report a failure by returning null.
template <class T>
T* checked(T* result) {
  if (result == nullptr) throw libelf_error();
  return result;
}

::Elf* open_in_memory(std::string_view bytes) {
  const std::string_view header = slice(bytes, 0, sizeof(Elf64_Ehdr));
  if (!ElfFile::matches(header) || header[EI_CLASS] != ELFCLASS64 || header[EI_DATA] != ELFDATA2LSB) {
    throw FormatError("it holds something other than 64-bit little-endian ELF code");
  }
  elf_version(EV_CURRENT);
  // libelf writes to an image only when it is asked to change the file.
  return checked(elf_memory(const_cast<char*>(bytes.data()), bytes.size()));
}

Elf_Data* data_of(::Elf* file, std::size_t section) {
  return checked(elf_getdata(checked(elf_getscn(file, section)), nullptr));
}

}  // namespace

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes), handle_(open_in_memory(bytes), elf_end) {
  ::Elf* file = handle_.get();
  checked(gelf_getehdr(file, &header_));
  if (header_.e_shoff == 0) throw FormatError("its section table was stripped");

  std::size_t count = 0;
  std::size_t names = 0;
  if (elf_getshdrnum(file, &count) != 0 || elf_getshdrstrndx(file, &names) != 0) throw libelf_error();
  // libelf counts no sections if their table runs past the end of the file.
  if (count == 0) throw damaged("its section table is incomplete");
  std::uint64_t listed_bytes = 0;
  for (std::size_t index = 0; index < count; ++index) {
    GElf_Shdr section{};
    checked(gelf_getshdr(checked(elf_getscn(file, index)), &section));
    sections_.push_back(
        {section, holds_bytes(section, bytes) ? slice(bytes, section.sh_offset, section.sh_size) : ""});
    by_name_.emplace(checked(elf_strptr(file, names, section.sh_name)), index);
    // Sections that all cover the same bytes would multiply the work and the memory of reading them.
    if (section.sh_type == SHT_RELA || section.sh_type == SHT_NOTE) listed_bytes += section.sh_size;
    if (listed_bytes > bytes.size()) throw damaged("its sections overlap");
  }
}

const ElfFile::Section* ElfFile::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &sections_[found->second];
}

std::vector<Elf64_Phdr> ElfFile::segments() const {
  std::vector<Elf64_Phdr> list(header_.e_phnum);
  for (int index = 0; Elf64_Phdr& segment : list) checked(gelf_getphdr(handle_.get(), index++, &segment));
  return list;
}

std::size_t ElfFile::length() const {
  std::size_t length = sizeof header_;
  const auto include = [&](std::uint64_t offset, std::uint64_t size) {
    if (size != 0) length = std::max(length, offset + slice(bytes_, offset, size).size());
  };
  include(header_.e_shoff, sections_.size() * sizeof(Elf64_Shdr));
  include(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
  for (const Section& section : sections_) include(section.header.sh_offset, section.bytes.size());
  for (const Elf64_Phdr& segment : segments()) include(segment.p_offset, segment.p_filesz);
  return length;
}

std::vector<ElfFile::Symbol> ElfFile::symbols(std::string_view table_name) const {
  std::vector<Symbol> list;
  const auto table = by_name_.find(table_name);
  if (table == by_name_.end()) return list;
  Elf_Data* data = data_of(handle_.get(), table->second);
  const std::size_t names = sections_[table->second].header.sh_link;
  list.resize(data->d_size / sizeof(GElf_Sym));
  for (int index = 0; Symbol& symbol : list) {
    checked(gelf_getsym(data, index++, &symbol.entry));
    symbol.name = checked(elf_strptr(handle_.get(), names, symbol.entry.st_name));
  }
  return list;
}

std::vector<Elf64_Rela> ElfFile::relocations(std::uint64_t flags) const {
  std::vector<Elf64_Rela> list;
  for (std::size_t section = 0; section < sections_.size(); ++section) {
    const Elf64_Shdr& header = sections_[section].header;
    if (header.sh_type != SHT_RELA || (header.sh_flags & flags) != flags) continue;
    Elf_Data* data = data_of(handle_.get(), section);
    const auto count = static_cast<int>(data->d_size / sizeof(GElf_Rela));
    for (int index = 0; index < count; ++index) checked(gelf_getrela(data, index, &list.emplace_back()));
  }
  return list;
}

std::vector<ElfFile::Note> ElfFile::notes() const {
  std::vector<Note> list;
  for (std::size_t section = 0; section < sections_.size(); ++section) {
    if (sections_[section].header.sh_type != SHT_NOTE) continue;
    Elf_Data* data = data_of(handle_.get(), section);
    const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
    for (std::size_t at = 0; at < bytes.size();) {
      GElf_Nhdr note{};
      std::size_t owner = 0;
      std::size_t body = 0;
      at = gelf_getnote(data, at, &note, &owner, &body);
      if (at == 0) throw damaged("a note runs past the end of its section");
      list.push_back({note.n_type, slice(bytes, owner, note.n_namesz), slice(bytes, body, note.n_descsz)});
    }
  }
  return list;
}

}  // namespace kg::binary
