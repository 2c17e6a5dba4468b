// Turns a function's decoded instructions into a Routine: orders its blocks, and gives its registers rows.
#pragma once

#include "emu/ptx/instruction.hpp"

namespace kg::ptx {

struct DraftInstruction {
  Instruction instruction;
  std::vector<Operand> operands;
  std::size_t label = 0;  ///< Where a branch leads.
};

struct DraftRegister {
  Type type;
  bool is_scratch = false;  ///< It lives within one instruction of PTX.
  bool keeps_row = false;   ///< It is still in use after the last instruction that names it.
};

/// The code must end in an instruction that ends the path.
struct Draft {
  std::vector<DraftInstruction> code;
  std::vector<DraftRegister> registers;
  std::vector<std::size_t> labels;  ///< Each is an index into `code`.
};

void lay_out(Draft draft, Routine& routine);

}  // namespace kg::ptx
