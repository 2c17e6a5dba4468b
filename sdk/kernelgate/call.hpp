// What a launcher is given: tensors, scalars, the configuration, the stream and the workspace.
#pragma once

#include <kernelgate/backend.hpp>
#include <kernelgate/dtype.hpp>

#include <cstring>
#include <string_view>

namespace kg {

/// A view of device memory. A negative dimension counts from the last.
class Tensor {
 public:
  explicit Tensor(const kg_tensor& tensor) : tensor_(&tensor) {}

  template <class T = void>
  T* data() const {
    return static_cast<T*>(tensor_->data);
  }
  DType dtype() const { return tensor_->dtype; }
  int rank() const { return tensor_->ndim; }
  std::int64_t size(int dimension) const { return tensor_->shape[place(dimension)]; }
  /// In elements.
  std::int64_t stride(int dimension) const { return tensor_->strides[place(dimension)]; }
  std::int64_t count() const {
    std::int64_t product = 1;
    for (int d = 0; d < rank(); ++d) product *= size(d);
    return product;
  }
  /// Whether every row is dense, and starts at a multiple of `bytes`.
  bool aligned(std::int64_t bytes) const {
    bool all = reinterpret_cast<std::uintptr_t>(data()) % bytes == 0 &&
               (rank() == 0 || size(-1) < 2 || stride(-1) == 1);
    for (int d = 0; d + 1 < rank(); ++d)
      all = all && (size(d) < 2 || stride(d) * size_of(dtype()) % bytes == 0);
    return all;
  }
  /// It has the layout of a DLTensor.
  const kg_tensor& raw() const { return *tensor_; }

 private:
  int place(int dimension) const {
    if (dimension < -rank() || dimension >= rank()) {
      throw Failure("dimension " + std::to_string(dimension) + " of a tensor of rank " +
                    std::to_string(rank()));
    }
    return dimension < 0 ? dimension + rank() : dimension;
  }

  const kg_tensor* tensor_;
};

class Call {
 public:
  explicit Call(const kg_call& call) : call_(&call) {}

  bool has(const char* tensor) const {
    return find(call_->arguments, call_->argument_count, tensor) != nullptr;
  }
  Tensor tensor(const char* name) const {
    return Tensor(named(call_->arguments, call_->argument_count, name, "tensor").tensor);
  }
  /// Null for an optional tensor that this case lacks.
  template <class T = void>
  T* optional(const char* name) const {
    return has(name) ? tensor(name).data<T>() : nullptr;
  }

  /// A scalar of the suite, or a key of the case.
  std::int64_t integer(const char* name) const { return number(name, KG_VALUE_INTEGER).integer; }
  double real(const char* name) const { return number(name, KG_VALUE_REAL).real; }
  bool flag(const char* name) const { return integer(name) != 0; }
  std::string_view text(const char* name) const { return attribute(name).text; }

  /// The value of a tunable.
  int config(const char* name) const {
    return static_cast<int>(named(call_->config, call_->config_count, name, "tunable").integer);
  }

  Stream stream() const { return static_cast<Stream>(call_->stream); }
  const kg_device_info& device() const { return *call_->device; }
  template <class T = void>
  T* workspace() const {
    return static_cast<T*>(call_->workspace);
  }
  std::size_t workspace_bytes() const { return call_->workspace_bytes; }
  /// What the kernel's `prepare` returned.
  template <class T>
  T& state() const {
    return *static_cast<T*>(call_->state);
  }
  const kg_call& raw() const { return *call_; }

 private:
  template <class T>
  static const T* find(const T* list, std::uint32_t count, const char* name) {
    for (std::uint32_t i = 0; i < count; ++i) {
      if (std::strcmp(list[i].name, name) == 0) return &list[i];
    }
    return nullptr;
  }

  template <class T>
  static const T& named(const T* list, std::uint32_t count, const char* name, const char* what) {
    if (const T* found = find(list, count, name)) return *found;
    std::string reason = std::string("this call has no ") + what + " '" + name + "'; it has:";
    for (std::uint32_t i = 0; i < count; ++i) reason.append(" ").append(list[i].name);
    throw Failure(reason);
  }

  const kg_value& attribute(const char* name) const {
    return named(call_->attributes, call_->attribute_count, name, "scalar");
  }

  const kg_value& number(const char* name, int kind) const {
    const kg_value& value = attribute(name);
    if (value.kind == kind || value.kind == KG_VALUE_INTEGER) return value;
    throw Failure(std::string(name) + " is '" + value.text + "', which is not " +
                  (kind == KG_VALUE_INTEGER ? "an integer" : "a number"));
  }

  const kg_call* call_;
};

}  // namespace kg
