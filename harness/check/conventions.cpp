#include "check/conventions.hpp"

#include <fmt/core.h>

#include "check/outcome.hpp"

namespace kg::check {
namespace {

bool is_right_for(const cases::Case& c, const loader::Kernel& kernel, const Reader& reader, Poison poison) {
  try {
    verify_all(cases::describe(c, &kernel), kernel, reader, poison);
    return true;
  } catch (const Stop&) {
    return false;
  }
}

}  // namespace

Verified verify_with_conventions(const cases::Problem& problem, const loader::Kernel& kernel,
                                 const Reader& reader, Poison poison) {
  try {
    return verify_all(problem, kernel, reader, poison);
  } catch (const Stop& stop) {
    // The poison in an unwritten output would pass for a convention of NaN.
    if (!is_wrong_result(stop.outcome) || stop.outcome.check == CheckKind::kUnwritten) throw;
    for (const loader::Key& convention : problem.source.suite->conventions) {
      for (const std::string& value : convention.options) {
        loader::Kernel other = kernel;
        other.conventions[convention.name] = value;
        if (!is_right_for(problem.source, other, reader, poison)) continue;
        throw fault(stop.outcome.check,
                    fmt::format("right only by the convention {}={}", convention.name, value),
                    fmt::format("{}\nif that is meant, declare convention(\"{}\", \"{}\")",
                                stop.outcome.detail, convention.name, value),
                    stop.outcome.where);
      }
    }
    throw;
  }
}

}  // namespace kg::check
