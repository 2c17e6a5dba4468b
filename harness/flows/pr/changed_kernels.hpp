// Which kernels a pull request changes, and what became of each.
#pragma once

#include "flows/kernel_runs.hpp"
#include "flows/pr/revision.hpp"
#include "flows/pr/version.hpp"
#include "gate/outcome.hpp"

namespace kg::flows {

/// The `op` of an exemption for a changed kernel that nothing runs. Its `case` is the kernel, and its
/// `variant` the file.
inline constexpr const char* kKernelOp = "(kernel)";

class ChangedKernels {
 public:
  /// `project` is a folder of the working tree, or one source in it.
  ChangedKernels(const Revision& revision, const fs::path& project, const ProjectVersion& base,
                 const ProjectVersion& head);

  const library::SourceIndex& base_index() const { return base_; }
  const library::SourceIndex& head_index() const { return head_; }

  /// The bound kernels, as "OP/VARIANT", that nothing in the change can affect. It never has all that are
  /// bound.
  std::set<std::string> identical_bindings() const;

  /// Gives each kernel of the head its verdict, and annotates the lines.
  void judge(const std::vector<KernelRun>& runs, const std::vector<config::Exemption>& exemptions,
             gate::Comparison& outcome) const;

 private:
  /// Empty unless the kernel's source fails to compile for some arch.
  std::string why_blocked(const library::SourceKernel& kernel) const;
  gate::KernelVerdict verdict_on(std::size_t kernel, const std::vector<KernelRun>& runs,
                                 const std::set<std::uint64_t>& base_digests) const;
  void annotate(const std::string& place, gate::Annotation annotation, gate::Comparison& outcome) const;
  void annotate_results(gate::Comparison& outcome) const;
  std::string from_top(const fs::path& file) const { return fs::relative(file, revision_.repository); }

  const Revision& revision_;
  const ProjectVersion& head_version_;
  library::SourceIndex base_, head_;
};

}  // namespace kg::flows
