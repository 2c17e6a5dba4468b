// Cases as GoogleTest tests. The only file that knows GoogleTest.
#pragma once

#include <functional>
#include <vector>

#include "check/outcome.hpp"
#include "support/files.hpp"

namespace kg::check {

struct TestCase {
  std::string suite, name;
  /// Waits for the case to be decided.
  std::function<Outcome()> outcome;
};

/// Runs them, grouped by suite, and writes a JUnit report unless `junit` is empty. Once per process.
void run_as_tests(const std::vector<TestCase>& cases, const fs::path& junit);

}  // namespace kg::check
