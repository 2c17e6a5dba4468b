# The virtual device: the checks and the runtime that every way of running kernels without a GPU shares.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_device STATIC ${sources})
target_link_libraries(kernelgate_device PUBLIC kernelgate_host_device PRIVATE kernelgate_warnings)
# The checks are the hot path in every build type. A front end may follow frame pointers up through them.
target_compile_options(kernelgate_device PRIVATE -O2 -fno-omit-frame-pointer -fno-strict-aliasing)
# Only the emulator uses this file, and it needs a recent processor anyway.
set(wave_options -fomit-frame-pointer)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND wave_options -mbmi -mbmi2 -mpopcnt)
endif()
set_source_files_properties(wave_block.cpp PROPERTIES COMPILE_OPTIONS "${wave_options}" SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(kernelgate_device PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
kernelgate_unity(kernelgate_device)
