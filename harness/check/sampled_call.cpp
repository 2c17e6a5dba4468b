#include "check/sampled_call.hpp"

namespace kg::check {
namespace {

/// A smaller buffer is filled whole before the call.
constexpr std::int64_t kLeastLazyBytes = 4 << 20;
constexpr std::int64_t kMostWorkspaceBytes = 256 << 20;

}  // namespace

Stop cannot_sample(const std::string& why) {
  return not_run(Status::kSkipped, "too big to run whole: " + why);
}

SampledRun run_sampled_call(Subject& subject, const TunableValues& config,
                            const std::function<void()>& before_launch) {
  const cases::Problem& problem = subject.problem;
  const loader::Device& device = subject.context.device;
  const kg_sampling_services& sampling = *device.extension<kg_sampling_services>(KG_SAMPLING_SERVICES);
  Launcher launcher(subject.context, subject.kernel, problem, config);
  launcher.prepare();
  if (launcher.workspace_bytes() > kMostWorkspaceBytes) throw cannot_sample("its workspace is too large");
  std::vector<cases::Buffer> buffers = problem.buffers;
  buffers.push_back({"the workspace", cases::round_up(launcher.workspace_bytes(), 2), 256});
  Addresses addresses = starts(subject.arenas.place(subject.kernel, buffers, Edge::kEnd));
  char* const workspace = launcher.workspace_bytes() > 0 ? addresses.back() : nullptr;
  addresses.pop_back();
  if (workspace != nullptr) device.fill_words(workspace, buffers.back().bytes, poison_word(Poison::kNaN));
  device.synchronize();
  launcher.bind(addresses, workspace);

  LazyTensors tensors(problem, addresses, subject.seed);
  for (std::size_t b = 0; b < addresses.size(); ++b) {
    if (problem.buffers[b].bytes < kLeastLazyBytes) tensors.provide_buffer(b);
  }
  launcher.watch(subject.seed);
  sampling.sample_next_call(LazyTensors::provide, &tensors);
  before_launch();
  std::exception_ptr failure;
  try {
    launcher.run([&] { launcher.launch(); });
  } catch (const loader::CallError& error) {
    // Its own outputs are as large as the case's, and this device may have no room for them.
    const bool has_own_memory = subject.kernel.table.deliver != nullptr && error.status() == KG_ERROR;
    failure =
        has_own_memory ? std::make_exception_ptr(cannot_sample(error.what())) : std::current_exception();
  } catch (...) {
    failure = std::current_exception();
  }
  const kg_block_sample sample = sampling.end_sample(LazyTensors::note_written, &tensors);
  tensors.rethrow();
  if (failure) std::rethrow_exception(failure);
  return {std::move(addresses), std::move(tensors), sample};
}

}  // namespace kg::check
