#include "emu/amdgcn/cross_lane.hpp"

#include "emu/amdgcn/wave.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

/// Gives each active lane the value of lane `source(lane)`, or 0 if that lane is not among `readable`.
template <class Source>
void pull_lanes(Wave& wave, Register to, Register from, LaneMask readable, const Source& source) {
  alignas(64) U32 data[kRow], values[kRow];
  const U32* const row = wave.row(from);
  each_lane(wave.size, [&](std::size_t lane) {
    data[lane] = row[lane];
    values[lane] = source(static_cast<unsigned>(lane));
  });
  for_lanes(wave.all_lanes & ~readable, [&](unsigned lane) { data[lane] = 0; });
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < wave.size; ++lane) values[lane] = data[values[lane]];
  wave.set_lanes(to, values, wave.exec());
}

InstructionPointer build_read_lane(Decoding& decoding, bool first_active) {
  const Register to = decoding.take_destination(), from = decoding.take_vector();
  const ScalarSource lane =
      first_active ? ScalarSource{} : decoding.take_scalar(ValueType::Uint32, RegisterRole::LaneSelect);
  decoding.traits = kVectorAlu | kReadsLane | (first_active ? 0 : kSelectsLane);
  decoding.ignores_exec = !first_active;
  return make_instruction([=](Wave& wave, const Instruction&) {
    const U64 chosen = first_active ? std::countr_zero(wave.exec()) : wave.read(lane);
    wave.scalars[to] = wave.row(from)[chosen & (wave.size - 1)];
  });
}

InstructionPointer build_write_lane(Decoding& decoding) {
  const Register to = decoding.take_destination();
  const ScalarSource value = decoding.take_scalar(ValueType::Uint32),
                     lane = decoding.take_scalar(ValueType::Uint32, RegisterRole::LaneSelect);
  decoding.traits = kVectorAlu | kSelectsLane;
  decoding.ignores_exec = true;
  return make_instruction([=](Wave& wave, const Instruction&) {
    wave.row(to)[wave.read(lane) & (wave.size - 1)] = wave.read(value);
  });
}

/// Each lane reads one of its own row of 16, or of the neighbouring row. op_sel holds fi and bound_ctrl.
InstructionPointer build_permute_in_rows(Decoding& decoding, unsigned row_flip, bool selects_by_lane) {
  const Register to = decoding.take_destination(), from = decoding.take_vector();
  const Register selectors = selects_by_lane ? decoding.take_vector() : 0;
  const ScalarSource low = selects_by_lane ? ScalarSource{} : decoding.take_scalar(ValueType::Uint32);
  const ScalarSource high = selects_by_lane ? ScalarSource{} : decoding.take_scalar(ValueType::Uint32);
  const unsigned op_sel = decoding.bits("op_sel");
  const bool reads_inactive = (op_sel & 1) != 0, reads_zero = (op_sel & 2) != 0;
  decoding.traits = kVectorAlu;
  return make_instruction([=](Wave& wave, const Instruction&) {
    const U64 nibbles = static_cast<U32>(wave.read(low)) | wave.read(high) << 32;
    const LaneMask readable = reads_inactive ? wave.all_lanes : wave.exec();
    LaneMask written = 0;
    alignas(64) U32 values[kRow];
    for (unsigned lane = 0; lane < wave.size; ++lane) {
      const unsigned other = ((lane & ~15U) ^ row_flip) |
                             ((selects_by_lane ? wave.row(selectors)[lane] : nibbles >> lane % 16 * 4) & 15);
      const bool found = (readable >> other & 1) != 0;
      values[lane] = found ? wave.row(from)[other] : 0;
      written |= LaneMask{found || reads_zero} << lane;
    }
    wave.set_lanes(to, values, written & wave.exec());
  });
}

