// wgmma. Each warp of the warpgroup computes its 16 rows as it issues the instruction. The checks take the
// product to be in flight until a warp waits for it, which it can only do once all four have issued it.
#include "emu/ptx/cluster.hpp"
#include "emu/ptx/instructions/families.hpp"
#include "emu/ptx/matrix/fragment.hpp"
#include "emu/ptx/undefined_values.hpp"

namespace kg::ptx {
namespace {

constexpr unsigned kGroupWarps = 4, kWarpRows = 16, kPieceBytes = 16;

struct GroupProduct {
  ProductForm form;
  ProductFragments fragments;
  bool has_a_in_registers;
  bool is_transposed[2], is_negated[2];  ///< Of A and of B.
};

/// The operands in shared memory, between the instruction that reads them and that which multiplies.
struct Fetched {
  ProductOperands<U32> operands;
  /// Where some bytes are undefined: the bits in which each element's alternate differs.
  ProductOperands<U32> differences;
  Origin origin;
};

Fetched& fetched() {
  thread_local const auto room = std::make_unique<Fetched>();
  return *room;
}

/// A matrix in shared memory, as a descriptor gives it.
class SharedMatrix {
 public:
  explicit SharedMatrix(U64 descriptor)
      : start_(bit_field(descriptor, 0, 14) << 4),
        leading_(bit_field(descriptor, 16, 14) << 4),
        stride_(bit_field(descriptor, 32, 14) << 4),
        base_(bit_field(descriptor, 49, 3)),
        width_(descriptor >> 62 == 0 ? kPieceBytes : 256 >> (descriptor >> 62)) {}

  /// The 16 bytes that are half `half` of a line.
  U32 along_line(unsigned line, unsigned half) const {
    return swizzled(line / 8 * stride_ + line % 8 * width_ +
                    half * (width_ == kPieceBytes ? leading_ : kPieceBytes));
  }
  /// In a transposed matrix of halves: those that hold element `depth` of the 8 lines from `line` on.
  U32 across_lines(unsigned line, unsigned depth) const {
    if (width_ == kPieceBytes)
      return swizzled(line / 8 * stride_ + depth % 8 * width_ + depth / 8 * leading_);
    return swizzled(2 * line / width_ * leading_ + 2 * line % width_ + depth % 8 * width_ +
                    depth / 8 * stride_);
  }

 private:
  U32 swizzled(U32 offset) const {
    const U32 plain = start_ + offset;
    return plain ^ (((plain >> 7) - base_) & (width_ / kPieceBytes - 1)) << 4;
  }

