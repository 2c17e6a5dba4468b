// The registers of one call of a function, for the lanes of a warp that made that call.
#pragma once

#include "emu/ptx/instruction.hpp"

namespace kg::ptx {

inline constexpr U32 kMostStackBytes = 512 << 10, kFrameAlignment = 64;

/// Where an undefined value came from. A later kind says more.
struct Origin {
  enum class Kind : U8 {
    None,
    Register,    ///< It was never written. The site is that of its first reader, once there is one.
    AbsentLane,  ///< A shuffle read a lane that took no part.
    Loaded,      ///< It is a copy of memory that was never written.
    Computed     ///< It was computed from such memory.
  };

  bool is_memory() const { return kind >= Kind::Loaded; }

  Kind kind = Kind::None;
  Site site = Site::None;
};

/// What the checks know about a register.
struct RegisterState {
  Lanes undefined = 0;  ///< See undefined_values.hpp.
  Origin origin;
  U32 product = 0;  ///< The number of the last of the warp's wgmmas that used it.
  Site product_site = Site::None;
  bool is_factor = false;  ///< Whether that wgmma only reads it.
};

struct Frame {
  RegisterState& state(Operand operand) { return states[operand.row()]; }
  void set_undefined(Operand operand, Lanes lanes) {
    Lanes& undefined = state(operand).undefined;
    undefined_count += (lanes != 0 ? 1 : 0) - (undefined != 0 ? 1 : 0);
    undefined = lanes;
  }

  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;
  unsigned depth = 0;
  U32 stack_offset = 0;
  Lanes lanes = 0;  ///< Those that are in the call. With none, the frame is free.
  unsigned undefined_count = 0;
  bool has_had_products = false;
  std::size_t capacity = 0;
  std::unique_ptr<Row[]> rows, alternates;
  std::vector<RegisterState> states;  ///< By row.
};

}  // namespace kg::ptx
