#include "flows/exec/exec.hpp"

#include <kernelgate/emu/journal.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "compile/cache.hpp"
#include "flows/exec/exec_rows.hpp"
#include "results/store.hpp"
#include "support/backend.hpp"
#include "support/emulated_environment.hpp"
#include "support/emulation.hpp"
#include "support/process.hpp"
#include "support/python.hpp"
#include "support/text.hpp"
#include "translate/gpu_syntax.hpp"
#include "translate/source_file.hpp"
#include "verdict/verdict.hpp"
#include "worker/client.hpp"

namespace kg::flows {
namespace {

constexpr int kSignalCodes = 128;

/// Opening it shows that this host can run the emulator, before the command is started.
worker::DeviceInfo open_emulated_device(const std::string& name) {
  constexpr double kSecondsToLoad = 120;
  if (!fs::exists(emulator_library()))
    throw no_verdict("this kernelgate was built without the emulator; see docs/emulator.md");
  worker::Worker worker({emulator_library()}, kSecondsToLoad);
  try {
    const worker::PluginInfo emulator = worker.load();
    if (!emulator.unusable.empty()) throw worker::CannotOpen(emulator.unusable);
    std::vector<std::string> names;
    for (const worker::DeviceInfo& device : emulator.devices) {
      names.push_back(device.name);
      if (device.name != name) continue;
      worker.open(device.index);
      return device;
    }
    throw bad_input("--device takes one of {}, not '{}'", join(names, ", "), name);
  } catch (const worker::CannotOpen& error) {
    throw no_verdict("the emulator cannot be used: {}", error.what());
  } catch (const check::Stop& stop) {
    throw no_verdict("the emulator cannot be used: {}", stop.outcome.reason());
  }
}

int run_on_emulator(const ExecRequest& request, const fs::path& journal) {
  std::string waivers;
  for (const config::Waiver& waiver : request.config.waivers)
    waivers += waiver.kind + '\t' + waiver.kernel + '\n';
  Invocation invocation{request.command, request.folder,
                        emulated_environment(request.device, request.python_path)};
  invocation.environment.insert({{KG_EMU_JOURNAL_VARIABLE, journal},
                                 {KG_EMU_WAIVERS_VARIABLE, waivers},
                                 {"KERNELGATE_CACHE", compile::cache_folder()}});
  invocation.environment.insert(request.environment.begin(), request.environment.end());
  const int output = request.keeps_stdout_free ? STDERR_FILENO : STDOUT_FILENO;
  return wait_for(spawn(invocation, {STDIN_FILENO, output, STDERR_FILENO}));
}

std::vector<std::string> never_launched(const ProgramRecord& program) {
  std::set<std::string> names = program.defined;
  for (const std::string& path : program.sources) {
    // One that the program wrote may be gone by now.
    if (!fs::exists(path) || is_python_file(path)) continue;
    for (const translate::KernelDefinition& kernel :
         translate::find_kernels(translate::SourceFile(path).tokens()))
      names.insert(kernel.name);
  }
  for (const KernelRecord& kernel : program.kernels) names.erase(bare_name(kernel.name));
  return {names.begin(), names.end()};
}

bool has_failed(const TestRecord& test) { return is_failure(test.status()); }

}  // namespace

bool ExecResults::command_failed() const {
  const auto is_unsupported = [](const KernelRecord* one) { return !one->unsupported.empty(); };
  return command_code != 0 && std::ranges::none_of(program.outside_tests.subjects(), is_unsupported) &&
         (command_code != 1 || std::ranges::none_of(program.tests, has_failed));
}

std::string ExecResults::command_ending() const {
  const int signal = command_code - kSignalCodes;
  return fmt::format("the command exited with {}{}", command_code,
                     signal > 0 && signal < SIGRTMIN ? fmt::format(" ({})", strsignal(signal)) : "");
}

const config::Exemption* ExecResults::exemption_of(const TestRecord& test) const {
  const std::string backend = to_text(Backend::kEmu);
  const results::Series series{.backend = backend, .arch = device, .op = kTestOp, .case_name = test.name};
  const auto found =
      std::ranges::find_if(config.exemptions, [&](const auto& one) { return one.matches(series); });
  return test.status() == results::Status::kUnsupported && found != config.exemptions.end() ? &*found
                                                                                            : nullptr;
}

std::vector<std::string> ExecResults::untested() const {
  std::vector<std::string> reasons = program.outside_tests.untested();
  for (const TestRecord& test : program.tests) {
    if (test.status() == results::Status::kUnsupported && exemption_of(test) == nullptr)
      reasons.push_back(test.name + ": " + test.reason());
  }
  for (const KernelRecord* kernel : program.refused_in_tests())
    reasons.push_back(kernel->name + ": " + kernel->reason());
  if (program.kernels.empty()) reasons.emplace_back(kNoKernelRan);
  return reasons;
}

Exit ExecResults::exit_code() const {
  return verdict::decide(
      program.has_findings() || command_failed() || std::ranges::any_of(program.tests, has_failed),
      untested());
}

ExecRequest pytest_in(const fs::path& folder, const std::string& arch,
                      const std::vector<std::string>& arguments) {
  // A pytest that lacks the plugin refuses `--kernelgate`.
  const std::string device = emulated_name(arch_of_device_for(std::string(plain_arch(arch))));
  ExecRequest request{
      .device = device,
      .command = {python_program(), "-m", "pytest", "-p", "no:cacheprovider", "--kernelgate=" + device},
      .keeps_stdout_free = true,
      .folder = folder,
      .python_path = {folder, folder / "src"}};
  request.command.insert(request.command.end(), arguments.begin(), arguments.end());
  return request;
}

ExecResults run_exec(const ExecRequest& request) {
  const worker::DeviceInfo device = open_emulated_device(request.device);
  const ScratchFolder scratch;
  const fs::path journal = fs::absolute(scratch.path() / "journal");
  write_file(journal, "");
  ExecResults found{
      .device = device.name, .config = request.config, .command_code = run_on_emulator(request, journal)};
  found.program = read_emulator_journal(read_file(journal));
  found.never_launched = never_launched(found.program);
  found.files = results::publish(request.out, exec_rows(request, device, found));
  return found;
}

}  // namespace kg::flows
