#include "compile/simulator_gaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace kg::compile {
namespace {

/// One that has no log compiled, and fails for lines that ROCm rejects.
bool failed_on_simulator(const Product& product) {
  return product.status == BuildStatus::kFailed && product.target.simulated() && !product.log.empty();
}

/// The places of the errors that the simulator's compiler gave on lines which HIP's compiler accepted.
std::set<std::string> places_of_false_errors(const std::vector<Product>& products) {
  std::set<std::string> places;
  for (const Product& product : products) {
    if (!failed_on_simulator(product) || !product.target.runs_as_amd_source) continue;
    for (const translate::Remark& error : product.errors) places.insert(error.where);
  }
  return places;
}

}  // namespace

void excuse_simulator_gaps(const Project& project, std::vector<Product>& products) {
  const auto has = [&](Backend backend, BuildStatus status) {
    return std::ranges::any_of(products, [&](const Product& product) {
      return product.target.backend == backend && product.status == status;
    });
  };
  const bool same_sources = project.compilation(translate::Vendor::kAmd, true).sources ==
                            project.compilation(translate::Vendor::kAmd, false).sources;
  if (!same_sources || has(Backend::kHip, BuildStatus::kFailed) ||
      std::ranges::none_of(products, &Product::can_be_emulated))
    return;

  const std::set<std::string> false_errors = places_of_false_errors(products);
  const auto is_false = [&](const translate::Remark& error) { return false_errors.contains(error.where); };
  for (Product& product : products) {
    if (!failed_on_simulator(product) || !std::ranges::all_of(product.errors, is_false)) continue;
    product.status = BuildStatus::kSkipped;
    product.left_to_emulator = product.target.runs_as_amd_source;
    product.target.declared = !product.left_to_emulator && !has(Backend::kCuda, BuildStatus::kBuilt);
    product.reason = fmt::format(
        "the simulator lacks something that HIP has, {} ({})",
        product.left_to_emulator ? "so the emulator judges it" : "and the emulator runs only the AMD branch",
        product.reason);
    product.errors.clear();
  }
}

}  // namespace kg::compile
