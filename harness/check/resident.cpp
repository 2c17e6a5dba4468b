#include "check/resident.hpp"

#include <kernelgate/host_fill.hpp>

#include "check/host_data.hpp"

namespace kg::check {
namespace {

/// Pieces of a tensor small enough for the host, each with the bytes on the device that it spans.
struct Piece {
  std::int64_t first, count;
  std::int64_t offset, bytes;
};

std::vector<Piece> pieces_of(const cases::Tensor& tensor, std::int64_t first, std::int64_t count) {
  constexpr std::int64_t kMostBytes = 32 << 20;
  constexpr std::int64_t kWidestGap = 1 << 16;
  const std::int64_t size = size_of(tensor.dtype);
  std::vector<Piece> pieces;
  for_each_run(
      tensor.view(nullptr), first, count, [&](std::int64_t index, std::int64_t offset, std::int64_t length) {
        for (std::int64_t done = 0; done < length; done += kMostBytes / size) {
          const std::int64_t part = std::min(length - done, kMostBytes / size);
          const Piece next{index + done, part, (offset + done) * size, part * size};
          Piece* last = pieces.empty() ? nullptr : &pieces.back();
          // The runs of a transposed tensor go back and forth.
          const std::int64_t gap = last != nullptr ? next.offset - last->offset - last->bytes : -1;
          if (gap >= 0 && gap < kWidestGap && next.offset + next.bytes - last->offset <= kMostBytes) {
            last->count += next.count;
            last->bytes = next.offset + next.bytes - last->offset;
          } else {
            pieces.push_back(next);
          }
        }
      });
  return pieces;
}

/// Calls `visit(packed, spread, bytes)` with the offsets of each run of a piece, packed and as on the device.
template <class Visit>
void for_each_place(const cases::Tensor& tensor, const Piece& piece, Visit visit) {
  const std::int64_t size = size_of(tensor.dtype);
  for_each_run(tensor.view(nullptr), piece.first, piece.count,
               [&](std::int64_t index, std::int64_t offset, std::int64_t length) {
                 visit((index - piece.first) * size, offset * size - piece.offset, length * size);
               });
}

}  // namespace

Resident::Resident(const loader::Device& device, const cases::Problem& problem, Addresses starts,
                   std::vector<std::int64_t> pitches, std::int64_t copies, std::uint64_t seed)
    : device_(device),
      problem_(problem),
      starts_(std::move(starts)),
      pitches_(std::move(pitches)),
      copies_(copies),
      varied_(problem.tensors.size()) {
  for (const cases::Tensor& tensor : problem.tensors)
    fills_.push_back(cases::keyed_fill(problem, tensor, seed, 0));
}

Addresses Resident::addresses(std::int64_t copy) const {
  Addresses all = starts_;
  for (std::size_t b = 0; b < pitches_.size(); ++b) all[b] += copy * pitches_[b];
  return all;
}

bool Resident::fill_on_device(const cases::Tensor& tensor, const kg_fill& fill) const {
  if (tensor.count() == 0) return true;
  cases::Tensor stacked = tensor;
  if (stacked.shape.empty()) stacked.shape = stacked.strides = {1};
  if (copies_of(tensor) > 1) {
    stacked.shape.insert(stacked.shape.begin(), copies_);
    stacked.strides.insert(stacked.strides.begin(), pitches_[tensor.buffer] / size_of(tensor.dtype));
  }
  return device_.fill(stacked.view(starts_[tensor.buffer] + tensor.start), fill);
}

void Resident::upload(const Span& span, const kg_fill& fill) const {
  const cases::Tensor& tensor = problem_.tensors[span.tensor];
  char* const start = starts_[tensor.buffer] + tensor.start;
  Bytes packed;
  Bytes spread;
  for (const Piece& piece : pieces_of(tensor, span.first, span.count)) {
    packed.resize(piece.count * size_of(tensor.dtype));
    generate_elements(problem_, span.tensor, fill, piece.first, piece.count, packed.data());
    if (piece.bytes == std::ssize(packed)) {
      device_.upload(start + piece.offset, packed.data(), piece.bytes);
      continue;
    }
    spread.resize(piece.bytes);
    device_.download(spread.data(), start + piece.offset, piece.bytes);
    for_each_place(tensor, piece, [&](std::int64_t from, std::int64_t to, std::int64_t bytes) {
      std::memcpy(&spread[to], &packed[from], bytes);
    });
    device_.upload(start + piece.offset, spread.data(), piece.bytes);
  }
}

void Resident::fill_from_host(std::size_t index, const kg_fill& fill) const {
  const cases::Tensor& tensor = problem_.tensors[index];
  upload({index, 0, tensor.count()}, fill);
  char* const buffer = starts_[tensor.buffer];
  const std::int64_t pitch = pitches_[tensor.buffer];
  for (std::int64_t done = 1; done < copies_of(tensor); done *= 2) {
    const std::int64_t more = std::min(done, copies_ - done);
    device_.copy(buffer + done * pitch, buffer, (more - 1) * pitch + problem_.buffers[tensor.buffer].bytes);
  }
}

void Resident::fill_inputs() {
  // First those whose copies are alike, since making them so overwrites their whole buffer.
  for (const bool alike : {true, false}) {
    for (std::size_t t = 0; t < fills_.size(); ++t) {
      const cases::Tensor& tensor = problem_.tensors[t];
      const bool by_index =
          fills_[t].kind == KG_FILL_SUITE || (fills_[t].kind == KG_FILL_SEQUENCE && copies_ > 1);
      if (!tensor.is_read() || by_index != alike) continue;
      varied_[t] = !alike && fill_on_device(tensor, fills_[t]);
      if (!varied_[t]) fill_from_host(t, fills_[t]);
    }
  }
}

void Resident::fill_outputs(std::uint16_t word, bool read_too) const {
  kg_fill constant{sizeof constant, KG_FILL_VERSION, KG_FILL_CONSTANT};
  constant.first = static_cast<std::int64_t>(word * std::uint64_t{0x0001000100010001});
  for (std::size_t t = 0; t < fills_.size(); ++t) {
    const cases::Tensor& tensor = problem_.tensors[t];
    if (!tensor.is_written() || (!read_too && (tensor.is_read() || tensor.aliases))) continue;
    if (!fill_on_device(tensor, constant)) fill_from_host(t, constant);
  }
}

Reader Resident::reader(std::int64_t copy) const {
  return
      [this, copy](std::size_t index, bool result, std::int64_t first, std::int64_t count, Bytes& scratch) {
        const cases::Tensor& tensor = problem_.tensors[index];
        const std::int64_t size = size_of(tensor.dtype);
        scratch.resize(count * size);
        if (!result) {
          const std::int64_t copies = varied_[index] ? copies_of(tensor) : 1;
          generate_elements(problem_, index, fills_[index], copy % copies * tensor.count() + first, count,
                            scratch.data(), copies);
          return scratch.data();
        }
        const char* start = addresses(copy)[tensor.buffer] + tensor.start;
        Bytes spread;
        for (const Piece& piece : pieces_of(tensor, first, count)) {
          char* packed = &scratch[(piece.first - first) * size];
          if (piece.bytes == piece.count * size) {
            device_.download(packed, start + piece.offset, piece.bytes);
            continue;
          }
          spread.resize(piece.bytes);
          device_.download(spread.data(), start + piece.offset, piece.bytes);
          for_each_place(tensor, piece, [&](std::int64_t to, std::int64_t from, std::int64_t bytes) {
            std::memcpy(packed + to, &spread[from], bytes);
          });
        }
        return scratch.data();
      };
}

}  // namespace kg::check
