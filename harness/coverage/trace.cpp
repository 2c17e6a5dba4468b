#include "coverage/trace.hpp"

#include <kernelgate/coverage_services.h>

#include <algorithm>
#include <map>
#include <span>

namespace kg::coverage {
namespace {

struct TraceBuilder {
  CodeTrace trace;
  std::map<const char*, std::uint32_t> file_numbers;
};

void add_function(void* host, const kg_code_function* given) {
  auto& [trace, file_numbers] = *static_cast<TraceBuilder*>(host);
  CodeFunction& function = trace.functions.emplace_back(CodeFunction{given->id, given->name});
  for (const kg_code_place& place : std::span(given->places, given->place_count)) {
    const auto [number, is_new] = file_numbers.try_emplace(place.file, trace.files.size());
    if (is_new) trace.files.emplace_back(place.file);
    function.places.push_back(
        {number->second, place.line, place.column, place.piece, place.starts_branch != 0});
  }
}

void add_piece(void* host, std::uint64_t function, std::uint32_t piece) {
  std::vector<PiecesRun>& ran = static_cast<TraceBuilder*>(host)->trace.ran;
  if (ran.empty() || ran.back().function != function) ran.push_back({function});
  ran.back().pieces.push_back(piece);
}

void add_comparison(void* host, std::uint64_t place, std::int64_t left, std::int64_t right) {
  // Addresses differ from run to run.
  if (std::min(left, right) >= 0 && std::max(left, right) <= INT32_MAX)
    static_cast<TraceBuilder*>(host)->trace.comparisons.push_back({place, left, right});
}

const kg_coverage_services* coverage_services(const loader::Device& device) {
  return device.extension<kg_coverage_services>(KG_COVERAGE_SERVICES);
}

}  // namespace

void follow_plugin(const loader::Device& device, const std::string& path) {
  if (const kg_coverage_services* services = coverage_services(device)) services->add_plugin(path.c_str());
}

CodeTrace trace_of(const loader::Device& device, const std::function<void()>& work) {
  TraceBuilder builder;
  const kg_coverage_sink sink{sizeof sink, 0, &builder, add_function, add_piece, add_comparison};
  const kg_coverage_services* services = coverage_services(device);
  if (services != nullptr) services->take(&sink);
  // Of other requests only the descriptions of functions are kept, since those come once.
  builder.trace.ran.clear();
  builder.trace.comparisons.clear();
  work();
  if (services != nullptr) services->take(&sink);
  std::vector<IntegerComparison>& comparisons = builder.trace.comparisons;
  std::ranges::sort(comparisons);
  comparisons.erase(std::ranges::unique(comparisons).begin(), comparisons.end());
  return std::move(builder.trace);
}

}  // namespace kg::coverage
