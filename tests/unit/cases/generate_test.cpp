#include "cases/generate.hpp"

#include <gtest/gtest.h>

#include <kernelgate/suite.hpp>
#include <set>

#include "cases/problem.hpp"

namespace kg::cases {
namespace {

void describe_mix(const kg::Case& c, kg::Problem& p) {
  const kg::Problem::Shape shape = {c.size("rows"), c.size("heads"), c.size("cols")};
  if (c.flag("pairs") && c.size("cols") % 2 != 0) throw Unsupported("pairs need an even width");
  p.input("a", c.dtype(), shape).values(kFiniteValues | KG_VALUES_CODES);
  if (c.flag("second")) p.input("b", c.dtype(), shape).may_fuse("a");
  p.output("y", c.dtype(), shape).may_alias("a").may_alias("b");
  p.reference(0, [](Check&, std::int64_t) {});
}

KG_SUITE("mix", "", describe_mix)
    .floats()
    .count("rows")
    .count("heads", {.least = 1, .typical = 2})
    .width("cols")
    .flag("second")
    .flag("pairs")
    .option("style", {"p", "q", "r"});

void describe_total(const kg::Case& c, kg::Problem& p) {
  p.input("x", c.dtype(), {c.size("n")}).values(KG_VALUES_EXACT);
  p.output("y", c.dtype(), {1});
  p.reference(1, [](Check&, std::int64_t) {});
}

KG_SUITE("total", "", describe_total).floats().width("n");

void describe_table(const kg::Case& c, kg::Problem& p) {
  p.input("x", c.dtype(), {c.size("rows"), c.size("cols")});
  p.output("y", c.dtype(), {c.size("rows")});
  p.reference(c.size("rows"), [](Check&, std::int64_t) {});
}

Suite& table(const char* op) {
  return Suite::add(op, "", describe_table).floats().count("rows", {.most = 4096}).width("cols").flag("mean");
}

[[maybe_unused]] const Suite& kTable = table("table");
[[maybe_unused]] const Suite& kListed =
    table("listed").quick({"rows=11 cols=1111"}).full({"rows=12 cols=1111"});

const loader::Suite& suite_at(std::size_t index) {
  static const loader::Plugin loaded = loader::read_plugin(kernelgate_plugin(), "");
  return loaded.suites.at(index);
}

const loader::Suite& mix() { return suite_at(0); }

/// Whether some case has all of the words.
bool any_has(const std::vector<Case>& cases, const std::vector<std::string>& words) {
  return std::any_of(cases.begin(), cases.end(), [&](const Case& c) {
    const std::string name = " " + c.name() + " ";
    return std::all_of(words.begin(), words.end(),
                       [&](const std::string& word) { return name.find(" " + word) != name.npos; });
  });
}

TEST(Generate, QuickHasEachKindOfShapeForEachDtype) {
  const std::vector<Case> cases = generate(mix(), Level::kQuick);
  for (const char* dtype : {"dtype=f32", "dtype=f16", "dtype=bf16"}) {
    for (const char* kind : {"rows=0 ", "rows=33 ", "pad=", "values=large", "values=tiny"}) {
      EXPECT_TRUE(any_has(cases, {dtype, kind})) << dtype << ' ' << kind;
    }
  }
  for (const char* word :
       {"rows=65537 ", "heads=65537 ", "cols=65537 ", "cols=0 ", "cols=63 ", "cols=65 ", "offset=a:1 ",
        "offset=b:1 ", "offset=y:1 ", "alias=y:a ", "alias=y:b ", "fused=b:a "}) {
    EXPECT_TRUE(any_has(cases, {word})) << word;
  }
  EXPECT_LT(cases.size(), 120U);
}

TEST(Generate, OptionsMeetLayoutsAndEachOther) {
  const std::vector<Case> cases = generate(mix(), Level::kQuick);
  for (const char* option : {"style=q", "style=r", "pairs=1"}) {
    for (const char* other :
         {"pad=", "alias=y:a", "alias=y:b", "fused=", "second=1", "dtype=f16", "values=zeros"}) {
      EXPECT_TRUE(any_has(cases, {option, other})) << option << ' ' << other;
    }
  }
}

TEST(Generate, FullHasAThousandCasesThatAreTheirOwnNames) {
  std::set<std::string> names;
  for (const Case& c : generate(mix(), Level::kFull)) {
    const Problem problem = describe(parse_case(mix(), c.name()));
    ASSERT_EQ(problem.source.name(), c.name());
    if (problem.tensors[0].count() > 0) names.insert(c.name());
  }
  EXPECT_GE(names.size(), 1000U);
  for (const Case& c : generate(mix(), Level::kQuick)) {
    EXPECT_TRUE(describe(c).tensors[0].count() == 0 || names.contains(c.name())) << c.name();
  }
}

TEST(Generate, CodesFillTheirWholeDomain) {
  int found = 0;
  for (const Case& c : generate(mix(), Level::kQuick)) {
    if (c.values != KG_VALUES_CODES) continue;
    ++found;
    EXPECT_GE(describe(c).tensors[0].count(), 65536);
  }
  EXPECT_GE(found, 2);
}

TEST(Generate, HugePassesTwoToThe31AndEachSizePassesAGrid) {
  const std::vector<Case> cases = generate(mix(), Level::kHuge);
  std::vector<std::int64_t> spans;  // In units of 2^31.
  spans.reserve(cases.size());
  for (const Case& c : cases) spans.push_back(describe(c).tensors[0].span() >> 31);
  EXPECT_EQ(spans, (std::vector<std::int64_t>{1, 1, 1, 1, 1, 3, 2, 0, 0, 0}));
  EXPECT_TRUE(any_has(cases, {"rows=1 ", "heads=422", "cols=5120 "}));
  EXPECT_TRUE(any_has(cases, {"rows=9 ", "heads=1 ", "pad="}));
  for (const char* word : {"rows=16777219 ", "heads=16777219 ", "cols=16777219 "})
    EXPECT_TRUE(any_has(cases, {word})) << word;
}

TEST(Generate, FullHasLongSumsThatShowADroppedTerm) {
  EXPECT_TRUE(any_has(generate(mix(), Level::kFull), {"cols=65539 ", "values=spikes"}));
  EXPECT_TRUE(any_has(generate(suite_at(1), Level::kFull), {"n=65539 ", "values=exact"}));
}

TEST(Generate, HugeGrowsAWidthWhereNoCountCanAndTakesEachOption) {
  std::vector<Case> cases = generate(suite_at(2), Level::kHuge);
  std::erase_if(cases, [](const Case& c) { return describe(c).tensors[0].count() <= 1LL << 31; });
  for (const char* word : {"dtype=f32", "dtype=f16", "dtype=bf16", "mean=1"})
    EXPECT_TRUE(any_has(cases, {word})) << word;
}

TEST(Generate, AListedCaseDisplacesNoOther) {
  std::set<std::string> names;
  for (const Case& c : generate(suite_at(3), Level::kFull)) names.insert(c.name());
  for (const Case& c : generate(suite_at(2), Level::kFull)) EXPECT_EQ(names.erase(c.name()), 1U) << c.name();
  EXPECT_EQ(names.size(), 2U);
}

TEST(Generate, AHugeSumAddsUpExactly) {
  const std::vector<Case> cases = generate(suite_at(1), Level::kHuge);
  ASSERT_EQ(cases.size(), 1U);
  EXPECT_EQ(cases[0].name(), "dtype=bf16 n=2164260864 values=exact");
}

TEST(Layout, FusedRowsInterleaveAndAnAliasFollowsItsInput) {
  const Problem problem =
      describe(parse_case(mix(), "dtype=f16 rows=3 heads=2 cols=5 second=1 offset=a:1 alias=y:b fused=b:a"));
  ASSERT_EQ(problem.buffers.size(), 1U);
  EXPECT_EQ(problem.buffers[0].bytes, 120);
  EXPECT_EQ(problem.buffers[0].misalignment, 2);
  for (const Tensor& tensor : problem.tensors) {
    EXPECT_EQ(tensor.strides, (std::vector<std::int64_t>{20, 5, 1}));
    EXPECT_EQ(tensor.start, tensor.name == "a" ? 0 : 20);
  }
}

TEST(Names, PutKeysInOrderAndLeaveOutDefaults) {
  EXPECT_EQ(parse_case(mix(), "style=p cols=9 pairs=0  second=1 rows=1").name(),
            "dtype=f32 rows=1 heads=2 cols=9 second=1");
}

}  // namespace
}  // namespace kg::cases
