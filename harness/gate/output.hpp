#pragma once

#include <iosfwd>
#include <string>

#include "gate/history.hpp"
#include "gate/outcome.hpp"

namespace kg::gate {

/// A table with the worst first, and the verdict last. Unchanged cases are listed only as far as they fit.
std::string to_terminal(const Outcome& outcome);
std::string to_terminal(const History& history);

/// Short enough for a comment on a pull request, however many cases there are.
std::string to_markdown(const Outcome& outcome);

std::string to_junit(const Outcome& outcome);

void write_json(std::ostream& out, const Outcome& outcome);
void write_json(std::ostream& out, const History& history);

}  // namespace kg::gate
