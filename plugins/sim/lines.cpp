// The part of Module that tells where a site lies in the source.
#include "sim/module.hpp"

namespace kg::sim {

int compare(const SourcePath& a, const SourcePath& b) {
  for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) {
    // Line 0 is code that the compiler could not place.
    if (a[i].line == 0 || b[i].line == 0) return 0;
    if (a[i].line != b[i].line) return a[i].line - b[i].line;
    if (a[i].column != b[i].column) return a[i].column - b[i].column;
  }
  return 0;
}

SourcePath Module::path(Site site) {
  // A site is a return address, and the call lies just before it.
  return source_->path(address_of(site) - 1 - bias_);
}

SourcePath Module::path(const Trace& trace) {
  SourcePath whole;
  for (int i = trace.depth - 1; i >= 0; --i) {
    for (const dwarf::SourcePosition& place : path(trace.sites[i])) whole.push_back(place);
  }
  return whole;
}

std::vector<std::string> Module::functions_at(Site site) { return source_->users_functions(path(site)); }

std::vector<std::string> Module::lines_at(Site site) { return dwarf::users_lines(path(site)); }

}  // namespace kg::sim
