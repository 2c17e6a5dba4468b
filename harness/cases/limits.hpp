// What a kernel's declarations mean for a case.
#pragma once

#include "cases/problem.hpp"

namespace kg::cases {

/// Gives tensors the types that the kernel asks for, and narrows their data to its ranges.
void adapt_tensors(const loader::Kernel& kernel, Problem& problem);
/// Aligns the buffers that the case does not misalign on purpose.
void adapt_buffers(const loader::Kernel& kernel, Problem& problem);

/// The declaration that rules the case out, or empty text. `problem` was described for this kernel.
std::string excluded_by(const loader::Kernel& kernel, const Problem& problem);

/// The same, for a person to read. Of several, it is one that no change of the case would meet.
std::string why_excluded(const loader::Kernel& kernel, const Problem& problem);

/// Whether the kernel may read that buffer while the stream's previous kernel still runs.
bool is_settled(const loader::Kernel& kernel, const Problem& problem, std::size_t buffer);

/// A case like `c` that the declarations allow, if there is one.
std::optional<Case> nearest_allowed(const loader::Kernel& kernel, Case c);

/// One way in which a kernel asks to be judged otherwise than its op says.
struct Leeway {
  enum class Kind : std::uint8_t { kWaiver, kBound, kConvention };

  Kind kind = Kind::kBound;
  std::string subject;  ///< What it applies to, without its amount or its reason.
  double amount = 1;
  std::string text;
};

/// The waivers come first, in the kernel's own order.
std::vector<Leeway> leeway_of(const loader::Kernel& kernel);

/// Each precondition, looser bound and waiver, in words.
std::vector<std::string> declarations(const loader::Kernel& kernel);

/// Throws kg::Error if a declaration names a key that the suite lacks, or a tensor that is not in `tensors`.
void check_subjects(const loader::Kernel& kernel, const loader::Suite& suite,
                    const std::vector<std::string>& tensors);

}  // namespace kg::cases
