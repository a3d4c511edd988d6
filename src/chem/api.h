#ifndef GOSPA_CHEM_API_H
#define GOSPA_CHEM_API_H

#include "../core/api.h"

#endif /* GOSPA_CHEM_API_H */
