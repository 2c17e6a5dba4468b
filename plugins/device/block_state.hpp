// What the checks know about a running block: its clocks, and what each of its threads has synchronised with.
// A front end derives its own block from BlockState, and tells it of every barrier, wave sync and fence.
#pragma once

#include <bit>

#include "device/launch.hpp"

namespace kg::device {

class BlockState;
struct Access;
enum class MissingSync;

/// Bit i stands for lane i of a wave.
using LaneMask = std::uint64_t;

/// How memory is accessed or fenced: any of the bits below.
using AccessFlags = std::uint32_t;
inline constexpr AccessFlags kReads = 1 << 0, kWrites = 1 << 1, kAtomic = 1 << 2, kVolatile = 1 << 3;
inline constexpr AccessFlags kBlockScope = 1 << 4;
/// As if a releasing fence came before the access, or an acquiring one after it.
inline constexpr AccessFlags kReleases = 1 << 5, kAcquires = 1 << 7;
/// A compare-and-swap, minimum or maximum, before which it is safe to have read a stale value.
inline constexpr AccessFlags kCompares = 1 << 6;
/// A fence that leaves the other kind of memory unordered.
inline constexpr AccessFlags kOnlyShared = 1 << 8, kOnlyGlobal = 1 << 9;
/// The front end itself notices when the thread is waiting for another, and lets others run.
inline constexpr AccessFlags kNeverYields = 1 << 10;

enum class BarrierKind {
  Fenced,  ///< __syncthreads: it orders every access of the block.
  Bare     ///< AMD's s_barrier: between waves, it orders only what each has fenced.
};

enum class BlockOutcome {
  Finished,
  Waiting,  ///< All that its threads do is wait for other blocks.
  Stopped
};

/// What a bare barrier may order, of the accesses of one thread or of one wave: those before a clock.
/// Each is indexed by whether the memory is shared.
struct FencedClocks {
  std::uint32_t fenced[2];     ///< At the last fence.
  std::uint32_t published[2];  ///< At the last fence that a bare barrier followed.
};

struct ThreadState {
  unsigned index() const { return AccessRecord{id}.thread(); }

  std::uint64_t id;  ///< As in an AccessRecord.
  BlockState* block;

  /// Zero when the thread starts.
  struct History {
    Address last_read, last_atomic;
    std::uint64_t last_atomic_bits;
    Site last_read_site;
    Site last_write_site, last_sync_site;  ///< See `note_sync`.
    std::uint32_t polls, fence_clock;
    HappensBefore::View acquired, fenced_for_device, fenced_for_block;
    /// What `acquired` was when a fence last dropped the stale lines from the block's cache.
    HappensBefore::View refreshed;
    FencedClocks own;
    std::uint32_t acquire_clock;  ///< Of the last bare barrier that an acquiring fence followed.

    /// For a front end that checks where lanes diverged. The last write is then the last since this sync.
    void note_sync(Site site) {
      last_sync_site = site;
      last_write_site = Site::None;
    }
  } history;
};

/// A race whose read matters only if the reader's wave goes on to store anything.
struct HeldRace {
  AccessRecord read, write;
  Address at;
  std::uint64_t bytes;
  const Region* region;
  MissingSync missing;
};

struct WaveClocks {
  std::uint32_t sync_clock;  ///< The wave's accesses before this are ordered for all its lanes.
  FencedClocks synced;       ///< A lane's fence covers those too.
  /// For each lane, what syncs of part of the wave have ordered. Empty until there is one.
  std::vector<HappensBefore::LaneClocks> lane_clocks;
  std::uint32_t store_clock;  ///< Of the wave's last store, to any memory.
  std::vector<HeldRace> held_races;
};

class BlockState {
 public:
  virtual ~BlockState() = default;

  // What a front end implements.

