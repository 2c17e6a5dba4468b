#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/records.hpp"
#include "results/rows.hpp"

/// Rows to and from CSV text. `Row` is CheckRow, TimingRow or TuningRow.
namespace kg::results {

/// Text as one cell: quoted where it must be, and never a formula to a spreadsheet.
std::string csv_cell(std::string text);

/// The header line, and one row's line. Both end in a newline.
template <class Row>
std::string csv_header();
template <class Row>
std::string csv_line(const Row& row);

template <class Row>
std::string to_csv(const std::vector<Row>& rows) {
  std::string text = csv_header<Row>();
  for (const Row& row : rows) text += csv_line(row);
  return text;
}

/// The rows of Source(path) or Source(text, name). Repeated headers are allowed.
template <class Row>
std::vector<Row> from_csv(const Source& source);

}  // namespace kg::results
