// What `port` has worked out before, so that a second run, or one after a kill, does only what is left.
#pragma once

#include <functional>
#include <vector>

#include "support/files.hpp"

namespace kg::flows {

class Memo {
 public:
  /// With `is_fresh`, it uses nothing from earlier runs.
  explicit Memo(bool is_fresh) : is_fresh_(is_fresh) {}

  /// What `work` returned for this key, now or earlier. Nothing is kept if it throws.
  std::string recall(const std::string& key, const std::function<std::string()>& work) const;

 private:
  bool is_fresh_;
};

/// Changes with the names and the bytes of the files.
std::string digest_of_files(const std::vector<fs::path>& files);

/// Changes when a package is installed for the Python that runs users' code.
std::string python_identity();

}  // namespace kg::flows
