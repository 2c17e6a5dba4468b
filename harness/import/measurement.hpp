#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kg::import {

/// One time that another tool measured. What its file does not say is empty.
struct Measurement {
  int process = 0;  ///< Files that were joined hold several.
  std::string backend, device, device_id, arch, timer, op, case_name;
  double time_us = 0;
  std::optional<std::int64_t> samples;
};

/// What one file holds.
struct Contents {
  std::string date;  ///< As the file spells it.
  std::vector<Measurement> measurements;
  std::vector<std::string> left_out;  ///< "NAME: why", for each benchmark that gave no time.
};

}  // namespace kg::import
