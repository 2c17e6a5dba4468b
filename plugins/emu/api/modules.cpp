// Fat binaries, which the compiler's code registers as a program starts, and modules, which a program loads.
#include "emu/api/modules.hpp"

#include <cstring>
#include <fstream>
#include <sstream>

#include "binary/names.hpp"
#include "emu/common/load_error.hpp"
#include "emu/common/readable_memory.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::api {
namespace {

using emu::LoadError;

/// A module's handle is the address of one, and so is that of a fat binary.
struct Module {
  const void* image = nullptr;  ///< Of a fat binary, which is loaded at its first use.
  std::shared_ptr<Code> code{};
  std::map<std::string, std::unique_ptr<LoadedKernel>> kernels{};
  /// The device's variable of this name holds the address of the memory.
  std::map<std::string, void*> managed_variables{};
  /// CUDA does it the other way: each of these pointers of the host's gets the address of the variable.
  std::map<std::string, void**> managed_pointers{};
};

struct HostSymbol {
  Module* module;
  const char* name;  ///< Mangled.
};

struct ModuleRegistry {
  std::map<const void*, std::unique_ptr<Module>> modules;
  std::map<const void*, HostSymbol> host_kernels, host_variables;
  std::map<const void*, LoadedKernel*> loaded_kernels;  ///< By handle, and by address in the host's program.
};

ModuleRegistry& module_registry() {
  static auto* one = new ModuleRegistry;
  return *one;
}

Module& add_module(Module module) {
  auto owned = std::make_unique<Module>(std::move(module));
  const void* handle = owned.get();
  return *(module_registry().modules[handle] = std::move(owned));
}

Module& find_module(const void* handle) {
  const auto found = module_registry().modules.find(handle);
  require(found != module_registry().modules.end(), "no such module", ErrorCode::InvalidHandle);
  return *found->second;
}

/// Work that is already enqueued keeps its code loaded.
void remove_module(Module& module) {
  ModuleRegistry& all = module_registry();
  const auto is_its_symbol = [&](const auto& entry) { return entry.second.module == &module; };
  std::erase_if(all.host_kernels, is_its_symbol);
  std::erase_if(all.host_variables, is_its_symbol);
  std::erase_if(all.loaded_kernels, [&](const auto& entry) {
    const auto own = module.kernels.find(entry.second->symbol);
    return own != module.kernels.end() && own->second.get() == entry.second;
  });
  all.modules.erase(&module);
}

/// `kernel` is what the program is after, for the results.
template <class Load>
auto load_or_refuse(const Load& load, const std::string& kernel) {
  try {
    return load();
  } catch (const LoadError& error) {
    if (error.cause == LoadError::Cause::Damaged) {
      const RuntimeError refusal{ErrorCode::InvalidImage, error.what()};
      session().note_refusal(kernel, refusal, true);
      throw RuntimeError(refusal);
    }
    session().note_unloadable(kernel, error.what());
    const bool lacks_arch = error.cause == LoadError::Cause::NoCodeForArch;
    throw RuntimeError{lacks_arch ? ErrorCode::NoCodeForArch : ErrorCode::NotSupported, error.what()};
  }
}

/// CUDA's loaders also take what the compiler wraps a fat binary in.
const void* code_in(const void* image) {
  constexpr std::string_view kWrapperMagic = "\xB1\x43\x62\x46";
  return emu::readable_from(image).starts_with(kWrapperMagic)
             ? static_cast<const FatBinaryWrapper*>(image)->binary
             : image;
}

Code& code_of(Module& module, const std::string& kernel = runtime::kHostCode) {
  if (module.code != nullptr) return *module.code;
  module.code = load_or_refuse([&] { return card().load(emu::readable_from(module.image)); }, kernel);
  for (const auto& [name, memory] : module.managed_variables) {
    const std::optional<Variable> pointer = module.code->find_variable(name);
    if (pointer && pointer->size == sizeof memory)
      std::memcpy(reinterpret_cast<void*>(pointer->address), static_cast<const void*>(&memory),
                  sizeof memory);
  }
  for (const auto& [name, pointer] : module.managed_pointers)
    *pointer = reinterpret_cast<void*>(module.code->find_variable(name).value_or(Variable{}).address);
  return *module.code;
}

LoadedKernel& kernel_named(Module& module, const char* symbol, ErrorCode otherwise) {
  if (const auto known = module.kernels.find(symbol); known != module.kernels.end()) return *known->second;
  const std::string name = binary::short_name(binary::demangle(symbol));
  std::unique_ptr<LoadedKernel> kernel =
      load_or_refuse([&] { return code_of(module, name).find_kernel(symbol); }, name);
  if (kernel == nullptr) throw RuntimeError{otherwise, "the code has no kernel " + name};
  kernel->symbol = symbol;
  kernel->name = name;
  LoadedKernel& loaded = *(module.kernels[symbol] = std::move(kernel));
  return *(module_registry().loaded_kernels[&loaded] = &loaded);
}

Variable variable_named(Module& module, const std::string& name, ErrorCode otherwise) {
  for (const std::string& symbol : {name + ".managed", name}) {
    if (const std::optional<Variable> variable = code_of(module).find_variable(symbol)) return *variable;
  }
  throw RuntimeError{otherwise, "the code has no variable " + name};
}

ErrorCode load_image(const char* name, void** handle, const void* image) {
  return call(name, [&] {
    require(handle != nullptr && image != nullptr, "the module or its image is null");
    Module module{code_in(image)};
    code_of(module);
    *handle = &add_module(std::move(module));
  });
}

ErrorCode load_file(const char* name, void** handle, const char* path) {
  return call(name, [&] {
    require(handle != nullptr && path != nullptr, "the module or its path is null");
    std::ifstream file(path, std::ios::binary);
    require(file.is_open(), "the file cannot be opened", ErrorCode::FileNotFound);
    std::ostringstream bytes;
    bytes << file.rdbuf();
    const auto load = [&] { return card().load(bytes.view()); };
    *handle = &add_module({.code = load_or_refuse(load, runtime::kHostCode)});
  });
}

ErrorCode unload(const char* name, void* module) {
  return call(name, [&] { remove_module(find_module(module)); });
}

ErrorCode get_function(const char* name, void** function, void* module, const char* symbol) {
  return call(name, [&] {
    result(function) = &kernel_named(find_module(module), &given(symbol), ErrorCode::NotFound);
  });
}

ErrorCode count_functions(const char* name, unsigned* count, void* module) {
  return call(name, [&] { result(count) = code_of(find_module(module)).kernel_count(); });
}

const char* symbol_of(const void* function) {
  const char* symbol = nullptr;
  call("hipKernelNameRef", [&] { symbol = find_kernel(function).symbol.c_str(); });
  return symbol;
}

}  // namespace

