/* ---- An estimate of log P: what a small training set cannot learn for itself ----

It is a sum over atoms, with the types and values of Wildman and Crippen, "Prediction of
physicochemical parameters by atomic contributions" (1999). The comments give their types. */
#ifndef GOSPA_MODEL_LOGP_H
#define GOSPA_MODEL_LOGP_H

#include "roles.h"

/* An atom among its heavy neighbours. Elements are 0 where there is no such neighbour. */
typedef struct gospa_setting {
    gospa_atom atom;
    int degree, aromatic, carbons;
    int polar;   /* neighbours that are neither carbon nor aromatic */
    int doubled; /* the element at a double bond; a heteroatom if there is a choice */
    int tripled;
    int outer; /* the last neighbour at a bond that is not aromatic, or -1 */
} gospa_setting;

GOSPA_PRIVATE gospa_setting gospa_setting_of(const gospa_skeleton *skeleton, int i) {
    gospa_setting setting = {
        skeleton->atoms[i], gospa_heavy_degree(skeleton, i), 0, 0, 0, 0, 0, -1};
    for (int at = skeleton->bonds.start[i]; at < skeleton->bonds.start[i + 1]; at++) {
        const gospa_atom *other = &skeleton->atoms[skeleton->bonds.column[at]];
        double order = skeleton->bonds.value[at];
        setting.aromatic += other->aromatic;
        setting.carbons += other->element == 6;
        setting.polar += other->element != 6 && !other->aromatic;
        setting.tripled |= order == 3;
        if (order == 2)
            setting.doubled = GOSPA_MAX(setting.doubled, other->element);
        if (order != 1.5)
            setting.outer = skeleton->bonds.column[at];
    }
    return setting;
}

/* C13 to C25, by the substituent. */
GOSPA_PRIVATE double gospa_aromatic_carbon_logp(const gospa_skeleton *skeleton,
                                                const gospa_setting *carbon) {
    static const double by_element[][2] = {{6, 0.136},   {7, 0.4619}, {8, 0.5437}, {9, 0},
                                           {16, 0.1893}, {17, 0.245}, {35, 0.198}, {53, 0}};
    if (carbon->outer < 0 || carbon->degree > 3)
        return carbon->atom.hydrogens ? 0.1581 : 0.2955;
    if (carbon->doubled)
        return carbon->doubled <= 8 ? -0.8186 : 0.08129;
    if (skeleton->atoms[carbon->outer].aromatic)
        return 0.2713;
    for (size_t k = 0; k < GOSPA_COUNT_OF(by_element); k++)
        if (by_element[k][0] == skeleton->atoms[carbon->outer].element)
            return by_element[k][1];
    return -0.5443;
}

GOSPA_PRIVATE double gospa_aliphatic_carbon_logp(const gospa_setting *carbon) {
    static const double benzylic[] = {-0.0967, 0.1193, -0.0516, -0.1444};
    int hydrogens = GOSPA_MIN(carbon->atom.hydrogens, 3);
    if (carbon->tripled)
        return carbon->degree + hydrogens == 2 ? 0.0017 : 0.08129; /* C7, and an isocyanide's */
    if (carbon->doubled)
        return carbon->doubled != 6 ? -0.2783 : carbon->aromatic ? 0.264 : 0.1551; /* C5, 26, 6 */
    if (carbon->aromatic)
        return hydrogens == 3 && carbon->carbons ? 0.08452 : benzylic[hydrogens]; /* C8 to 12 */
    if (carbon->polar)
        return hydrogens > 1 ? -0.2035 : -0.2051; /* C3, 4 */
    return hydrogens > 1 ? 0.1441 : 0;            /* C1, 2 */
}

GOSPA_PRIVATE double gospa_nitrogen_logp(const gospa_setting *nitrogen) {
    static const double amines[][2] = {{-0.3187, -0.4458}, {-0.7096, -0.5188}, {-1.019, -1.027}};
    int hydrogens = nitrogen->atom.hydrogens, charge = nitrogen->atom.charge;
    if (nitrogen->atom.aromatic)
        return charge > 0 ? -1.119 : -0.3239; /* N12, 11 */
    if (charge > 0 && !nitrogen->tripled)
        return hydrogens ? -1.95 : -0.3396; /* N10, 13 */
    if (charge)
        return 0.2887; /* N14 */
    if (nitrogen->tripled)
        return 0.01508; /* N9 */
    if (nitrogen->doubled)
        return hydrogens ? 0.08387 : 0.1836;                                    /* N5, 6 */
    return hydrogens > 2 ? -0.4806 : amines[hydrogens][nitrogen->aromatic > 0]; /* N1 to 4, 7, 8 */
}

