/* ---- The periodic table, and the valences that RDKit allows ---- */
#ifndef GOSPA_CHEM_ELEMENTS_H
#define GOSPA_CHEM_ELEMENTS_H

#include "../core/base.h"
#include "api.h"

enum {
    GOSPA_HYDROGEN = 1,
    GOSPA_CARBON = 6,
    GOSPA_NITROGEN = 7,
    GOSPA_OXYGEN = 8,
    GOSPA_FLUORINE = 9,
    GOSPA_PHOSPHORUS = 15,
    GOSPA_SULFUR = 16,
    GOSPA_CHLORINE = 17,
    GOSPA_ARGON = 18,
    GOSPA_ARSENIC = 33,
    GOSPA_SELENIUM = 34,
    GOSPA_BROMINE = 35,
    GOSPA_TELLURIUM = 52,
    GOSPA_IODINE = 53,
    GOSPA_LAST_ELEMENT = 118
};

GOSPA_API const char *gospa_element_symbol(int element) {
    static const char symbols[GOSPA_LAST_ELEMENT][3] = {
        "H",  "He", "Li", "Be", "B",  "C",  "N",  "O",  "F",  "Ne", "Na", "Mg", "Al", "Si", "P",
        "S",  "Cl", "Ar", "K",  "Ca", "Sc", "Ti", "V",  "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn",
        "Ga", "Ge", "As", "Se", "Br", "Kr", "Rb", "Sr", "Y",  "Zr", "Nb", "Mo", "Tc", "Ru", "Rh",
        "Pd", "Ag", "Cd", "In", "Sn", "Sb", "Te", "I",  "Xe", "Cs", "Ba", "La", "Ce", "Pr", "Nd",
        "Pm", "Sm", "Eu", "Gd", "Tb", "Dy", "Ho", "Er", "Tm", "Yb", "Lu", "Hf", "Ta", "W",  "Re",
        "Os", "Ir", "Pt", "Au", "Hg", "Tl", "Pb", "Bi", "Po", "At", "Rn", "Fr", "Ra", "Ac", "Th",
        "Pa", "U",  "Np", "Pu", "Am", "Cm", "Bk", "Cf", "Es", "Fm", "Md", "No", "Lr", "Rf", "Db",
        "Sg", "Bh", "Hs", "Mt", "Ds", "Rg", "Cn", "Nh", "Fl", "Mc", "Lv", "Ts", "Og"};
    return element >= 1 && element <= GOSPA_LAST_ELEMENT ? symbols[element - 1] : NULL;
}

/* The element with this symbol, or 0. `second` is 0 for a symbol of one letter. */
GOSPA_PRIVATE int gospa_find_element(int first, int second) {
    for (int element = 1; element <= GOSPA_LAST_ELEMENT; element++) {
        const char *symbol = gospa_element_symbol(element);
        if (symbol[0] == first && symbol[1] == second)
            return element;
    }
    return 0;
}

/* The electrons in the outer shell of a main-group element, and 0 for any other. */
GOSPA_PRIVATE int gospa_outer_electrons(int element) {
    static const int noble_gases[] = {2, 10, 18, 36, 54, 86};
    int previous = 0;
    for (size_t i = 0; i < GOSPA_COUNT_OF(noble_gases) && element > previous + 2; i++) {
        if (element <= noble_gases[i])
            return noble_gases[i] - element <= 5 ? 8 - (noble_gases[i] - element) : 0;
        previous = noble_gases[i];
    }
    return element >= 1 && element <= previous + 2 ? element - previous : 0;
}

GOSPA_PRIVATE int gospa_is_metal(int element) {
    /* Metals lie left of the staircase B, Si, As, Te, At. */
    int period = 2 + (element > 10) + (element > 18) + (element > 36) + (element > 54);
    return element > 2 && gospa_outer_electrons(element) <= period;
}

/* A set of valences has bit v for each usual valence v, and this bit if others are allowed too. */
#define GOSPA_ANY_VALENCE 0x100u

GOSPA_PRIVATE unsigned gospa_neutral_valences(int element) {
    /* By period and main group. Cl has 1 alone: its oxo-acids are charge-separated. */
    static const unsigned short valences[7][8] = {
        {0x002, 0x001},
        {0x102, 0x004, 0x008, 0x010, 0x008, 0x004, 0x002, 0x001},
        {0x102, 0x104, 0x008, 0x010, 0x028, 0x054, 0x002, 0x001},
        {0x102, 0x104, 0x008, 0x010, 0x028, 0x054, 0x002, 0x001},
        {0x102, 0x104, 0x008, 0x014, 0x028, 0x054, 0x02a, 0x055},
        {0x002, 0x104, 0x100, 0x014, 0x028, 0x054, 0x02a, 0x001},
        {0x002, 0x104}};
    int group = gospa_outer_electrons(element);
    int row = (element > 2) + (element > 10) + (element > 18) + (element > 36) + (element > 54) +
              (element > 86);
    return group ? valences[row][group - 1] : GOSPA_ANY_VALENCE;
}

/* An ion has the valences of the element with as many electrons: N+ those of C. Anions of P, S, As
   and Se stay hypervalent instead, each charge standing for a bond. */
GOSPA_PRIVATE unsigned gospa_valences(int element, int charge) {
    unsigned own = gospa_neutral_valences(element);
    if (charge == 0 || own == GOSPA_ANY_VALENCE)
        return own;
    if (element == GOSPA_HYDROGEN)
        return charge < 0 ? 0x005u : 0x101u; /* a hydride or a proton may bridge */
    if (((element == GOSPA_PHOSPHORUS || element == GOSPA_SULFUR) &&
         element - charge > GOSPA_SULFUR) ||
        ((element == GOSPA_ARSENIC || element == GOSPA_SELENIUM) &&
         element - charge > GOSPA_SELENIUM))
        return own >> -charge;
    return gospa_neutral_valences(element - charge) | (own & GOSPA_ANY_VALENCE);
}

/* The least usual valence that is at least `valence`, or -1. */
GOSPA_PRIVATE int gospa_next_valence(unsigned valences, int valence) {
    for (; valence < 8; valence++)
        if (valences >> valence & 1)
            return valence;
    return -1;
}

GOSPA_PRIVATE int gospa_allows_valence(unsigned valences, int valence) {
    return (valences & GOSPA_ANY_VALENCE) || gospa_next_valence(valences, valence) >= 0;
}

#endif /* GOSPA_CHEM_ELEMENTS_H */
