// CUB called directly, with none of the harness, on the timed cases of the primitives and data of the same
// kind. Like the harness's graph timer, it replays launches that rotate over several sets of buffers.
//
// Prints "op,case,time_us". compare_with_cub.py sets that beside the harness's own times.
#include <algorithm>
#include <cstdio>
#include <cub/cub.cuh>
#include <functional>
#include <vector>

#include "cuts.hpp"
#include "marks.hpp"

namespace {

void must(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(3);
}

struct Int3 {
  int x, y, z;
};
struct Float3 {
  float x, y, z;
};
struct Decomposer {
  __host__ __device__ cuda::std::tuple<int&, int&, int&> operator()(Int3& key) const {
    return {key.x, key.y, key.z};
  }
};
struct AddFloat3 {
  __device__ Float3 operator()(Float3 a, Float3 b) const { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
};

using Call = std::function<cudaError_t(void* scratch, std::size_t& bytes, cudaStream_t)>;

/// The device memory of one case.
class Buffers {
 public:
  ~Buffers() { std::for_each(all_.begin(), all_.end(), cudaFree); }

  template <class T>
  T* output(std::size_t count) {
    must(cudaMalloc(&all_.emplace_back(), count * sizeof(T)));
    bytes_ += count * sizeof(T);
    return static_cast<T*>(all_.back());
  }

  template <class T, class Word>
  const T* input(const std::vector<Word>& words) {
    Word* memory = output<Word>(words.size());
    must(cudaMemcpy(memory, words.data(), words.size() * sizeof(Word), cudaMemcpyHostToDevice));
    return reinterpret_cast<T*>(memory);
  }

  std::size_t bytes() const { return bytes_; }

