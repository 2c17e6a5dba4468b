#include <kernelgate/kernel.hpp>

#include "distinct.cu"

void launch(const kg::Call& call) {
  const int found =
      distinct(call.tensor("values").data<int>(), call.integer("n"), call.tensor("out").data<int>());
  check(cudaMemcpy(call.tensor("found").data(), &found, sizeof found, cudaMemcpyHostToDevice));
}

KG_KERNEL("distinct", "sorted", launch).host_function();
