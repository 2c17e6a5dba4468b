// The many ways of launching a kernel.
#include <cstring>
#include <span>

#include "emu/api/commands.hpp"
#include "emu/api/modules.hpp"
#include "emu/runtime/graphs.hpp"

namespace kg::api {
namespace {

/// What `<<<>>>` leaves for the kernel's stub. An argument may itself launch a kernel, so they form a stack.
struct CallConfigurations {
  static constexpr int kMost = 16;

  struct Entry {
    LaunchRequest launch;
    runtime::CallStack stack;  ///< The stub is on the kernel's own line, so only this has that of the launch.
  } pushed[kMost];
  int count = 0;
  /// Set if the next launch is a `<<<>>>`, which gives the program no result.
  const Entry* just_popped = nullptr;
};
thread_local CallConfigurations configurations;

/// The line of the script from which the thread is launching, if it is one.
thread_local const char* script_line = "";

ErrorCode call_to_launch(const char* name, const std::function<void()>& body) {
  script_line = session().script_line != nullptr ? session().script_line() : "";
  const ErrorCode error = call(name, body);
  script_line = "";
  return error;
}

std::uintptr_t launch_end() { return card().vendor == Vendor::Amd ? kLaunchEnd : 0; }

std::string_view packed_arguments(void** extra) {
  if (extra == nullptr) return {};
  const auto tag = [&](int index) { return reinterpret_cast<std::uintptr_t>(extra[index]); };
  require(tag(0) == kLaunchBufferPointer && tag(2) == kLaunchBufferSize && tag(4) == launch_end(),
          "`extra` must hold the buffer's pointer, its size and the end mark, in that order");
  const std::size_t bytes = given(static_cast<const std::size_t*>(extra[3]));
  require(extra[1] != nullptr || bytes == 0, "the buffer of arguments is null");
  return {static_cast<const char*>(extra[1]), bytes};
}

std::shared_ptr<KernelNode> describe_launch(const LaunchRequest& launch, const LoadedKernel& kernel) {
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
                      reinterpret_cast<void*>(launch_end())};
    node->parameters.extra = node->pointers.data();
    return node;
  }
  for (const auto& [offset, size] : kernel.arguments())
    node->values.emplace_back(static_cast<const char*>(launch.arguments[node->values.size()]), size);
  for (std::string& value : node->values) node->pointers.push_back(value.data());
  node->parameters.kernelParams = node->pointers.data();
  return node;
}

device::Command launch_command(const LaunchRequest& launch, LoadedKernel& loaded, bool for_graph) {
  require(launch.arguments == nullptr || launch.extra == nullptr, "the arguments are given in two ways");
  const std::uint64_t blocks = std::uint64_t{launch.grid.x} * launch.grid.y * launch.grid.z;
  device::Command command{
      [work = loaded.prepare(launch, packed_arguments(launch.extra), session().caller(loaded.name)),
       name = loaded.name, line = std::string(script_line), blocks](device::WatchedCall& watch) {
        session().run_kernel(name, line, blocks, watch, [&] { work(watch); });
      }};
  if (for_graph) {
    command.description = runtime::NodeDescription{.type = runtime::NodeType::Kernel,
                                                   .parameters = describe_launch(launch, loaded),
                                                   .kernel = loaded.name};
  }
  return command;
}

