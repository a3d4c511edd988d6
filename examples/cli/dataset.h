/* Records, from whichever kind of input, and sets of them in memory. */
#ifndef DATASET_H
#define DATASET_H

#include "gospa.h"

/* A record owns what it points to. */
typedef struct Record {
    size_t row;   /* counts data records from 1 */
    size_t line;  /* where it starts in the file; 0 if that does not apply */
    size_t place; /* among the records that have a graph, from 0: its name in kept distances */
    char *id;
    int is_named; /* if not, its row stands in for the id, and changes when the file is sorted */
    char *smiles; /* as it was written; empty if the input has none */
    char *fault;  /* why the record is bad, or null */

    int has_graph;
    gospa_graph graph;
    gospa_molecule *molecule; /* null for a graph that is no molecule... */
    void *storage;            /* ...whose arrays are in this one block instead */

    char *label;  /* the target as it was written; null if it is missing */
    double value; /* that number, or the index of that class; NaN if it is missing */
} Record;

typedef struct Dataset {
    const char *name; /* for messages */
    Record *records;
    size_t count, capacity;
    int class_count;          /* 0 unless the targets are classes */
    const char **class_names; /* in strcmp's order */
    int is_folder;            /* of graphs that are no molecules */
    int is_view;              /* its records and classes belong to another set */
} Dataset;

void free_record(Record *record);

/* Its fault, or "ok". */
const char *status_of(const Record *record);

/* Appends a record that is all zeros, but for its row and a missing value. */
Record *add_record(Dataset *data);

/* Views: the records at some indices; those that are not bad; those of them with a target. */
Dataset select_records(const Dataset *data, const size_t *indices, size_t count);
Dataset sound_records(const Dataset *data);
Dataset measured_records(const Dataset *data);

void free_dataset(Dataset *data);

/* Arrays with an entry for each record, as the library takes them. The caller frees the array. */
gospa_graph *graphs_of(const Dataset *data);
gospa_molecule **molecules_of(const Dataset *data);
double *values_of(const Dataset *data);

/* Fails if one holds molecules and the other a TU folder's graphs, whose labels are no elements. */
void check_comparable(const Dataset *a, const Dataset *b);

/* Like `check`, but names the row if the error is about an item of `data`. */
void check_records(gospa_status status, const gospa_error *error, const Dataset *data);

/* The same for a call on pairs of records; `columns` may be null. It names the largest record if a
   pair is beyond a solver's limit. */
void check_pairs(gospa_status status, const gospa_error *error, const Dataset *rows,
                 const Dataset *columns);

#endif
