cmake_minimum_required(VERSION 3.25)
project(kernelgate VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Conformance and benchmark harness for GPU kernels")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(ProjectSettings)
include(Dependencies)
include(Modules)
include(Sdk)
include(PluginLibrary)
include(GpuPlugins)

option(KERNELGATE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

add_subdirectory(common)
add_subdirectory(harness)
add_subdirectory(suites)
add_subdirectory(plugins)
add_subdirectory(reports)
add_subdirectory(python)
include(Install)

if(KERNELGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
