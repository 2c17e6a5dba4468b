// Fat binaries, which the compiler's code registers as a program starts, and modules, which a program loads.
#include "emu/hip/modules.hpp"

#include <cstring>
#include <fstream>
#include <sstream>

#include "binary/names.hpp"
#include "emu/loader/fat_binary.hpp"
#include "emu/runtime/allocations.hpp"

namespace kg::hip {
namespace {

using amdhsa::LoadError;

/// A hipModule_t is the address of one, and so is the handle of a fat binary.
struct Module {
  const void* image = nullptr;  ///< Of a fat binary, which is loaded at its first use.
  std::shared_ptr<amdhsa::CodeObject> object{};
  std::map<std::string, LoadedKernel> kernels{};
  /// The device's variable of this name holds the address of the memory.
  std::map<std::string, void*> managed_variables{};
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
  std::erase_if(all.loaded_kernels, [&](const auto& entry) { return entry.second->object == module.object; });
  all.modules.erase(&module);
}

/// `kernel` is what the program is after, for the results.
std::shared_ptr<amdhsa::CodeObject> load_or_refuse(
    const std::function<std::shared_ptr<amdhsa::CodeObject>()>& load, const std::string& kernel) {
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

amdhsa::CodeObject& code_of(Module& module, const std::string& kernel = runtime::kHostCode) {
  if (module.object != nullptr) return *module.object;
  module.object = load_or_refuse([&] { return amdhsa::load_code_at(module.image, card().arch); }, kernel);
  for (const auto& [name, memory] : module.managed_variables) {
    const amdhsa::Variable* pointer = module.object->find_variable(name);
    if (pointer != nullptr && pointer->size == sizeof memory)
      std::memcpy(reinterpret_cast<void*>(pointer->address), static_cast<const void*>(&memory),
                  sizeof memory);
  }
  return *module.object;
}

LoadedKernel& kernel_named(Module& module, const char* symbol, ErrorCode otherwise) {
  if (const auto known = module.kernels.find(symbol); known != module.kernels.end()) return known->second;
  const std::string name = binary::short_name(binary::demangle(symbol));
  const amdhsa::Kernel* kernel = code_of(module, name).find_kernel(symbol);
  if (kernel == nullptr) throw RuntimeError{otherwise, "the code has no kernel " + name};
  const auto free_lds = static_cast<int>(card().arch.lds_per_block - kernel->descriptor.lds_bytes);
  LoadedKernel& loaded = module.kernels[symbol] = {module.object, kernel, name, free_lds};
  return *(module_registry().loaded_kernels[&loaded] = &loaded);
}

amdhsa::Variable variable_named(Module& module, const std::string& name, ErrorCode otherwise) {
  const amdhsa::Variable* variable = code_of(module).find_variable(name + ".managed");
  if (variable == nullptr) variable = code_of(module).find_variable(name);
  if (variable == nullptr) throw RuntimeError{otherwise, "the code has no variable " + name};
  return *variable;
}

ErrorCode load_image(const char* name, void** handle, const void* image) {
  return call(name, [&] {
    require(handle != nullptr && image != nullptr, "the module or its image is null");
    Module module{image};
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
    const auto load = [&] { return amdhsa::load_code(bytes.view(), card().arch); };
    *handle = &add_module({.object = load_or_refuse(load, runtime::kHostCode)});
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
  return call(name, [&] { result(count) = code_of(find_module(module)).kernels().size(); });
}

const char* symbol_of(const void* function) {
  const char* symbol = nullptr;
  call("hipKernelNameRef", [&] { symbol = find_kernel(function).kernel->metadata.name.c_str(); });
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

amdhsa::Variable find_variable(const void* symbol) {
  const auto registered = module_registry().host_variables.find(symbol);
  if (registered != module_registry().host_variables.end())
    return variable_named(*registered->second.module, registered->second.name, ErrorCode::InvalidSymbol);
  // The host's code knows a managed variable by its memory.
  const auto managed = runtime::allocations().holding(symbol).value_or(runtime::Allocation{});
  require(managed.kind == runtime::MemoryKind::Managed && managed.serial == 0,
          "that is no variable of the device's", ErrorCode::InvalidSymbol);
  return {"", managed.begin, managed.size};
}

// These run before `main`, and need no device.

KG_HIP_EXPORT void* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  const std::scoped_lock lock(session().mutex);
  return &add_module({wrapper->binary});
}

KG_HIP_EXPORT void __hipUnregisterFatBinary(Module* module) {
  session().drain_streams();
  if (session().is_forked_child()) return;
  const std::scoped_lock lock(session().mutex);
  if (module_registry().modules.contains(module)) remove_module(*module);
}

KG_HIP_EXPORT void __hipRegisterFunction(Module* module, const void* host_function, const char*,
                                         const char* name) {
  const std::scoped_lock lock(session().mutex);
  module_registry().host_kernels.emplace(host_function, HostSymbol{module, name});
}

KG_HIP_EXPORT void __hipRegisterVar(Module* module, const void* host_variable, const char* name) {
  const std::scoped_lock lock(session().mutex);
  module_registry().host_variables.emplace(host_variable, HostSymbol{module, name});
}

KG_HIP_EXPORT void __hipRegisterManagedVar(Module* module, void** pointer, const void* initial,
                                           const char* name, std::size_t bytes, unsigned alignment) {
  session().call(__func__, [&] {
    *pointer =
        module->managed_variables[name] = operator new(bytes, std::align_val_t{std::max(alignment, 256U)});
    std::memcpy(*pointer, initial, bytes);
    runtime::allocations().register_host_memory(*pointer, bytes, 0, runtime::MemoryKind::Managed);
  });
}

// Only a use of a texture or a surface is beyond the emulator.
KG_HIP_EXPORT void __hipRegisterTexture() {}
KG_HIP_EXPORT void __hipRegisterSurface() {}

KG_HIP_API hipModuleLoad(void** module, const char* path) { return load_file(__func__, module, path); }
KG_HIP_API hipModuleLoadData(void** module, const void* image) { return load_image(__func__, module, image); }
KG_HIP_API hipModuleLoadDataEx(void** module, const void* image) {
  return load_image(__func__, module, image);
}
KG_HIP_API hipModuleLoadFatBinary(void** module, const void* image) {
  return load_image(__func__, module, image);
}
KG_HIP_API hipModuleUnload(void* module) { return unload(__func__, module); }

KG_HIP_API hipModuleGetFunction(void** function, void* module, const char* name) {
  return get_function(__func__, function, module, name);
}

KG_HIP_API hipModuleGetFunctionCount(unsigned* count, void* module) {
  return count_functions(__func__, count, module);
}

KG_HIP_API hipModuleGetGlobal(Address* address, std::size_t* bytes, void* module, const char* name) {
  return call(__func__, [&] {
    const amdhsa::Variable variable = variable_named(find_module(module), &given(name), ErrorCode::NotFound);
    if (address != nullptr) *address = variable.address;
    if (bytes != nullptr) *bytes = variable.size;
  });
}

// With one device, a library is a module and its kernels are functions.
KG_HIP_API hipLibraryLoadData(void** library, const void* image) {
  return load_image(__func__, library, image);
}
KG_HIP_API hipLibraryLoadFromFile(void** library, const char* path) {
  return load_file(__func__, library, path);
}
KG_HIP_API hipLibraryUnload(void* library) { return unload(__func__, library); }
KG_HIP_API hipLibraryGetKernelCount(unsigned* count, void* library) {
  return count_functions(__func__, count, library);
}

KG_HIP_API hipLibraryGetKernel(void** kernel, void* library, const char* name) {
  return get_function(__func__, kernel, library, name);
}

KG_HIP_API hipGetFuncBySymbol(void** function, const void* symbol) {
  return call(__func__, [&] { result(function) = &find_kernel(symbol); });
}

KG_HIP_API hipGetSymbolAddress(Address* address, const void* symbol) {
  return call(__func__, [&] { result(address) = find_variable(symbol).address; });
}

KG_HIP_API hipGetSymbolSize(std::size_t* bytes, const void* symbol) {
  return call(__func__, [&] { result(bytes) = find_variable(symbol).size; });
}

KG_HIP_EXPORT const char* hipKernelNameRef(const void* function) { return symbol_of(function); }
KG_HIP_EXPORT const char* hipKernelNameRefByPtr(const void* function) { return symbol_of(function); }

}  // namespace kg::hip
