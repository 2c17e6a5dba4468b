#include "worker/client.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "compile/cache.hpp"
#include "support/emulated_environment.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/python.hpp"
#include "support/text.hpp"
#include "worker/channel.hpp"

namespace kg::worker {
namespace {

/// Starting a driver can take many seconds, however short the timeout for a kernel is.
constexpr double kLeastSecondsToOpen = 60;
constexpr double kLeastSecondsToLoad = 20;
/// A Python file may compile extensions as it is imported, and its kernels may compile at any launch.
constexpr double kLeastSecondsToImport = 1800;
constexpr double kTimeoutFactorForPython = 10;

check::CaseOutcome& outcome_in(check::CaseOutcome& reply) { return reply; }
check::CaseOutcome& outcome_in(measure::Timing& reply) { return reply.outcome; }
check::CaseOutcome& outcome_in(Configs& reply) { return reply.outcome; }

/// Faulting in a large case's memory 4 KB at a time takes longer than checking it. The user's settings win.
std::string with_huge_pages() {
  const std::string own = environment("GLIBC_TUNABLES");
  return "glibc.malloc.hugetlb=1" + (own.empty() ? "" : ":" + own);
}

}  // namespace

Worker::Worker(LoadRequest load, double timeout) : load_(std::move(load)), timeout_(timeout) {
  // The emulator's cases are given as much already.
  if (is_python_file(load_.plugin) && !load_.emulated) timeout_ *= kTimeoutFactorForPython;
}

bool Worker::needs_python() const {
  return is_python_file(load_.plugin) || std::ranges::any_of(load_.suites, is_python_file);
}

Invocation Worker::invocation() const {
  // By way of /proc, the same program even if a build has since replaced the file.
  Invocation started{.words = {"/proc/self/exe", "worker"}};
  if (needs_python()) {
    const PythonSetup& python = load_.python;
    started.words = {python_program(), "-u", python_package_folder() / "kernelgate_worker.py"};
    if (!python.emulated_device.empty()) started.environment = emulated_environment(python.emulated_device);
    started.environment.insert({{"KERNELGATE_BACKEND", python.backend},
                                {"KERNELGATE_HEAD_TREE", python.head_tree},
                                {"KERNELGATE_OWN_TREE", python.own_tree},
                                {"KERNELGATE_ORIGINAL_FILE", python.original_file},
                                {"KERNELGATE_EDITED_FILE", python.edited_file},
                                {"KERNELGATE_CACHE", compile::cache_folder()}});
  }
  started.environment["GLIBC_TUNABLES"] = with_huge_pages();
  return started;
}

PluginInfo Worker::load() {
  stop();
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw bad_input("cannot make a socket for a worker");
  socket_ = Descriptor(ends[0]);
  {
    const Descriptor theirs(ends[1]);
    // What a plugin prints must not end up in a JSON document, and after a crash it is often the cause.
    const Descriptor printed = output_.reopen();
    process_ = spawn(invocation(), {-1, printed.get(), printed.get(), theirs.get()});
  }
  return exchange(load_,
                  std::max(1.0, (needs_python() ? kLeastSecondsToImport : kLeastSecondsToLoad) / timeout_));
}

void Worker::open(std::int32_t device) {
  device_ = device;
  ready();
}

void Worker::ready() {
  if (process_ == 0) {
    const PluginInfo info = load();
    if (!info.unusable.empty() && (device_ || info.backend.empty())) throw CannotOpen(info.unusable);
  }
  if (opened_ || !device_) return;
  const std::string reason = exchange(OpenRequest{*device_}, std::max(1.0, kLeastSecondsToOpen / timeout_));
  if (!reason.empty()) throw CannotOpen(reason);
  opened_ = true;
}

void Worker::stop() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  wait_for(std::exchange(process_, 0));
  opened_ = false;
}

void Worker::show_output() {
  constexpr std::size_t kMostBytesShown = 1 << 20;
  const std::string output = output_.take();
  if (output.empty() || bytes_shown_ >= kMostBytesShown) return;
  log_line(output);
  bytes_shown_ += output.size();
  if (bytes_shown_ >= kMostBytesShown) log_line("The plugin has printed over 1 MiB; the rest is not shown.");
}

check::Stop Worker::lost(bool hung, double waited, const std::string& config) {
  kill(process_, SIGKILL);  // It has no effect on one that has already died.
  const int code = wait_for(std::exchange(process_, 0));
  opened_ = false;
  check::CaseOutcome outcome{hung ? check::Status::kHang : check::Status::kCrash,
                             hung ? check::CheckKind::kHang : check::CheckKind::kCrash};
  outcome.title = hung ? "hang" : "crash";
  outcome.detail = hung         ? fmt::format("no answer in {:.3g} s; --timeout sets the limit", waited)
                   : code > 128 ? fmt::format("the worker process died of signal {} ({})", code - 128,
                                              strsignal(code - 128))
                                : fmt::format("the worker process exited with code {}", code);
  outcome.where = hung ? "" : std::to_string(code);
  outcome.config = config;
  constexpr std::size_t kLines = 6;
  const std::vector<std::string> lines = split(output_.take(), '\n');
  for (std::size_t i = lines.size() - std::min(lines.size(), kLines); i < lines.size(); ++i) {
    outcome.detail += '\n' + lines[i].substr(0, 400);
  }
  return check::Stop(outcome);
}

std::string Worker::exchange_bytes(const std::string& request, double timeout_factor) {
  send_message(socket_.get(), request);
  std::string config;
  for (std::string message;;) {
    const Received received = receive_message(socket_.get(), message, timeout_ * timeout_factor, &output_);
    if (received != Received::kMessage)
      throw lost(received == Received::kTimedOut, timeout_ * timeout_factor, config);
    std::string_view rest = message;
    const auto answer = wire::take<Answer>(rest);
    if (answer == Answer::kAnnouncement) {
      config = wire::take<std::string>(rest);
      timeout_factor = wire::take<double>(rest);
      continue;
    }
    show_output();
    if (answer == Answer::kReply) return std::string(rest);
    const auto code = wire::take<Exit>(rest);
    throw Error(code, wire::take<std::string>(rest));
  }
}

template <class Request>
typename Request::Reply Worker::survive(const Request& request) {
  typename Request::Reply reply;
  try {
    reply = ask(request);
  } catch (const check::Stop& stop) {
    outcome_in(reply) = stop.outcome;
  }
  if (outcome_in(reply).status == check::Status::kHang) hung_.insert(request.kernel);
  if (outcome_in(reply).device_lost) stop();
  return reply;
}

check::CaseOutcome Worker::check(const CheckRequest& request) { return survive(request); }
measure::Timing Worker::time(const TimeRequest& request) { return survive(request); }
Configs Worker::configs(const ConfigsRequest& request) { return survive(request); }

}  // namespace kg::worker
