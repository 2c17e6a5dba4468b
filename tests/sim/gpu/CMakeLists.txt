# In a folder of its own, where these sources are not C++.
set(kernels "${PROJECT_SOURCE_DIR}/tests/sim/kernels")
kernelgate_gpu_plugin(gpuprobes cuda "${kernels}/races.cu" "${kernels}/tricky.cu" "${kernels}/intrinsics.cu"
                      ARCHS sm_80)
add_dependencies(sim_test gpuprobes cudakernels)
