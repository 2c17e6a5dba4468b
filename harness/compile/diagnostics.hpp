#pragma once

#include <set>
#include <string>
#include <vector>

#include "translate/translate.hpp"

/// Reads what g++, clang and nvcc print.
namespace kg::compile {

/// Each error at the line of the user's that caused it, even if it arose deep in a library's header.
/// `own` holds the paths of the user's files.
std::vector<translate::Remark> errors_in(const std::string& log, const std::set<std::string>& own);

/// The lines where kernelgate/port/to_amd.hpp had to step in.
std::set<translate::Remark> ported_lines_in(const std::string& log, const std::set<std::string>& own);

/// The header of one of the vendor's libraries for want of which the compiler stopped, or nothing.
std::string lacking(const std::string& log, bool is_nvcc);

/// Whether inline PTX in code for an AMD GPU is the cause of every error in the log.
bool only_inline_ptx_failed(const std::string& log);

/// Whether every error in the log is a builtin or an instruction that the AMD arch does not have.
bool only_arch_features_failed(const std::string& log);

}  // namespace kg::compile
