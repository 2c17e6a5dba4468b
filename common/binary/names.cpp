#include "binary/names.hpp"

#include <cxxabi.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace kg::binary {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// The names with which a mangled name begins. They serve where the demangler gives up, as it does on the
/// very long names of template libraries.
std::string leading_names(std::string_view symbol) {
  const bool nested = symbol.starts_with("_ZN");
  std::string_view left = symbol.substr(nested ? 3 : 2);
  std::string name;
  while (nested || name.empty()) {
    if (left.starts_with('L')) left.remove_prefix(1);  // It marks a static function or variable.
    std::size_t length = 0;
    left.remove_prefix(std::from_chars(left.data(), left.data() + left.size(), length).ptr - left.data());
    if (length == 0 || length > left.size()) break;
    if (!left.starts_with("_GLOBAL__N")) name.append(name.empty() ? "" : "::").append(left.substr(0, length));
    left.remove_prefix(length);
  }
  return name.empty() ? std::string(symbol) : name;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  // With relocatable device code, nvcc puts a prefix before a static kernel and clang a suffix after it.
  // Both hold a hash of the file, which would make every kernel new in every build.
  if (symbol.starts_with("__nv_static_") && symbol.find("__Z") != std::string_view::npos) {
    symbol.remove_prefix(symbol.find("__Z") + 1);
  }
  std::string mangled(symbol.substr(0, symbol.find('.')));
  // A plain C name such as "f" would demangle as a type.
  if (!mangled.starts_with("_Z")) return mangled;
  // libstdc++ 12 knows neither _Float16 nor __bf16, so two types that no kernel has stand in for them.
  const std::string known = replaced(replaced(mangled, "DF16_", "Df"), "DF16b", "Dd");
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(known.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name ? replaced(replaced(name.get(), "decimal32", "_Float16"), "decimal64", "__bf16") : mangled;
}

std::string short_name(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (name.ends_with(')')) {
    int depth = 0;
    for (std::size_t at = name.size(); at-- > 0;) {
      depth += (name[at] == ')') - (name[at] == '(');
      if (depth != 0) continue;
      name = name.substr(0, at);
      break;
    }
  }
  std::string plain = replaced(std::string(name), "(anonymous namespace)::", "");
  // An instance of a template has its return type first, up to the last space outside any brackets.
  for (int at = static_cast<int>(plain.size()) - 1, depth = 0; plain.ends_with('>') && at > 0; --at) {
    depth += (plain[at] == '>' || plain[at] == ')') - (plain[at] == '<' || plain[at] == '(');
    if (depth == 0 && plain[at] == ' ') return plain.substr(at + 1);
  }
  return plain;
}

std::string qualified_name(std::string_view symbol) {
  const std::string readable = replaced(demangle(symbol), "(anonymous namespace)::", "");
  if (readable.starts_with("_Z")) return leading_names(readable);
  std::string name;
  int depth = 0;
  for (const char* c = readable.c_str(); *c != 0; ++c) {
    if (std::strchr("<([{", *c) != nullptr) ++depth;
    if (depth == 0 && *c == ' ' && std::strncmp(c, " const", 6) != 0) name.clear();
    if (depth == 0 && *c != ' ') name += *c;
    if (std::strchr(">)]}", *c) != nullptr && depth > 0) --depth;
  }
  return name;
}

std::string unqualified_name(std::string_view symbol) {
  const std::string qualified = qualified_name(symbol);
  return qualified.substr(qualified.rfind(':') + 1);
}

}  // namespace kg::binary
