#include "cli/command.hpp"
#include "worker/server.hpp"

namespace kg::cli {
namespace {

struct WorkerCommand {
  void declare(Options&) {}
  Exit run() const { worker::serve(); }
};

[[maybe_unused]] const bool kWorkerRegistered = register_command<WorkerCommand>("worker", "", {});

}  // namespace
}  // namespace kg::cli
