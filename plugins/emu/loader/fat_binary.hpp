// Finds the code for one arch in what a program gives to HIP: an offload bundle, compressed or not, or a bare
// code object.
#pragma once

#include <memory>
#include <string_view>

#include "binary/bundle.hpp"
#include "emu/loader/code_object.hpp"

namespace kg::amdhsa {

/// Loads the code object that fits `arch` best, or throws a LoadError. The result keeps its own copy of the
/// bytes. This unpacks and parses, so a runtime should put it off until a registered bundle is first used.
std::shared_ptr<CodeObject> load_code(std::string_view image, const amdgcn::Arch& arch);
std::shared_ptr<CodeObject> load_code(const binary::Bundle& bundle, const amdgcn::Arch& arch);

}  // namespace kg::amdhsa
