// Writes the records that `kernelgate exec` reads. Without `exec`, findings go to standard error.
#pragma once

#include <kernelgate/emu/journal.h>

#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "device/findings.hpp"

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
  /// Leaves out a finding that repeats an earlier one of the kernel.
  void write_finding(const std::string& kernel, const kg_finding& finding);

 private:
  std::string path_;
  std::set<std::string> mentioned_;
  std::set<std::tuple<std::string, std::string, std::string, std::string>> findings_;
};

}  // namespace kg::runtime
