#include "emu/loader/fat_binary.hpp"

#include "binary/format_error.hpp"
#include "emu/loader/target.hpp"

namespace kg::amdhsa {
namespace {

std::string_view best_code_in(const binary::Bundle& bundle, const amdgcn::Arch& arch) {
  std::string_view best;
  Fit best_fit = Fit::None;
  std::string targets;
  bool has_spirv = false;
  for (const binary::Bundle::Entry& entry : bundle.entries()) {
    has_spirv |= entry.is_spirv();
    if (!entry.is_amd_machine_code()) continue;
    const std::string_view target = binary::arch_of_target(entry.target);
    targets.append(targets.empty() ? "" : ", ").append(target);
    if (const Fit fit = fit_of(target, arch); fit > best_fit) {
      best = entry.code;
      best_fit = fit;
    }
  }
  if (best_fit != Fit::None) return best;
  if (!has_spirv) throw no_code_for(arch.name, targets);
  throw LoadError(LoadError::Cause::Unsupported,
                  "it has SPIR-V, which ROCm compiles as it loads and the emulator does not; build it with "
                  "--offload-arch=" +
                      std::string(arch.name));
}

std::shared_ptr<CodeObject> load_code_object(std::string_view bytes, const amdgcn::Arch& arch) {
  if (bytes.starts_with("BC\xC0\xDE")) {
    throw binary::FormatError("it is LLVM bitcode, which must be linked into a code object first");
  }
  if (!binary::ElfFile::matches(bytes)) {
    throw binary::FormatError("it is neither an AMD code object nor an offload bundle of them");
  }
  return std::make_shared<CodeObject>(std::string(bytes.substr(0, binary::ElfFile(bytes).length())), arch);
}

}  // namespace

std::shared_ptr<CodeObject> load_code(std::string_view image, const amdgcn::Arch& arch) try {
  if (!binary::Bundle::matches(image)) return load_code_object(image, arch);
  return load_code(binary::Bundle(image), arch);
} catch (const binary::FormatError& error) {
  throw LoadError(LoadError::Cause::Damaged, error.what());
}

std::shared_ptr<CodeObject> load_code(const binary::Bundle& bundle, const amdgcn::Arch& arch) try {
  return load_code_object(best_code_in(bundle, arch), arch);
} catch (const binary::FormatError& error) {
  throw LoadError(LoadError::Cause::Damaged, error.what());
}

}  // namespace kg::amdhsa
