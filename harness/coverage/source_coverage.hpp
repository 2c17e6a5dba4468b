// Which lines, branches and functions of some source files ran.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kg::coverage {

struct FunctionCoverage {
  int line = 0;
  bool ran = false;
};

/// Only what was compiled to some code is listed.
struct FileCoverage {
  std::map<int, bool> lines;
  std::map<std::pair<int, int>, bool> branches;       ///< By line and column.
  std::map<std::string, FunctionCoverage> functions;  ///< Each instance of a template is one.
  std::string digest;                                 ///< Of the file's bytes, if they could be read.
};

struct CoveredShare {
  std::int64_t ran = 0, total = 0;

  void add(bool has_run) {
    ran += has_run ? 1 : 0;
    ++total;
  }
};

struct SourceCoverage {
  std::map<std::string, FileCoverage> files;  ///< By path.

  /// What ran in either has run. Another version of a file takes the place of this one.
  void add(const SourceCoverage& more);

  CoveredShare lines() const;
  CoveredShare branches() const;
  CoveredShare functions() const;

  /// "97.5% of 120 lines, 90% of 40 branches and 6 of 8 functions ran"
  std::string shares() const;
  /// Entries such as "norm.cu:12-14, 20", "norm<8>" and "a branch of norm.cu:31". Past `most` of them, the
  /// last says how many more there are.
  std::vector<std::string> never_ran(std::size_t most = SIZE_MAX) const;
};

}  // namespace kg::coverage
