#include "sim/streams.hpp"

#include <algorithm>
#include <utility>

namespace kg::sim {

Streams::Stream& Streams::find(void* stream) {
  constexpr Address kPerThreadHandle = 2;
  if (reinterpret_cast<Address>(stream) <= kPerThreadHandle) return streams_.front();
  for (Stream& known : streams_) {
    if (&known == stream && !known.destroyed) return known;
  }
  throw RuntimeError{KG_SIM_INVALID_HANDLE, "invalid resource handle: no such stream"};
}

Streams::Event& Streams::find_event(void* event) {
  for (Event& known : events_) {
    if (&known == event) return known;
  }
  throw RuntimeError{KG_SIM_INVALID_HANDLE, "invalid resource handle: no such event"};
}

void* Streams::create(bool launchers, bool blocking) {
  // Marks may still point at a destroyed stream, so it is used again and keeps its count.
  const auto spare = std::ranges::find_if(
      streams_, [](const Stream& old) { return old.destroyed && old.tasks.empty() && !old.capturing; });
  Stream& stream = spare != streams_.end() ? *spare : streams_.emplace_back();
  stream.launchers = launchers;
  stream.blocking = blocking;
  stream.destroyed = false;
  return &stream;
}

void Streams::destroy(void* stream) {
  if (!find(stream).launchers)
    throw RuntimeError{KG_SIM_INVALID_HANDLE, "a launcher destroyed the host's stream"};
  find(stream).destroyed = true;
}

bool Streams::advance(Mark to, bool past_holds) {
  for (Stream* stream = to.stream; stream != nullptr && stream->done < to.count;) {
    if (stream->held && !past_holds) return false;
    if (!advance(stream->tasks.front().after, past_holds)) return false;
    const Task task = std::move(stream->tasks.front());
    stream->tasks.pop_front();
    ++stream->done;
    if (task.work) task.work(*task.watch);
  }
  return true;
}

// While a stream is held, the mistake to show is the opposite one: work that fails to wait for that stream.
void Streams::advance_what_runs_early() {
  const bool holding = std::ranges::any_of(streams_, &Stream::held);
  for (Stream& stream : streams_) {
    if (holding || !stream.launchers) advance(stream.end(), false);
  }
}

void Streams::enqueue(void* handle, Work work, const std::shared_ptr<Watch>& watch) {
  Stream& stream = find(handle);
  if (stream.capturing) {
    stream.follows.insert(captured_.size());
    captured_.push_back(std::move(work));
    return;
  }
  // The default stream and the blocking streams wait for each other.
  Stream& standard = streams_.front();
  for (Stream& other : streams_) {
    const bool waits = &stream == &standard ? other.blocking : stream.blocking && &other == &standard;
    if (waits && !other.tasks.empty()) stream.tasks.push_back({other.end()});
  }
  stream.tasks.push_back({{}, std::move(work), watch});
  advance_what_runs_early();
}

void Streams::wait_for(void* handle) {
  Stream& stream = find(handle);
  if (stream.capturing) forbid_in_capture("waiting for the stream");
  for (Stream& other : streams_) {
    if (&stream == &streams_.front() && other.blocking) advance(other.end(), true);
  }
  advance(stream.end(), true);
}

void Streams::wait_for_all() {
  for (Stream& stream : streams_) advance(stream.end(), true);
}

void Streams::resume() {
  for (Stream& stream : streams_) stream.held = false;
  advance_what_runs_early();
}

void Streams::destroy_event(void* event) {
  find_event(event);
  events_.remove_if([event](const Event& known) { return &known == event; });
}

void Streams::record(void* event, void* handle) {
  Stream& stream = find(handle);
  find_event(event) = {stream.end(), stream.capturing, stream.follows};
}

void Streams::wait_in(void* handle, void* event) {
  Stream& stream = find(handle);
  const Event& awaited = find_event(event);
  if (awaited.captured && capture_origin_ != nullptr) {
    stream.capturing = true;
    stream.follows.insert(awaited.follows.begin(), awaited.follows.end());
  } else if (!stream.capturing) {
    stream.tasks.push_back({awaited.mark});
  }
}

void Streams::wait_for_event(void* event) {
  if (find_event(event).captured) forbid_in_capture("waiting for an event");
  advance(find_event(event).mark, true);
}

void Streams::begin_capture(void* handle) {
  forbid_in_capture("a second capture");
  capture_origin_ = &find(handle);
  capture_origin_->capturing = true;
}

void Streams::forbid_in_capture(const char* what) {
  if (capture_origin_ == nullptr) return;
  capture_error_ = std::string(what) + " is not permitted while a stream is being captured";
  throw RuntimeError{KG_SIM_CAPTURE_UNSUPPORTED, capture_error_};
}

Graph Streams::end_capture(void* handle) {
  if (capture_origin_ != &find(handle))
    throw RuntimeError{KG_SIM_INVALID_VALUE, "the stream is not being captured"};
  std::string error = std::exchange(capture_error_, "");
  if (error.empty() && capture_origin_->follows.size() < captured_.size()) {
    error = "the capture ended with work on a stream that was never joined back";
  }
  capture_origin_ = nullptr;
  for (Stream& stream : streams_) {
    stream.capturing = false;
    stream.follows.clear();
  }
  for (Event& event : events_) event.captured = false;
  Graph graph = std::exchange(captured_, {});
  if (!error.empty()) throw RuntimeError{KG_SIM_CAPTURE_UNSUPPORTED, error};
  return graph;
}

}  // namespace kg::sim
