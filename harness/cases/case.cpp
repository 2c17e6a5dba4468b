#include "cases/case.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kg::cases {
namespace {

/// By bit number.
const std::vector<std::string> kValueSets = {"zeros", "tiny",    "large",  "wide",  "spikes",
                                             "ties",  "special", "masked", "exact", "codes"};
const std::vector<std::string> kViews = {"transposed", "permuted", "sliced"};

template <class T>
void add_pairs(std::vector<std::string>& words, std::string_view key, const std::map<std::string, T>& pairs) {
  std::vector<std::string> parts;
  parts.reserve(pairs.size());
  for (const auto& [tensor, value] : pairs) parts.push_back(fmt::format("{}:{}", tensor, value));
  if (!parts.empty()) words.push_back(fmt::format("{}={}", key, join(parts, "+")));
}

std::map<std::string, std::string> parse_pairs(const std::string& key, const std::string& text) {
  std::map<std::string, std::string> pairs;
  for (const std::string& part : split(text, '+')) {
    const std::vector<std::string> halves = split(part, ':');
    if (halves.size() != 2)
      throw bad_input("{}={} is not of the form {}=a:b or {}=a:b+c:d", key, text, key, key);
    pairs[halves[0]] = halves[1];
  }
  return pairs;
}

std::map<std::string, std::int64_t> parse_amounts(const std::string& key, const std::string& text) {
  std::map<std::string, std::int64_t> amounts;
  for (const auto& [tensor, word] : parse_pairs(key, text)) {
    const std::int64_t amount = parse_integer(word).value_or(0);
    if (amount < 1 || amount > 1LL << 32) {
      throw bad_input("{}={}: '{}' is not a count of elements from 1 to 2^32", key, text, word);
    }
    amounts[tensor] = amount;
  }
  return amounts;
}

std::int64_t place_among(const std::vector<std::string>& options, const std::string& key,
                         const std::string& text) {
  const auto found = std::find(options.begin(), options.end(), text);
  if (found == options.end()) throw bad_input("{} is one of {}, not '{}'", key, join(options, ", "), text);
  return found - options.begin();
}

std::int64_t parse_key(const loader::Key& key, const std::string& text) {
  if (!key.is_size()) return place_among(key.options, key.name, text);
  const std::int64_t size = parse_integer(text).value_or(-1);
  if (size < key.least || size > key.most || size % key.multiple != 0) {
    throw bad_input("{} is {} from {} to {}, not '{}'", key.name,
                    key.multiple > 1 ? fmt::format("a multiple of {}", key.multiple) : "a whole number",
                    key.least, key.most, text);
  }
  return size;
}

void assign(Case& c, const std::string& name, const std::string& text) {
  std::vector<std::string> known;
  for (std::size_t k = 0; k < c.keys.size(); ++k) {
    known.push_back(c.suite->keys[k].name);
    if (known.back() != name) continue;
    c.keys[k] = parse_key(c.suite->keys[k], text);
    return;
  }
  if (name == "values") {
    c.values = 1U << place_among(kValueSets, name, text);
  } else if (name == "pad" || name == "offset") {
    (name == "pad" ? c.layout.pad : c.layout.offset) = parse_amounts(name, text);
  } else if (name == "alias" || name == "fused") {
    (name == "alias" ? c.layout.alias : c.layout.fused) = parse_pairs(name, text);
  } else if (name == kOpposedKey) {
    c.opposed = text;
  } else if (name == kIgnoredKey) {
    c.poisons_ignored = place_among({"nan"}, name, text) == 0;
  } else if (name == kViewKey) {
    for (const auto& [tensor, word] : parse_pairs(name, text))
      c.layout.view[tensor] = static_cast<View>(place_among(kViews, "a view", word));
  } else {
    throw bad_input("{} has no key '{}', only {}{}", c.suite->op, name, join(known, ", "),
                    suggestion(name, known));
  }
}

template <class Predicate>
std::vector<std::size_t> keys_where(const loader::Suite& suite, Predicate wanted) {
  std::vector<std::size_t> found;
  for (std::size_t k = 0; k < suite.keys.size(); ++k) {
    if (wanted(suite.keys[k])) found.push_back(k);
  }
  return found;
}

}  // namespace

std::string Case::text(std::size_t key) const {
  const loader::Key& declared = suite->keys[key];
  return declared.is_size() ? std::to_string(keys[key]) : declared.options[keys[key]];
}

std::string Case::name() const {
  std::vector<std::string> words;
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const loader::Key& key = suite->keys[k];
    const bool implied =
        key.kind == KG_KEY_OPTION ? keys[k] == 0 : key.hide_at_typical && keys[k] == key.typical;
    if (!implied) words.push_back(key.name + "=" + text(k));
  }
  if (values != 0) words.push_back("values=" + values_name(values));
  add_pairs(words, "pad", layout.pad);
  add_pairs(words, "offset", layout.offset);
  add_pairs(words, "alias", layout.alias);
  add_pairs(words, "fused", layout.fused);
  std::map<std::string, std::string> views;
  for (const auto& [tensor, view] : layout.view) views[tensor] = kViews[static_cast<std::size_t>(view)];
  add_pairs(words, kViewKey, views);
  if (!opposed.empty()) words.push_back(fmt::format("{}={}", kOpposedKey, opposed));
  if (poisons_ignored) words.push_back(fmt::format("{}=nan", kIgnoredKey));
  return join(words, " ");
}

Case typical_case(const loader::Suite& suite) {
  Case c{&suite};
  for (const loader::Key& key : suite.keys) {
    const bool declared = key.typical > 0 || key.hide_at_typical;
    const std::int64_t size = declared ? key.typical : key.kind == KG_KEY_COUNT ? 3 : 128;
    c.keys.push_back(key.is_size() ? allowed_size(key, size) : 0);
  }
  return c;
}

Case parse_case(const loader::Suite& suite, std::string_view name) {
  Case c = typical_case(suite);
  std::set<std::string> given;
  try {
    for (const std::string& word : split(name, ' ')) {
      if (word.empty()) continue;
      const std::size_t sign = word.find('=');
      if (sign == std::string::npos) throw bad_input("'{}' is not of the form key=value", word);
      if (!given.insert(word.substr(0, sign)).second)
        throw bad_input("{} is given twice", word.substr(0, sign));
      assign(c, word.substr(0, sign), word.substr(sign + 1));
    }
  } catch (const Error& error) {
    throw bad_input("'{}/{}' is not a case: {}", suite.op, name, error.what());
  }
  return c;
}

std::int64_t allowed_size(const loader::Key& key, std::int64_t size) {
  return std::clamp(round_up(size, key.multiple), key.least, key.most);
}

std::vector<std::size_t> keys_of_kind(const loader::Suite& suite, std::int32_t kind) {
  return keys_where(suite, [=](const loader::Key& key) { return key.kind == kind; });
}

std::vector<std::size_t> size_keys(const loader::Suite& suite) {
  return keys_where(suite, [](const loader::Key& key) { return key.is_size(); });
}

std::vector<std::size_t> option_keys(const loader::Suite& suite) {
  return keys_where(suite, [](const loader::Key& key) { return !key.is_size(); });
}

std::string values_name(std::uint32_t set) { return kValueSets.at(std::countr_zero(set)); }

}  // namespace kg::cases
