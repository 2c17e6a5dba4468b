// LLVM's disassembler, which turns each instruction into a line of assembly.
#pragma once

#include <mutex>
#include <string>

#include "emu/amdgcn/arch.hpp"

namespace kg::amdgcn {

/// While one exists, other threads wait to make theirs, and the process's handlers of crashes are LLVM's. So
/// keep it only for the code at hand.
class Disassembler {
 public:
  struct Line {
    std::string text;
    std::uint32_t bytes;  ///< 0 if the bytes are no instruction.
  };

  Disassembler(const Arch& arch, unsigned wave_size);
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  Line line_at(const void* code, std::size_t bytes_left) const;

 private:
  std::scoped_lock<std::mutex> lock_;
  void* context_ = nullptr;
};

}  // namespace kg::amdgcn
