// A source file as a list of the things that it declares, with no compiler's help.
#pragma once

#include <set>

#include "translate/source_file.hpp"

namespace kg::library {

struct Declaration {
  /// What a change of it can affect. Where the source does not plainly show that, the wider is taken.
  enum class Effect : std::uint8_t {
    kByName,   ///< Only code that mentions one of its names.
    kUnit,     ///< All that is compiled with it, as an #include does.
    kProject,  ///< Anything, as a constructor that runs at the start may.
    kBinding   ///< Only the kernel that this KG_KERNEL declares. Its one name is "OP/VARIANT".
  };

  bool holds(const fs::path& path, int line) const {
    return line >= first_line && line <= last_line && path == file;
  }

  fs::path file;
  int first_line = 0, last_line = 0;
  Effect effect = Effect::kByName;
  std::set<std::string> names, mentions;
  std::string scope;          ///< Its namespaces.
  bool is_internal = false;   ///< No other unit can use it.
  bool pastes_names = false;  ///< So it may use a name that it does not mention.
  std::uint64_t digest = 0;   ///< Comments and line numbers are no part of it.
};

std::vector<Declaration> declarations_of_cpp(const translate::SourceFile& file);

struct PythonFunction : Declaration {
  int line = 0;  ///< Of its `def`, below any decorators.
  bool is_triton = false;
  std::set<std::string> subscripted;  ///< The names that it launches, if they are kernels.
};

/// Each function at any depth, and each assignment at the top.
std::vector<PythonFunction> declarations_of_python(const fs::path& file, std::string_view text);

}  // namespace kg::library
