#include "check/tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <kernelgate/host_fill.hpp>

namespace kg::check {
namespace {

Allowance allowance_of(const cases::Problem& problem, const loader::Kernel& kernel) {
  Allowance allowance{.factor = std::max(kernel.table.error_factor, 1.0)};
  const bool all_f64 = std::ranges::all_of(problem.tensors, [](const cases::Tensor& tensor) {
    return !is_float(tensor.dtype) || tensor.dtype == f64;
  });
  // A bound is in units of fp32, which are 2^29 of fp64's. The reference errs as much as the kernel may.
  if (all_f64) allowance.factor *= 0x1p-29 * 8;
  const RoundingCost cost = rounding_cost(problem, kernel.table.rounding_dtype);
  allowance.relative = kernel.table.extra_roundings * cost.relative;
  allowance.absolute = kernel.table.extra_roundings * cost.absolute;
  if (kernel.has(KG_FLUSHES_SUBNORMALS)) allowance.absolute += 0x1p-126;
  return allowance;
}

template <class Word>
double decoded_at(DType dtype, const char* elements, std::int64_t index) {
  Word word;
  std::memcpy(&word, elements + index * sizeof word, sizeof word);
  return decode(dtype, word);
}

Stop suite_fault(const std::string& detail) {
  return fault(CheckKind::kSuite, "the suite is at fault", detail);
}

}  // namespace

std::uint64_t element_bits(DType dtype, const char* elements, std::int64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, elements + index * size_of(dtype), size_of(dtype));
  return bits;
}

std::string element_text(DType dtype, std::uint64_t bits) {
  if (dtype == i64) return std::to_string(static_cast<std::int64_t>(bits));
  if (dtype == u64) return std::to_string(bits);
  return fmt::format("{:.{}g}", decode(dtype, bits), is_float(dtype) && dtype.bits < 64 ? 9 : 17);
}

void Tally::add(const Tally& other) {
  wrong += other.wrong;
  compared += other.compared;
  read += other.read;
  if (other.first_place < first_place) {
    first_place = other.first_place;
    first = other.first;
  }
  steps += other.steps;
  most_steps = std::max(most_steps, other.most_steps);
  stepped += other.stepped;
  bound_used = std::max(bound_used, other.bound_used);
  nonzero = nonzero || other.nonzero;
  evidence = evidence || other.evidence;
  survey.add(other.survey);
}

OutputComparer::OutputComparer(const cases::Problem& problem, const loader::Kernel& kernel,
                               const Reader& reader, Poison poison, std::vector<std::vector<Cover>>* cover)
    : problem_(problem),
      reader_(reader),
      poison_(poison),
      cover_(cover),
      traits_(kernel.table.traits),
      allowance_(allowance_of(problem, kernel)),
      is_loosened_(kernel.has_looser_bound()) {
  for (const cases::Tensor& tensor : problem.tensors) counts_.push_back(tensor.count());
}

template <auto Method, class... Args>
void OutputComparer::enter(void* host, std::int32_t tensor, Args... args) noexcept {
  OutputComparer& self = *static_cast<OutputComparer*>(host);
  try {
    if (static_cast<std::size_t>(tensor) >= self.counts_.size())
      throw suite_fault(fmt::format("it has no tensor {}", tensor));
    (self.*Method)(tensor, args...);
  } catch (...) {
    if (!self.error_) self.error_ = std::current_exception();
  }
}

void OutputComparer::check_item(std::int64_t item) {
  const kg_reference_io io{sizeof io,
                           traits_,
                           this,
                           enter<&OutputComparer::read_values>,
                           enter<&OutputComparer::read_bits>,
                           enter<&OutputComparer::expect_values>,
                           enter<&OutputComparer::expect_bits>,
                           enter<&OutputComparer::judged>};
  has_read_others_ = false;
  loader::Message why;
  const kg_status status =
      problem_.source.suite->table.reference(problem_.handle.get(), item, &io, why.get());
  if (error_) std::rethrow_exception(error_);
  if (status == KG_OUT_OF_MEMORY) throw not_run(Status::kSkipped, "too big for the reference: " + why.text());
  if (status == KG_UNSUPPORTED) throw not_run(Status::kUnsupported, why.text());
  if (status != KG_OK) throw suite_fault("its reference failed: " + why.text());
}

const char* OutputComparer::elements(std::size_t tensor, bool result, std::int64_t first,
                                     std::int64_t count) {
  const cases::Tensor& declared = problem_.tensors[tensor];
  if (first < 0 || count < 0 || count > counts_[tensor] - first) {
    throw suite_fault(fmt::format("its reference asks for {} elements from {} of {}, which has {}", count,
                                  first, declared.name, counts_[tensor]));
  }
  if (result ? !declared.is_written() : !declared.is_read()) {
    throw suite_fault(
        fmt::format("its reference takes {} for an {}", declared.name, result ? "output" : "input"));
  }
  tally_.read += count;
  if (result && only_ != nullptr && !only_->holds({tensor, first, count})) has_read_others_ = true;
  return reader_(tensor, result, first, count, scratch_);
}

