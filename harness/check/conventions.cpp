#include "check/conventions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/outcome.hpp"

namespace kg::check {
namespace {

std::optional<Verified> try_verify(const cases::Case& c, const loader::Kernel& kernel, const Reader& reader,
                                   Poison poison) {
  try {
    return verify_all(cases::describe(c, &kernel), kernel, reader, poison);
  } catch (const Stop&) {
    return std::nullopt;
  }
}

bool leaves_elements_open(const Verified& verified) {
  return std::ranges::any_of(verified.cover, [](const std::vector<Cover>& cover) {
    return std::ranges::count(cover, Cover::kOpen) > 0;
  });
}

}  // namespace

Verified verify_with_conventions(const cases::Problem& problem, const loader::Kernel& kernel,
                                 const Reader& reader, Poison poison) {
  try {
    return verify_all(problem, kernel, reader, poison);
  } catch (const Stop& stop) {
    if (!is_wrong_result(stop.outcome) && stop.outcome.check != CheckKind::kBias) throw;
    for (const loader::Key& convention : problem.source.suite->conventions) {
      for (const std::string& value : convention.options) {
        loader::Kernel other = kernel;
        other.conventions[convention.name] = value;
        const std::optional<Verified> right = try_verify(problem.source, other, reader, poison);
        // The poison in an unwritten output would pass for a convention of NaN.
        if (!right || (stop.outcome.check == CheckKind::kUnwritten && !leaves_elements_open(*right)))
          continue;
        throw fault(stop.outcome.check,
                    fmt::format("right only by the convention {}={}", convention.name, value),
                    fmt::format("{0}\nif that is meant, declare convention(\"{1}\", \"{2}\"), or in Python "
                                "conventions={{\"{1}\": \"{2}\"}}",
                                stop.outcome.detail, convention.name, value),
                    stop.outcome.where);
      }
    }
    throw;
  }
}

}  // namespace kg::check
