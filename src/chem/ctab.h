/* ---- What the two versions of a molfile's connection table share ---- */
#ifndef GOSPA_CHEM_CTAB_H
#define GOSPA_CHEM_CTAB_H

#include "draft.h"
#include "sd.h"

#define GOSPA_ANY_BOND 8
#define GOSPA_HYDROGEN_BOND 10 /* a type in V3000 */

typedef struct gospa_ctab {
    gospa_draft *draft;
    gospa_text rest, line;
    size_t line_number;

    /* The first atom that is no element. It is refused last, since a later line may name the cause
       better: the '*' of a polymer comes before its S-group. */
    gospa_quote pseudo_atom;
    size_t pseudo_line;
} gospa_ctab;

#define gospa_bad_line(ctab, ...)                                                                  \
    gospa_fail_at((ctab)->draft, (ctab)->line_number, GOSPA_ERROR_FORMAT, __VA_ARGS__)

GOSPA_PRIVATE int gospa_refuse_feature(const gospa_ctab *ctab, const char *kind, const char *what,
                                       gospa_text text) {
    gospa_quote quote;
    return gospa_fail_at(ctab->draft, ctab->line_number, GOSPA_ERROR_UNSUPPORTED,
                         "%s is not one molecule: it has %s '%s'", kind, what,
                         gospa_quote_text(text, &quote));
}

/* Moves to the next line. Returns 0 at the end of the record. */
GOSPA_PRIVATE int gospa_next_line(gospa_ctab *ctab) {
    if (ctab->rest.size == 0)
        return 0;
    ctab->line = gospa_take_line(&ctab->rest);
    ctab->line_number++;
    return !gospa_ends_record(ctab->line);
}

GOSPA_PRIVATE int gospa_parse_in_range(const gospa_ctab *ctab, gospa_text field, const char *what,
                                       int least, int most, int *number) {
    gospa_quote quote;
    if (gospa_parse_int(field, number) && *number >= least && *number <= most)
        return 1;
    return gospa_bad_line(ctab, "%s is '%s', not a whole number from %d to %d", what,
                          gospa_quote_text(gospa_trim(field), &quote), least, most);
}

GOSPA_PRIVATE int gospa_reserve_table(const gospa_ctab *ctab, int atoms, int bonds) {
    if (atoms == 0)
        return gospa_bad_line(ctab, "the record is empty: it has no atoms");
    return gospa_check_size(ctab->draft, (size_t)atoms, (size_t)bonds, ctab->line_number) &&
           gospa_reserve_draft(ctab->draft, (size_t)atoms, (size_t)bonds);
}

GOSPA_PRIVATE void gospa_note_pseudo_atom(gospa_ctab *ctab, gospa_text label) {
    if (!ctab->pseudo_line) {
        ctab->pseudo_line = ctab->line_number;
        gospa_quote_text(label, &ctab->pseudo_atom);
    }
}

GOSPA_PRIVATE int gospa_is_r_group(gospa_text label) {
    int number;
    return gospa_byte_at(label, 0) == 'R' &&
           (gospa_parse_int(gospa_text_from(label, 1), &number) || gospa_is_one_of(label, "R# R'"));
}

GOSPA_PRIVATE int gospa_refuse_pseudo_atom(gospa_ctab *ctab) {
    gospa_text label = gospa_text_of(ctab->pseudo_atom.text, strlen(ctab->pseudo_atom.text));
    ctab->line_number = ctab->pseudo_line;
    if (gospa_is_r_group(label))
        return gospa_refuse_feature(ctab, "a structure with an R-group", "the atom", label);
    if (gospa_is_one_of(label, "L NOT") || gospa_starts_with(label, "[") ||
        gospa_starts_with(label, "\""))
        return gospa_refuse_feature(ctab, "a query", "the atom list", label);
    if (gospa_is_one_of(label, "* A AH Q QH X XH M MH"))
        return gospa_refuse_feature(ctab, "a query", "the wildcard atom", label);
    return gospa_fail_at(ctab->draft, ctab->line_number, GOSPA_ERROR_UNSUPPORTED,
                         "the atom '%s' is not an element; expand abbreviations before saving",
                         ctab->pseudo_atom.text);
}

