#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/catalog.hpp"
#include "results/rows.hpp"
#include "support/backend.hpp"
#include "support/files.hpp"
#include "support/level.hpp"

/// kernelgate.toml as plain data. Its paths are relative to its folder; those held here are absolute.
namespace kg::config {

constexpr std::string_view kFileName = "kernelgate.toml";
/// The key `format`, which is 1 where it is absent. It changes only if a key changes its meaning.
constexpr int kFormat = 1;

/// How sources are compiled: for every backend, or in addition for one.
struct Compilation {
  std::vector<fs::path> sources;  ///< Files or folders; a name may hold * and ?.
  std::vector<fs::path> includes;
  std::vector<std::string> defines;
  std::vector<std::string> flags;
  std::vector<std::string> archs;

  bool operator==(const Compilation&) const = default;
};

/// A function of a module that apache-tvm-ffi built, or of the source for one.
struct TvmFunction {
  fs::path module;
  std::string function, op, variant;
  std::optional<Backend> backend;
  std::vector<std::string> arguments;
  std::vector<std::string> only;  ///< The values that it takes: "cols=1024|4096".
  std::vector<std::string> settled;
  bool contiguous = false, capturable = false;
  int aligned = 0;  ///< In bytes.
  std::string where;
};

struct ShapesFile {
  std::string op;
  fs::path file;
  bool replace = false;  ///< Its cases stand in place of the suite's, not beside them.
};

struct FloorSetting {
  std::string match;  ///< A pattern on "op/case".
  double floor_pct = 0;
};

/// The default for how much a case's time may differ between two cards of one model.
constexpr double kCardSpreadPct = 3;

/// The default for how much an estimated cost may rise.
constexpr double kCostPct = 10;

/// How often a model of device takes part in the nights, or runs one level of checks. The first three are
/// patterns.
struct Schedule {
  std::string device = "*", arch = "*", backend = "*";
  Level level = Level::kUnstated;  ///< Unstated if the schedule is for all that the device runs.
  double every_days = 1;
};

struct GateSettings {
  std::optional<double> floor_pct;
  std::vector<FloorSetting> floors;  ///< The first that matches holds.
  fs::path accepted;                 ///< The file of accepted changes, or empty.
  std::vector<std::string> required_archs;
  Level head_level = Level::kUnstated;  ///< At which the head is meant to be checked, if not the base's.
  double max_age_days = 1.5;            ///< After this, a required arch's results are stale.
  double card_spread_pct = kCardSpreadPct;
  double cost_pct = kCostPct;
  std::vector<std::string> cost_archs;  ///< Patterns. On these, a dearer estimate fails.
  std::vector<Schedule> schedules;      ///< The first that matches holds.
};

/// Whether a pattern names a variant. "mine" also names the simulator's "mine@cuda" and "mine@amd".
bool variant_matches(std::string_view pattern, std::string_view variant);

/// "mine" for "mine@amd".
std::string_view without_branch(std::string_view variant);

/// The cases that an entry of the file excuses, as patterns with * and ?, and why.
struct Excuse {
  std::string op, case_name, backend, arch, variant;
  std::string reason;
  std::string where;  ///< "FILE:LINE"

  bool matches(const results::Series& series) const;
  /// "rope/dtype=bf16 * on wave64"
  std::string scope() const;
  /// The scope, and the reason in brackets.
  std::string text() const;
};

/// Cases that kernelgate cannot run, and that the project does without.
struct Exemption : Excuse {};

struct KnownFailure : Excuse {
  Level level = Level::kQuick;      ///< That at which it shows.
  std::vector<std::string> checks;  ///< Patterns on the name of the check that fails.

  /// An entry that names no check excuses a wrong result or a finding, but never a crash or a hang.
  bool excuses(results::Status status, std::string_view check) const;
};

/// Findings that `exec` and the pytest plugin excuse.
struct Waiver {
  std::string kind;
  std::string kernel;  ///< A pattern on its name, or on that of a function that it calls.
  std::string reason;

  /// "race in rope_kernel (the reason)"
  std::string text() const { return kind + " in " + kernel + " (" + reason + ")"; }
};

struct Config {
  fs::path file;  ///< Empty if there is none.

  Compilation common;
  std::map<Backend, Compilation> per_backend;
  std::vector<Backend> backends;  ///< Those that must build; empty leaves the choice open.
  bool translate = true;
  std::vector<TvmFunction> tvm_functions;

  std::vector<ShapesFile> shapes;
  std::vector<fs::path> kept_cases;          ///< Files of cases that are checked and never timed.
  std::vector<KnownFailure> known_failures;  ///< With those of the files that `known_failures` names.
  std::vector<fs::path> known_failure_files;
  std::vector<Exemption> exemptions;
  std::vector<Waiver> waivers;
  GateSettings gate;
};

Config load(const fs::path& file);

/// The kernelgate.toml in this folder, or beside this file; or an empty path.
fs::path find(const fs::path& place);

/// What a command uses: `given` (its --config) if not empty, else the file found at `place`, else defaults.
Config load_for(const fs::path& given, const fs::path& place = ".");

/// A file of [[known_failure]] tables alone.
std::vector<KnownFailure> load_known_failures(const fs::path& file);

}  // namespace kg::config
