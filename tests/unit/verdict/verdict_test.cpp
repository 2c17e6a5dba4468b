#include "verdict/verdict.hpp"

#include <gtest/gtest.h>

#include "verdict/approval.hpp"
#include "verdict/caveats.hpp"
#include "verdict/kernel_coverage.hpp"
#include "verdict/unrun_cases.hpp"

namespace kg::verdict {
namespace {

using results::CaveatKind;
using results::SkipCause;
using results::Status;

TEST(Decide, AFailureOutranksWhatWasNotTested) {
  EXPECT_EQ(decide(false, {}), Exit::kPassed);
  EXPECT_EQ(decide(false, {"rope"}), Exit::kNoVerdict);
  EXPECT_EQ(decide(true, {"rope"}), Exit::kFailed);
}

CaseFacts passed(std::vector<std::string> sizes) {
  return {.evidence = true, .sizes_above_one = std::move(sizes)};
}

CaseFacts left_out(SkipCause cause, std::vector<std::string> sizes) {
  return {
      .status = Status::kUnsupported, .cause = cause, .reason = "why", .sizes_above_one = std::move(sizes)};
}

bool is_enough(const std::vector<CaseFacts>& cases) {
  KernelCoverage coverage;
  for (const CaseFacts& facts : cases) coverage.add(facts);
  return !coverage.shortfall();
}

TEST(KernelCoverage, ARefusalIsALimitIfEachSizeRanAboveOne) {
  const CaseFacts refused = left_out(SkipCause::kRefused, {"rows", "cols"});
  EXPECT_TRUE(is_enough({passed({"rows"}), passed({"cols"}), refused}));
  EXPECT_FALSE(is_enough({passed({"rows"}), refused}));
  EXPECT_TRUE(is_enough({passed({"rows"}), left_out(SkipCause::kDeclared, {"rows", "cols"})}));
}

TEST(KernelCoverage, EmptyCasesAndThoseWithNoEvidenceDoNotCount) {
  const CaseFacts refused = left_out(SkipCause::kRefused, {"cols"});
  EXPECT_FALSE(is_enough({passed({}), refused, {.has_elements = false, .sizes_above_one = {"cols"}}}));
  EXPECT_FALSE(is_enough({passed({}), refused, left_out(SkipCause::kNoEvidence, {"cols"})}));
  EXPECT_TRUE(is_enough({passed({}), left_out(SkipCause::kNoEvidence, {"cols"})}));
  EXPECT_FALSE(is_enough({{.evidence = false}}));
}

CaseRow row(const char* backend, const char* arch, const char* variant, SkipCause cause = SkipCause::kNone) {
  return {.series = {.backend = backend, .arch = arch, .op = "op", .variant = variant, .case_name = "n=9"},
          .status = cause == SkipCause::kNone ? Status::kPass : Status::kUnsupported,
          .cause = cause,
          .reason = "inline PTX"};
}

bool is_covered(const CaseRow& unable, const CaseRow& other) {
  return find_unrun_cases({unable, other}, {}).untested.empty();
}

TEST(UnrunCases, OnlyARealDeviceOfTheSameVendorStandsIn) {
  const CaseRow cuda = row("sim", "wave32", "v@cuda", SkipCause::kUnable);
  const CaseRow amd = row("sim", "wave64", "v@amd", SkipCause::kUnable);
  EXPECT_TRUE(is_covered(cuda, row("cuda", "sm_90", "v")));
  EXPECT_TRUE(is_covered(amd, row("hip", "gfx942", "v")));
  EXPECT_FALSE(is_covered(amd, row("cuda", "sm_90", "v")));
  EXPECT_FALSE(is_covered(amd, row("hip", "sm_90", "v")));
  EXPECT_FALSE(is_covered(amd, row("sim", "wave32", "v@amd")));
  EXPECT_FALSE(is_covered(cuda, row("cpu", "x86_64", "v")));
  EXPECT_FALSE(is_covered(cuda, row("cuda", "sm_90", "another")));
  EXPECT_FALSE(is_covered(cuda, row("cuda", "sm_90", "v", SkipCause::kRefused)));
}

TEST(UnrunCases, TheEmulatorStandsInOnlyForTheSimulatorsAmdBranch) {
  const CaseRow emulated = row("emu", "emu-gfx942", "v");
  EXPECT_TRUE(is_covered(row("sim", "wave64", "v@amd", SkipCause::kUnable), emulated));
  EXPECT_FALSE(is_covered(row("sim", "wave32", "v@cuda", SkipCause::kUnable), emulated));
  EXPECT_FALSE(is_covered(row("hip", "gfx942", "v", SkipCause::kUnable), emulated));
  EXPECT_FALSE(is_covered(row("emu", "emu-gfx1100", "v", SkipCause::kUnable), emulated));
}

TEST(UnrunCases, OnlyACardOfItsArchStandsInForTheEmulator) {
  const CaseRow unable = row("emu", "emu-gfx942", "v", SkipCause::kUnable);
  EXPECT_TRUE(is_covered(unable, row("hip", "gfx942", "v")));
  EXPECT_FALSE(is_covered(unable, row("hip", "gfx90a", "v")));
  EXPECT_FALSE(is_covered(unable, row("sim", "wave64", "v@amd")));
}

TEST(UnrunCases, AnExemptionBecomesACaveat) {
  const config::Exemption exemption{{"op", "*", "sim", "wave64", "*", "needs a card"}};
  const UnrunCases found = find_unrun_cases(
      {row("sim", "wave32", "v@cuda", SkipCause::kUnable), row("sim", "wave64", "v@amd", SkipCause::kUnable)},
      {exemption});
  EXPECT_EQ(found.untested, std::vector<std::string>{
                                "op [v] on sim wave32: kernelgate could not run 1 case, 'n=9' (inline PTX)"});
  ASSERT_EQ(found.exempted.size(), 1U);
  EXPECT_EQ(found.exempted[0].row, 1U);
  EXPECT_EQ(found.exempted[0].caveat.text, "op/* on sim wave64 (needs a card)");
}

TEST(Approval, OnlyAWeakerConcessionWaits) {
  const std::vector<Concession> base = {{CaveatKind::kLooserBound, "factor", 4}};
  EXPECT_FALSE(needs_approval(base, {}));
  EXPECT_FALSE(needs_approval(base, {{CaveatKind::kLooserBound, "factor", 2}}));
  EXPECT_TRUE(needs_approval(base, {{CaveatKind::kLooserBound, "factor", 8}}));
  EXPECT_TRUE(needs_approval(base, {{CaveatKind::kWaiver, "race on y", 1}}));
}

TEST(Caveats, SurviveTheirCellAndAreSaidOnce) {
  const std::vector<results::Caveat> caveats = {{CaveatKind::kWaiver, "waives race: two\nlines"}};
  const std::vector<results::Caveat> read =
      results::parse_caveats(results::caveat_cell(caveats) + "\nmy note");
  EXPECT_EQ(read, (std::vector<results::Caveat>{{CaveatKind::kWaiver, "waives race: two lines"},
                                                {CaveatKind::kOther, "my note"}}));
  CaveatCollector collector;
  collector.add(row("sim", "wave32", "v@cuda").series, read[0]);
  collector.add(row("sim", "wave64", "v@amd").series, read[0]);
  ASSERT_EQ(collector.caveats().size(), 1U);
  EXPECT_EQ(collector.caveats()[0].sentence(),
            "Waiver, for op [v] on sim wave32, sim wave64: waives race: two lines");
}

}  // namespace
}  // namespace kg::verdict
