// Reserved ranges of addresses, and the physical memory that a program maps into them. Only a part that is
// mapped and made accessible is a region of the device, so any use of the rest is out of bounds.
#pragma once

#include "emu/runtime/session.hpp"

namespace kg::runtime {

/// The numbers are CUDA's.
enum class MappingAccess : std::int32_t { None = 0, Read = 1, ReadWrite = 3 };

/// These throw RuntimeError. A handle is the address of a PhysicalMemory.
class VirtualMemory {
 public:
  static constexpr std::uint64_t kGranule = 4096;

  void* reserve(std::uint64_t bytes, std::uint64_t alignment, void* hint);
  void unreserve(void* range, std::uint64_t bytes);
  bool is_reserved(const void* pointer) const;

  /// `host_writes` is for memory that lies on the host. `properties` is kept for the program to read back.
  void* create(std::uint64_t bytes, bool host_writes, std::any properties);
  /// The memory stays until it is unmapped too.
  void release(void* handle);
  void* retain(const void* mapped);
  const std::any& properties(void* handle);

  void map(void* at, std::uint64_t bytes, void* handle);
  void unmap(void* at, std::uint64_t bytes);
  void set_access(void* at, std::uint64_t bytes, MappingAccess access);
  /// From now on the host may write the memory of these mappings unseen.
  void share_with_host(void* at, std::uint64_t bytes);
  MappingAccess access(const void* mapped);

 private:
  struct PhysicalMemory;
  struct Mapping {
    std::uint64_t size;
    std::shared_ptr<PhysicalMemory> memory;
    bool
        holds_data;  ///< Whether it may have been written while it was no region, or through another mapping.
    MappingAccess access = MappingAccess::None;
  };
  struct Reservation {
    std::uint64_t size;
    Trace caller;
    std::vector<Address> regions{};
  };
  using Mappings = std::map<Address, Mapping>;

  std::shared_ptr<PhysicalMemory> physical(void* handle);
  Mapping& mapping_holding(const void* mapped);
  /// The whole mappings that make up a range, with no gap.
  std::pair<Mappings::iterator, Mappings::iterator> mappings_of(void* at, std::uint64_t bytes);
  /// Makes one region of each run of neighbours that have the same access, since an access may span several.
  void rebuild_regions(Address inside);

  std::map<Address, Reservation> reservations_;
  std::multimap<void*, std::shared_ptr<PhysicalMemory>> handles_;  ///< One entry for each reference.
  Mappings mappings_;
};

VirtualMemory& virtual_memory();

}  // namespace kg::runtime
