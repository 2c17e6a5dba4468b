// The simulator has only the types of hipBLAS.
#pragma once

#include <kernelgate/port/blas_types.hpp>

KG_BLAS_TYPES(hipblas, HIPBLAS);
