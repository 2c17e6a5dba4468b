// What CUDA source needs, beyond new names, to compile for AMD GPUs. It stands alone: `build --emit` writes
// it beside the translation.
//
// Each use is marked deprecated, which is how the build lists the lines that a real port must change. The
// stand-ins are templates, so a function of ROCm's or of the source's own is always preferred.
#pragma once

#if !defined(KG_BACKEND_SIM)
#include <hip/hip_runtime.h>
#endif

#define KG_PORTED(what) [[deprecated("port: " what)]]

#define KG_PORTED_MASK KG_PORTED("a 32-bit lane mask; taken as the whole wave if all its bits are set")

/// ROCm takes only 64-bit masks. Ports define the full 32-bit one as the whole wave.
template <class Mask>
__device__ inline unsigned long long kg_wave_mask(Mask mask) {
  return mask;
}

#if defined(KG_BACKEND_SIM)

// The simulator widens a mask itself.
KG_PORTED_MASK __device__ inline unsigned kg_wave_mask(unsigned mask) { return mask; }
KG_PORTED_MASK __device__ inline unsigned kg_wave_mask(int mask) { return mask; }

#else

KG_PORTED_MASK __device__ inline unsigned long long kg_wave_mask(unsigned mask) {
  return mask == ~0U ? ~0ULL : mask;
}
KG_PORTED_MASK __device__ inline unsigned long long kg_wave_mask(int mask) {
  return mask == -1 ? ~0ULL : static_cast<unsigned>(mask);
}

#ifndef __grid_constant__
#define __grid_constant__
#endif

/// In place of inline PTX. It is an error only in code that ends up in a kernel.
__device__ __attribute__((error("inline PTX"))) void kg_inline_ptx();

template <class = void>
KG_PORTED("this HIP has no __trap")
__device__ void __trap() {
  __builtin_trap();
}

template <class Word, class Sum>
KG_PORTED("this HIP has no __dp4a")
__device__ Sum __dp4a(Word a, Word b, Sum sum) {
  for (int shift = 24; shift >= 0; shift -= 8) {
    sum += (static_cast<Word>(static_cast<unsigned>(a) << shift) >> 24) *
           (static_cast<Word>(static_cast<unsigned>(b) << shift) >> 24);
  }
  return sum;
}

/// s_sleep counts in 64 cycles. Like CUDA's, the time is only a hint.
template <class = void>
KG_PORTED("this HIP has no __nanosleep")
__device__ void __nanosleep(unsigned nanoseconds) {
  for (unsigned slept = 0; slept < nanoseconds && slept < 1000000; slept += 32) __builtin_amdgcn_s_sleep(1);
}

/// Only inline PTX can use the result.
template <class = void>
KG_PORTED("this HIP has no __cvta_generic_to_shared")
__device__ size_t __cvta_generic_to_shared(const void* address) {
  return reinterpret_cast<size_t>(address);
}

template <class = void>
KG_PORTED("this HIP has no rsqrtf for the host")
__host__ float rsqrtf(float x) {
  return 1 / __builtin_sqrtf(x);
}

struct __half2;

#define KG_PORTED_PAIRWISE(name, builtin)                                        \
  template <class Pair, class = std::enable_if_t<std::is_same_v<Pair, __half2>>> \
  KG_PORTED("this HIP has no " #name " for half2")                               \
  __device__ Pair name(Pair a, Pair b) {                                         \
    using Halves = _Float16 __attribute__((ext_vector_type(2)));                 \
    Halves left, right;                                                          \
    __builtin_memcpy(&left, &a, sizeof a);                                       \
    __builtin_memcpy(&right, &b, sizeof b);                                      \
    left = builtin(left, right);                                                 \
    __builtin_memcpy(static_cast<void*>(&a), &left, sizeof a);                   \
    return a;                                                                    \
  }
KG_PORTED_PAIRWISE(__hmax2, __builtin_elementwise_max)
KG_PORTED_PAIRWISE(__hmin2, __builtin_elementwise_min)

// Cache hints change no result.
#define KG_PORTED_LOAD(name)                     \
  template <class T, class... None>              \
  KG_PORTED("this HIP has no " #name)            \
  __device__ T name(const T* pointer, None...) { \
    return *pointer;                             \
  }
#define KG_PORTED_STORE(name)                            \
  template <class T, class Value>                        \
  KG_PORTED("this HIP has no " #name)                    \
  __device__ void name(T* pointer, const Value& value) { \
    *pointer = value;                                    \
  }
KG_PORTED_LOAD(__ldca)
KG_PORTED_LOAD(__ldcs)
KG_PORTED_LOAD(__ldlu)
KG_PORTED_STORE(__stcg)
KG_PORTED_STORE(__stcs)
KG_PORTED_STORE(__stwb)

// Only declared, so that a source without bfloat16 need not compile hip_bf16.h.
struct __hip_bfloat16;

template <class Result = __hip_bfloat16>
KG_PORTED("this HIP has no __float2bfloat16_rn")
__host__ __device__ Result __float2bfloat16_rn(float value) {
  const unsigned bits = __builtin_bit_cast(unsigned, value);
  const unsigned rounded = value != value ? 0x7FFF0000 : bits + 0x7FFF + (bits >> 16 & 1);
  return __builtin_bit_cast(Result, static_cast<unsigned short>(rounded >> 16));
}

template <class Result = __hip_bfloat16>
KG_PORTED("this HIP has no __float2bfloat16_rz")
__host__ __device__ Result __float2bfloat16_rz(float value) {
  const unsigned bits = value != value ? 0x7FFF0000 : __builtin_bit_cast(unsigned, value);
  return __builtin_bit_cast(Result, static_cast<unsigned short>(bits >> 16));
}

// Launch attributes that only overlap one launch with the next. Without them, launches run in order.
#if HIP_VERSION_MAJOR < 7
enum hipLaunchAttributeID { hipLaunchAttributeProgrammaticStreamSerialization = 6 };
struct hipLaunchAttribute {
  hipLaunchAttributeID id;
  struct {
    int programmaticStreamSerializationAllowed;
  } val;
};
struct hipLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  hipStream_t stream;
  hipLaunchAttribute* attrs;
  unsigned numAttrs;
};

template <class... Parameters, class... Arguments>
KG_PORTED("this HIP has no hipLaunchKernelEx")
hipError_t hipLaunchKernelEx(const hipLaunchConfig_t* config, void (*kernel)(Parameters...),
                             Arguments&&... arguments) {
  return [&](Parameters... values) {
    void* pointers[] = {&values..., nullptr};
    return hipLaunchKernel(reinterpret_cast<const void*>(kernel), config->gridDim, config->blockDim, pointers,
                           config->dynamicSmemBytes, config->stream);
  }(arguments...);
}
#endif

// CUDA takes a kernel as it is, where HIP wants it cast.
template <class... Parameters>
KG_PORTED("hipFuncSetAttribute takes a const void*")
hipError_t hipFuncSetAttribute(void (*kernel)(Parameters...), hipFuncAttribute attribute, long long value) {
  return hipFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, static_cast<int>(value));
}

#endif
