# Source lines from debug information. Without libdw, the plugins that need them are not built.
find_library(KERNELGATE_LIBDW dw)
if(NOT KERNELGATE_LIBDW)
  return()
endif()

add_library(kernelgate_dwarf STATIC source_map.cpp)
target_link_libraries(kernelgate_dwarf PUBLIC kernelgate_binary "${KERNELGATE_LIBDW}" PRIVATE kernelgate_warnings)
set_target_properties(kernelgate_dwarf PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
