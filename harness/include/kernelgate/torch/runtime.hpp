// PyTorch's errors, and its view of the runtime: the current stream, the device and its guards.
#pragma once

#include <cstdint>
#include <kernelgate/call.hpp>
#include <optional>
#include <sstream>
#include <utility>

#if defined(KG_BACKEND_HIP)
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hipblas/hipblas.h>
#define KG_RUNTIME(name) hip##name
#define KG_BLAS(name) hipblas##name
#else
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define KG_RUNTIME(name) cuda##name
#define KG_BLAS(name) cublas##name
#endif

#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_HOST __host__
#define C10_ALWAYS_INLINE __attribute__((always_inline)) inline
#define C10_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 1))
#define C10_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 0))
#define C10_UNUSED [[maybe_unused]]
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#define TORCH_API
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 9
#define TORCH_VERSION_PATCH 0
#if defined(USE_ROCM) && !defined(TORCH_HIP_VERSION)
#define TORCH_HIP_VERSION (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR)
#endif
#if defined(__AMDGCN_WAVEFRONT_SIZE)
#define C10_WARP_SIZE __AMDGCN_WAVEFRONT_SIZE
#elif defined(USE_ROCM)
#define C10_WARP_SIZE warpSize
#else
#define C10_WARP_SIZE 32
#endif

namespace kg::torch_detail {

using RuntimeError = KG_RUNTIME(Error_t);
#if defined(KG_BACKEND_HIP)
using Properties = hipDeviceProp_t;
#else
using Properties = cudaDeviceProp;
#endif

struct State {
  Stream stream = nullptr;
  int device = 0;
  RuntimeError taken_error = KG_RUNTIME(Success);  ///< The launcher read it, and so cleared it.
};

KG_HIDDEN inline State& state() {
  static State one;
  return one;
}

inline void require(RuntimeError error) {
  if (error == KG_RUNTIME(Success)) return;
#if defined(KG_BACKEND_SIM)
  throw Failure(cudaGetErrorString(error));
#else
  throw_on_error(error);
#endif
}

}  // namespace kg::torch_detail

/// The build puts this in place of cudaGetLastError. Launchers report a failed launch with TORCH_CHECK too,
/// and that must not pass for a refusal.
inline kg::torch_detail::RuntimeError kg_take_last_error() {
  const kg::torch_detail::RuntimeError error = KG_RUNTIME(GetLastError)();
  if (error != KG_RUNTIME(Success)) kg::torch_detail::state().taken_error = error;
  return error;
}

namespace c10 {

using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;
using DeviceIndex = std::int8_t;
using SymInt = std::int64_t;
using Error = kg::Unsupported;

template <class... Parts>
std::string str(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts), ...);
  return text.str();
}

/// As in PyTorch, an AMD GPU is of type CUDA.
enum class DeviceType : std::int8_t { CPU = 0, CUDA = 1, HIP = 6, Meta = 9 };
inline constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kHIP = DeviceType::HIP,
                            kMeta = DeviceType::Meta;

class Device {
 public:
  Device(DeviceType type, int index = -1) : type_(type), index_(static_cast<DeviceIndex>(index)) {}
  Device(const char* name) : Device(std::string_view(name).starts_with("cpu") ? kCPU : kCUDA) {}
  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ >= 0; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_meta() const { return type_ == kMeta; }
  std::string str() const { return is_cuda() ? "cuda:" + std::to_string(index_) : "cpu"; }
  friend bool operator==(Device a, Device b) { return a.type_ == b.type_ && a.index_ == b.index_; }
  friend std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }

 private:
  DeviceType type_;
  DeviceIndex index_;
};

/// A worker opens one device, so there is nothing to switch.
struct DeviceGuard {
  DeviceGuard() {}
  DeviceGuard(int) {}
  DeviceGuard(Device) {}
  DeviceGuard(const std::optional<Device>&) {}
  DeviceGuard(DeviceType) {}
  void set_device(Device) {}
  void set_index(int) {}
};
using OptionalDeviceGuard = DeviceGuard;

namespace cuda {

using CUDAGuard = DeviceGuard;
using OptionalCUDAGuard = DeviceGuard;

class CUDAStream {
 public:
  explicit CUDAStream(kg::Stream stream) : stream_(stream) {}
  operator kg::Stream() const { return stream_; }
  kg::Stream stream() const { return stream_; }
  void synchronize() const { kg::torch_detail::require(KG_RUNTIME(StreamSynchronize)(stream_)); }

