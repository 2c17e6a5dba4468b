// What a CUtensorMap holds here. A card's layout is not published, and programs treat it as opaque.
#pragma once

#include <optional>

#include "emu/ptx/syntax/tree.hpp"

namespace kg::ptx {

/// The numbers are those of tensormap.replace, with which a kernel may build one from zeros.
struct TensorMap {
  static constexpr unsigned kMostRank = 5;
  static constexpr U8 kFlushedF32 = 8, kTf32 = 11;

  /// Nothing if `element_type` names none.
  std::optional<Type> type() const {
    using enum Type::Kind;
    constexpr Type kTypes[] = {{Unsigned, 8}, {Unsigned, 16}, kU32, kS32,         kU64, kS64, kF16,
                               kF32,          kF32,           kF64, {Bfloat, 16}, kF32, kF32};
    return element_type < std::size(kTypes) ? std::optional(kTypes[element_type]) : std::nullopt;
  }

  U64 address;
  U64 unused;              ///< CUTLASS and Triton clear a bit here.
  U64 strides[kMostRank];  ///< In bytes, from the second dimension on.
  U32 sizes[kMostRank];
  U32 box[kMostRank];
  U8 steps[kMostRank];
  U8 last_dimension, element_type, interleave;
  U8 swizzle;  ///< 0 for none, or n for 16 << n bytes.
  U8 fills_nan;
  U8 padding[22];
};
static_assert(sizeof(TensorMap) == 128);

}  // namespace kg::ptx
