// A project's kernels, and what each depends on, as far as the names in its source tell.
#pragma once

#include <deque>
#include <map>

#include "library/declarations.hpp"

namespace kg::library {

/// A source with the folders in which its headers are looked for.
struct SourceUnit {
  fs::path source;
  std::vector<fs::path> includes;
};

/// A __global__ function or a Triton kernel. A template is one, however many instances it has.
struct SourceKernel {
  std::string name;
  fs::path file;
  int line = 0;
  bool is_triton = false;
  const Declaration* declaration = nullptr;
};

/// Declarations in the order in which they were found.
using Reach = std::vector<const Declaration*>;

bool holds_line(const Reach& reach, const fs::path& file, int line);

class SourceIndex {
 public:
  /// `units` are those that are built. The kernels of the other `files` count too.
  SourceIndex(const std::vector<fs::path>& files, const std::vector<SourceUnit>& units);

  const std::vector<SourceKernel>& kernels() const { return kernels_; }
  const translate::SourceFile& file(const fs::path& path) const { return files_.get(path); }
  /// The source and the project's headers that it may include.
  const std::vector<fs::path>& files_of(const fs::path& source) const;
  /// Whether any unit that is built may include it.
  bool is_built(const fs::path& file) const;
  /// The files of this name. Findings give no more of a path.
  std::vector<fs::path> files_named(std::string_view name) const;

  /// The kernel, and all that it uses.
  Reach reach_of(const SourceKernel& kernel) const;
  /// It changes with that code, and with the functions that launch the kernel.
  std::uint64_t digest_of(const SourceKernel& kernel) const;

  /// The "OP/VARIANT" of each KG_KERNEL that spells them out.
  std::set<std::string> bindings() const;
  /// What the binding leads to by name, in any unit.
  Reach reach_of_binding(const std::string& name) const;
  /// It changes with anything in the built sources that could change what the binding does.
  std::uint64_t digest_of_binding(const std::string& name) const;

 private:
  struct Unit {
    std::vector<fs::path> files;  ///< The source first.
    bool is_built = false;
    std::vector<const Declaration*> declarations;
    std::multimap<std::string_view, const Declaration*> by_name;
  };
  using Step = std::pair<const Unit*, const Declaration*>;

  void add_unit(const SourceUnit& given, bool is_built);
  void add_python_files(const std::vector<fs::path>& files);
  const std::vector<Declaration>& declarations_in(const fs::path& path);
  std::vector<Step> steps_to_binding(const std::string& name) const;
  /// With `links`, it goes on into the other units that declare the same things.
  std::set<Step> follow(std::vector<Step> pending, bool links, bool takes_whole_units) const;
  void add_linked(const Step& from, std::vector<Step>& pending) const;
  Reach in_order(const std::set<Step>& reached) const;

  mutable translate::SourceFiles files_;
  std::map<fs::path, std::vector<Declaration>> cpp_;
  std::map<fs::path, std::vector<PythonFunction>> python_;
  std::deque<Unit> units_;
  std::multimap<std::string, Step> linkable_;  ///< By scope and name.
  std::vector<SourceKernel> kernels_;
};

}  // namespace kg::library
