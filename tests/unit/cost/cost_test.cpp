#include <gtest/gtest.h>

#include "cost/dearer_lines.hpp"
#include "cost/estimate.hpp"
#include "cost/files.hpp"
#include "support/error.hpp"

namespace kg::cost {
namespace {

const fs::path kFrozenCosts = fs::path(KERNELGATE_SOURCE_DIR) / "tests/fixtures/cost/format1";

CaseCost estimate_of(int kind, double count, std::int64_t blocks = 30'400) {
  CountedLine line{"k.cu:1"};
  line.counts[kind] = count;
  return estimate_cost({.arch = "emu-gfx942"},
                       {.bytes = 1e8, .launches = {{"k", blocks, 4, 2432, 4, 64, {line}}}});
}

TEST(Estimate, TheLargestPartIsTheLimit) {
  const CaseCost idle = estimate_of(KG_COUNT_VECTOR, 0);
  EXPECT_EQ(idle.limit, "memory");
  // 100 MB at 5.3 TB/s and 2.1 GHz.
  EXPECT_NEAR(idle.estimate * idle.roofline_pct / 100, 39'623, 5);
  EXPECT_EQ(estimate_of(KG_COUNT_VECTOR, 1e8).limit, "vector");
  EXPECT_EQ(estimate_of(KG_COUNT_VECTOR, 1e8).occupancy_pct, 100);
  EXPECT_EQ(estimate_of(KG_COUNT_TRANSACTIONS, 1e8).limit, "cache");
  EXPECT_EQ(estimate_of(KG_COUNT_SHARED_PASSES, 1e8).limit, "shared");
  EXPECT_EQ(estimate_of(KG_COUNT_MATRIX_CYCLES, 1e8).limit, "matrix");
}

TEST(Estimate, AGridOfFewBlocksLeavesProcessorsIdle) {
  const double ratio = estimate_of(KG_COUNT_SHARED_PASSES, 1e9, 152).estimate /
                       estimate_of(KG_COUNT_SHARED_PASSES, 1e9, 304).estimate;
  EXPECT_NEAR(ratio, 2, 0.01);
}

TEST(CostFiles, TheFrozenOnesOpenWhole) {
  std::vector<CaseCost> costs = read_costs(kFrozenCosts);
  ASSERT_EQ(costs.size(), 4U);
  for (CaseCost& cost : costs) cost.lines = lines_of(cost);
  const ScratchFolder scratch;
  for (const fs::path& written : publish_costs(scratch.path(), costs)) {
    const std::string name = written.filename();
    EXPECT_EQ(read_file(written), read_file(kFrozenCosts / (name.substr(0, name.find('-')) +
                                                            "-20270101T050038349-7bbd77233395.csv")));
  }
}

TEST(CostFiles, ARowWithNoEstimateIsNamed) {
  const ScratchFolder scratch;
  write_file(scratch.path() / "cost-20270101T050038349-7bbd77233395.csv",
             "run,arch,op,case,estimate_cycles\nr,emu-gfx942,a,n=1,5\nr,emu-gfx942,a,n=2,\n");
  try {
    read_costs(scratch.path());
    FAIL();
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("line 3"), std::string::npos) << error.what();
  }
}

}  // namespace
}  // namespace kg::cost
