// Shows the device's tensors to a kernel for the CPU, and brings its results back.
#pragma once

#include <c10/core/CPUAllocator.h>

#include "op_calls.hpp"
#include "runtime.hpp"

namespace kg::pytorch {

inline void copy_layout(const Tensor& to, const Tensor& from) {
  to.unsafeGetTensorImpl()->set_sizes_and_strides(from.sizes(), from.strides(), from.storage_offset());
}

inline Tensor tensor_like(const Tensor& model, Storage storage, DispatchKey device) {
  Tensor made =
      at::detail::make_tensor<c10::TensorImpl>(std::move(storage), DispatchKeySet(device), model.dtype());
  copy_layout(made, model);
  made._set_conj(model.is_conj());
  made._set_neg(model.is_neg());
  return made;
}

/// The tensors of one call, each on the device and as the CPU's kernel sees it.
class Aliases {
 public:
  Tensor on_host(const Tensor& tensor) {
    if (!tensor.is_cuda()) {
      has_host_tensor |= tensor.dim() > 0;
      return tensor;
    }
    if (!device) device = tensor.device();
    for (const auto& [own, alias] : tensors_) {
      if (own.is_same(tensor)) return alias;
    }
    return tensors_.emplace_back(tensor, tensor_like(tensor, alias_of(tensor.storage()), DispatchKey::CPU))
        .second;
  }

  /// A result that is no argument, and no view of one, is copied to the device.
  Tensor on_device(const Tensor& tensor) {
    for (const auto& [own, alias] : tensors_) {
      if (alias.is_same(tensor)) return own;
    }
    for (const auto& [own, alias] : storages_) {
      if (alias.is_alias_of(tensor.storage())) return tensor_like(tensor, own, DispatchKey::CUDA);
    }
    const Storage& from = tensor.storage();
    storages_.emplace_back(
        Storage(Storage::use_byte_size_t(), from.nbytes(), copy_of(from), device_allocator(), true), from);
    return tensor_like(tensor, storages_.back().first, DispatchKey::CUDA);
  }

  /// The kernel may have resized an `out` argument.
  void follow_changes() {
    for (auto& [own, alias] : storages_) {
      if (own.data() == alias.data()) continue;
      own.set_data_ptr_noswap(copy_of(alias));
      own.set_nbytes(alias.nbytes());
    }
    for (const auto& [own, alias] : tensors_) {
      if (own.sizes() != alias.sizes() || own.strides() != alias.strides()) copy_layout(own, alias);
    }
  }

  std::optional<c10::Device> device;
  bool has_host_tensor = false;

 private:
  Storage alias_of(const Storage& storage) {
    for (const auto& [own, alias] : storages_) {
      if (own.is_alias_of(storage)) return alias;
    }
    c10::DataPtr memory(storage.mutable_data(), c10::Device(c10::kCPU));
    return storages_
        .emplace_back(storage, Storage(Storage::use_byte_size_t(), storage.nbytes(), std::move(memory),
                                       c10::GetCPUAllocator(), true))
        .second;
  }

  static c10::DataPtr copy_of(const Storage& storage) {
    c10::DataPtr memory = device_allocator()->allocate(storage.nbytes());
    if (storage.nbytes() != 0) device_allocator()->copy_data(memory.get(), storage.data(), storage.nbytes());
    return memory;
  }

  std::vector<std::pair<Storage, Storage>> storages_;
  std::vector<std::pair<Tensor, Tensor>> tensors_;
};

}  // namespace kg::pytorch
