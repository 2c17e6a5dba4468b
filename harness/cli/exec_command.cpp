
#include "cli/command.hpp"
#include "cli/option_values.hpp"
#include "render/exec_output.hpp"

namespace kg::cli {
namespace {

struct ExecCommand {
  std::string device, out = "results", config;
  std::vector<std::string> command;
  bool json = false;

  void declare(Options& options) {
    options.required("--device", "DEVICE", device, "An emulated device, such as emu-gfx942 or emu-sm_90");
    options.text("--out", "DIR", out, "Where result files go");
    options.text("--config", "FILE", config,
                 "Has the waivers and exemptions; the default is ./kernelgate.toml");
    options.flag("--json", json, "Print one JSON document; the command's output then goes to standard error");
    options.command_line(command, "The program to run, and its arguments");
  }

  Exit run() const {
    if (command.empty()) throw bad_input("there is no command to run; put it after --");
    require_room_for_results(out);
    const flows::ExecResults found = flows::run_exec({device, command, out, json, config::load_for(config)});
    fmt::print(stderr, "{}", render::summary_text(found));
    if (json) fmt::print("{}", render::summary_json(found));
    return found.exit_code();
  }
};

[[maybe_unused]] const bool kExecRegistered = register_command<ExecCommand>(
    "exec", "Run any CUDA or HIP program on the emulator, and check each kernel that it launches",
    {"kernelgate exec --device emu-gfx942 -- ./my_tests",
     "kernelgate exec --device emu-sm_90 --out results -- ctest"});

}  // namespace
}  // namespace kg::cli
