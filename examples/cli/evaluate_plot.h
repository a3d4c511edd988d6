/* The report's figures: square SVG plots whose two axes share a range, so that the diagonal is
   agreement, and small structural formulas. */
#ifndef EVALUATE_PLOT_H
#define EVALUATE_PLOT_H

#include "gospa.h"

#include <stdio.h>

typedef struct Plot {
    FILE *file;
    double low, high;
} Plot;

/* The range is widened to round numbers. Styles are the page's: see evaluate_report.c. */
Plot begin_plot(FILE *file, double low, double high, const char *x_title, const char *y_title);
void end_plot(const Plot *plot, const char *caption);

/* The tip, a user's text, shows under the pointer. */
void plot_point(const Plot *plot, double x, double y, const char *style, const char *tip);
void plot_line(const Plot *plot, double from_x, double from_y, double to_x, double to_y,
               const char *style);

/* Nothing for a null molecule, or for one too large to make out. */
void put_thumbnail(FILE *file, const gospa_molecule *molecule);

#endif
