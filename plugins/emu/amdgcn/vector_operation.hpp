// The table of what vector instructions compute in each lane. Each family's file adds its entries.
#pragma once

#include <deque>

#include "emu/amdgcn/decoding.hpp"
#include "emu/amdgcn/lane_function.hpp"

namespace kg::amdgcn {

/// How an instruction gets its operands and treats its result: any of the bits below.
using VectorForm = U32;
/// The destination is the last source too.
inline constexpr VectorForm kAccumulates = 1 << 0;
/// An approximation by the transcendental unit.
inline constexpr VectorForm kApproximates = 1 << 1;
/// Whatever the MODE register says.
inline constexpr VectorForm kFlushesSingles = 1 << 2, kKeepsSubnormalInputs = 1 << 3,
                            kRoundsToNearest = 1 << 4;
/// On CDNA a 16-bit result of one or two sources clears the other half of its register, unless this is set.
inline constexpr VectorForm kKeepsOtherHalf = 1 << 5;
/// The last source is VCC, which the assembly does not name.
inline constexpr VectorForm kReadsVcc = 1 << 6;
/// The result goes to EXEC, to SCC, or to a scalar register.
inline constexpr VectorForm kWritesExec = 1 << 7, kWritesScc = 1 << 8, kWritesScalar = 1 << 9;
/// It is applied to the low parts and to the high parts of its operands.
inline constexpr VectorForm kPacked = 1 << 10;
/// op_sel_hi says which sources are halves.
inline constexpr VectorForm kMixesPrecision = 1 << 11;
inline constexpr VectorForm kWritesHighHalf = 1 << 12;
/// A dot product. With kChoosesSigns, neg_lo becomes the Immediate and says which sources are signed.
inline constexpr VectorForm kDotProduct = 1 << 13, kChoosesSigns = 1 << 14;
/// Where a dot product's Immediate has a bit for each of its two packed sources: the low or the high element
/// is taken from the other half, or is negated.
inline constexpr unsigned kDotSwapsLow = 2, kDotSwapsHigh = 4, kDotNegatesLow = 6, kDotNegatesHigh = 8;
/// The first source, or the result, is the byte that op_sel or byte_sel names.
inline constexpr VectorForm kReadsByte = 1 << 15, kWritesByte = 1 << 16;
/// The modifier bitop3 becomes the Immediate.
inline constexpr VectorForm kHasTruthTable = 1 << 17;
inline constexpr VectorForm kReadsHighHalf = 1 << 18;

struct VectorOperation {
  VectorOperation& form(VectorForm more) {
    forms |= more;
    return *this;
  }
  /// What `clamp` makes of an integer operation.
  VectorOperation& clamped(const LaneFunction& saturating) {
    clamped_loop = saturating.loop;
    return *this;
  }
  VectorOperation& immediate(U32 bits) {
    immediate_bits = bits;
    return *this;
  }
  /// Says that some 32-bit sources hold another type, which matters for constants and modifiers.
  VectorOperation& takes(std::initializer_list<ValueType> types) {
    std::ranges::copy(types, function.sources);
    return *this;
  }
  VectorOperation& gives(ValueType type) {
    function.result = type;
    return *this;
  }
  /// Makes each float a half. It is computed as a float and rounded again.
  VectorOperation& on_halves() {
    std::ranges::replace(function.sources, ValueType::Float32, ValueType::Float16);
    if (function.result == ValueType::Float32) function.result = ValueType::Float16;
    return *this;
  }
  bool has(VectorForm any) const { return (forms & any) != 0; }

  LaneFunction function;
  LaneLoop clamped_loop = nullptr;
  VectorForm forms = 0;
  U32 immediate_bits = 0;
};

class VectorTable {
 public:
  /// `names` is as for InstructionSet::add.
  VectorOperation& add(std::string_view names, const VectorOperation& operation);
  VectorOperation& add(std::string_view names, const LaneFunction& function, VectorForm forms = 0) {
    return add(names, VectorOperation{function}).form(forms);
  }

  std::unordered_map<std::string, const VectorOperation*> by_name;

 private:
  std::deque<VectorOperation> operations_;
};

void add_integer_operations(VectorTable& table);
void add_float_operations(VectorTable& table);
void add_division_operations(VectorTable& table);
void add_conversions(VectorTable& table);
void add_comparisons(VectorTable& table);
void add_dot_products(VectorTable& table);

}  // namespace kg::amdgcn
