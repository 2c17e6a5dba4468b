// Prints a line for each arch: its name, and then those of the instructions that the emulator implements.
#include <iostream>

#include "emu/amdgcn/dispatch.hpp"

int main() {
  for (const kg::amdgcn::Arch& arch : kg::amdgcn::kArchs) {
    std::cout << arch.name;
    for (const std::string& name : kg::amdgcn::implemented_instructions(arch)) std::cout << ' ' << name;
    std::cout << '\n';
  }
}
