// The findings that a kernel's author has excused.
#pragma once

#include <kernelgate/abi.h>

#include <set>
#include <string>
#include <vector>

#include "device/findings.hpp"

namespace kg::device {

class Waivers {
 public:
  Waivers() = default;
  explicit Waivers(std::set<std::uint32_t>& used) : used_(&used) {}
  /// `used` receives the index of each of the call's waivers that excuses a finding.
  Waivers(const kg_watch& call, std::set<std::uint32_t>& used);

  /// For every buffer.
  void add(const std::string& kind, const std::string& function) {
    waivers_.push_back({finding_kind_named(kind), function, "*"});
  }

  bool has_kind(FindingKind kind) const;
  /// Whether a waiver names this kind, this buffer and one of these functions, which are given with their
  /// namespaces. A finding in no function, such as one in a copy, is named only by `*`.
  bool waive(FindingKind kind, const std::vector<std::string>& functions, const std::string& buffer);

 private:
  struct Waiver {
    std::optional<FindingKind> kind;  ///< Empty for a kind that this device never reports.
    std::string function, buffer;
  };
  std::vector<Waiver> waivers_;
  std::set<std::uint32_t>* used_ = nullptr;
};

}  // namespace kg::device
