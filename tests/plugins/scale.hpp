// The op "scale" on the host, in a form that a test kernel can bend.
#pragma once

#include <kernelgate/kernel.hpp>

namespace test {

class Matrix {
 public:
  Matrix(const kg::Call& call, const char* name)
      : tensor_(call.tensor(name)), rows(tensor_.size(0)), cols(tensor_.size(1)) {}

  double get(std::int64_t row, std::int64_t col) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, address(row, col), kg::size_of(dtype()));
    return kg::decode(dtype(), bits);
  }
  void set(std::int64_t row, std::int64_t col, double value) const {
    const std::uint64_t bits = kg::encode(dtype(), value);
    std::memcpy(address(row, col), &bits, kg::size_of(dtype()));
  }
  char* address(std::int64_t row, std::int64_t col) const {
    return tensor_.data<char>() + (row * tensor_.stride(0) + col) * kg::size_of(dtype());
  }
  kg::DType dtype() const { return tensor_.dtype(); }

 private:
  kg::Tensor tensor_;

 public:
  std::int64_t rows, cols;
};

/// Sets each element of y to `bend(the right value, its column)`.
template <class Bend>
void scale(const kg::Call& call, Bend bend) {
  const Matrix x(call, "x");
  const Matrix y(call, "y");
  for (std::int64_t row = 0; row < x.rows; ++row) {
    for (std::int64_t col = 0; col < x.cols; ++col) y.set(row, col, bend(x.get(row, col) * 0.3F, col));
  }
}

inline void right(const kg::Call& call) {
  scale(call, [](double value, std::int64_t) { return value; });
}

}  // namespace test
