# Loads AMD code objects, and prepares launches of their kernels as ROCm's runtime does.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_code_objects STATIC ${sources})
target_link_libraries(kernelgate_code_objects PUBLIC kernelgate_amdgcn kernelgate_device kernelgate_binary
                      PRIVATE kernelgate_coverage kernelgate_warnings)
target_compile_options(kernelgate_code_objects PRIVATE -O1)
set_target_properties(kernelgate_code_objects PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
kernelgate_unity(kernelgate_code_objects)
