// Finds the functions and kernels of a loaded code object. These throw a binary::FormatError.
#pragma once

#include "emu/loader/code_object.hpp"
#include "emu/loader/image.hpp"

namespace kg::amdhsa {

/// In the order of their addresses, and without overlaps.
std::vector<Function> list_functions(const binary::ElfFile& file,
                                     std::span<const binary::ElfFile::Symbol> symbols,
                                     const binary::AmdMetadata& metadata, const Image& image);

/// Null if none holds the offset.
const Function* function_holding(std::span<const Function> functions, std::uint64_t offset);

/// Reads the descriptor at an offset, and refuses a kernel that no card of the arch could start.
Kernel make_kernel(binary::AmdKernel metadata, std::uint64_t descriptor_offset, const Image& image,
                   std::span<const Function> functions, const amdgcn::Arch& arch);

/// The most scratch memory that a lane may have.
std::uint32_t most_scratch_bytes(const amdgcn::Arch& arch);

}  // namespace kg::amdhsa
