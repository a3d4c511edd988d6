/* ---- The V2000 connection table: fixed columns, then lines of properties ---- */
#ifndef GOSPA_CHEM_V2000_H
#define GOSPA_CHEM_V2000_H

#include "ctab.h"

/* Where an atom's symbol has its three columns: after three coordinates of ten and a space, unless
   a wide coordinate pushes it to the right. Returns 0 if the line is not that of an atom. */
GOSPA_PRIVATE size_t gospa_find_v2000_symbol(gospa_text line) {
    size_t at = 30;
    while (at < line.size && line.start[at] >= ' ' && line.start[at] <= '9' &&
           line.start[at] != '*')
        at++;
    if (at >= line.size || line.start[at - 1] != ' ' || gospa_is_upper(line.start[0]))
        return 0;
    return at <= 33 && gospa_is_digit(line.start[29]) && line.start[30] == ' ' ? 31 : at;
}

GOSPA_PRIVATE int gospa_read_v2000_atom(gospa_ctab *ctab, int count) {
    gospa_text line = ctab->line;
    size_t at = gospa_find_v2000_symbol(line);
    gospa_draft_atom *atom;
    int isotope, code;
    if (!at)
        return gospa_bad_line(ctab,
                              "atom %d of %d should be here, with its element in column 32; the "
                              "counts line may be wrong, or the spacing lost",
                              ctab->draft->atom_count + 1, count);
    atom = gospa_add_table_atom(ctab, gospa_trim(gospa_slice(line, at, 3)));
    if (!atom || ctab->pseudo_line)
        return atom != NULL;
    if (!gospa_parse_in_range(ctab, gospa_slice(line, at + 3, 2), "the mass difference", -9, 99,
                              &isotope) ||
        !gospa_parse_in_range(ctab, gospa_slice(line, at + 5, 3), "the charge code", -11, 19,
                              &code))
        return 0;
    atom->charge = code ? 4 - code : 0;
    atom->radicals = code == 4;
    return gospa_parse_valence(ctab, gospa_slice(line, at + 17, 3), atom);
}

GOSPA_PRIVATE int gospa_read_v2000_bond(const gospa_ctab *ctab, int index, int count) {
    int from, to, atoms = ctab->draft->atom_count;
    if (!gospa_parse_pair(ctab->line, &from, &to))
        return gospa_bad_line(ctab,
                              "bond %d of %d should be here; the counts line may be wrong, or the "
                              "spacing lost",
                              index + 1, count);
    if (from < 1 || to < 1 || from > atoms || to > atoms)
        return gospa_bad_line(ctab, "the bond joins atoms %d and %d, but there are %d atoms", from,
                              to, atoms);
    return gospa_add_table_bond(ctab, from - 1, to - 1, gospa_slice(ctab->line, 6, 3));
}

typedef struct gospa_v2000_properties {
    int supersede;         /* whether an M CHG or M RAD line has been seen */
    int group, group_atom; /* of the last M SAL line: the S-group and its first atom, from 1 */
    int names_dative_bond; /* whether the last M SDT line says that its group does */
} gospa_v2000_properties;

/* A count, and so many pairs of an atom or S-group and a value. */
GOSPA_PRIVATE int gospa_read_v2000_pairs(const gospa_ctab *ctab, gospa_text key, gospa_text rest) {
    gospa_draft *draft = ctab->draft;
    int count, sound = gospa_parse_in_range(ctab, gospa_take_word(&rest), "the number of entries",
                                            0, 999, &count);
    for (int i = 0; sound && (i < count || gospa_trim(rest).size > 0); i++) {
        gospa_text subject = gospa_take_word(&rest), value = gospa_take_word(&rest);
        gospa_draft_atom *atom;
        int number;
        if (value.size == 0)
            return gospa_bad_line(ctab, "entry %d of the line is missing or cut short", i + 1);
        if (gospa_text_is(key, "STY")) {
            sound = gospa_check_group_type(ctab, value);
            continue;
        }
        if (!gospa_parse_in_range(ctab, subject, "the atom", 1, draft->atom_count, &number))
            return 0;
        atom = &draft->atoms[number - 1];
        if (gospa_text_is(key, "RAD"))
            sound = gospa_parse_radical(ctab, value, atom);
        else
            sound = gospa_parse_charge(ctab, value, atom);
    }
    return sound;
}

/* The atoms, name and value of a data S-group. Marvin writes a dative bond as "any bond", with a
   group that gives its number. */
GOSPA_PRIVATE void gospa_read_v2000_group_data(gospa_draft *draft, gospa_text key, gospa_text rest,
                                               gospa_v2000_properties *seen) {
    gospa_text first_atom = gospa_slice(rest, 7, 4);
    int group, bond;
    if (!gospa_parse_int(gospa_take_word(&rest), &group))
        return;
    if (gospa_text_is(key, "SAL")) {
        seen->group = gospa_parse_int(first_atom, &seen->group_atom) ? group : -1;
    } else if (gospa_text_is(key, "SDT")) {
        seen->names_dative_bond = gospa_starts_with(gospa_trim(rest), "MRV_COORDINATE_BOND_TYPE");
    } else if (gospa_text_is(key, "SED") && seen->names_dative_bond) {
        if (gospa_parse_int(rest, &bond) && bond >= 1 && bond <= draft->bond_count &&
            draft->bonds[bond - 1].type == GOSPA_ANY_BOND)
            draft->bonds[bond - 1].type = GOSPA_BOND_DATIVE;
    } else if (gospa_text_is(key, "SED") && group == seen->group && seen->group_atom >= 1 &&
               seen->group_atom <= draft->atom_count) {
        gospa_apply_group_data(gospa_trim(rest), &draft->atoms[seen->group_atom - 1]);
    }
}

