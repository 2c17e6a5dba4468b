// PyTorch's own ops on the device. Each runs its kernel for the CPU, on tensors that alias the device's
// memory. Its parts are headers, since each further file would parse PyTorch's for seconds at the first run.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/native/transformers/attention.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include "aliases.hpp"
#include "host_kernels.hpp"

namespace kg::pytorch {
namespace {

/// About what one core takes.
constexpr double kSecondsPerElement = 2e-9, kSecondsPerProduct = 5e-11, kSecondsPerDraw = 2e-8;

/// Only its own elements count, so the rest of the storage may stay unwritten.
void mark_written(const Tensor& tensor) {
  if (tensor.numel() == 0) return;
  std::vector<std::pair<std::int64_t, std::int64_t>> steps;  // Each stride in bytes, and its count.
  for (int d = 0; d < tensor.dim(); ++d) {
    if (tensor.size(d) > 1 && tensor.stride(d) != 0)
      steps.emplace_back(tensor.stride(d) * tensor.element_size(), tensor.size(d));
  }
  std::ranges::sort(steps, std::greater());
  std::int64_t run = tensor.element_size();
  for (; !steps.empty() && steps.back().first == run; steps.pop_back()) run *= steps.back().second;
  if (steps.empty()) steps.emplace_back(0, 1);
  const auto mark = [&](const auto& self, const char* first, std::size_t d) -> void {
    const auto [stride, count] = steps[d];
    if (d + 1 == steps.size()) return kernelgate_mark_written(first, run, count, stride);
    for (std::int64_t i = 0; i < count; ++i) self(self, first + i * stride, d + 1);
  };
  mark(mark, static_cast<const char*>(tensor.const_data_ptr()), 0);
}

/// Throws if the test cannot afford the op.
void spend_on(const OperatorHandle& op, Stack arguments) {
  std::vector<Tensor> tensors;
  for (IValue& argument : arguments)
    change_tensors(argument, [&](const Tensor& tensor) { return tensors.emplace_back(tensor); });
  double seconds = 0;
  for (const Tensor& tensor : tensors)
    seconds +=
        (op.hasTag(at::Tag::nondeterministic_seeded) ? kSecondsPerDraw : kSecondsPerElement) * tensor.numel();
  const std::size_t left = is_one_of(op, {"mm", "bmm"}) ? 0 : 1;
  if (multiplies_matrices(op) && tensors.size() > left + 1 && tensors[left + 1].dim() > 0)
    seconds += kSecondsPerProduct * tensors[left].numel() * tensors[left + 1].size(-1);
  spend(seconds, 0, op.schema().name().c_str());
}

void run_on_aliases(const OperatorHandle& op, DispatchKeySet, Stack* whole) {
  const std::vector<c10::Argument>& declared = op.schema().arguments();
  const Stack given = torch::jit::pop(*whole, declared.size());
  spend_on(op, given);
  wait_for_current_stream();

  Aliases aliases;
  Philox* random = nullptr;
  Stack stack = given;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    if (stack[i].isDevice() && stack[i].toDevice().is_cuda()) {
      aliases.device = std::exchange(stack[i], c10::Device(c10::kCPU)).toDevice();
    } else if (declared[i].name() == "generator") {
      random = &state_of(stack[i].toOptional<at::Generator>());
      stack[i] = at::detail::createCPUGenerator(random->seed * 0x9E3779B97F4A7C15 + random->offset);
    } else {
      change_tensors(stack[i], [&](const Tensor& tensor) { return aliases.on_host(tensor); });
    }
  }
  const bool is_copy = is_one_of(op, {"copy_"});
  TORCH_CHECK(
      !aliases.has_host_tensor || is_copy ||
          is_one_of(op,
                    {"index", "_index_put_impl_", "_pack_padded_sequence", "_ctc_loss", "_foreach_copy_"}),
      "Expected all tensors to be on the same device, but found at least two devices, cuda and cpu, in ",
      op.schema().name());

  const c10::OptionalDeviceGuard on_its_device(aliases.device);
  if (random == nullptr || !draw_as_a_card_does(op, stack, *random)) {
    if (random != nullptr) random->offset += 4;
    run_on_host(op, stack);
  }
  aliases.follow_changes();
  for (std::size_t i = 0; i < given.size(); ++i) {
    IValue argument = given[i];
    if (is_written(declared[i]))
      change_tensors(argument, [](const Tensor& tensor) {
        return tensor.is_cuda() ? (mark_written(tensor), tensor) : tensor;
      });
  }
  for (IValue& result : stack) {
    if (is_copy) result = given[0];
    if (!is_copy) change_tensors(result, [&](const Tensor& tensor) { return aliases.on_device(tensor); });
    whole->push_back(std::move(result));
  }
}

/// For an op that changes only a tensor's sizes, strides or storage.
void run_on_layout(const OperatorHandle& op, DispatchKeySet, Stack* stack) {
  const Tensor self = (stack->end() - op.schema().arguments().size())->toTensor();
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): set_ may give the tensor another
  const Storage storage = self.storage();
  const void* const memory = storage.data();
  const std::size_t bytes = storage.nbytes();
  const c10::DeviceGuard on_its_device(self.device());
  if (is_one_of(op, {"resize_"})) wait_for_current_stream();
  run_as_it_is(op, *stack);
  if (storage.data() != memory && bytes != 0)
    kernelgate_mark_written(storage.data(), std::min(bytes, storage.nbytes()), 1, 0);
}

