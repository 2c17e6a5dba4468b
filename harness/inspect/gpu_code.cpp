#include "inspect/gpu_code.hpp"

#include "binary/bundle.hpp"
#include "binary/fatbin.hpp"
#include "binary/format_error.hpp"
#include "binary/names.hpp"
#include "inspect/vendors.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace kg::inspect {
namespace {

void read_elf(const ElfFile& elf, GpuCode& code) {
  if (elf.header().e_machine == EM_CUDA) return read_cubin(elf, cubin_arch(elf), code);
  if (elf.header().e_machine == EM_AMDGPU) return read_code_object(elf, code);

  // Relocatable code has its final register and stack sizes only once it is linked into .nv_fatbin.
  const ElfFile::Section* fatbins = elf.find(".nv_fatbin");
  if (fatbins == nullptr) fatbins = elf.find("__nv_relfatbin");
  if (fatbins != nullptr) read_fatbins(fatbins->bytes, code);
  if (const ElfFile::Section* bundles = elf.find(".hip_fatbin")) read_bundles(bundles->bytes, code);
}

void read_bytes(std::string_view bytes, GpuCode& code) {
  if (ElfFile::matches(bytes)) return read_elf(ElfFile(bytes), code);
  if (binary::is_fatbin(bytes)) return read_fatbins(bytes, code);
  if (binary::Bundle::matches(bytes)) return read_bundles(bytes, code);
  if (bytes.starts_with("!<arch>"))
    throw binary::FormatError("it is an archive; name its object files instead");
  throw binary::FormatError("it is not a library, program, object file, fatbin, cubin or AMD code object");
}

}  // namespace

void GpuCode::add(std::string_view symbol, const std::string& arch, const Resources& resources) {
  kernels.insert({binary::demangle(symbol), arch, resources});
}

void read_gpu_code(const fs::path& path, GpuCode& code) {
  if (fs::is_directory(path)) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (entry.path().extension() == ".so" && entry.is_regular_file()) read_gpu_code(entry.path(), code);
    }
    return;
  }
  if (fs::exists(path) && !fs::is_regular_file(path)) throw bad_input("{} is not a file", path.string());
  const std::string bytes = read_file(path);
  try {
    read_bytes(bytes, code);
  } catch (const binary::FormatError& error) {
    throw bad_input("cannot inspect {}: {}", path.string(), error.what());
  }
}

}  // namespace kg::inspect
