/* ---- The V3000 connection table: blocks of free-form lines ---- */
#ifndef GOSPA_CHEM_V3000_H
#define GOSPA_CHEM_V3000_H

#include "../core/sort.h"
#include "ctab.h"

typedef struct gospa_v3000 {
    gospa_ctab *ctab;
    gospa_text entry; /* what is left of the current line, with its continuations */
    char *joined;     /* room for those */
    int atom_count, bond_count, bonds_read;
    int *indices; /* each atom's index in the file, which may have gaps */
    int *sorted;  /* the atoms by index, and spare room for sorting them */
    int sorted_count;
} gospa_v3000;

/* The next line without its "M  V30 ". Blank lines are passed over. */
GOSPA_PRIVATE int gospa_next_v3000_line(gospa_ctab *ctab, gospa_text *content) {
    do {
        if (!gospa_next_line(ctab) || gospa_ends_table(ctab->line))
            return gospa_bad_line(ctab, "the record is cut short: it has no END CTAB line");
    } while (gospa_trim(ctab->line).size == 0);
    if (!gospa_starts_with(ctab->line, "M  V30"))
        return gospa_bad_line(ctab, "a line of a V3000 table must start with 'M  V30 '");
    *content = gospa_text_from(ctab->line, 7);
    while (content->size > 0 && gospa_is_space(content->start[content->size - 1]))
        content->size--;
    return 1;
}

/* A line that ends in '-' goes on in the next, even in the middle of a word. */
GOSPA_PRIVATE int gospa_next_v3000_entry(gospa_v3000 *table) {
    gospa_ctab *ctab = table->ctab;
    size_t size = 0;
    for (;;) {
        gospa_text part;
        int continued;
        if (!gospa_next_v3000_line(ctab, &part))
            return 0;
        continued = gospa_byte_at(part, part.size - 1) == '-';
        if (!continued && size == 0) {
            table->entry = part;
            return 1;
        }
        if (!table->joined)
            table->joined = GOSPA_DRAFT_NEW(ctab->draft, char, part.size + ctab->rest.size);
        if (!table->joined)
            return 0;
        memcpy(table->joined + size, part.start, part.size);
        size += part.size - (size_t)continued;
        table->entry = gospa_text_of(table->joined, size);
        if (!continued)
            return 1;
    }
}

/* A word, in which quotes and parentheses may hold spaces. */
GOSPA_PRIVATE gospa_text gospa_take_token(gospa_v3000 *table) {
    gospa_text rest = gospa_trim(table->entry);
    int quoted = 0, listed = 0;
    size_t size = 0;
    for (; size < rest.size && (quoted || listed || !gospa_is_space(rest.start[size])); size++) {
        char c = rest.start[size];
        quoted ^= c == '"';
        if (!quoted && (c == '(' || c == ')'))
            listed = c == '(';
    }
    table->entry = gospa_text_from(rest, size);
    return gospa_slice(rest, 0, size);
}

/* Takes tokens up to the next KEY=value, and gives the key in capitals. Returns 0 at the end. */
GOSPA_PRIVATE int gospa_take_setting(gospa_v3000 *table, gospa_quote *room, gospa_text *key,
                                     gospa_text *value) {
    while (table->entry.size > 0) {
        gospa_text token = gospa_take_token(table);
        for (size_t i = 0; i < token.size && i < sizeof room->text; i++) {
            room->text[i] = (char)gospa_to_upper(token.start[i]);
            if (token.start[i] == '=') {
                *key = gospa_text_of(room->text, i);
                *value = gospa_text_from(token, i + 1);
                return 1;
            }
        }
    }
    return 0;
}

GOSPA_PRIVATE int gospa_take_index(gospa_v3000 *table, const char *what, int *index) {
    gospa_text token = gospa_take_token(table);
    if (token.size == 0)
        return gospa_bad_line(table->ctab, "%s is missing", what);
    return gospa_parse_in_range(table->ctab, token, what, 0, 999999999, index);
}

GOSPA_PRIVATE int gospa_read_v3000_counts(gospa_v3000 *table) {
    if (table->indices)
        return gospa_bad_line(table->ctab, "the table has a second COUNTS line");
    if (!gospa_take_index(table, "the count of atoms", &table->atom_count) ||
        !gospa_take_index(table, "the count of bonds", &table->bond_count) ||
        !gospa_reserve_table(table->ctab, table->atom_count, table->bond_count))
        return 0;
    table->indices = GOSPA_DRAFT_NEW(table->ctab->draft, int, table->atom_count);
    table->sorted = GOSPA_DRAFT_NEW(table->ctab->draft, int, 2 * table->atom_count);
    return table->indices && table->sorted;
}

