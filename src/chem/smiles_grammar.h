/* ---- The grammar of SMILES: one pass, with no recursion ---- */
#ifndef GOSPA_CHEM_SMILES_GRAMMAR_H
#define GOSPA_CHEM_SMILES_GRAMMAR_H

#include "smiles_mistakes.h"

/* A bond symbol that waits for its atom. */
typedef struct gospa_bond_mark {
    int type;     /* 0 if it leaves the type to the atoms, as / and \ do */
    int backward; /* <- */
    size_t place; /* from 1; 0 if there is no symbol */
} gospa_bond_mark;

/* An open ring or branch. */
typedef struct gospa_opening {
    size_t place; /* from 1; 0 if it is not open */
    int atom;
    gospa_bond_mark mark;
} gospa_opening;

typedef struct gospa_smiles {
    gospa_draft *draft;
    gospa_text text;
    size_t at;
    int previous;   /* the atom that the next one is bonded to, or -1 */
    int needs_atom; /* at the start, and after ( and . */
    gospa_bond_mark mark;
    gospa_opening *rings; /* by number */
    gospa_opening *branches;
    int ring_numbers, depth;
} gospa_smiles;

GOSPA_INLINE int gospa_peek(const gospa_smiles *smiles, size_t ahead) {
    return gospa_byte_at(smiles->text, smiles->at + ahead);
}

GOSPA_PRIVATE int gospa_accept(gospa_smiles *smiles, int c) {
    int found = gospa_peek(smiles, 0) == c;
    smiles->at += (size_t)found;
    return found;
}

/* A number of up to `digits` digits, or `otherwise` if there is none. */
GOSPA_PRIVATE int gospa_accept_number(gospa_smiles *smiles, int digits, int otherwise) {
    int number = 0;
    if (!gospa_is_digit(gospa_peek(smiles, 0)))
        return otherwise;
    for (; digits > 0 && gospa_is_digit(gospa_peek(smiles, 0)); digits--, smiles->at++)
        number = 10 * number + gospa_peek(smiles, 0) - '0';
    return number;
}

/* Takes a symbol of `size` letters if it is an element, in small letters if aromatic. */
GOSPA_PRIVATE int gospa_accept_element(gospa_smiles *smiles, size_t size, gospa_draft_atom *atom) {
    int first = gospa_peek(smiles, 0), second = size == 2 ? gospa_peek(smiles, 1) : 0;
    if (size == 2 && !gospa_is_lower(second))
        return 0;
    atom->aromatic = gospa_is_lower(first);
    if (atom->aromatic &&
        !gospa_is_one_of(gospa_slice(smiles->text, smiles->at, size), "c n o s p b se as te si"))
        return 0;
    atom->element = gospa_find_element(gospa_to_upper(first), second);
    smiles->at += atom->element ? size : 0;
    return atom->element != 0;
}

GOSPA_PRIVATE int gospa_skip_chirality(gospa_smiles *smiles) {
    static const struct {
        char name[3];
        int most;
    } classes[] = {{"TH", 2}, {"AL", 2}, {"SP", 3}, {"TB", 20}, {"OH", 30}};
    if (!gospa_accept(smiles, '@') || gospa_accept(smiles, '@'))
        return 1;
    for (size_t i = 0; i < GOSPA_COUNT_OF(classes); i++)
        if (gospa_starts_with(gospa_text_from(smiles->text, smiles->at), classes[i].name)) {
            size_t at = smiles->at;
            int number;
            smiles->at += 2;
            number = gospa_accept_number(smiles, 2, 1);
            if (number < 1 || number > classes[i].most)
                return gospa_bad_smiles(smiles->draft, at, "@%s takes a number from 1 to %d",
                                        classes[i].name, classes[i].most);
            break;
        }
    return 1;
}

GOSPA_PRIVATE int gospa_read_charge(gospa_smiles *smiles, gospa_draft_atom *atom) {
    size_t at = smiles->at;
    int sign = gospa_peek(smiles, 0), size;
    if (sign != '+' && sign != '-')
        return 1;
    smiles->at++;
    size = gospa_accept_number(smiles, 2, -1);
    if (size < 0)
        for (size = 1; size <= GOSPA_MOST_CHARGE && gospa_accept(smiles, sign);)
            size++;
    atom->charge = sign == '+' ? size : -size;
    return size <= GOSPA_MOST_CHARGE ||
           gospa_bad_smiles(smiles->draft, at, "a charge is at most %d", GOSPA_MOST_CHARGE);
}

/* [ isotope? symbol chirality? hydrogens? charge? class? ] */
GOSPA_PRIVATE int gospa_read_bracket_atom(gospa_smiles *smiles, gospa_draft_atom *atom) {
    size_t bracket = smiles->at++;
    atom->exact_hydrogens = 1;
    gospa_accept_number(smiles, 9, 0);
    if (gospa_accept_element(smiles, 2, atom) || gospa_accept_element(smiles, 1, atom)) {
        if (!gospa_skip_chirality(smiles))
            return 0;
        if (gospa_accept(smiles, 'H'))
            atom->hydrogens = gospa_accept_number(smiles, 1, 1);
        if (!gospa_read_charge(smiles, atom))
            return 0;
        if (gospa_is_digit(gospa_peek(smiles, 1)) && gospa_accept(smiles, ':'))
            gospa_accept_number(smiles, 9, 0);
        if (gospa_accept(smiles, ']'))
            return 1;
    }
    return gospa_refuse_inside_brackets(smiles->draft, smiles->text, bracket, smiles->at);
}

