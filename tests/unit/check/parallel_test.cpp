// The loop over the host's cores, with threads that sleep between loops and with threads that watch.
#include <gtest/gtest.h>

#include <kernelgate/parallel.hpp>
#include <stdexcept>
#include <vector>

namespace kg {
namespace {

void expect_each_index_once(std::int64_t count) {
  std::vector<int> visits(count);
  parallel_for(count, 3, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) ++visits[i];
  });
  ASSERT_EQ(std::ranges::count(visits, 1), count);
}

TEST(ParallelFor, CoversEachIndexOnceInLoopAfterLoopAndPassesAnErrorOn) {
  for (const int microseconds : {50, 0}) {
    detail::ThreadPool::shared().linger(std::chrono::microseconds(microseconds));
    for (int loop = 0; loop < 5000; ++loop) ASSERT_NO_FATAL_FAILURE(expect_each_index_once(loop % 100));
    const auto fails = [](std::int64_t first, std::int64_t) {
      if (first == 7) throw std::range_error("seven");
    };
    EXPECT_THROW(parallel_for(100, 1, fails), std::range_error);
  }
}

}  // namespace
}  // namespace kg
