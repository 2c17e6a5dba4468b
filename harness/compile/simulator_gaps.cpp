#include "compile/simulator_gaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compile/gpu_targets.hpp"

namespace kg::compile {
namespace {

/// One that has no log compiled, and fails for lines that ROCm rejects.
bool failed_on_simulator(const Product& product) {
  return product.status == BuildStatus::kFailed && product.target.simulated() && !product.log.empty();
}

bool has(const std::vector<Product>& products, Backend backend, BuildStatus status) {
  return std::ranges::any_of(products, [&](const Product& product) {
    return product.target.backend == backend && product.status == status;
  });
}

/// Whether a vendor's compiler took the same lines for every arch, and one of its products will run in that
/// way.
bool is_compiled_for(const Product& simulated, const std::vector<Product>& products,
                     bool (*will_run)(const Product&)) {
  return std::ranges::any_of(simulated.target.same_source_as, [&](Backend backend) {
    const auto runs = [&](const Product& product) {
      return product.target.backend == backend && will_run(product);
    };
    return !has(products, backend, BuildStatus::kFailed) && std::ranges::any_of(products, runs);
  });
}

bool on_emulator(const Product& product) { return product.can_be_emulated(); }
bool on_any_device(const Product& product) {
  return on_emulator(product) || product.status == BuildStatus::kBuilt;
}

/// The places of the errors that the simulator's compiler gave on lines which a vendor's compiler accepted.
std::set<std::string> places_of_false_errors(const std::vector<Product>& products) {
  std::set<std::string> places;
  for (const Product& product : products) {
    if (!failed_on_simulator(product) || !is_compiled_for(product, products, on_any_device)) continue;
    for (const translate::Remark& error : product.errors) places.insert(error.where);
  }
  return places;
}

}  // namespace

void excuse_simulator_gaps(std::vector<Product>& products) {
  const std::set<std::string> false_errors = places_of_false_errors(products);
  const auto is_false = [&](const translate::Remark& error) { return false_errors.contains(error.where); };
  for (Product& product : products) {
    const Backend own = backend_of(product.target.vendor);
    if (!failed_on_simulator(product) || has(products, own, BuildStatus::kFailed)) continue;
    product.left_to_emulator = is_compiled_for(product, products, on_emulator);
    if (!product.left_to_emulator &&
        (product.errors.empty() || !std::ranges::all_of(product.errors, is_false)))
      continue;
    product.status = BuildStatus::kSkipped;
    product.target.declared = !product.left_to_emulator && !has(products, own, BuildStatus::kBuilt);
    product.reason = fmt::format(
        "the simulator lacks something that the vendor's compiler has, {} ({})",
        product.left_to_emulator ? "so the emulator judges it" : "and the emulator does not run this branch",
        product.reason);
    product.errors.clear();
  }
}

}  // namespace kg::compile
