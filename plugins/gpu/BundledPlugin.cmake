# kernelgate_bundled_gpu_plugin(<backend>): lib<backend>kernels.so, with the device services, the portable
# kernels, and the variants for the vendor's libraries and matrix cores.
function(kernelgate_bundled_gpu_plugin backend)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(vendor ${KERNELGATE_${backend}_vendor})
  file(GLOB services CONFIGURE_DEPENDS "${here}/*.cpp" "${here}/*.cu"
                                       "${here}/${vendor}/*.cpp" "${here}/${vendor}/*.cu")
  file(GLOB matrix_cores CONFIGURE_DEPENDS "${here}/../kernels/${vendor}/*.cu" "${here}/../kernels/${vendor}/*.cpp")
  file(GLOB primitives CONFIGURE_DEPENDS "${here}/../kernels/vendor/*.cu")

  # Paths are left out of the fingerprint, so that tuning carries over between checkouts.
  set(flags ${KERNELGATE_${backend}_command})
  list(FILTER flags EXCLUDE REGEX "/")
  kernelgate_fingerprinted(kernels "${flags}" ${KERNELGATE_PORTABLE_KERNELS} ${matrix_cores})
  kernelgate_fingerprinted(primitives "${flags}" ${primitives})

  # The vendor's primitives take longest, so they stay apart and compile side by side.
  kernelgate_gpu_unity(services all_services ${services})
  kernelgate_gpu_unity(kernels all_kernels ${kernels})
  kernelgate_gpu_plugin(${backend}kernels ${backend} ${services} ${kernels} ${primitives})
endfunction()
