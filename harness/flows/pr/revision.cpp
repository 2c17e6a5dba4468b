#include "flows/pr/revision.hpp"

#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kg::flows {
namespace {

Finished git(const fs::path& folder, std::vector<std::string> words, const fs::path& index = {}) {
  // A sparse or split index of the user's must not shape the one that is made here.
  words.insert(words.begin(), {"git", "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"});
  Invocation invocation{words, folder};
  if (!index.empty()) invocation.environment["GIT_INDEX_FILE"] = index.string();
  return run_captured(invocation);
}

std::string output_of(const Finished& finished, std::string_view what) {
  if (finished.code != 0) throw bad_input("git cannot {}: {}", what, trim(finished.err));
  return finished.out;
}

/// Not `git archive`, which leaves out what is marked export-ignore, nor a worktree, which git records.
void write_tree(const fs::path& repository, const std::string& commit, const fs::path& to,
                const fs::path& index, std::vector<std::string>& missing) {
  fs::remove(index);
  fs::create_directories(to);
  output_of(git(repository, {"read-tree", commit}, index), "read " + commit);
  output_of(git(repository, {"checkout-index", "--all", "--force", "--prefix=" + (to / "").string()}, index),
            "write the files of " + commit);
  for (const std::string& entry :
       split(output_of(git(repository, {"ls-files", "--stage", "-z"}, index), "list files"), '\0')) {
    constexpr std::string_view kSubmodule = "160000 ";
    if (!entry.starts_with(kSubmodule)) continue;
    const std::string pinned = split(entry, ' ').at(1);
    const fs::path path = entry.substr(entry.find('\t') + 1);
    if (!fs::exists(repository / path / ".git")) continue;
    if (git(repository / path, {"cat-file", "-e", pinned}).code == 0) {
      write_tree(repository / path, pinned, to / path, index, missing);
    } else {
      missing.push_back(
          fmt::format("The submodule {} lacks the base's commit {}; fetch it there.", path.string(), pinned));
    }
  }
}

}  // namespace

bool Revision::holds(const fs::path& path) const {
  return *fs::weakly_canonical(fs::absolute(path)).lexically_relative(repository).begin() != "..";
}

fs::path Revision::counterpart(const fs::path& path) const {
  const fs::path inside = fs::weakly_canonical(fs::absolute(path)).lexically_relative(repository);
  return inside == "." ? copy : copy / inside;
}

std::vector<fs::path> changed_files(const Revision& revision) {
  const Finished listed = git(revision.repository, {"diff-index", "--name-only", "-z", revision.commit});
  std::vector<fs::path> files;
  for (const std::string& name : split(output_of(listed, "list the changes"), '\0')) {
    // Git lists a file whose time alone has changed.
    const fs::path now = revision.repository / name, before = revision.copy / name;
    const bool is_same =
        fs::is_regular_file(now) && fs::is_regular_file(before) && read_file(now) == read_file(before);
    if (!name.empty() && !is_same) files.push_back(now);
  }
  return files;
}

Revision export_revision(const std::string& ref, const fs::path& project, const fs::path& cache) {
  if (!fs::exists(project)) throw bad_input("there is no file or folder {}", project.string());
  const fs::path full = fs::canonical(project);
  const fs::path folder = fs::is_directory(full) ? full : full.parent_path();
  std::string top =
      output_of(git(folder, {"rev-parse", "--show-toplevel"}), "find the repository of " + project.string());
  top.pop_back();
  const Finished found =
      git(folder, {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  if (found.code != 0) {
    throw bad_input("'{}' is not a commit of {}; in a shallow clone, fetch it first", printable(ref), top);
  }
  const fs::path place = fs::absolute(cache) / "revisions" / hash_text(top);
  // The folder keeps its name, which a project's libraries are named after.
  Revision revision{std::string(trim(found.out)), fs::canonical(top),
                    place / "tree" / fs::path(top).filename()};
  revision.lock.emplace(place / "lock", "waiting for another pr in this repository");
  fs::remove_all(place / "tree");
  fs::remove(place / "index.lock");
  write_tree(revision.repository, revision.commit, revision.copy, place / "index", revision.missing);
  return revision;
}

}  // namespace kg::flows
