# `kernelgate exec` puts share/kernelgate/python on its command's PYTHONPATH, so the package that a program gets is
# always of the emulator's own release.

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/kernelgate")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/kernelgate/python" SYMBOLIC)
install(DIRECTORY kernelgate DESTINATION share/kernelgate/python PATTERN __pycache__ EXCLUDE)
install(FILES sitecustomize.py kernelgate_worker.py DESTINATION share/kernelgate/python)
