// Runs a kernel of a loaded code object on the virtual device. This is all that a runtime needs of the
// emulator.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>

#include "device/device.hpp"
#include "device/traced_program.hpp"
#include "emu/amdgcn/arch.hpp"
#include "emu/amdgcn/kernel_descriptor.hpp"

namespace kg::amdgcn {

class Code;

/// A function's machine code, as offsets from the start of the loaded image.
struct FunctionRange {
  std::uint32_t begin, end;
};

/// The instructions of a code object that is loaded at `image`. Each function is decoded when it first runs.
/// A Site is an instruction's offset in the image. The functions must lie inside the image.
std::shared_ptr<Code> make_code(const Arch& arch, device::Address image,
                                std::vector<FunctionRange> functions);

/// The instructions of a function that the emulator cannot execute, by name.
std::set<std::string> unimplemented_instructions(Code& code, FunctionRange function);

/// The offsets in a function that a branch leads to or falls through to, or at which other lanes may be
/// active.
std::set<std::uint32_t> branch_starts(Code& code, FunctionRange function);

/// The mnemonics that the emulator knows, as LLVM prints them. It may list some that this arch lacks.
std::vector<std::string> implemented_instructions(const Arch& arch);

/// `kernel` is the Site of the first instruction. `arguments` starts with the kernel's arguments, hidden ones
/// included, and must also hold the 64 bytes of the dispatch packet. `run` sets `readers_fence`.
struct Dispatch : device::LaunchConfig {
  std::shared_ptr<Code> code;
  device::TracedProgram* traced;  ///< The same as `program`.
  KernelDescriptor descriptor;
  std::uint32_t packet_offset;  ///< In `arguments`.
  std::uint32_t scratch_bytes;  ///< For each lane, with any dynamic stack.
  /// Called whenever a wave sleeps or interrupts the host, so that the runtime can answer a printf. It
  /// returns the name of a service that was asked for and is not emulated, or else nothing.
  std::function<std::string()> serve_host;
  /// Called at a trap. It returns what a failed assert has printed, or else nothing.
  std::function<std::string()> trap_message;
};

/// How many blocks of a kernel fit on one processor at a time. `lds_bytes` is static and dynamic together.
unsigned resident_blocks(const Arch& arch, const KernelDescriptor& kernel, unsigned threads,
                         std::uint64_t lds_bytes);

/// Runs the launch now. It is for a Work that was enqueued.
void run(device::Device& device, Dispatch dispatch, device::WatchedCall& watch);

/// Why this host cannot run the emulator, or else nothing.
std::string why_host_cannot_emulate();

}  // namespace kg::amdgcn
