/* isnan and isfinite for doubles. MinGW's macros warn under -Wconversion wherever they are used. */
#ifndef REALS_H
#define REALS_H

#include <math.h>

static inline int is_nan(double value) {
    return value != value;
}

static inline int is_finite(double value) {
    return fabs(value) < HUGE_VAL;
}

#endif
