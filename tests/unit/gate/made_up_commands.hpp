#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "made_up.hpp"

namespace kg::gate::made_up {

inline constexpr std::int64_t kStart = 1'700'000'000;
inline constexpr std::int64_t kMinute = 60;
inline constexpr std::int64_t kDay = 86'400;

/// What one command leaves: five runs of each timed case, or one check of each case.
struct Command {
  std::int64_t at = 0;  ///< Seconds after the start.
  std::map<std::string, double> times = {{"a", 10}, {"b", 20}};
  std::map<std::string, std::string> checks = {{"a", "pass"}, {"b", "pass"}};
  std::string commit, build;
  std::string card = "card";
  std::string device = "H100";
  std::string arch = "sm_90";
  std::string level = "full";
  std::string shard;
  int runs = 5;
  bool fallback = false;

  std::string row_start(int run) const {
    return fmt::format("{}-{},{},{},{},{},{},{},{},{:d},op", at, run, results::date_text(kStart + at + run),
                       commit, build, card, device, arch, shard, fallback);
  }
  std::string bench() const {
    std::string text = "run,date,commit,plugin_hash,device_id,device,arch,shard,fallback,op,case,time_us\n";
    for (int run = 1; run <= runs; ++run) {
      for (const auto& [name, time] : times)
        text += fmt::format("{},{},{}\n", row_start(run), name, time * (1 + 0.0002 * run));
    }
    return text;
  }
  std::string check() const {
    std::string text =
        "run,date,commit,plugin_hash,device_id,device,arch,shard,fallback,op,case,level,status\n";
    for (const auto& [name, status] : checks)
      text += fmt::format("{},{},{},{}\n", row_start(0), name, level, status);
    return text;
  }
  std::string run() const { return check() + bench(); }
};

}  // namespace kg::gate::made_up
