#include "emu/ptx/kernel_builder.hpp"

#include "emu/ptx/routine_decoder.hpp"
#include "emu/ptx/syntax/lexer.hpp"

namespace kg::ptx {
namespace {

/// A gap keeps every alignment that a variable would have had. There are only so many, since the descriptors
/// of wgmma reach 256 KiB.
constexpr U32 kSharedGap = 1024;
constexpr std::size_t kMostSharedGaps = 20;
constexpr U64 kMostStaticSharedBytes = 256 << 10, kMostParameterBytes = 32 << 10;

}  // namespace

KernelBuilder::KernelBuilder(Kernel& kernel)
    : kernel(kernel), dynamic_shared_{add_constant(false), add_constant(true)} {
  for (const Declaration& parameter : kernel.function.parameters) {
    const U64 offset = round_up<U64>(kernel.parameter_bytes, parameter.alignment);
    if (offset + parameter.bytes() > kMostParameterBytes)
      reject_line(parameter.line, "a kernel's parameters take more than 32 KiB");
    kernel.parameter_offsets.push_back(offset);
    kernel.parameter_bytes = offset + parameter.bytes();
  }
  for (const Declaration& variable : kernel.module.tree.variables)
    kernel.constant_bytes += variable.space == Space::Constant ? variable.bytes() : 0;
}

Operand KernelBuilder::add_constant(bool is_wide) {
  const std::size_t row = kernel.constants.size();
  kernel.constants.resize(row + (is_wide ? 2 : 1));
  return Operand::of_row(row, Operand::kConstant | (is_wide ? Operand::kWide : 0));
}

void KernelBuilder::set_constant(Operand constant, U64 bits) {
  Row* const row = &kernel.constants[constant.row()];
  if (constant.is_wide()) std::fill_n(reinterpret_cast<U64*>(row), kLanes, bits);
  if (!constant.is_wide()) std::ranges::fill(row->lanes, static_cast<U32>(bits));
}

Operand KernelBuilder::constant(U64 bits, bool is_wide) {
  const auto [entry, is_new] = constants_[is_wide].try_emplace(is_wide ? bits : static_cast<U32>(bits));
  if (is_new) set_constant(entry->second = add_constant(is_wide), bits);
  return entry->second;
}

U32 KernelBuilder::place_shared(const Declaration& variable) {
  const U64 total = round_up<U64>(kernel.static_shared_bytes, variable.alignment) + variable.bytes();
  if (total > kMostStaticSharedBytes) reject_line(variable.line, "shared variables take more than 256 KiB");
  kernel.static_shared_bytes = total;

  std::vector<SharedVariable>& placed = kernel.shared_variables;
  const bool has_gap = placed.size() < kMostSharedGaps;
  // Kernels read arrays of halves by 16 bytes, which a card's layout mostly allows.
  const U32 alignment =
      std::max<U64>(variable.alignment, std::bit_floor(std::min<U64>(variable.bytes(), 16)));
  const U32 offset = round_up(shared_end_ + (has_gap && !placed.empty() ? kSharedGap : 0), alignment);
  shared_end_ = offset + variable.bytes();
  if (has_gap) placed.push_back({variable_name(variable.name), offset});
  placed.back().bytes = shared_end_ - placed.back().offset;
  return offset;
}

Operand KernelBuilder::shared_address(const Declaration& variable, bool is_wide) {
  if (variable.is_extern) {
    kernel.uses_dynamic_shared = true;
    kernel.dynamic_shared_name = variable_name(variable.name);
    dynamic_alignment_ = std::max<U32>(dynamic_alignment_, variable.alignment);
    return dynamic_shared_[is_wide];
  }
  const auto [entry, is_new] = shared_offsets_.try_emplace(&variable);
  if (is_new) entry->second = place_shared(variable);
  return constant(entry->second, is_wide);
}

const Routine& KernelBuilder::routine_of(const Function& function) {
  const Routine* known = kernel.routine_at(Module::address_of(function));
  return known != nullptr ? *known : kernel.routines.emplace_back(Routine{&function});
}

void KernelBuilder::need_every_function() {
  for (const auto& [name, function] : kernel.module.tree.functions) {
    if (!function.is_kernel && !function.body.empty()) routine_of(function);
  }
}

void KernelBuilder::finish() {
  // NOLINTNEXTLINE(modernize-loop-convert): decoding one may add more
  for (std::size_t i = 0; i < kernel.routines.size(); ++i) RoutineDecoder(*this, kernel.routines[i]).decode();
  kernel.dynamic_shared_offset =
      round_up(shared_end_ + (kernel.shared_variables.empty() ? 0 : kSharedGap), dynamic_alignment_);
  for (const Operand address : dynamic_shared_) set_constant(address, kernel.dynamic_shared_offset);
}

std::optional<std::array<U32, 3>> Kernel::directive(std::string_view name) const {
  const auto found = function.directives.find(name);
  if (found == function.directives.end()) return std::nullopt;
  std::array<U32, 3> values = {1, 1, 1};
  std::copy_n(found->second.begin(), std::min(found->second.size(), values.size()), values.begin());
  return values;
}

const Routine* Kernel::routine_at(U64 function_address) const {
  const auto found = std::ranges::find(routines, function_address,
                                       [](const Routine& one) { return Module::address_of(*one.function); });
  return found != routines.end() ? &*found : nullptr;
}

std::unique_ptr<Kernel> decode_kernel(Module& module, const Function& function) {
  auto kernel = std::make_unique<Kernel>(Kernel{module, function});
  kernel->entry = module.add_site(function, module.body_of(function).statements.front());
  KernelBuilder builder(*kernel);
  builder.routine_of(function);
  builder.finish();
  return kernel;
}

}  // namespace kg::ptx
