#include <gtest/gtest.h>

#include "flows/port/state_files.hpp"

namespace kg::flows {
namespace {

TEST(PortFiles, TheFrozenOneOpensWhole) {
  std::vector<std::string> rows;
  for (const KernelStateRow& row : read_latest_states(KERNELGATE_SOURCE_DIR "/tests/fixtures/cost/format1"))
    rows.push_back(fmt::format("{} {} {}:{} {}|{}|{}", row.arch, row.kernel, row.file, row.line, row.state,
                               row.reason, row.flags));
  ASSERT_EQ(rows.size(), 6U);
  EXPECT_EQ(rows[0], "gfx942 gram gram.cu:9 passes||");
  EXPECT_EQ(rows[2],
            "gfx942 sums n.cu:3 blocked|n.cu does not compile: n.cu:2: inline PTX `tanh.approx.f32`|lanes: "
            "n.cu:4: it divides threads into waves of 32");
}

}  // namespace
}  // namespace kg::flows
