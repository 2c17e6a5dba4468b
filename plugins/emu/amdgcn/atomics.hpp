// What each atomic operation leaves in memory.
#pragma once

#include <span>
#include <string_view>

#include "emu/amdgcn/registers.hpp"

namespace kg::amdgcn {

enum class AtomicUse : U8 {
  Counts,  ///< It may count arrivals, and so signal.
  Sums,    ///< Floats, which never signal.
  Bounds,  ///< A minimum or maximum.
  Exchanges,
  ComparesAndExchanges,
  TakesMask  ///< It has a second operand, as a comparison does.
};

struct AtomicOperation {
  bool has_second_operand() const { return use >= AtomicUse::ComparesAndExchanges; }

  /// What follows `global_atomic_`, `flat_atomic_` or `buffer_atomic_`, on any arch.
  std::string_view memory_names;
  /// What follows `ds_`. The form that returns a value has `rtn_` before the type.
  std::string_view lds_names;
  unsigned bytes;
  AtomicUse use;
  U64 (*apply)(U64 old, U64 data, U64 second);
  /// The same with subnormals flushed, where that differs.
  U64 (*apply_flushing)(U64 old, U64 data, U64 second) = nullptr;
};

std::span<const AtomicOperation> atomic_operations();

}  // namespace kg::amdgcn
