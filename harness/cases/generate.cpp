#include "cases/generate.hpp"

#include <algorithm>
#include <cmath>
#include <kernelgate/generator.hpp>
#include <map>
#include <set>

#include "cases/huge.hpp"
#include "cases/layout.hpp"
#include "cases/pairwise.hpp"
#include "cases/shapes.hpp"

namespace kg::cases {
namespace {

using Sizes = std::vector<std::int64_t>;

// Either side of the vector, wave and block sizes; 16,384 floats overflow 48 KB of shared memory.
const Sizes kQuickWidths = {0,  1,   2,   3,   7,   9,    31,   33,   63,   64,
                            65, 127, 129, 255, 257, 1023, 1025, 4096, 16384};
const Sizes kQuickCounts = {0, 1, 2, 65, 257};
const Sizes kFullWidths = {0,    1,    2,    3,    4,    5,    6,    7,    8,    9,     15,    16,    17,
                           31,   32,   33,   46,   63,   64,   65,   96,   127,  128,   129,   192,   255,
                           256,  257,  511,  512,  513,  767,  768,  769,  1000, 1023,  1024,  1025,  2047,
                           2048, 2049, 4095, 4096, 4097, 5120, 8191, 8192, 8193, 12288, 12289, 16384, 32769};
const Sizes kFullCounts = {0,  1,  2,  3,  4,   5,   7,   8,   9,   15,  16,   17,   31,   32,
                           33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1023, 1024, 1025, 4097};
// Past the limit of a grid's y and z dimensions, and of a 16-bit index.
const Sizes kQuickLong = {65537};
const Sizes kFullLong = {65535, 65536, 65537, 131075, 262144};

constexpr double kQuickBudget = 20'000;
constexpr double kFullBudget = 60'000;
constexpr double kLargeBudget = 1.5e7;
constexpr std::size_t kFullCases = 1200;
constexpr std::size_t kMostCombinations = 256;

class Builder {
 public:
  explicit Builder(const loader::Suite& suite) : suite_(suite) {
    const Case typical = typical_case(suite);
    for (const Case& c : option_combinations(typical, kMostCombinations)) {
      if (auto problem = fitted(c, kQuickBudget)) variants_.push_back(std::move(*problem));
    }
    // For each dtype, the first combination of options that goes with it.
    for (const std::size_t k : keys_of_kind(suite, KG_KEY_DTYPE)) {
      for (std::int64_t dtype = 0; dtype < std::ssize(suite.keys[k].options); ++dtype) {
        const auto has = [&](const Problem& variant) { return variant.source.keys[k] == dtype; };
        const auto found = std::find_if(variants_.begin(), variants_.end(), has);
        if (found != variants_.end()) plain_.push_back(found->source);
      }
    }
    if (plain_.empty()) plain_.push_back(variants_.empty() ? describe(typical).source : variants_[0].source);
  }

  std::vector<Case> take() { return std::move(cases_); }

  void quick() {
    for (const Case& c : plain_) {
      add(shaped(c, 0, 128), kQuickBudget);
      add(shaped(c, 7, 769), kQuickBudget);
      add(shaped(c, 33, 136), kQuickBudget);
      if (const auto problem = fitted(shaped(c, 3, 72), kQuickBudget))
        add_with(*problem, padded(*problem, true));
    }
    add(with_all_sizes(next_plain(), 1), kQuickBudget);
    sweep(kQuickCounts, kQuickWidths, kQuickLong, kQuickBudget);
    add_all(cover(layout_pool(5, 64, {shared_layouts}), Pairs::kAll));
    add_all(cover(layout_pool(3, 64, {each_misaligned, each_padded}), Pairs::kSingles));
    // Blocks race on an alias only if there are many of them.
    add_all(cover(layout_pool(33, 520, {each_alias}), Pairs::kSingles));
    add_all(cover(values_pool(7, 136), Pairs::kWithValues));
  }

