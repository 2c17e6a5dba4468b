kernelgate_plugin_library(faultyprimitives faulty.cpp)
set_target_properties(faultyprimitives PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
