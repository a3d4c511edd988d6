/* ==== Gaussian processes ====================================================================== */
#include "api.h"

#include "../core/dense.h"

#include "../core/cholesky.h"

#include "problem.h"

#include "evidence.h"

#include "probit.h"

#include "sites.h"

#include "tune.h"

#include "posterior.h"

#include "bare.h"

#include "bare_fit.h"

#include "bare_predict.h"

#include "bare_store.h"

#include "nystrom.h"

#include "links.h"

#include "sparse.h"

#include "sparse_fit.h"
