/* Turns each fragment so that it lies well, and sets the fragments in rows. */
#include "layout.h"

#include "alloc.h"

#define FRAGMENT_GAP 1.9
#define MOST_POSED_BONDS 60

typedef struct Fragment {
    const int *atoms;
    int count;
} Fragment;

int gather_atoms(const Skeleton *skeleton, int start, int rigid_only, char *seen, int *atoms) {
    int count = 0;
    atoms[count++] = start;
    seen[start] = 1;
    for (int i = 0; i < count; i++)
        for (int k = skeleton->first[atoms[i]]; k < skeleton->first[atoms[i] + 1]; k++) {
            int other = neighbour_at(skeleton, k);
            if (!seen[other] && (!rigid_only || is_rigid(skeleton, skeleton->links[k]))) {
                seen[other] = 1;
                atoms[count++] = other;
            }
        }
    return count;
}

typedef struct Pose {
    Point rotation;
    int side;
} Pose;

static Point posed(Point point, Pose pose) {
    return turned(mirrored(point, pose.side), pose.rotation);
}

/* The root mean square distance to the guide's atoms, once the centres coincide. */
static double misfit(Fragment fragment, const Point *points, Pose pose, const Guide *guide) {
    Point sum = {0, 0};
    double squares = 0, count = 0;
    for (int i = 0; i < fragment.count; i++) {
        int partner = guide->partners[fragment.atoms[i]];
        if (partner < 0)
            continue;
        Point offset = minus(posed(points[fragment.atoms[i]], pose), guide->points[partner]);
        sum = plus(sum, offset);
        squares += dot(offset, offset);
        count++;
    }
    return count > 0 ? sqrt(fmax(squares - dot(sum, sum) / count, 0) / count) : 0;
}

/* Chemists draw molecules wide, with bonds upright or at 30 degrees to the line of text,
   carbonyl groups pointing up, and a five-membered ring to the right of its six-membered neighbour,
   as in indole and the steroids. The y axis points down. */
static double pose_cost(const Skeleton *skeleton, Fragment fragment, const Point *points, Pose pose,
                        const Guide *guide) {
    Box box = empty_box();
    double askew = 0, links = 1, hanging = 0, backward = 0;
    for (int i = 0; i < fragment.count; i++) {
        int atom = fragment.atoms[i];
        box = box_with(box, posed(points[atom], pose));
        for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++) {
            Point along = posed(towards(points[atom], points[neighbour_at(skeleton, k)]), pose);
            double sixfold = cos(6 * atan2(along.y, along.x));
            askew += 1.5 * sixfold - 0.7 * square(sixfold);
            int order = (int)skeleton->bonds[skeleton->links[k] / 2].kekule;
            links++;
            if (degree_of(skeleton, atom) == 1)
                hanging -= along.y * order;
            else if (skeleton->atoms[atom].ring_size == 5 &&
                     skeleton->bonds[skeleton->links[k] / 2].ring_size == 6)
                backward += along.x;
        }
    }
    Point size = minus(box.high, box.low);
    return askew / links + 2.5 * (size.y - size.x) / (size.x + size.y + 1) +
           0.05 * (hanging + backward) / links +
           (guide ? 4 * misfit(fragment, points, pose, guide) : 0);
}

/* Tries some bonds at each multiple of 30 degrees, either way up. */
static void pose_fragment(const Skeleton *skeleton, Fragment fragment, Point *points,
                          const Guide *guide) {
    Pose best = {{1, 0}, 1};
    double least = HUGE_VAL;
    for (int i = 1; i < fragment.count; i += 1 + fragment.count / MOST_POSED_BONDS) {
        int atom = fragment.atoms[i];
        Point along = towards(points[atom], points[neighbour_at(skeleton, skeleton->first[atom])]);
        for (int choice = 0; choice < 24; choice++) {
            Pose pose = {{0, 0}, choice < 12 ? 1 : -1};
            pose.rotation = turned(heading(choice * PI / 6), mirrored(along, -pose.side));
            double cost = pose_cost(skeleton, fragment, points, pose, guide);
            if (cost < least - 1e-9) {
                least = cost;
                best = pose;
            }
        }
    }
    for (int i = 0; i < fragment.count; i++)
        points[fragment.atoms[i]] = posed(points[fragment.atoms[i]], best);
}

static Box box_of(Fragment fragment, const Point *points) {
    Box box = empty_box();
    for (int i = 0; i < fragment.count; i++)
        box = box_with(box, points[fragment.atoms[i]]);
    return box;
}

static int by_falling_size(const void *a, const void *b) {
    const Fragment *first = a, *second = b;
    return first->count != second->count ? second->count - first->count
                                         : first->atoms[0] - second->atoms[0];
}

/* Each row is centred on its tallest fragment. */
static void set_in_rows(const Fragment *fragments, int count, Point *points, double row_width) {
    double top = 0;
    for (int start = 0, end; start < count; start = end) {
        double left = 0, height = 0;
        for (end = start; end < count && left < row_width; end++) {
            Box box = box_of(fragments[end], points);
            left += box.high.x - box.low.x + FRAGMENT_GAP;
            height = fmax(height, box.high.y - box.low.y);
        }
        left = 0;
        for (int f = start; f < end; f++) {
            Box box = box_of(fragments[f], points);
            Point shift = {left - box.low.x, top + (height - box.low.y - box.high.y) / 2};
            for (int i = 0; i < fragments[f].count; i++)
                points[fragments[f].atoms[i]] = plus(points[fragments[f].atoms[i]], shift);
            left += box.high.x - box.low.x + FRAGMENT_GAP;
        }
        top += height + FRAGMENT_GAP;
    }
}

Point *lay_out(const Skeleton *skeleton, const Guide *guide) {
    size_t count = (size_t)skeleton->atom_count;
    Point *points = allocate(count, sizeof(Point));
    Fragment *fragments = allocate(count, sizeof(Fragment));
    int *atoms = allocate(count, sizeof(int)), listed = 0, fragment_count = 0;
    char *seen = allocate(count, 1);
    for (int atom = 0; atom < skeleton->atom_count; atom++) {
        if (seen[atom])
            continue;
        Fragment fragment = {atoms + listed, gather_atoms(skeleton, atom, 0, seen, atoms + listed)};
        lay_out_fragment(skeleton, guide, fragment.atoms, fragment.count, points);
        pose_fragment(skeleton, fragment, points, guide);
        listed += fragment.count;
        fragments[fragment_count++] = fragment;
    }
    qsort(fragments, (size_t)fragment_count, sizeof(Fragment), by_falling_size);
    set_in_rows(fragments, fragment_count, points, 6 + 2 * sqrt((double)count));
    free(fragments);
    free(atoms);
    free(seen);
    return points;
}
