// How a program is started on an emulated device.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kg {

/// The variables that give a program that emulated device in place of a GPU, and put `python_path` on
/// Python's path behind our package.
std::map<std::string, std::string> emulated_environment(const std::string& device,
                                                        const std::vector<fs::path>& python_path = {});

}  // namespace kg
