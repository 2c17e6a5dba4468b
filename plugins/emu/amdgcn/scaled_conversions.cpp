// gfx950's conversions with a scale, to and from the microscaling formats. An operand may fill 32 registers,
// so these are not in the table of vector operations.
#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {
namespace {

constexpr unsigned kMostElements = 32;

struct ElementType {
  unsigned bits() const { return 1 + format.exponent_bits + format.fraction_bits; }
  bool is_small() const { return type == ValueType::Uint32; }

  std::string_view name;
  SmallFloat format;
  ValueType type = ValueType::Uint32;
};

constexpr ElementType kSingleElement{"f32", {8, 23, 127, SmallFloat::Specials::Ieee}, ValueType::Float32};
constexpr ElementType kWideElements[] = {
    kSingleElement, {"f16", kHalf, ValueType::Float16}, {"bf16", kBfloat, ValueType::Bfloat16}};
constexpr ElementType kSmallElements[] = {
    {"fp8", kFp8}, {"bf8", kBf8}, {"fp6", kFp6}, {"bf6", kBf6}, {"fp4", kFp4}};

struct ConversionShape {
  ElementType from, to;
  unsigned count;  ///< The elements in each lane.
  /// With two operands, the elements come from each in turn.
  unsigned operands = 1;
  bool stochastic = false;
};

/// Elements that lie side by side in a lane's registers, or one value for every lane.
struct PackedSource {
  U32 word(const Wave& wave, unsigned lane, unsigned index) const {
    return vector != 0 ? wave.row(vector + index)[lane] : wave.read(scalar) >> 32 * (index % 2);
  }
  U32 element(const Wave& wave, unsigned lane, unsigned index, unsigned bits) const {
    const unsigned first = shift + index * bits;
    U64 words = word(wave, lane, first / 32);
    if (first % 32 + bits > 32) words |= U64{word(wave, lane, first / 32 + 1)} << 32;
    return (words >> first % 32 & ((U64{1} << bits) - 1) & keep) ^ flip;
  }

  Register vector = 0;
  ScalarSource scalar;
  unsigned shift = 0;
  U32 keep = ~U32{0}, flip = 0;  ///< abs and neg.
};

/// The part of a register that an operand of `bits` bits lies in.
Halves halves_holding(unsigned shift, unsigned bits) {
  return bits > 16 ? Halves::Both : shift < 16 ? Halves::Low : Halves::High;
}

/// An operand of under 32 bits is the part of its register that `op_sel` numbers.
PackedSource take_packed_source(Decoding& decoding, const ElementType& element, unsigned count,
                                unsigned op_sel = 0) {
  const Operand& operand = decoding.take();
  const unsigned bits = count * element.bits();
  PackedSource source{.shift = bits < 32 ? op_sel * bits % 32 : 0};
  if (operand.is_vector()) {
    source.vector = operand.reg;
    decoding.reads(operand.reg, operand.count, RegisterRole::Value, halves_holding(source.shift, bits));
  } else if (bits > 32 && (bits > 64 || operand.kind != Operand::Kind::InRegister)) {
    decoding.reject("with a scalar operand there");
  } else {
    source.scalar = decoding.scalar_source(operand, element.type);
  }
  if ((operand.absolute || operand.negated) && (count > 1 || element.is_small()))
    decoding.reject("with abs or neg");
  const U32 sign = element.format.sign_bit();
  source.keep = operand.absolute ? ~sign : ~U32{0};
  source.flip = operand.negated ? sign : 0;
  return source;
}

U32 flushed_if(bool flushes, const ElementType& element, U32 bits) {
  const U32 sign = element.format.sign_bit();
  const bool is_subnormal = (bits & (sign - 1)) >> element.format.fraction_bits == 0;
  return flushes && is_float(element.type) && is_subnormal ? bits & sign : bits;
}

class ScaledConversion final : public Instruction {
 public:
  ScaledConversion(Decoding& decoding, const ConversionShape& shape) : shape_(shape) {
    const unsigned op_sel = decoding.bits("op_sel"), bits = shape.count * shape.to.bits();
    const Operand& destination = decoding.take();
    destination_ = destination.reg;
    for (unsigned i = 0; i < shape.operands; ++i)
      sources_[i] = take_packed_source(decoding, shape.from, shape.count / shape.operands, op_sel);
    if (shape.stochastic) random_ = take_packed_source(decoding, kSingleElement, 1);
    scale_ = take_packed_source(decoding, kSingleElement, 1);

    // The destination's bit comes last in op_sel, or its two bits if it is a byte.
    const std::size_t listed = list_items(decoding.text("op_sel").value_or("")).size();
    if (bits < 32 && listed != 0) shift_ = (op_sel >> (listed - 16 / bits)) * bits;
    decoding.writes(destination_, destination.count, halves_holding(shift_, bits));
    decoding.traits = kVectorAlu | (shift_ != 0 ? kShiftsResult : 0);
  }

