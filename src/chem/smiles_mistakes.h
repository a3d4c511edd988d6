/* ---- What was probably meant, where a text is not SMILES ----

These functions only word the error, and return 0. Places count from 0, and columns from 1. */
#ifndef GOSPA_CHEM_SMILES_MISTAKES_H
#define GOSPA_CHEM_SMILES_MISTAKES_H

#include "draft.h"
#include "text.h"

#define gospa_bad_smiles(draft, at, ...)                                                           \
    gospa_fail_at(draft, (at) + 1, GOSPA_ERROR_FORMAT, __VA_ARGS__)

/* Refuses what is plainly something else: nothing that it refuses is valid SMILES. Returns 1
   otherwise. The text's first word starts at `at`. */
GOSPA_PRIVATE int gospa_check_kind_of_text(const gospa_draft *draft, gospa_text word, size_t at) {
    gospa_quote quote;
    if (word.size == 0)
        return gospa_bad_smiles(draft, 0, "the SMILES is empty");
    if (gospa_starts_with(word, "InChI"))
        return gospa_bad_smiles(draft, at, "this is an InChI, not a SMILES");
    if (gospa_is_one_of(word, "N/A n/a NA na NaN nan NAN NULL null None none - ?"))
        return gospa_bad_smiles(draft, at, "'%s' marks a missing value, and is not a SMILES",
                                gospa_quote_text(word, &quote));
    if (gospa_is_one_of(word, "#NAME? #N/A #VALUE! #REF! #NUM! #NULL! #DIV/0!"))
        return gospa_bad_smiles(draft, at, "'%s' is a spreadsheet's error text, not a SMILES",
                                gospa_quote_text(word, &quote));
    if (gospa_is_digit(word.start[0]))
        return gospa_bad_smiles(draft, at,
                                "a SMILES cannot start with a digit; this may be a name, a CAS "
                                "number or a value");
    return 1;
}

/* A character that has the same meaning inside and outside brackets, or none. */
GOSPA_PRIVATE int gospa_refuse_character(const gospa_draft *draft, gospa_text text, size_t at,
                                         const char *where) {
    gospa_text rest = gospa_text_from(text, at);
    int c = gospa_byte_at(text, at);
    if (c == '*')
        return gospa_fail_at(draft, at + 1, GOSPA_ERROR_UNSUPPORTED,
                             "'*' is a wildcard or an attachment point, not an atom");
    if (gospa_starts_with(rest, "\xe2\x88\x92") || gospa_starts_with(rest, "\xe2\x80\x93"))
        return gospa_bad_smiles(draft, at, "this is a Unicode minus sign or dash; type '-'");
    if (c < ' ' || c > '~')
        return gospa_bad_smiles(draft, at, "byte 0x%02X is not printable ASCII, as SMILES is",
                                (unsigned)c);
    if (strchr("~!&,;", c))
        return gospa_bad_smiles(draft, at,
                                "'%c' belongs to a SMARTS query or a list, not to a molecule", c);
    return gospa_bad_smiles(draft, at, "'%c' is out of place %s", c, where);
}

/* An abbreviation or R-group label that starts at `at`, or else an empty text. */
GOSPA_PRIVATE gospa_text gospa_find_abbreviation(gospa_text text, size_t at) {
    size_t size = 4;
    while (size > 0 &&
           !gospa_is_one_of(gospa_slice(text, at, size),
                            "Ph Me Et Pr iPr Bu tBu nBu Ac Bn Bz Ts Tf Ms Cy Ar Boc Cbz "
                            "Fmoc TMS TBS R1 R2 R3 R X"))
        size--;
    return gospa_slice(text, at, size);
}

GOSPA_PRIVATE int gospa_refuse_abbreviation(const gospa_draft *draft, gospa_text name, size_t at) {
    gospa_quote quote;
    return gospa_bad_smiles(
        draft, at, "'%s' is %s; SMILES spells out every atom", gospa_quote_text(name, &quote),
        name.start[0] == 'R' || name.start[0] == 'X' ? "an R-group label"
                                                     : "the abbreviation of a group");
}

