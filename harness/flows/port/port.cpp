#include "flows/port/port.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <kernelgate/parallel.hpp>

#include "compile/gpu_targets.hpp"
#include "flows/port/evidence.hpp"
#include "flows/port/state_files.hpp"
#include "library/project_files.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"
#include "verdict/verdict.hpp"

namespace kg::flows {
namespace {

using CodeOfUnits = std::map<const PortUnit*, DeviceCode>;

std::deque<ArchBuild> learn_builds(const PortProject& project, const Memo& memo, PortResults& port) {
  compile::Archs archs = compile::declared_archs(project.config, project.options);
  const bool is_guess = archs.empty();
  if (is_guess) archs = {default_emulated_archs(Backend::kCuda), default_emulated_archs(Backend::kHip)};
  std::ranges::copy(archs.cuda, std::back_inserter(archs.hip));
  std::deque<ArchBuild> builds;
  for (const std::string& arch : archs.hip) {
    try {
      const ArchBuild& build = builds.emplace_back(learn_build(project, arch, memo));
      port.archs.push_back(arch);
      std::ranges::copy(build.untested, std::back_inserter(port.untested));
      if (!build.learnt_from.empty())
        port.notes.push_back("The sources and their flags are from " + build.learnt_from + ".");
    } catch (const Error& error) {
      if (error.code() != Exit::kNoVerdict) throw;
      (is_guess && backend_of_arch(arch) == Backend::kCuda ? port.notes : port.untested)
          .push_back(fmt::format("{} is left out: {}", arch, error.what()));
    }
  }
  return builds;
}

/// The kernels of one file stay together, so that each shard compiles few sources.
std::set<fs::path> files_of_shard(const library::SourceIndex& index, const PortResults& port,
                                  table::Shard shard) {
  std::set<std::string> names;
  for (const library::SourceKernel& kernel : index.kernels()) names.insert(port.path_of(kernel.file));
  const std::vector<std::string> listed(names.begin(), names.end());
  const std::vector<int> shards = job::deal("port", listed, shard.count);
  std::set<fs::path> files;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (shards[i] == shard.index) files.insert((port.folder / listed[i]).lexically_normal());
  }
  return files;
}

CodeOfUnits compile_all(const std::deque<ArchBuild>& builds, const library::SourceIndex& index,
                        const std::set<fs::path>& wanted, bool is_whole, const Memo& memo) {
  struct Task {
    const PortUnit* unit;
    const std::string* arch;
    const std::vector<fs::path>* files;
  };
  std::vector<Task> tasks;
  CodeOfUnits code;
  for (const ArchBuild& build : builds) {
    for (const PortUnit& unit : build.units) {
      const std::vector<fs::path>& files = index.files_of(unit.source.source);
      const auto matters = [&](const fs::path& file) {
        return wanted.contains(file) || index.file(file).mentions("KG_KERNEL") ||
               (is_whole && index.file(file).mentions("__global__"));
      };
      if (std::ranges::none_of(files, matters)) continue;
      tasks.push_back({&unit, &build.arch, &files});
      code[&unit];
    }
  }
  Progress progress("compile", std::ssize(tasks));
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = 0; (i = next++) < tasks.size();) {
      const auto [unit, arch, files] = tasks[i];
      code.at(unit) = compile_device_code(unit->unit, *arch, *files, memo);
      progress.step(fmt::format("{} for {}", unit->source.source.filename().string(), *arch));
    }
  };
  std::vector<std::future<void>> threads(
      std::max<std::int64_t>(parse_integer(environment("MAX_JOBS")).value_or(host_cores()), 1));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return code;
}

void apply_run(const KernelRun* run, PortedKernel& ported) {
  if (run == nullptr) return;
  ported.state = run->failure.empty() ? PortedKernel::State::kPasses : PortedKernel::State::kFails;
  ported.reason = run->failure;
  ported.blockers.clear();
  if (run->is_fallback)
    ported.flags.insert(
        {"fallback", {ported.file, ported.line, ported.name + " is declared a fallback on this arch"}});
}

/// The library has then done the work some other way.
void flag_kernels_that_tests_pass_over(const std::set<std::string>& tested_archs, PortResults& port) {
  for (PortedKernel& ported : port.kernels) {
    if (ported.state > PortedKernel::State::kCompiles || !tested_archs.contains(ported.arch)) continue;
    const auto other = std::ranges::find_if(port.kernels, [&](const PortedKernel& one) {
      return one.state == PortedKernel::State::kPasses && one.line == ported.line &&
             one.file == ported.file && backend_of_arch(one.arch) == Backend::kCuda;
    });
    if (other != port.kernels.end() && backend_of_arch(ported.arch) == Backend::kHip)
      ported.flags.insert(
          {"fallback",
           {ported.file, ported.line,
            fmt::format("{} runs on {}, and here the tests pass without it", ported.name, other->arch)}});
  }
}

