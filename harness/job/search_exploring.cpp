// The first half of a search.
#include <algorithm>

#include "job/search.hpp"
#include "job/source_constants.hpp"

namespace kg::job {
namespace {

using worker::Variation;

constexpr double kShareForExploring = 0.3;
/// A comparison may not depend on the case at all, so only this many cases are steered toward each result.
constexpr int kAttemptsAtOneResult = 2;
/// Random changes end after so many in a row have led to nothing new.
constexpr int kMostFruitlessChanges = 48;

/// A case that may give a comparison the result that it has not had.
struct Attempt {
  worker::PlannedCase planned;
  std::uint64_t place;
  int order;
  bool follows_refusal;
};

class Explorer {
 public:
  explicit Explorer(SearchState& search) : search_(search), next_(search.cases().size()) {
    for (const std::string& file : search.code().files_of(search.reached())) {
      if (std::error_code ignored; fs::is_regular_file(file, ignored))
        constants_.merge(sizes_mentioned_in(read_file(file)));
    }
    const auto& fixed = search.cases();
    mostly_refuses_ = std::ranges::count_if(fixed, &SearchedCase::was_refused) >
                      std::ranges::count_if(fixed, &SearchedCase::passed);
  }

  void run() {
    // A size of 1 says little of how a number follows from it, and a small case is quick.
    std::vector<const SearchedCase*> fixed;
    for (const SearchedCase& one : search_.cases()) fixed.push_back(&one);
    std::ranges::stable_sort(fixed, {}, [](const SearchedCase* one) {
      return std::pair(-std::ssize(one->planned.sizes_above_one), one->planned.cost);
    });
    for (const SearchedCase* one : fixed) consider(*one);

    // Refusals cost little, and a kernel that takes nothing so far has no verdict.
    const auto has_pass = [&] { return std::ranges::any_of(parents_, &SearchedCase::passed); };
    for (int fruitless = 0; !parents_.empty() && may_go_on();) {
      const bool may_change = fruitless < kMostFruitlessChanges || !has_pass();
      if (attempts_.empty() && !may_change) break;
      const std::size_t parents_before = parents_.size();
      if (!attempts_.empty() && (!may_change || search_.random_below(3) != 0)) {
        make_attempt();
      } else {
        change_at_random();
        ++fruitless;
      }
      while (next_ < search_.cases().size()) consider(search_.cases()[next_++]);
      if (parents_.size() > parents_before) fruitless = 0;
    }
    if (mostly_refuses_) replace_refused_cases();
  }

 private:
  bool may_go_on() const { return search_.may_go_on(kShareForExploring); }

  void make_attempt() {
    const Attempt attempt = std::move(attempts_.extract(attempts_.begin()).mapped());
    if (attempt.follows_refusal || !search_.has_seen(attempt.place, attempt.order))
      search_.probe(attempt.planned);
  }

  void change_at_random() {
    // Of two, the later has got further.
    const std::size_t first = search_.random_below(parents_.size());
    const SearchedCase& parent = *parents_[std::max(first, search_.random_below(parents_.size()))];
    for (const worker::PlannedCase& planned : search_.vary(
             parent, {.how = Variation::kRandom, .constants = {constants_.begin(), constants_.end()}}))
      search_.probe(planned);
  }

  void consider(const SearchedCase& one) {
    if (one.was_refused()) divisors_.merge(sizes_mentioned_in(one.outcome.reason()));
    constants_.insert(divisors_.begin(), divisors_.end());
    const bool is_of_use = one.passed() || (one.was_refused() && !one.planned.has_zero_size);
    if (!is_of_use || !search_.is_affordable(one.planned) || !one.planned.has_ordinary_values) return;
    if (one.is_new || parents_.empty()) parents_.push_back(&one);
    if (!one.is_fixed && !one.is_new) return;
    for (const coverage::IntegerComparison& comparison : one.comparisons) {
      for (const int order : {0, -1, 1}) steer(one, comparison, order);
    }
  }

  void steer(const SearchedCase& parent, const coverage::IntegerComparison& comparison, int order) {
    const auto [place, left, right] = comparison;
    // What a refusal compared may have come out otherwise in a case that another test refused.
    const bool follows_refusal = parent.was_refused() && parent.is_new;
    if (order == order_of(left, right) || (!follows_refusal && search_.has_seen(place, order))) return;
    // After two results a test for less or more has gone both ways, but one for equality may not have.
    const bool has_had_two =
        search_.has_seen(place, -1) + search_.has_seen(place, 0) + search_.has_seen(place, 1) > 1;
    if (!follows_refusal &&
        ((has_had_two && order != 0) || ++steered_[{place, order}] > kAttemptsAtOneResult))
      return;
    const bool is_exact = has_had_two && !follows_refusal;
    for (const worker::PlannedCase& planned : search_.vary(
             parent, {.how = Variation::kSteered,
                      .constants = {divisors_.begin(), divisors_.end()},
                      .goals = {{left, right + order, is_exact}, {right, left - order, is_exact}}})) {
      // A condition of several parts is met one part at a time, so what the search has just found goes on
      // first.
      constexpr double kFavour = 16;
      attempts_.emplace(planned.cost / (parent.is_fixed ? 1 : kFavour),
                        Attempt{planned, place, order, follows_refusal});
    }
  }

  /// Runs, in the place of each fixed case that was refused, the nearest that is like one which was taken.
  void replace_refused_cases() {
    std::vector<const SearchedCase*> donors;
    std::ranges::copy_if(parents_, std::back_inserter(donors), &SearchedCase::passed);
    if (donors.empty()) return;
    const SearchedCase* donor =
        std::ranges::min(donors, {}, [](const SearchedCase* one) { return one->planned.cost; });
    constexpr double kShareWithReplacements = 0.6;
    for (std::size_t i = 0; i < search_.cases().size() && search_.cases()[i].is_fixed; ++i) {
      const SearchedCase& refused = search_.cases()[i];
      if (!refused.was_refused() || !search_.may_go_on(kShareWithReplacements)) continue;
      for (const worker::PlannedCase& planned :
           search_.vary(refused, {.how = Variation::kBlended,
                                  .constants = {divisors_.begin(), divisors_.end()},
                                  .donor = donor->planned.name})) {
        const SearchedCase* tried = search_.probe(planned, true);
        if (tried != nullptr && !tried->was_refused()) break;
      }
    }
  }

  SearchState& search_;
  bool mostly_refuses_ = false;
  std::set<std::int64_t> constants_;
  std::set<std::int64_t> divisors_;  ///< Those of them that a refusal has named.
  std::size_t next_;                 ///< The first case that has not been considered.
  std::vector<const SearchedCase*> parents_;
  std::multimap<double, Attempt> attempts_;  ///< The cheapest first.
  std::map<std::pair<std::uint64_t, int>, int> steered_;
};

}  // namespace

void explore(SearchState& search) { Explorer(search).run(); }

}  // namespace kg::job
