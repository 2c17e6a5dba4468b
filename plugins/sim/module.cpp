#include "sim/module.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <kernelgate/sim/abi.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "binary/names.hpp"

namespace kg::sim {
namespace {

struct ImageSearch {
  Address code;
  dl_phdr_info found;
};

int match_image(dl_phdr_info* image, std::size_t, void* data) {
  auto& search = *static_cast<ImageSearch*>(data);
  for (int i = 0; i < image->dlpi_phnum; ++i) {
    const auto& header = image->dlpi_phdr[i];
    if (header.p_type == PT_LOAD && search.code - image->dlpi_addr - header.p_vaddr < header.p_memsz) {
      search.found = *image;
      return 1;
    }
  }
  return 0;
}

}  // namespace

Module* Module::holding(Address code) {
  static auto* all = new std::deque<Module>;
  for (Module& known : *all) {
    if (known.holds(code)) return &known;
  }
  ImageSearch search{code, {}};
  if (dl_iterate_phdr(match_image, &search) == 0) return nullptr;

  Module& module = all->emplace_back();
  module.bias_ = search.found.dlpi_addr;
  std::vector<Segment> segments;
  Segment relocated{};
  for (int i = 0; i < search.found.dlpi_phnum; ++i) {
    const auto& header = search.found.dlpi_phdr[i];
    const Address begin = module.bias_ + header.p_vaddr;
    const Segment segment{begin, begin + header.p_memsz, (header.p_flags & PF_W) != 0};
    if (header.p_type == PT_TLS) module.shared_span = header.p_memsz;
    if (header.p_type == PT_GNU_RELRO) relocated = segment;
    if (header.p_type != PT_LOAD) continue;
    segments.push_back(segment);
    module.begin_ = std::min(module.begin_, segment.begin);
    module.end_ = std::max(module.end_, segment.end);
  }
  module.read_symbols(search.found.dlpi_name, segments, relocated);
  module.source_ = std::make_unique<dwarf::SourceMap>(module.elf_);
  return &module;
}

void Module::read_symbols(const char* file, const std::vector<Segment>& segments, const Segment& relocated) {
  const auto add_constants = [this](const Segment& segment) {
    constants_.emplace_back("the plugin's constants", segment.begin, segment.end - segment.begin,
                            Region::Kind::Unchecked);
  };
  add_constants(relocated);
  for (const Segment& segment : segments) {
    if (!segment.writable) add_constants(segment);
  }

  const int descriptor = open(file, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  elf_version(EV_CURRENT);
  elf_ = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  elf_cntl(elf_, ELF_C_FDREAD);
  close(descriptor);

  std::vector<Symbol> objects;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(table, i, &entry) != nullptr; ++i) {
      const char* name = elf_strptr(elf_, header.sh_link, entry.st_name);
      if (name == nullptr || entry.st_size == 0 || entry.st_shndx == SHN_UNDEF) continue;
      const int type = GELF_ST_TYPE(entry.st_info);
      if (type == STT_FUNC) functions_.push_back({bias_ + entry.st_value, entry.st_size, name});
      if (type == STT_OBJECT) objects.push_back({bias_ + entry.st_value, entry.st_size, name});
      if (type != STT_TLS) continue;
      shared_.push_back({entry.st_value, entry.st_size, name});
      if (std::strcmp(name, "kg_sim_builtins") == 0) builtins = entry.st_value;
      if (std::strcmp(name, "kg_sim_dynamic_shared") == 0) dynamic_shared = entry.st_value;
    }
  }
  std::ranges::sort(functions_, {}, &Symbol::begin);
  std::ranges::sort(shared_, {}, &Symbol::begin);
  // threadIdx and its kin are aliases of parts of kg_sim_builtins.
  std::erase_if(shared_, [&](const Symbol& symbol) {
    return builtins && symbol.begin - *builtins < sizeof(kg_sim_position) &&
           std::strcmp(symbol.mangled, "kg_sim_builtins") != 0;
  });
  for (const Symbol& object : objects) {
    constexpr std::string_view kLocal = "_ZZ", kBound = "E19kg_sim_most_threads";
    const std::string_view name(object.mangled, std::strcspn(object.mangled, "."));
    if (name.starts_with(kLocal) && name.ends_with(kBound)) {
      thread_bounds_.emplace(name.substr(kLocal.size(), name.size() - kLocal.size() - kBound.size()),
                             reinterpret_cast<const std::uint32_t*>(object.begin));
    }
    const auto holds_it = [&](const Region& region) { return region.holds(object.begin, 1); };
    if (std::ranges::any_of(constants_, holds_it)) continue;
    variables_.emplace_back(binary::unqualified_name(object.mangled), object.begin, object.size,
                            Region::Kind::Global, device::AccessRecord::kWritten);
  }
}

