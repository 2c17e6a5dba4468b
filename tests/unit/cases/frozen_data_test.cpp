// A stored replay command names a case and a seed, and must get the same data from every release.
// Other data needs a new KG_FILL_VERSION, never other numbers here.
#include <gtest/gtest.h>

#include <kernelgate/host_fill.hpp>

#include "cases/problem.hpp"
#include "support/hash.hpp"

namespace kg::cases {
namespace {

using DTypes = std::vector<DType>;

const DTypes kFloats = {f32, f16, bf16, f64, e4m3fn, e4m3fnuz, e5m2};
const DTypes kIntegers = {i8, i16, i32, i64, u8, u16, u32, u64};

kg_fill fill_of(std::int32_t kind, std::uint32_t values = 0) {
  return {sizeof(kg_fill), 1, kind, values, 0x0123456789ABCDEF, -3, 5, 2, 120, 200};
}

/// Of 61 rows in each type: the hard values take their patterns in turns that repeat after 60.
std::uint64_t digest(const kg_fill& fill, const DTypes& dtypes) {
  std::int64_t shape[] = {61, 33};
  const std::int64_t count = shape[0] * shape[1];
  std::uint64_t all = 0;
  for (const DType dtype : dtypes) {
    std::string bytes(count * size_of(dtype), '\0');
    generate_on_host({nullptr, KG_DEVICE_CPU, 0, 2, dtype, shape}, fill, 0, count, bytes.data());
    all = hash(bytes, all);
  }
  return all;
}

TEST(FrozenData, EveryKindOfFill) {
  EXPECT_EQ(digest(fill_of(KG_FILL_CONSTANT), kFloats), 0xF6BC2BA802485E9BU);
  EXPECT_EQ(digest(fill_of(KG_FILL_CONSTANT), kIntegers), 0x7311A17117BCB6B7U);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL), kFloats), 0x489199B0F0870E21U);
  EXPECT_EQ(digest(fill_of(KG_FILL_UNIFORM), kFloats), 0x8812E09C90A780CCU);
  EXPECT_EQ(digest(fill_of(KG_FILL_INTEGERS), kFloats), 0xB59649996764BC7DU);
  EXPECT_EQ(digest(fill_of(KG_FILL_INTEGERS), kIntegers), 0xA5907F261692D860U);
  EXPECT_EQ(digest(fill_of(KG_FILL_DISTINCT), kFloats), 0x08F6812AE0FAB5B7U);
  EXPECT_EQ(digest(fill_of(KG_FILL_DISTINCT), kIntegers), 0xCF9FAE7D79AEE183U);
  EXPECT_EQ(digest(fill_of(KG_FILL_BITS), kFloats), 0xD290C650280A796FU);
  EXPECT_EQ(digest(fill_of(KG_FILL_BITS), kIntegers), 0xEACEE53459D53ABCU);
  EXPECT_EQ(digest(fill_of(KG_FILL_SEQUENCE), kFloats), 0xC31935A3A82E5156U);
  EXPECT_EQ(digest(fill_of(KG_FILL_SEQUENCE), kIntegers), 0x12B998B686FBEBF6U);
  EXPECT_EQ(digest(fill_of(KG_FILL_BITS), {boolean}), 0xF2C6C70AACDB3A05U);
}

TEST(FrozenData, IntegersOverAWholeType) {
  kg_fill fill = fill_of(KG_FILL_INTEGERS);
  fill.first = INT64_MIN;
  fill.last = INT64_MAX;
  EXPECT_EQ(digest(fill, {i64}), 0xC1957619D13FE3C4U);
}

TEST(FrozenData, EverySetOfHardValues) {
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_ZEROS), kFloats), 0x3DC5B0697A32AC66U);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_TINY), kFloats), 0x925B230A18DC086CU);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_LARGE), kFloats), 0xDA36CA6B4CA0A26FU);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_WIDE), kFloats), 0x813720644E56F142U);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_SPIKES), kFloats), 0xBDFA123EB37F4A31U);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_TIES), kFloats), 0x3B3C9B93636C23E1U);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_SPECIAL), kFloats), 0x3578F5C6519C57F3U);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_MASKED), kFloats), 0x055E7CB4FA88C782U);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_EXACT), kFloats), 0xE72B44B05E1EE0FEU);
  EXPECT_EQ(digest(fill_of(KG_FILL_NORMAL, KG_VALUES_CODES), kFloats), 0x604BE12220E34873U);
  EXPECT_EQ(digest(fill_of(KG_FILL_BITS, KG_VALUES_TIES), kIntegers), 0x3EDDA327FC2A74EAU);
  EXPECT_EQ(digest(fill_of(KG_FILL_BITS, KG_VALUES_EXACT), kIntegers), 0x6A851C924798A3E7U);
  EXPECT_EQ(digest(fill_of(KG_FILL_BITS, KG_VALUES_CODES), kIntegers), 0xB80E61D92F9269D4U);
}

TEST(FrozenData, Holes) {
  kg_fill fill = fill_of(KG_FILL_INTEGERS);
  fill.hole_share = 0.25;
  fill.hole = -1;
  EXPECT_EQ(digest(fill, kFloats), 0x27247318D6EEDF31U);
  EXPECT_EQ(digest(fill, kIntegers), 0xC91A593C000D14C0U);
}

TEST(FrozenData, TheKeyOfATensor) {
  const loader::Suite suite{.op = "scale", .keys = {{.name = "cols", .kind = KG_KEY_WIDTH, .most = 100}}};
  Problem problem{.source = {.suite = &suite, .keys = {33}}};
  const Tensor x{.name = "x", .fill = fill_of(KG_FILL_NORMAL)};
  EXPECT_EQ(keyed_fill(problem, x, 1, 0).key, 0x7E07BBB85447D3BFU);
  EXPECT_EQ(keyed_fill(problem, x, 7, 0).key, 0xE2728A261AA261F8U);
  EXPECT_EQ(keyed_fill(problem, x, 1, 1).key, 0x0C8A9492F9015E9EU);
  EXPECT_EQ(keyed_fill(problem, {.name = "y", .fill = x.fill}, 1, 0).key, 0xD7E9100BBE3F0C50U);
  for (const char* name : {"x", "y"}) {
    EXPECT_EQ(keyed_fill(problem, {.name = name, .fill = fill_of(KG_FILL_SUITE)}, 1, 0).key,
              0xA94A0901E2237608U);
  }
  problem.source.values = KG_VALUES_TINY;
  problem.source.layout.pad["x"] = 8;
  EXPECT_EQ(keyed_fill(problem, x, 1, 0).key, 0x0FA63C885B92918DU);
}

}  // namespace
}  // namespace kg::cases
