// The layouts are those of hostcall_impl.cl and services.cl in ROCm's device libraries, up to ROCm 7.2.
#include "emu/loader/hostcall.hpp"

#include <cstdio>
#include <cstring>
#include <utility>

#include "emu/common/printf_format.hpp"

namespace kg::amdhsa {
namespace {

/// Device code counts on a packet for each resident wave. This is above what any of the archs holds.
constexpr std::uint64_t kPackets = 1 << 14;

enum class Service : std::uint32_t { FunctionCall = 1, Printf = 2, DeviceMemory = 3, Sanitizer = 4 };

struct PacketHeader {
  std::uint64_t next;
  std::uint64_t active_lanes;
  Service service;
  std::uint32_t waiting;
};

/// A link of a stack is a packet's index with a tag above it, or 0 at the end. Each use of a packet raises
/// its tag.
struct HostcallBuffer {
  PacketHeader* headers;
  void* payloads;
  void* doorbell;
  std::uint64_t free_stack, ready_stack;
  std::uint64_t index_mask;

  /// An HSA signal. It has no mailbox, so a wave only counts it up and sends no interrupt.
  alignas(64) std::uint64_t signal[8];
  PacketHeader header[kPackets];
  alignas(4096) std::uint64_t payload[kPackets][64][8];
};

constexpr std::uint64_t kUnusedFreeStack = kPackets - 1;

std::string service_name(Service service) {
  if (service == Service::DeviceMemory) return "malloc or new in device code";
  if (service == Service::FunctionCall) return "a call of a host function from device code";
  if (service == Service::Sanitizer) return "ROCm's address sanitizer";
  return device::text("hostcall service %u", static_cast<unsigned>(service));
}

}  // namespace

Hostcalls::Hostcalls() : memory_(sizeof(HostcallBuffer)) {}

void Hostcalls::reset() {
  messages_.clear();
  first_error_.clear();
  HostcallBuffer& buffer = *memory_.data<HostcallBuffer>();
  if (buffer.free_stack == kUnusedFreeStack) return;
  memory_.clear();
  buffer.headers = buffer.header;
  buffer.payloads = buffer.payload;
  buffer.doorbell = buffer.signal;
  buffer.index_mask = kPackets - 1;
  buffer.header[1].next = kPackets;  // The link to packet 0 needs a tag, to differ from the end.
  for (std::uint64_t i = 2; i < kPackets; ++i) buffer.header[i].next = i - 1;
  buffer.free_stack = kUnusedFreeStack;
}

std::string Hostcalls::serve() {
  HostcallBuffer& buffer = *memory_.data<HostcallBuffer>();
  if (buffer.ready_stack == 0) return "";
  std::uint64_t link = std::exchange(buffer.ready_stack, 0);
  // A stray write may have made a loop of the stack.
  for (std::uint64_t served = 0; link != 0 && served < kPackets; ++served) {
    PacketHeader& header = buffer.header[link % kPackets];
    if (header.service != Service::Printf) return service_name(header.service);
    for (unsigned lane = 0; lane < 64; ++lane) {
      if ((header.active_lanes >> lane & 1) != 0) add_to_message(buffer.payload[link % kPackets][lane]);
    }
    header.waiting = 0;
    link = header.next;
  }
  return "";
}

/// A message comes in parts of up to seven words. The word before them describes the part, and takes the
/// answer.
void Hostcalls::add_to_message(std::uint64_t (&slot)[8]) {
  constexpr std::uint64_t kFirstPart = 1, kLastPart = 2;
  constexpr int kIdShift = 8;
  if ((slot[0] & kFirstPart) != 0) slot[0] = ++next_id_ << kIdShift | (slot[0] & 0xff & ~kFirstPart);
  const auto message = messages_.try_emplace(slot[0] >> kIdShift).first;
  message->second.append(reinterpret_cast<const char*>(&slot[1]), 8 * (slot[0] >> 5 & 7));
  if ((slot[0] & kLastPart) == 0) return;

  // The first word chooses the stream.
  const std::string_view whole = message->second;
  const bool to_error = !whole.empty() && (whole[0] & 1) != 0;
  const std::string text = whole.empty() ? "" : emu::format_printf(whole.substr(8));
  messages_.erase(message);
  print_for_kernel(text, to_error);
  if (to_error && first_error_.empty()) first_error_ = text.substr(0, text.find_last_not_of('\n') + 1);
  slot[0] = text.size();
}

void print_for_kernel(const std::string& text, bool to_error) {
  std::FILE* stream = to_error ? stderr : stdout;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace kg::amdhsa
