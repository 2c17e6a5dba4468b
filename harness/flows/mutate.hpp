// Measures a project's checks, by how many small changes to its kernels they catch.
#pragma once

#include <functional>

#include "compile/project.hpp"
#include "job/request.hpp"
#include "translate/mutations.hpp"

namespace kg::flows {

struct MutateRequest {
  /// Builds the sources with that change, or with none. It may be called from several threads.
  std::function<job::JobRequest(const translate::EditedFile&)> build;
  std::vector<std::string> files;  ///< Patterns on the path of a file to change. With none, any may be.
  std::int64_t count = 50;         ///< Of the mutants to draw.
};

enum class MutantFate : std::uint8_t {
  kCaught,
  kChangesResults,  ///< Not caught, although some result differs.
  kSameResults,     ///< Not caught. Either it does what the original does, or no case shows the difference.
  kNeverRan,
  kDoesNotCompile
};

std::string_view to_text(MutantFate fate);

struct Mutant {
  std::string file;
  translate::Mutation mutation;
  std::string source_line;
  MutantFate fate = MutantFate::kNeverRan;
  std::string check, reason;  ///< Of one that was caught.
};

struct MutateResults {
  std::int64_t possible = 0;    ///< How many there were to draw from.
  std::vector<Mutant> mutants;  ///< In the order of the source.

  std::int64_t count(MutantFate fate) const;
  /// Of those that compile.
  double percent_caught() const;
};

/// Throws kg::Error if the kernels do not pass as they are.
MutateResults run_mutants(const MutateRequest& request);

}  // namespace kg::flows