/* A line "M  KEY ...". Those that cannot change the graph are passed over. */
GOSPA_PRIVATE int gospa_read_v2000_property(const gospa_ctab *ctab, gospa_v2000_properties *seen) {
    gospa_draft *draft = ctab->draft;
    gospa_text rest = gospa_trim(gospa_text_from(ctab->line, 1)), key = gospa_slice(rest, 0, 3);
    rest = gospa_text_from(rest, 3);
    if (gospa_is_one_of(key, "CHG RAD") && !seen->supersede) {
        seen->supersede = 1; /* all charges and radicals of the atom block */
        for (int atom = 0; atom < draft->atom_count; atom++)
            draft->atoms[atom].charge = draft->atoms[atom].radicals = 0;
    }
    if (gospa_is_one_of(key, "CHG RAD STY"))
        return gospa_read_v2000_pairs(ctab, key, rest);
    if (gospa_text_is(key, "ALS"))
        return gospa_refuse_feature(ctab, "a query", "the atom list", key);
    if (gospa_is_one_of(key, "SUB UNS RBC LIN") || gospa_starts_with(ctab->line, "M  MRV SMA"))
        return gospa_refuse_feature(ctab, "a query", "the search property", key);
    if (gospa_is_one_of(key, "RGP APO AAL LOG"))
        return gospa_refuse_feature(ctab, "a structure with an R-group", "the property", key);
    if (gospa_is_one_of(key, "ZBO ZCH HYD"))
        return gospa_fail_at(draft, ctab->line_number, GOSPA_ERROR_UNSUPPORTED,
                             "the extension for zero-order bonds (M  %.3s) is not read; save them "
                             "as dative bonds",
                             key.start);
    if (gospa_text_is(key, "V30"))
        return gospa_bad_line(ctab, "this is a V3000 line, but the counts line does not say V3000");
    gospa_read_v2000_group_data(draft, key, rest, seen);
    return 1;
}

/* An alias is often just the atom's name. But an atom shown as OMe is not the carbon that it is
   stored as. */
GOSPA_PRIVATE void gospa_read_v2000_alias(gospa_ctab *ctab) {
    gospa_text label = gospa_trim(ctab->line);
    if (gospa_is_r_group(label) ||
        gospa_is_one_of(label,
                        "Ph Et Pr iPr Bu tBu Ac Bn Bz Ts Tf Ms Ar Boc Cbz Fmoc TMS TBS OMe "
                        "MeO OEt EtO OAc AcO OPh OBn OTs OTf SMe NMe2 NHAc NHBoc NO2 O2N CF3 "
                        "F3C CCl3 COOH HOOC CO2H HO2C CO2Me CO2Et COOMe COOEt SO3H"))
        gospa_note_pseudo_atom(ctab, label);
}

/* Old files have neither a version tag nor M END. A tagged one that stops without it may have lost
   its charges, unless data or $$$$ show that it is whole. */
GOSPA_PRIVATE int gospa_read_v2000_properties(gospa_ctab *ctab, int tagged) {
    gospa_v2000_properties seen = {0, 0, 0, 0};
    int from, to, skipped = 0;
    while (gospa_next_line(ctab)) {
        gospa_text line = ctab->line;
        if (skipped > 0) {
            skipped--;
        } else if (gospa_ends_table(line) || gospa_starts_with(line, ">")) {
            return 1;
        } else if (gospa_starts_with(line, "M ")) {
            if (!gospa_read_v2000_property(ctab, &seen))
                return 0;
        } else if (gospa_starts_with(line, "A  ")) {
            if (gospa_next_line(ctab))
                gospa_read_v2000_alias(ctab);
        } else if (gospa_starts_with(line, "G  ")) {
            skipped = 1;
        } else if (gospa_starts_with(line, "S  SKP")) {
            gospa_parse_int(gospa_slice(line, 6, 3), &skipped);
        } else if (gospa_parse_pair(line, &from, &to) || gospa_byte_at(line, 5) == '.') {
            return gospa_bad_line(ctab, "there are more atoms or bonds than the counts line says");
        } else if (gospa_starts_with(gospa_trim(line), "M  ")) {
            return gospa_bad_line(ctab, "a line of properties must start in column 1");
        }
    }
    return !tagged || gospa_ends_record(ctab->line) ||
           gospa_bad_line(ctab, "the record is cut short: it has no M  END line");
}

/* Starts at the counts line. */
GOSPA_PRIVATE int gospa_read_v2000(gospa_ctab *ctab) {
    int atoms = 0, bonds = 0, tagged = gospa_tagged_version(ctab->line) != 0;
    gospa_parse_pair(ctab->line, &atoms, &bonds);
    if (!gospa_reserve_table(ctab, atoms, bonds))
        return 0;
    for (int i = 0; i < atoms + bonds; i++) {
        if (!gospa_next_line(ctab))
            return gospa_bad_line(ctab,
                                  "the record is cut short: it should have %d atoms and %d bonds",
                                  atoms, bonds);
        if (i < atoms ? !gospa_read_v2000_atom(ctab, atoms)
                      : !gospa_read_v2000_bond(ctab, i - atoms, bonds))
            return 0;
    }
    return gospa_read_v2000_properties(ctab, tagged);
}

#endif /* GOSPA_CHEM_V2000_H */
