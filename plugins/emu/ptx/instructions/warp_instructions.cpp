// What the lanes of a mask do together. Each instruction here comes straight after a `converge_lanes`. Its
// first source is the value that a lane brings, and its last is the mask.
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/atomics.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

template <class T = U32>
const T* brought(const Warp& warp, const Instruction& instruction) {
  return warp.gathered != nullptr ? static_cast<const T*>(warp.gathered)
                                  : warp.values<T>(instruction.source(0));
}

const U32* masks_of(const Warp& warp, const Instruction& instruction) {
  return warp.values(instruction.sources().back());
}

/// Calls `visit(members)` for each mask, less the lanes that have exited.
template <class Visit>
void for_groups(const Warp& warp, const Instruction& instruction, const Visit& visit) {
  for (Lanes rest = warp.lanes; rest != 0;) {
    const Lanes members = (masks_of(warp, instruction)[std::countr_zero(rest)] & warp.live) | (rest & -rest);
    visit(members);
    rest &= ~members;
  }
}

void fill_lanes(U32* row, Lanes lanes, U32 value) {
  for (U32 lane = 0; lane < kLanes; ++lane) row[lane] ^= (row[lane] ^ value) & lane_bits(lanes, lane);
}

enum class Shuffle : U8 { Up, Down, Butterfly, Index };

template <Shuffle Mode>
void shuffle(Warp& warp, const Instruction& instruction) {
  const U32 *values = brought(warp, instruction), *masks = masks_of(warp, instruction);
  const U32 *amounts = warp.values(instruction.source(1)), *limits = warp.values(instruction.source(2));
  const Lanes live = warp.live;
  alignas(32) U32 sources[kLanes], in_range[kLanes], results[kLanes];
  Lanes absent = 0;
  for (U32 lane = 0; lane < kLanes; ++lane) {
    const U32 amount = amounts[lane] % kLanes, segment = (limits[lane] >> 8) % kLanes;
    const auto last = static_cast<I32>((lane & segment) | (limits[lane] % kLanes & ~segment));
    const auto source =
        static_cast<I32>(Mode == Shuffle::Up          ? lane - amount
                         : Mode == Shuffle::Down      ? lane + amount
                         : Mode == Shuffle::Butterfly ? lane ^ amount
                                                      : (lane & segment) | (amount & ~segment));
    in_range[lane] = (Mode == Shuffle::Up ? source >= last : source <= last) ? kAllLanes : 0;
    sources[lane] = in_range[lane] != 0 ? source : lane;
    absent |= (~(masks[lane] & live) >> sources[lane] & 1) << lane;
  }
  absent &= warp.lanes;
  if (absent != 0 && warp.pass == Pass::Only)
    return execute_twice(warp, instruction, {Origin::Kind::AbsentLane, instruction.site});
  for (U32 lane = 0; lane < kLanes; ++lane) results[lane] = values[sources[lane]];
  for_lanes(absent, [&](unsigned lane) {
    results[lane] = warp.pass == Pass::Real ? kAllLanes : alternate_contents(lane);
  });
  warp.write(instruction.result(0), results);
  warp.write(instruction.result(1), in_range);
}

enum Vote : U8 { kAll, kAny, kUniform, kBallot };

void vote(Warp& warp, const Instruction& instruction) {
  const U32* const values = brought(warp, instruction);
  const Lanes holding = lanes_where([&](U32 lane) { return values[lane] != 0; });
  alignas(32) U32 results[kLanes] = {};
  for_groups(warp, instruction, [&](Lanes members) {
    const Lanes votes = holding & members;
    const bool outcomes[] = {votes == members, votes != 0, votes == members || votes == 0};
    const U32 mode = instruction.modifiers.value;
    fill_lanes(results, members, mode == kBallot ? votes : outcomes[mode] ? kAllLanes : 0);
  });
  warp.write(instruction.result(), results);
}

/// Modifiers::value is 1 for match.all.
template <class T>
void match(Warp& warp, const Instruction& instruction) {
  const T* const values = brought<T>(warp, instruction);
  alignas(32) U32 results[kLanes] = {};
  Lanes unanimous = 0;
  for_groups(warp, instruction, [&](Lanes members) {
    for (Lanes rest = members; rest != 0;) {
      const T value = values[std::countr_zero(rest)];
      const Lanes same = members & lanes_where([&](U32 lane) { return values[lane] == value; });
      if (same == members) unanimous |= members;
      if (same == members || instruction.modifiers.value == 0) fill_lanes(results, same, same);
      rest &= ~same;
    }
  });
  warp.write(instruction.result(0), results);
  warp.write_predicate(instruction.result(1), unanimous);
}

