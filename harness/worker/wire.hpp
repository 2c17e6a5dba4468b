// Messages as bytes. Both ends are the same program, so the form needs no version.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

/// Lists the members of a message, in the namespace of its type.
#define KG_WIRE(Type, ...) \
  inline auto wire_fields(Type& m) { return std::tie(__VA_ARGS__); }

namespace kg::worker {

struct BadMessage : std::runtime_error {
  BadMessage() : std::runtime_error("a message from the worker process is damaged") {}
};

namespace wire {

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept List = requires(T list) { list.resize(0); };

template <class T>
void put(std::string& bytes, const T& value) {
  if constexpr (Plain<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (List<T>) {
    put(bytes, static_cast<std::uint32_t>(value.size()));
    for (const auto& entry : value) put(bytes, entry);
  } else {
    std::apply([&](const auto&... field) { (put(bytes, field), ...); }, wire_fields(const_cast<T&>(value)));
  }
}

template <class T>
void take(std::string_view& bytes, T& value) {
  if constexpr (Plain<T>) {
    if (bytes.size() < sizeof value) throw BadMessage();
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
  } else if constexpr (List<T>) {
    std::uint32_t count = 0;
    take(bytes, count);
    if (count > bytes.size()) throw BadMessage();
    value.resize(count);
    for (auto& entry : value) take(bytes, entry);
  } else {
    std::apply([&](auto&... field) { (take(bytes, field), ...); }, wire_fields(value));
  }
}

}  // namespace wire

template <class... Parts>
std::string encoded(const Parts&... parts) {
  std::string bytes;
  (wire::put(bytes, parts), ...);
  return bytes;
}

/// Takes a value off the front of `bytes`.
template <class T>
T take(std::string_view& bytes) {
  T value{};
  wire::take(bytes, value);
  return value;
}

template <class T>
T decoded(std::string_view bytes) {
  return take<T>(bytes);
}

}  // namespace kg::worker
