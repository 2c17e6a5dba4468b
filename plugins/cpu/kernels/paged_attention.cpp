#include "cpu/attend.hpp"
#include "cpu/float8.hpp"

namespace kg::cpu::paged_attention_kernel {

template <class T, class Cached>
void run(const Call& call) {
  const Tensor q = call.tensor("q"), table = call.tensor("page_table");
  const Tensor k = call.tensor("k_cache"), v = call.tensor("v_cache");
  const auto* lengths = call.tensor("lengths").data<std::int32_t>();
  const std::int64_t heads = q.size(1), group = call.integer("group"), page = call.integer("page_size"),
                     window = call.integer("window");
  const int slots = call.text("layout") == "nhd" ? 1 : 2;
  const Attender<T> attend(call, call.real("k_scale"), call.real("v_scale"));
  for_each_row(call, q.size(0) * heads, call.integer("keys") * q.size(2), [&](std::int64_t row) {
    const std::int64_t sequence = row / heads, head = row % heads, length = lengths[sequence];
    const auto rows_of = [&](const Tensor& cache) {
      return [&](std::int64_t j) {
        const std::int64_t number = table.data<std::int32_t>()[sequence * table.stride(0) + j / page];
        return cache.data<Cached>() + number * cache.stride(0) + j % page * cache.stride(slots) +
               head / group * cache.stride(3 - slots);
      };
    };
    attend(sequence, head, window > 0 && length > window ? length - 1 - window : 0, length, rows_of(k),
           rows_of(v));
  });
}

void launch(const Call& call) {
  with_half(call.tensor("q").dtype(), [&]<class T>(T) {
    if (call.text("cache") == "same") return run<T, T>(call);
    with_float8(call.tensor("k_cache").dtype(), [&]<class Cached>(Cached) { run<T, Cached>(call); });
  });
}

KG_KERNEL("paged_attention", "threaded", launch).tune("block", {65536, 1048576}).deterministic();

}  // namespace kg::cpu::paged_attention_kernel
