#include "emu/ptx/load.hpp"

#include "binary/fatbin.hpp"
#include "emu/common/load_error.hpp"

namespace kg::ptx {
namespace {

using binary::FatbinEntry;

std::string name_of(const FatbinEntry& entry) {
  return (entry.is_ptx ? "compute_" : "sm_") + std::to_string(entry.sm) + std::string(entry.suffix);
}

LoadError lacks_ptx(const std::string& what, const std::string& arch) {
  return {LoadError::Cause::NoCodeForArch, what + "; build it with -gencode arch=compute_" + arch +
                                               ",code=compute_" + arch +
                                               ", and without -rdc, so that it holds that PTX"};
}

/// What a card would choose of one kind: the newest that it can run.
const FatbinEntry* best_of(const std::vector<FatbinEntry>& entries, bool is_ptx, const Arch& arch) {
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    const bool runs = entry.sm == arch.number || (is_ptx && entry.sm < arch.number && entry.suffix.empty());
    if (entry.is_ptx != is_ptx || !runs) continue;
    if (best == nullptr || std::pair(entry.sm, entry.suffix) > std::pair(best->sm, best->suffix))
      best = &entry;
  }
  return best;
}

std::shared_ptr<Module> load_fatbin(std::string_view image, const Arch& arch) {
  const std::vector<FatbinEntry> entries = binary::take_fatbin(image);
  const FatbinEntry *ptx = best_of(entries, true, arch), *cubin = best_of(entries, false, arch);
  // Other PTX was compiled from other branches of the source than the machine code that the card would run.
  if (cubin != nullptr && (ptx == nullptr || ptx->sm != cubin->sm || ptx->suffix != cubin->suffix))
    throw lacks_ptx("it has machine code for " + name_of(*cubin) + ", but not the PTX of that code",
                    name_of(*cubin).substr(3));
  if (ptx == nullptr) {
    std::string archs;
    for (const FatbinEntry& entry : entries) archs += (archs.empty() ? ", only for " : ", ") + name_of(entry);
    throw lacks_ptx("it has no code for " + std::string(arch.name) + archs, std::to_string(arch.number));
  }
  auto module = std::make_shared<Module>(ptx->unpacked(), arch);
  if (cubin != nullptr) module->registers = binary::registers_in(binary::ElfFile(cubin->unpacked()));
  return module;
}

}  // namespace

std::shared_ptr<Module> load_module(std::string_view image, const Arch& arch) try {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (binary::is_fatbin(image)) return load_fatbin(image, arch);
  if (binary::ElfFile::matches(image))
    throw LoadError(LoadError::Cause::Unsupported,
                    "it is a cubin, which holds only machine code; load its PTX or a fat binary instead");
  if (image.starts_with(kByteOrderMark)) image.remove_prefix(kByteOrderMark.size());
  return std::make_shared<Module>(std::string(image.substr(0, image.find('\0'))), arch);
} catch (const binary::FormatError& error) {
  throw LoadError(LoadError::Cause::Damaged, error.what());
}

}  // namespace kg::ptx
