#include "emu/loader/host_services.hpp"

#include <algorithm>
#include <charconv>

#include "binary/bytes.hpp"
#include "emu/common/printf_format.hpp"

namespace kg::amdhsa {
namespace {

/// Records follow it. A call of printf that finds no room prints nothing, as on a card.
struct PrintfBufferHeader {
  std::uint32_t used, capacity;
};

/// `mg_info` of cg.cl in ROCm's device libraries. The fields that stay zero are for grids on several devices.
struct GridSync {
  std::uint64_t all_grids_counter;
  std::uint32_t grid_index, grid_count;
  std::uint64_t threads_before, threads_in_all;
  std::uint32_t arrivals, unused;
  std::uint32_t blocks;
};

device::Region unchecked_region(const char* name, const emu::Mapping& memory) {
  return {name, memory.address(), memory.size(), device::Region::Kind::Unchecked};
}

/// The metadata spells each as "0:0:", its hash in hexadecimal, a comma and the format.
std::map<std::uint64_t, std::string_view> formats_by_hash(std::span<const std::string> spellings) {
  constexpr std::string_view kPrefix = "0:0:";
  std::map<std::uint64_t, std::string_view> formats;
  for (const std::string_view spelling : spellings) {
    const std::size_t comma = spelling.find(',');
    if (!spelling.starts_with(kPrefix) || comma == std::string_view::npos) continue;
    std::uint64_t hash = 0;
    std::from_chars(spelling.data() + kPrefix.size(), spelling.data() + comma, hash, 16);
    formats.emplace(hash, spelling.substr(comma + 1));
  }
  return formats;
}

}  // namespace

HostServices& HostServices::get() {
  // It is never destroyed, since a program may launch kernels as it exits.
  static auto* services = new HostServices;
  return *services;
}

HostServices::HostServices()
    : printf_buffer_(16 << 20),
      grid_sync_(64),
      heap_(128 << 10),
      queue_(256),
      regions_{unchecked_region("hostcall_buffer", hostcalls.memory()),
               unchecked_region("printf_buffer", printf_buffer_), unchecked_region("device_heap", heap_),
               unchecked_region("queue", queue_),
               // Only the atomics of a tracked region order the blocks that use them.
               device::Region("grid_sync", grid_sync_.address(), grid_sync_.size(),
                              device::Region::Kind::Global, device::AccessRecord::kWritten)} {}

device::Address HostServices::begin_hostcalls() {
  hostcalls.reset();
  return hostcalls.memory().address();
}

device::Address HostServices::begin_printf_buffer() {
  printf_buffer_.clear();
  printf_buffer_.data<PrintfBufferHeader>()->capacity = printf_buffer_.size() - sizeof(PrintfBufferHeader);
  return printf_buffer_.address();
}

void HostServices::print_buffer(std::span<const std::string> formats) {
  const std::string_view whole(printf_buffer_.data(), printf_buffer_.size());
  std::string_view records =
      whole.substr(sizeof(PrintfBufferHeader), printf_buffer_.data<PrintfBufferHeader>()->used);
  if (records.empty()) return;
  auto by_hash = formats_by_hash(formats);
  // A record begins with 32 bits: its size, above one flag for a hashed format and one for standard error.
  constexpr std::size_t kControlBytes = 4, kShortestRecord = kControlBytes + 8;
  while (records.size() >= kShortestRecord) {
    const auto control = binary::read_at<std::uint32_t>(records, 0);
    const std::size_t size = control >> 2;
    if (size < kShortestRecord || size > records.size())
      break;  // A finding stopped the wave that was writing it.
    const std::string_view body = records.substr(kControlBytes, size - kControlBytes);
    print_for_kernel((control & 2) != 0 ? emu::format_printf(by_hash[binary::read_at<std::uint64_t>(body, 0)],
                                                             body.substr(8))
                                        : emu::format_printf(body),
                     (control & 1) != 0);
    records.remove_prefix(size);
  }
}

device::Address HostServices::begin_grid_sync(std::uint32_t blocks) {
  *grid_sync_.data<GridSync>() = {.blocks = blocks};
  return grid_sync_.address();
}

device::Address HostServices::begin_heap() {
  heap_.clear();
  return heap_.address();
}

device::Region* HostServices::region_holding(device::Address at) {
  const auto found =
      std::ranges::find_if(regions_, [&](const device::Region& region) { return region.holds(at, 1); });
  return found != regions_.end() ? &*found : nullptr;
}

}  // namespace kg::amdhsa
