// The base of a block whose lanes may diverge and are ordered only where they sync. Its waves can sync in
// groups, and can start accesses that complete later. See partial_order.hpp.
#pragma once

#include <optional>
#include <span>

#include "device/wave_block.hpp"

namespace kg::device {

/// What the waves that arrived at a barrier have left for those that pass it.
struct SyncPoint {
  std::vector<std::uint32_t> clocks;
  HappensBefore::View acquired = 0, fenced_for_device = 0, fenced_for_block = 0;
};

class DivergentBlock : public WaveBlock {
 public:
  /// The wave's accesses so far, and all that it knows of, come before whoever later passes the point. The
  /// lanes that arrive stand for the whole wave.
  void arrive_at(SyncPoint& point, unsigned wave, LaneMask lanes);
  void pass(const SyncPoint& point, unsigned wave, LaneMask lanes);
  /// Every wave of the block has reached a barrier.
  void pass_whole_barrier();
  /// Whether an access of this block comes before the thread's next one.
  bool comes_before(const AccessRecord& earlier, const ThreadState& thread) const;
  /// Before a fence or an atomic that releases: lets it pass on what the wave has from `pass` too.
  void prepare_release(unsigned wave, LaneMask lanes);

  /// An agent for something that completes accesses. If there are too many, it shares another's.
  unsigned add_agent();
  std::uint32_t add_ticket(unsigned wave, LaneMask lanes);
  /// As `check_lanes`, for accesses that stay in flight until their ticket is completed.
  void check_in_flight(ThreadState& first, const LaneAccesses& accesses, std::uint32_t ticket);
  /// These lanes have waited for their own accesses.
  void complete_own(std::uint32_t ticket, unsigned wave, LaneMask lanes);
  /// An agent completes the accesses, unless they are complete. They come before whoever passes the point.
  void complete_by(unsigned agent, std::uint32_t ticket, SyncPoint& point);

  /// fence.proxy.async: the writes that the wave knows of become visible to asynchronous reads.
  void fence_proxy(unsigned wave);
  /// After a checked read of shared memory: a plain write there that no such fence has followed.
  std::optional<AccessRecord> unfenced_write(unsigned wave, Region& region, Address at,
                                             std::uint64_t bytes) const;
  /// After such a read: adds the writes that it found, keeping only the last of each wave and one of each
  /// ticket.
  void add_last_writes(Region& region, Address at, std::uint64_t bytes,
                       std::vector<AccessRecord>& writes) const;
  /// Whether the thread's asynchronous read of what these wrote would have no finding.
  bool follows_with_fence(std::span<const AccessRecord> writes, const ThreadState& thread) const;

 protected:
  /// As BlockState::prepare. `thread_at` gives a thread's state by its number.
  template <class ThreadAt>
  void prepare_threads(const ThreadAt& thread_at) {
    prepare_clocks();
    thread_states_.resize(wave_clocks_.size() * Tickets::kLanes);
    for (std::size_t i = 0; i < thread_states_.size(); ++i) {
      thread_states_[i] = &thread_at(i);
      thread_states_[i]->block = this;
    }
    size_partial_order();
  }
  /// At the start of each block.
  void forget_partial_order();

 private:
  // A wave's vector has an entry for each wave, then one for each wave's writes that a proxy fence has
  // followed, and then the other agents.
  std::size_t wave_count() const { return wave_clocks_.size(); }
  std::size_t used_width() const { return std::min(2 * wave_count() + agents_, partial.width); }
  void size_partial_order();

  std::size_t agents_ = 0;
  bool knows_anything_ = false;
};

}  // namespace kg::device
