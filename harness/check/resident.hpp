// A case's data made on the device and never held whole by the host, for timing and for very large cases.
#pragma once

#include "check/verify.hpp"

namespace kg::check {

class Resident {
 public:
  /// Copy i of buffer b starts at `starts[b] + i * pitches[b]`; a pitch of 0 makes the copies share it.
  /// Each copy gets other data, as far as its fill allows.
  Resident(const loader::Device& device, const cases::Problem& problem, Addresses starts,
           std::vector<std::int64_t> pitches, std::int64_t copies, std::uint64_t seed);

  Addresses addresses(std::int64_t copy) const;

  void fill_inputs();
  /// Sets every tensor that the kernel writes to one repeated word; without `read_too`, only those that
  /// hold no input.
  void fill_outputs(std::uint16_t word, bool read_too) const;

  /// Puts part of an input back as it was, where there is one copy.
  void restore(const Span& span) const { upload(span, fills_[span.tensor]); }

  /// Valid while this is.
  Reader reader(std::int64_t copy) const;

 private:
  /// Fills every copy at once. False if the device leaves this to the host.
  bool fill_on_device(const cases::Tensor& tensor, const kg_fill& fill) const;
  void upload(const Span& span, const kg_fill& fill) const;
  /// Fills the first copy, and makes the others like it.
  void fill_from_host(std::size_t tensor, const kg_fill& fill) const;
  std::int64_t copies_of(const cases::Tensor& tensor) const {
    return pitches_[tensor.buffer] > 0 ? copies_ : 1;
  }

  const loader::Device& device_;
  const cases::Problem& problem_;
  Addresses starts_;
  std::vector<std::int64_t> pitches_;
  std::int64_t copies_;
  std::vector<kg_fill> fills_;
  std::vector<bool> varied_;  ///< By tensor: its copies differ.
};

}  // namespace kg::check
