#include "emu/loader/code_object.hpp"

#include <algorithm>
#include <shared_mutex>

#include "binary/format_error.hpp"
#include "binary/names.hpp"
#include "dwarf/source_map.hpp"
#include "emu/loader/coverage.hpp"
#include "emu/loader/functions.hpp"
#include "emu/loader/host_services.hpp"
#include "emu/loader/target.hpp"
#include "emu/loader/variables.hpp"

namespace kg::amdhsa {
namespace {

struct LoadedObjects {
  std::shared_mutex mutex;
  std::map<device::Address, CodeObject*> by_end;  ///< By where the margin after their image ends.
};

/// It is never destroyed, since programs unload their code as they exit.
LoadedObjects& loaded_objects() {
  static auto* all = new LoadedObjects;
  return *all;
}

/// Reads the metadata of a file, once its header shows it to be a code object for the arch.
binary::AmdMetadata metadata_for(const binary::ElfFile& file, const amdgcn::Arch& arch) {
  const Elf64_Ehdr& header = file.header();
  constexpr unsigned kHsaAbi = 64;
  if (header.e_machine != EM_AMDGPU)
    throw binary::FormatError("it is an ELF file, but not one for an AMD GPU");
  if (header.e_ident[EI_OSABI] != kHsaAbi)
    throw binary::FormatError("it was not built for amdgcn-amd-amdhsa");
  if (header.e_type != ET_DYN) throw binary::FormatError("it is not linked; link it with `ld.lld -shared`");
  const int version = header.e_ident[EI_ABIVERSION] + 2;
  if (version < 4 || version > 6) {
    throw LoadError(
        LoadError::Cause::Unsupported,
        device::text(
            "it is a code object of version %d, and the emulator reads versions 4 to 6; build it with "
            "-mcode-object-version=5",
            version));
  }
  binary::AmdMetadata metadata = binary::read_amd_metadata(file);
  if (const std::string target = target_of(header); fit_of(target, arch) == Fit::None) {
    // The metadata can name an arch that is not emulated.
    throw no_code_for(arch.name, metadata.arch.empty() || target.starts_with("gfx") ? target : metadata.arch);
  }
  if (std::ranges::any_of(metadata.kernels, &binary::AmdKernel::is_initialiser)) {
    throw LoadError(LoadError::Cause::Unsupported,
                    "it has constructors that run on the device as it loads, which are not emulated");
  }
  return metadata;
}

/// ROCm's device libraries are linked in without debug information.
bool is_device_library(std::string_view symbol) {
  return symbol.starts_with("__ockl_") || symbol.starts_with("__ocml_");
}

}  // namespace

struct CodeObject::Parts {
  Parts(std::string file_bytes, const amdgcn::Arch& arch)
      : arch(arch),
        bytes(std::move(file_bytes)),
        file(bytes),
        metadata(metadata_for(file, arch)),
        image(file, bytes),
        symbols(file.symbols(file.find(".symtab") != nullptr ? ".symtab" : ".dynsym")),
        functions(list_functions(file, symbols, metadata, image)),
        variables(file, symbols, image),
        source(file.handle()) {}

  void add_kernels(CodeObject& owner);
  device::Address end() const { return image.base() + image.size() + Image::kMargin; }
  const Function* function_at(device::Site site) const {
    return function_holding(functions, static_cast<std::uint32_t>(site));
  }

