// The backends that kernelgate has a plugin for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kg {

enum class Backend : std::uint8_t { kCuda, kHip, kSim, kEmu, kCpu };

inline constexpr std::array kBackends = {Backend::kCuda, Backend::kHip, Backend::kSim, Backend::kEmu,
                                         Backend::kCpu};

std::string to_text(Backend backend);
std::optional<Backend> parse_backend(std::string_view text);

constexpr bool is_gpu(Backend backend) { return backend == Backend::kCuda || backend == Backend::kHip; }

std::vector<std::string> backend_names();
/// "cuda, hip, sim, emu or cpu"
std::string backend_choices();

/// The backends that the words of an option name. Throws kg::Error for any other word.
std::vector<Backend> parse_backends(const std::vector<std::string>& words);

}  // namespace kg
