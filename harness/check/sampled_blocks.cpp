#include "check/sampled_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "check/resident.hpp"
#include "check/sampled_call.hpp"
#include "check/tally.hpp"

namespace kg::check {
namespace {

/// The reference may read so many elements in all.
constexpr std::int64_t kMostElementsRead = 1 << 25;
/// If a fifth of the blocks write some part of an output, so many all miss it once in 10^12 times.
constexpr std::uint64_t kBlocksThatMissNothing = 128;

/// Runs the reference on the items that the written elements belong to. A suite does not say which those are,
/// so they are looked for at the same share of the items as an element has of its tensor.
class SampleVerifier {
 public:
  SampleVerifier(const Subject& subject, const Reader& reader, const ElementSet& written)
      : problem_(subject.problem),
        reader_(reader),
        comparer_(problem_, subject.kernel, reader, Poison::kNaN, nullptr),
        unexplained_(written) {
    comparer_.compare_only(written);
  }

  /// `margin` is how many more items to try on each side.
  void check_items_near(const Span& span, std::int64_t margin) {
    const std::int64_t items = problem_.work.items;
    const auto item_at = [&](std::int64_t index) {
      return static_cast<std::int64_t>(static_cast<long double>(index) * items /
                                       problem_.tensors[span.tensor].count());
    };
    const std::int64_t last = std::min(item_at(span.first + span.count - 1) + margin, items - 1);
    for (std::int64_t item = std::max<std::int64_t>(item_at(span.first) - margin, 0); item <= last; ++item) {
      if (unexplained_.empty() || comparer_.tally().read > kMostElementsRead) return;
      if (checked_.holds({0, item, 1})) continue;
      checked_.add({0, item, 1});
      comparer_.check_item(item);
      for (const Span& judged : comparer_.take_updates()) unexplained_.remove(judged);
    }
  }

  /// A kernel may write back what it leaves as it was.
  void forget_unchanged() {
    Bytes before, after;
    for (const Span& span : unexplained_.spans()) {
      const cases::Tensor& tensor = problem_.tensors[span.tensor];
      if (tensor.is_read() && std::memcmp(reader_(span.tensor, false, span.first, span.count, before),
                                          reader_(span.tensor, true, span.first, span.count, after),
                                          span.count * size_of(tensor.dtype)) == 0)
        unexplained_.remove(span);
    }
  }

  const ElementSet& unexplained() const { return unexplained_; }
  const Tally& tally() const { return comparer_.tally(); }

