// What the host asks of a worker, and the answers. A kernel is named by its place in the plugin, and a
// case by its name.
#pragma once

#include "cases/limits.hpp"
#include "cases/steering.hpp"
#include "check/check_case.hpp"
#include "check/count_case.hpp"
#include "config/shapes.hpp"
#include "measure/timing.hpp"
#include "support/emulation.hpp"
#include "support/level.hpp"
#include "support/wire.hpp"

namespace kg::cases {
KG_WIRE(Leeway, m.kind, m.subject, m.amount, m.text)
KG_WIRE(SteeringGoal, m.from, m.to, m.is_exact)
}  // namespace kg::cases

namespace kg::coverage {
KG_WIRE(CodePlace, m.file, m.line, m.column, m.piece, m.starts_branch)
KG_WIRE(CodeFunction, m.id, m.name, m.places)
KG_WIRE(PiecesRun, m.function, m.pieces)
KG_WIRE(IntegerComparison, m.place, m.left, m.right)
KG_WIRE(CodeTrace, m.files, m.functions, m.ran, m.comparisons)
}  // namespace kg::coverage

namespace kg::check {
KG_WIRE(Miss, m.roundings[0], m.roundings[1], m.roundings[2], m.shared_error, m.is_not_finite)
KG_WIRE(CaseOutcome, m.status, m.check, m.title, m.detail, m.where, m.config, m.bound_used, m.evidence,
        m.device_lost, m.finding_places, m.used_waivers, m.cause, m.device_check, m.out_of_resources,
        m.has_ordinary_values, m.miss, m.least_error_caught, m.narrowest_dtype, m.notes, m.result_digest,
        m.trace)
}  // namespace kg::check

namespace kg::cost {
KG_WIRE(CountedLine, m.where, m.called_at, m.counts)
KG_WIRE(CountedLaunch, m.kernel, m.blocks, m.blocks_run, m.resident_blocks, m.block_waves, m.wave_size,
        m.lines)
KG_WIRE(CountedCall, m.reason, m.config, m.bytes, m.flops, m.unit, m.launches)
}  // namespace kg::cost

namespace kg::config {
KG_WIRE(ShapeKey, m.name, m.kind, m.options)
}

namespace kg::measure {
KG_WIRE(Timing, m.outcome, m.config, m.timer, m.captured, m.time_us, m.spread_pct, m.samples, m.events_us,
        m.cold, m.bytes, m.flops, m.peak_gb_per_s, m.peak_gflop_per_s, m.beats_roofline, m.clock_mhz,
        m.sampling_ms, m.total_ms, m.note)
}

namespace kg::worker {

using Names = std::vector<std::string>;

struct DeviceInfo {
  std::int32_t index = 0;
  std::string name, id, arch, driver;
  std::int32_t wave_size = 0;
  std::uint64_t memory_bytes = 0, cache_bytes = 0;
  bool simulated = false;  ///< It is checked and never timed: the simulator's, or an emulated one.
  bool gpu = false;

