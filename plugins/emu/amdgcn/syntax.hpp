// A line of assembly, taken apart. The grammar is that of LLVM's "Syntax of AMDGPU Instruction Operands".
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "emu/amdgcn/registers.hpp"

namespace kg::amdgcn {

/// The part of a register that a 16-bit value lies in. As a mask, it picks from RegisterState::busy.
enum class Halves : U16 { Low = 0x00FF, High = 0xFF00, Both = 0xFFFF };

struct Operand {
  enum class Kind : U8 {
    InRegister,
    Integer,  ///< An inline constant, or a value that the hardware supplies. It has all 64 bits.
    Literal,  ///< It has 32 bits, and the instruction's type says how they extend.
    Real,     ///< An inline constant whose bits depend on the instruction's type.
    Null,
    Off
  };

  bool is_vector() const { return kind == Kind::InRegister && amdgcn::is_vector(reg); }
  /// The bits of a constant, when it is read as this type.
  U64 constant(ValueType type) const;

  Kind kind = Kind::Off;
  Register reg = kDiscarded;
  U16 count = 1;
  Halves halves = Halves::Both;
  bool negated = false, absolute = false, sign_extended = false;
  I64 integer = 0;
  double real = 0;
};

/// Such as `glc`, `offset:16` or `vmcnt(0)`.
struct Modifier {
  std::string_view name, value;
  bool taken = false;
};

/// It points into the text that it was made from.
struct Syntax {
  explicit Syntax(std::string_view line);

  std::string_view mnemonic;  ///< Without the suffix that names its encoding, such as _e64.
  std::vector<Operand> operands;
  std::vector<Modifier> modifiers;
};

/// A decimal or hexadecimal integer.
std::optional<I64> parse_number(std::string_view text);
/// The items of "[1,0]" or of "a, b".
std::vector<std::string_view> list_items(std::string_view text);

}  // namespace kg::amdgcn
