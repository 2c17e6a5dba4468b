// The cards that a process can be shown, and the code that it loads for one.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "device/graph.hpp"
#include "emu/api/types.hpp"

namespace kg::api {

struct LaunchRequest {
  const void* function;
  Dim3 grid, block;
  std::size_t shared_bytes;
  void* stream;
  void** arguments = nullptr;
  void** extra = nullptr;  ///< The other way to pass the arguments: packed as the kernel lays them out.
  bool cooperative = false;
  void *start_event = nullptr, *stop_event = nullptr;
  std::optional<Dim3> cluster{};
  bool may_overlap = false;  ///< With the kernel before it in its stream.
};

/// A handle of a function is the address of one.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  virtual FunctionAttributes attributes() const = 0;
  virtual void set_attribute(FunctionAttribute attribute, int value) = 0;
  virtual int blocks_per_processor(int threads, std::size_t dynamic_shared) const = 0;
  /// The offset and the size of each of its arguments.
  virtual std::vector<std::pair<std::size_t, std::size_t>> arguments() const = 0;
  /// The work has its own copy of the arguments, and keeps the code loaded. This throws a RuntimeError if a
  /// GPU would refuse the launch. `packed` is what `extra` gives.
  virtual device::Work prepare(const LaunchRequest& request, std::string_view packed,
                               const device::Trace& caller) = 0;

  std::string symbol;  ///< Mangled.
  std::string name;    ///< As results give it.
};

struct Variable {
  device::Address address;
  std::uint64_t size;
};

/// Names are mangled. These may throw a LoadError.
class Code {
 public:
  virtual ~Code() = default;

  /// Null if there is none such.
  virtual std::unique_ptr<LoadedKernel> find_kernel(const std::string& symbol) = 0;
  virtual std::optional<Variable> find_variable(const std::string& symbol) = 0;
  virtual std::size_t kernel_count() const = 0;
};

enum class Vendor : std::uint8_t { Amd, Nvidia };

struct Card {
  /// Such as "emu-gfx942".
  std::string device_name() const { return "emu-" + std::string(arch); }
  /// As a program is told it.
  std::string product_name() const { return std::string(product) + " (emulated)"; }

  Vendor vendor;
  std::size_t index;  ///< In its vendor's table of archs.
  std::string_view arch, product;
  int major, minor;
  unsigned wave_size, processors;
  std::uint64_t shared_per_block, last_cache_bytes, memory_bytes;
  /// Throws a LoadError. The image may go on past the code's end.
  std::shared_ptr<Code> (*load)(std::string_view image);
  device::Region* (*variable_near)(device::Address at);
};

std::vector<Card> amd_cards();
std::vector<Card> nvidia_cards();
const std::vector<Card>& all_cards();

/// Throws a RuntimeError if this host cannot emulate, or if the process has chosen another card.
void choose_card(const Card& card);
/// The chosen card, or else the one that the environment names. Throws a RuntimeError if there is none.
const Card& card();

/// The copy that is enqueued next stands for a kernel that lets the one after it start early.
void note_late_copy(void* to, std::uint64_t bytes, void* stream);

/// That of the newest stand-in for libamdhip64 that the process had loaded at its first call.
int rocm_major();

}  // namespace kg::api
