#pragma once

#include <string>

#include "gate/outcome.hpp"

/// Phrases that the terminal, Markdown and JUnit outputs share.
namespace kg::gate {

/// "+2.1%" for a ratio of 1.021.
std::string percent_change(double ratio);

/// "op/case [variant]".
std::string case_title(const results::Series& series);

/// "cuda sm_90 (NVIDIA H100), graph".
std::string place_and_timer(const results::Series& series);

/// The cells of a case's row. Those that do not apply are empty.
struct CaseCells {
  std::string verdict, name, place, base_us, head_us, ratio, interval, remark;
};
CaseCells cells_of(const Comparison& outcome, const CaseComparison& result);

/// "new", "already there" or "fixed", and whether it was accepted.
std::string state_of(const Finding& finding);

std::vector<std::string> caveat_sentences(const Comparison& outcome);

/// A sentence for each kernel and arch whose estimate rose or that has new waste, about its dearest case.
std::vector<std::string> cost_sentences(const Comparison& outcome);

/// "87 kernels agree, 3 differ, 13 are blocked." It is empty if the comparison lists no kernels.
std::string kernel_tally(const Comparison& outcome);

/// A sentence for each kernel that differs, and for each line that blocks some.
std::vector<std::string> kernel_sentences(const Comparison& outcome);

}  // namespace kg::gate
