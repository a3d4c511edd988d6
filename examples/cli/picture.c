#include "picture.h"

#include "alloc.h"
#include "layout.h"
#include "output.h"
#include "structure.h"

#include <string.h>

#define MARGIN 44.0 /* around the atoms of a molecule, for labels and marks */
#define LEAST_WIDTH 720.0
#define NAME_HEIGHT 30.0
#define TABLE_HEIGHT 140.0
#define NAME_LETTER_WIDTH 9.0
#define MOST_ARCS 2 /* in one molecule */

/* The marks differ in outline and shape as well as in colour. */
#define SUBSTITUTED " fill=\"#ffd95e\""
#define UNMATCHED " fill=\"#fbd0d9\" stroke=\"#d4506c\" stroke-dasharray=\"3 2.3\""
#define MISMATCHED " stroke=\"#9bd3f5\" stroke-width=\"13\" stroke-linecap=\"round\""
#define ABSENT " fill=\"none\" stroke=\"#3d9bd6\" stroke-width=\"1.5\" stroke-dasharray=\"2 4\""

typedef struct Panel {
    Skeleton skeleton;
    const int *partners;
    Point *points;
    Box box; /* of the points, in bond lengths */
    double left, width;
} Panel;

static Panel make_panel(const gospa_molecule *molecule, const int *partners, const Panel *model) {
    Panel panel = {.skeleton = make_skeleton(molecule), .partners = partners};
    Guide guide = {partners, model ? model->points : NULL};
    panel.points = lay_out(&panel.skeleton, model ? &guide : NULL);
    if (panel.skeleton.atom_count > 0)
        panel.box = empty_box();
    for (int atom = 0; atom < panel.skeleton.atom_count; atom++)
        panel.box = box_with(panel.box, panel.points[atom]);
    panel.width = (panel.box.high.x - panel.box.low.x) * BOND_LENGTH + 2 * MARGIN;
    panel.width = fmax(panel.width, LEAST_WIDTH / 2);
    return panel;
}

/* Turns the points into the picture's units, centred in the panel. */
static void place_panel(Panel *panel, double left, double height) {
    Point middle = scaled(plus(panel->box.low, panel->box.high), 0.5);
    Point centre = {left + panel->width / 2, NAME_HEIGHT + height / 2};
    panel->left = left;
    for (int atom = 0; atom < panel->skeleton.atom_count; atom++)
        panel->points[atom] = plus(centre, scaled(minus(panel->points[atom], middle), BOND_LENGTH));
}

/* Shortens a name to fit, between two characters of UTF-8. */
static void put_name(FILE *file, const Panel *panel, const char *name) {
    size_t room = (size_t)(panel->width / NAME_LETTER_WIDTH) - 4, length = 0;
    for (; name[length] && (room > 0 || (name[length] & 0xc0) == 0x80); length++)
        room -= (name[length] & 0xc0) != 0x80;
    char *shown = copy_span(name, length);
    fprintf(file, "<text x=\"%.1f\" y=\"26\" text-anchor=\"middle\" font-size=\"14\">",
            panel->left + panel->width / 2);
    put_markup(file, shown);
    fprintf(file, "%s</text>\n", name[length] ? "&#8230;" : "");
    free(shown);
}

static void put_disc(FILE *file, Point centre, double radius, const char *style) {
    fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.0f\"%s/>\n", centre.x, centre.y, radius,
            style);
}

static void mark_atoms(FILE *file, const Panel *panel, const Panel *other) {
    for (int atom = 0; atom < panel->skeleton.atom_count; atom++) {
        int partner = panel->partners[atom];
        if (partner < 0)
            put_disc(file, panel->points[atom], 11, UNMATCHED);
        else if (panel->skeleton.atoms[atom].element != other->skeleton.atoms[partner].element)
            put_disc(file, panel->points[atom], 12, SUBSTITUTED);
    }
}

/* A mismatch as one of the two molecules has it. */
typedef struct SeenBond {
    int from, to;
    int is_there, is_absent; /* neither, if an end has no partner here */
} SeenBond;

static SeenBond seen_in(const gospa_mismatch *bond, int side) {
    int from = side ? bond->y_from : bond->x_from, to = side ? bond->y_to : bond->x_to;
    int has_ends = from >= 0 && to >= 0, is_there = (side ? bond->y_weight : bond->x_weight) != 0;
    return (SeenBond){from, to, has_ends && is_there, has_ends && !is_there};
}

/* It bows, so that it is not taken for a bond and does not run along one. */
static void put_dotted_arc(FILE *file, Point from, Point to) {
    Point along = towards(from, to), inset = scaled(along, 7);
    Point control = plus(from, turned(minus(to, from), (Point){0.5, along.x > 0 ? 0.25 : -0.25}));
    from = plus(from, inset);
    to = minus(to, inset);
    fprintf(file, "<path d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\"%s/>\n", from.x, from.y, control.x,
            control.y, to.x, to.y, ABSENT);
}

/* A bond that only the other molecule has is marked there. Here it is a dotted arc, unless there
   are so many that they would hide the structure. Returns whether any arc was drawn. */
