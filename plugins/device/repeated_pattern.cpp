#include "device/repeated_pattern.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace kg::device {
namespace {

/// Linux allows a process 65,530 mappings. The largest card's memory takes 18,432 of this size.
constexpr std::uint64_t kStretchBytes = 16 << 20;
constexpr std::size_t kPieceBytes = 64 << 10;

}  // namespace

RepeatedPattern::RepeatedPattern(const void* element, std::size_t element_bytes)
    : file_(memfd_create("kernelgate-pattern", MFD_CLOEXEC)) {
  while (piece_.size() < kPieceBytes) piece_.append(static_cast<const char*>(element), element_bytes);
}

void* RepeatedPattern::map(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  for (; file_bytes_ < std::min(bytes, kStretchBytes); file_bytes_ += kPieceBytes) {
    if (pwrite(file_, piece_.data(), kPieceBytes, static_cast<off_t>(file_bytes_)) != kPieceBytes)
      return nullptr;
  }
  auto* whole = static_cast<char*>(map_nothing(bytes));
  for (std::uint64_t done = 0; whole != nullptr && done < bytes; done += kStretchBytes) {
    if (mmap(whole + done, std::min(bytes - done, kStretchBytes), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file_, 0) == MAP_FAILED) {
      munmap(whole, bytes);
      return nullptr;
    }
  }
  return whole;
}

void* map_nothing(std::uint64_t bytes, void* at) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0);
  void* range = mmap(at, bytes, PROT_NONE, flags, -1, 0);
  return range != MAP_FAILED ? range : nullptr;
}

}  // namespace kg::device
