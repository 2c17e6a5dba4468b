// The RMS norm that the cpu kernels of rms_norm, gated_rms_norm and rope share.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "cpu/element.hpp"

namespace kg::cpu {

/// A row of floats that belongs to the calling thread, and lasts until its next call.
inline std::span<float> scratch_row(std::int64_t cols) {
  thread_local std::vector<float> row;
  row.resize(cols);
  return row;
}

inline float inverse_rms(std::span<const float> row, float eps) {
  constexpr std::size_t kChains = 8;  // Independent sums, which the compiler keeps in one vector.
  float sums[kChains] = {};
  std::size_t j = 0;
  for (; j + kChains <= row.size(); j += kChains) {
    for (std::size_t chain = 0; chain < kChains; ++chain) sums[chain] += row[j + chain] * row[j + chain];
  }
  float total = 0;
  for (; j < row.size(); ++j) total += row[j] * row[j];
  for (const float sum : sums) total += sum;
  return 1 / std::sqrt(total / static_cast<float>(row.size()) + eps);
}

/// Normalises rows in place, with a call's w, bias, scale and eps.
template <class T>
class Norm {
 public:
  explicit Norm(const Call& call)
      : weights_(call.optional<T>("w")),
        bias_(static_cast<float>(call.real("bias"))),
        scale_(static_cast<float>(call.real("scale"))),
        eps_(static_cast<float>(call.real("eps"))) {}

  void operator()(std::span<float> row) const {
    const float factor = scale_ * inverse_rms(row, eps_);
    for (std::size_t j = 0; j < row.size(); ++j) {
      row[j] *= weights_ != nullptr ? factor * (weights_[j] + bias_) : factor;
    }
  }

 private:
  const T* weights_;
  float bias_, scale_, eps_;
};

}  // namespace kg::cpu
