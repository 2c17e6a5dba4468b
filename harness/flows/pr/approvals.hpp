#pragma once

#include <string>
#include <vector>

#include "flows/pr/version.hpp"
#include "verdict/approval.hpp"

namespace kg::flows {

/// A sentence for each change to what the project is judged by: suites, thresholds, waivers and shapes.
std::vector<std::string> changed_rules(const ProjectVersion& base, const ProjectVersion& head);

/// The project's known failures, exemptions and waivers, and the lines of its source that ROCm rejects.
std::vector<verdict::Concession> concessions_of(const ProjectVersion& version);

/// A sentence for each line that ROCm rejects and that the base does not have.
std::vector<std::string> added_rejected_lines(const ProjectVersion& base, const ProjectVersion& head);

/// "Adds X." for each of `head` that `base` lacks, and "Removes X." for the reverse.
void list_changes(const std::set<std::string>& base, const std::set<std::string>& head,
                  std::vector<std::string>& sentences);

}  // namespace kg::flows
