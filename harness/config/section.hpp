#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/files.hpp"

namespace kg::config {

/// A table of a TOML file. It keeps toml++, which is slow to compile, in one file.
/// An absent key reads as empty. Every error is Exit::kBadInput and names the file and line.
class Section {
 public:
  /// The top of the file, which may be in any encoding that an editor saves.
  static Section load(const fs::path& file);

  /// Refuses any other key, and suggests the nearest.
  void allow(const std::vector<std::string>& keys) const;

  bool has(std::string_view key) const;
  std::string text(std::string_view key, std::string_view otherwise = {}) const;
  std::string required_text(std::string_view key) const;
  /// A list of strings, or one string.
  std::vector<std::string> texts(std::string_view key) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<double> number(std::string_view key, double least, double most) const;
  Section table(std::string_view key) const;
  /// The [[key]] tables, or the one [key] table.
  std::vector<Section> tables(std::string_view key) const;

  /// "FILE:LINE" of the key, or of this table if it lacks the key.
  std::string where(std::string_view key = {}) const;
  Error error(std::string_view key, std::string_view message) const;

 private:
  struct Document;
  struct Node;

  Section(std::shared_ptr<const Document> document, const void* table, std::string name);
  Node find(std::string_view key) const;
  std::string full_name(std::string_view key) const;

  std::shared_ptr<const Document> document_;
  const void* table_;  ///< A toml::table of the document, or null for one that is absent.
  std::string name_;
};

}  // namespace kg::config
