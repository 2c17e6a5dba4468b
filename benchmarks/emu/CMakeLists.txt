if(NOT TARGET emukernels)
  return()
endif()

add_executable(emu_coverage coverage.cpp)
target_link_libraries(emu_coverage PRIVATE kernelgate_code_objects kernelgate_warnings Boost::headers)
target_compile_options(emu_coverage PRIVATE -O0)
