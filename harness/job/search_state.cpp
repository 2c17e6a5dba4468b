#include "job/search_state.hpp"

#include <algorithm>
#include <kernelgate/generator.hpp>

#include "job/failures.hpp"
#include "support/hash.hpp"

namespace kg::job {
namespace {

/// Beside its elements, a case takes this much work to set up, and a refusal this much in all.
constexpr double kWorkOfAnyCase = 3000, kWorkOfRefusal = 300;
constexpr double kWorkOfVarying = 100;
constexpr double kMostCostOfSearchedCase = 400'000;
/// A kernel that is compiled for a case takes seconds, where the case takes milliseconds.
constexpr double kWorkOfCompiling = 400'000;
/// All the steps of a case make about so many times the calls of its first.
constexpr double kCallsOfAllSteps = 2;
/// One bug fails case after case, and each further one says little.
constexpr std::int64_t kMostSearchedFailures = 16;

bool has_hard_values_of(const worker::PlannedCase& planned, const worker::PlannedCase& other) {
  return std::ranges::all_of(other.hardships, [&](const std::string& name) {
    return !name.starts_with("values:") || std::ranges::count(planned.hardships, name) > 0;
  });
}

}  // namespace

SearchState::SearchState(TracingChecker& checker, const worker::KernelInfo& kernel, Level level,
                         double budget)
    : checker_(checker),
      kernel_(kernel),
      level_(level),
      budget_(budget),
      failures_left_(checker.job().request.fail_fast ? 1 : kMostSearchedFailures),
      random_key_(hash(kernel.op, checker.job().request.seed)) {}

bool SearchState::note_progress(SearchedCase& done) {
  // A launch that a finding stopped may have got further on one run than on another.
  if (results::is_failure(done.outcome.status)) return false;
  const std::size_t points_before = reached_.size(), orders_before = orders_.size();
  reached_.insert(done.traced.points.begin(), done.traced.points.end());
  // The search cannot go on from a costly case, so it must find its own way to what that one compared.
  for (const auto& [place, left, right] : done.comparisons) {
    if (is_affordable(done.planned)) orders_.emplace(place, order_of(left, right));
  }
  done.is_new = done.is_new || reached_.size() > points_before || orders_.size() > orders_before;
  return reached_.size() > points_before;
}

void SearchState::add_fixed(TracedCase done) {
  names_.insert(done.planned.name);
  SearchedCase& added = cases_.emplace_back(SearchedCase{std::move(done), true});
  note_progress(added);
  if (!results::is_failure(added.outcome.status)) return;
  note_failure(added);
  // Each further hang would cost a whole timeout.
  if (added.outcome.status == Status::kHang) failures_left_ = 0;
}

void SearchState::note_failure(SearchedCase& failed) {
  const Item item{&checker_.target(), &kernel_, failed.planned.name};
  failed.known = checker_.job().judge(item, level_, failed.outcome).known;
  if (failed.known != nullptr) known_failures_.push_back(&failed);
  for (SearchedCase* other : reported_) {
    if (other->known == nullptr && results::is_failure(other->outcome.status))
      other->known = excuse_for(*other);
  }
}

const config::KnownFailure* SearchState::excuse_for(const SearchedCase& failed) const {
  const config::KnownFailure* excuse = nullptr;
  std::set<std::uint32_t> places;
  for (const SearchedCase* known : known_failures_) {
    if (!stands_for(known->outcome, failed.outcome)) continue;
    if (!failed.outcome.finding_places.empty()) return known->known;
    // A wrong value has no line, so it must also have come from the same kind of data, and by no other code.
    if (!has_hard_values_of(failed.planned, known->planned)) continue;
    excuse = known->known;
    for (const coverage::CodePoint point : known->traced.points) places.insert(code().place_of(point));
  }
  const auto is_known = [&](coverage::CodePoint point) { return places.contains(code().place_of(point)); };
  return std::ranges::all_of(failed.traced.points, is_known) ? excuse : nullptr;
}

bool SearchState::is_affordable(const worker::PlannedCase& planned) const {
  return planned.cost <= kMostCostOfSearchedCase;
}

const SearchedCase* SearchState::probe(const worker::PlannedCase& planned, bool is_wanted) {
  if (!is_affordable(planned) || !may_go_on(1) || !names_.insert(planned.name + planned.config).second)
    return nullptr;
  ++probes_;
  SearchedCase& done =
      cases_.emplace_back(SearchedCase{checker_.check(kernel_, planned, check::Steps::kFirst)});
  // As in a fixed case, a device may lack the registers for a configuration other than the default.
  if (!planned.config.empty() && done.outcome.out_of_resources)
    done.outcome = check::unsupported(SkipCause::kRefused, done.outcome.reason());
  const double work = done.was_refused() ? kWorkOfRefusal : kWorkOfAnyCase + planned.cost;
  spent_ += work + (done.traced.has_new_code ? kWorkOfCompiling : 0);
  const bool is_useful = (note_progress(done) || is_wanted) && done.outcome.status == Status::kPass;
  if (is_useful) {
    done.outcome = checker_.check(kernel_, planned).outcome;
    spent_ += kCallsOfAllSteps * work;
  }
  const bool failed = results::is_failure(done.outcome.status);
  if (failed || (is_useful && done.outcome.status == Status::kPass && planned.config.empty()))
    reported_.push_back(&done);
  if (!failed) return &done;
  note_failure(done);
  failures_left_ =
      done.outcome.status == Status::kHang ? 0 : failures_left_ - (done.known == nullptr ? 1 : 0);
  return &done;
}

std::vector<worker::PlannedCase> SearchState::vary(const SearchedCase& parent, worker::VaryRequest request) {
  request.kernel = kernel_.index;
  request.name = parent.planned.name;
  request.key = random_bits(random_key_, random_count_++);
  spent_ += kWorkOfVarying;
  Target& target = checker_.target();
  const bool may_retune = checker_.job().request.configs == "sample";
  if (!target.open() || (request.how == worker::Variation::kRetuned && !may_retune)) return {};
  try {
    constexpr double kTimeoutFactor = 10;
    std::vector<worker::PlannedCase> near = target.worker->ask(request, kTimeoutFactor);
    for (worker::PlannedCase& planned : near) {
      if (planned.config.empty()) planned.config = parent.planned.config;
    }
    return near;
  } catch (const check::Stop& stop) {
    spent_ += kWorkOfCompiling;
    if (suite_error_.empty())
      suite_error_ = fmt::format("the suite of {} failed on a case near '{}', which the search left out: {}",
                                 kernel_.op, parent.planned.name, stop.outcome.reason());
    return {};
  }
}

std::uint64_t SearchState::random_below(std::uint64_t count) {
  return random_bits(random_key_, random_count_++) % count;
}

}  // namespace kg::job
