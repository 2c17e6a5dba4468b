file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernelgate_cli OBJECT ${sources})
kernelgate_unity(kernelgate_cli)
target_link_libraries(kernelgate_cli PUBLIC kg_render kg_import CLI11::CLI11)
# It only reads the command line and calls the modules.
kernelgate_release_optimisation(kernelgate_cli -O0)

# The linker keeps the first copy of each inline function, so the optimised modules come first.
add_executable(kernelgate)
target_link_libraries(kernelgate PRIVATE kg_render kernelgate_cli)

# The same modules for a worker inside Python. Python cannot load a library that needs the sanitizers' runtime.
if(NOT KERNELGATE_SANITIZE)
  add_library(kernelgateworker MODULE in_python/worker_library.cpp)
  target_link_libraries(kernelgateworker PRIVATE kg_worker)
  target_link_options(kernelgateworker PRIVATE "LINKER:--no-undefined" "LINKER:--strip-all"
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/in_python/exports.map")
  add_dependencies(kernelgate kernelgateworker)
endif()
