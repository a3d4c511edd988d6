/* One fragment, as a tree of rigid pieces. It starts with every chain a zig-zag. Simulated
   annealing then flips branches, swaps substituents and, as a last resort, bends and stretches
   bonds. A bond that the tree leaves out closes a macrocycle, and pulls its two ends together. */
#include "layout.h"

#include "alloc.h"

#include <string.h>

#define PAIR_WORK 1.5e8 /* moves times pairs of atoms */
#define CLEARANCE 1.25  /* nearer atoms of different pieces start to pay */

typedef struct Piece {
    int start, count; /* in the tree's list of atoms */
    int entry;        /* the link from its parent; -1 at the root */
    int parent;
    int weight; /* the atoms of its branch */
    int side;   /* -1 if it is mirrored as it now lies */
    Point rotation;
} Piece;

/* What the annealing may change about a link that is not rigid. */
typedef struct Joint {
    double angle; /* in the frame of its piece */
    double bend, stretch;
    int flip; /* -1 mirrors the branch that it leads to */
} Joint;

typedef struct Tree {
    const Skeleton *skeleton;
    const Guide *guide;
    int *atoms, count; /* piece by piece, parents first */
    Piece *pieces;
    int piece_count, *piece_of;
    int *links, link_count; /* those that are not rigid */
    int closures;
    Joint *joints;
    Point *local, *points;
    double grip; /* the weight of a closure's gap */
    uint64_t random;
} Tree;

static int is_tree_link(const Tree *tree, int link) {
    return tree->pieces[tree->piece_of[tree->skeleton->ends[link]]].entry == link;
}

static int is_closure(const Tree *tree, int link) {
    return !is_tree_link(tree, link) && !is_tree_link(tree, link ^ 1);
}

static void add_piece(Tree *tree, int atom, int entry, int parent, char *seen) {
    Piece piece = {.start = tree->count, .entry = entry, .parent = parent, .side = 1};
    piece.weight = piece.count =
        gather_atoms(tree->skeleton, atom, 1, seen, tree->atoms + tree->count);
    for (int i = 0; i < piece.count; i++)
        tree->piece_of[tree->atoms[tree->count++]] = tree->piece_count;
    tree->pieces[tree->piece_count++] = piece;
}

static void grow_tree(Tree *tree, int root) {
    const Skeleton *skeleton = tree->skeleton;
    char *seen = allocate((size_t)skeleton->atom_count, 1);
    add_piece(tree, root, -1, -1, seen);
    for (int i = 0; i < tree->count; i++)
        for (int k = skeleton->first[tree->atoms[i]]; k < skeleton->first[tree->atoms[i] + 1];
             k++) {
            int link = skeleton->links[k];
            if (is_rigid(skeleton, link))
                continue;
            tree->links[tree->link_count++] = link;
            if (!seen[skeleton->ends[link]])
                add_piece(tree, skeleton->ends[link], link, tree->piece_of[tree->atoms[i]], seen);
            tree->closures += link % 2 && is_closure(tree, link);
        }
    for (int p = tree->piece_count - 1; p > 0; p--)
        tree->pieces[tree->pieces[p].parent].weight += tree->pieces[p].weight;
    free(seen);
}

/* The atoms that lie beyond a link. A ring has no beyond, and outweighs any branch. */
static int weight_of(const Tree *tree, int link) {
    const int *ends = tree->skeleton->ends;
    if (tree->skeleton->bonds[link / 2].ring_size || is_closure(tree, link))
        return tree->count;
    if (is_tree_link(tree, link))
        return tree->pieces[tree->piece_of[ends[link]]].weight;
    return tree->count - tree->pieces[tree->piece_of[ends[link ^ 1]]].weight;
}

/* The angle of the bond that is `rank`th by weight, at an atom outside the small rings. */
static double chain_angle(const Skeleton *skeleton, int atom, int rank) {
    static const double zig_zag[] = {0, 120, 205, 275}, crosswise[] = {0, 180, 90, 270};
    int degree = degree_of(skeleton, atom), pi_bonds = 0, leaves = 0;
    for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++) {
        gospa_bond_type type = skeleton->bonds[skeleton->links[k] / 2].kekule;
        pi_bonds += type == GOSPA_BOND_TRIPLE ? 2 : type == GOSPA_BOND_DOUBLE;
        leaves += degree_of(skeleton, neighbour_at(skeleton, k)) == 1;
    }
    if (degree == 4)
        return (leaves == 2 && !pi_bonds ? zig_zag : crosswise)[rank] * PI / 180;
    return 2 * PI * rank / (degree == 2 && pi_bonds < 2 ? 3 : degree);
}

