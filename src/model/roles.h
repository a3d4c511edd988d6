/* ---- The part that each atom plays: a coarse type, which unlike groups can share ---- */
#ifndef GOSPA_MODEL_ROLES_H
#define GOSPA_MODEL_ROLES_H

#include "skeleton.h"

typedef enum gospa_role {
    GOSPA_SATURATED_CARBON,
    GOSPA_AROMATIC_CARBON,
    GOSPA_UNSATURATED_CARBON,
    GOSPA_HALOGEN,
    GOSPA_ACID,
    GOSPA_HYDROXYL,
    GOSPA_OXO,
    GOSPA_ETHER,
    GOSPA_BASE,
    GOSPA_DONOR_NITROGEN,
    GOSPA_ACCEPTOR_NITROGEN,
    GOSPA_PLANAR_NITROGEN,
    GOSPA_AMIDE_NH,
    GOSPA_AMIDE_NITROGEN,
    GOSPA_OTHER_ATOM
} gospa_role;

typedef int gospa_atom_test(const gospa_skeleton *skeleton, int atom);

GOSPA_PRIVATE int gospa_count_neighbours(const gospa_skeleton *skeleton, int atom,
                                         gospa_atom_test *test) {
    int count = 0;
    for (int at = skeleton->bonds.start[atom]; at < skeleton->bonds.start[atom + 1]; at++)
        count += test(skeleton, skeleton->bonds.column[at]);
    return count;
}

GOSPA_PRIVATE int gospa_is_unsaturated(const gospa_skeleton *skeleton, int atom) {
    for (int at = skeleton->bonds.start[atom]; at < skeleton->bonds.start[atom + 1]; at++)
        if (skeleton->bonds.value[at] > 1)
            return 1;
    return 0;
}

/* =O or =S. */
GOSPA_PRIVATE int gospa_is_oxo(const gospa_skeleton *skeleton, int atom) {
    int element = skeleton->atoms[atom].element;
    return (element == 8 || element == 16) && gospa_heavy_degree(skeleton, atom) == 1 &&
           gospa_is_unsaturated(skeleton, atom);
}

GOSPA_PRIVATE int gospa_is_acyl(const gospa_skeleton *skeleton, int atom) {
    return skeleton->atoms[atom].element != 7 &&
           gospa_count_neighbours(skeleton, atom, gospa_is_oxo) > 0;
}

/* It has a pi bond, or a lone pair beside one. Tetrahedral S and P break the chain.
 */
GOSPA_PRIVATE int gospa_is_conjugated(const gospa_skeleton *skeleton, int atom) {
    int element = skeleton->atoms[atom].element, degree = gospa_heavy_degree(skeleton, atom);
    if ((element == 15 || element == 16) && degree > 2)
        return 0;
    return gospa_is_unsaturated(skeleton, atom) ||
           ((element == 7 || element == 8 || element == 16) && degree < 4 &&
            gospa_count_neighbours(skeleton, atom, gospa_is_unsaturated) > 0);
}

GOSPA_PRIVATE int gospa_is_nitrogen(const gospa_skeleton *skeleton, int atom) {
    return skeleton->atoms[atom].element == 7;
}

GOSPA_PRIVATE int gospa_is_heteroatom(const gospa_skeleton *skeleton, int atom) {
    return skeleton->atoms[atom].element != 6;
}

GOSPA_PRIVATE int gospa_is_sulfonyl(const gospa_skeleton *skeleton, int atom) {
    return skeleton->atoms[atom].element == 16 &&
           gospa_count_neighbours(skeleton, atom, gospa_is_oxo) > 1;
}

/* The carbon of an amidine or a guanidine, given that it has a double bond. */
GOSPA_PRIVATE int gospa_is_amidine(const gospa_skeleton *skeleton, int atom) {
    int nitrogens = gospa_count_neighbours(skeleton, atom, gospa_is_nitrogen);
    return skeleton->atoms[atom].element == 6 && !skeleton->atoms[atom].aromatic && nitrogens > 1 &&
           nitrogens == gospa_count_neighbours(skeleton, atom, gospa_is_heteroatom);
}

