#pragma once

#include "job/export_checks.hpp"

namespace kg::render {

/// A Python module that gives Triton's `autotune` the choices which may serve any shape.
std::string triton_configs(const std::vector<job::CheckedChoice>& choices);

}  // namespace kg::render
