#include "compile/targets.hpp"

#include <algorithm>
#include <set>

#include "compile/archs.hpp"
#include "compile/toolchain.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "translate/simulated_archs.hpp"

namespace kg::compile {
namespace {

constexpr const char* kDefaultAmdArch = "gfx942";
constexpr const char* kDefaultRdnaArch = "gfx1100";
constexpr const char* kDefaultCudaArch = "sm_80";

/// Source with a name that starts so may do different things for the two vendors.
constexpr const char* kVendorPrefixes[] = {"__HIP",    "USE_ROCM",      "__gfx",  "__GFX",
                                           "__AMDGCN", "C10_WARP_SIZE", "__CUDA", "KG_REPLACE"};

/// Source can also tell the vendors apart by these, although it then still counts as portable.
constexpr const char* kToolchainPrefixes[] = {
    "__NVCC",         "__AMDGPU",    "__clang", "__has_",    "HIP_VERSION", "ROCM_",  "CUDA_VERSION",
    "CUDART_VERSION", "CUB_VERSION", "NV_IF_",  "TORCH_HIP", "KG_BACKEND",  "KG_SIM", "KG_TARGET"};

template <class T>
bool contains(const std::vector<T>& all, const std::type_identity_t<T>& one) {
  return std::ranges::count(all, one) > 0;
}

const std::vector<Backend>& named_backends(const Project& project, const BuildRequest& request) {
  return request.backends.empty() ? project.config().backends : request.backends;
}

Archs declared_archs(const Project& project, const BuildRequest& request) {
  Archs archs;
  for (const std::string& list : request.archs) archs.add(list, "--arch");
  if (!request.archs.empty()) return archs;
  const config::Config& config = project.config();
  archs.add(join(config.common.archs, " "), config.file.string());
  for (const auto& [backend, own] : config.per_backend) {
    Archs listed;
    listed.add(join(own.archs, " "), config.file.string());
    const Words& misplaced = backend == Backend::kCuda ? listed.hip : listed.cuda;
    if (!misplaced.empty())
      throw bad_input("{}: {} is not an arch for [{}]", config.file.string(), misplaced.front(),
                      to_text(backend));
    archs.add(join(own.archs, " "), config.file.string());
  }
  return archs;
}

/// What the sources of one vendor's branch say about how to simulate them.
struct Survey {
  std::vector<translate::Closure> closures;
  bool hip = false, uses_sdk = false, vendor_specific = false, uses_fp8 = false;
  bool tells_vendors_apart = false;

  Survey(const Project& project, translate::Vendor vendor) {
    const config::Compilation compilation = project.compilation(vendor, true);
    for (const fs::path& source : compilation.sources) {
      const translate::Closure& closure = closures.emplace_back(project.closure(source, compilation));
      const auto mentions = [&](const char* prefix) { return closure.mentions_prefix(prefix); };
      hip = hip || closure.is_hip();
      uses_sdk = uses_sdk || closure.includes("kernelgate/gpu");
      uses_fp8 = uses_fp8 || translate::uses_vendor_fp8(closure);
      vendor_specific = vendor_specific || closure.is_hip() || closure.includes("hip/") ||
                        closure.includes("cuda") || translate::uses_lane_masks(closure) ||
                        std::ranges::any_of(kVendorPrefixes, mentions);
      tells_vendors_apart = tells_vendors_apart || std::ranges::any_of(kVendorPrefixes, mentions) ||
                            std::ranges::any_of(kToolchainPrefixes, mentions);
    }
  }

