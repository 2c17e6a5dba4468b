// All that one target has said about its code, and what of that has run.
#pragma once

#include <set>
#include <tuple>
#include <unordered_map>

#include "coverage/source_coverage.hpp"
#include "coverage/trace.hpp"

namespace kg::coverage {

/// A place of the source within one compiled function. Points are numbered from 0, as they become known.
using CodePoint = std::uint32_t;

struct TracedPoints {
  std::vector<CodePoint> points;  ///< In ascending order.
  bool has_new_code = false;      ///< Some function was not known before, so it may have just been compiled.
};

class CodeMap {
 public:
  /// Learns of the trace's functions, and notes what ran.
  TracedPoints add(const CodeTrace& trace);

  /// A number that the points of all instances of one place in the source share.
  std::uint32_t place_of(CodePoint point) const { return places_of_points_[point]; }
  /// The files that hold these points.
  std::set<std::string> files_of(const std::set<CodePoint>& points) const;

  /// By file.
  std::map<std::string, std::set<int>> lines_of(const std::vector<CodePoint>& points) const;

  /// Unless `has_every_file`, it leaves out the files of which nothing ran.
  SourceCoverage coverage(bool has_every_file) const;

 private:
  struct Place {
    std::string file;  ///< Empty for a function that has no lines.
    int line = 0, column = 0;
    bool starts_branch = false, ran = false;
  };
  struct Function {
    std::string name;
    std::uint32_t first_place = 0;
    std::map<std::uint32_t, CodePoint> points;  ///< By place.
    std::vector<std::vector<CodePoint>> pieces;
    bool ran = false;
  };

  void learn(const CodeFunction& described, const std::vector<std::string>& files);
  std::uint32_t place_number(const std::string& file, int line, int column);

  std::vector<Place> places_;
  std::map<std::tuple<int, int, std::string>, std::uint32_t> place_numbers_;
  std::vector<std::uint32_t> places_of_points_;
  std::unordered_map<std::uint64_t, Function> functions_;
};

}  // namespace kg::coverage