void OutputComparer::mark(std::size_t tensor, std::int64_t first, std::int64_t count, Cover cover) {
  if (cover == Cover::kExpected) tally_.compared += count;
  if (cover_ != nullptr) {
    std::fill_n((*cover_)[tensor].begin() + first, count, cover);
  } else if (only_ != nullptr || problem_.tensors[tensor].role == KG_INOUT) {
    updates_.push_back({tensor, first, count});
  }
}

bool OutputComparer::count_wrong(std::size_t tensor, std::int64_t index) {
  ++tally_.wrong;
  if (std::pair(tensor, index) >= tally_.first_place) return false;
  tally_.first_place = {tensor, index};
  return true;
}

void OutputComparer::report(std::size_t tensor, std::int64_t index, std::uint64_t got, CheckKind check,
                            const std::string& wanted) {
  const cases::Tensor& output = problem_.tensors[tensor];
  const std::uint64_t poison =
      poison_word(poison_) * std::uint64_t{0x0001000100010001} >> (64 - output.dtype.bits);
  const std::string element = output.element(index);
  if (got == poison && !output.is_read() && !output.aliases) {
    tally_.first = {Status::kFail, CheckKind::kUnwritten, "output not written",
                    fmt::format("{} still holds its poison, expected {}", element, wanted), output.name};
  } else {
    tally_.first = {Status::kFail, check, "wrong result",
                    fmt::format("{} is {}, expected {}", element, element_text(output.dtype, got), wanted),
                    output.name};
  }
}

void OutputComparer::report_value(std::size_t tensor, std::int64_t index, std::uint64_t got, double value,
                                  double tolerance) {
  const DType dtype = problem_.tensors[tensor].dtype;
  const bool floats = is_float(dtype);
  const std::string bound =
      tolerance > 0 && std::isfinite(value) ? fmt::format(" within {:.3g}", tolerance) : "";
  const std::string rounding = std::isfinite(value) && (floats || value != std::round(value))
                                   ? fmt::format(", rounded to {}", name_of(dtype))
                                   : "";
  report(tensor, index, got, CheckKind::kBound,
         fmt::format("{:.{}g}{}{}", value, floats && dtype.bits < 64 ? 9 : 17, bound, rounding));
}

void OutputComparer::weigh_evidence(DType dtype, double value, double tolerance) {
  tally_.nonzero = tally_.nonzero || (is_float(dtype) ? round_to(dtype, value) : std::nearbyint(value)) != 0;
  tally_.evidence = share_of_bound(dtype, 0, value, tolerance) > 1;
}

void OutputComparer::survey_values(std::size_t tensor, const char* bits, std::span<const kg_real> wanted) {
  const DType dtype = problem_.tensors[tensor].dtype;
  std::array<RoundingCost, kRoundingTypes.size()> costs;
  std::ranges::transform(kRoundingTypes, costs.begin(), std::bind_front(rounding_cost, std::cref(problem_)));
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const kg_real& right = wanted[i];
    const double got = decode(dtype, element_bits(dtype, bits, static_cast<std::int64_t>(i)));
    const double distance = distance_from_rounding(dtype, got, right.value);
    if (!is_float(dtype)) {
      if (distance > right.error) tally_.survey.add_wrong(costs, got, HUGE_VAL, 0);
      continue;
    }
    const double excess = distance - right.error * allowance_.factor;
    if (excess > 0) tally_.survey.add_wrong(costs, got, excess, right.magnitude);
    tally_.survey.add_result(got, right);
    if (is_loosened_) tally_.survey.add_tolerance(tensor, dtype, right.value, allowance_.widen(right));
  }
}

void OutputComparer::count_steps(DType dtype, double got, const kg_real& wanted) {
  if (wanted.value == 0 || !std::isfinite(wanted.value - got)) return;
  const double gap = spacing(dtype, wanted.value);
  if (!(wanted.error < gap / 8)) return;
  ++tally_.stepped;
  if (std::fabs(got - wanted.value) <= gap / 2) return;
  const double steps = std::round((wanted.value > 0 ? got - wanted.value : wanted.value - got) / gap);
  // Capped, so that a few results near a cancellation cannot outweigh the rest.
  tally_.steps += std::clamp(steps, -2.0, 2.0);
  tally_.most_steps = std::max(tally_.most_steps, std::fabs(steps));
}

void OutputComparer::read_values(std::size_t tensor, std::int32_t result, std::int64_t first,
                                 std::int64_t count, double* to) {
  const char* bits = elements(tensor, result != 0, first, count);
  with_known_dtype(problem_.tensors[tensor].dtype, [=]<class Word>(DType dtype, Word) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = decoded_at<Word>(dtype, bits, i);
  });
}

