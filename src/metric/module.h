/* ==== Distances =============================================================================== */
#include "api.h"

#include "refine.h"

#include "shape.h"

#include "program.h"
