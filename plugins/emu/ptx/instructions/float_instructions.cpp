// The arithmetic on floats that is correctly rounded.
#include "emu/ptx/instructions/float_formats.hpp"

namespace kg::ptx {
namespace {

constexpr U32 kKeepsNan = 1, kXorsSigns = 2, kIsGreatest = 4;

template <class Float>
Float float_sum(LaneModifiers, Float a, Float b) {
  return a + b;
}
template <class Float>
Float float_difference(LaneModifiers, Float a, Float b) {
  return a - b;
}
template <class Float>
Float float_product(LaneModifiers, Float a, Float b) {
  return a * b;
}
template <class Float>
Float square_root(LaneModifiers, Float a) {
  return std::sqrt(a);
}
template <class Float>
Float reciprocal(LaneModifiers, Float a) {
  return 1 / a;
}
template <class Float>
Float negated(LaneModifiers, Float a) {
  return -a;
}
template <class Float>
Float absolute(LaneModifiers, Float a) {
  return std::fabs(a);
}
template <class Float>
Float with_sign(Float sign, Float size) {
  return std::copysign(size, sign);
}

/// Rounded to odd, so that it can be rounded again. A product of two bfloats may lie outside a float's range.
float fused_bfloats(LaneModifiers, float a, float b, float c) {
  return round_to_odd(sum_to_odd(double{a} * b, c));
}

float fused_halves(LaneModifiers, float a, float b, float c) {
  const float product = a * b, sum = product + c, added = sum - product;
  const float error = (product - (sum - added)) + (c - added);
  const U32 is_inexact = truth(error < 0) | truth(error > 0);
  const U32 is_inward = static_cast<U32>(static_cast<I32>(bits_of(error) ^ bits_of(sum)) >> 31) & is_inexact;
  return as_float((bits_of(sum) + is_inward) | (is_inexact & 1));
}

template <class Float>
Float float_extreme(LaneModifiers modifiers, Float a, Float b) {
  using Bits = Stored<Float>;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  const Bits dropped = (modifiers.value & kXorsSigns) != 0 ? kSign : 0;
  const Bits x = to_stored(a) & ~dropped, y = to_stored(b) & ~dropped;
  const auto key = [&](Bits bits) { return (bits & kSign) != 0 ? ~bits : bits | kSign; };
  const Bits flips = (modifiers.value & kIsGreatest) != 0 ? ~Bits{0} : 0;
  const Bits ordered = (key(x) ^ flips) < (key(y) ^ flips) ? x : y;
  const bool keeps_nan = (modifiers.value & kKeepsNan) != 0;
  const Bits chosen = a != a ? (keeps_nan ? x : y) : b != b ? (keeps_nan ? y : x) : ordered;
  return from_stored<Float>(chosen | ((to_stored(a) ^ to_stored(b)) & dropped));
}

template <auto Function, class... Floats>
[[gnu::always_inline]] inline float on_singles(LaneModifiers modifiers, Floats... sources) {
  return finished(modifiers, Function(modifiers, flushed(modifiers.flushes, sources)...));
}

template <auto Function, class... Floats>
double on_doubles(LaneModifiers modifiers, Floats... sources) {
  return with_payload(Function(modifiers, sources...), sources...);
}

// A result is flushed if it is subnormal when it is rounded to a float's full precision. Twice the result
// shows that.

float flushed_by_double(LaneModifiers modifiers, float result, float twice) {
  const U32 dropped = truth(std::fabs(twice) < 0x1p-125F) & modifiers.flushes & 0x7FFFFFFF;
  return as_float(bits_of(result) & ~dropped);
}

float single_product(LaneModifiers modifiers, float a, float b) {
  return flushed_by_double(modifiers, a * b, 2 * a * b);
}
float single_quotient(LaneModifiers modifiers, float a, float b) {
  return flushed_by_double(modifiers, a / b, 2 * a / b);
}
float fused_singles(LaneModifiers modifiers, float a, float b, float c) {
  return flushed_by_double(modifiers, std::fma(a, b, c), std::fma(2 * a, b, 2 * c));
}

double double_quotient(double a, double b) { return with_payload(a / b, b, a); }

template <class, class T>
using Same = T;

/// The instruction for a type. `Sources` has one entry for each source.
template <auto Single, auto Double, auto OnHalf, auto OnBfloat, class... Sources>
Execute for_float(Type type) {
  if (type == kF32) return each_lane_mostly_plain<on_singles<Single, Same<Sources, float>...>>;
  if constexpr (!std::is_null_pointer_v<decltype(Double)>) {
    if (type == kF64) return each_lane<on_doubles<Double, Same<Sources, double>...>>;
  }
  if constexpr (!std::is_null_pointer_v<decltype(OnHalf)>) {
    if (is_half(type) && type.kind == Type::Kind::Float)
      return each_lane_mostly_plain<on_halves<Half, OnHalf, Same<Sources, U32>...>>;
    if (is_half(type)) return each_lane<on_halves<Bfloat, OnBfloat, Same<Sources, U32>...>>;
  }
  Decoding::refuse();
}

// A float has more than twice the bits of either 16-bit format, so one operation may be rounded twice.
#define KG_PTX_UNARY(function) \
  for_float<function<float>, function<double>, function<float>, function<float>, int>
#define KG_PTX_BINARY(function) \
  for_float<function<float>, function<double>, function<float>, function<float>, int, int>

std::pair<Execute, std::size_t> float_operation(std::string_view name, Type type) {
  if (name == "add") return {KG_PTX_BINARY(float_sum)(type), 2};
  if (name == "sub") return {KG_PTX_BINARY(float_difference)(type), 2};
  if (name == "mul")
    return {for_float<single_product, float_product<double>, float_product<float>, float_product<float>, int,
                      int>(type),
            2};
  if (name == "min" || name == "max") return {KG_PTX_BINARY(float_extreme)(type), 2};
  if (name == "neg") return {KG_PTX_UNARY(negated)(type), 1};
  if (name == "abs") return {KG_PTX_UNARY(absolute)(type), 1};
  if (name == "div" && type == kF64) return {each_lane<double_quotient>, 2};
  if (name == "div") return {for_float<single_quotient, nullptr, nullptr, nullptr, int, int>(type), 2};
  if (name == "sqrt")
    return {for_float<square_root<float>, square_root<double>, nullptr, nullptr, int>(type), 1};
  if (name == "rcp")
    return {for_float<reciprocal<float>, reciprocal<double>, nullptr, nullptr, int>(type), 1};
  Decoding::require(name == "fma" || name == "mad");
  if (type == kF64) return {each_lane<fused_doubles>, 3};
  return {for_float<fused_singles, nullptr, fused_halves, fused_bfloats, int, int, int>(type), 3};
}

void decode_copysign(Decoding& d) {
  const Type type = d.take_type();
  d.emit_typed(type.is_wide() ? each_lane<with_sign<double>> : each_lane<with_sign<float>>, type,
               {type, type});
}

}  // namespace

void decode_float_arithmetic(Decoding& d, Type type) {
  if (d.has("approx") || d.has("full")) return decode_approximate(d, type);
  Modifiers modifiers = d.take_float_modifiers();
  if (d.opcode() == "min" || d.opcode() == "max") {
    modifiers.value = (d.opcode() == "max" ? kIsGreatest : 0) | (d.take("NaN") ? kKeepsNan : 0) |
                      (d.take("xorsign") && d.take("abs") ? kXorsSigns : 0);
  }
  const auto [execute, count] = float_operation(d.opcode(), type);
  Decoding::require(d.count() == count + 1 && (!is_half(type) || modifiers.rounding == 0));
  Operands sources;
  while (sources.size() < count) sources.push_back(d.source(sources.size() + 1, type));
  round_as_modified(d, d.emit(execute, {d.result(0, type)}, sources, modifiers));
}

Family float_instructions() {
  const Decode decode = [](Decoding& d) { decode_float_arithmetic(d, d.take_type()); };
  Family family = {{"copysign", decode_copysign}};
  for (const char* name : {"fma", "sqrt", "rcp", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"})
    family.emplace_back(name, decode);
  return family;
}

}  // namespace kg::ptx
