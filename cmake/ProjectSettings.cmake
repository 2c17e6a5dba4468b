# Language level, output folders, warnings and sanitizers for every target of the project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # Inside a project that names no build type, the references and the simulator must still be quick.
  add_compile_options(-O2)
endif()
# -O3 doubles the build time of the templates used here and makes nothing measurably faster.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(KERNELGATE_CCACHE ccache)
if(KERNELGATE_CCACHE)
  foreach(language C CXX CUDA HIP)
    if(NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
      set(CMAKE_${language}_COMPILER_LAUNCHER "${KERNELGATE_CCACHE}")
    endif()
  endforeach()
endif()

# scripts/test sets this and the other scripts clear it, so the folder's own choices outlast a run of the tests.
option(KERNELGATE_EVERYTHING "Build the tests and all that they use, whatever the other options leave out" OFF)
if(KERNELGATE_EVERYTHING)
  set(KERNELGATE_TESTS ON)
  set(KERNELGATE_KERNELS ON)
  set(KERNELGATE_ONLY_RUNNABLE OFF)
endif()

option(KERNELGATE_KERNELS "Build the bundled kernels, and the planted bugs of selftest" ON)
option(KERNELGATE_WERROR "Treat compiler warnings as errors" OFF)
option(KERNELGATE_SANITIZE "Build the host and its tests with ASan and UBSan" OFF)

add_library(kernelgate_warnings INTERFACE)
target_compile_options(kernelgate_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${KERNELGATE_WERROR}>>:-Werror>"
  # g++ 12 reports overlaps inside std::string that do not exist (GCC bug 105651).
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")

# What the host's own code is built with. Plugins never get the sanitizers: the simulator brings its
# own instrumentation.
add_library(kernelgate_host INTERFACE)
target_link_libraries(kernelgate_host INTERFACE kernelgate_warnings)
target_include_directories(kernelgate_host INTERFACE "${PROJECT_SOURCE_DIR}/harness")
target_compile_definitions(kernelgate_host INTERFACE KERNELGATE_VERSION="${PROJECT_VERSION}")
if(KERNELGATE_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(kernelgate_host INTERFACE ${sanitize})
  target_link_options(kernelgate_host INTERFACE ${sanitize})
endif()
