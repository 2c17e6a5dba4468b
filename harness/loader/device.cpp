#include "loader/device.hpp"

#include <kernelgate/dtype.hpp>

#include "loader/emulator.hpp"
#include "support/emulation.hpp"

namespace kg::loader {
namespace {

/// A launcher that waits for its own stream would otherwise wait for ever.
constexpr std::uint64_t kLongestHoldUs = 20'000;

template <std::size_t N>
void set_field(char (&field)[N], const std::string& text) {
  field[text.copy(field, N - 1)] = '\0';
}

/// Whichever services describe an emulated device, it gets the same name. Kernels must see the plain arch.
void mark_as_emulated(kg_device_info& info) {
  const std::string arch(plain_arch(field_text(info.arch)));
  set_field(info.arch, arch);
  set_field(info.name, emulated_name(arch));
  set_field(info.id, emulated_name(arch));
  info.flags |= KG_DEVICE_SIMULATED;
}

kg_device_info info_of(const kg_services& services, int index) {
  kg_device_info info{sizeof info};
  call(services.device_info, index, &info);
  info.index = index;
  const bool is_gpu = info.device_type == KG_DEVICE_ROCM || info.device_type == KG_DEVICE_CUDA;
  if (is_gpu && is_emulator_loaded()) mark_as_emulated(info);
  return info;
}

}  // namespace

std::vector<kg_device_info> list_devices(const kg_services& services) {
  std::int32_t count = 0;
  call(services.device_count, &count);
  if (count <= 0) throw CallError(KG_UNAVAILABLE, "no device");
  std::vector<kg_device_info> devices(count);
  for (int i = 0; i < count; ++i) devices[i] = info_of(services, i);
  return devices;
}

Device::Device(const kg_services& services, int index)
    : services_(services), info_(info_of(services, index)) {
  call(services_.open, index);
  call(services_.create_stream, &stream_);
  if (!call_optional(services_.copy_late, nullptr, nullptr, 0, stream_)) services_.copy_late = nullptr;
}

Memory Device::allocate(std::int64_t bytes) const {
  void* start = nullptr;
  call(services_.allocate, std::max<std::int64_t>(bytes, 1), &start);
  return {{static_cast<char*>(start), services_.release}, bytes};
}

Memory Device::allocate_guarded(std::int64_t bytes) const {
  void* start = nullptr;
  std::uint64_t mapped = 0;
  if (!call_optional(services_.allocate_guarded, std::max<std::int64_t>(bytes, 1), &start, &mapped)) {
    return allocate(bytes);
  }
  const auto release = [mapped, function = services_.release_guarded](char* memory) {
    function(memory, mapped);
  };
  return {{static_cast<char*>(start), release}, static_cast<std::int64_t>(mapped), true};
}

void Device::upload(void* to, const void* from, std::int64_t bytes) const {
  if (bytes > 0) call(services_.copy, to, from, bytes, KG_COPY_TO_DEVICE, stream_);
}

void Device::download(void* to, const void* from, std::int64_t bytes) const {
  if (bytes > 0) call(services_.copy, to, from, bytes, KG_COPY_TO_HOST, stream_);
}

void Device::transfer(const std::vector<Transfer>& batch, std::int32_t direction) const {
  std::vector<void*> to;
  std::vector<const void*> from;
  std::vector<std::uint64_t> bytes;
  for (const Transfer& one : batch) {
    if (one.bytes == 0) continue;
    to.push_back(one.to);
    from.push_back(one.from);
    bytes.push_back(one.bytes);
  }
  const auto count = static_cast<std::uint32_t>(to.size());
  if (call_optional(services_.copy_batch, to.data(), from.data(), bytes.data(), count, direction, stream_))
    return;
  for (std::uint32_t i = 0; i < count; ++i)
    call(services_.copy, to[i], from[i], bytes[i], direction, stream_);
}

void Device::copy(void* to, const void* from, std::int64_t bytes) const {
  if (bytes > 0) call(services_.copy, to, from, bytes, KG_COPY_ON_DEVICE, stream_);
}

void Device::copy_late(void* to, const void* from, std::int64_t bytes) const {
  call(services_.copy_late, to, from, bytes, stream_);
}

bool Device::fill(const kg_tensor& tensor, const kg_fill& fill) const {
  return call_optional(services_.fill, &tensor, &fill, stream_);
}

void Device::fill_words(void* to, std::int64_t bytes, std::uint16_t word) const {
  if (bytes == 0) return;
  const bool wide = (reinterpret_cast<std::uintptr_t>(to) | bytes) % 8 == 0;
  std::int64_t count = bytes / (wide ? 8 : 2);
  std::int64_t stride = 1;
  kg_fill constant{sizeof constant, KG_FILL_VERSION, KG_FILL_CONSTANT};
  constant.first = static_cast<std::int64_t>(word * std::uint64_t{0x0001000100010001});
  if (fill({to, info_.device_type, info_.index, 1, wide ? u64 : u16, &count, &stride, 0}, constant)) return;

  constexpr std::int64_t kBlock = 1 << 22;
  const std::vector<std::uint16_t> words(std::min(bytes, kBlock) / 2, word);
  for (std::int64_t done = 0; done < bytes; done += kBlock) {
    upload(static_cast<char*>(to) + done, words.data(), std::min(kBlock, bytes - done));
  }
}

std::uint64_t Device::checksum(const void* memory, std::int64_t bytes) const {
  std::uint64_t sum = 0;
  if (bytes > 0) call(services_.checksum, memory, bytes, &sum, stream_);
  return sum;
}

void Device::synchronize() const { call(services_.synchronize, stream_); }

void Device::finish() const { call(services_.finish); }

void Device::held(const std::function<void()>& enqueue) const {
  if (!can_hold() || !call_optional(services_.hold, stream_, kLongestHoldUs)) return enqueue();
  try {
    enqueue();
    call(services_.synchronize, static_cast<void*>(nullptr));
  } catch (...) {
    services_.resume();
    throw;
  }
  services_.resume();
}

Graph Device::capture(const std::function<void()>& enqueue) const {
  if (!call_optional(services_.begin_capture, stream_)) return nullptr;
  void* graph = nullptr;
  try {
    enqueue();
  } catch (...) {
    Message ignored;
    if (services_.end_capture(stream_, &graph, ignored.get()) == KG_OK) services_.release_graph(graph);
    throw;
  }
  call(services_.end_capture, stream_, &graph);
  return {graph, services_.release_graph};
}

void Device::launch(const Graph& graph) const { call(services_.launch_graph, graph.get(), stream_); }

}  // namespace kg::loader