  const amdgcn::Arch& arch;
  std::string bytes;
  binary::ElfFile file;
  binary::AmdMetadata metadata;  ///< Its kernels are moved to `kernels`.
  Image image;
  std::vector<binary::ElfFile::Symbol> symbols;
  std::vector<Function> functions;
  Variables variables;
  dwarf::SourceMap source;
  std::vector<Kernel> kernels;  ///< In the order of their names.
  std::map<const Function*, const Kernel*> kernel_in;
  std::shared_ptr<amdgcn::Code> code;
  std::optional<CodeCoverage> coverage;  ///< Only if the harness asks for it.
};

void CodeObject::Parts::add_kernels(CodeObject& owner) {
  std::map<std::string_view, std::uint64_t> defined;
  for (const binary::ElfFile::Symbol& symbol : symbols) {
    if (symbol.entry.st_shndx != SHN_UNDEF) defined[symbol.name] = symbol.entry.st_value;
  }
  for (binary::AmdKernel& kernel : metadata.kernels) {
    const auto descriptor = defined.find(kernel.descriptor_symbol);
    if (descriptor == defined.end())
      throw binary::damaged("it lacks the descriptor " + kernel.descriptor_symbol);
    kernels.emplace_back(make_kernel(std::move(kernel), descriptor->second, image, functions, arch)).object =
        &owner;
  }
  std::ranges::sort(kernels, {},
                    [](const Kernel& kernel) -> std::string_view { return kernel.metadata.name; });
  for (const Kernel& kernel : kernels) kernel_in.emplace(function_at(kernel.entry), &kernel);
}

CodeObject::CodeObject(std::string file, const amdgcn::Arch& arch) try
    : parts_(std::make_unique<Parts>(std::move(file), arch)) {
  parts_->add_kernels(*this);
  std::vector<amdgcn::FunctionRange> ranges;
  ranges.reserve(parts_->functions.size());
  for (const Function& function : parts_->functions) ranges.push_back(function.range);
  parts_->code = amdgcn::make_code(arch, parts_->image.base(), std::move(ranges));
  const std::unique_lock lock(loaded_objects().mutex);
  loaded_objects().by_end.emplace(parts_->end(), this);
} catch (const binary::FormatError& error) {
  throw LoadError(LoadError::Cause::Damaged, error.what());
}

CodeObject::~CodeObject() {
  const std::unique_lock lock(loaded_objects().mutex);
  loaded_objects().by_end.erase(parts_->end());
}

CodeObject* CodeObject::holding(device::Address at) {
  const std::shared_lock lock(loaded_objects().mutex);
  const auto found = loaded_objects().by_end.upper_bound(at);
  if (found == loaded_objects().by_end.end()) return nullptr;
  return at >= found->second->parts_->image.base() - Image::kMargin ? found->second : nullptr;
}

const amdgcn::Arch& CodeObject::arch() const { return parts_->arch; }
std::span<const Function> CodeObject::functions() const { return parts_->functions; }
std::span<const Kernel> CodeObject::kernels() const { return parts_->kernels; }
const Variable* CodeObject::find_variable(std::string_view name) const {
  return parts_->variables.find(name);
}
const std::shared_ptr<amdgcn::Code>& CodeObject::code() const { return parts_->code; }
std::span<const std::string> CodeObject::printf_formats() const { return parts_->metadata.printf_formats; }

const Kernel* CodeObject::find_kernel(std::string_view name) const {
  const auto name_of = [](const Kernel& kernel) -> std::string_view { return kernel.metadata.name; };
  const auto found = std::ranges::lower_bound(parts_->kernels, name, {}, name_of);
  return found != parts_->kernels.end() && found->metadata.name == name ? &*found : nullptr;
}

std::vector<std::string> CodeObject::lines_at(device::Site site) {
  const Function* function = parts_->function_at(site);
  if (function == nullptr) return {};
  const auto offset = static_cast<std::uint32_t>(site);
  const dwarf::SourcePath path = parts_->source.path(offset);
  std::vector<std::string> lines = dwarf::users_lines(path);
  if (!lines.empty()) return lines;

  const bool in_library = is_device_library(function->symbol) || (!path.empty() && path.front().line != 0);
  // In a library's function, the place that matters is the user's call of it.
  if (in_library && !parts_->kernel_in.contains(function)) return {};
  // A library's kernel has no line of the user's, so its own must serve.
  for (const dwarf::SourcePosition& place : path) {
    if (place.line != 0) lines.push_back(place.file_and_line());
  }
  if (!lines.empty()) return lines;
  if (function->symbol.empty()) return {device::text("code+%#x", offset)};
  return {binary::unqualified_name(function->symbol) + device::text("+0x%x", offset - function->range.begin)};
}

std::vector<std::string> CodeObject::paths_and_lines_at(device::Site site) {
  return dwarf::users_paths_and_lines(parts_->source.path(static_cast<std::uint32_t>(site)));
}

std::vector<std::string> CodeObject::functions_at(device::Site site) {
  std::vector<std::string> names =
      parts_->source.users_functions(parts_->source.path(static_cast<std::uint32_t>(site)));
  // The symbol has the namespaces even where the debug information does not.
  const Function* function = parts_->function_at(site);
  if (function != nullptr && !function->symbol.empty()) {
    std::string name = binary::qualified_name(function->symbol);
    if (!names.empty() && (name == names.front() || name.ends_with("::" + names.front())))
      names.erase(names.begin());
    names.insert(names.begin(), std::move(name));
  }
  return names;
}

std::string CodeObject::kernel_name(device::Site kernel, const device::Trace&) {
  const auto found = parts_->kernel_in.find(parts_->function_at(kernel));
  return found != parts_->kernel_in.end() ? binary::qualified_name(found->second->metadata.name) : "";
}

void CodeObject::report(std::span<const device::Site> sites, const kg_coverage_sink& sink) {
  if (!parts_->coverage) parts_->coverage.emplace(*this, parts_->bytes, parts_->source, sink);
  parts_->coverage->report(sites, sink);
}

device::Region* CodeObject::variable_near(device::Address at) {
  if (CodeObject* owner = holding(at)) return owner->parts_->variables.region_near(at);
  return HostServices::get().region_holding(at);
}

}  // namespace kg::amdhsa
