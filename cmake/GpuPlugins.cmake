# Decides which GPU plugins are built, and builds them.
#
# KERNELGATE_GPU_BACKENDS lists those of cuda and hip that are. For each, KERNELGATE_<backend>_<fact> holds:
#   vendor        nvidia or amd
#   command       the device compiler and its flags, but for the archs
#   archs         as in sm_80;sm_90
#   headers       include folders, and
#   host_options  flags, with which the host compiler can use the runtime; none if it cannot
#   libraries     the runtime
#   stand_in      if that is static, the emulator's target that takes its place

include(GpuOptions)
include(CudaToolkit)
include(HipToolkit)
include(Emulator)

# Whether a driver for the backend's vendor is loaded. /dev/dxg is any GPU under WSL.
function(kernelgate_has_device variable backend)
  set(cuda /dev/nvidia* /proc/driver/nvidia /dev/nvgpu /dev/nvhost-gpu)
  set(hip /dev/kfd)
  file(GLOB found LIST_DIRECTORIES true ${${backend}} /dev/dxg)
  set(${variable} "${found}" PARENT_SCOPE)
endfunction()

function(kernelgate_choose_backend backend)
  string(TOUPPER "${backend}" title)
  kernelgate_wanted(wanted ${title} KERNELGATE_${title}_ROOT KERNELGATE_${title}_INCLUDE_DIR
                    KERNELGATE_${title}_DEVICE_LIBS KERNELGATE_${title}_PLATFORM CMAKE_${title}_COMPILER
                    ${title}Toolkit_ROOT)
  if(wanted STREQUAL "OFF")
    message(STATUS "${title} plugin: not built, since KERNELGATE_${title} is OFF")
    return()
  endif()

  kernelgate_has_device(has_device ${backend})
  set(only_for_emulator OFF)
  if(KERNELGATE_ONLY_RUNNABLE AND wanted STREQUAL "AUTO" AND NOT KERNELGATE_${title}_ARCHS AND NOT has_device)
    # The emulator has device services of its own, so it needs a GPU plugin only for the bundled kernels.
    if(KERNELGATE_WITH_EMU AND KERNELGATE_KERNELS)
      set(only_for_emulator ON)
    else()
      message(STATUS "${title} plugin: not built, since this machine has no device for it; "
                     "-DKERNELGATE_${title}=ON builds it all the same")
      return()
    endif()
  endif()

  cmake_language(CALL kernelgate_find_${backend})
  if(missing)
    if(NOT wanted STREQUAL "AUTO")
      message(FATAL_ERROR "The ${title} plugin was asked for, but ${missing}.")
    endif()
    message(STATUS "${title} plugin: not built, since ${missing}")
    return()
  endif()

  list(JOIN archs " " shown)
  message(STATUS "${title} plugin: ${shown}; ${summary}")
  foreach(fact vendor command archs headers host_options libraries stand_in)
    set(KERNELGATE_${backend}_${fact} "${${fact}}" PARENT_SCOPE)
  endforeach()
  set(KERNELGATE_GPU_BACKENDS ${KERNELGATE_GPU_BACKENDS} ${backend} PARENT_SCOPE)
endfunction()

set(KERNELGATE_GPU_BACKENDS)
kernelgate_choose_backend(cuda)
kernelgate_choose_backend(hip)

# The program would still load a plugin that is no longer built, however old its kernels had become.
block()
  set(built ${KERNELGATE_GPU_BACKENDS})
  if(KERNELGATE_WITH_EMU)
    list(APPEND built emu)
  endif()
  set(lib "${PROJECT_BINARY_DIR}/lib")
  foreach(backend IN LISTS KERNELGATE_LAST_BUILT)
    if(NOT backend IN_LIST built)
      file(REMOVE_RECURSE "${lib}/lib${backend}kernels.so" "${lib}/lib${backend}planted.so" "${lib}/${backend}"
           "${lib}/emu/lib${backend}kernels.so" "${lib}/emu/lib${backend}planted.so")
    endif()
  endforeach()
  set(KERNELGATE_LAST_BUILT "${built}" CACHE INTERNAL "")
endblock()

# kernelgate_gpu_unity(<variable> <name> <source>...): the sources, with the .cu files gathered into one,
# <name>.cu. Most of a small file's time goes on the vendor's headers, which are read again for each arch.
function(kernelgate_gpu_unity variable name)
  set(sources ${ARGN})
  set(gathered ${ARGN})
  list(FILTER gathered INCLUDE REGEX "\\.cu$")
  list(FILTER gathered EXCLUDE REGEX "_sm90a\\.cu$")
  if(KERNELGATE_UNITY AND gathered)
    set(unit "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu")
    list(JOIN gathered "\"\n#include \"" paths)
    file(CONFIGURE OUTPUT "${unit}" CONTENT "#include \"@paths@\"\n" @ONLY)
    set_property(SOURCE "${unit}" PROPERTY OBJECT_DEPENDS ${gathered})
    list(REMOVE_ITEM sources ${gathered})
    list(PREPEND sources "${unit}")
  endif()
  set(${variable} "${sources}" PARENT_SCOPE)
