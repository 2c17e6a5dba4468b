add_library(kernelgate_sdk INTERFACE)
target_include_directories(kernelgate_sdk INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
                                                    "$<INSTALL_INTERFACE:include>")
target_compile_features(kernelgate_sdk INTERFACE cxx_std_20)

# The program finds the SDK beside itself, in the build tree as in an installed one.
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
