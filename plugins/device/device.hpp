// The open device: its memory, its streams, and what a launcher or the host asks of it.
#pragma once

#include "device/scheduler.hpp"
#include "device/streams.hpp"

namespace kg::device {

enum class AllocationKind : std::int32_t {
  OnDevice = 1,
  OnHost = 2,     ///< The host uses it too, so it counts as written.
  InStream = 3,   ///< It may be made during a capture.
  Registered = 4  ///< The caller's own memory, which kernels may use from now on.
};

/// A copy of `rows` runs of `bytes` each, in each of `layers`. With `from` null, they are filled with the low
/// `value_bytes` of `value`.
struct Transfer {
  void* to;
  const void* from;
  std::int64_t value;
  std::uint64_t to_pitch, from_pitch, bytes, rows;
  void* stream;
  std::int32_t direction;  ///< A KG_COPY_ value, or 0 to tell by the addresses.
  bool waits;
  std::uint64_t layers = 1, to_layer_pitch = 0, from_layer_pitch = 0;
  std::uint64_t value_bytes = 1;
};

class Device {
 public:
  // The runtime, as a launcher sees it. These throw RuntimeError. `caller` is the launcher's own place.

  /// Sets `*pointer`, except that AllocationKind::Registered reads it.
  void allocate(void** pointer, std::uint64_t bytes, AllocationKind kind, const Trace& caller);
  void release(void* pointer, void* stream, bool in_stream, const Trace& caller);
  void transfer(Transfer request, const Trace& caller);
  /// A transfer for a graph, which reads the host's memory only when it runs.
  Work transfer_work(const Transfer& request, const Trace& caller);
  void enqueue(void* stream, Work work) { enqueue(stream, Command{std::move(work)}); }
  void enqueue(void* stream, Command command);
  void launch_graph(const Graph& graph, void* stream);
  void wait_for_stream(void* stream);
  void wait_for_event(void* event);
  void wait_for_device();
  /// Opts a kernel in to more shared memory. `kernel` is any pointer by which the front end knows it.
  void allow_shared(const void* kernel, std::int64_t bytes, VendorRules rules);
  /// For LaunchConfig::shared_limit. With `kernel` null, the opt-in of any kernel counts.
  std::uint64_t shared_limit(const void* kernel, std::uint64_t dynamic_bytes, VendorRules rules) const;
  /// Makes a finding of a launcher that traps, or that reaches something unsupported.
  void stop_in_host_code(FindingKind kind, const std::string& what, const Trace& caller);

  /// Before work on tensors that the device does not see. Returns false, with a finding, if a sampled call
  /// cannot have it.
  bool admit_host_work(std::uint64_t bytes) {
    if (watch_ == nullptr || !watch_->sampled) return true;
    admit_to_sample(*watch_, bytes);
    return !watch_->stopped;
  }

  /// Whether a finding has stopped the work.
  bool is_stopped() const { return watch_ != nullptr && watch_->stopped; }
  /// Stops the work, until `finish`.
  void stop() { watch()->stopped = true; }
  /// The buffer or allocation that holds an address, or else null.
  Region* region_holding(const void* at) { return memory.holding(*watch(), reinterpret_cast<Address>(at)); }

  /// Runs a launch now, unless a finding has stopped the call. It is for a Work that was enqueued.
  void run(const LaunchConfig& config, WatchedCall& watch, Executor& executor);

  // What the host asks, through kg_services.

  void add_host_allocation(const void* memory, std::uint64_t bytes);
  void remove_host_allocation(const void* memory);
  void set_watch(const kg_watch& call);
  void sample_next_call(kg_visit_memory provide, void* host);
  void count_next_call(const CountedCall& call);
  kg_block_sample end_sample(kg_visit_written written, void* host);
  /// Work that comes after is checked afresh, whatever was found before.
  void finish();

  int wave_size = 32;
  const char* how_code_runs = "simulated";  ///< As in "hipMallocArray is not simulated".
  Memory memory;
  Streams streams;
  Findings findings;
  std::set<std::uint32_t> used_waivers;  ///< Until the host takes them.
  RuntimeError last_error{};

 private:
  const std::shared_ptr<WatchedCall>& watch();
  void throw_if_stopped();
  /// The device's memory that holds `bytes` at `at`; null, with a finding, if none does.
  Region* transferred_region(WatchedCall& watch, Address at, std::uint64_t bytes, bool written,
                             const Trace& caller);
  bool is_device_memory(const void* pointer);
  /// Stops a sampled call, with a finding, if further work that uses so many bytes cannot be part of it.
  void admit_to_sample(WatchedCall& watch, std::uint64_t bytes);
  /// The request, with its direction completed from its addresses.
  Transfer validated(Transfer request, const Trace& caller);
  void carry_out(const Transfer& request, WatchedCall& watch, const Trace& caller);
  void transfer_row(const Transfer& request, Address to, Address from, WatchedCall& watch,
                    const Trace& caller);

  std::shared_ptr<WatchedCall> watch_;
  bool watch_set_by_host_ = false;
  std::map<Address, std::uint64_t> host_allocations_;
  std::map<const void*, std::uint64_t> allowed_shared_;  ///< By kernel.
};

}  // namespace kg::device
