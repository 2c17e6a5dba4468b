// The part of Device that checks and carries out a launcher's copies and memsets.
#include <cstring>

#include "device/device.hpp"
#include "device/text.hpp"

namespace kg::device {
namespace {

void fill_row(Address to, const Transfer& request) {
  auto* bytes = reinterpret_cast<char*>(to);
  if (request.value_bytes == 1) {
    std::memset(bytes, static_cast<int>(request.value), request.bytes);
    return;
  }
  for (std::uint64_t i = 0; i < request.bytes; i += request.value_bytes)
    std::memcpy(bytes + i, &request.value, request.value_bytes);
}

bool is_empty(const Transfer& request) {
  return request.bytes == 0 || request.rows == 0 || request.layers == 0;
}

}  // namespace

bool Device::is_device_memory(const void* pointer) {
  const auto at = reinterpret_cast<Address>(pointer);
  return region_holding(pointer) != nullptr || memory.lies_in_heap(at);
}

Region* Device::transferred_region(WatchedCall& watch, Address at, std::uint64_t bytes, bool written,
                                   const Trace& caller) {
  Region* region = memory.holding(watch, at);
  if (region == nullptr && caller.program != nullptr) region = caller.program->variable_near(at);
  if (region != nullptr && region->holds(at, bytes)) return region;

  if (region != nullptr) memory.name_origin(*region);
  const std::string what =
      region != nullptr ? region->overrun_at(at, bytes) : memory.explain(watch, at, bytes).first;
  const std::string line = caller.line();
  findings.add({FindingKind::Bounds, written ? "write out of bounds" : "read out of bounds", line,
                text("%s, in a copy or memset of %lu bytes at %s", what.c_str(), bytes, line.c_str())});
  watch.stopped = true;
  return nullptr;
}

void Device::transfer_row(const Transfer& request, Address to, Address from, WatchedCall& watch,
                          const Trace& caller) {
  const bool to_device = (request.direction & KG_COPY_TO_DEVICE) != 0;
  const bool from_device = (request.direction & KG_COPY_TO_HOST) != 0;
  Region* written = to_device ? transferred_region(watch, to, request.bytes, true, caller) : nullptr;
  Region* read = from_device ? transferred_region(watch, from, request.bytes, false, caller) : nullptr;
  if (watch.stopped) return;
  // Asking for a page's state fills it.
  for (Address at = from; read != nullptr && read->sampled != nullptr && at < from + request.bytes;
       at += ShadowPage::kBytes - at % ShadowPage::kBytes)
    read->state(at);
  // The host may write the program's constants, which kernels may only read.
  const bool is_constant = written != nullptr && !written->tracked() && memory.holding(watch, to) == nullptr;
  const Address refused = written == nullptr || is_constant ? 0
                          : read != nullptr ? written->copy_states(to, *read, from, request.bytes)
                                            : written->mark(to, request.bytes, AccessRecord::kWritten);
  if (refused != 0 && !watch.waivers.waive(FindingKind::Bounds, {}, written->name_at(refused))) {
    const std::string line = caller.line();
    findings.add({FindingKind::Bounds, "write to an input or to padding", line,
                  written->element_at(refused, 1) + " is read-only, written by a copy or memset at " + line});
  }
  if (request.from == nullptr) return fill_row(to, request);
  std::memmove(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), request.bytes);
}

void Device::carry_out(const Transfer& request, WatchedCall& watch, const Trace& caller) {
  admit_to_sample(watch, request.layers * request.rows * std::max(request.bytes, ShadowPage::kBytes));
  for (std::uint64_t layer = 0; layer < request.layers && !watch.stopped; ++layer) {
    const Address to = reinterpret_cast<Address>(request.to) + layer * request.to_layer_pitch;
    const Address from = reinterpret_cast<Address>(request.from) + layer * request.from_layer_pitch;
    for (std::uint64_t row = 0; row < request.rows && !watch.stopped; ++row)
      transfer_row(request, to + row * request.to_pitch, from + row * request.from_pitch, watch, caller);
  }
}

Transfer Device::validated(Transfer request, const Trace& caller) {
  if (request.bytes > request.to_pitch || (request.from != nullptr && request.bytes > request.from_pitch)) {
    throw RuntimeError{ErrorCode::InvalidValue,
                       "invalid argument: rows wider than their pitch, at " + caller.line()};
  }
  // With unified addressing the runtimes go by the pointers where the direction is wrong about one.
  if (is_device_memory(request.to)) request.direction |= KG_COPY_TO_DEVICE;
  if (is_device_memory(request.from)) request.direction |= KG_COPY_TO_HOST;
  if (request.from == nullptr) request.direction &= ~KG_COPY_TO_HOST;
  return request;
}

Work Device::transfer_work(const Transfer& request, const Trace& caller) {
  if (is_empty(request)) return {};
  return [this, caller, valid = validated(request, caller)](WatchedCall& watch) {
    carry_out(valid, watch, caller);
  };
}

void Device::transfer(Transfer request, const Trace& caller) {
  if (is_empty(request)) return;
  request = validated(request, caller);
  const bool to_host = (request.direction & KG_COPY_TO_DEVICE) == 0;
  const bool waits = request.waits || (to_host && !streams.is_capturing(request.stream));
  // The launcher may reuse its own memory as soon as the call returns.
  std::vector<char> staged;
  if (request.from != nullptr && (request.direction & KG_COPY_TO_HOST) == 0 && !waits) {
    const auto* from = static_cast<const char*>(request.from);
    staged.assign(from, from + (request.layers - 1) * request.from_layer_pitch +
                            (request.rows - 1) * request.from_pitch + request.bytes);
  }
  enqueue(request.stream, [=, this, staged = std::move(staged)](WatchedCall& watch) mutable {
    if (!staged.empty()) request.from = staged.data();
    carry_out(request, watch, caller);
  });
  if (waits) wait_for_stream(request.stream);
}

}  // namespace kg::device
