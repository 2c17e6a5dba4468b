#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

/// Finds compilers. One that is not installed is Exit::kNoVerdict; a variable or option that points at
/// nothing is Exit::kBadInput.
namespace kg::compile {

using Words = std::vector<std::string>;

struct Toolchain {
  Words compile;                 ///< The program and its flags, less the archs and the files.
  Words link;                    ///< For the host compiler, after the objects.
  std::string identity;          ///< Changes when the compiler does.
  std::string label;             ///< "nvcc 13.0.88"
  Words support, support_flags;  ///< Sources of the SDK that go into every plugin, for the host compiler.
  Words emulator_link;           ///< In place of `link`, if the emulator needs a library of its own.
};

struct HostCompiler {
  Words program;
  std::string identity;
  bool clang = false;
};

/// $CXX, or the first of g++, c++ and clang++.
HostCompiler find_host_compiler();

Toolchain cpu_toolchain(const HostCompiler& host);
Toolchain simulator_toolchain(const HostCompiler& host);

/// `home` and `root` come from options, and may be empty.
Toolchain cuda_toolchain(const HostCompiler& host, const std::string& home, const Words& archs);
Toolchain hip_toolchain(const std::string& root, const Words& archs);

/// Makes the host code of a cuda or hip plugin tell the emulator which of it runs. That slows it a little.
void trace_host_code(Toolchain& chain, bool is_nvcc);

/// The folder of the apache-tvm-ffi package, which holds include/ and lib/.
std::optional<fs::path> find_tvm_ffi();

/// "x86_64" or its like.
std::string processor();

/// The folder of kernelgate's own headers.
fs::path sdk_folder();

}  // namespace kg::compile