  /// Runs the block from its start, or from where it last returned BlockOutcome::Waiting.
  virtual BlockOutcome resume() = 0;
  /// Makes `resume` return BlockOutcome::Stopped at once, by an exception or a switch of stacks.
  [[noreturn]] virtual void stop() = 0;
  /// The thread seems to be waiting for another. Let others run, either now or after this instruction.
  virtual void yield(ThreadState& thread) = 0;
  /// The calls that led the running thread to a site.
  virtual Trace trace(const ThreadState& thread, Site site) = 0;
  /// The region of shared memory nearest to an address, or null if the address is not of shared memory.
  virtual Region* shared_near(ThreadState& thread, Address at, Site site) = 0;

  // What a front end may add, if it knows more about an access than its address.

  /// Whether two accesses that nothing orders are harmless all the same, or the front end's to judge.
  virtual bool excuses_race(const Access& /*access*/, AccessKind /*kind*/, const AccessRecord& /*earlier*/) {
    return false;
  }
  /// Whether the front end will follow these bytes, and report them if they matter. They were never written,
  /// or lie just outside the region.
  virtual bool follows_unwritten(const Access& /*access*/, Address /*at*/, std::uint64_t /*bytes*/,
                                 const Region& /*region*/) {
    return false;
  }

  // What the scheduler calls.

  /// Becomes the block with this number in the grid.
  void start(std::uint64_t number);

  // What a front end calls while the block runs.

  /// Once for each thread, before its first instruction.
  void start_thread(ThreadState& thread, unsigned index) const {
    thread.id = serial() << AccessRecord::kBlockShift | index << AccessRecord::kThreadShift;
    thread.history = {};
  }
  /// Every thread that has not exited has reached the barrier.
  void pass_barrier(BarrierKind kind);
  /// Orders the earlier accesses of these lanes before their later ones. `live` is the lanes that have not
  /// exited. A front end whose lanes run in lockstep calls this after each instruction that uses memory.
  void sync_lanes(unsigned wave, LaneMask lanes, LaneMask live);
  /// Does what kReleases and kAcquires say in `flags`.
  void fence(ThreadState& thread, AccessFlags flags) {
    if ((flags & kReleases) != 0) release(thread, flags);
    if ((flags & kAcquires) != 0) acquire(thread, flags);
  }
  /// Before anything that must come in one order on every run, such as a finding.
  void require_order() {
    if (launch->speculation != nullptr) stop();
    launch->order_matters = true;
  }
  /// Before anything whose result depends on what other blocks do.
  void require_other_blocks() {
    require_order();
    if (launch->is_sample) give_up_sample("its blocks depend on each other, through an atomic or a fence");
    launch->needs_every_block = true;
  }
  /// Counts towards the limit past which a kernel is taken to be endless. The checks count each access.
  void count_step(ThreadState& thread, Site site) {
    if (--steps_left < 0) [[unlikely]] {
      run_out_of_steps(thread, site);
    }
  }

  // What the checks use.

