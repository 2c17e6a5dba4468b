# The front end of the virtual device that executes AMD's machine code.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_amdgcn STATIC ${sources})
target_link_libraries(kernelgate_amdgcn PUBLIC kernelgate_device PRIVATE kernelgate_warnings kernelgate_llvm)
# Every instruction is a loop over lanes, which must vectorise in every build type. No two operations may fuse.
target_compile_options(kernelgate_amdgcn PRIVATE -O2 -ftree-vectorize -ffp-contract=off -fno-math-errno -fno-trapping-math
                                                 -fno-strict-aliasing)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(kernelgate_amdgcn PRIVATE -march=x86-64-v3)
endif()
set_target_properties(kernelgate_amdgcn PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
kernelgate_unity(kernelgate_amdgcn)
