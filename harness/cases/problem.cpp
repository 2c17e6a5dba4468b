#include "cases/problem.hpp"

#include <algorithm>
#include <cmath>
#include <kernelgate/host_fill.hpp>

#include "cases/layout.hpp"
#include "cases/limits.hpp"
#include "loader/abi_call.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::cases {
namespace {

using loader::text_of;

void take_tensor(void* host, const kg_tensor_spec* foreign) {
  const kg_tensor_spec spec = loader::resized(foreign);
  Tensor& tensor = static_cast<Problem*>(host)->tensors.emplace_back();
  tensor.name = text_of(spec.name);
  tensor.role = spec.role;
  tensor.dtype = spec.dtype;
  tensor.shape.assign(spec.shape, spec.shape + std::max(spec.ndim, 0));
  if (spec.fill != nullptr) tensor.fill = loader::resized(spec.fill);
  tensor.fill.size = sizeof tensor.fill;
  tensor.value_sets = tensor.is_read() ? tensor.fill.values : 0;
  tensor.flags = spec.flags;
  tensor.alignment = std::max<std::int64_t>(spec.alignment, size_of(spec.dtype));
  tensor.may_alias = split(text_of(spec.may_alias), '|');
  tensor.may_fuse = text_of(spec.may_fuse);
}

void take_scalar(void* host, const kg_value* value) {
  std::string text = text_of(value->text);
  if (value->kind == KG_VALUE_INTEGER) text = std::to_string(value->integer);
  if (value->kind == KG_VALUE_REAL) text = fmt::format("{}", value->real);
  static_cast<Problem*>(host)->attributes.push_back(
      {text_of(value->name), text, value->kind, value->integer, value->real});
}

void take_work(void* host, const kg_work* work) { static_cast<Problem*>(host)->work = loader::resized(work); }

Scalar key_value(const std::string& name, const std::string& text) {
  const auto number = parse_integer(text);
  return {name, text, number ? KG_VALUE_INTEGER : KG_VALUE_TEXT, number.value_or(0),
          static_cast<double>(number.value_or(0))};
}

/// Those of the case's keys, and then of the suite's conventions.
std::vector<Scalar> key_values(const Case& c, const loader::Kernel* kernel) {
  std::vector<Scalar> values;
  values.reserve(c.keys.size() + c.suite->conventions.size());
  for (std::size_t k = 0; k < c.keys.size(); ++k)
    values.push_back(key_value(c.suite->keys[k].name, c.text(k)));
  for (const loader::Key& convention : c.suite->conventions) {
    const bool is_declared = kernel != nullptr && kernel->conventions.contains(convention.name);
    values.push_back(key_value(
        convention.name, is_declared ? kernel->conventions.at(convention.name) : convention.options[0]));
  }
  return values;
}

/// Asks the suite. Returns its reason if it rejects the case.
std::optional<std::string> ask_suite(const Case& c, const loader::Kernel* kernel, Problem& problem) {
  const std::vector<Scalar> keys = key_values(c, kernel);
  std::vector<kg_value> views(keys.size());
  std::transform(keys.begin(), keys.end(), views.begin(), [](const Scalar& key) { return key.view(); });
  const kg_problem_sink sink{sizeof sink, 0, &problem, take_tensor, take_scalar, take_work};
  const kg_suite& table = c.suite->table;
  void* handle = nullptr;
  loader::Message why;
  const kg_status status = table.describe(c.suite->self, views.data(), &sink, &handle, why.get());
  if (status == KG_UNSUPPORTED) return why.text();
  if (status != KG_OK) {
    throw loader::CallError(KG_ERROR,
                            fmt::format("the suite failed on {}/{}: {}", c.suite->op, c.name(), why.text()));
  }
  problem.handle.reset(handle, table.release != nullptr ? table.release : [](void*) {});
  problem.attributes.insert(problem.attributes.end(), keys.begin(), keys.begin() + std::ssize(c.keys));
  return std::nullopt;
}

/// Returns a reason if the sizes are beyond any device.
std::optional<std::string> validate(const Problem& problem) {
  for (const Tensor& tensor : problem.tensors) {
    const auto fault = [&](std::string_view what) {
      return loader::CallError(
          KG_ERROR, fmt::format("the suite failed on {}/{}: tensor '{}' {}", problem.source.suite->op,
                                problem.source.name(), tensor.name, what));
    };
    if (problem.find(tensor.name) != &tensor) throw fault("is declared twice");
    if (!(dtype_named(name_of(tensor.dtype)) == tensor.dtype)) throw fault("has an unknown dtype");
    if (tensor.shape.size() > 6) throw fault("has more than 6 dimensions");
    double extent = 1;
    const auto pad = problem.source.layout.pad.find(tensor.name);
    for (auto size = tensor.shape.rbegin(); size != tensor.shape.rend(); ++size) {
      if (*size < 0) throw fault("has a negative size");
      if (pad != problem.source.layout.pad.end() && size != tensor.shape.rbegin()) extent += pad->second;
      extent *= std::max<std::int64_t>(*size, 1);
    }
    if (extent > 0x1p50) return fmt::format("{} would span more than 2^50 elements", tensor.name);

    const kg_fill& fill = tensor.fill;
    if (!tensor.is_read() || tensor.count() == 0) continue;
    const bool whole = fill.kind == KG_FILL_INTEGERS || fill.kind == KG_FILL_DISTINCT;
    if (whole && fill.last < fill.first) throw fault("draws from an empty range of integers");
    if (fill.kind == KG_FILL_DISTINCT &&
        static_cast<std::uint64_t>(fill.last) - fill.first < static_cast<std::uint64_t>(tensor.count() - 1)) {
      return fmt::format("{} has more elements than there are distinct values", tensor.name);
    }
  }
  return std::nullopt;
}

void apply_values(Problem& problem) {
  bool applied = false;
  for (Tensor& tensor : problem.tensors) {
    const bool floats = is_float(tensor.dtype);
    if (tensor.dtype.bits > 16) tensor.value_sets &= ~KG_VALUES_CODES;
    if (!floats) tensor.value_sets &= KG_VALUES_CODES | KG_VALUES_TIES | KG_VALUES_EXACT;
    if (tensor.fill.kind == KG_FILL_SUITE) tensor.value_sets = 0;
    tensor.fill.values = tensor.value_sets & problem.source.values;
    applied = applied || tensor.fill.values != 0;
    if (!floats) continue;
    const double largest = largest_finite(tensor.dtype);
    tensor.fill.limit = tensor.fill.limit > 0 ? std::min(tensor.fill.limit, largest) : largest;
  }
  if (!applied) problem.source.values = 0;
}

/// Every float type but fp8 holds these integers, and a sum of 32 of their products is beyond -400,000. Sums
/// of up to 1,024 are exact in fp32, so that the bound stays narrow where it would otherwise admit anything.
void apply_opposed(Problem& problem) {
  constexpr double kLargest = 128;
  std::string& opposed = problem.source.opposed;
  if (opposed.empty()) return;
  const std::vector<std::string> inputs = problem.opposable_inputs();
  if (std::ranges::count(inputs, opposed) == 0) return opposed.clear();
  for (Tensor& tensor : problem.tensors) {
    if (std::ranges::count(inputs, tensor.name) == 0) continue;
    kg_fill& fill = tensor.fill;
    const std::int64_t most = std::int64_t{1} << std::ilogb(std::min(fill.limit, kLargest));
    const std::int64_t least = most - most / 16;
    fill.kind = KG_FILL_INTEGERS;
    fill.first = tensor.name == opposed ? -most : least;
    fill.last = tensor.name == opposed ? -least : most;
    fill.hole_share = 0;
  }
}

std::optional<std::string> build(const Case& c, const loader::Kernel* kernel, Problem& problem) {
  constexpr std::size_t kUsualTensors = 12;  // Planning describes tens of thousands of cases.
  problem.tensors.reserve(kUsualTensors);
  problem.source = c;
  if (auto reason = ask_suite(c, kernel, problem)) return reason;
  if (auto reason = validate(problem)) return reason;
  if (kernel != nullptr) adapt_tensors(*kernel, problem);
  apply_values(problem);
  apply_opposed(problem);
  lay_out(problem);
  if (kernel != nullptr) adapt_buffers(*kernel, problem);
  if (problem.work.bytes > 0) return std::nullopt;
  for (const Tensor& tensor : problem.tensors) {
    problem.work.bytes += (tensor.role == KG_INOUT ? 2.0 : 1.0) * tensor.count() * size_of(tensor.dtype);
  }
  return std::nullopt;
}

}  // namespace

