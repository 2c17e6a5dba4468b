#include "check/trial.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cases/limits.hpp"
#include "cases/pools.hpp"
#include "check/conventions.hpp"
#include "check/ignored.hpp"
#include "check/resident.hpp"
#include "check/sparse.hpp"
#include "check/used_rows.hpp"
#include "support/text.hpp"

namespace kg::check {
namespace {

constexpr std::uint16_t kWorkspaceSentinel = 0x7FFF;
constexpr std::int64_t kSampledElements = 4 << 20;

Stop blamed(const CaseOutcome& symptom, CheckKind check, const char* title, std::string_view condition) {
  return fault(check, title, fmt::format("{}: {}", condition, symptom.detail));
}

/// For each buffer, whether the kernel writes it, and only through inout tensors.
std::vector<bool> only_updated(const cases::Problem& problem) {
  std::vector<bool> updated;
  updated.reserve(problem.buffers.size());
  for (const cases::Buffer& buffer : problem.buffers) updated.push_back(buffer.written);
  for (const cases::Tensor& tensor : problem.tensors) {
    if (tensor.role == KG_OUTPUT) updated[tensor.buffer] = false;
  }
  return updated;
}

}  // namespace

Trial::Trial(Subject& subject, const TunableValues& config)
    : subject_(subject),
      device_(subject.context.device),
      problem_(subject.problem),
      launcher_(subject.context, subject.kernel, subject.problem, config) {
  launcher_.prepare();
}

void Trial::place(Edge edge, Poison poison) {
  std::vector<cases::Buffer> buffers = problem_.buffers;
  const bool has_workspace = launcher_.workspace_bytes() > 0;
  if (has_workspace)
    buffers.push_back({"the workspace", cases::round_up(launcher_.workspace_bytes(), 2), 256});
  regions_ = subject_.arenas.place(subject_.kernel, buffers, edge);
  if (has_workspace) {
    workspace_ = regions_.back();
    regions_.pop_back();
    device_.fill_words(workspace_.window, workspace_.window_bytes, kWorkspaceSentinel);
    device_.fill_words(workspace_.start(), workspace_.bytes, poison_word(poison));
  }
  launcher_.bind(starts(regions_), workspace_.start());
}

void Trial::upload(const std::vector<Bytes>& images, bool only_written) const {
  std::vector<loader::Transfer> uploads;
  for (std::size_t b = 0; b < images.size(); ++b) {
    if (!only_written || problem_.buffers[b].written)
      uploads.push_back({regions_[b].window, images[b].data(), std::ssize(images[b])});
  }
  device_.upload(uploads);
  device_.synchronize();
}

void Trial::restore_first_data() { upload(images_, std::exchange(has_first_inputs_, true)); }

void Trial::watch() { launcher_.watch(subject_.seed * 8 + calls_++); }

void Trial::check_workspace_slack() const {
  if (workspace_.window == nullptr) return;
  const std::int64_t end = workspace_.lead + workspace_.bytes;
  std::vector<std::uint16_t> before(workspace_.lead / 2);
  std::vector<std::uint16_t> past((workspace_.window_bytes - end) / 2);
  device_.download({{before.data(), workspace_.window, workspace_.lead},
                    {past.data(), workspace_.window + end, workspace_.window_bytes - end}});
  for (const std::vector<std::uint16_t>* words : {&before, &past}) {
    if (std::ranges::count(*words, kWorkspaceSentinel) == std::ssize(*words)) continue;
    throw fault(CheckKind::kGuard, "write out of bounds",
                fmt::format("memory {} the workspace of {} bytes was overwritten",
                            words == &before ? "before" : "past", launcher_.workspace_bytes()),
                "workspace");
  }
}

Packed Trial::collect(const std::vector<Bytes>& images) const {
  launcher_.deliver();
  check_workspace_slack();
  return collect_results(device_, problem_, regions_, images);
}

void Trial::verify_first_data(Packed collected, Poison poison) {
  if (subject_.right && first_difference(problem_, subject_.verified, *subject_.right, collected).empty())
    return;
  const auto results = std::make_shared<const Packed>(std::move(collected));
  const double earlier = subject_.verified.bound_used;
  subject_.verified = verify_with_conventions(problem_, subject_.kernel,
                                              packed_reader(problem_, subject_.inputs, *results), poison);
  subject_.verified.bound_used = std::max(subject_.verified.bound_used, earlier);
  subject_.right = results;
}

void Trial::call(Edge edge, Poison poison) {
  if (subject_.inputs.empty()) subject_.inputs = generate_inputs(problem_, subject_.seed, 0);
  place(edge, poison);
  poison_ = poison;
  images_.clear();  // So that the new ones take their memory.
  images_ = make_images(problem_, regions_, subject_.inputs, poison);
  has_first_inputs_ = false;
  restore_first_data();
  watch();
  launcher_.run([&] { launcher_.launch(); });
  verify_first_data(collect(images_), poison);
}

void Trial::verify_new_data(const Packed& inputs, const std::vector<Bytes>& images,
                            const std::function<void()>& work) {
  has_first_inputs_ = false;
  watch();
  launcher_.run(work);
  const Packed results = collect(images);
  const Verified verified = verify_with_conventions(problem_, subject_.kernel,
                                                    packed_reader(problem_, inputs, results), Poison::kNaN);
  subject_.verified.bound_used = std::max(subject_.verified.bound_used, verified.bound_used);
}

std::optional<CaseOutcome> Trial::wrong_while_pending(const Packed& inputs, const std::vector<Bytes>& images,
                                                      const std::set<std::size_t>& late) {
  // The buffers keep their old, valid data until the held stream copies the new in from a stage.
  std::vector<std::int64_t> offsets = {0};
  for (const Bytes& image : images) offsets.push_back(offsets.back() + std::ssize(image));
  char* const stage = subject_.arenas.stage(offsets.back());
  std::vector<loader::Transfer> staging(images.size());
  for (std::size_t b = 0; b < images.size(); ++b)
    staging[b] = {stage + offsets[b], images[b].data(), std::ssize(images[b])};
  device_.upload(staging);
  restore_first_data();
  try {
    verify_new_data(inputs, images, [&] {
      device_.held([&] {
        for (std::size_t b = 0; b < regions_.size(); ++b) {
          if (!late.contains(b))
            device_.copy(regions_[b].window, stage + offsets[b], regions_[b].window_bytes);
        }
        for (const std::size_t b : late)
          device_.copy_late(regions_[b].window, stage + offsets[b], regions_[b].window_bytes);
        launcher_.launch();
      });
    });
  } catch (const Stop& stop) {
    if (!is_wrong_result(stop.outcome)) throw;
    return stop.outcome;
  }
  return std::nullopt;
}

void Trial::call_with_new_data() {
  const Packed inputs = generate_inputs(problem_, subject_.seed, 1);
  const std::vector<Bytes> images = make_images(problem_, regions_, inputs, Poison::kNaN);
  const auto call_at_once = [&] {
    try {
      upload(images);
      verify_new_data(inputs, images, [&] { launcher_.launch(); });
    } catch (const Stop& stop) {
      if (!is_wrong_result(stop.outcome)) throw;
      // Right on fresh buffers, so either this data finds a fault or the kernel keeps state between calls.
      CaseOutcome outcome = stop.outcome;
      outcome.detail =
          "on a later call, with new data at the same addresses and the workspace as it was left: " +
          outcome.detail;
      throw Stop(outcome);
    }
  };
  if (!device_.can_hold() || subject_.kernel.has(KG_HOST_FUNCTION)) return call_at_once();

  std::set<std::size_t> late;
  for (std::size_t b = 0; b < regions_.size() && device_.can_copy_late(); ++b) {
    if (!cases::is_settled(subject_.kernel, problem_, b)) late.insert(b);
  }
  const std::optional<CaseOutcome> wrong = wrong_while_pending(inputs, images, late);
  if (!wrong) return;

  // Three faults look alike so far. Each further call takes one hardship away.
  call_at_once();
  if (const auto still = late.empty() ? wrong : wrong_while_pending(inputs, images, {})) {
    throw blamed(*still, CheckKind::kStream, "the given stream is not used",
                 "right when its inputs are ready, wrong while they are pending on that stream");
  }
  for (const std::size_t b : late) {
    const std::optional<CaseOutcome> alone = wrong_while_pending(inputs, images, {b});
    if (!alone) continue;
    const cases::Buffer& buffer = problem_.buffers[b];
    const std::string advice = fmt::format(" (if none ever does, declare settled(\"{}\"))", buffer.name);
    throw blamed(
        *alone, CheckKind::kEarlyStart, "starts early, and does not wait for the previous kernel",
        fmt::format("wrong while that kernel still writes {}{}", buffer.name, buffer.written ? "" : advice));
  }
  throw blamed(*wrong, CheckKind::kEarlyStart, "wrong once, while the previous kernel still ran",
               "an early start that does not wait, or else a race");
}

void Trial::call_again() {
  loader::Graph graph;
  if (subject_.kernel.has(KG_CAPTURABLE)) {
    restore_first_data();
    watch();
    try {
      launcher_.run([&] { graph = device_.capture([&] { launcher_.launch(); }); });
    } catch (const loader::CallError& error) {
      if (error.status() != KG_ERROR) throw;
      throw fault(CheckKind::kGraph, "declared capturable, but capture fails", error.what());
    }
  }
  // Twice for determinism, so that two of the calls compared follow each other at once.
  if (graph || subject_.kernel.has(KG_DETERMINISTIC)) repeat(graph);
  if (subject_.kernel.has(KG_DETERMINISTIC) && !device_.simulated()) repeat(nullptr);
}

void Trial::call_with_ignored_poisoned() {
  has_first_inputs_ = false;
  std::string finite;
  for (const IgnoredElements& ignored :
       find_ignored(problem_, subject_.kernel, subject_.inputs, *subject_.right)) {
    const cases::Tensor& tensor = problem_.tensors[ignored.tensor];
    if (tensor.must_be_finite) {
      finite = tensor.name;
      continue;
    }
    const Packed inputs = with_nan_in(problem_, ignored, subject_.inputs);
    // An output that was left unwritten must not look like one that the NaN has reached.
    const std::vector<Bytes> images = make_images(problem_, regions_, inputs, Poison::kNumber);
    upload(images);
    watch();
    launcher_.run([&] { launcher_.launch(); });
    Packed results = collect(images);
    restore_nan_bits(problem_, ignored, subject_.verified, results);
    try {
      verify_all(problem_, subject_.kernel, packed_reader(problem_, inputs, results), Poison::kNumber);
    } catch (const Stop& stop) {
      if (!is_wrong_result(stop.outcome)) throw;
      throw fault(stop.outcome.check, "depends on input that the op ignores",
                  fmt::format("with NaN in {} of {} that the reference never reads, from {} on: {}",
                              counted(std::ssize(ignored.indices), "element"), tensor.name,
                              tensor.element(ignored.indices[0]), stop.outcome.detail),
                  tensor.name);
    }
  }
  if (!finite.empty())
    throw Stop(
        unsupported(SkipCause::kDeclared, "needs " + finite + " finite, even where the op ignores it"));
}

void Trial::repeat(const loader::Graph& graph) {
  restore_first_data();
  watch();
  launcher_.run([&] { graph ? device_.launch(graph) : launcher_.launch(); });
  const std::shared_ptr<const Packed> earlier = subject_.right;
  try {
    verify_first_data(collect(images_), poison_);
  } catch (const Stop& stop) {
    if (!graph || !is_wrong_result(stop.outcome)) throw;
    throw blamed(stop.outcome, CheckKind::kGraph, "wrong when replayed from a graph",
                 "right when called, but after capture and replay");
  }
  if (!subject_.kernel.has(KG_DETERMINISTIC) || subject_.right == earlier) return;
  const std::string difference = first_difference(problem_, subject_.verified, *earlier, *subject_.right);
  if (difference.empty()) return;
  throw fault(CheckKind::kDeterminism, "declared deterministic, but is not",
              "of two calls on the same data, " + difference);
}

std::uint64_t Trial::checksum(std::size_t buffer) const {
  std::uint64_t sum = 0;
  for (const ByteRange& range : guarded_ranges(device_, problem_, buffer, regions_[buffer]))
    sum = 3 * sum + device_.checksum(range.start, range.bytes);
  return sum;
}

Trial::Checksums Trial::checksums(const std::vector<bool>& of_buffers) const {
  Checksums sums;
  for (std::size_t b = 0; b < regions_.size(); ++b) {
    if (of_buffers[b]) sums[b] = checksum(b);
  }
  return sums;
}

const cases::Buffer* Trial::first_changed(const Checksums& before) const {
  for (const auto& [b, sum] : before) {
    if (checksum(b) != sum) return &problem_.buffers[b];
  }
  return nullptr;
}

void Trial::call_on_used_rows() {
  place(Edge::kEnd, Poison::kNaN);
  const Resident data(device_, problem_, starts(regions_), std::vector<std::int64_t>(regions_.size()), 1,
                      subject_.seed);
  const Reader reader = data.reader(0);
  for (const Span& span : used_rows(problem_, subject_.kernel, reader)) data.restore(span);
  for (std::size_t t = 0; t < problem_.tensors.size(); ++t) {
    const cases::Tensor& tensor = problem_.tensors[t];
    if (tensor.is_read() && !cases::is_huge_pool(problem_, tensor)) data.restore({t, 0, tensor.count()});
  }
  data.fill_outputs(poison_word(Poison::kNaN), false);
  device_.synchronize();
  // The device itself reports a write outside the outputs.
  watch();
  launcher_.run([&] { launcher_.launch(); });
  launcher_.deliver();
  subject_.verified =
      verify_sample(problem_, subject_.kernel, reader, Poison::kNaN, subject_.seed, INT64_MAX);
}

void Trial::call_sampled(Edge edge, Poison poison) {
  place(edge, poison);
  Resident data(device_, problem_, starts(regions_), std::vector<std::int64_t>(regions_.size()), 1,
                subject_.seed);
  for (std::size_t b = 0; b < regions_.size(); ++b) {
    for (const ByteRange& range : guarded_ranges(device_, problem_, b, regions_[b]))
      device_.fill_words(range.start, range.bytes, sentinel(b));
  }
  data.fill_inputs();
  // With the outputs blanked, a checksum covers the inputs, the padding and the slack.
  data.fill_outputs(0, true);
  const Checksums all_else = checksums(std::vector(regions_.size(), true));
  const auto overwritten = [](const cases::Tensor& tensor) {
    return tensor.aliases || tensor.role == KG_INOUT;
  };
  if (std::any_of(problem_.tensors.begin(), problem_.tensors.end(), overwritten)) data.fill_inputs();
  data.fill_outputs(poison_word(poison), false);
  const Checksums updated = checksums(only_updated(problem_));
  device_.synchronize();

  watch();
  launcher_.run([&] { launcher_.launch(); });
  launcher_.deliver();
  check_workspace_slack();
  subject_.verified = verify_sample(problem_, subject_.kernel, data.reader(0), poison, subject_.seed + calls_,
                                    kSampledElements);
  // Undoing what the kernel was meant to write leaves what it was not.
  const cases::Buffer* strayed = nullptr;
  if (subject_.verified.updates) {
    for (const Span& span : *subject_.verified.updates) data.restore(span);
    strayed = first_changed(updated);
  }
  data.fill_outputs(0, true);
  if (const cases::Buffer* buffer = first_changed(all_else)) {
    if (buffer->written) {
      throw fault(CheckKind::kGuard, "write out of bounds",
                  "memory around the rows of " + buffer->name + " has changed", buffer->name);
    }
    throw fault(CheckKind::kInput, "input overwritten",
                buffer->name + ", or the memory around it, has changed", buffer->name);
  }
  if (strayed == nullptr) return;
  throw fault(CheckKind::kStrayWrite, "write to an element that must not change",
              strayed->name + " has changed where the op does not write", strayed->name);
}

}  // namespace kg::check
