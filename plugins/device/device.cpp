#include "device/device.hpp"

#include <algorithm>

#include "device/text.hpp"
#include "device/traced_program.hpp"

namespace kg::device {
namespace {

std::uint64_t most_shared(VendorRules rules) {
  return rules == VendorRules::Cuda ? 227 << 10 : kPortableSharedBytes;
}

}  // namespace

const std::shared_ptr<WatchedCall>& Device::watch() {
  if (watch_ == nullptr) watch_ = std::make_shared<WatchedCall>(host_allocations_);
  return watch_;
}

void Device::set_watch(const kg_watch& call) {
  watch_ = std::make_shared<WatchedCall>(call, used_waivers);
  watch_set_by_host_ = true;
}

void Device::sample_next_call(kg_visit_memory provide, void* host) {
  SampledCall& call = watch()->sampled.emplace(provide, host);
  for (Region& region : watch()->regions) region.fill_on_first_use(call);
}

void Device::count_next_call(const CountedCall& call) {
  watch()->counted = call;
  TracedProgram::forget_runs();
}

kg_block_sample Device::end_sample(kg_visit_written written, void* host) {
  std::optional<SampledCall>& call = watch()->sampled;
  if (!call) return {};
  std::ranges::sort(call->pages);
  for (const Address page : call->pages)
    memory.holding(*watch(), page)->visit_written(page, call->first_block, written, host);
  const kg_block_sample sample = call->sample;
  watch_ = nullptr;  // It must not call on the host again.
  watch_set_by_host_ = false;
  return sample;
}

void Device::admit_to_sample(WatchedCall& watch, std::uint64_t bytes) {
  if (!watch.sampled || watch.stopped) return;
  const char* why = watch.sampled->has_left_out_blocks()
                        ? "more work follows a launch of which only some blocks ran"
                    : bytes > SampledCall::kMostTransferBytes || watch.sampled->is_full()
                        ? "it copies, sets or computes too much outside its kernels"
                        : nullptr;
  if (why == nullptr) return;
  findings.add({FindingKind::Unsupported, kTooBigToSample, "", why});
  watch.stopped = true;
}

void Device::add_host_allocation(const void* memory, std::uint64_t bytes) {
  host_allocations_[reinterpret_cast<Address>(memory)] = bytes;
  if (!watch_set_by_host_) watch_ = nullptr;
}

void Device::remove_host_allocation(const void* memory) {
  streams.wait_for_all();
  const auto entry = host_allocations_.extract(reinterpret_cast<Address>(memory));
  const auto inside = [&](const Region& region) { return region.begin - entry.key() <= entry.mapped(); };
  if (entry.empty() || watch_ == nullptr || std::ranges::none_of(watch_->regions, inside)) return;
  watch_ = nullptr;
  watch_set_by_host_ = false;
}

void Device::finish() {
  streams.resume();
  streams.wait_for_all();
  if (watch_ != nullptr) watch_->stopped = false;
}

void Device::enqueue(void* stream, Command command) { streams.enqueue(stream, std::move(command), watch()); }

void Device::launch_graph(const Graph& graph, void* stream) {
  for (const GraphNode* node : graph.schedule()) {
    if (node->enabled) enqueue(stream, node->command);
  }
}

void Device::throw_if_stopped() {
  if (!is_stopped()) return;
  // Many launchers abort on an error, which would make a crash of what is only a limit of ours. One that
  // waits again and again for a result still needs the error.
  constexpr int kMostQuietWaits = 1000;
  if (watch_set_by_host_ && findings.are_all_unsupported() && ++watch_->waits_since_stop <= kMostQuietWaits)
    return;
  throw RuntimeError{ErrorCode::Faulted, "a finding stopped the work"};
}

void Device::wait_for_stream(void* stream) {
  streams.wait_for(stream);
  throw_if_stopped();
}

void Device::wait_for_event(void* event) {
  streams.wait_for_event(event);
  throw_if_stopped();
}

void Device::wait_for_device() {
  streams.forbid_in_capture("waiting for the device");
  streams.wait_for_all();
  throw_if_stopped();
}

void Device::allocate(void** pointer, std::uint64_t bytes, AllocationKind kind, const Trace& caller) {
  if (kind != AllocationKind::InStream) streams.forbid_in_capture("allocating memory");
  if (kind == AllocationKind::Registered) return memory.adopt(*pointer, bytes, caller);
  const std::uint64_t state =
      kind == AllocationKind::OnHost ? AccessRecord::kWritten : AccessRecord::kUnwritten;
  *pointer = bytes != 0 ? memory.allocate(bytes, state, caller) : nullptr;
  if (*pointer == nullptr && bytes != 0) {
    throw RuntimeError{ErrorCode::NoMemory,
                       text("out of memory for %lu bytes, at %s", bytes, caller.line().c_str())};
  }
}

void Device::release(void* pointer, void* stream, bool in_stream, const Trace& caller) {
  if (pointer == nullptr) return;
  if (!memory.owns(pointer)) {
    throw RuntimeError{ErrorCode::InvalidValue,
                       "invalid argument: freeing what is not an allocation, at " + caller.line()};
  }
  if (!in_stream) {
    streams.forbid_in_capture("freeing memory");
    streams.wait_for_all();
    memory.release(pointer);
  } else if (!streams.is_capturing(stream)) {  // A graph needs its memory at every replay.
    enqueue(stream, [this, pointer](WatchedCall&) { memory.release(pointer); });
  }
}

void Device::stop_in_host_code(FindingKind kind, const std::string& what, const Trace& caller) {
  const std::string line = caller.line();
  const std::string link =
      kind == FindingKind::Unsupported ? text(" is not %s, and is reached at ", how_code_runs) : " at ";
  findings.add({kind, what, line, what + link + line});
  watch()->stopped = true;
}

void Device::allow_shared(const void* kernel, std::int64_t bytes, VendorRules rules) {
  if (static_cast<std::uint64_t>(bytes) > most_shared(rules)) {
    throw RuntimeError{ErrorCode::InvalidValue,
                       text("invalid argument: %ld bytes of shared memory, where a block may have %lu", bytes,
                            most_shared(rules))};
  }
  allowed_shared_[kernel] = bytes;
}

std::uint64_t Device::shared_limit(const void* kernel, std::uint64_t dynamic_bytes, VendorRules rules) const {
  if (rules == VendorRules::Hip) return kPortableSharedBytes;
  const bool opted_in = std::ranges::any_of(allowed_shared_, [&](const auto& allowed) {
    return (kernel == nullptr || allowed.first == kernel) && allowed.second >= dynamic_bytes;
  });
  return opted_in ? most_shared(rules) : kSharedBytesWithoutOptIn;
}

void Device::run(const LaunchConfig& config, WatchedCall& watch, Executor& executor) {
  admit_to_sample(watch, 0);
  if (watch.stopped) return;
  LaunchState launch(config, watch, memory, wave_size);
  CostCounter counter;
  if (watch.counted) launch.counter = &counter;
  run_grid(launch, executor);
  if (watch.counted && !watch.stopped) counter.report(launch, *watch.counted);
  notes_comparisons = 1;
  memory.end_launch();
  launch.publish(findings);
}

}  // namespace kg::device
