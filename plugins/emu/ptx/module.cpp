#include "emu/ptx/module.hpp"

#include <charconv>
#include <cstring>
#include <shared_mutex>

#include "binary/names.hpp"
#include "dwarf/source_map.hpp"
#include "emu/common/floats.hpp"
#include "emu/ptx/kernel.hpp"
#include "emu/ptx/syntax/lexer.hpp"
#include "emu/ptx/syntax/parser.hpp"

namespace kg::ptx {
namespace {

/// Around each variable, so that an index a little too far does not land in the next.
constexpr U64 kVariableMargin = 2048;
/// The device's cache of recent regions ignores a site's low bits.
constexpr U32 kSiteStep = 4;

struct LoadedModules {
  std::shared_mutex mutex;
  std::map<Address, Module*> by_end;
};

LoadedModules& loaded_modules() {
  static auto* one = new LoadedModules;
  return *one;
}

/// Returns the number of the arch that the PTX is for.
unsigned require_target(std::string_view target, const Arch& arch) {
  unsigned number = 0;
  const char* end =
      target.starts_with("sm_") ? std::from_chars(target.begin() + 3, target.end(), number).ptr : nullptr;
  // With a suffix, as in sm_90a, it is for that arch alone.
  if (number != 0 && (number == arch.number || (number < arch.number && end == target.end()))) return number;
  throw LoadError(LoadError::Cause::NoCodeForArch, "its PTX is for '" + std::string(target) + "', which " +
                                                       std::string(arch.name) + " cannot run");
}

bool is_in_memory(const Declaration& declared) {
  return (declared.space == Space::Global || declared.space == Space::Constant) && !declared.is_extern;
}

dwarf::SourcePath path_of(const Tree& tree, const std::vector<SourceLine>& lines) {
  dwarf::SourcePath path;
  for (const SourceLine& line : lines) {
    const auto file = tree.files.find(line.file);
    if (file != tree.files.end()) path.push_back({file->second.c_str(), static_cast<int>(line.line)});
  }
  return path;
}

}  // namespace

std::string variable_name(std::string_view symbol) {
  const std::string name = binary::demangle(symbol);
  return name.substr(name.rfind(':') + 1);
}

U64 literal_bits(const Term& literal, Type type) {
  if (type == kPredicate) return literal.value != 0 ? kAllLanes : 0;
  const bool is_float =
      type == kF32 || type == kF64 || (literal.kind == Term::Kind::Double && type.is_integer());
  if (!is_float || (literal.kind == Term::Kind::Single && !type.is_wide())) return literal.value;
  const double value = literal.kind == Term::Kind::Single ? as_float(literal.value)
                       : literal.kind == Term::Kind::Double
                           ? std::bit_cast<double>(literal.value)
                           : static_cast<double>(static_cast<I64>(literal.value));
  return type.is_wide() ? std::bit_cast<U64>(value) : bits_of(static_cast<float>(value));
}

Module::Module(std::string text, const Arch& arch)
    : arch(arch),
      text(std::move(text)),
      tree(parse_module(this->text)),
      target_number(require_target(tree.target, arch)) {
  place_variables();
  const std::unique_lock lock(loaded_modules().mutex);
  loaded_modules().by_end[storage_->address() + storage_->size()] = this;
}

Module::~Module() {
  const std::unique_lock lock(loaded_modules().mutex);
  loaded_modules().by_end.erase(storage_->address() + storage_->size());
}

void Module::place_variables() {
  const auto room = [](const Declaration& declared) {
    return declared.bytes() + declared.alignment + 2 * kVariableMargin;
  };
  U64 total = kVariableMargin;
  for (const Declaration& declared : tree.variables) total += is_in_memory(declared) ? room(declared) : 0;
  storage_ = std::make_unique<Mapping>(total);

  Address next = storage_->address();
  for (const Declaration& declared : tree.variables) {
    if (!is_in_memory(declared)) continue;
    const U64 alignment = std::max<U64>(declared.alignment, 256);
    const Address begin = (next + kVariableMargin + alignment - 1) / alignment * alignment;
    using Kind = device::Region::Kind;
    device::Region& region = regions_.emplace_back(
        variable_name(declared.name), begin, declared.bytes(),
        declared.space == Space::Global ? Kind::Global : Kind::Input, device::AccessRecord::kWritten);
    region.host_writes = declared.is_managed;
    variables_[declared.name] = &region;
    next = begin + declared.bytes();
  }
  auto region = regions_.begin();
  for (const Declaration& declared : tree.variables) {
    if (is_in_memory(declared)) initialise(declared, (region++)->begin);
  }
}

void Module::initialise(const Declaration& declared, Address at) {
  for (const Term& term : declared.initial) {
    U64 bits = literal_bits(term, declared.type);
    if (term.kind == Term::Kind::Name) {
      const device::Region* variable = find_variable(term.name);
      if (variable == nullptr && !tree.functions.contains(term.name))
        reject_line(declared.line, "'" + std::string(term.name) + "' is not defined in this module");
      bits = term.value + (variable != nullptr ? variable->begin : address_of(tree.functions.at(term.name)));
    }
    if (term.byte_mask != 0) bits = (bits & term.byte_mask) >> std::countr_zero(term.byte_mask);
    std::memcpy(reinterpret_cast<void*>(at), &bits,
                std::min<std::size_t>(declared.type.bytes(), sizeof bits));
    at += declared.type.bytes();
  }
}

device::Region* Module::any_variable_near(Address at) {
  const std::shared_lock lock(loaded_modules().mutex);
  const auto found = loaded_modules().by_end.upper_bound(at);
  if (found == loaded_modules().by_end.end() || at < found->second->storage_->address()) return nullptr;
  std::deque<device::Region>& regions = found->second->regions_;
  const auto after = std::ranges::upper_bound(regions, at + kVariableMargin / 2, {}, &device::Region::begin);
  return after != regions.begin() ? &*std::prev(after) : nullptr;
}

device::Region* Module::find_variable(std::string_view symbol) {
  const auto found = variables_.find(symbol);
  return found != variables_.end() ? found->second : nullptr;
}

Kernel* Module::find_kernel(std::string_view symbol) {
  const auto found = tree.functions.find(symbol);
  if (found == tree.functions.end() || !found->second.is_kernel || found->second.body.empty()) return nullptr;
  std::unique_ptr<Kernel>& kernel = kernels_[&found->second];
  if (kernel == nullptr) kernel = decode_kernel(*this, found->second);
  return kernel.get();
}

const Body& Module::body_of(const Function& function) {
  const auto found = bodies_.find(&function);
  return found != bodies_.end() ? found->second : bodies_[&function] = parse_body(function);
}

Site Module::add_site(const Function& function, const Statement& statement) {
  places_.push_back({&function, &statement});
  return static_cast<Site>(places_.size() * kSiteStep);
}

const Module::Place& Module::place_of(Site site) const {
  return places_.at(static_cast<U32>(site) / kSiteStep - 1);
}

std::string Module::opcode_at(Site site) const {
  const Statement& statement = *place_of(site).statement;
  std::string opcode(statement.name);
  for (const std::string_view modifier : statement.modifiers) opcode.append(".").append(modifier);
  return opcode;
}

std::vector<SourceLine> Module::source_lines_at(Site site) const {
  const auto [function, statement] = place_of(site);
  const std::vector<SourceLine>& all = bodies_.at(function).source_lines;
  std::vector<SourceLine> lines;
  for (I32 next = statement->index; next >= 0; next = all[next].inlined_at)
    lines.insert(lines.begin(), all[next]);
  return lines;
}

std::vector<std::string> Module::lines_at(Site site) {
  const dwarf::SourcePath path = path_of(tree, source_lines_at(site));
  if (std::vector<std::string> lines = dwarf::users_lines(path); !lines.empty()) return lines;
  if (!path.empty()) return {path.front().file_and_line(), path.back().file_and_line()};
  const auto [function, statement] = place_of(site);
  return {binary::unqualified_name(function->name) + ", PTX line " + std::to_string(statement->line)};
}

std::vector<std::string> Module::paths_and_lines_at(Site site) {
  return dwarf::users_paths_and_lines(path_of(tree, source_lines_at(site)));
}

std::vector<std::string> Module::functions_at(Site site) try {
  std::vector<std::string> names = {kernel_name(site, {})};
  for (const SourceLine& line : source_lines_at(site)) {
    const std::string symbol = debug_string(tree, line.function_label);
    if (!symbol.empty()) names.push_back(binary::qualified_name(symbol));
  }
  return names;
} catch (const LoadError&) {
  return {kernel_name(site, {})};  // The section of names is damaged.
}

std::string Module::kernel_name(Site kernel, const device::Trace&) {
  return binary::qualified_name(place_of(kernel).function->name);
}

}  // namespace kg::ptx
