#pragma once

#include <optional>
#include <set>

#include "compile/recipe.hpp"
#include "compile/targets.hpp"
#include "compile/toolchain.hpp"

namespace kg::compile {

struct FoundKernel {
  std::string name, where;

  auto operator<=>(const FoundKernel&) const = default;
};

/// How to make one library, and what its sources revealed.
struct LibraryPlan {
  Recipe recipe;
  std::optional<Recipe> twin;  ///< The same units, linked for the emulator.
  std::string compiler;
  std::string note;  ///< Shown beside its verdict.
  bool translated = false;
  std::string replacements;  ///< Says which functions the binding replaces; empty if it replaces none.
  std::set<translate::Remark> rejected;
  std::set<std::string> own_files;
  std::set<std::string> own_port;  ///< Those of them that their authors have ported to ROCm.
  std::set<FoundKernel> kernels;
  std::set<std::pair<std::string, std::string>> bound;  ///< The op and variant of each KG_KERNEL.
};

class Planner {
 public:
  Planner(const Project& project, const BuildRequest& request) : project_(project), request_(request) {}

  /// Throws what the functions of toolchain.hpp do.
  LibraryPlan plugin(const PluginTarget& target);
  LibraryPlan suites();
  /// A binding that the host compiler takes, whichever backend it is for.
  LibraryPlan host_binding(const PluginTarget& target, const fs::path& binding);

 private:
  LibraryPlan plan(const PluginTarget& target, const config::Compilation& compilation,
                   const Toolchain& toolchain, const std::string& role);
  Unit unit(const PluginTarget& target, const config::Compilation& compilation, const Toolchain& toolchain,
            const translate::Closure& closure, translate::Translation translation);
  /// Whether no GPU will ever run the library, here or elsewhere.
  bool is_only_emulated(const PluginTarget& target) const;
  const HostCompiler& host();
  /// Null if the source does not use TVM-FFI.
  const fs::path* tvm_folder(const translate::Closure& closure);

  const Project& project_;
  const BuildRequest& request_;
  std::optional<HostCompiler> host_;
  std::optional<std::optional<fs::path>> tvm_;
};

}  // namespace kg::compile
