// What timing one case in one configuration gave.
#pragma once

#include <cstdint>

#include "check/outcome.hpp"

namespace kg::measure {

enum class Effort : std::uint8_t {
  kScreen,  ///< The tuner's first look: one replay, and nothing verified.
  kFinal,   ///< The tuner's closer look.
  kFull
};

struct Timing {
  check::Outcome outcome;  ///< Unless it is a pass, the rest means nothing.
  std::string config;
  std::string timer;
  double time_us = 0;
  double spread_pct = 0;
  std::int64_t samples = 0;
  bool cold = false;
  double bytes = 0, flops = 0;
  double peak_gb_per_s = 0, peak_gflop_per_s = 0;
  std::int64_t clock_mhz = 0;
  double sampling_ms = 0, total_ms = 0;  ///< What the timing cost; the second with set-up and verification.
  std::string note;                      ///< Throttling, and other users of the device.

  /// The least time that the device's roofline allows.
  double roofline_us() const {
    const double moving = peak_gb_per_s > 0 ? bytes / peak_gb_per_s : 0;
    const double computing = peak_gflop_per_s > 0 ? flops / peak_gflop_per_s : 0;
    return 1e-3 * (moving > computing ? moving : computing);
  }

  /// Reading alone is somewhat faster than the copy that sets the roofline, and the cache several times so.
  bool beats_roofline() const { return time_us * (cold ? 1.5 : 16) < roofline_us(); }
};

}  // namespace kg::measure
