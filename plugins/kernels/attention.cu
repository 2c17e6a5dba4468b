// Attention for any head size and any GPU. A team takes four queries that follow each other.
#include "kernels/attention/teams.cuh"
#include "kernels/matrix/product.hpp"

namespace kg::gpu::attention::prefill_kernel {
namespace {

template <class T>
struct KeysInRows {
  using Pack = Vec<T, kColumns>;

  __device__ __forceinline__ void next(Pack& key, Pack& value) {
    key = load<kColumns>(k);
    value = load<kColumns>(v);
    k += k_stride;
    v += v_stride;
  }
  __device__ __forceinline__ Columns decode(const Pack& pack) const { return to_float(pack); }

  const T *k, *v;
  std::int64_t k_stride, v_stride;
};

template <class T>
__global__ void __launch_bounds__(kMostThreads) attend_in_teams(Prefill<T> a, int shift) {
  const Member member(shift, a.dim);
  const Run run = a.run(member.team);
  const int first = run.first_key(0), count = run.past_key(run.count - 1) - first;
  Columns q[kQueries] = {};
  Running running[kQueries];
  int firsts[kQueries], pasts[kQueries];
#pragma unroll
  for (int r = 0; r < kQueries; ++r) {
    if (r < run.count && member.has_columns)
      q[r] = to_float(load<kColumns>(a.q.at(run.token + r, run.head) + member.column));
    running[r].start(a.sink(run.head));
    firsts[r] = run.first_key(r) - first;
    pasts[r] = run.past_key(r) - first;
  }
  const KeysInRows<T> keys{a.k.at(run.key_token + first, run.kv_head) + member.column,
                           a.v.at(run.key_token + first, run.kv_head) + member.column, a.k.token_stride,
                           a.v.token_stride};
  add_keys(
      a, member, q, count, keys, [&](int r, int key) { return key >= firsts[r] && key < pasts[r]; }, running);
#pragma unroll
  for (int r = 0; r < kQueries; ++r) {
    if (r < run.count && member.has_columns) running[r].write(a, run.token + r, run.head, member.column, 1);
  }
}

void run(const Call& call) {
  matrix::with_half(call.tensor("q").dtype(), [&]<class T>(T) {
    const Prefill<T> a(call, kQueries);
    const int threads = call.config("threads"), shift = team_shift(a.dim);
    launch(attend_in_teams<T>, {ceil_div(a.runs << shift, threads), threads}, call.stream(), a, shift);
  });
}

KG_KERNEL("attention", "portable", run)
    .tune("threads", {64, 128, 256})
    .fallback_on({matrix::kArchsWithoutMatrixVariants})
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::gpu::attention::prefill_kernel