  std::uint64_t serial() const { return launch->first_block + number_; }
  unsigned lane_of(const ThreadState& thread) const { return thread.index() & ((1U << wave_shift) - 1); }
  /// Keeps a race with a plain read of global memory from being reported until the reader's wave stores
  /// something. Returns false if it already has, or if the front end cannot tell.
  bool hold(const HeldRace& race);
  /// Before each store or atomic of the wave.
  void note_store(const ThreadState& thread) {
    WaveClocks& wave = wave_clocks_[thread.index() >> wave_shift];
    wave.store_clock = clock;
    if (!wave.held_races.empty()) [[unlikely]] {
      report_held_races(wave);
    }
  }
  /// The two halves of a fence.
  void release(ThreadState& thread, AccessFlags flags);
  void acquire(ThreadState& thread, AccessFlags flags);
  /// Whether a sync of the wave orders another lane's access before this thread's.
  bool wave_orders(const AccessRecord& earlier, const ThreadState& thread) const {
    const WaveClocks& wave = wave_clocks_[thread.index() >> wave_shift];
    if (earlier.clock < wave.sync_clock) return true;
    return !wave.lane_clocks.empty() &&
           earlier.clock < wave.lane_clocks[lane_of(thread)][earlier.thread() & (launch->wave_size - 1)];
  }
  /// Whether a bare barrier, with the fences that it needs, orders another wave's access before this
  /// thread's.
  [[gnu::pure]] bool bare_barrier_orders(const AccessRecord& earlier, const ThreadState& thread, bool shared,
                                         bool through_cache) const;
  /// Whether a sync of some waves, or the completion of an asynchronous access, orders it before this
  /// thread's.
  bool partly_orders(const AccessRecord& earlier, const ThreadState& thread) const {
    return partial.width != 0 &&
           earlier.clock < partial.known_to(thread.index() >> wave_shift)[earlier.thread() >> wave_shift];
  }
  /// An asynchronous access of any block as it completed; see Tickets::completed. Any other stays as it is.
  AccessRecord completed(const AccessRecord& record) const;
  /// The region that a site last used. It is only a guess, since many sites share each entry.
  Region*& recent_region(Site site) {
    return recent_regions_[(static_cast<std::uint32_t>(site) >> 2) % kRecentRegions];
  }
  std::uint64_t bytes_of_recent_regions() const;

  LaunchState* launch = nullptr;
  std::int64_t steps_left = 0;
  std::uint32_t clock = 0, barrier_clock = 0, bare_barrier_clock = 0;
  /// Barriers have ordered all of the block's accesses before these. It is indexed by whether the memory is
  /// shared.
  std::uint32_t ordered_before[2] = {};
  PartialOrder partial;
  const char* how_code_runs = "simulated";
  bool in_lockstep = false;              ///< Whether each instruction is executed by a whole wave at once.
  bool notes_stores = false;             ///< Whether `note_store` hears of every store.
  bool two_caches = false;               ///< See LaunchConfig::two_caches_per_block.
  std::uint64_t first_id_of_launch = 0;  ///< Any smaller AccessRecord::id is from before this launch.
  bool speculating = false;
  bool views_changed = false;  ///< Whether the next barrier has views to pass between threads.
  int wave_shift = 0;          ///< The base-2 logarithm of the wave size.
  /// The last atomic word and what it held before, to tell progress from spinning.
  struct {
    Address word;
    std::uint64_t bytes, bits;
  } last_atomic = {};
  /// For the front end to count its yields. The checks clear it whenever an atomic changes memory.
  std::uint32_t idle_yields = 0;

 protected:
  /// Each time that the scheduler takes the block.
  void join(LaunchState& joined) {
    launch = &joined;
    speculating = joined.speculation != nullptr;
  }
  /// After `join`, if the launch is new to this block or the block has dropped any region. Sizes `threads`
  /// for the launch; they must then stay where they are.
  template <class FrontEndThread>
  void prepare(std::vector<FrontEndThread>& threads) {
    prepare_clocks();
    threads.resize(thread_states_.size());
    ThreadState** slot = thread_states_.data();
    for (ThreadState& thread : threads) {
      thread.block = this;
      *slot++ = &thread;
    }
  }
  /// The front end's part of `start`.
  virtual void on_start(std::uint64_t number) = 0;

 private:
  friend class WaveBlock;
  friend class LockstepBlock;
  friend class DivergentBlock;
  static constexpr int kRecentRegions = 128;

  void prepare_clocks();
  void publish_fenced_accesses();
  void report_held_races(WaveClocks& wave);
  void share_views(unsigned first_thread, LaneMask lanes, unsigned count);
  [[noreturn]] void give_up_sample(const char* why);
  void run_out_of_steps(ThreadState& thread, Site site);

  Region* recent_regions_[kRecentRegions] = {};
  std::uint64_t number_ = 0;
  std::vector<ThreadState*> thread_states_;
  std::vector<WaveClocks> wave_clocks_;
};

/// Calls `visit(lane)` for each lane of a mask, from the lowest.
template <class Visit>
void for_lanes(LaneMask lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

}  // namespace kg::device
