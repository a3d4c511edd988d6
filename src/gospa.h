/* gospa.h: the graph GOSPA distance between graphs or molecules, and predictions from it. */
#ifndef GOSPA_H
#define GOSPA_H

#include "core/api.h"

#include "metric/api.h"

#include "chem/api.h"

#include "gp/api.h"

#include "model/api.h"

#include "core/file_api.h"

#endif /* GOSPA_H */

#if defined(GOSPA_IMPLEMENTATION) && !defined(GOSPA_IMPLEMENTED)
#define GOSPA_IMPLEMENTED

#include "core/base.h"

#include "core/call.h"

#include "core/jobs.h"

#include "core/lanes.h"

#include "core/sort.h"

#include "core/random.h"

#include "core/graph.h"

#include "core/container.h"

#include "core/file.h"

#include "metric/module.h"

#include "chem/module.h"

#include "gp/module.h"

#include "model/module.h"

#endif /* GOSPA_IMPLEMENTATION */
