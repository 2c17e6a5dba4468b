#include "flows/pr/version.hpp"

#include "flows/kernel_runs.hpp"
#include "flows/source_build.hpp"

namespace kg::flows {
namespace {

/// Records the sources that define a suite, with their headers, and tells whether there were any.
bool add_suite_files(const compile::Project& project, const config::Compilation& compilation,
                     ProjectVersion& version) {
  bool found = false;
  for (const fs::path& source : compilation.sources) {
    const translate::Closure closure = project.closure(source, compilation);
    if (!closure.mentions("KG_SUITE") && !closure.mentions("kg_suite")) continue;
    found = true;
    version.suite_defines.insert(compilation.defines.begin(), compilation.defines.end());
    for (const translate::Closure::Member& member : closure.members()) {
      const fs::path& path = member.file->path();
      version.suite_files[path.lexically_relative(project.folder()).string()] = read_file(path);
    }
  }
  return found;
}

std::vector<job::PluginChoice> plugins_to_time(const compile::Build& build, compile::BuildRequest request) {
  std::vector<job::PluginChoice> choices;
  for (const compile::Product& product : build.products) {
    if (product.status == compile::BuildStatus::kBuilt && !product.is_suite() && !product.target.simulated())
      choices.push_back(job::choose_plugins({product.library}).front());
  }
  request.only_to_time = true;
  for (const fs::path& file : build.python_files)
    std::ranges::move(python_choices(file, build.config, request), std::back_inserter(choices));
  return choices;
}

}  // namespace

ProjectVersion build_version(const fs::path& source, compile::BuildRequest request) {
  request.sources = {source.string()};
  const compile::Project project(request);
  ProjectVersion version{source, compile::build_project(project, request), units_of(project)};
  version.timed_plugins = plugins_to_time(version.build, request);
  fs::path emulated_suites;
  for (const compile::Product& product : version.build.products) {
    // A file with both a suite and kernels puts the suite in the plugin.
    const config::Compilation compilation =
        product.is_suite() ? project.suites()
                           : project.compilation(product.target.vendor, product.target.simulated());
    if (!add_suite_files(project, compilation, version)) continue;
    if (product.can_be_emulated() && emulated_suites.empty()) emulated_suites = product.library;
    if (product.status != compile::BuildStatus::kBuilt) continue;
    version.suites.push_back(product.library);
    version.has_suite_in_plugin = version.has_suite_in_plugin || !product.is_suite();
  }
  // Such a library brings a GPU runtime into every worker, so it serves only if no other has its suites.
  if (!emulated_suites.empty() && !version.has_suite_in_plugin) {
    version.suites.push_back(emulated_suites);
    version.has_suite_in_plugin = true;
  }
  return version;
}

}  // namespace kg::flows
