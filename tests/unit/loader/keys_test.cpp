// The names that the harness keeps for the keys that it adds to a case, now and in later releases.
#include <gtest/gtest.h>

#include <kernelgate/suite.hpp>

#include "loader/plugin.hpp"

namespace kg::loader {
namespace {

KG_SUITE("op", "", [](const Case&, Problem&) {}).width("n");

/// Why the suite is refused when its key has that name, or empty text.
std::string refusal(const char* name) {
  kg_plugin plugin = *kernelgate_plugin();
  kg_suite suite = *plugin.suites[0];
  kg_key key = *suite.keys[0];
  key.name = name;
  const kg_key* const keys[] = {&key};
  const kg_suite* const suites[] = {&suite};
  suite.keys = keys;
  plugin.suites = suites;
  try {
    read_plugin(&plugin, "");
  } catch (const Unusable& error) {
    return error.what();
  }
  return "";
}

TEST(Keys, OnlyTheReservedNamesAreRefused) {
  for (const char* name : {"values", "pad", "offset", "alias", "fused", "kg_later"})
    EXPECT_NE(refusal(name).find("uses for its own keys"), std::string::npos) << name;
  for (const char* name : {"padding", "kg", "pkg_size"}) EXPECT_EQ(refusal(name), "") << name;
}

}  // namespace
}  // namespace kg::loader
