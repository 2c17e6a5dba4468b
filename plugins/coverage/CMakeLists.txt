# Tells the harness which code has run on the simulator or the emulator.
if(NOT TARGET kernelgate_dwarf)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_coverage STATIC ${sources})
target_link_libraries(kernelgate_coverage PUBLIC kernelgate_device kernelgate_dwarf PRIVATE kernelgate_warnings ${CMAKE_DL_LIBS})
target_compile_options(kernelgate_coverage PRIVATE -O2)
set_target_properties(kernelgate_coverage PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
kernelgate_unity(kernelgate_coverage)
