if(NOT TARGET simkernels)
  return()
endif()

kernelgate_sim_plugin(simspeed kernels.cu)
target_include_directories(simspeed PRIVATE "${PROJECT_SOURCE_DIR}/tests/sim")

add_executable(sim_speed speed.cpp)
target_link_libraries(sim_speed PRIVATE kernelgate_sim_rig)
add_dependencies(sim_speed simkernels simspeed)

add_executable(sim_racecheck EXCLUDE_FROM_ALL racecheck.cpp)
target_link_libraries(sim_racecheck PRIVATE kernelgate_sim_rig)
add_dependencies(sim_racecheck sim_test)
