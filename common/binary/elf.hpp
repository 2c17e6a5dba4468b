#pragma once

#include <elf.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

struct Elf;  // libelf's handle

namespace kg::binary {

/// A 64-bit ELF file, read by libelf. The bytes must outlive it, and it must outlive the views that it gives.
/// Every function throws a FormatError if the part that it reads is damaged.
class ElfFile {
 public:
  struct Section {
    Elf64_Shdr header;
    std::string_view bytes;  ///< Empty for a section that takes no room in the file.
  };
  struct Symbol {
    Elf64_Sym entry;
    std::string_view name;
  };
  struct Note {
    std::uint32_t type;
    std::string_view owner;
    std::string_view body;
  };

  static bool matches(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
  explicit ElfFile(std::string_view bytes);

  const Elf64_Ehdr& header() const { return header_; }
  ::Elf* handle() const { return handle_.get(); }
  /// Where its last part ends. The bytes that it was given may go on past that.
  std::size_t length() const;
  std::vector<Elf64_Phdr> segments() const;
  const std::vector<Section>& sections() const { return sections_; }
  /// Null if there is none of that name.
  const Section* find(std::string_view name) const;
  /// In the order of their indices.
  std::vector<Symbol> symbols(std::string_view table_name = ".symtab") const;
  /// Those of every SHT_RELA section that has all of these flags.
  std::vector<Elf64_Rela> relocations(std::uint64_t flags = 0) const;
  std::vector<Note> notes() const;

 private:
  std::string_view bytes_;
  std::unique_ptr<::Elf, int (*)(::Elf*)> handle_;
  Elf64_Ehdr header_{};
  std::vector<Section> sections_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

}  // namespace kg::binary
