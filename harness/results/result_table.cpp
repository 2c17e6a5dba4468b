#include "results/result_table.hpp"

#include "table/limits.hpp"

namespace kg::results {
namespace {

table::TableReader::Columns with_own(std::vector<std::string> columns) {
  columns.insert(columns.end(), {"format", "run", "time_us", "status"});
  return {.required = {"arch", "op", "case"}, .known = std::move(columns)};
}

}  // namespace

ResultTable::ResultTable(table::Source source, std::vector<std::string> columns)
    : table::TableReader(std::move(source), with_own(std::move(columns))),
      format_(column("format")),
      op_(column("op")),
      time_(column("time_us")),
      status_(column("status")) {
  // A later format may have other columns, and then its number is the thing to report.
  if (has(format_) && !has(time_) && !has(status_) && !has(column("needed_bytes")) && next()) check_format();
  find_kind();
}

void ResultTable::check_format() {
  const std::int64_t format = integer(format_).value_or(kFormat);
  if (format < 1) throw error(format_, quoted(format_) + " is not a format; the first is 1");
  if (format > kFormat) {
    throw error(format_, fmt::format("this kernelgate reads format {}, not {}; use a later release", kFormat,
                                     quoted(format_)));
  }
}

void ResultTable::find_kind() {
  kind_section_ = section();
  if (has(column("needed_bytes")) && !has(status_) && !has(time_)) {
    kind_ = Kind::kCounts;
  } else if (has(status_) && has(column("chosen"))) {
    kind_ = Kind::kTuning;
  } else if (has(status_) && (!has(time_) || (has(column("level")) && !has(column("timer"))))) {
    kind_ = Kind::kCheck;
  } else if (has(time_) && has(column("run"))) {
    kind_ = Kind::kTiming;
  } else {
    throw bad_input(
        "{}, line {}: the header has no column {}; timings need run, arch, op, case and time_us, and checks "
        "need arch, op, case and status",
        name(), header_line(),
        has(time_)             ? "run"
        : has(column("level")) ? "status"
                               : "time_us");
  }
}

bool ResultTable::next_result() {
  if (!next()) return false;
  check_format();
  if (section() != kind_section_) find_kind();
  if (text(op_).empty()) throw error(op_, "the op is empty");
  return true;
}

double ResultTable::time() {
  const std::optional<double> value = number(time_);
  if (!value) throw error(time_, "the time is empty");
  if (*value <= 0) throw error(time_, quoted(time_) + " is not a positive time");
  if (*value < table::kLeastTimeUs || *value > table::kMostTimeUs)
    throw error(time_, quoted(time_) + " is not a possible time");
  return *value;
}

Status ResultTable::status() const {
  const std::optional<Status> value = parse_status(text(status_));
  if (value) return *value;
  throw error(status_, quoted(status_) +
                           " is not one of pass, fail, crash, hang, known_failure, unsupported, skipped, "
                           "compiled_only");
}

}  // namespace kg::results
