#include "device/finding_builder.hpp"

#include <algorithm>

#include "device/text.hpp"

namespace kg::device {
namespace {

/// Past this many, more findings from one launch are only noise.
constexpr std::size_t kMostFindings = 32;

std::string coordinates(std::uint64_t index, const std::uint32_t (&size)[3]) {
  if (size[1] == 1 && size[2] == 1) return std::to_string(index);
  return text("(%lu,%lu,%lu)", index % size[0], index / size[0] % size[1], index / size[0] / size[1]);
}

}  // namespace

std::string FindingBuilder::kernel_name() const {
  return launch_.config.program->kernel_name(launch_.config.kernel, trace_);
}

std::vector<std::string> FindingBuilder::functions(Site other_site) const {
  std::vector<std::string> names;
  if (std::string kernel = kernel_name(); !kernel.empty()) names.push_back(std::move(kernel));
  std::vector<Site> sites(trace_.sites, trace_.sites + trace_.depth);
  if (other_site != Site::None) sites.push_back(other_site);
  for (const Site site : sites) {
    for (std::string& name : launch_.config.program->functions_at(site)) names.push_back(std::move(name));
  }
  return names;
}

bool FindingBuilder::should_report(FindingKind kind, Site other_site, const Region* region, Address at) {
  thread_.block->require_order();
  kind_ = kind;
  const Site own_site = trace_.depth > 0 ? trace_.sites[0] : Site::None;
  const std::string buffer = region != nullptr ? region->name_at(at) : "";
  const std::vector<Site> calls(trace_.sites + std::min(trace_.depth, 1), trace_.sites + trace_.depth);
  const auto [earlier, later] = std::minmax(own_site, other_site);
  if (!launch_.reported_or_waived.emplace(earlier, later, kind, buffer, calls).second) return false;
  const FindingKind waived_as = kind == FindingKind::SameValue ? FindingKind::Race : kind;
  Waivers& waivers = launch_.watch.waivers;
  return !waivers.has_kind(waived_as) || !waivers.waive(waived_as, functions(other_site), buffer);
}

void FindingBuilder::cannot_be_waived(FindingKind kind) {
  thread_.block->require_order();
  kind_ = kind;
}

PendingFinding& FindingBuilder::add(const char* title, const std::string& detail) {
  if (launch_.pending.size() == kMostFindings && !launch_.pending.back().is_fatal) launch_.pending.pop_back();
  PendingFinding& pending =
      launch_.pending.emplace_back(PendingFinding{{kind_, title, launch_.config.caller.line(), detail}});
  place(pending.finding, trace_);
  return pending;
}

void FindingBuilder::note(const char* title, const std::string& detail) {
  // The room is kept for faults.
  if (launch_.pending.size() < kMostFindings / 2) add(title, detail);
}

void FindingBuilder::place(Finding& finding, const Trace& trace) const {
  const std::vector<std::string> lines = kernel_lines(trace);
  if (lines.empty()) return;
  finding.where = lines.back();
  finding.callers.clear();
  for (auto line = lines.rbegin() + 1; line != lines.rend(); ++line) finding.callers += *line + '\n';
}

void FindingBuilder::fatal(const char* title, const std::string& detail) {
  add(title, detail).is_fatal = true;
  thread_.block->stop();
  __builtin_unreachable();  // A call through the table of virtual functions loses [[noreturn]].
}

void FindingBuilder::hang(const std::string& how) {
  const std::string kernel = kernel_name();
  const std::string name = kernel.empty() ? "a kernel" : kernel.substr(kernel.rfind(':') + 1);
  // Where in its loop the thread happens to be is chance, so the launch is the place.
  Finding& finding =
      add("the kernel does not end",
          text("in %s, %s at %s %s", name.c_str(), block_and_thread().c_str(), lines().c_str(), how.c_str()))
          .finding;
  finding.where = launch_.config.caller.line();
  finding.callers.clear();
  thread_.block->stop();
  __builtin_unreachable();
}

void FindingBuilder::unsupported(const std::string& what) {
  cannot_be_waived(FindingKind::Unsupported);
  fatal(what.c_str(), what + " is not " + thread_.block->how_code_runs + ", and is reached at " + lines());
}

std::string FindingBuilder::block_and_thread(const AccessRecord& access) const {
  const LaunchConfig& config = launch_.config;
  const auto [x, y, z] =
      config.block_index(access.block() - launch_.first_block, access.thread() / config.thread_stride());
  const std::uint64_t number = (std::uint64_t{z} * config.grid[1] + y) * config.grid[0] + x;
  return "block " + coordinates(number, config.grid) + ", thread " + thread_name(access.thread());
}

std::string FindingBuilder::thread_name(unsigned index) const {
  return coordinates(index % launch_.config.thread_stride(), launch_.config.block);
}

std::vector<std::string> FindingBuilder::kernel_lines(const Trace& trace) const {
  std::vector<std::string> lines = trace.lines();
  // The wrapper on the launch's own line is no part of the kernel.
  if (launch_.config.kernel == Site::None) std::erase(lines, launch_.config.caller.line());
  return lines;
}

std::string FindingBuilder::lines_of(const Trace& trace) const {
  const std::vector<std::string> lines = kernel_lines(trace);
  if (lines.empty()) return "the launch at " + launch_.config.caller.line();
  return lines.back() == lines.front() ? lines.back() : lines.back() + " (from " + lines.front() + ")";
}

std::string FindingBuilder::element(const Region& region, Address at, std::uint64_t bytes) const {
  launch_.memory.name_origin(region);
  return region.element_at(at, bytes);
}

}  // namespace kg::device
