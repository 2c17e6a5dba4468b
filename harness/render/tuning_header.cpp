#include "render/tuning_header.hpp"

#include <cctype>

namespace kg::render {
namespace {

constexpr std::string_view kOpening =
    R"(// Block configurations chosen by 'kernelgate tune'. Generated: tune again rather than edit.
//
//   const auto* choice = kernelgate_tuning::nearest("sm_90", "rms_norm", "portable",
//                                                   {{"dtype", "bf16"}, {"rows", rows}, {"cols", cols}});
//   const long long threads = kernelgate_tuning::value(choice, "threads", 256);
#pragma once

#include <initializer_list>
#include <string_view>

namespace kernelgate_tuning {

struct Choice {
  std::string_view arch, op, variant, name, config;
  /// Whether the configuration passed every case that the kernel takes. If not, it serves its own case alone.
  bool any_shape = false;
};

inline constexpr Choice kChoices[] = {
)";

constexpr std::string_view kClosing = R"(};

struct Key {
  constexpr Key(std::string_view key, std::string_view word) : name(key), text(word) {}
  constexpr Key(std::string_view key, long long number) : name(key), size(number) {}
  std::string_view name, text;
  long long size = 0;
};

/// What follows "key=" in a list such as "rows=1 cols=9"; empty if the key is not there.
constexpr std::string_view field(std::string_view list, std::string_view key) {
  while (!list.empty()) {
    const std::string_view word = list.substr(0, list.find(' '));
    if (word.size() > key.size() && word.substr(0, key.size()) == key && word[key.size()] == '=') {
      return word.substr(key.size() + 1);
    }
    list.remove_prefix(word.size() < list.size() ? word.size() + 1 : word.size());
  }
  return {};
}

constexpr long long number(std::string_view text) {
  long long magnitude = 0;
  for (const char digit : text) magnitude = digit >= '0' && digit <= '9' ? magnitude * 10 + (digit - '0') : magnitude;
  return !text.empty() && text[0] == '-' ? -magnitude : magnitude;
}

/// Whether the keys spell out exactly the case that the choice was tuned for.
constexpr bool is_own_case(const Choice& choice, std::initializer_list<Key> keys) {
  int unnamed = 0;
  for (const char sign : choice.name) unnamed += sign == '=' ? 1 : 0;
  for (const Key& key : keys) {
    const std::string_view tuned = field(choice.name, key.name);
    if (key.text.empty() ? number(tuned) != key.size : tuned != key.text) return false;
    unnamed -= tuned.empty() ? 0 : 1;
  }
  return unnamed == 0;
}

/// Among the choices for this arch and kernel that may serve these keys, the one that differs in the fewest
/// words, and then by the least product of the ratios between its sizes and these. Null if there is none.
constexpr const Choice* nearest(std::string_view arch, std::string_view op, std::string_view variant,
                                std::initializer_list<Key> keys) {
  const Choice* best = nullptr;
  int best_words = 0;
  double best_ratio = 0;
  for (const Choice& choice : kChoices) {
    if (choice.arch != arch || choice.op != op || choice.variant != variant) continue;
    if (!choice.any_shape && !is_own_case(choice, keys)) continue;
    int words = 0;
    double ratio = 1;
    for (const Key& key : keys) {
      const std::string_view tuned = field(choice.name, key.name);
      if (!key.text.empty()) {
        words += tuned != key.text ? 1 : 0;
        continue;
      }
      const double a = static_cast<double>(number(tuned)) + 0.5;
      const double b = static_cast<double>(key.size > 0 ? key.size : 0) + 0.5;
      ratio *= a > b ? a / b : b / a;
    }
    if (best == nullptr || words < best_words || (words == best_words && ratio < best_ratio)) {
      best = &choice;
      best_words = words;
      best_ratio = ratio;
    }
  }
  return best;
}

constexpr long long value(const Choice* choice, std::string_view tunable, long long otherwise) {
  return choice != nullptr && !field(choice->config, tunable).empty() ? number(field(choice->config, tunable)) : otherwise;
}

}  // namespace kernelgate_tuning
)";

std::string literal(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    const bool plain = std::isalnum(c) != 0 || std::string_view(" _=:+-.").find(c) != std::string_view::npos;
    quoted += plain ? std::string(1, c) : fmt::format("\\{:03o}", c);
  }
  return quoted + '"';
}

}  // namespace

std::vector<results::TuningRow> chosen_rows(const job::JobResults& found) {
  std::vector<results::TuningRow> rows;
  for (const job::TunedCase& tuned : found.tuned) {
    std::copy_if(tuned.rows.begin(), tuned.rows.end(), std::back_inserter(rows),
                 [](const auto& row) { return row.chosen; });
  }
  return rows;
}

std::string tuning_header(const std::vector<job::CheckedChoice>& choices) {
  std::string entries;
  for (const auto& [row, reach] : choices) {
    if (reach == job::ShapesServed::kNoShape) continue;
    const results::Common& common = row.common;
    entries += fmt::format("    {{{}, {}, {}, {}, {}, {}}},\n", literal(common.arch), literal(common.op),
                           literal(common.variant), literal(common.case_name), literal(row.config),
                           reach == job::ShapesServed::kAnyShape);
  }
  if (entries.empty()) entries = "    {},  // No choice passed its checks, and an array cannot be empty.\n";
  return fmt::format("{}{}{}", kOpening, entries, kClosing);
}

}  // namespace kg::render
