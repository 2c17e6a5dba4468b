#pragma once

#include <string>

#include "support/files.hpp"
#include "support/process.hpp"

namespace kg::report {

struct Drawn {
  std::string verdict;  ///< pass, fail or inconclusive.
  std::string headline;
};

/// The Python package that ships with the program, and an interpreter that has its libraries.
class Painter {
 public:
  /// Throws, with what to install, if there is no such interpreter.
  Painter();

  /// Draws the site from a folder that write_handover() filled.
  Drawn draw(const fs::path& handover, const fs::path& site) const;

 private:
  Invocation python_;
};

}  // namespace kg::report
