# What both the harness and the plugins use.
add_subdirectory(binary)
add_subdirectory(dwarf)
