// Modules of PTX, as the shared functions use them.
#include <cstring>

#include "device/text.hpp"
#include "emu/api/api.hpp"
#include "emu/ptx/dispatch.hpp"
#include "emu/ptx/load.hpp"

namespace kg::api {
namespace {

/// The last launch that was enqueued. The next may overlap it if nothing comes between them.
struct LastLaunch {
  void* stream = nullptr;
  std::uint64_t operations = 0;  ///< The streams' count once it is enqueued.
  std::shared_ptr<ptx::LaunchOutcome> outcome;
};

/// Notes the operation that is about to be enqueued, and returns the launch directly before it in its stream,
/// if any.
std::shared_ptr<ptx::LaunchOutcome> follow_last_launch(void* stream,
                                                       std::shared_ptr<ptx::LaunchOutcome> outcome) {
  static auto* const last = new LastLaunch;
  const LastLaunch before = std::exchange(
      *last, {queues().resolve(stream), open_device().streams.operations() + 1, std::move(outcome)});
  return before.stream == last->stream && before.operations + 1 == last->operations ? before.outcome
                                                                                    : nullptr;
}

class PtxKernel final : public LoadedKernel {
 public:
  PtxKernel(std::shared_ptr<ptx::Module> module, const ptx::Kernel& kernel)
      : module_(std::move(module)), kernel_(kernel) {}

  FunctionAttributes attributes() const override {
    const int version = static_cast<int>(module_->arch.number);
    return {.binaryVersion = version,
            .constSizeBytes = kernel_.constant_bytes,
            .localSizeBytes = kernel_.routines.front().frame_bytes,
            .maxDynamicSharedSizeBytes = most_dynamic_shared_,
            .maxThreadsPerBlock = static_cast<int>(ptx::most_threads(kernel_)),
            .numRegs = static_cast<int>(ptx::registers_of(kernel_)),
            .preferredShmemCarveout = -1,
            .ptxVersion = static_cast<int>(module_->target_number),
            .sharedSizeBytes = kernel_.static_shared_bytes};
  }

  void set_attribute(FunctionAttribute attribute, int value) override {
    if (attribute == FunctionAttribute::MaxDynamicSharedSizeBytes) most_dynamic_shared_ = value;
    if (attribute == FunctionAttribute::NonPortableClusterSizeAllowed) allows_large_clusters_ = value != 0;
    if (attribute >= FunctionAttribute::RequiredClusterWidth &&
        attribute <= FunctionAttribute::RequiredClusterDepth)
      session().unsupported("a size of cluster that is set as an attribute of the kernel");
  }

  int blocks_per_processor(int threads, std::size_t dynamic_shared) const override {
    if (dynamic_shared > static_cast<std::size_t>(most_dynamic_shared_)) return 0;
    return static_cast<int>(ptx::resident_blocks(kernel_, threads, dynamic_shared));
  }

  std::vector<std::pair<std::size_t, std::size_t>> arguments() const override {
    std::vector<std::pair<std::size_t, std::size_t>> all;
    all.reserve(kernel_.parameter_offsets.size());
    for (const ptx::Declaration& parameter : kernel_.function.parameters)
      all.emplace_back(kernel_.parameter_offsets[all.size()], parameter.bytes());
    return all;
  }

  device::Work prepare(const LaunchRequest& request, std::string_view packed,
                       const device::Trace& caller) override {
    ptx::Dispatch dispatch = dispatch_for(request, caller);
    copy_arguments(request, packed, dispatch);
    const auto outcome = std::make_shared<ptx::LaunchOutcome>();
    const auto before = follow_last_launch(request.stream, outcome);
    return [dispatch, earlier = request.may_overlap ? before : nullptr, outcome,
            keeps_loaded = module_](device::WatchedCall& watch) {
      ptx::Dispatch running = dispatch;
      if (earlier != nullptr) running.overlapped = *earlier;
      *outcome = ptx::run(open_device(), running, watch);
    };
  }

