#include "emu/common/readable_memory.hpp"

#include <cinttypes>
#include <cstdio>
#include <fstream>

namespace kg::emu {

std::string_view readable_from(const void* start) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  std::uintptr_t end = first;
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::uintptr_t low = 0, high = 0;
    char readable = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count of fields is checked
    if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %c", &low, &high, &readable) != 3) break;
    if (high <= end) continue;
    // The kernel's own pages are listed as readable, but some of them fault.
    if (low > end || readable != 'r' || line.find(" [vvar") != std::string::npos) break;
    end = high;
  }
  return {static_cast<const char*>(start), end - first};
}

}  // namespace kg::emu
