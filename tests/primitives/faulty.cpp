// Primitives that go wrong in one place deep inside a long input. The references check such inputs in parts
// that lean on the kernel's own results or on how the data was made, and must still notice.
#include <algorithm>
#include <kernelgate/kernel.hpp>
#include <numeric>

namespace {

constexpr std::int64_t kPlace = 100055;  // Where one of the scan's parts starts.

template <class T = std::uint32_t>
T* data(const kg::Call& call, const char* tensor) {
  return call.tensor(tensor).data<T>();
}

void scan_losing_its_carry(const kg::Call& call) {
  const std::uint32_t* x = data(call, "x");
  std::exclusive_scan(x, x + kPlace, data(call, "y"), 0U);
  std::exclusive_scan(x + kPlace, x + call.integer("n"), data(call, "y") + kPlace, 0U);
}

/// Sorts int32 keys, after `spoil` has had the order of their places.
template <class Spoil>
void sort(const kg::Call& call, Spoil spoil) {
  const int* keys = data<int>(call, "keys");
  std::vector<int> order(call.integer("n"));
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [=](int a, int b) { return keys[a] < keys[b]; });
  spoil(order, keys);
  std::transform(order.begin(), order.end(), data<int>(call, "sorted_keys"), [=](int i) { return keys[i]; });
  if (const int* values = call.optional<int>("values")) {
    std::transform(order.begin(), order.end(), data<int>(call, "sorted_values"),
                   [=](int i) { return values[i]; });
  }
}

void sort_repeating_a_key(const kg::Call& call) {
  sort(call, [](std::vector<int>& order, const int*) { order[kPlace] = order[kPlace - 1]; });
}

void sort_swapping_a_tie(const kg::Call& call) {
  sort(call, [](std::vector<int>& order, const int* keys) {
    const auto tie =
        std::adjacent_find(order.begin(), order.end(), [=](int a, int b) { return keys[a] == keys[b]; });
    if (tie != order.end()) std::iter_swap(tie, tie + 1);
  });
}

/// Finds a new run wherever `differ` says so.
template <class Differ>
void run_length(const kg::Call& call, Differ differ) {
  const auto* keys = data<std::uint64_t>(call, "keys");
  auto* unique = data<std::uint64_t>(call, "unique");
  std::uint32_t* lengths = data(call, "lengths");
  std::uint32_t runs = 0;
  for (std::int64_t i = 0, n = call.integer("n"); i < n; ++i) {
    if (i == 0 || differ(keys[i - 1], keys[i])) {
      unique[runs] = keys[i];
      lengths[runs++] = 0;
    }
    ++lengths[runs - 1];
  }
  *data(call, "count") = runs;
}

void run_length_of_low_halves(const kg::Call& call) { run_length(call, std::not_equal_to<std::uint32_t>()); }

void or_without_the_last(const kg::Call& call) {
  const std::uint32_t* x = data(call, "x");
  *data(call, "y") = std::accumulate(x, x + call.integer("n") - 1, 0U, std::bit_or<>());
}

KG_KERNEL("scan", "lost_carry", scan_losing_its_carry);
KG_KERNEL("sort", "repeated_key", sort_repeating_a_key);
KG_KERNEL("sort", "swapped_tie", sort_swapping_a_tie);
KG_KERNEL("run_length", "low_halves", run_length_of_low_halves);
KG_KERNEL("reduce", "no_last", or_without_the_last);

}  // namespace
