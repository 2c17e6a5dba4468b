// Copies and memsets. Each is put in HIP's most general form, and then given to the virtual device.
#include "emu/api/commands.hpp"
#include "emu/api/modules.hpp"
#include "emu/runtime/allocations.hpp"
#include "emu/runtime/graphs.hpp"
#include "emu/runtime/virtual_memory.hpp"

namespace kg::api {
namespace {

using runtime::NodeDescription;
using runtime::NodeType;

/// When the host's call returns.
enum class Return { AtOnce, WhenDone };

bool is_on_device(const void* pointer) {
  const auto at = reinterpret_cast<Address>(pointer);
  return runtime::allocations().holding(pointer) || runtime::virtual_memory().is_reserved(pointer) ||
         open_device().memory.lies_in_heap(at);
}

/// ROCm goes by the addresses. Only where it knows neither does the kind say which of them is wrong.
std::int32_t direction_of(const void* to, const void* from, CopyKind kind) {
  require(kind == CopyKind::DeviceToDeviceNoCU || (kind >= CopyKind::HostToHost && kind <= CopyKind::Default),
          "no such kind of copy", ErrorCode::InvalidCopyDirection);
  const std::int32_t known =
      (is_on_device(to) ? KG_COPY_TO_DEVICE : 0) | (is_on_device(from) ? KG_COPY_TO_HOST : 0);
  if (known != 0 || kind == CopyKind::HostToHost || kind == CopyKind::Default) return known;
  return kind == CopyKind::HostToDevice   ? KG_COPY_TO_DEVICE
         : kind == CopyKind::DeviceToHost ? KG_COPY_TO_HOST
                                          : KG_COPY_ON_DEVICE;
}

char* corner(const PitchedPointer& whole, const Position& at) {
  return static_cast<char*>(whole.ptr) + (at.z * whole.ysize + at.y) * whole.pitch + at.x;
}

device::Transfer transfer_of(const Copy3D& copy) {
  if (copy.srcArray != nullptr || copy.dstArray != nullptr)
    session().unsupported("a copy to or from an array");
  const auto [width, height, depth] = copy.extent;
  if (width == 0 || height == 0 || depth == 0) return {};
  require(copy.srcPtr.ptr != nullptr && copy.dstPtr.ptr != nullptr, "a copy's pointer is null");
  require(width <= copy.srcPtr.pitch && width <= copy.dstPtr.pitch, "the rows are wider than their pitch",
          ErrorCode::InvalidPitch);
  char *to = corner(copy.dstPtr, copy.dstPos), *from = corner(copy.srcPtr, copy.srcPos);
  return {.to = to,
          .from = from,
          .to_pitch = copy.dstPtr.pitch,
          .from_pitch = copy.srcPtr.pitch,
          .bytes = width,
          .rows = height,
          .direction = direction_of(to, from, copy.kind),
          .layers = depth,
          .to_layer_pitch = copy.dstPtr.pitch * copy.dstPtr.ysize,
          .from_layer_pitch = copy.srcPtr.pitch * copy.srcPtr.ysize};
}

device::Transfer transfer_of(const FillParameters& fill) {
  const std::size_t bytes = fill.width * fill.elementSize;
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4,
          "an element has 1, 2 or 4 bytes");
  require(fill.dst != nullptr || bytes == 0 || fill.height == 0, "a memset's pointer is null");
  return {.to = fill.dst,
          .value = fill.value,
          .to_pitch = fill.height > 1 ? fill.pitch : bytes,
          .bytes = bytes,
          .rows = fill.height,
          .direction = KG_COPY_TO_DEVICE,
          .value_bytes = fill.elementSize};
}

device::Command transfer_command(const device::Transfer& transfer, NodeDescription description) {
  return {open_device().transfer_work(transfer, session().caller()), std::move(description)};
}

void submit(device::Transfer transfer, void* stream, Return when, NodeDescription description) {
  constexpr std::uint64_t kBytesPerNanosecond = 50;
  if (when == Return::WhenDone) {
    try {
      if (stream == nullptr) open_device().streams.forbid_in_capture("a copy or memset that waits");
    } catch (const RuntimeError& error) {
      throw RuntimeError{ErrorCode::CaptureImplicit, error.reason};
    }
  } else if (queues().is_capturing(stream)) {
    return queues().enqueue(stream, transfer_command(transfer, std::move(description)));
  }
  device::made_up_clock += transfer.bytes * transfer.rows * transfer.layers / kBytesPerNanosecond;
  transfer.stream = queues().resolve(stream);
  transfer.waits = when == Return::WhenDone;
  open_device().transfer(transfer, session().caller());
}

void submit(const Copy3D& copy, void* stream, Return when) {
  submit(transfer_of(copy), stream, when, {NodeType::Copy, copy});
}

ErrorCode copy_call(const char* name, const Copy3D& copy, void* stream = nullptr,
                    Return when = Return::WhenDone) {
  return call(name, [&] { submit(copy, stream, when); });
}

ErrorCode fill_call(const char* name, const FillParameters& fill, void* stream = nullptr,
                    Return when = Return::WhenDone) {
  return call(name, [&] { submit(transfer_of(fill), stream, when, {NodeType::Fill, fill}); });
}

FillParameters linear_fill(void* to, unsigned value, std::size_t count, unsigned element_bytes = 1) {
  return {to, element_bytes, 1, 0, value, count};
}

FillParameters pitched_fill(void* to, std::size_t pitch, unsigned value, std::size_t width,
                            std::size_t height) {
  return {to, 1, height, pitch, value, width};
}

Copy3D pitched_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                    std::size_t width, std::size_t height, CopyKind kind) {
  return {.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
          .dstPtr = {to, to_pitch, width, height},
          .extent = {width, height, 1},
          .kind = kind};
}