LoadedKernel& find_kernel(const void* function) {
  ModuleRegistry& all = module_registry();
  if (const auto known = all.loaded_kernels.find(function); known != all.loaded_kernels.end())
    return *known->second;
  const auto registered = all.host_kernels.find(function);
  require(registered != all.host_kernels.end(), "that is no kernel", ErrorCode::InvalidFunction);
  const auto [module, symbol] = registered->second;
  LoadedKernel& loaded = kernel_named(*module, symbol, ErrorCode::InvalidFunction);
  return *(all.loaded_kernels[function] = &loaded);
}

Variable find_variable(const void* symbol) {
  const auto registered = module_registry().host_variables.find(symbol);
  if (registered != module_registry().host_variables.end())
    return variable_named(*registered->second.module, registered->second.name, ErrorCode::InvalidSymbol);
  // The host's code knows a managed variable by its memory.
  const device::Region* region = card().variable_near(reinterpret_cast<Address>(symbol));
  if (region != nullptr && region->host_writes && region->begin == reinterpret_cast<Address>(symbol))
    return {region->begin, region->size};
  const auto managed = runtime::allocations().holding(symbol).value_or(runtime::Allocation{});
  require(managed.kind == runtime::MemoryKind::Managed && managed.serial == 0,
          "that is no variable of the device's", ErrorCode::InvalidSymbol);
  return {managed.begin, managed.size};
}

