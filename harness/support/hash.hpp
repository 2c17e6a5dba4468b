#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kg {

/// XXH3. Stable between releases and machines: seeds, shards and stored files depend on it.
std::uint64_t hash(std::string_view bytes, std::uint64_t seed = 0);

/// The same hash as 16 hexadecimal digits.
std::string hash_text(std::string_view bytes);

}  // namespace kg
