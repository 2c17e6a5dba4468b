// The host's side of a call across the C boundary.
#pragma once

#include <kernelgate/abi.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

namespace kg::loader {

/// A plugin answered with another status than KG_OK.
class CallError : public std::runtime_error {
 public:
  CallError(kg_status status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  kg_status status() const { return status_; }

 private:
  kg_status status_;
};

/// A buffer for a plugin's text.
class Message {
 public:
  Message() { buffer_[0] = '\0'; }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  kg_message* get() { return &message_; }
  std::string text() const { return {buffer_, strnlen(buffer_, sizeof buffer_)}; }

 private:
  char buffer_[4096];
  kg_message message_{buffer_, sizeof buffer_};
};

/// Calls `function(args..., message)` and throws CallError unless it answers KG_OK. A null function is
/// unsupported.
template <class Function, class... Args>
void call(Function function, Args... args) {
  if (function == nullptr) throw CallError(KG_UNSUPPORTED, "the backend does not offer this");
  Message why;
  const kg_status status = function(args..., why.get());
  if (status == KG_OK) return;
  const std::string reason = why.text();
  throw CallError(status, reason.empty() ? "status " + std::to_string(status) + " with no reason" : reason);
}

/// As `call`, but returns false for KG_UNSUPPORTED.
template <class Function, class... Args>
bool call_optional(Function function, Args... args) {
  if (function == nullptr) return false;
  try {
    call(function, args...);
    return true;
  } catch (const CallError& error) {
    if (error.status() != KG_UNSUPPORTED) throw;
    return false;
  }
}

/// A plugin's struct at this release's size: fields that it lacks are zero, and later ones are dropped.
template <class T>
T resized(const T* foreign) {
  T own{};
  std::memcpy(&own, foreign, std::min<std::size_t>(foreign->size, sizeof own));
  return own;
}

inline std::string text_of(const char* text) { return text != nullptr ? text : ""; }

template <std::size_t N>
std::string field_text(const char (&field)[N]) {
  return {field, strnlen(field, N)};
}

}  // namespace kg::loader