/* An oxygen with one neighbour, `holder`, and no hydrogen. */
GOSPA_PRIVATE double gospa_terminal_oxygen_logp(const gospa_setting *oxygen, gospa_setting holder) {
    int element = holder.atom.element;
    if (element == 7 || element == 8 || element == 16)
        return element == 16 ? -0.3339 : 0.0335; /* O6, 5 */
    if (oxygen->atom.charge < 0)
        return element == 6 && holder.doubled == 8 ? -1.326 : -1.189; /* O12, 7 */
    if (element != 6)
        return -0.1188;
    if (holder.atom.aromatic)
        return 0.1788; /* O8 */
    if (holder.degree == 3 && holder.carbons == 0)
        return 0.4833;                         /* O11 */
    return holder.aromatic ? 0.1129 : -0.1526; /* O10, 9 */
}

/* With its hydrogens. */
GOSPA_PRIVATE double gospa_oxygen_logp(const gospa_skeleton *skeleton,
                                       const gospa_setting *oxygen) {
    const double hydroxyl = -0.2893;
    gospa_setting holder;
    if (oxygen->atom.aromatic)
        return 0.1552; /* O1 */
    if (oxygen->degree > 1)
        return oxygen->aromatic ? -0.4195 : -0.0684; /* O4, 3 */
    if (oxygen->outer < 0)
        return hydroxyl - 0.2677 * oxygen->atom.hydrogens;
    holder = gospa_setting_of(skeleton, oxygen->outer);
    if (!oxygen->atom.hydrogens)
        return gospa_terminal_oxygen_logp(oxygen, holder);
    if (holder.atom.element == 7)
        return hydroxyl + 0.2142; /* H3 */
    if (holder.atom.element == 8 || holder.atom.element == 16 ||
        (holder.atom.element == 6 && holder.doubled))
        return hydroxyl + 0.298; /* H4 */
    return hydroxyl - 0.2677;    /* H2 */
}

/* Any element but C, N and O, without its hydrogens. Metals and their like count as 0. */
GOSPA_PRIVATE double gospa_other_logp(const gospa_setting *other) {
    static const double by_element[][2] = {{9, 0.4202},  {15, 0.8612}, {16, 0.6482},
                                           {17, 0.6895}, {35, 0.8456}, {53, 0.8857}};
    if (other->atom.element == 16 && other->atom.aromatic)
        return 0.6237; /* S3 */
    if (other->atom.element == 16 && (other->atom.charge || other->doubled > 6))
        return -0.0024; /* S2 */
    if (other->degree == 0 && other->atom.charge)
        return -2.996; /* a bare ion */
    for (size_t k = 0; k < GOSPA_COUNT_OF(by_element); k++)
        if (by_element[k][0] == other->atom.element)
            return by_element[k][1];
    return 0;
}

GOSPA_PRIVATE double gospa_atom_logp(const gospa_skeleton *skeleton, int i) {
    gospa_setting setting = gospa_setting_of(skeleton, i);
    int hydrogens = setting.atom.hydrogens;
    switch (setting.atom.element) {
    case 6:
        return 0.123 * hydrogens + (setting.atom.aromatic
                                        ? gospa_aromatic_carbon_logp(skeleton, &setting)
                                        : gospa_aliphatic_carbon_logp(&setting));
    case 7:
        return 0.2142 * hydrogens + gospa_nitrogen_logp(&setting);
    case 8:
        return gospa_oxygen_logp(skeleton, &setting);
    default:
        return -0.2677 * hydrogens + gospa_other_logp(&setting);
    }
}

/* Summed as whole numbers, so that the order of the atoms changes no bit. */
GOSPA_PRIVATE double gospa_logp(const gospa_skeleton *skeleton) {
    double sum = 0;
    for (int i = 0; i < skeleton->count; i++)
        sum += floor(1e5 * gospa_atom_logp(skeleton, i) + 0.5);
    return sum / 1e5;
}

#endif /* GOSPA_MODEL_LOGP_H */
