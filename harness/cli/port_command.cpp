#include "cli/build_options.hpp"
#include "cli/option_values.hpp"
#include "render/port_output.hpp"
#include "render/sarif.hpp"

namespace kg::cli {
namespace {

struct PortCommand {
  flows::PortRequest request;
  std::string folder = ".", out = "results", shard, sarif;
  bool json = false, only_compiles = false;

  void declare(Options& options) {
    options.text("DIR", "PATH", folder, "The project's folder");
    declare_build_options(options, request.options);
    options.text("--config", "FILE", request.options.config,
                 "The kernelgate.toml to use; by default the project's");
    options.flag("--compile-only", only_compiles, "Run none of the project's ops and tests");
    options.flag("--fresh", request.is_fresh, "Use nothing that an earlier run found");
    options.text("--shard", "I/N", shard, "Judge the I-th of N parts of the kernels, from 1");
    options.text("--out", "DIR", out, "Where result files go");
    options.text("--sarif", "FILE", sarif, "Also write annotations for the lines, as SARIF");
    options.flag("--json", json, "Print one JSON document");
    options.command_line(request.pytest_words, "Arguments for pytest");
  }

  Exit run() {
    require_room_for_results(out);
    request.folder = folder;
    request.out = out;
    request.shard = parse_shard(shard);
    request.runs_kernels = !only_compiles;
    const flows::PortResults port = flows::run_port(request);
    fmt::print(json ? stderr : stdout, "{}", render::summary_text(port));
    if (json) fmt::print("{}", render::summary_json(port));
    if (!sarif.empty()) write_file(sarif, render::to_sarif(render::annotations_of(port)));
    return port.exit_code();
  }
};

[[maybe_unused]] const bool kPortRegistered = register_command<PortCommand>(
    "port", "Give every kernel of a project a state on every arch, and rank what blocks them",
    {"kernelgate port .", "kernelgate port my_library --arch gfx942 --compile-only",
     "kernelgate port . --json -- tests/test_norm.py"});

}  // namespace
}  // namespace kg::cli
