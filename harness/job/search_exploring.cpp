// The first half of a search.
#include <algorithm>

#include "job/search.hpp"
#include "job/source_constants.hpp"

namespace kg::job {
namespace {

using worker::Variation;

constexpr double kShareForExploring = 0.5;
/// A comparison may not depend on the case at all, so only this many cases are steered toward each result.
constexpr int kAttemptsAtOneResult = 3;
/// Random changes end after so many in a row have led to nothing new.
constexpr int kMostFruitlessChanges = 48;

class Explorer {
 public:
  explicit Explorer(SearchState& search) : search_(search) {
    for (const std::string& file : search.code().files_of(search.reached())) {
      if (std::error_code ignored; fs::is_regular_file(file, ignored))
        constants_.merge(sizes_mentioned_in(read_file(file)));
    }
    const auto& fixed = search.cases();
    mostly_refuses_ = std::ranges::count_if(fixed, &SearchedCase::was_refused) >
                      std::ranges::count_if(fixed, &SearchedCase::passed);
  }

  void run() {
    steer_new_cases();
    // Refusals cost little, and a kernel that takes nothing so far has no verdict.
    const auto has_pass = [&] { return std::ranges::any_of(parents_, &SearchedCase::passed); };
    for (int fruitless = 0;
         !parents_.empty() && may_go_on() && (fruitless < kMostFruitlessChanges || !has_pass());) {
      const std::size_t parents_before = parents_.size();
      // Of two, the later has got further.
      const std::size_t chosen =
          std::max(search_.random_below(parents_before), search_.random_below(parents_before));
      probe_all(search_.vary(*parents_[chosen], {.how = Variation::kRandom, .constants = constants()}));
      steer_new_cases();
      fruitless = parents_.size() > parents_before ? 0 : fruitless + 1;
    }
    if (mostly_refuses_) replace_refused_cases();
  }

 private:
  bool may_go_on() const { return search_.may_go_on(kShareForExploring); }
  std::vector<std::int64_t> constants() const { return {constants_.begin(), constants_.end()}; }

  void probe_all(const std::vector<worker::PlannedCase>& cases) {
    for (const worker::PlannedCase& planned : cases) {
      if (may_go_on()) search_.probe(planned);
    }
  }

  /// For each result that one of its comparisons has never had, how either number would have to change.
  std::vector<cases::SteeringGoal> goals_of(const SearchedCase& parent) {
    std::set<cases::SteeringGoal> goals;
    for (const auto& [place, left, right] : parent.comparisons) {
      for (const int order : {0, -1, 1}) {
        // What a refusal compared may have come out otherwise in a case that another test refused.
        const bool is_known =
            parent.was_refused() ? order == order_of(left, right) : search_.has_seen(place, order);
        if (is_known || (!parent.was_refused() && ++attempts_[{place, left, order}] > kAttemptsAtOneResult))
          continue;
        goals.insert({{left, right + order}, {right, left - order}});
      }
    }
    return {goals.begin(), goals.end()};
  }

  void steer_new_cases() {
    for (; next_ < search_.cases().size() && may_go_on(); ++next_) {
      const SearchedCase& parent = search_.cases()[next_];
      if (parent.was_refused()) constants_.merge(sizes_mentioned_in(parent.outcome.reason()));
      const bool is_of_use = parent.passed() || (parent.was_refused() && !parent.planned.has_zero_size);
      if (!is_of_use || !search_.is_affordable(parent.planned) || !parent.planned.has_ordinary_values)
        continue;
      if (!parent.is_new && !parents_.empty()) continue;
      parents_.push_back(&parent);
      const std::vector<cases::SteeringGoal> goals = goals_of(parent);
      if (!goals.empty())
        probe_all(
            search_.vary(parent, {.how = Variation::kSteered, .constants = constants(), .goals = goals}));
    }
  }

  /// Runs, in the place of each fixed case that was refused, the nearest that is like one which was taken.
  void replace_refused_cases() {
    std::vector<const SearchedCase*> donors;
    std::ranges::copy_if(parents_, std::back_inserter(donors), &SearchedCase::passed);
    if (donors.empty()) return;
    const SearchedCase* donor =
        std::ranges::min(donors, {}, [](const SearchedCase* one) { return one->planned.cost; });
    constexpr double kShareUpToHardening = 0.75;
    for (std::size_t i = 0; i < search_.cases().size() && search_.cases()[i].is_fixed; ++i) {
      const SearchedCase& refused = search_.cases()[i];
      if (!refused.was_refused() || !search_.may_go_on(kShareUpToHardening)) continue;
      for (const worker::PlannedCase& planned :
           search_.vary(refused, {.how = Variation::kBlended, .donor = donor->planned.name})) {
        const SearchedCase* tried = search_.probe(planned, true);
        if (tried != nullptr && !tried->was_refused()) break;
      }
    }
  }

  SearchState& search_;
  bool mostly_refuses_ = false;
  std::set<std::int64_t> constants_;
  std::size_t next_ = 0;  ///< The first case that has not been steered from.
  std::vector<const SearchedCase*> parents_;
  std::map<std::tuple<std::uint64_t, std::int64_t, int>, int> attempts_;
};

}  // namespace

void explore(SearchState& search) { Explorer(search).run(); }

}  // namespace kg::job
