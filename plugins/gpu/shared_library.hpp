// A vendor's library, loaded when first needed, so that a plugin loads where the library is absent.
#pragma once

#include <dlfcn.h>

#include <kernelgate/plugin.hpp>
#include <string>

namespace kg {

/// Stays loaded for good. Throws Unsupported for a library or function that is not there.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& file) : file_(file), handle_(dlopen(file.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw Unsupported(dlerror());
  }

  template <class Signature>
  Signature* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw Unsupported(file_ + " has no " + name);
    return reinterpret_cast<Signature*>(address);
  }

 private:
  std::string file_;
  void* handle_;
};

}  // namespace kg
