#include "flows/pr/review.hpp"

#include <algorithm>

#include "compile/cache.hpp"
#include "flows/pr/approvals.hpp"
#include "flows/pr/base_paths.hpp"
#include "flows/pr/builds.hpp"
#include "flows/pr/changed_kernels.hpp"
#include "flows/pr/checked_side.hpp"
#include "flows/pr/revision.hpp"
#include "flows/source_build.hpp"
#include "gate/compare.hpp"
#include "loader/locations.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

struct Base {
  ProjectVersion version;  ///< Empty if the project is not there yet, or cannot be read.
  std::string trouble;     ///< Why it cannot be read.
};

Base build_base(const fs::path& source, const compile::BuildRequest& request) {
  if (!fs::exists(source)) return {};
  try {
    return {build_version(source, request)};
  } catch (const Error& error) {
    const fs::path folder = fs::is_directory(source) ? source : source.parent_path();
    const bool has_source =
        std::any_of(fs::directory_iterator(folder), fs::directory_iterator(),
                    [](const auto& entry) { return compile::is_source_name(entry.path()); });
    if (!has_source && config::find(folder).empty()) return {};
    return {.trouble = fmt::format("The base does not build: {}.", error.what())};
  }
}

/// The kernelgate.toml that both sides are judged by.
fs::path rules_file(const ReviewRequest& review, const Base& base, const ProjectVersion& head) {
  if (!review.config.empty()) return fs::absolute(review.config);
  const bool has_no_base = base.version.source.empty();
  fs::path own = review.approved && has_no_base ? head.build.config.file : base.version.build.config.file;
  return own.empty() ? empty_rules_file() : own;
}

/// The working tree's files that the base was compiled with, although it has other versions of them.
std::vector<std::string> borrowed_from_head(const ProjectVersion& base, const Revision& revision) {
  std::set<std::string> sentences;
  for (const compile::Product& product : base.build.products) {
    for (const fs::path file : product.plan.own_files) {
      const fs::path copy = revision.counterpart(file);
      if (!revision.holds(file) || !fs::exists(copy) || read_file(copy) == read_file(file)) continue;
      sentences.insert(fmt::format("The base was compiled with the head's {}.", compile::shown(file)));
    }
  }
  return {sentences.begin(), sentences.end()};
}

/// Lists what the change asks a maintainer to agree to, and holds the verdict back until one has.
void add_approvals(const ReviewRequest& review, const ProjectVersion& base, const ProjectVersion& head,
                   CheckedSide before, CheckedSide after, gate::Comparison& outcome) {
  list_changes(before.declarations, after.declarations, outcome.to_approve);
  append(outcome.to_approve, added_rejected_lines(base, head));
  for (const auto& [op, fingerprint] : after.suite_fingerprints) {
    const auto earlier = before.suite_fingerprints.find(op);
    if (earlier == before.suite_fingerprints.end() || earlier->second == fingerprint) continue;
    outcome.to_approve.push_back(fmt::format("Changes the reference or the cases of {}.", op));
    if (!review.approved) {
      outcome.inconclusive_reasons.push_back(fmt::format(
          "The change edits what {} is judged by, so a maintainer must approve (--approved).", op));
    }
  }
  std::ranges::move(concessions_of(base), std::back_inserter(before.concessions));
  std::ranges::move(concessions_of(head), std::back_inserter(after.concessions));
  const std::optional<std::string> waiting = verdict::needs_approval(before.concessions, after.concessions);
  if (waiting && !review.approved) outcome.inconclusive_reasons.push_back(*waiting);
  if (review.approved) outcome.notes.emplace_back("A maintainer has approved this change.");
}

/// The job with both sides held to the base's rules. The first suite for an op wins, so the head's own serve
/// only for ops that neither the base nor kernelgate defines.
job::JobRequest under_base_rules(job::JobRequest request, const ProjectVersion& base,
                                 const ProjectVersion& head, const config::Config& rules) {
  std::vector<std::string>& suites = request.selection.suites;
  suites.assign(base.suites.begin(), base.suites.end());
  if (fs::exists(loader::bundled_suites())) suites.push_back(loader::bundled_suites());
  suites.insert(suites.end(), head.suites.begin(), head.suites.end());
  request.selection.config = rules;
  return request;
}

TimeOnce timer_of(const ProjectVersion& version, job::JobRequest request) {
  request.selection.plugins = version.timed_plugins;
  add_python_suites(version.build.python_files, request.selection);
  return bench_once(request);
}

