#pragma once

#include <memory>
#include <set>

#include "support/files.hpp"
#include "translate/tokens.hpp"

namespace kg::translate {

struct Include {
  std::string name;  ///< Without its quotes or angle brackets.
  bool quoted = false;
  bool conditional = false;  ///< Under an #if other than an include guard.
  int token = 0;
};

/// One of the user's files, read once.
class SourceFile {
 public:
  explicit SourceFile(const fs::path& file) : SourceFile(file, file) {}
  /// Its text is that of `bytes_from`.
  SourceFile(fs::path file, const fs::path& bytes_from);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

  const fs::path& path() const { return path_; }
  const Tokens& tokens() const { return tokens_; }
  const std::vector<Include>& includes() const { return includes_; }
  bool mentions(std::string_view name) const { return names_.contains(name); }
  bool mentions_prefix(std::string_view prefix) const;
  /// Whether an #if, other than an include guard, decides if this token is compiled.
  bool is_conditional(int token) const { return conditional_[token]; }
  /// By its name, or because it includes HIP's headers whatever the platform.
  bool is_hip() const;

 private:
  fs::path path_;
  std::string text_;
  Tokens tokens_;
  std::vector<bool> conditional_;
  std::vector<Include> includes_;
  std::set<std::string_view> names_;
};

/// A file that is to be read as if it had the contents of another.
struct EditedFile {
  fs::path original, edited;  ///< Empty if there is none.
};

/// Reads each file once, however many sources and backends need it.
class SourceFiles {
 public:
  explicit SourceFiles(EditedFile edit = {}) : edit_(std::move(edit)) {}

  const SourceFile& get(const fs::path& path);

 private:
  EditedFile edit_;
  std::map<fs::path, std::unique_ptr<SourceFile>> files_;
};

/// A source and the user's own files that it may include, under any branch.
class Closure {
 public:
  struct Member {
    const SourceFile* file;
    std::map<int, std::size_t> resolved;  ///< From an include's token to a place in `members`.
    bool hip = false;                     ///< It is HIP, or only HIP files include it.
    bool certain = false;                 ///< No #if decides whether it is included.
  };

  Closure(SourceFiles& files, const fs::path& source, const std::vector<fs::path>& include_folders);

  /// The source comes first.
  const std::vector<Member>& members() const { return members_; }
  const fs::path& source() const { return members_.front().file->path(); }
  bool is_hip() const { return members_.front().hip; }
  bool mentions(std::string_view name) const;
  bool mentions_prefix(std::string_view prefix) const;
  /// Whether a header that is not the user's, and whose name starts so, is included.
  bool includes(std::string_view prefix, bool certainly = false) const;
  bool uses_torch() const;
  /// Whether it is HIP, or asks anywhere whether it is being compiled for AMD.
  bool has_amd_branch() const;
  /// Whether a macro or a function of this name is defined, under any branch.
  bool defines(std::string_view name) const;

  /// Calls `visit(file, token)` for each place where the name stands.
  template <class Visit>
  void for_each_mention(std::string_view name, Visit visit) const {
    for (const Member& member : members_) {
      if (!member.file->mentions(name)) continue;
      const Tokens& tokens = member.file->tokens();
      for (int i = 0; i < tokens.size(); ++i) {
        if (tokens[i] == name) visit(*member.file, i);
      }
    }
  }

 private:
  void classify();

  std::vector<Member> members_;
};

/// Whether the stand-ins take the place of this header.
bool is_torch_header(std::string_view name);

}  // namespace kg::translate
