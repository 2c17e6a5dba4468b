// The user's program on the host, as a Program: it names the line from which the runtime was called.
#pragma once

#include <map>

#include "device/site.hpp"

namespace kg::runtime {

/// Return addresses, innermost first.
struct CallStack {
  static constexpr int kMostFrames = 24;

  static CallStack here();

  void* frames[kMostFrames];
  int depth;
};

/// A Site is a whole stack of calls. It is kept as addresses, and looked up only for a finding.
class HostProgram final : public device::Program {
 public:
  /// `label` stands for the line if the program has no debug information.
  device::Trace trace_of(const CallStack& stack, const std::string& label);

  std::vector<std::string> lines_at(device::Site site) override;
  std::vector<std::string> functions_at(device::Site) override { return {}; }
  std::string kernel_name(device::Site, const device::Trace&) override { return ""; }
  device::Region* variable_near(device::Address at) override {
    return find_variable != nullptr ? find_variable(at) : nullptr;
  }

  /// Set by the front end, which knows the variables of the device's code.
  device::Region* (*find_variable)(device::Address at) = nullptr;

 private:
  using Stack = std::pair<std::vector<void*>, std::string>;
  std::map<Stack, device::Site> sites_;
  std::vector<const Stack*> stacks_;  ///< By site, less 1.
};

}  // namespace kg::runtime
