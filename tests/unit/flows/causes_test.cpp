#include <gtest/gtest.h>

#include "job/failures.hpp"

namespace kg::job {
namespace {

check::CaseOutcome missed(double roundings, bool is_not_finite) {
  return {.status = results::Status::kFail,
          .check = results::CheckKind::kBound,
          .miss = {.roundings = {roundings, roundings, roundings}, .is_not_finite = is_not_finite}};
}

TEST(Causes, OnlyASlightMissStandsApartFromANanOrAnOverflow) {
  const std::array misses = {missed(2, false), missed(HUGE_VAL, false), missed(HUGE_VAL, true),
                             missed(2, true)};
  std::string table;
  for (const check::CaseOutcome& shown : misses) {
    for (const check::CaseOutcome& other : misses) table += stands_for(shown, other) ? '=' : '-';
    table += ' ';
  }
  EXPECT_EQ(table, "==-- ==== -=== -=== ");
}

}  // namespace
}  // namespace kg::job
