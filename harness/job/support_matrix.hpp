// Which backends have which ops.
#pragma once

#include "job/fleet.hpp"

namespace kg::job {

/// From the best to the worst.
enum class Support { kNative, kFallback, kUnsupported, kUnavailable };

std::string_view to_text(Support support);

/// One kernel on one device, or in a plugin that has none.
struct VariantSupport {
  std::string backend, arch, variant;
  Support support;
  std::string reason;
};

struct OpSupport {
  std::string summary;
  std::vector<VariantSupport> variants;
};

struct SupportMatrix {
  std::map<std::string, OpSupport> ops;
  std::vector<std::string> backends;
  std::map<std::string, std::string> unavailable;  ///< By backend: why it has no usable device.

  /// A backend runs an op natively if any variant does, unless one says that it stands in for a faster.
  Support support(const std::string& op, const std::string& backend) const;
};

SupportMatrix survey(Fleet& fleet, const Selection& selection);

}  // namespace kg::job
