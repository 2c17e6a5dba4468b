#include "emu/loader/fat_binary.hpp"

#include <cinttypes>
#include <cstdio>
#include <fstream>

#include "binary/format_error.hpp"
#include "emu/loader/target.hpp"

namespace kg::amdhsa {
namespace {

/// All that can be read from `start` on, up to the first gap in the process's memory.
std::string_view readable_from(const void* start) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  std::uintptr_t end = first;
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::uintptr_t low = 0, high = 0;
    char readable = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count of fields is checked
    if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %c", &low, &high, &readable) != 3) break;
    if (high <= end) continue;
    // The kernel's own pages are listed as readable, but some of them fault.
    if (low > end || readable != 'r' || line.find(" [vvar") != std::string::npos) break;
    end = high;
  }
  return {static_cast<const char*>(start), end - first};
}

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

std::shared_ptr<CodeObject> load_code_at(const void* image, const amdgcn::Arch& arch) {
  return load_code(readable_from(image), arch);
}

}  // namespace kg::amdhsa
