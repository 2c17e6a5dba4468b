#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kg::flows {

/// A revision's files in a folder of their own.
struct Revision {
  std::string commit;
  fs::path repository;               ///< The top of the working tree that it came from.
  fs::path copy;                     ///< What stands for that folder.
  std::vector<std::string> missing;  ///< A sentence for each part that could not be written.
  std::optional<FileLock> lock;      ///< On the copy.

  /// Whether the path lies in the working tree.
  bool holds(const fs::path& path) const;
  /// Where a path of the working tree is in the copy.
  fs::path counterpart(const fs::path& path) const;
};

/// The files that git tracks and that differ between the revision and the working tree, by their places in
/// that.
std::vector<fs::path> changed_files(const Revision& revision);

/// Writes the files of `ref`, in the repository that holds `project`, under `cache`. Submodules come too
/// where the working tree has them. The repository, its index and its working tree stay as they are.
/// A repository's copy is always in one place, so that what was compiled from it serves again.
Revision export_revision(const std::string& ref, const fs::path& project, const fs::path& cache);

}  // namespace kg::flows
