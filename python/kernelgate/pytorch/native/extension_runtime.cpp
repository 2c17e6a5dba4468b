// What extensions call in PyTorch's libraries for the GPU. For AMD it is translated, as they are.
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

namespace {

const c10::impl::DeviceGuardImplInterface& emulated() { return *c10::impl::getDeviceGuardImpl(c10::kCUDA); }

c10::Device numbered(c10::DeviceIndex index) {
  return index < 0 ? emulated().getDevice() : c10::Device(c10::kCUDA, index);
}

}  // namespace

namespace c10::cuda {

DeviceIndex device_count() noexcept { return 1; }
DeviceIndex device_count_ensure_non_zero() { return 1; }
DeviceIndex current_device() { return emulated().getDevice().index(); }
void set_device(DeviceIndex index, bool) { emulated().setDevice(numbered(index)); }
DeviceIndex ExchangeDevice(DeviceIndex index) { return emulated().exchangeDevice(numbered(index)).index(); }
DeviceIndex MaybeExchangeDevice(DeviceIndex index) { return ExchangeDevice(index); }
void SetTargetDevice() {}
bool hasPrimaryContext(DeviceIndex) { return true; }
void device_synchronize() { emulated().synchronizeDevice(0); }
void warn_or_error_on_sync() {}

cudaError_t GetDeviceCount(int* count) { return cudaGetDeviceCount(count); }
cudaError_t GetDevice(DeviceIndex* index) {
  *index = current_device();
  return cudaSuccess;
}
cudaError_t SetDevice(DeviceIndex index, bool) {
  set_device(index);
  return cudaSuccess;
}
cudaError_t MaybeSetDevice(DeviceIndex index) { return SetDevice(index); }

cudaStream_t CUDAStream::stream() const { return reinterpret_cast<cudaStream_t>(id()); }
bool CUDAStream::query() const { return emulated().queryStream(unwrap()); }
void CUDAStream::synchronize() const { emulated().synchronizeStream(unwrap()); }
CUDAStream getCurrentCUDAStream(DeviceIndex index) {
  return CUDAStream(emulated().getStream(numbered(index)));
}
CUDAStream getDefaultCUDAStream(DeviceIndex index) {
  return CUDAStream(emulated().getDefaultStream(numbered(index)));
}
CUDAStream getStreamFromPool(int, DeviceIndex index) {
  return CUDAStream(emulated().getNewStream(numbered(index)));
}
CUDAStream getStreamFromPool(bool, DeviceIndex index) { return getStreamFromPool(0, index); }
CUDAStream getStreamFromExternal(cudaStream_t stream, DeviceIndex index) {
  return CUDAStream(Stream(Stream::UNSAFE, numbered(index), reinterpret_cast<StreamId>(stream)));
}
void setCurrentCUDAStream(CUDAStream stream) { emulated().exchangeStream(stream); }

#if KERNELGATE_TORCH_MINOR >= 14
CUDAErrorLogCapture::CUDAErrorLogCapture() noexcept {}
std::string CUDAErrorLogCapture::get_error_log_suffix() noexcept { return ""; }
#define KERNELGATE_ERROR_LOG , CUDAErrorLogCapture*
#else
#define KERNELGATE_ERROR_LOG
#endif

void c10_cuda_check_implementation(std::int32_t error, const char* file, const char*, std::uint32_t line,
                                   bool KERNELGATE_ERROR_LOG) {
  if (error == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  TORCH_CHECK(false, "CUDA error: ", cudaGetErrorString(static_cast<cudaError_t>(error)), ", at ", file, ":",
              line);
}

}  // namespace c10::cuda

namespace at::cuda {

cudaDeviceProp* getCurrentDeviceProperties() {
  static cudaDeviceProp properties = [] {
    cudaDeviceProp given{};
    C10_CUDA_CHECK(cudaGetDeviceProperties(&given, 0));
    return given;
  }();
  return &properties;
}
cudaDeviceProp* getDeviceProperties(c10::DeviceIndex) { return getCurrentDeviceProperties(); }
int warp_size() { return getCurrentDeviceProperties()->warpSize; }
c10::Allocator* getCUDADeviceAllocator() { return c10::GetAllocator(c10::kCUDA); }

}  // namespace at::cuda
