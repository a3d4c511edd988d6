#define GOSPA_MLG_IMPLEMENTATION
#define GOSPA_THREADS
#include "gospa_mlg.h"