// These run before `main`, and need no device.

KG_EXPORT void* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  const std::scoped_lock lock(session().mutex);
  return &add_module({wrapper->binary});
}

KG_EXPORT void __hipUnregisterFatBinary(Module* module) {
  session().drain_streams();
  if (session().is_forked_child()) return;
  const std::scoped_lock lock(session().mutex);
  if (module_registry().modules.contains(module)) remove_module(*module);
}

KG_EXPORT void __hipRegisterFunction(Module* module, const void* host_function, const char*,
                                     const char* name) {
  const std::scoped_lock lock(session().mutex);
  module_registry().host_kernels.emplace(host_function, HostSymbol{module, name});
}

KG_EXPORT void __hipRegisterVar(Module* module, const void* host_variable, const char* name) {
  const std::scoped_lock lock(session().mutex);
  module_registry().host_variables.emplace(host_variable, HostSymbol{module, name});
}

KG_EXPORT void __hipRegisterManagedVar(Module* module, void** pointer, const void* initial, const char* name,
                                       std::size_t bytes, unsigned alignment) {
  session().call(__func__, [&] {
    *pointer =
        module->managed_variables[name] = operator new(bytes, std::align_val_t{std::max(alignment, 256U)});
    std::memcpy(*pointer, initial, bytes);
    runtime::allocations().register_host_memory(*pointer, bytes, 0, runtime::MemoryKind::Managed);
  });
}

// Only a use of a texture or a surface is beyond the emulator.
KG_EXPORT void __hipRegisterTexture() {}
KG_EXPORT void __hipRegisterSurface() {}

KG_API hipModuleLoad(void** module, const char* path) { return load_file(__func__, module, path); }
KG_API hipModuleLoadData(void** module, const void* image) { return load_image(__func__, module, image); }
KG_API hipModuleLoadDataEx(void** module, const void* image) { return load_image(__func__, module, image); }
KG_API hipModuleLoadFatBinary(void** module, const void* image) {
  return load_image(__func__, module, image);
}
KG_API hipModuleUnload(void* module) { return unload(__func__, module); }

KG_API hipModuleGetFunction(void** function, void* module, const char* name) {
  return get_function(__func__, function, module, name);
}

KG_API hipModuleGetFunctionCount(unsigned* count, void* module) {
  return count_functions(__func__, count, module);
}

KG_API hipModuleGetGlobal(Address* address, std::size_t* bytes, void* module, const char* name) {
  return call(__func__, [&] {
    const Variable variable = variable_named(find_module(module), &given(name), ErrorCode::NotFound);
    if (address != nullptr) *address = variable.address;
    if (bytes != nullptr) *bytes = variable.size;
  });
}

// With one device, a library is a module and its kernels are functions.
KG_API hipLibraryLoadData(void** library, const void* image) { return load_image(__func__, library, image); }
KG_API hipLibraryLoadFromFile(void** library, const char* path) { return load_file(__func__, library, path); }
KG_API hipLibraryUnload(void* library) { return unload(__func__, library); }
KG_API hipLibraryGetKernelCount(unsigned* count, void* library) {
  return count_functions(__func__, count, library);
}

KG_API hipLibraryGetKernel(void** kernel, void* library, const char* name) {
  return get_function(__func__, kernel, library, name);
}

KG_API hipGetFuncBySymbol(void** function, const void* symbol) {
  return call(__func__, [&] { result(function) = &find_kernel(symbol); });
}

KG_API hipGetSymbolAddress(Address* address, const void* symbol) {
  return call(__func__, [&] { result(address) = find_variable(symbol).address; });
}

KG_API hipGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return call(__func__, [&] { result(bytes) = find_variable(symbol).size; });
}

KG_EXPORT const char* hipKernelNameRef(const void* function) { return symbol_of(function); }
KG_EXPORT const char* hipKernelNameRefByPtr(const void* function) { return symbol_of(function); }

// CUDA.

