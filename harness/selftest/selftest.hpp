// Sends the planted bugs and their twins through this program's own check, tune and bench.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "selftest/bugs.hpp"
#include "support/error.hpp"

namespace kg::selftest {

struct Settings {
  std::vector<std::string> backends;  ///< Empty: every usable one.
  std::vector<std::string> devices;
  std::vector<std::string> filters;  ///< Patterns on a bug's name.
  std::int64_t seed = 1;
};

/// What one device made of one bug and its twin.
struct Sighting {
  std::string device;  ///< "sim wave64"
  bool able = false;   ///< The device is certain to show the bug, and did run it.
  bool caught = false;
  std::string check, reason, case_name;
  std::string twin_fault;  ///< Empty if the twin passed.
};

struct Result {
  const Bug* bug;
  std::vector<Sighting> sightings;

  /// The first device that caught it, or null.
  const Sighting* catcher() const;
  /// caught, missed or skipped.
  std::string_view verdict() const;
  std::string reason() const;
  std::string twin_fault() const;
};

struct Findings {
  std::vector<Result> results;
  std::vector<std::string> unavailable;  ///< Each backend that gave no device, and why.
  bool lacks_named_backend = false;

  Exit exit_code() const;
};

Findings run(const Settings& settings);

std::string summary_text(const Findings& findings);
std::string summary_json(const Findings& findings);

}  // namespace kg::selftest
