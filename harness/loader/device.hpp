// A backend's services for one open device. Every failure is a CallError.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "loader/abi_call.hpp"

namespace kg::loader {

/// Device memory, released with the last copy of this.
struct Memory {
  std::shared_ptr<char> start;
  std::int64_t bytes = 0;
  bool guarded = false;  ///< It lies between two ranges that fault.
};

struct Transfer {
  void* to;
  const void* from;
  std::int64_t bytes;
};

using Graph = std::shared_ptr<void>;

std::vector<kg_device_info> list_devices(const kg_services& services);

/// Work goes to the one stream that it makes, which is also the stream that kernels are given.
class Device {
 public:
  Device(const kg_services& services, int index);

  const kg_device_info& info() const { return info_; }
  const kg_services& services() const { return services_; }
  /// A further table of services, or null if the device has none of that name.
  template <class Table>
  const Table* extension(const char* name) const {
    return services_.extension != nullptr ? static_cast<const Table*>(services_.extension(name)) : nullptr;
  }
  void* stream() const { return stream_; }
  /// True of the emulator's devices too.
  bool simulated() const { return (info_.flags & KG_DEVICE_SIMULATED) != 0; }
  bool has_own_memory() const { return (info_.flags & (KG_DEVICE_HOST_MEMORY | KG_DEVICE_SIMULATED)) == 0; }

  Memory allocate(std::int64_t bytes) const;
  /// Plain memory where the device has no guards.
  Memory allocate_guarded(std::int64_t bytes) const;

  void upload(void* to, const void* from, std::int64_t bytes) const;
  void download(void* to, const void* from, std::int64_t bytes) const;
  void upload(const std::vector<Transfer>& batch) const { transfer(batch, KG_COPY_TO_DEVICE); }
  void download(const std::vector<Transfer>& batch) const { transfer(batch, KG_COPY_TO_HOST); }
  void copy(void* to, const void* from, std::int64_t bytes) const;
  /// A copy that a kernel which starts early overtakes, unless it waits.
  void copy_late(void* to, const void* from, std::int64_t bytes) const;
  bool can_copy_late() const { return services_.copy_late != nullptr; }
  /// False if the device leaves this to the host.
  bool fill(const kg_tensor& tensor, const kg_fill& fill) const;
  /// Repeats a 16-bit word over an even number of bytes.
  void fill_words(void* to, std::int64_t bytes, std::uint16_t word) const;
  std::uint64_t checksum(const void* memory, std::int64_t bytes) const;

  void synchronize() const;
  /// Waits for every stream, and throws the last error.
  void finish() const;

  /// Runs `enqueue` while the stream is held, where the device can hold it. Whatever `enqueue` puts on the
  /// default stream instead therefore runs too early.
  void held(const std::function<void()>& enqueue) const;
  bool can_hold() const { return services_.hold != nullptr && services_.resume != nullptr; }

  /// What `enqueue` puts on the stream, as a graph. Null if the device has no graphs.
  Graph capture(const std::function<void()>& enqueue) const;
  void launch(const Graph& graph) const;

 private:
  void transfer(const std::vector<Transfer>& batch, std::int32_t direction) const;

  kg_services services_;
  kg_device_info info_;
  void* stream_ = nullptr;
};

}  // namespace kg::loader
