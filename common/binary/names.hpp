// Readable names for the symbols of compiled code.
#pragma once

#include <string>
#include <string_view>

namespace kg::binary {

/// With its return type and parameters. What a compiler adds to tell copies of a symbol apart is left out.
std::string demangle(std::string_view symbol);

/// A demangled name without its return type, parameters and anonymous namespaces: "ops::scale<float>".
std::string short_name(std::string_view name);

/// A symbol's name with its namespaces, and without types or template arguments: "ops::scale".
std::string qualified_name(std::string_view symbol);

/// The last part of `qualified_name`.
std::string unqualified_name(std::string_view symbol);

}  // namespace kg::binary
