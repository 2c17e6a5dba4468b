// Checks one access against the earlier ones to the same bytes. A front end spends most of its time here.
#pragma once

#include <algorithm>
#include <cstring>

#include "device/access_findings.hpp"

namespace kg::device {

template <bool Shared>
class ShadowChecker {
 public:
  ShadowChecker(const Access& access, Region& region)
      : access_(access), thread_(access.thread), block_(*access.thread.block), region_(region) {}

  /// The part of the access from `at` on, which must lie within one page.
  [[gnu::always_inline]] void track(Address at, std::uint64_t bytes, AccessKind kind, bool needs_value) {
    ShadowPage& page = region_.page(at);
    const bool locks = !Shared && block_.speculating;
    if (locks && !block_.launch->speculation->lock(region_, page, at)) [[unlikely]] {
      block_.stop();
      __builtin_unreachable();
    }
    if (((at | bytes) & page.cell_mask) != 0) {
      region_.refine(page, at, bytes);
      if (!Shared && region_.sampled != nullptr && region_.sampled->is_full()) block_.steps_left = 0;
    }
    if (kind != AccessKind::Write && page.reads == nullptr) page.add_reads();

    const AccessRecord now{thread_.id | static_cast<std::uint64_t>(kind), block_.clock, access_.site};
    const Address cell_bytes = page.cell_mask + 1;
    std::size_t cell = at % ShadowPage::kBytes >> page.shift;
    for (const Address end = at + bytes; at < end; at += cell_bytes, ++cell) {
      AccessRecord& written = page.writes[cell];
      if (kind > AccessKind::AtomicRead && !Shared && written.id - AccessRecord::kInput < 2) [[unlikely]] {
        report_forbidden_write(part(at), region_, written.id == AccessRecord::kPadding);
        continue;
      }
      if (is_unwritten(written)) {
        if (needs_value) read_unwritten(at, cell_bytes);
        // Atomic stores do not race with each other, even to be the first.
        if (kind > AccessKind::AtomicRead)
          written = {Shared ? thread_.id | kUnowned : AccessRecord::kWritten};
      } else if (!ordered(written, through_cache(kind))) [[unlikely]] {
        report_race(part(at), kind, region_, written);
      }
      if (kind == AccessKind::Write) {
        if (page.reads != nullptr) check_and_clear(page.reads + 2 * cell, at);
        written = now;
      } else {
        check_and_remember(page.reads + 2 * cell, now, kind, at);
      }
    }
    if (locks) Speculation::unlock(page);
  }

  /// After `track`: checks a write to the cell at `at` against a store that the shadow no longer has.
  void check_against(const AccessRecord& displaced, Address at, AccessKind kind) {
    if (!ordered(displaced)) report_race(part(at), kind, region_, displaced);
  }

 private:
  /// In place of an AccessKind: shared memory that counts as written, by no thread that anyone could race
  /// with.
  static constexpr std::uint64_t kUnowned = 0xF;

  bool is_unwritten(const AccessRecord& written) const {
    return Shared ? (written.id ^ thread_.id) >> AccessRecord::kBlockShift != 0
                  : written.id == AccessRecord::kUnwritten;
  }

  Access part(Address at) const { return {thread_, at, access_.bytes, access_.site}; }

  /// A plain read of global memory may be served from a stale line. Atomic and volatile ones never are.
  static constexpr bool through_cache(AccessKind kind) { return !Shared && kind == AccessKind::Read; }

  /// 0 if barriers and wave syncs order it before now. Else 1 in this wave, 2 in this block, 3 outside it.
  [[gnu::always_inline]] int distance(const AccessRecord& earlier, bool cached = false) const {
    const std::uint64_t difference = earlier.id ^ thread_.id;
    if (difference >> AccessRecord::kBlockShift != 0)
      return Shared || earlier.id < block_.first_id_of_launch ? 0 : 3;
    if (earlier.clock < block_.ordered_before[Shared]) return 0;
    if (earlier.is_asynchronous()) [[unlikely]] {
      return distance_of_asynchronous(earlier);
    }
    if (difference >> AccessRecord::kThreadShift == 0 || block_.partly_orders(earlier, thread_)) return 0;
    if (difference >> (AccessRecord::kThreadShift + block_.wave_shift) != 0) {
      const bool past_bare_barrier = earlier.clock < block_.bare_barrier_clock;
      return past_bare_barrier && block_.bare_barrier_orders(earlier, thread_, Shared, cached) ? 0 : 2;
    }
    return block_.wave_orders(earlier, thread_) ? 0 : 1;
  }

