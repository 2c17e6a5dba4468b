#pragma once

#include <string>
#include <vector>

#include "results/records.hpp"
#include "results/rows.hpp"

namespace kg::import {

/// What the user knows and the file may not say. Where the file does say, the file holds.
struct Labels {
  std::string arch, device, backend, commit;
  std::string date;        ///< This one holds over the file's.
  std::string other_date;  ///< If neither gives one.
};

struct Imported {
  std::vector<results::TimingRow> rows;  ///< One for each benchmark and process.
  std::vector<std::string> left_out;
};

constexpr std::string_view kUnknownArch = "unknown";

/// Converts the output of Google Benchmark or nvbench, JSON or CSV; the contents tell which.
Imported convert(const results::Source& source, const Labels& labels);

}  // namespace kg::import
