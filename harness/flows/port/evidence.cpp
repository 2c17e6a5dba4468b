#include "flows/port/evidence.hpp"

#include <algorithm>

#include "compile/dependencies.hpp"
#include "flows/source_build.hpp"
#include "library/project_files.hpp"
#include "support/progress.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

bool is_test_file(const fs::path& file) {
  const std::string name = file.filename();
  return glob_match("test_*.py", name) || glob_match("*_test.py", name);
}

bool declares_python_ops(const fs::path& file) {
  if (!is_python_file(file) || is_test_file(file)) return false;
  const std::string text = read_file(file);
  return text.find("kernelgate") != text.npos &&
         (text.find(".kernel(") != text.npos || text.find(".kernel\n") != text.npos);
}

/// The sources of each binding that has all that it needs compiled, so that one blocked file does not keep
/// the others from running.
compile::BuildRequest request_for_ops(const PortProject& project, const library::SourceIndex& index,
                                      const ArchBuild& build, const ArchStates& states) {
  std::set<fs::path> sources, includes;
  std::set<std::string> defines;
  for (const std::string& binding : index.bindings()) {
    const library::Reach reach = index.reach_of_binding(binding);
    std::vector<const PortUnit*> needed;
    for (const PortUnit& unit : build.units) {
      const auto& files = index.files_of(unit.source.source);
      const auto is_its_own = [&](const library::Declaration* declared) {
        return declared->file == unit.source.source ||
               (declared->effect == library::Declaration::Effect::kBinding &&
                std::ranges::count(files, declared->file) > 0);
      };
      if (std::ranges::any_of(reach, is_its_own)) needed.push_back(&unit);
    }
    if (!std::ranges::all_of(needed,
                             [&](const PortUnit* unit) { return states.compiles(unit->source.source); }))
      continue;
    for (const PortUnit* unit : needed) {
      sources.insert(unit->source.source);
      includes.insert(unit->source.includes.begin(), unit->source.includes.end());
      defines.insert(unit->defines.begin(), unit->defines.end());
    }
  }
  const bool has_bindings = !sources.empty();
  for (const fs::path& file : project.files) {
    const bool is_suite = has_bindings && compile::is_source_name(file) &&
                          index.file(file).mentions("KG_SUITE") && !index.file(file).mentions("KG_KERNEL");
    if (is_suite || declares_python_ops(file)) sources.insert(file);
  }
  compile::BuildRequest request = project.options;
  request.sources.assign(sources.begin(), sources.end());
  if (!project.config.tvm_functions.empty()) request.sources = {project.config.file};
  request.config = project.config.file;
  request.includes.insert(request.includes.end(), includes.begin(), includes.end());
  request.defines.insert(request.defines.end(), defines.begin(), defines.end());
  request.archs = {build.arch};
  request.backends = {Backend::kEmu};
  return request;
}

void check_ops(const compile::BuildRequest& sources, const PortRequest& request, const PortProject& project,
               const library::SourceIndex& index, PortEvidence& found) {
  log_line("port: checking the ops on " + emulated_name(sources.archs.front()));
  job::JobRequest job{.out = request.out};
  job.selection.config = project.config;
  add_sources(sources, job);
  const FinishedJob finished = run_job({JobKind::kCheckAndCount, std::move(job)});
  if (finished.write_error) std::rethrow_exception(finished.write_error);
  found.runs = kernel_runs(index, finished);
  found.untested = finished.found.untested.all();
  const bool is_explained =
      std::ranges::any_of(found.runs, [](const KernelRun& run) { return !run.failure.empty(); });
  if (finished.exit_code() == Exit::kFailed && !is_explained)
    found.untested.emplace_back("the ops fail outside any kernel; `kernelgate check` shows how");
}

void run_tests(const PortRequest& request, const PortProject& project, const library::SourceIndex& index,
               const std::string& arch, PortEvidence& found) {
  std::vector<std::string> words = {"-q", "--tb=no", "-rN", "--continue-on-collection-errors"};
  words.insert(words.end(), request.pytest_words.begin(), request.pytest_words.end());
  ExecRequest tests = pytest_in(project.folder, arch, words);
  tests.out = request.out;
  tests.config = project.config;
  tests.environment = {{"PYTHONDONTWRITEBYTECODE", "1"}};
  log_line("port: running the tests on " + tests.device);
  const ExecResults tested = run_exec(tests);
  std::ranges::move(kernel_runs(index, tested), std::back_inserter(found.runs));
  found.has_tests = !tested.program.tests.empty() && tested.exit_code() == Exit::kPassed;
  if (tested.command_failed())
    found.untested.push_back(
        fmt::format("not all the tests could start: {}; `pytest --kernelgate={}` shows why",
                    tested.command_ending(), tested.device));
  const auto count = [&](const auto& holds) { return std::ranges::count_if(tested.program.tests, holds); };
  if (const auto undecided =
          count([](const TestRecord& test) { return test.status() == results::Status::kUnsupported; }))
    found.untested.push_back(counted(undecided, "test") + " had no verdict");
  if (const auto early =
          count([](const TestRecord& test) { return is_failure(test.status()) && test.kernels.empty(); }))
    found.untested.push_back(counted(early, "test") + " failed before any launch");
}

}  // namespace

PortEvidence gather_evidence(const PortRequest& request, const PortProject& project,
                             const library::SourceIndex& index, const ArchBuild& build,
                             const ArchStates& states, const Memo& memo) {
  const compile::BuildRequest ops = request_for_ops(project, index, build, states);
  const bool has_tests = std::ranges::any_of(project.files, is_test_file);
  if (ops.sources.empty() && !has_tests) return {};
  std::vector<fs::path> inputs = project.config.kept_cases;
  for (const config::ShapesFile& shapes : project.config.shapes) inputs.push_back(shapes.file);
  std::ranges::copy(project.config.known_failure_files, std::back_inserter(inputs));
  if (!project.config.file.empty()) inputs.push_back(project.config.file);
  std::ranges::copy_if(project.files, std::back_inserter(inputs), [](const fs::path& file) {
    return library::is_cpp_file(file) || is_python_file(file) || file.extension() == ".toml" ||
           file.extension() == ".ini" || file.extension() == ".cfg";
  });
  std::string key = join({"evidence", build.arch, digest_of_files(inputs), python_identity(),
                          compile::file_stamp(program_path()), compile::file_stamp(emulator_library()),
                          shell_line(request.pytest_words), shell_line(ops.sources)},
                         "\n");
  for (const PortUnit& unit : build.units)
    key += unit.unit.key() + digest_of_files(index.files_of(unit.source.source));
  return wire::decoded<PortEvidence>(memo.recall(key, [&] {
    PortEvidence found;
    if (!ops.sources.empty()) check_ops(ops, request, project, index, found);
    if (has_tests) run_tests(request, project, index, build.arch, found);
    return wire::encoded(found);
  }));
}

}  // namespace kg::flows
