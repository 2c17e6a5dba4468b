#include "compile/gpu_targets.hpp"

#include <algorithm>

#include "compile/toolchain.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kg::compile {
namespace {

bool names_backend(Backend backend, const Project& project, const BuildRequest& request) {
  return std::ranges::count(named_backends(project.config(), request), backend) > 0;
}

EmulationDefault emulation_of(const Project& project, const BuildRequest& request) {
  if (request.only_to_time) return EmulationDefault::kNever;
  if (names_emulator(project, request)) return EmulationDefault::kAlways;
  const bool usable = is_wanted(Backend::kEmu, project, request) && fs::exists(emulator_library());
  return usable ? request.emulation : EmulationDefault::kNever;
}

/// The archs that each place names, from the strongest place to the weakest.
struct NamedArchs {
  Archs emulated, declared, usual, devices;

  NamedArchs(const Project& project, const BuildRequest& request)
      : declared(declared_archs(project.config(), request)),
        usual(archs_from_environment()),
        devices(archs_of_devices(request.rocm_path)) {
    for (const std::string& word : request.devices) {
      const bool is_pattern = word.find_first_of("*?") != std::string::npos;
      if (is_emulated_name(word) && !is_pattern) emulated.add(plain_arch(word), "--device");
    }
  }
};

/// Chooses the targets of one vendor.
class VendorTargets {
 public:
  VendorTargets(translate::Vendor vendor, const NamedArchs& named, const Project& project,
                const BuildRequest& request)
      : vendor_(vendor), backend_(backend_of(vendor)), named_(named), project_(project), request_(request) {}

  /// One build serves the card and the emulator, unless the emulator's archs are only a guess.
  void add_to(std::vector<PluginTarget>& targets) const {
    if (project_.compilation(vendor_, false).sources.empty() || is_left_out_by_devices()) return;
    PluginTarget own = own_target();
    const Words guess = guessed_archs();
    const bool has_own = guess.empty() || !own.archs.empty();
    if (has_own) add(own, archs_in(named_.devices), guess.empty(), targets);
    if (guess.empty()) return;
    own.archs = guess;
    own.guessed = true;
    own.tag = has_own ? to_text(Backend::kEmu) : "";
    add(own, {}, true, targets);
  }

 private:
  bool is_amd() const { return backend_ == Backend::kHip; }
  const Words& archs_in(const Archs& archs) const { return archs.of(backend_); }

  /// --device names only emulated devices of the other vendor.
  bool is_left_out_by_devices() const {
    const auto is_other = [&](const std::string& word) {
      return word.starts_with(is_amd() ? "emu-sm_" : "emu-gfx");
    };
    return !request_.devices.empty() && std::ranges::all_of(request_.devices, is_other);
  }

  /// With no arch if nothing names one for this vendor.
  PluginTarget own_target() const {
    PluginTarget target{.backend = backend_, .vendor = vendor_, .archs = archs_in(named_.declared)};
    target.declared = names_backend(backend_, project_, request_) || !target.archs.empty();
    const bool card_is_wanted = is_wanted(backend_, project_, request_);
    if (target.archs.empty() && (target.declared || request_.archs.empty()))
      target.archs =
          archs_in(archs_in(named_.usual).empty() && card_is_wanted ? named_.devices : named_.usual);

    const Words asked = request_.archs.empty() ? archs_in(named_.emulated) : Words{};
    Words archs = !asked.empty() && names_only_emulated_devices(request_) ? Words{} : target.archs;
    for (const std::string& device : asked) {
      // A project that is built for sm_90a must be so for emu-sm_90 too.
      const auto own = std::ranges::find(target.archs, device, arch_of_device_for);
      const std::string& arch = own != target.archs.end() ? *own : device;
      if (std::ranges::count(archs, arch) == 0) archs.push_back(arch);
    }
    target.archs = archs;
    // The emulator as such is asked to run AMD's code, and NVIDIA's too where there is a compiler for it.
    target.declared = target.declared || !asked.empty() ||
                      (is_amd() && names_emulator(project_, request_) && !has_only_other_archs());
    return target;
  }

  bool has_only_other_archs() const { return !request_.archs.empty() && archs_in(named_.declared).empty(); }

