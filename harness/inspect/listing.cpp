#include "inspect/listing.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "support/text.hpp"

namespace kg::inspect {
namespace {

/// One instruction that matters to where a kernel gets.
struct FlowStep {
  enum class Kind : std::uint8_t { kStore, kTrap, kBranch, kEnd };

  Kind kind;
  bool is_conditional = false;
  std::string_view target;
};

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

class KernelFlow {
 public:
  void add_line(std::string_view line) {
    if (line.ends_with(':')) labels_[line.substr(0, line.size() - 1)] = steps_.size();
    const bool is_guarded = line.starts_with('@');
    if (is_guarded) line = trim(line.substr(std::min(line.find_first_of(" \t"), line.size())));
    const std::string_view last_word = line.substr(line.find_last_of(" \t") + 1);
    const auto add = [&](FlowStep::Kind kind, bool is_conditional = false) {
      steps_.push_back({kind, is_guarded || is_conditional, last_word});
    };
    using enum FlowStep::Kind;
    // AMD's code takes a function's address before the call, and PTX names it on a line after.
    if (line.find("@rel32@lo") != line.npos) next_call_asserts_ = line.find("__assert_fail") != line.npos;
    if (line.find("__assertfail") != line.npos && !steps_.empty() && !line.starts_with("call"))
      steps_.back().kind = kTrap;
    if (starts_with_any(line, {"call", "s_swappc"}))
      add(next_call_asserts_ || line.find("__assertfail") != line.npos ? kTrap : kStore);
    if (starts_with_any(line, {"trap", "s_trap"})) add(kTrap);
    if (starts_with_any(line, {"ret", "exit", "s_endpgm", "s_setpc"})) add(kEnd);
    if (starts_with_any(line, {"bra", "s_branch", "s_cbranch"})) add(kBranch, line.starts_with("s_cbranch"));
    const bool is_private = starts_with_any(line, {"st.param", "st.local", "st.shared", "atom.shared"});
    if (!is_private && starts_with_any(line, {"st.", "atom.", "red.", "wmma.store", "cp.async.bulk",
                                              "cp.reduce", "global_store", "global_atomic", "flat_store",
                                              "flat_atomic", "buffer_store", "buffer_atomic"}))
      add(kStore);
    uses_matrix_cores_ =
        uses_matrix_cores_ ||
        starts_with_any(line, {"mma.", "wmma.mma", "wgmma.mma", "v_mfma", "v_smfmac", "v_wmma", "v_swmmac"});
  }

  void describe(ListedKernel& kernel) const {
    kernel.uses_matrix_cores = uses_matrix_cores_;
    kernel.stores = std::ranges::count(steps_, FlowStep::Kind::kStore, &FlowStep::kind) > 0;
    std::set<std::pair<std::size_t, bool>> seen;  // A step, and whether a store came before it.
    for (std::vector<std::pair<std::size_t, bool>> pending = {{0, false}}; !pending.empty();) {
      const auto [index, has_stored] = pending.back();
      pending.pop_back();
      if (index >= steps_.size() || !seen.emplace(index, has_stored).second) continue;
      const FlowStep& step = steps_[index];
      const bool stores = step.kind == FlowStep::Kind::kStore;
      if (step.kind == FlowStep::Kind::kEnd && has_stored) {
        kernel.only_traps = false;
        return;
      }
      kernel.only_traps = kernel.only_traps || step.kind == FlowStep::Kind::kTrap;
      if (stores || step.is_conditional) pending.emplace_back(index + 1, has_stored || stores);
      if (step.kind == FlowStep::Kind::kBranch && labels_.contains(step.target))
        pending.emplace_back(labels_.at(step.target), has_stored);
    }
  }

 private:
  std::vector<FlowStep> steps_;
  std::map<std::string_view, std::size_t> labels_;
  bool next_call_asserts_ = false, uses_matrix_cores_ = false;
};

std::string_view without_comment(std::string_view line) {
  return trim(line.substr(0, std::min(line.find(';'), line.find("//"))));
}

/// The name of the function that starts on this line, or nothing.
std::string_view function_started_by(std::string_view line) {
  if (line.starts_with(".type") && line.ends_with(",@function"))
    return trim(line.substr(5, line.find(',') - 5));
  const std::size_t entry = line.find(".entry ");
  if (entry != line.npos) return trim(line.substr(entry + 7, line.find('(') - entry - 7));
  return line.find(".func ") != line.npos ? "(not a kernel)" : "";
}

}  // namespace

std::vector<ListedKernel> kernels_in_listing(std::string_view text) {
  std::map<std::string_view, KernelFlow> flows;
  std::vector<ListedKernel> kernels;
  std::string_view function, described;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = without_comment(text.substr(start, end - start));
    const std::string_view last_word = line.substr(line.find_last_of(" \t") + 1);
    start = end + 1;
    if (const std::string_view name = function_started_by(line); !name.empty()) function = name;
    if (line.starts_with(".amdhsa_kernel ") || line.find(".entry ") != line.npos)
      kernels.push_back({std::string(function)});
    if (line.starts_with(".symbol:")) described = last_word.substr(0, last_word.rfind(".kd"));
    const auto spilling = line.starts_with(".vgpr_spill_count:")
                              ? std::ranges::find(kernels, described, &ListedKernel::symbol)
                              : kernels.end();
    if (spilling != kernels.end()) spilling->spills = parse_integer(last_word).value_or(0);
    flows[function].add_line(line);
  }
  for (ListedKernel& kernel : kernels) flows[kernel.symbol].describe(kernel);
  return kernels;
}

}  // namespace kg::inspect