template <class Side>
PitchedPointer whole_of(const Side& side, std::size_t width, std::size_t height) {
  if (side.Type == MemoryType::Array) session().unsupported("a copy to or from an array");
  const bool on_host = side.Type == (rocm_major() < 6 ? MemoryType{} : MemoryType::Host);
  return {on_host ? side.Host : side.Device, side.Pitch != 0 ? side.Pitch : width, width, height};
}

Copy3D general_form(const DriverCopy2D& copy) {
  const auto& [from, to, width, height] = copy;
  return {nullptr,
          {from.XInBytes, from.Y, 0},
          whole_of(from, width, height),
          nullptr,
          {to.XInBytes, to.Y, 0},
          whole_of(to, width, height),
          {width, height, 1},
          CopyKind::Default};
}

Copy3D general_form(const DriverCopy3D& copy) {
  const auto& [from, to, width, height, depth] = copy;
  return {nullptr,
          {from.XInBytes, from.Y, from.Z},
          whole_of(from, width, from.Height != 0 ? from.Height : height),
          nullptr,
          {to.XInBytes, to.Y, to.Z},
          whole_of(to, width, to.Height != 0 ? to.Height : height),
          {width, height, depth},
          CopyKind::Default};
}

ErrorCode fill_layers(const char* name, const PitchedPointer& to, int value, const Extent& extent,
                      void* stream, Return when) {
  return call(name, [&] {
    const FillParameters fill = pitched_fill(to.ptr, to.pitch, value, extent.width, extent.height);
    device::Transfer transfer = transfer_of(fill);
    transfer.layers = extent.depth;
    transfer.to_layer_pitch = to.pitch * to.ysize;
    submit(transfer, stream, when, {NodeType::Fill, fill});
  });
}

ErrorCode write_value(const char* name, void* stream, void* to, std::uint64_t value, std::uint64_t bytes) {
  return call(name, [&] {
    submit({.to = &result(static_cast<char*>(to)),
            .value = static_cast<std::int64_t>(value),
            .to_pitch = bytes,
            .bytes = bytes,
            .rows = 1,
            .direction = KG_COPY_TO_DEVICE,
            .value_bytes = bytes},
           stream, Return::AtOnce, {});
  });
}

}  // namespace

Copy3D linear_copy(void* to, const void* from, std::size_t bytes, CopyKind kind) {
  return pitched_copy(to, bytes, from, bytes, bytes, 1, kind);
}

void* symbol_address(const void* symbol, std::size_t offset, std::size_t bytes) {
  const Variable variable = find_variable(symbol);
  require(offset <= variable.size && bytes <= variable.size - offset,
          "the copy goes past the variable's end");
  return reinterpret_cast<void*>(variable.address + offset);
}

