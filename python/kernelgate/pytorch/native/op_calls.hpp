// The parts of a call of any of PyTorch's ops, as its dispatcher hands them over.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>

namespace kg::pytorch {

using at::Tensor;
using c10::DispatchKey;
using c10::DispatchKeySet;
using c10::IValue;
using c10::OperatorHandle;
using c10::Stack;
using c10::Storage;

inline bool is_one_of(const OperatorHandle& op, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, std::string_view(op.schema().name()).substr(std::size("aten::") - 1)) > 0;
}

inline bool multiplies_matrices(const OperatorHandle& op) {
  return is_one_of(op, {"mm", "addmm", "addmm_", "bmm", "baddbmm", "baddbmm_"});
}

/// Replaces each tensor that is the value, or is in it.
template <class Change>
void change_tensors(IValue& value, const Change& change) {
  if (value.isTensor() && value.toTensor().defined()) value = change(value.toTensor());
  if (!value.isTensorList() && !value.isOptionalTensorList()) return;
  c10::impl::GenericList list = value.toList().copy();
  for (std::size_t i = 0; i < list.size(); ++i) {
    IValue item = list.get(i);
    change_tensors(item, change);
    list.set(i, item);
  }
  value = list;
}

inline bool is_written(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

}  // namespace kg::pytorch