endfunction()

# kernelgate_gpu_sources(<target> <backend> <source>... [ARCHS <arch>...] [OPTIONS <flag>...]
#                        [TWIN <target>])
# Adds sources to a target, and links it to the backend's runtime. A TWIN gets the same device code. The device compiler takes .cu and .hip
# files, with OPTIONS; the host compiler takes the rest. A file named *_sm90a.cu holds Hopper's own
# instructions: it is compiled for sm_90a alone, and only if sm_90 is among the archs.
function(kernelgate_gpu_sources target backend)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "TWIN" "ARCHS;OPTIONS")
  set(archs ${KERNELGATE_${backend}_archs})
  if(given_ARCHS)
    set(archs ${given_ARCHS})
  endif()
  list(JOIN archs "|" joined)
  set(definitions "-DKG_ARCHS=\"${joined}\"")
  if(KERNELGATE_${backend}_vendor STREQUAL "nvidia")
    kernelgate_gencode(arch_flags ${archs})
    set(lines -lineinfo)
    set(warnings "$<$<BOOL:${KERNELGATE_WERROR}>:--Werror=all-warnings>")
  else()
    list(TRANSFORM archs PREPEND "--offload-arch=" OUTPUT_VARIABLE arch_flags)
    set(lines -Xarch_device -gline-tables-only)  # The emulator's findings name source lines.
    set(warnings -Wall "$<$<BOOL:${KERNELGATE_WERROR}>:-Werror>")
  endif()
  set(hopper OFF)
  if("sm_90" IN_LIST archs OR "sm_90a" IN_LIST archs)
    set(hopper ON)
    list(APPEND definitions -DKG_WITH_SM90A)
  endif()

  string(TOUPPER "${backend}" language)
  set(parts)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.objects")
  file(MAKE_DIRECTORY "${folder}")
  foreach(source IN LISTS given_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME name)
    set(flags ${arch_flags})
    if(NOT name MATCHES "\\.(cu|hip)$" AND KERNELGATE_${backend}_host_options)
      list(APPEND parts "${source}")
      continue()
    elseif(name MATCHES "_sm90a\\.cu$")
      if(NOT hopper)
        continue()
      endif()
      kernelgate_gencode(flags sm_90a)
    endif()
    set(object "${folder}/${name}.o")
    get_property(included SOURCE "${source}" PROPERTY OBJECT_DEPENDS)
    add_custom_command(OUTPUT "${object}"
      COMMAND ${CMAKE_${language}_COMPILER_LAUNCHER} ${KERNELGATE_${backend}_command} ${flags} ${lines} ${warnings}
              ${definitions} ${given_OPTIONS} "-I${KERNELGATE_SDK_DIR}" "-I${PROJECT_SOURCE_DIR}/plugins"
              -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" ${included} DEPFILE "${object}.d" COMMAND_EXPAND_LISTS VERBATIM
      COMMENT "Building ${language} object ${target}/${name}")
    list(APPEND parts "${object}")
  endforeach()

  foreach(library ${target} ${given_TWIN})
    target_sources(${library} PRIVATE ${parts})
    set_target_properties(${library} PROPERTIES LINKER_LANGUAGE CXX)
    target_compile_definitions(${library} PRIVATE ${definitions})
    target_compile_options(${library} PRIVATE ${KERNELGATE_${backend}_host_options})
    target_include_directories(${library} SYSTEM PRIVATE ${KERNELGATE_${backend}_headers})
  endforeach()
  target_link_libraries(${target} PRIVATE ${KERNELGATE_${backend}_libraries})
endfunction()

# kernelgate_gpu_plugin(<target> <backend> <source>... [ARCHS <arch>...] [OPTIONS <flag>...]):
# lib<target>.so, a plugin for one of KERNELGATE_GPU_BACKENDS. If its runtime is static, the emulator gets a twin
# of the same name in lib/emu.
function(kernelgate_gpu_plugin target backend)
  kernelgate_plugin_library(${target})
  if(NOT KERNELGATE_WITH_EMU OR NOT KERNELGATE_${backend}_stand_in)
    kernelgate_gpu_sources(${target} ${backend} ${ARGN})
    return()
  endif()
  set(twin ${target}_twin)
  kernelgate_plugin_library(${twin})
  kernelgate_gpu_sources(${target} ${backend} ${ARGN} TWIN ${twin})
  target_link_libraries(${twin} PRIVATE ${KERNELGATE_${backend}_stand_in} emukernels ${CMAKE_DL_LIBS})
  set_target_properties(${twin} PROPERTIES OUTPUT_NAME ${target} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/emu"
                                           BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
  add_dependencies(${twin} ${target})  # Or both would make the objects at once.
endfunction()
