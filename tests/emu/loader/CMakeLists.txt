# The loader alone, on a code object that is assembled here and then damaged in many ways.
find_program(KERNELGATE_CLANG NAMES clang++-22 clang++-19 clang++)
if(NOT KERNELGATE_CLANG)
  return()
endif()

set(probe "${CMAKE_CURRENT_BINARY_DIR}/probe.hsaco")
add_custom_command(OUTPUT "${probe}"
  COMMAND "${KERNELGATE_CLANG}" --target=amdgcn-amd-amdhsa -mcpu=gfx942
          "${CMAKE_CURRENT_SOURCE_DIR}/probe.s" -o "${probe}"
  DEPENDS probe.s VERBATIM)

add_executable(code_objects_test code_objects_test.cpp "${probe}")
target_link_libraries(code_objects_test PRIVATE kernelgate_code_objects kernelgate_zstd kernelgate_warnings
                                                GTest::gtest_main)
target_compile_definitions(code_objects_test PRIVATE KERNELGATE_PROBE="${probe}")
target_compile_options(code_objects_test PRIVATE -O0)
gtest_discover_tests(code_objects_test DISCOVERY_MODE PRE_TEST TEST_PREFIX "code_objects." PROPERTIES LABELS emu)
