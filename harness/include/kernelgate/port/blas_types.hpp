// The names that cuBLAS and hipBLAS have for their handle and statuses, for files that include the library
// only to report its errors. There are no functions, so a call does not compile.
#pragma once

#define KG_BLAS_TYPES(lower, UPPER)                                                                  \
  using lower##Handle_t = struct lower##Context*;                                                    \
  enum lower##Status_t{                                                                              \
      UPPER##_STATUS_SUCCESS,          UPPER##_STATUS_NOT_INITIALIZED, UPPER##_STATUS_ALLOC_FAILED,  \
      UPPER##_STATUS_INVALID_VALUE,    UPPER##_STATUS_ARCH_MISMATCH,   UPPER##_STATUS_MAPPING_ERROR, \
      UPPER##_STATUS_EXECUTION_FAILED, UPPER##_STATUS_INTERNAL_ERROR,  UPPER##_STATUS_NOT_SUPPORTED, \
      UPPER##_STATUS_LICENSE_ERROR,    UPPER##_STATUS_UNKNOWN};                                      \
  enum lower##Operation_t { UPPER##_OP_N, UPPER##_OP_T, UPPER##_OP_C }
