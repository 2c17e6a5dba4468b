#include <gtest/gtest.h>

#include "made_up.hpp"

namespace kg::gate::made_up {
namespace {

/// `row` is "backend,device,arch,variant,case,status,cause".
std::string checked_on(int night, const std::string& row) {
  return fmt::format(
      "run,date,commit,op,level,backend,device,arch,variant,case,status,cause\nr{0},{1},c{0},op,quick,{2}\n",
      night, results::date_text(1'700'000'000 + 86'400 * night), row);
}

std::string compiled_for_gfx942(int night) {
  return checked_on(night, "hip,,gfx942,v,compile,compiled_only,");
}

std::string emulated_as(int night, const std::string& arch, const std::string& rest = "v,n=1,pass,") {
  return checked_on(night, fmt::format("emu,emu-{0},emu-{0},{1}", arch, rest));
}

TEST(Emulated, APassCoversWhatWasOnlyCompiledForThatArch) {
  const std::string base = compiled_for_gfx942(0);
  EXPECT_EQ(gate(base, emulated_as(1, "gfx942")).exit(), Exit::kPassed);
  EXPECT_EQ(gate(base, emulated_as(1, "gfx950")).exit(), Exit::kFailed);
  EXPECT_EQ(gate(base, emulated_as(1, "gfx942", "other,n=1,pass,")).exit(), Exit::kFailed);
  EXPECT_EQ(gate(base, emulated_as(1, "gfx942", "v,n=1,unsupported,declared")).exit(), Exit::kFailed);
  EXPECT_EQ(gate(emulated_as(0, "gfx942"), compiled_for_gfx942(1)).exit(), Exit::kFailed);
}

TEST(Emulated, ItNeverCountsAsTheHardware) {
  const std::string head = emulated_as(1, "gfx942");
  EXPECT_EQ(gate(checked_on(0, "hip,MI300X,gfx942,v,n=1,pass,"), head).exit(), Exit::kFailed);
  const auto requiring = [&](const char* arch) {
    return gate(head, head, {.required_archs = {arch}, .now = 1'700'090'000}).exit();
  };
  EXPECT_EQ(requiring("gfx942"), Exit::kFailed);
  EXPECT_EQ(requiring("emu-gfx942"), Exit::kPassed);
}

TEST(Emulated, ItCoversOnlyWhatTheSimulatorLeftToIt) {
  const std::string base = checked_on(0, "sim,wave64,wave64,v@amd,n=1,pass,");
  const std::string passed = emulated_as(1, "gfx942");
  for (const std::string left : {"n=1,unsupported,emulated", "compile,skipped,emulated"}) {
    const std::string simulated = checked_on(1, "sim,wave64,wave64,v@amd," + left);
    EXPECT_EQ(gate(base, simulated + passed).exit(), Exit::kPassed) << left;
    EXPECT_EQ(gate(base, simulated + emulated_as(1, "gfx942", "v,n=2,pass,")).exit(), Exit::kFailed) << left;
  }
  EXPECT_EQ(gate(base, passed).exit(), Exit::kFailed);
  EXPECT_EQ(gate(base, passed + checked_on(1, "sim,wave64,wave64,v@amd,n=1,unsupported,refused")).exit(),
            Exit::kFailed);
}

TEST(Emulated, TheNightsNoLongerExpectAnArchThatWasOnlyCompiled) {
  const auto with_simulator = [](int night, const std::string& rows) {
    return rows + checked_on(night, "sim,wave64,wave64,v@amd,n=1,pass,");
  };
  const std::string before = with_simulator(0, compiled_for_gfx942(0));
  const Policy policy{.now = 1'700'090'000};
  EXPECT_EQ(gate_latest(load(before + with_simulator(1, emulated_as(1, "gfx942"))), policy).exit(),
            Exit::kPassed);
  EXPECT_EQ(gate_latest(load(before + with_simulator(1, emulated_as(1, "gfx950"))), policy).exit(),
            Exit::kNoVerdict);
}

}  // namespace
}  // namespace kg::gate::made_up
