#include "results/cells.hpp"

namespace kg::results {

double read_time(TableReader& table, int column) {
  const std::optional<double> time = table.number(column);
  if (!time) throw table.error(column, "the time is empty");
  if (*time <= 0) throw table.error(column, table.quoted(column) + " is not a positive time");
  return *time;
}

Status read_status(const TableReader& table, int column) {
  const std::optional<Status> status = parse_status(table.text(column));
  if (status) return *status;
  throw table.error(column,
                    table.quoted(column) +
                        " is not one of pass, fail, crash, hang, known_failure, unsupported, skipped, "
                        "compiled_only");
}

void check_format(TableReader& table, int column) {
  if (table.integer(column).value_or(kFormat) == kFormat) return;
  throw table.error(column, fmt::format("this kernelgate reads format {}, not {}; use a later release",
                                        kFormat, table.quoted(column)));
}

}  // namespace kg::results
