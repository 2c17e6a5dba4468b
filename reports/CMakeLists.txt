# `kernelgate report` runs the package from share/kernelgate/reports, so the two never differ in version.
# The virtual environment supplies the libraries.

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/kernelgate")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/kernelgate/reports" SYMBOLIC)
install(DIRECTORY kernelgate_report DESTINATION share/kernelgate/reports PATTERN __pycache__ EXCLUDE)
install(FILES pyproject.toml DESTINATION share/kernelgate/reports)

option(KERNELGATE_REPORT_VENV "Install the report's Python package in build/venv" ${PROJECT_IS_TOP_LEVEL})
if(KERNELGATE_REPORT_VENV)
  set(venv "${PROJECT_BINARY_DIR}/venv")
  add_custom_command(
    OUTPUT "${venv}/report.installed"
    COMMAND "${CMAKE_COMMAND}" "-DVENV=${venv}" -P "${CMAKE_CURRENT_SOURCE_DIR}/MakeVenv.cmake"
    DEPENDS pyproject.toml MakeVenv.cmake
    COMMENT "Installing the report's Python package in ${venv}"
    VERBATIM)
  add_custom_target(kernelgate_report_venv ALL DEPENDS "${venv}/report.installed")
endif()