static void shape_pieces(Tree *tree) {
    const Skeleton *skeleton = tree->skeleton;
    double *angles = allocate(2 * (size_t)skeleton->bond_count, sizeof(double));
    for (const Piece *piece = tree->pieces; piece < tree->pieces + tree->piece_count; piece++) {
        int atom = tree->atoms[piece->start];
        if (piece->count > 1) {
            lay_out_rings(skeleton, tree->atoms + piece->start, piece->count, tree->local, angles);
            continue;
        }
        for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++) {
            int rank = 0, weight = weight_of(tree, skeleton->links[k]);
            for (int l = skeleton->first[atom]; l < skeleton->first[atom + 1]; l++)
                rank += weight_of(tree, skeleton->links[l]) + (l < k) > weight;
            angles[skeleton->links[k]] = chain_angle(skeleton, atom, rank);
        }
    }
    for (int i = 0; i < tree->link_count; i++)
        tree->joints[tree->links[i]] = (Joint){angles[tree->links[i]], 0, 0, 1};
    free(angles);
}

static Point local_direction(const Tree *tree, int link) {
    return heading(tree->joints[link].angle + tree->joints[link].bend);
}

/* The side of a link, 1 or -1, that the heaviest other bond of its near atom lies on. */
static int heavy_side(const Tree *tree, int link) {
    const Skeleton *skeleton = tree->skeleton;
    int atom = skeleton->ends[link ^ 1], most = 0, side = 1;
    for (int k = skeleton->first[atom]; k < skeleton->first[atom + 1]; k++) {
        int other = skeleton->links[k];
        if (other == link || is_rigid(skeleton, other) || weight_of(tree, other) <= most)
            continue;
        most = weight_of(tree, other);
        side = sin(tree->joints[other].angle - tree->joints[link].angle) < 0 ? -1 : 1;
    }
    return side;
}

/* Where a link's far atom belongs, given how its near piece lies. */
static Point tip_of(const Tree *tree, int link) {
    int atom = tree->skeleton->ends[link ^ 1];
    const Piece *piece = &tree->pieces[tree->piece_of[atom]];
    Point direction = turned(mirrored(local_direction(tree, link), piece->side), piece->rotation);
    return plus(tree->points[atom], scaled(direction, 1 + tree->joints[link].stretch));
}

static void place_pieces(Tree *tree) {
    for (Piece *piece = tree->pieces; piece < tree->pieces + tree->piece_count; piece++) {
        Point anchor = {0, 0}, origin = tree->local[tree->atoms[piece->start]];
        piece->rotation = (Point){1, 0};
        if (piece->entry >= 0) {
            anchor = tip_of(tree, piece->entry);
            piece->side = tree->pieces[piece->parent].side * tree->joints[piece->entry].flip;
            piece->rotation =
                turned(towards(anchor, tree->points[tree->skeleton->ends[piece->entry ^ 1]]),
                       mirrored(local_direction(tree, piece->entry ^ 1), -piece->side));
        }
        for (int i = piece->start; i < piece->start + piece->count; i++) {
            Point offset = mirrored(minus(tree->local[tree->atoms[i]], origin), piece->side);
            tree->points[tree->atoms[i]] = plus(anchor, turned(offset, piece->rotation));
        }
    }
}

/* Overlaps cost much. A slight repulsion at any distance stretches chains out, and partners of a
   guide's atoms like to be as far apart as those. */
static double pair_cost(const Tree *tree, int a, int b) {
    const Guide *guide = tree->guide;
    double gap = squared_distance(tree->points[a], tree->points[b]), cost = 1 / (gap + 0.1);
    if (gap < square(CLEARANCE))
        cost += 25 * square(CLEARANCE - sqrt(gap));
    if (guide && guide->partners[a] >= 0 && guide->partners[b] >= 0) {
        double model =
            squared_distance(guide->points[guide->partners[a]], guide->points[guide->partners[b]]);
        if (model < 20)
            cost += 0.1 * fmin(fabs(gap - model) / 3, 1);
    }
    return cost;
}

