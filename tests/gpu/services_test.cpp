#include <dlfcn.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <kernelgate/host_fill.hpp>
#include <thread>

#define ASSERT_OK(call) ASSERT_EQ(call, KG_OK) << text

namespace kg {
namespace {

using Bytes = std::vector<unsigned char>;

class Plugin : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const auto file = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib" /
                      ("lib" + GetParam() + "kernels.so");
    if (!exists(file)) GTEST_SKIP() << "the " << GetParam() << " plugin was not built";
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(library, nullptr) << dlerror();
    plugin = reinterpret_cast<const kg_plugin* (*)()>(dlsym(library, KG_PLUGIN_SYMBOL))();
    gpu = plugin->services;
  }

  char text[512] = {};
  kg_message why{text, sizeof text};
  const kg_plugin* plugin = nullptr;
  const kg_services* gpu = nullptr;
};

TEST_P(Plugin, SaysWhatItWasBuiltWith) {
  EXPECT_EQ(plugin->backend, GetParam());
  const std::string compiler = plugin->compiler, archs = plugin->archs;
  EXPECT_TRUE(compiler.starts_with(archs.starts_with("sm_") ? "nvcc 1" : "clang ")) << compiler;
  EXPECT_TRUE(std::string(plugin->runtime).starts_with(GetParam() == "hip" ? "HIP " : "CUDA 1"));
}

TEST_P(Plugin, SaysWhyADeviceIsAbsent) {
  kg_device_info info{sizeof info};
  EXPECT_EQ(gpu->device_info(1000, &info, &why), KG_UNAVAILABLE);
  const std::string reason = text;
  EXPECT_TRUE(reason.starts_with("no ") || reason.starts_with("the driver is too old")) << reason;
}

class Device : public Plugin {
 protected:
  static constexpr std::uint64_t kBytes = 1 << 20;

  void SetUp() override {
    Plugin::SetUp();
    if (gpu == nullptr) return;
    if (gpu->open(0, &why) == KG_UNAVAILABLE) GTEST_SKIP() << text;
    ASSERT_OK(gpu->create_stream(&stream, &why));
    ASSERT_OK(gpu->allocate(kBytes, &memory, &why));
  }
  void TearDown() override {
    if (memory != nullptr) gpu->release(memory);
  }

  kg_status set(void* to, std::int64_t bytes, int value, void* on) {
    std::int64_t stride = 1;
    const kg_tensor tensor{to, 0, 0, 1, u8, &bytes, &stride};
    const kg_fill fill{.size = sizeof fill, .version = 1, .kind = KG_FILL_CONSTANT, .first = value};
    return gpu->fill(&tensor, &fill, on, &why);
  }

  Bytes read(std::uint64_t bytes, void* on) {
    Bytes got(bytes);
    EXPECT_EQ(gpu->copy(got.data(), memory, bytes, KG_COPY_TO_HOST, on, &why), KG_OK) << text;
    return got;
  }

  /// Dense, off its alignment, and with padding in two dimensions.
  void expect_the_hosts_bits(DType dtype, const kg_fill& fill) {
    for (const auto& [pad, offset] : {std::pair{0, 0}, {0, 1}, {3, 0}}) {
      std::int64_t shape[] = {7, 9, 67}, strides[] = {9 * (67 + pad) + pad, 67 + pad, 1};
      Bytes wanted((7 * strides[0] + 16) * size_of(dtype), 0xA5);
      kg_tensor tensor{wanted.data() + offset * size_of(dtype), 0, 0, 3, dtype, shape, strides};
      fill_on_host(tensor, fill);
      tensor.data = static_cast<char*>(memory) + offset * size_of(dtype);
      ASSERT_OK(set(memory, wanted.size(), 0xA5, stream));
      ASSERT_OK(gpu->fill(&tensor, &fill, stream, &why));
      ASSERT_TRUE(read(wanted.size(), stream) == wanted)
          << name_of(dtype) << " kind " << fill.kind << " values " << fill.values << " pad " << pad;
    }
  }

