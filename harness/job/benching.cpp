// The bench step: every timed case once in each of several fresh processes.
#include <algorithm>

#include "job/case_timer.hpp"
#include "job/coverage.hpp"
#include "job/failures.hpp"
#include "job/steps.hpp"
#include "job/timer_choice.hpp"
#include "results/provenance.hpp"
#include "support/progress.hpp"

namespace kg::job {
namespace {

struct BenchedCase {
  TimedCase timed;
  std::string config;
  measure::Timer timer;
  std::optional<CaseOutcome> stopped;  ///< Why it is no longer timed.
};

/// One process's answer for one case.
struct Reading {
  std::string run, date;
  measure::Timing timing;
  double baseline_us = 0;
};
KG_WIRE(Reading, m.run, m.date, m.timing, m.baseline_us)

std::optional<double> if_positive(double value) { return value > 0 ? std::optional(value) : std::nullopt; }

results::TimingRow timing_row(const Job& job, const Item& item, const Reading& reading) {
  const measure::Timing& timing = reading.timing;
  const Target& target = *item.target;
  results::Common common = job.common(item);
  common.run = reading.run;
  common.date = reading.date;
  return {.common = common,
          .config = timing.config,
          .timer = measure::timer_name(timing.timer),
          .time_us = timing.time_us,
          .spread_pct = timing.spread_pct,
          .samples = timing.samples,
          .bytes = timing.bytes,
          .flops = timing.flops,
          .gb_per_s = 1e-3 * timing.bytes / timing.time_us,
          .gflop_per_s = 1e-3 * timing.flops / timing.time_us,
          .roofline_pct = if_positive(100 * timing.roofline_us() / timing.time_us),
          .peak_gb_per_s = if_positive(timing.peak_gb_per_s),
          .peak_gflop_per_s = if_positive(timing.peak_gflop_per_s),
          .cache = timing.cold ? "cold" : "warm",
          .driver = target.device.driver,
          .runtime = target.plugin.runtime,
          .compiler = target.plugin.compiler,
          .clock_mhz = if_positive(static_cast<double>(timing.clock_mhz)),
          .plugin_hash = target.plugin.hash,
          .note = timing.note,
          .events_us = if_positive(timing.events_us),
          .baseline_us = if_positive(reading.baseline_us)};
}

/// A time of the op's baseline that can be set beside the kernel's, or 0. A baseline is never judged.
double time_baseline(const Job& job, CaseTimer& case_timer, const Item& item, const measure::Timing& own) {
  const std::vector<worker::KernelInfo>& baselines = item.target->plugin.baselines;
  const auto baseline = std::ranges::find(baselines, item.kernel->op, &worker::KernelInfo::op);
  const Item same{item.target, baseline != baselines.end() ? &*baseline : nullptr, item.name};
  const std::optional<CaseOutcome> refusal =
      same.kernel != nullptr ? job.refusal(same)
                             : check::skipped(SkipCause::kUnable, "only an op in Python has one");
  const measure::Timing timing = refusal ? measure::Timing{*refusal} : case_timer.time(same, "", own.timer);
  if (timing.outcome.status != Status::kPass) {
    log_line(printable(
        fmt::format("{}/{} has no baseline: {}", item.kernel->op, item.name, timing.outcome.reason())));
    return 0;
  }
  // If only the kernel could be captured, their ratio is that by the events timer.
  return timing.timer == own.timer ? timing.time_us : timing.time_us * own.time_us / own.events_us;
}

std::string config_for(const Job& job, const TuningStore& store, const Item& item) {
  if (job.request.configs.find('=') != std::string::npos) return job.request.configs;
  if (job.request.configs == "default") return "";
  if (const results::TuningRow* row = store.current(item)) return row->config;
  // A store that the user names is meant to hold for both sides of a comparison, edited or not.
  const results::TuningRow* older =
      job.request.tuning.empty()
          ? nullptr
          : store.latest(*item.target, item.kernel->op, item.kernel->variant, item.name);
  return older != nullptr ? older->config : "";
}

/// Whether this job's own search had to do without graphs, if only for one configuration.
bool was_tuned_with_events(const JobResults& earlier, const Item& item) {
  return std::ranges::any_of(earlier.tuned, [&](const TunedCase& tuned) {
    return !tuned.stored && tuned.item.kernel == item.kernel && tuned.item.name == item.name &&
           measure::parse_timer(tuned.rows.front().timer) == measure::Timer::kEvents;
  });
}

/// A capture that fails in a later run takes the earlier runs with it, so that a case has one timer.
void switch_to_events(BenchedCase& entry) {
  entry.timer = measure::Timer::kEvents;
  for (results::TimingRow& row : entry.timed.rows) {
    const double events_us = std::exchange(row.events_us, std::nullopt).value_or(row.time_us);
    for (std::optional<double>* rate : {&row.gb_per_s, &row.gflop_per_s, &row.roofline_pct}) {
      if (*rate) **rate *= row.time_us / events_us;
    }
    if (std::optional<double>& baseline = row.baseline_us) *baseline *= events_us / row.time_us;
    row.timer = measure::timer_name(entry.timer);
    row.time_us = events_us;
    row.spread_pct.reset();
    row.samples.reset();
    row.cache = "cold";
  }
}

/// The cases that the tuner could not settle have been reported, and are not timed.
std::vector<BenchedCase> entries_for(const Job& job, const JobResults& earlier, Target& target,
                                     const TargetPlan& plan, const TuningStore& store) {
  const TimerChoice timer_of(job, target, plan, store);
  std::vector<BenchedCase> entries;
  for (const KernelPlan& kernel : plan.kernels) {
    for (const worker::PlannedCase& planned : kernel.cases) {
      const Item item{&target, kernel.kernel, planned.name};
      const bool reported = std::ranges::any_of(earlier.cases, [&](const CaseResult& result) {
        return result.item.kernel == item.kernel && (is_timing_level(result.level)) &&
               result.item.name == item.name;
      });
      if (reported && store.current(item) == nullptr) continue;
      entries.push_back({{item},
                         config_for(job, store, item),
                         was_tuned_with_events(earlier, item) ? measure::Timer::kEvents : timer_of(item)});
    }
  }
  return entries;
}

JobResults bench_target(Job& job, const JobResults& earlier, Target& target, const TargetPlan& plan,
                        const TuningStore& store, Progress& progress) {
  CaseTimer case_timer;
  std::vector<BenchedCase> entries = entries_for(job, earlier, target, plan, store);
  for (std::int64_t run = 0; run < job.request.runs; ++run) {
    const std::string label = results::new_run_label();
    const std::string date = results::current_date();
    for (BenchedCase& entry : entries) {
      const Item& item = entry.timed.item;
      progress.step(fmt::format("{} {}/{}", target.label, item.kernel->op, item.name));
      if (entry.stopped) continue;
      const std::string key = fmt::format("bench {}\n{}", run, item.key());
      Reading reading{label, date};
      if (const auto kept = job.journal.find(key)) {
        reading = wire::decoded<Reading>(*kept);
      } else if (const auto refusal = job.refusal(item)) {
        reading.timing.outcome = *refusal;
      } else {
        reading.timing = case_timer.time(item, entry.config, entry.timer);
        if (job.request.baseline && reading.timing.outcome.status == Status::kPass)
          reading.baseline_us = time_baseline(job, case_timer, item, reading.timing);
        job.journal.record(key, wire::encoded(reading));
      }
      if (reading.timing.outcome.status != Status::kPass) entry.stopped = reading.timing.outcome;
      if (entry.stopped) continue;
      if (entry.timer == measure::Timer::kGraph && reading.timing.timer == measure::Timer::kEvents)
        switch_to_events(entry);
      entry.timed.rows.push_back(timing_row(job, item, reading));
      if (reading.timing.beats_roofline) entry.timed.beats_roofline = true;
      entry.timed.sampling_ms += reading.timing.sampling_ms;
      entry.timed.total_ms += reading.timing.total_ms;
    }
    target.worker->stop();
  }

  // A case that was wrong in any run has no time at all.
  JobResults found;
  for (BenchedCase& entry : entries) {
    if (entry.stopped) {
      found.cases.push_back(job.judge(entry.timed.item, Level::kTimed, *entry.stopped));
    } else {
      found.timed.push_back(std::move(entry.timed));
    }
  }
  found.failures = find_causes(job, found.cases, 0);
  return found;
}

}  // namespace

JobResults bench_all(Job& job, const JobResults& earlier) {
  const Plans plans = job.plan(Purpose::kTiming);
  const TuningStore store(job);
  Progress progress("bench", total_size(plans) * job.request.runs);
  JobResults found = review_plans(job, plans);
  found.was_to_time = true;
  found.add(job.on_each_target(Purpose::kTiming, [&](Target& target) {
    return bench_target(job, earlier, target, plans.at(&target), store, progress);
  }));
  review_timing(job, found, plans, earlier.cases);
  return found;
}

}  // namespace kg::job
