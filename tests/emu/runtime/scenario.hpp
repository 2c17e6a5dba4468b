// A test program runs the scenario that its first argument names.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define EXPECT(condition)                                     \
  do {                                                        \
    if (!(condition)) {                                       \
      std::printf("line %d: not %s\n", __LINE__, #condition); \
      std::exit(10);                                          \
    }                                                         \
  } while (false)

inline std::map<std::string, void (*)()> scenarios;
inline char** arguments;

#define SCENARIO(name)                                                 \
  void name();                                                         \
  const bool name##_is_listed = scenarios.emplace(#name, name).second; \
  void name()

inline int run_scenario(char** words) {
  arguments = words + 2;
  scenarios.at(words[1])();
  return 0;
}
