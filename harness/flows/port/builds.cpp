#include "flows/port/builds.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "compile/build.hpp"
#include "compile/cache.hpp"
#include "compile/dependencies.hpp"
#include "compile/gpu_targets.hpp"
#include "flows/port/compile_commands.hpp"
#include "flows/source_build.hpp"
#include "library/project_files.hpp"
#include "support/emulated_environment.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

compile::PluginTarget target_for(const std::string& arch) {
  const Backend backend = backend_of_arch(arch);
  return {.backend = backend,
          .vendor = backend == Backend::kCuda ? translate::Vendor::kNvidia : translate::Vendor::kAmd,
          .archs = {arch}};
}

/// By kernelgate's own translator.
void add_translated(const compile::BuildRequest& request, ArchBuild& build) {
  const compile::Project project(request);
  const compile::PluginTarget target = target_for(build.arch);
  const compile::LibraryPlan plan = compile::Planner(project, request).plugin(target);
  const config::Compilation compilation = project.compilation(target.vendor, false);
  for (const compile::Unit& unit : plan.recipe.units) {
    if (std::ranges::count(compilation.sources, fs::path(unit.source)) > 0)
      build.units.push_back({{unit.source, compilation.includes},
                             unit,
                             false,
                             plan.rejected,
                             plan.own_port,
                             compilation.defines});
  }
}

void add_compilation(const PortProject& project, const config::Compilation& compilation, ArchBuild& build) {
  compile::BuildRequest request = project.options;
  request.sources.assign(compilation.sources.begin(), compilation.sources.end());
  request.includes.insert(request.includes.end(), compilation.includes.begin(), compilation.includes.end());
  request.defines.insert(request.defines.end(), compilation.defines.begin(), compilation.defines.end());
  request.flags.insert(request.flags.end(), compilation.flags.begin(), compilation.flags.end());
  if (!request.sources.empty()) add_translated(request, build);
}

void add_compile_commands(const PortProject& project, const fs::path& file, ArchBuild& build) {
  std::vector<config::Compilation> groups;
  for (config::Compilation& own : read_compile_commands(file)) {
    const fs::path source = std::exchange(own.sources, {}).front();
    if (!fs::is_regular_file(source)) {
      build.untested.push_back(
          fmt::format("{} names {}, which is not here", compile::shown(file), source.string()));
      continue;
    }
    // The stand-ins take the place of PyTorch's own headers.
    std::erase_if(own.includes, [](const fs::path& folder) {
      return fs::exists(folder / "ATen") || fs::exists(folder / "torch/all.h");
    });
    const auto has_its_flags = [&](const config::Compilation& group) {
      return std::tie(group.includes, group.defines, group.flags) ==
             std::tie(own.includes, own.defines, own.flags);
    };
    const auto group = std::ranges::find_if(groups, has_its_flags);
    (group != groups.end() ? *group : groups.emplace_back(own)).sources.push_back(source);
  }
  for (const config::Compilation& group : groups) add_compilation(project, group, build);
}

/// With nothing to go by, every source is compiled, and each folder named `include` is searched.
void add_all_sources(const PortProject& project, ArchBuild& build) {
  config::Compilation all{.includes = {project.folder}};
  for (const fs::path& file : project.files) {
    if (compile::is_source_name(file) && file.extension() != ".c") all.sources.push_back(file);
    for (fs::path folder = file.parent_path(); folder != project.folder && library::is_cpp_file(file);
         folder = folder.parent_path()) {
      if (folder.filename() == "include" && std::ranges::count(all.includes, folder) == 0)
        all.includes.push_back(folder);
    }
  }
  add_compilation(project, all, build);
}

std::string run_setup_script(const fs::path& script, const std::string& arch) {
  log_line(fmt::format("port: reading {} for {}", compile::shown(script), arch));
  const ScratchFolder scratch;
  Invocation invocation{
      {python_program(), "-m", "kernelgate.extensions.commands", scratch.path() / "commands"},
      script.parent_path(),
      emulated_environment(emulated_name(arch_of_device_for(arch)))};
  invocation.environment.insert(
      {{"KERNELGATE_CACHE", compile::cache_folder()}, {"PYTHONDONTWRITEBYTECODE", "1"}});
  const Finished done = run_captured(invocation);
  if (done.code == 0) return read_file(scratch.path() / "commands");
  const std::vector<std::string> lines = split(trim(done.err), '\n');
  return json_text({{"error", lines.empty() ? fmt::format("it exits with {}", done.code) : lines.back()}});
}

