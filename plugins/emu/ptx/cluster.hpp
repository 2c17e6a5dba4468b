// The blocks that run together and can reach each other's shared memory. Mostly there is only one.
#pragma once

#include "emu/ptx/block.hpp"
#include "emu/ptx/dispatch.hpp"
#include "emu/ptx/memory.hpp"

namespace kg::ptx {

/// What the clusters of one launch share.
struct Grid {
  const Dispatch& dispatch;
  std::atomic<U64> first_block = 0;
  std::atomic<bool> lets_dependents_start = false;
};

/// The first read by one instruction of memory that was never written, or that lies just out of bounds.
struct UnwrittenRead {
  device::ThreadState* thread;
  Address at;
  U64 bytes;
  const device::Region* region;
};

class Cluster final : public device::DivergentBlock {
 public:
  void join(device::LaunchState& joined, Grid& grid);
  /// Drops what belongs to the launch.
  void leave() { blocks.clear(); }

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
  U64 number() const { return serial() - launch->first_block; }
  /// The block whose shared memory holds an address of the host.
  Block& block_holding(Address at) { return blocks[(at - blocks.front().shared) / shared_stride]; }
  /// Some lanes of the warp have exited.
  void note_exit(Warp& warp);
  /// griddepcontrol.wait.
  void wait_for_earlier_launch() {
    first_id_of_launch = launch->first_block << device::AccessRecord::kBlockShift;
    late_writes = {};
  }
  /// Reports an access to what a late copy may still be writing.
  void check_late_writes(device::ThreadState& thread, Address at, const Access& access,
                         device::AccessKind kind);

  std::vector<Block> blocks;
  U32 shared_stride = 0;  ///< Each block may use the addresses below this, though not all are in bounds.
  unsigned live_warps = 0;
  std::span<const std::pair<Address, Address>> late_writes;  ///< Until it waits for the launch before.

  /// barrier.cluster.
  struct {
    unsigned arrived_warps = 0;
    device::SyncPoint current, completed;
  } barrier;

  /// What has happened since each warp last had its turn.
  struct Round {
    bool has_moved = false;   ///< Something changed that a warp of the cluster may be waiting for.
    bool has_worked = false;  ///< Global memory changed, or a warp computed for its whole turn.
    Warp *polls_shared = nullptr, *polls_global = nullptr;  ///< One that has polled in vain.
  } round;

  CheckedAccess checked;
  UndefinedShared undefined_shared;
  std::map<Site, UnwrittenRead> unwritten_reads;
  /// Room for the registers that a rehearsal changes, and for its results. See undefined_values.hpp.
  std::vector<Row> saved_rows, rehearsed_rows;

 private:
  void on_start(U64 number) override;
  void lay_out_shared_memory();

  Grid* grid_ = nullptr;
  std::vector<std::unique_ptr<Warp>> warps_;  ///< It may keep more than this launch needs.
  unsigned warp_count_ = 0;
  std::unique_ptr<U8[]> storage_;
  std::size_t storage_bytes_ = 0;
};

// barriers.cpp

/// Opens what no longer waits for the lanes that have exited.
void open_barriers_after_exit(Warp& warp);
/// What a path that waits at this instruction is waiting for, in words; nothing if it is no barrier's.
std::string describe_barrier_wait(Warp& warp, const Instruction& instruction);

// stalls.cpp

/// No path can go on.
[[noreturn]] void report_deadlock(Cluster& cluster);
/// The warp has polled in vain for so long that nothing will change.
void report_endless_poll(Warp& warp);

}  // namespace kg::ptx
