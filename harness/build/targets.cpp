#include "build/targets.hpp"

#include <algorithm>

#include "build/archs.hpp"
#include "build/toolchain.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kg::build {
namespace {

constexpr const char* kDefaultAmdArch = "gfx942";

bool contains(const Words& words, const std::string& word) { return std::ranges::count(words, word) > 0; }

const Words& named_backends(const Project& project, const Request& request) {
  return request.backends.empty() ? project.config().backends : request.backends;
}

Archs declared_archs(const Project& project, const Request& request) {
  Archs archs;
  for (const std::string& list : request.archs) archs.add(list, "--arch");
  if (!request.archs.empty()) return archs;
  const config::Config& config = project.config();
  archs.add(join(config.common.archs, " "), config.file.string());
  for (const auto& [backend, own] : config.per_backend) {
    Archs listed;
    listed.add(join(own.archs, " "), config.file.string());
    const Words& misplaced = backend == "cuda" ? listed.hip : listed.cuda;
    if (!misplaced.empty())
      throw bad_input("{}: {} is not an arch for [{}]", config.file.string(), misplaced.front(), backend);
    archs.add(join(own.archs, " "), config.file.string());
  }
  return archs;
}

/// What the sources of one vendor's branch say about how to simulate them.
struct Survey {
  bool any = false, hip = false, uses_sdk = false, vendor_specific = false, wave_is_constant = false;

  Survey(const Project& project, Vendor vendor) {
    const config::Compilation compilation = project.compilation(vendor, true);
    for (const fs::path& source : compilation.sources) {
      const Closure closure = project.closure(source, compilation);
      const bool branches = closure.is_hip() || closure.mentions_prefix("__HIP") ||
                            closure.mentions("USE_ROCM") || closure.includes("hip/");
      const bool by_arch = closure.mentions_prefix("__gfx") || closure.mentions_prefix("__GFX") ||
                           closure.mentions_prefix("__AMDGCN_WAVE") || closure.mentions("C10_WARP_SIZE");
      any = true;
      hip = hip || closure.is_hip();
      uses_sdk = uses_sdk || closure.includes("kernelgate/gpu");
      vendor_specific = vendor_specific || branches || by_arch || closure.mentions_prefix("__CUDA") ||
                        closure.mentions("KG_REPLACE") || uses_lane_masks(closure) ||
                        closure.includes("cuda");
      // Before ROCm 7, warpSize could size an array.
      wave_is_constant = wave_is_constant || by_arch || (branches && closure.mentions("warpSize"));
    }
  }
};

void add_simulated(const Project& project, bool declared, std::vector<Target>& targets) {
  const Survey nvidia(project, Vendor::kNvidia);
  const Survey amd(project, Vendor::kAmd);
  const auto add = [&](Vendor vendor, Words archs, const char* branch, const char* tag) {
    targets.push_back({.backend = "sim",
                       .vendor = vendor,
                       .archs = std::move(archs),
                       .declared = declared,
                       .branch = branch,
                       .tag = tag});
  };
  const bool same = project.compilation(Vendor::kNvidia, true) == project.compilation(Vendor::kAmd, true);
  if (same && amd.uses_sdk && !amd.vendor_specific) return add(Vendor::kNvidia, {"wave32", "wave64"}, "", "");
  if (nvidia.any && !nvidia.hip) add(Vendor::kNvidia, {"wave32"}, "cuda", "cuda");
  if (!amd.any) return;
  if (!amd.wave_is_constant) return add(Vendor::kAmd, {"wave32", "wave64"}, "amd", "amd");
  add(Vendor::kAmd, {"wave32"}, "amd", "amd32");
  add(Vendor::kAmd, {"wave64"}, "amd", "amd64");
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

void add_gpus(const Project& project, const Request& request, std::vector<Target>& targets) {
  const Words& named = named_backends(project, request);
  const Archs declared = declared_archs(project, request);
  const Archs usual = archs_from_environment();
  const Archs devices = archs_of_devices(given_rocm_root(request.rocm_path));
  for (const Vendor vendor : {Vendor::kAmd, Vendor::kNvidia}) {
    Target target{.backend = vendor == Vendor::kAmd ? "hip" : "cuda", .vendor = vendor};
    const auto list = vendor == Vendor::kAmd ? &Archs::hip : &Archs::cuda;
    if (!is_wanted(target.backend, project, request) || project.compilation(vendor, false).sources.empty())
      continue;
    target.archs = declared.*list;
    target.declared = contains(named, target.backend) || !target.archs.empty();
    if (target.archs.empty() && !target.declared && !request.archs.empty()) continue;
    if (target.archs.empty()) target.archs = (usual.*list).empty() ? devices.*list : usual.*list;
    if (target.archs.empty() && target.declared) {
      throw bad_input("there is no {} GPU here to take an arch from; give one, as in --arch {}",
                      vendor == Vendor::kAmd ? "AMD" : "NVIDIA",
                      vendor == Vendor::kAmd ? kDefaultAmdArch : "sm_90");
    }
    target.guessed = vendor == Vendor::kAmd && !request.only_to_time && declared.empty() && usual.empty() &&
                     devices.empty();
    if (target.guessed) target.archs = {kDefaultAmdArch};
    for (const std::string& arch : target.archs) {
      if (!runs_on_any(arch, devices.*list)) target.absent.push_back(arch);
    }
    if (!target.archs.empty()) targets.push_back(target);
  }
}

}  // namespace

std::string Target::title() const {
  return branch.empty() ? backend : fmt::format("{} ({} branch)", backend, branch == "amd" ? "AMD" : "CUDA");
}

bool is_wanted(const std::string& backend, const Project& project, const Request& request) {
  const Words& named = named_backends(project, request);
  return named.empty() || contains(named, backend);
}

std::vector<Target> choose_targets(const Project& project, const Request& request) {
  const Words backends = {"cuda", "hip", "sim", "cpu"};
  for (const std::string& backend : request.backends) {
    if (!contains(backends, backend)) {
      throw bad_input("'{}' is not a backend: cuda, hip, sim or cpu{}", printable(backend),
                      suggestion(backend, backends));
    }
  }
  declared_archs(project, request);  // A misspelt arch is an error even where it is not needed.
  const auto wanted = [&](const char* backend) { return is_wanted(backend, project, request); };
  const Words& named = named_backends(project, request);

  // The slowest to compile come first.
  std::vector<Target> targets;
  if (wanted("cuda") || wanted("hip")) add_gpus(project, request, targets);
  if (wanted("sim") && !request.only_to_time) add_simulated(project, contains(named, "sim"), targets);
  if (wanted("cpu") && !project.compilation(Vendor::kNone, false).sources.empty()) {
    targets.push_back({.backend = "cpu", .declared = contains(named, "cpu")});
  }
  return targets;
}

}  // namespace kg::build
