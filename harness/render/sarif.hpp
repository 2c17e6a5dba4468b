#pragma once

#include "gate/outcome.hpp"

namespace kg::render {

/// SARIF 2.1.0, from which a code host annotates the lines.
std::string to_sarif(const std::vector<gate::Annotation>& annotations);

}  // namespace kg::render
