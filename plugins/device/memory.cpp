#include "device/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "device/repeated_pattern.hpp"
#include "device/text.hpp"
#include "host/memory.hpp"

namespace kg::device {
namespace {

/// Either side of an allocation, so that an index a little too far does not land in the next one. It is
/// also the alignment, a page.
constexpr std::uint64_t kMargin = 4096;
constexpr std::uint64_t kMostQuarantinedBytes = 32 << 20;

/// NaN in every float type, and the same in every run.
constexpr unsigned char kPoison = 0xFF;

bool is_mapped(std::uint64_t bytes) { return bytes >= RepeatedPattern::kWorthMapping; }
std::uint64_t block_bytes(std::uint64_t bytes) {
  return (bytes + kMargin - 1) / kMargin * kMargin + 2 * kMargin;
}
/// A mapped block gives its memory back at once, and keeps only its addresses.
std::uint64_t quarantine_cost(std::uint64_t bytes) {
  return is_mapped(bytes) ? 256 << 10 : block_bytes(bytes);
}

void* poisoned_block(std::uint64_t bytes) {
  if (is_mapped(bytes)) {
    static auto* poison = new RepeatedPattern(&kPoison, 1);
    return poison->map(block_bytes(bytes));
  }
  auto* block = static_cast<char*>(std::aligned_alloc(kMargin, block_bytes(bytes)));
  if (block != nullptr) std::memset(block + kMargin, kPoison, bytes);
  return block;
}

void free_block(void* block, std::uint64_t bytes) {
  if (is_mapped(bytes)) munmap(block, block_bytes(bytes));
  if (!is_mapped(bytes)) std::free(block);
}

TensorLayout layout_of(const kg_argument& argument) {
  const kg_tensor& tensor = argument.tensor;
  TensorLayout layout{argument.name,
                      reinterpret_cast<Address>(tensor.data),
                      tensor.dtype.bits / 8,
                      {tensor.shape, tensor.shape + tensor.ndim},
                      {},
                      argument.role};
  for (int d = 0; d < tensor.ndim; ++d) layout.strides.push_back(tensor.strides[d] * layout.element_bytes);
  return layout;
}

}  // namespace

WatchedCall::WatchedCall(const kg_watch& call, std::set<std::uint32_t>& used_waivers)
    : waivers(call, used_waivers), seed(call.seed) {
  std::vector<TensorLayout> tensors;
  tensors.reserve(call.argument_count);
  for (std::uint32_t i = 0; i < call.argument_count; ++i) tensors.push_back(layout_of(call.arguments[i]));
  std::ranges::stable_sort(tensors, {}, &TensorLayout::begin);
  for (auto first = tensors.begin(); first != tensors.end();) {
    auto last = first;
    for (Address end = 0; last != tensors.end() && (last == first || last->begin < end); ++last) {
      end = std::max<Address>(end, last->begin + last->span());
    }
    regions.emplace_back(std::vector<TensorLayout>(first, last));
    first = last;
  }
  if (call.workspace != nullptr) {
    regions.emplace_back("workspace", reinterpret_cast<Address>(call.workspace), call.workspace_bytes,
                         Region::Kind::Global);
  }
}

WatchedCall::WatchedCall(const std::map<Address, std::uint64_t>& allocations) {
  for (const auto& [begin, size] : allocations) {
    regions.emplace_back("buffer", begin, size, Region::Kind::Global, AccessRecord::kWritten).host_writes =
        true;
  }
}

void* Memory::allocate(std::uint64_t bytes, std::uint64_t state, const Trace& caller) {
  if (is_mapped(bytes) && bytes > (capacity ? *capacity : host::usable_memory())) return nullptr;
  void* block = poisoned_block(bytes);
  if (block == nullptr) return nullptr;
  void* memory = static_cast<char*>(block) + kMargin;
  const auto begin = reinterpret_cast<Address>(memory);
  Region region("allocation", begin, bytes, Region::Kind::Global, state);
  region.host_writes = state == AccessRecord::kWritten;
  allocations_.emplace(begin, Allocation{std::move(region), caller, block});
  allocated_bytes_ += bytes;
  return memory;
}

void Memory::adopt(void* memory, std::uint64_t bytes, const Trace& caller) {
  adopt(
      {"allocation", reinterpret_cast<Address>(memory), bytes, Region::Kind::Global, AccessRecord::kWritten},
      caller)
      .host_writes = true;
}

Region Memory::withdraw(Address begin) {
  Region region = std::move(allocations_.extract(begin).mapped().region);
  allocated_bytes_ -= region.size;
  return region;
}

Region& Memory::adopt(Region region, const Trace& caller) {
  const Address begin = region.begin;
  const auto [entry, added] = allocations_.emplace(begin, Allocation{std::move(region), caller, nullptr});
  if (added) allocated_bytes_ += entry->second.region.size;
  return entry->second.region;
}

bool Memory::lies_in_heap(Address at) const {
  const auto covers = [at](const Allocation& one) {
    return one.block != nullptr && at - reinterpret_cast<Address>(one.block) < block_bytes(one.region.size);
  };
  const auto after = allocations_.upper_bound(at);
  return (after != allocations_.end() && covers(after->second)) ||
         (after != allocations_.begin() && covers(std::prev(after)->second)) ||
         std::ranges::any_of(quarantined_, covers);
}

Memory::AllocationNode Memory::quarantine(const void* memory) {
  AllocationNode node = allocations_.extract(reinterpret_cast<Address>(memory));
  if (node.empty()) return node;
  const auto& [region, caller, block] = node.mapped();
  if (block != nullptr && is_mapped(region.size)) map_nothing(block_bytes(region.size), block);
  quarantined_.push_back({{"allocation", region.begin, region.size, Region::Kind::Unchecked}, caller, block});
  quarantined_bytes_ += quarantine_cost(region.size);
  allocated_bytes_ -= region.size;
  while (quarantined_bytes_ > kMostQuarantinedBytes) {
    const Allocation& oldest = quarantined_.front();
    quarantined_bytes_ -= quarantine_cost(oldest.region.size);
    if (oldest.block != nullptr) free_block(oldest.block, oldest.region.size);
    quarantined_.pop_front();
  }
  return node;
}

Region* Memory::holding(WatchedCall& watch, Address at) {
  for (Region& region : watch.regions) {
    if (region.holds(at, 1)) return &region;
  }
  const auto after = allocations_.upper_bound(at);
  if (after == allocations_.begin()) return nullptr;
  Region& region = std::prev(after)->second.region;
  return region.holds(at, 1) ? &region : nullptr;
}

void Memory::name_origin(const Region& region) {
  const auto found = allocations_.find(region.begin);
  if (found == allocations_.end()) return;
  found->second.region.origin = " from " + found->second.caller.line();
}

std::pair<std::string, const Region*> Memory::explain(WatchedCall& watch, Address at, std::uint64_t bytes) {
  constexpr std::uint64_t kNullPage = 1 << 24;
  constexpr std::uint64_t kNear = 8 << 20;
  for (const Allocation& stale : quarantined_) {
    if (!stale.region.holds(at, 1)) continue;
    return {stale.region.element_at(at, bytes) + " from " + stale.caller.line() + " was already freed",
            &stale.region};
  }
  const Region* nearest = nullptr;
  const auto consider = [&](const Region& region) {
    if (nearest == nullptr || region.distance(at) < nearest->distance(at)) nearest = &region;
  };
  for (const Region& region : watch.regions) consider(region);
  for (const auto& [begin, allocation] : allocations_) consider(allocation.region);
  if (at < kNullPage) return {text("byte %lu from a null pointer", at), nullptr};
  // How far apart the buffers lie changes from run to run, so a distant one is not named.
  if (nearest == nullptr || nearest->distance(at) > kNear) {
    return {"an address far from every buffer (a wild index, or memory of the host's)", nullptr};
  }
  name_origin(*nearest);
  return {nearest->overrun_at(at, bytes), nearest};
}

}  // namespace kg::device
