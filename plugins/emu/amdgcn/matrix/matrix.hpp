// The matrix instructions: MFMA and SMFMAC on CDNA, and WMMA and SWMMAC on RDNA. Each computes D = A * B + C
// for a whole wave, whatever the exec mask is. Nothing here depends on how instructions are decoded.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "emu/amdgcn/arch.hpp"

namespace kg::amdgcn {

/// Each pointer is to consecutive registers of 64 words, in wave32 too: lane l of register r is at
/// [64 * r + l], and the registers are aligned to 64 bytes. `d` may overlap any other operand.
struct MatrixOperands {
  const std::uint32_t *a, *b;
  const std::uint32_t* c;  ///< A constant is already spread over registers. A sparse form reads `d` instead.
  std::uint32_t* d;
  const std::uint32_t *scale_a, *scale_b;  ///< One register each, for the scaled forms.
  const std::uint32_t* sparse_index;       ///< One register, for the sparse forms.
  unsigned wave_size;
  /// The modifiers as LLVM prints them, with element i of a list in bit i. MFMA's `neg` is in `neg_lo`, and
  /// SWMMAC's `index_key` is in `op_sel`.
  unsigned cbsz, abid, blgp, op_sel, op_sel_hi, neg_lo, neg_hi;
  bool clamp;
};

/// The type of a matrix's elements.
enum class MatrixElement : std::uint8_t {
  F64,
  F32,
  Xf32,  ///< An f32 of which only the top 10 bits of the fraction count.
  F16,
  Bf16,
  Fp8,
  Bf8,
  Fp8Fnuz,
  Bf8Fnuz,
  Fp6,
  Bf6,
  Fp4,
  I32,
  I8,
  U8,
  I4,
  U4,
};

/// One instruction of one arch. A is m by k, B is k by n, and there are `blocks` independent products.
struct MatrixForm {
  std::string mnemonic;
  Generation generation;
  unsigned m, n, k, blocks;
  MatrixElement a, b, d;
  /// How long the instruction holds the matrix core, in units of four cycles: 2, 4, 8 or 16 on CDNA. An
  /// f8f6f4 form has the figure for 8-bit inputs, and takes half as long if neither input has 8 bits.
  unsigned passes;
  bool sparse;        ///< A holds two of each four elements along k, and D is also C.
  bool mixed_format;  ///< An f8f6f4 form, in which `cbsz` and `blgp` choose the types of A and B.
  bool scaled;
};

/// Null if the instruction is not implemented. The mnemonic is as LLVM prints it, with no `_e64`.
const MatrixForm* find_matrix_form(const Arch& arch, std::string_view mnemonic);

std::vector<std::string> matrix_instructions(const Arch& arch);

/// The host must round to nearest and keep subnormals.
void multiply(const MatrixForm& form, const MatrixOperands& operands);

}  // namespace kg::amdgcn
