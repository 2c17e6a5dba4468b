#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace kg {
namespace {

std::vector<char*> pointers(std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

std::vector<std::string> merged_environment(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

/// Another kernelgate is told who waits for it, and ends when that process does. The kernel ties this to the
/// thread that started the child, so it suits only a child that the same thread waits for.
int run_to_end(Invocation invocation, const std::vector<int>& descriptors) {
  if (invocation.words.at(0) == program_path())
    invocation.environment[kParentVariable] = std::to_string(getpid());
  return wait_for(spawn(invocation, descriptors));
}

}  // namespace

int spawn(const Invocation& invocation, const std::vector<int>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copies above the child's range, so that placing one descriptor cannot close the source of another.
  std::vector<Descriptor> copies;
  const int count = static_cast<int>(descriptors.size());
  for (int target = 0; target < count; ++target) {
    const int copy = fcntl(descriptors[target], F_DUPFD_CLOEXEC, count);
    if (copy < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, copies.emplace_back(copy).get(), target);
    }
  }
  if (!invocation.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, invocation.folder.c_str());

  std::vector<std::string> words = invocation.words;
  std::vector<std::string> variables = merged_environment(invocation.environment);
  pid_t child = 0;
  const auto deferred = defer_interrupt();
  const int error = posix_spawnp(&child, words.at(0).c_str(), &actions, nullptr, pointers(words).data(),
                                 pointers(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw bad_input("cannot start {}: {}", words[0], std::strerror(error));
  return child;
}

int wait_for(int child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    halt_if_interrupted();
    if (errno != EINTR) throw bad_input("cannot wait for process {}: {}", child, std::strerror(errno));
  }
  halt_if_interrupted();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

Finished run_captured(const Invocation& invocation) {
  // Files in memory, unlike pipes, never fill up and stall the child.
  const Descriptor out(memfd_create("out", MFD_CLOEXEC));
  const Descriptor err(memfd_create("err", MFD_CLOEXEC));
  const int code = run_to_end(invocation, {-1, out.get(), err.get()});
  const auto text = [](const Descriptor& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get()));
  };
  return {code, text(out), text(err)};
}

fs::path find_program(const std::string& name) {
  for (const std::string& folder : split(environment("PATH"), ':')) {
    fs::path path = fs::path(folder) / name;
    std::error_code ignored;
    if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, ignored)) return path;
  }
  return {};
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string put_first(const std::string& entry, const char* variable) {
  const std::string earlier = environment(variable);
  return earlier.empty() ? entry : entry + ":" + earlier;
}

}  // namespace kg
