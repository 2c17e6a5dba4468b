#include "cases/layout.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace kg::cases {
namespace {

bool can_alias(const Tensor& output, const Tensor* input) {
  return input != nullptr && output.role == KG_OUTPUT && input->role == KG_INPUT &&
         std::count(output.may_alias.begin(), output.may_alias.end(), input->name) > 0 &&
         output.dtype == input->dtype && output.shape == input->shape;
}

bool can_fuse(const Tensor& later, const Tensor* earlier) {
  return earlier != nullptr && earlier < &later && later.may_fuse == earlier->name && later.can_pad() &&
         earlier->can_pad() && later.dtype == earlier->dtype && later.shape[0] == earlier->shape[0];
}

/// The fewest elements by which a tensor can move and stay as aligned as its op demands.
std::int64_t step(const Tensor& tensor) { return tensor.alignment / size_of(tensor.dtype); }

constexpr View kEveryView[] = {View::kTransposed, View::kPermuted, View::kSliced};

bool can_view(const Tensor& tensor, View view) {
  const std::size_t least_rank = view == View::kPermuted ? 3 : view == View::kTransposed ? 2 : 1;
  return tensor.shape.size() >= least_rank && (tensor.flags & KG_TENSOR_DENSE) == 0 && step(tensor) == 1;
}

void drop_inapplicable(Problem& problem) {
  Layout& layout = problem.source.layout;
  std::set<std::string> overwritten;
  std::erase_if(layout.alias, [&](const auto& entry) {
    const Tensor* output = problem.find(entry.first);
    return output == nullptr || !can_alias(*output, problem.find(entry.second)) ||
           !overwritten.insert(entry.second).second;
  });
  std::erase_if(layout.fused, [&](const auto& entry) {
    const Tensor* later = problem.find(entry.first);
    return later == nullptr || !can_fuse(*later, problem.find(entry.second)) ||
           layout.alias.contains(entry.first) || layout.alias.contains(entry.second);
  });
  // A tensor that lies in another's buffer is padded and moved with it.
  const auto movable = [&](const auto& entry) {
    const Tensor* tensor = problem.find(entry.first);
    return tensor != nullptr && entry.second % step(*tensor) == 0 && !layout.alias.contains(entry.first) &&
           !layout.fused.contains(entry.first);
  };
  std::erase_if(layout.offset, [&](const auto& entry) { return !movable(entry); });
  std::erase_if(layout.pad,
                [&](const auto& entry) { return !movable(entry) || !problem.find(entry.first)->can_pad(); });
  std::erase_if(layout.view, [&](const auto& entry) {
    const Tensor* tensor = problem.find(entry.first);
    return tensor == nullptr || !can_view(*tensor, entry.second) || layout.alias.contains(entry.first) ||
           !layout.fused.empty();
  });
}

std::int64_t amount(const std::map<std::string, std::int64_t>& amounts, const std::string& tensor) {
  const auto found = amounts.find(tensor);
  return found != amounts.end() ? found->second : 0;
}

void set_strides(Tensor& tensor, const Layout& layout) {
  std::vector<std::size_t> inner_first(tensor.shape.size());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  std::int64_t stride = 1;
  if (const auto view = layout.view.find(tensor.name); view != layout.view.end()) {
    if (view->second == View::kTransposed) std::swap(inner_first[0], inner_first[1]);
    if (view->second == View::kPermuted) std::swap(inner_first[1], inner_first[2]);
    if (view->second == View::kSliced) stride = 2;
  }
  tensor.strides.resize(tensor.shape.size());
  for (const std::size_t d : inner_first) {
    tensor.strides[d] = stride;
    stride = stride * std::max<std::int64_t>(tensor.shape[d], 1) + amount(layout.pad, tensor.name);
  }
}

/// Appends the rows of `later` to those of the tensors that are already in `buffer`.
void fuse(Problem& problem, Tensor& later, const Tensor& earlier) {
  later.buffer = earlier.buffer;
  later.start = earlier.strides[0] * size_of(later.dtype);
  const std::int64_t stride = earlier.strides[0] + later.strides[0];
  for (Tensor* tensor = problem.tensors.data(); tensor <= &later; ++tensor) {
    if (!tensor->aliases && tensor->buffer == later.buffer) tensor->strides[0] = stride;
  }
}

template <class Make>
std::vector<Layout> for_each_tensor(const Problem& problem, Make make) {
  std::vector<Layout> layouts;
  for (const Tensor& tensor : problem.tensors) make(tensor, layouts);
  return layouts;
}

}  // namespace

