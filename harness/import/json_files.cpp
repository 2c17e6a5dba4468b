#include "import/json_files.hpp"

#include <nlohmann/json.hpp>

#include <map>

#include "import/google_benchmark.hpp"
#include "import/nvbench.hpp"
#include "results/encoding.hpp"
#include "results/limits.hpp"
#include "results/spelling.hpp"
#include "support/text.hpp"

namespace kg::import {
namespace {

// Not kg::Json, which keeps the order of keys at a cost that grows with the square of their number.
using Document = nlohmann::json;

/// The text with null for each bare NaN and Infinity, which Google Benchmark writes and JSON forbids.
/// It also refuses deep nesting, before anything is built.
std::string strict_json(std::string_view text, const std::string& name) {
  std::string strict;
  strict.reserve(text.size());
  int depth = 0;
  std::int64_t line = 1;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + 1;
    if (text[at] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    }
    line += text[at] == '\n' ? 1 : 0;
    depth += text[at] == '{' || text[at] == '[' ? 1 : text[at] == '}' || text[at] == ']' ? -1 : 0;
    if (depth > results::kMaxJsonDepth) {
      throw bad_input("{}, line {}: nested deeper than the limit of {}", name, line, results::kMaxJsonDepth);
    }
    std::string_view piece = text.substr(at, end - at);
    for (const std::string_view word : {"NaN", "-Infinity", "Infinity", "nan", "-nan", "inf", "-inf"}) {
      if (text[at] != word[0] || !text.substr(at).starts_with(word)) continue;
      piece = "null";
      end = at + word.size();
    }
    strict += piece;
    at = end;
  }
  return strict;
}

Document parse(const results::Source& source) {
  if (source.size() > results::kMaxJsonBytes) {
    throw bad_input("{} is over the limit of {} MiB for JSON", source.name(), results::kMaxJsonBytes >> 20);
  }
  std::string text;
  source.read(0, source.size(), text);
  results::repair_utf8(text);
  try {
    return Document::parse(strict_json(text, source.name()));
  } catch (const Document::exception& error) {
    const std::string_view message = error.what();
    throw bad_input("{} is not valid JSON, or was cut short: {}", source.name(),
                    printable(results::shortened(message.substr(message.find("] ") + 2), 300)));
  }
}

/// A value and the way to it, so that an error can name it. An absent value and null read as empty.
class Node {
 public:
  Node(const Document* value, std::string where) : value_(value), where_(std::move(where)) {}

  bool present() const { return value_ != nullptr && !value_->is_null(); }
  const std::string& where() const { return where_; }

  Node operator[](const char* key) const {
    if (present() && !value_->is_object()) throw wrong("an object");
    const bool has = present() && value_->contains(key);
    return {has ? &value_->at(key) : nullptr,
            fmt::format("{}{}{}", where_, where_.ends_with(' ') ? "" : ".", key)};
  }
  std::vector<Node> items() const {
    if (present() && !value_->is_array()) throw wrong("a list");
    std::vector<Node> nodes;
    for (std::size_t i = 0; present() && i < value_->size(); ++i) {
      nodes.emplace_back(&(*value_)[i], fmt::format("{}[{}]", where_, i));
    }
    return nodes;
  }
  std::string text() const {
    if (present() && value_->is_structured()) throw wrong("text");
    return !present() ? "" : value_->is_string() ? value_->get<std::string>() : value_->dump();
  }
  /// nvbench writes its numbers as strings.
  std::optional<double> number() const {
    if (!present()) return std::nullopt;
    const auto value = value_->is_number() ? value_->get<double>() : results::parse_number(text(), '.');
    if (!value) throw wrong("a number");
    return value;
  }
  std::optional<std::int64_t> count() const {
    const double value = number().value_or(-1);
    return value >= 0 && value < 0x1p53 ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
  }
  bool flag() const { return text() == "true"; }
  Error wrong(std::string_view wanted) const { return bad_input("{}: this is not {}", where_, wanted); }

 private:
  const Document* value_;
  std::string where_;
};

Contents read_google(const Node& root) {
  std::vector<GoogleEntry> entries;
  for (const Node& item : root["benchmarks"].items()) {
    GoogleEntry entry{.name = item["name"].text(),
                      .run_type = item["run_type"].text(),
                      .aggregate = item["aggregate_name"].text(),
                      .unit = item["time_unit"].text(),
                      .time = item["real_time"].number(),
                      .iterations = item["iterations"].count(),
                      .where = item["real_time"].where()};
    if (item["error_occurred"].flag()) entry.skipped = item["error_message"].text();
    if (item["skipped"].flag()) entry.skipped = item["skip_message"].text();
    entries.push_back(std::move(entry));
  }
  Contents contents = from_google_entries(entries);
  const Node context = root["context"];
  contents.date = context["date"].text();
  // These three are there if the benchmark was run with --benchmark_context.
  const Measurement given{.backend = context["backend"].text(),
                          .device = context["device"].text(),
                          .arch = context["arch"].text()};
  for (Measurement& measurement : contents.measurements) {
    measurement.backend = given.backend;
    measurement.device = given.device;
    measurement.arch = given.arch;
  }
  return contents;
}

Node summary_value(const Node& state, std::string_view tag) {
  for (const Node& summary : state["summaries"].items()) {
    if (summary["tag"].text() != tag) continue;
    for (const Node& datum : summary["data"].items()) {
      if (datum["name"].text() == "value") return datum["value"];
    }
  }
  return {nullptr, state.where()};
}

Contents read_nvbench(const Node& root) {
  std::map<std::string, Node> devices;
  for (const Node& device : root["devices"].items()) devices.emplace(device["id"].text(), device);
  Contents contents;
  for (const Node& benchmark : root["benchmarks"].items()) {
    if (benchmark["name"].text().empty()) throw benchmark["name"].wrong("a name");
    for (const Node& item : benchmark["states"].items()) {
      NvbenchState state{.benchmark = benchmark["name"].text(), .device_id = item["device"].text()};
      if (const auto device = devices.find(state.device_id); device != devices.end()) {
        state.device = device->second["name"].text();
        if (const auto version = device->second["sm_version"].count())
          state.arch = fmt::format("sm_{}", *version / 10);
      }
      for (const Node& axis : item["axis_values"].items())
        state.axes.emplace_back(axis["name"].text(), axis["value"].text());
      if (item["is_skipped"].flag()) {
        state.skipped = item["skip_reason"].text();
      } else {
        const Node time = summary_value(item, "nv/cold/time/gpu/mean");
        state.cold_gpu_seconds = time.number();
        if (state.cold_gpu_seconds.value_or(0) < 0) throw time.wrong("a positive time");
        state.samples = summary_value(item, "nv/cold/sample_size").count();
      }
      add_state(state, contents);
    }
  }
  return contents;
}

}  // namespace

Contents read_json(const results::Source& source) {
  const Document document = parse(source);
  if (!document.is_object() || !document.contains("benchmarks")) {
    throw bad_input("{} has no list of \"benchmarks\", so it is from neither Google Benchmark nor nvbench",
                    source.name());
  }
  const Node root(&document, source.name() + ", ");
  return document.contains("devices") ? read_nvbench(root) : read_google(root);
}

}  // namespace kg::import
