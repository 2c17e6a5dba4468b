# What the two front ends share beside the virtual device.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_emu_common STATIC ${sources})
target_link_libraries(kernelgate_emu_common PUBLIC kernelgate_device kernelgate_binary PRIVATE kernelgate_warnings)
target_compile_options(kernelgate_emu_common PRIVATE -O1)
set_target_properties(kernelgate_emu_common PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
kernelgate_unity(kernelgate_emu_common)

# kernelgate_front_end(<target> <source>...): a library that executes instructions.
function(kernelgate_front_end target)
  add_library(${target} STATIC ${ARGN})
  target_link_libraries(${target} PUBLIC kernelgate_emu_common PRIVATE kernelgate_warnings)
  # Every instruction is a loop over lanes, which must vectorise in every build type. No two operations may fuse.
  target_compile_options(${target} PRIVATE -O2 -ftree-vectorize -ffp-contract=off -fno-math-errno -fno-trapping-math
                                           -fno-strict-aliasing)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(${target} PRIVATE -march=x86-64-v3)
  endif()
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  kernelgate_unity(${target})
endfunction()