  std::string answers_about(const std::string& arch) const {
    std::string answers;
    for (const translate::Closure& closure : closures) answers += translate::answers_about(arch, closure);
    return answers;
  }
};

/// One vendor's archs, from the first place that names any.
Words archs_for(translate::Vendor vendor, const Project& project, const BuildRequest& request) {
  const auto list = vendor == translate::Vendor::kAmd ? &Archs::hip : &Archs::cuda;
  Words archs = declared_archs(project, request).*list;
  if (archs.empty()) archs = archs_from_environment().*list;
  return archs.empty() ? archs_of_devices(request.rocm_path).*list : archs;
}

/// Adds a build of `target` for each arch of its wave width that the sources can tell from the earlier ones,
/// or else one for `usual`.
void add_for_each_arch(PluginTarget target, const Survey& survey, Words archs, const std::string& usual,
                       std::vector<PluginTarget>& targets) {
  std::erase_if(archs, [&](const std::string& arch) {
    return translate::wave_size_of(arch) != translate::wave_size_of(usual);
  });
  if (archs.empty()) archs = {usual};
  const std::string first_tag = target.tag;
  std::set<std::string> seen;
  for (const std::string& arch : archs) {
    if (!seen.insert(survey.answers_about(arch)).second) continue;
    target.simulated_arch = arch;
    target.is_further_arch = seen.size() > 1;
    target.tag = target.is_further_arch ? fmt::format("{}_{}", first_tag, arch) : first_tag;
    targets.push_back(target);
  }
}

void add_simulated(const Project& project, const BuildRequest& request, std::vector<PluginTarget>& targets) {
  const Survey nvidia(project, translate::Vendor::kNvidia);
  const Survey amd(project, translate::Vendor::kAmd);
  const bool same = project.compilation(translate::Vendor::kNvidia, true) ==
                    project.compilation(translate::Vendor::kAmd, true);
  const bool has_own_sources = project.compilation(translate::Vendor::kAmd, true).sources !=
                               project.compilation(translate::Vendor::kAmd, false).sources;
  const auto target = [&](translate::Vendor vendor, Words widths, const char* branch, const char* tag) {
    return PluginTarget{.backend = Backend::kSim,
                        .vendor = vendor,
                        .archs = std::move(widths),
                        .declared = contains(named_backends(project, request), Backend::kSim),
                        .branch = branch,
                        .tag = tag,
                        .runs_as_amd_source = !has_own_sources && (vendor == translate::Vendor::kAmd ||
                                                                   (same && !nvidia.tells_vendors_apart))};
  };
  if (same && amd.uses_sdk && !amd.vendor_specific)
    return targets.push_back(target(translate::Vendor::kNvidia, {"wave32", "wave64"}, "", ""));

  if (!nvidia.closures.empty() && !nvidia.hip) {
    const bool asks = !nvidia.answers_about(kDefaultCudaArch).empty();
    add_for_each_arch(target(translate::Vendor::kNvidia, {"wave32"}, "cuda", "cuda"), nvidia,
                      asks ? archs_for(translate::Vendor::kNvidia, project, request) : Words{},
                      kDefaultCudaArch, targets);
  }
  if (amd.closures.empty()) return;
  if (amd.answers_about(kDefaultAmdArch).empty())
    return targets.push_back(target(translate::Vendor::kAmd, {"wave32", "wave64"}, "amd", "amd"));
  const Words archs = archs_for(translate::Vendor::kAmd, project, request);
  // A project that names only wave32 archs must not be held to gfx942's fp8 formats. gfx90a takes them all.
  const char* wide = !archs.empty() && amd.uses_fp8 ? "gfx90a" : kDefaultAmdArch;
  add_for_each_arch(target(translate::Vendor::kAmd, {"wave32"}, "amd", "amd32"), amd, archs, kDefaultRdnaArch,
                    targets);
  add_for_each_arch(target(translate::Vendor::kAmd, {"wave64"}, "amd", "amd64"), amd, archs, wide, targets);
}

/// NVIDIA code carries PTX, which later GPUs take too.
bool runs_on_any(const std::string& arch, const Words& devices) {
  return std::ranges::any_of(devices, [&](const std::string& device) {
    if (arch.ends_with("-generic")) return device.starts_with(arch.substr(0, arch.find('-')));
    if (!arch.starts_with("sm_")) return device == arch;
    const int built = std::stoi(arch.substr(3));
    return arch.ends_with('a') ? built == std::stoi(device.substr(3)) : built <= std::stoi(device.substr(3));
  });
}

/// The archs of the emulated devices that --device names in full.
Words archs_of_named_devices(const BuildRequest& request) {
  Archs archs;
  for (const std::string& word : request.devices) {
    const bool is_pattern = word.find_first_of("*?") != std::string::npos;
    if (is_emulated_name(word) && !is_pattern) archs.add(plain_arch(word), "--device");
  }
  return archs.hip;
}

EmulationDefault emulation_of(const Project& project, const BuildRequest& request) {
  if (request.only_to_time) return EmulationDefault::kNever;
  if (names_emulator(project, request)) return EmulationDefault::kAlways;
  const bool usable = is_wanted(Backend::kEmu, project, request) && fs::exists(emulator_library());
  return usable ? request.emulation : EmulationDefault::kNever;
}

/// The archs that each place names, from the strongest place to the weakest.
struct NamedArchs {
  Archs declared, usual, devices;

