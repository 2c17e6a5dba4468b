#include "check/verify.hpp"

#include <fmt/core.h>

#include <kernelgate/generator.hpp>
#include <kernelgate/parallel.hpp>

#include "check/tally.hpp"

namespace kg::check {
namespace {

/// Truncation is within one step of every result, and half a step towards zero on average. Rounding to
/// nearest is at 0, and with the limits of Referee::count_steps cannot pass 1/8.
void test_bias(const cases::Problem& problem, const loader::Kernel& kernel, const Tally& tally) {
  constexpr double kLeastBias = 0.3;
  // An error in a factor that a row shares leans that whole row one way, so many rows are needed.
  const auto few_rows = [](const cases::Tensor& tensor) {
    return tensor.is_written() && tensor.shape.size() > 1 && tensor.count() < 32 * tensor.shape.back();
  };
  if (kernel.has(KG_BIASED) || !problem.source.has_ordinary_values() || tally.stepped < 1024) return;
  if (std::any_of(problem.tensors.begin(), problem.tensors.end(), few_rows)) return;
  const double bias = tally.steps / static_cast<double>(tally.stepped);
  if (std::fabs(bias) < kLeastBias || (tally.wrong > 0 && tally.most_steps > 1)) return;
  throw fault(CheckKind::kBias, "biased rounding",
              fmt::format("over {} elements, results lie {:.2f} units in the last place {} zero; rounding to "
                          "nearest gives 0, and truncation 0.5 towards it",
                          tally.stepped, std::fabs(bias), bias < 0 ? "towards" : "away from"));
}

/// What the reference passed over must be as it was, or else the suite has left a gap.
void check_the_rest(const cases::Problem& problem, std::size_t index, const Reader& reader,
                    std::vector<Cover>& cover) {
  const cases::Tensor& tensor = problem.tensors[index];
  const int size = size_of(tensor.dtype);
  Bytes scratch_before;
  Bytes scratch_after;
  for (auto gap = cover.begin(); (gap = std::find(gap, cover.end(), Cover::kNone)) != cover.end();) {
    const std::int64_t first = gap - cover.begin();
    if (!tensor.is_read()) {
      throw fault(CheckKind::kSuite, "the suite is at fault",
                  "its reference says nothing about " + tensor.element(first));
    }
    gap = std::find_if(gap, cover.end(), [](Cover said) { return said != Cover::kNone; });
    const std::int64_t count = gap - cover.begin() - first;
    const char* before = reader(index, false, first, count, scratch_before);
    const char* after = reader(index, true, first, count, scratch_after);
    if (std::equal(before, before + count * size, after)) continue;
    const std::int64_t i = (std::mismatch(before, before + count * size, after).first - before) / size;
    throw fault(CheckKind::kStrayWrite, "write to an element that must not change",
                fmt::format("{} went from {} to {}", tensor.element(first + i),
                            element_text(tensor.dtype, element_bits(tensor.dtype, before, i)),
                            element_text(tensor.dtype, element_bits(tensor.dtype, after, i))),
                tensor.name);
  }
}

}  // namespace

Verified conclude(const cases::Problem& problem, const loader::Kernel& kernel, const Tally& tally) {
  test_bias(problem, kernel, tally);
  if (tally.wrong == 0) {
    return {.bound_used = tally.bound_used,
            .nonzero = tally.nonzero || tally.evidence,
            .evidence = tally.evidence,
            .least_error_caught = tally.survey.least_error_caught()};
  }
  CaseOutcome failure = tally.first;
  if (failure.check == CheckKind::kBound) failure.miss = tally.survey.miss(problem);
  if (tally.wrong > 1)
    failure.detail += fmt::format("; {} of {} elements are wrong", tally.wrong, tally.compared);
  throw Stop(failure);
}

Verified verify_all(const cases::Problem& problem, const loader::Kernel& kernel, const Reader& reader,
                    Poison poison) {
  std::vector<std::vector<Cover>> cover;
  cover.reserve(problem.tensors.size());
  for (const cases::Tensor& tensor : problem.tensors)
    cover.emplace_back(tensor.is_written() ? tensor.count() : 0);

  constexpr double kCostPerBlock = 1024;
  constexpr std::int64_t kMostBlocks = 512;
  const std::int64_t items = problem.work.items;
  const double block = static_cast<double>(items) * kCostPerBlock / (problem.cost() + 16.0 * items + 1);
  Tally total;
  std::mutex mutex;
  parallel_for(items, std::max(static_cast<std::int64_t>(block), items / kMostBlocks),
               [&](std::int64_t first, std::int64_t last) {
                 OutputComparer referee(problem, kernel, reader, poison, &cover);
                 for (std::int64_t item = first; item < last; ++item) referee.check_item(item);
                 const std::lock_guard lock(mutex);
                 total.add(referee.tally());
               });

  Verified verified = conclude(problem, kernel, total);
  for (std::size_t t = 0; t < cover.size(); ++t) check_the_rest(problem, t, reader, cover[t]);
  verified.cover = std::move(cover);
  return verified;
}

Verified verify_sample(const cases::Problem& problem, const loader::Kernel& kernel, const Reader& reader,
                       Poison poison, std::uint64_t seed, std::int64_t budget) {
  // Fetching an item from the device takes about as long as checking this many elements.
  constexpr std::int64_t kCostPerItem = 2048;
  const std::int64_t items = problem.work.items;
  OutputComparer referee(problem, kernel, reader, poison, nullptr);
  std::int64_t i = 0;
  for (; i < items && (i == 0 || referee.tally().read + i * kCostPerItem < budget); ++i) {
    const std::int64_t ends[] = {items - 1, 0};
    referee.check_item(i < 2 ? ends[i] : 1 + static_cast<std::int64_t>(permuted(seed, i - 2, items - 2)));
  }
  Verified verified = conclude(problem, kernel, referee.tally());
  if (i == items) verified.updates = referee.take_updates();
  return verified;
}

}  // namespace kg::check