  void execute(Wave& wave) const override {
    // No source says whether a wide result follows the rounding mode.
    if (is_float(shape_.to.type) && wave.mode.rounding(shape_.to.type) != Rounding::Nearest)
      wave.unsupported(site, "a scaled conversion under a directed rounding mode");
    for_lanes(wave.exec(), [&](unsigned lane) { convert_lane(wave, lane); });
  }

 private:
  void convert_lane(Wave& wave, unsigned lane) const {
    // Only the exponent of a scale counts, as in the E8M0 format.
    const U64 exponent = scale_.word(wave, lane, 0) >> 23 & 0xFF;
    const U64 biased = shape_.to.is_small() ? 1023 + 127 - exponent : 1023 - 127 + exponent;
    const auto factor = std::bit_cast<double>(biased << 52);
    U32 random = random_.word(wave, lane, 0), results[kMostElements];
    for (unsigned i = 0; i < shape_.count; ++i, random = next_random(random)) {
      const double value = decode(wave.mode, sources_[i % shape_.operands].element(
                                                 wave, lane, i / shape_.operands, shape_.from.bits()));
      results[i] = encode(wave.mode, exponent == 0xFF ? std::copysign(NAN, value) : value * factor, random);
    }
    const unsigned bits = shape_.to.bits();
    for (unsigned i = 0, first = shift_; i < shape_.count; ++i, first += bits) {
      const U64 field = ((U64{1} << bits) - 1) << first % 32, placed = U64{results[i]} << first % 32;
      for (unsigned word = 0; 32 * word < first % 32 + bits; ++word) {
        U32& to = wave.row(destination_ + first / 32 + word)[lane];
        to = (to & ~(field >> 32 * word)) | placed >> 32 * word;
      }
    }
  }

  float decode(Mode mode, U32 bits) const {
    const ElementType& from = shape_.from;
    if (from.is_small()) return from.format.decode(bits);
    bits = flushed_if(mode.flushes_inputs(from.type), from, bits);
    return from.type == ValueType::Float16 ? from_half(bits) : as_float(bits << (32 - from.bits()));
  }

  U32 encode(Mode mode, double value, U32 random) const {
    const ElementType& to = shape_.to;
    const double dither = shape_.stochastic
                              ? dither_of(random, shape_.from.format.fraction_bits - to.format.fraction_bits)
                              : -1;
    const bool saturates = mode.saturates_narrow_floats() && to.type != ValueType::Float32;
    return flushed_if(mode.flushes_results(to.type), to, to.format.encode(value, saturates, dither));
  }

  ConversionShape shape_;
  PackedSource sources_[2], random_, scale_;
  Register destination_ = 0;
  unsigned shift_ = 0;
};

}  // namespace

void add_scaled_conversions(InstructionSet& set) {
  const auto add = [&](const std::string& stem, const ConversionShape& shape) {
    set.add("v_cvt_scalef32_" + stem + std::string(shape.to.name) + "_" + std::string(shape.from.name),
            [=](Decoding& decoding) -> InstructionPointer {
              return std::make_unique<ScaledConversion>(decoding, shape);
            });
  };
  for (const ElementType& wide : kWideElements) {
    const unsigned operands = wide.bits() == 32 ? 2 : 1;
    for (const ElementType& small : kSmallElements) {
      const unsigned count = small.bits() == 6 ? kMostElements : 2;
      const std::string packed = small.bits() == 6 ? "pk32_" : "pk_";
      add(packed, {small, wide, count});
      add(small.bits() == 6 && operands == 2 ? "2xpk16_" : packed, {wide, small, count, operands});
      if (small.bits() == 8) {
        add("", {small, wide, 1});
        add("sr_", {wide, small, 1, 1, true});
      } else {
        add("sr_" + packed, {wide, small, count, 1, true});
      }
    }
  }
}

}  // namespace kg::amdgcn
