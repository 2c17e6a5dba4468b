#pragma once

#include <kernelgate/coverage_services.h>

namespace kg::coverage {

/// For a front end to offer under the name KG_COVERAGE_SERVICES.
const kg_coverage_services& services();

}  // namespace kg::coverage
