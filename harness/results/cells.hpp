#pragma once

#include "results/rows.hpp"
#include "results/table_reader.hpp"

/// The rules for single cells of a result file, shared by all of its readers.
namespace kg::results {

/// A positive, finite time.
double read_time(TableReader& table, int column);

Status read_status(const TableReader& table, int column);

/// Refuses a row that a later release wrote in a format that this one does not know.
void check_format(TableReader& table, int column);

}  // namespace kg::results
