#include "emu/runtime/queues.hpp"

namespace kg::runtime {
namespace {

/// So that no interval is 0, which programs divide by.
constexpr std::uint64_t kRecordNanoseconds = 1000;

}  // namespace

Queues& queues() {
  static auto* one = new Queues;
  return *one;
}

void* Queues::create_stream(bool blocking, int priority) {
  void* stream = open_device().streams.create(true, blocking);
  settings_[stream] = {priority, ++streams_made_};
  return stream;
}

void Queues::destroy_stream(void* stream) {
  require(stream > kPerThreadStream, "a default stream cannot be destroyed", ErrorCode::InvalidHandle);
  // ROCm finishes the stream's work here.
  if (!is_capturing(stream)) open_device().streams.wait_for(stream);
  open_device().streams.destroy(stream);
  settings_.erase(stream);
}

void* Queues::resolve(void* stream) {
  if (stream == kPerThreadStream || (stream == nullptr && null_is_per_thread)) {
    thread_local void* const own = create_stream(true, 0);
    return own;
  }
  if (stream <= kLegacyStream) return nullptr;
  open_device().streams.is_blocking(stream);
  return stream;
}

device::Command Queues::host_function(std::function<void()> function) {
  const auto work = [function = std::move(function)](device::WatchedCall&) {
    if (!session().exiting) function();
  };
  return {.work = work, .deferred = true};
}

void* Queues::create_event(bool timed) {
  void* event = open_device().streams.create_event();
  events_[event] = {timed};
  return event;
}

void Queues::destroy_event(void* event) {
  open_device().streams.destroy_event(event);
  events_.erase(event);
}

void Queues::require_event(void* event) const {
  require(events_.contains(event), "no such event", ErrorCode::InvalidHandle);
}

void Queues::record(void* event, void* stream) {
  require_event(event);
  if (!is_capturing(stream)) {
    const auto reading = events_[event].reading = std::make_shared<std::uint64_t>();
    enqueue(stream,
            {[reading](device::WatchedCall&) { *reading = device::made_up_clock += kRecordNanoseconds; }});
  }
  open_device().streams.record(event, resolve(stream));
}

float Queues::milliseconds_between(void* start, void* stop) {
  for (void* event : {start, stop}) {
    require_event(event);
    require(events_[event].timed && events_[event].reading != nullptr,
            "the event has no timing, or was never recorded", ErrorCode::InvalidHandle);
    open_device().wait_for_event(event);
  }
  return static_cast<float>(static_cast<std::int64_t>(*events_[stop].reading - *events_[start].reading)) /
         1e6F;
}

}  // namespace kg::runtime
