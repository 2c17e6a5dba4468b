# Readers of compiled files. Each source is a unit of its own, so that a plugin links only those that it calls.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_binary STATIC ${sources})
target_include_directories(kernelgate_binary PUBLIC "${PROJECT_SOURCE_DIR}/common")
target_link_libraries(kernelgate_binary PUBLIC kernelgate_elf
  PRIVATE kernelgate_lz4 kernelgate_z kernelgate_zstd kernelgate_msgpack kernelgate_warnings)
target_compile_options(kernelgate_binary PRIVATE -O1)
set_target_properties(kernelgate_binary PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(KERNELGATE_SANITIZE)
  target_link_libraries(kernelgate_binary PRIVATE kernelgate_host)
endif()
