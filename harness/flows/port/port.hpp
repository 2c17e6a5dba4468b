// One state for every kernel of a project on every arch.
#pragma once

#include "compile/project.hpp"
#include "library/porting.hpp"
#include "support/error.hpp"
#include "table/spelling.hpp"

namespace kg::flows {

struct PortRequest {
  fs::path folder, out;
  compile::BuildRequest options;
  table::Shard shard;
  bool runs_kernels = true;  ///< By the project's ops and tests.
  bool is_fresh = false;
  std::vector<std::string> pytest_words;
};

struct PortFlag {
  std::string kind;  ///< lanes, trap, spills, fallback or rejected.
  library::LineRemark remark;

  auto operator<=>(const PortFlag&) const = default;
};

struct PortedKernel {
  enum class State : std::uint8_t { kBlocked, kCompiles, kPasses, kFails };

  std::string name;
  fs::path file;
  int line = 0;
  std::string arch;
  State state = State::kCompiles;
  std::string reason;
  std::vector<library::LineRemark> blockers;  ///< The project's own lines that hold it up.
  std::set<PortFlag> flags;
};

std::string_view to_text(PortedKernel::State state);

struct PortBlocker {
  library::LineRemark remark;
  std::string counterpart;
  std::set<std::string> archs;
  std::int64_t kernels = 0;
};

struct PortResults {
  Exit exit_code() const;
  /// "file.cu:41", from the project's folder.
  std::string place(const fs::path& file, int line) const;
  std::string path_of(const fs::path& file) const;

  fs::path folder;
  std::string shard;  ///< "2/4", or empty.
  std::vector<std::string> archs;
  std::vector<PortedKernel> kernels;
  std::vector<PortBlocker> blockers;  ///< Those that hold up most come first.
  std::vector<std::string> untested, notes;
  std::vector<fs::path> files;
};

PortResults run_port(const PortRequest& request);

}  // namespace kg::flows
