# Builds plugins for the simulator, from the lists of flags that the SDK ships. KERNELGATE_SDK_DIR is the
# SDK's include folder.

# kernelgate_sim_flags(<variable> <compile|link> <gcc|clang>)
function(kernelgate_sim_flags variable step family)
  set(list "${KERNELGATE_SDK_DIR}/kernelgate/sim/${family}.flags")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${list}")
  file(STRINGS "${list}" flags REGEX "^${step}(-${CMAKE_SYSTEM_PROCESSOR})? ")
  list(TRANSFORM flags REPLACE "^[^ ]+ (.*)$" "\\1")
  list(TRANSFORM flags REPLACE "@INCLUDE@" "${KERNELGATE_SDK_DIR}")
  set(${variable} "${flags}" PARENT_SCOPE)
endfunction()

# kernelgate_sim_plugin(<target> [DIALECT cuda|translated|hip] <source>... [UNCHECKED <object>...])
#
# lib<target>.so. The sources are compiled as C++, whatever their suffix, so they must not be part of a
# CUDA or HIP target of the same folder. UNCHECKED objects are linked first: where one shares an inline
# function with the sources, it keeps its own copy, which is not instrumented.
function(kernelgate_sim_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 sim "" DIALECT UNCHECKED)
  set(family gcc)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    set(family clang)
  endif()
  kernelgate_sim_flags(compile compile ${family})
  kernelgate_sim_flags(link link ${family})
  if(sim_DIALECT)
    if(NOT sim_DIALECT MATCHES "^(cuda|translated|hip)$")
      message(FATAL_ERROR "DIALECT is '${sim_DIALECT}'; it must be cuda, translated or hip.")
    endif()
    string(TOUPPER "-DKG_SIM_${sim_DIALECT}=1" dialect)
    list(APPEND compile "${dialect}")
  endif()

  set_source_files_properties(${sim_UNPARSED_ARGUMENTS} PROPERTIES LANGUAGE CXX)
  add_library(${target} MODULE ${sim_UNCHECKED} ${sim_UNPARSED_ARGUMENTS})
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_compile_options(${target} PRIVATE ${compile})
  target_link_options(${target} PRIVATE ${link})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${KERNELGATE_SDK_DIR}/kernelgate/sim/hooks.cpp"
               "${KERNELGATE_SDK_DIR}/kernelgate/host_trace.cpp")
endfunction()
