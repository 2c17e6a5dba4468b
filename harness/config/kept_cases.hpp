// A CSV file of cases that a search found, kept so that every device checks them.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace kg::config {

struct KeptCase {
  std::string op, name;
  std::string where;  ///< "FILE, line 3"
};

/// The file has the columns `op` and `case`. Others are ignored.
std::vector<KeptCase> read_kept_cases(const fs::path& file);

/// Adds those that the file lacks, and makes it if there is none. Its other rows and columns stay.
void keep_cases(const fs::path& file, const std::vector<KeptCase>& cases);

}  // namespace kg::config
