#include "translate/source_file.hpp"

#include <algorithm>
#include <functional>

#include "table/encoding.hpp"
#include "translate/gpu_syntax.hpp"

namespace kg::translate {
namespace {

bool is_include_guard(const Tokens& tokens, int hash) {
  int next = hash;
  while (tokens[next].directive == hash) ++next;
  return tokens.directive_at(hash) == "ifndef" && tokens.directive_at(next) == "define" &&
         tokens[next + 2] == tokens[hash + 2].text;
}

std::vector<bool> find_conditional(const Tokens& tokens) {
  std::vector<bool> conditional;
  std::vector<bool> open;  // For each #if around this place, whether it is a real condition.
  for (int i = 0; i < tokens.size(); ++i) {
    const std::string_view directive = tokens.directive_at(i);
    if (directive.starts_with("if")) open.push_back(!is_include_guard(tokens, i));
    if (directive.starts_with("el") && !open.empty()) open.back() = true;
    if (directive == "endif" && !open.empty()) open.pop_back();
    conditional.push_back(std::ranges::count(open, true) > 0);
  }
  return conditional;
}

std::vector<Include> find_includes(const Tokens& tokens, const std::vector<bool>& conditional) {
  std::vector<Include> includes;
  for (int i = 0; i < tokens.size(); ++i) {
    const std::string_view header = tokens[i + 2].text;
    if (tokens.directive_at(i) == "include" && tokens[i + 2].kind == Token::Kind::kHeader &&
        header.size() > 2) {
      includes.push_back(
          {std::string(header.substr(1, header.size() - 2)), header.front() == '"', conditional[i], i + 2});
    }
  }
  return includes;
}

/// The user's file that an include names. Libraries that must stay as they are do not count.
fs::path resolve(const Include& include, const fs::path& from, const std::vector<fs::path>& folders) {
  std::error_code ignored;
  fs::path beside = from.parent_path() / include.name;
  if ((include.quoted || include.name.starts_with('/')) && fs::is_regular_file(beside, ignored))
    return beside;
  for (const char* library : {"kernelgate/", "tvm/", "dlpack/"}) {
    if (include.name.starts_with(library)) return {};
  }
  if (is_torch_header(include.name)) return {};
  for (const fs::path& folder : folders) {
    if (fs::is_regular_file(folder / include.name, ignored)) return folder / include.name;
  }
  return {};
}

}  // namespace

bool is_torch_header(std::string_view name) {
  return name == "Python.h" || name.starts_with("torch/") || name.starts_with("ATen/") ||
         name.starts_with("c10/") || name.starts_with("pybind11/") || name.starts_with("THC/");
}

SourceFile::SourceFile(fs::path file, const fs::path& bytes_from)
    : path_(std::move(file)),
      text_(table::decode(read_file(bytes_from), path_.string())),
      tokens_(text_),
      conditional_(find_conditional(tokens_)),
      includes_(find_includes(tokens_, conditional_)) {
  for (int i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i].is_name()) names_.insert(tokens_[i].text);
  }
}

bool SourceFile::mentions_prefix(std::string_view prefix) const {
  const auto next = names_.lower_bound(prefix);
  return next != names_.end() && next->starts_with(prefix);
}

bool SourceFile::is_hip() const {
  return path_.extension() == ".hip" || path_.stem().extension() == ".hip" ||
         std::ranges::any_of(includes_, [](const Include& include) {
           return !include.conditional && include.name.starts_with("hip/");
         });
}

const SourceFile& SourceFiles::get(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  std::unique_ptr<SourceFile>& file = files_[error ? path : real];
  if (!file) {
    // A link's own folder is where its includes are looked for, so keep the name that was given.
    const fs::path plain = fs::absolute(path).lexically_normal();
    const fs::path name = error || fs::equivalent(plain, real, error) ? plain : real;
    file =
        std::make_unique<SourceFile>(name, fs::equivalent(name, edit_.original, error) ? edit_.edited : name);
  }
  return *file;
}

Closure::Closure(SourceFiles& files, const fs::path& source, const std::vector<fs::path>& include_folders) {
  members_.push_back({&files.get(source)});
  std::map<const SourceFile*, std::size_t> places{{members_.front().file, 0}};
  for (std::size_t i = 0; i < members_.size(); ++i) {
    for (const Include& include : members_[i].file->includes()) {
      const fs::path path = resolve(include, members_[i].file->path(), include_folders);
      if (path.empty()) continue;
      const auto [place, added] = places.emplace(&files.get(path), members_.size());
      if (added) members_.push_back({place->first});
      members_[i].resolved[include.token] = place->second;
    }
  }
  classify();
}

void Closure::classify() {
  using Follow = std::function<bool(const Include&, const Member&)>;
  const auto reached = [&](const Follow& follow) {
    std::vector<std::size_t> found{0};
    std::vector<bool> seen(members_.size());
    seen[0] = true;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const Member& member = members_[found[i]];
      for (const Include& include : member.file->includes()) {
        const auto next = member.resolved.find(include.token);
        if (next == member.resolved.end() || seen[next->second]) continue;
        if (!follow(include, members_[next->second])) continue;
        seen[next->second] = true;
        found.push_back(next->second);
      }
    }
    return found;
  };

  bool hip = false;
  for (const std::size_t i :
       reached([](const Include& include, const Member&) { return !include.conditional; })) {
    members_[i].certain = true;
    hip = hip || members_[i].file->is_hip();
  }
  for (Member& member : members_) member.hip = true;
  if (hip) return;
  for (const std::size_t i :
       reached([](const Include&, const Member& next) { return !next.file->is_hip(); })) {
    members_[i].hip = false;
  }
}

bool Closure::mentions(std::string_view name) const {
  return std::ranges::any_of(members_, [&](const Member& member) { return member.file->mentions(name); });
}

bool Closure::mentions_prefix(std::string_view prefix) const {
  return std::ranges::any_of(members_,
                             [&](const Member& member) { return member.file->mentions_prefix(prefix); });
}

bool Closure::includes(std::string_view prefix, bool certainly) const {
  for (const Member& member : members_) {
    for (const Include& include : member.file->includes()) {
      const bool counts = !certainly || (member.certain && !include.conditional);
      if (counts && include.name.starts_with(prefix) && !member.resolved.contains(include.token)) return true;
    }
  }
  return false;
}

bool Closure::has_amd_branch() const {
  return is_hip() || mentions_prefix("__HIP") || mentions("USE_ROCM") || includes("hip/");
}

bool Closure::defines(std::string_view name) const {
  bool defined = false;
  for_each_mention(name, [&](const SourceFile& file, int i) {
    defined =
        defined || file.tokens().directive_at(i - 2) == "define" || function_body(file.tokens(), i) >= 0;
  });
  return defined;
}

bool Closure::uses_torch() const {
  return includes("kernelgate/torch") || includes("torch/") || includes("ATen/") || includes("c10/");
}

}  // namespace kg::translate
