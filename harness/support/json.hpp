#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace kg {

/// Include <nlohmann/json.hpp> only in files that build or take apart a document: it is slow to compile.
using Json = nlohmann::ordered_json;

/// The document as text, ending in a newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& document, int indent = 2);

}  // namespace kg
