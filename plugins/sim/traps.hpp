// Turns what no hook can see into findings: a signal in a kernel, and a loop that touches no memory.
#pragma once

namespace kg::sim {

class Core;

/// Once per process. A signal from outside a kernel goes to the handler that was there before.
void install_traps();

/// While it lives, this thread of the host runs the core's blocks.
class TrapScope {
 public:
  explicit TrapScope(Core& core);
  TrapScope(const TrapScope&) = delete;
  TrapScope& operator=(const TrapScope&) = delete;
  ~TrapScope();

 private:
  Core* outer_;
};

}  // namespace kg::sim
