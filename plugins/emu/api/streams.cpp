// Streams, callbacks and events.
#include "emu/api/commands.hpp"
#include "emu/runtime/graphs.hpp"

namespace kg::api {
namespace {

/// A lower number is a higher priority.
int least_priority() { return card().vendor == Vendor::Amd ? 1 : 0; }
int greatest_priority() { return card().vendor == Vendor::Amd ? -1 : -5; }

ErrorCode create_stream(const char* name, void** stream, unsigned flags, int priority) {
  return call(name, [&] {
    require(stream != nullptr && flags <= kStreamNonBlocking, "the stream is null, or there is no such flag");
    *stream = queues().create_stream(flags != kStreamNonBlocking,
                                     std::clamp(priority, greatest_priority(), least_priority()));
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

KG_API hipStreamCreate(void** stream) { return create_stream(__func__, stream, 0, 0); }
KG_API hipStreamCreateWithFlags(void** stream, unsigned flags) {
  return create_stream(__func__, stream, flags, 0);
}
KG_API hipStreamCreateWithPriority(void** stream, unsigned flags, int priority) {
  return create_stream(__func__, stream, flags, priority);
}
KG_API hipStreamDestroy(void* stream) {
  return call(__func__, [&] { queues().destroy_stream(stream); });
}

KG_API hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] {
    if (least != nullptr) *least = least_priority();
    if (greatest != nullptr) *greatest = greatest_priority();
  });
}

KG_API hipStreamGetFlags(void* stream, unsigned* flags) {
  return call(__func__, [&] {
    void* own = queues().resolve(stream);
    result(flags) = own == nullptr || open_device().streams.is_blocking(own) ? 0 : kStreamNonBlocking;
  });
}

KG_API hipStreamGetPriority(void* stream, int* priority) {
  return call(__func__, [&] { result(priority) = queues().settings(stream).priority; });
}
KG_API hipStreamGetId(void* stream, std::uint64_t* id) {
  return call(__func__, [&] { result(id) = queues().settings(stream).id; });
}

KG_API hipStreamGetDevice(void* stream, int* device) {
  return call(__func__, [&] {
    queues().resolve(stream);
    result(device) = 0;
  });
}

KG_EXPORT int hipGetStreamDeviceId(void* stream) {
  int device = -1;
  hipStreamGetDevice(stream, &device);
  return device;
}

KG_API hipStreamSynchronize(void* stream) {
  return call(__func__, [&] { open_device().wait_for_stream(queues().resolve(stream)); });
}
// A query runs the work, so that a program which polls sees it end.
KG_ALIAS(hipStreamQuery, hipStreamSynchronize);

KG_API hipStreamWaitEvent(void* stream, void* event, unsigned flags) {
  return call(__func__, [&] {
    if (flags == kEventRecordExternal && queues().is_capturing(stream))
      return enqueue_event_node(stream, runtime::NodeType::WaitEvent, event);
    open_device().streams.wait_in(queues().resolve(stream), event);
  });
}

KG_API hipLaunchHostFunc(void* stream, void (*function)(void*), void* data) {
  return call(__func__, [&] { queues().enqueue(stream, host_command({function, data})); });
}

KG_API hipStreamAddCallback(void* stream, void (*function)(void*, ErrorCode, void*), void* data,
                            unsigned flags) {
  return call(__func__, [&] {
    require(function != nullptr && flags == 0, "the function is null, or the flags are not 0");
    queues().enqueue(stream, runtime::Queues::host_function([=] {
                       function(stream, open_device().is_stopped() ? ErrorCode::Faulted : ErrorCode::Success,
                                data);
                     }));
  });
}

KG_API hipEventCreateWithFlags(void** event, unsigned flags) {
  return call(__func__, [&] { result(event) = queues().create_event((flags & kEventDisableTiming) == 0); });
}

KG_API hipEventCreate(void** event) { return hipEventCreateWithFlags(event, 0); }
KG_API hipEventDestroy(void* event) {
  return call(__func__, [&] { queues().destroy_event(event); });
}
KG_API hipEventRecord(void* event, void* stream) {
  return call(__func__, [&] { queues().record(event, stream); });
}

KG_API hipEventRecordWithFlags(void* event, void* stream, unsigned flags) {
  return call(__func__, [&] {
    if (flags == kEventRecordExternal && queues().is_capturing(stream))
      return enqueue_event_node(stream, runtime::NodeType::RecordEvent, event);
    queues().record(event, stream);
  });
}

KG_API hipEventSynchronize(void* event) {
  return call(__func__, [&] { open_device().wait_for_event(event); });
}
KG_ALIAS(hipEventQuery, hipEventSynchronize);

KG_API hipEventElapsedTime(float* milliseconds, void* start, void* stop) {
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

// CUDA.

/// A stream's attributes concern caches and priorities, and so speed alone.
static ErrorCode set_stream_hint(void* stream) {
  return call(__func__, [&] { queues().resolve(stream); });
}

KG_CUDA_NAME(cudaStreamCreate, hipStreamCreate);
KG_CUDA_NAME(cudaStreamCreateWithFlags, hipStreamCreateWithFlags);
KG_CUDA_NAME(cuStreamCreate, hipStreamCreateWithFlags);
KG_CUDA_NAME(cudaStreamCreateWithPriority, hipStreamCreateWithPriority);
KG_CUDA_NAME(cuStreamCreateWithPriority, hipStreamCreateWithPriority);
KG_CUDA_NAME(cudaStreamDestroy, hipStreamDestroy);
KG_CUDA_NAME(cuStreamDestroy_v2, hipStreamDestroy);
KG_CUDA_NAME(cudaDeviceGetStreamPriorityRange, hipDeviceGetStreamPriorityRange);
KG_CUDA_NAME(cuCtxGetStreamPriorityRange, hipDeviceGetStreamPriorityRange);
KG_CUDA_STREAM_NAME(cudaStreamGetFlags, hipStreamGetFlags);
KG_CUDA_STREAM_NAME(cuStreamGetFlags, hipStreamGetFlags);
KG_CUDA_STREAM_NAME(cudaStreamGetPriority, hipStreamGetPriority);
KG_CUDA_STREAM_NAME(cuStreamGetPriority, hipStreamGetPriority);
KG_CUDA_STREAM_NAME(cudaStreamGetId, hipStreamGetId);
KG_CUDA_STREAM_NAME(cuStreamGetId, hipStreamGetId);
KG_CUDA_STREAM_NAME(cudaStreamGetDevice, hipStreamGetDevice);
KG_CUDA_STREAM_NAME(cuStreamGetDevice, hipStreamGetDevice);
KG_CUDA_STREAM_NAME(cudaStreamSynchronize, hipStreamSynchronize);
KG_CUDA_STREAM_NAME(cuStreamSynchronize, hipStreamSynchronize);
KG_CUDA_STREAM_NAME(cudaStreamQuery, hipStreamSynchronize);
KG_CUDA_STREAM_NAME(cuStreamQuery, hipStreamSynchronize);
KG_CUDA_STREAM_NAME(cudaStreamWaitEvent, hipStreamWaitEvent);
KG_CUDA_STREAM_NAME(cuStreamWaitEvent, hipStreamWaitEvent);
KG_CUDA_STREAM_NAME(cudaLaunchHostFunc, hipLaunchHostFunc);
KG_CUDA_STREAM_NAME(cuLaunchHostFunc, hipLaunchHostFunc);
KG_CUDA_STREAM_NAME(cudaStreamAddCallback, hipStreamAddCallback);
KG_CUDA_STREAM_NAME(cuStreamAddCallback, hipStreamAddCallback);
KG_CUDA_STREAM_NAME(cudaStreamSetAttribute, set_stream_hint);
KG_CUDA_STREAM_NAME(cuStreamSetAttribute, set_stream_hint);
KG_CUDA_NAME(cudaEventCreate, hipEventCreate);
KG_CUDA_NAME(cudaEventCreateWithFlags, hipEventCreateWithFlags);
KG_CUDA_NAME(cuEventCreate, hipEventCreateWithFlags);
KG_CUDA_NAME(cudaEventDestroy, hipEventDestroy);
KG_CUDA_NAME(cuEventDestroy_v2, hipEventDestroy);
KG_CUDA_STREAM_NAME(cudaEventRecord, hipEventRecord);
KG_CUDA_STREAM_NAME(cuEventRecord, hipEventRecord);
KG_CUDA_STREAM_NAME(cudaEventRecordWithFlags, hipEventRecordWithFlags);
KG_CUDA_STREAM_NAME(cuEventRecordWithFlags, hipEventRecordWithFlags);
KG_CUDA_NAME(cudaEventSynchronize, hipEventSynchronize);
KG_CUDA_NAME(cuEventSynchronize, hipEventSynchronize);
KG_CUDA_NAME(cudaEventQuery, hipEventSynchronize);
KG_CUDA_NAME(cuEventQuery, hipEventSynchronize);
KG_CUDA_NAME(cudaEventElapsedTime, hipEventElapsedTime);
KG_CUDA_NAME(cuEventElapsedTime, hipEventElapsedTime);
KG_CUDA_NAME(cudaEventElapsedTime_v2, hipEventElapsedTime);
KG_CUDA_NAME(cuEventElapsedTime_v2, hipEventElapsedTime);

}  // namespace kg::api
