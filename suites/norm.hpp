// The RMS norm that rms_norm, gated_rms_norm and rope share.
#pragma once

#include <kernelgate/suite.hpp>

namespace kg::suites {

inline constexpr double kEpsilon = 1e-6;

/// The largest magnitude at which `count` squares add up to a finite fp32 number, with room to spare.
inline double squares_limit(std::int64_t count) {
  return 1e18 / std::sqrt(static_cast<double>(std::max<std::int64_t>(count, 1)));
}

/// 1 / sqrt(mean(x^2) + eps)
inline Real inverse_rms(const Reals& x, double eps) {
  return rsqrt(dot(x, x) / static_cast<double>(x.size()) + eps);
}

/// A product whose bound holds in any order: an early underflow is magnified by the later factors.
inline Real product(std::initializer_list<Real> factors) {
  Real result = *factors.begin();
  for (const Real& factor : std::span(factors).subspan(1)) result = result * factor;
  double underflow = 0x1p-149;
  for (const Real& factor : factors) underflow *= std::max(1.0, std::fabs(factor.value));
  result.error += underflow;
  return result;
}

/// Declares w, eps, bias and scale from the keys weight, bias and scale.
class Norm {
 public:
  Norm(const Case& c, Problem& p)
      : weighted_(c.flag("weight")),
        eps_(p.scalar("eps", kEpsilon)),
        bias_(p.scalar("bias", static_cast<double>(c.size("bias")))),
        scale_(p.scalar("scale", static_cast<double>(c.size("scale")))) {
    if (!weighted_ && bias_ != 0) throw Unsupported("a bias needs a weight");
    if (weighted_) p.input("w", c.dtype(), {c.size("cols")}).normal(0.5, 1 - bias_);
  }

  /// x * (w + bias) * scale / sqrt(mean(x^2) + eps), times `gate` if there is one.
  Reals operator()(const Check& io, const Reals& x, const Reals& gate = {}) const {
    const Reals w = weighted_ ? io.read(io.all("w")) : Reals(x.size(), 1);
    const Real factor = scale_ * inverse_rms(x, eps_);
    Reals y(x.size());
    for (std::size_t j = 0; j < x.size(); ++j) {
      y[j] = gate.empty() ? product({x[j], w[j] + bias_, factor})
                          : product({x[j], w[j] + bias_, factor, gate[j]});
    }
    return y;
  }

 private:
  bool weighted_;
  double eps_, bias_, scale_;
};

}  // namespace kg::suites
