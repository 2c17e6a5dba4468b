// Makes a finding about a thread: applies the waivers, drops repeats, and names places and threads.
#pragma once

#include "device/block_state.hpp"

namespace kg::device {

/// Call `should_report` or `cannot_be_waived` first, and then one of the functions that add the finding.
class FindingBuilder {
 public:
  /// About the running thread, at one of its instructions.
  FindingBuilder(ThreadState& thread, Site site)
      : FindingBuilder(thread, thread.block->trace(thread, site)) {}
  FindingBuilder(ThreadState& thread, const Trace& trace)
      : thread_(thread), launch_(*thread.block->launch), trace_(trace) {}

  /// False if this was already reported or is waived. `other_site` is a second place that it involves.
  bool should_report(FindingKind kind, Site other_site = Site::None, const Region* region = nullptr,
                     Address at = 0);
  /// For a fault after which the thread could not go on.
  void cannot_be_waived(FindingKind kind);

  /// The launch goes on after `add` and `note`, and ends with any of the others.
  PendingFinding& add(const char* title, const std::string& detail);
  void note(const char* title, const std::string& detail);
  [[noreturn]] void fatal(const char* title, const std::string& detail);
  [[noreturn]] void hang(const std::string& how);
  [[noreturn]] void unsupported(const std::string& what);

  /// Puts the finding at the innermost line of the trace, if that has any.
  void place(Finding& finding, const Trace& trace) const;

  /// Such as "block 6, thread 96".
  std::string block_and_thread() const { return block_and_thread(AccessRecord{thread_.id}); }
  std::string block_and_thread(const AccessRecord& access) const;
  std::string thread_name(unsigned index) const;
  /// Such as "reduce.cuh:12 (from norm.cu:41)": the innermost line, and the outermost if that differs.
  std::string lines() const { return lines_of(trace_); }
  std::string lines_of(const Trace& trace) const;
  std::string lines_at(Site site) const { return lines_of(Trace::of(*launch_.config.program, site)); }
  std::string element(const Region& region, Address at, std::uint64_t bytes) const;

 private:
  std::string kernel_name() const;
  std::vector<std::string> kernel_lines(const Trace& trace) const;
  /// What a waiver may name: the kernel, the functions that the thread is in, and those at the other site.
  std::vector<std::string> functions(Site other_site) const;

  ThreadState& thread_;
  LaunchState& launch_;
  Trace trace_;
  FindingKind kind_ = FindingKind::Trap;
};

}  // namespace kg::device
