// After a kernel's fixed cases, looks for more that run other code, or the same code under other hardships.
#pragma once

#include "job/search_state.hpp"

namespace kg::job {

/// The work that the search of one kernel on one target may do. It is 0 if there is to be none.
inline double search_budget(const JobRequest& request, Level level) {
  constexpr double kQuickWork = 7e6, kFullWork = 3e7;
  return request.search_effort * (level == Level::kQuick  ? kQuickWork
                                  : level == Level::kFull ? kFullWork
                                                          : 0);
}

/// Changes sizes and options toward code that has not run.
void explore(SearchState& search);

/// Runs each path with the options and configurations that it has not met, which may lead to more paths.
void retune(SearchState& search);

/// Puts each path through the layouts and values that it has not met.
void harden(SearchState& search);

}  // namespace kg::job
