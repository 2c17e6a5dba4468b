#include "cost/dearer_lines.hpp"

#include <algorithm>
#include <map>

#include "cost/estimate.hpp"
#include "cost/files.hpp"

namespace kg::cost {
namespace {

constexpr std::size_t kMostDearerLines = 3;
/// A line is named if it added this share of what the dearest one did.
constexpr double kLeastShareOfDearest = 0.25;

using LinesByText = std::map<std::string, CountedLine>;

/// A line whose text was not at hand is known by its number.
LinesByText by_text(const std::vector<CountedLine>& lines) {
  LinesByText all;
  for (const CountedLine& line : lines) {
    const std::string key = !line.digest.empty() ? line.digest : fs::path(line.where).filename().string();
    const auto [entry, is_new] = all.try_emplace(key, line);
    if (!is_new) add_counts(entry->second.counts, line.counts);
  }
  return all;
}

Counts sum_of_those_not_in(const LinesByText& lines, const LinesByText& others) {
  Counts sum{};
  for (const auto& [key, line] : lines) add_counts(sum, line.counts, others.contains(key) ? 0 : 1);
  return sum;
}

std::string with_earlier(double now, double before) {
  return before > 0 ? fmt::format("{:.0f}, up from {:.0f}", now, before)
                    : fmt::format("{:.0f}, up from none", now);
}

std::string describe_rise(Part part, const Counts& before, const Counts& after, std::string_view arch) {
  const auto of = [&](const char* what, int kind) {
    return fmt::format("has more {}: {}", what, with_earlier(after[kind], before[kind]));
  };
  const auto rise = [&](int kind) { return after[kind] - before[kind]; };
  const auto waste = [&](const Counts& counts) {
    return moved_bytes(counts, arch) / std::max(counts[KG_COUNT_NEEDED_BYTES], 1.0);
  };
  switch (part) {
    case Part::kCache:
      if (rise(KG_COUNT_SPILL_BYTES) > moved_bytes(after, arch) - moved_bytes(before, arch))
        return of("bytes of spills and local arrays", KG_COUNT_SPILL_BYTES);
      if (waste(after) < 1.25 * std::max(waste(before), 1.0))
        return of("memory transactions", KG_COUNT_TRANSACTIONS);
      return fmt::format("is uncoalesced: it moves {:.3g} times the bytes that it needs{}", waste(after),
                         waste(before) > 0 ? fmt::format(", up from {:.3g}", waste(before)) : "");
    case Part::kShared:
      return 2 * rise(KG_COUNT_BANK_CONFLICTS) >= rise(KG_COUNT_SHARED_PASSES)
                 ? of("bank conflicts", KG_COUNT_BANK_CONFLICTS)
                 : of("passes through shared memory", KG_COUNT_SHARED_PASSES);
    case Part::kScalar:
      return of("scalar instructions", KG_COUNT_SCALAR);
    case Part::kSpecial:
      return of("special functions", KG_COUNT_SPECIAL);
    case Part::kMatrix:
      return of("cycles of the matrix cores", KG_COUNT_MATRIX_CYCLES);
    case Part::kVector:
      break;
  }
  return rise(KG_COUNT_MEMORY) > rise(KG_COUNT_VECTOR) ? of("memory instructions", KG_COUNT_MEMORY)
                                                       : of("vector instructions", KG_COUNT_VECTOR);
}

DearerLine rise_of(const CountedLine& line, const Counts& before, std::string_view arch) {
  const PartCycles was = cycles_of(before, arch);
  PartCycles added = cycles_of(line.counts, arch);
  for (std::size_t part = 0; part < added.size(); ++part) added[part] -= was[part];
  const auto* most = std::ranges::max_element(added);
  return {line.where, line.called_at,
          describe_rise(static_cast<Part>(most - added.begin()), before, line.counts, arch), *most};
}

bool has_lost_matrix_cores(const CaseCost& before, const CaseCost& after) {
  return before.counts[KG_COUNT_MATRIX] > 0 && after.counts[KG_COUNT_MATRIX] == 0;
}

}  // namespace

std::string DearerLine::sentence() const {
  return fmt::format("{}{} {}", where, called_at.empty() ? "" : fmt::format(", called at {},", called_at),
                     what);
}

std::vector<DearerLine> dearer_lines(const CaseCost& before, const CaseCost& after) {
  const LinesByText earlier = by_text(lines_of(before)), later = by_text(lines_of(after));
  if (earlier.empty()) return {};
  // The lines that were edited are taken to have shared the work of those that they replace as they now share
  // their own.
  const Counts removed = sum_of_those_not_in(earlier, later), added = sum_of_those_not_in(later, earlier);
  std::vector<DearerLine> lines;
  for (const auto& [key, line] : later) {
    Counts was = earlier.contains(key) ? earlier.at(key).counts : Counts{};
    for (std::size_t i = 0; i < was.size() && !earlier.contains(key); ++i)
      was[i] = removed[i] * line.counts[i] / std::max(added[i], 1.0);
    if (!line.where.empty()) lines.push_back(rise_of(line, was, after.common.arch));
  }
  std::ranges::stable_sort(lines, std::greater(), &DearerLine::added_cycles);
  const double least = lines.empty() ? 0 : kLeastShareOfDearest * lines.front().added_cycles;
  std::erase_if(lines, [&](const DearerLine& line) { return line.added_cycles <= std::max(least, 0.0); });
  lines.resize(std::min(lines.size(), kMostDearerLines));
  if (!lines.empty() && has_lost_matrix_cores(before, after)) {
    const auto busiest = std::ranges::max_element(
        earlier, {}, [](const auto& entry) { return entry.second.counts[KG_COUNT_MATRIX]; });
    const std::string was_at = fs::path(busiest->second.where).filename();
    lines.front().what += fmt::format("; the matrix cores{} are no longer used",
                                      was_at.empty() ? "" : ", which ran at " + was_at + ",");
  }
  return lines;
}

bool has_new_waste(const CaseCost& before, const CaseCost& after) {
  const std::string& arch = after.common.arch;
  const auto adds_half = [](double waste, double earlier_waste, double earlier_whole) {
    return waste - earlier_waste > std::max(earlier_whole / 2, 0.0);
  };
  const auto unneeded = [&](const CaseCost& cost) {
    return moved_bytes(cost.counts, arch) - cost.counts[KG_COUNT_NEEDED_BYTES] +
           cost.counts[KG_COUNT_SPILL_BYTES];
  };
  return has_lost_matrix_cores(before, after) ||
         adds_half(unneeded(after), unneeded(before), moved_bytes(before.counts, arch)) ||
         adds_half(after.counts[KG_COUNT_BANK_CONFLICTS], before.counts[KG_COUNT_BANK_CONFLICTS],
                   before.counts[KG_COUNT_SHARED_PASSES]);
}

}  // namespace kg::cost
