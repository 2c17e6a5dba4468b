// LLVM's disassembler, which turns each instruction into a line of assembly.
#pragma once

#include <memory>
#include <string>

#include "emu/amdgcn/arch.hpp"

namespace kg::amdgcn {

/// One thread at a time may use it.
class Disassembler {
 public:
  struct Line {
    std::string text;
    std::uint32_t bytes;  ///< 0 if the bytes are no instruction.
  };

  Disassembler(const Arch& arch, unsigned wave_size);

  Line line_at(const void* code, std::size_t bytes_left) const;

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace kg::amdgcn
