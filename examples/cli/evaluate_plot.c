#include "evaluate_plot.h"

#include "layout.h"
#include "output.h"
#include "structure.h"

#include <math.h>
#include <stdlib.h>

#define LEFT 68
#define TOP 12
#define SIDE 360
#define MOST_STEPS 7

#define MOST_THUMBNAIL_ATOMS 100
#define THUMBNAIL_MARGIN 36.0 /* for labels, in the structure's units */
#define THUMBNAIL_SCALE 0.6
#define THUMBNAIL_WIDTH 260.0 /* at most, in pixels */
#define THUMBNAIL_HEIGHT 130.0

static double across(const Plot *plot, double x) {
    return LEFT + SIDE * (x - plot->low) / (plot->high - plot->low);
}

static double down(const Plot *plot, double y) {
    return TOP + SIDE * (plot->high - y) / (plot->high - plot->low);
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double span) {
    double least = span / MOST_STEPS, unit = pow(10, floor(log10(least)));
    return unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
}

void plot_line(const Plot *plot, double from_x, double from_y, double to_x, double to_y,
               const char *style) {
    fprintf(plot->file, "<path class='%s' d='M%.1f %.1fL%.1f %.1f'/>\n", style,
            across(plot, from_x), down(plot, from_y), across(plot, to_x), down(plot, to_y));
}

static void draw_tick(const Plot *plot, double value) {
    plot_line(plot, value, plot->low, value, plot->high, "grid");
    plot_line(plot, plot->low, value, plot->high, value, "grid");
    fprintf(plot->file, "<text x='%.1f' y='%d' text-anchor='middle'>%.8g</text>\n",
            across(plot, value), TOP + SIDE + 18, value);
    fprintf(plot->file, "<text x='%d' y='%.1f' text-anchor='end'>%.8g</text>\n", LEFT - 6,
            down(plot, value) + 4, value);
}

Plot begin_plot(FILE *file, double low, double high, const char *x_title, const char *y_title) {
    double step = round_step(high > low ? high - low : 1 + fabs(low));
    double first = floor(low / step), last = fmax(ceil(high / step), first + 1);
    Plot plot = {file, first * step, last * step};
    fprintf(file, "<figure><svg viewBox='0 0 %d %d' role='img' aria-label='%s against %s'>\n",
            LEFT + SIDE + 22, TOP + SIDE + 46, y_title, x_title);
    for (int i = 0; i <= last - first && i <= MOST_STEPS + 2; i++)
        draw_tick(&plot, (first + i) * step);
    plot_line(&plot, plot.low, plot.low, plot.high, plot.high, "ideal");
    fprintf(file, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n", LEFT + SIDE / 2,
            TOP + SIDE + 40, x_title);
    fprintf(file, "<text transform='translate(13 %d)rotate(-90)' text-anchor='middle'>%s</text>\n",
            TOP + SIDE / 2, y_title);
    return plot;
}

void plot_point(const Plot *plot, double x, double y, const char *style, const char *tip) {
    fprintf(plot->file, "<circle class='%s' cx='%.1f' cy='%.1f' r='3'><title>", style,
            across(plot, x), down(plot, y));
    put_markup(plot->file, tip);
    fputs("</title></circle>\n", plot->file);
}

void end_plot(const Plot *plot, const char *caption) {
    fprintf(plot->file, "</svg><figcaption>%s</figcaption></figure>\n", caption);
}

void put_thumbnail(FILE *file, const gospa_molecule *molecule) {
    int count = molecule ? gospa_molecule_graph(molecule).node_count : 0;
    if (count == 0 || count > MOST_THUMBNAIL_ATOMS)
        return;
    Skeleton skeleton = make_skeleton(molecule);
    Point *points = lay_out(&skeleton, NULL);
    Box box = empty_box();
    for (int atom = 0; atom < count; atom++) {
        points[atom] = scaled(points[atom], BOND_LENGTH);
        box = box_with(box, points[atom]);
    }
    Point corner = minus(box.low, (Point){THUMBNAIL_MARGIN, 0.6 * THUMBNAIL_MARGIN});
    Point size = minus(plus(box.high, box.low), scaled(corner, 2));
    double scale = fmin(THUMBNAIL_SCALE, fmin(THUMBNAIL_WIDTH / size.x, THUMBNAIL_HEIGHT / size.y));
    fprintf(file, "<svg width='%.0f' height='%.0f' viewBox='%.0f %.0f %.0f %.0f'>\n",
            scale * size.x, scale * size.y, corner.x, corner.y, size.x, size.y);
    put_structure(file, &skeleton, points);
    fputs("</svg>", file);
    free(points);
    free_skeleton(&skeleton);
}
