// Adding each kind of node to a graph, and reading and changing its parameters.
#include "emu/api/commands.hpp"
#include "emu/runtime/allocations.hpp"
#include "emu/runtime/graphs.hpp"

namespace kg::api {
namespace {

using device::Command;
using device::Graph;
using device::GraphNode;
using runtime::description_of;
using runtime::graphs;
using runtime::NodeDescription;
using runtime::NodeType;

/// The first parameters of each function that adds a node.
struct NodePlace {
  GraphNode** node;
  Graph* graph;
  GraphNode* const* dependencies;
  std::size_t count;
};

using MakeCommand = std::function<Command()>;

ErrorCode add_node(const char* name, const NodePlace& place, const MakeCommand& make) {
  return call(name, [&] {
    result(place.node) = graphs().add_node(place.graph, place.dependencies, place.count, make());
  });
}

/// With an executable graph, it changes that graph's copy of the node.
ErrorCode change_node(const char* name, std::optional<Graph*> executable, GraphNode* node,
                      const MakeCommand& make) {
  return call(name, [&] {
    GraphNode& changed = executable ? graphs().copy_of(*executable, node) : result(node);
    Command command = make();
    require(std::any_cast<NodeDescription&>(command.description).type == description_of(changed).type,
            "the node is of another type");
    changed.command = std::move(command);
  });
}

const NodeDescription& described_as(const GraphNode* node, NodeType type) {
  require(description_of(given(node)).type == type, "the node is of another type");
  return description_of(*node);
}

template <class Parameters>
ErrorCode get_parameters(const char* name, const GraphNode* node, NodeType type, Parameters* parameters) {
  return call(name,
              [&] { result(parameters) = std::any_cast<Parameters>(described_as(node, type).parameters); });
}

Command event_command(NodeType type, void* event) {
  queues().require_event(event);
  return {{}, NodeDescription{.type = type, .event = event}};
}

Command child_command(Graph* child) {
  return {{}, NodeDescription{.type = NodeType::Child, .child = graphs().clone(*graphs().find(child))}};
}

}  // namespace

#define KG_UNPACK(...) __VA_ARGS__
/// Defines the three functions that add a kind of node, change one, and change one in an executable graph.
/// Each ends in `parameters`, from which `command` makes the node's work.
#define KG_NODE(add, set, set_in_executable, parameters, command)                               \
  KG_API add(GraphNode** node, Graph* graph, GraphNode* const* dependencies, std::size_t count, \
             KG_UNPACK parameters) {                                                            \
    return add_node(__func__, {node, graph, dependencies, count}, [&] { return command; });     \
  }                                                                                             \
  KG_API set(GraphNode* node, KG_UNPACK parameters) {                                           \
    return change_node(__func__, std::nullopt, node, [&] { return command; });                  \
  }                                                                                             \
  KG_API set_in_executable(Graph* executable, GraphNode* node, KG_UNPACK parameters) {          \
    return change_node(__func__, executable, node, [&] { return command; });                    \
  }

KG_NODE(hipGraphAddKernelNode, hipGraphKernelNodeSetParams, hipGraphExecKernelNodeSetParams,
        (const KernelNodeParameters* launch), kernel_command(given(launch)))
KG_NODE(hipGraphAddMemcpyNode, hipGraphMemcpyNodeSetParams, hipGraphExecMemcpyNodeSetParams,
        (const Copy3D* copy), copy_command(given(copy)))
KG_NODE(hipGraphAddMemcpyNode1D, hipGraphMemcpyNodeSetParams1D, hipGraphExecMemcpyNodeSetParams1D,
        (void* to, const void* from, std::size_t bytes, CopyKind kind),
        copy_command(linear_copy(to, from, bytes, kind)))
KG_NODE(hipGraphAddMemcpyNodeToSymbol, hipGraphMemcpyNodeSetParamsToSymbol,
        hipGraphExecMemcpyNodeSetParamsToSymbol,
        (const void* symbol, const void* from, std::size_t bytes, std::size_t offset, CopyKind kind),
        copy_command(linear_copy(symbol_address(symbol, offset, bytes), from, bytes, kind)))
KG_NODE(hipGraphAddMemcpyNodeFromSymbol, hipGraphMemcpyNodeSetParamsFromSymbol,
        hipGraphExecMemcpyNodeSetParamsFromSymbol,
        (void* to, const void* symbol, std::size_t bytes, std::size_t offset, CopyKind kind),
        copy_command(linear_copy(to, symbol_address(symbol, offset, bytes), bytes, kind)))
KG_NODE(hipGraphAddMemsetNode, hipGraphMemsetNodeSetParams, hipGraphExecMemsetNodeSetParams,
        (const FillParameters* fill), fill_command(given(fill)))
KG_NODE(hipGraphAddHostNode, hipGraphHostNodeSetParams, hipGraphExecHostNodeSetParams,
        (const HostNodeParameters* host), host_command(given(host)))
KG_NODE(hipGraphAddEventRecordNode, hipGraphEventRecordNodeSetEvent, hipGraphExecEventRecordNodeSetEvent,
        (void* event), event_command(NodeType::RecordEvent, event))
KG_NODE(hipGraphAddEventWaitNode, hipGraphEventWaitNodeSetEvent, hipGraphExecEventWaitNodeSetEvent,
        (void* event), event_command(NodeType::WaitEvent, event))

KG_API hipGraphAddEmptyNode(GraphNode** node, Graph* graph, GraphNode* const* dependencies,
                            std::size_t count) {
  return add_node(__func__, {node, graph, dependencies, count}, [] { return Command{}; });
}

KG_API hipGraphAddChildGraphNode(GraphNode** node, Graph* graph, GraphNode* const* dependencies,
                                 std::size_t count, Graph* child) {
  return add_node(__func__, {node, graph, dependencies, count}, [&] { return child_command(child); });
}

KG_API hipGraphExecChildGraphNodeSetParams(Graph* executable, GraphNode* node, Graph* child) {
  return change_node(__func__, executable, node, [&] { return child_command(child); });
}

// A graph's memory is allocated when its node is added, and stays for every launch.
KG_API hipGraphAddMemAllocNode(GraphNode** node, Graph* graph, GraphNode* const* dependencies,
                               std::size_t count, AllocationNodeParameters* allocation) {
  return add_node(__func__, {node, graph, dependencies, count}, [&] {
    const std::size_t bytes = given(allocation).bytesize;
    allocation->dptr = runtime::allocations().allocate(bytes, runtime::MemoryKind::Device, 0,
                                                       std::make_shared<runtime::Pool>());
    return Command{{}, NodeDescription{NodeType::Allocate, *allocation}};
  });
}

KG_API hipGraphAddMemFreeNode(GraphNode** node, Graph* graph, GraphNode* const* dependencies,
                              std::size_t count, void* pointer) {
  return add_node(__func__, {node, graph, dependencies, count}, [&] {
    runtime::allocations().forget(pointer);
    return Command{{}, NodeDescription{NodeType::Free, pointer}};
  });
}

KG_API hipGraphKernelNodeGetParams(const GraphNode* node, KernelNodeParameters* launch) {
  return call(__func__, [&] {
    result(launch) =
        std::any_cast<std::shared_ptr<KernelNode>>(described_as(node, NodeType::Kernel).parameters)
            ->parameters;
  });
}

KG_API hipGraphMemcpyNodeGetParams(const GraphNode* node, Copy3D* copy) {
  return get_parameters(__func__, node, NodeType::Copy, copy);
}
KG_API hipGraphMemsetNodeGetParams(const GraphNode* node, FillParameters* fill) {
  return get_parameters(__func__, node, NodeType::Fill, fill);
}
KG_API hipGraphHostNodeGetParams(const GraphNode* node, HostNodeParameters* host) {
  return get_parameters(__func__, node, NodeType::Host, host);
}
KG_API hipGraphMemAllocNodeGetParams(const GraphNode* node, AllocationNodeParameters* allocation) {
  return get_parameters(__func__, node, NodeType::Allocate, allocation);
}
KG_API hipGraphMemFreeNodeGetParams(const GraphNode* node, void** pointer) {
  return get_parameters(__func__, node, NodeType::Free, pointer);
}

KG_API hipGraphEventRecordNodeGetEvent(const GraphNode* node, void** event) {
  return call(__func__, [&] { result(event) = described_as(node, NodeType::RecordEvent).event; });
}

KG_API hipGraphEventWaitNodeGetEvent(const GraphNode* node, void** event) {
  return call(__func__, [&] { result(event) = described_as(node, NodeType::WaitEvent).event; });
}

KG_API hipGraphChildGraphNodeGetGraph(const GraphNode* node, Graph** child) {
  return call(__func__, [&] { result(child) = graphs().keep(described_as(node, NodeType::Child).child); });
}

// CUDA.

struct CudaKernelNode {
  const void* function;
  Dim3 grid, block;
  unsigned shared_bytes;
  void **arguments, **extra;