device::Command copy_command(const Copy3D& copy) {
  return transfer_command(transfer_of(copy), {NodeType::Copy, copy});
}
device::Command fill_command(const FillParameters& fill) {
  return transfer_command(transfer_of(fill), {NodeType::Fill, fill});
}

KG_API hipMemcpy(void* to, const void* from, std::size_t bytes, CopyKind kind) {
  return copy_call(__func__, linear_copy(to, from, bytes, kind));
}

KG_API hipMemcpyAsync(void* to, const void* from, std::size_t bytes, CopyKind kind, void* stream) {
  return copy_call(__func__, linear_copy(to, from, bytes, kind), stream, Return::AtOnce);
}

KG_API hipMemcpyWithStream(void* to, const void* from, std::size_t bytes, CopyKind kind, void* stream) {
  return copy_call(__func__, linear_copy(to, from, bytes, kind), stream);
}

/// Defines a copy whose kind is in its name, and its asynchronous form.
#define KG_DIRECTED_COPY(name, kind)                                                                  \
  KG_API name(void* to, const void* from, std::size_t bytes) {                                        \
    return copy_call(__func__, linear_copy(to, from, bytes, CopyKind::kind));                         \
  }                                                                                                   \
  KG_API name##Async(void* to, const void* from, std::size_t bytes, void* stream) {                   \
    return copy_call(__func__, linear_copy(to, from, bytes, CopyKind::kind), stream, Return::AtOnce); \
  }
KG_DIRECTED_COPY(hipMemcpyHtoD, HostToDevice)
KG_DIRECTED_COPY(hipMemcpyDtoH, DeviceToHost)
KG_DIRECTED_COPY(hipMemcpyDtoD, DeviceToDevice)

KG_API hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, std::size_t bytes,
                          void* stream) {
  return call(__func__, [&] {
    require_device(to_device | from_device);
    submit(linear_copy(to, from, bytes, CopyKind::DeviceToDevice), stream, Return::AtOnce);
  });
}

KG_API hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, std::size_t bytes) {
  return hipMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

KG_API hipMemcpyBatchAsync(void** to, void** from, const std::size_t* bytes, std::size_t count, void*, void*,
                           std::size_t, std::size_t* failed, void* stream) {
  return call(__func__, [&] {
    require(to != nullptr && from != nullptr && bytes != nullptr, "a list of the batch is null");
    for (std::size_t i = 0; i < count; ++i) {
      if (failed != nullptr) *failed = i;
      submit(linear_copy(to[i], from[i], bytes[i], CopyKind::Default), stream, Return::AtOnce);
    }
    if (failed != nullptr) *failed = SIZE_MAX;
  });
}

KG_API hipMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                   std::size_t width, std::size_t height, CopyKind kind) {
  return copy_call(__func__, pitched_copy(to, to_pitch, from, from_pitch, width, height, kind));
}

KG_API hipMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                        std::size_t width, std::size_t height, CopyKind kind, void* stream) {
  return copy_call(__func__, pitched_copy(to, to_pitch, from, from_pitch, width, height, kind), stream,
                   Return::AtOnce);
}

KG_API hipMemcpy3D(const Copy3D* copy) {
  return call(__func__, [&] { submit(given(copy), nullptr, Return::WhenDone); });
}
KG_API hipMemcpy3DAsync(const Copy3D* copy, void* stream) {
  return call(__func__, [&] { submit(given(copy), stream, Return::AtOnce); });
}

KG_API hipMemcpyParam2D(const DriverCopy2D* copy) {
  return call(__func__, [&] { submit(general_form(given(copy)), nullptr, Return::WhenDone); });
}
KG_ALIAS(hipDrvMemcpy2DUnaligned, hipMemcpyParam2D);

KG_API hipMemcpyParam2DAsync(const DriverCopy2D* copy, void* stream) {
  return call(__func__, [&] { submit(general_form(given(copy)), stream, Return::AtOnce); });
}

KG_API hipDrvMemcpy3D(const DriverCopy3D* copy) {
  return call(__func__, [&] { submit(general_form(given(copy)), nullptr, Return::WhenDone); });
}

