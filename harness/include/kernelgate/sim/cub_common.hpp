// The operators, pairs and iterators that CUB's algorithms take.
#pragma once

#include <cstddef>
#include <kernelgate/sim/sync.hpp>
#include <limits>

#define CUB_VERSION 200400

namespace kg::sim::cub {

struct NullType {};

template <class K, class V>
struct KeyValuePair {
  using Key = K;
  using Value = V;
  KeyValuePair() = default;
  KG_SIM_INLINE KeyValuePair(const K& key, const V& value) : key(key), value(value) {}
  K key;
  V value;
};

#define KG_SIM_CUB_OPERATOR(name, result)                         \
  struct name {                                                   \
    template <class A, class B>                                   \
    KG_SIM_INLINE auto operator()(const A& a, const B& b) const { \
      return result;                                              \
    }                                                             \
  };
KG_SIM_CUB_OPERATOR(Sum, a + b)
KG_SIM_CUB_OPERATOR(Max, b > a ? b : a)
KG_SIM_CUB_OPERATOR(Min, b < a ? b : a)
KG_SIM_CUB_OPERATOR(Equality, a == b)
KG_SIM_CUB_OPERATOR(ArgMax, b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a)
KG_SIM_CUB_OPERATOR(ArgMin, b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a)

template <class T>
struct DoubleBuffer {
  DoubleBuffer() = default;
  DoubleBuffer(T* current, T* alternate) : d_buffers{current, alternate} {}
  T* Current() const { return d_buffers[selector]; }
  T* Alternate() const { return d_buffers[selector ^ 1]; }
  T* d_buffers[2] = {};
  int selector = 0;
};

template <class T, class Offset = std::ptrdiff_t>
struct CountingInputIterator {
  using value_type = T;
  explicit CountingInputIterator(T first) : first(first) {}
  T operator[](Offset i) const { return first + static_cast<T>(i); }
  CountingInputIterator operator+(Offset i) const { return CountingInputIterator((*this)[i]); }
  T first;
};

template <class T, class Convert, class Iterator, class Offset = std::ptrdiff_t>
struct TransformInputIterator {
  using value_type = T;
  TransformInputIterator(Iterator from, Convert convert) : from(from), convert(convert) {}
  T operator[](Offset i) const { return convert(from[i]); }
  TransformInputIterator operator+(Offset i) const { return {from + i, convert}; }
  Iterator from;
  Convert convert;
};

}  // namespace kg::sim::cub
