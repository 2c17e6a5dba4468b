// A block while the simulator runs it: a fibre for each thread that waits, its waves and its shared memory.
#pragma once

#include "device/access_findings.hpp"
#include "sim/fibre.hpp"
#include "sim/launch.hpp"

namespace kg::sim {

class HostCore;

/// The call that a thread waits in.
struct WaitPoint {
  Site site;
  const void* frame;
  std::uint64_t calls;  ///< A hash of the return addresses from `frame` up.
};

struct WaveRequest {
  std::uint32_t what;
  std::int32_t operand, width;
  LaneMask mask;
  std::uint64_t value;  ///< The result, once the operation is complete.
};

struct Thread : ThreadState {
  Fibre* fibre;  ///< Null until it starts, and after it exits.
  std::uint32_t position[3];
  WaitPoint wait;
  WaveRequest request;
};

/// Each live lane runs, or waits at the barrier, or is in one of the last three masks.
struct Wave {
  LaneMask live;
  LaneMask ready;
  LaneMask waiting;  ///< In a wave operation, for the other lanes.
  LaneMask polling;  ///< These have yielded.
};

/// A store that nothing orders after another. The hook comes before the store, so only afterwards can it be
/// told whether the two wrote one same value.
struct UnorderedStore {
  device::Access access;
  Trace trace;
  const Region* region;
  device::AccessRecord earlier;
  std::string bytes_before;  ///< Of the cells that the two share.
  std::size_t findings_before;
};

class Block final : public device::BlockState {
 public:
  explicit Block(HostCore& core) : core_(core) {}

  // Called from the core's own stack.
  void join_launch(device::LaunchState& joined);
  void forget_launch();
  BlockOutcome resume() override;
  void drop_threads();

  // Called from a thread's fibre.
  void exit(Thread& thread);
  /// Returns how many threads voted yes.
  std::uint32_t barrier(Thread& thread, BarrierKind kind, bool vote);
  /// Waits until the thread's `request` is complete, and returns its result.
  std::uint64_t wave_operation(Thread& thread);
  void yield(ThreadState& thread) override;
  [[noreturn]] void stop() override;
  Trace trace(const ThreadState& thread, Site site) override;
  Region* shared_near(ThreadState& thread, Address at, Site site) override;
  bool excuses_race(const device::Access& access, device::AccessKind kind,
                    const device::AccessRecord& earlier) override;
  /// Before the running thread writes again, and before another runs.
  void judge_stores() {
    if (!unordered_stores_.empty()) [[unlikely]] {
      judge_unordered_stores();
    }
  }

  /// After a write has been checked.
  void check_displaced_stores(const device::Access& access, device::AccessKind kind) {
    if (!launch->displaced_stores.empty()) [[unlikely]] {
      check_against_displaced(access, kind);
    }
  }

  const NativeLaunch& native_launch() const { return static_cast<const NativeLaunch&>(launch->config); }
  Module& module() const { return native_launch().module(); }
  /// Where a waiting thread is.
  Trace trace_of(const Thread& waiting) const {
    return module().walk_stack(waiting.wait.frame, waiting.wait.site);
  }

  char* shared_memory = nullptr;
  Thread* running = nullptr;

 private:
  void on_start(std::uint64_t number) override;
  Thread* next_thread();
  Thread* next_ready();
  void switch_from(Fibre& fibre, Thread* next);
  void enter(Thread& thread);
  void release_barrier();
  void reserve_shared(std::uint64_t span);
  [[gnu::cold]] void report_other_barrier(Thread& thread, const Thread& first);

  // In unordered_stores.cpp.
  [[gnu::cold]] void judge_unordered_stores();
  [[gnu::cold]] void check_against_displaced(const device::Access& access, device::AccessKind kind);

  // In wave.cpp.
  void resolve(Wave& wave);
  void resolve_stuck(Wave& wave);
  LaneMask group_of(Wave& wave, unsigned lane);
  void complete(Wave& wave, LaneMask group);
  void shuffle(Wave& wave, LaneMask group);
  void check_exact_mask(Wave& wave, LaneMask group);
  void check_exited(Wave& wave, LaneMask group, LaneMask exited);
  bool at_same_call(const Thread& a, const Thread& b);
  SourcePath path_of(const Thread& waiting) const { return module().path(trace_of(waiting)); }
  Thread* lanes_of(const Wave& wave) { return &threads_[(&wave - waves_.data()) << wave_shift]; }

  HostCore& core_;
  std::uint64_t launch_id_ = 0;
  std::vector<Thread> threads_;
  std::vector<Wave> waves_;
  std::vector<UnorderedStore> unordered_stores_;
  kg_sim_position* position_ = nullptr;
  std::uint64_t shared_span_ = 0, static_bytes_ = 0;
  std::map<const Symbol*, Region> shared_regions_;

  Context home_ = nullptr, abandoned_ = nullptr;
  BlockOutcome outcome_ = BlockOutcome::Finished;
  unsigned current_wave_ = 0, first_lane_ = 0;
  unsigned live_ = 0, at_barrier_ = 0, votes_ = 0, barrier_result_ = 0;
  Thread* first_at_barrier_ = nullptr;
  BarrierKind barrier_kind_ = BarrierKind::Fenced;
  std::uint32_t yields_ = 0;
  bool was_suspended_ = false;  ///< Whether it has had to make way for other blocks.
  std::uint64_t schedule_ = 0;  ///< Random bits, which choose the order of its waves and lanes.
};

inline Block& block_of(const Thread& thread) { return static_cast<Block&>(*thread.block); }

/// What one thread of the host needs to run blocks.
class HostCore {
 public:
  Block& take_block(device::LaunchState& launch);
  void give_back(Block& block);

  FibrePool fibres;
  Block* current = nullptr;
  /// The results of comparing places in the source, which is slow, by a hash of those places.
  std::unordered_map<std::uint64_t, bool> source_comparisons;

 private:
  std::deque<Block> blocks_;
  std::vector<Block*> idle_;
};

}  // namespace kg::sim
