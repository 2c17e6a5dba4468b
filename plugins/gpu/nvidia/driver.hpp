// Calls into NVIDIA's driver library with no link to it, so that a plugin loads where there is no driver.
#pragma once

#include <cuda.h>

#include "gpu/shared_library.hpp"

/// KG_DRIVER(cuMemMap) is that function. Only for names that cuda.h does not map to a later version.
#define KG_DRIVER(name) (kg::nvidia::driver().function<decltype(name)>(#name))

namespace kg::nvidia {

inline const SharedLibrary& driver() {
  static const SharedLibrary library("libcuda.so.1");
  return library;
}

inline void throw_on_driver_error(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  KG_DRIVER(cuGetErrorString)(result, &text);
  throw Failure(text != nullptr ? text : "driver error " + std::to_string(result),
                result == CUDA_ERROR_OUT_OF_MEMORY   ? KG_OUT_OF_MEMORY
                : result == CUDA_ERROR_NOT_SUPPORTED ? KG_UNSUPPORTED
                                                     : KG_ERROR);
}

}  // namespace kg::nvidia
