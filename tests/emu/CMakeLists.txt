if(NOT KERNELGATE_WITH_EMU)
  return()
endif()

add_subdirectory(loader)

add_executable(list_instructions instructions/list_instructions.cpp)
target_link_libraries(list_instructions PRIVATE kernelgate_amdgcn kernelgate_warnings)