GOSPA_PRIVATE int gospa_join_atoms(gospa_smiles *smiles, int from, int to, gospa_bond_mark mark,
                                   size_t place) {
    const gospa_draft_atom *atoms = smiles->draft->atoms;
    if (!mark.type)
        mark.type =
            atoms[from].aromatic && atoms[to].aromatic ? GOSPA_BOND_AROMATIC : GOSPA_BOND_SINGLE;
    memset(&smiles->mark, 0, sizeof smiles->mark);
    return gospa_draft_add_bond(smiles->draft, mark.backward ? to : from, mark.backward ? from : to,
                                mark.type, place);
}

GOSPA_PRIVATE int gospa_read_atom(gospa_smiles *smiles) {
    int c = gospa_peek(smiles, 0), next = gospa_peek(smiles, 1), from = smiles->previous;
    gospa_draft_atom *atom;
    if (c != '[' && !strchr("CNOSPFIBcnospb", c))
        return gospa_refuse_outside_brackets(smiles->draft, smiles->text, smiles->at);
    atom = gospa_draft_add_atom(smiles->draft, smiles->at + 1);
    if (!atom)
        return 0;
    if (c != '[')
        gospa_accept_element(smiles, (c == 'C' && next == 'l') || (c == 'B' && next == 'r') ? 2 : 1,
                             atom);
    else if (!gospa_read_bracket_atom(smiles, atom))
        return 0;
    smiles->previous = smiles->draft->atom_count - 1;
    smiles->needs_atom = 0;
    return from < 0 || gospa_join_atoms(smiles, from, smiles->previous, smiles->mark, atom->place);
}

GOSPA_PRIVATE int gospa_check_no_bond_waits(const gospa_smiles *smiles) {
    size_t at = smiles->mark.place - 1;
    return !smiles->mark.place ||
           gospa_bad_smiles(smiles->draft, at, "the bond '%c' has no atom after it%s",
                            smiles->text.start[at],
                            smiles->text.start[at] == '-' && smiles->mark.type == GOSPA_BOND_SINGLE
                                ? "; a charge goes in square brackets, as in [O-]"
                                : "");
}

/* For the symbols that can only follow an atom, its ring bonds or a branch. */
GOSPA_PRIVATE int gospa_check_follows_atom(const gospa_smiles *smiles) {
    return !smiles->needs_atom ||
           gospa_bad_smiles(smiles->draft, smiles->at, "an atom must come before this '%c'",
                            gospa_peek(smiles, 0));
}

GOSPA_PRIVATE int gospa_read_bond(gospa_smiles *smiles) {
    int c = gospa_peek(smiles, 0), next = gospa_peek(smiles, 1);
    gospa_bond_mark mark = {0, c == '<', smiles->at + 1};
    if (!gospa_check_no_bond_waits(smiles) ||
        (smiles->previous < 0 && !gospa_check_follows_atom(smiles)))
        return 0;
    if ((c == '-' && next == '>') || (c == '<' && next == '-')) {
        mark.type = GOSPA_BOND_DATIVE;
        smiles->at++;
    } else if (c == '<') {
        return gospa_refuse_outside_brackets(smiles->draft, smiles->text, smiles->at);
    } else if (c == '\\') {
        smiles->at += next == '\\'; /* left doubled by JSON or SQL */
    } else if (c != '/') {
        mark.type = c == '-'   ? GOSPA_BOND_SINGLE
                    : c == '=' ? GOSPA_BOND_DOUBLE
                    : c == '#' ? GOSPA_BOND_TRIPLE
                    : c == '$' ? GOSPA_BOND_QUADRUPLE
                               : GOSPA_BOND_AROMATIC;
    }
    smiles->at++;
    smiles->mark = mark;
    return 1;
}

/* A digit, % and two digits, or %( and up to four digits ); -1 if it is none of these. */
GOSPA_PRIVATE int gospa_read_ring_number(gospa_smiles *smiles) {
    int number;
    if (!gospa_accept(smiles, '%'))
        return gospa_accept_number(smiles, 1, -1);
    if (!gospa_accept(smiles, '('))
        return gospa_is_digit(gospa_peek(smiles, 1)) ? gospa_accept_number(smiles, 2, -1) : -1;
    number = gospa_accept_number(smiles, 4, -1);
    return gospa_accept(smiles, ')') ? number : -1;
}

/* The table of open rings grows to the largest number in use, which is nearly always small. */
GOSPA_PRIVATE gospa_opening *gospa_find_ring(gospa_smiles *smiles, int number) {
    if (number >= smiles->ring_numbers) {
        int count = 2 * number + 10;
        gospa_opening *rings = GOSPA_DRAFT_NEW(smiles->draft, gospa_opening, count);
        if (!rings)
            return NULL;
        if (smiles->rings)
            memcpy(rings, smiles->rings, (size_t)smiles->ring_numbers * sizeof *rings);
        smiles->rings = rings;
        smiles->ring_numbers = count;
    }
    return &smiles->rings[number];
}

