#include "emu/runtime/session.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include <limits>

#include "device/text.hpp"
#include "host/memory.hpp"

namespace kg::runtime {
namespace {

/// Work that nothing waits for runs once the program has made no call for this long.
constexpr std::chrono::milliseconds kIdleTime{500};
/// About what one core takes for a lane's access, with the instructions around it.
constexpr double kSecondsPerAccess = 25e-9;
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
  // Without a `<<<>>>`, the lines of a script's process would be its interpreter's.
  if (script_line != nullptr && !calling_stack)
    return host_program.trace_of({}, label.empty() ? "a tensor" : label);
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
  for (const auto& refusal : std::exchange(own.unnoticed_refusals, {}))
    journal.write(KG_EMU_NOTICED, refusal.kernel);
  const ErrorCode last = clear ? std::exchange(own.last.code, ErrorCode::Success) : own.last.code;
  return open_device().is_stopped() && !opened_by_harness ? fault_ : last;
}

const char* Session::explained(ErrorCode code, const char* text) const {
  const ThreadErrors& own = errors();
  return opened_by_harness && code != ErrorCode::Success && own.explained == code ? own.last.reason.c_str()
                                                                                  : text;
}

void Session::report_findings(const std::string& kernel, const std::string& launch) {
  if (opened_by_harness) return;
  for (kg_finding finding{.size = sizeof finding}; open_device().findings.take(finding);) {
    journal.write_finding(kernel, finding, launch);
    fault_ = error_for(device::finding_kind_named(finding.kind));
  }
}

void Session::admit_launch(const std::string& kernel) {
  if (opened_by_harness || !open_device().is_stopped()) return;
  journal.mention(kernel);
  throw RuntimeError{ErrorCode::Faulted, "a finding stopped the work"};
}

void Session::expect_launch(const std::string& kernel) {
  if (!opened_by_harness) journal.mention(kernel);
}

void Session::note_refusal(const std::string& kernel, const RuntimeError& error, bool is_returned) {
  if (opened_by_harness) return;
  journal.write(KG_EMU_REFUSED, kernel, {caller().line(), error.reason});
  if (is_returned) journal.write(KG_EMU_NOTICED, kernel);
  if (!is_returned) errors().unnoticed_refusals.push_back({kernel, caller().line(), error.reason});
}

void Session::note_unloadable(const std::string& kernel, const std::string& reason) {
  const std::string place = caller().line();
  report_findings(kHostCode);
  open_device().findings.add({device::FindingKind::Unsupported, "code that cannot be loaded", place, reason});
  report_findings(kernel);
}

void Session::run_kernel(const std::string& kernel, const std::string& launch, std::uint64_t blocks,
                         device::WatchedCall& watch, const std::function<void()>& run) {
  device::made_up_clock += kLaunchNanoseconds + kBlockNanoseconds * blocks;
  watch.is_of_triton = kernels_of_triton.contains(kernel);
  if (opened_by_harness) return run();
  report_findings(kHostCode);
  if (watch.stopped) return;
  journal.write(KG_EMU_STARTED, kernel);
  if (budget)
    watch.may_go_on = [&](const device::LaunchEstimate& estimate) { return admit(estimate, kernel); };
  watch.waivers = journal.waivers();
  run();
  watch.may_go_on = nullptr;
  journal.write_used_waivers(kernel);
  report_findings(kernel, launch);
  journal.write(KG_EMU_ENDED, kernel);
}

bool Session::admit(const device::LaunchEstimate& launch, const std::string& kernel) {
  constexpr double kLeastAccessBytes = 2, kRecordsPerCell = 3, kShareOfMemory = 0.75;
  const double cells = std::min(launch.accesses, launch.bytes / kLeastAccessBytes);
  const double bytes = cells * kRecordsPerCell * sizeof(device::AccessRecord);
  shadow_bytes += bytes;
  static const double room = kShareOfMemory * static_cast<double>(host::usable_memory());
  if (bytes <= room) return spend(launch.accesses * kSecondsPerAccess, kernel, "a launch of " + kernel);
  set_aside(kernel,
            device::text("the checks of %s might take %.0f GB of memory", kernel.c_str(), bytes / 1e9));
  return false;
}

void Session::set_aside(const std::string& kernel, const std::string& reason) {
  spent = std::numeric_limits<double>::infinity();
  if (open_device().is_stopped()) return;
  journal.write(KG_EMU_TOO_LARGE, kernel, {"", reason});
  fault_ = ErrorCode::NotSupported;
  open_device().stop();
}

bool Session::spend(double seconds, const std::string& kernel, const std::string& what) {
  spent += seconds;
  if (!budget || spent <= *budget) return true;
  set_aside(kernel, device::text("with %s it would take about %.1f s, and its budget is %g s", what.c_str(),
                                 spent, *budget));
  return false;
}

void Session::settle() {
  open_device().streams.wait_for_all();
  report_findings(kHostCode);
  for (const auto& [kernel, place, reason] : std::exchange(errors(), {}).unnoticed_refusals) {
    journal.write(KG_EMU_NOTICED, kernel);
    journal.write(KG_EMU_FINDING, kernel, {"launch", KG_EMU_UNNOTICED_TITLE, place, "", reason});
  }
  // The test's fixtures must still be able to clean up.
  if (budget && spent > *budget) budget.reset();
  open_device().finish();
}

}  // namespace kg::runtime
