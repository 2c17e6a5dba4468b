// The many ways of launching a kernel.
#include <cstring>

#include "emu/hip/commands.hpp"
#include "emu/hip/device.hpp"
#include "emu/hip/modules.hpp"
#include "emu/loader/launch.hpp"
#include "emu/runtime/graphs.hpp"

namespace kg::hip {
namespace {

struct LaunchCall {
  const void* function;
  Dim3 grid, block;
  std::size_t shared_bytes;
  void* stream;
  void** arguments = nullptr;
  void** extra = nullptr;  ///< The other way to pass the arguments: packed as the kernel lays them out.
  bool cooperative = false;
  void *start_event = nullptr, *stop_event = nullptr;
};

/// What `<<<>>>` leaves for the kernel's stub. An argument may itself launch a kernel, so they form a stack.
struct CallConfigurations {
  static constexpr int kMost = 16;

  struct Entry {
    LaunchCall launch;
    runtime::CallStack stack;  ///< The stub is on the kernel's own line, so only this has that of the launch.
  } pushed[kMost];
  int count = 0;
  /// Set if the next launch is a `<<<>>>`, which gives the program no result.
  const Entry* just_popped = nullptr;
};
thread_local CallConfigurations configurations;

std::string_view packed_arguments(void** extra) {
  if (extra == nullptr) return {};
  const auto tag = [&](int index) { return reinterpret_cast<std::uintptr_t>(extra[index]); };
  require(tag(0) == kLaunchBufferPointer && tag(2) == kLaunchBufferSize && tag(4) == kLaunchEnd,
          "`extra` must hold the buffer's pointer, its size and the end mark, in that order");
  const std::size_t bytes = given(static_cast<const std::size_t*>(extra[3]));
  require(extra[1] != nullptr || bytes == 0, "the buffer of arguments is null");
  return {static_cast<const char*>(extra[1]), bytes};
}

std::shared_ptr<KernelNode> describe_launch(const LaunchCall& launch, const amdhsa::Kernel& kernel) {
  auto node = std::make_shared<KernelNode>();
  node->parameters = {.blockDim = launch.block,
                      .func = launch.function,
                      .gridDim = launch.grid,
                      .sharedMemBytes = static_cast<unsigned>(launch.shared_bytes)};
  if (launch.extra != nullptr) {
    std::string& packed = node->values.emplace_back(packed_arguments(launch.extra));
    node->packed_bytes = packed.size();
    node->pointers = {reinterpret_cast<void*>(kLaunchBufferPointer), packed.data(),
                      reinterpret_cast<void*>(kLaunchBufferSize), &node->packed_bytes,
                      reinterpret_cast<void*>(kLaunchEnd)};
    node->parameters.extra = node->pointers.data();
    return node;
  }
  for (const binary::AmdArgument& argument : kernel.metadata.arguments) {
    if (!argument.is_hidden())
      node->values.emplace_back(static_cast<const char*>(launch.arguments[node->values.size()]),
                                argument.size);
  }
  for (std::string& value : node->values) node->pointers.push_back(value.data());
  node->parameters.kernelParams = node->pointers.data();
  return node;
}

device::Command launch_command(const LaunchCall& launch, const LoadedKernel& loaded, bool for_graph) {
  require(launch.arguments == nullptr || launch.extra == nullptr, "the arguments are given in two ways");
  const amdhsa::Launch ready(*loaded.kernel,
                             {.grid = {launch.grid.x, launch.grid.y, launch.grid.z},
                              .block = {launch.block.x, launch.block.y, launch.block.z},
                              .shared_bytes = launch.shared_bytes,
                              .argument_pointers = launch.arguments,
                              .packed_arguments = packed_arguments(launch.extra),
                              .cooperative = launch.cooperative,
                              .stack_bytes = static_cast<std::uint32_t>(device_settings.stack_bytes),
                              .caller = session().caller(loaded.name)});
  device::Command command{
      [ready, keeps_loaded = loaded.object, name = loaded.name](device::WatchedCall& watch) {
        session().run_kernel(name, ready.dispatch().block_count(), watch,
                             [&] { ready.run(open_device(), watch); });
      }};
  if (for_graph) {
    command.description = runtime::NodeDescription{.type = runtime::NodeType::Kernel,
                                                   .parameters = describe_launch(launch, *loaded.kernel),
                                                   .kernel = loaded.name};
  }
  return command;
}

void enqueue_launch(const LaunchCall& launch) {
  const CallConfigurations::Entry* popped = std::exchange(configurations.just_popped, nullptr);
  if (popped != nullptr) session().calling_stack = popped->stack;
  std::string name;
  device::Command command;
  try {
    const LoadedKernel& loaded = find_kernel(launch.function);
    name = loaded.name;
    session().admit_launch(name);
    command = launch_command(launch, loaded, queues().is_capturing(launch.stream));
  } catch (const RuntimeError& error) {
    // Code that cannot be loaded has been noted where that was tried.
    const bool is_refusal = !name.empty() || error.code == ErrorCode::InvalidFunction;
    if (is_refusal && !open_device().is_stopped()) session().note_refusal(name, error, popped == nullptr);
    throw;
  }
  if (launch.start_event != nullptr) queues().record(launch.start_event, launch.stream);
  if (!queues().is_capturing(launch.stream)) session().expect_launch(name);
  queues().enqueue(launch.stream, std::move(command));
  if (launch.stop_event != nullptr) queues().record(launch.stop_event, launch.stream);
}

ErrorCode launch_call(const char* name, const LaunchCall& launch) {
  return call(name, [&] { enqueue_launch(launch); });
}

/// The other attributes concern speed alone.
bool asks_to_cooperate(const LaunchAttribute* attributes, unsigned count) {
  return count > 0 && std::any_of(&given(attributes), attributes + count, [](const LaunchAttribute& one) {
           return one.id == kLaunchAttributeCooperative && one.val[0] != 0;
         });
}

/// hipExtModuleLaunchKernel counts the grid in threads.
void divide_into_blocks(std::uint32_t& grid, std::uint32_t& block) {
  if (grid == 0 || block == 0) return;
  block = std::min(block, grid);
  if (grid % block != 0) session().unsupported("a grid that ends in part of a block");
  grid /= block;
}

}  // namespace

device::Command kernel_command(const KernelNodeParameters& node) {
  return launch_command(
      {node.func, node.gridDim, node.blockDim, node.sharedMemBytes, nullptr, node.kernelParams, node.extra},
      find_kernel(node.func), true);
}

KG_HIP_API __hipPushCallConfiguration(Dim3 grid, Dim3 block, std::size_t shared_bytes, void* stream) {
  if (configurations.count == CallConfigurations::kMost)
    return call(__func__, [] { session().unsupported("a launch inside the arguments of 16 others"); });
  configurations.pushed[configurations.count++] = {{nullptr, grid, block, shared_bytes, stream},
                                                   runtime::CallStack::here()};
  return ErrorCode::Success;
}

KG_HIP_API __hipPopCallConfiguration(Dim3* grid, Dim3* block, std::size_t* shared_bytes, void** stream) {
  // The stub launches whatever this returns, and a launch of no blocks is refused.
  const bool is_configured = configurations.count > 0;
  if (is_configured) configurations.just_popped = &configurations.pushed[--configurations.count];
  const LaunchCall top = is_configured ? configurations.just_popped->launch : LaunchCall{};
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  return is_configured ? ErrorCode::Success : ErrorCode::MissingConfiguration;
}

KG_HIP_API hipLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                           std::size_t shared_bytes, void* stream) {
  return launch_call(__func__, {function, grid, block, shared_bytes, stream, arguments});
}
KG_HIP_PER_THREAD(hipLaunchKernel);

