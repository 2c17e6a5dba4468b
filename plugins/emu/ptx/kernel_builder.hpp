// What the functions of one kernel share while they are decoded: constants, shared memory and each other.
#pragma once

#include <unordered_map>

#include "emu/ptx/kernel.hpp"

namespace kg::ptx {

class KernelBuilder {
 public:
  explicit KernelBuilder(Kernel& kernel);

  Operand constant(U64 bits, bool is_wide);
  /// The address of a shared variable, which is given its place at its first use.
  Operand shared_address(const Declaration& variable, bool is_wide);
  /// It is decoded later, if it has not been.
  const Routine& routine_of(const Function& function);
  /// For a call through a pointer.
  void need_every_function();
  /// Decodes every routine that was asked for.
  void finish();

  Kernel& kernel;
  /// For instructions that can share what their `detail` points at.
  std::map<std::string, const void*> details_by_opcode;

 private:
  Operand add_constant(bool is_wide);
  void set_constant(Operand constant, U64 bits);
  U32 place_shared(const Declaration& variable);

  std::unordered_map<U64, Operand> constants_[2];  ///< By whether they are wide.
  Operand dynamic_shared_[2];
  std::map<const Declaration*, U32> shared_offsets_;
  U32 shared_end_ = kReservedSharedBytes, dynamic_alignment_ = 16;
};

}  // namespace kg::ptx
