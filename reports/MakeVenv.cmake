# Usage: cmake -DVENV=FOLDER -P MakeVenv.cmake
# It never fails the build: checking and timing need no Python, and many GPU machines have no network.
# Without the stamp file, the next build tries again.

macro(attempt what)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE code OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT code EQUAL 0)
    file(WRITE "${VENV}.log" "${code}\n${log}")
    message(NOTICE "Built without the report's virtual environment: ${what} (see ${VENV}.log). "
                   "'kernelgate report' will use any python3 on PATH that has matplotlib and jinja2. "
                   "-DKERNELGATE_REPORT_VENV=OFF stops these attempts.")
    return()
  endif()
endmacro()

if(NOT EXISTS "${VENV}/bin/pip")
  attempt("python3 or its venv module is missing" python3 -m venv "${VENV}")
endif()
attempt("pip could not install the packages; it may have no index to reach"
        "${VENV}/bin/python" -m pip install --disable-pip-version-check --no-compile --no-input --retries 1
        --editable "${CMAKE_CURRENT_LIST_DIR}")
file(TOUCH "${VENV}/report.installed")
