// What the emulator counted for one case. None of it is a time.
#pragma once

#include <kernelgate/counting_services.h>

#include <array>
#include <string>
#include <vector>

#include "results/catalog.hpp"
#include "results/rows.hpp"

namespace kg::cost {

/// By KG_COUNT_, and for the whole grid.
using Counts = std::array<double, KG_COUNT_KINDS>;

/// Their columns in result files.
inline constexpr std::array<const char*, KG_COUNT_KINDS> kCountNames = {
    "vector",     "scalar",       "special",      "matrix",        "memory",         "matrix_cycles",
    "idle_lanes", "needed_bytes", "transactions", "shared_passes", "bank_conflicts", "spill_bytes"};

inline void add_counts(Counts& sum, const Counts& more, double factor = 1) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * more[i];
}

struct CountedLine {
  std::string where, called_at;  ///< As in kg_instruction_counts.
  Counts counts{};
  std::string kernel;
  /// Of the text of those two lines, by which they are known after they have moved.
  std::string digest;
};

struct CountedLaunch {
  std::string kernel;
  std::int64_t blocks = 0, blocks_run = 0, resident_blocks = 0, block_waves = 0, wave_size = 0;
  std::vector<CountedLine> lines;
};

struct CountedCall {
  std::string reason;  ///< Why it was not counted, if it was not.
  std::string config;
  /// What the suite says that the case needs.
  double bytes = 0, flops = 0;
  std::int32_t unit = KG_PEAK_FMA;
  std::vector<CountedLaunch> launches;
};

/// A row of a cost file.
struct CaseCost {
  results::Common common;
  std::string config;
  std::string reason;   ///< If it is not empty, nothing was counted.
  double estimate = 0;  ///< In cycles of the arch's clock.
  std::string limit;
  double roofline_pct = 0, occupancy_pct = 0;
  double blocks = 0, blocks_run = 0;
  Counts counts{};

  std::vector<CountedLine> lines;  ///< Only a job has them. A reader gets them from `lines_of`.
  std::string file;                ///< Only a reader has it.

  results::Series series() const {
    return {common.backend, common.device, common.arch, "", common.op, common.variant, common.case_name};
  }
};

}  // namespace kg::cost
