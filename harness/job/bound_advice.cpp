#include "job/bound_advice.hpp"

#include <algorithm>
#include <cmath>

#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::job {
namespace {

using MissedCases = std::vector<const CaseResult*>;

/// A wrong factor moves every result of every case alike, and rounding does not.
bool share_one_error(const MissedCases& missed) {
  std::vector<double> errors;
  for (const CaseResult* result : missed) {
    if (!std::isnan(result->outcome.miss.shared_error)) errors.push_back(result->outcome.miss.shared_error);
  }
  if (errors.empty()) return false;
  const auto [least, most] = std::ranges::minmax(errors);
  return least * most > 0 && std::max(most / least, least / most) < 2;
}

/// The first of check::kRoundingTypes that explains every case.
std::optional<std::size_t> explaining_type(const MissedCases& missed) {
  if (missed.empty() || share_one_error(missed)) return std::nullopt;
  for (std::size_t type = 0; type < check::kRoundingTypes.size(); ++type) {
    const auto is_explained = [&](const CaseResult* one) {
      return std::isfinite(one->outcome.miss.roundings[type]);
    };
    if (std::ranges::all_of(missed, is_explained)) return type;
  }
  return std::nullopt;
}

std::string declaration(const Target& target, std::uint32_t count, DType dtype) {
  const bool in_python = is_python_file(target.choice.path);
  const char* type = !is_float(dtype) ? ""
                     : dtype == f16   ? (in_python ? ", torch.float16" : ", kg::f16")
                                      : (in_python ? ", torch.bfloat16" : ", kg::bf16");
  return fmt::format("{}({}, \"the reason\"{})", in_python ? "extra_roundings=" : ".extra_roundings", count,
                     type);
}

class DeclarationSearch {
 public:
  DeclarationSearch(const Job& job, std::size_t type) : job_(job), type_(type) {}

  void allow(const CaseOutcome& outcome) {
    const double needed = outcome.miss.roundings[type_];
    if (std::isfinite(needed)) count_ = std::max(count_, static_cast<std::uint32_t>(std::ceil(needed)));
  }

  /// A case ends at its first wrong call, so a later one may need more.
  bool make_pass(const Item& item) {
    for (std::uint32_t tried = 0; tried < count_ && item.target->open();) {
      tried = count_;
      const CaseOutcome outcome = item.target->worker->check(
          {item.kernel->index, item.name, static_cast<std::uint64_t>(job_.request.seed), job_.request.configs,
           count_, static_cast<std::uint32_t>(type_)});
      if (!results::is_failure(outcome.status)) return true;
      allow(outcome);
    }
    return false;
  }

  std::uint32_t count() const { return count_; }

 private:
  const Job& job_;
  std::size_t type_;
  std::uint32_t count_ = 1;
};

std::string advice_for(const Job& job, const Target& target, const MissedCases& missed) {
  // Hard values also overflow a narrow type, which no bound admits. A NaN among others has another cause.
  MissedCases ordinary = missed;
  std::erase_if(ordinary, [](const CaseResult* result) {
    return !result->outcome.has_ordinary_values || result->outcome.miss.is_not_finite;
  });
  const std::optional<std::size_t> type = explaining_type(ordinary);
  if (!type) return "";
  DeclarationSearch search(job, *type);
  for (const CaseResult* result : ordinary) search.allow(result->outcome);
  std::vector<std::string> left;
  for (const CaseResult* result : missed) {
    if (!search.make_pass(result->item)) left.push_back(result->item.name);
  }
  const DType dtype = check::kRoundingTypes.at(*type);
  std::string text = fmt::format(
      "a narrower accumulator would explain this, with sums or products rounded to {}\n"
      "if that is meant, the least declaration that passes is {}",
      !is_float(dtype) ? "the tensors' own type"
      : dtype == f16   ? "f16 or tf32"
                       : "bf16",
      declaration(target, search.count(), dtype));
  if (left.empty()) return text;
  return fmt::format("{}, but for {} that no rounding explains, such as '{}'", text,
                     counted(std::ssize(left), "case"), left.front());
}

/// Rounded up, so that the statement stays true.
std::string two_digits(double number) {
  const double unit = std::pow(10.0, std::floor(std::log10(number)) - 1);
  return fmt::format("{:.2g}", std::ceil(number / unit) * unit);
}

}  // namespace

void advise_on_bounds(const Job& job, Target& target, JobResults& found) {
  std::set<const worker::KernelInfo*> advised;
  for (Failure& failure : found.failures) {
    const worker::KernelInfo* kernel = failure.first.item.kernel;
    const CaseOutcome& outcome = failure.first.outcome;
    if (outcome.check != CheckKind::kBound || outcome.miss.is_not_finite || !advised.insert(kernel).second)
      continue;
    MissedCases missed;
    for (const CaseResult& result : found.cases) {
      if (result.item.kernel == kernel && result.outcome.status == Status::kFail &&
          result.outcome.check == CheckKind::kBound)
        missed.push_back(&result);
    }
    if (const std::string advice = advice_for(job, target, missed); !advice.empty())
      found.add_to_detail(failure, advice);
  }
}

std::map<const worker::KernelInfo*, std::string> errors_still_caught(const JobResults& found) {
  std::map<const worker::KernelInfo*, std::map<std::string, double>> least;
  for (const CaseResult& result : found.cases) {
    const CaseOutcome& outcome = result.outcome;
    if (outcome.least_error_caught <= 0 || !outcome.has_ordinary_values) continue;
    double& error = least[result.item.kernel].try_emplace(outcome.narrowest_dtype, HUGE_VAL).first->second;
    error = std::min(error, outcome.least_error_caught);
  }
  std::map<const worker::KernelInfo*, std::string> texts;
  for (const auto& [kernel, by_dtype] : least) {
    std::vector<std::string> parts;
    for (const auto& [dtype, error] : by_dtype)
      parts.push_back(fmt::format("{} in {}", two_digits(error), dtype));
    texts[kernel] = "still catches a relative error of " + join(parts, ", ");
  }
  return texts;
}

}  // namespace kg::job
