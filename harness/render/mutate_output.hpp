#pragma once

#include "flows/mutate.hpp"

namespace kg::render {

std::string summary_text(const flows::MutateResults& results);
std::string summary_json(const flows::MutateResults& results, Exit code);

}  // namespace kg::render
