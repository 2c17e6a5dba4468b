// Calls one kernel, for one case and configuration.
#pragma once

#include <functional>
#include <set>

#include "cases/problem.hpp"
#include "check/configs.hpp"
#include "loader/device.hpp"

namespace kg::check {

/// Where each buffer of a problem starts on the device.
using Addresses = std::vector<char*>;

/// What a worker offers to the checks and timers.
struct Context {
  const loader::Device& device;
  /// The same kernel from a build with these macro definitions, a NAME=VALUE to a line.
  std::function<const loader::Kernel&(const loader::Kernel&, const std::string&)> instantiate;
  /// Tells the watchdog which configuration is about to run, and to allow this many times its usual wait.
  std::function<void(const std::string& config, double timeout_factor)> announce;
};

class Launcher {
 public:
  Launcher(const Context& context, const loader::Kernel& kernel, const cases::Problem& problem,
           const TunableValues& config);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  /// Why the kernel declines this case or configuration, or empty text.
  std::string refusal();

  /// The macros that a kernel which is compiled per case wants for this call.
  std::string definitions() const;

  /// Builds the instance if the kernel has them, and runs the kernel's own set-up. Comes before the rest.
  void prepare();
  std::int64_t workspace_bytes() const { return static_cast<std::int64_t>(call_.workspace_bytes); }

  /// Sets the memory of the next launches.
  void bind(const Addresses& buffers, void* workspace);
  void launch() const;
  void mark_as_timed() { call_.is_timed = 1; }
  /// If the kernel keeps its results in memory of its own, this brings them into the bound outputs.
  void deliver() const;

  /// Tells a device that checks every access about the bound memory.
  void watch(std::uint64_t seed) const;
  /// Runs `work` and waits for the device. What the device found outranks an error that either threw.
  void run(const std::function<void()>& work) const;
  /// What the device has remarked on in those runs.
  const std::set<std::string>& notes() const { return notes_; }

 private:
  const Context& context_;
  const loader::Kernel* kernel_;
  const cases::Problem& problem_;
  std::vector<kg_argument> arguments_;
  std::vector<kg_value> attributes_, config_;
  std::vector<std::string> config_texts_;
  kg_call call_{};
  bool prepared_ = false;
  mutable std::set<std::string> notes_;
};

/// Up to `most` configurations that the kernel takes for the case, in order unless `shuffle` is a key.
/// Throws Stop, as unsupported, if its declarations or the kernel itself rule out the case.
std::vector<TunableValues> supported_configs(const Context& context, const loader::Kernel& kernel,
                                             const cases::Problem& problem, std::size_t most,
                                             std::uint64_t shuffle = 0);

}  // namespace kg::check
