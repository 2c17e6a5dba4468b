// Moves between registers, and conversions of addresses.
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/lane_function.hpp"

namespace kg::ptx {
namespace {

template <class To, class From>
To moved(From a) {
  return a;
}

/// Each source, or each result, is `element_bytes` of the whole.
template <class Whole>
void pack(Warp& warp, const Instruction& instruction) {
  const unsigned width = 8 * instruction.element_bytes;
  const U32 mask = ~0U >> (32 - width);
  alignas(32) Whole whole[kLanes] = {};
  for (unsigned i = 0; i < instruction.source_count; ++i) {
    const U32* const part = warp.values(instruction.source(i));
    for (unsigned lane = 0; lane < kLanes; ++lane) whole[lane] |= Whole{part[lane] & mask} << width * i;
  }
  warp.write(instruction.result(), whole);
}

template <class Whole>
void unpack(Warp& warp, const Instruction& instruction) {
  const unsigned width = 8 * instruction.element_bytes;
  const U32 mask = ~0U >> (32 - width);
  alignas(32) Whole whole[kLanes];
  std::copy_n(warp.values<Whole>(instruction.source(0)), kLanes, whole);
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    alignas(32) U32 part[kLanes];
    for (unsigned lane = 0; lane < kLanes; ++lane) part[lane] = whole[lane] >> width * i & mask;
    warp.write(instruction.result(i), part);
  }
}

void decode_move(Decoding& d) {
  const Type type = d.take_type();
  const std::size_t results = Decoding::items(d.term(0), 0).size(),
                    sources = Decoding::items(d.term(1), 0).size();
  const std::size_t parts = std::max(results, sources);
  Decoding::require(std::min(results, sources) == 1 &&
                    (parts == 1 || (type.bytes() % parts == 0 && type.bytes() != 0)));
  Instruction& move = parts == 1    ? d.emit_typed(mover(type.is_wide()), type, {type})
                      : sources > 1 ? d.emit(type.is_wide() ? pack<U64> : pack<U32>, {d.result(0, type)},
                                             d.sources(1, kB32, parts))
                                    : d.emit(type.is_wide() ? unpack<U64> : unpack<U32>,
                                             d.results(0, kB32, parts), {d.source(1, type)});
  move.element_bytes = type.bytes() / parts;
  move.traits = kMoves;
}

U64 window_of(Space space) {
  return space == Space::Shared ? kSharedWindow : space == Space::Local ? kLocalWindow : 0;
}

U64 generic_of_shared(U64 shared) { return kSharedWindow | static_cast<U32>(shared); }

void decode_address_conversion(Decoding& d) {
  const bool is_from_generic = d.take("to");
  const Space space = d.take_space();
  const Type type = d.take_type();
  Decoding::require(type.is_wide());
  if (space == Space::Shared && !is_from_generic)
    return static_cast<void>(d.emit_typed(each_lane<generic_of_shared>, type, {type}));
  d.emit(adder(true), {d.result(0, type)},
         {d.source(1, type), d.constant(is_from_generic ? -window_of(space) : window_of(space), type)});
}

/// `offset` is the space's window, and Modifiers::value is 1 if only the block's own shared memory counts.
void test_space(Warp& warp, const Instruction& instruction) {
  const U64* const addresses = warp.values<U64>(instruction.source(0));
  const device::Region& parameters = warp.launch().parameters;
  warp.write_predicate(instruction.result(), lanes_where([&](U32 lane) {
                         const U64 address = addresses[lane];
                         if (instruction.space == Space::Parameter) return parameters.holds(address, 1);
                         if (instruction.space == Space::Global) return address < kSharedWindow;
                         return address - window_of(instruction.space) <
                                U64{1} << (instruction.modifiers.value != 0 ? kRankShift : 32);
                       }));
}

void decode_space_test(Decoding& d) {
  const bool is_own = !d.has("shared::cluster");
  const Space space = d.take_space();
  Decoding::require(space != Space::Constant && space != Space::Generic);
  d.emit_typed(test_space, kPredicate, {kB64}, {is_own}).space = space;
}

constexpr U64 kRankBits = U64{0xFF} << kRankShift;

void map_to_block(Warp& warp, const Instruction& instruction) {
  alignas(32) U64 mapped[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const U32 rank = warp.values(instruction.source(1))[lane];
    const U64 rank_bits = rank == warp.block->rank ? 0 : U64{std::min(rank, 0x7EU) + 1} << kRankShift;
    mapped[lane] = (warp.values<U64>(instruction.source(0))[lane] & ~kRankBits) | rank_bits;
  }
  warp.write(instruction.result(), mapped);
}

void rank_of_address(Warp& warp, const Instruction& instruction) {
  alignas(32) U32 ranks[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const U32 bits = warp.values(instruction.source(0))[lane] >> kRankShift;
    ranks[lane] = bits == 0 ? warp.block->rank : bits - 1;
  }
  warp.write(instruction.result(), ranks);
}

void decode_cluster_address(Decoding& d) {
  d.require_hopper();
  d.take_space();
  d.take_type();
  if (d.opcode() == "mapa") return static_cast<void>(d.emit_typed(map_to_block, kB64, {kB64, kU32}));
  d.emit_typed(rank_of_address, kU32, {kB32});
}

}  // namespace

Execute mover(bool is_wide) { return is_wide ? each_lane<moved<U64, U64>> : each_lane<moved<U32, U32>>; }

Execute resizer(bool widens, bool is_signed) {
  return !widens     ? each_lane<moved<U32, U64>>
         : is_signed ? each_lane<moved<I64, I32>>
                     : each_lane<moved<U64, U32>>;
}

Family moves() {
  return {{"mov", decode_move},
          {"cvta", decode_address_conversion},
          {"isspacep", decode_space_test},
          {"mapa", decode_cluster_address},
          {"getctarank", decode_cluster_address}};
}

}  // namespace kg::ptx