  [[gnu::noinline]] int distance_of_asynchronous(const AccessRecord& earlier) const {
    const AccessRecord completed = block_.completed(earlier);
    return completed.clock == kInFlight ? 2 : distance(completed);
  }

  [[gnu::always_inline]] bool ordered(const AccessRecord& earlier, bool cached = false) const {
    const int away = distance(earlier, cached);
    if (away == 0) [[likely]] {
      return true;
    }
    if ((earlier.id & 0xF) == kUnowned) return true;
    const bool needs_fence = cached && away == 3 && block_.launch->config.readers_fence;
    const bool needs_write_back =
        away == 3 && earlier.kind() == AccessKind::Write && block_.launch->config.needs_write_back;
    return block_.launch->happens_before.covers(
        needs_fence ? thread_.history.refreshed : thread_.history.acquired, block_.completed(earlier),
        needs_write_back);
  }

  // A struct's padding is never written, and is read when the struct is copied. So a wide read is a
  // finding only if it starts with unwritten bytes, or holds more in a row than padding could be.
  [[gnu::noinline]] void read_unwritten(Address at, std::uint64_t bytes) {
    constexpr std::uint64_t kWidestScalar = 8;
    if (at != unwritten_end_) unwritten_begin_ = at;
    unwritten_end_ = at + bytes;
    if (Shared) std::memset(reinterpret_cast<void*>(at), 0xFF, bytes);
    if (block_.follows_unwritten(access_, at, bytes, region_)) return;
    if (access_.bytes < kWidestScalar || at == access_.at ||
        unwritten_end_ - unwritten_begin_ >= kWidestScalar) {
      report_unwritten(part(unwritten_begin_), region_);
    }
  }

  static bool is_atomic(const AccessRecord& record) { return record.kind() != AccessKind::Read; }

  [[gnu::always_inline]] void check_and_clear(AccessRecord* reads, Address at) {
    if (!ordered(reads[0])) [[unlikely]] {
      report_race(part(at), AccessKind::Write, region_, reads[0]);
    } else if (!ordered(reads[1]) && !(is_atomic(reads[0]) && is_atomic(reads[1]))) [[unlikely]] {
      // Atomics on one word fall in one order, so what follows the last of them follows them all.
      report_race(part(at), AccessKind::Write, region_, reads[1]);
    }
    reads[0].id = reads[1].id = 0;
  }

  [[gnu::always_inline]] void check_and_remember(AccessRecord* reads, const AccessRecord& now,
                                                 AccessKind kind, Address at) {
    if (kind != AccessKind::Read || ((reads[0].id | reads[1].id) & 0xF) != 0) [[unlikely]] {
      return remember_among_atomics(reads, now, at);
    }
    if (const int away = distance(reads[0]); away != 0 && away > distance(reads[1])) reads[1] = reads[0];
    reads[0] = now;
  }

  [[gnu::noinline]] void remember_among_atomics(AccessRecord* reads, const AccessRecord& now, Address at) {
    const bool follows_own = now.kind() == AccessKind::Read && thread_.history.last_atomic == access_.at &&
                             is_atomic(reads[0]) && distance(reads[0]) == 0;
    for (int i = 0; i < 2 && !follows_own; ++i) {
      const auto [weaker, stronger] = std::minmax({now.kind(), reads[i].kind()});
      const bool conflict = weaker == AccessKind::Read
                                ? stronger > AccessKind::AtomicRead
                                : stronger == AccessKind::BlockAtomic && reads[i].block() != now.block();
      if (conflict && !ordered(reads[i], through_cache(now.kind())))
        report_race(part(at), now.kind(), region_, reads[i]);
    }
    // An access of another kind is kept even if it is ordered: the next of this kind may race with it.
    const auto worth = [&](const AccessRecord& earlier) {
      const bool current = Shared ? earlier.block() == now.block() : earlier.id >= block_.first_id_of_launch;
      return 2 * distance(earlier) + (current && earlier.kind() != now.kind() ? 1 : 0);
    };
    if (worth(reads[0]) > worth(reads[1])) reads[1] = reads[0];
    reads[0] = now;
  }

  const Access& access_;
  ThreadState& thread_;
  BlockState& block_;
  Region& region_;
  Address unwritten_begin_ = 0, unwritten_end_ = 0;
};

}  // namespace kg::device
