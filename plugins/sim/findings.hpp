// What the checks found, until the host takes it.
#pragma once

#include <kernelgate/abi.h>

#include <deque>
#include <string>

namespace kg::sim {

struct Finding {
  std::string kind, title, where, detail;
  kg_status status = KG_ERROR;
};

class Findings {
 public:
  /// Keeps the first of each kind and place.
  void add(const Finding& finding);
  bool take(kg_finding& to);

 private:
  std::deque<Finding> waiting_;
};

}  // namespace kg::sim
