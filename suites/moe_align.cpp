// Lists the places of `ids` by expert, and pads each expert's list to whole blocks, as vLLM's
// moe_align_block_size does.
#include <kernelgate/suite.hpp>

namespace moe_align_suite {

template <class Id>
void fill_ids(kg::TensorSpec& ids, const kg::Case& c) {
  const std::string_view load = c.text("load");
  const std::uint64_t experts = c.size("experts"), used = load == "even" ? experts
                                                          : load == "few"
                                                              ? std::min<std::uint64_t>(experts, 3)
                                                              : 1;
  ids.generated<Id>([=, skips = c.flag("skip")](std::uint64_t key, std::int64_t first, std::span<Id> out) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::uint64_t bits = kg::random_bits(key, first + i);
      out[i] = skips && bits % 4 == 0 ? -1 : static_cast<Id>(kg::permuted(key, (bits >> 8) % used, experts));
    }
  });
}

void describe(const kg::Case& c, kg::Problem& p) {
  const std::int64_t experts = c.size("experts"), block = c.size("block"),
                     places = c.size("tokens") * c.size("top_k");
  const std::int64_t room = places + experts * (block - 1), blocks = (room + block - 1) / block;
  if (room > INT32_MAX) throw kg::Unsupported("the places are int32");
  kg::TensorSpec& ids = p.input("ids", c.dtype(), {c.size("tokens"), c.size("top_k")}).dense();
  (c.dtype() == kg::i32 ? fill_ids<std::int32_t> : fill_ids<std::int64_t>)(ids, c);
  p.output("sorted", kg::i32, {room});
  p.output("block_experts", kg::i32, {blocks});
  p.output("padded", kg::i32, {1});
  p.bytes(places * (kg::size_of(c.dtype()) + 3.0));

  p.reference(1, [=](kg::Check& io, std::int64_t) {
    std::vector<std::vector<std::int32_t>> lists(experts);
    std::int32_t place = 0;
    for (const double id : io.numbers(io.all("ids"))) {
      if (id >= 0) lists[static_cast<std::size_t>(id)].push_back(place);
      ++place;
    }
    std::int64_t end = 0;
    for (std::int32_t expert = 0; expert < experts; ++expert) {
      const std::int64_t count = std::ssize(lists[expert]), own_blocks = (count + block - 1) / block,
                         padding = own_blocks * block - count;
      io.expect_unordered({"sorted", end, count}, lists[expert]);
      io.expect_bits({"sorted", end + count, padding}, std::vector<std::int32_t>(padding, place));
      io.expect_bits({"block_experts", end / block, own_blocks},
                     std::vector<std::int32_t>(own_blocks, expert));
      end += own_blocks * block;
    }
    io.expect_anything({"sorted", end, room - end});
    io.expect_anything({"block_experts", end / block, blocks - end / block});
    io.expect_bits(io.all("padded"), std::vector{static_cast<std::int32_t>(end)});
  });
}

KG_SUITE("moe_align", "tokens sorted by expert, and padded to blocks", describe)
    .dtypes({"i32", "i64"})
    .count("tokens", {.most = 1 << 20, .typical = 37})
    .width("experts", {.least = 1, .most = 4096, .typical = 12, .also = "160|384"})
    .option("top_k", {2, 1, 8})
    .option("block", {16, 64, 128})
    .option("load", {"even", "few", "one"})
    .flag("skip")
    .quick({"dtype=i32 tokens=1300 experts=300 top_k=8 skip=1"})
    .timed_on_gpu({"dtype=i32 tokens=16 experts=128 top_k=8",
                   "dtype=i32 tokens=16384 experts=256 top_k=8 block=128"})
    .timed_on_cpu({"dtype=i32 tokens=4096 experts=128 top_k=8"});

}  // namespace moe_align_suite