KG_EXPORT void __cudaRegisterManagedVar(Module* module, void** pointer, const char*, const char* name) {
  const std::scoped_lock lock(session().mutex);
  module->managed_pointers[name] = pointer;
}

/// The host's code calls it before its first use of a managed variable.
KG_EXPORT char __cudaInitModule(Module* module) {
  return call(__func__, [&] { code_of(*module); }) == ErrorCode::Success ? 1 : 0;
}

/// A launch takes a kernel's address too, and then loads its code.
KG_API __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return ErrorCode::Success;
}

KG_API cudaFuncGetName(const char** name, const void* function) {
  return call(__func__, [&] { result(name) = find_kernel(function).symbol.c_str(); });
}

KG_API cuLibraryGetModule(void** module, void* library) {
  return call(__func__, [&] { result(module) = &find_module(library); });
}

KG_ALIAS(__cudaRegisterFatBinary, __hipRegisterFatBinary);
KG_ALIAS(__cudaUnregisterFatBinary, __hipUnregisterFatBinary);
KG_ALIAS(__cudaRegisterFunction, __hipRegisterFunction);
KG_ALIAS(__cudaRegisterVar, __hipRegisterVar);
KG_ALIAS(__cudaRegisterTexture, __hipRegisterTexture);
KG_ALIAS(__cudaRegisterSurface, __hipRegisterTexture);
KG_ALIAS(__cudaRegisterHostVar, __hipRegisterTexture);
KG_ALIAS(__cudaRegisterFatBinaryEnd, __hipRegisterTexture);
KG_CUDA_NAME(cuModuleLoad, hipModuleLoad);
KG_CUDA_NAME(cuModuleLoadData, hipModuleLoadData);
KG_CUDA_NAME(cuModuleLoadDataEx, hipModuleLoadData);
KG_CUDA_NAME(cuModuleLoadFatBinary, hipModuleLoadData);
KG_CUDA_NAME(cuModuleUnload, hipModuleUnload);
KG_CUDA_NAME(cuModuleGetFunction, hipModuleGetFunction);
KG_CUDA_NAME(cuModuleGetFunctionCount, hipModuleGetFunctionCount);
KG_CUDA_NAME(cuModuleGetGlobal_v2, hipModuleGetGlobal);
KG_CUDA_NAME(cuLibraryGetGlobal, hipModuleGetGlobal);
KG_CUDA_NAME(cudaLibraryGetGlobal, hipModuleGetGlobal);
KG_CUDA_NAME(cudaLibraryLoadData, hipLibraryLoadData);
KG_CUDA_NAME(cuLibraryLoadData, hipLibraryLoadData);
KG_CUDA_NAME(cudaLibraryLoadFromFile, hipLibraryLoadFromFile);
KG_CUDA_NAME(cuLibraryLoadFromFile, hipLibraryLoadFromFile);
KG_CUDA_NAME(cudaLibraryUnload, hipLibraryUnload);
KG_CUDA_NAME(cuLibraryUnload, hipLibraryUnload);
KG_CUDA_NAME(cudaLibraryGetKernelCount, hipLibraryGetKernelCount);
KG_CUDA_NAME(cuLibraryGetKernelCount, hipLibraryGetKernelCount);
KG_CUDA_NAME(cudaLibraryGetKernel, hipLibraryGetKernel);
KG_CUDA_NAME(cuLibraryGetKernel, hipLibraryGetKernel);
KG_CUDA_NAME(cudaGetFuncBySymbol, hipGetFuncBySymbol);
KG_CUDA_NAME(cudaGetKernel, hipGetFuncBySymbol);
KG_CUDA_NAME(cuKernelGetFunction, hipGetFuncBySymbol);
KG_CUDA_NAME(cudaGetSymbolAddress, hipGetSymbolAddress);
KG_CUDA_NAME(cudaGetSymbolSize, hipGetSymbolSize);
KG_CUDA_NAME(cuFuncGetName, cudaFuncGetName);
KG_CUDA_NAME(cuKernelGetName, cudaFuncGetName);

}  // namespace kg::api
