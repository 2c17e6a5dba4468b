// The simulator has only the types of cuBLAS.
#pragma once

#include <kernelgate/port/blas_types.hpp>

KG_BLAS_TYPES(cublas, CUBLAS);
