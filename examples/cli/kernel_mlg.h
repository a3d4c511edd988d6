/* What the sampled and the exact Laplacian kernels share. */
#ifndef KERNEL_MLG_H
#define KERNEL_MLG_H

#include "gospa_mlg.h"
#include "options.h"

/* The defaults, with whatever the user gave instead. */
gospa_mlg_options chosen_mlg_options(const Options *options);

#endif
