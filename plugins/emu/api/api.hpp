// What each file of the vendors' C functions starts from.
//
// HIP copied most of CUDA's runtime and driver APIs, so a function that they share is written once, under
// HIP's name. Each file ends with the names that CUDA has for its functions.
#pragma once

#include <type_traits>
#include <utility>

#include "emu/api/card.hpp"
#include "emu/api/types.hpp"
#include "emu/runtime/queues.hpp"

#define KG_EXPORT extern "C" __attribute__((visibility("default")))
/// Starts the definition of a function that returns an error's code.
#define KG_API KG_EXPORT kg::device::ErrorCode

/// Defines a function that is another one under a second name. It may have further parameters, which are
/// ignored.
#define KG_ALIAS(name, target) KG_EXPORT __attribute__((alias(#target))) decltype(target) name

/// The same for one that goes through `call`, which then knows it by the new name. An indirect function lets
/// it take its parameters from the target's type.
#define KG_FORWARD(name, target, per_thread)                         \
  constexpr CalledAs kCalledAs_##name{#name, per_thread};            \
  extern "C" std::add_pointer_t<decltype(target)> resolve_##name() { \
    return forward_call<target, kCalledAs_##name>;                   \
  }                                                                  \
  KG_EXPORT __attribute__((ifunc("resolve_" #name))) decltype(target) name

/// Defines NAME_spt, which programs built with -fgpu-default-stream=per-thread call in place of NAME.
#define KG_HIP_PER_THREAD(name) KG_FORWARD(name##_spt, name, true)
#define KG_CUDA_NAME(name, target) KG_FORWARD(name, target, false)
/// CUDA's suffix for that is _ptsz for a function that takes a stream, and _ptds for one that takes none.
#define KG_CUDA_STREAM_NAME(name, target) \
  KG_CUDA_NAME(name, target);             \
  KG_FORWARD(name##_ptsz, target, true)
#define KG_CUDA_BLOCKING_NAME(name, target) \
  KG_CUDA_NAME(name, target);               \
  KG_FORWARD(name##_ptds, target, true)

namespace kg::api {

using device::Address;
using device::ErrorCode;
using device::open_device;
using device::RuntimeError;
using runtime::given;
using runtime::queues;
using runtime::require;
using runtime::result;
using runtime::session;

/// Runs the body of the function `name`, if there is a device of its vendor's, and returns its error.
ErrorCode call(const char* name, const std::function<void()>& body);

/// For a function that is not emulated.
ErrorCode refuse_call(const char* name);
/// One of the emulator's exported functions, or null. It calls the dynamic loader, so call it outside `call`.
void* own_function(const std::string& name);

/// There is one device. A script may call it by any number, as its tests may have been written on a larger
/// machine.
inline void require_device(int index) {
  require(index == 0 || (index > 0 && session().script_line != nullptr), "no such device",
          ErrorCode::InvalidDevice);
}

struct CalledAs {
  /// Of the thread's current call, if that was forwarded.
  static inline thread_local const char* current_name = nullptr;

  const char* name;
  bool null_is_per_thread;
};

template <auto Function, const CalledAs& How, class... Parameters>
ErrorCode forward_call(Parameters... arguments) {
  CalledAs::current_name = How.name;
  runtime::Queues::null_is_per_thread = How.null_is_per_thread;
  const ErrorCode error = Function(arguments...);
  CalledAs::current_name = nullptr;
  runtime::Queues::null_is_per_thread = false;
  return error;
}

}  // namespace kg::api
