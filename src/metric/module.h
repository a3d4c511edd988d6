/* ==== Distances =============================================================================== */
#include "api.h"

#include "refine.h"

#include "shape.h"

#include "program.h"

#include "shuffles.h"

#include "grid.h"

#include "steps.h"

#include "descent.h"

#include "pair.h"

#include "matrix.h"

#include "library.h"
