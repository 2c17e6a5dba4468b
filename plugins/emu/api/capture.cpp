// Capturing streams into graphs.
#include <algorithm>

#include "emu/api/api.hpp"
#include "emu/runtime/graphs.hpp"

namespace kg::api {
namespace {

using device::CaptureMode;
using device::Graph;
using device::GraphNode;
using runtime::graphs;

device::CapturePoint& capture_point(void* stream) {
  return open_device().streams.capture_point(queues().resolve(stream));
}

void require_mode(CaptureMode mode) {
  require(mode >= CaptureMode::Global && mode <= CaptureMode::Relaxed, "no such mode of capture");
}

void begin_capture(void* stream, CaptureMode mode, const std::shared_ptr<Graph>& graph) {
  require(queues().resolve(stream) != nullptr, "the default stream cannot be captured",
          ErrorCode::CaptureUnsupported);
  require(!queues().is_capturing(stream), "the stream is already being captured", ErrorCode::IllegalState);
  require_mode(mode);
  open_device().streams.begin_capture(queues().resolve(stream), mode, graph);
  graphs().keep(graph);
}

void add_dependencies(device::CapturePoint& point, GraphNode* const* nodes, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    GraphNode* node = (&given(nodes))[i];
    require(given(node).graph == point.capture->graph.get(), "a dependency is no node of the captured graph");
    if (std::ranges::count(point.dependencies, node) == 0) point.dependencies.push_back(node);
  }
}

}  // namespace

KG_API hipStreamBeginCapture(void* stream, CaptureMode mode) {
  return call(__func__, [&] { begin_capture(stream, mode, std::make_shared<Graph>()); });
}

KG_API hipStreamBeginCaptureToGraph(void* stream, Graph* graph, GraphNode* const* dependencies, const void*,
                                    std::size_t count, CaptureMode mode) {
  return call(__func__, [&] {
    begin_capture(stream, mode, graphs().find(graph));
    add_dependencies(capture_point(stream), dependencies, count);
  });
}

KG_API hipStreamEndCapture(void* stream, Graph** graph) {
  return call(__func__, [&] {
    result(graph) = nullptr;
    *graph = graphs().keep(open_device().streams.end_capture(queues().resolve(stream)));
  });
}

KG_API hipStreamGetCaptureInfo_v2(void* stream, CaptureStatus* status, std::uint64_t* id, Graph** graph,
                                  GraphNode* const** dependencies, std::size_t* count) {
  return call(__func__, [&] {
    const auto& [capture, nodes] = capture_point(stream);
    result(status) = capture == nullptr ? CaptureStatus::None
                     : capture->error   ? CaptureStatus::Invalidated
                                        : CaptureStatus::Active;
    if (capture == nullptr) return;
    if (id != nullptr) *id = capture->id;
    if (graph != nullptr) *graph = capture->graph.get();
    if (dependencies != nullptr) *dependencies = nodes.data();
    if (count != nullptr) *count = nodes.size();
  });
}

KG_API hipStreamGetCaptureInfo(void* stream, CaptureStatus* status, std::uint64_t* id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

KG_API hipStreamIsCapturing(void* stream, CaptureStatus* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}

KG_API hipStreamUpdateCaptureDependencies(void* stream, GraphNode* const* nodes, std::size_t count,
                                          unsigned replaces) {
  return call(__func__, [&] {
    device::CapturePoint& point = capture_point(stream);
    require(point.capture != nullptr, "the stream is not being captured", ErrorCode::IllegalState);
    // `nodes` may be the stream's own list.
    device::CapturePoint updated = replaces != 0 ? device::CapturePoint{point.capture} : point;
    add_dependencies(updated, nodes, count);
    if (replaces != 0) point.capture->must_be_joined.clear();
    point = updated;
  });
}

KG_API hipThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return call(__func__, [&] {
    require_mode(given(mode));
    std::swap(*mode, device::Streams::thread_capture_mode());
  });
}

KG_HIP_PER_THREAD(hipStreamBeginCapture);
KG_HIP_PER_THREAD(hipStreamEndCapture);
KG_HIP_PER_THREAD(hipStreamGetCaptureInfo);
KG_HIP_PER_THREAD(hipStreamGetCaptureInfo_v2);
KG_HIP_PER_THREAD(hipStreamIsCapturing);

// CUDA.

namespace {

// Every edge is a plain dependency here.

ErrorCode capture_info_with_edges(void* stream, CaptureStatus* status, std::uint64_t* id, Graph** graph,
                                  GraphNode* const** dependencies, const void** edges, std::size_t* count) {
  if (edges != nullptr) *edges = nullptr;
  return hipStreamGetCaptureInfo_v2(stream, status, id, graph, dependencies, count);
}

ErrorCode update_dependencies_with_edges(void* stream, GraphNode* const* nodes, const void*,
                                         std::size_t count, unsigned replaces) {
  return hipStreamUpdateCaptureDependencies(stream, nodes, count, replaces);
}

}  // namespace

KG_CUDA_STREAM_NAME(cudaStreamBeginCapture, hipStreamBeginCapture);
KG_CUDA_STREAM_NAME(cuStreamBeginCapture_v2, hipStreamBeginCapture);
KG_CUDA_STREAM_NAME(cudaStreamBeginCaptureToGraph, hipStreamBeginCaptureToGraph);
KG_CUDA_STREAM_NAME(cuStreamBeginCaptureToGraph, hipStreamBeginCaptureToGraph);
KG_CUDA_STREAM_NAME(cudaStreamEndCapture, hipStreamEndCapture);
KG_CUDA_STREAM_NAME(cuStreamEndCapture, hipStreamEndCapture);
KG_CUDA_STREAM_NAME(cudaStreamIsCapturing, hipStreamIsCapturing);
KG_CUDA_STREAM_NAME(cuStreamIsCapturing, hipStreamIsCapturing);
KG_CUDA_STREAM_NAME(cudaStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2);
KG_CUDA_STREAM_NAME(cuStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2);
KG_CUDA_NAME(cudaThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode);
KG_CUDA_NAME(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode);
KG_CUDA_STREAM_NAME(cudaStreamGetCaptureInfo, capture_info_with_edges);
KG_CUDA_STREAM_NAME(cudaStreamGetCaptureInfo_v3, capture_info_with_edges);
KG_CUDA_STREAM_NAME(cuStreamGetCaptureInfo_v3, capture_info_with_edges);
KG_CUDA_STREAM_NAME(cudaStreamUpdateCaptureDependencies, update_dependencies_with_edges);
KG_CUDA_STREAM_NAME(cudaStreamUpdateCaptureDependencies_v2, update_dependencies_with_edges);

}  // namespace kg::api
