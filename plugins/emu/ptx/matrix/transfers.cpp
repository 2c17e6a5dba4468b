// What moves matrices between memory and the registers of a warp. The lanes do it as one, so it orders their
// accesses before and after it.
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/families.hpp"
#include "emu/ptx/matrix/fragment.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

using device::AccessKind;

constexpr unsigned kRowBytes = 16;

void sync_whole_warp(Warp& warp) { warp.cluster->sync_lanes(warp.index, kAllLanes, kAllLanes); }

/// The row of an 8 by 8 matrix, and the byte in it, of one half of a lane's register.
std::pair<unsigned, unsigned> place_of_half(unsigned lane, unsigned half, bool is_transposed) {
  const unsigned across = lane / 4, along = lane % 4 * 2 + half;
  return is_transposed ? std::pair(along, 2 * across) : std::pair(across, 2 * along);
}

// For these two, each eight lanes give the rows of one matrix. Modifiers::value is 1 for .trans.

void load_matrices(Warp& warp, const Instruction& instruction) {
  require_whole_warp(warp, instruction);
  const bool is_transposed = instruction.modifiers.value != 0;
  const Access access{instruction.site, kRowBytes};
  Places places;
  UndefinedBits undefined;
  sync_whole_warp(warp);
  locate(warp, access, AccessKind::Read, instruction.space, instruction.source(0), instruction.offset,
         kAllLanes >> (kLanes - 8 * instruction.result_count), places);
  check_read(warp, access, places, undefined);
  sync_whole_warp(warp);
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    U16* const halves = warp.values<U16>(instruction.result(i));
    for (unsigned row = 0; row < 8; ++row) {
      const U16* const from = places.of<U16>(8 * i + row);
      if (!is_transposed) std::memcpy(halves + 8 * row, from, kRowBytes);
      for (unsigned column = 0; is_transposed && column < 8; ++column)
        halves[8 * column + row] = from[column];
    }
    if ((undefined.lanes >> 8 * i & 0xFF) == 0) continue;
    UndefinedBits own;
    for (unsigned half = 0; half < 2 * kLanes; ++half) {
      const auto [row, byte] = place_of_half(half / 2, half % 2, is_transposed);
      if ((undefined.lanes >> (8 * i + row) & 1) != 0)
        std::memcpy(own.add(half / 2, undefined.origin) + half % 2 * 2, &undefined.of_lane[8 * i + row][byte],
                    2);
    }
    mark_loaded(warp, instruction.result(i), own, 0, 4);
  }
}

void store_matrices(Warp& warp, const Instruction& instruction) {
  require_whole_warp(warp, instruction);
  const unsigned count = instruction.source_count - 1;
  LaneData data;
  for (unsigned i = 0; i < count; ++i) {
    UndefinedBits own;
    add_stored(warp, instruction.site, instruction.source(1 + i), own, 0, 4);
    for (unsigned half = 0; half < 2 * kLanes; ++half) {
      const auto [row, byte] = place_of_half(half / 2, half % 2, instruction.modifiers.value != 0);
      std::memcpy(&data.of_lane[8 * i + row][byte], warp.values<U16>(instruction.source(1 + i)) + half, 2);
      if ((own.lanes >> half / 2 & 1) != 0)
        std::memcpy(data.undefined.add(8 * i + row, own.origin) + byte, &own.of_lane[half / 2][half % 2 * 2],
                    2);
    }
  }
  const Access access{instruction.site, kRowBytes};
  Places places;
  sync_whole_warp(warp);
  locate(warp, access, AccessKind::Write, instruction.space, instruction.source(0), instruction.offset,
         kAllLanes >> (kLanes - 8 * count), places);
  write(warp, access, places, data);
  sync_whole_warp(warp);
}

void decode_matrices(Decoding& d) {
  const unsigned count = 1U << d.take_one_of({"x1", "x2", "x4"});
  const Space space = d.take_space();
  Decoding::require(d.take("m8n8") && d.take_type() == kB16);
  const bool loads = d.opcode() == "ldmatrix";
  if (!loads) d.require_hopper();
  d.emit_convergence();
  Instruction& transfer =
      loads ? d.emit_access(load_matrices, d.results(0, kB32, count), d.memory(1, space), {})
            : d.emit_access(store_matrices, {}, d.memory(0, space), d.sources(1, kB32, count));
  transfer.modifiers.value = d.take("trans") ? 1 : 0;
}

void transpose(Warp& warp, const Instruction& instruction) {
  require_whole_warp(warp, instruction);
  const U16* const from = warp.values<U16>(instruction.source(0));
  alignas(32) U32 words[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane)
    words[lane] = pack_halves(from[16 * (lane % 4) + lane / 4], from[16 * (lane % 4) + 8 + lane / 4]);
  warp.write(instruction.result(), words);
}

void decode_transpose(Decoding& d) {
  Decoding::require(d.take("m8n8") && d.take("trans") && d.take_type() == kB16);
  d.emit_convergence();
  d.emit_typed(transpose, kB32, {kB32}).traits = kMoves;
}

/// wmma.load and wmma.store. Their second source is the stride, in elements.
struct FragmentTransfer {
  Fragment fragment;
  unsigned element_bits;
  bool lines_are_contiguous;

  /// How many bytes of a register lie together in memory.
  unsigned piece_bytes() const { return std::max(lines_are_contiguous ? 4U : 1U, fragment.bits() / 8); }
  unsigned register_bytes() const { return std::max(4U, fragment.bits() / 8); }

