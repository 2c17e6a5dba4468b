// Describes one compiled function to the harness.
#pragma once

#include <kernelgate/coverage_services.h>

#include <span>
#include <string_view>
#include <vector>

#include "dwarf/source_map.hpp"

namespace kg::coverage {

/// The same in every process, if `file_key` is.
std::uint64_t function_id(std::uint64_t file_key, std::string_view symbol);
/// A key for `function_id`, from a file's path or its bytes.
std::uint64_t key_of(std::string_view text);

/// Those of `ranges` that start from `begin` and before `end`.
std::span<const dwarf::SourceRange> ranges_within(std::span<const dwarf::SourceRange> ranges,
                                                  std::uint64_t begin, std::uint64_t end);

/// With an empty `symbol`, the function is given no name.
void describe(const kg_coverage_sink& sink, std::uint64_t id, std::string_view symbol,
              std::vector<kg_code_place> places);

}  // namespace kg::coverage
