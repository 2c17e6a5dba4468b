#pragma once

#include "flows/port/port.hpp"
#include "gate/outcome.hpp"

namespace kg::render {

std::string summary_text(const flows::PortResults& port);
std::string summary_json(const flows::PortResults& port);
/// Their paths are from the project's folder.
std::vector<gate::Annotation> annotations_of(const flows::PortResults& port);

}  // namespace kg::render
