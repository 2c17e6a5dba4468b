// The second half of a search.
#include <algorithm>
#include <cmath>

#include "cases/hardships.hpp"
#include "job/search.hpp"

namespace kg::job {
namespace {

using coverage::CodePoint;

constexpr double kShareWithOptions = 0.5, kShareWithConfigurations = 0.65;
constexpr double kSmallCost = 5000;

/// A case that stands for a path, and its variations.
struct PathCase {
  const SearchedCase* base;
  std::optional<std::vector<worker::PlannedCase>> variations;
  double priority = 0;
};

bool is_base(const SearchState& search, const SearchedCase& one) {
  return one.passed() && one.planned.has_ordinary_values && search.is_affordable(one.planned);
}

/// A small and plain case is the best start, as long as it has several rows to misplace.
double worth_of(const SearchedCase& one, std::size_t new_points) {
  const auto layouts =
      static_cast<double>(std::ranges::count_if(one.planned.hardships, [](const std::string& name) {
        return !name.starts_with("odd:") && !name.starts_with("option:");
      }));
  return static_cast<double>(new_points) *
         std::pow(4.0, static_cast<double>(one.planned.sizes_above_one.size()) - layouts) /
         (kSmallCost + one.planned.cost);
}

/// Few cases that together run all the code that any does, the most promising first.
std::vector<PathCase> cases_for_each_path(SearchState& search) {
  std::vector<const SearchedCase*> left;
  for (const SearchedCase& one : search.cases()) {
    if (is_base(search, one)) left.push_back(&one);
  }
  std::vector<PathCase> chosen;
  std::vector<bool> is_covered(search.reached().empty() ? 0 : *search.reached().rbegin() + 1);
  const auto new_points = [&](const SearchedCase* one) {
    return std::ranges::count_if(one->traced.points, [&](CodePoint point) { return !is_covered[point]; });
  };
  while (std::erase_if(left, [&](const SearchedCase* one) { return new_points(one) == 0; }), !left.empty()) {
    const SearchedCase* best =
        std::ranges::max(left, {}, [&](const SearchedCase* one) { return worth_of(*one, new_points(one)); });
    for (const CodePoint point : best->traced.points) is_covered[point] = true;
    chosen.push_back({best});
  }
  // Code that few cases run has met few hardships. Among equals, another seed starts with others.
  std::map<std::uint32_t, int> cases_of_place;
  for (const SearchedCase& one : search.cases()) {
    for (const CodePoint point : one.is_fixed ? one.traced.points : std::vector<CodePoint>())
      ++cases_of_place[search.code().place_of(point)];
  }
  for (PathCase& path : chosen) {
    double rarity = 0;
    for (const CodePoint point : path.base->traced.points)
      rarity += std::pow(1.0 + cases_of_place[search.code().place_of(point)], -2);
    constexpr std::uint64_t kSteps = 100;
    const double chance = 1 + static_cast<double>(search.random_below(kSteps)) / kSteps;
    path.priority =
        rarity * chance * (path.base->is_fixed ? 1 : 4) / std::sqrt(kSmallCost + path.base->planned.cost);
  }
  std::ranges::stable_sort(chosen, std::greater(), &PathCase::priority);
  return chosen;
}

class Hardener {
 public:
  explicit Hardener(SearchState& search) : search_(search), paths_(cases_for_each_path(search)) {
    for (const SearchedCase& one : search.cases()) {
      if (one.passed()) note_tried(one.planned.hardships, one);
    }
  }

  /// Goes on until `share` of the whole budget is spent.
  void run(worker::Variation how, std::initializer_list<cases::HardshipKind> kinds, double share) {
    // A place of the source that has never met a hardship comes before another instance of one that has.
    for (const cases::HardshipKind kind : kinds) {
      for (const bool needs_new_place : {true, false}) {
        for (PathCase& path : paths_) {
          if (!search_.may_go_on(share)) return;
          if (!path.variations) path.variations = search_.vary(*path.base, {.how = how});
          try_hardships(*path.base, *path.variations, needs_new_place, kind);
        }
      }
    }
  }

 private:
  struct Tried {
    std::set<CodePoint> points;
    std::set<std::uint32_t> places;
  };

  void note_tried(const std::vector<std::string>& hardships, const SearchedCase& one) {
    for (const std::string& hardship : hardships) {
      Tried& tried = tried_[hardship];
      for (const CodePoint point : one.traced.points) {
        if (tried.points.insert(point).second) tried.places.insert(search_.code().place_of(point));
      }
    }
  }

  void try_hardships(const SearchedCase& base, const std::vector<worker::PlannedCase>& variations,
                     bool needs_new_place, cases::HardshipKind kind) {
    for (const worker::PlannedCase& planned : variations) {
      const auto is_untried = [&](const std::string& hardship) {
        const Tried& tried = tried_[hardship];
        return cases::kind_of_hardship(hardship) == kind &&
               std::ranges::any_of(base.traced.points, [&](CodePoint point) {
                 return needs_new_place ? !tried.places.contains(search_.code().place_of(point))
                                        : !tried.points.contains(point);
               });
      };
      if (std::ranges::none_of(planned.hardships, is_untried)) continue;
      const SearchedCase* done = search_.probe(planned);
      if (done != nullptr && done->passed()) note_tried(planned.hardships, *done);
      // The launcher may rightly have sent it another way, and then this path has met the hardship too.
      note_tried(planned.hardships, base);
    }
  }

  SearchState& search_;
  std::vector<PathCase> paths_;
  std::map<std::string, Tried> tried_;  ///< By hardship.
};

/// A kernel may take some value of a tunable only at a few large sizes, which no path's small case has.
void try_every_setting(SearchState& search) {
  constexpr std::size_t kMostCasesAsked = 16;
  std::multimap<double, const SearchedCase*, std::greater<>> by_cost;
  for (const SearchedCase& one : search.cases()) {
    if (one.is_fixed && is_base(search, one)) by_cost.emplace(one.planned.cost, &one);
  }
  std::map<std::string, worker::PlannedCase> cheapest;  // By setting.
  std::size_t asked = 0;
  for (auto entry = by_cost.begin(); entry != by_cost.end() && asked++ < kMostCasesAsked; ++entry) {
    for (const worker::PlannedCase& planned :
         search.vary(*entry->second, {.how = worker::Variation::kRetuned})) {
      for (const std::string& setting : planned.hardships) cheapest[setting] = planned;
    }
  }
  for (const auto& [setting, planned] : cheapest) {
    if (search.may_go_on(kShareWithOptions)) search.probe(planned);
  }
}

}  // namespace

void retune(SearchState& search) {
  try_every_setting(search);
  Hardener(search).run(worker::Variation::kOtherOptions, {cases::HardshipKind::kConfiguration},
                       kShareWithOptions);
  Hardener(search).run(worker::Variation::kRetuned, {cases::HardshipKind::kConfiguration},
                       kShareWithConfigurations);
}

void harden(SearchState& search) {
  Hardener(search).run(worker::Variation::kHardened,
                       {cases::HardshipKind::kLayout, cases::HardshipKind::kOther}, 1);
}

}  // namespace kg::job