 private:
  kg::Stream stream_;
};

inline CUDAStream getCurrentCUDAStream(int = -1) { return CUDAStream(kg::torch_detail::state().stream); }
inline CUDAStream getDefaultCUDAStream(int = -1) { return CUDAStream(nullptr); }
inline DeviceIndex current_device() { return static_cast<DeviceIndex>(kg::torch_detail::state().device); }
inline DeviceIndex device_count() { return static_cast<DeviceIndex>(current_device() + 1); }
inline kg::torch_detail::RuntimeError MaybeSetDevice(int) { return KG_RUNTIME(Success); }
inline KG_BLAS(Handle_t) getCurrentCUDABlasHandle() {
  throw kg::Unsupported("the PyTorch stand-ins have no BLAS handle");
}
inline void device_synchronize() { kg::torch_detail::require(KG_RUNTIME(DeviceSynchronize)()); }

inline kg::torch_detail::Properties* getDeviceProperties(int) {
  static kg::torch_detail::Properties properties = [] {
    kg::torch_detail::Properties read{};
    kg::torch_detail::require(KG_RUNTIME(GetDeviceProperties)(&read, current_device()));
    return read;
  }();
  return &properties;
}
inline kg::torch_detail::Properties* getCurrentDeviceProperties() { return getDeviceProperties(-1); }
inline int warp_size() { return getCurrentDeviceProperties()->warpSize; }

// The names that PyTorch's own translator gives them.
using HIPGuard = DeviceGuard;
using HIPGuardMasqueradingAsCUDA = DeviceGuard;
using OptionalHIPGuardMasqueradingAsCUDA = DeviceGuard;
inline CUDAStream getCurrentHIPStream(int = -1) { return getCurrentCUDAStream(); }
inline CUDAStream getCurrentHIPStreamMasqueradingAsCUDA(int = -1) { return getCurrentCUDAStream(); }

}  // namespace cuda
namespace hip = cuda;
}  // namespace c10

namespace at {
using namespace c10;
namespace cuda {
using namespace c10::cuda;
}
namespace hip = cuda;
}  // namespace at

namespace torch {
using namespace at;
namespace cuda {
inline bool is_available() { return true; }
inline void synchronize(int = -1) { c10::cuda::device_synchronize(); }
}  // namespace cuda
}  // namespace torch

namespace kg::torch_detail {

/// Declines the case with the launcher's message, unless the runtime failed first.
[[noreturn]] inline void refuse(const char* condition, const std::string& message) {
  require(std::exchange(state().taken_error, KG_RUNTIME(Success)));
  throw Unsupported(message.empty() ? std::string("expected ") + condition : message);
}

}  // namespace kg::torch_detail

// A bare `if`, as in PyTorch: launchers leave out the semicolon.
#define TORCH_CHECK(condition, ...)                                  \
  if (!(condition)) {                                                \
    ::kg::torch_detail::refuse(#condition, ::c10::str(__VA_ARGS__)); \
  }
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_VALUE TORCH_CHECK
#define STD_TORCH_CHECK TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define AT_ERROR(...) ::kg::torch_detail::refuse("no error", ::c10::str(__VA_ARGS__))
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_NE(a, b) TORCH_CHECK((a) != (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_LT(a, b) TORCH_CHECK((a) < (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))
#define TORCH_CHECK_GT(a, b) TORCH_CHECK((a) > (b))
#define TORCH_WARN(...) static_cast<void>(::c10::str(__VA_ARGS__))
#define TORCH_WARN_ONCE TORCH_WARN

// These report a fault, not a case outside the launcher's contract.
#define TORCH_INTERNAL_ASSERT(condition, ...)                                           \
  if (!(condition)) {                                                                   \
    throw ::kg::Failure("assertion " #condition " failed. " + ::c10::str(__VA_ARGS__)); \
  }
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY TORCH_INTERNAL_ASSERT
#define AT_ASSERT TORCH_INTERNAL_ASSERT
#define C10_CUDA_CHECK(...) ::kg::torch_detail::require(__VA_ARGS__)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(kg_take_last_error())
#define TORCH_CUDABLAS_CHECK(...) TORCH_INTERNAL_ASSERT((__VA_ARGS__) == 0)
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define C10_HIP_CHECK C10_CUDA_CHECK
#define C10_HIP_KERNEL_LAUNCH_CHECK C10_CUDA_KERNEL_LAUNCH_CHECK
