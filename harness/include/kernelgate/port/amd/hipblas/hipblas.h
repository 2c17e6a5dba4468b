// Serves only where hipBLAS is not installed.
#pragma once

#include <kernelgate/port/blas_types.hpp>

KG_BLAS_TYPES(hipblas, HIPBLAS);
