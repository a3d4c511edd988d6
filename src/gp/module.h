/* ==== Gaussian processes ====================================================================== */
#include "api.h"

#include "../core/cholesky.h"

#include "problem.h"
