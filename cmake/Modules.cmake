# How the modules of harness/ are compiled.
#
# Most of the time goes on the templates of the standard library, fmt and nlohmann::json, which the compiler
# instantiates again in every unit. So by default the modules are gathered into two parts, and each part is one
# unit. Names local to a file must therefore be unique within its module. With KERNELGATE_UNITY off, each module
# is a library and each file a unit, which is quicker when you edit one file at a time.

option(KERNELGATE_UNITY "Compile the host in a few large units" ON)

# The busy part has the loops over elements, samples and rows. The waiting part mostly waits for compilers and
# workers, and is not worth the time that -O2 takes.
set(KERNELGATE_PART_busy support table results coverage cost cases check gate)
set(KERNELGATE_PART_waiting config library verdict import loader measure translate inspect compile worker job flows render)

# kernelgate_release_optimisation(<target> <flag>): a lower level for a target whose speed does not matter, in
# Release and where no build type is named. The other types keep their own.
function(kernelgate_release_optimisation target flag)
  target_compile_options(${target} PRIVATE "$<$<OR:$<CONFIG:Release>,$<CONFIG:>>:${flag}>")
endfunction()

function(kernelgate_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KERNELGATE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# kernelgate_module(<name> [<library>...]): the .cpp files in and below the calling folder, as kg_<name>.
function(kernelgate_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(NOT KERNELGATE_UNITY)
    add_library(kg_${name} STATIC ${sources})
    target_link_libraries(kg_${name} PUBLIC kernelgate_host ${ARGN})
    return()
  endif()
  foreach(part busy waiting)
    if(name IN_LIST KERNELGATE_PART_${part})
      list(FILTER ARGN EXCLUDE REGEX "^kg_")
      target_sources(kernelgate_${part} PRIVATE ${sources})
      target_link_libraries(kernelgate_module_libraries INTERFACE ${ARGN})
      add_library(kg_${name} ALIAS kernelgate_parts)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "Add the module '${name}' to one of the parts in ${CMAKE_CURRENT_FUNCTION_LIST_FILE}.")
endfunction()

# The parts cut across the modules' order, so whatever uses a module links the objects of both.
function(kernelgate_add_parts)
  add_library(kernelgate_parts INTERFACE)
  foreach(part busy waiting)
    add_library(kernelgate_${part} OBJECT)
    target_link_libraries(kernelgate_${part} PRIVATE kernelgate_module_libraries)
    kernelgate_unity(kernelgate_${part})
    target_sources(kernelgate_parts INTERFACE $<TARGET_OBJECTS:kernelgate_${part}>)
  endforeach()
  kernelgate_release_optimisation(kernelgate_waiting -Og)

  add_library(kernelgate_module_libraries INTERFACE)
  target_link_libraries(kernelgate_module_libraries INTERFACE kernelgate_host)
  target_link_libraries(kernelgate_parts INTERFACE kernelgate_module_libraries)
endfunction()
