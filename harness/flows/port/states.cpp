#include "flows/port/states.hpp"

#include <algorithm>

#include "binary/names.hpp"
#include "compile/diagnostics.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

using library::LineRemark;
using PortState = PortedKernel::State;

constexpr std::string_view kBeyondStandIns = " (it is beyond kernelgate's PyTorch stand-ins)";

/// kernelgate never has the vendors' closed libraries, and gives PyTorch's headers empty ones.
bool is_about_closed_library(const std::string& error, bool is_amd) {
  const std::string lower = lower_case(error.substr(0, error.find("; did you mean")));
  return std::ranges::any_of(std::array{"blas", "sparse", "solver"}, [&](const char* name) {
    return lower.find((is_amd ? "hip" : "cu") + std::string(name)) != lower.npos;
  });
}

template <class T>
void add_once(std::vector<T>& all, const T& one) {
  if (std::ranges::count(all, one) == 0) all.push_back(one);
}

}  // namespace

ArchStates::ArchStates(const PortResults& port, const library::SourceIndex& index, const ArchBuild& build,
                       const std::map<const PortUnit*, DeviceCode>& code)
    : port_(port), index_(index), build_(build) {
  for (const PortUnit& unit : build.units) {
    if (code.contains(&unit)) units_.push_back(read_unit(unit, code.at(&unit)));
  }
}

ArchStates::CompiledUnit ArchStates::read_unit(const PortUnit& unit, const DeviceCode& code) {
  CompiledUnit read{&unit, &code};
  const std::vector<fs::path>& files = index_.files_of(unit.source.source);
  const std::set<std::string> own(files.begin(), files.end());
  for (const inspect::ListedKernel& kernel : code.kernels)
    read.instances.emplace(binary::unqualified_name(kernel.symbol), &kernel);
  if (!code.refused_flags.empty())
    own_gaps_.insert(fmt::format("the compiler for {} refuses the build's flags {}, so they were left out",
                                 build_.arch, join(code.refused_flags, " ")));
  std::set<translate::Remark> rejected = compile::ported_lines_in(code.log, own);
  rejected.insert(unit.rejected.begin(), unit.rejected.end());
  for (const translate::Remark& line : rejected) {
    const LineRemark remark =
        library::remark_at(line.where, "ROCm rejects it as it is written: " + line.what);
    if (own.contains(remark.file))
      (unit.own_port.contains(remark.file) ? read.errors : read.rejected).push_back(remark);
  }
  if (code.compiles) return read;
  if (const std::string header = compile::lacking(code.log, !is_amd()); !header.empty())
    read.gap = "the compiler is installed without " + header;
  for (translate::Remark error :
       read.gap.empty() ? compile::errors_in(code.log, own) : std::vector<translate::Remark>()) {
    if (unit.has_real_pytorch && error.what.ends_with(kBeyondStandIns))
      error.what.resize(error.what.size() - kBeyondStandIns.size());
    const LineRemark remark = library::remark_at(error.where, error.what);
    if (error.what.ends_with(kBeyondStandIns) ||
        (unit.has_real_pytorch && is_about_closed_library(error.what, is_amd()))) {
      if (read.gap.empty())
        read.gap = fmt::format("kernelgate lacks a header for {}: {}", port_.place(remark.file, remark.line),
                               remark.what);
    } else {
      add_once(read.errors, is_amd() ? library::as_blocker(index_, remark) : remark);
    }
  }
  if (read.compiles()) read.errors.push_back({unit.source.source, 1, "it does not compile"});
  if (read.errors.empty())
    own_gaps_.insert(fmt::format("{} was not compiled for {}: {}", port_.path_of(unit.source.source),
                                 build_.arch, read.gap));
  return read;
}

std::vector<const ArchStates::CompiledUnit*> ArchStates::units_with(const fs::path& file) const {
  std::vector<const CompiledUnit*> found;
  for (const CompiledUnit& unit : units_) {
    if (std::ranges::count(index_.files_of(unit.unit->source.source), file.native(), &fs::path::native) > 0)
      found.push_back(&unit);
  }
  return found;
}

bool ArchStates::compiles(const fs::path& source) const {
  return std::ranges::none_of(units_, [&](const CompiledUnit& unit) {
    return unit.unit->source.source == source && !unit.compiles();
  });
}

/// The lines of the kernel's own code come first. With none, it is held up by whatever stops its file.
void ArchStates::block(const std::vector<const CompiledUnit*>& failed, const library::Reach& reach,
                       PortedKernel& ported) const {
  ported.state = PortState::kBlocked;
  for (const CompiledUnit* unit : failed) {
    for (const LineRemark& error : unit->errors) {
      if (holds_line(reach, error.file, error.line)) add_once(ported.blockers, error);
    }
  }
  // A compiler stops before it reads the assembly, and at once if a header is missing.
  for (const LineRemark& line :
       is_amd() ? library::code_only_for_nvidia(index_, reach) : std::vector<LineRemark>())
    add_once(ported.blockers, line);
  const bool has_own_lines = !ported.blockers.empty();
  const CompiledUnit* nearest =
      std::ranges::min(failed, {}, [](const CompiledUnit* unit) { return unit->errors.size(); });
  for (const LineRemark& error : nearest->errors) {
    const bool stops_every_kernel =
        error.what.find("header") != error.what.npos || error.what.starts_with("ROCm has no ");
    if (!has_own_lines || stops_every_kernel) add_once(ported.blockers, error);
  }
  if (ported.blockers.empty()) {
    ported.reason = nearest->gap;
    return;
  }
  const LineRemark& first = ported.blockers.front();
  ported.reason = fmt::format(
      "{}{}: {}", has_own_lines ? "" : port_.path_of(nearest->unit->source.source) + " does not compile: ",
      port_.place(first.file, first.line), first.what);
  if (ported.blockers.size() > 1) ported.reason += fmt::format(", and {} more", ported.blockers.size() - 1);
}

