#include "translate/mutations.hpp"

#include <gtest/gtest.h>

namespace kg::translate {
namespace {

std::vector<std::string> mutants_of(std::string_view text, bool is_python = false) {
  std::vector<std::string> all;
  for (const Mutation& mutation : find_mutations(Tokens(text), is_python))
    all.push_back(mutation.applied_to(text));
  return all;
}

TEST(Mutations, OperatorsNumbersNamesAndCallsChange) {
  using Texts = std::vector<std::string>;
  EXPECT_EQ(mutants_of("a <= b+7;"), (Texts{"a < b+7;", "a <= b-7;", "a <= b+8;"}));
  EXPECT_EQ(mutants_of("for (;i<n;) x = fmaxf(x, y);"),
            (Texts{"for (;i<=n;) x = fmaxf(x, y);", "for (;i<n;) x = fminf(x, y);"}));
  EXPECT_EQ(mutants_of("{ __syncthreads(); }"), Texts{"{ (void)0; }"});
  EXPECT_EQ(mutants_of("y = a*b  # c + d", true), Texts{"y = a+b  # c + d"});
}

TEST(Mutations, TypesLaunchesCommentsAndDirectivesDoNot) {
  EXPECT_TRUE(
      mutants_of("#define A (b + 1)\nVec<T, 4>* p = &q; const T& r = *s; k<<<g, b>>>(-x, i++); // a + b")
          .empty());
}

}  // namespace
}  // namespace kg::translate
