// What only CUDA can tell about an NVIDIA card.
#include <cuda_runtime.h>

#include <cstdlib>
#include <fstream>

#include "gpu/runtime.hpp"

namespace kg::services::vendor {
namespace {

std::string cuda_version(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

/// The newest CUDA that the driver runs, or 0 if there is no driver.
int driver_cuda_version() {
  int number = 0;
  cudaDriverGetVersion(&number);
  return number;
}

/// As nvidia-smi shows it.
std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[i]);
    text += "0123456789abcdef"[byte >> 4];
    text += "0123456789abcdef"[byte & 15];
  }
  return text;
}

/// Read from the kernel module, since NVML is slow to start.
std::string driver_version() {
  std::string cuda = "CUDA " + cuda_version(driver_cuda_version());
  std::ifstream banner("/proc/driver/nvidia/version");
  for (std::string word; banner >> word;) {
    const bool is_version =
        word.find('.') != std::string::npos && word.find_first_not_of("0123456789.") == std::string::npos;
    if (is_version) return word.append(" (").append(cuda).append(")");
  }
  return cuda;
}

}  // namespace

const char* const kArchsOption = "KERNELGATE_CUDA_ARCHS";

std::string why_no_device(const std::string& error) {
  const int driver = driver_cuda_version();
  if (driver == 0) return "no driver: NVIDIA's libcuda.so.1 was not found";
  if (driver / 1000 < CUDART_VERSION / 1000) {
    return "the driver is too old: it runs CUDA " + cuda_version(driver) + " and this was built with CUDA " +
           cuda_version(CUDART_VERSION) + "; update the driver, or rebuild with: cmake -B build " +
           "-DKERNELGATE_CUDA_ROOT=<a CUDA " + std::to_string(driver / 1000) +
           " toolkit> && cmake --build build";
  }
  std::string reason = "no device";
  if (!error.empty()) reason += ": " + error;
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    reason += std::string("; CUDA_VISIBLE_DEVICES is '") + visible + "'";
  }
  return reason;
}

void describe(kg_device_info& info) {
  cudaDeviceProp properties{};
  int kilohertz = 0;
  if (cudaGetDeviceProperties(&properties, info.index) != cudaSuccess ||
      cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, info.index) != cudaSuccess) {
    throw Failure(cudaGetErrorString(cudaGetLastError()));
  }
  set_text(info.id, uuid_text(properties.uuid));
  set_text(info.arch, "sm_" + std::to_string(properties.major) + std::to_string(properties.minor));
  set_text(info.driver, driver_version());
  info.device_type = KG_DEVICE_CUDA;
  info.clock_mhz = kilohertz / 1000;
  info.max_shared_bytes = properties.sharedMemPerBlockOptin;
}

}  // namespace kg::services::vendor
