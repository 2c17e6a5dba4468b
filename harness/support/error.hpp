#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace kg {

/// The program's exit codes. Users script against them.
enum class Exit { kPassed = 0, kFailed = 1, kBadInput = 2, kNoVerdict = 3 };

/// The code for two outcomes together: bad input, then a failure, then no verdict.
constexpr Exit worst(Exit a, Exit b) {
  for (const Exit code : {Exit::kBadInput, Exit::kFailed, Exit::kNoVerdict}) {
    if (a == code || b == code) return code;
  }
  return Exit::kPassed;
}

/// Ends the command with a message that says what, where, and what to do next.
class Error : public std::runtime_error {
 public:
  Error(Exit code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Exit code() const { return code_; }

 private:
  Exit code_;
};

template <class... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {Exit::kBadInput, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error no_verdict(fmt::format_string<Args...> format, Args&&... args) {
  return {Exit::kNoVerdict, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace kg
