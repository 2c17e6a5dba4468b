include(SimPlugin)

# Static, so that the simulator runs where Boost is not installed. Only its assembly is used.
find_library(KERNELGATE_BOOST_CONTEXT NAMES libboost_context.a boost_context)
if(NOT KERNELGATE_BOOST_CONTEXT OR NOT TARGET kernelgate_dwarf)
  message(WARNING "The sim plugin is not built: install libboost-context-dev and libdw-dev.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_simulator OBJECT ${sources})
target_link_libraries(kernelgate_simulator PRIVATE kernelgate_coverage kernelgate_warnings Boost::headers)
target_compile_definitions(kernelgate_simulator PRIVATE KERNELGATE_VERSION="${PROJECT_VERSION}")
# Findings follow frame pointers up through the simulator's own calls.
target_compile_options(kernelgate_simulator PRIVATE -O2 -fno-omit-frame-pointer -fno-strict-aliasing)
set_target_properties(kernelgate_simulator PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
kernelgate_unity(kernelgate_simulator)

kernelgate_fingerprinted(kernels sim ${KERNELGATE_PORTABLE_KERNELS})
# The device is linked by its objects. As an archive it would come after the kernels, and would be given their
# instrumented copies of the inline functions that both use.
kernelgate_sim_plugin(simkernels ${kernels}
                      UNCHECKED $<TARGET_OBJECTS:kernelgate_simulator> $<TARGET_OBJECTS:kernelgate_device>
                                $<TARGET_OBJECTS:kernelgate_coverage> $<TARGET_OBJECTS:kernelgate_dwarf>)
target_link_libraries(simkernels PRIVATE kernelgate_host_device kernelgate_warnings ${KERNELGATE_BOOST_CONTEXT}
                                         kernelgate_dwarf ${CMAKE_DL_LIBS})
# These kernels are launched by their types, so lines are all the debug information that they need.
target_compile_options(simkernels PRIVATE -g1)
# The files compile as one unit, so each has a namespace of its own.
kernelgate_unity(simkernels)
