// The host's handle on a worker process, with its watchdog.
#pragma once

#include <optional>
#include <set>

#include "support/files.hpp"
#include "support/process.hpp"
#include "worker/output_pipe.hpp"
#include "worker/protocol.hpp"

namespace kg::worker {

/// The device is there but cannot be used, as when the plugin has no code for it.
struct CannotOpen : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A process is started when one is needed, so after a crash or a hang the next request finds a new one.
class Worker {
 public:
  /// `timeout` is the seconds that an ordinary request may take.
  Worker(LoadRequest load, double timeout);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  /// Throws check::Stop if the plugin crashes or hangs while it loads.
  PluginInfo load();
  /// Opens the device in this process and in those that replace it. Throws CannotOpen or check::Stop.
  void open(std::int32_t device);
  /// Processes that start from now on open no device.
  void forget_device() { device_.reset(); }
  /// Ends the process.
  void stop();

  /// Throws check::Stop if the worker crashes or hangs, and kg::Error for bad input.
  template <class Request>
  typename Request::Reply ask(const Request& request, double timeout_factor = 1) {
    ready();
    return exchange(request, timeout_factor);
  }

  // As `ask`, with a crash or a hang as the outcome.
  check::CaseOutcome check(const CheckRequest& request);
  measure::Timing time(const TimeRequest& request);
  Configs configs(const ConfigsRequest& request);

  /// How many of those have hung, for one kernel.
  int hangs(std::uint32_t kernel) const { return static_cast<int>(hung_.count(kernel)); }

 private:
  template <class Request>
  typename Request::Reply exchange(const Request& request, double timeout_factor) {
    return wire::decoded<typename Request::Reply>(
        exchange_bytes(wire::encoded(Request::kVerb, request), timeout_factor));
  }
  template <class Request>
  typename Request::Reply survive(const Request& request);

  bool needs_python() const;
  Invocation invocation() const;
  void ready();
  std::string exchange_bytes(const std::string& request, double timeout_factor);
  /// Passes on what the process has printed since the last call.
  void show_output();
  check::Stop lost(bool hung, double waited, const std::string& config);

  LoadRequest load_;
  double timeout_;
  std::optional<std::int32_t> device_;
  std::multiset<std::uint32_t> hung_;
  bool opened_ = false;
  int process_ = 0;
  Descriptor socket_;
  OutputPipe output_;
  std::size_t bytes_shown_ = 0;
};

}  // namespace kg::worker
