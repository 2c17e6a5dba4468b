#include "emu/runtime/virtual_memory.hpp"

#include <sys/mman.h>

#include <bit>

#include "device/repeated_pattern.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::runtime {
namespace {

using device::AccessRecord;
using device::Region;

/// The entry, of a map from the starts of ranges, whose range holds an address; or else the map's end.
template <class Map>
auto range_holding(Map& ranges, Address at) {
  const auto after = ranges.upper_bound(at);
  const bool held = after != ranges.begin() && at - std::prev(after)->first < std::prev(after)->second.size;
  return held ? std::prev(after) : ranges.end();
}

void require_granules(std::uint64_t bytes) {
  require(bytes != 0 && bytes % VirtualMemory::kGranule == 0, "the size is no multiple of the granularity");
}

}  // namespace

/// Shared pages, since those can be mapped at any number of addresses.
struct VirtualMemory::PhysicalMemory {
  PhysicalMemory(std::uint64_t bytes, bool host_writes, std::any properties)
      : size(bytes), host_writes(host_writes), properties(std::move(properties)) {
    allocations().charge(bytes);
    pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages != MAP_FAILED) return;
    allocations().refund(bytes);
    throw std::bad_alloc();
  }
  PhysicalMemory(const PhysicalMemory&) = delete;
  ~PhysicalMemory() {
    munmap(pages, size);
    allocations().refund(size);
  }

  void* pages;
  std::uint64_t size;
  bool host_writes, was_mapped = false;
  std::any properties;
};

VirtualMemory& virtual_memory() {
  static auto* one = new VirtualMemory;
  return *one;
}

