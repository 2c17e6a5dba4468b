// Compares ranges of elements for a reference, and keeps count.
#pragma once

#include <exception>
#include <span>
#include <utility>

#include "check/bound.hpp"
#include "check/element_set.hpp"
#include "check/outcome.hpp"
#include "check/verify.hpp"

namespace kg::check {

struct Tally {
  std::int64_t wrong = 0, compared = 0, read = 0;
  /// The wrong element that comes first, so that the report does not depend on the order of threads.
  std::pair<std::size_t, std::int64_t> first_place{SIZE_MAX, 0};
  CaseOutcome first;

  /// Steps from the correctly rounded result, positive away from zero, over the elements whose bound is
  /// too tight to account for a step.
  double steps = 0, most_steps = 0;
  std::int64_t stepped = 0;

  double bound_used = -1;
  bool nonzero = false, evidence = false;
  BoundSurvey survey;

  void add(const Tally& other);
};

/// Throws Stop if an element was wrong, or the rounding is biased.
Verified conclude(const cases::Problem& problem, const loader::Kernel& kernel, const Tally& tally);

/// The host's side of kg_reference_io, for one thread.
class OutputComparer {
 public:
  /// `cover` may be null.
  OutputComparer(const cases::Problem& problem, const loader::Kernel& kernel, const Reader& reader,
                 Poison poison, std::vector<std::vector<Cover>>* cover);

  void check_item(std::int64_t item);
  const Tally& tally() const { return tally_; }
  /// With no `cover`, the parts of inout tensors that the reference has spoken of.
  std::vector<Span> take_updates() { return std::exchange(updates_, {}); }
  /// Passes over all other results, and over an item that reads any. The updates then hold outputs too.
  void compare_only(const ElementSet& results) { only_ = &results; }

 private:
  template <auto Method, class... Args>
  static void enter(void* host, std::int32_t tensor, Args... args) noexcept;

  const char* elements(std::size_t tensor, bool result, std::int64_t first, std::int64_t count);
  void mark(std::size_t tensor, std::int64_t first, std::int64_t count, Cover cover);
  /// Counts a wrong element, and returns whether it is now the first.
  bool count_wrong(std::size_t tensor, std::int64_t index);
  void report(std::size_t tensor, std::int64_t index, std::uint64_t got, CheckKind check,
              const std::string& wanted);
  // Rare, and kept out of the loop over elements.
  [[gnu::noinline]] void report_value(std::size_t tensor, std::int64_t index, std::uint64_t got, double value,
                                      double tolerance);
  [[gnu::noinline]] void weigh_evidence(DType dtype, double value, double tolerance);
  [[gnu::noinline]] void survey_values(std::size_t tensor, const char* bits, std::span<const kg_real> wanted);
  void count_steps(DType dtype, double got, const kg_real& wanted);

  void read_values(std::size_t tensor, std::int32_t result, std::int64_t first, std::int64_t count,
                   double* to);
  void read_bits(std::size_t tensor, std::int32_t result, std::int64_t first, std::int64_t count, void* to);
  void expect_values(std::size_t tensor, std::int64_t first, std::int64_t count, const kg_real* wanted);
  void expect_bits(std::size_t tensor, std::int64_t first, std::int64_t count, const void* wanted);
  void compare_values(std::size_t tensor, std::int64_t first, std::int64_t count, const kg_real* wanted);
  void compare_bits(std::size_t tensor, std::int64_t first, std::int64_t count, const void* wanted);
  void judged(std::size_t tensor, std::int64_t first, std::int64_t count, const char* wrong);

  const cases::Problem& problem_;
  const Reader& reader_;
  Poison poison_;
  std::vector<std::vector<Cover>>* cover_;
  std::uint32_t traits_;
  Allowance allowance_;
  bool is_loosened_;
  std::vector<std::int64_t> counts_;
  const ElementSet* only_ = nullptr;
  bool has_read_others_ = false;  ///< The item has read a result that is not in `only_`.
  Tally tally_;
  std::vector<Span> updates_;
  Bytes scratch_;
  std::exception_ptr error_;  ///< Waits here until the suite has returned: it must not cross the suite.
};

}  // namespace kg::check
