#include "host/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <kernelgate/host_fill.hpp>
#include <kernelgate/plugin.hpp>

namespace kg::host {
namespace {

/// Wide enough that an index of -1 into a table of long rows still lands in it.
constexpr std::uint64_t kGuardBytes = 16 << 20;

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) {
  return (std::max<std::uint64_t>(bytes, 1) + unit - 1) / unit * unit;
}

kg_status out_of_memory(kg_message* why) { return answer(why, KG_OUT_OF_MEMORY, "out of host memory"); }

}  // namespace

kg_status allocate(std::uint64_t bytes, void** memory, kg_message* why) {
  *memory = std::aligned_alloc(256, round_up(bytes, 256));
  return *memory != nullptr ? KG_OK : out_of_memory(why);
}

void release(void* memory) { std::free(memory); }

kg_status allocate_guarded(std::uint64_t bytes, void** memory, std::uint64_t* mapped, kg_message* why) {
  *mapped = round_up(bytes, sysconf(_SC_PAGESIZE));
  void* whole =
      mmap(nullptr, *mapped + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (whole == MAP_FAILED) return out_of_memory(why);
  *memory = static_cast<char*>(whole) + kGuardBytes;
  if (mprotect(*memory, *mapped, PROT_READ | PROT_WRITE) == 0) return KG_OK;
  release_guarded(*memory, *mapped);
  return out_of_memory(why);
}

void release_guarded(void* memory, std::uint64_t mapped) {
  munmap(static_cast<char*>(memory) - kGuardBytes, mapped + 2 * kGuardBytes);
}

kg_status copy(void* to, const void* from, std::uint64_t bytes, std::int32_t, void*, kg_message*) {
  constexpr std::int64_t kBlock = 1 << 18;
  parallel_for(static_cast<std::int64_t>(bytes), kBlock, [=](std::int64_t first, std::int64_t last) {
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, last - first);
  });
  return KG_OK;
}

kg_status fill(const kg_tensor* tensor, const kg_fill* fill, void*, kg_message* why) {
  if (fill->version != KG_FILL_VERSION)
    return answer(why, KG_UNSUPPORTED, "unknown version of the generator");
  fill_on_host(*tensor, *fill);
  return KG_OK;
}

kg_status checksum(const void* memory, std::uint64_t bytes, std::uint64_t* sum, void*, kg_message*) {
  std::atomic<std::uint64_t> total = 0;
  parallel_for(static_cast<std::int64_t>(bytes / 8), 1 << 16, [&](std::int64_t first, std::int64_t last) {
    std::uint64_t part = 0;
    for (std::int64_t i = first; i < last; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(memory) + 8 * i, 8);
      part += random_bits(word, i);
    }
    total += part;
  });
  *sum = total;
  return KG_OK;
}

std::uint64_t usable_memory() {
  std::uint64_t bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  std::ifstream info("/proc/meminfo");
  for (std::string word; info >> word;) {
    if (std::uint64_t kib = 0; word == "MemAvailable:" && info >> kib) bytes = kib * 1024;
  }
  std::ifstream group("/sys/fs/cgroup/memory.max");
  if (std::uint64_t limit = 0; group >> limit) bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace kg::host