void* VirtualMemory::reserve(std::uint64_t bytes, std::uint64_t alignment, void* hint) {
  require_granules(bytes);
  require(alignment == 0 || std::has_single_bit(alignment), "the alignment is no power of two");
  alignment = std::max(alignment, kGranule);
  require(bytes + alignment > bytes, "there are not that many addresses", ErrorCode::NoMemory);
  void* whole =
      mmap(hint, bytes + alignment - kGranule, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (whole == MAP_FAILED) throw std::bad_alloc();
  const std::uint64_t before = -reinterpret_cast<Address>(whole) % alignment;
  char* range = static_cast<char*>(whole) + before;
  if (before != 0) munmap(whole, before);
  if (const std::uint64_t after = alignment - kGranule - before) munmap(range + bytes, after);
  reservations_.emplace(reinterpret_cast<Address>(range), Reservation{bytes, session().caller()});
  return range;
}

void VirtualMemory::unreserve(void* range, std::uint64_t bytes) {
  const auto begin = reinterpret_cast<Address>(range);
  const auto found = reservations_.find(begin);
  require(found != reservations_.end() && found->second.size == bytes, "that range was not reserved");
  open_device().streams.wait_for_all();
  mappings_.erase(mappings_.lower_bound(begin), mappings_.lower_bound(begin + bytes));
  rebuild_regions(begin);
  munmap(range, bytes);
  reservations_.erase(found);
}

bool VirtualMemory::is_reserved(const void* pointer) const {
  return range_holding(reservations_, reinterpret_cast<Address>(pointer)) != reservations_.end();
}

void* VirtualMemory::create(std::uint64_t bytes, bool host_writes, std::any properties) {
  require_granules(bytes);
  const auto memory = std::make_shared<PhysicalMemory>(bytes, host_writes, std::move(properties));
  return handles_.emplace(memory.get(), memory)->first;
}

std::shared_ptr<VirtualMemory::PhysicalMemory> VirtualMemory::physical(void* handle) {
  const auto found = handles_.find(handle);
  require(found != handles_.end(), "no such handle of physical memory");
  return found->second;
}

void VirtualMemory::release(void* handle) {
  physical(handle);
  handles_.erase(handles_.find(handle));
}

VirtualMemory::Mapping& VirtualMemory::mapping_holding(const void* mapped) {
  const auto found = range_holding(mappings_, reinterpret_cast<Address>(mapped));
  require(found != mappings_.end(), "nothing is mapped at that address");
  return found->second;
}

void* VirtualMemory::retain(const void* mapped) {
  const std::shared_ptr<PhysicalMemory>& memory = mapping_holding(mapped).memory;
  return handles_.emplace(memory.get(), memory)->first;
}

const std::any& VirtualMemory::properties(void* handle) { return physical(handle)->properties; }

MappingAccess VirtualMemory::access(const void* mapped) { return mapping_holding(mapped).access; }

void VirtualMemory::map(void* at, std::uint64_t bytes, void* handle) {
  const std::shared_ptr<PhysicalMemory> memory = physical(handle);
  const auto begin = reinterpret_cast<Address>(at);
  const auto reservation = range_holding(reservations_, begin);
  require_granules(bytes);
  require(begin % kGranule == 0 && bytes <= memory->size, "the address or the size does not fit the memory");
  require(
      reservation != reservations_.end() && begin + bytes <= reservation->first + reservation->second.size,
      "the range is not reserved");
  require(range_holding(mappings_, begin) == mappings_.end() &&
              mappings_.lower_bound(begin) == mappings_.lower_bound(begin + bytes),
          "part of the range is already mapped");
  if (mremap(memory->pages, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, at) == MAP_FAILED)
    throw std::bad_alloc();
  for (auto& [other_begin, other] : mappings_) {
    if (other.memory != memory) continue;
    other.holds_data = true;
    rebuild_regions(other_begin);
  }
  mappings_.emplace(begin, Mapping{bytes, memory, std::exchange(memory->was_mapped, true)});
}

std::pair<VirtualMemory::Mappings::iterator, VirtualMemory::Mappings::iterator> VirtualMemory::mappings_of(
    void* at, std::uint64_t bytes) {
  const auto begin = reinterpret_cast<Address>(at);
  const auto first = mappings_.lower_bound(begin);
  auto last = first;
  Address end = begin;
  for (; last != mappings_.end() && last->first == end && end - begin < bytes; ++last)
    end += last->second.size;
  require(bytes != 0 && end - begin == bytes, "the range is not made of whole mappings");
  return {first, last};
}

void VirtualMemory::unmap(void* at, std::uint64_t bytes) {
  open_device().streams.wait_for_all();  // Work that was enqueued earlier would have run by now on a GPU.
  for (auto [next, last] = mappings_of(at, bytes); next != last;) {
    const Address begin = next->first;
    next = mappings_.erase(next);
    if (next == last || range_holding(reservations_, next->first) != range_holding(reservations_, begin))
      rebuild_regions(begin);
  }
  device::map_nothing(bytes, at);
}

void VirtualMemory::set_access(void* at, std::uint64_t bytes, MappingAccess access) {
  const auto [first, last] = mappings_of(at, bytes);
  for (auto next = first; next != last; ++next) {
    Mapping& mapping = next->second;
    if (mapping.access == MappingAccess::ReadWrite && access != mapping.access) {
      open_device().streams.wait_for_all();  // Work that was enqueued earlier may still write it.
      mapping.holds_data = true;
    }
    mapping.access = access;
  }
  for (auto next = range_holding(reservations_, first->first);
       next != reservations_.end() && next->first < first->first + bytes; ++next) {
    rebuild_regions(next->first);
  }
}

void VirtualMemory::share_with_host(void* at, std::uint64_t bytes) {
  for (auto [next, last] = mappings_of(at, bytes); next != last; ++next) {
    next->second.memory->host_writes = true;
    rebuild_regions(next->first);
  }
}

void VirtualMemory::rebuild_regions(Address inside) {
  auto& [reserved, reservation] = *range_holding(reservations_, inside);
  device::Memory& memory = open_device().memory;
  std::vector<Region> earlier;
  for (const Address begin : std::exchange(reservation.regions, {}))
    earlier.push_back(memory.withdraw(begin));

  const auto end = mappings_.lower_bound(reserved + reservation.size);
  for (auto first = mappings_.lower_bound(reserved), last = first; first != end; first = last) {
    const MappingAccess access = first->second.access;
    std::uint64_t size = 0;
    for (; last != end && last->first == first->first + size && last->second.access == access; ++last)
      size += last->second.size;
    if (access == MappingAccess::None) continue;
    const Region::Kind kind = access == MappingAccess::Read ? Region::Kind::Input : Region::Kind::Global;
    Region& region = memory.adopt({"mapping", first->first, size, kind}, reservation.caller);
    reservation.regions.push_back(region.begin);
    for (auto next = first; next != last && region.tracked(); ++next) {
      const auto& [begin, mapping] = *next;
      region.host_writes |= mapping.memory->host_writes;
      for (Region& old : earlier) {
        if (old.holds(begin, mapping.size)) region.copy_states(begin, old, begin, mapping.size);
      }
      if (mapping.holds_data || mapping.memory->host_writes)
        region.mark(begin, mapping.size, AccessRecord::kWritten);
    }
  }
}

}  // namespace kg::runtime
