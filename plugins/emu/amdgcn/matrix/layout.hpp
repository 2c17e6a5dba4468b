// Where a matrix's elements lie in a wave's registers.
//
// In every layout, neighbouring lanes hold the rows of A, or the columns of B, C and D. So a layout only has
// to place the other index: k for A and B, and the row for C and D.
#pragma once

#include <algorithm>
#include <bit>

#include "emu/amdgcn/matrix/matrix.hpp"

namespace kg::amdgcn::matrix {

constexpr unsigned element_bits(MatrixElement type) {
  using enum MatrixElement;
  switch (type) {
    case F64:
      return 64;
    case F32:
    case Xf32:
    case I32:
      return 32;
    case F16:
    case Bf16:
      return 16;
    case Fp6:
    case Bf6:
      return 6;
    case Fp4:
    case I4:
    case U4:
      return 4;
    default:
      return 8;
  }
}

/// `a / b` for a `b` that is a power of two, as every size here is. A real division would show in a profile.
constexpr unsigned over(unsigned a, unsigned b) { return a >> std::countr_zero(b); }

struct ElementPlace {
  /// The offset from an operand's first word of the word that holds the element's lowest bit.
  unsigned word(unsigned bits) const { return slot * bits / 32 * 64 + lane; }
  unsigned shift(unsigned bits) const { return slot * bits % 32; }

  unsigned lane;  ///< The first of the neighbouring lanes.
  unsigned slot;  ///< How many elements come before it in the lane's registers.
};

/// Indices are dealt to `groups` groups of `width` lanes, `run` at a time.
struct Layout {
  ElementPlace place(unsigned index) const {
    const unsigned turn = over(index, run);
    const unsigned slot = over(turn, groups) * run + (index & (run - 1));
    const unsigned lane = (turn & (groups - 1)) * width;
    return slot < folded_slots ? ElementPlace{lane, slot} : ElementPlace{lane + 32, slot - folded_slots};
  }

  unsigned width, groups, run;
  /// RDNA 4 derives a wave64 layout from that of wave32, by moving the slots from this one on to lanes 32-63.
  unsigned folded_slots = ~0U;
};

/// How many elements along k an operand stores.
inline unsigned depth_of_a(const MatrixForm& form) { return form.sparse ? form.k / 2 : form.k; }

/// The layout of A or B, which has `depth` elements of `bits` bits along k.
inline Layout input_layout(const MatrixForm& form, unsigned wave_size, unsigned depth, unsigned bits) {
  // Each 16 lanes of RDNA 3 have their own copy of the whole matrix.
  if (form.generation == Generation::Rdna3) return {wave_size, 1, depth};
  if (form.generation == Generation::Rdna4) {
    const unsigned slots = depth / 2;
    const bool folded = wave_size == 64 && slots * bits > 32;
    return {16, 2, bits == 16 ? slots / 2 : slots, folded ? slots / 2 : ~0U};
  }
  const unsigned width = form.m * form.blocks, groups = over(64, width), slots = over(depth, groups);
  // CDNA 4's operands of eight registers are laid out as two of four.
  return {width, groups, slots * bits == 256 ? slots / 2 : slots};
}

/// The layout of the rows of C and D. Those of one block follow those of the last, except in a 4 by 4 form,
/// where the blocks lie side by side.
inline Layout output_layout(const MatrixForm& form, unsigned wave_size) {
  if (form.generation == Generation::Rdna3) return {16, wave_size / 16, 1};
  if (form.generation == Generation::Rdna4) return {16, 2, 8, wave_size == 64 ? 4 : ~0U};
  const unsigned width = form.n == 4 ? 4 * form.blocks : form.n;
  return {width, over(64, width), form.d == MatrixElement::F64 ? 1U : 4U};
}

/// Where a row of a block of C or D begins.
inline ElementPlace output_place(const MatrixForm& form, const Layout& layout, unsigned block, unsigned row) {
  if (form.n != 4) return layout.place(block * form.m + row);
  const ElementPlace place = layout.place(row);
  return {place.lane + 4 * block, place.slot};
}

/// The lane whose B is used in place of this lane's, under the modifier `blgp`.
constexpr unsigned lane_of_b(unsigned lane, unsigned blgp) {
  if (blgp == 0) return lane;
  if (blgp == 3) return (lane + 16) % 64;
  return blgp < 3 ? lane % 32 + 32 * (blgp - 1) : lane % 16 + 16 * (blgp - 4);
}

}  // namespace kg::amdgcn::matrix
