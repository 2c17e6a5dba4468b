#include "cpu/float8.hpp"

namespace kg::cpu::cast_kernel {

template <class Body>
void with_any_float(DType dtype, Body&& body) {
  if (dtype.bits == 8) return with_float8(dtype, body);
  with_float(dtype, body);
}

void launch(const Call& call) {
  const Tensor x = call.tensor("x");
  const Tensor y = call.tensor("y");
  const std::int64_t cols = x.size(1);
  constexpr std::int64_t kPiece = 1024;

  // Going through a piece of floats takes one loop for each type, not one for each pair of them.
  for_each_row(call, x.size(0), cols, [&](std::int64_t row) {
    std::array<float, kPiece> piece;
    for (std::int64_t first = 0; first < cols; first += kPiece) {
      const std::int64_t count = std::min(kPiece, cols - first);
      with_any_float(x.dtype(), [&]<class T>(T) {
        std::copy_n(x.data<T>() + row * x.stride(0) + first, count, piece.begin());
      });
      with_any_float(y.dtype(), [&]<class T>(T) {
        T* out = y.data<T>() + row * y.stride(0) + first;
        for (std::int64_t j = 0; j < count; ++j) out[j] = T(piece[j]);
      });
    }
  });
}

KG_KERNEL("cast", "threaded", launch).tune("block", {16384, 262144}).deterministic();

}  // namespace kg::cpu::cast_kernel
