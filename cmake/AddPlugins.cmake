# kernelgate_add_plugins(<name> [SOURCES <file or folder>...] [BACKENDS <backend>...] [ARCHS <arch>...]
#                        [INCLUDES <folder>...] [DEFINES <macro>...] [FLAGS <flag>...] [CHECK <word>...])
#
# Adds a target that compiles the sources into plugins, in the folder <name>.d of the current binary folder,
# and a test of the same name that checks them. With no SOURCES, the current source folder is built as its
# kernelgate.toml says. The words after CHECK go to `kernelgate check`.
function(kernelgate_add_plugins name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;BACKENDS;ARCHS;INCLUDES;DEFINES;FLAGS;CHECK")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kernelgate_add_plugins does not take '${given_UNPARSED_ARGUMENTS}'; sources follow SOURCES.")
  endif()
  if(NOT given_SOURCES)
    set(given_SOURCES .)
  endif()
  list(TRANSFORM given_BACKENDS PREPEND "--plugin=")
  list(TRANSFORM given_ARCHS PREPEND "--arch=")
  list(TRANSFORM given_INCLUDES PREPEND "--include=")
  list(TRANSFORM given_DEFINES PREPEND "--define=")
  list(TRANSFORM given_FLAGS PREPEND "--flag=")
  set(words ${given_SOURCES} ${given_BACKENDS} ${given_ARCHS} ${given_INCLUDES} ${given_DEFINES} ${given_FLAGS})
  set(program "$<TARGET_FILE:kernelgate::kernelgate>")
  set(cache "KERNELGATE_CACHE=${CMAKE_BINARY_DIR}/kernelgate-cache")
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}.d")

  # It runs every time: kernelgate's own cache knows what has changed.
  add_custom_target(${name} ALL
    COMMAND "${CMAKE_COMMAND}" -E env "${cache}" "${program}" build ${words} --out "${out}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_dependencies(${name} kernelgate::kernelgate)
  add_test(NAME ${name} COMMAND "${program}" check ${words} --out "${out}/results" ${given_CHECK}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${cache}" LABELS kernelgate)
endfunction()
