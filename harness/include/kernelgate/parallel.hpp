// A loop over the host's cores, for cpu kernels and the harness alike.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace kg {

/// The cores that this process may run on.
inline int host_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

namespace detail {

class __attribute__((visibility("hidden"))) ThreadPool {
 public:
  using Body = std::function<void(std::int64_t, std::int64_t)>;

  /// Never destroyed: its threads sleep until the process ends.
  static ThreadPool& shared() {
    static auto* pool = new ThreadPool;
    return *pool;
  }

  void run(std::int64_t count, std::int64_t block, const Body& body) {
    Loop loop{count, block, body};
    // A loop inside a loop, or beside another thread's, runs on its caller alone.
    if (busy_.exchange(true)) {
      loop.work();
    } else {
      share(loop);
      busy_ = false;
    }
    if (loop.failed) std::rethrow_exception(loop.error);
  }

 private:
  struct Loop {
    std::int64_t count, block;
    const Body& body;
    std::atomic<std::int64_t> next = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr error;

    void work() {
      try {
        for (std::int64_t first = 0; !failed && (first = next.fetch_add(block)) < count;) {
          body(first, std::min(count, first + block));
        }
      } catch (...) {
        if (!failed.exchange(true)) error = std::current_exception();
      }
    }
  };

  ThreadPool() {
    for (int i = 0; i < threads_; ++i) std::thread([this] { serve(); }).detach();
  }

  void share(Loop& loop) {
    std::unique_lock lock(mutex_);
    open_ = &loop;
    lock.unlock();
    // Waking a thread that then finds no block costs the others the lock.
    if (const std::int64_t wanted = (loop.count - 1) / loop.block; wanted >= threads_) {
      wake_.notify_all();
    } else {
      for (std::int64_t i = 0; i < wanted; ++i) wake_.notify_one();
    }
    loop.work();
    lock.lock();
    open_ = nullptr;
    idle_.wait(lock, [this] { return helpers_ == 0; });
  }

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      wake_.wait(lock, [this] { return open_ != nullptr; });
      Loop& loop = *open_;
      ++helpers_;
      lock.unlock();
      loop.work();
      lock.lock();
      open_ = nullptr;  // Every block has been taken.
      if (--helpers_ == 0) idle_.notify_one();
    }
  }

  const int threads_ = std::min(host_cores(), 64) - 1;
  std::atomic<bool> busy_ = false;
  std::mutex mutex_;
  std::condition_variable wake_, idle_;
  Loop* open_ = nullptr;
  int helpers_ = 0;
};

}  // namespace detail

/// Calls `body(first, last)` for blocks of `block` indices that cover [0, count), on all cores.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t block, Body&& body) {
  block = std::max<std::int64_t>(block, 1);
  if (count > block) {
    detail::ThreadPool::shared().run(count, block, std::ref(body));
  } else if (count > 0) {
    body(std::int64_t{0}, count);
  }
}

}  // namespace kg
