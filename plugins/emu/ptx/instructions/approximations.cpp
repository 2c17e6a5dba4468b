// The approximate instructions. A card looks them up in tables that are not published, so these give the
// nearest value instead. They keep what a kernel can depend on: the range that works, and what is flushed.
#include <numbers>

#include "emu/ptx/instructions/float_formats.hpp"

namespace kg::ptx {
namespace {

/// The card first multiplies by 1/2pi in a float, so it loses accuracy as the angle grows.
double angle_of(float radians) {
  const double exact = double{radians} * static_cast<float>(std::numbers::inv_pi / 2);
  const auto nearest = static_cast<float>(exact);
  const float turns = std::fabs(nearest) > std::fabs(exact) ? std::nextafter(nearest, 0.0F) : nearest;
  return 2 * std::numbers::pi * (turns - std::trunc(turns));
}

float sine(LaneModifiers, float a) { return static_cast<float>(std::sin(angle_of(a))); }
float cosine(LaneModifiers, float a) { return static_cast<float>(std::cos(angle_of(a))); }
float logarithm(LaneModifiers, float a) { return std::log2(a); }
float power(LaneModifiers, float a) { return std::exp2(a); }
float tangent(LaneModifiers, float a) { return std::tanh(a); }
float root(LaneModifiers, float a) { return std::sqrt(a); }
float inverse(LaneModifiers, float a) { return 1 / a; }
float inverse_root(LaneModifiers, float a) { return static_cast<float>(1 / std::sqrt(double{a})); }

template <auto Function>
float approximated(LaneModifiers modifiers, float a) {
  return finished(modifiers, Function(modifiers, flushed(modifiers.flushes, a)));
}

/// div.approx multiplies by a reciprocal that it has flushed. Modifiers::value is 1 for that, and 0 for
/// div.full.
float approximate_quotient(LaneModifiers modifiers, float a, float b) {
  const float dividend = flushed(modifiers.flushes, a), divisor = flushed(modifiers.flushes, b);
  const bool vanishes = modifiers.value != 0 && std::fabs(divisor) > 0x1p126F;
  return finished(modifiers, vanishes ? dividend * std::copysign(0.0F, divisor) : dividend / divisor);
}

/// With .ftz it reads and writes only the upper word. Modifiers::value is 1 for the root.
double inverse_of_double(LaneModifiers modifiers, double a) {
  const auto upper = [&](double value) {
    constexpr U64 kUpper = ~U64{0} << 32, kSign = U64{1} << 63;
    const U64 kept = modifiers.flushes == 0                   ? ~U64{0}
                     : std::fpclassify(value) == FP_SUBNORMAL ? kSign
                                                              : kUpper;
    return from_stored<double>(to_stored(value) & kept);
  };
  return upper(1 / (modifiers.value != 0 ? std::sqrt(upper(a)) : upper(a)));
}

}  // namespace

void decode_approximate(Decoding& d, Type type) {
  const std::string_view name = d.opcode();
  const bool is_full = d.take_one_of({"approx", "full"}) == 1;
  const Modifiers modifiers{.value = name == "rsqrt" || (name == "div" && !is_full),
                            .flushes = d.take("ftz")};
  if (name == "div")
    return static_cast<void>(d.emit_typed(each_lane<approximate_quotient>, kF32, {kF32, kF32}, modifiers));

  static const std::map<std::string_view, Execute> on_singles = {
      {"sin", each_lane<approximated<sine>>},      {"cos", each_lane<approximated<cosine>>},
      {"lg2", each_lane<approximated<logarithm>>}, {"ex2", each_lane<approximated<power>>},
      {"tanh", each_lane<approximated<tangent>>},  {"sqrt", each_lane<approximated<root>>},
      {"rcp", each_lane<approximated<inverse>>},   {"rsqrt", each_lane<approximated<inverse_root>>}};
  Execute execute = nullptr;
  if (type == kF32 && on_singles.contains(name)) execute = on_singles.at(name);
  if (type == kF64 && (name == "rcp" || name == "rsqrt")) execute = each_lane<inverse_of_double>;
  if (is_half(type) && (name == "ex2" || name == "tanh")) {
    execute = for_half(type, [&]<class Format>(Format) {
      return name == "ex2" ? each_lane<on_halves<Format, power, U32>>
                           : each_lane<on_halves<Format, tangent, U32>>;
    });
  }
  d.emit_typed(execute, type, {type}, modifiers);
}

}  // namespace kg::ptx
