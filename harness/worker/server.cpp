#include "worker/server.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <kernelgate/parallel.hpp>
#include <thread>

#include "cases/simplify.hpp"
#include "check/check_case.hpp"
#include "measure/bench.hpp"
#include "support/error.hpp"
#include "worker/catalogue.hpp"
#include "worker/channel.hpp"
#include "worker/instances.hpp"
#include "worker/probe.hpp"

namespace kg::worker {
namespace {

const check::Arenas* arenas_to_blame = nullptr;

/// On the host's own cores a stray access is a signal, and its address tells which buffer was overrun.
void name_faults(const check::Arenas& arenas) {
  arenas_to_blame = &arenas;
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;  // The access then faults again, and ends the process.
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    char text[256];
    if (arenas_to_blame->describe(info->si_addr, text, sizeof text)) write_all(STDERR_FILENO, text);
  };
  sigaction(SIGSEGV, &action, nullptr);
}

std::pair<std::string, double> announced = {"", 1};

void announce(const std::string& config, double timeout_factor) {
  announced = {config, timeout_factor};
  send_message(kWorkerSocket, wire::encoded(Answer::kAnnouncement, config, timeout_factor));
}

struct Compiling {
  Compiling() { announce_compiler(true); }
  Compiling(const Compiling&) = delete;
  Compiling& operator=(const Compiling&) = delete;
  ~Compiling() { announce_compiler(false); }
};

/// A container's quota may allow far fewer cores than the process can see.
bool has_cores_to_spare() {
  constexpr int kPlenty = 8;
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  std::int64_t quota = 0;
  std::int64_t period = 0;
  return host_cores() >= kPlenty && (!(limit >> quota >> period) || quota >= kPlenty * period);
}

class Server {
 public:
  std::string handle(std::string_view message) {
    switch (wire::take<Verb>(message)) {
      case Verb::kLoad:
        return reply<LoadRequest>(message);
      case Verb::kOpen:
        return reply<OpenRequest>(message);
      case Verb::kPlan:
        return reply<PlanRequest>(message);
      case Verb::kSupport:
        return reply<SupportRequest>(message);
      case Verb::kCheck:
        return reply<CheckRequest>(message);
      case Verb::kSimplify:
        return reply<SimplifyRequest>(message);
      case Verb::kConfigs:
        return reply<ConfigsRequest>(message);
      case Verb::kTime:
        return reply<TimeRequest>(message);
      case Verb::kProbe:
        return reply<ProbeRequest>(message);
      case Verb::kFingerprint:
        return reply<FingerprintRequest>(message);
      case Verb::kVary:
        return reply<VaryRequest>(message);
      case Verb::kCount:
        return reply<CountRequest>(message);
    }
    throw wire::DamagedBytes();
  }

 private:
  template <class Request>
  std::string reply(std::string_view message) {
    const typename Request::Reply result = answer(wire::decoded<Request>(message));
    return wire::encoded(Answer::kReply, result);
  }

  PluginInfo answer(const LoadRequest& request) {
    try {
      catalogue_ = std::make_unique<Catalogue>(request);
      return catalogue_->info();
    } catch (const loader::Broken& error) {
      return {.unusable = error.what(), .broken = true};
    } catch (const loader::Unusable& error) {
      return {error.what()};
    }
  }

  void attach(const loader::Plugin& plugin) const {
    coverage::follow_plugin(*device_, plugin.path);
    if (plugin.table.attach != nullptr)
      loader::call(plugin.table.attach, &device_->services(), &device_->info());
  }

  void build_instances(const std::vector<std::string>& definitions) {
    if (instances_.has_all(definitions)) return;
    const Compiling compiling;
    for (const loader::Plugin* plugin : instances_.add(catalogue_->plugin().path, definitions))
      attach(*plugin);
  }

  const loader::Kernel& instantiate(const loader::Kernel& kernel, const std::string& definitions) {
    build_instances({definitions});
    return instances_.kernel(kernel, definitions);
  }

  std::string answer(const OpenRequest& request) {
    try {
      device_ = std::make_unique<loader::Device>(catalogue_->services(), request.device);
      attach(catalogue_->plugin());
    } catch (const loader::CallError& error) {
      return error.what();
    }
    context_ = std::make_unique<check::Context>(
        check::Context{*device_, std::bind_front(&Server::instantiate, this), announce});
    arenas_ = std::make_unique<check::Arenas>(*device_);
    if (device_->info().device_type == KG_DEVICE_CPU && !device_->simulated()) name_faults(*arenas_);
    // A GPU leaves the host's cores to the references, whose short loops follow each other closely.
    if (device_->has_own_memory() && has_cores_to_spare())
      detail::ThreadPool::shared().linger(std::chrono::milliseconds(2));
    return "";
  }

  CaseList answer(const PlanRequest& request) { return catalogue_->plan(request); }

  std::vector<PlannedCase> answer(const VaryRequest& request) const {
    if (request.how != Variation::kRetuned) return catalogue_->vary(request);
    // For a kernel that is compiled per case, each configuration would be another build.
    if (catalogue_->kernel(request.kernel).table.instance != nullptr) return {};
    return catalogue_->in_each_setting(request, configs_of({request.kernel, request.name}, nullptr).configs);
  }

  std::string answer(const SupportRequest& request) {
    std::string reason;
    for (const PlannedCase& entry : catalogue_->plan({request.kernel, Level::kQuick}).cases) {
      const Configs configs = configs_of({request.kernel, entry.name}, nullptr);
      if (!configs.configs.empty()) return "";
      if (reason.empty() || !entry.excluded) reason = configs.outcome.reason();
    }
    return reason;
  }