void enqueue_launch(const LaunchRequest& launch) {
  const CallConfigurations::Entry* popped = std::exchange(configurations.just_popped, nullptr);
  if (popped != nullptr) session().calling_stack = popped->stack;
  std::string name;
  device::Command command;
  try {
    LoadedKernel& loaded = find_kernel(launch.function);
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

ErrorCode launch_call(const char* name, const LaunchRequest& launch) {
  return call_to_launch(name, [&] { enqueue_launch(launch); });
}

template <class Settings>
ErrorCode launch_with(const char* name, const Settings* settings, const void* function, void** arguments,
                      void** extra) {
  return call_to_launch(name, [&] {
    const auto& [grid, block, shared_bytes, stream, attributes, count] = given(settings);
    LaunchRequest launch{function, grid, block, shared_bytes, stream, arguments, extra};
    apply_launch_attributes(attributes, count, launch);
    enqueue_launch(launch);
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

// The other attributes concern speed alone.
void apply_launch_attributes(const LaunchAttribute* attributes, unsigned count, LaunchRequest& request) {
  constexpr int kClusterDimension = 4, kProgrammaticSerialization = 6, kProgrammaticEvent = 7,
                kCompletionEvent = 12;
  for (const auto& [id, value] : std::span(count > 0 ? &given(attributes) : nullptr, count)) {
    if (id == kLaunchAttributeCooperative) request.cooperative = value[0] != 0;
    if (card().vendor != Vendor::Nvidia) continue;
    if (id == kClusterDimension)
      request.cluster = std::bit_cast<Dim3>(std::array{value[0], value[1], value[2]});
    if (id == kProgrammaticSerialization) request.may_overlap = value[0] != 0;
    if (id == kProgrammaticEvent || id == kCompletionEvent)
      std::memcpy(static_cast<void*>(&request.stop_event), value, sizeof(void*));
  }
}

device::Command kernel_command(const KernelNodeParameters& node) {
  return launch_command(
      {node.func, node.gridDim, node.blockDim, node.sharedMemBytes, nullptr, node.kernelParams, node.extra},
      find_kernel(node.func), true);
}

KG_API __hipPushCallConfiguration(Dim3 grid, Dim3 block, std::size_t shared_bytes, void* stream) {
  if (configurations.count == CallConfigurations::kMost)
    return call(__func__, [] { session().unsupported("a launch inside the arguments of 16 others"); });
  configurations.pushed[configurations.count++] = {{nullptr, grid, block, shared_bytes, stream},
                                                   runtime::CallStack::here()};
  return ErrorCode::Success;
}

KG_API __hipPopCallConfiguration(Dim3* grid, Dim3* block, std::size_t* shared_bytes, void** stream) {
  // The stub launches whatever this returns, and a launch of no blocks is refused.
  const bool is_configured = configurations.count > 0;
  if (is_configured) configurations.just_popped = &configurations.pushed[--configurations.count];
  const LaunchRequest top = is_configured ? configurations.just_popped->launch : LaunchRequest{};
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  return is_configured ? ErrorCode::Success : ErrorCode::MissingConfiguration;
}

KG_API hipLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                       std::size_t shared_bytes, void* stream) {
  return launch_call(__func__, {function, grid, block, shared_bytes, stream, arguments});
}
KG_HIP_PER_THREAD(hipLaunchKernel);

KG_API hipExtLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                          std::size_t shared_bytes, void* stream, void* start, void* stop) {
  return launch_call(__func__,
                     {function, grid, block, shared_bytes, stream, arguments, nullptr, false, start, stop});
}

KG_API hipLaunchCooperativeKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                                  unsigned shared_bytes, void* stream) {
  return launch_call(__func__, {function, grid, block, shared_bytes, stream, arguments, nullptr, true});
}
KG_HIP_PER_THREAD(hipLaunchCooperativeKernel);

KG_API hipLaunchKernelExC(const LaunchSettings* settings, const void* function, void** arguments) {
  return launch_with(__func__, settings, function, arguments, nullptr);
}

KG_API hipDrvLaunchKernelEx(const DriverLaunchSettings* settings, void* function, void** arguments,
                            void** extra) {
  return launch_with(__func__, settings, function, arguments, extra);
}

KG_API hipModuleLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                             unsigned y, unsigned z, unsigned shared_bytes, void* stream, void** arguments,
                             void** extra) {
  return launch_call(__func__,
                     {function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, arguments, extra});
}

KG_API hipModuleLaunchCooperativeKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                        unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                                        void* stream, void** arguments) {
  return launch_call(
      __func__,
      {function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, arguments, nullptr, true});
}

KG_API hipExtModuleLaunchKernel(void* function, unsigned all_x, unsigned all_y, unsigned all_z, unsigned x,
                                unsigned y, unsigned z, std::size_t shared_bytes, void* stream,
                                void** arguments, void** extra, void* start, void* stop) {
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
KG_ALIAS(hipHccModuleLaunchKernel, hipExtModuleLaunchKernel);
// The headers of older releases gave these two C++ names.
KG_ALIAS(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
         hipExtModuleLaunchKernel);
KG_ALIAS(_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_,
         hipExtModuleLaunchKernel);

// CUDA.

KG_CUDA_NAME(__cudaPushCallConfiguration, __hipPushCallConfiguration);
KG_ALIAS(__cudaPopCallConfiguration, __hipPopCallConfiguration);
KG_CUDA_STREAM_NAME(cudaLaunchKernel, hipLaunchKernel);
KG_CUDA_STREAM_NAME(__cudaLaunchKernel, hipLaunchKernel);
KG_CUDA_STREAM_NAME(cudaLaunchCooperativeKernel, hipLaunchCooperativeKernel);
KG_CUDA_STREAM_NAME(cudaLaunchKernelExC, hipLaunchKernelExC);
KG_CUDA_STREAM_NAME(cuLaunchKernelEx, hipDrvLaunchKernelEx);
KG_CUDA_STREAM_NAME(cuLaunchKernel, hipModuleLaunchKernel);
KG_CUDA_STREAM_NAME(cuLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel);

}  // namespace kg::api
