// One application of a vector operation to a wave: fetch the sources, compute, finish the result, write it.
// Most instructions are one step. A packed or dual-issue instruction is two.
#pragma once

#include "emu/amdgcn/dpp.hpp"
#include "emu/amdgcn/vector_operation.hpp"

namespace kg::amdgcn {

struct VectorSource {
  ScalarSource scalar;  ///< Unless `vector` is set.
  Register vector = 0;
  ValueType type = ValueType::None;
  /// The bits of the register that hold the value.
  U8 shift = 0, width = 32;
  bool sign_extends = false;
  /// abs and neg, as masks on the word that holds the sign.
  U32 keep = ~U32{0}, flip = 0;
};

/// What becomes of the bits of the destination that a narrow result does not cover.
enum class OtherBits : U8 { Cleared, SignExtended, Kept };

struct VectorStep {
  /// Call it once all else is set.
  void plan();

  LaneLoop loop = nullptr;
  VectorForm forms = 0;
  U32 immediate = 0;
  unsigned source_count = 0;
  VectorSource sources[kMostSources];
  std::unique_ptr<Dpp> dpp;  ///< For the first source.

  ValueType result_type = ValueType::None;
  Register destination = kDiscarded;
  std::optional<Register> carry;
  U8 shift = 0, width = 32;
  OtherBits other_bits = OtherBits::Cleared;
  bool clamps = false;  ///< A float result, to [0, 1].
  float scale = 1;      ///< omod.

  // From `plan`.
  U8 plain_sources = 0;  ///< A bit for each source that the loop can read from its register.
  U8 plain_scalars = 0;  ///< And one for each that it need only have in every lane.
  bool has_floats = false;
  bool result_is_plain = false;  ///< The loop can write it to its register.
};

InstructionPointer make_vector_instruction(VectorStep step);
/// Both steps read their sources before either writes.
InstructionPointer make_vector_instruction(VectorStep first, VectorStep second);

}  // namespace kg::amdgcn
