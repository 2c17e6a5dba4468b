#include "emu/amdgcn/atomics.hpp"

#include "emu/amdgcn/float_rules.hpp"
#include "emu/common/bits.hpp"

namespace kg::amdgcn {
namespace {

using enum AtomicUse;

// The operands of a 32-bit atomic arrive zero-extended, and its result is cut to size.
U64 exchange(U64, U64 data, U64) { return data; }
U64 compare_exchange(U64 old, U64 data, U64 expected) { return old == expected ? data : old; }
U64 compare_first_exchange(U64 old, U64 expected, U64 data) { return old == expected ? data : old; }
U64 add_to(U64 old, U64 data, U64) { return old + data; }
U64 subtract_from(U64 old, U64 data, U64) { return old - data; }
U64 subtract_old(U64 old, U64 data, U64) { return data - old; }
U64 and_with(U64 old, U64 data, U64) { return old & data; }
U64 or_with(U64 old, U64 data, U64) { return old | data; }
U64 xor_with(U64 old, U64 data, U64) { return old ^ data; }
U64 mask_and_or(U64 old, U64 mask, U64 bits) { return (old & ~mask) | bits; }
U64 increment(U64 old, U64 limit, U64) { return old >= limit ? 0 : old + 1; }
U64 decrement(U64 old, U64 limit, U64) { return old == 0 || old > limit ? limit : old - 1; }

template <class Integer, bool Larger>
U64 integer_extreme(U64 old, U64 data, U64) {
  return (static_cast<Integer>(data) > static_cast<Integer>(old)) == Larger ? data : old;
}

template <class Float>
Float float_of(U64 bits) {
  return std::bit_cast<Float>(static_cast<BitsOf<Float>>(bits));
}

/// Before RDNA 4 a signalling NaN wins, as it does in IEEE mode.
template <class Float, bool Larger, bool IsIeee>
U64 float_extreme(U64 old, U64 data, U64) {
  return std::bit_cast<BitsOf<Float>>(
      extreme_number<Larger>(float_of<Float>(old), float_of<Float>(data), IsIeee));
}

template <class Float>
U64 add_float(U64 old, U64 data, U64) {
  return std::bit_cast<BitsOf<Float>>(float_of<Float>(old) + float_of<Float>(data));
}

U64 add_flushed(U64 old, U64 data, U64) {
  const auto flushed = [](U64 bits) { return (bits & 0x7F800000) != 0 ? bits : bits & 0x80000000; };
  return flushed(add_float<float>(flushed(old), flushed(data), 0));
}

U64 add_halves(U64 old, U64 data, U64) {
  return pack_halves(to_half(from_half(old) + from_half(data)),
                     to_half(from_half(old >> 16) + from_half(data >> 16)));
}

U64 add_bfloats(U64 old, U64 data, U64) {
  return pack_halves(to_bfloat(from_bfloat(old) + from_bfloat(data)),
                     to_bfloat(from_bfloat(old >> 16) + from_bfloat(data >> 16)));
}

constexpr AtomicOperation kAtomicOperations[] = {
    {"swap swap_b32", "wrxchg_b32 storexchg_b32", 4, Exchanges, exchange},
    {"swap_x2 swap_b64", "wrxchg_b64 storexchg_b64", 8, Exchanges, exchange},
    {"cmpswap cmpswap_b32", "cmpstore_b32", 4, ComparesAndExchanges, compare_exchange},
    {"cmpswap_x2 cmpswap_b64", "cmpstore_b64", 8, ComparesAndExchanges, compare_exchange},
    {"", "cmpst_b32", 4, ComparesAndExchanges, compare_first_exchange},
    {"", "cmpst_b64", 8, ComparesAndExchanges, compare_first_exchange},
    {"add add_u32", "add_u32", 4, Counts, add_to},
    {"add_x2 add_u64", "add_u64", 8, Counts, add_to},
    {"sub sub_u32", "sub_u32", 4, Counts, subtract_from},
    {"sub_x2 sub_u64", "sub_u64", 8, Counts, subtract_from},
    {"", "rsub_u32", 4, Counts, subtract_old},
    {"", "rsub_u64", 8, Counts, subtract_old},
    {"csub_u32 sub_clamp_u32", "sub_clamp_u32", 4, Counts,
     [](U64 old, U64 data, U64) { return old - std::min(old, data); }},
    {"cond_sub_u32", "cond_sub_u32", 4, Counts,
     [](U64 old, U64 data, U64) { return old >= data ? old - data : old; }},
    {"inc inc_u32", "inc_u32", 4, Counts, increment},
    {"inc_x2 inc_u64", "inc_u64", 8, Counts, increment},
    {"dec dec_u32", "dec_u32", 4, Counts, decrement},
    {"dec_x2 dec_u64", "dec_u64", 8, Counts, decrement},
    {"and and_b32", "and_b32", 4, Counts, and_with},
    {"and_x2 and_b64", "and_b64", 8, Counts, and_with},
    {"or or_b32", "or_b32", 4, Counts, or_with},
    {"or_x2 or_b64", "or_b64", 8, Counts, or_with},
    {"xor xor_b32", "xor_b32", 4, Counts, xor_with},
    {"xor_x2 xor_b64", "xor_b64", 8, Counts, xor_with},
    {"", "mskor_b32", 4, TakesMask, mask_and_or},
    {"", "mskor_b64", 8, TakesMask, mask_and_or},
    {"smin min_i32", "min_i32", 4, Bounds, integer_extreme<I32, false>},
    {"smax max_i32", "max_i32", 4, Bounds, integer_extreme<I32, true>},
    {"umin min_u32", "min_u32", 4, Bounds, integer_extreme<U64, false>},
    {"umax max_u32", "max_u32", 4, Bounds, integer_extreme<U64, true>},
    {"smin_x2 min_i64", "min_i64", 8, Bounds, integer_extreme<I64, false>},
    {"smax_x2 max_i64", "max_i64", 8, Bounds, integer_extreme<I64, true>},
    {"umin_x2 min_u64", "min_u64", 8, Bounds, integer_extreme<U64, false>},
    {"umax_x2 max_u64", "max_u64", 8, Bounds, integer_extreme<U64, true>},
    {"min_f32", "min_f32", 4, Bounds, float_extreme<float, false, true>},
    {"max_f32", "max_f32", 4, Bounds, float_extreme<float, true, true>},
    {"min_f64", "min_f64", 8, Bounds, float_extreme<double, false, true>},
    {"max_f64", "max_f64", 8, Bounds, float_extreme<double, true, true>},
    {"min_num_f32", "min_num_f32", 4, Bounds, float_extreme<float, false, false>},
    {"max_num_f32", "max_num_f32", 4, Bounds, float_extreme<float, true, false>},
    {"min_num_f64", "min_num_f64", 8, Bounds, float_extreme<double, false, false>},
    {"max_num_f64", "max_num_f64", 8, Bounds, float_extreme<double, true, false>},
    {"add_f32", "add_f32", 4, Sums, add_float<float>, add_flushed},
    {"add_f64", "add_f64", 8, Sums, add_float<double>},
    {"pk_add_f16", "pk_add_f16", 4, Sums, add_halves},
    {"pk_add_bf16", "pk_add_bf16", 4, Sums, add_bfloats},
};

}  // namespace

std::span<const AtomicOperation> atomic_operations() { return kAtomicOperations; }

}  // namespace kg::amdgcn
