// Moves the bytes of a call's regions between the host and the device.
#pragma once

#include "check/bytes.hpp"
#include "check/placement.hpp"

namespace kg::check {

/// Images one after another in the arenas' stage, in one copy from the host. Returns where each begins.
Addresses stage_images(const loader::Device& device, Arenas& arenas, const std::vector<Bytes>& images);

/// Both wait until they are done, and may overwrite the stage.
void upload_images(const loader::Device& device, Arenas& arenas, const std::vector<Region>& regions,
                   const std::vector<Bytes>& images);
std::vector<Bytes> download_images(const loader::Device& device, Arenas& arenas,
                                   const std::vector<Region>& regions);

}  // namespace kg::check