KG_API hipDrvMemcpy3DAsync(const DriverCopy3D* copy, void* stream) {
  return call(__func__, [&] { submit(general_form(given(copy)), stream, Return::AtOnce); });
}

KG_API hipMemcpyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                         CopyKind kind) {
  return call(__func__, [&] {
    submit(linear_copy(symbol_address(symbol, offset, bytes), from, bytes, kind), nullptr, Return::WhenDone);
  });
}

KG_API hipMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                              CopyKind kind, void* stream) {
  return call(__func__, [&] {
    submit(linear_copy(symbol_address(symbol, offset, bytes), from, bytes, kind), stream, Return::AtOnce);
  });
}

KG_API hipMemcpyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                           CopyKind kind) {
  return call(__func__, [&] {
    submit(linear_copy(to, symbol_address(symbol, offset, bytes), bytes, kind), nullptr, Return::WhenDone);
  });
}

KG_API hipMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                CopyKind kind, void* stream) {
  return call(__func__, [&] {
    submit(linear_copy(to, symbol_address(symbol, offset, bytes), bytes, kind), stream, Return::AtOnce);
  });
}

/// Defines a memset whose elements have `size` bytes, and its asynchronous form.
#define KG_LINEAR_FILL(name, size)                                                           \
  KG_API name(void* to, unsigned value, std::size_t count) {                                 \
    return fill_call(__func__, linear_fill(to, value, count, size));                         \
  }                                                                                          \
  KG_API name##Async(void* to, unsigned value, std::size_t count, void* stream) {            \
    return fill_call(__func__, linear_fill(to, value, count, size), stream, Return::AtOnce); \
  }
KG_LINEAR_FILL(hipMemset, 1)
KG_LINEAR_FILL(hipMemsetD8, 1)
KG_LINEAR_FILL(hipMemsetD16, 2)
KG_LINEAR_FILL(hipMemsetD32, 4)

KG_API hipMemset2D(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return fill_call(__func__, pitched_fill(to, pitch, value, width, height));
}
KG_ALIAS(hipMemsetD2D8, hipMemset2D);

KG_API hipMemset2DAsync(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                        void* stream) {
  return fill_call(__func__, pitched_fill(to, pitch, value, width, height), stream, Return::AtOnce);
}
KG_ALIAS(hipMemsetD2D8Async, hipMemset2DAsync);

KG_API hipMemset3D(PitchedPointer to, int value, Extent extent) {
  return fill_layers(__func__, to, value, extent, nullptr, Return::WhenDone);
}

KG_API hipMemset3DAsync(PitchedPointer to, int value, Extent extent, void* stream) {
  return fill_layers(__func__, to, value, extent, stream, Return::AtOnce);
}

KG_API hipStreamWriteValue32(void* stream, void* to, std::uint32_t value) {
  return write_value(__func__, stream, to, value, sizeof value);
}
KG_API hipStreamWriteValue64(void* stream, void* to, std::uint64_t value) {
  return write_value(__func__, stream, to, value, sizeof value);
}

KG_HIP_PER_THREAD(hipMemcpy);
KG_HIP_PER_THREAD(hipMemcpyAsync);
KG_HIP_PER_THREAD(hipMemcpy2D);
KG_HIP_PER_THREAD(hipMemcpy2DAsync);
KG_HIP_PER_THREAD(hipMemcpy3D);
KG_HIP_PER_THREAD(hipMemcpy3DAsync);
KG_HIP_PER_THREAD(hipMemcpyToSymbol);
KG_HIP_PER_THREAD(hipMemcpyToSymbolAsync);
KG_HIP_PER_THREAD(hipMemcpyFromSymbol);
KG_HIP_PER_THREAD(hipMemcpyFromSymbolAsync);
KG_HIP_PER_THREAD(hipMemset);
KG_HIP_PER_THREAD(hipMemsetAsync);
KG_HIP_PER_THREAD(hipMemset2D);
KG_HIP_PER_THREAD(hipMemset2DAsync);
KG_HIP_PER_THREAD(hipMemset3D);
KG_HIP_PER_THREAD(hipMemset3DAsync);

// CUDA.

namespace {

ErrorCode copy_by_addresses(void* to, const void* from, std::size_t bytes) {
  return hipMemcpy(to, from, bytes, CopyKind::Default);
}

ErrorCode copy_by_addresses_async(void* to, const void* from, std::size_t bytes, void* stream) {
  return hipMemcpyAsync(to, from, bytes, CopyKind::Default, stream);
}

}  // namespace

