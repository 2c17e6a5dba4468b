#include "cases/limits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cases/layout.hpp"
#include "loader/abi_call.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace kg::cases {
namespace {

using loader::text_of;
using Need = kg_precondition;

bool is_about_key(const Need& need) { return need.kind >= KG_NEEDS_MULTIPLE && need.kind <= KG_NEEDS_ONE_OF; }

bool covers(const Need& need, const Tensor& tensor) {
  if (need.kind == KG_NEEDS_RANGE && !tensor.is_read()) return false;
  if (need.subject != nullptr) return tensor.name == need.subject;
  return (need.kind != KG_NEEDS_RANGE && need.kind != KG_NEEDS_DTYPE) || is_float(tensor.dtype);
}

bool lists(const Need& need, const std::string& word) {
  const std::vector<std::string> words = split(text_of(need.text), '|');
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string in_words(const Need& need) {
  const std::string subject = need.subject != nullptr       ? need.subject
                              : need.kind == KG_NEEDS_RANGE ? "every float input"
                                                            : "every tensor";
  switch (need.kind) {
    case KG_NEEDS_ALIGNMENT:
      return fmt::format("rows of {} aligned to {} bytes", subject, need.amount);
    case KG_NEEDS_CONTIGUOUS:
      return subject + " contiguous";
    case KG_NEEDS_RANGE:
      return fmt::format("{} finite and in [{}, {}]", subject, need.low, need.high);
    case KG_NEEDS_MULTIPLE:
      return fmt::format("{} a multiple of {}", subject, need.amount);
    case KG_NEEDS_AT_LEAST:
      return fmt::format("{} at least {}", subject, need.amount);
    case KG_NEEDS_AT_MOST:
      return fmt::format("{} at most {}", subject, need.amount);
    case KG_NEEDS_ELEMENTS:
      return fmt::format("{} within {} elements", subject, need.amount);
    case KG_NEEDS_SETTLED:
      return subject + " not written by the previous kernel";
    case KG_NEEDS_DTYPE:
    case KG_NEEDS_ONE_OF:
      return fmt::format("{} to be {}", subject, join(split(text_of(need.text), '|'), " or "));
    default:
      return "something that only a later release of kernelgate understands";
  }
}

/// The least and the greatest value that a tensor can hold.
std::pair<double, double> extent(const Tensor& tensor) {
  const kg_fill& fill = tensor.fill;
  std::pair<double, double> range{-HUGE_VAL, HUGE_VAL};
  const bool stated = fill.kind == KG_FILL_SUITE && fill.low < fill.high;
  if (fill.kind == KG_FILL_NORMAL || fill.kind == KG_FILL_UNIFORM || stated) range = {fill.low, fill.high};
  if (fill.kind == KG_FILL_INTEGERS || fill.kind == KG_FILL_DISTINCT) range = {fill.first, fill.last};
  const auto with = [&](double low, double high) {
    return std::pair{std::min(range.first, low), std::max(range.second, high)};
  };
  switch (fill.values) {
    case 0:
      return fill.hole_share > 0 ? with(fill.hole, fill.hole) : range;
    case KG_VALUES_ZEROS:
      return with(0, 0);
    case KG_VALUES_TINY: {
      const double most = power_of_two(format_of(tensor.dtype).least_exponent + 1);
      return {-most, most};
    }
    case KG_VALUES_LARGE:
      return {-fill.limit, fill.limit};
    case KG_VALUES_WIDE:
      return {-std::min(fill.limit, 128.0), std::min(fill.limit, 128.0)};
    case KG_VALUES_SPIKES:
      return with(range.first, std::min(fill.limit, 1000.0));
    case KG_VALUES_TIES:
    case KG_VALUES_EXACT:
      return {-3, 3};
    default:
      return {-HUGE_VAL, HUGE_VAL};
  }
}

bool rows_aligned(const Problem& problem, const Tensor& tensor, std::int64_t bytes) {
  bool aligned = (problem.buffers[tensor.buffer].misalignment + tensor.start) % bytes == 0 &&
                 (tensor.shape.empty() || tensor.strides.back() == 1);
  for (std::size_t d = 0; d + 1 < tensor.shape.size(); ++d) {
    aligned = aligned && tensor.strides[d] * size_of(tensor.dtype) % bytes == 0;
  }
  return aligned;
}

bool tensor_meets(const Need& need, const Problem& problem, const Tensor& tensor) {
  switch (need.kind) {
    case KG_NEEDS_ALIGNMENT:
      return rows_aligned(problem, tensor, need.amount);
    case KG_NEEDS_CONTIGUOUS:
      return tensor.contiguous();
    case KG_NEEDS_DTYPE:
      return lists(need, name_of(tensor.dtype));
    case KG_NEEDS_ELEMENTS:
      return tensor.span() <= need.amount;
    case KG_NEEDS_SETTLED:
      return true;  // The check sees to that.
    case KG_NEEDS_RANGE: {
      const auto [low, high] = extent(tensor);
      return low >= need.low && high <= need.high && std::isfinite(high - low);
    }
    default:
      return false;
  }
}

std::size_t key_of(const Need& need, const loader::Suite& suite) {
  const auto named = [&](const loader::Key& key) { return key.name == text_of(need.subject); };
  return std::find_if(suite.keys.begin(), suite.keys.end(), named) - suite.keys.begin();
}

bool key_meets(const Need& need, const Case& c) {
  const std::size_t key = key_of(need, *c.suite);
  if (key == c.keys.size()) return false;
  if (need.kind == KG_NEEDS_ONE_OF) return lists(need, c.text(key));
  const auto size = parse_integer(c.text(key));
  if (!size) return false;
  if (need.kind == KG_NEEDS_MULTIPLE) return *size % need.amount == 0;
  return need.kind == KG_NEEDS_AT_LEAST ? *size >= need.amount : *size <= need.amount;
}

/// The values of one key that are worth trying in place of its own, the nearest first.
std::vector<std::int64_t> replacements(const loader::Kernel& kernel, const Case& c, std::size_t k) {
  const loader::Key& key = c.suite->keys[k];
  std::vector<std::int64_t> values;
  values.reserve(key.options.size());
  // Options start from a place that depends on the case, so that each allowed one gets its share.
  const std::uint64_t turn = hash(c.name());
  for (std::size_t i = 0; i < key.options.size(); ++i) {
    values.push_back(static_cast<std::int64_t>((turn % key.options.size() + i) % key.options.size()));
  }
  if (!key.is_size()) return values;

  std::vector<std::int64_t> anchors = {c.keys[k]};
  std::int64_t multiple = key.multiple;
  for (const Need& need : kernel.preconditions) {
    if (!is_about_key(need) || key_of(need, *c.suite) != k) continue;
    if (need.kind == KG_NEEDS_MULTIPLE) multiple = std::lcm(multiple, need.amount);
    anchors.push_back(std::min(need.amount, key.most));
    for (const std::string& word : split(text_of(need.text), '|'))
      anchors.push_back(parse_integer(word).value_or(0));
  }
  for (const std::int64_t anchor : anchors) values.push_back(round_up(anchor, multiple));
  for (const std::int64_t anchor : anchors) values.push_back(anchor / multiple * multiple);
  std::erase_if(values, [&](std::int64_t size) {
    return size < std::max<std::int64_t>(key.least, 1) || size > key.most;
  });
  // A size above wins over one below: "past 65,535" must stay so.
  const auto distance = [&](std::int64_t size) {
    return std::pair(size < c.keys[k], std::abs(size - c.keys[k]));
  };
  std::stable_sort(values.begin(), values.end(), [&](auto a, auto b) { return distance(a) < distance(b); });
  return values;
}

void mend_keys(const loader::Kernel& kernel, Case& c) {
  for (std::size_t k = 0; k < c.keys.size(); ++k) {
    const auto allowed = [&] {
      return std::all_of(kernel.preconditions.begin(), kernel.preconditions.end(), [&](const Need& need) {
        return !is_about_key(need) || key_of(need, *c.suite) != k || key_meets(need, c);
      });
    };
    if (allowed()) continue;
    for (const std::int64_t value : replacements(kernel, c, k)) {
      c.keys[k] = value;
      if (allowed()) break;
    }
  }
}

void mend_tensor(const loader::Kernel& kernel, const Need& need, const Tensor& tensor, Case& c) {
  Layout& layout = c.layout;
  const std::string owner = layout.alias.contains(tensor.name) ? layout.alias.at(tensor.name) : tensor.name;
  if (need.kind == KG_NEEDS_RANGE) {
    c.values = 0;
    c.opposed.clear();
  }
  if (need.kind == KG_NEEDS_CONTIGUOUS) {
    layout.pad.erase(owner);
    layout.view.erase(owner);
    layout.fused.clear();
  }
  if (need.kind == KG_NEEDS_ALIGNMENT) {
    const std::int64_t elements = std::max<std::int64_t>(need.amount / size_of(tensor.dtype), 1);
    layout.offset.erase(owner);
    layout.view.erase(owner);
    if (layout.pad.contains(owner)) layout.pad[owner] *= elements / std::gcd(layout.pad[owner], elements);
    for (const std::size_t k : keys_of_kind(*c.suite, KG_KEY_WIDTH)) {
      c.keys[k] = allowed_size(c.suite->keys[k], round_up(c.keys[k], elements));
    }
  }
  if (need.kind != KG_NEEDS_DTYPE) return;
  for (const std::size_t k : option_keys(*c.suite)) {
    if (c.text(k) != name_of(tensor.dtype)) continue;
    for (const std::int64_t value : replacements(kernel, c, k)) {
      c.keys[k] = value;
      if (lists(need, c.text(k))) return;
    }
  }
}

/// The greatest number of a float type that is at most `bound`, so that no rounding of data can pass it.
double at_most(DType dtype, double bound) {
  if (!is_float(dtype) || std::fabs(bound) >= largest_finite(dtype)) return bound;
  const double gap = spacing(dtype, bound);
  return std::floor(bound / gap) * gap;
}

/// Keeps a tensor's ordinary data in the range, and its large values too if they can have either sign.
void narrow(const Need& need, Tensor& tensor) {
  tensor.must_be_finite = true;
  kg_fill& fill = tensor.fill;
  const double low = -at_most(tensor.dtype, -need.low);
  const double high = at_most(tensor.dtype, need.high);
  const bool ordinary = fill.kind == KG_FILL_NORMAL || fill.kind == KG_FILL_UNIFORM;
  if (ordinary && low < fill.high && high > fill.low) {
    fill.low = std::max(fill.low, low);
    fill.high = std::min(fill.high, high);
  }
  if (low < 0 && high > 0) fill.limit = std::min({fill.limit > 0 ? fill.limit : HUGE_VAL, -low, high});
}

bool is_in_place(const Problem& problem) {
  return problem.source.layout.alias.size() >= in_place(problem).alias.size();
}

bool is_met(const Need& need, const Problem& problem) {
  if (is_about_key(need)) return key_meets(need, problem.source);
  return std::ranges::all_of(problem.tensors, [&](const Tensor& tensor) {
    return !covers(need, tensor) || tensor_meets(need, problem, tensor);
  });
}

/// For an option that ties two sizes. The larger is kept where it can be, since a case is about that one.
std::optional<Problem> with_two_sizes_equal(const loader::Kernel& kernel, const Case& c) {
  std::optional<Problem> best;
  for (const std::size_t changed : size_keys(*c.suite)) {
    for (const std::size_t kept : size_keys(*c.suite)) {
      Case tied = c;
      tied.keys[changed] = allowed_size(c.suite->keys[changed], c.keys[kept]);
      mend_keys(kernel, tied);
      auto problem = try_describe(tied, &kernel);
      if (problem && (!best || problem->cost() > best->cost())) best = std::move(problem);
    }
  }
  return best;
}

/// As near to what the kernel allows as the case can be brought; nothing if that makes it no case.
std::optional<Problem> repaired(const loader::Kernel& kernel, Case c) {
  // One repair can call for another, as a new dtype does for a new width.
  for (int attempt = 1;; ++attempt) {
    const Case given = c;
    mend_keys(kernel, c);
    auto problem = try_describe(c, &kernel);
    const auto is_changed = [&](std::size_t k) { return c.keys[k] != given.keys[k]; };
    if (!problem && std::ranges::any_of(option_keys(*c.suite), is_changed))
      problem = with_two_sizes_equal(kernel, c);
    if (!problem || attempt == 4 || excluded_by(kernel, *problem).empty()) return problem;
    c = problem->source;
    if (!kernel.has(KG_MAY_ALIAS | KG_IN_PLACE_ONLY)) c.layout.alias.clear();
    if (!kernel.has(KG_TAKES_VIEWS)) c.layout.view.clear();
    if (kernel.has(KG_IN_PLACE_ONLY) && !is_in_place(*problem)) c.layout.alias = in_place(*problem).alias;
    for (const Need& need : kernel.preconditions) {
      for (const Tensor& tensor : problem->tensors) {
        if (is_about_key(need) || !covers(need, tensor) || tensor_meets(need, *problem, tensor)) continue;
        mend_tensor(kernel, need, tensor, c);
      }
    }
  }
}

void check_conventions(const loader::Kernel& kernel, const loader::Suite& suite) {
  std::vector<std::string> known;
  for (const loader::Key& convention : suite.conventions) {
    for (const std::string& value : convention.options) known.push_back(convention.name + "=" + value);
  }
  for (const auto& [name, value] : kernel.conventions) {
    const std::string declared = fmt::format("{}={}", name, value);
    if (std::ranges::count(known, declared) > 0) continue;
    throw bad_input("kernel '{}' declares the convention {}, but {} has {}{}", kernel.variant, declared,
                    suite.op, known.empty() ? "none" : join(known, ", "), suggestion(declared, known));
  }
}

}  // namespace

void adapt_tensors(const loader::Kernel& kernel, Problem& problem) {
  // The first tensor of the case's own dtype keeps it, or the case's name would be untrue.
  std::vector<const Tensor*> leaders;
  for (const std::size_t k : keys_of_kind(*problem.source.suite, KG_KEY_DTYPE)) {
    const auto named = [&](const Tensor& tensor) { return problem.source.text(k) == name_of(tensor.dtype); };
    const auto found = std::find_if(problem.tensors.begin(), problem.tensors.end(), named);
    if (found != problem.tensors.end()) leaders.push_back(&*found);
  }
  for (const Need& need : kernel.preconditions) {
    for (Tensor& tensor : problem.tensors) {
      if (!covers(need, tensor)) continue;
      if (need.kind != KG_NEEDS_DTYPE || need.subject == nullptr || lists(need, name_of(tensor.dtype)))
        continue;
      const std::string choices = text_of(need.text);
      const DType wanted = dtype_named(choices.substr(0, choices.find('|')).c_str());
      const bool fixed = (tensor.flags & KG_TENSOR_FIXED_DTYPE) != 0 ||
                         std::count(leaders.begin(), leaders.end(), &tensor) > 0;
      if (fixed || wanted.bits == 0 || is_float(wanted) != is_float(tensor.dtype)) continue;
      tensor.alignment = tensor.alignment / size_of(tensor.dtype) * size_of(wanted);
      tensor.dtype = wanted;
    }
  }
  for (const Need& need : kernel.preconditions) {
    for (Tensor& tensor : problem.tensors) {
      if (need.kind == KG_NEEDS_RANGE && covers(need, tensor)) narrow(need, tensor);
    }
  }
}

void adapt_buffers(const loader::Kernel& kernel, Problem& problem) {
  for (const Need& need : kernel.preconditions) {
    for (const Tensor& tensor : problem.tensors) {
      std::int64_t& alignment = problem.buffers[tensor.buffer].alignment;
      if (need.kind == KG_NEEDS_ALIGNMENT && covers(need, tensor))
        alignment = std::max(alignment, need.amount);
    }
  }
}

std::string excluded_by(const loader::Kernel& kernel, const Problem& problem) {
  for (const Need& need : kernel.preconditions) {
    if (!is_met(need, problem)) return "needs " + in_words(need);
  }
  if (!problem.source.layout.alias.empty() && !kernel.has(KG_MAY_ALIAS | KG_IN_PLACE_ONLY)) {
    return "does not declare that it may run in place";
  }
  if (!problem.source.layout.view.empty() && !kernel.has(KG_TAKES_VIEWS))
    return "does not declare that it takes views";
  if (kernel.has(KG_IN_PLACE_ONLY) && !is_in_place(problem)) return "runs only in place";
  for (const Tensor& tensor : problem.tensors) {
    const bool fp32_subnormals =
        tensor.fill.values == KG_VALUES_TINY && format_of(tensor.dtype).least_exponent < -100;
    if (fp32_subnormals && kernel.has(KG_FLUSHES_SUBNORMALS)) return "flushes subnormals";
  }
  return "";
}

bool is_settled(const loader::Kernel& kernel, const Problem& problem, std::size_t buffer) {
  return std::ranges::any_of(kernel.preconditions, [&](const Need& need) {
    return need.kind == KG_NEEDS_SETTLED && std::ranges::any_of(problem.tensors, [&](const Tensor& tensor) {
             return tensor.buffer == buffer && covers(need, tensor);
           });
  });
}

std::optional<Case> nearest_allowed(const loader::Kernel& kernel, Case c) {
  const std::optional<Problem> nearest = repaired(kernel, std::move(c));
  if (!nearest || !excluded_by(kernel, *nearest).empty()) return std::nullopt;
  return nearest->source;
}

std::string why_excluded(const loader::Kernel& kernel, const Problem& problem) {
  std::vector<Need> unmet = kernel.preconditions;
  std::erase_if(unmet, [&](const Need& need) { return is_met(need, problem); });
  const std::optional<Problem> nearest = unmet.size() > 1 ? repaired(kernel, problem.source) : std::nullopt;
  for (const Need& need : unmet) {
    if (nearest && !is_met(need, *nearest)) return "needs " + in_words(need);
  }
  return excluded_by(kernel, problem);
}

std::vector<Leeway> leeway_of(const loader::Kernel& kernel) {
  const kg_kernel& table = kernel.table;
  std::vector<Leeway> all;
  for (std::uint32_t i = 0; i < table.waiver_count; ++i) {
    const kg_waiver& waiver = *table.waivers[i];
    const std::string subject = fmt::format("{} on {} in {}", waiver.kind, waiver.buffer, waiver.kernel);
    all.push_back({Leeway::Kind::kWaiver, subject, 1, fmt::format("waives {}: {}", subject, waiver.reason)});
  }
  const auto loosen = [&](const std::string& subject, double amount, const std::string& words) {
    all.push_back({Leeway::Kind::kBound, subject, amount,
                   fmt::format("{}: {}", words, text_of(table.accuracy_reason))});
  };
  if (kernel.has(KG_FAST_MATH)) loosen("maths", 1, "fast maths");
  if (kernel.has(KG_BIASED)) loosen("bias", 1, "biased rounding");
  if (table.extra_roundings > 0) {
    const std::string to =
        is_float(table.rounding_dtype) ? fmt::format(" to {}", name_of(table.rounding_dtype)) : "";
    loosen("roundings" + to, table.extra_roundings, counted(table.extra_roundings, "extra rounding") + to);
  }
  if (table.error_factor > 1)
    loosen("factor", table.error_factor, fmt::format("a bound {} times as wide", table.error_factor));
  for (const auto& [name, value] : kernel.conventions) {
    const std::string subject = fmt::format("{}={}", name, value);
    all.push_back({Leeway::Kind::kConvention, subject, 1, "follows the convention " + subject});
  }
  return all;
}

std::vector<std::string> declarations(const loader::Kernel& kernel) {
  std::vector<std::string> lines;
  lines.reserve(kernel.preconditions.size());
  for (const Need& need : kernel.preconditions) lines.push_back("needs " + in_words(need));
  if (kernel.has(KG_IN_PLACE_ONLY)) lines.emplace_back("runs only in place");
  if (kernel.has(KG_FLUSHES_SUBNORMALS)) lines.emplace_back("flushes subnormals");
  for (const Leeway& leeway : leeway_of(kernel)) lines.push_back(leeway.text);
  return lines;
}

void check_subjects(const loader::Kernel& kernel, const loader::Suite& suite,
                    const std::vector<std::string>& tensors) {
  check_conventions(kernel, suite);
  std::vector<std::string> keys;
  keys.reserve(suite.keys.size());
  for (const loader::Key& key : suite.keys) keys.push_back(key.name);
  for (const Need& need : kernel.preconditions) {
    const std::vector<std::string>& known = is_about_key(need) ? keys : tensors;
    const std::string subject = text_of(need.subject);
    if ((subject.empty() && !is_about_key(need)) || std::count(known.begin(), known.end(), subject) > 0)
      continue;
    throw bad_input("kernel '{}' declares a limit on '{}', but the {} of {} are {}{}", kernel.variant,
                    subject, is_about_key(need) ? "keys" : "tensors", suite.op, join(known, ", "),
                    suggestion(subject, known));
  }
}

}  // namespace kg::cases
