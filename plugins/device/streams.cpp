#include "device/streams.hpp"

#include <algorithm>
#include <utility>

namespace kg::device {
namespace {

/// Like a GPU's queue, a stream holds only so much before its oldest work has to run.
constexpr std::size_t kMostQueuedTasks = 4096;

RuntimeError invalidate(Capture& capture, const char* what) {
  const RuntimeError error{ErrorCode::CaptureUnsupported,
                           std::string(what) + " is not permitted while a stream is being captured"};
  if (!capture.error) capture.error = error;
  return error;
}

bool is_joined(const Capture& capture, std::vector<GraphNode*> ends) {
  std::set<const GraphNode*> reached;
  while (!ends.empty()) {
    const GraphNode* node = ends.back();
    ends.pop_back();
    if (reached.insert(node).second)
      ends.insert(ends.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.must_be_joined,
                             [&](const GraphNode* node) { return reached.contains(node); });
}

}  // namespace

Streams::Stream& Streams::find(void* stream) {
  constexpr Address kPerThreadHandle = 2;
  if (reinterpret_cast<Address>(stream) <= kPerThreadHandle) return streams_.front();
  for (Stream& known : streams_) {
    if (&known == stream && !known.destroyed) return known;
  }
  throw RuntimeError{ErrorCode::InvalidHandle, "invalid resource handle: no such stream"};
}

Streams::Event& Streams::find_event(void* event) {
  const auto found = events_.find(event);
  if (found != events_.end()) return *found->second;
  throw RuntimeError{ErrorCode::InvalidHandle, "invalid resource handle: no such event"};
}

void* Streams::create(bool made_by_launcher, bool blocking) {
  // Positions may still point at a destroyed stream, so it is used again and keeps its count.
  const auto spare = std::ranges::find_if(streams_, [](const Stream& old) {
    return old.destroyed && old.tasks.empty() && old.point.capture == nullptr;
  });
  Stream& stream = spare != streams_.end() ? *spare : streams_.emplace_back();
  stream.made_by_launcher = made_by_launcher;
  stream.blocking = blocking;
  stream.destroyed = false;
  return &stream;
}

void Streams::destroy(void* stream) {
  if (!find(stream).made_by_launcher)
    throw RuntimeError{ErrorCode::InvalidHandle, "a launcher destroyed the host's stream"};
  find(stream).destroyed = true;
}

bool Streams::advance(Position to, bool awaited) {
  operations_ += awaited ? 1 : 0;
  for (Stream* stream = to.stream; stream != nullptr && stream->done < to.count;) {
    if (!awaited && (stream->held || stream->tasks.front().deferred)) return false;
    if (!advance(stream->tasks.front().after, awaited)) return false;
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
    if (holding || !stream.made_by_launcher) advance(stream.end(), false);
  }
}

void Streams::enqueue(void* handle, Command command, const std::shared_ptr<WatchedCall>& watch) {
  Stream& stream = find(handle);
  ++operations_;
  if (auto& [capture, dependencies] = stream.point; capture != nullptr) {
    dependencies = {&capture->graph->add(std::move(command), dependencies)};
    capture->must_be_joined.push_back(dependencies.front());
    return;
  }
  // The default stream and the blocking streams wait for each other.
  Stream& default_stream = streams_.front();
  for (Stream& other : streams_) {
    const bool waits =
        &stream == &default_stream ? other.blocking : stream.blocking && &other == &default_stream;
    if (waits && !other.tasks.empty()) stream.tasks.push_back({other.end()});
  }
  stream.tasks.push_back({{}, std::move(command.work), watch, command.deferred});
  if (stream.tasks.size() > kMostQueuedTasks)
    advance({&stream, stream.end().count - kMostQueuedTasks}, false);
  advance_what_runs_early();
}

void Streams::wait_for(void* handle) {
  Stream& stream = find(handle);
  if (stream.point.capture != nullptr) throw invalidate(*stream.point.capture, "waiting for the stream");
  for (Stream& other : streams_) {
    if (&stream == &streams_.front() && other.blocking) advance(other.end(), true);
  }
  advance(stream.end(), true);
}

void Streams::wait_for_all() {
  for (Stream& stream : streams_) advance(stream.end(), true);
}

bool Streams::is_idle() const {
  return std::ranges::all_of(streams_, [](const Stream& stream) { return stream.tasks.empty(); });
}

void Streams::resume() {
  for (Stream& stream : streams_) stream.held = false;
  advance_what_runs_early();
}

void* Streams::create_event() {
  auto event = std::make_unique<Event>();
  void* handle = event.get();
  events_[handle] = std::move(event);
  return handle;
}

void Streams::destroy_event(void* event) {
  find_event(event);
  events_.erase(event);
}

void Streams::record(void* event, void* handle) {
  Stream& stream = find(handle);
  find_event(event) = {stream.end(), stream.point};
}

void Streams::wait_in(void* handle, void* event) {
  Stream& stream = find(handle);
  const auto& [position, awaited] = find_event(event);
  CapturePoint& own = stream.point;
  if (awaited.capture == nullptr) {
    if (own.capture == nullptr) stream.tasks.push_back({position});
    return;
  }
  if (own.capture != nullptr && own.capture != awaited.capture)
    throw invalidate(*own.capture, "waiting for an event of another capture");
  own.capture = awaited.capture;
  for (GraphNode* node : awaited.dependencies) {
    if (std::ranges::count(own.dependencies, node) == 0) own.dependencies.push_back(node);
  }
}

void Streams::wait_for_event(void* event) {
  const auto& [position, point] = find_event(event);
  if (point.capture != nullptr) throw invalidate(*point.capture, "waiting for an event");
  advance(position, true);
}

void Streams::begin_capture(void* handle, CaptureMode mode, std::shared_ptr<Graph> graph) {
  Stream& stream = find(handle);
  if (stream.point.capture != nullptr) throw invalidate(*stream.point.capture, "a second capture");
  stream.point.capture = captures_.emplace_back(std::make_shared<Capture>(
      Capture{std::move(graph), mode, std::this_thread::get_id(), &stream, ++captures_begun_}));
}

CaptureMode& Streams::thread_capture_mode() {
  thread_local CaptureMode mode = CaptureMode::Global;
  return mode;
}

void Streams::forbid_in_capture(const char* what) {
  std::optional<RuntimeError> error;
  for (const std::shared_ptr<Capture>& capture : captures_) {
    const CaptureMode laxest = std::max(capture->mode, thread_capture_mode());
    const bool own = capture->thread == std::this_thread::get_id();
    if (laxest <= (own ? CaptureMode::ThreadLocal : CaptureMode::Global)) error = invalidate(*capture, what);
  }
  if (error) throw RuntimeError(*error);
}

std::shared_ptr<Graph> Streams::end_capture(void* handle) {
  Stream& origin = find(handle);
  const auto [capture, ends] = origin.point;
  if (capture == nullptr) throw RuntimeError{ErrorCode::IllegalState, "the stream is not being captured"};
  if (capture->origin != &origin)
    throw RuntimeError{ErrorCode::CaptureUnmatched, "the capture began on another stream"};
  if (capture->mode != CaptureMode::Relaxed && capture->thread != std::this_thread::get_id())
    throw RuntimeError{ErrorCode::CaptureWrongThread, "the capture began on another thread"};
  std::erase(captures_, capture);
  for (Stream& stream : streams_) {
    if (stream.point.capture == capture) stream.point = {};
  }
  for (const auto& [key, event] : events_) {
    if (event->point.capture == capture) event->point = {};
  }
  if (capture->error) throw RuntimeError{ErrorCode::CaptureInvalidated, capture->error->reason};
  if (!is_joined(*capture, ends)) {
    throw RuntimeError{ErrorCode::CaptureUnjoined,
                       "the capture ended with work on a stream that was never joined back"};
  }
  return capture->graph;
}

}  // namespace kg::device
