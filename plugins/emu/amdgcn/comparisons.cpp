// What the vector comparisons compute, and RDNA 4's scalar comparisons of floats.
#include "emu/amdgcn/vector_operation.hpp"

namespace kg::amdgcn {
namespace {

/// A relation's place in these lists has a bit for each outcome in which it holds: less, equal, greater, and
/// unordered.
constexpr std::string_view kFloatRelations = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";
constexpr std::string_view kIntegerRelations = "f lt eq le gt ne ge t";

template <class T>
LaneFunction comparison() {
  return [](T a, T b, Immediate holds) {
    return (holds.value & (a < b ? 1U : a == b ? 2U : a > b ? 4U : 8U)) != 0;
  };
}

void add_with_exec_form(VectorTable& table, const std::string& name, const VectorOperation& operation) {
  table.add("v_cmp_" + name, operation);
  table.add("v_cmpx_" + name, operation).form(kWritesExec);
}

void add_relations(VectorTable& table, const std::string& type, VectorOperation operation) {
  const bool of_floats = type.starts_with('f');
  for (const std::string_view relation : list_items(of_floats ? kFloatRelations : kIntegerRelations)) {
    add_with_exec_form(table, std::string(relation) + "_" + type, operation);
    if (of_floats) table.add("s_cmp_" + std::string(relation) + "_" + type, operation).form(kWritesScc);
    ++operation.immediate_bits;
  }
  if (of_floats) add_with_exec_form(table, "t_" + type, operation.immediate(15));
}

/// Whether the class of a float is among those of a mask. From its lowest bit they are: signalling and quiet
/// NaN; negative infinity, normal, subnormal and zero; and the positive ones in reverse.
template <class Bits, int FractionBits, int Width>
bool is_in_class(Bits bits, U32 classes) {
  constexpr Bits kSign = Bits{1} << (Width - 1), kLeastNormal = Bits{1} << FractionBits,
                 kInfinity = kSign - kLeastNormal;
  const Bits rest = bits & (kSign - 1);
  const U32 size = rest == kInfinity ? 3 : rest >= kLeastNormal ? 2 : rest != 0 ? 1 : 0;
  const U32 nan = rest >= kInfinity + kLeastNormal / 2 ? 1 : 0;
  return (classes >> (rest > kInfinity ? nan : (bits & kSign) != 0 ? 5 - size : 6 + size) & 1) != 0;
}

}  // namespace

void add_comparisons(VectorTable& table) {
  add_relations(table, "f16", VectorOperation{comparison<float>()}.on_halves());
  add_relations(table, "f32", {comparison<float>()});
  add_relations(table, "f64", {comparison<double>()});
  add_relations(table, "i16", {comparison<I16>()});
  add_relations(table, "u16", {comparison<U16>()});
  add_relations(table, "i32", {comparison<I32>()});
  add_relations(table, "u32", {comparison<U32>()});
  add_relations(table, "i64", {comparison<I64>()});
  add_relations(table, "u64", {comparison<U64>()});

  const auto add_class = [&](const std::string& name, std::initializer_list<ValueType> types,
                             const LaneFunction& function) {
    add_with_exec_form(table, name, VectorOperation{function}.takes(types).form(kKeepsSubnormalInputs));
  };
  // A subnormal half is a normal float, so it is told by its size.
  add_class("class_f16", {ValueType::Float16, ValueType::Uint16}, [](U32 a, U32 classes) {
    const bool subnormal = (a & 0x7FFFFFFF) - 1 < bits_of(0x1p-14F) - 1;
    return is_in_class<U32, 23, 32>(subnormal ? (a & 0x80000000) | 1 : a, classes);
  });
  add_class("class_f32", {ValueType::Float32},
            [](U32 a, U32 classes) { return is_in_class<U32, 23, 32>(a, classes); });
  add_class("class_f64", {ValueType::Float64},
            [](U64 a, U32 classes) { return is_in_class<U64, 52, 64>(a, classes); });
}

}  // namespace kg::amdgcn
