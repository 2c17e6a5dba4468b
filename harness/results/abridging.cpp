#include "results/abridging.hpp"

#include <algorithm>
#include <tuple>

#include "results/provenance.hpp"
#include "results/timeline.hpp"

namespace kg::results {

ArchiveChains::ArchiveChains(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    // Archives of timings are in no chain, and years of their headers would take room.
    if (table::is_archive(file) && !file.filename().native().starts_with(kFilePrefix<TimingRow>))
      next_in_chain_[archives_.try_emplace(file.native(), file).first->second.header().id];
  }
  for (const auto& [path, archive] : archives_) {
    const auto previous = next_in_chain_.find(archive.header().previous);
    if (previous != next_in_chain_.end()) previous->second = &archive;
  }
}

const table::Archive* ArchiveChains::find(const fs::path& file) const {
  const auto found = archives_.find(file.native());
  return found != archives_.end() ? &found->second : nullptr;
}

std::optional<std::string> ArchiveChains::rows_that_matter(const table::Archive& archive) const {
  const table::Archive* next = next_in_chain_.at(archive.header().id);
  if (next == nullptr || !next_in_chain_.contains(archive.header().previous)) return std::nullopt;
  // Both texts start with this archive's header.
  const std::string ended = next->rows_that_ended();
  return archive.rows_that_begin() + ended.substr(ended.find('\n') + 1);
}

void drop_repeated_checks(const ResultSet& set, std::vector<Check>& checks) {
  const std::vector<Moment> moments = moments_without_nights(set);
  const std::int64_t now = current_seconds();
  // A run that is dated in the future must not stand in for tonight's, so it is in stretches of its own.
  const auto track = [&](const Check& row) {
    return std::tuple(row.series, set.runs()[row.run].level, moments[row.run].is_after(now));
  };
  std::ranges::sort(checks, [&](const Check& a, const Check& b) {
    if (a.series != b.series) return a.series < b.series;
    return std::pair(track(a), moments[a.run].rank) < std::pair(track(b), moments[b.run].rank);
  });
  const auto are_alike = [&](const Check& a, const Check& b) {
    if (track(a) != track(b) || a.status != b.status || a.fallback != b.fallback || a.cause != b.cause ||
        a.searched != b.searched)
      return false;
    if (a.detail == b.detail) return true;
    const CheckDetail first = set.catalog()->detail(a.detail);
    const CheckDetail second = set.catalog()->detail(b.detail);
    return first.check == second.check && first.caveats == second.caveats;
  };
  std::size_t kept = 0;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const bool is_inside = kept > 0 && i + 1 < checks.size() && are_alike(checks[kept - 1], checks[i]) &&
                           are_alike(checks[i], checks[i + 1]);
    if (!is_inside) checks[kept++] = checks[i];
  }
  checks.resize(kept);
}

}  // namespace kg::results