void lay_out(Problem& problem) {
  drop_inapplicable(problem);
  const Layout& layout = problem.source.layout;
  for (Tensor& tensor : problem.tensors) {
    set_strides(tensor, layout);
    tensor.aliases = layout.alias.contains(tensor.name);
    if (layout.fused.contains(tensor.name)) {
      fuse(problem, tensor, *problem.find(layout.fused.at(tensor.name)));
    } else if (!tensor.aliases) {
      tensor.buffer = problem.buffers.size();
      Buffer& buffer = problem.buffers.emplace_back(Buffer{tensor.name});
      buffer.alignment = std::max(buffer.alignment, tensor.alignment);
      buffer.misalignment = amount(layout.offset, tensor.name) * size_of(tensor.dtype) % buffer.alignment;
    }
  }
  for (Tensor& tensor : problem.tensors) {
    if (tensor.aliases) {
      const Tensor& input = *problem.find(layout.alias.at(tensor.name));
      tensor.buffer = input.buffer;
      tensor.start = input.start;
      tensor.strides = input.strides;
    }
    Buffer& buffer = problem.buffers[tensor.buffer];
    if (tensor.span() > 0)
      buffer.bytes = std::max(buffer.bytes, tensor.start + tensor.span() * size_of(tensor.dtype));
    buffer.written = buffer.written || tensor.is_written();
  }
}

Layout padded(const Problem& problem, bool aligned) {
  Layout layout;
  std::int64_t place = 0;
  for (const Tensor& tensor : problem.tensors) {
    if (!tensor.can_pad()) continue;
    const std::int64_t vector = std::max<std::int64_t>(16 / size_of(tensor.dtype), step(tensor));
    layout.pad[tensor.name] = aligned ? (place + 1) * vector : (2 * place + 1) * step(tensor);
    ++place;
  }
  return layout;
}

Layout in_place(const Problem& problem) {
  Layout layout;
  std::set<std::string> overwritten;
  for (const Layout& one : each_alias(problem)) {
    const auto& [output, input] = *one.alias.begin();
    if (!layout.alias.contains(output) && overwritten.insert(input).second) layout.alias[output] = input;
  }
  return layout;
}

std::vector<Layout> each_padded(const Problem& problem) {
  return for_each_tensor(problem, [](const Tensor& tensor, std::vector<Layout>& layouts) {
    if (tensor.can_pad()) layouts.push_back({.pad = {{tensor.name, step(tensor)}}});
  });
}

std::vector<Layout> each_misaligned(const Problem& problem) {
  return for_each_tensor(problem, [](const Tensor& tensor, std::vector<Layout>& layouts) {
    if (tensor.alignment < 16) layouts.push_back({.offset = {{tensor.name, step(tensor)}}});
  });
}

std::vector<Layout> each_alias(const Problem& problem) {
  return for_each_tensor(problem, [&](const Tensor& tensor, std::vector<Layout>& layouts) {
    for (const std::string& input : tensor.may_alias) {
      if (can_alias(tensor, problem.find(input))) layouts.push_back({.alias = {{tensor.name, input}}});
    }
  });
}

std::vector<Layout> each_fusion(const Problem& problem) {
  return for_each_tensor(problem, [&](const Tensor& tensor, std::vector<Layout>& layouts) {
    if (can_fuse(tensor, problem.find(tensor.may_fuse)))
      layouts.push_back({.fused = {{tensor.name, tensor.may_fuse}}});
  });
}

std::vector<Layout> each_view(const Problem& problem) {
  return for_each_tensor(problem, [](const Tensor& tensor, std::vector<Layout>& layouts) {
    for (const View view : kEveryView) {
      if (can_view(tensor, view)) layouts.push_back({.view = {{tensor.name, view}}});
    }
  });
}

std::vector<Layout> all_views(const Problem& problem) {
  std::vector<Layout> layouts;
  for (const View view : kEveryView) {
    Layout layout;
    for (const Tensor& tensor : problem.tensors) {
      if (can_view(tensor, view)) layout.view[tensor.name] = view;
    }
    if (!layout.view.empty()) layouts.push_back(layout);
  }
  return layouts;
}

}  // namespace kg::cases
