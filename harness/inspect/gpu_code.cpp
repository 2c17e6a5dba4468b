#include "inspect/gpu_code.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "inspect/elf.hpp"
#include "inspect/vendors.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace kg::inspect {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string demangle(std::string_view symbol) {
  // With relocatable device code, nvcc puts a prefix before a static kernel and clang a suffix after it.
  // Both hold a hash of the file, which would make every kernel new in every build.
  if (symbol.starts_with("__nv_static_") && symbol.find("__Z") != std::string_view::npos) {
    symbol.remove_prefix(symbol.find("__Z") + 1);
  }
  std::string mangled(symbol.substr(0, symbol.find('.')));
  // A plain C name such as "f" would demangle as a type.
  if (!mangled.starts_with("_Z")) return mangled;
  // libstdc++ 12 knows neither _Float16 nor __bf16, so two types that no kernel has stand in for them.
  const std::string known = replaced(replaced(mangled, "DF16_", "Df"), "DF16b", "Dd");
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(known.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name ? replaced(replaced(name.get(), "decimal32", "_Float16"), "decimal64", "__bf16") : mangled;
}

void read_elf(const Elf& elf, GpuCode& code) {
  if (elf.header().e_machine == EM_CUDA) return read_cubin(elf, cubin_arch(elf), code);
  if (elf.header().e_machine == EM_AMDGPU) return read_code_object(elf, code);

  // Relocatable code has its final register and stack sizes only once it is linked into .nv_fatbin.
  const Elf::Section* fatbins = elf.find(".nv_fatbin");
  if (fatbins == nullptr) fatbins = elf.find("__nv_relfatbin");
  if (fatbins != nullptr) read_fatbins(fatbins->bytes, code);
  if (const Elf::Section* bundles = elf.find(".hip_fatbin")) read_bundles(bundles->bytes, code);
}

void read_bytes(std::string_view bytes, GpuCode& code) {
  if (Elf::matches(bytes)) return read_elf(Elf(bytes), code);
  if (is_fatbin(bytes)) return read_fatbins(bytes, code);
  if (is_bundle(bytes)) return read_bundles(bytes, code);
  if (bytes.starts_with("!<arch>")) throw bad_input("it is an archive; name its object files instead");
  throw bad_input("it is not a library, program, object file, fatbin, cubin or AMD code object");
}

}  // namespace

void GpuCode::add(std::string_view symbol, const std::string& arch, const Resources& resources) {
  kernels.insert({demangle(symbol), arch, resources});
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
  } catch (const Error& error) {
    throw bad_input("cannot inspect {}: {}", path.string(), error.what());
  }
}

std::string short_name(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (name.ends_with(')')) {
    int depth = 0;
    for (std::size_t at = name.size(); at-- > 0;) {
      depth += (name[at] == ')') - (name[at] == '(');
      if (depth != 0) continue;
      name = name.substr(0, at);
      break;
    }
  }
  return replaced(std::string(name), "(anonymous namespace)::", "");
}

}  // namespace kg::inspect
