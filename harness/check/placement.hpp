// Where a case's buffers lie on the device, and what surrounds them.
#pragma once

#include "check/launcher.hpp"

namespace kg::check {

/// What an output or a workspace holds before a call, in every byte. The first is NaN in every float type
/// and -1 as an integer; the second is a number, for results that are themselves NaN.
enum class Poison : std::uint8_t { kNaN = 0xFF, kNumber = 0x5A };

constexpr std::uint16_t poison_word(Poison poison) { return static_cast<std::uint16_t>(poison) * 0x0101; }

/// The word that fills the padding and slack of a buffer: NaN in every float type of 16 bits or more. It
/// differs between buffers, so that padding copied from one to another shows.
constexpr std::uint16_t sentinel(std::size_t buffer) {
  return static_cast<std::uint16_t>(0x7FF1 + buffer % 14);
}

/// Which end of each buffer lies against unmapped memory.
enum class Edge { kEnd, kStart };

/// A buffer with the slack on either side that holds sentinels.
struct Region {
  char* window = nullptr;  ///< A multiple of 16, as is `window_bytes`.
  std::int64_t window_bytes = 0;
  std::int64_t lead = 0;  ///< Bytes of slack before the buffer.
  std::int64_t bytes = 0;

  char* start() const { return window + lead; }
};

Addresses starts(const std::vector<Region>& regions);

/// Guarded allocations, kept from case to case because mapping one takes longer than most checks.
class Arenas {
 public:
  explicit Arenas(const loader::Device& device) : device_(device) {}

  /// A region for each buffer of a call of `kernel`. Those of an earlier call are no longer valid.
  std::vector<Region> place(const loader::Kernel& kernel, const std::vector<cases::Buffer>& buffers,
                            Edge edge);
  /// Memory for data on its way to the regions. That of an earlier call is no longer valid.
  char* stage(std::int64_t bytes);
  /// Gives back the large allocations.
  void trim();

  /// For a fault handler, so it does not allocate: says which buffer an address is near, if any.
  bool describe(const void* address, char* text, std::size_t capacity) const;

 private:
  struct Arena {
    loader::Memory memory;
    Region region;
    std::string name;
  };

  const loader::Device& device_;
  std::vector<Arena> arenas_;
  loader::Memory stage_;
};

}  // namespace kg::check
