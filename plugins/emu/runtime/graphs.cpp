#include "emu/runtime/graphs.hpp"

#include <algorithm>
#include <unordered_map>

#include "emu/runtime/queues.hpp"

namespace kg::runtime {

const NodeDescription& description_of(const GraphNode& node) {
  static const NodeDescription none;
  const auto* description = std::any_cast<NodeDescription>(&node.command.description);
  return description != nullptr ? *description : none;
}

Graphs& graphs() {
  static auto* one = new Graphs;
  return *one;
}

Graph* Graphs::keep(std::shared_ptr<Graph> graph) {
  Graph* handle = graph.get();
  graphs_.emplace(handle, std::move(graph));
  return handle;
}

const std::shared_ptr<Graph>& Graphs::find(Graph* graph) {
  const auto found = graphs_.find(graph);
  require(found != graphs_.end(), "no such graph");
  return found->second;
}

void Graphs::destroy(Graph* graph) {
  for (const GraphNode& node : find(graph)->nodes) {
    if (Graph* child = description_of(node).child.get(); graphs_.contains(child)) destroy(child);
  }
  graphs_.erase(graph);
}

std::shared_ptr<Graph> Graphs::clone(const Graph& graph) {
  auto copy = std::make_shared<Graph>(graph);
  for (GraphNode& node : copy->nodes) {
    auto* description = std::any_cast<NodeDescription>(&node.command.description);
    if (description != nullptr && description->child != nullptr)
      description->child = clone(*description->child);
  }
  return copy;
}

GraphNode* Graphs::add_node(Graph* graph, GraphNode* const* dependencies, std::size_t count,
                            device::Command command) {
  require(count == 0 || dependencies != nullptr, "the list of dependencies is null");
  const std::vector<GraphNode*> list(dependencies, dependencies + count);
  for (const GraphNode* node : list) {
    require(node != nullptr && node->graph == graph && std::ranges::count(list, node) == 1,
            "a dependency is repeated, or is no node of the graph");
  }
  return &find(graph)->add(std::move(command), list);
}

Graph* Graphs::instantiate(Graph* graph, std::uint64_t flags) {
  find(graph)->schedule();
  const std::shared_ptr<Graph> copy = clone(*graph);
  return executables_.try_emplace(copy.get(), copy, flags).first->first;
}

Graph& Graphs::executable(Graph* handle) {
  require(executables_.contains(handle), "no such executable graph");
  return *handle;
}

std::uint64_t Graphs::flags_of(Graph* handle) { return executables_[&executable(handle)].second; }

GraphNode& Graphs::copy_of(Graph* handle, const GraphNode* node) {
  GraphNode* copy = executable(handle).find(given(node).serial);
  require(copy != nullptr, "the executable graph was not made from that node");
  return *copy;
}

void Graphs::destroy_executable(Graph* handle) { executables_.erase(&executable(handle)); }

std::pair<UpdateResult, GraphNode*> Graphs::update(Graph* handle, Graph* graph) {
  std::list<GraphNode>& own = executable(handle).nodes;
  if (own.size() != find(graph)->nodes.size()) return {UpdateResult::TopologyChanged, nullptr};
  // Nodes are paired in the order in which they were added.
  std::unordered_map<const GraphNode*, GraphNode*> partners;
  auto next = own.begin();
  for (const GraphNode& node : graph->nodes) partners[&node] = &*next++;
  for (GraphNode& node : graph->nodes) {
    const GraphNode& partner = *partners[&node];
    if (description_of(node).type != description_of(partner).type)
      return {UpdateResult::NodeTypeChanged, &node};
    std::vector<GraphNode*> dependencies = node.dependencies;
    for (GraphNode*& dependency : dependencies) dependency = partners[dependency];
    if (!std::ranges::is_permutation(dependencies, partner.dependencies))
      return {UpdateResult::TopologyChanged, &node};
  }
  const std::shared_ptr<Graph> copy = clone(*graph);
  next = own.begin();
  for (GraphNode& node : copy->nodes) (next++)->command = std::move(node.command);
  return {UpdateResult::Success, nullptr};
}

void Graphs::launch(const Graph& graph, void* stream) {
  for (const GraphNode* node : graph.schedule()) {
    if (!node->enabled) continue;
    const NodeDescription& description = description_of(*node);
    if (description.type == NodeType::Child) {
      launch(*description.child, stream);
    } else if (description.type == NodeType::RecordEvent) {
      queues().record(description.event, stream);
    } else if (description.type == NodeType::WaitEvent) {
      open_device().streams.wait_in(queues().resolve(stream), description.event);
    } else {
      if (!queues().is_capturing(stream)) session().expect_launch(description.kernel);
      queues().enqueue(stream, node->command);
    }
  }
}

}  // namespace kg::runtime
