// The worker process. It alone loads plugins and touches a device, so that nothing they do can take the
// host down.
#pragma once

namespace kg::worker {

/// Answers requests until the host goes away, then ends the process.
[[noreturn]] void serve();

}  // namespace kg::worker
