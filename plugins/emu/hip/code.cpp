// AMD's code objects, as the shared functions use them.
#include "emu/api/api.hpp"
#include "emu/api/device.hpp"
#include "emu/hip/card.hpp"
#include "emu/loader/fat_binary.hpp"
#include "emu/loader/launch.hpp"

namespace kg::api {
namespace {

class AmdKernel final : public LoadedKernel {
 public:
  AmdKernel(std::shared_ptr<amdhsa::CodeObject> object, const amdhsa::Kernel& kernel)
      : object_(std::move(object)), kernel_(kernel) {}

  FunctionAttributes attributes() const override {
    const int version = card().major * 10 + card().minor;
    return {.binaryVersion = version,
            .localSizeBytes = kernel_.metadata.scratch_bytes,
            .maxDynamicSharedSizeBytes = most_dynamic_shared_,
            .maxThreadsPerBlock = static_cast<int>(kernel_.metadata.most_threads),
            .numRegs = static_cast<int>(kernel_.metadata.vgprs),
            .ptxVersion = version,
            .sharedSizeBytes = kernel_.metadata.lds_bytes};
  }

  // ROCm needs no opt-in to a large amount of shared memory, and holds no launch to this setting.
  void set_attribute(FunctionAttribute attribute, int value) override {
    if (attribute == FunctionAttribute::MaxDynamicSharedSizeBytes) most_dynamic_shared_ = value;
  }

  int blocks_per_processor(int threads, std::size_t dynamic_shared) const override {
    const amdgcn::KernelDescriptor& descriptor = kernel_.descriptor;
    return static_cast<int>(
        amdgcn::resident_blocks(object_->arch(), descriptor, threads, descriptor.lds_bytes + dynamic_shared));
  }

  std::vector<std::pair<std::size_t, std::size_t>> arguments() const override {
    std::vector<std::pair<std::size_t, std::size_t>> all;
    for (const binary::AmdArgument& argument : kernel_.metadata.arguments) {
      if (!argument.is_hidden()) all.emplace_back(argument.offset, argument.size);
    }
    return all;
  }

  device::Work prepare(const LaunchRequest& request, std::string_view packed,
                       const device::Trace& caller) override {
    const amdhsa::Launch ready(kernel_,
                               {.grid = {request.grid.x, request.grid.y, request.grid.z},
                                .block = {request.block.x, request.block.y, request.block.z},
                                .shared_bytes = request.shared_bytes,
                                .argument_pointers = request.arguments,
                                .packed_arguments = packed,
                                .cooperative = request.cooperative,
                                .stack_bytes = static_cast<std::uint32_t>(device_settings.stack_bytes),
                                .caller = caller});
    return [ready, keeps_loaded = object_](device::WatchedCall& watch) { ready.run(open_device(), watch); };
  }

 private:
  std::shared_ptr<amdhsa::CodeObject> object_;
  const amdhsa::Kernel& kernel_;
  int most_dynamic_shared_ = static_cast<int>(object_->arch().lds_per_block - kernel_.descriptor.lds_bytes);
};

class AmdCode final : public Code {
 public:
  explicit AmdCode(std::string_view image) : object_(amdhsa::load_code(image, amd_card().arch)) {}

  std::unique_ptr<LoadedKernel> find_kernel(const std::string& symbol) override {
    const amdhsa::Kernel* kernel = object_->find_kernel(symbol);
    return kernel != nullptr ? std::make_unique<AmdKernel>(object_, *kernel) : nullptr;
  }
  std::optional<Variable> find_variable(const std::string& symbol) override {
    const amdhsa::Variable* variable = object_->find_variable(symbol);
    return variable != nullptr ? std::optional(Variable{variable->address, variable->size}) : std::nullopt;
  }
  std::size_t kernel_count() const override { return object_->kernels().size(); }

 private:
  std::shared_ptr<amdhsa::CodeObject> object_;
};

device::Region* variable_of_any_object(Address at) {
  amdhsa::CodeObject* object = amdhsa::CodeObject::holding(at);
  return object != nullptr ? object->variable_near(at) : nullptr;
}

}  // namespace

std::vector<Card> amd_cards() {
  std::vector<Card> cards;
  cards.reserve(kAmdCards.size());
  for (const AmdCard& own : kAmdCards) {
    cards.push_back(
        {Vendor::Amd, cards.size(), own.arch.name, own.arch.card, own.major, own.minor, own.arch.wave_size,
         own.arch.processors, own.arch.lds_per_block, static_cast<std::uint64_t>(own.last_cache_mib) << 20,
         own.memory_gib << 30,
         [](std::string_view image) -> std::shared_ptr<Code> { return std::make_shared<AmdCode>(image); },
         variable_of_any_object});
  }
  return cards;
}

}  // namespace kg::api