GOSPA_PRIVATE int gospa_read_ring_bond(gospa_smiles *smiles) {
    gospa_bond_mark mark = smiles->mark;
    size_t at = smiles->at;
    gospa_opening *ring;
    int number;
    if (!gospa_check_follows_atom(smiles))
        return 0;
    number = gospa_read_ring_number(smiles);
    if (number < 0)
        return gospa_bad_smiles(smiles->draft, at,
                                "'%%' needs a ring number of two digits, as in %%10, or one of up "
                                "to four in parentheses");
    ring = gospa_find_ring(smiles, number);
    if (!ring)
        return 0;
    if (!ring->place) {
        gospa_opening opening = {at + 1, smiles->previous, mark};
        *ring = opening;
        memset(&smiles->mark, 0, sizeof smiles->mark);
        return 1;
    }
    ring->place = 0;
    /* At the closing end a dative arrow points the other way along the bond. */
    mark.backward = mark.type == GOSPA_BOND_DATIVE && !mark.backward;
    if (mark.type && ring->mark.type &&
        (mark.type != ring->mark.type || mark.backward != ring->mark.backward))
        return gospa_bad_smiles(smiles->draft, at,
                                "ring %d is closed with another bond than it was opened with",
                                number);
    return gospa_join_atoms(smiles, ring->atom, smiles->previous, mark.type ? mark : ring->mark,
                            at + 1);
}

/* Reads ( or ) or a dot. Each branch holds an atom, so there are never more open than atoms. */
GOSPA_PRIVATE int gospa_read_punctuation(gospa_smiles *smiles) {
    int c = gospa_peek(smiles, 0);
    int dot_opens_branch = c == '.' && smiles->at > 0 && smiles->text.start[smiles->at - 1] == '(';
    if (!gospa_check_no_bond_waits(smiles) ||
        (!dot_opens_branch && !gospa_check_follows_atom(smiles)))
        return 0;
    if (c == '(') {
        smiles->branches[smiles->depth].place = smiles->at + 1;
        smiles->branches[smiles->depth++].atom = smiles->previous;
    } else if (c == '.') {
        smiles->previous = -1;
    } else if (smiles->depth > 0) {
        smiles->previous = smiles->branches[--smiles->depth].atom;
    } else {
        return gospa_bad_smiles(smiles->draft, smiles->at,
                                "this closing parenthesis has no branch to close");
    }
    smiles->needs_atom = c != ')';
    smiles->at++;
    return 1;
}

GOSPA_PRIVATE int gospa_check_all_closed(const gospa_smiles *smiles) {
    const gospa_draft *draft = smiles->draft;
    if (!gospa_check_no_bond_waits(smiles))
        return 0;
    if (smiles->depth > 0)
        return gospa_bad_smiles(draft, smiles->branches[smiles->depth - 1].place - 1,
                                "this branch is never closed; the text may be cut short");
    if (smiles->needs_atom)
        return gospa_bad_smiles(draft, smiles->at - 1, "the dot has no atom after it");
    for (int number = 0; number < smiles->ring_numbers; number++)
        if (smiles->rings[number].place)
            return gospa_bad_smiles(
                draft, smiles->rings[number].place - 1, "ring %d is never closed; %s", number,
                number == 23 ? "%23 may be a '#' left URL-encoded" : "the text may be cut short");
    return 1;
}

/* Reads text from `start` on, which holds no white space and no zero, into an empty draft. */
GOSPA_PRIVATE int gospa_parse_smiles(gospa_draft *draft, gospa_text text, size_t start) {
    size_t size = text.size - start, parentheses = 0;
    gospa_smiles smiles;
    int sound;
    memset(&smiles, 0, sizeof smiles);
    smiles.draft = draft;
    smiles.text = text;
    smiles.at = start;
    smiles.previous = -1;
    smiles.needs_atom = 1;
    for (size_t at = start; at < text.size; at++)
        parentheses += text.start[at] == '(';
    smiles.branches =
        GOSPA_DRAFT_NEW(draft, gospa_opening, GOSPA_MIN(parentheses, GOSPA_MAX_ATOMS));
    sound = smiles.branches && gospa_reserve_draft(draft, size, size);
    while (sound && smiles.at < text.size) {
        int c = gospa_peek(&smiles, 0);
        if (gospa_is_digit(c) || c == '%')
            sound = gospa_read_ring_bond(&smiles);
        else if (c == '(' || c == ')' || c == '.')
            sound = gospa_read_punctuation(&smiles);
        else if (c < 'A' ? strchr("-=#$:/<", c) != NULL : c == '\\')
            sound = gospa_read_bond(&smiles);
        else
            sound = gospa_read_atom(&smiles);
    }
    return sound && gospa_check_all_closed(&smiles);
}

#endif /* GOSPA_CHEM_SMILES_GRAMMAR_H */
