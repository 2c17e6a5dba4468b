// The worker process. It alone loads plugins and touches a device, so that nothing they do can take the
// host down.
#pragma once

namespace kg::worker {

/// Answers requests until the host goes away, then ends the process.
[[noreturn]] void serve();

/// Until it is called again with false, the watchdog waits for a compiler however short --timeout is. Calls
/// may nest.
void announce_compiler(bool is_running);

}  // namespace kg::worker
