#pragma once

#include <elf.h>

#include <string_view>
#include <unordered_map>
#include <vector>

namespace kg::inspect {

/// The sections and symbols of a 64-bit ELF file. The bytes must outlive it.
class Elf {
 public:
  struct Section {
    Elf64_Shdr header;
    std::string_view bytes;  ///< Empty for a section that takes no room in the file.
  };
  struct Symbol {
    Elf64_Sym entry;
    std::string_view name;
  };

  static bool matches(std::string_view bytes) { return bytes.starts_with(ELFMAG); }
  explicit Elf(std::string_view bytes);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  /// Null if there is none of that name.
  const Section* find(std::string_view name) const;
  /// In the order of their indices.
  std::vector<Symbol> symbols() const;

 private:
  std::string_view string_at(std::size_t table, std::size_t offset) const;

  Elf64_Ehdr header_{};
  std::vector<Section> sections_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

}  // namespace kg::inspect
