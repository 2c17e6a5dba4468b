# sdk/ and shims/ are installed as one folder, include/kernelgate. The build tree has the same folder, made of
# links, since the program finds the headers beside itself.

set(KERNELGATE_SDK_DIR "${PROJECT_BINARY_DIR}/include")

# Links that are right stay as they are, because a check may be compiling against them.
block()
  file(GLOB_RECURSE leftovers "${KERNELGATE_SDK_DIR}/*")
  foreach(root sdk shims)
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/${root}"
         "${PROJECT_SOURCE_DIR}/${root}/kernelgate/*")
    foreach(header IN LISTS headers)
      set(link "${KERNELGATE_SDK_DIR}/${header}")
      set(original "${PROJECT_SOURCE_DIR}/${root}/${header}")
      list(REMOVE_ITEM leftovers "${link}")
      set(points_at "")
      if(IS_SYMLINK "${link}")
        file(READ_SYMLINK "${link}" points_at)
      endif()
      if(NOT points_at STREQUAL original)
        cmake_path(GET link PARENT_PATH folder)
        file(MAKE_DIRECTORY "${folder}")
        file(CREATE_LINK "${original}" "${link}" SYMBOLIC)
      endif()
    endforeach()
    install(DIRECTORY "${root}/kernelgate" DESTINATION include USE_SOURCE_PERMISSIONS)
  endforeach()
  foreach(link IN LISTS leftovers)
    file(REMOVE "${link}")
  endforeach()
endblock()

add_library(kernelgate_sdk INTERFACE)
target_include_directories(kernelgate_sdk INTERFACE "$<BUILD_INTERFACE:${KERNELGATE_SDK_DIR}>"
                                                    "$<INSTALL_INTERFACE:include>")
target_compile_features(kernelgate_sdk INTERFACE cxx_std_20)