  /// Of the piece at `byte` of a register.
  void locate_piece(Warp& warp, const Instruction& instruction, AccessKind kind, unsigned index,
                    unsigned byte, Places& places) const {
    const Operand base = instruction.source(0);
    const U64 first =
        (base.is_wide() ? warp.first_value<U64>(base) : warp.first_value(base)) + instruction.offset;
    const U64 stride = U64{warp.first_value(instruction.source(1))} * element_bits / 8;
    const unsigned element = (index % fragment.registers() * register_bytes() + byte) * 8 / fragment.bits();
    alignas(32) U64 addresses[kLanes];
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const auto [line, depth] = fragment.place_of(lane, element);
      addresses[lane] = first + (lines_are_contiguous ? line * stride + depth * fragment.bits() / 8
                                                      : depth * stride + line * fragment.bits() / 8);
    }
    locate(warp, {instruction.site, piece_bytes()}, kind, instruction.space, addresses, kAllLanes, places);
  }
};

void load_fragment(Warp& warp, const Instruction& instruction) {
  require_whole_warp(warp, instruction);
  const auto& transfer = instruction.detail_as<FragmentTransfer>();
  const unsigned size = transfer.register_bytes(), piece = transfer.piece_bytes();
  // A result may be the register that holds the address.
  std::vector<LaneData> loaded(std::min<unsigned>(instruction.result_count, transfer.fragment.registers()));
  sync_whole_warp(warp);
  for (unsigned i = 0; i < loaded.size(); ++i) {
    for (unsigned byte = 0; byte < size; byte += piece) {
      Places places;
      UndefinedBits undefined;
      transfer.locate_piece(warp, instruction, AccessKind::Read, i, byte, places);
      check_read(warp, {instruction.site, piece}, places, undefined);
      for (unsigned lane = 0; lane < kLanes; ++lane)
        std::memcpy(&loaded[i].of_lane[lane][byte], places.of(lane), piece);
      for_lanes(undefined.lanes, [&](unsigned lane) {
        std::memcpy(loaded[i].undefined.add(lane, undefined.origin) + byte, undefined.of_lane[lane], piece);
      });
    }
  }
  sync_whole_warp(warp);
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    const LaneData& data = loaded[i % loaded.size()];
    for (unsigned lane = 0; lane < kLanes; ++lane)
      std::memcpy(warp.values<U8>(instruction.result(i)) + lane * size, data.of_lane[lane], size);
    mark_loaded(warp, instruction.result(i), data.undefined, 0, size);
  }
}

void store_fragment(Warp& warp, const Instruction& instruction) {
  require_whole_warp(warp, instruction);
  const auto& transfer = instruction.detail_as<FragmentTransfer>();
  const unsigned size = transfer.register_bytes(), piece = transfer.piece_bytes();
  sync_whole_warp(warp);
  for (unsigned i = 0; i < transfer.fragment.registers(); ++i) {
    const Operand source = instruction.source(2 + i);
    UndefinedBits undefined;
    add_stored(warp, instruction.site, source, undefined, 0, size);
    for (unsigned byte = 0; byte < size; byte += piece) {
      Places places;
      LaneData data;
      for (unsigned lane = 0; lane < kLanes; ++lane)
        std::memcpy(data.of_lane[lane], warp.values<U8>(source) + lane * size + byte, piece);
      for_lanes(undefined.lanes, [&](unsigned lane) {
        std::memcpy(data.undefined.add(lane, undefined.origin), &undefined.of_lane[lane][byte], piece);
      });
      transfer.locate_piece(warp, instruction, AccessKind::Write, i, byte, places);
      write(warp, {instruction.site, piece}, places, data);
    }
  }
  sync_whole_warp(warp);
}

}  // namespace

void decode_matrix_transfer(Decoding& d) {
  enum { kA, kB, kSums };
  const bool loads = d.take_one_of({"load", "store"}) == 0, is_by_rows = d.take_one_of({"row", "col"}) == 0;
  const int matrix = std::min<int>(d.take_one_of({"a", "b", "c", "d"}), kSums);
  ProductForm form = take_shape(d);
  const unsigned rows = matrix == kB ? form.k : form.m, columns = matrix == kA ? form.k : form.n;
  const Type type = form.a = d.take_type();
  if (matrix == kSums)
    form.k = std::min(form.k, 64U);  // It may count bits, which the type of the sums does not tell.
  complete_shape(form);

  using Order = Fragment::Order;
  const bool is_transposed = form.m < form.n,
             lines_are_rows = matrix == kA || (matrix == kSums && !is_transposed);
  const Fragment fragment =
      matrix == kA   ? Fragment(type, form.m, form.k, Order::Paired)
      : matrix == kB ? Fragment(type, form.n, form.k, is_transposed ? Order::Paired : Order::Single)
                     : Fragment(type, std::max(form.m, form.n), std::min(form.m, form.n), Order::Paired, 2);
  Decoding::require(type.bits >= 8 || is_by_rows == lines_are_rows);
  const Type word = type.is_wide() ? kB64 : kB32;
  Operands sources = {d.count() > 2 ? d.source(2, kU32) : d.constant(is_by_rows ? columns : rows)};
  if (!loads) std::ranges::copy(d.sources(1, word, fragment.registers()), std::back_inserter(sources));
  const MemoryOperand place = d.memory(loads ? 1 : 0, d.take_space());
  d.emit_convergence();
  d.emit_access(loads ? load_fragment : store_fragment, loads ? d.results(0, word, 0) : Operands{}, place,
                sources)
      .detail = d.keep(FragmentTransfer{fragment, type.bits, is_by_rows == lines_are_rows});
}

Family matrix_moves() {
  return {{"ldmatrix", decode_matrices}, {"stmatrix", decode_matrices}, {"movmatrix", decode_transpose}};
}

}  // namespace kg::ptx
