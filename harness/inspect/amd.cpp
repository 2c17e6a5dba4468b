#include <fmt/core.h>

#include "binary/amd_metadata.hpp"
#include "binary/bundle.hpp"
#include "binary/format_error.hpp"
#include "inspect/vendors.hpp"

namespace kg::inspect {

void read_bundles(std::string_view bytes, GpuCode& code) {
  binary::Bundle::for_each(bytes, [&](const binary::Bundle& bundle) {
    for (const binary::Bundle::Entry& entry : bundle.entries()) {
      // The other entries are the host's, which is empty, and SPIR-V, which has no registers yet.
      if (!entry.is_amd_machine_code()) continue;
      if (!ElfFile::matches(entry.code)) {
        throw binary::FormatError(fmt::format(
            "its code for {} is not yet linked; inspect the library that it goes into", entry.target));
      }
      read_code_object(ElfFile(entry.code), code);
    }
  });
}

void read_code_object(const ElfFile& object, GpuCode& code) {
  const binary::AmdMetadata metadata = binary::read_amd_metadata(object);
  if (metadata.arch.empty()) {
    throw binary::FormatError("its AMD code objects are older than version 4; build with ROCm 5 or later");
  }
  code.archs.insert(metadata.arch);
  for (const binary::AmdKernel& kernel : metadata.kernels) {
    code.add(kernel.name, metadata.arch,
             {.wave_size = kernel.wave_size,
              .registers = kernel.vgprs,
              .scalar_registers = kernel.sgprs,
              .shared_bytes = kernel.lds_bytes,
              .scratch_bytes = kernel.scratch_bytes,
              .spills = kernel.vgpr_spills,
              .scalar_spills = kernel.sgpr_spills});
  }
}

}  // namespace kg::inspect
