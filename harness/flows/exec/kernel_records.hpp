// What the emulator's journal says about each kernel of a program.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "results/rows.hpp"

namespace kg::flows {

/// Something that the emulator reported. `kind` and `title` are set only for a finding.
struct EmulatorReport {
  std::string kind, title, where, detail;
  std::string callers;  ///< The lines that led to `where`.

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
  std::set<std::size_t> waivers;  ///< Those that excused a finding, by their place in kernelgate.toml.
};

/// What happened in one test, in all that no test ran, or in the whole program.
struct Activity {
  /// The host's code, if anything was reported about it, and then the kernels.
  std::vector<const KernelRecord*> subjects() const;
  bool has_findings() const;
  /// A reason for each subject that could not be run, with its name.
  std::vector<std::string> untested() const;

  std::vector<KernelRecord> kernels;  ///< In the order of their first use.
  KernelRecord host;                  ///< Copies, memsets and other calls.
};

struct TestRecord : Activity {
  results::Status status() const;
  /// Empty for a pass.
  std::string reason() const;

  std::string name;
  /// What its own assertions made of it, or nothing if that was never reported.
  std::optional<results::Status> outcome;
  std::string outcome_reason;
};

struct ProgramRecord : Activity {
  /// Kernels that only tests tried to launch, and that the runtime refused each time.
  std::vector<const KernelRecord*> refused_in_tests() const;

  Activity outside_tests;
  std::vector<TestRecord> tests;
  /// Kernels that the program has, whether it launched them or not: by name, and by the files that hold them.
  std::set<std::string> defined, sources;
  std::set<std::string> test_files;  ///< With their helpers. Only `pr` asks for them.
};

/// "scale" for "ops::scale<float, 4>".
std::string bare_name(std::string name);

/// The format is that of <kernelgate/emu/journal.h>.
ProgramRecord read_emulator_journal(std::string_view text);

}  // namespace kg::flows
