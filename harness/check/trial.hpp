// The calls of one case in one configuration, each under other conditions.
#pragma once

#include <map>
#include <set>

#include "check/host_data.hpp"
#include "check/outcome.hpp"

namespace kg::check {

/// What the trials of one case share: its data, and a result that is known to be right.
struct Subject {
  const Context& context;
  Arenas& arenas;
  const loader::Kernel& kernel;
  const cases::Problem& problem;
  std::uint64_t seed;

  Packed inputs;
  std::shared_ptr<const Packed> right;  ///< The last result on those inputs.
  Verified verified;                    ///< Of `right`; its bound covers every result so far.
};

/// Each call throws Stop or loader::CallError if the kernel fails it.
class Trial {
 public:
  Trial(Subject& subject, const TunableValues& config);

  /// Buffers against one edge of their mappings, with poison in the outputs and the workspace.
  void call(Edge edge, Poison poison);
  /// New data in the same buffers and the workspace as it was left, written late on the given stream.
  void call_with_new_data();
  /// The first data again, through a graph if the kernel declares that, and compared bit for bit if it
  /// declares determinism.
  void call_again();
  /// After `call`: its data again, with NaN in what the op ignores of each input in turn.
  void call_with_ignored_poisoned();

  /// As `call`, for a case too large for the host: the device makes the data, and a sample is verified.
  void call_sampled(Edge edge, Poison poison);
  /// As `call`, with data in only those rows of the huge pools that the op uses.
  void call_on_used_rows();

  const std::set<std::string>& notes() const { return launcher_.notes(); }

 private:
  using Checksums = std::map<std::size_t, std::uint64_t>;  ///< By buffer.

  std::uint64_t checksum(std::size_t buffer) const;
  Checksums checksums(const std::vector<bool>& of_buffers) const;
  const cases::Buffer* first_changed(const Checksums& before) const;
  void place(Edge edge, Poison poison);
  void upload(const std::vector<Bytes>& images, bool only_written = false) const;
  void restore_first_data();
  void watch();
  void repeat(const loader::Graph& graph);
  Packed collect(const std::vector<Bytes>& images) const;
  void check_workspace_slack() const;
  void verify_first_data(Packed collected, Poison poison);
  void verify_new_data(const Packed& inputs, const std::vector<Bytes>& images,
                       const std::function<void()>& work);
  /// The wrong result, if any, of a call enqueued behind the copies of its data. Those of the buffers in
  /// `late` are still under way for a kernel that starts early.
  std::optional<CaseOutcome> wrong_while_pending(const Packed& inputs, const std::vector<Bytes>& images,
                                                 const std::set<std::size_t>& late);

  Subject& subject_;
  const loader::Device& device_;
  const cases::Problem& problem_;
  Launcher launcher_;
  std::vector<Region> regions_;
  Region workspace_;
  std::vector<Bytes> images_;      ///< Of the last `call`.
  bool has_first_inputs_ = false;  ///< The buffers that the kernel only reads still hold them.
  Poison poison_ = Poison::kNaN;
  std::uint64_t calls_ = 0;
};

}  // namespace kg::check