  void* stream = nullptr;
  void* memory = nullptr;
};

TEST_P(Device, DescribesItself) {
  kg_device_info info{sizeof info};
  ASSERT_OK(gpu->device_info(0, &info, &why));
  EXPECT_TRUE(info.wave_size == 32 || info.wave_size == 64);
  EXPECT_GE(info.cache_bytes, 1U << 19);
  EXPECT_GE(info.max_shared_bytes, 48U << 10);
  EXPECT_GT(info.clock_mhz, 100);
  EXPECT_EQ(plugin->attach(gpu, &info, &why), KG_OK) << text;
  kg_telemetry now{sizeof now};
  ASSERT_OK(gpu->telemetry(&now, &why));
  EXPECT_GT(now.clock_mhz, 0);
}

TEST_P(Device, FillsTheSameBitsAsTheHost) {
  for (const auto& [name, dtype] : kDTypes) {
    kg_fill fill{sizeof fill, KG_FILL_VERSION, 0, 0, 0x1234567890ABCDEF, -3.3, 7.1, 0, 100, 200};
    for (fill.kind = KG_FILL_CONSTANT; fill.kind <= KG_FILL_SEQUENCE; ++fill.kind) {
      const bool real = fill.kind == KG_FILL_NORMAL || fill.kind == KG_FILL_UNIFORM;
      if (is_float(dtype) || !real) expect_the_hosts_bits(dtype, fill);
    }
    if (!is_float(dtype)) continue;
    fill.kind = KG_FILL_NORMAL;
    for (fill.values = 1; fill.values <= KG_VALUES_CODES; fill.values *= 2)
      expect_the_hosts_bits(dtype, fill);
    fill.values = 0;
    fill.hole_share = 0.25;
    expect_the_hosts_bits(dtype, fill);
  }
}

TEST_P(Device, ChecksumSeesEveryByteAndItsPlace) {
  std::vector<std::uint64_t> words(kBytes / 8);
  std::uint64_t wanted = 0, sum = 0;
  for (std::size_t i = 0; i < words.size(); ++i) wanted += random_bits(words[i] = i * i, i);
  ASSERT_OK(gpu->copy(memory, words.data(), kBytes, KG_COPY_TO_DEVICE, stream, &why));
  ASSERT_OK(gpu->checksum(memory, kBytes, &sum, stream, &why));
  EXPECT_EQ(sum, wanted);
}

