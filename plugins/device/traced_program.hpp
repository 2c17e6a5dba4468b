// Which instructions of a front end's programs have run, until the host takes that.
#pragma once

#include <kernelgate/coverage_services.h>

#include <atomic>
#include <mutex>
#include <span>

#include "device/site.hpp"

namespace kg::device {

/// A program whose instructions each have a flag that says whether they have run.
class TracedProgram : public Program {
 public:
  TracedProgram() = default;
  TracedProgram(const TracedProgram&) = delete;
  TracedProgram& operator=(const TracedProgram&) = delete;
  ~TracedProgram() override;

  static bool is_set(bool& has_run) { return std::atomic_ref(has_run).load(std::memory_order_relaxed); }
  /// Call it if the flag is not set. The flag must last as long as the program. Any thread may call this.
  void note_run(bool& has_run, Site site);

  /// Reports what has run of every program, and clears those flags.
  static void report_all(const kg_coverage_sink& sink);
  /// Clears the flags with no report. A front end counts costs where it finds a flag clear, and leaves it so.
  static void forget_runs();

 protected:
  /// `sites` are in ascending order.
  virtual void report(std::span<const Site> sites, const kg_coverage_sink& sink) = 0;

 private:
  std::vector<std::pair<Site, bool*>> executed_;
};

/// Whether host_trace.cpp is to note what the code compares. Blocks that may run on several cores must not,
/// or a seed would not always give the same.
inline std::uint8_t notes_comparisons = 1;

}  // namespace kg::device
