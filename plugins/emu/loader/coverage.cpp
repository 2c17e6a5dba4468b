#include "emu/loader/coverage.hpp"

#include <algorithm>

#include "emu/loader/functions.hpp"

namespace kg::amdhsa {
namespace {

std::uint32_t piece_at(const std::vector<std::uint32_t>& starts, std::uint64_t offset) {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(starts, offset) - starts.begin());
}

}  // namespace

CodeCoverage::CodeCoverage(const CodeObject& object, std::string_view bytes, dwarf::SourceMap& source,
                           const kg_coverage_sink& sink)
    : object_(object), key_(coverage::key_of(bytes)), ranges_(source.users_ranges()) {
  for (const Function& function : object.functions()) {
    if (!coverage::ranges_within(ranges_, function.range.begin, function.range.end).empty())
      describe(function, {}, sink);
  }
}

void CodeCoverage::describe(const Function& function, const std::vector<std::uint32_t>& starts,
                            const kg_coverage_sink& sink) const {
  std::vector<kg_code_place> places;
  std::uint32_t last_branch = 0;
  for (const dwarf::SourceRange& range :
       coverage::ranges_within(ranges_, function.range.begin, function.range.end)) {
    // Code that the compiler has moved may make a line start in one piece and go on in the next.
    const std::uint32_t first = piece_at(starts, range.begin);
    const std::uint32_t last = range.is_call ? first : piece_at(starts, range.end - 1);
    for (std::uint32_t piece = first; piece <= last; ++piece) {
      places.push_back({range.file, range.line, range.column, piece, piece > last_branch ? 1U : 0U});
      last_branch = std::max(last_branch, piece);
    }
  }
  coverage::describe(sink, coverage::function_id(key_, function.symbol), function.symbol, std::move(places));
}

void CodeCoverage::report(std::span<const device::Site> sites, const kg_coverage_sink& sink) {
  std::uint64_t reported_up_to = 0;
  for (const device::Site site : sites) {
    const auto offset = static_cast<std::uint32_t>(site);
    const Function* function =
        offset >= reported_up_to ? function_holding(object_.functions(), offset) : nullptr;
    if (function == nullptr) continue;
    const auto [entry, is_new] = starts_.try_emplace(function);
    std::vector<std::uint32_t>& starts = entry->second;
    if (is_new) {
      std::ranges::copy_if(
          amdgcn::branch_starts(*object_.code(), function->range), std::back_inserter(starts),
          [&](std::uint32_t start) { return start > function->range.begin && start < function->range.end; });
      describe(*function, starts, sink);
    }
    const std::uint32_t piece = piece_at(starts, offset);
    sink.ran(sink.host, coverage::function_id(key_, function->symbol), piece);
    reported_up_to = piece < starts.size() ? starts[piece] : function->range.end;
  }
}

}  // namespace kg::amdhsa
