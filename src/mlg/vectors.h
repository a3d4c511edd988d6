/* ---- The two inner loops, for each width of vector ---- */
#ifndef GOSPA_MLG_VECTORS_H
#define GOSPA_MLG_VECTORS_H

#include "../core/lanes.h"
#include "cholesky.h"

#define GOSPA_MLG_BLOCK 8          /* doubles in the widest vector */
#define GOSPA_MLG_ORTHOGONAL 1e-14 /* the cosine at which Jacobi's method leaves two rows alone */

#define GOSPA_LANES portable_f64
#include "vectors.inc"
#undef GOSPA_LANES

#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
#include "vectors.inc"
#undef GOSPA_LANES
#endif

#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
#include "vectors.inc"
#undef GOSPA_LANES
#endif

#endif /* GOSPA_MLG_VECTORS_H */