 private:
  const cases::Problem& problem_;
  const Reader& reader_;
  OutputComparer comparer_;
  ElementSet unexplained_, checked_;
};

/// Whether the reference wants another value in the tensor's last element, which no block that ran has
/// written.
bool lacks_last_element(const Subject& subject, const Reader& reader, LazyTensors& tensors,
                        std::size_t index) {
  const cases::Tensor& tensor = subject.problem.tensors[index];
  const Span end{index, tensor.count() - 1, 1};
  if (!tensor.is_written() || tensor.count() == 0 || tensors.written().holds(end)) return false;
  tensors.provide_last(tensor);
  ElementSet last;
  last.add(end);
  OutputComparer comparer(subject.problem, subject.kernel, reader, Poison::kNaN, nullptr);
  comparer.compare_only(last);
  comparer.check_item(subject.problem.work.items - 1);
  return comparer.tally().wrong > 0;
}

/// Blocks whose offsets wrap write right values to the wrong place, and a grid that was cut to a limit leaves
/// some work undone. Either shows as an end of an output which no block writes.
void require_end_reached(const cases::Tensor& tensor, std::size_t index, const LazyTensors& tensors,
                         const kg_block_sample& sample) {
  // A smaller one may have been written by a copy.
  const bool is_huge_output = !tensor.is_read() && tensor.span() > INT32_MAX;
  if (sample.blocks == 0 && is_huge_output)
    throw fault(CheckKind::kUnwritten, "output not written",
                "no block wrote " + tensor.element(tensor.count() - 1), tensor.name);
  const auto& writers = tensors.writers(index);
  const std::int64_t fifth = tensor.count() / 5;
  const Span end{index, tensor.count() - fifth - 1, fifth + 1};
  if (tensors.written().parts_of(end).empty()) {
    if (sample.is_spread == 0 || writers.size() < kBlocksThatMissNothing || !is_huge_output)
      throw cannot_sample("no block that ran wrote the end of " + tensor.name);
    throw fault(CheckKind::kUnwritten, "output not written",
                fmt::format("none of {} blocks drawn from all {} wrote anything from {} on, as happens when "
                            "an offset or a size overflows 32 bits",
                            sample.blocks_run, sample.blocks, tensor.element(end.first)),
                tensor.name);
  }
  // In a loop over the tensor, the first block has as much to do as any.
  const std::int64_t most = std::ranges::max(writers | std::views::values);
  if (static_cast<double>(most) * static_cast<double>(sample.blocks) < static_cast<double>(tensor.count()))
    throw cannot_sample("blocks like those that ran would be too few to write all of " + tensor.name);
}

/// Of each tensor, the written element with the highest index. An offset overflows there first.
std::vector<Span> last_written(const ElementSet& written) {
  std::vector<Span> last;
  for (const Span& span : written.spans()) {
    if (!last.empty() && last.back().tensor == span.tensor) last.pop_back();
    last.push_back({span.tensor, span.first + span.count - 1, 1});
  }
  return last;
}

Verified verify_written(const Subject& subject, const Reader& reader, const LazyTensors& tensors) {
  constexpr std::int64_t kMargin = 64;
  const cases::Problem& problem = subject.problem;
  SampleVerifier verifier(subject, reader, tensors.written());
  const std::vector<Span> ends = last_written(tensors.written());
  for (const Span& end : ends) verifier.check_items_near(end, 0);
  // An op that scatters has its items in the order of an input.
  for (const ElementSet* used : {&tensors.written(), &tensors.provided()}) {
    const std::vector<Span> spans = used->spans();
    for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
      if (span->count < problem.tensors[span->tensor].count()) verifier.check_items_near(*span, 0);
    }
  }
  verifier.forget_unchanged();
  for (const Span& end : ends) {
    if (verifier.unexplained().holds(end)) verifier.check_items_near(end, kMargin);
  }
  const Verified verified = conclude(problem, subject.kernel, verifier.tally());
  for (const Span& end : ends) {
    if (!verifier.unexplained().holds(end)) continue;
    throw cannot_sample("the item of the reference that covers " +
                        problem.tensors[end.tensor].element(end.first) + " was not found");
  }
  if (verifier.tally().compared == 0) throw cannot_sample("the blocks that ran wrote no result");
  return verified;
}

}  // namespace

bool can_sample_blocks(const loader::Device& device, const cases::Problem& problem) {
  return device.extension<kg_sampling_services>(KG_SAMPLING_SERVICES) != nullptr &&
         problem.source.layout.view.empty() && !problem.source.poisons_ignored;
}

void check_sampled_blocks(Subject& subject, const TunableValues& config) {
  const cases::Problem& problem = subject.problem;
  const loader::Device& device = subject.context.device;
  auto [addresses, tensors, sample] = run_sampled_call(subject, config, [] {});
  if (subject.kernel.table.deliver != nullptr)
    throw cannot_sample(
        "the blocks that ran had no finding, but their results lie in the kernel's own memory");
  if (problem.cost() / static_cast<double>(problem.work.items) > kMostElementsRead)
    throw cannot_sample("one item of its reference reads too much");

  const Resident data(device, problem, addresses, std::vector<std::int64_t>(addresses.size()), 1,
                      subject.seed);
  const Reader reader = data.reader(0);
  for (std::size_t t = 0; t < problem.tensors.size(); ++t) {
    if (lacks_last_element(subject, reader, tensors, t))
      require_end_reached(problem.tensors[t], t, tensors, sample);
  }
  subject.verified = verify_written(subject, reader, tensors);
}

}  // namespace kg::check
