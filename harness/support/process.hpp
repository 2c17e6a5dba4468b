#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kg {

/// A program to start. No shell is involved: each word reaches it as it stands.
struct Invocation {
  std::vector<std::string> words;                  ///< The first is looked up on PATH.
  std::filesystem::path folder;                    ///< Empty: the current one.
  std::map<std::string, std::string> environment;  ///< Set on top of this process's.
};

struct Finished {
  int code = 0;  ///< The exit code, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// Starts a child whose descriptor k is our `descriptors[k]`; -1 stands for /dev/null. Returns its id.
int spawn(const Invocation& invocation, const std::vector<int>& descriptors);

/// Waits for a child, and returns what Finished::code holds.
int wait_for(int child);

/// Runs a program to its end and collects its output.
Finished run_captured(const Invocation& invocation);

/// Where PATH has the program, or an empty path.
std::filesystem::path find_program(const std::string& name);

/// A variable of the environment; empty if it is not set.
std::string environment(const char* name);

/// The list of paths in a variable of the environment, with `entry` before them.
std::string put_first(const std::string& entry, const char* variable);

}  // namespace kg
