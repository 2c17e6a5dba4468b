#include "emu/runtime/host_program.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <libelf.h>
#include <link.h>
#include <unistd.h>

#include <cstring>

#include "dwarf/source_map.hpp"

namespace kg::runtime {
namespace {

/// The first backtrace loads a library. That must not happen under the session's lock, which another thread
/// may want while it holds the dynamic loader's.
const CallStack kFirstStack = CallStack::here();

/// Unlike dladdr, this takes no lock.
const link_map* library_holding(const void* address) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

/// The program's own file has no name in the list of libraries. Where it was started through a loader,
/// /proc/self/exe is that loader, so the file is found by what is mapped at one of its addresses.
std::string file_mapped_at(const void* address) {
  const auto at = reinterpret_cast<device::Address>(address);
  std::FILE* maps = std::fopen("/proc/self/maps", "re");
  std::string path;
  for (char line[4352]; maps != nullptr && std::fgets(line, sizeof line, maps) != nullptr;) {
    char* rest = nullptr;
    const device::Address begin = std::strtoul(line, &rest, 16), end = std::strtoul(rest + 1, nullptr, 16);
    const char* name = std::strchr(line, '/');
    if (begin <= at && at < end && name != nullptr) path.assign(name, std::strcspn(name, "\n"));
  }
  if (maps != nullptr) std::fclose(maps);
  return path;
}

dwarf::SourceMap& source_map_of(const std::string& path) {
  static auto* known = new std::map<std::string, dwarf::SourceMap>;
  if (const auto found = known->find(path); found != known->end()) return found->second;
  elf_version(EV_CURRENT);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  Elf* elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  if (file >= 0) close(file);
  return known->try_emplace(path, elf).first->second;
}

}  // namespace

CallStack CallStack::here() {
  CallStack stack{};
  stack.depth = backtrace(stack.frames, kMostFrames);
  return stack;
}

device::Trace HostProgram::trace_of(const CallStack& stack, const std::string& label) {
  const auto& [frames, depth] = stack;
  const auto [entry, added] =
      sites_.try_emplace({{frames, frames + depth}, label}, static_cast<device::Site>(stacks_.size() + 1));
  if (added) stacks_.push_back(&entry->first);
  return device::Trace::of(*this, entry->second);
}

std::vector<std::string> HostProgram::lines_at(device::Site site) {
  const auto& [frames, label] = *stacks_.at(static_cast<std::size_t>(site) - 1);
  const link_map* emulator = library_holding(&kFirstStack);
  const link_map* caller = nullptr;
  for (void* frame : frames) {
    const link_map* library = library_holding(frame);
    if (library == emulator && caller == nullptr) continue;
    // Beyond the library that made the call lie lines that would only mislead, such as an interpreter's.
    if (library == nullptr || (caller != nullptr && library != caller)) break;
    caller = library;
    dwarf::SourceMap& map = source_map_of(file_mapped_at(frame));
    const dwarf::SourcePath path = map.path(reinterpret_cast<device::Address>(frame) - 1 - library->l_addr);
    if (const std::vector<std::string> lines = dwarf::users_lines(path); !lines.empty())
      return {lines.back()};
  }
  return {label};
}

}  // namespace kg::runtime
