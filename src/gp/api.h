#ifndef GOSPA_GP_API_H
#define GOSPA_GP_API_H

#include "../core/api.h"

#endif /* GOSPA_GP_API_H */
