# Read by cpack. CPack's own search for dependencies would take in the GPU plugins, and so make every user
# install a vendor's runtime.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(build "${CPACK_KERNELGATE_BUILD_DIR}")
  set(folder "${build}/CMakeFiles/shlibdeps")
  file(WRITE "${folder}/debian/control" "")
  file(GLOB plugins "${build}/lib/libcpukernels.so" "${build}/lib/libsimkernels.so" "${build}/lib/libemukernels.so")
  execute_process(COMMAND dpkg-shlibdeps -O "${build}/bin/kernelgate" ${plugins}
                  WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE found ERROR_VARIABLE complaint
                  RESULT_VARIABLE failed OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(failed)
    message(FATAL_ERROR "dpkg-shlibdeps cannot tell what the package depends on: ${complaint}")
  endif()
  string(REPLACE "shlibs:Depends=" "" found "${found}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "${found}, g++ (>= 4:12)")
endif()
