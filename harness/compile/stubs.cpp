#include "compile/stubs.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "binary/elf.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "translate/tokens.hpp"

namespace kg::compile {
namespace {

/// A C name does not tell a function from data, but a call to it does.
void add_called(const fs::path& object, std::set<std::string>& called) {
  const std::string bytes = read_file(object);
  if (!binary::ElfFile::matches(bytes)) return;
  const binary::ElfFile elf(bytes);
  const std::vector<binary::ElfFile::Symbol> symbols = elf.symbols();
  for (const Elf64_Rela& entry : elf.relocations()) {
    const std::uint64_t type = ELF64_R_TYPE(entry.r_info);
    const bool call = type == R_X86_64_PLT32 || type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26;
    if (call) called.emplace(symbols.at(ELF64_R_SYM(entry.r_info)).name);
  }
}

}  // namespace

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

std::set<std::string> undefined_symbols(const std::string& log) {
  std::set<std::string> symbols;
  for (const std::string& line : split(log, '\n')) {
    for (const std::string_view mark : {"undefined reference to ", "undefined symbol: "}) {
      const std::size_t at = line.find(mark);
      if (at == std::string::npos) continue;
      std::string symbol = line.substr(at + mark.size());
      std::erase_if(symbol, [](char c) { return c == '`' || c == '\''; });
      symbols.insert(symbol);
    }
  }
  return symbols;
}

Stubs stubs_for(const std::set<std::string>& symbols, const std::vector<fs::path>& objects) {
  if (symbols.empty()) return {};
  std::set<std::string> called;
  for (const fs::path& object : objects) add_called(object, called);
  Stubs stubs{"#include <stdexcept>\n"};
  for (const std::string& symbol : symbols) {
    const std::string name = demangled(symbol);
    if (!called.contains(symbol) && !name.ends_with(')') && !name.ends_with(") const")) continue;
    const std::string reason = "it calls " + name + ", which nothing defines; add its source or library";
    stubs.source +=
        fmt::format("void stub{0}() asm({1});\nvoid stub{0}() {{ throw std::runtime_error({2}); }}\n",
                    stubs.functions.size(), translate::c_literal(symbol), translate::c_literal(reason));
    stubs.functions.push_back(name);
  }
  return stubs;
}

}  // namespace kg::compile
