#include "loader/plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "loader/abi_call.hpp"
#include "loader/load_error.hpp"
#include "support/python.hpp"
#include "support/text.hpp"

namespace kg::loader {
namespace {

void require(bool holds, const std::string& owner, std::string_view otherwise) {
  if (!holds) throw Unusable(fmt::format("bad table: {} {}", owner, otherwise));
}

/// Names appear in case names and filters, whose own signs they must not hold.
bool is_word(const std::string& name) {
  return !name.empty() && name.find_first_of(" \t\n=/|*?") == name.npos;
}

template <class T>
std::vector<const T*> entries(const T* const* list, std::uint32_t count, const std::string& owner) {
  require(count == 0 || (list != nullptr && std::count(list, list + count, nullptr) == 0), owner,
          "has a list with a null entry");
  return {list, list + count};
}

Kernel read_kernel(const kg_kernel* self) {
  Kernel kernel{self, resized(self)};
  const kg_kernel& table = kernel.table;
  kernel.op = text_of(table.op);
  kernel.variant = text_of(table.variant);
  const std::string owner = fmt::format("kernel '{}' of op '{}'", kernel.variant, kernel.op);
  require(is_word(kernel.op), owner, "needs an op name without spaces or any of = / | * ?");
  require(table.launch != nullptr, owner, "has no launch function");
  require(table.error_factor == 0 || (table.error_factor >= 1 && table.error_factor < 1e30), owner,
          "has a bound factor that is not a number from 1 up");
  require(!kernel.has_looser_bound() || !text_of(table.accuracy_reason).empty(), owner,
          "loosens its bound without a reason");

  for (const kg_tunable* entry : entries(table.tunables, table.tunable_count, owner)) {
    const kg_tunable tunable = resized(entry);
    require(is_word(text_of(tunable.name)) && tunable.value_count > 0 && tunable.values != nullptr, owner,
            "has a tunable with no plain name or no values");
    kernel.tunables.push_back({tunable.name, {tunable.values, tunable.values + tunable.value_count}});
  }
  for (const kg_precondition* entry : entries(table.preconditions, table.precondition_count, owner)) {
    const kg_precondition& need = kernel.preconditions.emplace_back(resized(entry));
    require(need.kind != KG_NEEDS_MULTIPLE || need.amount > 0, owner, "needs a multiple of less than 1");
    require(need.kind != KG_NEEDS_ALIGNMENT ||
                (need.amount > 0 && need.amount <= 4096 && (need.amount & (need.amount - 1)) == 0),
            owner, "needs an alignment that is not a power of two up to 4096");
  }
  for (const kg_waiver* entry : entries(table.waivers, table.waiver_count, owner)) {
    const kg_waiver waiver = resized(entry);
    for (const char* field : {waiver.kind, waiver.kernel, waiver.buffer, waiver.reason}) {
      require(!text_of(field).empty(), owner, "has a waiver that lacks its kind, kernel, buffer or reason");
    }
  }
  for (const std::string& choice : split(text_of(table.conventions), '|')) {
    const std::vector<std::string> halves = split(choice, '=');
    require(halves.size() == 2, owner, "has a convention that is not a name and a value");
    kernel.conventions[halves[0]] = halves[1];
  }
  return kernel;
}

Key read_key(const kg_key& table, const std::string& owner) {
  Key key{text_of(table.name), table.kind};
  const std::string subject = fmt::format("key '{}' of {}", key.name, owner);
  const std::set<std::string> reserved = {"values", "pad", "offset", "alias", "fused"};
  require(is_word(key.name), subject, "needs a name without spaces or any of = / | * ?");
  require(!reserved.contains(key.name) && !key.name.starts_with("kg_"), subject,
          "has a name that the harness uses for its own keys");
  const std::vector<std::string> values = split(text_of(table.values), '|');
  if (!key.is_size()) {
    require(!values.empty() && std::all_of(values.begin(), values.end(), is_word), subject,
            "needs plain values");
    key.options = values;
    return key;
  }
  for (const std::string& value : values) {
    const auto size = parse_integer(value);
    require(size.has_value(), subject, "lists a size that is not a number");
    key.also.push_back(size.value_or(0));
  }
  key.multiple = std::max<std::int64_t>(table.multiple, 1);
  key.least = (std::max<std::int64_t>(table.least, 0) + key.multiple - 1) / key.multiple * key.multiple;
  // No tensor is this long, and sums of such sizes cannot overflow.
  constexpr std::int64_t kLongest = std::int64_t{1} << 40;
  key.most = (table.most > 0 ? std::min(table.most, kLongest) : kLongest) / key.multiple * key.multiple;
  require(key.least <= key.most, subject, "allows no size");
  key.typical = table.typical;
  key.hide_at_typical = table.hide_at_typical != 0;
  return key;
}

Suite read_suite(const kg_suite* self) {
  Suite suite{self, resized(self)};
  suite.op = text_of(suite.table.op);
  const std::string owner = fmt::format("suite '{}'", suite.op);
  require(is_word(suite.op), owner, "needs an op name without spaces or any of = / | * ?");
  require(suite.table.describe != nullptr && suite.table.reference != nullptr, owner,
          "lacks its describe or reference function");
  for (const kg_key* key : entries(suite.table.keys, suite.table.key_count, owner)) {
    suite.keys.push_back(read_key(resized(key), owner));
  }
  for (const kg_key* key : entries(suite.table.conventions, suite.table.convention_count, owner)) {
    const Key& convention = suite.conventions.emplace_back(read_key(resized(key), owner));
    require(!convention.is_size() && std::ranges::count(suite.keys, convention.name, &Key::name) == 0, owner,
            "has a convention that is a size, or has the name of a key");
  }
  return suite;
}

PythonLoader python_loader = nullptr;

Plugin load_python_file(const fs::path& path) {
  if (!fs::is_regular_file(path)) throw Unusable(fmt::format("no file: {} does not exist", path.string()));
  const kg_plugin* table = nullptr;
  try {
    call(python_loader, fs::absolute(path).c_str(), &table);
  } catch (const CallError& error) {
    if (error.status() == KG_ERROR) throw Broken(error.what());
    throw Unusable(error.what());
  }
  return read_plugin(table, path);
}

}  // namespace

void set_python_loader(PythonLoader loader) { python_loader = loader; }

std::vector<std::string> Suite::listed(std::int32_t use) const {
  std::vector<std::string> names;
  for (std::uint32_t i = 0; i < table.case_count; ++i) {
    if (table.cases[i].use == use) names.push_back(text_of(table.cases[i].text));
  }
  return names;
}

Plugin read_plugin(const kg_plugin* table, const fs::path& path) {
  require(table != nullptr, KG_PLUGIN_SYMBOL, "returned null");
  if (table->abi_major != KG_ABI_MAJOR) {
    throw Unusable(
        fmt::format("wrong ABI version: {} has {}.{} and this kernelgate takes {}.x; build it again with "
                    "this release's headers",
                    path.string(), table->abi_major, table->abi_minor, KG_ABI_MAJOR));
  }
  if (table->abi_minor > KG_ABI_MINOR) {
    throw Unusable(
        fmt::format("wrong ABI version: {} has {}.{} and this kernelgate knows up to {}.{}; use a later "
                    "release, or build it again with this release's headers",
                    path.string(), table->abi_major, table->abi_minor, KG_ABI_MAJOR, KG_ABI_MINOR));
  }
  Plugin plugin{path, resized(table)};
  std::set<std::pair<std::string, std::string>> names;
  for (const kg_kernel* entry : entries(plugin.table.kernels, plugin.table.kernel_count, "the plugin")) {
    const Kernel& kernel = plugin.kernels.emplace_back(read_kernel(entry));
    require(names.emplace(kernel.op, kernel.variant).second, "op '" + kernel.op + "'",
            "has two kernels called '" + kernel.variant + "'");
  }
  require(plugin.kernels.empty() || plugin.table.backend != nullptr, "the plugin", "names no backend");
  for (const kg_suite* entry : entries(plugin.table.suites, plugin.table.suite_count, "the plugin")) {
    plugin.suites.push_back(read_suite(entry));
  }
  return plugin;
}

Plugin load_plugin(const fs::path& path) {
  if (is_python_file(path)) return load_python_file(path);
  check_library_file(path);
  // An absolute path, so that dlopen does not search the system's folders for a bare name.
  void* library = dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Unusable(explain_load_error(path, dlerror()));
  const auto entry = reinterpret_cast<const kg_plugin* (*)()>(dlsym(library, KG_PLUGIN_SYMBOL));
  if (entry == nullptr) {
    throw Unusable(fmt::format("no symbol: {} does not export {}, so it is not a kernelgate plugin",
                               path.string(), KG_PLUGIN_SYMBOL));
  }
  return read_plugin(entry(), path);
}

bool arch_matches(const std::string& patterns, const std::string& arch) {
  const auto bare = [](const std::string& name) { return name.substr(0, name.find(':')); };
  const std::vector<std::string> all = split(patterns, '|');
  return std::any_of(all.begin(), all.end(),
                     [&](const std::string& pattern) { return glob_match(bare(pattern), bare(arch)); });
}

}  // namespace kg::loader
