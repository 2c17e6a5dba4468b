#include "emu/runtime/allocations.hpp"

#include <sys/mman.h>

#include <cstring>

#include "device/repeated_pattern.hpp"
#include "device/text.hpp"

namespace kg::runtime {
namespace {

bool takes_device_memory(MemoryKind kind) { return kind <= MemoryKind::FineGrained; }

/// A read of the host's memory before any write cannot be told from a right one, so poison there would fail a
/// program with no finding to say why. It holds zeros, as the fresh pages of a real runtime do.
void clear_lazily(void* memory, std::uint64_t bytes) {
  if (bytes < device::RepeatedPattern::kWorthMapping) {
    std::memset(memory, 0, bytes);
  } else if (mmap(memory, bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == MAP_FAILED) {
    throw std::bad_alloc();
  }
}

}  // namespace

Allocations& allocations() {
  static auto* one = new Allocations;
  return *one;
}

void Allocations::charge(std::uint64_t bytes) {
  if (bytes > free_bytes()) {
    throw RuntimeError{
        ErrorCode::NoMemory,
        device::text("out of memory: %lu bytes were asked for, and %lu are free", bytes, free_bytes())};
  }
  used_ += bytes;
}

void* Allocations::allocate(std::uint64_t bytes, MemoryKind kind, unsigned flags,
                            std::shared_ptr<Pool> pool) {
  using device::AllocationKind;
  const std::uint64_t charged = takes_device_memory(kind) ? bytes : 0;
  charge(charged);
  void* pointer = nullptr;
  try {
    const AllocationKind how = kind != MemoryKind::Device ? AllocationKind::OnHost
                               : pool != nullptr          ? AllocationKind::InStream
                                                          : AllocationKind::OnDevice;
    open_device().allocate(&pointer, bytes, how, session().caller());
  } catch (...) {
    refund(charged);
    throw;
  }
  if (pointer == nullptr) return nullptr;
  if (kind != MemoryKind::Device) clear_lazily(pointer, bytes);
  if (pool != nullptr) pool->most_used = std::max(pool->most_used, pool->used += bytes);
  const auto begin = reinterpret_cast<Address>(pointer);
  allocations_[begin] = {begin, bytes, kind, flags, std::move(pool), ++serials_};
  return pointer;
}

void Allocations::forget(void* pointer) {
  const auto found = allocations_.find(reinterpret_cast<Address>(pointer));
  require(found != allocations_.end() && found->second.kind != MemoryKind::Registered,
          "freeing what is not an allocation");
  const Allocation& allocation = found->second;
  if (takes_device_memory(allocation.kind)) refund(allocation.size);
  if (allocation.pool != nullptr) allocation.pool->used -= allocation.size;
  allocations_.erase(found);
}

void Allocations::release(void* pointer) {
  if (pointer == nullptr) return;
  open_device().streams.forbid_in_capture("freeing memory");
  forget(pointer);
  open_device().release(pointer, nullptr, false, session().caller());
}

void Allocations::release_in_stream(void* pointer, void* stream) {
  if (pointer == nullptr) return;
  forget(pointer);
  open_device().release(pointer, stream, true, session().caller());
}

void Allocations::release_all() {
  std::vector<void*> pointers;
  for (const auto& [begin, allocation] : allocations_) {
    if (allocation.serial != 0) pointers.push_back(reinterpret_cast<void*>(begin));
  }
  for (void* pointer : pointers) {
    const bool registered = holding(pointer).value_or(Allocation{}).kind == MemoryKind::Registered;
    registered ? unregister_host_memory(pointer) : release(pointer);
  }
}

void Allocations::register_host_memory(void* pointer, std::uint64_t bytes, unsigned flags, MemoryKind kind) {
  const auto begin = reinterpret_cast<Address>(pointer);
  require(pointer != nullptr && bytes != 0 && begin + bytes > begin, "there is no memory to register");
  const auto next = allocations_.lower_bound(begin);
  require(!holding(pointer) && (next == allocations_.end() || next->first - begin >= bytes),
          "part of the range is already registered", ErrorCode::AlreadyRegistered);
  open_device().memory.adopt(pointer, bytes, session().caller());
  // A managed variable has no serial number: it belongs to the program's code, and outlives a reset.
  allocations_[begin] = {begin, bytes, kind, flags, nullptr, kind == MemoryKind::Registered ? ++serials_ : 0};
}

void Allocations::unregister_host_memory(void* pointer) {
  const auto found = allocations_.find(reinterpret_cast<Address>(pointer));
  require(found != allocations_.end() && found->second.kind == MemoryKind::Registered,
          "the memory is not registered", ErrorCode::NotRegistered);
  open_device().streams.wait_for_all();
  open_device().memory.withdraw(found->first);
  allocations_.erase(found);
}

std::optional<Allocation> Allocations::holding(const void* pointer) const {
  const auto at = reinterpret_cast<Address>(pointer);
  if (const auto after = allocations_.upper_bound(at); after != allocations_.begin()) {
    const Allocation& before = std::prev(after)->second;
    if (at - before.begin < before.size) return before;
  }
  const device::Region* region = open_device().region_holding(pointer);
  if (region == nullptr) region = session().host_program.variable_near(at);
  if (region == nullptr || !region->holds(at, 1)) return std::nullopt;
  return Allocation{region->begin, region->size};
}

}  // namespace kg::runtime
