#include "flows/exec/exec.hpp"

#include <kernelgate/emu/journal.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "results/caveat.hpp"
#include "results/check_kind.hpp"
#include "results/commit.hpp"
#include "results/provenance.hpp"
#include "results/store.hpp"
#include "support/backend.hpp"
#include "support/emulation.hpp"
#include "support/level.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "verdict/verdict.hpp"
#include "worker/client.hpp"

namespace kg::flows {
namespace {

constexpr const char* kNoKernelRan = "no kernel ran";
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

std::string put_first(const std::string& entry, const char* variable) {
  const std::string earlier = environment(variable);
  return earlier.empty() ? entry : entry + ":" + earlier;
}

int run_on_emulator(const ExecRequest& request, const fs::path& journal) {
  if (emulator_stand_ins().string().find(':') != std::string::npos)
    throw no_verdict("the dynamic loader cannot use {}, since it has a colon", emulator_stand_ins().string());
  const Invocation invocation{
      .words = request.command,
      .environment = {{KG_EMU_DEVICE_VARIABLE, request.device},
                      {KG_EMU_JOURNAL_VARIABLE, journal},
                      {"LD_AUDIT", put_first(emulator_stand_ins() / "libhipredirect.so", "LD_AUDIT")},
                      // For programs that look for the runtime's file before they load it, as Triton does.
                      {"LD_LIBRARY_PATH", put_first(emulator_stand_ins(), "LD_LIBRARY_PATH")}}};
  const int output = request.keeps_stdout_free ? STDERR_FILENO : STDOUT_FILENO;
  return wait_for(spawn(invocation, {STDIN_FILENO, output, STDERR_FILENO}));
}

/// A path counts by its last part, so that the rows of two checkouts or build folders can be compared.
std::string case_of_command(std::vector<std::string> words) {
  for (std::string& word : words) {
    std::error_code ignored;
    const bool is_path = &word == &words.front() || fs::exists(word, ignored);
    if (is_path && fs::path(word).has_filename()) word = fs::path(word).filename();
  }
  return shell_line(words);
}

std::vector<results::CheckRow> exec_rows(const ExecRequest& request, const worker::DeviceInfo& device,
                                         const ExecResults& found) {
  const results::CheckRow shared{.common = {.run = results::new_run_label(),
                                            .date = results::current_date(),
                                            .commit = results::current_commit(),
                                            .backend = to_text(Backend::kEmu),
                                            .device = device.name,
                                            .device_id = device.id,
                                            .arch = device.arch,
                                            .case_name = case_of_command(request.command)},
                                 .level = std::string(to_text(Level::kQuick)),
                                 .driver = device.driver,
                                 .caveats = results::caveat_cell({results::emulated_caveat()})};
  std::vector<results::CheckRow> rows;
  const auto add = [&](std::string_view op, results::Status status,
                       const std::string& reason) -> results::CheckRow& {
    results::CheckRow& row = rows.emplace_back(shared);
    row.common.op = op;
    row.status = status;
    row.reason = reason;
    if (is_failure(status))
      row.replay = fmt::format("kernelgate exec --device {} -- {}", device.name, shell_line(request.command));
    return row;
  };
  for (const KernelRecord* kernel : found.subjects()) {
    results::CheckRow& row = add(kernel->name, kernel->status(), kernel->reason());
    row.cause = kernel->cause();
    // The gate lets a failure answer for the kernels that it kept from running, so there must be one.
    if (row.cause == results::SkipCause::kAfterFailure && !found.has_findings())
      row.cause = results::SkipCause::kUnable;
    if (kernel->findings.empty()) continue;
    row.check = kernel->findings.front().kind;
    row.where = kernel->findings.front().where;
  }
  // Only the program knows the right results, so the kernels' rows alone would let it fail unseen.
  const bool crashed = found.command_code > kSignalCodes;
  if (found.command_failed())
    add("(command)", crashed ? results::Status::kCrash : results::Status::kFail, found.command_ending())
        .check = "command";
  if (found.program.kernels.empty() && rows.empty()) {
    results::CheckRow& row = add(results::kEveryOp, results::Status::kSkipped, kNoKernelRan);
    row.cause = results::SkipCause::kUntested;
  }
  return rows;
}

}  // namespace

std::vector<const KernelRecord*> ExecResults::subjects() const {
  std::vector<const KernelRecord*> all;
  if (program.host.cause() != results::SkipCause::kAfterFailure) all.push_back(&program.host);
  for (const KernelRecord& kernel : program.kernels) all.push_back(&kernel);
  return all;
}

bool ExecResults::command_failed() const {
  return command_code != 0 &&
         std::ranges::all_of(subjects(), [](const KernelRecord* one) { return one->unsupported.empty(); });
}

std::string ExecResults::command_ending() const {
  const int signal = command_code - kSignalCodes;
  return fmt::format("the command exited with {}{}", command_code,
                     signal > 0 && signal < SIGRTMIN ? fmt::format(" ({})", strsignal(signal)) : "");
}

std::vector<std::string> ExecResults::untested() const {
  std::vector<std::string> reasons;
  for (const KernelRecord* kernel : subjects()) {
    if (kernel->cause() != results::SkipCause::kNone)
      reasons.push_back(kernel->name + ": " + kernel->reason());
  }
  if (program.kernels.empty()) reasons.emplace_back(kNoKernelRan);
  return reasons;
}

bool ExecResults::has_findings() const {
  return std::ranges::any_of(subjects(), [](const KernelRecord* one) { return !one->findings.empty(); });
}

Exit ExecResults::exit_code() const {
  return verdict::decide(has_findings() || command_failed(), untested());
}

ExecResults run_exec(const ExecRequest& request) {
  const worker::DeviceInfo device = open_emulated_device(request.device);
  const ScratchFolder scratch;
  const fs::path journal = fs::absolute(scratch.path() / "journal");
  write_file(journal, "");
  ExecResults found{.device = device.name, .command_code = run_on_emulator(request, journal)};
  found.program = read_emulator_journal(read_file(journal));
  found.files = results::publish(request.out, exec_rows(request, device, found));
  return found;
}

}  // namespace kg::flows
