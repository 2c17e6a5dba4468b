#include "check/placement.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <span>

#include "loader/abi_call.hpp"

namespace kg::check {
namespace {

constexpr std::int64_t kGuardedSlack = 4096;
/// With no fault to rely on, sentinels must reach further.
constexpr std::int64_t kPlainSlack = 1 << 16;
constexpr std::int64_t kLargestKept = 64 << 20;

/// A device that checks each access lets a waived overrun go ahead, so that must not meet unmapped memory.
bool may_overrun(const loader::Device& device, const loader::Kernel& kernel) {
  const std::span waivers(kernel.table.waivers, kernel.table.waiver_count);
  return device.simulated() && std::ranges::any_of(waivers, [](const kg_waiver* waiver) {
           return loader::text_of(waiver->kind) == "bounds";
         });
}

Region region_in(const loader::Memory& memory, const cases::Buffer& buffer, Edge edge, bool keeps_slack) {
  const auto base = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(memory.start.get()));
  const std::int64_t end = base + memory.bytes;
  const std::int64_t slack = memory.guarded ? kGuardedSlack : kPlainSlack;
  const std::int64_t inset = memory.guarded && !keeps_slack ? 0 : slack;
  const std::int64_t aligned = edge == Edge::kStart ? cases::round_up(base + inset, buffer.alignment)
                                                    : (end - inset - buffer.bytes - buffer.misalignment) /
                                                          buffer.alignment * buffer.alignment;
  const std::int64_t start = aligned + buffer.misalignment;
  const std::int64_t first = std::max(base, aligned - slack);
  const std::int64_t last = std::min(end, cases::round_up(start + buffer.bytes + slack, 16));
  return {memory.start.get() + (first - base), last - first, start - first, buffer.bytes};
}

}  // namespace

Addresses starts(const std::vector<Region>& regions) {
  Addresses addresses(regions.size());
  std::transform(regions.begin(), regions.end(), addresses.begin(),
                 [](const Region& r) { return r.start(); });
  return addresses;
}

std::vector<Region> Arenas::place(const loader::Kernel& kernel, const std::vector<cases::Buffer>& buffers,
                                  Edge edge) {
  arenas_.resize(std::max(arenas_.size(), buffers.size()));
  for (Arena& arena : arenas_) arena.name.clear();
  const bool keeps_slack = may_overrun(device_, kernel);
  std::vector<Region> regions;
  for (const cases::Buffer& buffer : buffers) {
    Arena& arena = arenas_[regions.size()];
    const std::int64_t needed = cases::round_up(buffer.bytes + 2 * (buffer.alignment + kPlainSlack), 4096);
    if (arena.memory.bytes < needed) {
      arena.memory = {};
      arena.memory = device_.allocate_guarded(needed);
    }
    arena.name = buffer.name;
    arena.region = regions.emplace_back(region_in(arena.memory, buffer, edge, keeps_slack));
  }
  return regions;
}

char* Arenas::stage(std::int64_t bytes) {
  if (stage_.bytes < bytes) stage_ = device_.allocate(2 * bytes);
  return stage_.start.get();
}

void Arenas::trim() {
  if (stage_.bytes > kLargestKept) stage_ = {};
  for (Arena& arena : arenas_) {
    if (arena.memory.bytes > kLargestKept) arena = {};
  }
}

bool Arenas::describe(const void* address, char* text, std::size_t capacity) const {
  const Arena* nearest = nullptr;
  std::int64_t distance = 16 << 20;
  bool past = false;
  for (const Arena& arena : arenas_) {
    const auto offset = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) -
                                                  reinterpret_cast<std::uintptr_t>(arena.region.start()));
    const std::int64_t own = offset < 0 ? -offset : offset - arena.region.bytes;
    if (arena.name.empty() || own < 0 || own >= distance) continue;
    nearest = &arena;
    distance = own;
    past = offset >= 0;
  }
  if (nearest == nullptr) return false;
  std::snprintf(text, capacity, "an access %" PRId64 " bytes %s of %s\n", distance,
                past ? "past the end" : "before the start", nearest->name.c_str());
  return true;
}

}  // namespace kg::check
