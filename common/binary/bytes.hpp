#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "binary/format_error.hpp"

namespace kg::binary {

/// `size` bytes at `offset`. Every read that libelf does not make goes through here, so that damage is an
/// error.
inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw damaged("a part of " + std::to_string(bytes.size()) + " bytes has no " + std::to_string(size) +
                  " bytes at offset " + std::to_string(offset));
  }
  return bytes.substr(offset, size);
}

inline std::string_view rest(std::string_view bytes, std::uint64_t offset) {
  return bytes.substr(slice(bytes, 0, offset).size());
}

/// GPU code is little-endian, as is every host that drives one.
template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  T value;
  const std::string_view part = slice(bytes, offset, sizeof value);
  std::memcpy(&value, part.data(), part.size());
  return value;
}

}  // namespace kg::binary
