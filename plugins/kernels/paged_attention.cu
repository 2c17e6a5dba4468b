// A team takes one split of a sequence's keys, for up to four query heads that share them. A second kernel
// merges the splits.
#include "float8.cuh"
#include "kernels/attention/teams.cuh"
#include "kernels/matrix/product.hpp"

namespace kg::gpu::attention::paged_kernel {
namespace {

using rowwise::Float8;

template <class Cached>
struct Cache {
  Cache(const Call& call, const Tensor& tensor)
      : data(tensor.data<const Cached>()),
        page_stride(tensor.stride(0)),
        slot_stride(tensor.stride(call.text("layout") == "nhd" ? 1 : 2)),
        head_stride(tensor.stride(call.text("layout") == "nhd" ? 2 : 1)) {}

  __device__ __forceinline__ Vec<Cached, kColumns> at(int page, int slot) const {
    return load_streaming<kColumns>(data + page * page_stride + slot * slot_stride);
  }

  const Cached* data;
  std::int64_t page_stride, slot_stride, head_stride;
};

template <class Cached>
struct KeysInPages {
  using Pack = Vec<Cached, kColumns>;

  __device__ __forceinline__ void next(Pack& key, Pack& value) {
    key = k.at(*pages, slot);
    value = v.at(*pages, slot);
    const bool is_last = ++slot == page_size;
    pages += is_last ? 1 : 0;
    slot = is_last ? 0 : slot;
  }
  __device__ __forceinline__ Columns decode(const Pack& pack) const {
    if constexpr (std::is_same_v<Cached, Float8>) {
      return format.decode(pack);
    } else {
      return to_float(pack);
    }
  }

  Cache<Cached> k, v;
  rowwise::Float8Format format;
  const int* pages;
  int page_size, slot;
};

struct Splits {
  explicit Splits(const Call& call)
      : lengths(call.tensor("lengths").data<const int>()),
        keys(call.config("keys")),
        most(static_cast<int>(ceil_div(call.integer("window") > 0
                                           ? std::min(call.integer("keys"), call.integer("window") + 1)
                                           : call.integer("keys"),
                                       keys))) {}

  /// How many keys of a sequence its query sees.
  __device__ int seen(std::int64_t sequence, int behind) const {
    return lengths[sequence] > behind ? behind + 1 : lengths[sequence];
  }

  const int* lengths;
  int keys, most;  ///< The keys of a split, and the splits of the longest sequence.
};

template <class T, class Cached>
__global__ void __launch_bounds__(kMostThreads)
    attend_to_split(Queries<T> a, KeysInPages<Cached> keys, std::int64_t table_stride, Splits splits,
                    Running* parts, int shift, float v_scale) {
  const Member member(shift, a.dim);
  const int shares = (a.group + kQueries - 1) / kQueries, across = a.heads / a.group * shares;
  const std::int64_t sequence = member.team / across / splits.most;
  const auto split = static_cast<int>(member.team / across % splits.most),
             share = static_cast<int>(member.team % across);
  const int kv_head = share / shares, head = kv_head * a.group + share % shares * kQueries;
  const int seen = sequence < a.tokens ? splits.seen(sequence, a.behind) : 0,
            left = seen - split * splits.keys;
  // The first split is written even if it is empty.
  const bool takes_part = sequence < a.tokens && member.has_columns && (left > 0 || split == 0);
  const int heads = takes_part ? (kv_head + 1) * a.group - head : 0;
  Columns q[kQueries] = {};
  Running running[kQueries];
#pragma unroll
  for (int r = 0; r < kQueries; ++r) {
    if (r < heads) q[r] = to_float(load<kColumns>(a.q.at(sequence, head + r) + member.column));
    running[r].start(r < heads && split == 0 ? a.sink(head + r) : -HUGE_VALF);
  }
  const int first = left > 0 ? splits.lengths[sequence] - left : 0;
  keys.pages += sequence * table_stride + first / keys.page_size;
  keys.slot = first % keys.page_size;
  keys.k.data += kv_head * keys.k.head_stride + member.column;
  keys.v.data += kv_head * keys.v.head_stride + member.column;
  add_keys(
      a, member, q, left < splits.keys ? left : splits.keys, keys, [](int, int) { return true; }, running);
#pragma unroll
  for (int r = 0; r < kQueries; ++r) {
    if (r < heads && splits.most == 1) running[r].write(a, sequence, head + r, member.column, v_scale);
    if (r < heads && splits.most > 1)
      parts[(((sequence * a.heads + head + r) * splits.most + split) * a.dim + member.column) / kColumns] =
          running[r];
  }
}

template <class T>
__global__ void __launch_bounds__(kMostThreads)
    merge_splits(Queries<T> a, Splits splits, const Running* parts, int shift, float v_scale) {
  const Member member(shift, a.dim);
  const std::int64_t sequence = member.team / a.heads;
  if (sequence >= a.tokens || !member.has_columns) return;
  parts += (member.team * splits.most * a.dim + member.column) / kColumns;
  const auto count = static_cast<int>(ceil_div(splits.seen(sequence, a.behind), splits.keys));
  Running all = parts[0];
#pragma unroll 4
  for (int split = 1; split < count; ++split) {
    const Running part = parts[std::int64_t{split} * (a.dim / kColumns)];
    all.raise_top(part.top);
    all.add(fast_exp(part.top - all.top), part.total, part.sums);
  }
  all.write(a, sequence, static_cast<int>(member.team % a.heads), member.column, v_scale);
}

std::size_t workspace_bytes(const Call& call) {
  const int splits = Splits(call).most;
  return splits > 1 ? call.tensor("q").count() / kColumns * splits * sizeof(Running) : 0;
}

template <class T, class Cached>
void run_as(const Call& call, const rowwise::Float8Format& format) {
  Queries<T> a(call);
  a.scale *= static_cast<float>(call.real("k_scale"));
  const Tensor table = call.tensor("page_table");
  const KeysInPages<Cached> keys{{call, call.tensor("k_cache")},
                                 {call, call.tensor("v_cache")},
                                 format,
                                 table.data<const int>(),
                                 static_cast<int>(call.integer("page_size")),
                                 0};
  const Splits splits(call);
  const int threads = call.config("threads"), shift = team_shift(a.dim);
  const auto v_scale = static_cast<float>(call.real("v_scale"));
  const std::int64_t teams = a.tokens * splits.most * (a.heads / a.group) * ceil_div(a.group, kQueries);
  launch(attend_to_split<T, Cached>, {ceil_div(teams << shift, threads), threads}, call.stream(), a, keys,
         table.stride(0), splits, call.workspace<Running>(), shift, v_scale);
  if (splits.most == 1) return;
  launch(merge_splits<T>, {ceil_div(a.tokens * a.heads << shift, threads), threads}, call.stream(), a, splits,
         call.workspace<Running>(), shift, v_scale);
}

void run(const Call& call) {
  matrix::with_half(call.tensor("q").dtype(), [&]<class T>(T) {
    if (call.text("cache") == "same") return run_as<T, T>(call, {});
    run_as<T, Float8>(call, rowwise::Float8Format(call.tensor("k_cache").dtype()));
  });
}

KG_KERNEL("paged_attention", "portable", run)
    .tune("threads", {64, 128, 256})
    .tune("keys", {128, 64, 512})
    .workspace(workspace_bytes)
    .deterministic()
    .capturable();

}  // namespace
}  // namespace kg::gpu::attention::paged_kernel
