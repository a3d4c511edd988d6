#include "structure.h"

#include "alloc.h"

#define FONT_SIZE 15.0
#define LETTER_WIDTH (0.72 * FONT_SIZE) /* of a capital, near enough in any sans-serif font */
#define INDEX_WIDTH (0.4 * FONT_SIZE)
#define LINE_GAP 5.2 /* between the lines of a multiple bond */

typedef struct Formula {
    FILE *file;
    const Skeleton *skeleton;
    const Point *points;
    int *ring; /* room for tracing one */
} Formula;

void put_line(FILE *file, Point from, Point to, const char *attributes) {
    fprintf(file, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\"%s/>\n", from.x, from.y,
            to.x, to.y, attributes);
}

/* A carbon is a bare corner, unless it is alone, charged, a radical or the middle of an allene. */
static int has_label(const Skeleton *skeleton, int atom) {
    const gospa_atom *facts = &skeleton->atoms[atom];
    int valence = facts->hydrogens, doubles = 0;
    for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++) {
        gospa_bond_type type = skeleton->bonds[skeleton->links[k] / 2].kekule;
        valence += type <= GOSPA_BOND_TRIPLE ? (int)type : 0;
        doubles += type == GOSPA_BOND_DOUBLE;
    }
    return facts->element != 6 || facts->charge || degree_of(skeleton, atom) == 0 || valence < 4 ||
           doubles == 2;
}

static double symbol_width(int element) {
    return LETTER_WIDTH * (gospa_element_symbol(element)[1] ? 1.5 : 1);
}

/* How far from an atom a line in this direction must start, to clear its label. */
static double label_reach(const Formula *formula, int atom, Point along) {
    if (!has_label(formula->skeleton, atom))
        return 0;
    double half_width = symbol_width(formula->skeleton->atoms[atom].element) / 2 + 3;
    return 1 / hypot(along.x / half_width, along.y / (0.6 * FONT_SIZE));
}

/* The side of a double bond, 1 or -1, for its second line: inside its ring, or towards its
   neighbours. 0 centres the two lines, as in a carbonyl group. */
static int second_line_side(const Formula *formula, int index) {
    const Skeleton *skeleton = formula->skeleton;
    const gospa_bond *bond = &skeleton->bonds[index];
    Point from = formula->points[bond->from], along = towards(from, formula->points[bond->to]);
    double lean = 0;
    if (bond->ring_size) {
        int size = trace_ring(skeleton, index, bond->type == GOSPA_BOND_AROMATIC, formula->ring);
        for (int i = 0; i < size; i++)
            lean += cross(along, minus(formula->points[formula->ring[i]], from));
        return lean < 0 ? -1 : 1;
    }
    for (int end = 0; end < 2; end++) {
        int atom = end ? bond->to : bond->from, other = end ? bond->from : bond->to;
        if (degree_of(skeleton, atom) == 1 &&
            (degree_of(skeleton, other) != 2 || has_label(skeleton, other)))
            return 0;
        for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++)
            lean += cross(along, minus(formula->points[neighbour_at(skeleton, k)], from));
    }
    return lean < 0 ? -1 : 1;
}

/* One line of a bond, `offset` to the side. An inner line stops short of a corner. */
static void put_bond_line(const Formula *formula, const gospa_bond *bond, double offset,
                          int is_inner) {
    Point along = towards(formula->points[bond->from], formula->points[bond->to]), ends[2];
    for (int end = 0; end < 2; end++) {
        int atom = end ? bond->to : bond->from;
        double inset = label_reach(formula, atom, along);
        if (is_inner && degree_of(formula->skeleton, atom) > 1)
            inset = fmax(inset, 0.7 * LINE_GAP);
        else if (offset != 0 && inset == 0 && degree_of(formula->skeleton, atom) == 3)
            inset = -0.55 * fabs(offset); /* to meet the two other bonds */
        ends[end] =
            plus(formula->points[atom], turned((Point){end ? -inset : inset, offset}, along));
    }
    put_line(formula->file, ends[0], ends[1], "");
    for (int side = -1; bond->kekule == GOSPA_BOND_DATIVE && side <= 1; side += 2)
        put_line(formula->file, ends[1], plus(ends[1], turned((Point){-5, 2.5 * side}, along)), "");
}

