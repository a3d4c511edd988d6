/* An explanation as a picture. */
#ifndef PICTURE_H
#define PICTURE_H

#include "gospa.h"

#include <stdio.h>

/* Writes an SVG of the two molecules, whose graphs were explained under this metric, side by side.
   What the mapping pays for is marked, and the parts are beneath. A name may be null. */
void write_picture(FILE *file, const gospa_molecule *x, const gospa_molecule *y, const char *x_name,
                   const char *y_name, const gospa_explanation *explanation,
                   const gospa_metric *metric);

#endif