static double total_cost(Tree *tree) {
    const int *ends = tree->skeleton->ends;
    double cost = 0;
    place_pieces(tree);
    for (int i = 0; i < tree->count; i++)
        for (int j = tree->pieces[tree->piece_of[tree->atoms[i]]].start - 1; j >= 0; j--)
            cost += pair_cost(tree, tree->atoms[i], tree->atoms[j]);
    for (int i = 0; i < tree->link_count; i++) {
        int link = tree->links[i];
        cost += 12 * square(tree->joints[link].bend) + 6 * tree->joints[link].stretch;
        if (link % 2 && tree->piece_of[ends[link]] != tree->piece_of[ends[link ^ 1]])
            cost -= pair_cost(tree, ends[link], ends[link ^ 1]); /* bonded atoms do not overlap */
        if (tree->closures && is_closure(tree, link)) {
            double gap = squared_distance(tip_of(tree, link), tree->points[ends[link]]);
            cost += tree->grip * (sqrt(1 + gap) - 1);
        }
    }
    return cost;
}

/* Mirrors one piece, and leaves its branches as they lay. */
static void flip_piece(Tree *tree, int entry) {
    int flipped = tree->piece_of[tree->skeleton->ends[entry]];
    tree->joints[entry].flip *= -1;
    for (int p = flipped + 1; p < tree->piece_count; p++)
        if (tree->pieces[p].parent == flipped)
            tree->joints[tree->pieces[p].entry].flip *= -1;
}

static void swap_with_sibling(Tree *tree, int link) {
    const Skeleton *skeleton = tree->skeleton;
    int atom = skeleton->ends[link ^ 1];
    int other =
        skeleton
            ->links[skeleton->first[atom] + draw_below(&tree->random, degree_of(skeleton, atom))];
    double angle = tree->joints[link].angle;
    if (!is_rigid(skeleton, other)) {
        tree->joints[link].angle = tree->joints[other].angle;
        tree->joints[other].angle = angle;
    }
}

/* One to three changes at once, since a macrocycle stays closed only if two atoms turn over. */
static void rearrange(Tree *tree) {
    for (int changes = 1 + draw_below(&tree->random, 3); changes > 0; changes--) {
        int link = tree->links[draw_below(&tree->random, tree->link_count)];
        if (!is_tree_link(tree, link))
            swap_with_sibling(tree, link ^ draw_below(&tree->random, 2));
        else if (draw_below(&tree->random, 2))
            tree->joints[link].flip *= -1;
        else
            flip_piece(tree, link);
    }
}

static void deform(Tree *tree, int link, double amount) {
    if (is_tree_link(tree, link) && draw_below(&tree->random, 4) == 0)
        tree->joints[link].stretch = fmax(0, tree->joints[link].stretch + amount);
    else
        tree->joints[link].bend += amount;
}

/* Whether a bond may be deformed: it is in a macrocycle, or some atom is crowded. Otherwise the
   slight repulsion would bend every angle a little. */
static int is_crowded(const Tree *tree) {
    for (int i = 0; i < tree->count; i++)
        for (int j = tree->pieces[tree->piece_of[tree->atoms[i]]].start - 1; j >= 0; j--)
            if (squared_distance(tree->points[tree->atoms[i]], tree->points[tree->atoms[j]]) < 0.6)
                return 1;
    return 0;
}

static void copy_joints(const Tree *tree, Joint *to, const Joint *from) {
    for (int i = 0; i < tree->link_count; i++)
        to[tree->links[i]] = from[tree->links[i]];
}

/* Cools from `heat` to nothing. With a `step` it deforms by that much; without, it rearranges.
   Leaves the best state that it met, and returns its cost. */
