// Times cases on one device.
#pragma once

#include <set>

#include "check/launcher.hpp"
#include "measure/roofline.hpp"
#include "measure/timing.hpp"
#include "measure/workload.hpp"

namespace kg::measure {

class Bench {
 public:
  explicit Bench(const check::Context& context);

  /// `timer` is "auto", "graph", "events" or "wall"; one that the kernel or the device cannot serve gives
  /// way to the next. A `config` that is empty or no longer the kernel's means its default.
  Timing time(const loader::Kernel& kernel, const cases::Case& c, const std::string& config,
              const std::string& timer, Effort effort);

  /// Frees the device's memory for other work.
  void release();

 private:
  std::string usable_timer(const loader::Kernel& kernel, const std::string& wanted) const;
  void sample(const loader::Kernel& kernel, const check::Config& config, Effort effort, Timing& timing);
  void add_context(Timing& timing);

  const check::Context& context_;
  const loader::Device& device_;
  Clock clock_;
  Roofline roofline_;
  Pool buffers_, workspace_, flush_;
  bool has_graphs_ = false;

  // The last case stays set up, because the tuner times it again and again.
  std::string current_;
  cases::Problem problem_;
  std::unique_ptr<Workload> workload_;
  std::set<check::Config> verified_;
};

}  // namespace kg::measure
