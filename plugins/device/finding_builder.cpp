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
  const LaunchState::Cause cause{std::min(own_site, other_site), std::max(own_site, other_site), kind,
                                 buffer};
  if (launch_.reported.contains(cause)) return false;
  if (launch_.watch.waivers.has_kind(kind)) {
    // One caller of a function may be waived while another is not, so the callers are part of the key.
    const auto waived = std::pair(cause, std::vector(trace_.sites, trace_.sites + trace_.depth));
    if (launch_.waived.contains(waived)) return false;
    if (launch_.watch.waivers.waive(kind, functions(other_site), buffer)) {
      launch_.waived.insert(waived);
      return false;
    }
  }
  launch_.reported.insert(cause);
  return true;
}

void FindingBuilder::cannot_be_waived(FindingKind kind) {
  thread_.block->require_order();
  kind_ = kind;
}

PendingFinding& FindingBuilder::add(const char* title, const std::string& detail) {
  if (launch_.pending.size() == kMostFindings) launch_.pending.pop_back();
  const std::vector<std::string> lines = trace_.lines();
  const std::string where = lines.empty() ? launch_.config.caller.line() : lines.back();
  return launch_.pending.emplace_back(PendingFinding{{kind_, title, where, detail}});
}

void FindingBuilder::fatal(const char* title, const std::string& detail) {
  add(title, detail);
  thread_.block->stop();
  __builtin_unreachable();  // A call through the table of virtual functions loses [[noreturn]].
}

void FindingBuilder::hang(const std::string& how) {
  const std::string kernel = kernel_name();
  const std::string name = kernel.empty() ? "a kernel" : kernel.substr(kernel.rfind(':') + 1);
  // Where in its loop the thread happens to be is chance, so the launch is the place.
  add("the kernel does not end",
      text("in %s, %s at %s %s", name.c_str(), block_and_thread().c_str(), lines().c_str(), how.c_str()))
      .finding.where = launch_.config.caller.line();
  thread_.block->stop();
  __builtin_unreachable();
}

void FindingBuilder::unsupported(const std::string& what) {
  cannot_be_waived(FindingKind::Unsupported);
  const char* how = thread_.block->in_lockstep ? "emulated" : "simulated";
  fatal(what.c_str(), what + " is not " + how + ", and is reached at " + lines());
}

std::string FindingBuilder::block_and_thread(const AccessRecord& access) const {
  return "block " + coordinates(access.block() - launch_.first_block, launch_.config.grid) + ", thread " +
         thread_name(access.thread());
}

std::string FindingBuilder::thread_name(unsigned index) const {
  return coordinates(index, launch_.config.block);
}

std::string FindingBuilder::lines_of(const Trace& trace) const {
  std::vector<std::string> lines = trace.lines();
  // The wrapper on the launch's own line is no part of the kernel.
  if (launch_.config.kernel == Site::None) std::erase(lines, launch_.config.caller.line());
  if (lines.empty()) return "the launch at " + launch_.config.caller.line();
  return lines.back() == lines.front() ? lines.back() : lines.back() + " (from " + lines.front() + ")";
}

std::string FindingBuilder::element(const Region& region, Address at, std::uint64_t bytes) const {
  launch_.memory.name_origin(region);
  return region.element_at(at, bytes);
}

}  // namespace kg::device
