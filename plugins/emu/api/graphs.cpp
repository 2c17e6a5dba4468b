// Whole graphs: their structure, and making, updating and launching executable ones.
#include "emu/runtime/graphs.hpp"

#include "emu/api/api.hpp"

namespace kg::api {
namespace {

using device::Graph;
using device::GraphNode;
using runtime::graphs;
using NodeList = std::vector<GraphNode*>;

/// With no `list` it gives the count. Otherwise it fills the `count` places that there are.
void give_nodes(const NodeList& nodes, GraphNode** list, std::size_t* count) {
  const std::size_t room = list != nullptr ? result(count) : 0;
  for (std::size_t i = 0; i < room; ++i) list[i] = i < nodes.size() ? nodes[i] : nullptr;
  result(count) = list != nullptr ? std::min(room, nodes.size()) : nodes.size();
}

NodeList nodes_where(Graph& graph, const std::function<bool(const GraphNode&)>& wanted) {
  NodeList nodes;
  for (GraphNode& node : graph.nodes) {
    if (wanted(node)) nodes.push_back(&node);
  }
  return nodes;
}

ErrorCode change_edges(const char* name, Graph* graph, GraphNode* const* from, GraphNode* const* to,
                       std::size_t count, bool adds) {
  return call(name, [&] {
    graphs().find(graph);
    require(count == 0 || (from != nullptr && to != nullptr), "a list of nodes is null");
    for (std::size_t i = 0; i < count; ++i) {
      require(given(from[i]).graph == graph && given(to[i]).graph == graph && from[i] != to[i],
              "an edge must join two nodes of the graph");
      NodeList& dependencies = to[i]->dependencies;
      require((std::ranges::count(dependencies, from[i]) == 0) == adds,
              adds ? "the edge is already there" : "there is no such edge");
      adds ? dependencies.push_back(from[i]) : static_cast<void>(std::erase(dependencies, from[i]));
    }
  });
}

}  // namespace

KG_API hipGraphCreate(Graph** graph, unsigned flags) {
  return call(__func__, [&] {
    require(graph != nullptr && flags == 0, "the graph is null, or the flags are not 0");
    *graph = graphs().keep(std::make_shared<Graph>());
  });
}

KG_API hipGraphDestroy(Graph* graph) {
  return call(__func__, [&] { graphs().destroy(graph); });
}

KG_API hipGraphClone(Graph** copy, Graph* graph) {
  return call(__func__, [&] { result(copy) = graphs().keep(graphs().clone(*graphs().find(graph))); });
}

KG_API hipGraphNodeFindInClone(GraphNode** copy, const GraphNode* node, Graph* clone) {
  return call(__func__, [&] {
    result(copy) = graphs().find(clone)->find(given(node).serial);
    require(*copy != nullptr && *copy != node, "the graph has no copy of that node");
  });
}

KG_API hipGraphGetNodes(Graph* graph, GraphNode** list, std::size_t* count) {
  return call(__func__, [&] {
    give_nodes(nodes_where(*graphs().find(graph), [](const GraphNode&) { return true; }), list, count);
  });
}

KG_API hipGraphGetRootNodes(Graph* graph, GraphNode** list, std::size_t* count) {
  const auto is_root = [](const GraphNode& node) { return node.dependencies.empty(); };
  return call(__func__, [&] { give_nodes(nodes_where(*graphs().find(graph), is_root), list, count); });
}

KG_API hipGraphNodeGetDependencies(const GraphNode* node, GraphNode** list, std::size_t* count) {
  return call(__func__, [&] { give_nodes(given(node).dependencies, list, count); });
}

KG_API hipGraphNodeGetDependentNodes(const GraphNode* node, GraphNode** list, std::size_t* count) {
  const auto follows = [&](const GraphNode& other) {
    return std::ranges::count(other.dependencies, node) != 0;
  };
  return call(__func__, [&] { give_nodes(nodes_where(*given(node).graph, follows), list, count); });
}

KG_API hipGraphGetEdges(Graph* graph, GraphNode** from, GraphNode** to, std::size_t* count) {
  return call(__func__, [&] {
    require((from == nullptr) == (to == nullptr), "only one of the lists is null");
    NodeList starts, ends;
    for (GraphNode& node : graphs().find(graph)->nodes) {
      starts.insert(starts.end(), node.dependencies.begin(), node.dependencies.end());
      ends.resize(starts.size(), &node);
    }
    std::size_t room = result(count);
    give_nodes(starts, from, &room);
    give_nodes(ends, to, count);
  });
}

KG_API hipGraphAddDependencies(Graph* graph, GraphNode* const* from, GraphNode* const* to,
                               std::size_t count) {
  return change_edges(__func__, graph, from, to, count, true);
}

KG_API hipGraphRemoveDependencies(Graph* graph, GraphNode* const* from, GraphNode* const* to,
                                  std::size_t count) {
  return change_edges(__func__, graph, from, to, count, false);
}

KG_API hipGraphDestroyNode(const GraphNode* node) {
  return call(__func__, [&] { given(node).graph->remove(*node); });
}

KG_API hipGraphNodeGetType(const GraphNode* node, runtime::NodeType* type) {
  return call(__func__, [&] { result(type) = runtime::description_of(given(node)).type; });
}

KG_API hipGraphInstantiateWithFlags(Graph** executable, Graph* graph, std::uint64_t flags) {
  return call(__func__, [&] { result(executable) = graphs().instantiate(graph, flags); });
}

KG_API hipGraphInstantiate(Graph** executable, Graph* graph) {
  return hipGraphInstantiateWithFlags(executable, graph, 0);
}

KG_API hipGraphInstantiateWithParams(Graph** executable, Graph* graph, InstantiateParameters* parameters) {
  return call(__func__, [&] {
    constexpr int kSucceeded = 0, kFailed = 1;
    result(parameters).result_out = kFailed;
    result(executable) = graphs().instantiate(graph, parameters->flags);
    parameters->result_out = kSucceeded;
  });
}

KG_API hipGraphExecGetFlags(Graph* executable, std::uint64_t* flags) {
  return call(__func__, [&] { result(flags) = graphs().flags_of(executable); });
}
KG_API hipGraphExecDestroy(Graph* executable) {
  return call(__func__, [&] { graphs().destroy_executable(executable); });
}
KG_API hipGraphUpload(Graph* executable) {
  return call(__func__, [&] { graphs().executable(executable); });
}

KG_API hipGraphLaunch(Graph* executable, void* stream) {
  return call(__func__, [&] { graphs().launch(graphs().executable(executable), stream); });
}
KG_HIP_PER_THREAD(hipGraphLaunch);

KG_API hipGraphExecUpdate(Graph* executable, Graph* graph, GraphNode** culprit,
                          runtime::UpdateResult* outcome) {
  return call(__func__, [&] {
    const auto [how, node] = graphs().update(executable, graph);
    if (culprit != nullptr) *culprit = node;
    if (outcome != nullptr) *outcome = how;
    require(how == runtime::UpdateResult::Success, "the graphs differ in their nodes or edges",
            ErrorCode::GraphUpdateFailure);
  });
}

KG_API hipGraphNodeSetEnabled(Graph* executable, const GraphNode* node, unsigned enabled) {
  return call(__func__, [&] { graphs().copy_of(executable, node).enabled = enabled != 0; });
}

KG_API hipGraphNodeGetEnabled(Graph* executable, const GraphNode* node, unsigned* enabled) {
  return call(__func__, [&] { result(enabled) = graphs().copy_of(executable, node).enabled ? 1 : 0; });
}

// CUDA.

namespace {

/// All zeros stand for a plain dependency, as every edge here is.
using EdgeData = std::uint64_t;

ErrorCode list_edges(Graph* graph, GraphNode** from, GraphNode** to, EdgeData* data, std::size_t* count) {
  if (data != nullptr && count != nullptr) std::fill_n(data, *count, 0);
  return hipGraphGetEdges(graph, from, to, count);
}

template <auto Change>
ErrorCode change_edges_with_data(Graph* graph, GraphNode* const* from, GraphNode* const* to, const EdgeData*,
                                 std::size_t count) {
  return Change(graph, from, to, count);
}

template <auto List>
ErrorCode list_neighbours(const GraphNode* node, GraphNode** list, EdgeData* data, std::size_t* count) {
  if (data != nullptr && count != nullptr) std::fill_n(data, *count, 0);
  return List(node, list, count);
}

struct UpdateOutcome {
  runtime::UpdateResult how;
  GraphNode *node, *from_node;
};

ErrorCode update_executable(Graph* executable, Graph* graph, UpdateOutcome* outcome) {
  UpdateOutcome own{};
  const ErrorCode error = hipGraphExecUpdate(executable, graph, &own.node, &own.how);
  if (outcome != nullptr) *outcome = own;
  return error;
}

}  // namespace

KG_CUDA_NAME(cudaGraphCreate, hipGraphCreate);
KG_CUDA_NAME(cuGraphCreate, hipGraphCreate);
KG_CUDA_NAME(cudaGraphDestroy, hipGraphDestroy);
KG_CUDA_NAME(cuGraphDestroy, hipGraphDestroy);
KG_CUDA_NAME(cudaGraphClone, hipGraphClone);
KG_CUDA_NAME(cuGraphClone, hipGraphClone);
KG_CUDA_NAME(cudaGraphNodeFindInClone, hipGraphNodeFindInClone);
KG_CUDA_NAME(cuGraphNodeFindInClone, hipGraphNodeFindInClone);
KG_CUDA_NAME(cudaGraphGetNodes, hipGraphGetNodes);
KG_CUDA_NAME(cuGraphGetNodes, hipGraphGetNodes);
KG_CUDA_NAME(cudaGraphGetRootNodes, hipGraphGetRootNodes);
KG_CUDA_NAME(cuGraphGetRootNodes, hipGraphGetRootNodes);
KG_CUDA_NAME(cudaGraphDestroyNode, hipGraphDestroyNode);
KG_CUDA_NAME(cuGraphDestroyNode, hipGraphDestroyNode);
KG_CUDA_NAME(cudaGraphNodeGetType, hipGraphNodeGetType);
KG_CUDA_NAME(cuGraphNodeGetType, hipGraphNodeGetType);
KG_CUDA_NAME(cudaGraphInstantiateWithFlags, hipGraphInstantiateWithFlags);
KG_CUDA_NAME(cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags);
KG_CUDA_NAME(cudaGraphInstantiate, hipGraphInstantiateWithFlags);
KG_CUDA_NAME(cudaGraphExecGetFlags, hipGraphExecGetFlags);
KG_CUDA_NAME(cuGraphExecGetFlags, hipGraphExecGetFlags);
KG_CUDA_NAME(cudaGraphExecDestroy, hipGraphExecDestroy);
KG_CUDA_NAME(cuGraphExecDestroy, hipGraphExecDestroy);
KG_CUDA_STREAM_NAME(cudaGraphUpload, hipGraphUpload);
KG_CUDA_STREAM_NAME(cuGraphUpload, hipGraphUpload);
KG_CUDA_STREAM_NAME(cudaGraphLaunch, hipGraphLaunch);
KG_CUDA_STREAM_NAME(cuGraphLaunch, hipGraphLaunch);
KG_CUDA_NAME(cudaGraphNodeSetEnabled, hipGraphNodeSetEnabled);
KG_CUDA_NAME(cuGraphNodeSetEnabled, hipGraphNodeSetEnabled);
KG_CUDA_NAME(cudaGraphNodeGetEnabled, hipGraphNodeGetEnabled);
KG_CUDA_NAME(cuGraphNodeGetEnabled, hipGraphNodeGetEnabled);
KG_CUDA_NAME(cudaGraphGetEdges, list_edges);
KG_CUDA_NAME(cudaGraphGetEdges_v2, list_edges);
KG_CUDA_NAME(cudaGraphAddDependencies, change_edges_with_data<hipGraphAddDependencies>);
KG_CUDA_NAME(cudaGraphAddDependencies_v2, change_edges_with_data<hipGraphAddDependencies>);
KG_CUDA_NAME(cudaGraphRemoveDependencies, change_edges_with_data<hipGraphRemoveDependencies>);
KG_CUDA_NAME(cudaGraphRemoveDependencies_v2, change_edges_with_data<hipGraphRemoveDependencies>);
KG_CUDA_NAME(cudaGraphNodeGetDependencies, list_neighbours<hipGraphNodeGetDependencies>);
KG_CUDA_NAME(cudaGraphNodeGetDependencies_v2, list_neighbours<hipGraphNodeGetDependencies>);
KG_CUDA_NAME(cudaGraphNodeGetDependentNodes, list_neighbours<hipGraphNodeGetDependentNodes>);
KG_CUDA_NAME(cudaGraphNodeGetDependentNodes_v2, list_neighbours<hipGraphNodeGetDependentNodes>);
KG_CUDA_NAME(cudaGraphExecUpdate, update_executable);
KG_CUDA_NAME(cuGraphExecUpdate_v2, update_executable);

}  // namespace kg::api
