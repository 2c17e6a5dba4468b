#include "cost/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/emulation.hpp"
#include "support/error.hpp"

namespace kg::cost {
namespace {

/// Of the card that the emulator shows, from its vendor's data sheet and white paper. The rates are for one
/// cycle of one processor, which on RDNA is a pair of compute units.
struct ArchRates {
  std::string_view arch;
  double processors, clock_ghz, memory_gb_per_s, most_waves;
  double vector, special;  ///< Instructions of a whole wave.
  double shared_passes, cache_bytes;
  double vector_flops, matrix_flops;  ///< In fp32 and in 16 bits.
};

constexpr ArchRates kArchRates[] = {
    {"sm_80", 108, 1.41, 2039, 64, 4, 0.5, 1, 64, 128, 2048},
    {"sm_90", 132, 1.98, 3352, 64, 4, 0.5, 1, 64, 256, 4096},
    {"gfx90a", 104, 1.7, 1638, 32, 1, 0.25, 1, 64, 128, 1024},
    {"gfx942", 304, 2.1, 5300, 32, 1, 0.25, 1, 64, 256, 2048},
    {"gfx950", 256, 2.4, 8000, 32, 1, 0.25, 1, 64, 256, 4096},
    {"gfx1100", 48, 2.5, 960, 64, 4, 1, 2, 128, 512, 1024},
    {"gfx1201", 32, 2.97, 640, 64, 4, 1, 2, 128, 512, 2048},
};

/// To start and to end a launch, in the cycles of a clock of 1 GHz.
constexpr double kLaunchCycles = 2000;
/// A wave alone on its SIMD issues an instruction this often, since each waits for the one before.
constexpr double kCyclesBetweenInstructions = 4;
/// Every block waits for memory at least once.
constexpr double kMemoryLatencyCycles = 700;
/// A whole H200 was seen to start blocks no faster. Nothing is known of AMD's cards.
constexpr double kCyclesBetweenNvidiasBlocks = 2.4;

const ArchRates& rates_of(std::string_view arch) {
  const auto* found = std::ranges::find(kArchRates, plain_arch(arch), &ArchRates::arch);
  if (found == std::end(kArchRates)) throw bad_input("this kernelgate has no rates for the arch '{}'", arch);
  return *found;
}

double instructions_in(const Counts& counts) {
  return counts[KG_COUNT_VECTOR] + counts[KG_COUNT_SCALAR] + counts[KG_COUNT_SPECIAL] +
         counts[KG_COUNT_MATRIX] + counts[KG_COUNT_MEMORY];
}

/// The parts work side by side, but never quite hide each other. So this is a little more than the largest.
double overlapped(const std::map<std::string, double>& cycles) {
  double sum = 0;
  for (const auto& [part, own] : cycles) sum += own * own * own;
  return std::cbrt(sum);
}

void add_launch(const CountedLaunch& launch, CaseCost& cost, std::map<std::string, double>& cycles) {
  const ArchRates& rates = rates_of(cost.common.arch);
  Counts sum{};
  for (const CountedLine& line : launch.lines) {
    add_counts(sum, line.counts);
    cost.lines.push_back(line);
    cost.lines.back().kernel = launch.kernel;
  }
  const auto blocks = static_cast<double>(launch.blocks), waves = static_cast<double>(launch.block_waves);
  const auto resident = static_cast<double>(launch.resident_blocks);
  // The busiest processor decides, and in a small grid some have nothing to do.
  const double unevenness = std::ceil(blocks / rates.processors) * rates.processors / blocks;
  const PartCycles parts = cycles_of(sum, cost.common.arch);
  for (std::size_t part = 0; part < parts.size(); ++part)
    cycles[kPartNames[part]] += unevenness * parts[part];
  cycles["latency"] +=
      std::ceil(blocks / resident) *
      (kMemoryLatencyCycles + kCyclesBetweenInstructions * instructions_in(sum) / (blocks * waves));
  if (backend_of_arch(cost.common.arch) == Backend::kCuda)
    cycles["dispatch"] += kCyclesBetweenNvidiasBlocks * blocks;

  if (instructions_in(sum) > instructions_in(cost.counts))
    cost.occupancy_pct = std::round(100 * resident / rates.processors * waves / rates.most_waves);
  add_counts(cost.counts, sum);
  cost.blocks += blocks;
  cost.blocks_run += static_cast<double>(launch.blocks_run);
}

}  // namespace

double moved_bytes(const Counts& counts, std::string_view arch) {
  return counts[KG_COUNT_TRANSACTIONS] * (backend_of_arch(arch) == Backend::kCuda ? 32 : 64);
}

PartCycles cycles_of(const Counts& counts, std::string_view arch) {
  const ArchRates& rates = rates_of(arch);
  // NVIDIA's schedulers issue every kind of instruction in the same slots.
  const double vector =
      backend_of_arch(arch) == Backend::kCuda ? instructions_in(counts) : counts[KG_COUNT_VECTOR];
  PartCycles cycles = {(moved_bytes(counts, arch) + counts[KG_COUNT_SPILL_BYTES]) / rates.cache_bytes,
                       counts[KG_COUNT_SHARED_PASSES] / rates.shared_passes,
                       vector / rates.vector,
                       counts[KG_COUNT_SCALAR] / rates.vector,
                       counts[KG_COUNT_SPECIAL] / rates.special,
                       counts[KG_COUNT_MATRIX_CYCLES]};
  for (double& part : cycles) part /= rates.processors;
  return cycles;
}

CaseCost estimate_cost(results::Common common, const CountedCall& call) {
  CaseCost cost{std::move(common), call.config, call.reason};
  if (!call.reason.empty()) return cost;
  const ArchRates& rates = rates_of(cost.common.arch);
  const double memory = call.bytes / rates.memory_gb_per_s * rates.clock_ghz;
  std::map<std::string, double> cycles = {{"memory", memory}};
  for (const CountedLaunch& launch : call.launches) add_launch(launch, cost, cycles);
  const double launching = kLaunchCycles * rates.clock_ghz * static_cast<double>(call.launches.size());
  cost.estimate = std::round(launching + overlapped(cycles));
  cycles["launch"] = launching;
  cost.limit = std::ranges::max_element(cycles, {}, [](const auto& part) { return part.second; })->first;
  const double peak = call.unit == KG_PEAK_MATRIX_8BIT ? 2 * rates.matrix_flops
                      : call.unit == KG_PEAK_MATRIX    ? rates.matrix_flops
                                                       : rates.vector_flops;
  const double arithmetic = call.flops / rates.processors / peak;
  cost.roofline_pct = std::round(10'000 * std::max(memory, arithmetic) / cost.estimate) / 100;
  return cost;
}

}  // namespace kg::cost
