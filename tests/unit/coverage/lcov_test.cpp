#include "coverage/lcov.hpp"

#include <gtest/gtest.h>

#include "support/error.hpp"

namespace kg::coverage {
namespace {

const fs::path kFrozen = fs::path(KERNELGATE_SOURCE_DIR) / "tests/fixtures/coverage/format1.info";

TEST(Lcov, TheFrozenFileOpensWhole) {
  const SourceCoverage read = read_lcov(kFrozen);
  EXPECT_EQ(to_lcov(read), read_file(kFrozen));
  EXPECT_EQ(read.shares(), "40% of 5 lines, 33.3% of 3 branches, 1 of 2 functions ran");
  EXPECT_EQ(read.never_ran(),
            (std::vector<std::string>{"norm.cu:7-9, 14", "norm<float, 8>", "a branch of norm.cu:5"}));
  EXPECT_EQ(read.never_ran(1), (std::vector<std::string>{"norm.cu:7-9, 14", "and 2 more"}));
}

TEST(Lcov, ADamagedEntryIsNamedByItsLine) {
  const ScratchFolder scratch;
  write_file(scratch.path() / "a.info", "SF:a.cu\r\nDA:1,1\r\nDA:two,1\r\n");
  try {
    read_lcov(scratch.path() / "a.info");
    FAIL();
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("line 3: 'DA:two,1'"), std::string::npos);
  }
}

TEST(SourceCoverage, OnlyOneVersionOfAFileAddsUp) {
  SourceCoverage all{{{"a.cu", {.lines = {{1, true}, {2, false}}, .digest = "old"}}}};
  all.add({{{"a.cu", {.lines = {{1, false}, {2, true}}, .digest = "old"}}}});
  EXPECT_EQ(all.shares(), "100% of 2 lines ran");
  all.add({{{"a.cu", {.lines = {{1, false}}, .digest = "new"}}}});
  EXPECT_EQ(all.shares(), "0% of 1 line ran");
}

}  // namespace
}  // namespace kg::coverage
