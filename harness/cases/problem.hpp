// A case made concrete: the suite's tensors and scalars, laid out in buffers as the case says.
#pragma once

#include <kernelgate/dtype.hpp>
#include <memory>
#include <optional>

#include "cases/case.hpp"

namespace kg::cases {

struct Tensor {
  std::string name;
  std::int32_t role = 0;
  DType dtype{};
  std::vector<std::int64_t> shape, strides;
  kg_fill fill{};                ///< With the case's set of values, and no key yet.
  std::uint32_t value_sets = 0;  ///< Those that the suite allows.
  std::uint32_t flags = 0;
  std::int64_t alignment = 0;  ///< In bytes, as the op demands it.
  std::vector<std::string> may_alias;
  std::string may_fuse;

  std::size_t buffer = 0;
  std::int64_t start = 0;       ///< Bytes from the start of its buffer.
  bool aliases = false;         ///< An output that lies on an input.
  bool must_be_finite = false;  ///< The kernel declares a range for it.

  bool is_read() const { return role != KG_OUTPUT; }
  bool is_written() const { return role != KG_INPUT; }
  bool can_pad() const { return shape.size() > 1 && (flags & KG_TENSOR_DENSE) == 0; }
  std::int64_t count() const;
  /// Elements from its first to its last, padding included.
  std::int64_t span() const;
  /// Whether its elements lie in row-major order, with no gap.
  bool contiguous() const;
  /// A view that starts at `data`, valid while this tensor is.
  kg_tensor view(void* data) const;
  /// "y[3,17]" for an index in row-major order.
  std::string element(std::int64_t index) const;
};

struct Buffer {
  std::string name;  ///< Of its first tensor.
  std::int64_t bytes = 0;
  std::int64_t alignment = 16;
  std::int64_t misalignment = 0;  ///< Its address modulo `alignment`.
  bool written = false;
};

struct Scalar {
  std::string name, text;
  std::int32_t kind = 0;
  std::int64_t integer = 0;
  double real = 0;

  kg_value view() const { return {name.c_str(), kind, 0, integer, real, text.c_str()}; }
};

struct Problem {
  Case source;  ///< Less those of its values and layouts that do not apply to these tensors.
  std::vector<Tensor> tensors;
  std::vector<Buffer> buffers;
  std::vector<Scalar> attributes;  ///< The suite's scalars, then the keys.
  kg_work work{};                  ///< With `bytes` filled in.
  std::shared_ptr<void> handle;    ///< The suite's own.

  const Tensor* find(const std::string& name) const;
  std::int64_t footprint() const;
  /// About how much work checking it is, in elements.
  double cost() const;
  /// The sets of hard values that some tensor allows.
  std::vector<std::uint32_t> value_sets() const;
  /// The inputs that may hold large values, if there are several to set against each other.
  std::vector<std::string> opposable_inputs() const;
};

/// With a kernel, tensors take the types, ranges and alignments that it declares, and the reference its
/// conventions. Throws kg::Error if the suite rejects the case, and loader::CallError if the suite is at
/// fault.
Problem describe(const Case& c, const loader::Kernel* kernel = nullptr);

/// The same, with nothing for a case that the suite rejects.
std::optional<Problem> try_describe(const Case& c, const loader::Kernel* kernel = nullptr);

/// A tensor's fill for one seed. Each `round` gives other data.
kg_fill keyed_fill(const Problem& problem, const Tensor& tensor, std::uint64_t seed, int round);

}  // namespace kg::cases
