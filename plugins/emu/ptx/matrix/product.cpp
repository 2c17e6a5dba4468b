#include "emu/ptx/matrix/product.hpp"

#include <cstring>

#include "emu/ptx/instructions/float_formats.hpp"

namespace kg::ptx {
namespace {

constexpr unsigned kStrip = 8;
using Floats = float __attribute__((vector_size(4 * kStrip)));
using Ints = I32 __attribute__((vector_size(4 * kStrip)));

/// The exponent of a zero, which is below every other.
constexpr I32 kZeroExponent = -1000;

/// Floats as significands, from 1 to 2 unless they are subnormal, and exponents.
template <std::size_t Count>
struct Split {
  /// An infinity or a NaN stays in the significand. Returns whether there was one.
  bool from(Type type, const U32* __restrict bits, unsigned count) {
    using Kind = Type::Kind;
    const int exponent_bits = type.kind == Kind::E4m3 ? 4 : type.kind == Kind::E5m2 || type == kF16 ? 5 : 8;
    const int dropped = type.kind == Kind::Tf32 ? 13 : 0,
              fraction_bits = type.bits - 1 - exponent_bits - dropped;
    const I32 bias = (1 << (exponent_bits - 1)) - 1, unit = 1 << fraction_bits,
              sizes = (unit << exponent_bits) - 1;
    const I32 infinity = type.kind == Kind::E4m3 ? INT32_MAX : sizes + 1 - unit,
              first_special = std::min(infinity, sizes);
    const float scale = 1.0F / static_cast<float>(unit);
    const int sign_shift = 32 - type.bits;
    I32 largest = 0;
    for (unsigned i = 0; i < count; ++i) {
      const I32 size = static_cast<I32>(bits[i] >> dropped) & sizes, field = size >> fraction_bits;
      const float finite = static_cast<float>((size & (unit - 1)) | (field != 0 ? unit : 0)) * scale;
      const U32 special = size == infinity ? 0x7F800000 : kSingleNan;
      significands[i] = as_float((size >= first_special ? special : bits_of(finite)) |
                                 (bits[i] << sign_shift & 0x80000000));
      exponents[i] = size == 0 ? kZeroExponent : std::max(field, 1) - bias;
      largest = std::max(largest, size);
    }
    return largest >= first_special;
  }

  /// Whether each is zero, or so far from a float's limits that two can be multiplied and scaled as they are.
  bool are_moderate(unsigned count) const {
    I32 extreme = 0;
    for (unsigned i = 0; i < count; ++i)
      extreme = std::max(extreme, exponents[i] == kZeroExponent ? 0 : std::abs(exponents[i]));
    return extreme <= 50;
  }
  /// Puts the numbers themselves in the place of moderate significands.
  void join(unsigned count) {
    for (unsigned i = 0; i < count; ++i) significands[i] *= as_float(std::max(exponents[i] + 127, 1) << 23);
  }

  Floats significands_at(unsigned i) const { return *reinterpret_cast<const Floats*>(&significands[i]); }
  Ints exponents_at(unsigned i) const { return *reinterpret_cast<const Ints*>(&exponents[i]); }

