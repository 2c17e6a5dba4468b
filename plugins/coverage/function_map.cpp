#include "coverage/function_map.hpp"

#include <algorithm>
#include <cstring>
#include <kernelgate/generator.hpp>
#include <tuple>

#include "binary/names.hpp"

namespace kg::coverage {
namespace {

/// Empty for a lambda, and for what a compiler adds to launch a kernel.
std::string shown_name(std::string_view symbol) {
  if (symbol.empty() || symbol.find("__device_stub_") != std::string_view::npos) return "";
  const std::string own = binary::unqualified_name(symbol);
  if (own.empty() || own.starts_with("operator") || own == "_FUN") return "";
  const std::string readable = binary::demangle(symbol);
  return readable.starts_with("_Z") ? binary::qualified_name(symbol) : binary::short_name(readable);
}

}  // namespace

std::uint64_t key_of(std::string_view text) { return std::hash<std::string_view>()(text); }

std::uint64_t function_id(std::uint64_t file_key, std::string_view symbol) {
  return random_bits(file_key, key_of(symbol));
}

std::span<const dwarf::SourceRange> ranges_within(std::span<const dwarf::SourceRange> ranges,
                                                  std::uint64_t begin, std::uint64_t end) {
  return {std::ranges::lower_bound(ranges, begin, {}, &dwarf::SourceRange::begin),
          std::ranges::lower_bound(ranges, end, {}, &dwarf::SourceRange::begin)};
}

void describe(const kg_coverage_sink& sink, std::uint64_t id, std::string_view symbol,
              std::vector<kg_code_place> places) {
  // The first stays first, since it is taken for the function's own line.
  const auto key = [](const kg_code_place& place) {
    return std::tuple(place.piece, place.line, place.column, std::string_view(place.file),
                      place.starts_branch);
  };
  if (!places.empty()) {
    std::ranges::sort(places.begin() + 1, places.end(), {}, key);
    places.erase(std::ranges::unique(places, {}, key).begin(), places.end());
  }
  const std::string name = shown_name(symbol);
  const kg_code_function function{sizeof function, static_cast<std::uint32_t>(places.size()), id,
                                  name.c_str(), places.data()};
  sink.function(sink.host, &function);
}

}  // namespace kg::coverage
