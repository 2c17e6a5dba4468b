// The order that holds among only some waves of a block, and the completion of asynchronous accesses.
//
// Each wave has a vector of clocks, with an entry for every agent: the agent's accesses before that clock
// come before the wave's next one. The agents are the waves, and whatever completes accesses on their behalf,
// such as an mbarrier. An asynchronous access is recorded with a ticket in place of its clock. The ticket
// later says which agent completed it, and when.
#pragma once

#include <memory>
#include <vector>

#include "device/shadow_page.hpp"

namespace kg::device {

inline constexpr std::uint32_t kInFlight = UINT32_MAX;

/// Stands for the accesses of one asynchronous instruction.
struct Ticket {
  std::uint32_t clock = kInFlight;  ///< When they were complete for every lane.
  std::uint32_t agent;
  std::uint32_t pending_lanes;
  std::uint32_t first_clock = kInFlight;  ///< When they were complete for any lane.
};

struct Tickets {
  /// The access as its agent made it on completion. While it is in flight, the clock is kInFlight.
  AccessRecord completed(AccessRecord record) const {
    const Ticket& ticket = all[record.clock & ~AccessRecord::kAsynchronous];
    const bool is_pending = (ticket.pending_lanes >> record.thread() % kLanes & 1) != 0;
    record.clock = is_pending ? kInFlight : std::min(ticket.clock, ticket.first_clock);
    if (ticket.agent != record.thread() / kLanes) record.set_thread(ticket.agent * kLanes);
    return record;
  }

  static constexpr unsigned kLanes = 32;  ///< Only waves of this size make asynchronous accesses.
  std::vector<Ticket> all;
};

struct PartialOrder {
  const std::uint32_t* known_to(unsigned wave) const { return &known[wave * width]; }
  std::uint32_t* known_to(unsigned wave) { return &known[wave * width]; }

  std::vector<std::uint32_t> known;  ///< Empty if the front end has no such order.
  std::size_t width = 0;
  std::shared_ptr<Tickets> tickets;
};

}  // namespace kg::device
