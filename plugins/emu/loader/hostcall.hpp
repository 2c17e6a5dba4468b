// The host's side of a hostcall, by which ROCm's device libraries ask for printf and other services. A wave
// takes a packet from a stack of free ones, fills it, pushes it on a stack of ready ones, and sleeps until it
// is answered.
#pragma once

#include <map>
#include <string>

#include "emu/common/mapping.hpp"

namespace kg::amdhsa {

class Hostcalls {
 public:
  Hostcalls();

  const emu::Mapping& memory() const { return memory_; }
  /// Readies the buffer for a launch, whatever state the last one left it in.
  void reset();
  /// Answers the packets that are ready. Returns the name of a service that is not emulated, or else nothing.
  std::string serve();
  /// The first message since `reset` that went to standard error, as a failed assert's does.
  const std::string& first_error() const { return first_error_; }

 private:
  void add_to_message(std::uint64_t (&slot)[8]);

  emu::Mapping memory_;
  std::map<std::uint64_t, std::string> messages_;  ///< Those that are not yet complete, by their ids.
  std::uint64_t next_id_ = 0;
  std::string first_error_;
};

/// Writes a kernel's text to standard output or standard error.
void print_for_kernel(const std::string& text, bool to_error);

}  // namespace kg::amdhsa