 private:
  ptx::Dispatch dispatch_for(const LaunchRequest& request, const device::Trace& caller) const {
    const auto set = [](std::uint32_t (&to)[3], Dim3 from) {
      std::ranges::copy(std::array{from.x, from.y, from.z}, to);
    };
    ptx::Dispatch dispatch{};
    set(dispatch.grid, request.grid);
    set(dispatch.block, request.block);
    set(dispatch.cluster, request.cluster.value_or(Dim3{1, 1, 1}));
    dispatch.shared_bytes = request.shared_bytes;
    dispatch.shared_limit = most_dynamic_shared_;
    dispatch.caller = caller;
    dispatch.code = &kernel_;
    dispatch.is_cooperative = request.cooperative;
    dispatch.has_explicit_clusters = request.cluster.has_value();
    ptx::validate(dispatch, allows_large_clusters_);
    return dispatch;
  }

  void copy_arguments(const LaunchRequest& request, std::string_view packed, ptx::Dispatch& dispatch) const {
    unsigned index = 0;
    for (const auto& [offset, size] : arguments()) {
      const void* value = request.arguments != nullptr     ? request.arguments[index]
                          : offset + size <= packed.size() ? &packed[offset]
                                                           : nullptr;
      ++index;
      if (value == nullptr)
        dispatch.refuse(ErrorCode::InvalidValue,
                        device::text("invalid argument: the kernel's argument %u is not given", index));
      std::memcpy(reinterpret_cast<char*>(dispatch.arguments.data()) + offset, value, size);
    }
  }

  std::shared_ptr<ptx::Module> module_;
  const ptx::Kernel& kernel_;
  int most_dynamic_shared_ =
      std::max(static_cast<int>(device::kSharedBytesWithoutOptIn - kernel_.static_shared_bytes), 0);
  bool allows_large_clusters_ = false;
};

class PtxCode final : public Code {
 public:
  explicit PtxCode(std::string_view image) : module_(ptx::load_module(image, ptx::kArchs[card().index])) {}

  std::unique_ptr<LoadedKernel> find_kernel(const std::string& symbol) override {
    const ptx::Kernel* kernel = module_->find_kernel(symbol);
    return kernel != nullptr ? std::make_unique<PtxKernel>(module_, *kernel) : nullptr;
  }
  std::optional<Variable> find_variable(const std::string& symbol) override {
    const device::Region* variable = module_->find_variable(symbol);
    return variable != nullptr ? std::optional(Variable{variable->begin, variable->size}) : std::nullopt;
  }
  std::size_t kernel_count() const override {
    return std::ranges::count_if(module_->tree.functions,
                                 [](const auto& entry) { return entry.second.is_kernel; });
  }

 private:
  std::shared_ptr<ptx::Module> module_;
};

}  // namespace

void note_late_copy(void* to, std::uint64_t bytes, void* stream) {
  const auto outcome = std::make_shared<ptx::LaunchOutcome>();
  if (const auto before = follow_last_launch(stream, outcome)) outcome->late_writes = before->late_writes;
  outcome->late_writes.emplace_back(reinterpret_cast<device::Address>(to),
                                    reinterpret_cast<device::Address>(to) + bytes);
}

std::vector<Card> nvidia_cards() {
  std::vector<Card> cards;
  cards.reserve(ptx::kArchs.size());
  for (const ptx::Arch& arch : ptx::kArchs) {
    cards.push_back(
        {Vendor::Nvidia, cards.size(), arch.name, arch.card, static_cast<int>(arch.number / 10), 0,
         ptx::kLanes, arch.processors, arch.shared_per_block, (arch.is_hopper() ? 50U : 40U) << 20,
         std::uint64_t{80} << 30,
         [](std::string_view image) -> std::shared_ptr<Code> { return std::make_shared<PtxCode>(image); },
         ptx::Module::any_variable_near});
  }
  return cards;
}

}  // namespace kg::api