Region* Module::variable_near(Address at) {
  if (!holds(at)) return nullptr;
  Region* nearest = nullptr;
  for (std::deque<Region>* regions : {&constants_, &variables_}) {
    for (Region& region : *regions) {
      if (nearest == nullptr || region.distance(at) < nearest->distance(at)) nearest = &region;
    }
  }
  return nearest;
}

const Symbol* Module::shared_near(Address offset) const {
  const auto distance = [offset](const Symbol& symbol) {
    const auto from_start = static_cast<std::int64_t>(offset - symbol.begin);
    return std::max<std::int64_t>({-from_start, from_start - static_cast<std::int64_t>(symbol.size) + 1, 0});
  };
  const auto after = std::ranges::upper_bound(shared_, offset, {}, &Symbol::begin);
  if (after == shared_.begin()) return &*after;
  const auto before = std::prev(after);
  return after == shared_.end() || distance(*before) <= distance(*after) ? &*before : &*after;
}

std::string Module::name_of(const Symbol& symbol) {
  const std::scoped_lock lock(names_mutex_);
  std::string& name = names_[&symbol];
  if (name.empty()) name = binary::unqualified_name(symbol.mangled);
  return name;
}

const Symbol* Module::function_at(Address pc) const {
  const auto after = std::ranges::upper_bound(functions_, pc, {}, &Symbol::begin);
  if (after == functions_.begin()) return nullptr;
  const Symbol& function = *std::prev(after);
  return pc - function.begin <= function.size ? &function : nullptr;
}

std::uint32_t Module::thread_bound(Address kernel) const {
  const Symbol* function = thread_bounds_.empty() ? nullptr : function_at(kernel);
  if (function == nullptr) return 0;
  const std::string name(function->mangled, std::strcspn(function->mangled, "."));
  const auto found =
      thread_bounds_.find(name.starts_with("_Z") ? name.substr(2) : std::to_string(name.size()) + name);
  return found != thread_bounds_.end() ? *found->second : 0;
}

std::string Module::kernel_name(Site kernel, const Trace& trace) {
  if (kernel != Site::None) {
    const Symbol* function = function_at(address_of(kernel));
    return function != nullptr ? binary::qualified_name(function->mangled) : "";
  }
  // Above the kernel lie the simulator's frames, and the lambdas that pass it its arguments.
  std::string outermost;
  for (int i = 0; i < trace.depth; ++i) {
    const Symbol* function = function_at(address_of(trace.sites[i]));
    if (function == nullptr) continue;
    const std::string name = binary::qualified_name(function->mangled);
    if (name.starts_with("kg::sim::") || name.starts_with("kg::device::")) break;
    if (name.find("operator") == std::string::npos) outermost = name;
  }
  return outermost;
}

Trace Module::walk_stack(const void* frame, Site first) {
  constexpr Address kLargestFrame = 1 << 20;
  Trace trace;
  trace.program = this;
  if (first != Site::None) trace.sites[trace.depth++] = first;
  bool reached = first == Site::None;
  for (const auto* link = static_cast<const Address*>(frame); trace.depth < Trace::kMostSites;) {
    const Address caller = link[1];
    if (reached && holds(caller)) {
      trace.sites[trace.depth++] = site_at(caller);
    } else if (reached && trace.depth > 0) {
      break;
    }
    reached = reached || site_at(caller) == first;
    const auto here = reinterpret_cast<Address>(link);
    if (link[0] <= here || link[0] - here > kLargestFrame || link[0] % sizeof(Address) != 0) break;
    link = reinterpret_cast<const Address*>(link[0]);
  }
  return trace;
}

}  // namespace kg::sim
