// Executes a matrix instruction: applies its modifiers, and walks D one strip at a time.
#include <cmath>
#include <cstring>

#include "emu/amdgcn/matrix/arithmetic.hpp"
#include "emu/common/floats.hpp"

namespace kg::amdgcn::matrix {
namespace {

bool has_bit(unsigned modifier, unsigned index) { return (modifier >> index & 1) != 0; }

void multiply_doubles(const MatrixForm& form, const MatrixOperands& operands) {
  const Layout input = input_layout(form, 64, form.k, 64), output = output_layout(form, 64);
  const unsigned negated = form.generation == Generation::Cdna2 ? 0 : operands.neg_lo;
  const auto read = [&](const std::uint32_t* registers, unsigned word, unsigned operand) {
    const auto value = std::bit_cast<double>(std::uint64_t{registers[word + 64]} << 32 | registers[word]);
    return has_bit(negated, operand) ? -value : value;
  };
  double a[4][16], b[4][16];
  for (unsigned k = 0; k < 4; ++k) {
    for (unsigned lane = 0; lane < 16; ++lane) {
      a[k][lane] = read(operands.a, input.place(k).word(64) + lane, 0);
      b[k][lane] = read(operands.b, input.place(k).word(64) + lane, 1);
    }
  }
  std::uint32_t result[8 * 64];
  for (unsigned block = 0; block < form.blocks; ++block) {
    for (unsigned row = 0; row < form.m; ++row) {
      const unsigned first = output_place(form, output, block, row).word(64);
      for (unsigned column = 0; column < form.n; ++column) {
        double sum = read(operands.c, first + column, 2);
        for (unsigned k = 0; k < 4; ++k) sum = std::fma(a[k][4 * block + row], b[k][4 * block + column], sum);
        result[first + column] = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(sum));
        result[first + column + 64] = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(sum) >> 32);
      }
    }
  }
  std::memcpy(operands.d, result, sizeof(double) * form.m * form.n * form.blocks);
}

/// One execution of any other form. All inputs are read before D is written.
class Multiplication {
 public:
  Multiplication(const MatrixForm& form, const MatrixOperands& operands)
      : form_(form),
        operands_(operands),
        is_cdna_(form.generation <= Generation::Cdna4),
        arithmetic_(arithmetic_of(form, operands.clamp)),
        output_(output_layout(form, operands.wave_size)) {}

  void run() {
    a_layout_ = unpack(0, operands_.a, depth_of_a(form_), a_);
    const bool permutes_b = is_cdna_ && operands_.blgp != 0 && !form_.mixed_format && !form_.sparse;
    unpack(1, permutes_b ? permuted_b() : operands_.b, form_.k, b_);
    read_c();
    // Only CDNA has a second way, so every lane of `sums_` is in use.
    const bool moderate =
        arithmetic_.moderate != nullptr && are_moderate(a_, b_, {sums_, 64 * output_slots()});
    accumulate_ = moderate ? arithmetic_.moderate : arithmetic_.general;

    // Under `cbsz`, each 2^cbsz blocks use the A of the one that `abid` names.
    const unsigned broadcast = ((1U << operands_.cbsz) - 1) & (form_.blocks - 1);
    for (unsigned block = 0; block < form_.blocks; ++block) {
      const unsigned a_block = (block & ~broadcast) | (operands_.abid & broadcast);
      for (unsigned row = 0; row < form_.m; ++row) {
        const ElementPlace place = output_place(form_, output_, block, row);
        // A lane of RDNA 3 uses the copies of A and B in its own group of 16.
        const unsigned copy = form_.generation == Generation::Rdna3 ? place.lane : 0;
        add_row(a_block * form_.m + copy + row, block * form_.n + copy, sums_ + place.word(32));
      }
    }
    accumulate_(a_, b_, {strips_, strip_count_});
    write_d();
  }

 private:
  /// The type of A (operand 0) or B (operand 1).
  MatrixElement type_of(unsigned operand) const {
    using enum MatrixElement;
    const MatrixElement declared = operand == 0 ? form_.a : form_.b;
    if (form_.mixed_format) {
      constexpr MatrixElement kFormats[] = {Fp8, Bf8, Fp6, Bf6, Fp4};
      return kFormats[std::min(operand == 0 ? operands_.cbsz : operands_.blgp, 4U)];
    }
    if (!has_bit(operands_.neg_lo, operand)) return declared;
    return declared == U8 ? I8 : declared == U4 ? I4 : declared;
  }

  Layout unpack(unsigned operand, const std::uint32_t* registers, unsigned depth, Factors& factors) const {
    const MatrixElement type = type_of(operand);
    const Layout layout = input_layout(form_, operands_.wave_size, depth, element_bits(type));
    const std::uint32_t negated = (has_bit(operands_.neg_lo, operand) ? 0x8000U : 0) |
                                  (has_bit(operands_.neg_hi, operand) ? 0x80000000U : 0);
    unpack_factors({registers, type, layout, depth, is_cdna_ ? 0 : negated, arithmetic_.flushes_factors},
                   factors);
    if (arithmetic_.needs_exponents) find_exponents(type, factors);
    if (form_.scaled) {
      const std::uint32_t* words = operand == 0 ? operands_.scale_a : operands_.scale_b;
      const unsigned byte = (operands_.op_sel >> operand & 1) + 2 * (operands_.op_sel_hi >> operand & 1);
      for (unsigned lane = 0; lane < 64; ++lane) factors.scales[lane] = words[lane] >> 8 * byte & 0xff;
    }
    return layout;
  }

  const std::uint32_t* permuted_b() {
    const unsigned words = form_.k * form_.n * form_.blocks * element_bits(form_.b) / 32;
    for (unsigned i = 0; i < words; ++i)
      permuted_[i] = operands_.b[i / 64 * 64 + lane_of_b(i % 64, operands_.blgp)];
    return permuted_;
  }

