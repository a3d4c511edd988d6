#ifndef GOSPA_MODEL_API_H
#define GOSPA_MODEL_API_H

#include "../core/api.h"

#endif /* GOSPA_MODEL_API_H */
