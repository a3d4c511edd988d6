/* ==== Gaussian processes ====================================================================== */
#include "api.h"

#include "problem.h"
