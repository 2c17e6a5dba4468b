// Finds where the lanes of an instruction read and write, and has the virtual device check that.
#pragma once

#include <optional>

#include "emu/ptx/warp.hpp"

namespace kg::ptx {

/// The upper words of the generic addresses of shared and local memory. No address of the host has them.
inline constexpr U64 kSharedWindow = U64{1} << 48, kLocalWindow = U64{2} << 48;
/// A shared address of another block has that block's rank plus 1 from this bit on.
inline constexpr int kRankShift = 24;
inline constexpr unsigned kWidestAccess = 32;

/// For each lane's bytes, the bits in which their alternate differs. See undefined_values.hpp.
struct UndefinedBits {
  /// Returns the lane's bits, which are cleared if it had none.
  U8* add(unsigned lane, Origin from) {
    if ((lanes >> lane & 1) == 0) std::memset(of_lane[lane], 0, kWidestAccess);
    lanes |= 1U << lane;
    if (from.kind > origin.kind) origin = from;
    return of_lane[lane];
  }

  Lanes lanes = 0;
  Origin origin;
  U8 of_lane[kLanes][kWidestAccess];
};

/// The same for the shared memory of a cluster. It is empty until something undefined is stored there.
struct UndefinedShared {
  void clear() {
    bits.clear();
    origins.clear();
  }

  std::vector<U8> bits;
  std::vector<Origin> origins;  ///< One for each word.
};

/// What the lanes write.
struct LaneData {
  alignas(32) U8 of_lane[kLanes][kWidestAccess];
  UndefinedBits undefined;
};

/// Where on the host each lane's bytes are.
struct Places {
  Lanes lanes() const { return global | shared | local; }
  template <class T = U8>
  T* of(unsigned lane) const {
    return reinterpret_cast<T*>(at[lane]);
  }

  alignas(32) Address at[kLanes];
  Lanes global = 0, shared = 0, local = 0;
};

/// How the lanes' memory is accessed.
struct Access {
  Site site;
  unsigned bytes;
  device::AccessFlags flags = 0;  ///< For an atomic or volatile one.
  std::optional<U32> ticket{};    ///< For an asynchronous one.
  /// If set, this lane makes the whole access, and the "lanes" of the Places are its pieces.
  std::optional<unsigned> by_lane{};
  /// Whether it is made by the async proxy, which sees plain writes only after a fence.
  bool is_by_proxy = false;
};

/// The access that the virtual device is checking.
struct CheckedAccess {
  const Places* places = nullptr;
  const LaneData* written = nullptr;
  UndefinedBits* read = nullptr;
};

/// Translates addresses of a space. It reports those that are misaligned, or that lie outside all shared or
/// local memory.
void locate(Warp& warp, const Access& access, device::AccessKind kind, Space space, const U64* addresses,
            Lanes lanes, Places& places);
/// The same for an operand and an offset.
void locate(Warp& warp, const Access& access, device::AccessKind kind, Space space, Operand base, I64 offset,
            Lanes lanes, Places& places);
/// The same for the address that is an instruction's first source.
inline void locate(Warp& warp, const Access& access, device::AccessKind kind, const Instruction& instruction,
                   Places& places) {
  locate(warp, access, kind, instruction.space, instruction.source(0), instruction.offset, warp.lanes,
         places);
}

/// After this the caller may read the bytes.
void check_read(Warp& warp, const Access& access, const Places& places, UndefinedBits& undefined);
/// Checks and reads them.
void read(Warp& warp, const Access& access, const Places& places, LaneData& data);
void write(Warp& warp, const Access& access, const Places& places, const LaneData& data);
/// Before one lane's atomic.
void check_atomic(Warp& warp, const Access& access, const Places& places, unsigned lane);

/// Reports an address that is no multiple of `alignment`.
void require_aligned(Warp& warp, Site site, unsigned lane, Space space, U64 address, U64 alignment);

}  // namespace kg::ptx
