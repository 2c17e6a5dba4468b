// Drives a backend and a plugin of test kernels through the ABI alone, as the host does.
#pragma once

#include <dlfcn.h>
#include <kernelgate/abi.h>

#include <cstring>
#include <ctime>
#include <stdexcept>
#include <string>
#include <vector>

namespace kg::test {

struct Trial {
  std::string kernel;
  std::uint64_t seed = 1;
  std::int64_t count = 1024;
  std::vector<kg_waiver> waivers;
  /// With a pitch, `out` has rows of 8 that lie that far apart.
  std::int64_t out_pitch = 0;
  enum { kPlain, kBehindHold, kInGraph } way = kPlain;
  /// In place of i % 7.
  std::vector<float> in;
};

struct Outcome {
  std::string error;
  std::vector<kg_finding> findings, notes;
  std::vector<float> out;
  std::vector<std::uint32_t> used_waivers;
  double processor_seconds = 0;  ///< From `watch` to `finish`.

  std::string text() const {
    std::string all = error;
    for (const kg_finding& one : findings)
      all += std::string("\n") + one.kind + " at " + one.where + ": " + one.detail;
    return all;
  }
};

class Rig {
 public:
  /// Both are names of libraries in KERNELGATE_LIBRARY_DIR. Throws if there is no such device.
  Rig(const std::string& backend, int device, const std::string& probes)
      : services_(*load(backend).services), probes_(load(probes)) {
    require(services_.open(device, &why_));
    require(services_.device_info(device, &device_, &why_));
    require(probes_.attach(&services_, &device_, &why_));
    require(services_.create_stream(&stream_, &why_));
  }
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  const kg_device_info& device() const { return device_; }

  std::vector<std::string> kernels() const {
    std::vector<std::string> names;
    names.reserve(probes_.kernel_count);
    for (std::uint32_t i = 0; i < probes_.kernel_count; ++i) names.emplace_back(probes_.kernels[i]->variant);
    return names;
  }

  Outcome run(Trial trial) {
    for (std::int64_t i = 0, missing = trial.in.empty() ? trial.count : 0; i < missing; ++i) {
      trial.in.push_back(static_cast<float>(i % 7));
    }
    Outcome outcome{
        .out = std::vector<float>(trial.out_pitch != 0 ? trial.count / 8 * trial.out_pitch : trial.count)};
    const std::vector<float> zeros(64), stale(trial.in.size(), -1), work(4096);
    Buffer in(*this, trial.way == Trial::kBehindHold ? stale : trial.in), out(*this, outcome.out);
    Buffer counters(*this, zeros), workspace(*this, work);
    std::int64_t sizes[] = {std::ssize(trial.in), trial.count, 64, trial.count / 8, 8},
                 strides[] = {trial.out_pitch, 1};
    const auto tensor = [&](void* data, std::int64_t* shape, int rank) {
      return kg_tensor{data, device_.device_type, 0, rank, {KG_FLOAT, 32, 1}, shape, strides + 2 - rank, 0};
    };
    const kg_argument arguments[] = {
        {"in", tensor(in.memory, sizes, 1), KG_INPUT},
        {"out", trial.out_pitch != 0 ? tensor(out.memory, sizes + 3, 2) : tensor(out.memory, sizes + 1, 1),
         KG_OUTPUT},
        {"zeros", tensor(counters.memory, sizes + 2, 1), KG_INOUT}};
    const kg_call call{sizeof call, 3,        arguments, nullptr,          nullptr,        0,
                       0,           &device_, stream_,   workspace.memory, 4 * work.size()};
    std::vector<const kg_waiver*> waivers;
    waivers.reserve(trial.waivers.size());
    for (const kg_waiver& waiver : trial.waivers) waivers.push_back(&waiver);
    const kg_watch watch{
        sizeof watch,         3,          arguments,      workspace.memory,
        call.workspace_bytes, trial.seed, waivers.data(), static_cast<std::uint32_t>(waivers.size())};
    if (trial.way == Trial::kBehindHold) {
      require(services_.hold(stream_, 1000000, &why_));
      in.write(trial.in);
    }
    const std::clock_t began = std::clock();
    if (services_.watch != nullptr) require(services_.watch(&watch, &why_));
    const auto note = [&](kg_status status) {
      if (status != KG_OK && outcome.error.empty()) outcome.error = reason_;
    };
    if (trial.way == Trial::kInGraph) require(services_.begin_capture(stream_, &why_));
    const kg_kernel& kernel = find(trial.kernel);
    note(kernel.launch(&kernel, &call, &why_));
    if (void* graph = nullptr; trial.way == Trial::kInGraph) {
      note(services_.end_capture(stream_, &graph, &why_));
      out.write(outcome.out);
      if (graph != nullptr) note(services_.launch_graph(graph, stream_, &why_));
      if (graph != nullptr) services_.release_graph(graph);
    }
    if (trial.way == Trial::kBehindHold) services_.resume();
    note(services_.finish(&why_));
    outcome.processor_seconds = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
    for (kg_finding next{sizeof next};
         services_.next_finding != nullptr && services_.next_finding(&next) != 0;) {
      (next.status == KG_OK ? outcome.notes : outcome.findings).push_back(next);
    }
    for (std::uint32_t index = 0;
         services_.next_used_waiver != nullptr && services_.next_used_waiver(&index) != 0;) {
      outcome.used_waivers.push_back(index);
    }
    note(services_.copy(outcome.out.data(), out.memory, 4 * outcome.out.size(), KG_COPY_TO_HOST, stream_,
                        &why_));
    return outcome;
  }

 private:
  struct Buffer {
    Buffer(Rig& rig, const std::vector<float>& values) : rig(rig) {
      rig.require(rig.services_.allocate_guarded(4 * values.size(), &memory, &mapped, &rig.why_));
      write(values);
    }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { rig.services_.release_guarded(memory, mapped); }
    void write(const std::vector<float>& values) {
      rig.require(rig.services_.copy(memory, values.data(), 4 * values.size(), KG_COPY_TO_DEVICE, rig.stream_,
                                     &rig.why_));
    }

    Rig& rig;
    void* memory = nullptr;
    std::uint64_t mapped = 0;
  };

  static const kg_plugin& load(const std::string& name) {
    void* library = dlopen((KERNELGATE_LIBRARY_DIR "/lib" + name + ".so").c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return *reinterpret_cast<decltype(&kernelgate_plugin)>(dlsym(library, KG_PLUGIN_SYMBOL))();
  }

  const kg_kernel& find(const std::string& name) const {
    for (std::uint32_t i = 0; i < probes_.kernel_count; ++i) {
      if (name == probes_.kernels[i]->variant) return *probes_.kernels[i];
    }
    throw std::runtime_error("no kernel " + name);
  }

  void require(kg_status status) const {
    if (status != KG_OK) throw std::runtime_error(reason_);
  }

  const kg_services& services_;
  const kg_plugin& probes_;
  char reason_[512] = "";
  kg_message why_{reason_, sizeof reason_};
  kg_device_info device_{sizeof device_};
  void* stream_ = nullptr;
};

}  // namespace kg::test
