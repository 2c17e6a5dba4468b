// A loaded plugin's tables, validated and in C++ types.
#pragma once

#include <kernelgate/abi.h>

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kg::loader {

struct Tunable {
  std::string name;
  std::vector<std::int64_t> values;
};

struct Kernel {
  const kg_kernel* self;  ///< What its functions are passed.
  kg_kernel table;
  std::string op, variant;
  std::vector<Tunable> tunables;
  std::vector<kg_precondition> preconditions;
  std::map<std::string, std::string> conventions;  ///< Those that it declares.

  bool has(std::uint32_t trait) const { return (table.traits & trait) != 0; }
  bool has_looser_bound() const {
    return table.extra_roundings > 0 || table.error_factor > 1 || has(KG_FAST_MATH | KG_BIASED);
  }
};

struct Key {
  std::string name;
  std::int32_t kind = 0;
  std::vector<std::string> options;
  std::vector<std::int64_t> also;
  std::int64_t least = 0, most = 0, multiple = 1, typical = 0;
  bool hide_at_typical = false;

  bool is_size() const { return kind == KG_KEY_COUNT || kind == KG_KEY_WIDTH; }
};

struct Suite {
  const kg_suite* self;
  kg_suite table;
  std::string op;
  std::vector<Key> keys, conventions;

  /// The cases that the suite lists for one KG_CASE_ use.
  std::vector<std::string> listed(std::int32_t use) const;
};

struct Plugin {
  fs::path path;
  kg_plugin table;
  std::vector<Kernel> kernels;
  std::vector<Suite> suites;
};

/// Why a plugin cannot be used, with what to do about it.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The plugin's own code failed as it was loaded.
struct Broken : Unusable {
  using Unusable::Unusable;
};

/// Runs a Python file, and gives its ops and kernels as a plugin. Only a worker inside Python has one.
using PythonLoader = kg_status (*)(const char* path, const kg_plugin** plugin, kg_message* why);
void set_python_loader(PythonLoader loader);

/// Opens the library, or runs the Python file, for good. Throws Unusable.
Plugin load_plugin(const fs::path& path);

/// The tables of a plugin that is already in memory. Throws Unusable.
Plugin read_plugin(const kg_plugin* table, const fs::path& path);

/// Whether an arch is among "sm_90|gfx11*". Feature suffixes such as ":xnack-" are ignored.
bool arch_matches(const std::string& patterns, const std::string& arch);

}  // namespace kg::loader
