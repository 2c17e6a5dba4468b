# The emulator, and the libraries that put it in the place of the runtimes of HIP and CUDA.
if(NOT KERNELGATE_WITH_EMU)
  return()
endif()

add_subdirectory(common)
add_subdirectory(amdgcn)
add_subdirectory(ptx)
add_subdirectory(loader)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp api/*.cpp hip/*.cpp cuda/*.cpp)
add_library(emukernels SHARED ${sources})
target_link_libraries(emukernels PRIVATE kernelgate_code_objects kernelgate_amdgcn kernelgate_ptx kernelgate_coverage
                                         kernelgate_warnings ${CMAKE_DL_LIBS})
target_compile_definitions(emukernels PRIVATE KERNELGATE_VERSION="${PROJECT_VERSION}")
# Programs spend their time in kernels, so the runtime is not worth the time that -O2 takes.
target_compile_options(emukernels PRIVATE -Og)
set_target_properties(emukernels PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                            LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# It is never unloaded, since it may have a thread and an exit handler.
target_link_options(emukernels PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                                       "LINKER:--no-undefined,--gc-sections,-Bsymbolic-functions,-z,nodelete")
kernelgate_unity(emukernels)
install(TARGETS emukernels LIBRARY DESTINATION lib)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cuda/unsupported.txt)
file(READ cuda/unsupported.txt names)
string(REGEX REPLACE "[^ \n]+" "KG_CUDA_UNSUPPORTED(\\0)" definitions "${names}")
file(CONFIGURE OUTPUT cuda_unsupported.inc CONTENT "${definitions}")
target_include_directories(emukernels PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# `cmake --build . --target emulator` builds all that a program needs.
add_custom_target(emulator)

foreach(file amdhip64.so amdhip64.so.5 amdhip64.so.6 amdhip64.so.7 cudart.so.12 cudart.so.13 cuda.so.1)
  string(MAKE_C_IDENTIFIER "${file}" target)
  cmake_path(GET file STEM stem)
  cmake_path(GET file EXTENSION suffix)
  add_library(${target} SHARED stand_in/stand_in.c)
  target_link_libraries(${target} PRIVATE emukernels)
  target_link_options(${target} PRIVATE "LINKER:--no-as-needed"
                                        "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/stand_in/versions.map")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${stem} SUFFIX ${suffix}
                                             LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emu"
                                             BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${target} LIBRARY DESTINATION lib/emu)
  add_dependencies(emulator ${target})
endforeach()
target_sources(cudart_so_12 PRIVATE stand_in/cuda12.c)

add_library(redirect MODULE stand_in/redirect.c)
target_link_libraries(redirect PRIVATE kernelgate_warnings ${CMAKE_DL_LIBS})
set_target_properties(redirect PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emu")
add_dependencies(emulator redirect)
