// Runs an op's kernel for the CPU so that it gives what a GPU's would.
#pragma once

#include <numeric>
#include <set>
#include <span>

#include "op_calls.hpp"
#include "runtime.hpp"

namespace kg::pytorch {

inline void run_as_it_is(const OperatorHandle& op, Stack& stack) {
  op.redispatchBoxed(DispatchKeySet(DispatchKey::CPU), &stack);
}

/// The CPU's kernels of these lose more to rounding than a GPU's, which sum in trees.
inline bool has_long_sums(const OperatorHandle& op) {
  constexpr std::string_view kFamilies[] = {"_norm",        "_loss",           "pool",         "upsample",
                                            "grid_sampler", "embedding_dense", "cross_entropy"};
  const std::string& name = op.schema().name();
  return is_one_of(op, {"mv", "addmv", "dot", "cumsum", "cumprod"}) ||
         std::ranges::any_of(kFamilies,
                             [&](std::string_view family) { return name.find(family) != name.npos; });
}

/// The one floating-point type of an op's tensors, if it has one. A GPU keeps a norm's statistics in floats,
/// whatever that is.
inline std::optional<c10::ScalarType> sole_dtype(const OperatorHandle& op, const Stack& stack) {
  constexpr std::string_view kStatistics[] = {"mean", "rstd", "save_mean", "save_invstd"};
  std::set<c10::ScalarType> types;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    const std::string& name = op.schema().arguments()[i].name();
    if (name.ends_with("dtype") && !stack[i].isNone()) return std::nullopt;
    const bool is_real =
        stack[i].isTensor() && stack[i].toTensor().defined() && stack[i].toTensor().is_floating_point();
    if (is_real && std::ranges::count(kStatistics, name) == 0)
      types.insert(stack[i].toTensor().scalar_type());
  }
  return types.size() == 1 ? std::optional(*types.begin()) : std::nullopt;
}

/// Computes in the next wider type, and rounds each result once.
inline void run_widened(const OperatorHandle& op, Stack& stack, c10::ScalarType narrow) {
  const c10::ScalarType wide = narrow == c10::kFloat ? c10::kDouble : c10::kFloat;
  std::vector<std::pair<Tensor, Tensor>> written;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    change_tensors(stack[i], [&](const Tensor& tensor) {
      if (tensor.scalar_type() != narrow) return tensor;
      Tensor copy = tensor.to(wide);
      if (is_written(op.schema().arguments()[i]) || op.schema().arguments()[i].name().starts_with("running_"))
        written.emplace_back(tensor, copy);
      return copy;
    });
  }
  run_as_it_is(op, stack);
  for (const auto& [own, copy] : written) own.resize_(copy.sizes()).copy_(copy);
  const bool gives_statistics =
      is_one_of(op, {"native_layer_norm", "native_group_norm", "native_batch_norm"});
  for (std::size_t i = 0; i < stack.size(); ++i) {
    change_tensors(stack[i], [&](const Tensor& tensor) {
      for (const auto& [own, copy] : written) {
        if (copy.is_same(tensor)) return own;
      }
      return tensor.scalar_type() == wide ? tensor.to(gives_statistics && i > 0 ? c10::kFloat : narrow)
                                          : tensor;
    });
  }
}

/// Makes up for what only the GPU's kernels can do.
inline void run_on_host(const OperatorHandle& op, Stack& stack) {
  const c10::impl::ExcludeDispatchKeyGuard below(c10::autograd_dispatch_keyset_with_ADInplaceOrView |
                                                 c10::autocast_dispatch_keyset);
  if (is_one_of(op, {"_softmax", "_log_softmax"}) && stack[2].toBool()) {
    stack[0] = stack[0].toTensor().to(c10::kFloat);
    stack[2] = false;
  }
  if (is_one_of(op, {"_softmax_backward_data", "_log_softmax_backward_data"}) && stack.size() == 4) {
    const c10::ScalarType wanted = stack[3].toScalarType();
    stack[3] = stack[0].toTensor().scalar_type();
    run_as_it_is(op, stack);
    stack[0] = stack[0].toTensor().to(wanted);
    return;
  }
  const std::optional<c10::ScalarType> type = sole_dtype(op, stack);
  const bool is_16_bit = type == c10::kHalf || type == c10::kBFloat16;
  const bool is_slow =
      is_16_bit && (multiplies_matrices(op) || is_one_of(op, {"convolution", "convolution_backward"}));
  if (is_slow || ((is_16_bit || type == c10::kFloat) && has_long_sums(op)))
    return run_widened(op, stack, *type);
  const Stack arguments = stack;
  try {
    run_as_it_is(op, stack);
  } catch (const c10::NotImplementedError&) {
    stack = arguments;
    try {
      if (is_16_bit) return run_widened(op, stack, *type);
    } catch (const c10::NotImplementedError&) {  // NOLINT(bugprone-empty-catch): it is refused next
    }
    refuse("PyTorch cannot run " + c10::toString(op.operator_name()) + " on the CPU with these arguments");
  }
}

/// For the ops behind `rand`, `randn` and `randint`. Returns false for any other, which the CPU's generator
/// then serves.
inline bool draw_as_a_card_does(const OperatorHandle& op, Stack& stack, Philox& random) {
  const bool is_integer = c10::toString(op.operator_name()) == "aten::random_.from" && !stack[2].isNone();
  if (!is_integer && !is_one_of(op, {"uniform_", "normal_"})) return false;
  const Tensor self = stack[0].toTensor();
  if (!is_integer && (self.element_size() > 4 || self.is_complex())) return false;
  const c10::impl::ExcludeDispatchKeyGuard below(c10::autograd_dispatch_keyset_with_ADInplaceOrView);
  Stack trial = stack;  // The CPU's kernel checks the arguments.
  trial[0] = self.new_empty({1});
  run_as_it_is(op, trial);

  const Tensor values = self.new_empty({self.numel()}, is_integer ? c10::kLong : c10::kFloat);
  if (is_integer) {
    random.draw_integers({values.data_ptr<std::int64_t>(), values.data_ptr<std::int64_t>() + values.numel()},
                         static_cast<std::uint64_t>(stack[2].toInt()) - stack[1].toInt());
    values.add_(stack[1].toInt());
  } else if (const std::span floats(values.data_ptr<float>(), values.numel()); is_one_of(op, {"normal_"})) {
    random.draw_normal(floats);
    values.mul_(stack[2].toDouble()).add_(stack[1].toDouble());
  } else {
    random.draw_uniform(floats);
    const Tensor from = self.new_full({}, stack[1].toDouble()), to = self.new_full({}, stack[2].toDouble());
    values.mul_(to.sub(from).item()).add_(from.item());
    values.masked_fill_(values.to(self.scalar_type()).eq(to), from.item());
  }
  std::vector<std::int64_t> order(self.dim());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::int64_t d) { return self.stride(d); });
  self.permute(order).copy_(values.view(self.permute(order).sizes()));
  stack = {self};
  return true;
}

}  // namespace kg::pytorch
