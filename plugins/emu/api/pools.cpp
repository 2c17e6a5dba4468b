// Memory that is allocated and freed in stream order.
#include "emu/api/api.hpp"
#include "emu/runtime/allocations.hpp"
#include "emu/runtime/graphs.hpp"
#include "emu/runtime/virtual_memory.hpp"

namespace kg::api {
namespace {

using runtime::Pool;

/// A hipMemPool_t is the address of a Pool.
struct PoolRegistry {
  Pool* add() {
    const auto pool = std::make_shared<Pool>();
    return all.emplace(pool.get(), pool).first->first;
  }
  const std::shared_ptr<Pool>& find(Pool* handle) {
    require(all.contains(handle), "no such pool");
    return all[handle];
  }

  std::map<Pool*, std::shared_ptr<Pool>> all;
  Pool* const usual = add();
  Pool* current = usual;
};

PoolRegistry& pools() {
  static auto* one = new PoolRegistry;
  return *one;
}

void allocate_in_stream(void** pointer, std::size_t bytes, Pool* pool, void* stream) {
  const bool is_captured = queues().is_capturing(stream);
  result(pointer) = nullptr;
  *pointer = runtime::allocations().allocate(bytes, runtime::MemoryKind::Device, 0, pools().find(pool));
  if (!is_captured) return;
  const AllocationNodeParameters node{.bytesize = bytes, .dptr = *pointer};
  queues().enqueue(stream, {{}, runtime::NodeDescription{runtime::NodeType::Allocate, node}});
}

std::int32_t* reuse_policy(Pool& pool, PoolAttribute attribute) {
  const auto index =
      static_cast<unsigned>(attribute) - static_cast<unsigned>(PoolAttribute::ReuseFollowEventDependencies);
  return index < std::size(pool.reuse_policies) ? &pool.reuse_policies[index] : nullptr;
}

std::uint64_t& pool_figure(Pool& pool, PoolAttribute attribute) {
  using enum PoolAttribute;
  if (attribute == ReservedMemCurrent || attribute == UsedMemCurrent) return pool.used;
  if (attribute == ReservedMemHigh || attribute == UsedMemHigh) return pool.most_used;
  require(attribute == ReleaseThreshold, "no such attribute");
  return pool.release_threshold;
}

}  // namespace

KG_API hipMallocAsync(void** pointer, std::size_t bytes, void* stream) {
  return call(__func__, [&] { allocate_in_stream(pointer, bytes, pools().current, stream); });
}

KG_API hipMallocFromPoolAsync(void** pointer, std::size_t bytes, Pool* pool, void* stream) {
  return call(__func__, [&] { allocate_in_stream(pointer, bytes, pool, stream); });
}

KG_API hipFreeAsync(void* pointer, void* stream) {
  return call(__func__, [&] {
    runtime::allocations().release_in_stream(pointer, queues().resolve(stream));
    if (queues().is_capturing(stream))
      queues().enqueue(stream, {{}, runtime::NodeDescription{runtime::NodeType::Free, pointer}});
  });
}

KG_API hipDeviceGetDefaultMemPool(Pool** pool, int device) {
  return call(__func__, [&] {
    require_device(device);
    result(pool) = pools().usual;
  });
}

KG_API hipDeviceGetMemPool(Pool** pool, int device) {
  return call(__func__, [&] {
    require_device(device);
    result(pool) = pools().current;
  });
}

KG_API hipDeviceSetMemPool(int device, Pool* pool) {
  return call(__func__, [&] {
    require_device(device);
    pools().current = pools().find(pool).get();
  });
}

KG_API hipMemPoolCreate(Pool** pool, const PoolProperties* properties) {
  return call(__func__, [&] {
    if (given(properties).location.type != LocationType::Device)
      session().unsupported("a pool of the host's memory");
    require_device(properties->location.id);
    result(pool) = pools().add();
  });
}

KG_API hipMemPoolDestroy(Pool* pool) {
  return call(__func__, [&] {
    require(pools().find(pool).get() != pools().usual, "the default pool cannot be destroyed");
    if (pools().current == pool) pools().current = pools().usual;
    pools().all.erase(pool);
  });
}

KG_API hipMemPoolGetAttribute(Pool* handle, PoolAttribute attribute, void* value) {
  return call(__func__, [&] {
    Pool& pool = *pools().find(handle);
    if (const std::int32_t* policy = reuse_policy(pool, attribute)) {
      result(static_cast<std::int32_t*>(value)) = *policy;
    } else {
      result(static_cast<std::uint64_t*>(value)) = pool_figure(pool, attribute);
    }
  });
}

KG_API hipMemPoolSetAttribute(Pool* handle, PoolAttribute attribute, const void* value) {
  return call(__func__, [&] {
    Pool& pool = *pools().find(handle);
    if (std::int32_t* policy = reuse_policy(pool, attribute)) {
      *policy = given(static_cast<const std::int32_t*>(value));
    } else {
      std::uint64_t& figure = pool_figure(pool, attribute);
      require(&figure != &pool.used, "that attribute cannot be set");
      figure = given(static_cast<const std::uint64_t*>(value));
    }
  });
}

// A pool keeps nothing that could be trimmed, and the one device can always use it.
KG_API hipMemPoolTrimTo(Pool* pool) {
  return call(__func__, [&] { pools().find(pool); });
}
KG_API hipMemPoolSetAccess(Pool* pool) {
  return call(__func__, [&] { pools().find(pool); });
}
KG_API hipDeviceGraphMemTrim(int device) {
  return call(__func__, [&] { require_device(device); });
}

KG_API hipMemPoolGetAccess(runtime::MappingAccess* access, Pool* pool) {
  return call(__func__, [&] {
    pools().find(pool);
    result(access) = runtime::MappingAccess::ReadWrite;
  });
}

// CUDA.

KG_CUDA_STREAM_NAME(cudaMallocAsync, hipMallocAsync);
KG_CUDA_STREAM_NAME(cuMemAllocAsync, hipMallocAsync);
KG_CUDA_STREAM_NAME(cudaMallocFromPoolAsync, hipMallocFromPoolAsync);
KG_CUDA_STREAM_NAME(cuMemAllocFromPoolAsync, hipMallocFromPoolAsync);
KG_CUDA_STREAM_NAME(cudaFreeAsync, hipFreeAsync);
KG_CUDA_STREAM_NAME(cuMemFreeAsync, hipFreeAsync);
KG_CUDA_NAME(cudaDeviceGetDefaultMemPool, hipDeviceGetDefaultMemPool);
KG_CUDA_NAME(cuDeviceGetDefaultMemPool, hipDeviceGetDefaultMemPool);
KG_CUDA_NAME(cudaDeviceGetMemPool, hipDeviceGetMemPool);
KG_CUDA_NAME(cuDeviceGetMemPool, hipDeviceGetMemPool);
KG_CUDA_NAME(cudaDeviceSetMemPool, hipDeviceSetMemPool);
KG_CUDA_NAME(cuDeviceSetMemPool, hipDeviceSetMemPool);
KG_CUDA_NAME(cudaMemPoolCreate, hipMemPoolCreate);
KG_CUDA_NAME(cuMemPoolCreate, hipMemPoolCreate);
KG_CUDA_NAME(cudaMemPoolDestroy, hipMemPoolDestroy);
KG_CUDA_NAME(cuMemPoolDestroy, hipMemPoolDestroy);
KG_CUDA_NAME(cudaMemPoolGetAttribute, hipMemPoolGetAttribute);
KG_CUDA_NAME(cuMemPoolGetAttribute, hipMemPoolGetAttribute);
KG_CUDA_NAME(cudaMemPoolSetAttribute, hipMemPoolSetAttribute);
KG_CUDA_NAME(cuMemPoolSetAttribute, hipMemPoolSetAttribute);
KG_CUDA_NAME(cudaMemPoolTrimTo, hipMemPoolTrimTo);
KG_CUDA_NAME(cuMemPoolTrimTo, hipMemPoolTrimTo);
KG_CUDA_NAME(cudaMemPoolSetAccess, hipMemPoolSetAccess);
KG_CUDA_NAME(cuMemPoolSetAccess, hipMemPoolSetAccess);
KG_CUDA_NAME(cudaMemPoolGetAccess, hipMemPoolGetAccess);
KG_CUDA_NAME(cuMemPoolGetAccess, hipMemPoolGetAccess);
KG_CUDA_NAME(cudaDeviceGraphMemTrim, hipDeviceGraphMemTrim);
KG_CUDA_NAME(cuDeviceGraphMemTrim, hipDeviceGraphMemTrim);

}  // namespace kg::api
