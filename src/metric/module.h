/* ==== Distances =============================================================================== */
#include "api.h"

#include "refine.h"

#include "shape.h"

#include "program.h"

#include "shuffles.h"

#include "grid.h"

#include "steps.h"

#include "descent.h"

#include "hungarian.h"

#include "assignment.h"

#include "lines.h"

#include "basis.h"

#include "simplex.h"

#include "certify.h"

#include "exact.h"

#include "overlap.h"

#include "mapping.h"

#include "sharing.h"

#include "integer.h"

#include "pair.h"

#include "matrix.h"

#include "library.h"

#include "parts.h"

#include "explain.h"