void OutputComparer::read_bits(std::size_t tensor, std::int32_t result, std::int64_t first,
                               std::int64_t count, void* to) {
  const char* from = elements(tensor, result != 0, first, count);
  std::copy_n(from, count * size_of(problem_.tensors[tensor].dtype), static_cast<char*>(to));
}

void OutputComparer::expect_values(std::size_t tensor, std::int64_t first, std::int64_t count,
                                   const kg_real* wanted) {
  if (wanted == nullptr) {
    elements(tensor, true, first, 0);
    elements(tensor, true, first + std::max<std::int64_t>(count, 0), 0);
    return mark(tensor, first, std::max<std::int64_t>(count, 0), Cover::kOpen);
  }
  if (only_ == nullptr) return compare_values(tensor, first, count, wanted);
  if (has_read_others_) return;
  for (const Span& part : only_->parts_of({tensor, first, count}))
    compare_values(tensor, part.first, part.count, wanted + (part.first - first));
}

void OutputComparer::compare_values(std::size_t tensor, std::int64_t first, std::int64_t count,
                                    const kg_real* wanted) {
  const char* bits = elements(tensor, true, first, count);
  mark(tensor, first, count, Cover::kExpected);
  const std::int64_t wrong_before = tally_.wrong;
  with_known_dtype(problem_.tensors[tensor].dtype, [&]<class Word>(DType dtype, Word) {
    const bool floats = is_float(dtype);
    const Allowance allowance = allowance_;
    double bound_used = tally_.bound_used;
    for (std::int64_t i = 0; i < count; ++i) {
      const double got = decoded_at<Word>(dtype, bits, i);
      const double value = wanted[i].value;
      const double tolerance = floats ? allowance.widen(wanted[i]) : wanted[i].error;
      const double share = share_of_bound(dtype, got, value, tolerance);
      if (!tally_.evidence) weigh_evidence(dtype, value, tolerance);
      if (floats && dtype.bits < 32) count_steps(dtype, got, wanted[i]);
      if (share <= 1) {
        if (tolerance > 0) bound_used = std::max(bound_used, share);
      } else if (count_wrong(tensor, first + i)) {
        report_value(tensor, first + i, element_bits(dtype, bits, i), value, tolerance);
      }
    }
    tally_.bound_used = bound_used;
  });
  if (is_loosened_ || tally_.wrong > wrong_before)
    survey_values(tensor, bits, {wanted, static_cast<std::size_t>(count)});
}

void OutputComparer::expect_bits(std::size_t tensor, std::int64_t first, std::int64_t count,
                                 const void* wanted) {
  if (only_ == nullptr) return compare_bits(tensor, first, count, wanted);
  if (has_read_others_) return;
  const std::int64_t size = size_of(problem_.tensors[tensor].dtype);
  for (const Span& part : only_->parts_of({tensor, first, count}))
    compare_bits(tensor, part.first, part.count,
                 static_cast<const char*>(wanted) + (part.first - first) * size);
}

void OutputComparer::compare_bits(std::size_t tensor, std::int64_t first, std::int64_t count,
                                  const void* wanted) {
  const DType dtype = problem_.tensors[tensor].dtype;
  const char* got = elements(tensor, true, first, count);
  mark(tensor, first, count, Cover::kExpected);
  const auto* begin = static_cast<const char*>(wanted);
  const char* end = begin + count * size_of(dtype);
  tally_.evidence = tally_.evidence || std::any_of(begin, end, [](char byte) { return byte != 0; });
  if (std::equal(begin, end, got)) return;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint64_t actual = element_bits(dtype, got, i);
    const std::uint64_t right = element_bits(dtype, begin, i);
    if (actual == right || !count_wrong(tensor, first + i)) continue;
    const std::string codes = is_float(dtype) ? fmt::format(" (bits {:#x}, not {:#x})", right, actual) : "";
    report(tensor, first + i, actual, CheckKind::kExact, "exactly " + element_text(dtype, right) + codes);
  }
}

void OutputComparer::judged(std::size_t tensor, std::int64_t first, std::int64_t count, const char* wrong) {
  elements(tensor, true, first, 0);
  elements(tensor, true, first + std::max<std::int64_t>(count, 0), 0);
  if (has_read_others_) return;
  mark(tensor, first, std::max<std::int64_t>(count, 0), Cover::kExpected);
  tally_.evidence = tally_.evidence || count > 0;
  if (wrong == nullptr || !count_wrong(tensor, first)) return;
  const cases::Tensor& output = problem_.tensors[tensor];
  tally_.first = {Status::kFail, CheckKind::kExact, "wrong result",
                  fmt::format("from {}: {}", output.element(first), wrong), output.name};
}

}  // namespace kg::check
