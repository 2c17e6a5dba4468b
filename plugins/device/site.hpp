// Places in a kernel's code, and the interface through which a front end names them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kg::device {

class Region;
struct Trace;

/// The device's memory is the host's, so the device may read and write at an address that it has checked.
using Address = std::uintptr_t;

/// One instruction of a Program. The front end chooses the numbers; the device only stores and compares them.
enum class Site : std::uint32_t { None = 0 };

/// Code that a front end has loaded. It must outlive every launch and allocation that refers to it.
class Program {
 public:
  virtual ~Program() = default;

  /// The user's source lines at a site, each as "file.cu:41". Inlining gives several, outermost first.
  virtual std::vector<std::string> lines_at(Site site) = 0;
  /// The same with the files' whole paths, where a front end counts costs.
  virtual std::vector<std::string> paths_and_lines_at(Site /*site*/) { return {}; }
  /// The user's functions at a site, with their namespaces. A waiver may name any of them.
  virtual std::vector<std::string> functions_at(Site site) = 0;
  /// The name of a launch's kernel, with its namespaces, or empty if it is not known. Where `kernel` is
  /// Site::None, it must be found from `trace`, which is that of one of the launch's threads.
  virtual std::string kernel_name(Site kernel, const Trace& trace) = 0;
  /// The program's own variable or constant nearest to an address, or null if the address is not its own.
  virtual Region* variable_near(Address at) = 0;
};

/// An instruction and the calls that led to it, innermost first. It is empty if the place is not known.
struct Trace {
  static constexpr int kMostSites = 16;

  static Trace of(Program& program, Site site) { return {&program, {site}, 1}; }

  /// The user's source lines of all its sites, outermost first.
  std::vector<std::string> lines() const;
  /// The innermost of `lines`, or `otherwise` if there is none.
  std::string line(const std::string& otherwise = "an unknown line") const;

  Program* program = nullptr;
  Site sites[kMostSites];
  int depth = 0;
};

}  // namespace kg::device