TEST_P(Device, ABatchCopiesEachOfItsBytesAndNoOther) {
  // Aligned and long, off its alignment, and empty.
  const std::uint64_t starts[] = {0, 300'001, 400'000}, bytes[] = {299'984, 1001, 0};
  Bytes given(400'016);
  for (std::size_t i = 0; i < given.size(); ++i) given[i] = random_bits(0, i);
  Bytes wanted(given.size(), 7), got = wanted;
  void *device[3], *source[3], *target[3];
  for (int i = 0; i < 3; ++i) {
    device[i] = static_cast<char*>(memory) + starts[i];
    source[i] = &given[starts[i]];
    target[i] = &got[starts[i]];
    std::copy_n(&given[starts[i]], bytes[i], &wanted[starts[i]]);
  }
  ASSERT_OK(set(memory, wanted.size(), 7, stream));
  ASSERT_OK(gpu->copy_batch(device, source, bytes, 3, KG_COPY_TO_DEVICE, stream, &why));
  EXPECT_TRUE(read(wanted.size(), stream) == wanted);
  ASSERT_OK(gpu->copy_batch(target, device, bytes, 3, KG_COPY_TO_HOST, stream, &why));
  EXPECT_TRUE(got == wanted);
}

TEST_P(Device, AHeldStreamWaitsForResumeAndTheDefaultStreamDoesNot) {
  ASSERT_OK(set(memory, kBytes, 1, nullptr));
  ASSERT_OK(gpu->finish(&why));
  ASSERT_OK(gpu->hold(stream, 20000000, &why));
  Bytes twos(kBytes, 2);
  ASSERT_OK(gpu->copy(memory, twos.data(), kBytes, KG_COPY_TO_DEVICE, stream, &why));
  twos.assign(kBytes, 9);
  ASSERT_OK(set(memory, 16, 3, stream));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_TRUE(read(kBytes, nullptr) == Bytes(kBytes, 1));
  gpu->resume();
  ASSERT_OK(gpu->finish(&why));
  const Bytes after = read(kBytes, nullptr);
  EXPECT_EQ(after.front(), 3);
  EXPECT_EQ(after.back(), 2);
}

TEST_P(Device, AHoldEndsByItselfAndEventsTimeIt) {
  void *start = nullptr, *stop = nullptr;
  double microseconds = 0;
  ASSERT_OK(gpu->create_event(&start, &why));
  ASSERT_OK(gpu->create_event(&stop, &why));
  ASSERT_OK(gpu->record(start, stream, &why));
  ASSERT_OK(gpu->hold(stream, 5000, &why));
  ASSERT_OK(gpu->record(stop, stream, &why));
  ASSERT_OK(gpu->elapsed(start, stop, &microseconds, &why));
  gpu->resume();
  EXPECT_GT(microseconds, 4900);
}

TEST_P(Device, AGraphRunsOnlyWhenLaunchedAndAFailedCaptureLeavesTheStreamUsable) {
  void* graph = nullptr;
  ASSERT_OK(gpu->begin_capture(stream, &why));
  EXPECT_EQ(gpu->synchronize(stream, &why), KG_ERROR);
  EXPECT_EQ(gpu->end_capture(stream, &graph, &why), KG_ERROR);

  ASSERT_OK(set(memory, 64, 1, stream));
  ASSERT_OK(gpu->begin_capture(stream, &why));
  ASSERT_OK(set(memory, 64, 2, stream));
  ASSERT_OK(gpu->end_capture(stream, &graph, &why));
  EXPECT_EQ(read(64, stream), Bytes(64, 1));
  ASSERT_OK(gpu->launch_graph(graph, stream, &why));
  EXPECT_EQ(read(64, stream), Bytes(64, 2));
  gpu->release_graph(graph);
  ASSERT_OK(gpu->finish(&why));
}

TEST_P(Device, TooMuchMemoryIsRefusedAndLeavesNoError) {
  void* none = nullptr;
  std::uint64_t mapped = 0;
  EXPECT_EQ(gpu->allocate(std::uint64_t{1} << 46, &none, &why), KG_OUT_OF_MEMORY);
  EXPECT_EQ(gpu->allocate_guarded(std::uint64_t{1} << 46, &none, &mapped, &why), KG_OUT_OF_MEMORY);
  ASSERT_OK(gpu->finish(&why));
}

TEST_P(Device, AByteOnEitherSideOfGuardedMemoryLosesTheDevice) {
  void* guarded = nullptr;
  std::uint64_t mapped = 0;
  if (gpu->allocate_guarded(1000, &guarded, &mapped, &why) == KG_UNSUPPORTED) GTEST_SKIP() << text;
  ASSERT_OK(set(guarded, mapped, 1, stream));
  ASSERT_OK(gpu->finish(&why));
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto touch = [&](std::int64_t place) {
    set(static_cast<char*>(guarded) + place, 1, 1, stream);
    std::_Exit(gpu->finish(&why) == KG_DEVICE_LOST ? 1 : 0);  // ROCm aborts before it gets here.
  };
  EXPECT_DEATH(touch(-1), "");
  EXPECT_DEATH(touch(mapped), "");
  gpu->release_guarded(guarded, mapped);
}

const auto kName = [](const auto& backend) { return backend.param; };
INSTANTIATE_TEST_SUITE_P(Backend, Plugin, testing::Values("cuda", "hip"), kName);
INSTANTIATE_TEST_SUITE_P(Backend, Device, testing::Values("cuda", "hip"), kName);

}  // namespace
}  // namespace kg
