#include "flows/source_build.hpp"

#include <algorithm>

#include "compile/gpu_targets.hpp"
#include "compile/python_targets.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

using compile::Product;
using compile::Words;

/// The words that build one backend's plugins again.
Words words_for(const compile::BuildRequest& request, const std::string& backend, const Words& archs) {
  Words words = request.sources;
  const auto add = [&](const char* option, const Words& values) {
    for (const std::string& value : values) {
      if (!value.empty()) words.insert(words.end(), {option, value});
    }
  };
  add("--plugin", {backend});
  add("--arch", archs);
  add("--config", {request.config});
  add("-I", request.includes);
  add("-D", request.defines);
  for (const std::string& flag : request.flags) words.push_back("--flag=" + flag);
  if (request.no_translation) words.emplace_back("--no-translate");
  add("--cuda-home", {request.cuda_home});
  add("--rocm-path", {request.rocm_path});
  return words;
}

/// A line each, so that the gate can tell a new error from those that the base has too.
std::string every_error(const Product& product) {
  Words lines;
  for (const translate::Remark& error : product.errors)
    lines.push_back(error.where.empty() ? error.what : compile::shown(error.where) + ": " + error.what);
  return lines.empty() ? product.reason : join(lines, "\n");
}

/// How what was compiled differs from the user's source.
std::vector<results::Caveat> source_changes(const compile::LibraryPlan& plan) {
  std::vector<results::Caveat> caveats;
  if (plan.translated) caveats.push_back({results::CaveatKind::kTranslated, "as translated"});
  if (!plan.replacements.empty()) caveats.push_back({results::CaveatKind::kReplaced, plan.replacements});
  return caveats;
}

std::vector<results::Caveat> rejected_lines(const Product& product) {
  std::vector<results::Caveat> caveats;
  caveats.reserve(product.plan.rejected.size());
  for (const translate::Remark& line : product.plan.rejected)
    caveats.push_back({results::CaveatKind::kRejectedLine, compile::shown(line.where) + ": " + line.what});
  return caveats;
}

/// A lone kernel file brings along the suites that lie beside it, and need not serve them all.
bool asks_for_every_suite(const compile::BuildRequest& request, const compile::Project& project) {
  const std::string first = request.sources.empty() ? "" : request.sources.front();
  if (!compile::is_source_name(first) && !is_python_file(first)) return true;
  return std::ranges::all_of(project.suites().sources, [&](const fs::path& suite) {
    return std::ranges::any_of(request.sources,
                               [&](const auto& named) { return fs::equivalent(named, suite); });
  });
}

/// A row for each kernel and each arch on which it will not run.
void add_rows(const compile::BuildRequest& request, const compile::Build& built, const Product& product,
              job::Compiled& compiled) {
  const compile::PluginTarget& target = product.target;
  const bool failed = product.status == compile::BuildStatus::kFailed;
  const bool skipped = product.status == compile::BuildStatus::kSkipped;
  Words archs = failed || skipped ? target.archs : target.absent;
  if (failed && archs.empty()) archs = {compile::processor()};
  auto kernels = product.plan.bound;
  if (kernels.empty()) kernels.emplace(built.name, "");
  std::vector<results::Caveat> caveats = source_changes(product.plan);
  std::ranges::move(rejected_lines(product), std::back_inserter(caveats));
  for (const std::string& arch : archs) {
    for (const auto& [op, variant] : kernels) {
      results::CheckRow& row = compiled.rows.emplace_back();
      row.common = {.backend = target.backend_name(),
                    .device = target.simulated() ? arch : "",
                    .arch = arch,
                    .op = op,
                    .variant = target.branch.empty() ? variant : variant + "@" + target.variant_suffix(),
                    .case_name = std::string(results::kCompileCase)};
      row.status = failed    ? results::Status::kFail
                   : skipped ? results::Status::kSkipped
                             : results::Status::kCompiledOnly;
      row.reason = failed ? every_error(product) : skipped ? product.reason : product.plan.note;
      row.compiler = product.plan.compiler;
      if (product.left_to_emulator) row.cause = results::SkipCause::kEmulated;
      if (!skipped) row.caveats = results::caveat_cell(caveats);
      if (!failed) continue;
      row.check = to_text(results::CheckKind::kCompile);
      row.replay =
          "kernelgate build " +
          shell_line(words_for(
              request, target.backend_name(),
              target.vendor == translate::Vendor::kNone || target.simulated() ? Words{} : Words{arch}));
    }
  }
}

/// The product as a plugin of the job, on its own backend or on the emulator.
job::PluginChoice choice_for(const compile::BuildRequest& request, const compile::Build& built,
                             const Product& product, bool emulated, const Words& suites) {
  const compile::PluginTarget& target = product.target;
  const std::string backend = emulated ? to_text(Backend::kEmu) : target.backend_name();
  Words replay = words_for(request, backend, target.simulated() ? Words{} : request.archs);
  for (const std::string& suite : suites) replay.insert(replay.end(), {"--suite", suite});
  Words devices;
  std::ranges::transform(target.emulated, std::back_inserter(devices), arch_that_emulates);
  const job::PluginChoice choice{
      .name = fmt::format("{} for {}", built.name, emulated ? backend : target.title()),
      .path = product.library,
      .named = true,
      .replay = replay,
      .rejected_lines = rejected_lines(product),
      .source_changes = source_changes(product.plan),
      .twin = product.twin,
      .emulated_archs = devices,
      .same_source_as = target.same_source_as};
  return emulated ? choice.on_emulator() : choice;
}

