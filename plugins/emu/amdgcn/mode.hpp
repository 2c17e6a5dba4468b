// The MODE register, which decides how floats are rounded and whether subnormals are flushed.
#pragma once

#include "emu/amdgcn/arch.hpp"
#include "emu/amdgcn/registers.hpp"
#include "emu/common/floats.hpp"

namespace kg::amdgcn {

struct Mode {
  /// Whether every type rounds to nearest and keeps its subnormals, as the host does.
  bool is_like_host() const { return (bits & 0xFF) == 0xF0 && !saturates_narrow_floats(); }

  // Single precision has fields of its own. Half and double precision share theirs.
  Rounding rounding(ValueType type) const {
    return static_cast<Rounding>(bits >> (type == ValueType::Float32 ? 0 : 2) & 3);
  }
  bool flushes_inputs(ValueType type) const {
    return (bits >> (type == ValueType::Float32 ? 4 : 6) & 1) == 0;
  }
  bool flushes_results(ValueType type) const {
    return (bits >> (type == ValueType::Float32 ? 5 : 7) & 1) == 0;
  }

  // RDNA 4 has dropped the bits for these two.
  bool clamps_nan_to_zero() const { return generation == Generation::Rdna4 || (bits >> 8 & 1) != 0; }
  bool is_ieee() const { return generation != Generation::Rdna4 && (bits >> 9 & 1) != 0; }

  /// FP16_OVFL: a 16-bit or 8-bit result that overflows becomes the largest finite number.
  bool saturates_narrow_floats() const { return (bits >> 23 & 1) != 0; }

  const SmallFloat& fp8() const { return generation == Generation::Cdna3 ? kFp8Fnuz : kFp8; }
  const SmallFloat& bf8() const { return generation == Generation::Cdna3 ? kBf8Fnuz : kBf8; }

  U32 bits;
  Generation generation;
};

}  // namespace kg::amdgcn
