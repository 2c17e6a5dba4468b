#include "check/test_adapter.hpp"

#include <gtest/gtest.h>

#include "results/encoding.hpp"

namespace kg::check {
namespace {

class CaseTest : public testing::Test {
 public:
  explicit CaseTest(const TestCase& test) : test_(test) {}

  void TestBody() override {
    const Outcome outcome = test_.outcome();
    std::string reason = outcome.reason();
    results::repair_utf8(reason);
    if (results::is_failure(outcome.status)) {
      ADD_FAILURE_AT(test_.suite.c_str(), -1) << reason;
    } else if (outcome.status != Status::kPass) {
      GTEST_SKIP() << results::to_text(outcome.status) << ": " << reason;
    }
  }

 private:
  const TestCase& test_;
};

}  // namespace

void run_as_tests(const std::vector<TestCase>& cases, const fs::path& junit) {
  // GoogleTest's own variables, which a test driver may have set, must not pick or repeat cases.
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "TEST_PREMATURE_EXIT_FILE"})
    unsetenv(name);
  GTEST_FLAG_SET(filter, "*");
  GTEST_FLAG_SET(repeat, 1);
  GTEST_FLAG_SET(fail_fast, false);
  GTEST_FLAG_SET(break_on_failure, false);
  GTEST_FLAG_SET(throw_on_failure, false);
  GTEST_FLAG_SET(also_run_disabled_tests, true);
  GTEST_FLAG_SET(stack_trace_depth, 0);
  const ScratchFolder scratch;
  const fs::path report = scratch.path() / "junit.xml";
  GTEST_FLAG_SET(output, junit.empty() ? "" : "xml:" + report.string());
  testing::InitGoogleTest();
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());

  for (const TestCase& test : cases) {
    testing::RegisterTest(test.suite.c_str(), test.name.c_str(), nullptr, nullptr, test.suite.c_str(), 0,
                          [&test]() -> testing::Test* { return new CaseTest(test); });
  }
  [[maybe_unused]] const int failed = RUN_ALL_TESTS();  // The outcomes decide the exit code.
  if (!junit.empty()) write_file(junit, read_file(report));
}

}  // namespace kg::check
