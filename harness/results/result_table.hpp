#pragma once

#include "results/rows.hpp"
#include "table/table_reader.hpp"

namespace kg::results {

enum class Kind { kTiming, kCheck, kTuning, kCounts };

template <class Row>
inline constexpr Kind kKindOf = Kind::kTiming;
template <>
inline constexpr Kind kKindOf<CheckRow> = Kind::kCheck;
template <>
inline constexpr Kind kKindOf<TuningRow> = Kind::kTuning;

/// A result file, or several of any kinds joined into one. Each header says what kind of rows follow it.
class ResultTable : public table::TableReader {
 public:
  /// `columns` are those that the caller will read.
  ResultTable(table::Source source, std::vector<std::string> columns);

  /// Moves to the next row, and refuses one of a later format or with no op.
  bool next_result();
  Kind kind() const { return kind_; }

  /// Positive and finite.
  double time();
  Status status() const;

 private:
  void check_format();
  void find_kind();

  int format_;
  int op_;
  int time_;
  int status_;
  Kind kind_ = Kind::kTiming;
  int kind_section_ = 0;
};

}  // namespace kg::results
