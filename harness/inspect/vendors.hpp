#pragma once

// The containers and code files of each vendor. Each reader adds what it finds to `code`, or throws a
// binary::FormatError.

#include <string>
#include <string_view>

#include "binary/elf.hpp"
#include "inspect/gpu_code.hpp"

namespace kg::inspect {

using binary::ElfFile;

/// One fatbin for each source file, end to end.
void read_fatbins(std::string_view bytes, GpuCode& code);
std::string cubin_arch(const ElfFile& cubin);
void read_cubin(const ElfFile& cubin, const std::string& arch, GpuCode& code);

/// One of clang's offload bundles for each source file, with padding between.
void read_bundles(std::string_view bytes, GpuCode& code);
void read_code_object(const ElfFile& object, GpuCode& code);

}  // namespace kg::inspect
