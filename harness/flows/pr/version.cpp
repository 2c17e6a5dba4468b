#include "flows/pr/version.hpp"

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

}  // namespace

bool can_be_timed(const compile::Product& product) {
  return product.status == compile::BuildStatus::kBuilt && !product.is_suite() && !product.target.simulated();
}

std::vector<fs::path> ProjectVersion::timed_plugins() const {
  std::vector<fs::path> libraries;
  for (const compile::Product& product : build.products) {
    if (can_be_timed(product)) libraries.push_back(product.library);
  }
  return libraries;
}

ProjectVersion build_version(const fs::path& source, compile::BuildRequest request) {
  request.sources = {source.string()};
  const compile::Project project(request);
  ProjectVersion version{source, compile::build_project(project, request)};
  fs::path emulated_suites;
  for (const compile::Product& product : version.build.products) {
    // A file with both a suite and kernels puts the suite in the plugin.
    const config::Compilation compilation =
        product.is_suite() ? project.suites()
                           : project.compilation(product.target.vendor, product.target.simulated());
    if (!add_suite_files(project, compilation, version)) continue;
    if (product.can_be_emulated()) emulated_suites = product.library;
    if (product.status != compile::BuildStatus::kBuilt) continue;
    version.suites.push_back(product.library);
    version.has_suite_in_plugin = version.has_suite_in_plugin || !product.is_suite();
  }
  // Such a library brings HIP's runtime into every worker, so it serves only if no other has its suites.
  if (!emulated_suites.empty() && !version.has_suite_in_plugin) {
    version.suites.push_back(emulated_suites);
    version.has_suite_in_plugin = true;
  }
  return version;
}

}  // namespace kg::flows