static double anneal(Tree *tree, int moves, double heat, double step) {
    size_t links = 2 * (size_t)tree->skeleton->bond_count;
    Joint *before = allocate(2 * links, sizeof(Joint)), *best = before + links;
    double cost = total_cost(tree), least = cost;
    copy_joints(tree, before, tree->joints);
    copy_joints(tree, best, tree->joints);
    for (int move = 0; move < moves; move++) {
        int link = tree->links[draw_below(&tree->random, tree->link_count)];
        if (step == 0)
            rearrange(tree);
        else if (step > 0.1 || weight_of(tree, link) == tree->count)
            deform(tree, link, draw_below(&tree->random, 2) ? step : -step);
        else
            continue;
        double tried = total_cost(tree), warmth = heat * square(1 - (double)move / moves);
        if (tried > cost - warmth * log(1 - draw_fraction(&tree->random))) {
            copy_joints(tree, tree->joints, before);
            continue;
        }
        cost = tried;
        copy_joints(tree, before, tree->joints);
        if (cost < least - 1e-9) {
            least = cost;
            copy_joints(tree, best, tree->joints);
        }
    }
    copy_joints(tree, tree->joints, best);
    free(before);
    return total_cost(tree);
}

/* Some macrocycles close only with angles above 120 degrees, as porphyrin does. */
static void widen_macrocycles(Tree *tree, double angle) {
    for (int i = 0; i < tree->link_count; i++) {
        int link = tree->links[i];
        if (tree->skeleton->bonds[link / 2].ring_size && tree->joints[link].angle > 0 &&
            tree->pieces[tree->piece_of[tree->skeleton->ends[link ^ 1]]].count == 1)
            tree->joints[link].bend = angle;
    }
}

/* One search from the zig-zag state. Returns the cost. */
static double settle(Tree *tree, int moves) {
    tree->grip = 4;
    anneal(tree, moves, tree->closures ? 3 : 0.5, 0);
    double cost = anneal(tree, moves / 4, 0, 0);
    for (int round = 0; round < 2 && is_crowded(tree); round++) {
        anneal(tree, moves / 4, 0, PI / 12);
        cost = anneal(tree, moves / 8, 0, 0);
    }
    for (int round = 0; round < 4 && tree->closures; round++) {
        tree->grip *= 2;
        cost = anneal(tree, moves / 8, 0, 0.04 / (1 + round));
    }
    return cost;
}

static void search(Tree *tree) {
    size_t links = 2 * (size_t)tree->skeleton->bond_count;
    Joint *start = allocate(2 * links, sizeof(Joint)), *best = start + links;
    double affordable = PAIR_WORK / square(tree->count), least = HUGE_VAL;
    int moves = (int)fmin((tree->closures ? 120.0 : 30.0) * tree->link_count, affordable);
    int rounds = (int)fmin(tree->closures ? 12 : 2, affordable / fmax(moves, 1));
    for (int p = 1; p < tree->piece_count; p++) {
        int link = tree->pieces[p].entry;
        tree->joints[link].flip = heavy_side(tree, link) * heavy_side(tree, link ^ 1);
    }
    copy_joints(tree, start, tree->joints);
    for (int round = 0; round == 0 || round < rounds; round++) {
        copy_joints(tree, tree->joints, start);
        widen_macrocycles(tree, round % 3 == 2 ? PI / 30 : 0);
        double cost = settle(tree, moves);
        if (cost < least) {
            least = cost;
            copy_joints(tree, best, tree->joints);
        }
    }
    copy_joints(tree, tree->joints, best);
    place_pieces(tree);
    free(start);
}

void lay_out_fragment(const Skeleton *skeleton, const Guide *guide, const int *atoms, int count,
                      Point *points) {
    size_t all_atoms = (size_t)skeleton->atom_count, all_links = 2 * (size_t)skeleton->bond_count;
    Tree tree = {.skeleton = skeleton,
                 .guide = guide,
                 .atoms = allocate((size_t)count, sizeof(int)),
                 .pieces = allocate((size_t)count, sizeof(Piece)),
                 .piece_of = allocate(all_atoms, sizeof(int)),
                 .links = allocate(all_links, sizeof(int)),
                 .joints = allocate(all_links, sizeof(Joint)),
                 .local = allocate(all_atoms, sizeof(Point)),
                 .points = points};
    grow_tree(&tree, atoms[count / 2]);
    shape_pieces(&tree);
    search(&tree);
    free(tree.atoms);
    free(tree.pieces);
    free(tree.piece_of);
    free(tree.links);
    free(tree.joints);
    free(tree.local);
}
