#pragma once

#include <stdexcept>
#include <string>

namespace kg::binary {

/// A file is damaged, or of a kind that cannot be read. The message calls the file "it", so that it can
/// follow words such as "cannot load kernels.hsaco: ".
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline FormatError damaged(const std::string& how) {
  return FormatError("it is cut short or damaged: " + how);
}

}  // namespace kg::binary