 private:
  std::vector<void*> all_;
  std::size_t bytes_ = 0;
};

/// `prepare` makes a set of buffers, and returns the call on them.
void measure(const char* name, const std::function<Call(Buffers&)>& prepare) {
  int cache = 0;
  must(cudaDeviceGetAttribute(&cache, cudaDevAttrL2CacheSize, 0));
  Buffers buffers;
  std::vector<Call> calls;
  while (buffers.bytes() < 3 * static_cast<std::size_t>(cache)) calls.push_back(prepare(buffers));
  cudaStream_t stream;
  must(cudaStreamCreate(&stream));
  std::size_t bytes = 0;
  must(calls[0](nullptr, bytes, stream));
  char* scratch = buffers.output<char>(bytes + 1);

  const std::size_t launches = std::max<std::size_t>(calls.size(), 8);
  cudaGraph_t recorded;
  cudaGraphExec_t graph;
  must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  for (std::size_t i = 0; i < launches; ++i) must(calls[i % calls.size()](scratch, bytes, stream));
  must(cudaStreamEndCapture(stream, &recorded));
  must(cudaGraphInstantiateWithFlags(&graph, recorded, 0));

  std::vector<cudaEvent_t> events(10);
  for (cudaEvent_t& event : events) must(cudaEventCreate(&event));
  for (cudaEvent_t event : events) {
    must(cudaGraphLaunch(graph, stream));
    must(cudaEventRecord(event, stream));
  }
  must(cudaStreamSynchronize(stream));
  std::vector<float> times(events.size() - 1);
  for (std::size_t i = 0; i < times.size(); ++i)
    must(cudaEventElapsedTime(&times[i], events[i], events[i + 1]));
  std::sort(times.begin(), times.end());
  std::printf("%s,%.3f\n", name, 1000.0 * times[times.size() / 2] / launches);
}

template <class T, class Make>
std::vector<T> made(std::int64_t count, Make make) {
  std::vector<T> all(count);
  for (std::int64_t i = 0; i < count; ++i) all[i] = static_cast<T>(make(i));
  return all;
}

std::vector<unsigned> random_words(std::int64_t count) {
  return made<unsigned>(count, [](std::int64_t i) { return kg::random_bits(1, i); });
}

std::vector<float> random_floats(std::int64_t count) {
  return made<float>(count, [](std::int64_t i) { return kg::random_fraction(kg::random_bits(2, i)); });
}

void sums(int n) {
  const std::vector<unsigned> words = random_words(n);
  const std::string name = ",dtype=i32 n=" + std::to_string(n);
  measure(("reduce" + name).c_str(), [&](Buffers& b) -> Call {
    return [n, x = b.input<int>(words), y = b.output<int>(1)](void* s, std::size_t& bytes, cudaStream_t on) {
      return cub::DeviceReduce::Sum(s, bytes, x, y, n, on);
    };
  });
  measure(("scan" + name).c_str(), [&](Buffers& b) -> Call {
    return [n, x = b.input<int>(words), y = b.output<int>(n)](void* s, std::size_t& bytes, cudaStream_t on) {
      return cub::DeviceScan::ExclusiveSum(s, bytes, x, y, n, on);
    };
  });
}

template <class Key, class... Order>
void sort_pairs(const char* name, int n, Order... order) {
  measure(name, [&](Buffers& b) -> Call {
    return [=, keys = b.input<Key>(random_words(n * sizeof(Key) / 4)), sorted_keys = b.output<Key>(n),
            values = b.input<int>(random_words(n)),
            sorted_values = b.output<int>(n)](void* s, std::size_t& bytes, cudaStream_t on) {
      return cub::DeviceRadixSort::SortPairs(s, bytes, keys, sorted_keys, values, sorted_values, n, order...,
                                             on);
    };
  });
}

template <class Item>
void select(const char* name, int n) {
  const auto flag = [](std::int64_t i) { return marks::marked(marks::Pattern::kMixed, false, 3, i); };
  measure(name, [&](Buffers& b) -> Call {
    return [n, x = b.input<Item>(random_words(n * sizeof(Item) / 4)),
            flags = b.input<std::uint8_t>(made<std::uint8_t>(n, flag)), y = b.output<Item>(n),
            count = b.output<int>(1)](void* s, std::size_t& bytes, cudaStream_t on) {
      return cub::DeviceSelect::Flagged(s, bytes, x, flags, y, count, n, on);
    };
  });
}

void edge_keys() {
  using Key = std::uint64_t;
  static constexpr int n = 12000000;
  measure("sort,dtype=u64 n=12000000", [&](Buffers& b) -> Call {
    return [keys = b.input<Key>(random_words(2 * n)), sorted = b.output<Key>(n)](void* s, std::size_t& bytes,
                                                                                 cudaStream_t on) {
      return cub::DeviceRadixSort::SortKeys(s, bytes, keys, sorted, n, 0, 64, on);
    };
  });
  std::vector<Key> runs(n);
  marks::make_runs(marks::Pattern::kMixed, 4, 0, std::span(runs));
  measure("run_length,dtype=u64 n=12000000", [&](Buffers& b) -> Call {
    return [keys = b.input<Key>(runs), unique = b.output<Key>(n), lengths = b.output<int>(n),
            count = b.output<int>(1)](void* s, std::size_t& bytes, cudaStream_t on) {
      return cub::DeviceRunLengthEncode::Encode(s, bytes, keys, unique, lengths, count, n, on);
    };
  });
  measure("reduce_by_key,dtype=u64 n=12000000", [&](Buffers& b) -> Call {
    return [keys = b.input<Key>(runs), unique = b.output<Key>(n), values = b.input<float>(random_floats(n)),
            totals = b.output<float>(n),
            count = b.output<int>(1)](void* s, std::size_t& bytes, cudaStream_t on) {
      return cub::DeviceReduce::ReduceByKey(s, bytes, keys, unique, values, totals, count,
                                            cuda::std::plus<>(), n, on);
    };
  });
}

template <class Item, class Add>
void segments(const char* name, int count, int length, Add add) {
  const auto offset = [=](std::int64_t segment) { return cuts::offset_of(5, segment, count, length); };
  measure(name, [&](Buffers& b) -> Call {
    return [=, x = b.input<Item>(random_floats(count * length * sizeof(Item) / 4)),
            offsets = b.input<int>(made<int>(count + 1, offset)),
            y = b.output<Item>(count)](void* s, std::size_t& bytes, cudaStream_t on) {
      return cub::DeviceSegmentedReduce::Reduce(s, bytes, x, y, count, offsets, offsets + 1, add, Item{}, on);
    };
  });
}

}  // namespace

int main() {
  std::puts("op,case,time_us");
  sums(1 << 20);
  sums(1 << 26);
  sort_pairs<int>("sort,dtype=i32 n=67108864 pairs=1", 1 << 26, 0, 32);
  sort_pairs<Int3>("sort,dtype=int3 n=4000000 pairs=1", 4000000, Decomposer{});
  select<int>("select,dtype=i32 n=67108864", 1 << 26);
  select<Int3>("select,dtype=int3 n=4000000", 4000000);
  edge_keys();
  segments<float>("segmented_reduce,dtype=f32 segments=16384 length=4096", 16384, 4096, cuda::std::plus<>());
  segments<Float3>("segmented_reduce,dtype=float3 segments=2000000 length=6", 2000000, 6, AddFloat3{});
}
