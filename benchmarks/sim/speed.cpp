// The simulator's speed with every check on, by processor time on one core, and its use of memory.
// Each figure is the best of five calls, from `watch` to `finish`.
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>

#include "rig.hpp"

namespace {

using kg::test::Rig;
using kg::test::Trial;

double seconds(Rig& rig, const Trial& trial, int repeats = 5) {
  double best = 1e9;
  for (int i = 0; i < repeats; ++i) {
    const kg::test::Outcome outcome = rig.run(trial);
    if (!outcome.text().empty()) throw std::runtime_error(trial.kernel + ": " + outcome.text());
    best = std::min(best, outcome.processor_seconds);
  }
  return best;
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

int main() try {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  Rig rig("simkernels", 0, "simspeed");

  for (const float updates : {1e4F, 1e7F}) {
    seconds(rig, {.kernel = "rereads", .in = {updates}}, 1);
    std::printf("%.0e updates of 16 KB: peak memory %.1f MB\n", updates, peak_megabytes());
  }
  constexpr std::int64_t kCount = 1 << 20;
  const auto rate = [&](const char* kernel) { return kCount / seconds(rig, {kernel, 1, kCount}) / 1e6; };
  const double vectorised = rate("vectorised");
  std::printf("elementwise, float4: %.0f million elements/s\n", vectorised);
  std::printf("elementwise, float: %.0f million elements/s\n", rate("scalar"));
  std::printf("five shuffles: %.1f million threads/s\n", rate("shuffles"));
  std::printf("eight barriers: %.1f million threads/s\n", rate("barriers"));
  std::printf("65,537 blocks of 64 threads: %.0f ms\n", 1e3 * seconds(rig, {"tiny_blocks", 1, 65537}));
  std::printf("a launch of 64 threads: %.1f us\n", 1e6 * seconds(rig, {"launches", 1, 10000}) / 10000);
  return vectorised >= 20 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
