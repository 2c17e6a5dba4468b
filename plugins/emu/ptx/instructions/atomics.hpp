// The operations of atom and red, which the asynchronous reductions share.
#pragma once

#include "emu/ptx/instructions/families.hpp"
#include "emu/ptx/memory.hpp"

namespace kg::ptx {

struct Reduction {
  enum class Operation : U8 { Add, Min, Max, Inc, Dec, And, Or, Xor, Exchange, CompareAndSwap };

  /// Nothing if the instruction names none.
  static std::optional<Operation> take_operation(Decoding& decoding);
  /// The new value of one element, which may be a packed pair.
  U64 apply(U64 old, U64 value, U64 swapped = 0) const;
  /// The same in place, for each element of some bytes.
  void apply_to(U8* memory, const U8* values, unsigned bytes) const;

  Operation operation;
  Type type;
  bool is_global = false;  ///< Floats are added there by other hardware, which flushes them.
  bool keeps_subnormals = false;
};

}  // namespace kg::ptx
