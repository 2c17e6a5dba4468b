#include <gtest/gtest.h>

#include <kernelgate/gpu/archs.hpp>

namespace kg::detail {
namespace {

TEST(Archs, NvidiaCodeRunsOnLaterArchsUnlessItIsSpecific) {
  EXPECT_TRUE(any_runs_on("sm_80|sm_90", "sm_86"));
  EXPECT_TRUE(any_runs_on("sm_80|sm_90", "sm_120"));
  EXPECT_FALSE(any_runs_on("sm_80|sm_90", "sm_75"));
  EXPECT_FALSE(any_runs_on("sm_100", "sm_90"));
  EXPECT_TRUE(any_runs_on("sm_90a", "sm_90"));
  EXPECT_FALSE(any_runs_on("sm_90a", "sm_100"));
}

TEST(Archs, AmdCodeRunsOnItsOwnArchOrFamily) {
  EXPECT_TRUE(any_runs_on("gfx90a|gfx942:sramecc+:xnack-", "gfx942"));
  EXPECT_FALSE(any_runs_on("gfx90a|gfx1100", "gfx1101"));
  EXPECT_TRUE(any_runs_on("gfx11-generic", "gfx1101"));
  EXPECT_FALSE(any_runs_on("gfx11-generic", "gfx1201"));
  EXPECT_FALSE(any_runs_on("gfx942", "sm_90"));
}

}  // namespace
}  // namespace kg::detail
