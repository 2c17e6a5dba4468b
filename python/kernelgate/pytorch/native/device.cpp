// PyTorch's interfaces to a device: memory, streams, events and random numbers.
#include <ATen/EmptyTensor.h>
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <dlfcn.h>

#include <map>
#include <mutex>

#include "runtime.hpp"

namespace kg::pytorch {
namespace {

using c10::Device;
using c10::DeviceIndex;
using c10::kCUDA;
using c10::Stream;

/// The one device answers to any of so many numbers.
constexpr DeviceIndex kDeviceNumbers = 16;

const char* vendor_prefix = "";
thread_local DeviceIndex current_index = 0;
thread_local c10::StreamId current_stream = 0;

/// Calls a function that both runtimes have, such as "Malloc", and returns its error.
template <class... Arguments>
int try_runtime(const char* name, Arguments... arguments) {
  void* const function = dlsym(RTLD_DEFAULT, (std::string(vendor_prefix) + name).c_str());
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
void call_runtime(const char* name, Arguments... arguments) {
  const int error = try_runtime(name, arguments...);
  TORCH_CHECK(error == 0, "CUDA error: the emulator has stopped the device, with error ", error);
}

/// The sizes of the allocations of one kind.
struct Ledger {
  void add(void* memory, std::size_t size) {
    const std::scoped_lock lock(mutex);
    sizes[memory] = size;
    peak = std::max(peak, bytes += size);
  }
  void remove(void* memory) {
    const std::scoped_lock lock(mutex);
    bytes -= sizes.extract(memory).mapped();
  }
  bool holds(const void* pointer) {
    const std::scoped_lock lock(mutex);
    const auto after = sizes.upper_bound(pointer);
    return after != sizes.begin() &&
           pointer < static_cast<const char*>(std::prev(after)->first) + std::prev(after)->second;
  }

  std::mutex mutex;
  std::map<const void*, std::size_t> sizes;
  std::size_t bytes = 0, peak = 0;
};

// Tensors may outlive static objects.
Ledger& on_device = *new Ledger;
Ledger& pinned = *new Ledger;

/// Each tensor is an allocation of its own, of its exact size, so the emulator guards it.
struct DeviceMemory final : c10::DeviceAllocator {
  static void release(void* memory) {
    if (memory == nullptr) return;
    on_device.remove(memory);
    try_runtime("Free", memory);
  }

  c10::DataPtr allocate(std::size_t bytes) override {
    void* memory = nullptr;
    spend(0, bytes, "a tensor");
    TORCH_CHECK_WITH(OutOfMemoryError, try_runtime("Malloc", &memory, bytes) == 0, "CUDA out of memory for ",
                     bytes, " bytes");
    if (memory != nullptr) on_device.add(memory, bytes);
    return {memory, memory, release, Device(kCUDA, current_index)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    wait_for_current_stream();
    default_copy_data(to, from, bytes);
    kernelgate_mark_written(to, bytes, 1, 0);
  }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t) override {}
  void recordStream(const c10::DataPtr&, Stream) override {}
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(DeviceIndex) override { return {}; }
  void resetAccumulatedStats(DeviceIndex) override {}
  void resetPeakStats(DeviceIndex) override {}
};

struct PinnedMemory final : at::HostAllocator {
  static void release(void* memory) {
    if (memory == nullptr) return;
    pinned.remove(memory);
    try_runtime("FreeHost", memory);
  }

  c10::DataPtr allocate(std::size_t bytes) override {
    void* memory = nullptr;
    call_runtime("HostAlloc", &memory, bytes, 0U);
    if (memory != nullptr) pinned.add(memory, bytes);
    return {memory, memory, release, c10::kCPU};
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
  bool record_event(void*, void*, Stream) override { return true; }
  void empty_cache() override {}
  at::HostStats get_stats() override { return {}; }
  void reset_accumulated_stats() override {}
  void reset_peak_stats() override {}
};

/// A stream's id is its handle.
struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return kDeviceNumbers; }
  Device getDevice() const override { return {kCUDA, current_index}; }
  Device exchangeDevice(Device device) const override {
    const Device before = getDevice();
    setDevice(device);
    return before;
  }
  void setDevice(Device device) const override {
    TORCH_CHECK(device.index() < kDeviceNumbers, "CUDA error: invalid device ordinal");
    uncheckedSetDevice(device);
  }
  void uncheckedSetDevice(Device device) const noexcept override {
    if (device.has_index()) current_index = device.index();
  }
  void synchronizeDevice(DeviceIndex) const override { call_runtime("DeviceSynchronize"); }

  Stream with_id(Device device, c10::StreamId id) const {
    return Stream(Stream::UNSAFE, device.has_index() ? device : getDevice(), id);
  }
  Stream getStream(Device device) const override { return with_id(device, current_stream); }
  Stream getDefaultStream(Device device) const override { return with_id(device, 0); }
  Stream getStreamFromGlobalPool(Device device, bool) const override { return getNewStream(device, 0); }
  Stream getNewStream(Device device, int) const override {
    constexpr unsigned kNonBlocking = 1;
    c10::StreamId id = 0;
    call_runtime("StreamCreateWithFlags", &id, kNonBlocking);
    return with_id(device, id);
  }
  Stream exchangeStream(Stream stream) const override {
    return with_id(stream.device(), std::exchange(current_stream, stream.id()));
  }
  void* getStreamNativeHandle(Stream stream) const override { return reinterpret_cast<void*>(stream.id()); }
  bool queryStream(const Stream& stream) const override {
    return try_runtime("StreamQuery", stream.id()) == 0;
  }
  void synchronizeStream(const Stream& stream) const override {
    call_runtime("StreamSynchronize", stream.id());
  }

  void record(void** event, const Stream& stream, DeviceIndex, c10::EventFlag) const override {
    if (*event == nullptr) call_runtime("EventCreate", event);
    call_runtime("EventRecord", *event, stream.id());
  }
  void block(void* event, const Stream& stream) const override {
    if (event != nullptr) call_runtime("StreamWaitEvent", stream.id(), event, 0U);
  }
  bool queryEvent(void* event) const override {
    return event == nullptr || try_runtime("EventQuery", event) == 0;
  }
  void synchronizeEvent(void* event) const override {
    if (event != nullptr) call_runtime("EventSynchronize", event);
  }
  void destroyEvent(void* event, DeviceIndex) const noexcept override {
    if (event != nullptr) try_runtime("EventDestroy", event);
  }
  double elapsedTime(void* start, void* end, DeviceIndex) const override {
    float milliseconds = 0;
    call_runtime("EventElapsedTime", &milliseconds, start, end);
    return milliseconds;
  }
};

struct RandomNumbers final : c10::GeneratorImpl {
  explicit RandomNumbers(DeviceIndex index, Philox first = {c10::default_rng_seed_val})
      : GeneratorImpl(Device(kCUDA, index), c10::DispatchKeySet(c10::DispatchKey::CUDA)), state(first) {}