std::int64_t Tensor::count() const { return element_count(view(nullptr)); }

std::int64_t Tensor::span() const {
  if (count() == 0) return 0;
  std::int64_t last = 0;
  for (std::size_t d = 0; d < shape.size(); ++d) last += (shape[d] - 1) * strides[d];
  return last + 1;
}

bool Tensor::contiguous() const {
  std::int64_t dense = 1;
  for (std::size_t d = shape.size(); d-- > 0; dense *= shape[d]) {
    if (shape[d] > 1 && strides[d] != dense) return count() == 0;
  }
  return true;
}

kg_tensor Tensor::view(void* data) const {
  // DLPack's pointers are not const, though no one may write through them.
  return {data,
          KG_DEVICE_CPU,
          0,
          static_cast<std::int32_t>(shape.size()),
          dtype,
          const_cast<std::int64_t*>(shape.data()),
          const_cast<std::int64_t*>(strides.data()),
          0};
}

std::string Tensor::element(std::int64_t index) const {
  std::vector<std::string> parts(shape.size());
  for (std::size_t d = shape.size(); d-- > 0;) {
    const std::int64_t size = std::max<std::int64_t>(shape[d], 1);
    parts[d] = std::to_string(d == 0 ? index : index % size);
    index /= size;
  }
  return fmt::format("{}[{}]", name, join(parts, ","));
}

