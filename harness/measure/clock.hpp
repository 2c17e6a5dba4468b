// The time that work on a device takes.
#pragma once

#include "loader/device.hpp"

namespace kg::measure {

class Clock {
 public:
  explicit Clock(const loader::Device& device);

  bool has_events() const { return start_ != nullptr; }

  /// Microseconds between two events around `work`. All of it is enqueued before any of it starts, so the
  /// host's pace does not count. `before` runs first, untimed.
  double on_device(const std::function<void()>& before, const std::function<void()>& work) const;

  /// Microseconds by the host's clock until the device is idle.
  double on_host(const std::function<void()>& before, const std::function<void()>& work) const;

  /// By events if the device has them.
  double time(const std::function<void()>& work) const;

 private:
  const loader::Device& device_;
  void* start_ = nullptr;
  void* stop_ = nullptr;
};

}  // namespace kg::measure
