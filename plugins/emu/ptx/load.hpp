// Finds the PTX for one arch in what a program gives to CUDA: a fat binary, or the text itself.
#pragma once

#include "emu/ptx/module.hpp"

namespace kg::ptx {

/// Throws a LoadError. The image may go on past the code's end.
std::shared_ptr<Module> load_module(std::string_view image, const Arch& arch);

}  // namespace kg::ptx