std::vector<PortBlocker> rank_blockers(const library::SourceIndex& index,
                                       const std::vector<PortedKernel>& kernels) {
  std::map<std::pair<fs::path, int>, std::pair<PortBlocker, std::set<std::pair<fs::path, int>>>> by_line;
  for (const PortedKernel& kernel : kernels) {
    for (const library::LineRemark& line : kernel.blockers) {
      auto& [blocker, held_up] =
          by_line.try_emplace({line.file, line.line}, PortBlocker{line}, std::set<std::pair<fs::path, int>>())
              .first->second;
      blocker.archs.insert(kernel.arch);
      held_up.emplace(kernel.file, kernel.line);
      blocker.kernels = std::ssize(held_up);
      if (blocker.counterpart.empty() && backend_of_arch(kernel.arch) == Backend::kHip)
        blocker.counterpart = library::amd_counterpart(index, line);
    }
  }
  std::vector<PortBlocker> blockers;
  blockers.reserve(by_line.size());
  for (auto& [line, entry] : by_line) blockers.push_back(std::move(entry.first));
  std::ranges::stable_sort(blockers, std::greater(), &PortBlocker::kernels);
  return blockers;
}

void drop_repeats(std::vector<std::string>& sentences) {
  std::set<std::string> seen;
  std::erase_if(sentences, [&](const std::string& sentence) { return !seen.insert(sentence).second; });
}

}  // namespace

std::string_view to_text(PortedKernel::State state) {
  constexpr std::array kNames = {"blocked", "compiles", "passes", "fails"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string PortResults::path_of(const fs::path& file) const {
  const fs::path relative = file.lexically_relative(folder);
  return relative.empty() || *relative.begin() == ".." ? file : relative;
}

std::string PortResults::place(const fs::path& file, int line) const {
  return file.empty() ? "no line" : fmt::format("{}:{}", path_of(file), line);
}

Exit PortResults::exit_code() const {
  const auto is_held_against_it = [](const PortedKernel& kernel) {
    return kernel.state == PortedKernel::State::kFails || !kernel.blockers.empty();
  };
  return verdict::decide(std::ranges::any_of(kernels, is_held_against_it), untested);
}

PortResults run_port(const PortRequest& request) {
  if (!fs::is_directory(request.folder)) throw bad_input("{} is not a folder", request.folder.string());
  const fs::path folder = fs::canonical(request.folder);
  const PortProject project{folder, library::project_files(folder),
                            config::load_for(request.options.config, folder), request.options};
  const Memo memo(request.is_fresh);
  PortResults port{
      folder, request.shard.count > 0 ? fmt::format("{}/{}", request.shard.index, request.shard.count) : ""};
  const std::deque<ArchBuild> builds = learn_builds(project, memo, port);
  std::vector<library::SourceUnit> units;
  for (const ArchBuild& build : builds) {
    for (const PortUnit& unit : build.units) {
      if (std::ranges::count(units, unit.source.source, &library::SourceUnit::source) == 0)
        units.push_back(unit.source);
    }
  }
  const library::SourceIndex index(project.files, units);
  const std::set<fs::path> wanted = files_of_shard(index, port, request.shard);
  const bool takes_the_rest = request.shard.index <= 1;
  const CodeOfUnits code = compile_all(builds, index, wanted, request.shard.count == 0, memo);

  std::set<std::string> tested_archs;
  for (const ArchBuild& build : builds) {
    const ArchStates states(port, index, build, code);
    const PortEvidence evidence = request.runs_kernels && !wanted.empty()
                                      ? gather_evidence(request, project, index, build, states, memo)
                                      : PortEvidence();
    if (evidence.has_tests) tested_archs.insert(build.arch);
    for (const std::string& reason : evidence.untested)
      port.untested.push_back(fmt::format("on {}, {}", build.arch, reason));
    std::ranges::copy(states.own_gaps(), std::back_inserter(port.untested));
    for (std::size_t number = 0; number < index.kernels().size(); ++number) {
      if (wanted.contains(index.kernels()[number].file))
        apply_run(telling_run(evidence.runs, number),
                  port.kernels.emplace_back(states.state_of(index.kernels()[number])));
    }
    for (PortedKernel& kernel : states.generated_kernels()) {
      if (wanted.contains(kernel.file) || takes_the_rest) port.kernels.push_back(std::move(kernel));
    }
    const auto unrun = std::ranges::count_if(port.kernels, [&](const PortedKernel& one) {
      return one.arch == build.arch && one.state <= PortedKernel::State::kCompiles;
    });
    if (unrun > 0)
      port.untested.push_back(fmt::format("on {}, {} never ran", build.arch, counted(unrun, "kernel")));
  }
  if (index.kernels().empty() && port.kernels.empty())
    port.untested.push_back(
        fmt::format("{} has no __global__ function and no Triton kernel", request.folder.string()));
  flag_kernels_that_tests_pass_over(tested_archs, port);
  port.blockers = rank_blockers(index, port.kernels);
  drop_repeats(port.untested);
  drop_repeats(port.notes);
  port.files = publish_states(request.out, port);
  return port;
}

}  // namespace kg::flows