/* A letter that starts no atom of the organic subset. It may end a symbol, as in Na. */
GOSPA_PRIVATE int gospa_refuse_letter(const gospa_draft *draft, gospa_text text, size_t at) {
    int c = gospa_byte_at(text, at), before = at > 0 ? gospa_byte_at(text, at - 1) : 0;
    size_t start = gospa_is_lower(c) && gospa_is_upper(before) ? at - 1 : at;
    gospa_text group = gospa_find_abbreviation(text, start);
    int first = gospa_byte_at(text, start), second = gospa_byte_at(text, start + 1);
    int element = gospa_find_element(first, second);
    if ((before == 'C' && c == 'L') || (before == 'B' && c == 'R'))
        return gospa_bad_smiles(draft, at - 1, "%s, with a small second letter",
                                c == 'L' ? "chlorine is written Cl" : "bromine is written Br");
    if (group.size > (element ? 1u : 0u))
        return gospa_refuse_abbreviation(draft, group, start);
    if (!element && start == at)
        element = gospa_find_element(c, 0);
    if (element == GOSPA_HYDROGEN)
        return gospa_bad_smiles(draft, at,
                                "H is outside brackets, as in a condensed formula; SMILES leaves "
                                "hydrogens out, so ethanol is CCO");
    if (element)
        return gospa_bad_smiles(draft, start, "%s must be written in square brackets, as [%s]",
                                gospa_element_symbol(element), gospa_element_symbol(element));
    return gospa_bad_smiles(draft, at, "'%c' is not an element; this may be a name, not a SMILES",
                            c);
}

GOSPA_PRIVATE int gospa_refuse_outside_brackets(const gospa_draft *draft, gospa_text text,
                                                size_t at) {
    int c = gospa_byte_at(text, at);
    if (gospa_is_lower(c) || gospa_is_upper(c))
        return gospa_refuse_letter(draft, text, at);
    if (c == '+')
        return gospa_bad_smiles(draft, at,
                                "a charge goes in square brackets with its atom, as in [N+]");
    if (c == '>')
        return gospa_bad_smiles(draft, at, "'>' makes this a reaction, not a molecule");
    if (c == ']')
        return gospa_bad_smiles(draft, at, "this square bracket was never opened");
    return gospa_refuse_character(draft, text, at, "outside square brackets");
}

/* Something is wrong at `at`, in the bracket atom that opens at `bracket`. */
GOSPA_PRIVATE int gospa_refuse_inside_brackets(const gospa_draft *draft, gospa_text text,
                                               size_t bracket, size_t at) {
    gospa_text group = gospa_find_abbreviation(text, bracket + 1);
    gospa_quote quote;
    size_t end = at;
    int c = gospa_byte_at(text, at);
    while (end < text.size && text.start[end] != ']' && text.start[end] != '[')
        end++;
    if (gospa_byte_at(text, end) != ']')
        return gospa_bad_smiles(draft, bracket, "this square bracket is never closed");
    if (c == '#' || c == '$')
        return gospa_bad_smiles(draft, at, "'%c' in brackets is a SMARTS query, not a molecule", c);
    if (group.size > 0 && at <= bracket + group.size)
        return gospa_refuse_abbreviation(draft, group, bracket + 1);
    if (c == ']' || gospa_is_lower(c) || gospa_is_upper(c))
        return gospa_bad_smiles(
            draft, bracket,
            "'%s' is not an atom; brackets hold an isotope, an element, a "
            "stereo mark, hydrogens and a charge, in that order",
            gospa_quote_text(gospa_slice(text, bracket, end + 1 - bracket), &quote));
    return gospa_refuse_character(draft, text, at, "in square brackets");
}

#endif /* GOSPA_CHEM_SMILES_MISTAKES_H */
