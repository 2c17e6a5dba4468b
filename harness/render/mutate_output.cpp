#include "render/mutate_output.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/json.hpp"
#include "support/text.hpp"
#include "verdict/verdict.hpp"

namespace kg::render {
namespace {

using flows::MutantFate;

std::string list_of_mutants(const flows::MutateResults& results, MutantFate fate, std::string_view heading) {
  std::string text;
  for (const flows::Mutant& mutant : results.mutants) {
    if (mutant.fate != fate) continue;
    const translate::Mutation& change = mutant.mutation;
    text += printable(fmt::format("  {}:{}:{}: `{}` -> `{}`", mutant.file, change.line, change.column,
                                  change.before, change.after)) +
            "\n      " + printable(mutant.source_line) + '\n';
  }
  return text.empty() ? "" : fmt::format("{}:\n{}\n", heading, text);
}

}  // namespace

std::string summary_text(const flows::MutateResults& results) {
  const std::int64_t uncompiled = results.count(MutantFate::kDoesNotCompile);
  return list_of_mutants(results, MutantFate::kChangesResults, "Not caught, although they change a result") +
         list_of_mutants(results, MutantFate::kSameResults, "Not caught, and no result changed") +
         list_of_mutants(results, MutantFate::kNeverRan, "Not caught, since the line never ran") +
         fmt::format("{} of {} caught ({}%); drawn from {}{}\n", results.count(MutantFate::kCaught),
                     counted(std::ssize(results.mutants) - uncompiled, "mutant"),
                     std::floor(results.percent_caught()), results.possible,
                     uncompiled > 0 ? fmt::format(", with {} more that did not compile", uncompiled) : "");
}

std::string summary_json(const flows::MutateResults& results, Exit code) {
  Json mutants = Json::array();
  for (const flows::Mutant& mutant : results.mutants) {
    mutants.push_back({{"file", mutant.file},
                       {"line", mutant.mutation.line},
                       {"column", mutant.mutation.column},
                       {"before", mutant.mutation.before},
                       {"after", mutant.mutation.after},
                       {"source", mutant.source_line},
                       {"fate", to_text(mutant.fate)},
                       {"check", mutant.check},
                       {"reason", mutant.reason}});
  }
  return json_text({{"verdict", verdict::name_of(code)},
                    {"caught_pct", results.percent_caught()},
                    {"possible", results.possible},
                    {"mutants", mutants}});
}

}  // namespace kg::render