  /// The archs to build for where nothing names one of this vendor's.
  Words guessed_archs() const {
    const bool has_any = !archs_in(named_.declared).empty() || !archs_in(named_.usual).empty() ||
                         !archs_in(named_.emulated).empty();
    if (request_.only_to_time || has_any || has_only_other_archs()) return {};
    const EmulationDefault emulation = emulation_of(project_, request_);
    const bool by_default =
        named_.declared.empty() && (emulation == EmulationDefault::kAlways ||
                                    (emulation == EmulationDefault::kWithoutCard && named_.devices.empty()));
    if (!is_amd()) {
      const bool has_card = !named_.devices.cuda.empty() && !names_emulator(project_, request_);
      return by_default && !has_card && !has_hip_source() ? default_emulated_archs(backend_) : Words{};
    }
    if (names_emulator(project_, request_) || by_default) return default_emulated_archs(backend_);
    if (!named_.declared.empty() || !named_.usual.empty() || !named_.devices.empty()) return {};
    return names_backend(backend_, project_, request_) ? Words{} : Words{"gfx942"};
  }

  bool has_hip_source() const {
    const config::Compilation compilation = project_.compilation(vendor_, false);
    return std::ranges::any_of(compilation.sources, [&](const fs::path& source) {
      return project_.closure(source, compilation).is_hip();
    });
  }

  void add(PluginTarget target, const Words& devices, bool may_be_emulated,
           std::vector<PluginTarget>& targets) const {
    if (target.archs.empty() && target.declared) {
      throw bad_input("there is no {} GPU here to take an arch from; give one, as in --arch {}",
                      is_amd() ? "AMD" : "NVIDIA", default_emulated_archs(backend_).front());
    }
    if (target.archs.empty()) return;
    for (const std::string& arch : target.archs) {
      if (std::ranges::none_of(devices,
                               [&](const std::string& device) { return code_runs_on(arch, device); }))
        target.absent.push_back(arch);
    }
    if (may_be_emulated) choose_emulated_archs(project_, request_, target);
    targets.push_back(std::move(target));
  }

  translate::Vendor vendor_;
  Backend backend_;
  const NamedArchs& named_;
  const Project& project_;
  const BuildRequest& request_;
};

}  // namespace

const std::vector<Backend>& named_backends(const config::Config& config, const BuildRequest& request) {
  return request.backends.empty() ? config.backends : request.backends;
}

Archs declared_archs(const config::Config& config, const BuildRequest& request) {
  Archs archs;
  for (const std::string& list : request.archs) archs.add(list, "--arch");
  if (!request.archs.empty()) return archs;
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

bool is_wanted(Backend backend, const Project& project, const BuildRequest& request) {
  return named_backends(project.config(), request).empty() || names_backend(backend, project, request);
}

bool names_only_emulated_devices(const BuildRequest& request) {
  return !request.devices.empty() && std::ranges::all_of(request.devices, is_emulated_name);
}

bool names_emulator(const Project& project, const BuildRequest& request) {
  return names_backend(Backend::kEmu, project, request) ||
         std::ranges::any_of(request.devices, is_emulated_name);
}

void choose_emulated_archs(const Project& project, const BuildRequest& request, PluginTarget& target) {
  if (names_only_emulated_devices(request) ||
      !is_wanted(target.backend.value_or(Backend::kHip), project, request))
    target.absent = target.archs;
  const EmulationDefault emulation = emulation_of(project, request);
  // An NVIDIA card needs the emulator only to explain a failure, unless it is asked for.
  const bool beside_card = emulation == EmulationDefault::kAlways &&
                           (target.backend == Backend::kHip || names_emulator(project, request));
  if (emulation != EmulationDefault::kNever) target.emulated = beside_card ? target.archs : target.absent;
}

void add_gpu_targets(const Project& project, const BuildRequest& request,
                     std::vector<PluginTarget>& targets) {
  std::vector vendors = {translate::Vendor::kAmd, translate::Vendor::kNvidia};
  std::erase_if(vendors, [&](translate::Vendor vendor) {
    return !is_wanted(backend_of(vendor), project, request) &&
           emulation_of(project, request) == EmulationDefault::kNever;
  });
  if (vendors.empty()) return;
  const NamedArchs named(project, request);
  for (const translate::Vendor vendor : vendors)
    VendorTargets(vendor, named, project, request).add_to(targets);
}

}  // namespace kg::compile
