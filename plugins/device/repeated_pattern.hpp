// Large ranges of memory that start with a value other than zero, and cost nothing until they are written.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

namespace kg::device {

/// It keeps one stretch of the pattern in a file, and maps private copies of that side by side.
class RepeatedPattern {
 public:
  /// Below this size it is cheaper to fill memory from malloc.
  static constexpr std::uint64_t kWorthMapping = 4 << 20;

  /// The size of `element` must be a power of two.
  RepeatedPattern(const void* element, std::size_t element_bytes);

  /// Null if the host refuses. The caller gives it back with munmap.
  void* map(std::uint64_t bytes);

 private:
  std::string piece_;
  std::mutex mutex_;
  int file_;
  std::uint64_t file_bytes_ = 0;
};

/// A range of addresses that faults when it is used. With `at`, it replaces what is there. Null on failure.
void* map_nothing(std::uint64_t bytes, void* at = nullptr);

}  // namespace kg::device
