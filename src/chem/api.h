/* ==== Molecules ==================================================================================

A molecule is a graph. Its nodes are the heavy atoms, labelled by atomic number, and an edge's
weight is its bond order: 1.5 if aromatic, 1 if dative. Hydrogens, drawn or not, are a count on
their atom. Stereo marks, isotopes and atom maps are read and dropped. Valences are checked,
aromaticity is perceived afresh, and nitro groups, sulfoxides and their kin take one form, so every
spelling of a molecule gives one graph. A molecule never changes once it is made. */
#ifndef GOSPA_CHEM_API_H
#define GOSPA_CHEM_API_H

#include "../core/api.h"

#define GOSPA_MAX_ATOMS 10000 /* in one molecule, drawn hydrogens included */
#define GOSPA_MAX_BONDS 20000

typedef struct gospa_molecule gospa_molecule;

/* Numbered as in a molfile. */
typedef enum gospa_bond_type {
    GOSPA_BOND_SINGLE = 1,
    GOSPA_BOND_DOUBLE = 2,
    GOSPA_BOND_TRIPLE = 3,
    GOSPA_BOND_AROMATIC = 4,
    GOSPA_BOND_DATIVE = 9, /* `from` gives both electrons */
    GOSPA_BOND_QUADRUPLE = 14
} gospa_bond_type;

typedef struct gospa_atom {
    int element; /* the atomic number */
    int charge;
    int hydrogens;       /* attached to it, and not listed as atoms */
    int exact_hydrogens; /* if 0, more hydrogens are added until the valence is a usual one */

    /* Results, ignored on input. */
    int number; /* its place among the atoms that you gave; -1 for an added hydrogen */
    int aromatic;
    int ring_size; /* of the smallest ring through it; 0 if there is none */

    uint64_t reserved[2];
} gospa_atom;

typedef struct gospa_bond {
    int from, to; /* atoms */
    gospa_bond_type type;

    /* Results, ignored on input. */
    gospa_bond_type kekule; /* its type in one Kekule form, for drawing */
    int ring_size;

    uint64_t reserved[2];
} gospa_bond;

/* Reads OpenSMILES, with `->` and `<-` for dative bonds. A CXSMILES tail or a name may follow after
   white space. Atoms are numbered as they are written. An error gives the column. */
GOSPA_API gospa_status gospa_molecule_from_smiles(const gospa_context *context, const char *smiles,
                                                  gospa_molecule **molecule, gospa_error *error);

/* Reads a V2000 or V3000 molfile, or the first record of an SD file. Atoms are numbered in the
   order of their lines. An error gives the line. Queries, R-groups and polymers are refused by
   name. */
GOSPA_API gospa_status gospa_molecule_from_molfile(const gospa_context *context, const char *text,
                                                   size_t size, gospa_molecule **molecule,
                                                   gospa_error *error);

/* Takes a host's own atoms and bonds, in Kekule or aromatic form. An aromatic N-H needs its
   hydrogen, as a count or as an atom. An error's `item` is the atom at fault, if it is an atom. */
GOSPA_API gospa_status gospa_molecule_from_atoms(const gospa_context *context,
                                                 const gospa_atom *atoms, size_t atom_count,
                                                 const gospa_bond *bonds, size_t bond_count,
                                                 gospa_molecule **molecule, gospa_error *error);

GOSPA_API void gospa_molecule_free(gospa_molecule *molecule);

/* The molecule's graph. It points into the molecule, and is valid until that is freed. */
GOSPA_API gospa_graph gospa_molecule_graph(const gospa_molecule *molecule);

/* The atom at a node of that graph, and the bond at an edge, whose ends are nodes. Nodes are in the
   order of your atoms, and `number` leads back to them. Out of range, as for the partner -1 of an
   unassigned node, an atom's `number` is -1 and all else is 0. */
GOSPA_API gospa_atom gospa_molecule_atom(const gospa_molecule *molecule, int node);
GOSPA_API gospa_bond gospa_molecule_bond(const gospa_molecule *molecule, int edge);

typedef struct gospa_counts {
    int atoms;     /* heavy atoms */
    int bonds;     /* between heavy atoms */
    int hydrogens; /* all of them */
    int charge;
    int aromatic_bonds;
    uint64_t reserved[2];
} gospa_counts;

GOSPA_API gospa_counts gospa_molecule_counts(const gospa_molecule *molecule);

/* Options of gospa_molecule_copy, to be joined with |. */
#define GOSPA_LARGEST_FRAGMENT 1u /* keep only the fragment with the most heavy atoms */
#define GOSPA_HYDROGEN_NODES 2u   /* make a node of each hydrogen, after the heavy atoms */

/* A copy, or with options another form of the molecule. Its atoms keep their `number`. */
GOSPA_API gospa_status gospa_molecule_copy(const gospa_context *context,
                                           const gospa_molecule *molecule, unsigned options,
                                           gospa_molecule **copy, gospa_error *error);

/* "C" for 6; null unless the element is from 1 to 118. */
GOSPA_API const char *gospa_element_symbol(int element);

/* ---- SD files ----

These functions allocate nothing, and do not need the record's molecule to be sound.

    for (size_t at = 0, length; at < size; at += length) {
        length = gospa_sd_record_size(text + at, size - at, 1);
        if (length == 0)
            break;
        ... gospa_molecule_from_molfile(NULL, text + at, length, &molecule, &error) ...
    } */

/* Part of the caller's text, with no terminating zero. */
typedef struct gospa_text {
    const char *start;
    size_t size;
} gospa_text;

typedef struct gospa_sd_field {
    gospa_text name;
    gospa_text value; /* without white space at its ends; it may hold line breaks */
    uint64_t reserved[2];
} gospa_sd_field;

/* The bytes in the first record of the text, its `$$$$` line included. If `is_last` is 0, more text
   may follow, and 0 means that more is needed. Otherwise 0 means that only white space is left. */
GOSPA_API size_t gospa_sd_record_size(const char *text, size_t size, int is_last);

/* A record's title, without white space at its ends. */
GOSPA_API gospa_text gospa_sd_title(const char *record, size_t size);

/* Returns the number of data fields in a record, and stores as many as fit in `capacity`. */
GOSPA_API size_t gospa_sd_fields(const char *record, size_t size, gospa_sd_field *fields,
                                 size_t capacity);

#endif /* GOSPA_CHEM_API_H */
