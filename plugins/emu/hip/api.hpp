// What each file of HIP's C functions starts from.
#pragma once

#include <type_traits>
#include <utility>

#include "emu/hip/card.hpp"
#include "emu/hip/types.hpp"
#include "emu/runtime/queues.hpp"

#define KG_HIP_EXPORT extern "C" __attribute__((visibility("default")))
/// Starts the definition of a function that returns a hipError_t.
#define KG_HIP_API KG_HIP_EXPORT kg::device::ErrorCode

/// Defines a function that is another one under a second name. It may have further parameters, which are
/// ignored.
#define KG_HIP_ALIAS(name, target) KG_HIP_EXPORT __attribute__((alias(#target))) decltype(target) name

/// Defines NAME_spt, which programs built with -fgpu-default-stream=per-thread call in place of NAME. An
/// indirect function lets it take its parameters from NAME's type.
#define KG_HIP_PER_THREAD(name)                                                                           \
  extern "C" std::add_pointer_t<decltype(name)> resolve_##name() { return with_per_thread_stream<name>; } \
  KG_HIP_EXPORT __attribute__((ifunc("resolve_" #name))) decltype(name) name##_spt

namespace kg::hip {

using device::Address;
using device::ErrorCode;
using device::open_device;
using device::RuntimeError;
using runtime::given;
using runtime::queues;
using runtime::require;
using runtime::result;
using runtime::session;

/// Runs the body of the function `name`, if there is a device, and returns its error.
ErrorCode call(const char* name, const std::function<void()>& body);

/// HIP shows one device.
inline void require_device(int index) { require(index == 0, "no such device", ErrorCode::InvalidDevice); }

template <auto Function, class... Parameters>
ErrorCode with_per_thread_stream(Parameters... arguments) {
  runtime::Queues::null_is_per_thread = true;
  const ErrorCode error = Function(arguments...);
  runtime::Queues::null_is_per_thread = false;
  return error;
}

}  // namespace kg::hip
