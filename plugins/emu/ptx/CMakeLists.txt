# The front end of the virtual device that executes PTX.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kernelgate_front_end(kernelgate_ptx ${sources})
target_link_libraries(kernelgate_ptx PRIVATE kernelgate_coverage)
