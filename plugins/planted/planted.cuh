// What the planted bugs share. Each kernel here takes one Mistake, and with kNone it is the
// corrected twin. They are plain on purpose: none is meant to be fast.
#pragma once

#include <kernelgate/gpu.hpp>

namespace kg::gpu::planted {

enum class Mistake {
  kNone,
  // norm.cuh
  kSumFor32Lanes,
  kSumFor64Lanes,
  kNoSharedOptIn,
  kSquaresInHalf,
  kPaddingTimesZero,
  // softmax.cuh
  kScratchReused,
  kBarrierInUnevenLoop,
  kMaskedSliceIsNan,
  kWideRowsAreZero,
  kBallotIn32Bits,
  kPlaceholderIndex,
  // rope.cuh
  kEveryLaneStores,
  kShuffleInBranch,
  kTailIgnoresStride,
  kFastSine,
  // silu_mul.cuh
  kOffsetIn32Bits,
  kRowsOnGridY,
  kStorePastRowEnd,
  kDestinationAssumedAligned,
  kOddElementDropped,
  kEmptyGrid,
  kArchNotCompiled,
  kTruncation,
  kDefaultStream,
  kEscapesCapture,
  kReadsBeforeWaiting,
  kInputAsScratch,
  // copies.cuh
  kMaskedRowUnwritten,
  kNegativeSlot,
  kOcpForFnuz,
  kSignedDp4a,
  // primitives.cuh
  kWorkspaceAssumedZero,
  kLogicalOr,
  kReadsOverwrittenInput,
  kUnstableTies,
  kSignedZerosApart,
  // machine_code.cuh
  kUseBeforeWait,
  kBareBarrier,
  kNoInvalidate,
  kNoWriteBack,
  kDppTooSoon,
  kAccumulatorNotCleared,
  kNotAllResident,
  // cp_async.cuh
  kCopyNotAwaited,
  kCopyWithoutBarrier,
  // hopper_bugs_sm90a.cu
  kTmaNotAwaited,
  kWgmmaNotAwaited,
  kWgmmaSourceOverwritten,
  kTmaSourceOverwritten,
  kNoProxyFence,
  kMbarrierNeverCompletes,
  // attention.cuh
  kKeyDropped,
  kFiniteFloorOfScores,
  kCausalFromTop,
  kJunkTimesZero,
  kEmptySequenceIsNan,
  // quantized.cuh
  kReciprocalOverflows,
  kZerosInPlainOrder,
  kPartialBlockScale,
  // experts.cuh
  kNanTakenTwice,
  kFullBlockGetsAnother,
  // conv.cuh
  kShortSequenceLosesState,
};

using enum Mistake;

inline constexpr int kThreads = 128;
inline constexpr int kMostWaves = kThreads / kMinWaveSize;
/// The limit of kernels that give each row a block, which is slow to simulate for many tiny rows.
inline constexpr int kMostRows = 1024;

template <class T>
struct Matrix {
  explicit Matrix(const Tensor& tensor) : data(tensor.data<T>()), stride(tensor.stride(0)) {}
  __device__ T* operator[](std::int64_t row) const { return data + row * stride; }

  T* data;
  std::int64_t stride;
};

__device__ inline std::int64_t thread_index() {
  return static_cast<std::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

/// Every lane gets the result.
template <class T, class Combine>
__device__ T wave_all(T value, Combine combine) {
  for (int flip = wave_size() / 2; flip > 0; flip /= 2) value = combine(value, shuffle_xor(value, flip));
  return value;
}

/// As <<<...>>> does it: an empty grid is an error, and there is no opt-in to more shared memory.
template <class... Parameters>
void bare_launch(void (*kernel)(Parameters...), const Grid& grid, Stream stream,
                 std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {static_cast<void*>(&arguments)...};
  const dim3 blocks(grid.blocks.x, grid.blocks.y);
  const dim3 threads(grid.threads.x);
#if defined(KG_BACKEND_HIP)
  throw_on_error(hipLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, pointers,
                                 grid.shared_bytes, stream));
#else
  cudaLaunchKernel(kernel, blocks, threads, pointers, grid.shared_bytes, stream);
#endif
}

inline bool is_capturing(Stream stream) {
#if defined(KG_BACKEND_HIP)
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  throw_on_error(hipStreamIsCapturing(stream, &status));
  return status != hipStreamCaptureStatusNone;
#else
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(stream, &status);
  return status != cudaStreamCaptureStatusNone;
#endif
}

inline Kernel& add(const char* op, const char* variant, Kernel::Function run) {
  return Kernel::add(op, variant, run, {KG_FINGERPRINT, KG_ARCHS, KG_NOTE}).capturable();
}

}  // namespace kg::gpu::planted
