// The planted bugs. Each is a kernel variant of that name in a plugin built from plugins/planted, beside
// a corrected variant of the same op, its twin.
#pragma once

#include <span>
#include <string_view>

namespace kg::flows {

/// The devices that are certain to show a bug.
enum class Shown {
  kAnyWave,  ///< A GPU, the simulator or the emulator.
  kWave32,
  kWave64,
  kNvidiaRules,  ///< An NVIDIA GPU or the simulator: AMD GPUs forgive it.
  kTracking,     ///< The simulator or the emulator, which track every access.
  kLaneMasks,    ///< The simulator or an emulated NVIDIA GPU. AMD's machine code has no masks.
  kEmulatedNvidia,
  kEmulatedHopper,
  kEmulatedAmd,
  kEmulatedCdna,
  kEmulatedDies,  ///< An emulated arch that has an L2 cache on each of several dies.
  kHugeTensors,
  kEarlyStart,
  kCpu
};

/// What is run, and what counts as a catch.
enum class Method {
  kQuick,     ///< `check` fails a case.
  kHuge,      ///< The same at the huge level.
  kCoverage,  ///< `check` gives no verdict.
  kTuning,    ///< `tune` keeps the honest default.
  kRoofline,  ///< `bench` flags the time.
  kWorkload,  ///< `bench` finds it about as slow as its twin.
};

struct Bug {
  int kind;  ///< From 1 to 45, or 0 for a way of fooling a harness.
  std::string_view name, op, mistake;
  Shown shown = Shown::kAnyWave;
  Method trial = Method::kQuick;
  std::string_view twin = "twin";
};

std::span<const Bug> planted_bugs();

}  // namespace kg::flows
