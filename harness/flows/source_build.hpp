// The step before a job that was given source files: building them.
#pragma once

#include "compile/project.hpp"
#include "job/request.hpp"

namespace kg::flows {

/// Builds the sources, and makes their plugins, suites and kernelgate.toml those of the job. What could
/// only be compiled, or not even that, goes to `settings.compiled`.
void add_sources(const compile::BuildRequest& request, job::JobRequest& settings);

/// Whether a kernelgate.toml says what to build, so that a command needs no source.
bool lists_sources(const config::Config& config);

/// A plugin for each place where the kernels of a Python file are to run.
std::vector<job::PluginChoice> python_choices(const fs::path& file, const config::Config& config,
                                              const compile::BuildRequest& request);

/// Lets the job's other plugins use the ops of these files, before any others of the same names.
void add_python_suites(const std::vector<fs::path>& files, job::Selection& selection);

}  // namespace kg::flows
