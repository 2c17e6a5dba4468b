#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace kg {

std::string json_text(const Json& document, int indent) {
  return document.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kg
