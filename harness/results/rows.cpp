#include "results/rows.hpp"

#include <algorithm>
#include <array>

#include "table/spelling.hpp"

namespace kg::results {
namespace {

constexpr std::array<std::string_view, 8> kStatusNames = {
    "pass", "fail", "crash", "hang", "known_failure", "unsupported", "skipped", "compiled_only"};
constexpr std::array<std::string_view, 5> kTuningNames = {"timed", "dropped", "failed", "unsupported",
                                                          "untried"};
constexpr std::array<std::string_view, 9> kCauseNames = {
    "", "declared", "refused", "no_evidence", "after_failure", "unable", "exempt", "untested", "emulated"};

template <class Enum, class Names>
std::optional<Enum> parse(const Names& names, std::string_view text) {
  auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) found = std::find(names.begin(), names.end(), table::plain_name(text));
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view to_text(Status status) { return kStatusNames.at(static_cast<std::size_t>(status)); }
std::string_view to_text(TuningStatus status) { return kTuningNames.at(static_cast<std::size_t>(status)); }

std::optional<Status> parse_status(std::string_view text) { return parse<Status>(kStatusNames, text); }

std::string_view to_text(SkipCause cause) { return kCauseNames.at(static_cast<std::size_t>(cause)); }

SkipCause parse_skip_cause(std::string_view text) {
  return parse<SkipCause>(kCauseNames, text).value_or(SkipCause::kNone);
}

std::optional<TuningStatus> parse_tuning_status(std::string_view text) {
  return parse<TuningStatus>(kTuningNames, text);
}

}  // namespace kg::results