GOSPA_PRIVATE int gospa_read_v3000_atom(gospa_v3000 *table) {
    gospa_ctab *ctab = table->ctab;
    gospa_draft_atom *atom;
    gospa_text key, value;
    gospa_quote room;
    int sound = 1;
    if (ctab->draft->atom_count == table->atom_count)
        return gospa_bad_line(ctab, "there are more atoms than the COUNTS line says");
    if (!gospa_take_index(table, "the atom's index", &table->indices[ctab->draft->atom_count]))
        return 0;
    atom = gospa_add_table_atom(ctab, gospa_take_token(table));
    while (atom && sound && gospa_take_setting(table, &room, &key, &value)) {
        if (gospa_text_is(value, "0"))
            continue;
        if (gospa_text_is(key, "CHG"))
            sound = gospa_parse_charge(ctab, value, atom);
        else if (gospa_text_is(key, "RAD"))
            sound = gospa_parse_radical(ctab, value, atom);
        else if (gospa_text_is(key, "VAL"))
            sound = gospa_parse_valence(ctab, value, atom);
        else if (gospa_is_one_of(key, "HCOUNT SUBST UNSAT RBCNT"))
            sound = gospa_refuse_feature(ctab, "a query", "the search property", key);
        else if (gospa_is_one_of(key, "RGROUPS ATTCHPT"))
            sound = gospa_refuse_feature(ctab, "a structure with an R-group", "the property", key);
        else if (gospa_text_is(key, "ATTCHORD"))
            sound = gospa_refuse_feature(ctab, "a polymer", "a template atom with", key);
    }
    return atom && sound;
}

GOSPA_PRIVATE int gospa_by_file_index(const void *indices, int a, int b) {
    return GOSPA_COMPARE(((const int *)indices)[a], ((const int *)indices)[b]);
}

GOSPA_PRIVATE int gospa_sort_v3000_atoms(gospa_v3000 *table) {
    const gospa_draft *draft = table->ctab->draft;
    int count = table->sorted_count = draft->atom_count;
    if (count != table->atom_count)
        return gospa_bad_line(table->ctab, "there are %d atoms, but the COUNTS line says %d", count,
                              table->atom_count);
    gospa_sort_indices(table->sorted, (size_t)count, table->sorted + count, gospa_by_file_index,
                       table->indices);
    for (int i = 1; i < count; i++)
        if (table->indices[table->sorted[i]] == table->indices[table->sorted[i - 1]])
            return gospa_fail_at(draft, draft->atoms[table->sorted[i]].place, GOSPA_ERROR_FORMAT,
                                 "two atoms have the index %d", table->indices[table->sorted[i]]);
    return 1;
}

/* Takes an index, and gives the atom that has it. */
GOSPA_PRIVATE int gospa_take_v3000_atom(gospa_v3000 *table, int *atom) {
    int index, low = 0, high = table->sorted_count;
    if (!gospa_take_index(table, "an atom's index", &index))
        return 0;
    while (low < high) {
        int middle = (low + high) / 2;
        *atom = table->sorted[middle];
        if (table->indices[*atom] == index)
            return 1;
        if (table->indices[*atom] < index)
            low = middle + 1;
        else
            high = middle;
    }
    return gospa_bad_line(table->ctab, "no atom has the index %d", index);
}

GOSPA_PRIVATE int gospa_read_v3000_bond(gospa_v3000 *table) {
    gospa_text type, key, value;
    gospa_quote room;
    int index, from, to;
    if (table->bonds_read++ == table->bond_count)
        return gospa_bad_line(table->ctab, "there are more bonds than the COUNTS line says");
    if (!gospa_take_index(table, "the bond's index", &index))
        return 0;
    type = gospa_take_token(table);
    if (!gospa_take_v3000_atom(table, &from) || !gospa_take_v3000_atom(table, &to))
        return 0;
    while (gospa_take_setting(table, &room, &key, &value))
        if (gospa_is_one_of(key, "TOPO ENDPTS") && !gospa_text_is(value, "0"))
            return gospa_refuse_feature(table->ctab, "a query", "the bond property", key);
    return gospa_add_table_bond(table->ctab, from, to, type);
}

