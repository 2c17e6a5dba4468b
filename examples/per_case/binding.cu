#include <kernelgate/kernel.hpp>

#include "gather.cuh"

// The first build only tells kernelgate what to ask for. It is also the one that is compiled for AMD.
#ifndef ROW_BYTES
#define ROW_BYTES 128
#define THREADS 128
#endif

void define(const kg::Call& call, kg::Definitions& macros) {
  macros.set("ROW_BYTES", call.integer("cols") * kg::size_of(call.tensor("table").dtype()));
  macros.set("THREADS", call.config("threads"));
}

void launch(const kg::Call& call) {
  gather<ROW_BYTES, THREADS>(call.tensor("table").data(), call.tensor("idx").data<int32_t>(),
                             call.tensor("out").data(), call.integer("rows"), call.stream());
}

// Each width and thread count costs a compile, so name the ones that matter.
KG_KERNEL("index", "templated", launch)
    .per_case(define)
    .tune("threads", {128, 256})
    .only("dtype", {"f16", "bf16"})
    .only("cols", {64, 4096})
    .only("index", {"i32"})
    .only("masked", {0})
    .contiguous()
    .aligned(16)
    .capturable();
