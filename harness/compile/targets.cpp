#include "compile/targets.hpp"

#include <algorithm>
#include <set>

#include "compile/archs.hpp"
#include "compile/gpu_targets.hpp"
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
  Words archs = declared_archs(project.config(), request).*list;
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
  const auto same_source_as = [&](translate::Vendor vendor) {
    std::vector<Backend> backends;
    const bool serves_both = same && !nvidia.tells_vendors_apart;
    for (const translate::Vendor own : {translate::Vendor::kAmd, translate::Vendor::kNvidia}) {
      const bool has_own_sources =
          project.compilation(own, true).sources != project.compilation(own, false).sources;
      // The AMD branch is there to try 64 lanes and AMD's rules, which no NVIDIA device has.
      if (!has_own_sources && (vendor == own || (serves_both && own == translate::Vendor::kAmd)))
        backends.push_back(backend_of(own));
    }
    return backends;
  };
  const auto target = [&](translate::Vendor vendor, Words widths, const char* branch, const char* tag) {
    return PluginTarget{.backend = Backend::kSim,
                        .vendor = vendor,
                        .archs = std::move(widths),
                        .declared = contains(named_backends(project.config(), request), Backend::kSim),
                        .branch = branch,
                        .tag = tag,
                        .same_source_as = same_source_as(vendor)};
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

}  // namespace

std::string PluginTarget::title() const {
  if (branch.empty()) return backend_name();
  return fmt::format("{} ({} branch{})", backend_name(), branch == "amd" ? "AMD" : "CUDA",
                     is_further_arch ? " for " + simulated_arch : "");
}

std::string PluginTarget::variant_suffix() const {
  return is_further_arch ? simulated_arch + "@" + branch : branch;
}

std::vector<PluginTarget> choose_targets(const Project& project, const BuildRequest& request) {
  declared_archs(project.config(), request);  // A misspelt arch is an error even where it is not needed.
  const std::vector<Backend>& named = named_backends(project.config(), request);
  const auto wanted = [&](Backend backend) {
    return names_only_emulated_devices(request) ? contains(request.backends, backend)
                                                : is_wanted(backend, project, request);
  };

  // The slowest to compile come first.
  std::vector<PluginTarget> targets;
  add_gpu_targets(project, request, targets);
  if (wanted(Backend::kSim) && !request.only_to_time) add_simulated(project, request, targets);
  if (wanted(Backend::kCpu) && !project.compilation(translate::Vendor::kNone, false).sources.empty()) {
    targets.push_back({.backend = Backend::kCpu, .declared = contains(named, Backend::kCpu)});
  }
  return targets;
}

}  // namespace kg::compile
