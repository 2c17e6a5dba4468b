// What a runtime remembers about the memory that it hands out, beyond what the virtual device checks.
#pragma once

#include "emu/runtime/session.hpp"

namespace kg::runtime {

enum class MemoryKind : std::uint8_t {
  Device,
  FineGrained,  ///< The device's, and the host may use it directly.
  Pinned,
  Managed,
  Registered  ///< The program's own.
};

/// Memory that is allocated in stream order. A pool keeps nothing back, so that a stale pointer is found.
struct Pool {
  std::uint64_t used = 0, most_used = 0;
  std::uint64_t release_threshold = 0;
  std::int32_t reuse_policies[3] = {1, 1, 1};
};

struct Allocation {
  bool is_on_host() const { return kind == MemoryKind::Pinned || kind == MemoryKind::Registered; }

  Address begin;
  std::uint64_t size;
  MemoryKind kind = MemoryKind::Device;
  unsigned flags = 0;  ///< As the program gave them.
  std::shared_ptr<Pool> pool{};
  std::uint64_t serial = 0;
};

/// These throw RuntimeError.
class Allocations {
 public:
  /// Null for 0 bytes. With a pool, the call is in stream order and so may be made during a capture.
  void* allocate(std::uint64_t bytes, MemoryKind kind, unsigned flags = 0,
                 std::shared_ptr<Pool> pool = nullptr);
  /// Waits for the device first.
  void release(void* pointer);
  void release_in_stream(void* pointer, void* stream);
  /// For memory that a graph frees. It must stay, since the graph needs it at every launch.
  void forget(void* pointer);
  void release_all();

  void register_host_memory(void* pointer, std::uint64_t bytes, unsigned flags, MemoryKind kind);
  void unregister_host_memory(void* pointer);

  /// What holds an address: an allocation, or else any other memory of the device's.
  std::optional<Allocation> holding(const void* pointer) const;

  /// Takes bytes of the device's memory, or gives them back. Throws if the card would have too few.
  void charge(std::uint64_t bytes);
  void refund(std::uint64_t bytes) { used_ -= bytes; }
  std::uint64_t free_bytes() const { return total_bytes - used_; }

  std::uint64_t total_bytes = 0;  ///< The card's.

 private:
  std::map<Address, Allocation> allocations_;
  std::uint64_t used_ = 0, serials_ = 0;
};

Allocations& allocations();

}  // namespace kg::runtime