  KernelNodeParameters as_hips() const { return {block, extra, function, grid, arguments, shared_bytes}; }
};

struct CudaFill {
  void* to;
  std::size_t pitch;
  unsigned value, element_bytes;
  std::size_t width, height;

  FillParameters as_hips() const { return {to, element_bytes, height, pitch, value, width}; }
};

KG_NODE(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
        (const CudaKernelNode* launch), kernel_command(given(launch).as_hips()))
KG_NODE(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
        (const CudaFill* fill), fill_command(given(fill).as_hips()))

KG_API cudaGraphKernelNodeGetParams(const GraphNode* node, CudaKernelNode* launch) {
  return call(__func__, [&] {
    const auto [block, extra, function, grid, arguments, shared_bytes] =
        std::any_cast<std::shared_ptr<KernelNode>>(described_as(node, NodeType::Kernel).parameters)
            ->parameters;
    result(launch) = {function, grid, block, shared_bytes, arguments, extra};
  });
}

KG_CUDA_NAME(cudaGraphAddMemcpyNode, hipGraphAddMemcpyNode);
KG_CUDA_NAME(cudaGraphMemcpyNodeSetParams, hipGraphMemcpyNodeSetParams);
KG_CUDA_NAME(cudaGraphExecMemcpyNodeSetParams, hipGraphExecMemcpyNodeSetParams);
KG_CUDA_NAME(cudaGraphMemcpyNodeGetParams, hipGraphMemcpyNodeGetParams);
KG_CUDA_NAME(cudaGraphAddMemcpyNode1D, hipGraphAddMemcpyNode1D);
KG_CUDA_NAME(cudaGraphMemcpyNodeSetParams1D, hipGraphMemcpyNodeSetParams1D);
KG_CUDA_NAME(cudaGraphExecMemcpyNodeSetParams1D, hipGraphExecMemcpyNodeSetParams1D);
KG_CUDA_NAME(cudaGraphAddMemcpyNodeToSymbol, hipGraphAddMemcpyNodeToSymbol);
KG_CUDA_NAME(cudaGraphMemcpyNodeSetParamsToSymbol, hipGraphMemcpyNodeSetParamsToSymbol);
KG_CUDA_NAME(cudaGraphExecMemcpyNodeSetParamsToSymbol, hipGraphExecMemcpyNodeSetParamsToSymbol);
KG_CUDA_NAME(cudaGraphAddMemcpyNodeFromSymbol, hipGraphAddMemcpyNodeFromSymbol);
KG_CUDA_NAME(cudaGraphMemcpyNodeSetParamsFromSymbol, hipGraphMemcpyNodeSetParamsFromSymbol);
KG_CUDA_NAME(cudaGraphExecMemcpyNodeSetParamsFromSymbol, hipGraphExecMemcpyNodeSetParamsFromSymbol);
KG_CUDA_NAME(cudaGraphAddHostNode, hipGraphAddHostNode);
KG_CUDA_NAME(cudaGraphHostNodeSetParams, hipGraphHostNodeSetParams);
KG_CUDA_NAME(cudaGraphExecHostNodeSetParams, hipGraphExecHostNodeSetParams);
KG_CUDA_NAME(cudaGraphHostNodeGetParams, hipGraphHostNodeGetParams);
KG_CUDA_NAME(cudaGraphAddEventRecordNode, hipGraphAddEventRecordNode);
KG_CUDA_NAME(cudaGraphEventRecordNodeSetEvent, hipGraphEventRecordNodeSetEvent);
KG_CUDA_NAME(cudaGraphExecEventRecordNodeSetEvent, hipGraphExecEventRecordNodeSetEvent);
KG_CUDA_NAME(cudaGraphEventRecordNodeGetEvent, hipGraphEventRecordNodeGetEvent);
KG_CUDA_NAME(cudaGraphAddEventWaitNode, hipGraphAddEventWaitNode);
KG_CUDA_NAME(cudaGraphEventWaitNodeSetEvent, hipGraphEventWaitNodeSetEvent);
KG_CUDA_NAME(cudaGraphExecEventWaitNodeSetEvent, hipGraphExecEventWaitNodeSetEvent);
KG_CUDA_NAME(cudaGraphEventWaitNodeGetEvent, hipGraphEventWaitNodeGetEvent);
KG_CUDA_NAME(cudaGraphAddEmptyNode, hipGraphAddEmptyNode);
KG_CUDA_NAME(cudaGraphAddChildGraphNode, hipGraphAddChildGraphNode);
KG_CUDA_NAME(cudaGraphExecChildGraphNodeSetParams, hipGraphExecChildGraphNodeSetParams);
KG_CUDA_NAME(cudaGraphChildGraphNodeGetGraph, hipGraphChildGraphNodeGetGraph);
KG_CUDA_NAME(cudaGraphAddMemAllocNode, hipGraphAddMemAllocNode);
KG_CUDA_NAME(cudaGraphAddMemFreeNode, hipGraphAddMemFreeNode);
KG_CUDA_NAME(cudaGraphMemAllocNodeGetParams, hipGraphMemAllocNodeGetParams);
KG_CUDA_NAME(cudaGraphMemFreeNodeGetParams, hipGraphMemFreeNodeGetParams);

}  // namespace kg::api
