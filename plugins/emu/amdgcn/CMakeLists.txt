# The front end of the virtual device that executes AMD's machine code.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kernelgate_front_end(kernelgate_amdgcn ${sources})
target_link_libraries(kernelgate_amdgcn PRIVATE kernelgate_llvm)
