# kernelgate_bundled_gpu_plugin(<backend>): lib<backend>kernels.so, with the device services, the portable
# kernels, and the variants for the vendor's libraries and matrix cores.
function(kernelgate_bundled_gpu_plugin backend)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(vendor ${KERNELGATE_${backend}_vendor})
  file(GLOB services CONFIGURE_DEPENDS "${here}/*.cpp" "${here}/*.cu"
                                       "${here}/${vendor}/*.cpp" "${here}/${vendor}/*.cu")
  file(GLOB variants CONFIGURE_DEPENDS "${here}/../kernels/vendor/*.cu" "${here}/../kernels/${vendor}/*.cu"
                                       "${here}/../kernels/${vendor}/*.cpp")

  # Paths are left out of the fingerprint, so that tuning carries over between checkouts.
  set(flags ${KERNELGATE_${backend}_command})
  list(FILTER flags EXCLUDE REGEX "/")
  kernelgate_fingerprinted(kernels "${flags}" ${KERNELGATE_PORTABLE_KERNELS} ${variants})
  kernelgate_gpu_plugin(${backend}kernels ${backend} ${services} ${kernels})
endfunction()
