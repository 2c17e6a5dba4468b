#include "results/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <variant>

#include "results/result_table.hpp"
#include "table/encoding.hpp"
#include "table/spelling.hpp"

namespace kg::results {
namespace {

/// One column of one row. A plain `double` is a time, which cannot be absent.
struct RowField {
  const char* name;
  std::variant<std::string*, bool*, double*, std::optional<double>*, std::optional<std::int64_t>*, Status*,
               TuningStatus*, SkipCause*>
      value;
};

std::vector<RowField> fields(Common& row, std::initializer_list<RowField> own) {
  std::vector<RowField> all = {{"run", &row.run},           {"date", &row.date},
                               {"commit", &row.commit},     {"backend", &row.backend},
                               {"device", &row.device},     {"device_id", &row.device_id},
                               {"arch", &row.arch},         {"op", &row.op},
                               {"variant", &row.variant},   {"case", &row.case_name},
                               {"fallback", &row.fallback}, {"shard", &row.shard}};
  all.insert(all.end(), own);
  return all;
}

std::vector<RowField> fields(CheckRow& row) {
  return fields(row.common, {{"level", &row.level},
                             {"seed", &row.seed},
                             {"status", &row.status},
                             {"reason", &row.reason},
                             {"replay", &row.replay},
                             {"check", &row.check},
                             {"bound_used", &row.bound_used},
                             {"driver", &row.driver},
                             {"runtime", &row.runtime},
                             {"compiler", &row.compiler},
                             {"cause", &row.cause},
                             {"where", &row.where},
                             {"plugin_hash", &row.plugin_hash},
                             {"caveats", &row.caveats},
                             {"searched", &row.searched}});
}

std::vector<RowField> fields(TimingRow& row) {
  return fields(row.common, {{"config", &row.config},
                             {"timer", &row.timer},
                             {"time_us", &row.time_us},
                             {"spread_pct", &row.spread_pct},
                             {"samples", &row.samples},
                             {"bytes", &row.bytes},
                             {"flops", &row.flops},
                             {"gb_per_s", &row.gb_per_s},
                             {"gflop_per_s", &row.gflop_per_s},
                             {"roofline_pct", &row.roofline_pct},
                             {"peak_gb_per_s", &row.peak_gb_per_s},
                             {"peak_gflop_per_s", &row.peak_gflop_per_s},
                             {"cache", &row.cache},
                             {"driver", &row.driver},
                             {"runtime", &row.runtime},
                             {"compiler", &row.compiler},
                             {"clock_mhz", &row.clock_mhz},
                             {"plugin_hash", &row.plugin_hash},
                             {"note", &row.note},
                             {"events_us", &row.events_us},
                             {"caveats", &row.caveats},
                             {"baseline_us", &row.baseline_us}});
}

std::vector<RowField> fields(TuningRow& row) {
  return fields(row.common, {{"config", &row.config},
                             {"timer", &row.timer},
                             {"time_us", &row.time_us},
                             {"status", &row.status},
                             {"reason", &row.reason},
                             {"default", &row.is_default},
                             {"chosen", &row.chosen},
                             {"fingerprint", &row.fingerprint},
                             {"compiler", &row.compiler}});
}

struct CellWriter {
  std::string operator()(const std::string* text) const { return csv_cell(*text); }
  std::string operator()(const bool* flag) const { return *flag ? "1" : "0"; }
  std::string operator()(const double* time) const {
    // One such row would make the whole file unreadable.
    if (!std::isfinite(*time) || *time <= 0) throw bad_input("cannot record a time of {} us", *time);
    return fmt::format("{}", *time);
  }
  std::string operator()(const std::optional<double>* number) const {
    const double value = number->value_or(NAN);
    return std::isfinite(value) ? fmt::format("{}", value) : "";
  }
  std::string operator()(const std::optional<std::int64_t>* number) const {
    return number->has_value() ? std::to_string(number->value_or(0)) : "";
  }
  std::string operator()(const Status* status) const { return std::string(to_text(*status)); }
  std::string operator()(const SkipCause* cause) const { return std::string(to_text(*cause)); }
  std::string operator()(const TuningStatus* status) const { return std::string(to_text(*status)); }
};

struct CellReader {
  ResultTable& table;
  int column;

  void operator()(std::string* text) const { *text = table.text(column); }
  void operator()(bool* flag) const { *flag = table.flag(column); }
  void operator()(double* time) const { *time = table.time(); }
  void operator()(std::optional<double>* number) const { *number = table.number(column); }
  void operator()(std::optional<std::int64_t>* number) const { *number = table.integer(column); }
  void operator()(Status* status) const { *status = table.status(); }
  void operator()(SkipCause* cause) const { *cause = parse_skip_cause(table.text(column)); }
  void operator()(TuningStatus* status) const {
    const auto parsed = parse_tuning_status(table.text(column));
    if (!parsed) {
      throw table.error(column,
                        table.quoted(column) + " is not one of timed, dropped, failed, unsupported, untried");
    }
    *status = *parsed;
  }
};

}  // namespace

std::string csv_cell(std::string text) {
  // CSV has no way to hold a NUL.
  for (std::size_t at = text.find('\0'); at != std::string::npos; at = text.find('\0', at)) {
    text.replace(at, 1, "\\x00");
  }
  table::repair_utf8(text);
  if (table::needs_formula_guard(text)) text.insert(0, 1, '\'');
  // Semicolons and tabs too: a spreadsheet set to split at them would start a new cell there.
  const bool plain =
      text.find_first_of(",;\t\"\r\n") == std::string::npos && !text.starts_with(' ') && !text.ends_with(' ');
  if (plain) return text;
  std::string cell = "\"";
  for (const char c : text) {
    // The readers drop one CR before each LF, because tools that convert line ends convert those in cells
    // too.
    if (c == '\n' && cell.ends_with('\r')) cell += '\r';
    cell.append(c == '"' ? 2 : 1, c);
  }
  return cell + '"';
}

template <class Row>
std::string csv_header() {
  Row row;
  std::string line = "format";
  for (const RowField& field : fields(row)) line += fmt::format(",{}", field.name);
  return line + "\r\n";
}

template <class Row>
std::string csv_line(const Row& row) {
  Row copy = row;
  std::string line = std::to_string(kFormat);
  for (const RowField& field : fields(copy)) line += ',' + std::visit(CellWriter(), field.value);
  return line + "\r\n";
}

template <class Row>
void parse_rows(const table::Source& source, const std::function<void(const Row&)>& use) {
  Row row;
  const std::vector<RowField> all = fields(row);
  std::vector<std::string> names(all.size());
  std::transform(all.begin(), all.end(), names.begin(), [](const RowField& field) { return field.name; });
  ResultTable table(source, names);
  std::vector<int> columns(all.size());
  std::transform(names.begin(), names.end(), columns.begin(), [&](auto& name) { return table.column(name); });

  while (table.next_result()) {
    if (table.kind() != kKindOf<Row>) continue;
    for (std::size_t i = 0; i < all.size(); ++i) std::visit(CellReader{table, columns[i]}, all[i].value);
    use(row);
  }
}

template std::string csv_header<CheckRow>();
template std::string csv_header<TimingRow>();
template std::string csv_header<TuningRow>();
template std::string csv_line(const CheckRow&);
template std::string csv_line(const TimingRow&);
template std::string csv_line(const TuningRow&);
template void parse_rows(const table::Source&, const std::function<void(const CheckRow&)>&);
template void parse_rows(const table::Source&, const std::function<void(const TimingRow&)>&);
template void parse_rows(const table::Source&, const std::function<void(const TuningRow&)>&);

}  // namespace kg::results
