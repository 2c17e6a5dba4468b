#include "verdict/caveats.hpp"

#include <fmt/core.h>

#include <array>

#include "config/config.hpp"
#include "support/text.hpp"

namespace kg::verdict {
namespace {

std::string first_few(const std::set<std::string>& names) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() <= kMostNamed) return join(shown, ", ");
  shown.resize(kMostNamed - 1);
  return fmt::format("{} and {} more", join(shown, ", "), names.size() - shown.size());
}

}  // namespace

std::string kernel_name(const results::Series& series) {
  const std::string_view variant = config::without_branch(series.variant);
  return variant.empty() ? std::string(series.op) : fmt::format("{} [{}]", series.op, variant);
}

std::string SharedCaveat::sentence() const {
  constexpr std::array kHeadings = {"Translation",   "Replacement",   "A line that ROCm rejects",
                                    "Waiver",        "Unused waiver", "Looser bound",
                                    "That bound",    "Convention",    "Note",
                                    "Known failure", "Exemption",     "Emulation",
                                    "Coverage",      "Caveat"};
  return fmt::format("{}, for {} on {}: {}", kHeadings.at(static_cast<std::size_t>(caveat.kind)),
                     first_few(kernels), first_few(places), caveat.text);
}

void CaveatCollector::add(const results::Series& series, const results::Caveat& caveat) {
  SharedCaveat& shared = shared_.try_emplace(caveat, SharedCaveat{caveat}).first->second;
  shared.kernels.insert(kernel_name(series));
  shared.places.insert(series.place());
}

std::vector<SharedCaveat> CaveatCollector::caveats() const {
  std::vector<SharedCaveat> all;
  all.reserve(shared_.size());
  for (const auto& entry : shared_) all.push_back(entry.second);
  return all;
}

}  // namespace kg::verdict
