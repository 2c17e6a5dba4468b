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
    if (change.kind != inspect::Change::Kind::kNewSpill) continue;
    outcome.errors.emplace_back(trim(inspect::change_lines({change})));
  }
}

}  // namespace

void compare_builds(const Version& base, const Version& head, gate::Outcome& outcome) {
  for (const Product& after : head.build.products) {
    const Product* before = counterpart(base, after);
    if (after.is_suite() && after.status == Status::kFailed) {
      outcome.errors.push_back("The suites do not compile: " + after.reason);
    } else if (before != nullptr && before->status == Status::kFailed &&
               (can_be_timed(after) || after.is_suite())) {
      outcome.doubts.push_back(
          fmt::format("There is nothing to compare with, as the base fails to compile {}: {}.", after.title(),
                      before->reason));
    } else if (compiled(before) && compiled(&after) && is_for_gpu(after)) {
      compare_code(*before, after, outcome);
    }
  }
}

}  // namespace kg::pr