KG_CUDA_BLOCKING_NAME(cudaMemcpy, hipMemcpy);
KG_CUDA_STREAM_NAME(cudaMemcpyAsync, hipMemcpyAsync);
KG_CUDA_NAME(cudaMemcpyPeer, hipMemcpyPeer);
KG_CUDA_NAME(cudaMemcpyPeerAsync, hipMemcpyPeerAsync);
KG_CUDA_BLOCKING_NAME(cudaMemcpy2D, hipMemcpy2D);
KG_CUDA_STREAM_NAME(cudaMemcpy2DAsync, hipMemcpy2DAsync);
KG_CUDA_BLOCKING_NAME(cudaMemcpy3D, hipMemcpy3D);
KG_CUDA_STREAM_NAME(cudaMemcpy3DAsync, hipMemcpy3DAsync);
KG_CUDA_BLOCKING_NAME(cudaMemcpyToSymbol, hipMemcpyToSymbol);
KG_CUDA_STREAM_NAME(cudaMemcpyToSymbolAsync, hipMemcpyToSymbolAsync);
KG_CUDA_BLOCKING_NAME(cudaMemcpyFromSymbol, hipMemcpyFromSymbol);
KG_CUDA_STREAM_NAME(cudaMemcpyFromSymbolAsync, hipMemcpyFromSymbolAsync);
KG_CUDA_BLOCKING_NAME(cudaMemset, hipMemset);
KG_CUDA_STREAM_NAME(cudaMemsetAsync, hipMemsetAsync);
KG_CUDA_BLOCKING_NAME(cudaMemset2D, hipMemset2D);
KG_CUDA_BLOCKING_NAME(cuMemsetD2D8_v2, hipMemset2D);
KG_CUDA_STREAM_NAME(cudaMemset2DAsync, hipMemset2DAsync);
KG_CUDA_STREAM_NAME(cuMemsetD2D8Async, hipMemset2DAsync);
KG_CUDA_BLOCKING_NAME(cudaMemset3D, hipMemset3D);
KG_CUDA_STREAM_NAME(cudaMemset3DAsync, hipMemset3DAsync);
KG_CUDA_BLOCKING_NAME(cuMemcpy, copy_by_addresses);
KG_CUDA_STREAM_NAME(cuMemcpyAsync, copy_by_addresses_async);
KG_CUDA_BLOCKING_NAME(cuMemcpyHtoD_v2, hipMemcpyHtoD);
KG_CUDA_BLOCKING_NAME(cuMemcpyDtoH_v2, hipMemcpyDtoH);
KG_CUDA_BLOCKING_NAME(cuMemcpyDtoD_v2, hipMemcpyDtoD);
KG_CUDA_STREAM_NAME(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync);
KG_CUDA_STREAM_NAME(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync);
KG_CUDA_STREAM_NAME(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync);
KG_CUDA_BLOCKING_NAME(cuMemcpy2D_v2, hipMemcpyParam2D);
KG_CUDA_BLOCKING_NAME(cuMemcpy2DUnaligned_v2, hipMemcpyParam2D);
KG_CUDA_STREAM_NAME(cuMemcpy2DAsync_v2, hipMemcpyParam2DAsync);
KG_CUDA_BLOCKING_NAME(cuMemsetD8_v2, hipMemsetD8);
KG_CUDA_BLOCKING_NAME(cuMemsetD16_v2, hipMemsetD16);
KG_CUDA_BLOCKING_NAME(cuMemsetD32_v2, hipMemsetD32);
KG_CUDA_STREAM_NAME(cuMemsetD8Async, hipMemsetD8Async);
KG_CUDA_STREAM_NAME(cuMemsetD16Async, hipMemsetD16Async);
KG_CUDA_STREAM_NAME(cuMemsetD32Async, hipMemsetD32Async);
KG_CUDA_STREAM_NAME(cuStreamWriteValue32_v2, hipStreamWriteValue32);
KG_CUDA_STREAM_NAME(cuStreamWriteValue64_v2, hipStreamWriteValue64);

}  // namespace kg::api
