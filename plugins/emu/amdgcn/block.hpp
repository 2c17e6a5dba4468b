// A block of waves, with its LDS and its barrier.
#pragma once

#include <map>

#include "emu/amdgcn/code.hpp"
#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {

/// What the blocks of one dispatch share.
struct Grid {
  const Dispatch& dispatch;
  U32 lds_bytes;
  /// The hardware barrier with which gfx90a synchronises a cooperative grid.
  U32 arrivals = 0, barriers_passed = 0;
};

/// A word of LDS that does not simply hold its value.
struct LdsWordState {
  Origin origin;  ///< Its kind is Untouched unless the word depends on something that was never written.
  U32 alternate = 0;
  Site copy_in_flight = Site::None;  ///< A load straight into LDS that has not been waited for.
};

/// The first read by one instruction of memory that was never written, or that lies just out of bounds.
struct UnwrittenRead {
  U64 thread_id;
  Address at;
  U64 bytes;
  const device::Region* region;
};

/// The plain load or store whose lanes are being checked.
struct CheckedAccess {
  const Address* at = nullptr;
  Register data = 0;  ///< For a store.
  U8 shift = 0;       ///< The stored bytes start this many bits into the register.
  bool is_load = false, is_store = false;
  /// It writes LDS from `at`, or with zeros in some lanes, and not from registers.
  bool is_copy = false;
  LaneMask zeroed = 0;
  const Address* copied_to = nullptr;
  unsigned copied_bytes = 0;
  bool polls = false;  ///< It is an atomic that may be waiting for a plain store.
  LaneMask unwritten_lanes = 0;
  U64 unwritten_bytes[kRow];  ///< For each of those lanes, a bit for each byte that was never written.
};

class Block final : public device::LockstepBlock {
 public:
  void join(device::LaunchState& joined, Grid& grid);
  /// Drops what belongs to the launch.
  void leave();

  device::BlockOutcome resume() override;
  [[noreturn]] void stop() override;
  void yield(device::ThreadState&) override {}
  device::Trace trace(const device::ThreadState& thread, Site site) override;
  device::Region* shared_near(device::ThreadState&, Address at, Site) override;
  bool excuses_race(const device::Access& access, device::AccessKind kind,
                    const device::AccessRecord& earlier) override;
  bool follows_unwritten(const device::Access& access, Address at, U64 bytes,
                         const device::Region& region) override;

  Grid& grid() const { return *grid_; }
  const Dispatch& dispatch() const { return grid_->dispatch; }
  Code& code() const { return *dispatch().code; }
  unsigned wave_count() const { return wave_count_; }
  U64 number() const { return serial() - launch->first_block; }
  device::Region& lds() { return *lds_region_; }
  /// The kernel's first instruction, or null if no function holds that offset.
  const Instruction* entry(U64 offset);

  void arrive_at_barrier(Wave& wave);
  void wait_at_barrier(Wave& wave);
  void end_wave(Wave& wave);

  CheckedAccess checked;
  /// One for each word of LDS, or none while no word needs one.
  std::vector<LdsWordState> lds_words;
  std::map<Site, UnwrittenRead> unwritten_reads;
  /// Room for the registers that a rehearsal changes, and for its results. See undefined_values.hpp.
  std::vector<U32> saved_rows, rehearsed_rows;
  bool has_stored = false;  ///< To global memory.

 private:
  void on_start(U64 number) override;
  void open_barrier_if_full();
  [[noreturn]] void report_stuck_barrier();
  bool copies_same_value(const device::Access& access) const;
  bool stores_same_value(const device::Access& access, const device::AccessRecord& earlier) const;

  Grid* grid_ = nullptr;
  const Instruction* entry_ = nullptr;
  std::vector<std::unique_ptr<Wave>> waves_;  ///< It may keep more than this launch needs.
  unsigned wave_count_ = 0, live_waves_ = 0, arrived_waves_ = 0;
  std::vector<U8> lds_storage_;
  std::unique_ptr<device::Region> lds_region_;
};

inline Block& Wave::owner() const { return static_cast<Block&>(*block); }
inline const Arch& Wave::arch() const { return owner().code().arch; }

}  // namespace kg::amdgcn