void add_python_files(const compile::BuildRequest& request, const compile::Build& built,
                      job::JobRequest& settings) {
  job::Selection& selection = settings.selection;
  const bool has_other_plugins = !selection.plugins.empty();
  if (has_other_plugins) add_python_suites(built.python_files, selection);
  for (const fs::path& file : built.python_files) {
    const std::vector<job::PluginChoice> choices = python_choices(file, built.config, request);
    selection.plugins.insert(selection.plugins.end(), choices.begin(), choices.end());
    if (!choices.empty() || has_other_plugins) continue;
    settings.compiled.untested.push_back(fmt::format("{}: {}", compile::shown(file),
                                                     request.only_to_time
                                                         ? "there is no GPU here to time it on"
                                                         : "a kernel in Python does not run on sim"));
  }
}

}  // namespace

std::vector<job::PluginChoice> python_choices(const fs::path& file, const config::Config& config,
                                              const compile::BuildRequest& request) {
  std::vector<job::PluginChoice> choices;
  for (const auto& [backend, arch] : compile::choose_python_targets(config, request)) {
    const std::string device = arch.empty() ? "" : emulated_name(arch);
    choices.push_back(
        {.name = fmt::format("{} for {}", compile::shown(file), arch.empty() ? to_text(backend) : device),
         .path = file,
         .named = true,
         .replay = words_for(request, to_text(arch.empty() ? backend : Backend::kEmu), {}),
         .source_changes = std::vector<results::Caveat>(),
         .emulated = !arch.empty(),
         .python = worker::PythonSetup{to_text(backend), device, request.head_tree, request.own_tree,
                                       request.mutant.original, request.mutant.edited}});
  }
  return choices;
}

void add_python_suites(const std::vector<fs::path>& files, job::Selection& selection) {
  selection.suites.insert(selection.suites.begin(), files.begin(), files.end());
}

bool lists_sources(const config::Config& config) {
  return !config.common.sources.empty() || !config.tvm_functions.empty() ||
         std::ranges::any_of(config.per_backend,
                             [](const auto& entry) { return !entry.second.sources.empty(); });
}

void add_sources(const compile::BuildRequest& request, job::JobRequest& settings) {
  const compile::Project project(request);
  settings.compiled.build = std::make_shared<compile::Build>(compile::build_project(project, request));
  const compile::Build& built = *settings.compiled.build;
  job::Selection& selection = settings.selection;
  job::Compiled& compiled = settings.compiled;
  if (request.config.empty() && !built.config.file.empty()) selection.config = built.config;
  compiled.exit = built.exit();

  const Words given_suites = selection.suites;
  for (const Product& product : built.products) {
    const compile::PluginTarget& target = product.target;
    if (product.status == compile::BuildStatus::kSkipped && target.declared) {
      compiled.untested.push_back(fmt::format("{} was not built: {}", product.title(), product.reason));
    }
    if (!product.library.empty() && asks_for_every_suite(request, project))
      compiled.own_libraries.push_back(product.library);
    if (product.is_suite()) {
      if (product.library.empty()) compiled.exit = worst(compiled.exit, Exit::kNoVerdict);
      if (!product.library.empty()) selection.suites.push_back(product.library);
      continue;
    }
    add_rows(request, built, product, compiled);
    if (product.left_to_emulator) {
      compiled.needs_emulator.push_back(
          fmt::format("{} was not built, and the emulator ran nothing in its place", product.title()));
    }
    if (product.status == compile::BuildStatus::kBuilt)
      selection.plugins.push_back(choice_for(request, built, product, false, given_suites));
    if (!product.can_be_emulated()) continue;
    selection.plugins.push_back(choice_for(request, built, product, true, given_suites));
    if (request.devices.empty() && compile::names_emulator(project, request)) {
      compiled.needs_emulator.push_back(
          fmt::format("the emulator ran nothing for {}; `kernelgate devices` lists its archs",
                      join(target.emulated, ", ")));
    }
  }

  add_python_files(request, built, settings);
  const auto is_suite = [](const Product& product) { return product.is_suite(); };
  if (std::ranges::any_of(built.products, [](const Product& product) {
        return product.is_suite() && product.library.empty();
      })) {
    selection.plugins
        .clear();  // A bundled suite of the same name must not stand in for one that failed to build.
  } else if (!built.products.empty() && std::ranges::all_of(built.products, is_suite) &&
             selection.plugins.empty()) {
    Words names;
    for (const Backend backend : request.backends) names.push_back(to_text(backend));
    selection.plugins = job::choose_plugins(names);
    job::narrow_bundled_emulation(selection.plugins, request.emulation, request.archs);
  } else if (!built.has_binding() && built.python_files.empty() && compiled.exit == Exit::kPassed &&
             !built.products.empty()) {
    compiled.untested.emplace_back(
        "no source has a KG_KERNEL binding that calls its kernels; `kernelgate new` writes one to start "
        "from");
  }
}

}  // namespace kg::flows
