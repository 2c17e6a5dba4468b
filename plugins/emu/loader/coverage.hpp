// Tells the harness which source of a code object has run.
#pragma once

#include <map>

#include "coverage/function_map.hpp"
#include "emu/loader/code_object.hpp"

namespace kg::amdhsa {

class CodeCoverage {
 public:
  /// Lists the object's functions to the sink. `bytes` are those of its file.
  CodeCoverage(const CodeObject& object, std::string_view bytes, dwarf::SourceMap& source,
               const kg_coverage_sink& sink);

  void report(std::span<const device::Site> sites, const kg_coverage_sink& sink);

 private:
  /// `starts` are the offsets at which its pieces start, after the first.
  void describe(const Function& function, const std::vector<std::uint32_t>& starts,
                const kg_coverage_sink& sink) const;

  const CodeObject& object_;
  std::uint64_t key_;
  std::vector<dwarf::SourceRange> ranges_;
  std::map<const Function*, std::vector<std::uint32_t>> starts_;  ///< Of each function that has run.
};

}  // namespace kg::amdhsa