  bool emulated() const { return is_emulated_name(arch); }
  /// What a plugin's code and declarations call it: "gfx942" on emu-gfx942.
  std::string code_arch() const { return std::string(plain_arch(arch)); }
};
KG_WIRE(DeviceInfo, m.index, m.name, m.id, m.arch, m.driver, m.wave_size, m.memory_bytes, m.cache_bytes,
        m.simulated, m.gpu)

struct KernelInfo {
  std::uint32_t index = 0;
  std::string op, variant, fingerprint;
  std::string archs, fallback_on;  ///< Patterns, as in kg_kernel.
  std::vector<cases::Leeway> leeway;
  Names declarations;
  std::uint32_t traits = 0;  ///< As in kg_kernel.
};
KG_WIRE(KernelInfo, m.index, m.op, m.variant, m.fingerprint, m.archs, m.fallback_on, m.leeway, m.declarations,
        m.traits)

struct SuiteInfo {
  std::string op, summary;
  std::vector<config::ShapeKey> keys;
  Names libraries;  ///< The path of each one that defines the op, though only the first holds.
};
KG_WIRE(SuiteInfo, m.op, m.summary, m.keys, m.libraries)

struct PluginInfo {
  std::string unusable;  ///< Why it did not load or has no device. In the second case the rest is set.
  std::string backend, compiler, runtime, archs, note, hash;
  std::vector<DeviceInfo> devices;
  std::vector<KernelInfo> kernels;
  std::vector<SuiteInfo> suites;  ///< Its own, the user's and the bundled ones.
  std::vector<KernelInfo> baselines;
  bool broken = false;  ///< It crashed, hung or raised an error as it was loaded.
};
KG_WIRE(PluginInfo, m.unusable, m.backend, m.compiler, m.runtime, m.archs, m.note, m.hash, m.devices,
        m.kernels, m.suites, m.baselines, m.broken)

struct PlannedCase {
  std::string name;
  double cost = 0;
  bool excluded = false;  ///< By the kernel's declarations.
  bool has_zero_size = false;
  Names sizes_above_one;
  std::string listed_at;  ///< The line of a shapes file that asks for it, if any does.
  Names hardships;        ///< See cases/hardships.hpp.
  bool has_ordinary_values = true;
  bool is_kept = false;  ///< A search found it, perhaps in any configuration.
  std::string config;    ///< The one that a searched case is to run in, if not the default.
};
KG_WIRE(PlannedCase, m.name, m.cost, m.excluded, m.has_zero_size, m.sizes_above_one, m.listed_at, m.hardships,
        m.config, m.has_ordinary_values, m.is_kept)

struct ListedShape {
  std::string name, where;
  bool is_required = true;  ///< There is no verdict if the kernel does not take it.
};
KG_WIRE(ListedShape, m.name, m.where, m.is_required)

struct CaseList {
  std::vector<PlannedCase> cases;
  std::vector<PlannedCase> named;  ///< One for each of the request's, under its proper name.
};
KG_WIRE(CaseList, m.cases, m.named)

struct Configs {
  check::CaseOutcome outcome;
  Names configs;  ///< The default first.
};
KG_WIRE(Configs, m.outcome, m.configs)

enum class Verb : std::uint8_t {
  kLoad,
  kOpen,
  kPlan,
  kSupport,
  kCheck,
  kSimplify,
  kConfigs,
  kTime,
  kProbe,
  kFingerprint,
  kVary,
  kCount
};

/// Where the kernels of a Python file run. PyTorch must know that before the file is imported.
struct PythonSetup {
  std::string backend;                     ///< cuda, hip or cpu.
  std::string emulated_device;             ///< Empty for a real one.
  std::string head_tree, own_tree;         ///< As in compile::BuildRequest.
  std::string original_file, edited_file;  ///< Likewise, of a mutant.
};
KG_WIRE(PythonSetup, m.backend, m.emulated_device, m.head_tree, m.own_tree, m.original_file, m.edited_file)

struct LoadRequest {
  static constexpr Verb kVerb = Verb::kLoad;
  using Reply = PluginInfo;
  std::string plugin;
  Names suites;
  bool emulated = false;  ///< If it is a cuda or hip plugin, its kernels run on the emulator's devices.
  PythonSetup python;     ///< Empty unless the plugin is a Python file.
};
KG_WIRE(LoadRequest, m.plugin, m.suites, m.emulated, m.python)

/// Replies with the reason if the device cannot be used.
struct OpenRequest {
  static constexpr Verb kVerb = Verb::kOpen;
  using Reply = std::string;
  std::int32_t device = 0;
};
KG_WIRE(OpenRequest, m.device)

struct PlanRequest {
  static constexpr Verb kVerb = Verb::kPlan;
  using Reply = CaseList;
  std::uint32_t kernel = 0;
  Level level = Level::kQuick;  ///< One to check at, or kTimed.
  bool on_gpu = false;
  std::vector<ListedShape> shapes;
  bool shapes_only = false;
  Names named;
  bool is_simulated = false;
};
KG_WIRE(PlanRequest, m.kernel, m.level, m.on_gpu, m.shapes, m.shapes_only, m.named, m.is_simulated)

/// Replies with the reason if the kernel takes none of the quick cases.
struct SupportRequest {
  static constexpr Verb kVerb = Verb::kSupport;
  using Reply = std::string;
  std::uint32_t kernel = 0;
};
KG_WIRE(SupportRequest, m.kernel)

struct CheckRequest {
  static constexpr Verb kVerb = Verb::kCheck;
  using Reply = check::CaseOutcome;
  std::uint32_t kernel = 0;
  std::string name;
  std::uint64_t seed = 0;
  std::string configs;
  /// Unless it is 0, these stand in for what the kernel declares. The type is one of check::kRoundingTypes.
  std::uint32_t extra_roundings = 0, rounding_type = 0;
  bool is_traced = false;  ///< The outcome is to say which code ran.
  check::Steps steps = check::Steps::kAll;
};
KG_WIRE(CheckRequest, m.kernel, m.name, m.seed, m.configs, m.extra_roundings, m.rounding_type, m.is_traced,
        m.steps)

/// Replies with the fingerprint of the kernel's suite, which is empty if that has none.
struct FingerprintRequest {
  static constexpr Verb kVerb = Verb::kFingerprint;
  using Reply = std::string;
  std::uint32_t kernel = 0;
};
KG_WIRE(FingerprintRequest, m.kernel)

struct SimplifyRequest {
  static constexpr Verb kVerb = Verb::kSimplify;
  using Reply = Names;
  std::uint32_t kernel = 0;
  std::string name;
};
KG_WIRE(SimplifyRequest, m.kernel, m.name)

enum class Variation : std::uint8_t { kHardened, kOtherOptions, kRetuned, kSteered, kRandom, kBlended };

/// Replies with cases near one, of those that the kernel's declarations allow.
struct VaryRequest {
  static constexpr Verb kVerb = Verb::kVary;
  using Reply = std::vector<PlannedCase>;
  std::uint32_t kernel = 0;
  std::string name;
  Variation how = Variation::kHardened;
  std::vector<std::int64_t> constants;     ///< For kSteered, kRandom and kBlended.
  std::vector<cases::SteeringGoal> goals;  ///< For kSteered.
  std::uint64_t key = 0;                   ///< For kRandom.
  std::string donor;                       ///< For kBlended.
};
KG_WIRE(VaryRequest, m.kernel, m.name, m.how, m.constants, m.goals, m.key, m.donor)

struct ConfigsRequest {
  static constexpr Verb kVerb = Verb::kConfigs;
  using Reply = Configs;
  std::uint32_t kernel = 0;
  std::string name;
};
KG_WIRE(ConfigsRequest, m.kernel, m.name)

struct CountRequest {
  static constexpr Verb kVerb = Verb::kCount;
  using Reply = cost::CountedCall;
  std::uint32_t kernel = 0;
  std::string name, config;
};
KG_WIRE(CountRequest, m.kernel, m.name, m.config)

struct TimeRequest {
  static constexpr Verb kVerb = Verb::kTime;
  using Reply = measure::Timing;
  std::uint32_t kernel = 0;
  std::string name, config;
  measure::Timer timer = measure::Timer::kGraph;
  measure::Effort effort = measure::Effort::kFull;
};
KG_WIRE(TimeRequest, m.kernel, m.name, m.config, m.timer, m.effort)

enum class Service : std::uint8_t { kGraphs, kGuards };

/// Tries a service. Graphs pass if they work; guards crash if they do.
struct ProbeRequest {
  static constexpr Verb kVerb = Verb::kProbe;
  using Reply = check::CaseOutcome;
  Service service = Service::kGraphs;
};
KG_WIRE(ProbeRequest, m.service)

/// The first byte of a message from the worker.
enum class Answer : std::uint8_t {
  kReply,
  kError,        ///< An exit code and a message: the command cannot go on.
  kAnnouncement  ///< A configuration and a patience; the answer is still to come.
};

}  // namespace kg::worker