const Tensor* Problem::find(const std::string& name) const {
  const auto found =
      std::find_if(tensors.begin(), tensors.end(), [&](const Tensor& t) { return t.name == name; });
  return found != tensors.end() ? &*found : nullptr;
}

std::int64_t Problem::footprint() const {
  std::int64_t bytes = 0;
  for (const Buffer& buffer : buffers) bytes += buffer.bytes;
  return bytes;
}

double Problem::cost() const {
  double elements = 0;
  for (const Tensor& tensor : tensors) elements += tensor.count();
  return elements + work.flops / 8;
}

std::vector<std::uint32_t> Problem::value_sets() const {
  std::uint32_t all = 0;
  for (const Tensor& tensor : tensors) all |= tensor.value_sets;
  std::vector<std::uint32_t> sets;
  for (std::uint32_t set = 1; set <= KG_VALUES_CODES; set *= 2) {
    if ((all & set) != 0) sets.push_back(set);
  }
  return sets;
}

std::vector<std::string> Problem::opposable_inputs() const {
  std::vector<std::string> names;
  for (const Tensor& tensor : tensors) {
    if ((tensor.value_sets & KG_VALUES_LARGE) != 0 && tensor.fill.limit >= 1) names.push_back(tensor.name);
  }
  if (names.size() == 1) names.clear();
  return names;
}

Problem describe(const Case& c, const loader::Kernel* kernel) {
  Problem problem;
  if (const auto reason = build(c, kernel, problem)) {
    throw bad_input("'{}/{}' is not a case: {}", c.suite->op, c.name(), *reason);
  }
  return problem;
}

std::optional<Problem> try_describe(const Case& c, const loader::Kernel* kernel) {
  Problem problem;
  if (build(c, kernel, problem)) return std::nullopt;
  return problem;
}

kg_fill keyed_fill(const Problem& problem, const Tensor& tensor, std::uint64_t seed, int round) {
  kg_fill fill = tensor.fill;
  const std::string owner = fill.kind == KG_FILL_SUITE ? "" : tensor.name;
  fill.key =
      hash(fmt::format("{}/{}/{}/{}", problem.source.suite->op, problem.source.name(), owner, round), seed);
  return fill;
}

}  // namespace kg::cases