static void put_bond(const Formula *formula, int index) {
    const gospa_bond *bond = &formula->skeleton->bonds[index];
    int lines = bond->kekule == GOSPA_BOND_QUADRUPLE ? 4
                : bond->kekule == GOSPA_BOND_DATIVE  ? 1
                                                     : (int)bond->kekule;
    int side = lines == 2 ? second_line_side(formula, index) : 0;
    for (int line = 0; line < lines; line++)
        put_bond_line(formula, bond,
                      side ? LINE_GAP * side * line : 0.85 * LINE_GAP * (line - (lines - 1) / 2.0),
                      side && line);
}

static const char *element_colour(int element) {
    switch (element) {
    case 7:
        return "#1f47c9";
    case 8:
        return "#cf1d1d";
    case 9:
    case 17:
        return "#17802b";
    case 15:
    case 16:
        return "#946200";
    case 35:
    case 53:
        return "#7d2a8c";
    default:
        return "#222";
    }
}

/* Where the hydrogens go: right or left of the symbol if there is room, or else above or below. */
static Point hydrogen_side(const Formula *formula, int atom) {
    static const Point sides[] = {{1, 0}, {-1, 0}, {0, -1}, {0, 1}};
    const Skeleton *skeleton = formula->skeleton;
    int element = skeleton->atoms[atom].element, best = 0;
    double least = HUGE_VAL;
    if (degree_of(skeleton, atom) == 0) /* H2O and HCl, but NH3 */
        return sides[element == 8 || element == 9 || element == 16 || element == 17 ||
                     element == 35 || element == 53];
    for (int side = 0; side < 4; side++) {
        double nearest = -1;
        for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++)
            nearest = fmax(nearest,
                           dot(sides[side], towards(formula->points[atom],
                                                    formula->points[neighbour_at(skeleton, k)])));
        nearest = fmax(nearest, 0) + 0.01 * side + (side < 2 ? 0 : 0.4);
        if (nearest < least) {
            least = nearest;
            best = side;
        }
    }
    return sides[best];
}

/* Each part of a label is placed by itself, since renderers differ over subscripts. */
static void put_glyphs(FILE *file, Point centre, const char *text) {
    fprintf(file, "<text x=\"%.1f\" y=\"%.1f\">%s</text>", centre.x, centre.y + 0.36 * FONT_SIZE,
            text);
}

static void put_index(FILE *file, Point start, int number, const char *sign) {
    fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%.1f\" text-anchor=\"start\">", start.x,
            start.y, 0.72 * FONT_SIZE);
    if (number > 1)
        fprintf(file, "%d", number);
    fprintf(file, "%s</text>", sign);
}

static void put_label(const Formula *formula, int index) {
    const gospa_atom *atom = &formula->skeleton->atoms[index];
    Point centre = formula->points[index];
    double half = symbol_width(atom->element) / 2, right = centre.x + half;
    fprintf(formula->file, "<g fill=\"%s\">", element_colour(atom->element));
    put_glyphs(formula->file, centre, gospa_element_symbol(atom->element));
    if (atom->hydrogens > 0) {
        Point side = hydrogen_side(formula, index);
        double reach = half + LETTER_WIDTH / 2 + (side.x < 0 && atom->hydrogens > 1) * INDEX_WIDTH;
        Point at = plus(centre, (Point){side.x * reach, side.y * 0.88 * FONT_SIZE});
        put_glyphs(formula->file, at, "H");
        if (atom->hydrogens > 1)
            put_index(formula->file, plus(at, (Point){LETTER_WIDTH / 2, 0.58 * FONT_SIZE}),
                      atom->hydrogens, "");
        right += side.x > 0 ? LETTER_WIDTH : 0;
    }
    if (atom->charge)
        put_index(formula->file, (Point){right, centre.y - 0.15 * FONT_SIZE}, abs(atom->charge),
                  atom->charge > 0 ? "+" : "&#8722;");
    fputs("</g>\n", formula->file);
}

void put_structure(FILE *file, const Skeleton *skeleton, const Point *points) {
    Formula formula = {file, skeleton, points, allocate((size_t)skeleton->atom_count, sizeof(int))};
    fputs("<g stroke=\"#222\" stroke-width=\"1.5\" stroke-linecap=\"round\">\n", file);
    for (int bond = 0; bond < skeleton->bond_count; bond++)
        put_bond(&formula, bond);
    fprintf(file, "</g>\n<g font-size=\"%.0f\" text-anchor=\"middle\">\n", FONT_SIZE);
    for (int atom = 0; atom < skeleton->atom_count; atom++)
        if (has_label(skeleton, atom))
            put_label(&formula, atom);
    fputs("</g>\n", file);
    free(formula.ring);
}
