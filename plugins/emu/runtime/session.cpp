#include "emu/runtime/session.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "device/text.hpp"

namespace kg::runtime {
namespace {

/// Work that nothing waits for runs once the program has made no call for this long.
constexpr std::chrono::milliseconds kIdleTime{500};
constexpr std::uint64_t kLaunchNanoseconds = 5000, kBlockNanoseconds = 10;

ErrorCode error_for(std::optional<device::FindingKind> kind) {
  using device::FindingKind;
  if (kind == FindingKind::Unsupported) return ErrorCode::NotSupported;
  if (kind == FindingKind::Bounds || kind == FindingKind::Alignment) return ErrorCode::IllegalAddress;
  return kind == FindingKind::Hang ? ErrorCode::LaunchTimeout : ErrorCode::Faulted;
}

}  // namespace

void require(bool holds, const char* otherwise, ErrorCode code) {
  if (!holds) throw RuntimeError{code, otherwise};
}

Session& session() {
  static auto* one = new Session;  // Never destroyed: programs call the runtime from their destructors.
  return *one;
}

ThreadErrors& Session::errors() {
  // The main thread's thread_local objects end before the program's static ones, which may still make calls.
  static auto* of_main_thread = new ThreadErrors;
  thread_local const bool is_main = gettid() == getpid();
  if (is_main) return *of_main_thread;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* own) { delete static_cast<ThreadErrors*>(own); });
    return made;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new ThreadErrors);
  return *static_cast<ThreadErrors*>(pthread_getspecific(key));
}

ErrorCode Session::call(const char* name, const std::function<void()>& body) {
  const std::scoped_lock lock(mutex);
  const char* outer = std::exchange(current_call_, name);
  RuntimeError error{};
  try {
    body();
  } catch (const RuntimeError& thrown) {
    error = thrown;
  } catch (const std::bad_alloc&) {
    error = {ErrorCode::NoMemory, "out of host memory"};
  }
  report_findings(kHostCode);
  watch_over_queued_work();
  current_call_ = outer;
  calling_stack.reset();

  ThreadErrors& own = errors();
  const bool faulted = open_device().is_stopped() && error.code == ErrorCode::Faulted;
  own.of_last_call = faulted ? fault_ : error.code;
  if (error.code == ErrorCode::Success && success_clears_error) own = {};
  // After a fault, the finding says it all.
  if (error.code != ErrorCode::Success && !open_device().is_stopped()) {
    own.last = {error.code, std::string(name) + ": " + error.reason};
    own.explained = error.code;
  }
  return own.of_last_call;
}

// Streams run as late as they can. A program may still wait for their work without a call, by polling memory
// or for a callback, or may end without waiting at all.
void Session::watch_over_queued_work() {
  ++calls_;
  if (process_ != 0 || opened_by_harness || open_device().streams.is_idle()) return;
  process_ = getpid();
  std::atexit([] {
    session().exiting = true;
    session().drain_streams();
  });
  std::thread([this] {
    sigset_t every;  // The program's signals are for its own threads.
    sigfillset(&every);
    pthread_sigmask(SIG_BLOCK, &every, nullptr);
    for (std::uint64_t seen = 0;; std::this_thread::sleep_for(kIdleTime)) {
      const std::scoped_lock lock(mutex);
      if (std::exchange(seen, calls_) == calls_ && !exiting) drain_streams();
    }
  }).detach();
}

bool Session::is_forked_child() const { return process_ != 0 && process_ != getpid(); }

void Session::drain_streams() {
  if (process_ == 0 || is_forked_child()) return;
  const std::scoped_lock lock(mutex);
  open_device().streams.wait_for_all();
  report_findings(kHostCode);
}

Trace Session::caller(const std::string& label) {
  return host_program.trace_of(calling_stack ? *calling_stack : CallStack::here(),
                               label.empty() ? std::string("a call of ") + current_call_ : label);
}

void Session::unsupported(const std::string& what) {
  // What came before it can still be checked.
  if (!opened_by_harness) open_device().streams.wait_for_all();
  report_findings(kHostCode);
  open_device().stop_in_host_code(device::FindingKind::Unsupported, what, caller("an unknown line"));
  throw RuntimeError{ErrorCode::NotSupported, what + " is not emulated"};
}

ErrorCode Session::last_error(bool clear) {
  const std::scoped_lock lock(mutex);
  ThreadErrors& own = errors();
  for (const std::string& kernel : std::exchange(own.unnoticed_refusals, {}))
    journal_.write(KG_EMU_NOTICED, kernel);
  const ErrorCode last = clear ? std::exchange(own.last.code, ErrorCode::Success) : own.last.code;
  return open_device().is_stopped() && !opened_by_harness ? fault_ : last;
}

void Session::report_findings(const std::string& kernel) {
  if (opened_by_harness) return;
  for (kg_finding finding{.size = sizeof finding}; open_device().findings.take(finding);) {
    journal_.write_finding(kernel, finding);
    fault_ = error_for(device::finding_kind_named(finding.kind));
  }
}

void Session::admit_launch(const std::string& kernel) {
  if (opened_by_harness || !open_device().is_stopped()) return;
  journal_.mention(kernel);
  throw RuntimeError{ErrorCode::Faulted, "a finding stopped the work"};
}

void Session::expect_launch(const std::string& kernel) {
  if (!opened_by_harness) journal_.mention(kernel);
}

void Session::note_refusal(const std::string& kernel, const RuntimeError& error, bool is_returned) {
  if (opened_by_harness) return;
  journal_.write(KG_EMU_REFUSED, kernel, {caller().line(), error.reason});
  if (is_returned) journal_.write(KG_EMU_NOTICED, kernel);
  if (!is_returned) errors().unnoticed_refusals.push_back(kernel);
}

void Session::note_unloadable(const std::string& kernel, const std::string& reason) {
  const std::string place = caller().line();
  report_findings(kHostCode);
  open_device().findings.add({device::FindingKind::Unsupported, "code that cannot be loaded", place, reason});
  report_findings(kernel);
}

void Session::run_kernel(const std::string& kernel, std::uint64_t blocks, const device::WatchedCall& watch,
                         const std::function<void()>& run) {
  device::made_up_clock += kLaunchNanoseconds + kBlockNanoseconds * blocks;
  if (opened_by_harness) return run();
  report_findings(kHostCode);
  if (watch.stopped) return;
  journal_.write(KG_EMU_STARTED, kernel);
  run();
  report_findings(kernel);
  journal_.write(KG_EMU_ENDED, kernel);
}

}  // namespace kg::runtime
