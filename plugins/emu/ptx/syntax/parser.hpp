// Parses PTX. docs/emulator-ptx.md states the limits. Each function throws a LoadError that names a line.
#pragma once

#include "emu/ptx/syntax/tree.hpp"

namespace kg::ptx {

/// Everything but the bodies of functions. The text must outlive the tree.
Tree parse_module(std::string_view text);
Body parse_body(const Function& function);
/// The string at a label of the .debug_str section, or else nothing.
std::string debug_string(const Tree& tree, std::string_view label);

}  // namespace kg::ptx
