# The device services of the cuda and hip plugins. Tests that need a GPU skip without one.
add_executable(gpu_test services_test.cpp archs_test.cpp amd_sysfs_test.cpp
               "${PROJECT_SOURCE_DIR}/plugins/gpu/amd/sysfs.cpp")
target_include_directories(gpu_test PRIVATE "${PROJECT_SOURCE_DIR}/plugins")
target_link_libraries(gpu_test PRIVATE kernelgate_sdk kernelgate_host GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_options(gpu_test PRIVATE -O0)
foreach(backend IN LISTS KERNELGATE_GPU_BACKENDS)
  add_dependencies(gpu_test ${backend}kernels)
endforeach()
gtest_discover_tests(gpu_test DISCOVERY_MODE PRE_TEST TEST_PREFIX "gpu." NO_PRETTY_VALUES PROPERTIES LABELS unit)