  alignas(32) float significands[Count];
  alignas(32) I32 exponents[Count];
};

struct SplitOperands {
  Split<32 * 64> a;
  Split<32 * 256> b;
  Split<16 * 256> sums;
  alignas(32) double totals[16 * 256];
};

Ints larger(Ints a, Ints b) { return a > b ? a : b; }

/// `significands` times two to the `exponents`, cut to integers.
Ints aligned(Floats significands, Ints exponents) {
  return __builtin_convertvector(
      significands * std::bit_cast<Floats>(larger(exponents + 127, Ints{} + 64) << 23), Ints);
}

/// Each term is aligned to the largest exponent and cut, and they are then added exactly.
template <bool AreJoined>
void add_step(const ProductForm& form, SplitOperands& split, unsigned first, unsigned last) {
  const I32 least_exponent = (form.d == kF16 ? 4 : -108) - (form.kept_bits == 24 ? 24 : 25);
  for (unsigned row = 0; row < form.m; ++row) {
    const float* const a_significands = &split.a.significands[row * form.k];
    const I32* const a_exponents = &split.a.exponents[row * form.k];
    for (unsigned column = 0; column < form.n; column += kStrip) {
      const unsigned at = row * form.n + column;
      Ints top = larger(split.sums.exponents_at(at), Ints{} + least_exponent);
#pragma GCC unroll 4
      for (unsigned i = first; i < last; ++i)
        top = larger(top, split.b.exponents_at(i * form.n + column) + a_exponents[i]);
      const Ints shift = static_cast<I32>(form.kept_bits) - top;
      Ints products{};
      const auto scale = std::bit_cast<Floats>((254 - larger(127 - shift, Ints{})) << 23);
#pragma GCC unroll 4
      for (unsigned i = first; i < last; ++i) {
        const Floats product = split.b.significands_at(i * form.n + column) * a_significands[i];
        products +=
            AreJoined ? __builtin_convertvector(product * scale, Ints)
                      : aligned(product, split.b.exponents_at(i * form.n + column) + shift + a_exponents[i]);
      }
      const Ints sum = aligned(split.sums.significands_at(at), split.sums.exponents_at(at) + shift);
      for (unsigned i = 0; i < kStrip; ++i) {
        const auto unit = std::bit_cast<double>(static_cast<U64>(I64{1023} - shift[i]) << 52);
        split.totals[at + i] = (static_cast<double>(products[i]) + sum[i]) * unit;
      }
    }
  }
}

/// Replaces the totals that an infinity or a NaN decides.
void add_specials(const ProductForm& form, SplitOperands& split, unsigned first, unsigned last) {
  for (unsigned at = 0; at < form.m * form.n; ++at) {
    float total = split.sums.significands[at];
    for (unsigned i = first; i < last; ++i)
      total +=
          split.a.significands[at / form.n * form.k + i] * split.b.significands[i * form.n + at % form.n];
    if (!std::isfinite(total)) split.totals[at] = total;
  }
}

/// A half is rounded to nearest, and a float toward zero. Neither is ever -0.
void round_totals(const ProductForm& form, const double* __restrict totals, U32* __restrict sums) {
  const unsigned count = form.m * form.n;
  if (form.d == kF16) {
    for (unsigned at = 0; at < count; ++at) {
      const U32 bits = Half::rounded(round_to_odd(totals[at]));
      sums[at] = bits == 0x8000 ? 0 : bits;
    }
    return;
  }
  const U32 kept = ~0U << (23 - std::min(form.kept_bits, 23U));
  for (unsigned at = 0; at < count; ++at) {
    const double size = std::fabs(totals[at]);
    const auto nearest = static_cast<float>(totals[at]);
    const float excess = std::fabs(static_cast<double>(nearest)) > size && size < 0x1p128 ? 1.0F : 0.0F;
    const U32 bits = (bits_of(nearest) - static_cast<I32>(excess)) & kept;
    sums[at] = nearest != nearest ? kSingleNan : bits == 0x80000000 ? 0 : bits;
  }
}

void multiply_floats(const ProductForm& form, ProductOperands<U32>& operands) {
  thread_local const auto room = std::make_unique<SplitOperands>();
  SplitOperands& split = *room;
  const bool a_has_specials = split.a.from(form.a, operands.a, form.m * form.k);
  const bool has_specials = split.b.from(form.b, operands.b, form.k * form.n) || a_has_specials;
  const bool joins = split.a.are_moderate(form.m * form.k) && split.b.are_moderate(form.k * form.n);
  if (joins) {
    split.a.join(form.m * form.k);
    split.b.join(form.k * form.n);
  }
  for (unsigned first = 0; first < form.k; first += form.step) {
    const unsigned last = std::min(first + form.step, form.k);
    const bool sums_have_specials = split.sums.from(form.d, operands.sums, form.m * form.n);
    (joins ? add_step<true> : add_step<false>)(form, split, first, last);
    if (has_specials || sums_have_specials) add_specials(form, split, first, last);
    round_totals(form, split.totals, operands.sums);
  }
}

/// Whether any has a bit set, in so many strips that lie `stride` apart.
bool has_bits(const U32* first, unsigned strips, unsigned stride) {
  Ints bits{};
  for (unsigned i = 0; i < strips; ++i) bits |= *reinterpret_cast<const Ints*>(first + i * stride);
  return std::bit_cast<std::array<U64, 4>>(bits) != std::array<U64, 4>{};
}

/// A tile at a matrix's edge is mostly zeros, and their products leave a finite sum as it is. So this
/// multiplies only as many rows and columns as hold anything else.
void multiply_unpadded(const ProductForm& form, ProductOperands<U32>& operands) {
  ProductForm used = form;
  while (used.m > 0 && !has_bits(&operands.a[(used.m - 1) * form.k], form.k / kStrip, kStrip)) --used.m;
  while (used.n > 0 && !has_bits(&operands.b[used.n - kStrip], form.k, form.n)) used.n -= kStrip;
  const auto is_finite = [](Type type, const U32* bits, unsigned count) {
    const U32 infinity = type == kF16 ? 0x7C00 : type.bits == 16 ? 0x7F80 : 0x7F800000;
    U32 largest = 0;
    for (unsigned i = 0; i < count; ++i) largest = std::max(largest, bits[i] & infinity);
    return largest != infinity;
  };
  if ((used.m == form.m && used.n == form.n) || !is_finite(form.a, operands.a, used.m * form.k) ||
      !is_finite(form.b, operands.b, form.k * form.n) || !is_finite(form.c, operands.sums, form.m * form.n))
    return multiply_floats(form, operands);

  const U32 negative_zero = 1U << (form.c.bits - 1);
  for (U32& sum : std::span(operands.sums, form.m * form.n)) sum = sum == negative_zero ? 0 : sum;
  if (used.m == 0 || used.n == 0) return;
  thread_local const auto part = std::make_unique<ProductOperands<U32>>();
  std::copy_n(operands.a, used.m * form.k, part->a);
  for (unsigned i = 0; i < form.k; ++i) std::copy_n(&operands.b[i * form.n], used.n, &part->b[i * used.n]);
  for (unsigned i = 0; i < used.m; ++i)
    std::copy_n(&operands.sums[i * form.n], used.n, &part->sums[i * used.n]);
  multiply_floats(used, *part);
  for (unsigned i = 0; i < used.m; ++i)
    std::copy_n(&part->sums[i * used.n], used.n, &operands.sums[i * form.n]);
}

/// Hopper has no such mma of its own. It converts the factors to halves, multiplies the lower pairs of each
/// word and then the upper ones, and adds the sums last.
void multiply_converted(ProductForm form, ProductOperands<U32>& operands) {
  const auto convert = [&](Type type, U32* bits, unsigned count, unsigned stride) {
    const std::vector<U32> given(bits, bits + count);
    for (unsigned i = 0; i < count; ++i) {
      const unsigned depth = i / stride % form.k,
                     moved = depth / 2 % 2 * form.k / 2 + depth / 4 * 2 + depth % 2;
      bits[i + (moved - depth) * stride] =
          Half::rounded((type.kind == Type::Kind::E4m3 ? kFp8 : kBf8).decode(given[i]));
    }
  };
  convert(std::exchange(form.a, kF16), operands.a, form.m * form.k, 1);
  convert(std::exchange(form.b, kF16), operands.b, form.k * form.n, form.n);
  const std::vector<U32> sums(operands.sums, operands.sums + form.m * form.n);
  std::fill_n(operands.sums, sums.size(), 0);
  multiply_floats(form, operands);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    U32& sum = operands.sums[i];
    sum = form.d == kF16 ? Half::rounded(from_half(sum) + from_half(sums[i]))
                         : bits_of(finished(LaneModifiers({}), as_float(sum) + as_float(sums[i])));
  }
}

/// wmma may take sums of one type and give the other. It computes in floats then.
void multiply_mixed(ProductForm form, ProductOperands<U32>& operands) {
  const std::span sums(operands.sums, form.m * form.n);
  for (U32& sum : sums) sum = form.c == kF16 ? bits_of(from_half(sum)) : sum;
  const bool gives_halves = std::exchange(form.d, kF32) == kF16;
  form.c = kF32;
  multiply_floats(form, operands);
  for (U32& sum : sums) sum = gives_halves ? Half::rounded(as_float(sum)) : sum;
}

void multiply_integers(const ProductForm& form, ProductOperands<U32>& operands) {
  const auto extend = [](Type type, U32* bits, unsigned count) {
    const U32 sign = type.is_signed() ? 1U << (type.bits - 1) : 0;
    for (unsigned i = 0; i < count; ++i) bits[i] = (bits[i] ^ sign) - sign;
  };
  extend(form.a, operands.a, form.m * form.k);
  extend(form.b, operands.b, form.k * form.n);
  for (unsigned row = 0; row < form.m; ++row) {
    alignas(32) U32 totals[256] = {};
    for (unsigned i = 0; i < form.k; ++i) {
      const U32 a = operands.a[row * form.k + i], *const b = &operands.b[i * form.n];
      for (unsigned column = 0; column < form.n && form.a.bits != 1; ++column)
        totals[column] += a * b[column];
      for (unsigned column = 0; column < form.n && form.a.bits == 1; ++column)
        totals[column] += std::popcount(form.xors_bits ? a ^ b[column] : a & b[column]);
    }
    for (unsigned column = 0; column < form.n; ++column) {
      U32& sum = operands.sums[row * form.n + column];
      const I64 exact = I64{static_cast<I32>(sum)} + static_cast<I32>(totals[column]);
      sum = form.stays_finite ? saturate<I32>(exact) : exact;
    }
  }
}

}  // namespace

