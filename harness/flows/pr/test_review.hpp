// `pr` for a project that is judged by its own pytest tests.
#pragma once

#include "flows/pr/review.hpp"

namespace kg::flows {

/// Runs pytest with these arguments at `ref` and in the working tree, on each emulated arch.
gate::Comparison run_test_review(const ReviewRequest& review, const std::vector<std::string>& arguments);

}  // namespace kg::flows