InstructionPointer build_swap_halves_of_wave(Decoding& decoding) {
  const Register to = decoding.take_destination(), from = decoding.take_vector();
  decoding.traits = kVectorAlu;
  return make_instruction([=](Wave& wave, const Instruction&) {
    if (wave.size == 64) pull_lanes(wave, to, from, wave.all_lanes, [](unsigned lane) { return lane ^ 32; });
  });
}

/// Two operands that are each read and written.
std::pair<Operand, Operand> take_swapped(Decoding& decoding) {
  const std::pair operands(decoding.operand(0), decoding.operand(1));
  for (const Operand& operand : {operands.first, operands.second})
    decoding.writes(decoding.take_vector(), 1, operand.halves);
  return operands;
}

/// gfx950: the odd groups of lanes of the first register change places with the even groups of the second.
InstructionPointer build_swap_groups(Decoding& decoding, unsigned group) {
  const auto [first, second] = take_swapped(decoding);
  decoding.flag("bound_ctrl");
  decoding.flag("fi");
  decoding.traits = kVectorAlu | kSwapsLanes;
  return make_instruction([=, a = first.reg, b = second.reg](Wave& wave, const Instruction& self) {
    for_lanes(wave.exec(), [&](unsigned lane) {
      if ((wave.exec() >> (lane ^ group) & 1) == 0)
        wave.unsupported(self.site, "a swap with an inactive lane");
      if ((lane & group) != 0) std::swap(wave.row(a)[lane], wave.row(b)[lane - group]);
    });
  });
}

InstructionPointer build_swap(Decoding& decoding, U32 bits) {
  const auto [first, second] = take_swapped(decoding);
  const U32 a_shift = first.halves == Halves::High ? 16 : 0, b_shift = second.halves == Halves::High ? 16 : 0;
  decoding.traits = kVectorAlu;
  return make_instruction([=, a = first.reg, b = second.reg](Wave& wave, const Instruction&) {
    for_lanes(wave.exec(), [&](unsigned lane) {
      const U32 difference = (wave.row(a)[lane] >> a_shift ^ wave.row(b)[lane] >> b_shift) & bits;
      wave.row(a)[lane] ^= difference << a_shift;
      wave.row(b)[lane] ^= difference << b_shift;
    });
  });
}

/// The permutes that go through the LDS unit touch no memory, but their results must be waited for.
template <class Permute>
InstructionPointer through_lds_unit(Decoding& decoding, Permute permute) {
  decoding.traits = kLdsPermute;
  return make_instruction([=](Wave& wave, const Instruction& self) {
    permute(wave);
    wave.counters.issue(wave, Queue::Lds, {&self});
  });
}

/// On RDNA a wave of 64 lanes permutes each half by itself.
unsigned permuted_lanes(const Decoding& decoding) {
  return decoding.arch.generation == Generation::Rdna3 ? 32 : decoding.wave_size;
}

InstructionPointer build_backward_permute(Decoding& decoding, bool reads_inactive) {
  const Register to = decoding.take_destination(), address = decoding.take_vector(),
                 from = decoding.take_vector();
  const auto offset = static_cast<U32>(decoding.number("offset"));
  const unsigned last = permuted_lanes(decoding) - 1;
  return through_lds_unit(decoding, [=](Wave& wave) {
    const U32* const addresses = wave.row(address);
    pull_lanes(wave, to, from, reads_inactive ? wave.all_lanes : wave.exec(),
               [&](unsigned lane) { return (lane & ~last) | ((addresses[lane] + offset) / 4 & last); });
  });
}

InstructionPointer build_forward_permute(Decoding& decoding) {
  const Register to = decoding.take_destination(), address = decoding.take_vector(),
                 from = decoding.take_vector();
  const auto offset = static_cast<U32>(decoding.number("offset"));
  const unsigned last = permuted_lanes(decoding) - 1;
  return through_lds_unit(decoding, [=](Wave& wave) {
    alignas(64) U32 values[kRow] = {};
    for_lanes(wave.exec(), [&](unsigned lane) {
      values[(lane & ~last) | ((wave.row(address)[lane] + offset) / 4 & last)] = wave.row(from)[lane];
    });
    wave.set_lanes(to, values, wave.exec());
  });
}

