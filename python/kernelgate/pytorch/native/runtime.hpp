// What the files of the device share, and the emulator's functions that they call.
#pragma once

#include <ATen/core/Generator.h>
#include <c10/core/Allocator.h>

#include <cstdint>
#include <string>

#include "philox.hpp"

extern "C" {
void kernelgate_mark_written(const void* first, std::uint64_t bytes, std::uint64_t rows, std::uint64_t pitch);
bool kernelgate_spend(double seconds, std::uint64_t bytes, const char* what);
void kernelgate_note(char record, const char* kernel, const char* a, const char* b, const char* c,
                     const char* d);
}

namespace kg::pytorch {

/// Leaves the test with no verdict, and throws.
[[noreturn]] inline void refuse(const std::string& reason) {
  kernelgate_note('U', "", "", reason.c_str(), "", "");
  TORCH_CHECK(false, "kernelgate: ", reason);
}

/// Throws if the test's budget does not reach.
inline void spend(double seconds, std::uint64_t bytes, const char* what) {
  TORCH_CHECK(kernelgate_spend(seconds, bytes, what), "kernelgate: the test is too large, and is set aside");
}

c10::Allocator* device_allocator();
/// Throws if a finding has stopped the device.
void wait_for_current_stream();
/// The state of a generator of the device, or of the default one.
Philox& state_of(const std::optional<at::Generator>& generator);

}  // namespace kg::pytorch
