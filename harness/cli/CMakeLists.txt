# Commands register themselves, so the program links every module of the harness.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(kernelgate ${sources})
target_link_libraries(kernelgate PRIVATE CLI11::CLI11)
target_compile_definitions(kernelgate PRIVATE KERNELGATE_VERSION="${PROJECT_VERSION}")

file(GLOB lists CONFIGURE_DEPENDS ../*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  cmake_path(GET folder FILENAME module)
  if(NOT module MATCHES "^(cli|include)$")
    target_link_libraries(kernelgate PRIVATE kg_${module})
  endif()
endforeach()
