// Streams, callbacks and events.
#include "emu/hip/commands.hpp"
#include "emu/runtime/graphs.hpp"

namespace kg::hip {
namespace {

/// A lower number is a higher priority.
constexpr int kLeastPriority = 1, kGreatestPriority = -1;

ErrorCode create_stream(const char* name, void** stream, unsigned flags, int priority) {
  return call(name, [&] {
    require(stream != nullptr && flags <= kStreamNonBlocking, "the stream is null, or there is no such flag");
    *stream = queues().create_stream(flags != kStreamNonBlocking,
                                     std::clamp(priority, kGreatestPriority, kLeastPriority));
  });
}

void enqueue_event_node(void* stream, runtime::NodeType type, void* event) {
  queues().require_event(event);
  queues().enqueue(stream, {{}, runtime::NodeDescription{.type = type, .event = event}});
}

}  // namespace

device::Command host_command(const HostNodeParameters& parameters) {
  require(parameters.fn != nullptr, "the function is null");
  device::Command command =
      runtime::Queues::host_function([parameters] { parameters.fn(parameters.userData); });
  command.description = runtime::NodeDescription{runtime::NodeType::Host, parameters};
  return command;
}

KG_HIP_API hipStreamCreate(void** stream) { return create_stream(__func__, stream, 0, 0); }
KG_HIP_API hipStreamCreateWithFlags(void** stream, unsigned flags) {
  return create_stream(__func__, stream, flags, 0);
}
KG_HIP_API hipStreamCreateWithPriority(void** stream, unsigned flags, int priority) {
  return create_stream(__func__, stream, flags, priority);
}
KG_HIP_API hipStreamDestroy(void* stream) {
  return call(__func__, [&] { queues().destroy_stream(stream); });
}

KG_HIP_API hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] {
    if (least != nullptr) *least = kLeastPriority;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

KG_HIP_API hipStreamGetFlags(void* stream, unsigned* flags) {
  return call(__func__, [&] {
    void* own = queues().resolve(stream);
    result(flags) = own == nullptr || open_device().streams.is_blocking(own) ? 0 : kStreamNonBlocking;
  });
}

KG_HIP_API hipStreamGetPriority(void* stream, int* priority) {
  return call(__func__, [&] { result(priority) = queues().settings(stream).priority; });
}
KG_HIP_API hipStreamGetId(void* stream, std::uint64_t* id) {
  return call(__func__, [&] { result(id) = queues().settings(stream).id; });
}

KG_HIP_API hipStreamGetDevice(void* stream, int* device) {
  return call(__func__, [&] {
    queues().resolve(stream);
    result(device) = 0;
  });
}

KG_HIP_EXPORT int hipGetStreamDeviceId(void* stream) {
  int device = -1;
  hipStreamGetDevice(stream, &device);
  return device;
}

KG_HIP_API hipStreamSynchronize(void* stream) {
  return call(__func__, [&] { open_device().wait_for_stream(queues().resolve(stream)); });
}
// A query runs the work, so that a program which polls sees it end.
KG_HIP_ALIAS(hipStreamQuery, hipStreamSynchronize);

KG_HIP_API hipStreamWaitEvent(void* stream, void* event, unsigned flags) {
  return call(__func__, [&] {
    if (flags == kEventRecordExternal && queues().is_capturing(stream))
      return enqueue_event_node(stream, runtime::NodeType::WaitEvent, event);
    open_device().streams.wait_in(queues().resolve(stream), event);
  });
}

KG_HIP_API hipLaunchHostFunc(void* stream, void (*function)(void*), void* data) {
  return call(__func__, [&] { queues().enqueue(stream, host_command({function, data})); });
}

KG_HIP_API hipStreamAddCallback(void* stream, void (*function)(void*, ErrorCode, void*), void* data,
                                unsigned flags) {
  return call(__func__, [&] {
    require(function != nullptr && flags == 0, "the function is null, or the flags are not 0");
    queues().enqueue(stream, runtime::Queues::host_function([=] {
                       function(stream, open_device().is_stopped() ? ErrorCode::Faulted : ErrorCode::Success,
                                data);
                     }));
  });
}

KG_HIP_API hipEventCreateWithFlags(void** event, unsigned flags) {
  return call(__func__, [&] { result(event) = queues().create_event((flags & kEventDisableTiming) == 0); });
}

KG_HIP_API hipEventCreate(void** event) { return hipEventCreateWithFlags(event, 0); }
KG_HIP_API hipEventDestroy(void* event) {
  return call(__func__, [&] { queues().destroy_event(event); });
}
KG_HIP_API hipEventRecord(void* event, void* stream) {
  return call(__func__, [&] { queues().record(event, stream); });
}

KG_HIP_API hipEventRecordWithFlags(void* event, void* stream, unsigned flags) {
  return call(__func__, [&] {
    if (flags == kEventRecordExternal && queues().is_capturing(stream))
      return enqueue_event_node(stream, runtime::NodeType::RecordEvent, event);
    queues().record(event, stream);
  });
}

KG_HIP_API hipEventSynchronize(void* event) {
  return call(__func__, [&] { open_device().wait_for_event(event); });
}
KG_HIP_ALIAS(hipEventQuery, hipEventSynchronize);

KG_HIP_API hipEventElapsedTime(float* milliseconds, void* start, void* stop) {
  return call(__func__, [&] { result(milliseconds) = queues().milliseconds_between(start, stop); });
}

KG_HIP_PER_THREAD(hipStreamGetFlags);
KG_HIP_PER_THREAD(hipStreamGetPriority);
KG_HIP_PER_THREAD(hipStreamSynchronize);
KG_HIP_PER_THREAD(hipStreamQuery);
KG_HIP_PER_THREAD(hipStreamWaitEvent);
KG_HIP_PER_THREAD(hipStreamAddCallback);
KG_HIP_PER_THREAD(hipLaunchHostFunc);
KG_HIP_PER_THREAD(hipEventRecord);

}  // namespace kg::hip
