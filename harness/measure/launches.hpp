// One configuration of a kernel, set up to be launched on a workload's buffers.
#pragma once

#include "check/launcher.hpp"
#include "measure/clock.hpp"
#include "measure/workload.hpp"

namespace kg::measure {

class Launches {
 public:
  /// Prepares the kernel and calls it once. That call loads its code, which may wait for the device.
  Launches(const check::Context& context, const loader::Kernel& kernel, const cases::Problem& problem,
           const check::TunableValues& config, Workload& workload, Pool& workspace);

  /// Enqueues one launch on the first copy of the buffers.
  void launch() const { launcher_.launch(); }
  /// A graph of `count` launches, which take the copies in turn.
  loader::Graph capture(std::int64_t count);
  /// Runs `work` and waits for the device.
  void run(const std::function<void()>& work) const { launcher_.run(work); }

  /// Throws check::Stop unless a sample of what the first `count` launches wrote is right.
  void verify(std::int64_t count);

  /// For a kernel that has not promised to be capturable. Throws check::Stop or loader::CallError unless a
  /// replay does all the work of a call. The process must not be used again after that.
  void verify_capture(const Clock& clock);

 private:
  void verify_copies(std::int64_t count);
  void compare_with_calls(const loader::Graph& graph, std::uint32_t nodes, const Clock& clock) const;

  const loader::Device& device_;
  const loader::Kernel& kernel_;
  Workload& workload_;
  check::Launcher launcher_;
  char* workspace_ = nullptr;
};

}  // namespace kg::measure
