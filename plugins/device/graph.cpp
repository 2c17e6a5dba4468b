#include "device/graph.hpp"

#include <algorithm>
#include <unordered_map>

#include "device/runtime_error.hpp"

namespace kg::device {

Graph::Graph(const Graph& other) {
  std::unordered_map<const GraphNode*, GraphNode*> copies;
  for (const GraphNode& node : other.nodes) copies[&node] = &nodes.emplace_back(node);
  for (GraphNode& node : nodes) {
    node.graph = this;
    for (GraphNode*& dependency : node.dependencies) dependency = copies.at(dependency);
  }
}

GraphNode& Graph::add(Command command, std::vector<GraphNode*> dependencies) {
  static std::uint64_t serials = 0;
  return nodes.emplace_back(GraphNode{std::move(command), std::move(dependencies), this, ++serials});
}

void Graph::remove(const GraphNode& node) {
  for (GraphNode& other : nodes) std::erase(other.dependencies, &node);
  nodes.remove_if([&](const GraphNode& other) { return &other == &node; });
}

GraphNode* Graph::find(std::uint64_t serial) {
  const auto found = std::ranges::find(nodes, serial, &GraphNode::serial);
  return found != nodes.end() ? &*found : nullptr;
}

std::vector<const GraphNode*> Graph::schedule() const {
  struct Progress {
    std::size_t unmet = 0;
    std::vector<const GraphNode*> dependents;
  };
  std::unordered_map<const GraphNode*, Progress> progress;
  std::map<std::uint64_t, const GraphNode*> ready;
  for (const GraphNode& node : nodes) {
    progress[&node].unmet = node.dependencies.size();
    for (const GraphNode* dependency : node.dependencies) progress[dependency].dependents.push_back(&node);
    if (node.dependencies.empty()) ready[node.serial] = &node;
  }
  std::vector<const GraphNode*> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(std::prev(ready.end())).mapped());
    for (const GraphNode* dependent : progress[order.back()].dependents) {
      if (--progress[dependent].unmet == 0) ready[dependent->serial] = dependent;
    }
  }
  if (order.size() < nodes.size())
    throw RuntimeError{ErrorCode::InvalidValue, "invalid argument: the graph has a cycle"};
  return order;
}

}  // namespace kg::device
