// One query's attention, for the cpu kernels of attention and paged_attention.
#pragma once

#include <cmath>
#include <vector>

#include "cpu/blocks.hpp"

namespace kg::cpu {

/// The start of a row of a tensor of three dimensions.
template <class T>
T* row_at(const Tensor& tensor, std::int64_t outer, std::int64_t inner) {
  return tensor.data<T>() + outer * tensor.stride(0) + inner * tensor.stride(1);
}

template <class T>
class Attender {
 public:
  Attender(const Call& call, double k_scale, double v_scale)
      : q_(call.tensor("q")),
        out_(call.tensor("out")),
        sinks_(call.optional<float>("sinks")),
        lse_(call.optional<float>("lse")),
        scale_(static_cast<float>(call.real("scale") * k_scale)),
        v_scale_(static_cast<float>(v_scale)),
        softcap_(static_cast<float>(call.real("softcap"))) {}

  /// `key(j)` and `value(j)` point to rows, for j from `first` up to `past`.
  template <class Key, class Value>
  void operator()(std::int64_t token, std::int64_t head, std::int64_t first, std::int64_t past, Key key,
                  Value value) const {
    const std::int64_t dim = q_.size(2);
    const std::vector<float> q(row_at<T>(q_, token, head), row_at<T>(q_, token, head) + dim);
    std::vector<float> scores, sums(dim);
    const float sink = sinks_ != nullptr ? sinks_[head] : -HUGE_VALF;
    float top = std::max(sink, std::numeric_limits<float>::lowest());
    for (std::int64_t j = first; j < past; ++j) {
      const float score = dot(q.data(), key(j), dim) * scale_;
      top = std::max(top, scores.emplace_back(softcap_ > 0 ? softcap_ * std::tanh(score / softcap_) : score));
    }
    float total = std::exp(sink - top);
    for (std::int64_t j = first; j < past; ++j) {
      const float weight = std::exp(scores[j - first] - top);
      const auto* row = value(j);
      for (std::int64_t d = 0; d < dim; ++d) sums[d] += weight * row[d];
      total += weight;
    }
    for (std::int64_t d = 0; d < dim; ++d)
      row_at<T>(out_, token, head)[d] = T(total > 0 ? sums[d] * v_scale_ / total : 0);
    if (lse_ != nullptr) lse_[head * q_.size(0) + token] = top + std::log(total);
  }

 private:
  Tensor q_, out_;
  const float* sinks_;
  float* lse_;
  float scale_, v_scale_, softcap_;
};

}  // namespace kg::cpu