  NamedArchs(const Project& project, const BuildRequest& request)
      : declared(declared_archs(project, request)),
        usual(archs_from_environment()),
        devices(archs_of_devices(request.rocm_path)) {}
};

/// With no arch if nothing names one for this vendor.
PluginTarget gpu_target(translate::Vendor vendor, const NamedArchs& named, const Project& project,
                        const BuildRequest& request) {
  const bool amd = vendor == translate::Vendor::kAmd;
  const auto list = amd ? &Archs::hip : &Archs::cuda;
  PluginTarget target{
      .backend = amd ? Backend::kHip : Backend::kCuda, .vendor = vendor, .archs = named.declared.*list};
  target.declared = contains(named_backends(project, request), *target.backend) || !target.archs.empty();
  if (target.archs.empty() && (target.declared || request.archs.empty()))
    target.archs = (named.usual.*list).empty() ? named.devices.*list : named.usual.*list;
  return target;
}

void add_gpu_target(PluginTarget target, const Words& devices, std::vector<PluginTarget>& targets) {
  if (target.archs.empty() && target.declared) {
    const bool amd = target.vendor == translate::Vendor::kAmd;
    throw bad_input("there is no {} GPU here to take an arch from; give one, as in --arch {}",
                    amd ? "AMD" : "NVIDIA", amd ? kDefaultAmdArch : "sm_90");
  }
  for (const std::string& arch : target.archs) {
    if (!runs_on_any(arch, devices)) target.absent.push_back(arch);
  }
  if (!target.archs.empty()) targets.push_back(std::move(target));
}

/// The archs to build for where the project names none for AMD.
Words guessed_amd_archs(const NamedArchs& named, const Project& project, const BuildRequest& request) {
  if (request.only_to_time || !named.declared.hip.empty() || !named.usual.hip.empty()) return {};
  const EmulationDefault emulation = emulation_of(project, request);
  const bool by_default = emulation == EmulationDefault::kAlways ||
                          (emulation == EmulationDefault::kWithoutCard && named.devices.empty());
  if (names_emulator(project, request) || (by_default && named.declared.empty()))
    return default_emulated_archs();
  if (!named.declared.empty() || !named.usual.empty() || !named.devices.empty()) return {};
  return contains(named_backends(project, request), Backend::kHip) ? Words{} : Words{kDefaultAmdArch};
}

/// One build serves the card and the emulator, unless the emulator's archs are only a guess.
void add_amd_targets(const NamedArchs& named, const Project& project, const BuildRequest& request,
                     std::vector<PluginTarget>& targets) {
  PluginTarget own = gpu_target(translate::Vendor::kAmd, named, project, request);
  const bool card_is_wanted = is_wanted(Backend::kHip, project, request);
  if (!card_is_wanted && named.declared.hip.empty()) own.archs = named.usual.hip;
  own.declared = own.declared || names_emulator(project, request);

  const Words asked = request.archs.empty() ? archs_of_named_devices(request) : Words{};
  if (!asked.empty() && std::ranges::all_of(request.devices, is_emulated_name)) own.archs.clear();
  for (const std::string& arch : asked) {
    if (!contains(own.archs, arch)) own.archs.push_back(arch);
  }

  const Words guess = asked.empty() ? guessed_amd_archs(named, project, request) : Words{};
  const bool has_own = guess.empty() || !own.archs.empty();
  const std::size_t first = targets.size();
  if (has_own) add_gpu_target(own, named.devices.hip, targets);
  if (!guess.empty()) {
    own.archs = guess;
    own.guessed = true;
    own.tag = has_own ? to_text(Backend::kEmu) : "";
    add_gpu_target(own, {}, targets);
  }
  for (std::size_t i = has_own && !guess.empty() ? first + 1 : first; i < targets.size(); ++i)
    choose_emulated_archs(project, request, targets[i]);
}

void add_gpus(const Project& project, const BuildRequest& request, std::vector<PluginTarget>& targets) {
  const auto has_sources = [&](translate::Vendor vendor) {
    return !project.compilation(vendor, false).sources.empty();
  };
  const bool amd = is_wanted(Backend::kHip, project, request) ||
                   emulation_of(project, request) != EmulationDefault::kNever;
  const bool nvidia = is_wanted(Backend::kCuda, project, request);
  if (!amd && !nvidia) return;
  const NamedArchs named(project, request);
  if (amd && has_sources(translate::Vendor::kAmd)) add_amd_targets(named, project, request, targets);
  if (nvidia && has_sources(translate::Vendor::kNvidia))
    add_gpu_target(gpu_target(translate::Vendor::kNvidia, named, project, request), named.devices.cuda,
                   targets);
}

}  // namespace

std::string PluginTarget::title() const {
  if (branch.empty()) return backend_name();
  return fmt::format("{} ({} branch{})", backend_name(), branch == "amd" ? "AMD" : "CUDA",
                     is_further_arch ? " for " + simulated_arch : "");
}

std::string PluginTarget::variant_suffix() const {
  return is_further_arch ? simulated_arch + "@" + branch : branch;
}

bool is_wanted(Backend backend, const Project& project, const BuildRequest& request) {
  const std::vector<Backend>& named = named_backends(project, request);
  return named.empty() || contains(named, backend);
}

bool names_emulator(const Project& project, const BuildRequest& request) {
  return contains(named_backends(project, request), Backend::kEmu) ||
         std::ranges::any_of(request.devices, is_emulated_name);
}

void choose_emulated_archs(const Project& project, const BuildRequest& request, PluginTarget& target) {
  const bool only_emulated =
      !request.devices.empty() && std::ranges::all_of(request.devices, is_emulated_name);
  if (only_emulated || !is_wanted(Backend::kHip, project, request)) target.absent = target.archs;
  const EmulationDefault emulation = emulation_of(project, request);
  if (emulation != EmulationDefault::kNever)
    target.emulated = emulation == EmulationDefault::kAlways ? target.archs : target.absent;
}

std::vector<PluginTarget> choose_targets(const Project& project, const BuildRequest& request) {
  declared_archs(project, request);  // A misspelt arch is an error even where it is not needed.
  const auto wanted = [&](Backend backend) { return is_wanted(backend, project, request); };
  const std::vector<Backend>& named = named_backends(project, request);

  // The slowest to compile come first.
  std::vector<PluginTarget> targets;
  add_gpus(project, request, targets);
  if (wanted(Backend::kSim) && !request.only_to_time) add_simulated(project, request, targets);
  if (wanted(Backend::kCpu) && !project.compilation(translate::Vendor::kNone, false).sources.empty()) {
    targets.push_back({.backend = Backend::kCpu, .declared = contains(named, Backend::kCpu)});
  }
  return targets;
}

}  // namespace kg::compile
