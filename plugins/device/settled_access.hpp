// The quick way through the shadow for the lanes of one instruction, when a whole wave executes it at once.
//
// Nearly every access meets only records that a barrier or its own wave has ordered. This handles those, with
// what all the lanes share held by value. It reports nothing, and leaves every other access to ShadowChecker.
#pragma once

#include "device/block_state.hpp"

namespace kg::device {

/// Unless they are `InLockstep`, the lanes of a wave are ordered only by its syncs, and have a PartialOrder.
template <bool Shared, bool InLockstep>
class SettledAccess {
 public:
  SettledAccess(const BlockState& block, const ThreadState& wave, std::uint32_t wave_clock, Site site,
                bool by_one_thread)
      : lane_bits_(((std::uint64_t{1} << block.wave_shift) - 1) << AccessRecord::kThreadShift),
        wave_id_(wave.id & ~lane_bits_),
        first_id_(InLockstep ? wave_id_ : wave.id),
        id_step_(by_one_thread ? 0 : 1 << AccessRecord::kThreadShift),
        known_(InLockstep ? nullptr : block.partial.known_to(wave.index() / Tickets::kLanes)),
        tickets_(InLockstep ? nullptr : block.partial.tickets->all.data()),
        first_id_of_launch_(block.first_id_of_launch),
        ordered_before_(block.ordered_before[Shared]),
        wave_clock_(std::max(wave_clock, ordered_before_)),
        last_barrier_(block.bare_barrier_clock),
        clock_(block.clock),
        site_(site),
        speculating_(block.speculating) {}

  /// Records the lowest lanes, up to the first whose address is not from `lowest` to `highest` in the page,
  /// or that ShadowChecker must check. Returns the lanes that are left.
  template <AccessKind Kind>
  [[gnu::always_inline]] LaneMask record(const ShadowPage page, LaneMask lanes, const Address* at,
                                         std::uint64_t bytes, Address lowest, Address highest) const {
    constexpr bool kIsRead = Kind == AccessKind::Read;
    if ((bytes & page.cell_mask) != 0 || highest < lowest || (kIsRead && page.reads == nullptr)) return lanes;
    const std::size_t cells = bytes >> page.shift;
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::uint64_t lane = std::countr_zero(lanes);
      if (at[lane] - lowest > highest - lowest || (at[lane] & page.cell_mask) != 0) break;
      const std::uint64_t step = InLockstep ? 1 << AccessRecord::kThreadShift : id_step_;
      const AccessRecord now{first_id_ + lane * step + static_cast<std::uint64_t>(Kind), clock_, site_};
      std::size_t cell = at[lane] % ShadowPage::kBytes >> page.shift;
      const std::size_t end = cell + cells;
      do {
        AccessRecord* const reads = kIsRead || page.reads != nullptr ? page.reads + 2 * cell : nullptr;
        if (!(kIsRead ? read(page.writes[cell], reads, now) : write(page.writes[cell], reads, now)))
          return lanes;
      } while (++cell != end);
    }
    return lanes;
  }

 private:
  bool in_block(const AccessRecord& record) const {
    return (record.id ^ wave_id_) >> AccessRecord::kBlockShift == 0;
  }
  bool in_wave(const AccessRecord& record) const { return (record.id ^ wave_id_) <= (lane_bits_ | 0xF); }

  /// Whether it is plainly ordered before this instruction.
  [[gnu::always_inline]] bool is_settled(const AccessRecord& record, const AccessRecord& now) const {
    if (!in_block(record)) return Shared || record.id < first_id_of_launch_;
    if (record.clock < ordered_before_) return true;
    if constexpr (InLockstep) return record.clock < wave_clock_ && in_wave(record);
    if (record.is_asynchronous()) {
      const Ticket& ticket = tickets_[record.clock & ~AccessRecord::kAsynchronous];
      return ticket.clock < std::max(ordered_before_, known_[ticket.agent]) ||
             (ticket.clock < wave_clock_ && ticket.agent == now.thread() / Tickets::kLanes);
    }
    if (in_wave(record) && (record.clock < wave_clock_ || (record.id ^ now.id) <= 0xF)) return true;
    return record.clock < known_[record.thread() / Tickets::kLanes];
  }
  bool is_of_other_block(const AccessRecord& record) const {
    return !in_block(record) && record.id >= first_id_of_launch_;
  }
  /// Whether another wave of the block has made it since the last barrier. It must not be settled.
  bool is_concurrent(const AccessRecord& record) const {
    return in_block(record) && !in_wave(record) && record.clock >= last_barrier_;
  }

  [[gnu::always_inline]] bool read(const AccessRecord& written, AccessRecord* reads,
                                   const AccessRecord& now) const {
    const bool has_value = Shared ? in_block(written) : written.id != AccessRecord::kUnwritten;
    if (!has_value || ((reads[0].id | reads[1].id) & 0xF) != 0) return false;
    // Lanes that read the same bytes in one instruction share one request, so the lowest stands for them.
    if (!InLockstep && !Shared && reads[0].clock == now.clock && in_wave(reads[0])) return true;
    if (!is_settled(written, now)) return false;
    if (!Shared && is_of_other_block(reads[0])) {
      if (!is_of_other_block(reads[1])) {
        reads[1] = reads[0];
      } else if (speculating_ && reads[0].block() != reads[1].block()) {
        // Nothing orders blocks now, so any write races with one of the two. The cores can share the record.
        return true;
      }
    } else if (!InLockstep && !is_settled(reads[0], now)) {
      if (is_settled(reads[1], now) || (in_wave(reads[1]) && !in_wave(reads[0]))) reads[1] = reads[0];
    } else if (InLockstep && !is_settled(reads[0], now)) {
      // Whatever follows one lane of an instruction follows them all, so one record stands for them.
      if (in_wave(reads[0])) return true;
      if (!is_concurrent(reads[0])) return false;
      if (is_settled(reads[1], now) || in_wave(reads[1])) {
        reads[1] = reads[0];
      } else if (in_block(reads[1]) && !is_concurrent(reads[1])) {
        return false;
      }
    }
    reads[0] = now;
    return true;
  }

  [[gnu::always_inline]] bool write(AccessRecord& written, AccessRecord* reads,
                                    const AccessRecord& now) const {
    const bool is_forbidden = !Shared && written.id - AccessRecord::kInput < 2;
    if (is_forbidden || !is_settled(written, now)) return false;
    if (reads != nullptr) {
      if (!is_settled(reads[0], now) || !is_settled(reads[1], now)) return false;
      reads[0].id = reads[1].id = 0;
    }
    written = now;
    return true;
  }

  std::uint64_t lane_bits_, wave_id_, first_id_, id_step_;
  const std::uint32_t* known_;
  const Ticket* tickets_;
  std::uint64_t first_id_of_launch_;
  std::uint32_t ordered_before_, wave_clock_, last_barrier_, clock_;
  Site site_;
  bool speculating_;
};

}  // namespace kg::device