bool choose_arithmetic(ProductForm& form, const Arch& arch, bool is_wgmma) {
  if (form.a.bits != form.b.bits || form.a.count != 1 || form.b.count != 1 ||
      form.a.kind == Type::Kind::Predicate)
    return false;
  if (form.a.is_integer()) return form.b.is_integer() && form.a.bits <= 8 && form.c == kS32 && form.d == kS32;
  if (form.a == kF64) return form.c == kF64 && form.d == kF64 && !is_wgmma;
  const bool is_fp8 = form.a.bits == 8;
  form.step = (arch.is_hopper() ? 256 : 128) / (is_fp8 && !is_wgmma ? 16 : form.a.bits);
  form.kept_bits = is_fp8 && is_wgmma ? 13 : arch.is_hopper() ? 25 : 24;
  const auto is_sum = [](Type type) { return type == kF16 || type == kF32; };
  return !form.b.is_integer() && is_sum(form.c) && is_sum(form.d) && (!is_fp8 || arch.is_hopper());
}

void multiply(const ProductForm& form, ProductOperands<U32>& operands) {
  if (form.a.is_integer()) return multiply_integers(form, operands);
  if (form.a.bits == 8 && form.step == 16) return multiply_converted(form, operands);
  if (form.c != form.d) return multiply_mixed(form, operands);
  form.a.bits == 8 || form.k < kStrip ? multiply_floats(form, operands) : multiply_unpadded(form, operands);
}

void multiply(const ProductForm& form, ProductOperands<U64>& operands) {
  for (unsigned at = 0; at < form.m * form.n; ++at) {
    auto sum = std::bit_cast<double>(operands.sums[at]);
    for (unsigned i = 0; i < form.k; ++i) {
      sum = fused_doubles(std::bit_cast<double>(operands.a[at / form.n * form.k + i]),
                          std::bit_cast<double>(operands.b[i * form.n + at % form.n]), sum);
    }
    operands.sums[at] = std::bit_cast<U64>(sum);
  }
}

}  // namespace kg::ptx
