#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace kg::config {

struct Shape {
  std::string text;   ///< "dtype=bf16 rows=4096 cols=5120". An empty cell leaves its key out.
  std::string where;  ///< "FILE, line 3", for the caller's own errors.
};

/// The distinct cases of a CSV file with a column for each key, or one named `case` that holds whole cases.
/// `keys` are those that a case may have, in order. Other columns are ignored, unless one looks like a
/// misspelt key. With a column named `op`, only that op's rows count.
std::vector<Shape> read_shapes(const fs::path& file, const std::string& op,
                               const std::vector<std::string>& keys);

}  // namespace kg::config