KG_HIP_API hipExtLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                              std::size_t shared_bytes, void* stream, void* start, void* stop) {
  return launch_call(__func__,
                     {function, grid, block, shared_bytes, stream, arguments, nullptr, false, start, stop});
}

KG_HIP_API hipLaunchCooperativeKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                                      unsigned shared_bytes, void* stream) {
  return launch_call(__func__, {function, grid, block, shared_bytes, stream, arguments, nullptr, true});
}
KG_HIP_PER_THREAD(hipLaunchCooperativeKernel);

KG_HIP_API hipLaunchKernelExC(const LaunchSettings* settings, const void* function, void** arguments) {
  return call(__func__, [&] {
    const auto& [grid, block, shared_bytes, stream, attributes, count] = given(settings);
    enqueue_launch({function, grid, block, shared_bytes, stream, arguments, nullptr,
                    asks_to_cooperate(attributes, count)});
  });
}

KG_HIP_API hipDrvLaunchKernelEx(const DriverLaunchSettings* settings, void* function, void** arguments,
                                void** extra) {
  return call(__func__, [&] {
    const auto& [grid, block, shared_bytes, stream, attributes, count] = given(settings);
    enqueue_launch({function, grid, block, shared_bytes, stream, arguments, extra,
                    asks_to_cooperate(attributes, count)});
  });
}

KG_HIP_API hipModuleLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned x, unsigned y, unsigned z, unsigned shared_bytes, void* stream,
                                 void** arguments, void** extra) {
  return launch_call(__func__,
                     {function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, arguments, extra});
}

KG_HIP_API hipModuleLaunchCooperativeKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                            unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                                            void* stream, void** arguments) {
  return launch_call(
      __func__,
      {function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, arguments, nullptr, true});
}

KG_HIP_API hipExtModuleLaunchKernel(void* function, unsigned all_x, unsigned all_y, unsigned all_z,
                                    unsigned x, unsigned y, unsigned z, std::size_t shared_bytes,
                                    void* stream, void** arguments, void** extra, void* start, void* stop) {
  return call(__func__, [&] {
    divide_into_blocks(all_x, x);
    divide_into_blocks(all_y, y);
    divide_into_blocks(all_z, z);
    enqueue_launch({function,
                    {all_x, all_y, all_z},
                    {x, y, z},
                    shared_bytes,
                    stream,
                    arguments,
                    extra,
                    false,
                    start,
                    stop});
  });
}
KG_HIP_ALIAS(hipHccModuleLaunchKernel, hipExtModuleLaunchKernel);
// The headers of older releases gave these two C++ names.
KG_HIP_ALIAS(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
             hipExtModuleLaunchKernel);
KG_HIP_ALIAS(_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_,
             hipExtModuleLaunchKernel);

}  // namespace kg::hip
