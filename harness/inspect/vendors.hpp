#pragma once

// The containers and code files of each vendor. Each reader adds what it finds to `code`.

#include <string>
#include <string_view>

#include "inspect/elf.hpp"
#include "inspect/gpu_code.hpp"

namespace kg::inspect {

bool is_fatbin(std::string_view bytes);
/// One fatbin for each source file, end to end.
void read_fatbins(std::string_view bytes, GpuCode& code);
std::string cubin_arch(const Elf& cubin);
void read_cubin(const Elf& cubin, const std::string& arch, GpuCode& code);

bool is_bundle(std::string_view bytes);
/// One of clang's offload bundles for each source file, with padding between.
void read_bundles(std::string_view bytes, GpuCode& code);
void read_code_object(const Elf& object, GpuCode& code);

}  // namespace kg::inspect
