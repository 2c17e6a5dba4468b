// Writes the records that `kernelgate exec` reads. Without `exec`, findings go to standard error.
#pragma once

#include <kernelgate/emu/journal.h>

#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "device/waivers.hpp"

namespace kg::runtime {

/// In place of a kernel's name, for what happens in the host's own code.
inline const std::string kHostCode;

class Journal {
 public:
  Journal();

  void write(kg_emu_record record, const std::string& kernel,
             std::initializer_list<std::string_view> fields = {});
  /// Notes only that the kernel was asked for.
  void mention(const std::string& kernel);
  /// Leaves out a finding that repeats an earlier one of the kernel. `launch` is a script's line, or empty.
  void write_finding(const std::string& kernel, const kg_finding& finding, const std::string& launch);

  /// The project's. After the work that was given them, call `write_used_waivers`.
  device::Waivers waivers();
  void write_used_waivers(const std::string& kernel);
  /// For a finding that the device does not make.
  bool waive(const std::string& kind, const std::string& kernel);

  /// What follows belongs to this test, or to none if the name is empty.
  void enter_test(std::string name);

 private:
  std::string id_of(const std::string& kernel) const;

  std::string path_, test_;
  std::vector<std::pair<std::string, std::string>> waivers_;  ///< Each a kind and a pattern.
  std::set<std::uint32_t> used_waivers_;
  std::set<std::string> mentioned_;
  std::set<std::tuple<std::string, std::string, std::string, std::string, std::string>> findings_;
};

}  // namespace kg::runtime