void reduce(Warp& warp, const Instruction& instruction) {
  const U32* const values = brought(warp, instruction);
  alignas(32) U32 results[kLanes] = {};
  for_groups(warp, instruction, [&](Lanes members) {
    U32 total = values[std::countr_zero(members)];
    for_lanes(members & (members - 1),
              [&](unsigned lane) { total = instruction.detail_as<Reduction>().apply(total, values[lane]); });
    fill_lanes(results, members, total);
  });
  warp.write(instruction.result(), results);
}

void elect(Warp& warp, const Instruction& instruction) {
  alignas(32) U32 leaders[kLanes] = {};
  Lanes elected = 0;
  for_groups(warp, instruction, [&](Lanes members) {
    fill_lanes(leaders, members, std::countr_zero(members));
    elected |= members & -members;
  });
  warp.write(instruction.result(0), leaders);
  warp.write_predicate(instruction.result(1), elected);
}

void sync_warp(Warp& warp, const Instruction& instruction) {
  for_groups(warp, instruction,
             [&](Lanes members) { warp.cluster->sync_lanes(warp.index, members, warp.live); });
}

/// The mask is the statement's last operand.
Instruction& emit_together(Decoding& d, Execute execute, const Operands& results, Operands sources) {
  Decoding::require(d.take("sync"));
  sources.push_back(d.source(d.count() - 1, kB32));
  d.emit_effect(converge_lanes, {}, {sources.back()}, kMayWait);
  return d.emit(execute, results, sources);
}

void decode_shuffle(Decoding& d) {
  using enum Shuffle;
  constexpr Execute kModes[] = {shuffle<Up>, shuffle<Down>, shuffle<Butterfly>, shuffle<Index>};
  Decoding::require(d.take_type() == kB32);
  const auto [value, in_range] = d.result_pair(kB32, kPredicate);
  emit_together(d, kModes[d.take_one_of({"up", "down", "bfly", "idx"})], {value, in_range},
                {d.source(1, kB32), d.source(2, kB32), d.source(3, kB32)})
      .traits = kMoves;
}

void decode_vote(Decoding& d) {
  d.take_type();
  emit_together(d, vote, {d.result(0, kB32)}, {d.source(1, kPredicate)}).modifiers.value =
      d.take_one_of({"all", "any", "uni", "ballot"});
}

void decode_match(Decoding& d) {
  const Type type = d.take_type();
  const auto [lanes, unanimous] = d.result_pair(kB32, kPredicate);
  emit_together(d, type.is_wide() ? match<U64> : match<U32>, {lanes, unanimous}, {d.source(1, type)})
      .modifiers.value = d.take_one_of({"any", "all"});
}

void decode_reduce(Decoding& d) {
  const std::optional<Reduction::Operation> operation = Reduction::take_operation(d);
  const Type type = d.take_type();
  if (!operation || !type.is_integer()) Decoding::refuse();
  emit_together(d, reduce, {d.result(0, kB32)}, {d.source(1, kB32)}).detail =
      d.keep(Reduction{*operation, type});
}

void decode_elect(Decoding& d) {
  d.require_hopper();
  const auto [leader, is_elected] = d.result_pair(kB32, kPredicate);
  emit_together(d, elect, {leader, is_elected}, {});
}

void read_active_mask(Warp& warp, const Instruction& instruction) {
  warp.broadcast(instruction.result(), warp.lanes);
}

void decode_active_mask(Decoding& d) {
  d.take_type();
  d.emit_typed(read_active_mask, kB32, {});
}

}  // namespace

void decode_warp_barrier(Decoding& d) { emit_together(d, sync_warp, {}, {}).traits = kHasEffect; }

Family warp_instructions() {
  return {{"shfl", decode_shuffle}, {"vote", decode_vote},   {"match", decode_match},
          {"redux", decode_reduce}, {"elect", decode_elect}, {"activemask", decode_active_mask}};
}

}  // namespace kg::ptx
