/* ==== The implementation of the Laplacian graph kernels ==== */

#include "cholesky.h"

#include "vectors.h"

#include "jacobi.h"

#include "input.h"

#include "part.h"

#include "levels.h"

#include "exact.h"

#include "anchors.h"

#include "object.h"

#include "embed.h"

#include "fit.h"

#include "query.h"

#include "store.h"
