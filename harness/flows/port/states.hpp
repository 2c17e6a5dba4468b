// From what the compiler said, and from what ran, to each kernel's state on one arch.
#pragma once

#include "flows/kernel_runs.hpp"
#include "flows/port/device_code.hpp"
#include "flows/port/port.hpp"

namespace kg::flows {

class ArchStates {
 public:
  /// `code` has an entry for each of the build's units that was compiled.
  ArchStates(const PortResults& port, const library::SourceIndex& index, const ArchBuild& build,
             const std::map<const PortUnit*, DeviceCode>& code);

  /// Before anything runs, so blocked or compiling.
  PortedKernel state_of(const library::SourceKernel& kernel) const;
  /// Those that the compiler made and that the source does not spell out, as when a macro pastes their names.
  std::vector<PortedKernel> generated_kernels() const;
  /// Whether the source compiled.
  bool compiles(const fs::path& source) const;
  /// Why some sources were not compiled as the project would compile them.
  const std::set<std::string>& own_gaps() const { return own_gaps_; }

 private:
  struct CompiledUnit {
    const PortUnit* unit;
    const DeviceCode* code;
    std::vector<library::LineRemark> errors, rejected;
    std::string gap;  ///< Set if it failed through no fault of the project's.
    std::multimap<std::string, const inspect::ListedKernel*> instances;  ///< By bare name.

    bool compiles() const { return errors.empty() && gap.empty(); }
  };

  CompiledUnit read_unit(const PortUnit& unit, const DeviceCode& code);
  std::vector<const CompiledUnit*> units_with(const fs::path& file) const;
  void block(const std::vector<const CompiledUnit*>& failed, const library::Reach& reach,
             PortedKernel& ported) const;
  void add_flags(const std::vector<const inspect::ListedKernel*>& instances, const library::Reach& reach,
                 PortedKernel& ported) const;
  bool is_amd() const { return backend_of_arch(build_.arch) == Backend::kHip; }

  const PortResults& port_;
  const library::SourceIndex& index_;
  const ArchBuild& build_;
  std::vector<CompiledUnit> units_;
  std::set<std::string> own_gaps_;
};

}  // namespace kg::flows
