#include "measure/benchmark_adapter.hpp"

#include <benchmark/benchmark.h>

#include <exception>

#include "support/progress.hpp"

namespace kg::measure {
namespace {

struct Sampling : benchmark::BenchmarkReporter {
  const std::function<double()>* sample = nullptr;
  std::vector<double> microseconds;
  std::exception_ptr error;  ///< The library is not written to be unwound through.

  bool ReportContext(const Context&) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) microseconds.push_back(run.real_accumulated_time * 1e6);
    }
  }
};

Sampling& sampling() {
  static Sampling current;
  return current;
}

void one_sample(benchmark::State& state) {
  while (state.KeepRunning()) {
    try {
      state.SetIterationTime((*sampling().sample)() * 1e-6);
    } catch (...) {
      sampling().error = std::current_exception();
    }
  }
}

// One iteration a run, because the library's own rule knows nothing of a stable estimate.
BENCHMARK(one_sample)->UseManualTime()->Iterations(1)->Repetitions(1);

}  // namespace

std::vector<double> take_samples(const std::function<double()>& sample, const StoppingRule& rule) {
  Sampling& current = sampling();
  current.sample = &sample;
  current.microseconds.clear();
  current.error = nullptr;
  const Stopwatch watch;
  do {
    // In growing batches, since the rule sorts every sample.
    for (std::size_t i = current.microseconds.size() / 8 + 1; i > 0; --i) {
      benchmark::RunSpecifiedBenchmarks(&current, "one_sample");
      if (current.error) std::rethrow_exception(current.error);
    }
  } while (!rule.done(current.microseconds, watch.seconds()));
  return current.microseconds;
}

}  // namespace kg::measure
