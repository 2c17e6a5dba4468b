// The instructions of a loaded code object. They are decoded a straight run at a time, when a wave gets
// there.
#pragma once

#include <mutex>

#include "emu/amdgcn/decoding.hpp"
#include "emu/amdgcn/disassembler.hpp"
#include "emu/amdgcn/dispatch.hpp"

namespace kg::amdgcn {

/// Any thread may use it.
class Code {
 public:
  Code(const Arch& arch, Address image, std::vector<FunctionRange> functions);

  /// Null if no function holds that offset of the image.
  const Instruction* at(U64 offset, unsigned wave_size);
  /// The instruction's assembly, in backquotes.
  std::string quoted(Site site, unsigned wave_size);
  std::set<std::string> unimplemented_in(FunctionRange function);
  std::set<U32> branch_starts_in(FunctionRange function) const;

  const Arch& arch;
  const Address image;

 private:
  using Instructions = std::unordered_map<U32, InstructionPointer>;

  const FunctionRange* function_holding(U64 offset) const;
  Disassembler::Line line_at(const Disassembler& disassembler, U32 offset, U32 end) const;
  /// Throws Unimplemented. The result points into `line`.
  Decoding start_decoding(const Disassembler::Line& line, U32 offset, unsigned wave_size,
                          DecodingState& state) const;
  void decode_run(U32 offset, U32 end, unsigned wave_size, Instructions& known);

  std::vector<FunctionRange> functions_;
  std::mutex mutex_;
  /// By offset. The same bytes mean other things in waves of 32 lanes and of 64, so each has its own.
  Instructions instructions_[2];
  std::vector<InstructionPointer> ends_of_functions_;
};

}  // namespace kg::amdgcn