/// The lane that `lane` reads, within its group of 32. The top bits of `pattern` choose among four kinds.
unsigned swizzled_lane(U32 pattern, unsigned lane) {
  constexpr U32 kInQuads = 0x8000, kRotation = 0xC000, kFourierTransform = 0xE000;
  const U32 mask = pattern & 31, middle = pattern >> 5 & 31, high = pattern >> 10 & 31;
  if (pattern >= kFourierTransform) return reverse_bits(lane) >> 27 >> std::popcount(mask) | (lane & mask);
  if (pattern >= kRotation)
    return (lane & mask) | (((high & 1) != 0 ? lane - middle : lane + middle) & 31 & ~mask);
  if (pattern >= kInQuads) return (lane & ~3U) | (pattern >> lane % 4 * 2 & 3);
  return ((lane & mask) | middle) ^ high;
}

InstructionPointer build_swizzle(Decoding& decoding) {
  const Register to = decoding.take_destination(), from = decoding.take_vector();
  // LLVM does not print the mask of a rotation, so the offset is taken from the encoding.
  decoding.flag("offset");
  std::array<U8, 32> sources{};
  for (unsigned lane = 0; lane < 32; ++lane)
    sources[lane] = swizzled_lane(decoding.first_word & 0xFFFF, lane);
  return through_lds_unit(decoding, [=](Wave& wave) {
    pull_lanes(wave, to, from, wave.exec(), [&](unsigned lane) { return (lane & 32) | sources[lane % 32]; });
  });
}

/// A move with the bits of M0 in `index_mask` added to the number of its source, its destination or both.
InstructionPointer build_relative_move(Decoding& decoding, bool indexes_source, bool indexes_destination,
                                       U32 index_mask) {
  const Operand to = decoding.take(), from = decoding.take();
  const ScalarSource scalar =
      from.is_vector() ? ScalarSource{} : decoding.scalar_source(from, ValueType::Uint32);
  if (!indexes_source && from.is_vector()) decoding.reads(from.reg, 1);
  if (!indexes_destination) decoding.writes(to.reg, 1);
  decoding.reads(kM0, 1);
  decoding.traits = kVectorAlu | kHasEffect;
  return make_instruction([=](Wave& wave, const Instruction&) {
    const U64 index = wave.scalars[kM0] & index_mask, end = kFirstVector + wave.vector_count;
    const U64 source = from.reg + (indexes_source ? index : 0),
              destination = to.reg + (indexes_destination ? index : 0);
    // Out of range, the hardware reads v0 and writes nothing. The compiler may index ahead of a bounds check.
    if (destination >= end) return;
    alignas(64) U32 values[kRow];
    if (from.is_vector()) std::copy_n(wave.row(source < end ? source : kFirstVector), kRow, values);
    if (!from.is_vector()) std::fill_n(values, kRow, wave.read(scalar));
    wave.set_lanes(destination, values, wave.exec());
    wave.states[destination].undefined &= ~wave.exec();
  });
}

InstructionPointer build_index_mode_on(Decoding& decoding) {
  const ScalarSource index = decoding.take_scalar(ValueType::Uint32);
  const std::vector<std::string_view> operands = list_items(decoding.text("gpr_idx").value_or(""));
  decoding.state = {std::ranges::count(operands, "SRC0") > 0, std::ranges::count(operands, "DST") > 0};
  if (operands.size() != 1 || !(decoding.state.indexes_source || decoding.state.indexes_destination))
    decoding.reject("for these operands");
  const U32 mode = decoding.state.indexes_source ? 1 : 8;
  decoding.writes(kM0, 1);
  decoding.traits = kScalarAlu;
  return make_instruction([=](Wave& wave, const Instruction&) {
    wave.scalars[kM0] = (wave.scalars[kM0] & ~0xF0FFU) | (wave.read(index) & 0xFF) | mode << 12;
  });
}

}  // namespace