/* D and T are hydrogen. Some programs write CL, but NO and CN are not the elements No and Cn. */
GOSPA_PRIVATE gospa_draft_atom *gospa_add_table_atom(gospa_ctab *ctab, gospa_text symbol) {
    gospa_draft_atom *atom = gospa_draft_add_atom(ctab->draft, ctab->line_number);
    int first = gospa_byte_at(symbol, 0), second = gospa_byte_at(symbol, 1);
    if (!atom)
        return NULL;
    if (symbol.size == 1 && (first == 'D' || first == 'T'))
        first = 'H';
    atom->element = gospa_find_element(first, gospa_to_lower(second));
    if (!atom->element || symbol.size > 2 || (gospa_is_upper(second) && atom->element > 100))
        gospa_note_pseudo_atom(ctab, symbol);
    return atom;
}

/* 1 is a singlet, 2 a doublet and 3 a triplet. */
GOSPA_PRIVATE int gospa_parse_radical(const gospa_ctab *ctab, gospa_text field,
                                      gospa_draft_atom *atom) {
    int code;
    if (!gospa_parse_in_range(ctab, field, "the radical", 0, 3, &code))
        return 0;
    atom->radicals = code == 2 ? 1 : code ? 2 : 0;
    return 1;
}

GOSPA_PRIVATE int gospa_parse_charge(const gospa_ctab *ctab, gospa_text field,
                                     gospa_draft_atom *atom) {
    return gospa_parse_in_range(ctab, field, "the charge", -GOSPA_MOST_CHARGE, GOSPA_MOST_CHARGE,
                                &atom->charge);
}

/* 0 leaves the valence open. A valence of zero is written 15 in V2000 and -1 in V3000. */
GOSPA_PRIVATE int gospa_parse_valence(const gospa_ctab *ctab, gospa_text field,
                                      gospa_draft_atom *atom) {
    int code;
    if (!gospa_parse_in_range(ctab, field, "the valence", -1, 15, &code))
        return 0;
    atom->exact_hydrogens = code == -1 || code == 15;
    atom->stated_valence = atom->exact_hydrogens ? 0 : code;
    return 1;
}

/* Marvin keeps the hydrogen of an aromatic N-H in a data S-group, with the value IMPL_H1. */
GOSPA_PRIVATE void gospa_apply_group_data(gospa_text data, gospa_draft_atom *atom) {
    if (data.size == 7 && gospa_starts_with(data, "IMPL_H") && gospa_is_digit(data.start[6]))
        atom->hydrogens = data.start[6] - '0';
}

GOSPA_PRIVATE int gospa_refuse_open_bond(const gospa_ctab *ctab, int type) {
    char digit = (char)('0' + type);
    return gospa_refuse_feature(ctab, "a query", "the open bond type", gospa_text_of(&digit, 1));
}

/* GOSPA_ANY_BOND is kept for now, since a later line may say that it is dative. */
GOSPA_PRIVATE int gospa_add_table_bond(const gospa_ctab *ctab, int from, int to, gospa_text field) {
    int type;
    if (!gospa_parse_in_range(ctab, field, "the bond type", 1, GOSPA_HYDROGEN_BOND, &type))
        return 0;
    if (type == GOSPA_HYDROGEN_BOND)
        return 1;
    if (!gospa_is_bond_type(type) && type != GOSPA_ANY_BOND)
        return gospa_refuse_open_bond(ctab, type);
    return gospa_draft_add_bond(ctab->draft, from, to, type, ctab->line_number);
}

GOSPA_PRIVATE int gospa_check_no_bond_is_open(gospa_ctab *ctab) {
    for (int bond = 0; bond < ctab->draft->bond_count; bond++)
        if (ctab->draft->bonds[bond].type == GOSPA_ANY_BOND) {
            ctab->line_number = ctab->draft->bonds[bond].place;
            return gospa_refuse_open_bond(ctab, GOSPA_ANY_BOND);
        }
    return 1;
}

GOSPA_PRIVATE int gospa_check_group_type(const gospa_ctab *ctab, gospa_text type) {
    return !gospa_is_one_of(gospa_slice(type, 0, 3), "SRU MON MER COP CRO MOD GRA ANY") ||
           gospa_refuse_feature(ctab, "a polymer", "an S-group of type", type);
}

#endif /* GOSPA_CHEM_CTAB_H */
