// PTX as it was written. Every name is a view of the module's text.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emu/common/bits.hpp"

namespace kg::ptx {

using namespace emu;

enum class Space : U8 { Generic, Global, Shared, Local, Constant, Parameter, Register };

struct Type {
  enum class Kind : U8 { Bits, Unsigned, Signed, Float, Bfloat, Tf32, E4m3, E5m2, Predicate };

  /// Takes a name without its dot, such as "f16x2".
  static std::optional<Type> named(std::string_view name);

  bool is_integer() const { return kind <= Kind::Signed; }
  bool is_signed() const { return kind == Kind::Signed; }
  unsigned total_bits() const { return bits * count; }
  unsigned bytes() const { return total_bits() / 8; }
  bool is_wide() const { return total_bits() > 32; }
  bool operator==(const Type&) const = default;

  Kind kind;
  U8 bits;       ///< Of one element.
  U8 count = 1;  ///< 2 in a packed type.
};

inline constexpr Type kB16{Type::Kind::Bits, 16}, kB32{Type::Kind::Bits, 32}, kB64{Type::Kind::Bits, 64};
inline constexpr Type kU32{Type::Kind::Unsigned, 32}, kS32{Type::Kind::Signed, 32};
inline constexpr Type kU64{Type::Kind::Unsigned, 64}, kS64{Type::Kind::Signed, 64};
inline constexpr Type kF16{Type::Kind::Float, 16}, kF32{Type::Kind::Float, 32}, kF64{Type::Kind::Float, 64};
inline constexpr Type kPredicate{Type::Kind::Predicate, 1};

/// An operand, or a part of an initialiser.
struct Term {
  enum class Kind : U8 {
    Name,
    Integer,
    Single,   ///< A float, by its bits.
    Double,   ///< Likewise.
    List,     ///< {a, b}, or (a, b) in a call.
    Address,  ///< [a], or [map, {x, y}].
    Pair      ///< a|b
  };

  Kind kind = Kind::Integer;
  std::string_view name{};  ///< With any selector, as in "%tid.x".
  U64 value = 0;            ///< For a name, what is added to it.
  bool is_negated = false;
  U64 byte_mask = 0;  ///< In an initialiser such as 0xFF00(table), which takes one byte of an address.
  std::vector<Term> items{};
};

struct Declaration {
  U64 bytes() const { return elements * type.bytes(); }

  Space space;
  std::string_view name{};
  Type type = kB32;
  U64 elements = 1;  ///< 0 for an array of unknown size.
  U64 alignment = 0;
  U64 numbered = 0;  ///< N in "%r<N>".
  bool is_extern = false, is_managed = false;
  std::vector<Term> initial{};
  U32 line = 0;
};

/// What a .loc says.
struct SourceLine {
  U32 file, line, column;
  std::string_view function_label;  ///< Of the inlined function's name, in the .debug_str section.
  I32 inlined_at;                   ///< Another SourceLine of the body, or -1.
};

struct Statement {
  enum class Kind : U8 { Instruction, Label, Targets, Declaration, Open, Close };

  Kind kind;
  U32 line;
  std::string_view name{};  ///< Of the opcode or the label.
  std::vector<std::string_view> modifiers{};
  std::vector<Term> operands{};
  std::optional<Term> guard{};
  I32 index = -1;  ///< Of an instruction's SourceLine, or of the Declaration.
};

struct Body {
  std::vector<Statement> statements;
  std::vector<Declaration> declarations;
  std::vector<SourceLine> source_lines;
};

/// A body is parsed only when a kernel that needs it is first used, since a library has thousands.
struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Declaration> results{}, parameters{};
  std::map<std::string_view, std::vector<U64>> directives{};  ///< Such as "maxntid".
  std::string_view body{};  ///< With its braces. Empty if it is only declared.
  U32 body_line = 0;
};

struct Tree {
  std::string_view target;
  std::vector<Declaration> variables;
  std::map<std::string_view, Function> functions;
  std::map<U64, std::string> files;
  std::string_view debug_strings;  ///< The body of the .debug_str section.
};

}  // namespace kg::ptx
