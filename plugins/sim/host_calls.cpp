// Where a launcher enters the simulator.
#include "sim/device.hpp"
#include "sim/device_calls.hpp"
#include "sim/fibre.hpp"
#include "sim/text.hpp"

namespace kg::sim {
namespace {

// Plugins that are already built rely on these.
static_assert(offsetof(kg_sim_api, access) == 88 && offsetof(kg_sim_api, barrier) == 112);
static_assert(offsetof(kg_sim_api, launch) == 152 && offsetof(kg_sim_api, last_error) == 280);
static_assert(offsetof(kg_sim_launch, stream) == 40 && offsetof(kg_sim_launch, argument_bytes) == 72);
static_assert(offsetof(kg_sim_transfer, stream) == 56 && offsetof(kg_sim_transfer, waits) == 68);
static_assert(sizeof(kg_sim_position) == 52);

/// Runs `body`, and makes what it throws the last error.
template <class Body>
kg_sim_error answer(const Body& body) {
  try {
    if (Fibre::current() != nullptr) api().stop(KG_UNSUPPORTED, "a runtime call from a kernel", nullptr);
    body();
    return KG_SIM_SUCCESS;
  } catch (const RuntimeError& error) {
    // The finding says it all.
    if (error.code != KG_SIM_FAULTED) device().last_error = error;
    return error.code;
  } catch (const std::bad_alloc&) {
    device().last_error = {KG_SIM_NO_MEMORY, "out of host memory"};
    return KG_SIM_NO_MEMORY;
  }
}

kg_sim_error launch(const kg_sim_launch* request) {
  const CallStack caller = host_caller();
  return answer([&] { device().launch(*request, caller); });
}

kg_sim_error transfer(const kg_sim_transfer* request) {
  const CallStack caller = host_caller();
  return answer([&] { device().transfer(*request, caller); });
}

kg_sim_error allocate(void** memory, std::uint64_t bytes, std::int32_t kind) {
  const CallStack caller = host_caller();
  return answer([&] {
    if (kind != KG_SIM_MEMORY_IN_STREAM) device().streams.forbid_in_capture("allocating memory");
    if (kind == KG_SIM_MEMORY_REGISTERED) return device().memory.adopt(*memory, bytes, caller);
    const std::uint64_t state = kind == KG_SIM_MEMORY_HOST ? Stamp::kWritten : Stamp::kUnwritten;
    *memory = bytes != 0 ? device().memory.allocate(bytes, state, caller) : nullptr;
    if (*memory == nullptr && bytes != 0) {
      throw RuntimeError{KG_SIM_NO_MEMORY,
                         text("out of memory for %lu bytes, at %s", bytes, host_line(caller).c_str())};
    }
  });
}

kg_sim_error release(void* memory, void* stream, std::int32_t in_stream) {
  const CallStack caller = host_caller();
  return answer([&] {
    Device& open = device();
    if (memory == nullptr) return;
    if (!open.memory.owns(memory)) {
      throw RuntimeError{KG_SIM_INVALID_VALUE,
                         "invalid argument: freeing what is not an allocation, at " + host_line(caller)};
    }
    if (in_stream == 0) {
      open.streams.forbid_in_capture("freeing memory");
      open.streams.wait_for_all();
      open.memory.release(memory);
    } else if (!open.streams.is_capturing(stream)) {  // A graph needs its memory at every replay.
      open.enqueue(stream, [memory](Watch&) { device().memory.release(memory); });
    }
  });
}

std::uint32_t most_threads(const void* kernel) {
  const Module* module = Module::holding(reinterpret_cast<Address>(kernel));
  const std::uint32_t bound = module != nullptr ? module->thread_bound(reinterpret_cast<Address>(kernel)) : 0;
  return bound != 0 && bound < kMostThreads ? bound : kMostThreads;
}

kg_sim_api make_api() {
  kg_sim_api api{
      .size = sizeof(kg_sim_api),
      .launch = launch,
      .allow_shared =
          [](const void* kernel, std::int64_t bytes, std::int32_t rules) {
            return answer([&] { device().allow_shared(reinterpret_cast<Address>(kernel), bytes, rules); });
          },
      .allocate = allocate,
      .release = release,
      .transfer = transfer,
      .create_stream =
          [](void** stream, std::int32_t blocking) {
            return answer([&] { *stream = device().streams.create(true, blocking != 0); });
          },
      .destroy_stream = [](void* stream) { return answer([&] { device().streams.destroy(stream); }); },
      .wait_for_stream =
          [](void* stream) {
            return answer([&] {
              device().streams.wait_for(stream);
              device().throw_if_stopped();
            });
          },
      .wait_for_device =
          [] {
            return answer([] {
              device().streams.forbid_in_capture("waiting for the device");
              device().streams.wait_for_all();
              device().throw_if_stopped();
            });
          },
      .is_capturing =
          [](void* stream) {
            std::int32_t capturing = 0;
            answer([&] { capturing = device().streams.is_capturing(stream) ? 1 : 0; });
            return capturing;
          },
      .call_in_stream =
          [](void* stream, void (*function)(void*), void* data) {
            return answer([&] { device().enqueue(stream, [=](Watch&) { function(data); }); });
          },
      .create_event = [](void** event) { return answer([&] { *event = device().streams.create_event(); }); },
      .destroy_event = [](void* event) { return answer([&] { device().streams.destroy_event(event); }); },
      .record = [](void* event,
                   void* stream) { return answer([&] { device().streams.record(event, stream); }); },
      .wait_in_stream = [](void* stream,
                           void* event) { return answer([&] { device().streams.wait_in(stream, event); }); },
      .wait_for_event =
          [](void* event) {
            return answer([&] {
              device().streams.wait_for_event(event);
              device().throw_if_stopped();
            });
          },
      .last_error =
          [](std::int32_t clear, const char** reason) {
            RuntimeError& last = device().last_error;
            if (reason != nullptr) *reason = last.reason.c_str();
            return clear != 0 ? std::exchange(last.code, KG_SIM_SUCCESS) : last.code;
          },
      .most_threads = most_threads,
  };
  add_device_calls(api);
  return api;
}

}  // namespace

const kg_sim_api& api() {
  static const kg_sim_api table = make_api();
  return table;
}

}  // namespace kg::sim