/* The nitrogens at an atom's aromatic bonds. */
GOSPA_PRIVATE int gospa_ring_nitrogens(const gospa_skeleton *skeleton, int atom) {
    int count = 0;
    for (int at = skeleton->bonds.start[atom]; at < skeleton->bonds.start[atom + 1]; at++)
        count += skeleton->bonds.value[at] == 1.5 &&
                 gospa_is_nitrogen(skeleton, skeleton->bonds.column[at]);
    return count;
}

/* In either tautomer, three of the four atoms within two bonds of the N-H are nitrogens. */
GOSPA_PRIVATE int gospa_is_tetrazole_nh(const gospa_skeleton *skeleton, int i) {
    int nitrogens = gospa_ring_nitrogens(skeleton, i);
    if (!nitrogens || skeleton->atoms[i].ring_size != 5)
        return 0;
    for (int at = skeleton->bonds.start[i]; at < skeleton->bonds.start[i + 1]; at++)
        nitrogens += gospa_ring_nitrogens(skeleton, skeleton->bonds.column[at]) - 1;
    return nitrogens >= 3;
}

/* An acyl sulfonamide's or a tetrazole's. */
GOSPA_PRIVATE int gospa_is_acidic_nh(const gospa_skeleton *skeleton, int i) {
    if (gospa_count_neighbours(skeleton, i, gospa_is_acyl) == 2)
        return gospa_count_neighbours(skeleton, i, gospa_is_sulfonyl) > 0;
    return gospa_is_tetrazole_nh(skeleton, i);
}

/* An aliphatic amine's, or the imine of an amidine that nothing draws electrons from. */
GOSPA_PRIVATE int gospa_is_basic_nitrogen(const gospa_skeleton *skeleton, int i) {
    if (!gospa_is_unsaturated(skeleton, i))
        return !gospa_count_neighbours(skeleton, i, gospa_is_unsaturated);
    return !skeleton->atoms[i].aromatic && gospa_count_neighbours(skeleton, i, gospa_is_amidine) &&
           !gospa_count_neighbours(skeleton, i, gospa_is_heteroatom) &&
           !gospa_count_neighbours(skeleton, i, gospa_is_acyl);
}

GOSPA_PRIVATE gospa_role gospa_nitrogen_role(const gospa_skeleton *skeleton, int i) {
    int has_hydrogen = skeleton->atoms[i].hydrogens > 0;
    if (has_hydrogen && gospa_is_acidic_nh(skeleton, i))
        return GOSPA_ACID;
    if (gospa_is_basic_nitrogen(skeleton, i))
        return GOSPA_BASE;
    if (!gospa_is_unsaturated(skeleton, i) && gospa_count_neighbours(skeleton, i, gospa_is_acyl))
        return has_hydrogen ? GOSPA_AMIDE_NH : GOSPA_AMIDE_NITROGEN;
    if (has_hydrogen)
        return GOSPA_DONOR_NITROGEN;
    return gospa_heavy_degree(skeleton, i) < 3 ? GOSPA_ACCEPTOR_NITROGEN : GOSPA_PLANAR_NITROGEN;
}

GOSPA_PRIVATE gospa_role gospa_oxygen_role(const gospa_skeleton *skeleton, int i) {
    const gospa_atom *atom = &skeleton->atoms[i];
    if ((atom->hydrogens > 0 || atom->charge < 0) &&
        gospa_count_neighbours(skeleton, i, gospa_is_acyl))
        return GOSPA_ACID;
    if (atom->hydrogens > 0)
        return GOSPA_HYDROXYL;
    return gospa_heavy_degree(skeleton, i) < 2 ? GOSPA_OXO : GOSPA_ETHER;
}

GOSPA_PRIVATE gospa_role gospa_role_of(const gospa_skeleton *skeleton, int i) {
    switch (skeleton->atoms[i].element) {
    case 6:
        if (skeleton->atoms[i].aromatic)
            return GOSPA_AROMATIC_CARBON;
        return gospa_is_unsaturated(skeleton, i) ? GOSPA_UNSATURATED_CARBON
                                                 : GOSPA_SATURATED_CARBON;
    case 7:
        return gospa_nitrogen_role(skeleton, i);
    case 8:
        return gospa_oxygen_role(skeleton, i);
    case 9:
    case 17:
    case 35:
    case 53:
        return GOSPA_HALOGEN;
    default:
        return GOSPA_OTHER_ATOM;
    }
}

#endif /* GOSPA_MODEL_ROLES_H */
