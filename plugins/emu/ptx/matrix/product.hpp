// How a tensor core multiplies and adds. docs/emulator-ptx.md gives the source of each rule.
#pragma once

#include "emu/ptx/arch.hpp"
#include "emu/ptx/syntax/tree.hpp"

namespace kg::ptx {

struct ProductForm {
  /// One-bit factors are multiplied a word at a time, so they count as words here.
  static unsigned bits_of(Type element) { return element.bits == 1 ? 32 : element.bits; }

  unsigned m, n, k;
  Type a, b, c, d;
  bool stays_finite = false;  ///< For integers.
  bool xors_bits = false;
  /// How many products are added in one step, and how many bits of each are kept below the largest's first.
  unsigned step = 0, kept_bits = 0;
};

/// Sets `step` and `kept_bits`, and returns false if the types are not those of any instruction.
bool choose_arithmetic(ProductForm& form, const Arch& arch, bool is_wgmma);

/// The bits of each element, by rows. For B those are the rows of a k by n matrix.
template <class Bits>
struct ProductOperands {
  alignas(32) Bits a[32 * 64];
  alignas(32) Bits b[32 * 256];
  alignas(32) Bits sums[16 * 256];
};

/// `sums` go from type c to type d.
void multiply(const ProductForm& form, ProductOperands<U32>& operands);
void multiply(const ProductForm& form, ProductOperands<U64>& operands);

}  // namespace kg::ptx