void transpose_loaded(Wave& wave, Site site, Register first, unsigned bytes, unsigned bits,
                      unsigned columns) {
  if (wave.exec() == 0) return;
  if (wave.exec() != wave.all_lanes) wave.unsupported(site, "a transposing load with some lanes inactive");
  const unsigned elements = 8 * bytes / bits;
  U32 loaded[4 * kRow];
  std::copy_n(wave.row(first), bytes / 4 * kRow, loaded);
  std::fill_n(wave.row(first), bytes / 4 * kRow, 0);
  for (unsigned lane = 0; lane < wave.size; ++lane) {
    const unsigned column = lane % columns, from = column % elements * bits;
    for (unsigned row = 0; row < elements; ++row) {
      const U32 word = loaded[from / 32 * kRow + lane - column + (row * columns + column) / elements];
      wave.row(first + row * bits / 32)[lane] |= bit_field(word, from % 32, bits) << row * bits % 32;
    }
  }
  // Lanes that came from unwritten memory have moved, and only their poison follows them.
  for (unsigned i = 0; i < bytes / 4; ++i) wave.states[first + i].undefined = 0;
}

InstructionPointer build_indexed_move(Decoding& decoding) {
  if (decoding.syntax.mnemonic != "v_mov_b32") decoding.reject("after s_set_gpr_idx_on");
  return build_relative_move(decoding, decoding.state.indexes_source, decoding.state.indexes_destination,
                             0xFF);
}

void add_cross_lane_instructions(InstructionSet& set) {
  set.add("v_readfirstlane_b32", [](Decoding& d) { return build_read_lane(d, true); });
  set.add("v_readlane_b32", [](Decoding& d) { return build_read_lane(d, false); });
  set.add("v_writelane_b32", build_write_lane);
  set.add("v_permlane16_b32", [](Decoding& d) { return build_permute_in_rows(d, 0, false); });
  set.add("v_permlanex16_b32", [](Decoding& d) { return build_permute_in_rows(d, 16, false); });
  set.add("v_permlane16_var_b32", [](Decoding& d) { return build_permute_in_rows(d, 0, true); });
  set.add("v_permlanex16_var_b32", [](Decoding& d) { return build_permute_in_rows(d, 16, true); });
  set.add("v_permlane64_b32", build_swap_halves_of_wave);
  set.add("v_permlane16_swap_b32", [](Decoding& d) { return build_swap_groups(d, 16); });
  set.add("v_permlane32_swap_b32", [](Decoding& d) { return build_swap_groups(d, 32); });
  set.add("v_swap_b32", [](Decoding& d) { return build_swap(d, ~U32{0}); });
  set.add("v_swap_b16", [](Decoding& d) { return build_swap(d, 0xFFFF); });
  set.add("ds_bpermute_b32", [](Decoding& d) { return build_backward_permute(d, false); });
  set.add("ds_bpermute_fi_b32", [](Decoding& d) { return build_backward_permute(d, true); });
  set.add("ds_permute_b32", build_forward_permute);
  set.add("ds_swizzle_b32", build_swizzle);
  set.add("v_movrels_b32", [](Decoding& d) { return build_relative_move(d, true, false, ~U32{0}); });
  set.add("v_movreld_b32", [](Decoding& d) { return build_relative_move(d, false, true, ~U32{0}); });
  set.add("v_movrelsd_b32", [](Decoding& d) { return build_relative_move(d, true, true, ~U32{0}); });
  set.add("s_set_gpr_idx_on", build_index_mode_on);
  set.add("s_set_gpr_idx_off", [](Decoding& decoding) {
    decoding.state = {};
    return make_instruction([](Wave&, const Instruction&) {});
  });
}

}  // namespace kg::amdgcn
