if("cuda" IN_LIST KERNELGATE_GPU_BACKENDS)
  include(../gpu/BundledPlugin.cmake)
  kernelgate_bundled_gpu_plugin(cuda)
endif()
