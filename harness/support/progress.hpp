#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace kg {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Progress on standard error: one line redrawn on a terminal, a plain line now and then in a log.
/// Safe to use from several threads.
class Progress {
 public:
  Progress(std::string title, std::int64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void step(std::string_view what);

 private:
  std::string title_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  Stopwatch since_shown_;
};

/// Prints a line to standard error without tearing a progress line.
void log_line(std::string_view line);

}  // namespace kg
