// Atomic and volatile accesses: what they release and acquire, and whether they are waiting.
#include "emu/amdgcn/memory.hpp"
#include "emu/amdgcn/undefined_values.hpp"

namespace kg::amdgcn {
namespace {

/// Machine code has no release instruction. An atomic passes on whatever its wave has completed before it.
void release_completed(Wave& wave, Space space, LaneMask lanes, bool may_signal) {
  Block& block = wave.owner();
  // To follow every atomic of a histogram would be slow, and it has nothing to pass on.
  const bool has_news =
      std::has_single_bit(lanes) || (space == Space::Global && (block.has_stored || wave.has_fenced));
  if (!may_signal || !has_news) {
    wave.history.fenced_for_block = wave.history.fenced_for_device = 0;
    return;
  }
  const U32 completed = std::min(wave.counters.completed().global, block.clock);
  const bool in_order = space == Space::Lds || !block.two_caches;
  block.release_before(wave, in_order ? block.clock : completed,
                       space == Space::Lds ? block.clock : completed);
}

U64 bytes_at(Address at, unsigned bytes) {
  U64 bits = 0;
  std::memcpy(&bits, reinterpret_cast<const void*>(at), std::min<std::size_t>(bytes, sizeof bits));
  return bits;
}

U64 add_to_digest(U64 digest, Address at, U64 bits) { return (digest + at) * 0x9E3779B97F4A7C15 + bits; }

U64 operand_of(const Wave& wave, Register reg, unsigned lane, unsigned bytes) {
  return wave.row(reg)[lane] | (bytes == 8 ? U64{wave.row(reg + 1)[lane]} << 32 : 0);
}

/// It is safe to read a stale value before an atomic that compares. The read may have been a scalar one.
void validate_earlier_reads(Wave& wave, Space space, Address first_lane) {
  for (const auto& [at, site] : recent_reads(wave, space).all()) {
    if (at != first_lane || (space == Space::Lds && wave.block->speculating)) continue;
    wave.block->require_other_blocks();
    wave.block->launch->validated_reads.insert(site);
  }
}

/// An address out of LDS's bounds must not be taken for one of global memory.
void check_one_lane(Wave& wave, Site site, Space space, Address at, unsigned bytes,
                    device::AccessFlags flags) {
  device::Region& lds = wave.owner().lds();
  if (space == Space::Lds && !lds.holds(at, bytes)) {
    return device::report_out_of_bounds(
        {wave, at, bytes, site},
        (flags & device::kWrites) != 0 ? device::AccessKind::Write : device::AccessKind::Read, &lds);
  }
  device::check_access(wave, at, bytes, flags | device::kNeverYields, site);
}

}  // namespace

void check_coherent_access(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space,
                           LaneMask lanes, const Address* at) {
  Block& block = wave.owner();
  const bool loads = what.direction == Direction::Load;
  if (!loads) release_completed(wave, space, lanes, true);
  const device::AccessFlags flags =
      loads ? device::kReads
            : device::kWrites | (what.coherence == Coherence::Block ? device::kBlockScope : 0);
  block.checked.polls = loads;
  U64 digest = 0;
  for_lanes(lanes, [&](unsigned lane) {
    block.select_lane(wave, lane);
    // A load that only bypasses a cache may be of any size and alignment, which no atomic is.
    const bool can_be_atomic =
        std::has_single_bit(what.bytes) && at[lane] % std::min<unsigned>(what.bytes, 8) == 0;
    check_one_lane(wave, instruction.site, space, at[lane], what.bytes,
                   flags | (can_be_atomic ? device::kAtomic : 0));
    digest = add_to_digest(digest, at[lane], bytes_at(at[lane], what.bytes));
  });
  block.checked.polls = false;
  if (loads) wave.spin.note_poll(instruction.site, digest);
}

void apply_atomic(Wave& wave, const Instruction& instruction, const DataTransfer& what, Space space,
                  LaneMask lanes, const Address* at) {
  Block& block = wave.owner();
  const AtomicOperation& operation = *what.atomic;
  const unsigned bytes = operation.bytes;
  const bool flushes = space == Space::Lds ? wave.mode.flushes_results(ValueType::Float32)
                                           : wave.arch().generation == Generation::Cdna2;
  const auto apply =
      flushes && operation.apply_flushing != nullptr ? operation.apply_flushing : operation.apply;
  const bool compares =
      operation.use == AtomicUse::ComparesAndExchanges || operation.use == AtomicUse::Bounds;
  const device::AccessFlags reads =
      operation.use == AtomicUse::Exchanges && what.result == 0 ? 0 : device::kReads;
  const device::AccessFlags flags =
      device::kAtomic | device::kWrites | reads |
      (space == Space::Global && what.coherence == Coherence::Block ? device::kBlockScope : 0);
  if (const LaneMask undefined = undefined_lanes(wave, what.data, bytes) & lanes; undefined != 0)
    check_stored_data(wave, instruction.site, undefined, what.data, bytes, 0);

  if (compares) validate_earlier_reads(wave, space, at[std::countr_zero(lanes)]);
  release_completed(wave, space, lanes, operation.use != AtomicUse::Sums);
  block.checked.polls = instruction.is(kExchanges);
  U64 digest = 0;
  bool changed = false;
  for_lanes(lanes, [&](unsigned lane) {
    block.select_lane(wave, lane);
    check_one_lane(wave, instruction.site, space, at[lane], bytes, flags);
    const U64 old = bytes_at(at[lane], bytes);
    const U64 updated =
        apply(old, operand_of(wave, what.data, lane, bytes),
              operation.has_second_operand() ? operand_of(wave, what.second_data, lane, bytes) : 0);
    std::memcpy(reinterpret_cast<void*>(at[lane]), &updated, bytes);
    changed |= bytes_at(at[lane], bytes) != old;
    digest = add_to_digest(digest, at[lane], old);
    for (unsigned word = 0; word < bytes / 4 && what.result != 0; ++word)
      wave.row(what.result + word)[lane] = old >> 32 * word;
  });
  block.checked.polls = false;
  if (changed) SpinWatch::note_progress(wave);
  if (!changed && what.result != 0) wave.spin.note_poll(instruction.site, digest);
}

}  // namespace kg::amdgcn