/// As PyTorch builds them, with its headers and its hipify.
void add_setup_script(const PortProject& project, const fs::path& script, const std::string& identity,
                      const Memo& memo, ArchBuild& build) {
  std::vector<fs::path> inputs;
  std::ranges::copy_if(project.files, std::back_inserter(inputs), [](const fs::path& file) {
    return library::is_cpp_file(file) || is_python_file(file);
  });
  const std::string key = join({"setup", script, build.arch, identity, python_identity(),
                                compile::file_stamp(program_path()), digest_of_files(inputs)},
                               "\n");
  // The translations lie in the cache too. They may be gone, or be of another state of the sources.
  const auto is_current = [](const Json& listed) {
    const Json stamps = listed.value("stamps", Json::array());
    return std::all_of(stamps.begin(), stamps.end(), [](const Json& stamp) {
      return fs::exists(stamp["file"].get<std::string>()) &&
             read_file(stamp["file"].get<std::string>()) == stamp["text"].get<std::string>();
    });
  };
  const auto work = [&] { return run_setup_script(script, build.arch); };
  Json listed = Json::parse(memo.recall(key, work));
  if (!is_current(listed)) listed = Json::parse(Memo(true).recall(key, work));
  if (listed.contains("error")) {
    build.untested.push_back(
        fmt::format("{} could not be read: {}", compile::shown(script), listed["error"].get<std::string>()));
    return;
  }
  for (const Json& missing : listed["missing"])
    build.untested.push_back(fmt::format("{} names {}, which is not here; is a submodule missing?",
                                         compile::shown(script), compile::shown(missing.get<std::string>())));
  for (const Json& unit : listed["units"]) {
    const auto includes = unit["includes"].get<std::vector<std::string>>();
    const std::string source = unit["source"];
    compile::Words words = unit["words"];
    for (const std::string& folder : project.options.includes)
      words.push_back("-I" + fs::absolute(folder).string());
    for (const std::string& macro : project.options.defines) words.push_back("-D" + macro);
    words.insert(words.end(), project.options.flags.begin(), project.options.flags.end());
    build.units.push_back({{source, {includes.begin(), includes.end()}},
                           {source, identity + python_identity(), words, unit["input"]},
                           true});
  }
}

fs::path find_compile_commands(const fs::path& folder) {
  std::set<fs::path> folders = {folder};
  folders.insert(fs::directory_iterator(folder), fs::directory_iterator());
  for (const fs::path& place : folders) {
    if (std::error_code ignored; fs::is_regular_file(place / "compile_commands.json", ignored))
      return place / "compile_commands.json";
  }
  return {};
}

}  // namespace

ArchBuild learn_build(const PortProject& project, const std::string& arch, const Memo& memo) {
  const compile::BuildRequest& options = project.options;
  ArchBuild build{arch};
  const auto is_gpu_source = [](const fs::path& file) {
    return library::is_cpp_file(file) && read_file(file).find("__global__") != std::string::npos;
  };
  if (std::ranges::none_of(project.files, is_gpu_source)) return build;
  const std::string identity =
      backend_of_arch(arch) == Backend::kCuda
          ? compile::cuda_toolchain(compile::find_host_compiler(), options.cuda_home, {arch}).identity
          : compile::hip_toolchain(options.rocm_path, {arch}).identity;
  const fs::path commands = find_compile_commands(project.folder);
  const auto is_cpp_source = [](const fs::path& source) { return !is_python_file(source); };
  const auto& listed = project.config.common.sources;
  if (lists_sources(project.config) && (listed.empty() || std::ranges::any_of(listed, is_cpp_source))) {
    build.learnt_from = config::kFileName;
    compile::BuildRequest request = options;
    request.sources = {project.config.file};
    add_translated(request, build);
    return build;
  }
  for (const fs::path& file : project.files) {
    if (file.filename() != "setup.py" || read_file(file).find("cpp_extension") == std::string::npos) continue;
    build.learnt_from = "setup.py";
    add_setup_script(project, file, identity, memo, build);
  }
  if (!build.units.empty()) return build;
  build.learnt_from = commands.empty() ? "the files' names" : compile::shown(commands);
  if (commands.empty()) add_all_sources(project, build);
  if (!commands.empty()) add_compile_commands(project, commands, build);
  return build;
}

}  // namespace kg::flows
