#include "pr/builds.hpp"

#include <algorithm>

#include "inspect/compare.hpp"
#include "inspect/output.hpp"
#include "support/text.hpp"

namespace kg::pr {
namespace {

using build::Product;
using build::Status;

const Product* counterpart(const Version& other, const Product& product) {
  const auto identity = [](const build::Target& target) {
    return std::tie(target.backend, target.branch, target.tag);
  };
  const auto& products = other.build.products;
  const auto found = std::find_if(products.begin(), products.end(), [&](const Product& candidate) {
    return identity(candidate.target) == identity(product.target);
  });
  return found != products.end() ? &*found : nullptr;
}

bool compiled(const Product* product) {
  return product != nullptr &&
         (product->status == Status::kBuilt || product->status == Status::kCompiledOnly);
}

bool is_for_gpu(const Product& product) {
  return product.target.backend == "cuda" || product.target.backend == "hip";
}

inspect::GpuCode code_of(const Product& product) {
  inspect::GpuCode code;
  for (const fs::path& object : product.objects) inspect::read_gpu_code(object, code);
  return code;
}

void compare_code(const Product& base, const Product& head, gate::Outcome& outcome) {
  for (const inspect::Change& change : inspect::compare(code_of(base), code_of(head))) {
    if (change.fails()) outcome.errors.emplace_back(trim(inspect::change_lines({change})));
  }
}

void judge_head(const Product* before, const Product& after, gate::Outcome& outcome) {
  const bool failed_before = before != nullptr && before->status == Status::kFailed;
  if (after.status == Status::kFailed) {
    const std::string sentence = fmt::format("It does not compile for {}: {}", after.title(), after.reason);
    // Only a GPU's code may stay broken: without the others, nothing has been checked.
    if (failed_before && is_for_gpu(after)) {
      outcome.notes.push_back("Already there: " + sentence);
    } else {
      outcome.errors.push_back(sentence);
    }
  } else if (after.status == Status::kSkipped && after.target.declared) {
    outcome.doubts.push_back(fmt::format("It was not built for {}: {}.", after.title(), after.reason));
  } else if (failed_before && compiled(&after)) {
    outcome.notes.push_back(
        fmt::format("Fixed: it compiles for {}, which the base does not.", after.title()));
    if (can_be_timed(after) || after.is_suite()) {
      outcome.doubts.push_back(
          fmt::format("The base does not compile for {}, so there is nothing to compare with: {}.",
                      after.title(), before->reason));
    }
  } else if (compiled(before) && compiled(&after) && is_for_gpu(after)) {
    compare_code(*before, after, outcome);
  }
}

}  // namespace

void compare_builds(const Version& base, const Version& head, gate::Outcome& outcome) {
  for (const Product& after : head.build.products) judge_head(counterpart(base, after), after, outcome);
  // What a lost backend could run shows in its cases. This is for code that was only compiled.
  for (const Product& before : base.build.products) {
    const Product* after = counterpart(head, before);
    if (before.status == Status::kCompiledOnly && (after == nullptr || after->status == Status::kSkipped)) {
      outcome.errors.push_back(fmt::format("It is no longer compiled for {}.", before.title()));
    }
  }
}

}  // namespace kg::pr
