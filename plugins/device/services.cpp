#include "device/services.hpp"

#include <kernelgate/plugin.hpp>
#include <utility>

#include "host/memory.hpp"

namespace kg::device {
namespace {

template <class Body>
kg_status serve(kg_message* why, const Body& body) {
  return guarded(why, [&] {
    try {
      body();
    } catch (const RuntimeError& error) {
      throw Failure(error.reason, error.code == ErrorCode::NoMemory ? KG_OUT_OF_MEMORY : KG_ERROR);
    } catch (const std::bad_alloc&) {
      throw Failure("out of host memory", KG_OUT_OF_MEMORY);
    }
  });
}

kg_status allocate(std::uint64_t bytes, void** memory, kg_message* why) {
  const kg_status status = host::allocate(bytes, memory, why);
  if (status == KG_OK) open_device().add_host_allocation(*memory, bytes);
  return status;
}

kg_status allocate_guarded(std::uint64_t bytes, void** memory, std::uint64_t* mapped, kg_message* why) {
  const kg_status status = host::allocate_guarded(bytes, memory, mapped, why);
  if (status == KG_OK) open_device().add_host_allocation(*memory, *mapped);
  return status;
}

kg_status copy(void* to, const void* from, std::uint64_t bytes, std::int32_t direction, void* stream,
               kg_message* why) {
  return serve(why, [&] {
    std::vector<char> staged;
    if (direction == KG_COPY_TO_DEVICE)
      staged.assign(static_cast<const char*>(from), static_cast<const char*>(from) + bytes);
    open_device().enqueue(stream, [=, staged = std::move(staged)](WatchedCall&) {
      host::copy(to, staged.empty() ? from : staged.data(), bytes, direction, nullptr, nullptr);
    });
    if (direction == KG_COPY_TO_HOST) open_device().streams.wait_for(stream);
  });
}

kg_status fill(const kg_tensor* tensor, const kg_fill* with, void* stream, kg_message* why) {
  if (with->version != KG_FILL_VERSION)
    return answer(why, KG_UNSUPPORTED, "unknown version of the generator");
  return serve(why, [&] {
    std::vector<std::int64_t> sizes(tensor->shape, tensor->shape + tensor->ndim);
    sizes.insert(sizes.end(), tensor->strides, tensor->strides + tensor->ndim);
    open_device().enqueue(stream,
                          [kept = *tensor, fill = *with, sizes = std::move(sizes)](WatchedCall&) mutable {
                            kept.shape = sizes.data();
                            kept.strides = sizes.data() + kept.ndim;
                            host::fill(&kept, &fill, nullptr, nullptr);
                          });
  });
}

kg_status checksum(const void* memory, std::uint64_t bytes, std::uint64_t* sum, void* stream,
                   kg_message* why) {
  return serve(why, [&] {
    open_device().streams.wait_for(stream);
    host::checksum(memory, bytes, sum, stream, why);
  });
}

kg_status finish(kg_message* why) {
  return serve(why, [] {
    open_device().finish();
    const RuntimeError last = std::exchange(open_device().last_error, {});
    if (last.code != ErrorCode::Success) throw RuntimeError(last);
  });
}

kg_status launch_graph(void* graph, void* stream, kg_message* why) {
  return serve(why, [&] { open_device().launch_graph(*static_cast<const Graph*>(graph), stream); });
}

std::int32_t next_used_waiver(std::uint32_t* index) {
  std::set<std::uint32_t>& used = open_device().used_waivers;
  if (used.empty()) return 0;
  *index = used.extract(used.begin()).value();
  return 1;
}

}  // namespace

Device& open_device() {
  static auto* one = new Device;
  return *one;
}

std::uint64_t memory_capacity() {
  // The shadow of a buffer that is read and written a byte or two at a time is many times its size.
  constexpr std::uint64_t kShadowFactor = 16;
  return host::usable_memory() / kShadowFactor;
}

const kg_sampling_services& sampling_services() {
  static const kg_sampling_services table{
      sizeof table, 0,
      [](kg_visit_memory provide, void* host) { open_device().sample_next_call(provide, host); },
      [](kg_visit_written written, void* host) { return open_device().end_sample(written, host); }};
  return table;
}

kg_services common_services() {
  return {
      .size = sizeof(kg_services),
      .allocate = allocate,
      .release =
          [](void* memory) {
            open_device().remove_host_allocation(memory);
            host::release(memory);
          },
      .allocate_guarded = allocate_guarded,
      .release_guarded =
          [](void* memory, std::uint64_t mapped) {
            open_device().remove_host_allocation(memory);
            host::release_guarded(memory, mapped);
          },
      .copy = copy,
      .fill = fill,
      .checksum = checksum,
      .create_stream =
          [](void** stream, kg_message* why) {
            return serve(why, [&] { *stream = open_device().streams.create(false, false); });
          },
      .synchronize =
          [](void* stream, kg_message* why) {
            return serve(why, [&] { open_device().streams.wait_for(stream); });
          },
      .finish = finish,
      // Nothing here takes time, so a hold runs out only when something waits for the stream.
      .hold = [](void* stream, std::uint64_t,
                 kg_message* why) { return serve(why, [&] { open_device().streams.hold(stream); }); },
      .resume = [] { open_device().streams.resume(); },
      .begin_capture =
          [](void* stream, kg_message* why) {
            return serve(why, [&] { open_device().streams.begin_capture(stream); });
          },
      .end_capture =
          [](void* stream, void** graph, kg_message* why) {
            return serve(why, [&] { *graph = new Graph(*open_device().streams.end_capture(stream)); });
          },
      .launch_graph = launch_graph,
      .release_graph = [](void* graph) { delete static_cast<Graph*>(graph); },
      .watch = [](const kg_watch* call,
                  kg_message* why) { return serve(why, [&] { open_device().set_watch(*call); }); },
      .next_finding = [](kg_finding* finding) -> std::int32_t {
        return open_device().findings.take(*finding) ? 1 : 0;
      },
      .next_used_waiver = next_used_waiver,
  };
}

}  // namespace kg::device
