# kernels/ holds the sources that the cuda, hip and sim plugins share.
file(GLOB KERNELGATE_PORTABLE_KERNELS CONFIGURE_DEPENDS kernels/*.cu)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
