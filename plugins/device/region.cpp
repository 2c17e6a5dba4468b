#include "device/region.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>

#include "device/text.hpp"

namespace kg::device {
namespace {

/// Calls `visit(from, to)` for the bytes of each row that lie in [low, high), counted from the tensor's
/// start.
template <class Visit>
void for_rows(const TensorLayout& tensor, std::size_t dimension, std::int64_t start, std::int64_t low,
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

/// The dimensions, the outermost in memory first.
std::vector<std::size_t> memory_order(const TensorLayout& tensor) {
  std::vector<std::size_t> order(tensor.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t d) { return tensor.strides[d]; });
  return order;
}

/// The same elements in as few dense rows as can be, in the order of their addresses.
TensorLayout merged_rows(const TensorLayout& given) {
  TensorLayout tensor{.element_bytes = given.element_bytes};
  for (const std::size_t d : memory_order(given)) {
    tensor.shape.push_back(given.shape[d]);
    tensor.strides.push_back(given.strides[d]);
  }
  tensor.shape.push_back(1);
  tensor.strides.push_back(tensor.element_bytes);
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

std::int64_t TensorLayout::span(std::size_t dimension) const {
  std::int64_t bytes = element_bytes;
  for (std::size_t d = dimension; d < shape.size(); ++d) {
    if (shape[d] == 0) return 0;
    bytes += (shape[d] - 1) * strides[d];
  }
  return bytes;
}

Region::Region(std::string name, Address begin, std::uint64_t size, Kind kind, std::uint64_t state)
    : begin(begin), size(size), kind(kind), name_(std::move(name)), state_(state) {
  if (tracked()) pages_.create(size / ShadowPage::kBytes + 2);
}

Region::Region(std::vector<TensorLayout> tensors)
    : begin(tensors.front().begin),
      size(0),
      kind(Kind::Input),
      state_(AccessRecord::kInput),
      tensors_(std::move(tensors)) {
  for (const TensorLayout& tensor : tensors_) {
    size = std::max<std::uint64_t>(size, tensor.begin - begin + tensor.span());
    if (tensor.role != KG_INPUT) kind = Kind::Global;
  }
  if (tracked()) pages_.create(size / ShadowPage::kBytes + 2);
  // Inputs first: an output that overlaps one starts as written.
  std::ranges::sort(tensors_, {}, &TensorLayout::role);
}

void Region::initial_states(Address first, std::uint8_t* states) const {
  std::memset(states, AccessRecord::kPadding, ShadowPage::kBytes);
  for (const TensorLayout& tensor : tensors_) {
    const auto low = static_cast<std::int64_t>(first - tensor.begin);
    for_rows(
        merged_rows(tensor), 0, 0, low, low + ShadowPage::kBytes, [&](std::int64_t from, std::int64_t to) {
          const std::span row(states + (from - low), states + (to - low));
          if (tensor.role != KG_OUTPUT) {
            std::memset(row.data(), tensor.role == KG_INPUT ? AccessRecord::kInput : AccessRecord::kWritten,
                        row.size());
            return;
          }
          for (std::uint8_t& state : row) {
            const bool fresh = state != AccessRecord::kInput && state != AccessRecord::kWritten;
            state = fresh ? AccessRecord::kUnwritten : AccessRecord::kWritten;
          }
        });
  }
}

void Region::refine(ShadowPage& page, Address at, std::uint64_t bytes) {
  Address edges = at | bytes | Address{1} << ShadowPage::kWidestShift;
  if (page.writes != nullptr) {
    if ((edges & page.cell_mask) != 0) page.replace_cells(page.copy(std::countr_zero(edges)));
    return;
  }
  const Address first = at - at % ShadowPage::kBytes;
  if (sampled != nullptr) {
    const Address from = std::max(first, begin);
    sampled->provide(from, std::min(first + ShadowPage::kBytes, begin + size) - from);
  }
  std::uint8_t states[ShadowPage::kBytes];
  std::memset(states, static_cast<int>(pages_.whole_state(page_index(at)).value_or(state_)), sizeof states);
  pages_.note_cells(page_index(at));
  if (!tensors_.empty()) initial_states(first, states);
  if (std::memcmp(states, states + 1, sizeof states - 1) != 0) {
    for (Address i = 1; i < ShadowPage::kBytes; ++i) edges |= states[i] != states[i - 1] ? i : 0;
  }
  page.replace_cells(ShadowPage::with_cells(std::countr_zero(edges)));
  for (std::size_t i = 0; i < page.cells(); ++i) page.writes[i] = {states[i << page.shift]};
}

std::pair<std::uint64_t, std::uint64_t> Region::state_and_extent(Address at) {
  if (!tracked()) return {AccessRecord::kInput, begin + size - at};
  const std::uint64_t offset = at % ShadowPage::kBytes;
  ShadowPage& shadow = page(at);
  if (!pages_.has_cells(page_index(at))) {
    if (tensors_.empty())
      return {pages_.whole_state(page_index(at)).value_or(state_), ShadowPage::kBytes - offset};
    refine(shadow, at - offset, ShadowPage::kBytes);
  }
  const std::uint64_t id = shadow.writes[offset >> shadow.shift].id;
  return {id > AccessRecord::kPadding ? AccessRecord::kWritten : id, (~at & shadow.cell_mask) + 1};
}

std::uint64_t Region::state(Address at) { return state_and_extent(at).first; }

void Region::fill_on_first_use(SampledCall& call) {
  if (tensors_.empty() || size == 0) return;
  if (!tracked()) pages_.create(size / ShadowPage::kBytes + 2);
  kind = Kind::Global;
  sampled = &call;
  // Each scattered use would otherwise take megabytes.
  const Address first = begin - begin % sysconf(_SC_PAGESIZE);
  madvise(reinterpret_cast<void*>(first), begin + size - first, MADV_NOHUGEPAGE);
}

void Region::visit_written(Address at, std::uint64_t first_block, kg_visit_written visit, void* host) {
  const ShadowPage& shadow = page(at);
  const auto is_written = [&](const AccessRecord& record) {
    return record.id > AccessRecord::kPadding && record.block() >= first_block;
  };
  const std::span cells(shadow.writes, shadow.cells());
  auto* const first = reinterpret_cast<char*>(at - at % ShadowPage::kBytes);
  for (auto from = cells.begin(); (from = std::find_if(from, cells.end(), is_written)) != cells.end();) {
    const auto to = std::find_if(from, cells.end(), [&](const AccessRecord& record) {
      return !is_written(record) || record.block() != from->block();
    });
    visit(host, first + ((from - cells.begin()) << shadow.shift), (to - from) << shadow.shift, from->block());
    from = to;
  }
}

void Region::forget_accesses() {
  const auto is_written = [](const AccessRecord& record) {
    return record.id == AccessRecord::kWritten || record.id > AccessRecord::kPadding;
  };
  for (std::size_t index = 0; tracked() && tensors_.empty() && index < size / ShadowPage::kBytes; ++index) {
    if (pages_.has_cells(index) &&
        std::ranges::all_of(std::span(pages_[index].writes, pages_[index].cells()), is_written))
      pages_.set_whole_state(index, AccessRecord::kWritten);
  }
}

Address Region::copy_states(Address at, Region& from, Address from_at, std::uint64_t bytes) {
  for (std::uint64_t first = 0, last = 0; first < bytes; first = last) {
    const bool fresh = from.state(from_at + first) == AccessRecord::kUnwritten;
    while (last < bytes) {
      const auto [state, extent] = from.state_and_extent(from_at + last);
      if ((state == AccessRecord::kUnwritten) != fresh) break;
      last = std::min(bytes, last + extent);
    }
    const Address refused =
        mark(at + first, last - first, fresh ? AccessRecord::kUnwritten : AccessRecord::kWritten);
    if (refused != 0) return refused;
  }
  return 0;
}

Address Region::mark(Address at, std::uint64_t bytes, std::uint64_t state) {
  if (!tracked()) return kind == Kind::Input ? at : 0;
  if (host_writes) state = AccessRecord::kWritten;
  for (const Address end = at + bytes; at < end;) {
    const std::uint64_t part = std::min(end - at, ShadowPage::kBytes - at % ShadowPage::kBytes);
    if (part == ShadowPage::kBytes && tensors_.empty()) {
      pages_.set_whole_state(page_index(at), state);
      at += part;
      continue;
    }
    ShadowPage& shadow = page(at);
    refine(shadow, at, part);
    for (const Address stop = at + part; at < stop; at += shadow.cell_mask + 1) {
      AccessRecord& cell = shadow.writes[at % ShadowPage::kBytes >> shadow.shift];
      if (cell.id == AccessRecord::kInput || cell.id == AccessRecord::kPadding) return at;
      cell = {state};
    }
  }
  return 0;
}

const TensorLayout* Region::tensor_at(Address at) const {
  const TensorLayout* nearest = nullptr;
  std::uint64_t least = ~std::uint64_t{0};
  for (const TensorLayout& tensor : tensors_) {
    const auto offset = static_cast<std::int64_t>(at - tensor.begin);
    std::uint64_t gap = 1 + std::max<std::int64_t>({-offset, offset - tensor.span(), 0});
    for_rows(merged_rows(tensor), 0, 0, offset, offset + 1, [&](std::int64_t, std::int64_t) { gap = 0; });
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
  const TensorLayout* tensor = tensor_at(at);
  if (tensor == nullptr) {
    const auto offset = static_cast<std::int64_t>(at - begin);
    const auto unit = static_cast<std::int64_t>(std::gcd(bytes, std::uint64_t{16}));
    return text("%s%s[%ld] (byte %ld)%s", kind == Kind::Shared ? "shared " : "", name_.c_str(),
                floor_divide(offset, unit), offset, origin.c_str());
  }
  const std::vector<std::size_t> order = memory_order(*tensor);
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

}  // namespace kg::device
