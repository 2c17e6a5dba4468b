#pragma once

#include <sys/mman.h>

#include "device/site.hpp"
#include "device/text.hpp"
#include "emu/common/load_error.hpp"

namespace kg::emu {

/// Zeroed memory that takes up room only where it is used.
class Mapping {
 public:
  explicit Mapping(std::uint64_t size)
      : size_(size),
        data_(
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data_ == MAP_FAILED) {
      throw LoadError(LoadError::Cause::Unsupported,
                      device::text("it needs %lu bytes of memory, which this host lacks", size));
    }
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(data_, size_); }

  template <class T = char>
  T* data() const {
    return static_cast<T*>(data_);
  }
  device::Address address() const { return reinterpret_cast<device::Address>(data_); }
  std::uint64_t size() const { return size_; }
  /// Makes it all zero again, and gives its pages back.
  void clear() { madvise(data_, size_, MADV_DONTNEED); }

 private:
  std::uint64_t size_;
  void* data_;
};

}  // namespace kg::emu
