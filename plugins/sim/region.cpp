#include "sim/region.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>
#include <numeric>

#include "sim/text.hpp"

namespace kg::sim {
namespace {

/// Shadows come and go with every call. Given back to malloc, they would be faulted in afresh each time.
class StampPool {
 public:
  Stamp* take(std::size_t count) {
    const std::scoped_lock lock(mutex_);
    std::vector<Stamp*>& spare = spare_[std::countr_zero(count)];
    if (spare.empty()) return new Stamp[count];
    Stamp* stamps = spare.back();
    spare.pop_back();
    return stamps;
  }
  void give(Stamp* stamps, std::size_t count) {
    if (stamps == nullptr) return;
    const std::scoped_lock lock(mutex_);
    spare_[std::countr_zero(count)].push_back(stamps);
  }

 private:
  std::mutex mutex_;
  std::vector<Stamp*> spare_[std::countr_zero(Page::kBytes) + 2];
};

StampPool& pool() {
  static auto* one = new StampPool;
  return *one;
}

Page page_of_cells(int shift) {
  return {.writes = pool().take(Page::kBytes >> shift),
          .misfits = (Address{1} << shift) - 1,
          .shift = static_cast<std::uint8_t>(shift)};
}

/// Takes over another's cells, and keeps its own lock.
void replace_cells(Page& page, const Page& with) {
  page.release();
  page.writes = with.writes;
  page.reads = with.reads;
  page.misfits = with.misfits;
  page.shift = with.shift;
}

/// Calls `visit(from, to)` for the bytes of each row that lie in [low, high), counted from the tensor's
/// start.
template <class Visit>
void for_rows(const Layout& tensor, std::size_t dimension, std::int64_t start, std::int64_t low,
              std::int64_t high, const Visit& visit) {
  if (dimension + 1 >= tensor.shape.size()) {
    const std::int64_t end = std::min(high, start + tensor.span(dimension));
    if (std::max(low, start) < end) visit(std::max(low, start), end);
    return;
  }
  const std::int64_t stride = tensor.strides[dimension];
  const std::int64_t count = stride == 0 ? 1 : tensor.shape[dimension];
  const std::int64_t first = stride == 0 ? 0 : (low - start - tensor.span(dimension + 1)) / stride;
  for (std::int64_t i = std::max<std::int64_t>(first, 0); i < count && start + i * stride < high; ++i) {
    for_rows(tensor, dimension + 1, start + i * stride, low, high, visit);
  }
}

/// The same elements in as few rows as can be.
Layout merged_rows(Layout tensor) {
  for (std::size_t d = tensor.shape.size(); d > 1; --d) {
    if (tensor.shape[d - 2] != 1 && tensor.strides[d - 2] != tensor.span(d - 1)) break;
    tensor.shape[d - 2] *= tensor.shape[d - 1];
    tensor.strides[d - 2] = tensor.element_bytes;
    tensor.shape.pop_back();
    tensor.strides.pop_back();
  }
  return tensor;
}

}  // namespace

Page Page::copy(int finer) const {
  if (writes == nullptr) return {};
  Page made = page_of_cells(finer);
  if (reads != nullptr) made.reads = pool().take(2 * made.cells());
  for (std::size_t i = 0; i < made.cells(); ++i) {
    const std::size_t from = i >> (shift - finer);
    made.writes[i] = writes[from];
    if (reads != nullptr) std::copy_n(reads + 2 * from, 2, made.reads + 2 * i);
  }
  return made;
}

void Page::add_reads() {
  reads = pool().take(2 * cells());
  std::memset(reads, 0, 2 * cells() * sizeof(Stamp));
}

void Page::release() {
  pool().give(writes, cells());
  pool().give(reads, 2 * cells());
  writes = reads = nullptr;
}

std::int64_t Layout::span(std::size_t dimension) const {
  std::int64_t bytes = element_bytes;
  for (std::size_t d = dimension; d < shape.size(); ++d) {
    if (shape[d] == 0) return 0;
    bytes += (shape[d] - 1) * strides[d];
  }
  return bytes;
}

Region::Region(std::string name, Address begin, std::uint64_t size, Kind kind, std::uint64_t state)
    : begin(begin), size(size), kind(kind), name_(std::move(name)), state_(state) {
  if (tracked()) pages_.resize(size / Page::kBytes + 2);
}

Region::Region(std::vector<Layout> tensors)
    : begin(tensors.front().begin),
      size(0),
      kind(Kind::Input),
      state_(Stamp::kInput),
      tensors_(std::move(tensors)) {
  for (const Layout& tensor : tensors_) {
    size = std::max<std::uint64_t>(size, tensor.begin - begin + tensor.span());
    if (tensor.role != KG_INPUT) kind = Kind::Global;
  }
  if (tracked()) pages_.resize(size / Page::kBytes + 2);
  // Inputs first: an output painted over one starts as written.
  std::ranges::sort(tensors_, {}, &Layout::role);
}

Region::~Region() {
  for (Page& page : pages_) page.release();
}

void Region::paint(Address first, std::uint8_t* states) const {
  std::memset(states, Stamp::kPadding, Page::kBytes);
  for (const Layout& tensor : tensors_) {
    const auto low = static_cast<std::int64_t>(first - tensor.begin);
    for_rows(merged_rows(tensor), 0, 0, low, low + Page::kBytes, [&](std::int64_t from, std::int64_t to) {
      for (std::uint8_t* state = states + (from - low); state < states + (to - low); ++state) {
        const bool fresh = tensor.role == KG_OUTPUT && *state != Stamp::kInput && *state != Stamp::kWritten;
        *state = tensor.role == KG_INPUT ? Stamp::kInput : fresh ? Stamp::kUnwritten : Stamp::kWritten;
      }
    });
  }
}

void Region::fit(Page& page, Address at, std::uint64_t bytes) {
  Address edges = at | bytes | Address{1} << Page::kWidestShift;
  if (page.writes != nullptr) {
    if ((edges & page.misfits) != 0) replace_cells(page, page.copy(std::countr_zero(edges)));
    return;
  }
  const Address first = at - at % Page::kBytes;
  std::uint8_t states[Page::kBytes];
  std::memset(states, static_cast<int>(state_), sizeof states);
  if (!tensors_.empty()) paint(first, states);
  if (std::memcmp(states, states + 1, sizeof states - 1) != 0) {
    for (Address i = 1; i < Page::kBytes; ++i) edges |= states[i] != states[i - 1] ? i : 0;
  }
  replace_cells(page, page_of_cells(std::countr_zero(edges)));
  for (std::size_t i = 0; i < page.cells(); ++i) page.writes[i] = {states[i << page.shift], 0, 0};
}

std::uint64_t Region::state(Address at) {
  if (!tracked()) return Stamp::kInput;
  Page& shadow = page(at);
  if (shadow.writes == nullptr) fit(shadow, at - at % Page::kBytes, Page::kBytes);
  const std::uint64_t who = shadow.writes[at % Page::kBytes >> shadow.shift].who;
  return who > Stamp::kPadding ? Stamp::kWritten : who;
}

Address Region::mark(Address at, std::uint64_t bytes, std::uint64_t state) {
  if (!tracked()) return kind == Kind::Input ? at : 0;
  for (const Address end = at + bytes; at < end;) {
    const std::uint64_t part = std::min(end - at, Page::kBytes - at % Page::kBytes);
    Page& shadow = page(at);
    fit(shadow, at, part);
    for (const Address stop = at + part; at < stop; at += shadow.misfits + 1) {
      Stamp& cell = shadow.writes[at % Page::kBytes >> shadow.shift];
      if (cell.who == Stamp::kInput || cell.who == Stamp::kPadding) return at;
      cell = {state, 0, 0};
    }
  }
  return 0;
}

const Layout* Region::tensor_at(Address at) const {
  const Layout* nearest = nullptr;
  std::uint64_t least = ~std::uint64_t{0};
  for (const Layout& tensor : tensors_) {
    const auto offset = static_cast<std::int64_t>(at - tensor.begin);
    std::uint64_t gap = 1 + std::max<std::int64_t>({-offset, offset - tensor.span(), 0});
    for_rows(tensor, 0, 0, offset, offset + 1, [&](std::int64_t, std::int64_t) { gap = 0; });
    if (gap <= least) nearest = &tensor;
    least = std::min(least, gap);
  }
  return nearest;
}

const std::string& Region::name_at(Address at) const {
  return tensors_.empty() ? name_ : tensor_at(at)->name;
}

std::string Region::element_at(Address at, std::uint64_t bytes) const {
  const auto floor_divide = [](std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); };
  const Layout* tensor = tensor_at(at);
  if (tensor == nullptr) {
    const auto offset = static_cast<std::int64_t>(at - begin);
    const auto unit = static_cast<std::int64_t>(std::gcd(bytes, std::uint64_t{16}));
    return text("%s%s[%ld] (byte %ld)%s", kind == Kind::Shared ? "shared " : "", name_.c_str(),
                floor_divide(offset, unit), offset, origin.c_str());
  }
  std::vector<std::size_t> order(tensor->shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t d) { return tensor->strides[d]; });
  std::vector<std::int64_t> index(std::max<std::size_t>(order.size(), 1));
  auto rest = static_cast<std::int64_t>(at - tensor->begin);
  for (const std::size_t d : order) {
    if (tensor->strides[d] == 0) continue;
    index[d] = floor_divide(rest, tensor->strides[d]);
    rest -= index[d] * tensor->strides[d];
  }
  if (order.empty()) index[0] = floor_divide(rest, tensor->element_bytes);
  std::string element = tensor->name;
  for (std::size_t d = 0; d < index.size(); ++d) element += text("%c%ld", d == 0 ? '[' : ',', index[d]);
  return element + "]";
}

std::string Region::overrun_at(Address at, std::uint64_t bytes) const {
  if (at < begin) return text("%s is %lu bytes before the start", element_at(at, bytes).c_str(), begin - at);
  return text("%s is %lu bytes past the end", element_at(std::max(at, begin + size), bytes).c_str(),
              at + bytes - begin - size);
}

}  // namespace kg::sim