GOSPA_PRIVATE int gospa_read_v3000_group(gospa_v3000 *table) {
    gospa_text key, value, atoms = gospa_text_of(NULL, 0), data = atoms;
    gospa_quote room;
    int atom;
    gospa_take_token(table);
    if (!gospa_check_group_type(table->ctab, gospa_take_token(table)))
        return 0;
    while (gospa_take_setting(table, &room, &key, &value)) {
        if (gospa_text_is(key, "ATOMS") && gospa_starts_with(value, "(1 "))
            atoms = gospa_slice(value, 3, value.size - 4);
        else if (gospa_text_is(key, "FIELDDATA"))
            data = gospa_starts_with(value, "\"") ? gospa_slice(value, 1, value.size - 2) : value;
    }
    if (atoms.size == 0 || data.size == 0)
        return 1;
    table->entry = atoms;
    if (!gospa_take_v3000_atom(table, &atom))
        return 0;
    gospa_apply_group_data(data, &table->ctab->draft->atoms[atom]);
    return 1;
}

/* Reads the entries up to the block's END. A null `read` passes over them. */
GOSPA_PRIVATE int gospa_read_v3000_block(gospa_v3000 *table, int (*read)(gospa_v3000 *)) {
    if (!table->indices)
        return gospa_bad_line(table->ctab, "the COUNTS line must come before this block");
    while (gospa_next_v3000_entry(table)) {
        if (gospa_starts_with(gospa_trim(table->entry), "END "))
            return 1;
        if (read && !read(table))
            return 0;
    }
    return 0;
}

/* R-groups and the templates of a biopolymer are defined after the table. */
GOSPA_PRIVATE int gospa_finish_v3000(gospa_v3000 *table) {
    gospa_ctab *ctab = table->ctab;
    if (table->sorted_count == 0)
        return gospa_bad_line(ctab, "the table has no block of atoms");
    if (table->bonds_read != table->bond_count)
        return gospa_bad_line(ctab, "there are %d bonds, but the COUNTS line says %d",
                              table->bonds_read, table->bond_count);
    while (gospa_next_line(ctab) && gospa_starts_with(ctab->line, "M  V30 ")) {
        gospa_text block = gospa_text_from(ctab->line, 7);
        if (gospa_starts_with(block, "BEGIN RGROUP"))
            return gospa_refuse_feature(ctab, "a structure with an R-group", "the line", block);
        if (gospa_starts_with(block, "BEGIN TEMPLATE"))
            return gospa_refuse_feature(ctab, "a polymer", "the line", block);
    }
    return 1;
}

/* Starts at the counts line, which holds nothing but the tag. */
GOSPA_PRIVATE int gospa_read_v3000(gospa_ctab *ctab) {
    gospa_v3000 table;
    int sound = 1;
    memset(&table, 0, sizeof table);
    table.ctab = ctab;
    while (sound && gospa_next_v3000_entry(&table)) {
        gospa_text word = gospa_take_token(&table), block = gospa_trim(table.entry);
        if (gospa_text_is(word, "END"))
            return gospa_finish_v3000(&table);
        if (gospa_text_is(word, "COUNTS"))
            sound = gospa_read_v3000_counts(&table);
        else if (gospa_text_is(word, "LINKNODE"))
            sound = gospa_refuse_feature(ctab, "a query", "a repeating atom,", word);
        else if (!gospa_text_is(word, "BEGIN") || gospa_starts_with(block, "CTAB"))
            continue;
        else if (gospa_text_is(block, "ATOM") && table.sorted_count == 0)
            sound = gospa_read_v3000_block(&table, gospa_read_v3000_atom) &&
                    gospa_sort_v3000_atoms(&table);
        else if (gospa_text_is(block, "ATOM"))
            sound = gospa_bad_line(ctab, "the table has a second block of atoms");
        else if (gospa_text_is(block, "BOND"))
            sound = gospa_read_v3000_block(&table, gospa_read_v3000_bond);
        else
            sound = gospa_read_v3000_block(
                &table, gospa_text_is(block, "SGROUP") ? gospa_read_v3000_group : NULL);
    }
    return 0;
}

#endif /* GOSPA_CHEM_V3000_H */
