// Values as bytes: a worker's messages, a job's journal, and the recipe that lies beside a plugin.
//
// A text is its length in decimal, a colon and its bytes. A list or a map is its size as a text, and then its
// entries. A number, or an array of them, is its bytes in memory, so only the program that wrote one may read
// it.
#pragma once

#include <charconv>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

/// Lists the members of a struct, in the namespace of its type.
#define KG_WIRE(Type, ...) \
  inline auto wire_fields(Type& m) { return std::tie(__VA_ARGS__); }

namespace kg::wire {

struct DamagedBytes : std::runtime_error {
  DamagedBytes() : std::runtime_error("a message from the worker process is damaged") {}
};

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T> || requires(T array) { array.fill(0.0); };

template <class T>
concept Text = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

template <class T>
concept Map = requires { typename T::mapped_type; };

template <class T>
concept List = requires(T list) { list.resize(0); };

template <class T>
void put(std::string& bytes, const T& value) {
  if constexpr (Number<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Text<T>) {
    bytes.append(std::to_string(value.size())).append(":").append(value);
  } else if constexpr (Map<T>) {
    put(bytes, std::to_string(value.size()));
    for (const auto& [key, entry] : value) (put(bytes, key), put(bytes, entry));
  } else if constexpr (List<T>) {
    put(bytes, std::to_string(value.size()));
    for (const auto& entry : value) put(bytes, entry);
  } else {
    std::apply([&](const auto&... field) { (put(bytes, field), ...); }, wire_fields(const_cast<T&>(value)));
  }
}

/// A length or a size, which cannot be more than the bytes that are left.
inline std::size_t parse_size(std::string_view digits, std::size_t most) {
  std::size_t size = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
  if (error != std::errc() || end != digits.data() + digits.size() || size > most) throw DamagedBytes();
  return size;
}

inline std::string_view take_text(std::string_view& bytes) {
  const std::size_t colon = bytes.find(':');
  if (colon == std::string_view::npos) throw DamagedBytes();
  const std::string_view text =
      bytes.substr(colon + 1, parse_size(bytes.substr(0, colon), bytes.size() - colon - 1));
  bytes.remove_prefix(colon + 1 + text.size());
  return text;
}

inline std::size_t take_size(std::string_view& bytes) {
  const std::string_view digits = take_text(bytes);
  return parse_size(digits, bytes.size());
}

template <class T>
void take_into(std::string_view& bytes, T& value) {
  if constexpr (Number<T>) {
    if (bytes.size() < sizeof value) throw DamagedBytes();
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  } else if constexpr (Text<T>) {
    value = take_text(bytes);
  } else if constexpr (Map<T>) {
    for (std::size_t left = take_size(bytes); left > 0; --left) {
      typename T::key_type key;
      take_into(bytes, key);
      take_into(bytes, value[key]);
    }
  } else if constexpr (List<T>) {
    value.resize(take_size(bytes));
    for (auto& entry : value) take_into(bytes, entry);
  } else {
    std::apply([&](auto&... field) { (take_into(bytes, field), ...); }, wire_fields(value));
  }
}

template <class... Parts>
std::string encoded(const Parts&... parts) {
  std::string bytes;
  (put(bytes, parts), ...);
  return bytes;
}

/// Takes a value off the front of `bytes`.
template <class T>
T take(std::string_view& bytes) {
  T value{};
  take_into(bytes, value);
  return value;
}

template <class T>
T decoded(std::string_view bytes) {
  return take<T>(bytes);
}

}  // namespace kg::wire
