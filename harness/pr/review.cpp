#include "pr/review.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "build/cache.hpp"
#include "gate/compare.hpp"
#include "loader/locations.hpp"
#include "pr/approvals.hpp"
#include "pr/builds.hpp"
#include "pr/revision.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::pr {
namespace {

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

void add_options(std::vector<std::string>& words, std::string_view option, const auto& values) {
  for (const auto& value : values) words.push_back(fmt::format("{}={}", option, std::string(value)));
}

/// The request as options, so that `check` finds the same build in the cache.
std::vector<std::string> build_options(const build::Request& request) {
  std::vector<std::string> words;
  add_options(words, "--plugin", request.backends);
  add_options(words, "--arch", request.archs);
  add_options(words, "--include", request.includes);
  add_options(words, "--define", request.defines);
  add_options(words, "--flag", request.flags);
  if (request.no_translation) words.emplace_back("--no-translate");
  if (!request.cuda_home.empty()) words.push_back("--cuda-home=" + request.cuda_home);
  if (!request.rocm_path.empty()) words.push_back("--rocm-path=" + request.rocm_path);
  return words;
}

/// What `check` says beyond its rows.
struct Checked {
  std::set<std::string> declarations;
  std::vector<std::string> gaps;
  std::string trouble;  ///< Why it failed, if no row says so.
};

Checked check(const Review& review, const Version& version, const std::vector<std::string>& rules,
              const fs::path& out) {
  std::vector<std::string> words = review.check;
  append(words, rules);
  append(
      words,
      {"--json", "--out", out.string(),
       fs::path(version.source.string().starts_with('-') ? "." / version.source : version.source).string()});
  const Finished finished = run_captured({words});
  const Json document = Json::parse(finished.out, nullptr, false);
  if (finished.code == static_cast<int>(Exit::kBadInput) || !document.is_object()) {
    const bool known = finished.code >= 1 && finished.code <= static_cast<int>(Exit::kNoVerdict);
    throw Error(known ? static_cast<Exit>(finished.code) : Exit::kFailed,
                fmt::format("the {} could not be checked:\n{}", out.filename().string(), trim(finished.err)));
  }
  Checked checked{.gaps = document.at("no_verdict")};
  for (const Json& kernel : document.at("declarations")) {
    for (const std::string text : kernel.at("declares")) {
      checked.declarations.insert(fmt::format("a declaration of {} ({}): {}",
                                              kernel.at("op").get<std::string>(),
                                              kernel.at("variant").get<std::string>(), text));
    }
  }
  const Json& known = document.at("known_failures");
  const bool explained = !document.at("failures").empty() || version.build.exit() == Exit::kFailed ||
                         std::any_of(known.begin(), known.end(),
                                     [](const Json& entry) { return entry.at("now_passes") == true; });
  // A plugin that crashes as it loads leaves no row.
  if (finished.code == static_cast<int>(Exit::kFailed) && !explained && !document.at("unavailable").empty()) {
    checked.trouble = document.at("unavailable").front().at("reason");
  }
  return checked;
}

/// The base, or an empty version if the project is not there yet.
Version build_base(const fs::path& source, const build::Request& request) {
  const fs::path folder = fs::is_directory(source) ? source : source.parent_path();
  if (!fs::exists(source)) return {};
  try {
    return build_version(source, request);
  } catch (const Error& error) {
    const bool has_source =
        std::any_of(fs::directory_iterator(folder), fs::directory_iterator(),
                    [](const auto& entry) { return build::is_source_name(entry.path()); });
    if (!has_source && config::find(folder).empty()) return {};
    throw Error(error.code(), fmt::format("at the base: {}", error.what()));
  }
}

/// The options that hold both sides to the base's rules. The first suite for an op wins, so the head's own
/// serve only for ops that neither the base nor kernelgate defines.
std::vector<std::string> rule_options(const Version& base, const Version& head, const fs::path& config) {
  std::vector<std::string> words = {"--config=" + config.string()};
  add_options(words, "--suite", base.suites);
  if (fs::exists(loader::bundled_suites())) words.push_back("--suite=" + loader::bundled_suites().string());
  add_options(words, "--suite", head.suites);
  return words;
}

/// Times both sides if they have a plugin for a device here, and gates all that is in the folder.
gate::Outcome time_and_gate(gate::Experiment experiment, const Version& base, const Version& head,
                            const std::vector<std::string>& rules, const gate::Policy& policy) {
  std::string note = "Nothing was timed: no device here runs both sides, the simulator aside.";
  if (!base.timed_plugins().empty() && !head.timed_plugins().empty()) {
    for (const auto& [words, version] : {std::pair(&experiment.base, &base), {&experiment.head, &head}}) {
      append(*words, rules);
      add_options(*words, "--plugin", version->timed_plugins());
    }
    try {
      return gate::run_ab(experiment, policy);
    } catch (const gate::NothingToTime&) {
      note = "Nothing was timed: the suites have no timed case for this device, or none was selected.";
    }
  }
  gate::Outcome outcome = gate::compare_runs(experiment.folder, policy);
  outcome.notes.push_back(note);
  return outcome;
}

}  // namespace

gate::Outcome run_review(const Review& review) {
  const Revision revision = export_revision(review.ref, review.project, build::cache_folder());
  log_line("pr: building the head");
  const Version head = build_version(review.project, review.request);
  log_line(fmt::format("pr: building the base, {}", revision.commit.substr(0, 12)));
  build::Request base_request = review.request;
  for (std::string& include : base_request.includes) {
    if (fs::exists(revision.counterpart(include))) include = revision.counterpart(include);
  }
  const Version base = build_base(revision.counterpart(review.project), base_request);
  const bool is_new = base.source.empty();

  fs::path config = review.config.empty() ? base.build.config.file : fs::absolute(review.config);
  if (config.empty()) write_file(config = build::cache_folder() / "revisions/no-rules.toml", "");
  gate::Policy policy = review.policy(config::load(config));
  policy.required_archs.clear();
  const std::vector<std::string> rules = rule_options(base, head, config);
  const std::vector<std::string> changes = changed_rules(base, head);

  const auto check_side = [&](const char* side, const Version& version, const build::Request& request) {
    const fs::path out = review.experiment.folder / side;
    fs::create_directories(out);
    if (version.source.empty()) return Checked();
    log_line(fmt::format("pr: checking the {}", side));
    std::vector<std::string> words = build_options(request);
    // Left out where they change nothing, they keep the replay commands free of paths into the cache.
    if (!changes.empty() || !review.config.empty() || head.has_suite_in_plugin) append(words, rules);
    add_options(words, "--filter", policy.filters);
    return check(review, version, words, out);
  };
  const Checked before = check_side("base", base, base_request);
  const Checked after = check_side("head", head, review.request);

  gate::Outcome outcome = time_and_gate(review.experiment, base, head, rules, policy);
  // The gate doubts a comparison with nothing on both sides; here the head's own checks say enough.
  if (outcome.checks_passed > 0) outcome.doubts.clear();
  if (is_new) outcome.notes.emplace_back("The project is not in the base, so it was only checked.");
  compare_builds(base, head, outcome);
  if (!after.trouble.empty()) outcome.errors.push_back(after.trouble);
  for (const std::string& gap : after.gaps) outcome.doubts.push_back(fmt::format("No verdict: {}.", gap));
  append(outcome.notes, revision.notes);
  outcome.to_approve = changes;
  list_changes(before.declarations, after.declarations, outcome.to_approve);
  return outcome;
}

}  // namespace kg::pr
