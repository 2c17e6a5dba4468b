// Several small copies to or from the host in one launch. A copy of its own costs each some 12 us.
#include <algorithm>
#include <kernelgate/gpu.hpp>

#include "gpu/runtime.hpp"

namespace kg::services {
namespace {

using Piece = gpu::Vec<std::uint32_t, 4>;

constexpr int kBatchThreads = 256;
constexpr std::uint64_t kMostBatchBlocks = 64;
constexpr std::uint32_t kMostCopies = 32;
constexpr std::uint64_t kStageBytes = 4 << 20;

struct Batch {
  char* to[kMostCopies];
  const char* from[kMostCopies];
  std::uint32_t bytes[kMostCopies];
};

template <class Unit>
__device__ void copy_as(char* to, const char* from, std::uint32_t bytes) {
  for (unsigned i = blockIdx.x * kBatchThreads + threadIdx.x; i < bytes / sizeof(Unit);
       i += gridDim.x * kBatchThreads)
    reinterpret_cast<Unit*>(to)[i] = reinterpret_cast<const Unit*>(from)[i];
}

__global__ void copy_each(const Batch batch) {
  char* const to = batch.to[blockIdx.y];
  const char* const from = batch.from[blockIdx.y];
  const std::uint32_t bytes = batch.bytes[blockIdx.y];
  const auto places = reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes;
  if (places % sizeof(Piece) == 0) return copy_as<Piece>(to, from, bytes);
  copy_as<char>(to, from, bytes);
}

}  // namespace

void copy_batch(void* const* to, const void* const* from, const std::uint64_t* bytes, std::uint32_t count,
                std::int32_t direction, Stream stream) {
  std::uint64_t total = 0;
  for (std::uint32_t i = 0; i < count; ++i) total += round_up(bytes[i], sizeof(Piece));
  if (count > kMostCopies || total > kStageBytes || direction == KG_COPY_ON_DEVICE || is_held(stream))
    throw Unsupported("these copies are better made one by one");
  if (count == 0) return;

  static char* const stage = static_cast<char*>(allocate_mapped(kStageBytes));
  const bool upload = direction == KG_COPY_TO_DEVICE;
  Batch batch{};
  char* place = stage;
  for (std::uint32_t i = 0; i < count; place += round_up(bytes[i++], sizeof(Piece))) {
    batch.to[i] = upload ? static_cast<char*>(to[i]) : place;
    batch.from[i] = upload ? place : static_cast<const char*>(from[i]);
    batch.bytes[i] = static_cast<std::uint32_t>(bytes[i]);
    if (upload) std::copy_n(static_cast<const char*>(from[i]), bytes[i], place);
  }
  const std::uint64_t most = *std::max_element(bytes, bytes + count);
  const auto blocks =
      static_cast<std::int64_t>(std::min(most / sizeof(Piece) / kBatchThreads + 1, kMostBatchBlocks));
  gpu::launch(copy_each, {.blocks = {blocks, count}, .threads = kBatchThreads}, stream, batch);
  throw_on_error(KG_RUNTIME(StreamSynchronize)(stream));
  for (std::uint32_t i = 0; i < count && !upload; ++i)
    std::copy_n(batch.to[i], bytes[i], static_cast<char*>(to[i]));
}

}  // namespace kg::services
