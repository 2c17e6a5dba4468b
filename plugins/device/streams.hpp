// Streams and events, and their capture into graphs. Work runs on the caller's thread, in whichever order
// that the streams allow is likeliest to show a missing wait.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <thread>

#include "device/graph.hpp"
#include "device/runtime_error.hpp"

namespace kg::device {

/// Whose calls a capture forbids: those of every thread, of its own, or of none. The numbers are CUDA's.
enum class CaptureMode : std::int32_t { Global, ThreadLocal, Relaxed };

struct Capture {
  std::shared_ptr<Graph> graph;
  CaptureMode mode;
  std::thread::id thread;
  const void* origin;  ///< The stream on which it began.
  std::uint64_t id;
  std::vector<GraphNode*> must_be_joined{};  ///< Its nodes, less those that the caller took charge of.
  std::optional<RuntimeError> error{};       ///< What invalidated it.
};

/// A stream's part in a capture.
struct CapturePoint {
  std::shared_ptr<Capture> capture;      ///< Null if it is in none.
  std::vector<GraphNode*> dependencies;  ///< The captured work that its next work comes after.
};

class Streams {
 public:
  Streams() { streams_.emplace_back(); }

  /// A stream of the launcher's runs as late as it can, so that work that fails to wait for it goes wrong.
  void* create(bool made_by_launcher, bool blocking);
  void destroy(void* stream);
  /// This also tests the handle, and throws if it is no stream.
  bool is_blocking(void* stream) { return find(stream).blocking; }
  void enqueue(void* stream, Command command, const std::shared_ptr<WatchedCall>& watch);
  void wait_for(void* stream);
  void wait_for_all();
  bool is_idle() const;
  /// It grows whenever work is enqueued or waited for, so it tells whether anything came between two
  /// launches.
  std::uint64_t operations() const { return operations_; }

  void hold(void* stream) { find(stream).held = true; }
  void resume();

  void* create_event();
  void destroy_event(void* event);
  void record(void* event, void* stream);
  void wait_in(void* stream, void* event);
  void wait_for_event(void* event);

  /// The captured work is added to `graph`.
  void begin_capture(void* stream, CaptureMode mode = CaptureMode::Global,
                     std::shared_ptr<Graph> graph = std::make_shared<Graph>());
  /// The capture is over even if this throws because it was invalidated or never joined.
  std::shared_ptr<Graph> end_capture(void* stream);
  CapturePoint& capture_point(void* stream) { return find(stream).point; }
  bool is_capturing(void* stream) { return capture_point(stream).capture != nullptr; }
  /// Invalidates each capture whose mode forbids this thread a call that is unsafe, and then throws.
  void forbid_in_capture(const char* what);
  /// The calling thread's own mode, which can only allow more.
  static CaptureMode& thread_capture_mode();

 private:
  struct Stream;
  /// A point in a stream: it has passed once `count` of its tasks are done.
  struct Position {
    Stream* stream = nullptr;
    std::uint64_t count = 0;
  };
  struct Task {
    Position after;
    Work work;
    std::shared_ptr<WatchedCall> watch;
    bool deferred;
  };
  struct Stream {
    Position end() { return {this, done + tasks.size()}; }

    std::deque<Task> tasks;
    std::uint64_t done = 0;
    bool made_by_launcher = false, blocking = false, destroyed = false, held = false;
    CapturePoint point;
  };
  struct Event {
    Position position;
    CapturePoint point;
  };

  Stream& find(void* stream);
  Event& find_event(void* event);
  /// Unless it is `awaited`, it stops at a held stream or a deferred task, and returns false.
  bool advance(Position to, bool awaited);
  void advance_what_runs_early();

  std::deque<Stream> streams_;  ///< The first is the default stream.
  std::map<void*, std::unique_ptr<Event>> events_;
  std::vector<std::shared_ptr<Capture>> captures_;
  std::uint64_t captures_begun_ = 0, operations_ = 0;
};

}  // namespace kg::device
