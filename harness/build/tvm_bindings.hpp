#pragma once

#include <string>
#include <vector>

#include "build/source_file.hpp"
#include "config/config.hpp"

/// Writes the bindings that kernelgate.toml's [[tvm_ffi]] tables stand for.
namespace kg::build {

/// One for each module that is given as source, which it includes.
std::vector<fs::path> tvm_source_bindings(const std::vector<config::TvmFunction>& functions,
                                          SourceFiles& files);

struct TvmModule {
  fs::path module;
  std::string backend;  ///< As declared, or by the GPU code that it holds.
  std::vector<std::string> archs;
  fs::path binding;  ///< It loads the module, and needs no GPU compiler.
};

/// One for each module that is already built.
std::vector<TvmModule> tvm_modules(const std::vector<config::TvmFunction>& functions);

}  // namespace kg::build
