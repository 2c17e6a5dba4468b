// What the emulator's journal says about each kernel of a program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/rows.hpp"

namespace kg::flows {

/// Something that the emulator reported. `kind` and `title` are set only for a finding.
struct EmulatorReport {
  std::string kind, title, where, detail;

  bool operator==(const EmulatorReport&) const = default;
};

/// One kernel, through all the processes of the command.
struct KernelRecord {
  results::Status status() const;
  results::SkipCause cause() const;
  /// Empty for a pass.
  std::string reason() const;

  std::string name;
  std::int64_t started = 0, ended = 0;  ///< Counts of launches.
  std::vector<EmulatorReport> findings;
  std::vector<EmulatorReport> unsupported;
  /// What a GPU's runtime would refuse too. One whose error the program never read is also a finding.
  std::vector<EmulatorReport> refusals;
};

struct ProgramRecord {
  std::vector<KernelRecord> kernels;  ///< In the order of their first use.
  KernelRecord host;                  ///< Copies, memsets and other calls.
};

/// The format is that of <kernelgate/emu/journal.h>.
ProgramRecord read_emulator_journal(std::string_view text);

}  // namespace kg::flows
