add_executable(device_services_benchmark device_services.cpp)
target_link_libraries(device_services_benchmark PRIVATE kernelgate_sdk kernelgate_warnings ${CMAKE_DL_LIBS})

# It compiles CUB's kernels a second time, so it is built only when asked for.
if("cuda" IN_LIST KERNELGATE_GPU_BACKENDS)
  add_executable(cub_direct_benchmark EXCLUDE_FROM_ALL)
  kernelgate_gpu_sources(cub_direct_benchmark cuda cub_direct.cu OPTIONS "-I${PROJECT_SOURCE_DIR}/suites")
endif()