  void full() {
    for (std::size_t turn = 0; turn < plain_.size(); ++turn) {
      sweep(kFullCounts, kFullWidths, turn == 0 ? kFullLong : kQuickLong, kFullBudget, turn);
    }
    for (const std::int64_t width : {46, 129, 1024}) {
      add_all(cover(layout_pool(5, width, {shared_layouts, each_misaligned, each_padded}), Pairs::kAll));
      add_all(cover(values_pool(13, width), Pairs::kWithValues));
    }
    add_all(cover(layout_pool(257, 1032, {each_alias}), Pairs::kSingles));
    add_all(cover(values_pool(7, 8200), Pairs::kWithValues));
    long_sums();
    // More blocks than a device runs at once, and a row that is worth splitting among blocks.
    add(shaped(next_plain(), 4099, 1032), kLargeBudget);
    add(shaped(next_plain(), 3, 262'152), kLargeBudget);
    for (std::uint64_t i = 0; cases_.size() < kFullCases && i < 4 * kFullCases && !variants_.empty(); ++i) {
      add_random(i);
    }
  }

  /// Each option with NaN in what the op ignores, and with each input set against the others.
  void extremes() {
    std::map<std::string, std::vector<Case>> pools;  // By the input that is opposed.
    for (const Problem& variant : variants_) {
      const auto problem = fitted(shaped(variant.source, 7, 136), kQuickBudget);
      if (!problem) continue;
      for (const std::string& input : problem->opposable_inputs())
        pools[input].emplace_back(problem->source).opposed = input;
      const auto is_float_input = [](const Tensor& tensor) {
        return tensor.is_read() && is_float(tensor.dtype);
      };
      if (std::ranges::any_of(problem->tensors, is_float_input))
        pools[""].emplace_back(problem->source).poisons_ignored = true;
    }
    for (const auto& [input, pool] : pools) add_all(cover(pool, Pairs::kWithValues));
  }

  void views(Level level) {
    add_all(cover(layout_pool(5, 64, {each_view}), Pairs::kSingles));
    add_all(cover(layout_pool(33, 136, {all_views}), Pairs::kAll));
    if (level != Level::kFull) return;
    for (const std::int64_t width : {129, 1024})
      add_all(cover(layout_pool(7, width, {each_view, all_views}), Pairs::kAll));
  }

  void huge() {
    std::vector<Case> variants;
    variants.reserve(variants_.size());
    for (const Problem& variant : variants_) variants.push_back(variant.source);
    add_all(huge_cases(plain_, variants));
  }

  void past_most_gpus() { add_all(cases_past_most_gpus(plain_)); }

  void listed(std::int32_t use) {
    for (const std::string& name : suite_.listed(use)) add_problem(describe(parse_case(suite_, name)));
  }

 private:
  using Layouts = std::vector<Layout> (*)(const Problem&);

  /// The layouts that each option must meet.
  static std::vector<Layout> shared_layouts(const Problem& problem) {
    std::vector<Layout> layouts = {{}, padded(problem, true), in_place(problem)};
    for (const Layouts more : {each_alias, each_fusion}) {
      for (Layout& layout : more(problem)) layouts.push_back(std::move(layout));
    }
    return layouts;
  }

  const Case& next_plain() { return plain_[turn_++ % plain_.size()]; }

  void add_problem(const Problem& problem) { add_all({problem.source}); }

  void add_all(const std::vector<Case>& more) {
    for (const Case& c : more) {
      if (names_.insert(c.name()).second) cases_.push_back(c);
    }
  }

  void add(const Case& c, double budget, std::optional<std::size_t> kept = {}) {
    if (const auto problem = fitted(c, budget, kept)) add_problem(*problem);
  }

  void add_with(const Problem& problem, const Layout& layout) {
    Case c = problem.source;
    c.layout = layout;
    add(c, HUGE_VAL);
  }

  /// Each size key in turn over its edges, in one dtype or in the dtypes by turns.
  void sweep(const Sizes& counts, const Sizes& widths, const Sizes& longest, double budget,
             std::optional<std::size_t> dtype = {}) {
    const std::vector<std::size_t> keys = size_keys(suite_);
    for (const std::size_t k : keys) {
      const loader::Key& key = suite_.keys[k];
      // A suite's only size is shared out over threads, whatever it counts.
      Sizes sizes = key.kind == KG_KEY_WIDTH || keys.size() == 1 ? widths : counts;
      sizes.insert(sizes.end(), key.also.begin(), key.also.end());
      std::set<std::int64_t> done;
      for (const std::int64_t size : sizes) {
        if (!done.insert(allowed_size(key, size)).second) continue;
        add(with_size(dtype ? plain_[*dtype] : next_plain(), k, size), budget, k);
      }
      for (const std::int64_t size : longest) {
        add(with_size(with_all_sizes(dtype ? plain_[*dtype] : next_plain(), 1), k, size), HUGE_VAL, k);
      }
    }
  }

  /// The bound of a long sum would hide a term that is dropped, but for these values.
  void long_sums() {
    for (const std::size_t k : size_keys(suite_)) {
      const auto problem = fitted(with_size(with_all_sizes(plain_[0], 3), k, 65'539), 1e6, k);
      if (!problem) continue;
      for (const std::uint32_t set : problem->value_sets()) {
        Case c = problem->source;
        c.values = set;
        if (set == KG_VALUES_EXACT || (set == KG_VALUES_SPIKES && suite_.keys[k].kind == KG_KEY_WIDTH))
          add_all({c});
      }
    }
  }

  /// Every combination of options at one shape, in each of the layouts that it allows.
  std::vector<Case> layout_pool(std::int64_t count, std::int64_t width,
                                std::initializer_list<Layouts> kinds) const {
    std::vector<Case> pool;
    for (const Problem& variant : variants_) {
      const auto problem = fitted(shaped(variant.source, count, width), 3.0 * count * width + kQuickBudget);
      if (!problem) continue;
      for (const Layouts kind : kinds) {
        for (Layout& layout : kind(*problem)) pool.emplace_back(problem->source).layout = std::move(layout);
      }
    }
    return pool;
  }

  /// The case made large enough for its tensors of codes to hold every code.
  std::optional<Problem> with_every_code(const Problem& problem) const {
    std::int64_t codes = 0;
    for (const Tensor& tensor : problem.tensors) {
      if ((tensor.value_sets & KG_VALUES_CODES) != 0)
        codes = std::max(codes, std::int64_t{1} << tensor.dtype.bits);
    }
    const std::vector<std::size_t> sizes = size_keys(suite_);
    return sizes.empty() ? problem : grown(problem.source, sizes[0], codes);
  }

  std::vector<Case> values_pool(std::int64_t count, std::int64_t width) const {
    std::vector<Case> pool;
    for (const Problem& variant : variants_) {
      const auto problem = fitted(shaped(variant.source, count, width), 3.0 * count * width + kQuickBudget);
      if (!problem) continue;
      for (const std::uint32_t set : problem->value_sets()) {
        const auto sized = set == KG_VALUES_CODES ? with_every_code(*problem) : std::nullopt;
        pool.emplace_back(sized ? sized->source : problem->source).values = set;
      }
    }
    return pool;
  }

  /// Sizes, options, values and several layouts at once, for what pairs miss.
  void add_random(std::uint64_t key) {
    std::uint64_t counter = 0;
    const auto below = [&](std::size_t count) { return random_bits(random_bits(1, key), counter++) % count; };
    Case c = variants_[below(variants_.size())].source;
    for (const std::size_t k : size_keys(suite_)) {
      const Sizes& edges = suite_.keys[k].kind == KG_KEY_WIDTH ? kFullWidths : kFullCounts;
      const std::int64_t edge = edges[1 + below(edges.size() - 1)];
      c = with_size(c, k, below(2) == 0 ? edge : edge + static_cast<std::int64_t>(below(edge)));
    }
    const auto problem = fitted(c, kFullBudget / static_cast<double>(1 + below(8)));
    if (!problem) return;
    c = problem->source;
    const std::vector<std::uint32_t> sets = problem->value_sets();
    if (!sets.empty() && below(3) == 0) c.values = sets[below(sets.size())];
    if (below(3) == 0) c.layout = padded(*problem, below(2) == 0);
    for (const Layouts kind : {each_misaligned, each_alias, each_fusion}) {
      std::vector<Layout> layouts = kind(*problem);
      if (layouts.empty() || below(4) != 0) continue;
      Layout& one = layouts[below(layouts.size())];
      for (auto& [tensor, elements] : one.offset) elements *= static_cast<std::int64_t>(1 + below(3));
      c.layout.offset.merge(one.offset);
      c.layout.alias.merge(one.alias);
      c.layout.fused.merge(one.fused);
    }
    add(c, HUGE_VAL);
  }

  const loader::Suite& suite_;
  std::vector<Problem> variants_;  ///< The combinations of options that the suite takes.
  std::vector<Case> plain_;        ///< One for each dtype.
  std::size_t turn_ = 0;
  std::vector<Case> cases_;
  std::set<std::string> names_;
};

}  // namespace

std::vector<Case> generate(const loader::Suite& suite, Level level) {
  Builder builder(suite);
  if (level != Level::kHuge) builder.quick();
  if (level == Level::kFull) builder.full();
  if (level == Level::kHuge) builder.huge();
  // Last, so that they displace no random case. The gate fails a night that has lost a case.
  builder.listed(level == Level::kHuge ? KG_CASE_HUGE : KG_CASE_QUICK);
  if (level == Level::kFull) builder.listed(KG_CASE_FULL);
  if (level != Level::kHuge) builder.extremes();
  return builder.take();
}

std::vector<Case> view_cases(const loader::Suite& suite, Level level) {
  if (level != Level::kQuick && level != Level::kFull) return {};
  Builder builder(suite);
  builder.views(level);
  return builder.take();
}

std::vector<Case> sampled_huge_cases(const loader::Suite& suite) {
  Builder builder(suite);
  builder.past_most_gpus();
  return builder.take();
}

std::vector<Case> timed_cases(const loader::Suite& suite, bool on_gpu) {
  std::vector<Case> cases;
  for (const std::string& name : suite.listed(on_gpu ? KG_CASE_TIME_GPU : KG_CASE_TIME_CPU)) {
    cases.push_back(describe(parse_case(suite, name)).source);
  }
  if (!cases.empty()) return cases;
  for (const std::int64_t count : on_gpu ? Sizes{128, 4096} : Sizes{16}) {
    const auto problem = fitted(shaped(typical_case(suite), count, 4096), 4.0 * count * 4096);
    if (problem && (cases.empty() || cases[0].keys != problem->source.keys)) cases.push_back(problem->source);
  }
  return cases;
}

}  // namespace kg::cases
