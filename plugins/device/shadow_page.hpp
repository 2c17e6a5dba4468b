// Shadow memory: the record of who last wrote and read each part of a region.
#pragma once

#include "device/site.hpp"

namespace kg::device {

enum class AccessKind : std::uint8_t { Read, AtomicRead, AtomicWrite, BlockAtomic, Write };

/// One access. `id` packs the block's serial number, the thread and the AccessKind. Blocks are numbered
/// from 1 through all launches, so the smallest ids are free to stand for the state of untouched memory.
struct AccessRecord {
  static constexpr int kThreadShift = 4, kBlockShift = 20;
  static constexpr std::uint64_t kThreadBits = (1 << kBlockShift) - (1 << kThreadShift);
  /// With this bit, the rest of `clock` is the number of a Ticket.
  static constexpr std::uint32_t kAsynchronous = 1U << 31;
  static constexpr std::uint64_t kUnwritten = 0, kWritten = 1, kInput = 2, kPadding = 3;

  std::uint64_t block() const { return id >> kBlockShift; }
  unsigned thread() const { return (id & kThreadBits) >> kThreadShift; }
  void set_thread(unsigned thread) { id = (id & ~kThreadBits) | thread << kThreadShift; }
  bool is_asynchronous() const { return clock >= kAsynchronous; }
  AccessKind kind() const { return static_cast<AccessKind>(id & 0xF); }

  std::uint64_t id;
  std::uint32_t clock;  ///< The block's clock, which ticks whenever its threads synchronise.
  Site site;
};

/// The shadow of kBytes of memory, in cells as large as the accesses so far allow.
struct ShadowPage {
  static constexpr Address kBytes = 1024;
  static constexpr int kWidestShift = 4;

  /// A page with cells of 2^`shift` bytes, whose `writes` are not yet set.
  static ShadowPage with_cells(int shift);

  std::size_t cells() const { return kBytes >> shift; }
  /// The same history in cells of 2^`finer` bytes, newly allocated.
  ShadowPage copy(int finer) const;
  /// Takes over another page's cells, and keeps its own lock.
  void replace_cells(const ShadowPage& with);
  void add_reads();
  void release();

  AccessRecord* writes = nullptr;
  AccessRecord* reads = nullptr;  ///< Two for each cell: the latest, and the one least likely to be ordered.
  /// An address or size with any of these bits needs finer cells.
  Address cell_mask = ~Address{0};
  std::uint32_t saved_in = 0;  ///< The number of the Speculation that holds a copy of this page.
  std::uint8_t shift = 0;
  bool locked = false;
};

}  // namespace kg::device
