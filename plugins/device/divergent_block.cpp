#include "device/divergent_block.hpp"

#include <utility>

namespace kg::device {
namespace {

constexpr std::size_t kAgentsPerBlock = 48;

void raise_clocks(std::uint32_t* to, const std::uint32_t* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = std::max(to[i], from[i]);
}

void raise_clock(SyncPoint& point, std::size_t entry, std::uint32_t clock) {
  point.clocks.resize(std::max(point.clocks.size(), entry + 1));
  point.clocks[entry] = std::max(point.clocks[entry], clock);
}

}  // namespace

void DivergentBlock::size_partial_order() {
  partial.width = 2 * wave_count() + kAgentsPerBlock * launch->config.cluster_size();
  partial.known.assign(wave_count() * partial.width, 0);
  knows_anything_ = false;
}

void DivergentBlock::forget_partial_order() {
  if (std::exchange(knows_anything_, false)) std::ranges::fill(partial.known, 0);
  agents_ = 0;
  // Later blocks may still ask about the last one's.
  if (partial.tickets.use_count() != 1) partial.tickets = std::make_shared<Tickets>();
  partial.tickets->all.clear();
}

void DivergentBlock::arrive_at(SyncPoint& point, unsigned wave, LaneMask lanes) {
  point.clocks.resize(used_width());
  raise_clocks(point.clocks.data(), partial.known_to(wave), point.clocks.size());
  point.clocks[wave] = ++clock;
  HappensBefore& order = launch->happens_before;
  for_lanes(speculating || order.empty() ? 0 : lanes, [&](unsigned lane) {
    const ThreadState::History& history = thread_states_[wave * Tickets::kLanes + lane]->history;
    point.acquired = order.join(point.acquired, history.acquired);
    point.fenced_for_device = order.join(point.fenced_for_device, history.fenced_for_device);
    point.fenced_for_block = order.join(point.fenced_for_block, history.fenced_for_block);
  });
}

void DivergentBlock::pass(const SyncPoint& point, unsigned wave, LaneMask lanes) {
  knows_anything_ = true;
  raise_clocks(partial.known_to(wave), point.clocks.data(), point.clocks.size());
  if ((point.acquired | point.fenced_for_block) == 0) return;
  views_changed = true;
  HappensBefore& order = launch->happens_before;
  for_lanes(lanes, [&](unsigned lane) {
    ThreadState::History& history = thread_states_[wave * Tickets::kLanes + lane]->history;
    history.acquired = order.join(point.acquired, history.acquired);
    history.fenced_for_device = order.join(point.fenced_for_device, history.fenced_for_device);
    history.fenced_for_block = order.join(point.fenced_for_block, history.fenced_for_block);
  });
}

void DivergentBlock::pass_whole_barrier() {
  pass_barrier(BarrierKind::Fenced);
  if (!knows_anything_) return;
  // The barrier's own clock now stands for every entry but those of proxy fences.
  std::uint32_t* const fenced = partial.known_to(0) + wave_count();
  for (unsigned wave = 1; wave < wave_count(); ++wave)
    raise_clocks(fenced, partial.known_to(wave) + wave_count(), wave_count());
  for (unsigned wave = 1; wave < wave_count(); ++wave)
    std::copy_n(fenced, wave_count(), partial.known_to(wave) + wave_count());
}

bool DivergentBlock::comes_before(const AccessRecord& earlier, const ThreadState& thread) const {
  if (earlier.clock < barrier_clock || earlier.thread() == thread.index() || partly_orders(earlier, thread))
    return true;
  if ((earlier.thread() ^ thread.index()) < Tickets::kLanes && wave_orders(earlier, thread)) return true;
  return !speculating && launch->happens_before.covers(thread.history.acquired, earlier);
}

void DivergentBlock::prepare_release(unsigned wave, LaneMask lanes) {
  require_other_blocks();
  HappensBefore& order = launch->happens_before;
  HappensBefore::View known = 0;
  for (std::size_t agent = 0; knows_anything_ && agent < used_width(); ++agent) {
    const std::uint32_t before = partial.known_to(wave)[agent];
    if (before <= barrier_clock || agent / wave_count() == 1) continue;
    AccessRecord of_agent{serial() << AccessRecord::kBlockShift};
    of_agent.set_thread(agent * Tickets::kLanes);
    known = order.add({of_agent.id, 0, before, 0, nullptr}, known);
  }
  for_lanes(known == 0 ? 0 : lanes, [&](unsigned lane) {
    HappensBefore::View& acquired = thread_states_[wave * Tickets::kLanes + lane]->history.acquired;
    acquired = order.join(known, acquired);
  });
}

unsigned DivergentBlock::add_agent() {
  return 2 * wave_count() + agents_++ % (partial.width - 2 * wave_count());
}

std::uint32_t DivergentBlock::add_ticket(unsigned wave, LaneMask lanes) {
  std::vector<Ticket>& all = partial.tickets->all;
  all.push_back({.agent = wave, .pending_lanes = static_cast<std::uint32_t>(lanes)});
  return all.size() - 1;
}

void DivergentBlock::check_in_flight(ThreadState& first, const LaneAccesses& accesses, std::uint32_t ticket) {
  if (accesses.kind == AccessKind::Write) note_store(first);
  const std::uint32_t now = std::exchange(clock, AccessRecord::kAsynchronous | ticket);
  if (accesses.shared == nullptr && !speculating) launch->tickets.try_emplace(serial(), partial.tickets);
  check_lanes(first, accesses);
  clock = now;
}

void DivergentBlock::complete_own(std::uint32_t number, unsigned wave, LaneMask lanes) {
  Ticket& ticket = partial.tickets->all[number];
  if (ticket.pending_lanes != 0) {
    ticket.first_clock = std::min(ticket.first_clock, clock);
    ticket.pending_lanes &= ~lanes;
    if (ticket.pending_lanes == 0) ticket.clock = ticket.first_clock;
  }
  if (ticket.agent == wave) return;
  knows_anything_ = true;
  std::uint32_t& known = partial.known_to(wave)[ticket.agent];
  known = std::max(known, ticket.clock + 1);
}

void DivergentBlock::complete_by(unsigned agent, std::uint32_t number, SyncPoint& point) {
  Ticket& ticket = partial.tickets->all[number];
  if (ticket.first_clock == kInFlight) ticket = {clock, agent, 0, clock};
  ticket.pending_lanes = 0;
  ticket.clock = ticket.first_clock;
  raise_clock(point, ticket.agent, ticket.clock + 1);
  ++clock;
}

void DivergentBlock::fence_proxy(unsigned wave) {
  knows_anything_ = true;
  std::uint32_t* const known = partial.known_to(wave);
  std::uint32_t* const fenced = known + wave_count();
  for (std::size_t other = 0; other < wave_count(); ++other)
    fenced[other] = std::max({fenced[other], known[other], barrier_clock});
  fenced[wave] = ++clock;
}

std::optional<AccessRecord> DivergentBlock::unfenced_write(unsigned wave, Region& region, Address at,
                                                           std::uint64_t bytes) const {
  const std::uint32_t* const fenced = partial.known_to(wave) + wave_count();
  for (const Address end = at + bytes; at < end && region.holds(at, 1);) {
    const ShadowPage& page = region.page(at);
    const AccessRecord& written = page.writes[at % ShadowPage::kBytes >> page.shift];
    if (written.block() == serial() && written.kind() == AccessKind::Write && !written.is_asynchronous() &&
        written.clock >= fenced[written.thread() / Tickets::kLanes])
      return written;
    at += page.cell_mask + 1;
  }
  return std::nullopt;
}

void DivergentBlock::add_last_writes(Region& region, Address at, std::uint64_t bytes,
                                     std::vector<AccessRecord>& writes) const {
  const ShadowPage& page = region.page(at);
  const std::size_t first = at % ShadowPage::kBytes;
  for (std::size_t cell = first >> page.shift; cell <= (first + bytes - 1) >> page.shift; ++cell) {
    const AccessRecord& written = page.writes[cell];
    const auto same = std::ranges::find_if(writes, [&](const AccessRecord& known) {
      if (known.is_asynchronous() || written.is_asynchronous()) return known.clock == written.clock;
      return (known.thread() ^ written.thread()) < Tickets::kLanes;
    });
    if (same == writes.end()) {
      writes.push_back(written);
    } else if (same->clock < written.clock) {
      *same = written;
    }
  }
}

bool DivergentBlock::follows_with_fence(std::span<const AccessRecord> writes,
                                        const ThreadState& thread) const {
  const std::uint32_t* const fenced = partial.known_to(thread.index() / Tickets::kLanes) + wave_count();
  return std::ranges::all_of(writes, [&](const AccessRecord& written) {
    if (written.is_asynchronous()) {
      const Ticket& ticket = partial.tickets->all[written.clock & ~AccessRecord::kAsynchronous];
      return ticket.pending_lanes == 0 && completed(written).clock != kInFlight &&
             comes_before(completed(written), thread);
    }
    return comes_before(written, thread) && written.clock < fenced[written.thread() / Tickets::kLanes];
  });
}

}  // namespace kg::device