void ArchStates::add_flags(const std::vector<const inspect::ListedKernel*>& instances,
                           const library::Reach& reach, PortedKernel& ported) const {
  const auto flag = [&](const char* kind, const std::string& what, const auto& holds) {
    const std::int64_t count = std::ranges::count_if(instances, holds);
    const std::string which =
        instances.size() > 1 ? fmt::format(" ({} of {} instances)", count, instances.size()) : "";
    if (count > 0) ported.flags.insert({kind, {ported.file, ported.line, ported.name + " " + what + which}});
  };
  using Listed = const inspect::ListedKernel*;
  flag("trap", "cannot get past a trap or a failed assertion", [](Listed one) { return one->only_traps; });
  flag("fallback", "stores nothing on this arch",
       [](Listed one) { return !one->stores && !one->only_traps; });
  const Listed worst = std::ranges::max(instances, {}, &inspect::ListedKernel::spills);
  flag("spills", fmt::format("spills up to {} {}", worst->spills, is_amd() ? "registers" : "times"),
       [](Listed one) { return one->spills > 0; });
  if (is_amd() && std::ranges::none_of(instances, &inspect::ListedKernel::uses_matrix_cores) &&
      library::uses_tensor_cores(index_, reach))
    flag("fallback", "has code for tensor cores, and uses no matrix cores here",
         [](Listed one) { return one->stores; });
}

PortedKernel ArchStates::state_of(const library::SourceKernel& kernel) const {
  PortedKernel ported{kernel.name, kernel.file, kernel.line, build_.arch};
  const library::Reach reach = index_.reach_of(kernel);
  if (kernel.is_triton) {
    ported.reason = "Triton compiles it at its first launch, and nothing launched it";
    if (is_amd()) ported.blockers = library::code_only_for_nvidia(index_, reach);
    if (ported.blockers.empty()) return ported;
    ported.state = PortState::kBlocked;
    ported.reason =
        port_.place(ported.blockers[0].file, ported.blockers[0].line) + ": " + ported.blockers[0].what;
    return ported;
  }
  if (build_.arch.starts_with("gfx9")) {
    for (const LineRemark& line : library::lines_for_32_lanes(index_, reach))
      ported.flags.insert({"lanes", line});
  }
  const std::vector<const CompiledUnit*> units = units_with(kernel.file);
  std::vector<const CompiledUnit*> failed;
  std::vector<const inspect::ListedKernel*> instances;
  bool has_own_error = false;
  for (const CompiledUnit* unit : units) {
    const auto is_its_own = [&](const LineRemark& line) { return holds_line(reach, line.file, line.line); };
    if (!unit->compiles()) failed.push_back(unit);
    has_own_error = has_own_error || std::ranges::any_of(unit->errors, is_its_own);
    for (const LineRemark& line : unit->rejected) {
      if (is_its_own(line) && unit->compiles()) ported.flags.insert({"rejected", line});
    }
    for (auto [instance, end] = unit->instances.equal_range(kernel.name); unit->compiles() && instance != end;
         ++instance)
      instances.push_back(instance->second);
  }
  if (has_own_error || (instances.empty() && !failed.empty())) {
    block(failed, reach, ported);
  } else if (instances.empty()) {
    ported.state = PortState::kBlocked;
    ported.reason = fmt::format(
        "{}: {}", port_.place(kernel.file, kernel.line),
        units.empty() ? "no source of the build includes it"
                      : "the build makes no code of it, since nothing uses it or an #if leaves it out");
  } else {
    ported.reason = "nothing ran it";
    add_flags(instances, reach, ported);
  }
  return ported;
}

std::vector<PortedKernel> ArchStates::generated_kernels() const {
  std::map<std::string, PortedKernel> found;
  for (const CompiledUnit& unit : units_) {
    for (const auto& [name, instance] : unit.instances) {
      // Those of CUB, Thrust and PyTorch are in namespaces that the source does not open.
      const std::string whole = binary::qualified_name(instance->symbol);
      const fs::path& source = unit.unit->source.source;
      const std::string_view text = index_.file(source).tokens().text();
      const bool is_own =
          whole == name || text.find("namespace " + whole.substr(0, whole.find(':')) + " {") != text.npos;
      if (is_own && unit.compiles() &&
          std::ranges::count(index_.kernels(), name, &library::SourceKernel::name) == 0)
        found.try_emplace(
            name, PortedKernel{name, source, 1, build_.arch, PortState::kCompiles,
                               "a macro or a library's header defines it, so its runs are not known"});
    }
  }
  std::vector<PortedKernel> kernels;
  kernels.reserve(found.size());
  for (auto& [name, kernel] : found) kernels.push_back(std::move(kernel));
  return kernels;
}

}  // namespace kg::flows
