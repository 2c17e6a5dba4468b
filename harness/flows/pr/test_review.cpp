#include "flows/pr/test_review.hpp"

#include <algorithm>

#include "compile/cache.hpp"
#include "flows/exec/exec.hpp"
#include "flows/pr/approvals.hpp"
#include "flows/pr/changed_kernels.hpp"
#include "flows/pr/revision.hpp"
#include "support/emulation.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

/// Each line of Python that is not indented, with the indented ones below it.
std::vector<std::string> top_level_blocks(const fs::path& file) {
  std::vector<std::string> blocks(1);
  for (const std::string& line : split(read_file(file), '\n')) {
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent == line.npos || line[indent] == '#') continue;
    if (indent == 0) blocks.emplace_back();
    blocks.back() += line.substr(0, line.find_last_not_of(" \t\r") + 1) + '\n';
  }
  return blocks;
}

/// To add a test asks nothing of a maintainer. Any other edit may weaken one.
bool only_adds_blocks(const fs::path& before, const fs::path& after) {
  const std::vector<std::string> blocks = top_level_blocks(after);
  auto next = blocks.begin();
  for (const std::string& block : top_level_blocks(before)) {
    next = std::find(next, blocks.end(), block);
    if (next == blocks.end()) return false;
    ++next;
  }
  return true;
}

void add_edited_tests(const ExecResults& base, const Revision& revision, std::set<std::string>& sentences) {
  for (const std::string& before : base.program.test_files) {
    const fs::path name = fs::relative(before, revision.copy), after = revision.repository / name;
    if (name.empty() || *name.begin() == "..") continue;
    if (!fs::is_regular_file(after) || !only_adds_blocks(before, after))
      sentences.insert(fmt::format("Changes or removes lines of the tests in {}.", name.string()));
  }
}

std::vector<std::string> archs_of(const ReviewRequest& review, const config::Config& rules) {
  if (!review.request.archs.empty()) return review.request.archs;
  if (!rules.common.archs.empty()) return rules.common.archs;
  return {default_emulated_archs(Backend::kHip).front(), default_emulated_archs(Backend::kCuda).front()};
}

}  // namespace

gate::Comparison run_test_review(const ReviewRequest& review, const std::vector<std::string>& arguments) {
  if (!fs::is_directory(review.project)) throw bad_input("{} is not a folder", review.project.string());
  const Revision revision = export_revision(review.ref, review.project, compile::cache_folder());
  const fs::path head_folder = fs::canonical(review.project),
                 base_folder = revision.counterpart(review.project);
  ProjectVersion base, head;
  if (fs::exists(base_folder)) base.build.config = config::load_for("", base_folder);
  head.build.config = config::load_for("", head_folder);

  config::Config rules = review.config.empty() ? base.build.config : config::load(review.config);
  if (review.approved) {
    std::ranges::copy(head.build.config.exemptions, std::back_inserter(rules.exemptions));
    std::ranges::copy(head.build.config.waivers, std::back_inserter(rules.waivers));
  }
  const ChangedKernels kernels(revision, review.project, base, head);
  std::vector<KernelRun> runs;
  std::set<std::string> edits;
  std::vector<std::string> untested = revision.missing;
  const auto run = [&](const char* side, ExecRequest request) {
    request.out = review.experiment.folder / side;
    request.config = rules;
    log_line(fmt::format("pr: testing the {} on {}", side, request.device));
    return run_exec(request);
  };
  fs::create_directories(review.experiment.folder / "base");
  for (const std::string& arch : archs_of(review, rules)) {
    if (fs::exists(base_folder)) {
      ExecRequest request = pytest_in(base_folder, arch, arguments);
      request.environment = {{"KERNELGATE_HEAD", head_folder}};
      const ExecResults before = run("base", request);
      add_edited_tests(before, revision, edits);
      for (const std::string& reason : before.program.outside_tests.untested())
        if (!review.approved)
          untested.push_back(fmt::format(
              "The base could not be tested, so a maintainer must approve (--approved): {}.", reason));
    }
    // A failure that the base has too is not held against the change, but pytest must have got as far as the
    // tests.
    const ExecResults after = run("head", pytest_in(head_folder, arch, arguments));
    std::ranges::move(kernel_runs(kernels.head_index(), after), std::back_inserter(runs));
    if (after.command_failed())
      untested.push_back(fmt::format("On {}, {}.", after.device, after.command_ending()));
  }

  gate::Policy policy = review.policy(rules);
  policy.required_archs.clear();
  policy.head_level = Level::kUnstated;
  policy.needs_base = false;
  gate::Comparison outcome = compare_runs(review.experiment.folder, policy);
  kernels.judge(runs, policy.exemptions, outcome);
  outcome.to_approve = changed_rules(base, head);
  outcome.to_approve.insert(outcome.to_approve.end(), edits.begin(), edits.end());
  const std::optional<std::string> waiting =
      verdict::needs_approval(concessions_of(base), concessions_of(head));
  if (review.approved) {
    outcome.notes.emplace_back("A maintainer has approved this change.");
  } else if (waiting || !edits.empty()) {
    untested.push_back(
        waiting.value_or("The change edits its own tests, so a maintainer must approve (--approved)."));
  }
  outcome.inconclusive_reasons.insert(outcome.inconclusive_reasons.end(), untested.begin(), untested.end());
  return outcome;
}

}  // namespace kg::flows