  U32 start_, leading_, stride_, base_, width_;
};

template <class Element>
void spread(const U8* __restrict piece, U32* __restrict to, unsigned step) {
#pragma GCC unroll 16
  for (unsigned i = 0; i < kPieceBytes / sizeof(Element); ++i)
    to[i * step] = reinterpret_cast<const Element*>(piece)[i];
}

/// Reads the warp's rows of A if `which` is 0, or else B.
void fetch_matrix(Warp& warp, const Access& access, const GroupProduct& product, int which, U64 descriptor,
                  Warpgroup::Product& issued) {
  const ProductForm& form = product.form;
  const SharedMatrix matrix(descriptor);
  const unsigned lines = which == 0 ? form.m : form.n,
                 first_line = which == 0 ? warp.index_in_block % kGroupWarps * kWarpRows : 0;
  const unsigned line_stride = which == 0 ? form.k : 1, depth_stride = which == 0 ? 1 : form.n;
  const bool is_transposed = product.is_transposed[which];
  const unsigned bits = ProductForm::bits_of(form.a), step = is_transposed ? line_stride : depth_stride;
  const auto unpack = bits == 8 ? spread<U8> : bits == 16 ? spread<U16> : spread<U32>;
  Fetched& room = fetched();
  Cluster& cluster = *warp.cluster;
  const bool is_checked = which == 1 && issued.checked_descriptor == descriptor &&
                          cluster.follows_with_fence(issued.writes, warp.threads[0]);
  bool notes_writes = which == 1 && !issued.checked_descriptor;

  for (unsigned first = 0; first < 2 * lines; first += kLanes) {
    alignas(32) U64 addresses[kLanes];
    unsigned indices[kLanes];
    for (unsigned i = 0; i < kLanes; ++i) {
      const unsigned piece = first + i, line = is_transposed ? piece / 16 * 8 : piece / 2;
      addresses[i] = is_transposed ? matrix.across_lines(first_line + line, piece % 16)
                                   : matrix.along_line(first_line + line, piece % 2);
      indices[i] = line * line_stride + (is_transposed ? piece % 16 : piece % 2 * form.k / 2) * depth_stride;
    }
    const Lanes pieces = kAllLanes >> (kLanes - std::min(2 * lines - first, kLanes));
    Places places;
    UndefinedBits undefined;
    locate(warp, access, device::AccessKind::Read, Space::Shared, addresses, pieces, places);
    if (!is_checked) check_read(warp, access, places, undefined);
    for_lanes(notes_writes ? pieces : 0, [&](unsigned i) {
      device::Region& variable = warp.block->variable_near(places.at[i]);
      notes_writes = notes_writes && undefined.lanes == 0 && variable.holds(places.at[i], kPieceBytes);
      if (notes_writes) cluster.add_last_writes(variable, places.at[i], kPieceBytes, issued.writes);
    });
    for_lanes(pieces, [&](unsigned i) {
      unpack(places.of(i), (which == 0 ? room.operands.a : room.operands.b) + indices[i], step);
    });
    if (undefined.lanes == 0) continue;
    if (room.origin.kind == Origin::Kind::None) room.differences = {};
    room.origin = undefined.origin;
    for_lanes(undefined.lanes, [&](unsigned i) {
      unpack(undefined.of_lane[i], (which == 0 ? room.differences.a : room.differences.b) + indices[i], step);
    });
  }
  if (notes_writes) issued.checked_descriptor = descriptor;
}

Warpgroup& group_of(Warp& warp) {
  warp.block->warpgroups.resize(warp.block->warps.size() / kGroupWarps + 1);
  return warp.block->warpgroups[warp.index_in_block / kGroupWarps];
}

/// Sources: the descriptors of A and B.
void fetch(Warp& warp, const Instruction& instruction) {
  require_whole_warp(warp, instruction);
  Cluster& cluster = *warp.cluster;
  const auto& product = instruction.detail_as<GroupProduct>();
  std::vector<Warpgroup::Product>& products = group_of(warp).products;
  if (warp.progress.products_issued == products.size())
    products.push_back({cluster.add_ticket(warp.index, kAllLanes)});
  Warpgroup::Product& issued = products[warp.progress.products_issued++];
  const Access access{instruction.site, kPieceBytes, 0, issued.ticket, 0, true};
  cluster.round.has_moved = true;
  cluster.sync_lanes(warp.index, kAllLanes, kAllLanes);
  fetched().origin = {};
  for (int which = product.has_a_in_registers ? 1 : 0; which < 2; ++which)
    fetch_matrix(warp, access, product, which, warp.first_value<U64>(instruction.source(which)), issued);
}

/// Sources: whether it adds to the sums, the sums, and A if that is in registers.
void multiply_fetched(Warp& warp, const Instruction& instruction) {
  const Fetched& room = fetched();
  if (room.origin.kind != Origin::Kind::None && warp.pass == Pass::Only)
    return execute_twice(warp, instruction, room.origin);
  thread_local const auto own = std::make_unique<ProductOperands<U32>>();
  ProductOperands<U32>& operands = *own;
  const auto& product = instruction.detail_as<GroupProduct>();
  const ProductForm& form = product.form;
  const bool takes_alternates = warp.pass == Pass::Alternate && room.origin.kind != Origin::Kind::None;
  const auto take = [&](int which, U32* to, const U32* from, const U32* differences, unsigned count) {
    const U32 sign = product.is_negated[which] ? 1U << (form.a.bits - 1) : 0;
    for (unsigned i = 0; i < count; ++i) to[i] = from[i] ^ sign;
    for (unsigned i = 0; i < count && takes_alternates; ++i) to[i] ^= differences[i];
  };
  const Operand* const sums = instruction.sources().data() + 1;
  if (product.has_a_in_registers)
    product.fragments.a.gather(warp, sums + instruction.result_count, operands.a);
  take(0, operands.a, product.has_a_in_registers ? operands.a : room.operands.a, room.differences.a,
       form.m * form.k);
  take(1, operands.b, room.operands.b, room.differences.b, form.k * form.n);
  if (warp.first_value(instruction.source(0)) != 0) {
    product.fragments.c.gather(warp, sums, operands.sums);
  } else {
    std::fill_n(operands.sums, form.m * form.n, 0);
  }
  multiply(form, operands);
  product.fragments.d.scatter(warp, instruction.operands, operands.sums);
}

/// Sources: the registers that the product writes, which are `offset` in number, and then those that it
/// reads.
void mark_in_flight(Warp& warp, const Instruction& instruction) {
  warp.frame->has_had_products = true;
  for (unsigned i = 0; i < instruction.source_count; ++i) {
    if (instruction.source(i).is_constant()) continue;
    RegisterState& state = warp.frame->state(instruction.source(i));
    state.product = warp.progress.products_issued;
    state.product_site = instruction.site;
    state.is_factor = i >= instruction.offset;
  }
}

void commit_products(Warp& warp, const Instruction&) {
  warp.committed_products.push_back(warp.progress.products_issued);
}

void wait_for_products(Warp& warp, const Instruction& instruction) {
  std::vector<U32>& committed = warp.committed_products;
  if (committed.size() <= static_cast<U64>(instruction.offset)) return;
  const auto kept = committed.end() - instruction.offset;
  const U32 done = kept[-1];
  const std::size_t first = warp.index_in_block / kGroupWarps * kGroupWarps;
  for (std::size_t i = first; i < first + kGroupWarps; ++i) {
    const U32 issued = i < warp.block->warps.size() ? warp.block->warps[i]->progress.products_issued : 0;
    if (issued < done) return warp.hold(warp.active, instruction);
  }
  committed.erase(committed.begin(), kept);

  Cluster& cluster = *warp.cluster;
  Warpgroup& group = group_of(warp);
  if (!group.agent) group.agent = cluster.add_agent();
  device::SyncPoint point;
  while (warp.progress.products_done < done)
    cluster.complete_by(*group.agent, group.products[warp.progress.products_done++].ticket, point);
  cluster.pass(point, warp.index, kAllLanes);
}

GroupProduct take_product(Decoding& d) {
  ProductForm form = take_shape(d);
  form.c = form.d = d.take_type();
  form.a = d.take_type();
  form.b = d.take_type();
  form.stays_finite = d.take("satfinite");
  Decoding::require(form.m == kGroupWarps * kWarpRows && form.k * form.a.bits == 16 * kPieceBytes &&
                    (form.a.bits >= 8 || (form.a.bits == 1 && d.take("and") && d.take("popc"))) &&
                    choose_arithmetic(form, d.kernel().module.arch, true));
  form.m = kWarpRows;
  complete_shape(form);

  GroupProduct product{form, {form, false}, d.term(1).kind == Term::Kind::List};
  std::size_t next = 4;
  for (bool& is_negated : product.is_negated) is_negated = !form.a.is_integer() && d.integer(next++) != 1;
  for (int which = product.has_a_in_registers ? 1 : 0; which < 2 && form.a.bits == 16; ++which)
    product.is_transposed[which] = d.integer(next++) != 0;
  return product;
}

void decode_group_product(Decoding& d) {
  const GroupProduct* const product = d.keep(take_product(d));
  const Operands sums = d.sources(0, kB32, product->fragments.d.registers());
  Operands registers = sums;
  for (const Operand factor :
       product->has_a_in_registers ? d.sources(1, kB32, product->fragments.a.registers()) : Operands{}) {
    if (!factor.is_constant()) d.decoder.draft.registers[factor.row()].keeps_row = true;
    registers.push_back(factor);
  }
  Operands sources = {d.source(3, kPredicate)};
  sources.insert(sources.end(), registers.begin(), registers.end());
  const Operands descriptors = {product->has_a_in_registers ? d.constant(0, kB64) : d.source(1, kB64),
                                d.source(2, kB64)};

  d.emit_effect(fetch, {}, descriptors).detail = product;
  Instruction& multiplication = d.emit(multiply_fetched, d.results(0, kB32, sums.size()), sources);
  multiplication.traits = kChainsProducts;
  multiplication.detail = product;
  Instruction& marking = d.emit_effect(mark_in_flight, {}, registers, kChainsProducts);
  marking.control_sources = 0;
  marking.offset = std::ssize(sums);
}

void decode_wgmma(Decoding& d) {
  enum { kProduct, kFence, kCommit, kWait };
  Decoding::require(d.kernel().module.tree.target == "sm_90a");
  const int kind = d.take_one_of({"mma_async", "fence", "commit_group", "wait_group"});
  d.emit_convergence();
  if (kind == kProduct) decode_group_product(d);
  if (kind == kCommit) d.emit_effect(commit_products, {}, {});
  if (kind == kWait) d.emit_effect(wait_for_products, {}, {}).offset = static_cast<U32>(d.integer(0));
}

}  // namespace

Family wgmma_instructions() { return {{"wgmma", decode_wgmma}}; }

}  // namespace kg::ptx
