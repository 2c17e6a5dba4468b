// Which elements of a matrix the registers of a warp hold.
#pragma once

#include "emu/ptx/decoding.hpp"
#include "emu/ptx/matrix/product.hpp"
#include "emu/ptx/warp.hpp"

namespace kg::ptx {

/// A matrix is cut into tiles of 8 lines, which are rows or columns. Each four lanes hold one line of a tile,
/// each of them a run of neighbours.
class Fragment {
 public:
  enum class Order : U8 {
    Paired,  ///< As A and C: two tiles side by side make 16 lines, which are then followed to their end.
    Single   ///< As B: each 8 lines are followed to their end.
  };

  /// A matrix of `lines` by `depth` elements. `run` is how many neighbours a lane has, and 0 for a register's
  /// worth.
  Fragment(Type element, unsigned lines, unsigned depth, Order order, unsigned run = 0);

  unsigned registers() const { return lines_ * depth_ / kLanes / per_register_; }
  unsigned bits() const { return bits_; }
  /// The line and the place in it of a lane's element, by its number among the lane's.
  std::pair<unsigned, unsigned> place_of(unsigned lane, unsigned element) const;

  /// For `gather` and `scatter`: the matrix lies in memory with these distances between lines and along one.
  void lay_out(unsigned line_stride, unsigned depth_stride);
  template <class Bits>
  void gather(const Warp& warp, const Operand* operands, Bits* matrix) const {
    if constexpr (sizeof(Bits) == sizeof(U32)) {
      if (has_paired_lines_) return gather_pairs(warp, operands, matrix);
    }
    const Bits mask = ~Bits{0} >> (8 * sizeof(Bits) - bits_);
    const U16* index = indices_.data();
    for (unsigned i = 0, count = registers(); i < count; ++i) {
      const Bits* const row = warp.values<Bits>(operands[i]);
      for (unsigned part = 0; part < per_register_; ++part, index += kLanes) {
        const unsigned shift = part * bits_;
        for (unsigned lane = 0; lane < kLanes; ++lane) matrix[index[lane]] = row[lane] >> shift & mask;
      }
    }
  }
  template <class Bits>
  void scatter(Warp& warp, const Operand* operands, const Bits* matrix) const {
    if constexpr (sizeof(Bits) == sizeof(U32)) {
      if (has_paired_lines_ && bits_ == 32) return scatter_pairs(warp, operands, matrix);
    }
    const U16* index = indices_.data();
    for (unsigned i = 0, count = registers(); i < count; ++i) {
      alignas(32) Bits row[kLanes] = {};
      for (unsigned part = 0; part < per_register_; ++part, index += kLanes) {
        const unsigned shift = part * bits_;
        for (unsigned lane = 0; lane < kLanes; ++lane) row[lane] |= matrix[index[lane]] << shift;
      }
      warp.write(operands[i], row);
    }
  }

 private:
  void gather_pairs(const Warp& warp, const Operand* operands, U32* matrix) const;
  void scatter_pairs(Warp& warp, const Operand* operands, const U32* matrix) const;

  /// Four lanes hold two elements each of eight that lie side by side, so those can move as one vector.
  bool has_paired_lines_ = false;
  unsigned bits_, per_register_, lines_, depth_, run_;
  Order order_;
  std::vector<U16> indices_;  ///< By element, and then by lane.
};

/// The fragments of one product. With `is_transposed` the card computes B^T A^T, as for wmma's m8n32k16.
struct ProductFragments {
  ProductFragments(const ProductForm& form, bool is_transposed);

  Fragment a, b, c, d;
};

/// Takes a modifier such as "m16n8k16".
ProductForm take_shape(Decoding& decoding);
/// Once the types are set: counts one-bit factors in words, and refuses a shape that is no whole fragments.
void complete_shape(ProductForm& form);
/// It is a finding if any lane has exited.
void require_whole_warp(Warp& warp, const Instruction& instruction);

}  // namespace kg::ptx
