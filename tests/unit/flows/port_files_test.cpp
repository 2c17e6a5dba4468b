#include <gtest/gtest.h>

#include "flows/port/state_files.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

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

std::string state_read_from(const std::string& cell) try {
  const ScratchFolder folder;
  write_file(folder.path() / "port-20270101T050038354-81422c760562.csv",
             "arch,kernel,file,state\ngfx942,gram,gram.cu," + cell);
  return read_latest_states(folder.path()).at(0).state;
} catch (const Error& error) {
  return error.what();
}

TEST(PortFiles, AStateMayBeInCapitals) { EXPECT_EQ(state_read_from("FAILS"), "fails"); }

TEST(PortFiles, AnUnknownStateIsNamed) {
  EXPECT_TRUE(state_read_from("failed").ends_with(
      "line 2, column state: 'failed' is not blocked, compiles, passes or fails"));
}

}  // namespace
}  // namespace kg::flows
