// Runs a user's program with the emulator in the place of HIP's runtime, and judges its kernels.
#pragma once

#include "flows/exec/kernel_records.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace kg::flows {

struct ExecRequest {
  std::string device;
  std::vector<std::string> command;
  fs::path out;
  bool keeps_stdout_free = false;  ///< The command's standard output then goes to standard error.
};

struct ExecResults {
  /// False where its failure may come from something that the emulator could not run.
  bool command_failed() const;
  /// Such as "the command exited with 2".
  std::string command_ending() const;
  /// The host's code, if anything was reported about it, and then the kernels.
  std::vector<const KernelRecord*> subjects() const;
  std::vector<std::string> untested() const;
  bool has_findings() const;
  Exit exit_code() const;

  std::string device;
  int command_code = 0;  ///< Its exit code, or 128 plus the signal.
  ProgramRecord program;
  std::vector<fs::path> files;
};

ExecResults run_exec(const ExecRequest& request);

}  // namespace kg::flows
