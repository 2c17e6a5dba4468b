#pragma once

#include "flows/exec/exec.hpp"

namespace kg::render {

std::string summary_text(const flows::ExecResults& found);
std::string summary_json(const flows::ExecResults& found);

}  // namespace kg::render
