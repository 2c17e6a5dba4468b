// The second half of a search.
#include <algorithm>
#include <cmath>

#include "cases/hardships.hpp"
#include "job/search.hpp"

namespace kg::job {
namespace {

using coverage::CodePoint;

/// A case that stands for a path, and its variations.
struct PathCase {
  const SearchedCase* base;
  std::optional<std::vector<worker::PlannedCase>> variations;
};

/// A small and plain case is the best start, as long as it has several rows to misplace.
double worth_of(const SearchedCase& one, std::size_t new_points) {
  constexpr double kSmallCost = 5000;
  const auto odd_sizes =
      std::ranges::count_if(one.planned.hardships, [](const auto& name) { return name.starts_with("odd:"); });
  const auto layouts = static_cast<double>(std::ssize(one.planned.hardships) - odd_sizes);
  return static_cast<double>(new_points) *
         std::pow(4.0, static_cast<double>(one.planned.sizes_above_one.size()) - layouts) /
         (kSmallCost + one.planned.cost);
}

/// Few cases that together run all the code that any does. Those that the search found come first.
std::vector<PathCase> cases_for_each_path(SearchState& search) {
  std::vector<const SearchedCase*> left;
  for (const SearchedCase& one : search.cases()) {
    if (one.passed() && one.planned.has_ordinary_values && search.is_affordable(one.planned))
      left.push_back(&one);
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
  // Where the budget does not reach them all, another seed starts with others.
  for (std::size_t i = chosen.size(); i > 1; --i) std::swap(chosen[i - 1], chosen[search.random_below(i)]);
  std::ranges::stable_partition(chosen, [](const PathCase& path) { return !path.base->is_fixed; });
  return chosen;
}

class Hardener {
 public:
  explicit Hardener(SearchState& search) : search_(search), paths_(cases_for_each_path(search)) {
    for (const SearchedCase& one : search.cases()) {
      if (one.passed()) note_tried(one.planned.hardships, one);
    }
  }

  void run() {
    // A place of the source that has never met a hardship comes before another instance of one that has.
    for (const bool needs_new_place : {true, false}) {
      for (const bool of_layout : {true, false}) {
        for (PathCase& path : paths_) try_hardships(path, needs_new_place, of_layout);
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

  void try_hardships(PathCase& path, bool needs_new_place, bool of_layout) {
    if (!search_.may_go_on(1)) return;
    if (!path.variations) path.variations = search_.vary(*path.base, {.how = worker::Variation::kHardened});
    for (const worker::PlannedCase& planned : *path.variations) {
      const auto is_untried = [&](const std::string& hardship) {
        const Tried& tried = tried_[hardship];
        return cases::is_of_layout(hardship) == of_layout &&
               std::ranges::any_of(path.base->traced.points, [&](CodePoint point) {
                 return needs_new_place ? !tried.places.contains(search_.code().place_of(point))
                                        : !tried.points.contains(point);
               });
      };
      if (std::ranges::none_of(planned.hardships, is_untried)) continue;
      const SearchedCase* done = search_.probe(planned);
      if (done != nullptr && done->passed()) note_tried(planned.hardships, *done);
      // The launcher may rightly have sent it another way, and then this path has met the hardship too.
      note_tried(planned.hardships, *path.base);
    }
  }

  SearchState& search_;
  std::vector<PathCase> paths_;
  std::map<std::string, Tried> tried_;  ///< By hardship.
};

}  // namespace

void harden(SearchState& search) { Hardener(search).run(); }

}  // namespace kg::job