  void set_current_seed(std::uint64_t seed) override { state = {seed}; }
  std::uint64_t current_seed() const override { return state.seed; }
  std::uint64_t seed() override { return (state = {c10::detail::getNonDeterministicRandom(true)}).seed; }
  void set_offset(std::uint64_t offset) override { state.offset = offset; }
  std::uint64_t get_offset() const override { return state.offset; }
  void set_state(const c10::TensorImpl& bytes) override {
    TORCH_CHECK(bytes.numel() * bytes.itemsize() == sizeof state, "RNG state is wrong size");
    std::memcpy(&state, bytes.data(), sizeof state);
  }
  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    const at::TensorBase bytes = at::detail::empty_cpu({sizeof state}, c10::kByte);
    std::memcpy(bytes.mutable_data_ptr(), &state, sizeof state);
    return bytes.getIntrusivePtr();
  }
  GeneratorImpl* clone_impl() const override { return new RandomNumbers(device().index(), state); }

  Philox state;
};

at::Generator& default_generator = *new at::Generator;

struct Hooks final : at::CUDAHooksInterface {
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasROCM() const override { return vendor_prefix == std::string("hip"); }
  bool hasPrimaryContext(DeviceIndex) const override { return true; }
  DeviceIndex deviceCount() const override { return 1; }
  int getNumGPUs() const override { return 1; }
  DeviceIndex getCurrentDevice() const override { return current_index; }
  DeviceIndex current_device() const override { return current_index; }
  void deviceSynchronize(DeviceIndex) const override { call_runtime("DeviceSynchronize"); }
  Device getDeviceFromPtr(void*) const override { return {kCUDA, current_index}; }
  bool isPinnedPtr(const void* pointer) const override { return pinned.holds(pointer); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return at::getHostAllocator(kCUDA); }
  c10::Allocator* getCUDADeviceAllocator() const override { return device_allocator(); }
  const at::Generator& getDefaultGenerator(DeviceIndex) const override { return default_generator; }
  at::Generator getNewGenerator(DeviceIndex index) const override {
    return at::make_generator<RandomNumbers>(index);
  }
};

}  // namespace

c10::Allocator* device_allocator() {
  static auto* const one = new DeviceMemory;
  return one;
}

void wait_for_current_stream() { call_runtime("StreamSynchronize", current_stream); }

Philox& state_of(const std::optional<at::Generator>& generator) {
  const at::Generator& given = generator && generator->defined() ? *generator : default_generator;
  TORCH_CHECK(given.device().is_cuda(), "Expected a 'cuda' device type for generator but found '",
              given.device().type(), "'");
  return given.get<RandomNumbers>()->state;
}

extern "C" void kernelgate_install_device(const char* prefix) {
  constexpr std::uint8_t kOverAllOthers = 255;
  vendor_prefix = prefix == std::string("hip") ? "hip" : "cuda";
  c10::SetAllocator(kCUDA, device_allocator(), kOverAllOthers);
  at::setHostAllocator(kCUDA, new PinnedMemory, kOverAllOthers);
  c10::impl::registerDeviceGuard(kCUDA, new Guard);
  // PyTorch has made its one object of hooks by now, and has no way to be given another. Neither has any
  // data.
  static_assert(sizeof(Hooks) == sizeof(void*));
  new (const_cast<at::CUDAHooksInterface*>(&at::detail::getCUDAHooks())) Hooks;
}

extern "C" void kernelgate_set_default_generator(c10::GeneratorImpl* generator) {
  default_generator = at::Generator(c10::intrusive_ptr<c10::GeneratorImpl>::reclaim_copy(generator));
}

extern "C" int kernelgate_device_numbers() { return kDeviceNumbers; }
/// A negative index changes nothing.
extern "C" int kernelgate_exchange_device(int index) {
  return std::exchange(current_index, index < 0 ? current_index : index);
}
extern "C" std::int64_t kernelgate_current_stream() { return current_stream; }
extern "C" void kernelgate_set_stream(std::int64_t id) { current_stream = id; }
extern "C" std::int64_t kernelgate_tensor_bytes() { return on_device.bytes; }
extern "C" std::int64_t kernelgate_peak_tensor_bytes() { return on_device.peak; }
extern "C" void kernelgate_reset_peak() { on_device.peak = on_device.bytes; }

}  // namespace kg::pytorch
