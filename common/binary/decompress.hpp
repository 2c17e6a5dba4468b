#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kg::binary {

enum class Codec { kLz4, kZlib, kZstd };

/// The `size` bytes that were packed at the start of `packed`. Only LZ4 needs to be given its exact end.
std::string decompress(Codec codec, std::string_view packed, std::uint64_t size);

}  // namespace kg::binary
