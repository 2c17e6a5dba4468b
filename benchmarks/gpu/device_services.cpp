// What a plugin's device services cost and reach: start-up, fill, checksum, copy and the arithmetic peaks.
//
// Usage: device_services_benchmark PLUGIN
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <kernelgate/dtype.hpp>

namespace {

char reason[512];
kg_message why{reason, sizeof reason};

void must(kg_status status) {
  if (status == KG_OK) return;
  std::fprintf(stderr, "%s\n", reason);
  std::exit(3);
}

/// The least wall time of `tries`.
double milliseconds(int tries, const std::function<void()>& work) {
  double least = 1e300;
  for (int i = 0; i < tries; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
  }
  return least;
}

void start_up(const char* file, const kg_services*& device) {
  const auto once = [](const char* name, const std::function<void()>& work) {
    std::printf("%-24s %9.2f ms\n", name, milliseconds(1, work));
  };
  once("load", [&] {
    void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      std::snprintf(reason, sizeof reason, "%s", dlerror());
      must(KG_UNAVAILABLE);
    }
    device = reinterpret_cast<const kg_plugin* (*)()>(dlsym(library, KG_PLUGIN_SYMBOL))()->services;
  });
  std::int32_t count = 0;
  kg_device_info info{sizeof info};
  kg_telemetry now{sizeof now};
  once("count devices", [&] { must(device->device_count(&count, &why)); });
  once("describe", [&] { must(device->device_info(0, &info, &why)); });
  once("open", [&] { must(device->open(0, &why)); });
  once("first telemetry", [&] { device->telemetry(&now, &why); });
  once("next telemetry", [&] { device->telemetry(&now, &why); });
  once("guarded memory", [&] {
    void* memory = nullptr;
    std::uint64_t mapped = 0;
    if (device->allocate_guarded(1, &memory, &mapped, &why) == KG_OK) device->release_guarded(memory, mapped);
  });
  std::printf("%s, %s, %s, driver %s; %d MHz, %d other processes, throttled: '%s'\n", info.name, info.arch,
              info.id, info.driver, now.clock_mhz, now.other_processes, now.throttled);
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) {
    std::fputs("Usage: device_services_benchmark PLUGIN\n", stderr);
    return 2;
  }
  const kg_services* device = nullptr;
  start_up(words[1], device);

  constexpr std::int64_t kBytes = std::int64_t{1} << 30;
  void *stream = nullptr, *from = nullptr, *to = nullptr;
  must(device->create_stream(&stream, &why));
  must(device->allocate(kBytes, &from, &why));
  must(device->allocate(kBytes, &to, &why));
  const auto timed = [&](const std::function<kg_status()>& work) {
    return milliseconds(5, [&] {
      must(work());
      must(device->synchronize(stream, &why));
    });
  };
  const auto fill = [&](const char* name, kg::DType dtype, std::int32_t kind) {
    std::int64_t size = kBytes / kg::size_of(dtype), stride = 1;
    const kg_tensor tensor{from, 0, 0, 1, dtype, &size, &stride};
    const kg_fill with{sizeof with, KG_FILL_VERSION, kind, 0, 1, -3, 3, 0, 1000};
    const double taken = timed([&] { return device->fill(&tensor, &with, stream, &why); });
    std::printf("%-24s %9.0f GB/s\n", name, kBytes / taken / 1e6);
  };
  fill("fill constant", kg::bf16, KG_FILL_CONSTANT);
  fill("fill i32 bits", kg::i32, KG_FILL_BITS);
  fill("fill i32 integers", kg::i32, KG_FILL_INTEGERS);
  fill("fill f32 normal", kg::f32, KG_FILL_NORMAL);
  fill("fill bf16 normal", kg::bf16, KG_FILL_NORMAL);

  std::uint64_t sum = 0;
  double taken = timed([&] { return device->checksum(from, kBytes, &sum, stream, &why); });
  std::printf("%-24s %9.0f GB/s\n", "checksum", kBytes / taken / 1e6);
  taken = timed([&] { return device->copy(to, from, kBytes, KG_COPY_ON_DEVICE, stream, &why); });
  std::printf("%-24s %9.0f GB/s\n", "copy, read and written", 2 * kBytes / taken / 1e6);
  for (const std::int32_t unit : {KG_PEAK_FMA, KG_PEAK_MATRIX}) {
    double flops = 0;
    taken = timed([&] { return device->peak_work(unit, stream, &flops, &why); });
    std::printf("%-24s %9.1f TFLOP/s in %.2f ms\n", unit == KG_PEAK_FMA ? "fp32 peak" : "matrix peak",
                flops / taken / 1e9, taken);
  }
}
