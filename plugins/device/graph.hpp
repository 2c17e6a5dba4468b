// Work that was captured or put together by hand, to be enqueued any number of times.
#pragma once

#include <any>
#include <functional>
#include <list>
#include <vector>

#include "device/memory.hpp"

namespace kg::device {

/// It is given the watch that was in force when it, or its graph, was enqueued.
using Work = std::function<void(WatchedCall&)>;

struct Command {
  Work work;               ///< May be empty.
  std::any description{};  ///< What a front end wants to know of it again, once it is a node of a graph.
  /// It runs only when something waits for it. Work that may itself wait for the host needs that.
  bool deferred = false;
};

class Graph;

struct GraphNode {
  Command command;
  std::vector<GraphNode*> dependencies;
  Graph* graph;
  std::uint64_t serial;  ///< A copy of the graph keeps it, and no other node has it.
  bool enabled = true;
};

class Graph {
 public:
  Graph() = default;
  Graph(const Graph& other);
  Graph& operator=(const Graph&) = delete;

  GraphNode& add(Command command, std::vector<GraphNode*> dependencies);
  void remove(const GraphNode& node);
  /// Null if it has none such.
  GraphNode* find(std::uint64_t serial);

  /// An order in which the nodes may run. It takes the newest node that is ready, which is likeliest to show
  /// a missing dependency. Throws RuntimeError if the dependencies form a cycle.
  std::vector<const GraphNode*> schedule() const;

  std::list<GraphNode> nodes;  ///< Oldest first.
};

}  // namespace kg::device
