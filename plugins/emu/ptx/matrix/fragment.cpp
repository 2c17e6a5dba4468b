#include "emu/ptx/matrix/fragment.hpp"

#include <cstdio>
#include <cstring>

#include "device/text.hpp"

namespace kg::ptx {
namespace {

using Halves = U16 __attribute__((vector_size(16)));
using Quad = U32 __attribute__((vector_size(16)));
using Line = U32 __attribute__((vector_size(32)));

template <class Vector>
Vector loaded(const U32* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

}  // namespace

Fragment::Fragment(Type element, unsigned lines, unsigned depth, Order order, unsigned run)
    : bits_(ProductForm::bits_of(element)),
      per_register_(std::max(32 / bits_, 1U)),
      lines_(lines),
      depth_(depth),
      run_(run != 0 ? run : per_register_),
      order_(lines == 8 ? Order::Single : order) {
  Decoding::require(depth % (4 * run_) == 0 && run_ >= per_register_ &&
                    (order_ == Order::Single || lines % 16 == 0));
}

std::pair<unsigned, unsigned> Fragment::place_of(unsigned lane, unsigned element) const {
  const unsigned tile = element / run_, along = depth_ / (4 * run_);
  const unsigned line_tile = order_ == Order::Single ? tile / along : tile / (2 * along) * 2 + tile % 2;
  const unsigned depth_tile = (order_ == Order::Single ? tile : tile / 2) % along;
  return {8 * line_tile + lane / 4, (4 * depth_tile + lane % 4) * run_ + element % run_};
}

void Fragment::lay_out(unsigned line_stride, unsigned depth_stride) {
  has_paired_lines_ = run_ == 2 && depth_stride == 1 && (bits_ == 16 || bits_ == 32);
  indices_.resize(lines_ * depth_);
  for (unsigned i = 0; i < indices_.size(); ++i) {
    const auto [line, depth] = place_of(i % kLanes, i / kLanes);
    indices_[i] = line * line_stride + depth * depth_stride;
  }
}

void Fragment::gather_pairs(const Warp& warp, const Operand* operands, U32* matrix) const {
  const U16* index = indices_.data();
  for (const Operand* const end = operands + registers(); operands < end;
       operands += bits_ / 16, index += 2 * kLanes) {
    const U32 *const even = warp.values(operands[0]), *const odd = warp.values(operands[bits_ / 32]);
    for (unsigned lane = 0; lane < kLanes; lane += 4) {
      const Line line = bits_ == 16
                            ? __builtin_convertvector(loaded<Halves>(even + lane), Line)
                            : __builtin_shufflevector(loaded<Quad>(even + lane), loaded<Quad>(odd + lane), 0,
                                                      4, 1, 5, 2, 6, 3, 7);
      std::memcpy(&matrix[index[lane]], &line, sizeof line);
    }
  }
}

void Fragment::scatter_pairs(Warp& warp, const Operand* operands, const U32* matrix) const {
  const U16* index = indices_.data();
  for (const Operand* const end = operands + registers(); operands < end;
       operands += 2, index += 2 * kLanes) {
    U32 *const even = warp.values(operands[0]), *const odd = warp.values(operands[1]);
    for (unsigned lane = 0; lane < kLanes; lane += 4) {
      const auto line = loaded<Line>(&matrix[index[lane]]);
      *reinterpret_cast<Quad*>(even + lane) = __builtin_shufflevector(line, line, 0, 2, 4, 6);
      *reinterpret_cast<Quad*>(odd + lane) = __builtin_shufflevector(line, line, 1, 3, 5, 7);
    }
  }
}

ProductFragments::ProductFragments(const ProductForm& form, bool is_transposed)
    : a(form.a, form.m, form.k, Fragment::Order::Paired),
      b(form.b, form.n, form.k, is_transposed ? Fragment::Order::Paired : Fragment::Order::Single),
      c(form.c, is_transposed ? form.n : form.m, is_transposed ? form.m : form.n, Fragment::Order::Paired, 2),
      d(form.d, is_transposed ? form.n : form.m, is_transposed ? form.m : form.n, Fragment::Order::Paired,
        2) {
  a.lay_out(form.k, 1);
  b.lay_out(1, form.n);
  for (Fragment* sums : {&c, &d}) sums->lay_out(is_transposed ? 1 : form.n, is_transposed ? form.n : 1);
}

ProductForm take_shape(Decoding& d) {
  ProductForm form{};
  const auto is_shape = [&](std::string_view one) {
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): each has at most three digits
    return std::sscanf(std::string(one).c_str(), "m%3un%3uk%3u", &form.m, &form.n, &form.k) == 3;
  };
  Decoding::require(!d.take_if(is_shape).empty());
  return form;
}

void complete_shape(ProductForm& form) {
  if (form.a.bits == 1) form.k /= 32;
  Decoding::require(form.m % 8 == 0 && form.n % 8 == 0 && form.m * form.n * form.k != 0 && form.m <= 32 &&
                    form.n <= 256 && form.k <= 64 && form.k * form.n <= 32 * 256 &&
                    form.m * form.n <= 16 * 256);
}

void require_whole_warp(Warp& warp, const Instruction& instruction) {
  if (warp.lanes == kAllLanes) return;
  device::FindingBuilder report = warp.report(instruction);
  report.cannot_be_waived(device::FindingKind::Mask);
  report.fatal("a matrix instruction lacks lanes",
               device::text("%s of %s at %s needs all 32 lanes, and has 0x%08x",
                            warp.module().opcode_at(instruction.site).c_str(),
                            report.block_and_thread().c_str(), report.lines().c_str(), warp.lanes));
}

}  // namespace kg::ptx