static int mark_bonds(FILE *file, const Panel *panel, const gospa_explanation *explanation,
                      int side) {
    int absent = 0;
    for (size_t i = 0; i < explanation->mismatch_count; i++) {
        SeenBond bond = seen_in(&explanation->mismatches[i], side);
        absent += bond.is_absent;
        if (bond.is_there)
            put_line(file, panel->points[bond.from], panel->points[bond.to], MISMATCHED);
    }
    if (absent > MOST_ARCS)
        return 0;
    for (size_t i = 0; i < explanation->mismatch_count; i++) {
        SeenBond bond = seen_in(&explanation->mismatches[i], side);
        if (bond.is_absent)
            put_dotted_arc(file, panel->points[bond.from], panel->points[bond.to]);
    }
    return absent > 0;
}

static void put_caption(FILE *file, double x, double y, const char *anchor, const char *text) {
    fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, text);
}

/* The table's columns: four parts, and the distance. */
static double column_at(Point corner, int column) {
    return corner.x + 190 + 118 * column;
}

static void put_legend(FILE *file, Point corner) {
    static const char *const heads[][2] = {{"substituted", "node"},
                                           {"left only", "missed"},
                                           {"right only", "false"},
                                           {"bonds differ", "edge"},
                                           {"", "distance"}};
    for (int column = 0; column < 5; column++) {
        Point mark = {column_at(corner, column), corner.y + 20};
        if (column < 3)
            put_disc(file, mark, 9, column == 0 ? SUBSTITUTED : UNMATCHED);
        else if (column == 3)
            put_line(file, plus(mark, (Point){-11, 0}), plus(mark, (Point){11, 0}), MISMATCHED);
        put_caption(file, mark.x, mark.y + 26, "middle", heads[column][0]);
        fputs("<g fill=\"#666\">", file);
        put_caption(file, mark.x, mark.y + 42, "middle", heads[column][1]);
        fputs("</g>\n", file);
    }
}

static void put_parts(FILE *file, Point corner, int row, const char *name, const gospa_parts *parts,
                      double distance) {
    const double values[] = {parts->node_cost, parts->missed_cost, parts->false_cost,
                             parts->edge_cost, distance};
    double y = corner.y + 84 + 19 * row;
    put_caption(file, corner.x + 16, y, "start", name);
    for (int column = 0; column < 5; column++)
        fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\"%s>%.4g</text>\n",
                column_at(corner, column), y, column == 4 ? " font-weight=\"bold\"" : "",
                values[column] > 1e-9 * values[4] ? values[column] : 0);
}

static void put_table(FILE *file, Point corner, const gospa_explanation *explanation,
                      const gospa_metric *metric, int has_arcs) {
    put_line(file, plus(corner, (Point){16, 0}), plus(corner, (Point){LEAST_WIDTH - 16, 0}),
             " stroke=\"#ccc\"");
    put_legend(file, corner);
    put_parts(file, corner, 0, "mapping shown", &explanation->mapping_parts,
              explanation->mapping_distance);
    if (metric->solver != GOSPA_SOLVER_INTEGER)
        put_parts(file, corner, 1, "relaxed optimum", &explanation->parts,
                  explanation->interval.distance);
    fprintf(file,
            "<text x=\"%.1f\" y=\"%.1f\" font-size=\"11\" fill=\"#666\">The parts sum to "
            "distance^p. c = %g, p = %g, epsilon = %g.%s</text>\n",
            corner.x + 16, corner.y + TABLE_HEIGHT - 12, metric->c, metric->p, metric->epsilon,
            has_arcs ? " A dotted arc is a bond that only the other molecule has." : "");
}

void write_picture(FILE *file, const gospa_molecule *x, const gospa_molecule *y, const char *x_name,
                   const char *y_name, const gospa_explanation *explanation,
                   const gospa_metric *metric) {
    Panel panels[2];
    panels[0] = make_panel(x, explanation->x_to_y, NULL);
    panels[1] = make_panel(y, explanation->y_to_x, &panels[0]);
    double width = ceil(panels[0].width + panels[1].width);
    double height = ceil(BOND_LENGTH * fmax(panels[0].box.high.y - panels[0].box.low.y,
                                            panels[1].box.high.y - panels[1].box.low.y) +
                         2 * MARGIN);
    double whole_height = NAME_HEIGHT + height + TABLE_HEIGHT;
    int dotted = 0;
    place_panel(&panels[0], 0, height);
    place_panel(&panels[1], panels[0].width, height);
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
            "viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
            "font-size=\"13\" fill=\"#222\">\n<rect width=\"100%%\" height=\"100%%\" "
            "fill=\"#fff\"/>\n",
            width, whole_height, width, whole_height);
    for (int side = 0; side < 2; side++) {
        const char *name = side ? y_name : x_name;
        put_name(file, &panels[side], name ? name : "");
        dotted |= mark_bonds(file, &panels[side], explanation, side);
        mark_atoms(file, &panels[side], &panels[1 - side]);
        put_structure(file, &panels[side].skeleton, panels[side].points);
    }
    put_table(file, (Point){(width - LEAST_WIDTH) / 2, NAME_HEIGHT + height}, explanation, metric,
              dotted);
    fputs("</svg>\n", file);
    for (int side = 0; side < 2; side++) {
        free_skeleton(&panels[side].skeleton);
        free(panels[side].points);
    }
}