  /// Lists the strips of a row of D, or computes them at once if they need more than `a_` and `b_`.
  void add_row(unsigned a_lane, unsigned b_lane, float* sums) {
    if (form_.n == 4) {
      // A strip spans four blocks, of which only this one is kept.
      float padded[kStrip] = {};
      const Strip strip{a_lane, b_lane / kStrip * kStrip, padded};
      std::copy_n(sums, 4, padded + b_lane % kStrip);
      accumulate_(a_, b_, {&strip, 1});
      std::copy_n(padded + b_lane % kStrip, 4, sums);
      return;
    }
    for (unsigned column = 0; column < form_.n; column += kStrip) {
      if (form_.sparse) {
        const Strip strip{a_lane, 0, sums + column};
        accumulate_(a_, rows_of_b_for(a_lane, column), {&strip, 1});
      } else {
        strips_[strip_count_++] = {a_lane, b_lane + column, sums + column};
      }
    }
  }

  /// The rows of a strip of B that a sparse row of A meets. Each element of A has two bits, in its own lane,
  /// that give its position among four. A register has room for several sets of them, of which a modifier
  /// chooses one.
  const Factors& rows_of_b_for(unsigned row, unsigned column) {
    const unsigned set_bits = 2 * std::min(a_.depth / a_layout_.groups, a_layout_.folded_slots);
    const unsigned set = !is_cdna_ ? operands_.op_sel : operands_.cbsz % 4 == 0 ? operands_.abid : 0;
    chosen_.depth = a_.depth;
    chosen_.zero_lanes = 0;
    if (arithmetic_.needs_exponents) chosen_.highest = b_.highest;
    for (unsigned k = 0; k < a_.depth; ++k) {
      const ElementPlace place = a_layout_.place(k);
      const unsigned position =
          operands_.sparse_index[place.lane + row] >> (set * set_bits % 32 + 2 * place.slot) & 3;
      const unsigned from = b_.start(column) + (k / 2 * 4 + position) * kStrip, to = k * kStrip;
      std::copy_n(b_.values + from, kStrip, chosen_.values + to);
      if (arithmetic_.needs_exponents) std::copy_n(b_.exponents + from, kStrip, chosen_.exponents + to);
    }
    return chosen_;
  }

  unsigned output_slots() const { return over(form_.m * form_.n * form_.blocks, operands_.wave_size); }

  /// RDNA 4 packs two 16-bit results into a register. RDNA 3 has one in the half that `op_sel` chooses.
  ElementPlace half_place(unsigned slot) const {
    return {0, form_.generation == Generation::Rdna4 ? slot : 2 * slot + (operands_.op_sel >> 2 & 1)};
  }

  void read_c() {
    const std::uint32_t* c = form_.sparse ? operands_.d : operands_.c;
    const unsigned slots = output_slots();
    if (element_bits(form_.d) == 32) {
      std::memcpy(sums_, c, sizeof(float) * 64 * slots);
    } else {
      const bool is_f16 = form_.d == MatrixElement::F16;
      for (unsigned slot = 0; slot < slots; ++slot) {
        const std::uint32_t* words = c + half_place(slot).word(16);
        const unsigned shift = half_place(slot).shift(16);
        float* sums = sums_ + 64 * slot;
        for (std::size_t lane = 0; lane < 64; ++lane) {
          sums[lane] = is_f16 ? from_half(words[lane] >> shift) : from_bfloat(words[lane] >> shift);
        }
      }
    }
    const bool absolute = has_bit(operands_.neg_hi, 2), negated = has_bit(operands_.neg_lo, 2);
    if (is_cdna_ || form_.d == MatrixElement::I32 || !(absolute || negated)) return;
    for (unsigned slot = 0; slot < slots; ++slot) {
      for (float& sum : std::span(sums_ + 64 * slot, operands_.wave_size)) {
        if (absolute) sum = std::fabs(sum);
        if (negated) sum = -sum;
      }
    }
  }

  void write_d() const {
    const unsigned slots = output_slots();
    for (unsigned slot = 0; slot < slots; ++slot) {
      const float* sums = sums_ + 64 * slot;
      if (element_bits(form_.d) == 32) {
        std::memcpy(operands_.d + 64 * slot, sums, sizeof(float) * operands_.wave_size);
        continue;
      }
      std::uint32_t* words = operands_.d + half_place(slot).word(16);
      const unsigned shift = half_place(slot).shift(16);
      const auto write = [&, lanes = operands_.wave_size](auto narrow) {
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          words[lane] = (words[lane] & ~(0xffffU << shift)) | narrow(sums[lane]) << shift;
        }
      };
      if (form_.d == MatrixElement::F16) {
        write([](float sum) { return to_half(sum); });
      } else {
        write([](float sum) { return to_bfloat(sum); });
      }
    }
  }

  const MatrixForm& form_;
  const MatrixOperands& operands_;
  bool is_cdna_;
  Arithmetic arithmetic_;
  Layout output_, a_layout_{};
  Accumulate accumulate_ = nullptr;
  std::size_t strip_count_ = 0;
  // These are large, and are left uninitialised.
  Factors a_, b_, chosen_;
  Strip strips_[kMostStrips];
  std::uint32_t permuted_[4 * 64];
  alignas(64) float sums_[32 * 64];  ///< D, with a whole register for each slot.
};

}  // namespace
}  // namespace kg::amdgcn::matrix

void kg::amdgcn::multiply(const MatrixForm& form, const MatrixOperands& operands) {
  if (form.d == MatrixElement::F64) {
    matrix::multiply_doubles(form, operands);
  } else {
    matrix::Multiplication(form, operands).run();
  }
}
