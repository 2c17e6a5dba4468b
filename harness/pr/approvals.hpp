#pragma once

#include <string>
#include <vector>

#include "pr/version.hpp"

namespace kg::pr {

/// A sentence for each change to what the project is judged by: suites, thresholds, waivers and shapes.
std::vector<std::string> changed_rules(const Version& base, const Version& head);

/// "Adds X." for each of `head` that `base` lacks, and "Removes X." for the reverse.
void list_changes(const std::set<std::string>& base, const std::set<std::string>& head,
                  std::vector<std::string>& sentences);

}  // namespace kg::pr
