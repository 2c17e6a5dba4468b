// The graphs that a program holds, and the executable copies that it makes of them.
#pragma once

#include "emu/runtime/session.hpp"

namespace kg::runtime {

using device::Graph;
using device::GraphNode;

/// The numbers are CUDA's.
enum class NodeType : std::int32_t {
  Kernel = 0,
  Copy = 1,
  Fill = 2,
  Host = 3,
  Child = 4,
  Empty = 5,
  WaitEvent = 6,
  RecordEvent = 7,
  Allocate = 10,
  Free = 11
};

/// The `description` of every Command that a runtime puts in a graph.
struct NodeDescription {
  NodeType type = NodeType::Empty;
  std::any parameters{};  ///< In the vendor's own struct, for the program to read back.
  void* event = nullptr;
  std::shared_ptr<Graph> child{};
  std::string kernel{};  ///< Its name in the results.
};

const NodeDescription& description_of(const GraphNode& node);

/// Why an executable graph cannot take over another graph's parameters. The numbers are CUDA's.
enum class UpdateResult : std::int32_t { Success = 0, TopologyChanged = 2, NodeTypeChanged = 3 };

/// These throw RuntimeError. The handles of graphs and nodes are their addresses.
class Graphs {
 public:
  Graph* keep(std::shared_ptr<Graph> graph);
  /// Tests the handle. It may be that of a capture in progress, or of a child.
  const std::shared_ptr<Graph>& find(Graph* graph);
  void destroy(Graph* graph);

  /// A copy with copies of its children.
  std::shared_ptr<Graph> clone(const Graph& graph);
  GraphNode* add_node(Graph* graph, GraphNode* const* dependencies, std::size_t count,
                      device::Command command);

  Graph* instantiate(Graph* graph, std::uint64_t flags);
  Graph& executable(Graph* handle);
  std::uint64_t flags_of(Graph* handle);
  /// The executable's copy of a node of the graph that it was made from.
  GraphNode& copy_of(Graph* handle, const GraphNode* node);
  void destroy_executable(Graph* handle);
  /// On failure it changes nothing, and names the node of `graph` that differs, if there is one.
  std::pair<UpdateResult, GraphNode*> update(Graph* handle, Graph* graph);
  void launch(const Graph& graph, void* stream);

 private:
  std::map<Graph*, std::shared_ptr<Graph>> graphs_;
  std::map<Graph*, std::pair<std::shared_ptr<Graph>, std::uint64_t>> executables_;  ///< Each with its flags.
};

Graphs& graphs();

}  // namespace kg::runtime