/// Times both sides if they have a plugin for a device here, and gates all that is in the folder.
gate::Comparison time_and_gate(Experiment experiment, const ProjectVersion& base, const ProjectVersion& head,
                               const job::JobRequest& request, const gate::Policy& policy) {
  std::string note =
      "Nothing was timed: no device here runs both sides, the simulator and the emulator aside.";
  if (!base.timed_plugins.empty() && !head.timed_plugins.empty()) {
    experiment.base = timer_of(base, request);
    experiment.head = timer_of(head, request);
    try {
      return run_ab(experiment, policy);
    } catch (const NothingToTime&) {
      note = "Nothing was timed: the suites have no timed case for this device, or none was selected.";
    }
  }
  gate::Comparison outcome = compare_runs(experiment.folder, policy);
  outcome.notes.push_back(note);
  return outcome;
}

}  // namespace

gate::Comparison run_review(const ReviewRequest& review) {
  const Revision revision = export_revision(review.ref, review.project, compile::cache_folder());
  log_line("pr: building the head");
  compile::BuildRequest head_request = review.request;
  head_request.head_tree = head_request.own_tree = revision.repository;
  const ProjectVersion head = build_version(review.project, head_request);
  log_line(fmt::format("pr: building the base, {}", revision.commit.substr(0, 12)));
  redirect_absolute_paths(revision);
  const compile::BuildRequest base_request = request_for_base(head_request, revision);
  std::optional<BaseEnvironment> base_environment(std::in_place, revision);
  const Base built = build_base(revision.counterpart(review.project), base_request);
  const ProjectVersion& base = built.version;

  const fs::path config = rules_file(review, built, head);
  job::JobRequest ruled = under_base_rules(review.job, base, head, config::load(config));
  gate::Policy policy = review.policy(ruled.selection.config);
  policy.required_archs.clear();
  policy.head_level = Level::kUnstated;
  policy.needs_base = false;  // A new kernel has only its own checks.
  if (review.approved) std::ranges::copy(head.build.config.exemptions, std::back_inserter(policy.exemptions));
  const std::vector<std::string> changes = changed_rules(base, head);

  const ChangedKernels kernels(revision, review.project, base, head);
  const bool picks_its_own = review.checks_all || !policy.filters.empty() || !review.config.empty();
  if (!picks_its_own) ruled.selection.left_out = kernels.identical_bindings();
  const std::set<std::string>& identical = ruled.selection.left_out;

  const auto check = [&](const char* side, const ProjectVersion& version, compile::BuildRequest sources,
                         const library::SourceIndex& index) {
    const fs::path out = review.experiment.folder / side;
    fs::create_directories(out);
    if (version.source.empty()) return CheckedSide();
    log_line(fmt::format("pr: checking the {}", side));
    // Left out where they change nothing, the rules keep the replay commands free of paths into the cache.
    const bool needs_rules = !changes.empty() || !review.config.empty() || head.has_suite_in_plugin;
    job::JobRequest request = needs_rules ? ruled : review.job;
    request.out = out;
    request.selection.filters = policy.filters;
    request.selection.left_out = identical;
    // A replay command must not take the source for an option.
    sources.sources = {version.source.string().starts_with('-') ? "." / version.source : version.source};
    if (needs_rules) sources.config = config;
    add_sources(sources, request);
    return check_side(request, index);
  };
  const CheckedSide before = check("base", base, base_request, kernels.base_index());
  base_environment.reset();
  const CheckedSide after = check("head", head, head_request, kernels.head_index());

  gate::Comparison outcome = time_and_gate(review.experiment, base, head, ruled, policy);
  if (base.source.empty() && built.trouble.empty())
    outcome.notes.emplace_back("The project is not in the base, so it was only checked.");
  compare_builds(base, head, outcome);
  kernels.judge(after.runs, policy.exemptions, outcome);
  if (!identical.empty())
    outcome.notes.push_back(fmt::format("Left out {} that the change cannot affect; --all checks those too.",
                                        counted(std::ssize(identical), "bound kernel")));
  if (after.is_broken) outcome.errors.push_back(after.trouble);
  for (const std::string& gap : after.untested) {
    if (std::ranges::count(outcome.inconclusive_reasons, gap + '.') == 0)
      outcome.inconclusive_reasons.push_back(gap + '.');
  }
  append(outcome.inconclusive_reasons, revision.missing);
  append(outcome.inconclusive_reasons, borrowed_from_head(base, revision));

  std::vector<std::string> no_base = unbuilt_in_base(base, head);
  if (!built.trouble.empty()) no_base.push_back(built.trouble);
  if (!before.trouble.empty())
    no_base.push_back(fmt::format("The base could not be checked: {}.", before.trouble));
  for (std::string& sentence : no_base) {
    if (!review.approved)
      sentence += " Lost coverage cannot be ruled out, so a maintainer must approve (--approved).";
    (review.approved ? outcome.notes : outcome.inconclusive_reasons).push_back(sentence);
  }
  outcome.to_approve = changes;
  add_approvals(review, base, head, before, after, outcome);
  return outcome;
}

}  // namespace kg::flows
