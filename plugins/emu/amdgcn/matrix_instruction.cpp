// Gives the operands of an MFMA or WMMA instruction to the code in matrix/.
#include "emu/amdgcn/matrix/matrix.hpp"
#include "emu/amdgcn/wave.hpp"

namespace kg::amdgcn {
namespace {

constexpr unsigned kMostSumRegisters = 32;

/// An operand that may be vector registers or one value for every lane.
struct MatrixSource {
  const U32* rows(const Wave& wave, unsigned count, U32* buffer) const {
    if (vector != 0) return wave.row(vector);
    const U64 value = wave.read(scalar);
    for (unsigned i = 0; i < count; ++i)
      std::fill_n(buffer + i * kRow, kRow, is_double ? value >> 32 * (i % 2) : value);
    return buffer;
  }

  Register vector = 0;
  ScalarSource scalar;
  bool is_double = false;
};

MatrixSource take_matrix_source(Decoding& decoding, ValueType type, RegisterRole role) {
  if (decoding.operand(decoding.syntax.operands.size() - decoding.operands_left()).is_vector())
    return {decoding.take_vector(role)};
  ScalarSource scalar = decoding.take_scalar(type);
  if (is_16_bits(type)) scalar.constant = (scalar.constant & 0xFFFF) * 0x10001;
  return {0, scalar, type == ValueType::Float64};
}

ValueType type_of_sums(MatrixElement element) {
  using enum MatrixElement;
  return element == F64    ? ValueType::Float64
         : element == F16  ? ValueType::Float16
         : element == Bf16 ? ValueType::Bfloat16
                           : ValueType::Float32;
}

struct MatrixInstruction final : Instruction {
  void execute(Wave& wave) const override {
    alignas(64) U32 sums[kMostSumRegisters * kRow], scales[2][kRow];
    MatrixOperands operands = modifiers;
    operands.a = wave.row(a);
    operands.b = wave.row(b);
    operands.d = wave.row(d);
    operands.c = c.rows(wave, sum_registers, sums);
    if (form->sparse) operands.sparse_index = wave.row(sparse_index);
    if (form->scaled) operands.scale_a = scale_a.rows(wave, 1, scales[0]);
    if (form->scaled) operands.scale_b = scale_b.rows(wave, 1, scales[1]);
    multiply(*form, operands);
  }

  const MatrixForm* form = nullptr;
  MatrixOperands modifiers{};
  Register a = 0, b = 0, d = 0, sparse_index = 0;
  MatrixSource c, scale_a, scale_b;
  unsigned sum_registers = 0;
};

}  // namespace

InstructionPointer build_matrix_instruction(Decoding& decoding) {
  const MatrixForm* form = find_matrix_form(decoding.arch, decoding.syntax.mnemonic);
  if (form == nullptr) return nullptr;
  auto made = std::make_unique<MatrixInstruction>();
  made->form = form;
  made->sum_registers = std::min<unsigned>(decoding.operand(0).count, kMostSumRegisters);
  made->d = decoding.take_destination();
  made->a = decoding.take_vector();
  made->b = decoding.take_vector();
  if (form->sparse) {
    made->sparse_index = decoding.take_vector();
    made->c.vector = made->d;
    decoding.reads(made->d, made->sum_registers, RegisterRole::Accumulator);
  } else {
    made->c = take_matrix_source(decoding, type_of_sums(form->d), RegisterRole::Accumulator);
  }
  if (form->scaled) {
    made->scale_a = take_matrix_source(decoding, ValueType::Uint32, RegisterRole::Value);
    made->scale_b = take_matrix_source(decoding, ValueType::Uint32, RegisterRole::Value);
  }
  MatrixOperands& modifiers = made->modifiers;
  modifiers.wave_size = decoding.wave_size;
  modifiers.cbsz = decoding.number("cbsz");
  modifiers.abid = decoding.number("abid");
  modifiers.blgp = decoding.number("blgp");
  modifiers.op_sel = decoding.bits("op_sel") | decoding.number("index_key");
  modifiers.op_sel_hi = decoding.bits("op_sel_hi");
  modifiers.neg_lo = decoding.bits("neg_lo") | decoding.bits("neg");
  modifiers.neg_hi = decoding.bits("neg_hi");
  modifiers.clamp = decoding.flag("clamp");

  constexpr unsigned kFirstFormatUnder8Bits = 2;
  const bool is_quick =
      form->mixed_format && std::min(modifiers.cbsz, modifiers.blgp) >= kFirstFormatUnder8Bits;
  decoding.wait_states = decoding.arch.is_cdna() ? form->passes / (is_quick ? 2 : 1) : 1;
  decoding.traits = kMatrix;
  decoding.ignores_exec = true;
  return made;
}

}  // namespace kg::amdgcn
