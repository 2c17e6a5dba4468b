// What the front end adds when the virtual device meets a race, or memory that was never written.
#include "device/text.hpp"
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

using device::AccessKind;
using device::FindingKind;
using device::text;

/// Whether the store leaves memory as it is, or as a lower lane of the same instruction is leaving it.
bool stores_same_value(const CheckedAccess& checked, unsigned lane, U64 bytes) {
  const void* present = checked.places->of(lane);
  for_lanes(checked.places->lanes() & ((1U << lane) - 1), [&](unsigned lower) {
    if (checked.places->at[lower] == checked.places->at[lane]) present = checked.written->of_lane[lower];
  });
  return std::memcmp(present, checked.written->of_lane[lane], bytes) == 0;
}

const char* wait_for(std::string_view opcode, bool was_read) {
  if (opcode.starts_with("wgmma")) return "wgmma.wait_group";
  if (opcode.find("mbarrier") != opcode.npos) return "wait on its mbarrier";
  if (opcode.find("bulk") == opcode.npos) return "cp.async.wait_group";
  return was_read ? "cp.async.bulk.wait_group.read" : "cp.async.bulk.wait_group";
}

void report_in_flight(Module& module, const device::Access& access, AccessKind kind,
                      const device::AccessRecord& earlier) {
  const device::Region& region = *device::region_near(access);
  device::FindingBuilder report(access.thread, access.site);
  if (!report.should_report(FindingKind::Wait, earlier.site, &region, access.at)) return;
  const bool was_read = earlier.kind() == AccessKind::Read, reads = kind <= AccessKind::AtomicRead;
  const std::string opcode = module.opcode_at(earlier.site);
  // Only the thread that started a copy can wait for its group.
  const bool needs_barrier =
      opcode.find("mbarrier") == std::string::npos && earlier.thread() != access.thread.index();
  report.add(was_read ? "the source of an asynchronous access is overwritten"
             : reads  ? "read of a copy that was not waited for"
                      : "write over a copy that was not waited for",
             text("%s is %s by %s at %s, while the %s of %s at %s may still be %s it; no %s%s comes between",
                  report.element(region, access.at, access.bytes).c_str(), reads ? "read" : "written",
                  report.block_and_thread().c_str(), report.lines().c_str(), opcode.c_str(),
                  report.block_and_thread(earlier).c_str(), report.lines_at(earlier.site).c_str(),
                  was_read ? "reading" : "writing", wait_for(opcode, was_read),
                  needs_barrier ? " with a barrier after it" : ""));
}

/// Without an `earlier` access, the kernel before is one that the harness imagines.
void report_overlap(const device::Access& access, AccessKind kind, const device::AccessRecord* earlier) {
  const device::Region& region = *device::region_near(access);
  device::FindingBuilder report(access.thread, access.site);
  if (!report.should_report(FindingKind::Race, Site::None, &region, access.at)) return;
  const bool may_be_settled = earlier == nullptr && region.kind == device::Region::Kind::Input;
  const std::string advice =
      may_be_settled ? "; if none ever writes it, declare settled(\"" + region.name_at(access.at) + "\")"
                     : "";
  report.add("race with the kernel before",
             text("%s %s by the kernel before, which this launch may overlap, and is %s by %s at %s, with no "
                  "griddepcontrol.wait between%s",
                  report.element(region, access.at, access.bytes).c_str(),
                  earlier == nullptr                          ? "may be written"
                  : earlier->kind() <= AccessKind::AtomicRead ? "is read"
                                                              : "is written",
                  kind <= AccessKind::AtomicRead ? "read" : "written", report.block_and_thread().c_str(),
                  report.lines().c_str(), advice.c_str()));
}

}  // namespace

void Cluster::check_late_writes(device::ThreadState& thread, Address at, const Access& access,
                                AccessKind kind) {
  const device::Access made{thread, at, access.bytes, access.site};
  for (const auto& [first, end] : late_writes) {
    const device::Region* region = at >= first && at < end ? device::region_near(made) : nullptr;
    if (region != nullptr && region->holds(at, 1)) report_overlap(made, kind, nullptr);
  }
}

bool Cluster::excuses_race(const device::Access& access, AccessKind kind,
                           const device::AccessRecord& earlier) {
  if (checked.written != nullptr && stores_same_value(checked, checked_lane, access.bytes)) return true;
  if (earlier.block() < launch->first_block) {
    report_overlap(access, kind, &earlier);
    return true;
  }
  if (!earlier.is_asynchronous()) return false;
  // If the thread that started it has waited for it, what is missing is a barrier.
  const device::AccessRecord done = completed(earlier);
  if (done.clock != device::kInFlight && done.thread() == earlier.thread()) return false;
  report_in_flight(dispatch().code->module, access, kind, earlier);
  return true;
}

bool Cluster::follows_unwritten(const device::Access& access, Address at, U64 bytes,
                                const device::Region& region) {
  if (checked.read == nullptr) return false;
  U8* const bits = checked.read->add(checked_lane, {Origin::Kind::Loaded, access.site}) + (at - access.at);
  // What an earlier block left beside a shared variable must not show.
  if (region.kind == device::Region::Kind::Shared) std::memset(reinterpret_cast<void*>(at), 0xFF, bytes);
  for (U64 i = 0; i < bytes; ++i) {
    // Only the offset in the page is the same from one process to the next.
    const Address place = (at + i) % device::ShadowPage::kBytes;
    const U8 alternate = alternate_contents(place / 4 + launch->watch.seed) >> place % 4 * 8;
    const U8 differing = reinterpret_cast<const U8*>(at)[i] ^ alternate;
    bits[i] = differing != 0 ? differing : 0xFF;
  }
  unwritten_reads.try_emplace(
      access.site, UnwrittenRead{&access.thread, at, region.holds(at, 1) ? access.bytes : bytes, &region});
  return true;
}

}  // namespace kg::ptx
