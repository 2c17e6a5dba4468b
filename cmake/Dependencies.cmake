# Libraries that the host needs. scripts/install-deps names their Debian and Ubuntu packages.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)

# kernelgate_header_library(<name> <header> <package>): kernelgate_<name>, for a library used as headers
# alone. CMAKE_INCLUDE_PATH names a folder of such headers where the system has none.
function(kernelgate_header_library name header package)
  string(TOUPPER "KERNELGATE_${name}_INCLUDE_DIR" folder)
  find_path(${folder} ${header})
  if(NOT ${folder})
    message(FATAL_ERROR "${header} was not found: install ${package}, or set ${folder}.")
  endif()
  add_library(kernelgate_${name} INTERFACE)
  target_include_directories(kernelgate_${name} SYSTEM INTERFACE "${${folder}}")
endfunction()

kernelgate_header_library(fccp libfccp/csv.h libfccp-dev)
kernelgate_header_library(msgpack msgpack.hpp libmsgpack-cxx-dev)
kernelgate_header_library(toml toml++/toml.h libtomlplusplus-dev)
kernelgate_header_library(xxhash xxhash.h libxxhash-dev)

# kernelgate_linked_library(<name> <header> <package>): the same, for a library that is also linked. The name
# of its run-time file is tried too, so the header alone is enough where the system has that file.
function(kernelgate_linked_library name header package)
  kernelgate_header_library(${name} ${header} ${package})
  string(TOUPPER "KERNELGATE_${name}_LIBRARY" file)
  find_library(${file} NAMES ${name} lib${name}.so.1)
  if(NOT ${file})
    message(FATAL_ERROR "lib${name} was not found: install ${package}, or set ${file}.")
  endif()
  target_link_libraries(kernelgate_${name} INTERFACE "${${file}}")
endfunction()

kernelgate_linked_library(elf gelf.h libelf-dev)
kernelgate_linked_library(lz4 lz4.h liblz4-dev)
kernelgate_linked_library(z zlib.h zlib1g-dev)
kernelgate_linked_library(zstd zstd.h libzstd-dev)
