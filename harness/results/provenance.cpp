#include "results/provenance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <ctime>
#include <random>

#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::results {
namespace {

std::string utc_text(std::int64_t seconds, const char* format) {
  const std::time_t time = seconds;
  std::tm parts{};
  gmtime_r(&time, &parts);
  char text[64];
  return {text, std::strftime(text, sizeof text, format, &parts)};
}

std::int64_t current_milliseconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

std::string label(std::int64_t milliseconds, std::uint64_t bits) {
  return fmt::format("{}{:03}-{:012x}", utc_text(milliseconds / 1000, "%Y%m%dT%H%M%S"), milliseconds % 1000,
                     bits >> 16);
}

}  // namespace

std::string new_run_label() {
  std::random_device entropy;
  return label(current_milliseconds(), std::uniform_int_distribution<std::uint64_t>()(entropy));
}

std::string derived_run_label(std::int64_t seconds, std::uint64_t digest) {
  return label(std::max<std::int64_t>(seconds, 0) * 1000, digest);
}

bool is_unique_run_label(std::string_view label) {
  constexpr std::string_view kForm = "00000000T000000000-000000000000";
  return std::equal(label.begin(), label.end(), kForm.begin(), kForm.end(), [](unsigned char c, char form) {
    return form == '0' ? std::isxdigit(c) != 0 : c == form;
  });
}

std::string date_text(std::int64_t seconds) { return utc_text(seconds, "%Y-%m-%dT%H:%M:%SZ"); }

std::int64_t current_seconds() { return current_milliseconds() / 1000; }

std::string current_date() { return date_text(current_seconds()); }

std::string current_commit() {
  for (const char* name :
       {"KERNELGATE_COMMIT", "GITHUB_SHA", "CI_COMMIT_SHA", "BUILDKITE_COMMIT", "GIT_COMMIT"}) {
    const std::string value = environment(name);
    if (!trim(value).empty()) return std::string(trim(value));
  }
  if (find_program("git").empty()) return {};
  const Finished git = run_captured({.words = {"git", "rev-parse", "--verify", "--quiet", "HEAD"}});
  return git.code == 0 ? std::string(trim(git.out)) : "";
}

}  // namespace kg::results
