#include "support/files.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/error.hpp"
#include "support/interrupt.hpp"

namespace kg {
namespace {

Error failure(std::string_view action, const fs::path& path) {
  return bad_input("cannot {} {}: {}", action, path.string(), std::strerror(errno));
}

void make_parent(const fs::path& path) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) throw bad_input("cannot make the folder {}: {}", path.parent_path().string(), error.message());
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

std::string read_file(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw failure("read", path);
  std::string bytes;
  char block[1 << 16];
  while (const ssize_t count = read(file.get(), block, sizeof block)) {
    if (count < 0 && errno != EINTR) throw failure("read", path);
    if (count > 0) bytes.append(block, count);
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  // A link, pipe or device such as /dev/stdout must be written to, not replaced.
  struct stat existing{};
  if (lstat(path.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (file.get() < 0 || !write_all(file.get(), bytes)) throw failure("write", path);
    return;
  }
  const auto deferred = defer_interrupt();
  make_parent(path);
  const fs::path partial =
      path.parent_path() / fmt::format(".{}.{}.partial", path.filename().string(), gettid());
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0 || !write_all(file.get(), bytes) || rename(partial.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(partial.c_str());
    errno = cause;
    throw failure("write", path);
  }
}

fs::path program_path() { return fs::read_symlink("/proc/self/exe"); }

fs::path install_root() {
  static const fs::path root = [] {
    // In a worker inside Python, this code is a library of lib/.
    Dl_info own{};
    const bool is_library = dladdr(&root, &own) != 0 && fs::path(own.dli_fname).extension() == ".so";
    return (is_library ? fs::canonical(own.dli_fname) : program_path()).parent_path().parent_path();
  }();
  return root;
}

FileLock::FileLock(const fs::path& path, std::string_view waiting) {
  make_parent(path);
  // Without O_CREAT first: in a sticky folder such as /tmp, it is refused for another user's file.
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file_.get() < 0) file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file_.get() < 0) throw failure("open the lock", path);
  if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return;
  if (!waiting.empty()) fmt::print(stderr, "{}\n", waiting);
  while (flock(file_.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw failure("lock", path);
  }
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::temp_directory_path() / "kernelgate-XXXXXX";
  const auto deferred = defer_interrupt();
  if (mkdtemp(name.data()) == nullptr) throw failure("make the folder", name);
  path_ = name;
  remove_on_interrupt(path_);
}

ScratchFolder::~ScratchFolder() {
  const auto deferred = defer_interrupt();
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  keep_on_interrupt(path_);
}

}  // namespace kg
