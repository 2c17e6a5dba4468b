#include "config/shapes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "results/spelling.hpp"
#include "results/table_reader.hpp"
#include "support/text.hpp"

namespace kg::config {
namespace {

using results::TableReader;

/// A word as a case spells it, from the way that PyTorch prints it or a spreadsheet rewrites it.
std::string respelt(std::string_view cell) {
  static const std::map<std::string, std::string, std::less<>> kNames = {
      {"float32", "f32"},   {"fp32", "f32"},  {"float", "f32"}, {"float16", "f16"}, {"fp16", "f16"},
      {"half", "f16"},      {"int32", "i32"}, {"int64", "i64"}, {"true", "1"},      {"false", "0"},
      {"bfloat16", "bf16"}, {"f32", "f32"},   {"f16", "f16"},   {"bf16", "bf16"}};
  const std::string word = lower_case(cell);
  const auto known = kNames.find(word.starts_with("torch.") ? word.substr(6) : word);
  return known != kNames.end() ? known->second : std::string(cell);
}

std::string value_of(TableReader& table, int column) {
  const std::string_view cell = trim(table.text(column));
  if (cell.empty()) return {};
  if (cell.find_first_not_of("0123456789+-.,' eE\xC2\xA0\xE2\x80\xAF") == std::string_view::npos &&
      cell.find_first_of("0123456789") != std::string_view::npos) {
    return std::to_string(table.integer(column).value_or(0));
  }
  if (cell.find_first_of(" =\t\r\n") != std::string_view::npos) {
    throw table.error(column, table.quoted(column) + " is not one value");
  }
  return respelt(cell);
}

/// A spreadsheet's row of sums would read as one more shape.
bool is_total(const TableReader& table) {
  for (int column = 0; column < std::ssize(table.headings()); ++column) {
    const std::string word = results::plain_name(table.text(column));
    if (word == "total" || word == "totals" || word == "grand_total") return true;
  }
  return false;
}

/// An ignored column must not be a key that the user meant to set.
void refuse_misspelt_columns(const TableReader& table, const std::vector<std::string>& names) {
  std::set<std::string> present;
  for (const std::string& heading : table.headings()) present.insert(results::plain_name(heading));
  for (const std::string& heading : present) {
    if (heading.size() < 3 || std::find(names.begin(), names.end(), heading) != names.end()) continue;
    for (const std::string& name : names) {
      const bool alike = name.size() >= 3 && name.compare(0, 2, heading, 0, 2) == 0 && name != "case";
      const std::string advice = alike && !present.contains(name) ? suggestion(heading, {name}) : "";
      if (!advice.empty()) throw bad_input("{}: unknown column '{}'{}", table.name(), heading, advice);
    }
  }
}

}  // namespace

std::vector<Shape> read_shapes(const fs::path& file, const std::string& op,
                               const std::vector<std::string>& keys) {
  std::vector<std::string> names = {"case"};
  for (const std::string& key : keys) names.push_back(results::plain_name(key));
  TableReader table(results::Source(file), {.known = names});
  refuse_misspelt_columns(table, names);
  const int op_column = table.column("op");
  std::vector<int> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back(table.column(name));

  std::vector<Shape> shapes;
  std::set<std::string> seen;
  while (table.next()) {
    const std::string_view row_op = trim(table.text(op_column));
    if ((!row_op.empty() && row_op != op) || is_total(table)) continue;
    std::vector<std::string> words;
    if (const std::string_view whole = trim(table.text(columns[0])); !whole.empty())
      words.emplace_back(whole);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::string value = value_of(table, columns[i + 1]);
      if (!value.empty()) words.push_back(fmt::format("{}={}", keys[i], value));
    }
    const std::string text = join(words, " ");
    if (!text.empty() && seen.insert(text).second) {
      shapes.push_back({text, fmt::format("{}, line {}", table.name(), table.line())});
    }
  }
  if (shapes.empty()) throw bad_input("{} holds no shape for {}", table.name(), op);
  return shapes;
}

}  // namespace kg::config
