// Runs a user's program with the emulator in the place of the vendor's runtime, and judges its kernels.
#pragma once

#include "config/config.hpp"
#include "flows/exec/kernel_records.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace kg::flows {

struct ExecRequest {
  std::string device;
  std::vector<std::string> command;
  fs::path out;
  bool keeps_stdout_free = false;  ///< The command's standard output then goes to standard error.
  config::Config config;
  fs::path folder;                    ///< Where the command runs, if not here.
  std::vector<fs::path> python_path;  ///< Where Python looks before the user's own PYTHONPATH.
  decltype(Invocation::environment) environment;
};

inline constexpr const char* kNoKernelRan = "no kernel ran";
/// The `op` of the row that each test has, beside those of its kernels.
inline constexpr const char* kTestOp = "(test)";

struct ExecResults {
  /// False where its failure may come from something that the emulator could not run, or is that of a test.
  bool command_failed() const;
  /// Such as "the command exited with 2".
  std::string command_ending() const;
  /// Null unless the test has no verdict, and the project does without.
  const config::Exemption* exemption_of(const TestRecord& test) const;
  std::vector<std::string> untested() const;
  Exit exit_code() const;

  std::string device;
  config::Config config;
  int command_code = 0;  ///< Its exit code, or 128 plus the signal.
  ProgramRecord program;
  std::vector<std::string> never_launched;  ///< Of the kernels that the program is known to have.
  std::vector<fs::path> files;
};

/// The tests of the project in a folder. That comes first on Python's path, so that an installed copy of the
/// library is passed over.
ExecRequest pytest_in(const fs::path& folder, const std::string& arch,
                      const std::vector<std::string>& arguments);

ExecResults run_exec(const ExecRequest& request);

}  // namespace kg::flows
