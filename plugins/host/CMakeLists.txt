# Services on the host's own memory and cores, shared by the cpu and sim plugins.
add_library(kernelgate_host_device STATIC memory.cpp)
target_link_libraries(kernelgate_host_device PUBLIC kernelgate_sdk Threads::Threads PRIVATE kernelgate_warnings)
target_include_directories(kernelgate_host_device PUBLIC "${PROJECT_SOURCE_DIR}/plugins")
set_target_properties(kernelgate_host_device PROPERTIES CXX_VISIBILITY_PRESET hidden)
