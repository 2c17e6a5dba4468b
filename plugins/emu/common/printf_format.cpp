// A kernel chooses the format, so none is passed on as it is: each conversion is checked and built anew.
#include "emu/common/printf_format.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <optional>

#include "binary/bytes.hpp"

namespace kg::emu {
namespace {

/// A larger width or precision is cut to this.
constexpr int kWidestField = 1 << 16;

std::optional<std::uint64_t> take_word(std::string_view& packed) {
  if (packed.size() < 8) return std::nullopt;
  const auto word = binary::read_at<std::uint64_t>(packed, 0);
  packed.remove_prefix(8);
  return word;
}

std::string_view take_string(std::string_view& packed) {
  const std::string_view string = packed.substr(0, packed.find('\0'));
  packed.remove_prefix(std::min(packed.size(), string.size() / 8 * 8 + 8));
  return string;
}

std::string_view take_any_of(std::string_view& format, std::string_view characters) {
  const std::string_view taken = format.substr(0, format.find_first_not_of(characters));
  format.remove_prefix(taken.size());
  return taken;
}

/// A width or precision: digits, or a star that takes an argument.
int take_field(std::string_view& format, std::string_view& arguments) {
  int value = 0;
  if (format.starts_with('*')) {
    format.remove_prefix(1);
    value = static_cast<int>(take_word(arguments).value_or(0));
  } else {
    const std::string_view digits = take_any_of(format, "0123456789");
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
  }
  return std::clamp(value, -kWidestField, kWidestField);
}

/// Formats the conversion at the start of `format`, which has lost its '%'. Null if that cannot be done.
std::optional<std::string> convert(std::string_view& format, std::string_view& arguments) {
  const std::string flags(take_any_of(format, "-+ #0"));
  const int width = take_field(format, arguments);
  int precision = -1;
  if (format.starts_with('.')) {
    format.remove_prefix(1);
    precision = take_field(format, arguments);
  }
  const std::string_view length = take_any_of(format, "hljztL");
  if (format.empty() || arguments.size() < 8) return std::nullopt;
  const char kind = format.front();
  format.remove_prefix(1);

  const auto print = [&](std::string_view modifier, auto value) {
    const std::string spec = "%" + flags + "*.*" + std::string(modifier) + kind;
    std::string out(std::max(std::snprintf(nullptr, 0, spec.c_str(), width, precision, value), 0), '\0');
    std::snprintf(out.data(), out.size() + 1, spec.c_str(), width, precision, value);
    return out;
  };
  const auto is_any_of = [&](std::string_view kinds) { return kinds.find(kind) != std::string_view::npos; };
  if (kind == 's') return print("", std::string(take_string(arguments)).c_str());
  const std::uint64_t word = take_word(arguments).value_or(0);
  if (kind == 'n') return "";
  if (kind == 'c') return print("", static_cast<int>(word));
  if (kind == 'p') return print("", reinterpret_cast<void*>(word));
  if (is_any_of("fFeEgGaA")) return print("", std::bit_cast<double>(word));
  if (!is_any_of("diouxX")) return std::nullopt;
  const bool narrow = length.empty() || length == "h" || length == "hh";
  return narrow ? print(length, static_cast<int>(word)) : print("ll", static_cast<long long>(word));
}

}  // namespace

std::string format_printf(std::string_view format, std::string_view arguments) {
  constexpr std::size_t kLongestText = 1 << 24;
  std::string out;
  while (out.size() < kLongestText) {
    const std::size_t mark = format.find('%');
    out += format.substr(0, mark);
    if (mark == std::string_view::npos) break;
    format.remove_prefix(mark + 1);
    if (format.starts_with('%')) {
      format.remove_prefix(1);
      out += '%';
      continue;
    }
    const std::optional<std::string> converted = convert(format, arguments);
    if (!converted) break;
    out += *converted;
  }
  return out;
}

std::string format_printf(std::string_view message) {
  const std::string_view format = take_string(message);
  return format_printf(format, message);
}

}  // namespace kg::emu