  check::CaseOutcome answer(const CheckRequest& request) {
    if (bench_) bench_->release();
    if (catalogue_->kernel(request.kernel).table.instance != nullptr &&
        (request.configs == "sample" || request.configs == "all")) {
      // Other cases of this size will want the other configurations, and idle cores compile them for free.
      std::vector<std::string> definitions;
      configs_of({request.kernel, request.name}, &definitions);
      if (definitions.size() <= std::thread::hardware_concurrency()) build_instances(definitions);
    }
    loader::Kernel kernel = catalogue_->kernel(request.kernel);
    if (request.extra_roundings > 0) {
      kernel.table.extra_roundings = request.extra_roundings;
      kernel.table.rounding_dtype = check::kRoundingTypes.at(request.rounding_type);
    }
    check::CaseOutcome outcome;
    const auto run = [&] {
      outcome =
          check::check_case(*context_, *arenas_, kernel, catalogue_->parse(request.kernel, request.name),
                            request.seed, request.configs, request.steps);
    };
    if (request.is_traced) {
      outcome.trace = coverage::trace_of(*device_, run);
    } else {
      run();
    }
    return outcome;
  }

  std::string answer(const FingerprintRequest& request) const {
    const loader::Suite& suite = catalogue_->suite_of(request.kernel);
    loader::Message text;
    loader::call_optional(suite.table.fingerprint, suite.self, text.get());
    return text.text();
  }

  Names answer(const SimplifyRequest& request) const {
    Names names;
    const cases::Case c = catalogue_->parse(request.kernel, request.name);
    for (const cases::Case& step : cases::simpler_cases(catalogue_->kernel(request.kernel), c))
      names.push_back(step.name());
    return names;
  }

  /// The tuner is about to try them all, so their instances are compiled side by side, outside its budget.
  Configs answer(const ConfigsRequest& request) {
    std::vector<std::string> definitions;
    Configs found = configs_of(request, &definitions);
    build_instances(definitions);
    return found;
  }

  Configs configs_of(const ConfigsRequest& request, std::vector<std::string>* definitions) const {
    Configs found;
    try {
      const loader::Kernel& kernel = catalogue_->kernel(request.kernel);
      const cases::Problem problem =
          cases::describe(catalogue_->parse(request.kernel, request.name), &kernel);
      for (const check::TunableValues& config :
           check::supported_configs(*context_, kernel, problem, SIZE_MAX)) {
        found.configs.push_back(check::config_text(kernel, config));
        if (definitions != nullptr && kernel.table.instance != nullptr) {
          definitions->push_back(check::Launcher(*context_, kernel, problem, config).definitions());
        }
      }
    } catch (...) {
      found.outcome = check::outcome_of_exception();
    }
    return found;
  }

  cost::CountedCall answer(const CountRequest& request) const {
    return check::count_case(*context_, *arenas_, catalogue_->kernel(request.kernel),
                             catalogue_->parse(request.kernel, request.name), request.config);
  }

  measure::Timing answer(const TimeRequest& request) {
    try {
      if (!bench_) bench_ = std::make_unique<measure::Bench>(*context_);
    } catch (...) {
      return {check::outcome_of_exception()};
    }
    return bench_->time(catalogue_->kernel(request.kernel), catalogue_->parse(request.kernel, request.name),
                        request.config, request.timer, request.effort);
  }

  check::CaseOutcome answer(const ProbeRequest& request) const { return probe(*device_, request.service); }

  // The host's requests come in order: load, then open, then the rest.
  std::unique_ptr<Catalogue> catalogue_;
  std::unique_ptr<loader::Device> device_;
  std::unique_ptr<check::Context> context_;
  std::unique_ptr<check::Arenas> arenas_;
  std::unique_ptr<measure::Bench> bench_;
  Instances instances_;
};

}  // namespace

void announce_compiler(bool is_running) {
  constexpr double kAlmostForEver = 1e6;
  static std::vector<double> earlier_factors;
  if (is_running) earlier_factors.push_back(announced.second);
  announce(announced.first, is_running ? kAlmostForEver : earlier_factors.back());
  if (!is_running) earlier_factors.pop_back();
}

void serve() {
  // A compiler that a plugin starts must not keep the socket open after a crash.
  if (fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC) != 0)
    throw bad_input("a worker is started by kernelgate itself");
  // A crash is reported by the host, and a core file for each failing case would fill the disk.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // Freed memory stays with the process: faulting it in again would cost more than checking it.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);  // A heap that grows in small steps gets no huge pages.
  // If the host is killed while a kernel hangs, nothing else would end this process.
  std::thread([] {
    pollfd host{kWorkerSocket, POLLRDHUP, 0};
    while (poll(&host, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();

  Server server;
  for (std::string request; receive_message(kWorkerSocket, request, -1) == Received::kMessage;) {
    std::string response;
    try {
      response = server.handle(request);
    } catch (const Error& error) {
      response = wire::encoded(Answer::kError, error.code(), std::string(error.what()));
    } catch (const loader::CallError& error) {
      response = wire::encoded(Answer::kError, Exit::kBadInput, std::string(error.what()));
    }
    std::fflush(nullptr);
    send_message(kWorkerSocket, response);
  }
  _exit(0);  // No destructor runs: the device may be past answering.
}

}  // namespace kg::worker
