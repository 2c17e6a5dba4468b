#include "emu/ptx/instructions/system_calls.hpp"

#include "binary/names.hpp"
#include "device/text.hpp"
#include "emu/common/printf_format.hpp"
#include "emu/ptx/cluster.hpp"

namespace kg::ptx {
namespace {

using device::FindingKind;
using device::text;

/// One lane's part in a call.
class Caller {
 public:
  Caller(Warp& warp, const Instruction& instruction, unsigned lane)
      : warp(warp),
        report(warp.threads[lane], instruction.site),
        call_(instruction.detail_as<Call>()),
        site_(instruction.site),
        lane_(lane) {}

  U64 argument(std::size_t index) const {
    U64 value = 0;
    if (index < call_.arguments.size())
      std::memcpy(&value, place_of(call_.arguments[index]), size_of(call_.arguments[index]));
    return value;
  }
  void set_result(U64 value) const {
    for (const Call::Variable& result : call_.results) std::memcpy(place_of(result), &value, size_of(result));
  }
  /// A checked read of a generic address.
  U64 load(U64 address, unsigned bytes) const {
    U64 addresses[kLanes] = {};
    addresses[lane_] = address;
    const Access access{site_, bytes};
    Places places;
    LaneData data;
    locate(warp, access, device::AccessKind::Read, Space::Generic, addresses, 1U << lane_, places);
    read(warp, access, places, data);
    U64 value = 0;
    std::memcpy(&value, data.of_lane[lane_], bytes);
    return value;
  }
  std::string string_at(U64 address) const {
    std::string string = address == 0 ? "(null)" : "";
    for (; address != 0 && load(address, 1) != 0; ++address) string += static_cast<char>(load(address, 1));
    return string;
  }

  Warp& warp;
  device::FindingBuilder report;

 private:
  U8* place_of(Call::Variable variable) const {
    return warp.stack_of(lane_) + warp.frame->stack_offset + variable.offset;
  }
  static std::size_t size_of(Call::Variable variable) {
    return std::min<std::size_t>(variable.bytes, sizeof(U64));
  }

  const Call& call_;
  Site site_;
  unsigned lane_;
};

/// The compiler lays the arguments out as a struct. format_printf takes them in words.
void print(Caller& caller) {
  const std::string format = caller.string_at(caller.argument(0));
  U64 next = caller.argument(1), count = 0;
  std::string packed;
  const auto take = [&](unsigned bytes) {
    next = round_up(next, bytes) + bytes;
    ++count;
    return caller.load(next - bytes, bytes);
  };
  const auto pack_word = [&](U64 word) { packed.append(reinterpret_cast<const char*>(&word), sizeof word); };
  for (std::size_t at = 0; (at = format.find('%', at)) != format.npos;) {
    const std::size_t end = format.find_first_not_of("-+ #0123456789.*hljztL", at + 1);
    if (end == format.npos) break;
    const std::string_view between = std::string_view(format).substr(at, end - at);
    for (auto stars = std::ranges::count(between, '*'); stars > 0; --stars) pack_word(take(4));
    if (format[end] == 's') {
      packed += caller.string_at(take(8));
      packed.resize(round_up(packed.size() + 1, 8));
    } else if (format[end] != '%') {
      const bool is_int =
          std::strchr("cdiouxX", format[end]) != nullptr && between.find_first_of("ljzt") == between.npos;
      pack_word(take(is_int ? 4 : 8));
    }
    at = end + 1;
  }
  const std::string printed = format_printf(format, packed);
  std::fwrite(printed.data(), 1, printed.size(), stdout);
  caller.set_result(count);
}

void fail_assertion(Caller& caller) {
  const std::string condition = caller.string_at(caller.argument(0));
  caller.report.cannot_be_waived(FindingKind::Trap);
  caller.report.fatal("assertion failed",
                      text("`%s` does not hold in %s at %s", condition.c_str(),
                           caller.report.block_and_thread().c_str(), caller.report.lines().c_str()));
}

void allocate(Caller& caller) {
  device::LaunchState& launch = caller.warp.launch();
  caller.set_result(reinterpret_cast<U64>(
      launch.memory.allocate(caller.argument(0), device::AccessRecord::kUnwritten, launch.config.caller)));
}

void release(Caller& caller) {
  device::Memory& memory = caller.warp.launch().memory;
  const void* const pointer = reinterpret_cast<const void*>(caller.argument(0));
  if (memory.owns(pointer)) return memory.release_in_launch(pointer);
  if (pointer == nullptr || !caller.report.should_report(FindingKind::Bounds)) return;
  caller.report.fatal("a free of what is not an allocation",
                      text("%s frees memory that was never allocated, or is already freed, at %s",
                           caller.report.block_and_thread().c_str(), caller.report.lines().c_str()));
}

template <void (*Serve)(Caller&)>
void serve_each_lane(Warp& warp, const Instruction& instruction) {
  warp.cluster->require_order();
  for_lanes(warp.lanes, [&](unsigned lane) {
    Caller caller(warp, instruction, lane);
    Serve(caller);
  });
}

void call_what_is_missing(Warp& warp, const Instruction& instruction) {
  warp.report(instruction)
      .unsupported("the function " + binary::qualified_name(instruction.detail_as<Call>().name));
}

}  // namespace

Execute system_call(const Call& call) {
  return call.name == "vprintf"        ? serve_each_lane<print>
         : call.name == "__assertfail" ? serve_each_lane<fail_assertion>
         : call.name == "malloc"       ? serve_each_lane<allocate>
         : call.name == "free"         ? serve_each_lane<release>
                                       : call_what_is_missing;
}

}  // namespace kg::ptx
