if(NOT KERNELGATE_KERNELS)
  return()
endif()
include(SimPlugin)

# lib<backend>planted.so: the kernels that `kernelgate selftest` runs. No other command loads them.
kernelgate_plugin_library(cpuplanted host_bugs.cpp)
kernelgate_sim_plugin(simplanted device_bugs.cu)
target_link_libraries(simplanted PRIVATE kernelgate_sdk)
set(planted cpuplanted simplanted)

foreach(backend IN LISTS KERNELGATE_GPU_BACKENDS)
  kernelgate_gpu_plugin(${backend}planted ${backend} device_bugs.cu hopper_bugs_sm90a.cu)
  list(APPEND planted ${backend}planted)
endforeach()
add_custom_target(planted DEPENDS ${planted})
