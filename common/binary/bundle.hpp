// The container in which clang puts a source file's code for each arch. The format is that of LLVM's "Clang
// Offload Bundler".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kg::binary {

class Bundle {
 public:
  struct Entry {
    bool is_amd_machine_code() const { return target.find("amdgcn-amd-amdhsa") != std::string_view::npos; }
    bool is_spirv() const { return target.find("spirv") != std::string_view::npos; }

    std::string_view target;  ///< Such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-".
    std::string_view code;
  };

  static bool matches(std::string_view bytes);
  /// Reads the bundle at the start of `bytes`, which must outlive it, or throws a FormatError.
  explicit Bundle(std::string_view bytes);
  Bundle(const Bundle&) = delete;
  Bundle& operator=(const Bundle&) = delete;

  const std::vector<Entry>& entries() const { return entries_; }

  /// Calls `visit` with each bundle of a library's .hip_fatbin section, which has one for each source file.
  template <class Visit>
  static void for_each(std::string_view section, const Visit& visit) {
    for (auto start = section.find_first_not_of('\0'); start != std::string_view::npos;
         start = section.find_first_not_of('\0')) {
      section.remove_prefix(start);
      const Bundle bundle(section);
      visit(bundle);
      section.remove_prefix(bundle.length_in(section));
    }
  }

 private:
  std::size_t read_entries(std::string_view bytes);
  void unpack(std::string_view bytes);
  std::size_t length_in(std::string_view section) const;

  std::vector<Entry> entries_;
  std::string unpacked_;
  std::size_t length_ = 0;  ///< 0 if the bundle does not record it.
};

/// The arch in a target's name, with its features: "gfx90a:xnack-". It is empty if there is none.
std::string_view arch_of_target(std::string_view target);

}  // namespace kg::binary
