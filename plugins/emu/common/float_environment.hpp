#pragma once

#include <cfenv>

namespace kg::emu {

/// The program may have changed how its thread rounds and flushes, as linking with -ffast-math does.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&programs_own_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&programs_own_); }

 private:
  std::fenv_t programs_own_{};
};

}  // namespace kg::emu
