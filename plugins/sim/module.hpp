// A loaded plugin, as its file describes it: its variables, its functions and its source lines.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "dwarf/source_map.hpp"
#include "sim/device_names.hpp"

namespace kg::sim {

struct Symbol {
  Address begin;  ///< For a thread-local variable, its offset.
  std::uint64_t size;
  const char* mangled;
};

using dwarf::SourcePath;

/// Where `a` lies in the source against `b`: negative before it, 0 at it, positive after it.
int compare(const SourcePath& a, const SourcePath& b);

class Module final : public device::Program {
 public:
  /// The plugin that holds this code; null if none does. It lives as long as the process.
  static Module* holding(Address code);

  bool holds(Address at) const { return at >= begin_ && at < end_; }
  Address address_of(Site site) const {
    return begin_ + static_cast<std::uint32_t>(static_cast<Address>(site) - begin_);
  }

  /// These leave out what is the SDK's or the system's.
  std::vector<std::string> lines_at(Site site) override;
  std::vector<std::string> functions_at(Site site) override;
  std::string kernel_name(Site kernel, const Trace& trace) override;
  Region* variable_near(Address at) override;

  /// The thread-local variable nearest to an offset.
  const Symbol* shared_near(Address offset) const;
  /// A symbol's unqualified name, remembered: every launch asks.
  std::string name_of(const Symbol& symbol);
  const Symbol* function_at(Address pc) const;
  /// What a kernel's __launch_bounds__ allows a block; 0 if it has none.
  std::uint32_t thread_bound(Address kernel) const;

  /// Follows frame pointers from `frame`, starting at the frame that returns to `first`. With Site::None it
  /// starts at the first that returns into this plugin.
  Trace walk_stack(const void* frame, Site first);

  /// The inlined calls at a return address; empty without debug information.
  SourcePath path(Site site);
  SourcePath path(const Trace& trace);
  /// The debug entry of the function that holds an address.
  std::optional<Dwarf_Die> function_entry(Address at) { return source_->function_entry(at - bias_); }

  // Offsets in thread-local storage. The first two are missing if the file was stripped.
  std::optional<Address> builtins, dynamic_shared;
  std::uint64_t shared_span = 0;

 private:
  struct Segment {
    Address begin, end;
    bool writable;
  };
  void read_symbols(const char* file, const std::vector<Segment>& segments, const Segment& relocated);

  Address bias_ = 0, begin_ = ~Address{0}, end_ = 0;
  Elf* elf_ = nullptr;
  std::vector<Symbol> functions_, shared_;
  std::deque<Region> variables_, constants_;
  std::map<std::string, const std::uint32_t*>
      thread_bounds_;  ///< By the kernel's part of their mangled name.

  std::unique_ptr<dwarf::SourceMap> source_;
  std::mutex names_mutex_;
  std::map<const Symbol*, std::string> names_;
};

}  // namespace kg::sim