void decompose(const OperatorHandle& op, Stack* stack) {
  op.callBoxedForDispatchKey(DispatchKey::CompositeImplicitAutograd, *stack);
}

void do_nothing(const OperatorHandle& op, Stack* stack) {
  torch::jit::drop(*stack, op.schema().arguments().size());
}

void refuse_op(const OperatorHandle& op, Stack*) {
  refuse(c10::toString(op.operator_name()) + " of a sparse, quantised or nested tensor is not emulated");
}

Tensor empty(c10::IntArrayRef sizes, std::optional<c10::ScalarType> type, std::optional<c10::Layout>,
             std::optional<c10::Device> device, std::optional<bool>,
             std::optional<c10::MemoryFormat> format) {
  const c10::OptionalDeviceGuard on_its_device(device);
  return at::detail::empty_generic(sizes, device_allocator(), DispatchKeySet(DispatchKey::CUDA),
                                   c10::dtype_or_default(type), format);
}

Tensor empty_strided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<c10::ScalarType> type,
                     std::optional<c10::Layout>, std::optional<c10::Device> device, std::optional<bool>) {
  const c10::OptionalDeviceGuard on_its_device(device);
  return at::detail::empty_strided_generic(sizes, strides, device_allocator(),
                                           DispatchKeySet(DispatchKey::CUDA), c10::dtype_or_default(type));
}

/// The ordinary build warns that its kernels are being replaced.
struct Silence final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

torch::Library& kernels_for(DispatchKey key, const char* space = "aten") {
  return *new torch::Library(torch::Library::IMPL, space, key, __FILE__, __LINE__);
}

}  // namespace

extern "C" void kernelgate_install_operators() {
  using Function = torch::CppFunction;
  Silence silence;
  const c10::WarningUtils::WarningHandlerGuard silenced(&silence);
  torch::Library &kernels = kernels_for(DispatchKey::CUDA),
                 &gradients = kernels_for(DispatchKey::AutogradCUDA);
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    const std::optional<OperatorHandle> op = c10::Dispatcher::singleton().findSchema(name);
    if (!op || !name.name.starts_with("aten::")) continue;
    const auto has = [&](DispatchKey key) { return op->hasKernelForDispatchKey(key); };
    // These have one kernel for all devices, which then asks for the device's own.
    const bool chooses_inside =
        is_one_of(*op, {"copy_", "record_stream", "convolution", "convolution_backward"}) &&
        name.overload_name.empty();
    if (!has(DispatchKey::CPU) && !has(DispatchKey::CUDA) && !chooses_inside) continue;
    const std::string full = c10::toString(name);
    if (!has(DispatchKey::CPU) && has(DispatchKey::CompositeImplicitAutograd)) {
      for (torch::Library* library : {&kernels, &gradients})
        library->impl(full.c_str(), Function::makeFromBoxedFunction<decompose>());
    } else if (full == "aten::empty.memory_format") {
      kernels.impl(full.c_str(), empty);
    } else if (full == "aten::empty_strided") {
      kernels.impl(full.c_str(), empty_strided);
    } else if (full == "aten::record_stream") {
      kernels.impl(full.c_str(), Function::makeFromBoxedFunction<do_nothing>());
    } else if (full != "aten::set_" &&
               is_one_of(*op, {"resize_", "set_", "is_set_to", "as_strided", "view", "_reshape_alias",
                               "unfold", "view_as_real", "view_as_complex"})) {
      kernels.impl(full.c_str(), Function::makeFromBoxedFunction<run_on_layout>());
    } else {
      kernels.impl(full.c_str(), Function::makeFromBoxedFunction<run_on_aliases>());
    }
  }
  for (const DispatchKey key : {DispatchKey::SparseCUDA, DispatchKey::SparseCsrCUDA,
                                DispatchKey::QuantizedCUDA, DispatchKey::NestedTensorCUDA})
    kernels_for(key, "_").fallback(Function::makeFromBoxedFunction<refuse_op>());
  // Attention then takes the path that is made of other ops.
  at::native::_fused_sdp_choice_stub.set_cuda_dispatch_ptr(nullptr);
}

}  // namespace kg::pytorch
