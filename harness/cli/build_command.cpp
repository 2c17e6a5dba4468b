#include "cli/build_options.hpp"
#include "render/build_output.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::cli {
namespace {

struct BuildCommand {
  compile::BuildRequest request;
  std::string out, emit;
  bool dry_run = false;
  bool json = false;

  void declare(Options& options) {
    options.repeated("source", "SOURCE", request.sources,
                     "Source files, or a folder; by default the current one");
    options.backends(request.backends, "Build for this backend: {}");
    options.text("--config", "FILE", request.config,
                 "The kernelgate.toml for sources that have none of their own");
    declare_build_options(options, request);
    options.text("--out", "DIR", out, "Copy the plugins here, out of the cache");
    options.text("--emit", "DIR", emit, "Write the translation to HIP here");
    options.flag("--dry-run", dry_run, "Show the commands, and run none");
    options.flag("--json", json, "Print one JSON document");
  }

  Exit run() {
    request.keeps_libraries = true;
    const compile::Project project(request);
    if (!project.python_files().empty() && compile::plan_build(project, request).products.empty())
      throw bad_input("{} needs no build; give it to `kernelgate check`",
                      compile::shown(project.python_files().front()));
    if (dry_run) {
      const compile::Build build = compile::plan_build(project, request);
      fmt::print("{}", json ? render::json_document(build) : render::command_lines(build));
      return build.exit();
    }
    if (!emit.empty()) {
      log_line(fmt::format("Wrote the translation to {}: {}", emit,
                           counted(std::ssize(compile::emit_translation(project, emit)), "file")));
    }
    compile::Build build = compile::build_project(project, request);
    if (!out.empty()) compile::copy_libraries(build, out);
    if (json) {
      fmt::print("{}", render::json_document(build));
      fmt::print(stderr, "{}", render::findings(build));
      return build.exit();
    }
    fmt::print("{}", render::product_table(build));
    if (const std::string findings = render::findings(build); !findings.empty()) fmt::print("\n{}", findings);
    if (!build.has_binding() && build.exit() != Exit::kNoVerdict) {
      fmt::print("\n{}\nNo source has a KG_KERNEL binding, so there is nothing for `check` to run yet.\n",
                 render::kernel_table(build));
    }
    return build.exit();
  }
};

[[maybe_unused]] const bool kBuildRegistered = register_command<BuildCommand>(
    "build", "Compile your own CUDA, HIP or C++ source into plugins",
    {"kernelgate build my_op", "kernelgate build csrc/norm.cu -I include --arch gfx942 --arch gfx1100",
     "kernelgate build my_op --plugin cuda --arch sm_90 --dry-run",
     "kernelgate build csrc/norm.cu --emit ported"});

}  // namespace
}  // namespace kg::cli
