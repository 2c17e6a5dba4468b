// Entries of kg_services for a device whose memory is the host's. They act at once, whatever the stream.
#pragma once

#include <kernelgate/abi.h>

#include <cstdint>

namespace kg::host {

kg_status allocate(std::uint64_t bytes, void** memory, kg_message* why);
void release(void* memory);
kg_status allocate_guarded(std::uint64_t bytes, void** memory, std::uint64_t* mapped, kg_message* why);
void release_guarded(void* memory, std::uint64_t mapped);
kg_status copy(void* to, const void* from, std::uint64_t bytes, std::int32_t direction, void* stream,
               kg_message* why);
kg_status fill(const kg_tensor* tensor, const kg_fill* fill, void* stream, kg_message* why);
kg_status checksum(const void* memory, std::uint64_t bytes, std::uint64_t* sum, void* stream,
                   kg_message* why);

/// The memory that this process may count on: what is available, within its control group's limit.
std::uint64_t usable_memory();

}  // namespace kg::host
