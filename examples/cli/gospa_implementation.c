#define GOSPA_IMPLEMENTATION
#define GOSPA_THREADS
#include "gospa.h"
