# Decides whether the emulator is built, which KERNELGATE_WITH_EMU then says. If it is, the
# target kernelgate_llvm is LLVM's AMDGPU disassembler. That is linked statically, so the emulator runs where LLVM
# is not installed, and beside a program that brings another LLVM.

include(GpuOptions)

set(KERNELGATE_OLDEST_LLVM 20)  # The first that decodes gfx950.

# kernelgate_ask_llvm(<variable> <llvm-config> <word>...): the answer as a list, which is empty after a failure.
function(kernelgate_ask_llvm variable)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE answer RESULT_VARIABLE failed ERROR_QUIET
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(failed)
    set(answer "")
  endif()
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

function(kernelgate_llvm_libraries variable program)
  kernelgate_ask_llvm(files "${program}" --link-static --libfiles amdgpudisassembler amdgpudesc amdgpuinfo)
  set(${variable} "${files}" PARENT_SCOPE)
endfunction()

# Distributions ship llvm-config apart from the libraries, so to find it is not enough.
function(kernelgate_check_llvm will_do program)
  kernelgate_ask_llvm(version "${program}" --version)
  kernelgate_llvm_libraries(files "${program}")
  if(NOT files OR version VERSION_LESS KERNELGATE_OLDEST_LLVM)
    set(${will_do} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Sets `missing` to a reason, or else defines kernelgate_llvm and sets `summary`.
function(kernelgate_find_llvm)
  set(names "${KERNELGATE_LLVM_CONFIG}")
  if(NOT names)
    set(names llvm-config-22 llvm-config-21 llvm-config-20 llvm-config)
  endif()
  find_program(llvm_config NAMES ${names} VALIDATOR kernelgate_check_llvm NO_CACHE)
  set(needed "LLVM ${KERNELGATE_OLDEST_LLVM} or later with its static AMDGPU libraries")
  if(NOT llvm_config AND KERNELGATE_LLVM_CONFIG)
    kernelgate_give_up("${KERNELGATE_LLVM_CONFIG}, which KERNELGATE_LLVM_CONFIG names, is not of an ${needed}")
  elseif(NOT llvm_config)
    kernelgate_give_up("there is no ${needed}; run scripts/install-deps emu, or set KERNELGATE_LLVM_CONFIG")
  endif()

  kernelgate_ask_llvm(version "${llvm_config}" --version)
  kernelgate_ask_llvm(headers "${llvm_config}" --includedir)
  kernelgate_llvm_libraries(libraries "${llvm_config}")
  add_library(kernelgate_llvm INTERFACE)
  target_include_directories(kernelgate_llvm SYSTEM INTERFACE "${headers}")
  # Of the system libraries that llvm-config lists, a disassembler reaches only these.
  target_link_libraries(kernelgate_llvm INTERFACE ${libraries} kernelgate_z kernelgate_zstd ${CMAKE_DL_LIBS})
  set(missing "" PARENT_SCOPE)
  set(summary "LLVM ${version} in ${headers}" PARENT_SCOPE)
endfunction()

function(kernelgate_choose_emulator)
  kernelgate_wanted(wanted EMU KERNELGATE_LLVM_CONFIG)
  if(wanted STREQUAL "OFF")
    message(STATUS "Emulator: not built, since KERNELGATE_EMU is OFF")
    return()
  endif()

  if(KERNELGATE_ONLY_RUNNABLE AND wanted STREQUAL "AUTO")
    if(KERNELGATE_KERNELS)
      message(STATUS "Emulator: not built, since it and the bundled kernels for it take minutes to compile; "
                     "-DKERNELGATE_EMU=ON builds them")
      return()
    endif()
    kernelgate_find_rocm()
    if(missing)
      kernelgate_find_cuda()
    endif()
    if(missing)
      message(STATUS "Emulator: not built, since this machine has neither a HIP compiler nor nvcc; "
                     "-DKERNELGATE_EMU=ON builds it all the same")
      return()
    endif()
  endif()

  kernelgate_find_llvm()
  if(missing)
    if(wanted STREQUAL "ON")
      message(FATAL_ERROR "The emulator was asked for, but ${missing}.")
    endif()
    message(STATUS "Emulator: not built, since ${missing}")
    return()
  endif()
  message(STATUS "Emulator: ${summary}")
  set(KERNELGATE_WITH_EMU ON PARENT_SCOPE)
endfunction()

set(KERNELGATE_WITH_EMU OFF)
kernelgate_choose_emulator()
