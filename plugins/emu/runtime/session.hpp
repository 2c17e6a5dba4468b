// What every call into an emulated runtime goes through: the lock, the last error, and the report of
// findings. Nothing in this folder knows a vendor.
#pragma once

#include <functional>
#include <mutex>

#include "device/clock.hpp"
#include "device/services.hpp"
#include "emu/runtime/host_program.hpp"
#include "emu/runtime/journal.hpp"

namespace kg::runtime {

using device::Address;
using device::ErrorCode;
using device::open_device;
using device::RuntimeError;
using device::Trace;

/// Throws a RuntimeError unless a condition holds.
void require(bool holds, const char* otherwise, ErrorCode code = ErrorCode::InvalidValue);

/// Where a call puts a result. It throws if the pointer is null.
template <class T>
T& result(T* pointer) {
  require(pointer != nullptr, "a pointer for a result is null");
  return *pointer;
}

/// The same for what a call reads.
template <class T>
const T& given(const T* pointer) {
  require(pointer != nullptr, "a pointer to parameters is null");
  return *pointer;
}

/// What the session keeps for each of the program's threads.
struct ThreadErrors {
  RuntimeError last{};                       ///< Until the program takes it.
  ErrorCode explained = ErrorCode::Success;  ///< The code that `last.reason` is about, even once it is taken.
  ErrorCode of_last_call = ErrorCode::Success;
  struct Refusal {
    std::string kernel, place, reason;
  };
  std::vector<Refusal> unnoticed_refusals;  ///< The program has yet to ask for these errors.
};

class Session {
 public:
  /// Runs `body` under the lock, and returns what it throws as a code. `name` is the runtime's function.
  ErrorCode call(const char* name, const std::function<void()>& body);

  /// The program's place in the current call. Without source lines it is `label`, or else the call's name.
  Trace caller(const std::string& label = "");
  /// Stops the work with a finding that gives no verdict, and throws.
  [[noreturn]] void unsupported(const std::string& what);

  static ThreadErrors& errors();
  /// The thread's last error, or that of a finding that stopped the work. `clear` forgets the first kind.
  ErrorCode last_error(bool clear);

  /// A launcher's error becomes the reason of a failed case, so under the harness it gets the emulator's own
  /// account. Otherwise this returns `text`.
  const char* explained(ErrorCode code, const char* text) const;

  /// Throws if a finding has stopped the work, as every later launch fails on a GPU that has faulted.
  void admit_launch(const std::string& kernel);
  /// Notes a launch that is put in a stream, so that its kernel has no verdict if the process ends first.
  void expect_launch(const std::string& kernel);
  /// Notes a refusal. It `is_returned` unless the program can learn of it only from the last error.
  void note_refusal(const std::string& kernel, const RuntimeError& error, bool is_returned);
  /// Notes code that a GPU might run, and that this device cannot.
  void note_unloadable(const std::string& kernel, const std::string& reason);
  /// For a Work: runs a launch, and reports its findings as the kernel's. `launch` is a script's line, or
  /// empty.
  void run_kernel(const std::string& kernel, const std::string& launch, std::uint64_t blocks,
                  device::WatchedCall& watch, const std::function<void()>& run);

  /// Ends the current test: runs what it left in its streams, and lets the device go on whatever was found.
  void settle();
  /// Takes that much from the test's budget. If it has less, this stops the work and returns false.
  bool spend(double seconds, const std::string& kernel, const std::string& what);

  /// Runs what the program left in its streams as it ends, or as it unloads code.
  void drain_streams();
  /// Such a child must not run its parent's work, and may have been left with the lock taken.
  bool is_forked_child() const;

  /// Set when the harness opens the device. It then takes the findings itself, through kg_services.
  bool opened_by_harness = false;
  /// Whether a call that succeeds erases the last error, as it did before ROCm 7.
  bool success_clears_error = false;
  /// Set as the program ends, when its callbacks can no longer be trusted to work.
  bool exiting = false;
  /// If the current call sets it, `caller` takes this for the program's place.
  std::optional<CallStack> calling_stack;
  /// Set by the Python package. It gives the line of the script that is calling, and must not be called under
  /// the lock.
  const char* (*script_line)() = nullptr;
  /// The seconds that the test is given, and those that it has used. They are estimated from work, and never
  /// measured.
  std::optional<double> budget;
  double shadow_bytes = 0;  ///< An estimate of what launches under a budget have left.
  double spent = 0;
  std::set<std::string> kernels_of_triton;
  Journal journal;
  HostProgram host_program;
  std::recursive_mutex mutex;

 private:
  /// Whether the test can afford a launch.
  bool admit(const device::LaunchEstimate& launch, const std::string& kernel);
  void set_aside(const std::string& kernel, const std::string& reason);
  void report_findings(const std::string& kernel, const std::string& launch = "");
  void watch_over_queued_work();

  const char* current_call_ = "";
  ErrorCode fault_ = ErrorCode::Faulted;  ///< For the finding that stopped the work.
  std::uint64_t calls_ = 0;
  int process_ = 0;  ///< The one that has left work in a stream, if any.
};

Session& session();

}  // namespace kg::runtime
