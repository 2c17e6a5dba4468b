#include "measure/launches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/outcome.hpp"
#include "check/placement.hpp"
#include "measure/stopping_rule.hpp"
#include "measure/timing_services.hpp"

namespace kg::measure {
namespace {

check::Stop not_capturable(std::string why) {
  return check::fault(check::CheckKind::kGraph, std::move(why), "");
}

}  // namespace

Launches::Launches(const check::Context& context, const loader::Kernel& kernel, const cases::Problem& problem,
                   const check::TunableValues& config, Workload& workload, Pool& workspace)
    : device_(context.device),
      kernel_(kernel),
      workload_(workload),
      launcher_(context, kernel, problem, config) {
  launcher_.mark_as_timed();
  launcher_.prepare();
  if (launcher_.workspace_bytes() > 0)
    workspace_ = workspace.reserve(cases::round_up(launcher_.workspace_bytes(), 8));
  launcher_.bind(workload.addresses(0), workspace_);
  workload.restore(1);
  run([this] { launch(); });
}

loader::Graph Launches::capture(std::int64_t count) {
  loader::Graph graph = device_.capture([&] {
    for (std::int64_t i = 0; i < count; ++i) {
      launcher_.bind(workload_.addresses(i), workspace_);
      launcher_.launch();
    }
  });
  launcher_.bind(workload_.addresses(0), workspace_);
  return graph;
}

void Launches::verify_copies(std::int64_t count) {
  if (kernel_.has(KG_BASELINE)) return;
  for (const std::int64_t copy : workload_.copies_to_verify(count)) {
    launcher_.bind(workload_.addresses(copy), workspace_);
    launcher_.deliver();
    launcher_.bind(workload_.addresses(0), workspace_);
    workload_.verify(kernel_, copy);
  }
}

void Launches::verify(std::int64_t count) {
  try {
    verify_copies(count);
  } catch (const check::Stop& stop) {
    if (!results::is_failure(stop.outcome.status)) throw;
    throw check::fault(check::CheckKind::kTimed, "the timed launches gave a wrong result",
                       stop.outcome.reason(), stop.outcome.where);
  }
}

void Launches::verify_capture(const Clock& clock) {
  // The capture sees other data than the replay that is verified. Whatever the launcher works out on the
  // host or on another stream, or keeps from call to call, is then stale.
  workload_.fill(Workload::Data::kOther);
  const std::vector<std::uint64_t> before = workload_.output_checksums();
  loader::Graph graph;
  run([&] { graph = capture(1); });
  if (workload_.output_checksums() != before)
    throw not_capturable("some of its work runs outside the capture");

  // The host's memory may be gone by the time of a replay, which is then right or wrong by chance.
  kg_graph_info info{sizeof info};
  loader::call_optional(timing_services(device_).describe_graph, graph.get(), &info);
  if (info.host_copies > 0) throw not_capturable("it copies to or from the host at each call");

  device_.fill_words(workspace_, cases::round_up(launcher_.workspace_bytes(), 8),
                     check::poison_word(check::Poison::kNaN));
  run([&] { device_.launch(graph); });
  workload_.fill(Workload::Data::kTimed);
  run([&] { device_.launch(graph); });
  try {
    verify_copies(1);
  } catch (const check::Stop& stop) {
    if (!results::is_failure(stop.outcome.status)) throw;
    throw not_capturable("its replay on new data is wrong");
  }
  compare_with_calls(graph, info.nodes, clock);
}

/// Work can also be missing from a graph without changing the result, as when a launcher asks whether it is
/// being captured. The replay is then shorter than a call by more than the gaps between its steps.
void Launches::compare_with_calls(const loader::Graph& graph, std::uint32_t nodes, const Clock& clock) const {
  constexpr int kRounds = 5;
  constexpr double kMostRatio = 1.1;
  constexpr double kFirstGapUs = 2;
  constexpr double kFurtherGapUs = 5;
  const auto restore = [this] { workload_.restore(1); };
  std::vector<double> calls;
  std::vector<double> replays;
  run([&] {
    for (int round = 0; round < kRounds; ++round) {
      calls.push_back(clock.on_device(restore, [this] { launch(); }));
      replays.push_back(clock.on_device(restore, [&] { device_.launch(graph); }));
    }
  });
  // Noise only lengthens a time, so the fastest call cannot make a whole replay look short.
  const double call = std::ranges::min(calls);
  const double replay = median(replays);
  if (call <= kMostRatio * replay + kFirstGapUs + kFurtherGapUs * (std::max(nodes, 1U) - 1)) return;
  throw not_capturable(fmt::format("its replay takes {:.1f} us, and a call {:.1f} us", replay, call));
}

}  // namespace kg::measure
