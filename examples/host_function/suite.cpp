// A suite with its own generator, an output of variable length, and a comparison that ignores order.
#include <kernelgate/suite.hpp>
#include <set>

namespace {

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t n = c.size("n");
  // About three of each value, and half of them negative.
  p.input("values", kg::i32, {n})
      .generated<int>([=](std::uint64_t key, std::int64_t first, std::span<int> out) {
        for (int& value : out) value = static_cast<int>(kg::random_bits(key, first++) % (n / 3 + 1) - n / 6);
      });
  p.output("out", kg::i32, {n});
  p.output("found", kg::i32, {1});

  p.reference(1, [=](kg::Check& io, std::int64_t) {
    const std::vector<int> values = io.bits<int>(io.all("values"));
    const std::set<int> distinct(values.begin(), values.end());
    const int found = static_cast<int>(distinct.size());
    io.expect_bits(io.all("found"), std::vector{found});
    io.expect_unordered({"out", 0, found}, std::vector(distinct.begin(), distinct.end()));
    io.expect_anything({"out", found, n - found});
  });
}

KG_SUITE("distinct", "the distinct values of an array", describe)
    .width("n", {.most = 1 << 30})
    .timed_on_gpu({"n=4194304"});

}  // namespace
