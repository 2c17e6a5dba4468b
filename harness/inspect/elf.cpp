#include "inspect/elf.hpp"

#include "inspect/bytes.hpp"

namespace kg::inspect {
namespace {

/// NVIDIA gives shared and local memory section types of their own, with a size and no bytes.
bool holds_bytes(const Elf64_Shdr& section, std::string_view file) {
  if (section.sh_type == SHT_NULL || section.sh_type == SHT_NOBITS) return false;
  return section.sh_type <= SHT_LOPROC ||
         (section.sh_offset <= file.size() && section.sh_size <= file.size() - section.sh_offset);
}

}  // namespace

Elf::Elf(std::string_view bytes) : header_(read_at<Elf64_Ehdr>(bytes, 0)) {
  if (!matches(bytes) || header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw bad_input("it holds something other than 64-bit little-endian ELF code");
  }
  if (header_.e_shoff == 0) throw bad_input("its section table was stripped");

  // A count or an index too large for the file's header is kept in the first section's.
  const std::string_view table = rest(bytes, header_.e_shoff);
  const auto first = read_at<Elf64_Shdr>(table, 0);
  const std::size_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
  const std::size_t names = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;
  for (std::size_t index = 0; index < count; ++index) {
    const auto section = read_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr));
    sections_.push_back(
        {section, holds_bytes(section, bytes) ? slice(bytes, section.sh_offset, section.sh_size) : ""});
  }
  for (std::size_t index = 0; index < count; ++index) {
    by_name_.emplace(string_at(names, sections_[index].header.sh_name), index);
  }
}

const Elf::Section* Elf::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &sections_[found->second];
}

std::vector<Elf::Symbol> Elf::symbols() const {
  std::vector<Symbol> list;
  const Section* table = find(".symtab");
  if (table == nullptr) return list;
  for (std::size_t at = 0; at < table->bytes.size(); at += sizeof(Elf64_Sym)) {
    const auto entry = read_at<Elf64_Sym>(table->bytes, at);
    list.push_back({entry, string_at(table->header.sh_link, entry.st_name)});
  }
  return list;
}

std::string_view Elf::string_at(std::size_t table, std::size_t offset) const {
  if (table >= sections_.size()) throw bad_input("it is damaged: a table of names is missing");
  const std::string_view text = rest(sections_[table].bytes, offset);
  return text.substr(0, text.find('\0'));
}

}  // namespace kg::inspect
