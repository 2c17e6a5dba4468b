// Streams and events as a runtime shows them. The virtual device orders their work.
#pragma once

#include "emu/runtime/session.hpp"

namespace kg::runtime {

struct StreamSettings {
  int priority = 0;
  std::uint64_t id = 0;
};

/// These throw RuntimeError. A stream is a handle as the program gives it.
class Queues {
 public:
  /// The handles that CUDA and HIP reserve, beside null.
  static inline void* const kLegacyStream = reinterpret_cast<void*>(1);
  static inline void* const kPerThreadStream = reinterpret_cast<void*>(2);

  /// Whether null stands for the thread's own stream in this thread's current call.
  static inline thread_local bool null_is_per_thread = false;

  void* create_stream(bool blocking, int priority);
  void destroy_stream(void* stream);
  /// The virtual device's handle for a stream. It is null for the default one.
  void* resolve(void* stream);
  StreamSettings& settings(void* stream) { return settings_[resolve(stream)]; }

  void enqueue(void* stream, device::Command command) {
    open_device().enqueue(resolve(stream), std::move(command));
  }
  bool is_capturing(void* stream) { return open_device().streams.is_capturing(resolve(stream)); }
  /// Work that calls a function of the program's.
  static device::Command host_function(std::function<void()> function);

  void* create_event(bool timed);
  void destroy_event(void* event);
  void require_event(void* event) const;
  void record(void* event, void* stream);
  /// By the device's made-up clock. It waits for both events.
  float milliseconds_between(void* start, void* stop);

 private:
  struct EventTime {
    bool timed;
    std::shared_ptr<std::uint64_t> reading{};  ///< Of the latest record, once that has run.
  };

  std::map<void*, StreamSettings> settings_;
  std::map<void*, EventTime> events_;
  std::uint64_t streams_made_ = 0;
};

Queues& queues();

}  // namespace kg::runtime
