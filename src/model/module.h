/* ==== Models ================================================================================== */
#include "api.h"

#include "skeleton.h"

#include "roles.h"

#include "logp.h"

#include "features.h"

#include "identity.h"

#include "index.h"

#include "set.h"

#include "measure.h"

#include "terms.h"

#include "gram.h"

#include "state.h"

#include "options.h"

#include "tuning.h"

#include "cross.h"

#include "full.h"

#include "similar.h"

#include "vicinity.h"

#include "landmarks.h"

#include "landmark_features.h"

#include "landmark_samples.h"

#include "landmark_tuning.h"

#include "landmark_fit.h"

#include "landmark_predict.h"

#include "landmark_store.h"

#include "engines.h"

#include "trust.h"

#include "fit.h"

#include "predict.h"

#include "suggest.h"

#include "store.h"
