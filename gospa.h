/* gospa.h 1.0.0: the graph GOSPA distance between graphs or molecules, its parts, and a Gaussian
   process that predicts properties from it. MIT or public domain; see the end of the file.

In one C or C++ file, define GOSPA_IMPLEMENTATION before you include this. Link with -lm.

    #define GOSPA_IMPLEMENTATION
    #include "gospa.h"
    #include <stdio.h>

    int main(void) {
        const char *smiles[] = {"CO", "CCO", "CCCO", "CCCCCO", "CCCCCCO", "CCCCO"};
        double boils_at[] = {65, 78, 97, 138, 157};
        gospa_molecule *molecules[6] = {0};
        gospa_measurements data = {0};
        gospa_model *model = NULL;
        gospa_prediction butanol;
        gospa_error error;
        int ok = 1;
        for (int i = 0; ok && i < 6; i++)
            ok = gospa_molecule_from_smiles(NULL, smiles[i], &molecules[i], &error) == GOSPA_OK;
        data.count = 5;
        data.molecules = molecules;
        data.values = boils_at;
        ok = ok && gospa_model_fit(NULL, &data, NULL, &model, &error) == GOSPA_OK &&
             gospa_model_predict(NULL, model, &molecules[5], 1, NULL, &butanol, &error) == GOSPA_OK;
        if (ok)
            printf("butanol boils at %.0f +- %.0f\n", butanol.mean, butanol.sd);
        else
            printf("%s\n", error.message);
        gospa_model_free(model);
        for (int i = 0; i < 6; i++)
            gospa_molecule_free(molecules[i]);
        return !ok;
    }

Beside the implementation you may define:

    GOSPA_THREADS   use all cores, on POSIX (link with -pthread) or Windows threads
    GOSPA_NO_SIMD   no vector instructions; otherwise the best are chosen at run time
    GOSPA_STATIC    export no symbol
    GOSPA_API       what stands before each function, such as __declspec(dllexport)

The declarations follow with their contracts: shared types, distances, explanations, molecules,
Gaussian processes, models, files. Nothing after them is public. This file is joined from the
project's src/ folder, which is the place to change it. */
#ifndef GOSPA_H
#define GOSPA_H

#define GOSPA_VERSION_MAJOR 1
#define GOSPA_VERSION_MINOR 0
#define GOSPA_VERSION_PATCH 0

/* ==== Types that gospa.h and gospa_mlg.h share ===================================================

Every function follows the same habits.

- Arguments run: context, inputs, options, outputs, error. The context, the options and the error
  may each be null, for the defaults and for no report.
- A function that can fail returns a gospa_status. It never prints, exits or aborts, and a failure
  leaves existing objects as they were and sets a new handle to null.
- An object copies what it keeps. Free it with its own function; freeing null does nothing. Any
  number of threads may use an object at once through const pointers.
- Arrays of results are the caller's. Matrices are stored by rows. Indices count from 0.
- Structs end in `reserved`, where later releases add fields without changing the size. Start a
  struct from its defaults function, or from all zeros if it has none. */
#ifndef GOSPA_CORE_API_H
#define GOSPA_CORE_API_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_PRIVATE static __attribute__((unused))
#else
#define GOSPA_PRIVATE static
#endif

#ifndef GOSPA_API
#if defined(GOSPA_STATIC)
#define GOSPA_API GOSPA_PRIVATE
#elif defined(__cplusplus)
#define GOSPA_API extern "C"
#else
#define GOSPA_API extern
#endif
#endif

typedef enum gospa_status {
    GOSPA_OK = 0,
    GOSPA_UNFINISHED = 1,        /* a work limit was reached; the results hold, with wider bounds */
    GOSPA_CANCELLED = 2,         /* the progress callback asked to stop */
    GOSPA_ERROR_ARGUMENT = 3,    /* a null pointer, a NaN, an option out of range */
    GOSPA_ERROR_MEMORY = 4,      /* the allocator refused, or the memory limit would be passed */
    GOSPA_ERROR_LIMIT = 5,       /* the input is beyond a stated size */
    GOSPA_ERROR_FORMAT = 6,      /* malformed text, or damaged bytes */
    GOSPA_ERROR_CHEMISTRY = 7,   /* well formed, but no molecule: a valence, no Kekule form */
    GOSPA_ERROR_UNSUPPORTED = 8, /* a query, a polymer, a file from a newer release */
    GOSPA_ERROR_NUMERIC = 9      /* a matrix that will not factorise, an overflow */
} gospa_status;

/* Why a call failed. The three places count from 1, and are 0 where they do not apply. */
typedef struct gospa_error {
    gospa_status status;
    size_t item;       /* which graph, molecule or target of an array */
    size_t line;       /* which line of a text */
    size_t column;     /* which byte of that line, or of a SMILES string */
    char message[256]; /* the cause, in English; it does not repeat the places */
    uint64_t reserved[4];
} gospa_error;

/* The vector instructions to use. One that the machine lacks gives the best below it. */
typedef enum gospa_vectors {
    GOSPA_VECTORS_BEST = 0,
    GOSPA_VECTORS_PORTABLE = 1,
    GOSPA_VECTORS_NEON = 2,
    GOSPA_VECTORS_AVX2 = 3,
    GOSPA_VECTORS_AVX512 = 4
} gospa_vectors;

/* What the host lends to a call. All zeros, like a null context, means malloc, no memory limit, no
   progress reports, and all cores if GOSPA_THREADS is defined beside the implementation. */
typedef struct gospa_context {
    void *user; /* passed to every callback */

    /* Give both or neither. They are called on the calling thread only. An object keeps `release`
       and `user` until it is freed. */
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    size_t memory_limit; /* the most bytes that one call may hold at once, its result included */

    /* Gets the name of the current stage and the fraction of it that is done. Return nonzero to
       cancel. It is called often, from any working thread, but never from two at once. */
    int (*progress)(void *user, const char *stage, double fraction);

    /* The host's own pool: run task(data, 0) ... task(data, count - 1), on any threads and in any
       order, and return when all have. Set `threads` to the size of the pool. */
    void (*parallel_for)(void *user, int count, void (*task)(void *data, int index), void *data);
    int threads; /* the most to use; results do not depend on it */

    gospa_vectors vectors;
    uint64_t reserved[8];
} gospa_context;

/* A graph, described by the caller's arrays. Give its edges as a list or as a matrix. */
typedef struct gospa_graph {
    int node_count;
    int directed;

    /* Edge k runs from node edges[2k] to node edges[2k + 1]. An edge may be listed again, and an
       undirected one in either direction, if it has the same weight each time. */
    int edge_count;
    const int *edges;
    const double *weights; /* one for each edge; null means 1 */

    /* node_count x node_count weights, 0 for no edge; symmetric unless the graph is directed. */
    const double *adjacency;

    /* What the nodes carry: a label each, or attribute_count numbers each, or nothing. */
    const int *labels;
    const double *attributes;
    int attribute_count;

    uint64_t reserved[4];
} gospa_graph;

#endif /* GOSPA_CORE_API_H */

/* ==== Distances ==================================================================================

Graph X has n nodes and adjacency matrix A; Y has m nodes and B. W is an n x m matrix, W >= 0, whose
rows and columns each sum to at most 1: how far each node of X is assigned to each node of Y.

    node   = sum_ij d(x_i, y_j)^p W_ij
    missed = c^p/2 (n - sum W)             false = c^p/2 (m - sum W)
    edge   = epsilon^p/2 |A W - W B|_1     (if either is directed: its mean with the transposes')

    distance = (min over W of node + missed + false + edge)^(1/p)

d is Euclidean between attributes; between labels it is 0 if they are equal and otherwise c. Nodes
that carry nothing all have label 0. With W real the distance is "relaxed", and a pseudometric: it
is 0 between graphs that colour refinement cannot tell apart. With W in {0, 1} it is a metric. */
#ifndef GOSPA_METRIC_API_H
#define GOSPA_METRIC_API_H

#define GOSPA_MAX_NODES 2048 /* in one graph */

typedef enum gospa_solver {
    GOSPA_SOLVER_FAST = 0,   /* the relaxed distance, to the tolerance */
    GOSPA_SOLVER_EXACT = 1,  /* the relaxed distance, by the simplex method */
    GOSPA_SOLVER_INTEGER = 2 /* the integer distance, by branch and bound */
} gospa_solver;

typedef struct gospa_metric {
    double c;       /* above 0: an unassigned node costs c^p/2; 3 */
    double p;       /* at least 1; 2 */
    double epsilon; /* at least 0: a missing edge of weight 1 costs epsilon^p; 1.4 */

    gospa_solver solver; /* GOSPA_SOLVER_FAST */
    double tolerance;    /* the fast solver stops at upper - lower <= tolerance * upper; 1e-3 */
    double effort;       /* scales the work limit for a pair, which counts steps, not time; 1 */

    /* If given, d between a label of X and a label of Y: finite and at least 0. For a matrix of
       costs, label the nodes by their indices. It may be called from several threads at once. */
    double (*label_distance)(void *user, int x_label, int y_label);
    void *user;

    uint64_t reserved[8];
} gospa_metric;

GOSPA_API gospa_metric gospa_metric_defaults(void);

/* lower <= the true distance <= upper, rounding errors included. */
typedef struct gospa_interval {
    double distance; /* the midpoint; from the integer solver, that of its best mapping */
    double lower;
    double upper;
    uint64_t reserved[2];
} gospa_interval;

/* The distance between two graphs. At the work limit it returns GOSPA_UNFINISHED with the interval
   that it has reached. */
GOSPA_API gospa_status gospa_distance(const gospa_context *context, const gospa_graph *x,
                                      const gospa_graph *y, const gospa_metric *metric,
                                      gospa_interval *result, gospa_error *error);

/* The row_count x column_count distances between two arrays of graphs, on all threads. If `columns`
   is null they are the rows again, and each pair is solved once. A pair gives the same bits in any
   matrix, so parts of the two arrays give any block of a larger one. GOSPA_UNFINISHED means that
   every distance is there, but some come from an interval wider than was asked for. */
GOSPA_API gospa_status gospa_distance_matrix(const gospa_context *context, const gospa_graph *rows,
                                             size_t row_count, const gospa_graph *columns,
                                             size_t column_count, const gospa_metric *metric,
                                             double *distances, gospa_error *error);

/* Graphs prepared once, to be compared with many queries under one metric. */
typedef struct gospa_library gospa_library;

typedef struct gospa_neighbour {
    size_t index; /* in the library */
    double distance;
    uint64_t reserved[2];
} gospa_neighbour;

GOSPA_API gospa_status gospa_library_create(const gospa_context *context, const gospa_graph *graphs,
                                            size_t count, const gospa_metric *metric,
                                            gospa_library **library, gospa_error *error);
GOSPA_API void gospa_library_free(gospa_library *library);

/* A row of distances to the whole library for each query. */
GOSPA_API gospa_status gospa_library_distances(const gospa_context *context,
                                               const gospa_library *library,
                                               const gospa_graph *queries, size_t query_count,
                                               double *distances, gospa_error *error);

/* The `most` nearest graphs among those at most `within` away (HUGE_VAL for any), in order of
   distance and then of index. They are those of a full scan, found with far less work. */
GOSPA_API gospa_status gospa_library_search(const gospa_context *context,
                                            const gospa_library *library, const gospa_graph *query,
                                            size_t most, double within, gospa_neighbour *neighbours,
                                            size_t *found, gospa_error *error);

#endif /* GOSPA_METRIC_API_H */

/* ==== Why two graphs differ ======================================================================

Many W may be optimal. The tie rule takes those with the largest sum W, and among them one with the
smallest edge cost. The four parts are then unique, and do not depend on the order of the nodes; W,
the shares and the mapping are still one answer among several. */
#ifndef GOSPA_METRIC_EXPLAIN_API_H
#define GOSPA_METRIC_EXPLAIN_API_H

/* They sum to distance^p. */
typedef struct gospa_parts {
    double node_cost;
    double missed_cost; /* of the nodes of X left unassigned */
    double false_cost;  /* of those of Y */
    double edge_cost;
    uint64_t reserved[2];
} gospa_parts;

/* An edge that a mapping pays for: an edge of X beside what it is mapped to, or an edge of Y that
   no edge of X is mapped to. If both graphs are symmetric an edge is listed once, else each way.
   An edge with one end unassigned costs half, and one with both unassigned is free and not here. */
typedef struct gospa_mismatch {
    int x_from, x_to;          /* nodes of X; -1 opposite an unassigned node of Y */
    int y_from, y_to;          /* their partners in Y; -1 opposite an unassigned node of X */
    double x_weight, y_weight; /* 0 where there is no edge */
    double cost;               /* these sum to the mapping's edge cost */
    uint64_t reserved[2];
} gospa_mismatch;

/* The library makes it and owns its arrays. Nodes are in the caller's numbering. */
typedef struct gospa_explanation {
    int x_count, y_count; /* nodes */

    /* The distance that is explained, and a W that has that cost. A node's share is half of the
       node and edge cost in its row or column, plus its unassigned cost. */
    gospa_interval interval;
    gospa_parts parts;
    const double *w;                   /* x_count x y_count */
    const double *x_shares, *y_shares; /* together they sum to distance^p */

    /* A mapping of whole nodes, and its cost beside the relaxed one, which is never greater. */
    const int *x_to_y, *y_to_x; /* each node's partner, or -1 */
    double mapping_distance;
    gospa_interval relaxed;
    gospa_parts mapping_parts;
    const gospa_mismatch *mismatches;
    size_t mismatch_count;

    uint64_t reserved[8];
} gospa_explanation;

/* Explains the relaxed distance, always by the exact solver, and rounds its W to a good mapping.
   With GOSPA_SOLVER_INTEGER it explains the integer distance, and W is the best mapping. At the
   work limit it returns GOSPA_UNFINISHED, and still makes the explanation of the best W so far.

   The exact solver takes graphs with up to 16384 pairs of nodes, such as 128 by 128; nodes that
   colour refinement cannot tell apart count once. The integer solver takes up to 256 nodes in a
   graph and a million pairs of edges. Beyond that they return GOSPA_ERROR_LIMIT. */
GOSPA_API gospa_status gospa_explain(const gospa_context *context, const gospa_graph *x,
                                     const gospa_graph *y, const gospa_metric *metric,
                                     gospa_explanation **explanation, gospa_error *error);

/* A good mapping, quickly and for graphs of any size, from the fast solver whichever the metric
   names. W is that mapping, and `interval` runs from the relaxed lower bound to its distance. */
GOSPA_API gospa_status gospa_map(const gospa_context *context, const gospa_graph *x,
                                 const gospa_graph *y, const gospa_metric *metric,
                                 gospa_explanation **explanation, gospa_error *error);

GOSPA_API void gospa_explanation_free(gospa_explanation *explanation);

/* exp(-distance^p / length), and the three factors whose product it is. */
typedef struct gospa_similarity {
    double whole;
    double node, unassigned, edge;
    uint64_t reserved[2];
} gospa_similarity;

GOSPA_API gospa_status gospa_parts_similarity(const gospa_parts *parts, double length,
                                              gospa_similarity *similarity, gospa_error *error);

typedef enum gospa_part {
    GOSPA_PART_NODE = 0,
    GOSPA_PART_UNASSIGNED = 1, /* missed + false */
    GOSPA_PART_EDGE = 2
} gospa_part;

/* Like gospa_distance_matrix, but each entry is the cost of one part, as gospa_explain gives it.
   That factor of the similarity is exp(-cost / length). */
GOSPA_API gospa_status gospa_part_matrix(const gospa_context *context, const gospa_graph *rows,
                                         size_t row_count, const gospa_graph *columns,
                                         size_t column_count, const gospa_metric *metric,
                                         gospa_part part, double *costs, gospa_error *error);

#endif /* GOSPA_METRIC_EXPLAIN_API_H */

/* ==== Molecules ==================================================================================

A molecule is a graph. Its nodes are the heavy atoms, labelled by atomic number, and an edge's
weight is its bond order: 1.5 if aromatic, 1 if dative. Hydrogens, drawn or not, are a count on
their atom. Stereo marks, isotopes and atom maps are read and dropped. Valences are checked,
aromaticity is perceived afresh, and nitro groups, sulfoxides and their kin take one form, so every
spelling of a molecule gives one graph. A molecule never changes once it is made. */
#ifndef GOSPA_CHEM_API_H
#define GOSPA_CHEM_API_H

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

/* ==== A Gaussian process on any kernel ===========================================================

The covariance is a weighted sum of the caller's terms. The weights, the lengths and the noise come
from the marginal likelihood. A term need not be positive semidefinite, nor of any particular scale.

    regression       targets, standardised inside, have covariance sum_t weight_t k_t + noise I
    classification   a probit likelihood, by expectation propagation; with three classes or more,
                     each against the rest. Probabilities are calibrated by leave-one-out.

Time grows as the cube of the number of training items, and memory as its square. */
#ifndef GOSPA_GP_API_H
#define GOSPA_GP_API_H

#define GOSPA_MAX_TERMS 64
#define GOSPA_MAX_CLASSES 64

/* One term's values. To fit, the matrix is count x count and symmetric. To predict, it has a row of
   `count` values for each query, against the training items in their order. */
typedef struct gospa_gp_term {
    const double *matrix;

    /* To fit: the matrix holds distances d, and k = exp(-d / length). Length 0 is fitted. */
    int is_distance;
    double length;

    /* To predict: each query's kernel with itself. It may be null for distances, and for a kernel
       whose training diagonal was all 1. */
    const double *diagonal;

    uint64_t reserved[4];
} gospa_gp_term;

typedef struct gospa_gp_options {
    /* 0 for regression. From 2, each target is a class: a whole number below class_count; 0 */
    int class_count;

    /* The least noise variance, as a fraction of the targets' variance; 1e-6. Apart from this, a
       prior holds the noise near 0.01 or above unless the data show that it is less. */
    double least_noise;

    uint64_t reserved[8];
} gospa_gp_options;

GOSPA_API gospa_gp_options gospa_gp_defaults(void);

typedef struct gospa_gp gospa_gp;

/* A constant target gives a process that predicts it. A class may have no training item. */
GOSPA_API gospa_status gospa_gp_fit(const gospa_context *context, const gospa_gp_term *terms,
                                    size_t term_count, const double *targets, size_t count,
                                    const gospa_gp_options *options, gospa_gp **gp,
                                    gospa_error *error);
GOSPA_API void gospa_gp_free(gospa_gp *gp);

/* What was fitted. The arrays have an entry for each term, and last as long as the process. */
typedef struct gospa_gp_summary {
    size_t count;
    size_t term_count;
    int class_count;
    const double *weights; /* for standardised targets */
    const double *lengths; /* 0 for a term that is no distance */
    double noise;          /* a standard deviation, in the units of the targets or of the latents */
    double log_likelihood; /* marginal, of the standardised targets or of the classes */
    uint64_t reserved[8];
} gospa_gp_summary;

GOSPA_API gospa_gp_summary gospa_gp_describe(const gospa_gp *gp);

/* For regression: a mean and a standard deviation, noise included, for each query. `deviations` may
   be null, which takes far less time. */
GOSPA_API gospa_status gospa_gp_predict(const gospa_context *context, const gospa_gp *gp,
                                        const gospa_gp_term *terms, size_t term_count,
                                        size_t query_count, double *means, double *deviations,
                                        gospa_error *error);

/* For a classifier: a row of class_count probabilities for each query. */
GOSPA_API gospa_status gospa_gp_classify(const gospa_context *context, const gospa_gp *gp,
                                         const gospa_gp_term *terms, size_t term_count,
                                         size_t query_count, double *probabilities,
                                         gospa_error *error);

/* See "Files" below. The file takes 4 count^2 bytes; with three classes or more, that for each. */
GOSPA_API size_t gospa_gp_save(const gospa_gp *gp, void *buffer, size_t capacity);
GOSPA_API gospa_status gospa_gp_load(const gospa_context *context, const void *bytes, size_t size,
                                     gospa_gp **gp, gospa_error *error);

#endif /* GOSPA_GP_API_H */

/* ==== Models =====================================================================================

Measured molecules in, predictions with error bars out: a Gaussian process whose hyperparameters all
come from the marginal likelihood of the training molecules. A model holds all that it needs, its
training molecules included, and never changes once it is made.

    gospa_measurements data = {count, molecules, values};
    gospa_model_fit(NULL, &data, NULL, &model, &error);
    gospa_model_predict(NULL, model, queries, query_count, NULL, predictions, &error);

Values, means and deviations are in the caller's units. "Training molecule i" counts through the
measurements given to the fit, and then through those of each update. */
#ifndef GOSPA_MODEL_API_H
#define GOSPA_MODEL_API_H

#define GOSPA_LANDMARKS_ABOVE 5000  /* molecules: a larger model takes landmarks by default */
#define GOSPA_MAX_FULL_MODEL 20000  /* molecules in a model without landmarks */
#define GOSPA_MAX_MOLECULES 2000000 /* in one call, and in one model */
#define GOSPA_MAX_BATCH 1000        /* of suggestions */

typedef struct gospa_model gospa_model;

/* Give values for a regression or classes for a classifier, one for each molecule. */
typedef struct gospa_measurements {
    size_t count;
    gospa_molecule *const *molecules;
    const double *values;
    const char *const *classes; /* by name */
    const char *const *ids;     /* kept with the model; may be null */
    uint64_t reserved[4];
} gospa_measurements;

/* The host's memory of distances, to share them between models or to resume a long run. The library
   asks for each distance before it solves a pair, and records each that it has solved, always on
   the calling thread. `molecule` is an index into the molecules passed to the call, and `training`
   the index of a training molecule. Of the metric, only epsilon varies within a call. */
typedef struct gospa_memo {
    void *user;
    double (*recall)(void *user, double epsilon, size_t molecule, size_t training); /* or -1 */
    void (*record)(void *user, double epsilon, size_t molecule, size_t training, double distance);
    uint64_t reserved[4];
} gospa_memo;

typedef enum gospa_kernel {
    GOSPA_KERNEL_HYBRID = 0, /* the GOSPA term, and terms on counts of substructures */
    GOSPA_KERNEL_GOSPA = 1,  /* the GOSPA term alone: exp(-distance^power / length) */
    GOSPA_KERNEL_COUNTS = 2  /* the hybrid without its GOSPA term */
} gospa_kernel;

typedef enum gospa_epsilon_choice {
    GOSPA_EPSILON_SEARCH = 0, /* from metric.epsilon uphill, on a sample of the molecules */
    GOSPA_EPSILON_FIXED = 1,  /* metric.epsilon */
    GOSPA_EPSILON_GRID = 2    /* the best of 0, 0.2, ... 3 on all molecules: 16 times the work */
} gospa_epsilon_choice;

#define GOSPA_LANDMARKS_AUTOMATIC (-1)

/* Distances take nearly all of a fit's time. On a large set, set metric.tolerance to 0.1 for the
   hybrid, which is then several times faster and about as accurate. */
typedef struct gospa_fit_options {
    gospa_kernel kernel;                 /* GOSPA_KERNEL_HYBRID */
    gospa_metric metric;                 /* its defaults, at a wider tolerance; no label_distance */
    gospa_epsilon_choice epsilon_choice; /* GOSPA_EPSILON_SEARCH */
    double power;                        /* above 0 and at most metric.p; 1 */
    double length;                       /* 0 to fit it; 0 */
    unsigned form;                       /* gospa_molecule_copy's options, for every molecule; 0 */
    int landmarks;                       /* 0 for a full model; GOSPA_LANDMARKS_AUTOMATIC */
    uint64_t seed;                       /* for samples and landmarks; 0 */

    /* If given, nothing is optimised: the fields above and every hyperparameter come from it. */
    const gospa_model *like;
    const gospa_memo *memo;
    uint64_t reserved[8];
} gospa_fit_options;

GOSPA_API gospa_fit_options gospa_fit_defaults(void);

/* Needs two molecules or more, and values or classes that are not all the same. */
GOSPA_API gospa_status gospa_model_fit(const gospa_context *context, const gospa_measurements *data,
                                       const gospa_fit_options *options, gospa_model **model,
                                       gospa_error *error);
GOSPA_API void gospa_model_free(gospa_model *model);

typedef enum gospa_refit {
    GOSPA_REFIT = 0, /* optimise the hyperparameters again, all but epsilon */
    GOSPA_HOLD = 1   /* keep them */
} gospa_refit;

/* A new model with more measurements. Only the pairs that hold a new molecule are solved. With
   GOSPA_HOLD the result is that of a fit to all the data `like` the model, except that a model on
   landmarks keeps its landmarks, where a fit would draw others. */
GOSPA_API gospa_status gospa_model_update(const gospa_context *context, const gospa_model *model,
                                          const gospa_measurements *data, gospa_refit refit,
                                          gospa_model **updated, gospa_error *error);

/* A loaded model predicts exactly as the saved one did. For `save`, see "Files" below. */
GOSPA_API size_t gospa_model_save(const gospa_model *model, void *buffer, size_t capacity);
GOSPA_API gospa_status gospa_model_load(const gospa_context *context, const void *bytes,
                                        size_t size, gospa_model **model, gospa_error *error);

/* ---- Predictions ---- */

typedef struct gospa_prediction {
    /* A regression's: a new measurement's mean, standard deviation and 95% interval. */
    double mean, sd, lower95, upper95;

    /* A classifier's: the likeliest class and its probability. */
    int class_index;
    double probability;

    size_t nearest; /* a training molecule */
    double nearest_distance;
    int in_domain; /* 0 if it has an element that training lacked, or lies too far out */
    uint64_t reserved[4];
} gospa_prediction;

/* More from a prediction. Each array is the caller's, has a row for each molecule, and may be null.
   Only a classifier has probabilities, and only a regression the other three. */
typedef struct gospa_predict_options {
    double *probabilities; /* x class_count */
    double *covariance;    /* x count: joint, with sd^2 on the diagonal */
    double *by_term;       /* x term_count: each row sums to mean - the summary's offset */
    double *by_molecule;   /* x the summary's count: likewise */
    const gospa_memo *memo;
    uint64_t reserved[4];
} gospa_predict_options;

/* A molecule's prediction does not depend on the others in the call. */
GOSPA_API gospa_status gospa_model_predict(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *molecules, size_t count,
                                           const gospa_predict_options *options,
                                           gospa_prediction *predictions, gospa_error *error);

typedef enum gospa_goal {
    GOSPA_MAXIMIZE = 0,
    GOSPA_MINIMIZE = 1,
    GOSPA_EXPLORE = 2 /* where the model knows least */
} gospa_goal;

typedef struct gospa_suggestion {
    size_t index; /* among the candidates */
    double mean, sd;
    double score; /* higher is better: what it adds, given that those before it will be measured */
    uint64_t reserved[2];
} gospa_suggestion;

/* Which candidates to measure next for a regression, best first: at most `most`, none of them
   identical to another or to a training molecule. */
GOSPA_API gospa_status gospa_model_suggest(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *candidates, size_t count,
                                           gospa_goal goal, size_t most,
                                           gospa_suggestion *suggestions, size_t *found,
                                           gospa_error *error);

/* ---- What a model holds. Its strings and arrays live as long as it does. ---- */

typedef struct gospa_model_summary {
    gospa_fit_options options; /* with the epsilon, the length and the landmarks in use */
    size_t count;              /* of training molecules */

    int class_count;                /* 0 for a regression */
    const char *const *class_names; /* in strcmp's order */

    int term_count;
    const char *const *term_names;
    const double *term_weights;

    double log_likelihood; /* marginal, of the standardised values or of the classes */
    double offset;         /* the mean of the training values */
    double noise;          /* the standard deviation of a measurement */
    double calibration;    /* the factor by which the fit widened its deviations */
    double domain_radius;  /* the most that nearest_distance may be, within the domain */
    double left_out_error; /* leave-one-out: the RMSE, or the share of wrong classes */
    uint64_t reserved[8];
} gospa_model_summary;

GOSPA_API gospa_model_summary gospa_model_describe(const gospa_model *model);

typedef struct gospa_training_molecule {
    const char *id; /* empty if none was given */
    double value;
    int class_index;

    gospa_prediction left_out; /* from the other molecules; `nearest` is not identical to it */
    int outlier;               /* the measurement is very unlikely under that prediction */

    size_t first_identical; /* the first training molecule identical to it: perhaps itself */
    int disagrees;          /* with an identical molecule, by more than the noise explains */
    uint64_t reserved[4];
} gospa_training_molecule;

/* All zeros, with a null id, if there is no such molecule. */
GOSPA_API gospa_training_molecule gospa_model_molecule(const gospa_model *model, size_t index);

/* For each molecule, the index of the first that is identical to it, perhaps its own. Molecules are
   identical if they differ at most in atom order, stereochemistry and isotopes. */
GOSPA_API gospa_status gospa_find_identical(const gospa_context *context,
                                            gospa_molecule *const *molecules, size_t count,
                                            size_t *first, gospa_error *error);

#endif /* GOSPA_MODEL_API_H */

/* ==== Files ======================================================================================

Everything that gospa saves is a container of tagged sections with a checksum, the same on every
platform. A host can use it too, to keep several saved objects and its own data in one file.

Each function that saves returns the size of the file and cannot fail. The file is in `buffer` if
that size is at most `capacity`, so call it with a null buffer first to learn the size. */
#ifndef GOSPA_CORE_FILE_API_H
#define GOSPA_CORE_FILE_API_H

typedef struct gospa_section {
    const char *tag; /* four characters; the library's own tags are in capitals */
    int version;     /* of the content's layout, from 1 */
    const void *data;
    size_t size;
    uint64_t reserved[2];
} gospa_section;

GOSPA_API size_t gospa_sections_save(const gospa_section *sections, size_t count, void *buffer,
                                     size_t capacity);

/* Checks a file and finds sections in it. Set each one's tag, and its version to the newest that
   you can read. Each gets its stored version, and data that points into `bytes`; one that is absent
   gets version 0 and null. A newer one is GOSPA_ERROR_UNSUPPORTED. */
GOSPA_API gospa_status gospa_sections_find(const void *bytes, size_t size, gospa_section *sections,
                                           size_t count, gospa_error *error);

#endif /* GOSPA_CORE_FILE_API_H */

#endif /* GOSPA_H */

#if defined(GOSPA_IMPLEMENTATION) && !defined(GOSPA_IMPLEMENTED)
#define GOSPA_IMPLEMENTED

/* ---- Compiler differences, and the smallest helpers ---- */
#ifndef GOSPA_CORE_BASE_H
#define GOSPA_CORE_BASE_H

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer would take minutes to compile the kernels inlined and unrolled. */
#if defined(__SANITIZE_ADDRESS__)
#define GOSPA_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define GOSPA_SANITIZED
#endif
#endif

#if defined(GOSPA_SANITIZED) && defined(__GNUC__)
#define GOSPA_INLINE static inline __attribute__((unused))
#elif defined(__GNUC__) || defined(__clang__)
#define GOSPA_INLINE static inline __attribute__((always_inline, unused))
#elif defined(_MSC_VER)
#define GOSPA_INLINE static __forceinline
#else
#define GOSPA_INLINE static inline
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define GOSPA_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define GOSPA_PRINTF(format_at)
#endif

#define GOSPA_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GOSPA_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GOSPA_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define GOSPA_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* By the bits, so that a host's -ffast-math cannot remove the check. */
GOSPA_INLINE int gospa_is_finite(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 52 & 0x7ff) != 0x7ff;
}

GOSPA_PRIVATE int gospa_all_finite(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!gospa_is_finite(values[i]))
            return 0;
    return 1;
}

/* a * b, or SIZE_MAX if that overflows: an allocation of that size is then refused. */
GOSPA_INLINE size_t gospa_product(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

GOSPA_INLINE size_t gospa_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Atomic operations on a long. A compiler that has none runs everything on one thread. */
#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_HAS_ATOMICS 1
#define GOSPA_ATOMIC_LOAD(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define GOSPA_ATOMIC_SWAP(at, value) __atomic_exchange_n(at, value, __ATOMIC_ACQ_REL)
#define GOSPA_ATOMIC_ADD(at, value) __atomic_add_fetch(at, value, __ATOMIC_ACQ_REL)
#elif defined(_MSC_VER)
#include <intrin.h>
#define GOSPA_HAS_ATOMICS 1
#define GOSPA_ATOMIC_LOAD(at) _InterlockedOr(at, 0)
#define GOSPA_ATOMIC_SWAP(at, value) _InterlockedExchange(at, value)
#define GOSPA_ATOMIC_ADD(at, value) (_InterlockedExchangeAdd(at, value) + (value))
#else
#define GOSPA_HAS_ATOMICS 0
#define GOSPA_ATOMIC_LOAD(at) (*(at))
#define GOSPA_ATOMIC_SWAP(at, value) gospa_plain_swap(at, value)
#define GOSPA_ATOMIC_ADD(at, value) (*(at) += (value))
GOSPA_INLINE long gospa_plain_swap(long *at, long value) {
    long old = *at;
    *at = value;
    return old;
}
#endif

#endif /* GOSPA_CORE_BASE_H */

/* ---- One call into the library: its first failure, its memory and its progress ----

A public function is gospa_begin, the work, gospa_end. Private functions return nonzero for success
and leave the cause of a failure in the call. gospa_end frees all scratch memory, so no path needs
its own clean-up. Only gospa_fail, gospa_failed and gospa_advance may be used by worker threads. */
#ifndef GOSPA_CORE_CALL_H
#define GOSPA_CORE_CALL_H

#define GOSPA_ALIGNMENT 64

typedef struct gospa_block {
    struct gospa_block *older;
    size_t bytes;
} gospa_block;

/* Allocations that are freed together. All zeros is an empty arena. */
typedef struct gospa_arena {
    gospa_block *newest;
    void (*release)(void *user, void *memory);
    void *user;
} gospa_arena;

typedef struct gospa_call {
    gospa_context context;
    gospa_error error;
    gospa_error *report; /* the caller's, filled at the end */
    long failed;         /* atomic; set by whoever then writes `error` */
    gospa_arena scratch;
    size_t bytes_held;
    const char *stage;
    long stage_steps;
    long steps_done; /* atomic */
    long reporting;  /* atomic; a lock around the progress callback */
} gospa_call;

/* Records a failure, unless there is one already. Returns whether it did. */
GOSPA_PRIVATE GOSPA_PRINTF(3) int gospa_record_failure(gospa_call *call, gospa_status status,
                                                       const char *format, ...) {
    va_list arguments;
    if (GOSPA_ATOMIC_SWAP(&call->failed, 1L))
        return 0;
    call->error.status = status;
    va_start(arguments, format);
    vsnprintf(call->error.message, sizeof call->error.message, format, arguments);
    va_end(arguments);
    return 1;
}

GOSPA_INLINE int gospa_as_failure(int recorded) {
    (void)recorded;
    return 0;
}

/* gospa_fail(call, status, format, ...) is 0, for `return gospa_fail(...)`. It is a macro so that
   compilers and analysers see that. Formats avoid %f and %g, which follow the locale, and %zu. */
#define gospa_fail(...) gospa_as_failure(gospa_record_failure(__VA_ARGS__))

GOSPA_INLINE int gospa_failed(gospa_call *call) {
    return GOSPA_ATOMIC_LOAD(&call->failed) != 0;
}

/* Blames the failure on the item with this index, counted from 0. Returns 0. */
GOSPA_INLINE int gospa_blame(gospa_call *call, size_t index) {
    if (call->error.status != GOSPA_CANCELLED && call->error.status != GOSPA_ERROR_MEMORY)
        call->error.item = index + 1;
    return 0;
}

GOSPA_PRIVATE void gospa_begin(gospa_call *call, const gospa_context *context, gospa_error *error) {
    memset(call, 0, sizeof *call);
    if (context)
        call->context = *context;
    call->report = error;
    call->stage = "starting";
    if (!call->context.allocate != !call->context.release)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the context needs both allocate and release");
}

/* Zeroed and aligned memory for `count` items, or null after recording why. After any failure of
   the call it is always null, so checking the last of several allocations checks them all. */
GOSPA_PRIVATE void *gospa_allocate(gospa_call *call, gospa_arena *arena, size_t count,
                                   size_t size) {
    const gospa_context *context = &call->context;
    size_t bytes = gospa_product(count, size);
    gospa_block *block;
    char *memory;
    if (gospa_failed(call))
        return NULL;
    bytes = GOSPA_MIN(bytes, SIZE_MAX / 2) + sizeof(gospa_block) + GOSPA_ALIGNMENT;
    if (context->memory_limit && bytes > context->memory_limit - call->bytes_held) {
        gospa_fail(call, GOSPA_ERROR_MEMORY,
                   "the work needs at least %llu bytes, and the memory limit is %llu",
                   (unsigned long long)call->bytes_held + bytes,
                   (unsigned long long)context->memory_limit);
        return NULL;
    }
    if (bytes > SIZE_MAX / 2)
        block = NULL;
    else if (!context->allocate)
        block = (gospa_block *)calloc(1, bytes);
    else if ((block = (gospa_block *)context->allocate(context->user, bytes)) != NULL)
        memset(block, 0, bytes);
    if (!block) {
        gospa_fail(call, GOSPA_ERROR_MEMORY, "out of memory for %llu bytes",
                   (unsigned long long)bytes);
        return NULL;
    }
    block->older = arena->newest;
    block->bytes = bytes;
    arena->newest = block;
    arena->release = context->release;
    arena->user = context->user;
    call->bytes_held += bytes;
    memory = (char *)(block + 1);
    return memory + (GOSPA_ALIGNMENT - (uintptr_t)memory % GOSPA_ALIGNMENT) % GOSPA_ALIGNMENT;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): `type` is a type */
#define GOSPA_NEW(call, arena, type, count)                                                        \
    ((type *)gospa_allocate(call, arena, (size_t)(count), sizeof(type)))
#define GOSPA_SCRATCH(call, type, count) GOSPA_NEW(call, &(call)->scratch, type, count)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

/* Frees the blocks newer than `mark` and returns their bytes. The arena is passed by value, as it
   may live in one of its own blocks: gospa_free_blocks(object->arena, NULL) frees an object. */
GOSPA_PRIVATE size_t gospa_free_blocks(gospa_arena arena, const gospa_block *mark) {
    size_t bytes = 0;
    while (arena.newest != mark) {
        gospa_block *block = arena.newest;
        arena.newest = block->older;
        bytes += block->bytes;
        if (arena.release)
            arena.release(arena.user, block);
        else
            free(block);
    }
    return bytes;
}

/* Frees what this call put in an arena since `mark`, its newest block then; null frees it all. */
GOSPA_PRIVATE void gospa_rewind(gospa_call *call, gospa_arena *arena, gospa_block *mark) {
    gospa_arena before = *arena;
    arena->newest = mark;
    call->bytes_held -= gospa_free_blocks(before, mark);
}

/* A new object whose first member is the gospa_arena that owns it, or null. */
GOSPA_PRIVATE void *gospa_new_object(gospa_call *call, size_t size) {
    gospa_arena arena = {NULL, NULL, NULL};
    void *object = gospa_allocate(call, &arena, 1, size);
    if (object)
        memcpy(object, &arena, sizeof arena);
    return object;
}

GOSPA_PRIVATE gospa_status gospa_end(gospa_call *call) {
    gospa_rewind(call, &call->scratch, NULL);
    if (call->report)
        *call->report = call->error;
    return call->error.status;
}

/* Counts steps of the stage as done, and lets the host cancel. Returns whether to go on. Long
   loops call it every millisecond or so, with 0 steps if the stage is not theirs to count. */
GOSPA_PRIVATE int gospa_advance(gospa_call *call, long steps) {
    if (call->context.progress && !gospa_failed(call)) {
        (void)GOSPA_ATOMIC_ADD(&call->steps_done, steps);
        if (!GOSPA_ATOMIC_SWAP(&call->reporting, 1L)) {
            double done = (double)GOSPA_ATOMIC_LOAD(&call->steps_done);
            double fraction = done / (double)GOSPA_MAX(call->stage_steps, 1);
            if (!gospa_failed(call) &&
                call->context.progress(call->context.user, call->stage, GOSPA_MIN(fraction, 1.0)))
                gospa_fail(call, GOSPA_CANCELLED, "cancelled");
            (void)GOSPA_ATOMIC_SWAP(&call->reporting, 0L);
        }
    }
    return !gospa_failed(call);
}

/* Starts a stage of so many steps. `name` is a literal that a user can read. */
GOSPA_PRIVATE int gospa_stage(gospa_call *call, const char *name, size_t steps) {
    call->stage = name;
    call->stage_steps = (long)GOSPA_MIN(steps, (size_t)LONG_MAX);
    call->steps_done = 0;
    return gospa_advance(call, 0);
}

#endif /* GOSPA_CORE_CALL_H */

/* ---- Work on several threads: the host's pool, or threads of our own with GOSPA_THREADS ---- */
#ifndef GOSPA_CORE_JOBS_H
#define GOSPA_CORE_JOBS_H

#include <fenv.h>

#define GOSPA_MOST_THREADS 256

/* Does item `index`. `worker` is below gospa_workers and runs one item at a time, so it can select
   scratch memory allocated beforehand. An item's result must not depend on its worker. */
typedef void gospa_task(void *data, size_t index, int worker);

typedef struct gospa_job {
    gospa_call *call;
    gospa_task *task;
    void *data;
    long count;
    long taken;   /* atomic: items */
    long started; /* atomic: our own threads */
    fenv_t mode;  /* the calling thread's */
} gospa_job;

GOSPA_PRIVATE void gospa_work_on(void *data, int worker) {
    gospa_job *job = (gospa_job *)data;
    long taken;
    while (!gospa_failed(job->call) && (taken = GOSPA_ATOMIC_ADD(&job->taken, 1L)) <= job->count)
        job->task(job->data, (size_t)(taken - 1), worker);
}

/* Another thread may round differently, as new ones do under MinGW, and give other bits. */
GOSPA_PRIVATE void gospa_help_with(void *job, int worker) {
    fenv_t own;
    fegetenv(&own);
    fesetenv(&((gospa_job *)job)->mode);
    gospa_work_on(job, worker);
    fesetenv(&own);
}

/* A thread that fails to start is no failure: the others take its items. */
#if defined(GOSPA_THREADS) && defined(_WIN32)
#include <process.h>
#include <windows.h>

GOSPA_PRIVATE int gospa_core_count(void) {
    SYSTEM_INFO system_info;
    GetSystemInfo(&system_info);
    return (int)system_info.dwNumberOfProcessors;
}

GOSPA_PRIVATE unsigned __stdcall gospa_thread_main(void *job) {
    gospa_help_with(job, (int)GOSPA_ATOMIC_ADD(&((gospa_job *)job)->started, 1L));
    return 0;
}

GOSPA_PRIVATE void gospa_run_threads(gospa_job *job, int workers) {
    HANDLE threads[GOSPA_MOST_THREADS];
    int count = 0;
    for (int i = 1; i < workers; i++) {
        threads[count] = (HANDLE)_beginthreadex(NULL, 0, gospa_thread_main, job, 0, NULL);
        count += threads[count] != NULL;
    }
    gospa_work_on(job, 0);
    for (int i = 0; i < count; i++) {
        WaitForSingleObject(threads[i], INFINITE);
        CloseHandle(threads[i]);
    }
}
#elif defined(GOSPA_THREADS)
#include <pthread.h>
#include <unistd.h>

GOSPA_PRIVATE int gospa_core_count(void) {
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

GOSPA_PRIVATE void *gospa_thread_main(void *job) {
    gospa_help_with(job, (int)GOSPA_ATOMIC_ADD(&((gospa_job *)job)->started, 1L));
    return NULL;
}

GOSPA_PRIVATE void gospa_run_threads(gospa_job *job, int workers) {
    pthread_t threads[GOSPA_MOST_THREADS];
    int count = 0;
    for (int i = 1; i < workers; i++)
        count += pthread_create(&threads[count], NULL, gospa_thread_main, job) == 0;
    gospa_work_on(job, 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
#endif

/* How many workers gospa_parallel will use for `count` items; at least 1. */
GOSPA_PRIVATE int gospa_workers(gospa_call *call, size_t count) {
    int threads;
    if (!GOSPA_HAS_ATOMICS || count < 2)
        return 1;
#ifdef GOSPA_THREADS
    if (call->context.threads <= 0)
        call->context.threads = gospa_core_count();
    threads = call->context.threads;
#else
    threads = call->context.parallel_for ? call->context.threads : 1;
#endif
    threads = GOSPA_MAX(1, GOSPA_MIN(threads, GOSPA_MOST_THREADS));
    return (int)GOSPA_MIN((size_t)threads, count);
}

/* Runs the items in rising order of start, until all are done or the call fails. Not nestable. */
GOSPA_PRIVATE int gospa_parallel(gospa_call *call, size_t count, gospa_task *task, void *data) {
    int workers = gospa_workers(call, count);
    gospa_job job;
    if (count > (size_t)LONG_MAX - GOSPA_MOST_THREADS)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "too many items of work for this platform");
    job.call = call;
    job.task = task;
    job.data = data;
    job.count = (long)count;
    job.taken = job.started = 0;
    if (workers == 1) {
        gospa_work_on(&job, 0);
        return !gospa_failed(call);
    }
    fegetenv(&job.mode);
    if (call->context.parallel_for)
        call->context.parallel_for(call->context.user, workers, gospa_help_with, &job);
#ifdef GOSPA_THREADS
    else
        gospa_run_threads(&job, workers);
#endif
    return !gospa_failed(call);
}

#endif /* GOSPA_CORE_JOBS_H */

/* ---- Vectors of floats and doubles, so that a kernel is written once for every width ----

A kernel is an .inc template, included once for each set of lanes with GOSPA_LANES defined as the
set's name: portable, narrow (AVX2 or NEON) or wide (AVX-512), then _f32 or _f64. It names its
functions GOSPA_KERNEL(name), marks them GOSPA_TARGET, and uses gospa_real, gospa_vec, GOSPA_WIDTH
and the gospa_v operations. Loads and stores need no alignment. GOSPA_PICK then chooses at run time.

The portable lanes need no run-time check: plain numbers, one lane wide, or under GCC and Clang on
x86-64 the 16-byte vectors that every such machine has. */
#ifndef GOSPA_CORE_LANES_H
#define GOSPA_CORE_LANES_H

#define GOSPA_PASTE_NOW(a, b) a##b
#define GOSPA_PASTE(a, b) GOSPA_PASTE_NOW(a, b)
#define GOSPA_KERNEL(name) GOSPA_PASTE(name##_, GOSPA_LANES)
#define GOSPA_TARGET GOSPA_KERNEL(GOSPA_TARGET)
#define GOSPA_WIDTH ((int)GOSPA_KERNEL(GOSPA_WIDTH))
#define gospa_real GOSPA_KERNEL(gospa_real)
#define gospa_vec GOSPA_KERNEL(gospa_vec)
#define gospa_vload GOSPA_KERNEL(gospa_vload)
#define gospa_vstore GOSPA_KERNEL(gospa_vstore)
#define gospa_vset GOSPA_KERNEL(gospa_vset)
#define gospa_vadd GOSPA_KERNEL(gospa_vadd)
#define gospa_vsub GOSPA_KERNEL(gospa_vsub)
#define gospa_vmul GOSPA_KERNEL(gospa_vmul)
#define gospa_vdiv GOSPA_KERNEL(gospa_vdiv)
#define gospa_vmin GOSPA_KERNEL(gospa_vmin)
#define gospa_vmax GOSPA_KERNEL(gospa_vmax)
#define gospa_vfma GOSPA_KERNEL(gospa_vfma)   /* a * b + c */
#define gospa_vfnma GOSPA_KERNEL(gospa_vfnma) /* c - a * b */
#define gospa_vsum GOSPA_KERNEL(gospa_vsum)   /* of the lanes */

#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_USES(instructions) __attribute__((target(instructions)))
#else
#define GOSPA_USES(instructions)
#endif

#if defined(GOSPA_SANITIZED)
#define GOSPA_UNROLL
#elif defined(__clang__)
#define GOSPA_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define GOSPA_UNROLL _Pragma("GCC unroll 32")
#else
#define GOSPA_UNROLL
#endif

#if defined(GOSPA_NO_SIMD) || defined(__TINYC__)
#elif defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define GOSPA_X86
#define GOSPA_HAS_NARROW
#define GOSPA_HAS_WIDE
#elif defined(__aarch64__) || defined(_M_ARM64)
#define GOSPA_NEON
#define GOSPA_HAS_NARROW
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define GOSPA_LANE_TYPES(set, real, vec)                                                           \
    typedef real gospa_real_##set;                                                                 \
    typedef vec gospa_vec_##set;                                                                   \
    enum {                                                                                         \
        GOSPA_WIDTH_##set = sizeof(vec) / sizeof(real)                                             \
    };
#define GOSPA_LANE_FUNCTION(set, type, name) GOSPA_TARGET_##set GOSPA_INLINE type name##_##set
#define GOSPA_LANE_BINARY(set, vec, name, result)                                                  \
    GOSPA_TARGET_##set GOSPA_INLINE vec name##_##set(vec a, vec b) {                               \
        return result;                                                                             \
    }
#define GOSPA_LANE_TERNARY(set, vec, name, result)                                                 \
    GOSPA_TARGET_##set GOSPA_INLINE vec name##_##set(vec a, vec b, vec c) {                        \
        return result;                                                                             \
    }
#define GOSPA_LANE_MEMORY(set, real, vec, load, store, broadcast)                                  \
    GOSPA_LANE_TYPES(set, real, vec)                                                               \
    GOSPA_LANE_FUNCTION(set, vec, gospa_vload)(const real *at) {                                   \
        vec a;                                                                                     \
        load;                                                                                      \
        return a;                                                                                  \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, void, gospa_vstore)(real * at, vec a) {                               \
        store;                                                                                     \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, vec, gospa_vset)(real x) {                                            \
        return broadcast;                                                                          \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, real, gospa_vsum)(vec a) {                                            \
        real lane[GOSPA_WIDTH_##set];                                                              \
        gospa_vstore_##set(lane, a);                                                               \
        GOSPA_UNROLL for (int half = GOSPA_WIDTH_##set / 2; half > 0; half /= 2) {                 \
            for (int i = 0; i < half; i++)                                                         \
                lane[i] += lane[i + half];                                                         \
        }                                                                                          \
        return lane[0];                                                                            \
    }
#define GOSPA_LANE_INTRINSICS(set, vec, before, after)                                             \
    GOSPA_LANE_BINARY(set, vec, gospa_vadd, before##add##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vsub, before##sub##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vmul, before##mul##after(a, b))                              \
    GOSPA_LANE_BINARY(set, vec, gospa_vdiv, before##div##after(a, b))

#define GOSPA_PORTABLE_LANES(set, real, vec, broadcast, least, most)                               \
    GOSPA_LANE_MEMORY(set, real, vec, memcpy(&a, at, sizeof a), memcpy(at, &a, sizeof a),          \
                      broadcast)                                                                   \
    GOSPA_LANE_BINARY(set, vec, gospa_vadd, a + b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vsub, a - b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmul, (a) * (b))                                             \
    GOSPA_LANE_BINARY(set, vec, gospa_vdiv, a / b)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, least)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, most)                                                  \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, (a) * (b) + c)                                        \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, c - (a) * (b))

#define GOSPA_TARGET_portable_f32
#define GOSPA_TARGET_portable_f64
#if defined(GOSPA_X86)
#include <immintrin.h>
#endif
#if defined(GOSPA_X86) && (defined(__GNUC__) || defined(__clang__))
GOSPA_PORTABLE_LANES(portable_f32, float, __m128, _mm_set1_ps(x), _mm_min_ps(a, b),
                     _mm_max_ps(a, b))
GOSPA_PORTABLE_LANES(portable_f64, double, __m128d, _mm_set1_pd(x), _mm_min_pd(a, b),
                     _mm_max_pd(a, b))
#else
GOSPA_PORTABLE_LANES(portable_f32, float, float, x, GOSPA_MIN(a, b), GOSPA_MAX(a, b))
GOSPA_PORTABLE_LANES(portable_f64, double, double, x, GOSPA_MIN(a, b), GOSPA_MAX(a, b))
#endif

#if defined(GOSPA_X86)
#define GOSPA_TARGET_narrow_f32 GOSPA_USES("avx2,fma")
#define GOSPA_TARGET_narrow_f64 GOSPA_TARGET_narrow_f32
#define GOSPA_TARGET_wide_f32 GOSPA_USES("avx2,fma,avx512f,avx512dq,avx512vl")
#define GOSPA_TARGET_wide_f64 GOSPA_TARGET_wide_f32
#define GOSPA_X86_LANES(set, real, vec, mm, kind, least, most)                                     \
    GOSPA_LANE_MEMORY(set, real, vec, a = mm##loadu##kind(at), mm##storeu##kind(at, a),            \
                      mm##set1##kind(x))                                                           \
    GOSPA_LANE_INTRINSICS(set, vec, mm, kind)                                                      \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, least)                                                 \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, most)                                                  \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, mm##fmadd##kind(a, b, c))                             \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, mm##fnmadd##kind(a, b, c))
GOSPA_X86_LANES(narrow_f32, float, __m256, _mm256_, _ps, _mm256_min_ps(a, b), _mm256_max_ps(a, b))
GOSPA_X86_LANES(narrow_f64, double, __m256d, _mm256_, _pd, _mm256_min_pd(a, b), _mm256_max_pd(a, b))
/* The masked forms give the same instructions, without g++ 12's false "uninitialized" warning. */
GOSPA_X86_LANES(wide_f32, float, __m512, _mm512_, _ps, _mm512_maskz_min_ps(0xffff, a, b),
                _mm512_maskz_max_ps(0xffff, a, b))
GOSPA_X86_LANES(wide_f64, double, __m512d, _mm512_, _pd, _mm512_maskz_min_pd(0xff, a, b),
                _mm512_maskz_max_pd(0xff, a, b))
#elif defined(GOSPA_NEON)
#include <arm_neon.h>
#define GOSPA_TARGET_narrow_f32
#define GOSPA_TARGET_narrow_f64
#define GOSPA_NEON_LANES(set, real, vec, kind)                                                     \
    GOSPA_LANE_MEMORY(set, real, vec, a = vld1q##kind(at), vst1q##kind(at, a), vdupq_n##kind(x))   \
    GOSPA_LANE_INTRINSICS(set, vec, v, q##kind)                                                    \
    GOSPA_LANE_BINARY(set, vec, gospa_vmin, vminq##kind(a, b))                                     \
    GOSPA_LANE_BINARY(set, vec, gospa_vmax, vmaxq##kind(a, b))                                     \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfma, vfmaq##kind(c, a, b))                                 \
    GOSPA_LANE_TERNARY(set, vec, gospa_vfnma, vfmsq##kind(c, a, b))
GOSPA_NEON_LANES(narrow_f32, float, float32x4_t, _f32)
GOSPA_NEON_LANES(narrow_f64, double, float64x2_t, _f64)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* The best instructions that both the processor and the operating system support. */
GOSPA_PRIVATE gospa_vectors gospa_machine_vectors(void) {
#if defined(GOSPA_X86) && defined(_MSC_VER)
    int basic[4], extended[4];
    unsigned long long saved; /* the registers that the system saves */
    __cpuid(basic, 1);
    if ((basic[2] & 0x18001000) != 0x18001000) /* FMA, OSXSAVE, AVX */
        return GOSPA_VECTORS_PORTABLE;
    __cpuidex(extended, 7, 0);
    saved = _xgetbv(0);
    if ((saved & 0x06) != 0x06 || !(extended[1] & 0x20)) /* AVX2 */
        return GOSPA_VECTORS_PORTABLE;
    if ((saved & 0xe0) != 0xe0 || ((unsigned)extended[1] & 0x80030000u) != 0x80030000u)
        return GOSPA_VECTORS_AVX2; /* no AVX-512 F, DQ and VL */
    return GOSPA_VECTORS_AVX512;
#elif defined(GOSPA_X86)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return GOSPA_VECTORS_PORTABLE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return GOSPA_VECTORS_AVX2;
    return GOSPA_VECTORS_AVX512;
#elif defined(GOSPA_NEON)
    return GOSPA_VECTORS_NEON;
#else
    return GOSPA_VECTORS_PORTABLE;
#endif
}

/* The instructions that this call uses; never GOSPA_VECTORS_BEST. */
GOSPA_PRIVATE gospa_vectors gospa_call_vectors(const gospa_call *call) {
    gospa_vectors wanted = call->context.vectors, best = gospa_machine_vectors();
    if (wanted == GOSPA_VECTORS_BEST || wanted >= best)
        return best;
    return wanted == GOSPA_VECTORS_AVX2 ? wanted : GOSPA_VECTORS_PORTABLE;
}

/* The instance of kernel `name` for these instructions; `real` is f32 or f64. */
#if defined(GOSPA_HAS_WIDE)
#define GOSPA_PICK(vectors, name, real)                                                            \
    ((vectors) == GOSPA_VECTORS_AVX512 ? name##_wide_##real                                        \
     : (vectors) == GOSPA_VECTORS_AVX2 ? name##_narrow_##real                                      \
                                       : name##_portable_##real)
#elif defined(GOSPA_HAS_NARROW)
#define GOSPA_PICK(vectors, name, real)                                                            \
    ((vectors) == GOSPA_VECTORS_NEON ? name##_narrow_##real : name##_portable_##real)
#else
#define GOSPA_PICK(vectors, name, real) ((void)(vectors), name##_portable_##real)
#endif

#endif /* GOSPA_CORE_LANES_H */

/* ---- A stable sort, the same on every platform, which qsort is not ---- */
#ifndef GOSPA_CORE_SORT_H
#define GOSPA_CORE_SORT_H

/* Negative if item a goes before item b, positive if after, 0 to keep their order. */
typedef int gospa_order(const void *data, int a, int b);

/* Merge-sorts `count` items, usually indices into `data`. `spare` has room for count / 2. */
GOSPA_PRIVATE void gospa_sort(int *items, size_t count, int *spare, gospa_order *order,
                              const void *data) {
    size_t half = count / 2, left = 0, right = half, out = 0;
    if (count < 2)
        return;
    gospa_sort(items, half, spare, order, data);
    gospa_sort(items + half, count - half, spare, order, data);
    if (order(data, items[half - 1], items[half]) <= 0)
        return;
    memcpy(spare, items, half * sizeof *items);
    while (left < half) {
        int from_right = right < count && order(data, items[right], spare[left]) < 0;
        items[out++] = from_right ? items[right++] : spare[left++];
    }
}

/* Sets items to 0 ... count - 1, then sorts them. */
GOSPA_PRIVATE void gospa_sort_indices(int *items, size_t count, int *spare, gospa_order *order,
                                      const void *data) {
    for (size_t i = 0; i < count; i++)
        items[i] = (int)i;
    gospa_sort(items, count, spare, order, data);
}

/* Rising order of the doubles in `data`. */
GOSPA_PRIVATE int gospa_by_value(const void *data, int a, int b) {
    const double *values = (const double *)data;
    return GOSPA_COMPARE(values[a], values[b]);
}

#endif /* GOSPA_CORE_SORT_H */

/* ---- Hashing and seeded random numbers (SplitMix64). Saved models depend on these bits. ---- */
#ifndef GOSPA_CORE_RANDOM_H
#define GOSPA_CORE_RANDOM_H

#define GOSPA_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

GOSPA_INLINE uint64_t gospa_scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* The hash of a sequence, extended by one value. */
GOSPA_INLINE uint64_t gospa_hash(uint64_t hash, uint64_t value) {
    return gospa_scramble((hash + 1) * GOSPA_GOLDEN_RATIO + value);
}

/* `state` starts as the seed. */
GOSPA_INLINE uint64_t gospa_random(uint64_t *state) {
    return gospa_scramble(*state += GOSPA_GOLDEN_RATIO);
}

GOSPA_INLINE size_t gospa_random_below(uint64_t *state, size_t count) {
    return (size_t)(gospa_random(state) % count);
}

/* Uniform on [0, 1). */
GOSPA_INLINE double gospa_random_unit(uint64_t *state) {
    return (double)(gospa_random(state) >> 11) / 9007199254740992.0;
}

#endif /* GOSPA_CORE_RANDOM_H */

/* ---- A caller's graph, checked and turned into a sparse matrix ---- */
#ifndef GOSPA_CORE_GRAPH_H
#define GOSPA_CORE_GRAPH_H

/* A square matrix by rows: row i holds entries start[i] ... start[i + 1] - 1, in rising order of
   column and none of them zero. */
typedef struct gospa_sparse {
    int order;
    int *start;
    int *column;
    double *value;
} gospa_sparse;

GOSPA_PRIVATE int gospa_sparse_new(gospa_call *call, gospa_arena *arena, int order, size_t entries,
                                   gospa_sparse *matrix) {
    size_t starts = (size_t)order + 2; /* one spare, for filling by counts */
    if (entries > INT_MAX / 4)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graph has too many edges");
    matrix->order = order;
    matrix->value = GOSPA_NEW(call, arena, double, entries + (entries + starts + 1) / 2);
    if (!matrix->value)
        return 0;
    matrix->column = (int *)(void *)(matrix->value + entries);
    matrix->start = matrix->column + entries;
    return 1;
}

/* Filling by counts: count each entry of a row, open the matrix, then put the same entries. */
GOSPA_INLINE void gospa_sparse_count(gospa_sparse *matrix, int row) {
    matrix->start[row + 2]++;
}

GOSPA_INLINE void gospa_sparse_open(gospa_sparse *matrix) {
    for (int row = 0; row < matrix->order; row++)
        matrix->start[row + 2] += matrix->start[row + 1];
}

GOSPA_INLINE void gospa_sparse_put(gospa_sparse *matrix, int row, int column, double value) {
    int at = matrix->start[row + 1]++;
    matrix->column[at] = column;
    matrix->value[at] = value;
}

/* The result's rows are in order of column even if the input's are not. */
GOSPA_PRIVATE int gospa_sparse_transpose(gospa_call *call, gospa_arena *arena,
                                         const gospa_sparse *matrix, gospa_sparse *transposed) {
    int entries = matrix->start[matrix->order];
    if (!gospa_sparse_new(call, arena, matrix->order, (size_t)entries, transposed))
        return 0;
    for (int at = 0; at < entries; at++)
        gospa_sparse_count(transposed, matrix->column[at]);
    gospa_sparse_open(transposed);
    for (int row = 0; row < matrix->order; row++)
        for (int at = matrix->start[row]; at < matrix->start[row + 1]; at++)
            gospa_sparse_put(transposed, matrix->column[at], row, matrix->value[at]);
    return 1;
}

GOSPA_PRIVATE int gospa_check_graph(gospa_call *call, const gospa_graph *graph, int most_nodes) {
    const char *fault = NULL;
    if (!graph)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph is null");
    if (graph->node_count > most_nodes)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "the graph has %d nodes, and the limit is %d",
                          graph->node_count, most_nodes);
    if (graph->node_count < 0 || graph->edge_count < 0 || graph->attribute_count < 0)
        fault = "a negative count";
    else if (graph->edge_count > 0 && !graph->edges)
        fault = "an edge count but no edges";
    else if (graph->edge_count > 0 && graph->adjacency)
        fault = "both an edge list and an adjacency matrix";
    else if (graph->node_count > 0 && !graph->attributes != !graph->attribute_count)
        fault = "only one of attributes and attribute_count";
    else if (graph->labels && graph->attributes)
        fault = "both labels and attributes";
    else if (graph->attributes &&
             !gospa_all_finite(graph->attributes,
                               (size_t)graph->node_count * (size_t)graph->attribute_count))
        fault = "an attribute that is NaN or infinite";
    else if (graph->weights && !gospa_all_finite(graph->weights, (size_t)graph->edge_count))
        fault = "a weight that is NaN or infinite";
    return fault ? gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graph has %s", fault) : 1;
}

GOSPA_PRIVATE int gospa_read_adjacency(gospa_call *call, gospa_arena *arena,
                                       const gospa_graph *graph, gospa_sparse *matrix) {
    size_t n = (size_t)graph->node_count, entries = 0;
    const double *dense = graph->adjacency;
    if (!gospa_all_finite(dense, n * n))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the adjacency matrix has a NaN or infinity");
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            if (!graph->directed && dense[i * n + j] != dense[j * n + i])
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "the adjacency matrix of an undirected graph is not symmetric "
                                  "at nodes %d and %d",
                                  (int)i, (int)j);
            entries += dense[i * n + j] != 0;
        }
    if (!gospa_sparse_new(call, arena, graph->node_count, entries, matrix))
        return 0;
    for (size_t i = 0; i < n; i++) {
        matrix->start[i + 1] = matrix->start[i];
        for (size_t j = 0; j < n; j++)
            if (dense[i * n + j] != 0)
                gospa_sparse_put(matrix, (int)i, (int)j, dense[i * n + j]);
    }
    return 1;
}

/* Removes zeros and repeats from rows that are in order of column. */
GOSPA_PRIVATE int gospa_merge_repeated_edges(gospa_call *call, gospa_sparse *matrix) {
    int kept = 0, at = 0;
    for (int row = 0; row < matrix->order; row++) {
        for (int end = matrix->start[row + 1]; at < end; at++) {
            int repeats = at + 1 < end && matrix->column[at + 1] == matrix->column[at];
            if (repeats && matrix->value[at + 1] != matrix->value[at])
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "the edge between nodes %d and %d is listed with two weights",
                                  row, matrix->column[at]);
            if (repeats || matrix->value[at] == 0)
                continue;
            matrix->column[kept] = matrix->column[at];
            matrix->value[kept++] = matrix->value[at];
        }
        matrix->start[row + 1] = kept;
    }
    return 1;
}

/* The transpose of the listed edges, in no order within a row. */
GOSPA_PRIVATE int gospa_list_reversed_edges(gospa_call *call, gospa_arena *arena,
                                            const gospa_graph *graph, gospa_sparse *reversed) {
    size_t count = (size_t)graph->edge_count;
    if (!gospa_sparse_new(call, arena, graph->node_count, count * (graph->directed ? 1 : 2),
                          reversed))
        return 0;
    for (size_t end = 0; end < 2 * count; end++) {
        int node = graph->edges[end];
        if (node < 0 || node >= graph->node_count)
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "edge %d names node %d of %d nodes",
                              (int)(end / 2), node, graph->node_count);
        if (end % 2 || !graph->directed)
            gospa_sparse_count(reversed, node);
    }
    gospa_sparse_open(reversed);
    for (size_t end = 0; end < 2 * count; end++)
        if (end % 2 || !graph->directed)
            gospa_sparse_put(reversed, graph->edges[end], graph->edges[end ^ 1],
                             graph->weights ? graph->weights[end / 2] : 1.0);
    return 1;
}

/* Checks everything about a graph, and gives its adjacency matrix. */
GOSPA_PRIVATE int gospa_read_graph(gospa_call *call, gospa_arena *arena, const gospa_graph *graph,
                                   int most_nodes, gospa_sparse *adjacency) {
    gospa_arena temporary = {NULL, NULL, NULL};
    gospa_sparse reversed;
    int read;
    if (!gospa_check_graph(call, graph, most_nodes))
        return 0;
    if (graph->adjacency)
        return gospa_read_adjacency(call, arena, graph, adjacency);
    read = gospa_list_reversed_edges(call, &temporary, graph, &reversed) &&
           gospa_sparse_transpose(call, arena, &reversed, adjacency) &&
           gospa_merge_repeated_edges(call, adjacency);
    gospa_rewind(call, &temporary, NULL);
    return read;
}

#endif /* GOSPA_CORE_GRAPH_H */

/* ---- The container that every stored object uses ----

    file     8 bytes of magic, u64 length of the whole file, sections, u32 CRC-32 of all before it
    section  4 bytes of tag, u32 version, u64 length of the content, the content

Numbers are little-endian, and reals are IEEE 754. A reader skips sections that it does not know. */
#ifndef GOSPA_CORE_CONTAINER_H
#define GOSPA_CORE_CONTAINER_H

#define GOSPA_MAGIC "GOSPA\r\n\x1a" /* shows a transfer in text mode */
#define GOSPA_HEAD_BYTES 16         /* of a file, and of a section */
#define GOSPA_CHECKSUM_BYTES 4

GOSPA_PRIVATE uint32_t gospa_crc32(const unsigned char *bytes, size_t size) {
    uint32_t table[256], crc = 0xffffffffu;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320u : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* Counts every byte and stores those that fit, so one routine both measures and writes. */
typedef struct gospa_writer {
    unsigned char *bytes;
    size_t capacity;
    size_t size;
} gospa_writer;

GOSPA_PRIVATE void gospa_put_bytes(gospa_writer *writer, const void *bytes, size_t size) {
    if (size > 0 && size <= writer->capacity && writer->size <= writer->capacity - size)
        memcpy(writer->bytes + writer->size, bytes, size);
    writer->size += size;
}

/* The low `size` bytes of a number. */
GOSPA_PRIVATE void gospa_put_number(gospa_writer *writer, uint64_t number, size_t size) {
    unsigned char bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(number >> 8 * i);
    gospa_put_bytes(writer, bytes, size);
}

GOSPA_PRIVATE void gospa_put_int(gospa_writer *writer, int number) {
    gospa_put_number(writer, (uint32_t)number, 4);
}

GOSPA_PRIVATE void gospa_put_doubles(gospa_writer *writer, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        gospa_put_number(writer, bits, 8);
    }
}

/* Fills in the length that ends the head which starts at `head`. */
GOSPA_PRIVATE void gospa_put_length(const gospa_writer *writer, size_t head, size_t length) {
    gospa_writer at_length = *writer;
    at_length.size = head + 8;
    gospa_put_number(&at_length, length, 8);
}

GOSPA_PRIVATE gospa_writer gospa_begin_file(void *buffer, size_t capacity) {
    gospa_writer writer = {(unsigned char *)buffer, buffer ? capacity : 0, 0};
    gospa_put_bytes(&writer, GOSPA_MAGIC, 8);
    gospa_put_number(&writer, 0, 8);
    return writer;
}

/* Returns what gospa_end_section needs. */
GOSPA_PRIVATE size_t gospa_begin_section(gospa_writer *writer, const char *tag, int version) {
    gospa_put_bytes(writer, tag, 4);
    gospa_put_int(writer, version);
    gospa_put_number(writer, 0, 8);
    return writer->size - GOSPA_HEAD_BYTES;
}

GOSPA_PRIVATE void gospa_end_section(const gospa_writer *writer, size_t head) {
    gospa_put_length(writer, head, writer->size - head - GOSPA_HEAD_BYTES);
}

/* Returns the size of the file, which is whole only if that is within the capacity. */
GOSPA_PRIVATE size_t gospa_end_file(gospa_writer *writer) {
    size_t size = writer->size + GOSPA_CHECKSUM_BYTES;
    if (size <= writer->capacity) {
        gospa_put_length(writer, 0, size);
        gospa_put_number(writer, gospa_crc32(writer->bytes, writer->size), GOSPA_CHECKSUM_BYTES);
    }
    return size;
}

/* Reading past the end fails the call and gives zeros, so a loader checks only before it uses a
   value as a size or an index. */
typedef struct gospa_reader {
    gospa_call *call;
    const unsigned char *bytes;
    size_t left;
} gospa_reader;

GOSPA_PRIVATE int gospa_damaged(const gospa_reader *reader, const char *what) {
    return gospa_fail(reader->call, GOSPA_ERROR_FORMAT, "the file is damaged: %s", what);
}

/* The next `size` bytes, or null. */
GOSPA_PRIVATE const unsigned char *gospa_get_bytes(gospa_reader *reader, uint64_t size) {
    const unsigned char *bytes = reader->bytes;
    if (size > reader->left) {
        gospa_damaged(reader, "a section ends too soon");
        reader->left = 0;
        return NULL;
    }
    reader->bytes += (size_t)size;
    reader->left -= (size_t)size;
    return bytes;
}

GOSPA_PRIVATE uint64_t gospa_get_number(gospa_reader *reader, size_t size) {
    const unsigned char *bytes = gospa_get_bytes(reader, size);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number |= (uint64_t)bytes[i] << 8 * i;
    return number;
}

/* An int from least to most; any other fails the call and gives `least`. */
GOSPA_PRIVATE int gospa_get_int(gospa_reader *reader, int least, int most) {
    int number = (int)(uint32_t)gospa_get_number(reader, 4);
    if (number >= least && number <= most)
        return number;
    gospa_damaged(reader, "a number is out of range");
    return least;
}

/* The count of the items that follow, each at least `item_bytes` long. It is never more than the
   section can hold, so a damaged file cannot ask for much more memory than its own size. */
GOSPA_PRIVATE int gospa_get_count(gospa_reader *reader, size_t item_bytes) {
    return gospa_get_int(reader, 0, (int)GOSPA_MIN(reader->left / item_bytes, (size_t)INT_MAX));
}

/* Finite doubles. Returns whether the call is still sound. */
GOSPA_PRIVATE int gospa_get_doubles(gospa_reader *reader, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = gospa_get_number(reader, 8);
        memcpy(&values[i], &bits, sizeof bits);
    }
    if (!gospa_all_finite(values, count))
        return gospa_damaged(reader, "a number is NaN or infinite");
    return !gospa_failed(reader->call);
}

/* Checks the magic, the length and the checksum, and gives a reader over the sections. */
GOSPA_PRIVATE int gospa_open_file(gospa_call *call, const void *bytes, size_t size,
                                  gospa_reader *file) {
    gospa_reader reader = {call, (const unsigned char *)bytes, size};
    uint64_t length;
    if (!bytes || size == 0 || memcmp(bytes, GOSPA_MAGIC, GOSPA_MIN(size, 8)) != 0)
        return gospa_fail(call, GOSPA_ERROR_FORMAT, "this is not a file that gospa saved");
    if (size < GOSPA_HEAD_BYTES + GOSPA_CHECKSUM_BYTES)
        return gospa_damaged(&reader, "it is cut short");
    gospa_get_bytes(&reader, 8);
    length = gospa_get_number(&reader, 8);
    if (length != size)
        return gospa_damaged(&reader, length > size ? "it is cut short" : "bytes follow its end");
    *file = reader;
    file->left -= GOSPA_CHECKSUM_BYTES;
    gospa_get_bytes(&reader, file->left);
    if (gospa_get_number(&reader, GOSPA_CHECKSUM_BYTES) !=
        gospa_crc32((const unsigned char *)bytes, size - GOSPA_CHECKSUM_BYTES))
        return gospa_damaged(&reader, "its checksum does not match");
    return 1;
}

/* Gives a reader over the section with this tag, and returns its version. Returns 0 if there is
   none, which is no failure, or if it is damaged or newer than `newest`, which are. */
GOSPA_PRIVATE int gospa_find_section(gospa_reader file, const char *tag, int newest,
                                     gospa_reader *section) {
    while (file.left > 0) {
        const unsigned char *found = gospa_get_bytes(&file, 4);
        int version = gospa_get_int(&file, 1, INT_MAX);
        uint64_t length = gospa_get_number(&file, 8);
        const unsigned char *content = gospa_get_bytes(&file, length);
        if (!found || gospa_failed(file.call))
            return 0;
        if (memcmp(found, tag, 4) != 0)
            continue;
        if (version > newest)
            return gospa_fail(file.call, GOSPA_ERROR_UNSUPPORTED,
                              "the file is from a newer release of gospa: its section %.4s has "
                              "version %d, and this release reads up to %d",
                              tag, version, newest);
        section->call = file.call;
        section->bytes = content;
        section->left = (size_t)length;
        return version;
    }
    return 0;
}

#endif /* GOSPA_CORE_CONTAINER_H */

/* ---- The container, for hosts ---- */
#ifndef GOSPA_CORE_FILE_H
#define GOSPA_CORE_FILE_H

GOSPA_API size_t gospa_sections_save(const gospa_section *sections, size_t count, void *buffer,
                                     size_t capacity) {
    gospa_writer writer = gospa_begin_file(buffer, capacity);
    for (size_t i = 0; i < count; i++) {
        size_t head = gospa_begin_section(&writer, sections[i].tag, sections[i].version);
        gospa_put_bytes(&writer, sections[i].data, sections[i].size);
        gospa_end_section(&writer, head);
    }
    return gospa_end_file(&writer);
}

GOSPA_API gospa_status gospa_sections_find(const void *bytes, size_t size, gospa_section *sections,
                                           size_t count, gospa_error *error) {
    gospa_call call;
    gospa_reader file;
    gospa_begin(&call, NULL, error);
    if (!gospa_open_file(&call, bytes, size, &file))
        return gospa_end(&call);
    for (size_t i = 0; i < count; i++) {
        gospa_reader found = {NULL, NULL, 0};
        if (!sections || !sections[i].tag || strlen(sections[i].tag) != 4) {
            gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "a section's tag has four characters");
            break;
        }
        sections[i].version =
            gospa_find_section(file, sections[i].tag, sections[i].version, &found);
        sections[i].data = found.bytes;
        sections[i].size = found.left;
    }
    return gospa_end(&call);
}

#endif /* GOSPA_CORE_FILE_H */

/* ==== Distances =============================================================================== */

/* ---- Colour refinement on summed weights ----

Nodes start in classes by what they carry. A class is split until, for every class, all its nodes
have the same summed weight to that class, and from it. Classes are numbered by sorting, so the
numbers do not depend on the order of the nodes. */
#ifndef GOSPA_METRIC_REFINE_H
#define GOSPA_METRIC_REFINE_H

typedef struct gospa_refinement {
    const gospa_graph *graph;
    int sides;             /* 1, or 2 if the graph differs from its transpose */
    gospa_sparse edges[2]; /* out of each node, and into it */
    gospa_sparse sums[2];  /* likewise, summed by class: a row for a node, a column for a class */
    int classes;
    int *class_of;
    int *order; /* the nodes, by class */
    int *next_class, *entries, *spare;
} gospa_refinement;

GOSPA_PRIVATE int gospa_by_content(const void *data, int a, int b) {
    const gospa_graph *graph = ((const gospa_refinement *)data)->graph;
    size_t count = (size_t)graph->attribute_count;
    if (graph->labels)
        return GOSPA_COMPARE(graph->labels[a], graph->labels[b]);
    for (size_t k = 0; k < count; k++) {
        double left = graph->attributes[(size_t)a * count + k];
        double right = graph->attributes[(size_t)b * count + k];
        if (left != right)
            return GOSPA_COMPARE(left, right);
    }
    return 0;
}

GOSPA_PRIVATE int gospa_compare_rows(const gospa_sparse *first, int a, const gospa_sparse *second,
                                     int b) {
    int left = first->start[a], right = second->start[b];
    int length = first->start[a + 1] - left, other_length = second->start[b + 1] - right;
    if (length != other_length)
        return GOSPA_COMPARE(length, other_length);
    for (; length > 0; length--, left++, right++) {
        if (first->column[left] != second->column[right])
            return GOSPA_COMPARE(first->column[left], second->column[right]);
        if (first->value[left] != second->value[right])
            return GOSPA_COMPARE(first->value[left], second->value[right]);
    }
    return 0;
}

GOSPA_PRIVATE int gospa_by_class_and_sums(const void *data, int a, int b) {
    const gospa_refinement *refinement = (const gospa_refinement *)data;
    int order = GOSPA_COMPARE(refinement->class_of[a], refinement->class_of[b]);
    for (int side = 0; !order && side < refinement->sides; side++)
        order = gospa_compare_rows(&refinement->sums[side], a, &refinement->sums[side], b);
    return order;
}

typedef struct gospa_classed_edges {
    const gospa_sparse *edges;
    const int *class_of;
} gospa_classed_edges;

GOSPA_PRIVATE int gospa_by_class_and_weight(const void *data, int a, int b) {
    const gospa_classed_edges *classed = (const gospa_classed_edges *)data;
    const gospa_sparse *edges = classed->edges;
    int left = classed->class_of[edges->column[a]], right = classed->class_of[edges->column[b]];
    return left != right ? GOSPA_COMPARE(left, right) : gospa_by_value(edges->value, a, b);
}

/* Appends to row `row` of `sums` a node's weights, summed by class. They are added in rising order,
   so that the rounding does not depend on the order of the nodes either. */
GOSPA_PRIVATE void gospa_sum_by_class(const gospa_refinement *refinement, int side, int node,
                                      gospa_sparse *sums, int row) {
    const gospa_sparse *edges = &refinement->edges[side];
    gospa_classed_edges classed = {edges, refinement->class_of};
    int *entries = refinement->entries, count = edges->start[node + 1] - edges->start[node];
    double sum = 0;
    for (int k = 0; k < count; k++)
        entries[k] = edges->start[node] + k;
    gospa_sort(entries, (size_t)count, refinement->spare, gospa_by_class_and_weight, &classed);
    sums->start[row + 1] = sums->start[row];
    for (int k = 0; k < count; k++) {
        int target = refinement->class_of[edges->column[entries[k]]];
        sum += edges->value[entries[k]];
        if (k + 1 < count && refinement->class_of[edges->column[entries[k + 1]]] == target)
            continue;
        if (sum != 0)
            gospa_sparse_put(sums, row, target, sum);
        sum = 0;
    }
}

/* Makes a class of each run of nodes that `order` ties. Returns whether there are more classes. */
GOSPA_PRIVATE int gospa_split_classes(gospa_refinement *refinement, gospa_order *order) {
    int count = refinement->graph->node_count, before = refinement->classes;
    int *nodes = refinement->order;
    gospa_sort(nodes, (size_t)count, refinement->spare, order, refinement);
    refinement->classes = 0;
    for (int k = 0; k < count; k++) {
        refinement->classes += k == 0 || order(refinement, nodes[k - 1], nodes[k]) != 0;
        refinement->next_class[nodes[k]] = refinement->classes - 1;
    }
    memcpy(refinement->class_of, refinement->next_class, (size_t)count * sizeof(int));
    return refinement->classes > before;
}

/* Checks a graph and readies its refinement, in the arena. */
GOSPA_PRIVATE int gospa_refinement_new(gospa_call *call, gospa_arena *arena,
                                       const gospa_graph *graph, int most_nodes,
                                       gospa_refinement *refinement) {
    gospa_sparse *edges = refinement->edges;
    size_t nodes;
    memset(refinement, 0, sizeof *refinement);
    refinement->graph = graph;
    refinement->sides = 1;
    if (!gospa_read_graph(call, arena, graph, most_nodes, &edges[0]) ||
        (graph->directed && !gospa_sparse_transpose(call, arena, &edges[0], &edges[1])))
        return 0;
    nodes = (size_t)graph->node_count;
    for (int node = 0; graph->directed && node < graph->node_count; node++)
        if (gospa_compare_rows(&edges[0], node, &edges[1], node) != 0)
            refinement->sides = 2;
    for (int side = 0; side < refinement->sides; side++)
        if (!gospa_sparse_new(call, arena, graph->node_count, (size_t)edges[0].start[nodes],
                              &refinement->sums[side]))
            return 0;
    if ((refinement->class_of = GOSPA_NEW(call, arena, int, 5 * nodes)) == NULL)
        return 0;
    refinement->order = refinement->class_of + nodes;
    refinement->next_class = refinement->order + nodes;
    refinement->entries = refinement->next_class + nodes;
    refinement->spare = refinement->entries + nodes;
    for (int node = 0; node < graph->node_count; node++)
        refinement->order[node] = node;
    return 1;
}

/* On return `sums` is by the final classes. */
GOSPA_PRIVATE int gospa_refine(gospa_call *call, gospa_refinement *refinement) {
    gospa_split_classes(refinement, gospa_by_content);
    do {
        for (int side = 0; side < refinement->sides; side++)
            for (int node = 0; node < refinement->graph->node_count; node++) {
                gospa_sum_by_class(refinement, side, node, &refinement->sums[side], node);
                if (node % 128 == 127 && !gospa_advance(call, 0))
                    return 0;
            }
    } while (gospa_split_classes(refinement, gospa_by_class_and_sums));
    return 1;
}

#endif /* GOSPA_METRIC_REFINE_H */

/* ---- A graph prepared for the solvers, once, whatever the metric ----

Some optimal W is constant on each pair of colour classes, since averaging W over the classes keeps
it feasible and raises no cost. So the relaxed distance needs only the graph of the classes. That
graph does not depend on the order of the nodes, and so neither does any bit of a distance. */
#ifndef GOSPA_METRIC_SHAPE_H
#define GOSPA_METRIC_SHAPE_H

/* Shapes may be copied by assignment, and then share their arrays. */
typedef struct gospa_shape {
    int nodes;
    int classes;
    int directed;
    int attribute_count;
    int *class_of;      /* for each node */
    int *label;         /* for each class; 0 where the graph has none */
    double *size;       /* the nodes in each class */
    double *attributes; /* for each class */
    /* edges[0] at (I, K) is the summed weight from any one node of class I to class K, and edges[1]
       that to it from class K. They are the same unless the graph is directed. */
    gospa_sparse edges[2];
    double reach; /* the largest absolute row sum of either */
} gospa_shape;

/* Appends to `queue` the classes that can be reached from queue[head], breadth first. */
GOSPA_PRIVATE int gospa_visit_classes(const gospa_refinement *refinement, const int *member,
                                      int *queue, int head, int *place) {
    int tail = head + 1;
    place[queue[head]] = head;
    for (; head < tail; head++)
        for (int side = 0; side < refinement->sides; side++) {
            const gospa_sparse *sums = &refinement->sums[side];
            int node = member[queue[head]];
            for (int at = sums->start[node]; at < sums->start[node + 1]; at++)
                if (place[sums->column[at]] < 0) {
                    place[sums->column[at]] = tail;
                    queue[tail++] = sums->column[at];
                }
        }
    return tail;
}

/* Renumbers the classes breadth first from a far end of each component, so that neighbours get
   close numbers and one vector load finds many of them. */
GOSPA_PRIVATE void gospa_band_classes(gospa_refinement *refinement) {
    int *member = refinement->next_class, *queue = refinement->entries, *place = refinement->spare;
    int nodes = refinement->graph->node_count, placed = 0;
    for (int node = 0; node < nodes; node++) {
        member[refinement->class_of[node]] = node;
        place[node] = -1;
    }
    for (int first = 0; first < refinement->classes; first++)
        while (place[first] < 0) {
            int end;
            queue[placed] = first;
            end = gospa_visit_classes(refinement, member, queue, placed, place);
            for (int k = placed; k < end; k++)
                place[queue[k]] = -1;
            queue[placed] = queue[end - 1];
            placed = gospa_visit_classes(refinement, member, queue, placed, place);
        }
    for (int node = 0; node < nodes; node++)
        refinement->class_of[node] = place[refinement->class_of[node]];
}

GOSPA_PRIVATE int gospa_link_classes(gospa_call *call, gospa_arena *arena,
                                     const gospa_refinement *refinement, const int *member,
                                     gospa_shape *shape) {
    for (int side = 0; side < refinement->sides; side++) {
        const gospa_sparse *edges = &refinement->edges[side];
        gospa_sparse *links = &shape->edges[side];
        size_t entries = 0;
        for (int k = 0; k < shape->classes; k++)
            entries += (size_t)(edges->start[member[k] + 1] - edges->start[member[k]]);
        if (!gospa_sparse_new(call, arena, shape->classes, entries, links))
            return 0;
        for (int k = 0; k < shape->classes; k++) {
            double reach = 0;
            gospa_sum_by_class(refinement, side, member[k], links, k);
            for (int at = links->start[k]; at < links->start[k + 1]; at++)
                reach += fabs(links->value[at]);
            if (!gospa_is_finite(reach) || reach > 1e100)
                return gospa_fail(call, GOSPA_ERROR_LIMIT, "a node's weights sum beyond 1e100");
            shape->reach = GOSPA_MAX(shape->reach, reach);
            if (k % 128 == 127 && !gospa_advance(call, 0))
                return 0;
        }
    }
    if (!shape->directed)
        shape->edges[1] = shape->edges[0];
    return 1;
}

GOSPA_PRIVATE int gospa_shape_from_classes(gospa_call *call, gospa_arena *arena,
                                           const gospa_refinement *refinement, gospa_shape *shape) {
    const gospa_graph *graph = refinement->graph;
    size_t classes = (size_t)refinement->classes, count = (size_t)graph->attribute_count;
    int *member = refinement->next_class;
    memset(shape, 0, sizeof *shape);
    shape->nodes = graph->node_count;
    shape->classes = refinement->classes;
    shape->directed = refinement->sides == 2;
    shape->attribute_count = graph->attribute_count;
    shape->label = GOSPA_NEW(call, arena, int, classes + (size_t)shape->nodes);
    shape->size = GOSPA_NEW(call, arena, double, gospa_product(classes, count + 1));
    if (!shape->label || !shape->size)
        return 0;
    shape->class_of = shape->label + classes;
    shape->attributes = shape->size + classes;
    for (int node = 0; node < shape->nodes; node++) {
        int k = shape->class_of[node] = refinement->class_of[node];
        member[k] = node;
        shape->size[k]++;
        shape->label[k] = graph->labels ? graph->labels[node] : 0;
        if (count > 0)
            memcpy(shape->attributes + (size_t)k * count, graph->attributes + (size_t)node * count,
                   count * sizeof(double));
    }
    return gospa_link_classes(call, arena, refinement, member, shape);
}

/* Checks a graph and prepares it in the arena. Unless `merge` is set each node keeps a class of its
   own, as integer mappings need. */
GOSPA_PRIVATE int gospa_shape_new(gospa_call *call, gospa_arena *arena, const gospa_graph *graph,
                                  int merge, gospa_shape *shape) {
    gospa_arena temporary = {NULL, NULL, NULL};
    gospa_refinement refinement;
    int made = gospa_refinement_new(call, &temporary, graph, GOSPA_MAX_NODES, &refinement) &&
               gospa_refine(call, &refinement);
    if (made && !merge) {
        refinement.classes = graph->node_count;
        for (int k = 0; k < graph->node_count; k++)
            refinement.class_of[refinement.order[k]] = k;
        for (int side = 0; side < refinement.sides; side++)
            for (int node = 0; node < graph->node_count; node++)
                gospa_sum_by_class(&refinement, side, node, &refinement.sums[side], node);
    }
    if (made) {
        gospa_band_classes(&refinement);
        made = gospa_shape_from_classes(call, arena, &refinement, shape);
    }
    gospa_rewind(call, &temporary, NULL);
    return made;
}

GOSPA_INLINE int gospa_merges_classes(const gospa_metric *metric) {
    return metric->solver != GOSPA_SOLVER_INTEGER;
}

/* The shapes of an array of graphs, in the arena, for this metric's solver; or null. */
GOSPA_PRIVATE gospa_shape *gospa_prepare_shapes(gospa_call *call, gospa_arena *arena,
                                                const gospa_metric *metric,
                                                const gospa_graph *graphs, size_t count) {
    gospa_shape *shapes;
    if (!graphs && count > 0)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the graphs are null");
    shapes = GOSPA_NEW(call, arena, gospa_shape, count);
    for (size_t k = 0; shapes && graphs && k < count; k++)
        if (!gospa_shape_new(call, arena, &graphs[k], gospa_merges_classes(metric), &shapes[k]) ||
            (k % 256 == 255 && !gospa_advance(call, 0))) {
            gospa_blame(call, k);
            return NULL;
        }
    return shapes;
}

/* Two shapes in scratch memory. A fault in x is that of item 1, and one in y that of item 2. */
GOSPA_PRIVATE int gospa_prepare_pair(gospa_call *call, const gospa_metric *metric,
                                     const gospa_graph *x, const gospa_graph *y,
                                     gospa_shape *shapes) {
    for (size_t k = 0; k < 2; k++)
        if (!gospa_shape_new(call, &call->scratch, k ? y : x, gospa_merges_classes(metric),
                             &shapes[k]))
            return gospa_blame(call, k);
    return 1;
}

/* A total order on shapes. Those that tie are at relaxed distance 0 if d(a, a) is 0. */
GOSPA_PRIVATE int gospa_compare_shapes(const gospa_shape *x, const gospa_shape *y) {
    int order = 0;
    size_t numbers = (size_t)x->classes * (size_t)(x->attribute_count + 1);
    if (x->classes != y->classes)
        return GOSPA_COMPARE(x->classes, y->classes);
    if (x->attribute_count != y->attribute_count)
        return GOSPA_COMPARE(x->attribute_count, y->attribute_count);
    for (size_t k = 0; !order && k < numbers; k++) /* the attributes follow the sizes */
        order = GOSPA_COMPARE(x->size[k], y->size[k]);
    for (int k = 0; !order && k < x->classes; k++) {
        order = GOSPA_COMPARE(x->label[k], y->label[k]);
        for (int side = 0; !order && side < 2; side++)
            order = gospa_compare_rows(&x->edges[side], k, &y->edges[side], k);
    }
    return order;
}

#endif /* GOSPA_METRIC_SHAPE_H */

/* ---- The linear program of one pair ----

Row I is a class of x with a_I nodes, column J a class of y with b_J, and w_IJ is the value of W on
all a_I b_J pairs of their nodes. With P the penalty, the program is

    minimise    offset + P/2 (n + m) + sum_IJ a_I b_J ((cost_IJ - P) w_IJ + lambda sum_t |r^t_IJ|)
    subject to  w >= 0,   sum_J b_J w_IJ <= 1,   sum_I a_I w_IJ <= 1
    where       r^t_IJ = sum_K x.edges[t]_IK w_KJ - sum_L y.edges[1 - t]_JL w_IL,   t < terms

Under the inner product weighted by a_I b_J, the adjoint of r^t is r^(1 - t). So any |z| <= lambda,
u >= 0 and v >= 0 with cost - P + sum_t r^(1 - t)(z^t) + u_I + v_J >= 0 give the lower bound
offset + P/2 (n + m) - sum a_I u_I - sum b_J v_J.

Costs are in units of `length`^p, so that no power overflows. The penalty and the costs are cut to
where they already rule a choice out: that changes neither the optimum nor the optimal W, and it
spares the solvers a cancellation. Only other W may have a different cost. */
#ifndef GOSPA_METRIC_PROGRAM_H
#define GOSPA_METRIC_PROGRAM_H

typedef struct gospa_program {
    const gospa_metric *metric;
    const gospa_shape *x, *y;
    int swapped; /* x is the caller's Y */
    int rows, columns;
    int terms;      /* 1, or 2 if either graph is directed */
    double length;  /* a distance is length * cost^(1/p) */
    double penalty; /* c^p or, where `offset` makes up for it, less */
    double lambda;  /* epsilon^p / (2 terms) */
    double slope;   /* the most that the edge cost can change for a unit of sum W */
    double offset;
    double *cost; /* rows x columns, in memory that the program's user provides */
} gospa_program;

/* The size of the largest program that a solver's memory must hold, either way round. */
typedef struct gospa_extent {
    int rows, columns, terms;
    int entries; /* the most in the matrix of any one shape */
    int nodes;   /* the most in any one shape */
} gospa_extent;

GOSPA_PRIVATE gospa_extent gospa_extent_of(const gospa_shape *rows, size_t row_count,
                                           const gospa_shape *columns, size_t column_count) {
    gospa_extent extent = {0, 0, 1, 0, 0};
    for (size_t k = 0; k < row_count + column_count; k++) {
        const gospa_shape *shape = k < row_count ? &rows[k] : &columns[k - row_count];
        int *side = k < row_count ? &extent.rows : &extent.columns;
        *side = GOSPA_MAX(*side, shape->classes);
        extent.nodes = GOSPA_MAX(extent.nodes, shape->nodes);
        extent.terms = GOSPA_MAX(extent.terms, 1 + shape->directed);
        extent.entries = GOSPA_MAX(extent.entries, shape->edges[0].start[shape->classes]);
        extent.entries = GOSPA_MAX(extent.entries, shape->edges[1].start[shape->classes]);
    }
    return extent;
}

/* A primal and dual point, by rows: w is rows x columns, and z is `terms` such matrices. */
typedef struct gospa_point {
    double *w, *z, *u, *v;
} gospa_point;

/* On the program's optimum, rounding errors included. */
typedef struct gospa_bounds {
    double lower, upper;
} gospa_bounds;

GOSPA_API gospa_metric gospa_metric_defaults(void) {
    gospa_metric metric;
    memset(&metric, 0, sizeof metric);
    metric.c = 3;
    metric.p = 2;
    metric.epsilon = 1.4;
    metric.tolerance = 1e-3;
    metric.effort = 1;
    return metric;
}

/* Copies the caller's metric, or the defaults, and checks it. */
GOSPA_PRIVATE int gospa_read_metric(gospa_call *call, const gospa_metric *given,
                                    gospa_metric *metric) {
    const char *rule = NULL;
    *metric = given ? *given : gospa_metric_defaults();
    if (!gospa_is_finite(metric->c) || metric->c <= 0)
        rule = "c must be a finite number above 0";
    else if (!gospa_is_finite(metric->p) || metric->p < 1)
        rule = "p must be a finite number, at least 1";
    else if (!gospa_is_finite(metric->epsilon) || metric->epsilon < 0)
        rule = "epsilon must be a finite number, at least 0";
    else if (!gospa_is_finite(metric->tolerance) || metric->tolerance <= 0 ||
             metric->tolerance >= 1)
        rule = "the tolerance must be above 0 and below 1";
    else if (!gospa_is_finite(metric->effort) || metric->effort <= 0)
        rule = "the effort must be a finite number above 0";
    else if ((unsigned)metric->solver > (unsigned)GOSPA_SOLVER_INTEGER)
        rule = "the solver must be one of gospa_solver";
    return rule ? gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s", rule) : 1;
}

GOSPA_INLINE double gospa_power(double base, double p) {
    return p == 2 ? base * base : p == 1 ? base : pow(base, p);
}

GOSPA_INLINE double gospa_root(double base, double p) {
    return p == 2 ? sqrt(base) : p == 1 ? base : pow(base, 1 / p);
}

/* (d / length)^p, but never 0 by underflow, since a cost of 0 is taken as exact. */
GOSPA_INLINE double gospa_cost_of(const gospa_program *program, double d) {
    double cost = gospa_power(d / program->length, program->metric->p);
    return d > 0 ? GOSPA_MAX(cost, 1e-305) : 0;
}

/* d^p between class i of x and class j of y, uncut; negative if the caller's d is no distance. */
GOSPA_PRIVATE double gospa_node_cost(const gospa_program *program, int i, int j) {
    const gospa_metric *metric = program->metric;
    size_t count = (size_t)program->x->attribute_count;
    int a = program->x->label[i], b = program->y->label[j];
    double d = a == b ? 0 : metric->c;
    if (count > 0) {
        const double *from = program->x->attributes + (size_t)i * count;
        const double *to = program->y->attributes + (size_t)j * count;
        double squares = 0;
        int differ = 0;
        for (size_t k = 0; k < count; k++) {
            double difference = (from[k] - to[k]) / program->length;
            squares += difference * difference;
            differ |= from[k] != to[k];
        }
        squares = metric->p == 2 ? squares : gospa_power(sqrt(squares), metric->p);
        return differ ? GOSPA_MAX(squares, 1e-305) : 0;
    }
    if (metric->label_distance) {
        d = program->swapped ? metric->label_distance(metric->user, b, a)
                             : metric->label_distance(metric->user, a, b);
        if (!gospa_is_finite(d) || d < 0)
            return -1;
    }
    return gospa_cost_of(program, d);
}

/* Whether d is the plain one between labels, 0 or c. */
GOSPA_INLINE int gospa_has_plain_labels(const gospa_program *program) {
    return program->x->attribute_count == 0 && !program->metric->label_distance;
}

/* The most nodes that can be assigned to nodes with their own label. */
GOSPA_PRIVATE double gospa_shared_labels(const gospa_shape *x, const gospa_shape *y) {
    double shared = 0;
    for (int first = 0; first < x->classes; first++) {
        double in_x = 0, in_y = 0;
        int label = x->label[first], earlier = first;
        while (earlier > 0 && x->label[earlier - 1] != label)
            earlier--;
        if (earlier > 0)
            continue;
        for (int i = first; i < x->classes; i++)
            in_x += x->label[i] == label ? x->size[i] : 0;
        for (int j = 0; j < y->classes; j++)
            in_y += y->label[j] == label ? y->size[j] : 0;
        shared += GOSPA_MIN(in_x, in_y);
    }
    return shared;
}

/* One more unit of W between equal labels displaces at most two others, so once the penalty is
   above three slopes every optimum has as much of it as it can. */
GOSPA_PRIVATE void gospa_price_labels(gospa_program *program) {
    const gospa_shape *x = program->x, *y = program->y;
    double enough = 4 * program->slope;
    if (enough > 0 && program->penalty > enough) {
        double unshared = (x->nodes + y->nodes) / 2.0 - gospa_shared_labels(x, y);
        program->offset = (program->penalty - enough) * unshared;
        program->penalty = enough;
    }
    for (int i = 0; i < program->rows; i++) {
        double *cost = program->cost + (size_t)i * (size_t)program->columns;
        for (int j = 0; j < program->columns; j++)
            cost[j] = program->penalty * (x->label[i] != y->label[j]);
    }
}

/* Once the penalty is above every cost plus the slope, every optimum assigns all of the smaller
   graph. Once a cost is above the penalty plus the slope, no optimum uses it. */
GOSPA_PRIVATE int gospa_price_nodes(gospa_call *call, gospa_program *program) {
    double dearest = 0, enough, *cost = program->cost;
    double ruled_out = 2 * (program->penalty + program->slope);
    for (int i = 0; i < program->rows; i++) {
        for (int j = 0; j < program->columns; j++, cost++) {
            *cost = gospa_node_cost(program, i, j);
            if (*cost < 0)
                return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                                  "label_distance gave a negative, NaN or infinite number");
            *cost = GOSPA_MIN(*cost, ruled_out);
            dearest = GOSPA_MAX(dearest, *cost);
        }
        if (i % 64 == 63 && !gospa_advance(call, 0))
            return 0;
    }
    enough = 2 * (dearest + program->slope);
    if (enough > 0 && program->penalty > enough) {
        program->offset =
            (program->penalty - enough) / 2 * abs(program->x->nodes - program->y->nodes);
        program->penalty = enough;
    }
    return 1;
}

/* Sets up the program of the caller's X and Y, with Y along the rows if `swap` is set. `cost` has
   room for a number for each pair of classes. Worker threads may call it. */
GOSPA_PRIVATE int gospa_program_set(gospa_call *call, const gospa_metric *metric,
                                    const gospa_shape *x, const gospa_shape *y, int swap,
                                    double *cost, gospa_program *program) {
    program->metric = metric;
    program->x = swap ? y : x;
    program->y = swap ? x : y;
    program->swapped = swap;
    program->rows = program->x->classes;
    program->columns = program->y->classes;
    program->terms = x->directed || y->directed ? 2 : 1;
    program->length = GOSPA_MAX(metric->c, metric->epsilon);
    program->penalty = gospa_cost_of(program, metric->c);
    program->lambda = gospa_cost_of(program, metric->epsilon) / (2 * program->terms);
    program->slope = program->terms * program->lambda * (x->reach + y->reach);
    program->offset = 0;
    program->cost = cost;
    if (x->nodes > 0 && y->nodes > 0 && x->attribute_count != y->attribute_count)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "one graph has %d attributes on a node and the other %d",
                          x->attribute_count, y->attribute_count);
    if (!gospa_has_plain_labels(program))
        return gospa_price_nodes(call, program);
    gospa_price_labels(program);
    return 1;
}

GOSPA_INLINE double gospa_cost_to_distance(const gospa_program *program, double cost) {
    return program->length * gospa_root(GOSPA_MAX(cost, 0), program->metric->p);
}

/* Bounds on the distance and their midpoint. The widening covers the rounding of the powers and of
   the root, and costs that were too small for a double. An upper bound of 0 is taken as exact. */
GOSPA_PRIVATE gospa_interval gospa_bounds_to_interval(const gospa_program *program,
                                                      gospa_bounds bounds) {
    double widening = (program->x->attribute_count + 256.0) * DBL_EPSILON;
    gospa_interval interval;
    memset(&interval, 0, sizeof interval);
    if (bounds.upper > 0) {
        interval.lower = gospa_cost_to_distance(program, bounds.lower - 1e-290) * (1 - widening);
        interval.upper = gospa_cost_to_distance(program, bounds.upper + 1e-290) * (1 + widening);
        interval.distance = (interval.lower + interval.upper) / 2;
    }
    return interval;
}

#endif /* GOSPA_METRIC_PROGRAM_H */

/* ---- The operations across lanes that the first-order solver needs ----

gospa_vpick gives each lane the number of a vector that its pick names, and gospa_vpick2 does so
from two vectors. GOSPA_PICKS says how many a set of lanes can pick from: none, if portable.
gospa_vsum4 and gospa_vmax4 reduce four vectors to four numbers. */
#ifndef GOSPA_METRIC_SHUFFLES_H
#define GOSPA_METRIC_SHUFFLES_H

#define GOSPA_PICKS ((int)GOSPA_KERNEL(GOSPA_PICKS))
#define gospa_picks GOSPA_KERNEL(gospa_picks)
#define gospa_vpicks GOSPA_KERNEL(gospa_vpicks)
#define gospa_vpick GOSPA_KERNEL(gospa_vpick)
#define gospa_vpick2 GOSPA_KERNEL(gospa_vpick2)
#define gospa_vsum4 GOSPA_KERNEL(gospa_vsum4)
#define gospa_vmax4 GOSPA_KERNEL(gospa_vmax4)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define GOSPA_LANE_PICKS(set, vectors, type, load, from_one, from_two)                             \
    enum {                                                                                         \
        GOSPA_PICKS_##set = vectors                                                                \
    };                                                                                             \
    typedef type gospa_picks_##set;                                                                \
    GOSPA_LANE_FUNCTION(set, type, gospa_vpicks)(const int *at) {                                  \
        return load;                                                                               \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, gospa_vec_##set, gospa_vpick)(gospa_vec_##set a, type picks) {        \
        (void)picks;                                                                               \
        return from_one;                                                                           \
    }                                                                                              \
    GOSPA_LANE_FUNCTION(set, gospa_vec_##set, gospa_vpick2)                                        \
    (gospa_vec_##set a, gospa_vec_##set b, type picks) {                                           \
        (void)b, (void)picks;                                                                      \
        return from_two;                                                                           \
    }

#define GOSPA_LANE_FOLDS(set, fold)                                                                \
    GOSPA_LANE_FUNCTION(set, void, gospa_vsum4)                                                    \
    (const gospa_vec_##set *v, gospa_real_##set *out){fold(set, add)} GOSPA_LANE_FUNCTION(         \
        set, void, gospa_vmax4)(const gospa_vec_##set *v, gospa_real_##set *out) {                 \
        fold(set, max)                                                                             \
    }

#define GOSPA_PLAIN_add(a, b) ((a) + (b))
#define GOSPA_PLAIN_max(a, b) GOSPA_MAX(a, b)
#define GOSPA_PLAIN_FOLD(set, op)                                                                  \
    for (int k = 0; k < 4; k++) {                                                                  \
        gospa_real_##set lane[GOSPA_WIDTH_##set];                                                  \
        gospa_vstore_##set(lane, v[k]);                                                            \
        out[k] = lane[0];                                                                          \
        for (int i = 1; i < GOSPA_WIDTH_##set; i++)                                                \
            out[k] = GOSPA_PLAIN_##op(out[k], lane[i]);                                            \
    }

/* Leaves in each four lanes of `four` one partial result for each vector. */
#define GOSPA_X86_FOLD(set, op, shuffle)                                                           \
    gospa_vec_##set ab =                                                                           \
        gospa_v##op##_##set(shuffle(v[0], v[1], 0x44), shuffle(v[0], v[1], 0xee));                 \
    gospa_vec_##set cd =                                                                           \
        gospa_v##op##_##set(shuffle(v[2], v[3], 0x44), shuffle(v[2], v[3], 0xee));                 \
    gospa_vec_##set four = gospa_v##op##_##set(shuffle(ab, cd, 0x88), shuffle(ab, cd, 0xdd));
#define GOSPA_STORE_HALVES(op, eight)                                                              \
    _mm_storeu_ps(out,                                                                             \
                  _mm_##op##_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1)));
#define GOSPA_SSE_FOLD(set, op) GOSPA_X86_FOLD(set, op, _mm_shuffle_ps) _mm_storeu_ps(out, four);
#define GOSPA_AVX2_FOLD(set, op)                                                                   \
    GOSPA_X86_FOLD(set, op, _mm256_shuffle_ps) GOSPA_STORE_HALVES(op, four)
#define GOSPA_SHUFFLE_512(a, b, which) _mm512_maskz_shuffle_ps(0xffff, a, b, which)
#define GOSPA_AVX512_FOLD(set, op)                                                                 \
    GOSPA_X86_FOLD(set, op, GOSPA_SHUFFLE_512)                                                     \
    __m256 eight = _mm256_##op##_ps(_mm512_maskz_extractf32x8_ps(0xff, four, 0),                   \
                                    _mm512_maskz_extractf32x8_ps(0xff, four, 1));                  \
    GOSPA_STORE_HALVES(op, eight)
#define GOSPA_NEON_FOLD(set, op)                                                                   \
    vst1q_f32(out, vp##op##q_f32(vp##op##q_f32(v[0], v[1]), vp##op##q_f32(v[2], v[3])));
/* NOLINTEND(bugprone-macro-parentheses) */

GOSPA_LANE_PICKS(portable_f32, 0, const int *, at, a, a)
GOSPA_LANE_PICKS(portable_f64, 0, const int *, at, a, a)
GOSPA_LANE_FOLDS(portable_f64, GOSPA_PLAIN_FOLD)
#if defined(GOSPA_X86) && (defined(__GNUC__) || defined(__clang__))
GOSPA_LANE_FOLDS(portable_f32, GOSPA_SSE_FOLD)
#else
GOSPA_LANE_FOLDS(portable_f32, GOSPA_PLAIN_FOLD)
#endif

#if defined(GOSPA_X86)
GOSPA_LANE_PICKS(narrow_f32, 1, __m256i, _mm256_loadu_si256((const __m256i *)(const void *)at),
                 _mm256_permutevar8x32_ps(a, picks), a)
GOSPA_LANE_FOLDS(narrow_f32, GOSPA_AVX2_FOLD)
GOSPA_LANE_PICKS(wide_f32, 2, __m512i, _mm512_loadu_si512(at),
                 _mm512_maskz_permutexvar_ps(0xffff, picks, a), _mm512_permutex2var_ps(a, picks, b))
GOSPA_LANE_FOLDS(wide_f32, GOSPA_AVX512_FOLD)
#elif defined(GOSPA_NEON)
/* A table look-up moves bytes, so pick k becomes bytes 4k to 4k + 3. */
GOSPA_LANE_PICKS(narrow_f32, 1, uint8x16_t,
                 vreinterpretq_u8_s32(vmlaq_n_s32(vdupq_n_s32(0x03020100), vld1q_s32(at),
                                                  0x04040404)),
                 vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(a), picks)), a)
GOSPA_LANE_FOLDS(narrow_f32, GOSPA_NEON_FOLD)
#endif

#endif /* GOSPA_METRIC_SHUFFLES_H */

/* ---- A program laid out for vector instructions ----

A line holds one row of every matrix, each padded to `stride` numbers. Rows are sorted by degree and
taken in groups of four. A W adds whole rows, so a group has slots that each name four rows and four
weights. W B moves numbers within a row, so each block of columns (one vector) has moves that each
load a window of the row, pick a number from it for every lane, and weigh it. */
#ifndef GOSPA_METRIC_GRID_H
#define GOSPA_METRIC_GRID_H

#define GOSPA_GROUP 4
#define GOSPA_WIDEST 16

/* The matrices in a line. The last three come again for a directed pair's second term. */
enum {
    GOSPA_COST,      /* cost - penalty */
    GOSPA_REFLECTED, /* 2 w+ - w */
    GOSPA_TRIAL,     /* w+ of a run's last step */
    GOSPA_W_ANCHOR,
    GOSPA_W_STEP,
    GOSPA_Z,
    GOSPA_Z_ANCHOR,
    GOSPA_Z_STEP,
    GOSPA_FIELDS,
    GOSPA_TERM_FIELDS = GOSPA_FIELDS - GOSPA_Z
};

/* The vectors along the margins, each with a number for every row and then for every column. */
enum {
    GOSPA_SIZE,
    GOSPA_DUAL, /* u, then v */
    GOSPA_DUAL_ANCHOR,
    GOSPA_DUAL_STEP,
    GOSPA_SUM,
    GOSPA_DEGREE, /* the absolute weights in a row of each term's matrices; two vectors */
    GOSPA_SPARE = GOSPA_DEGREE + 2,
    GOSPA_MARGINS
};

/* One of the operators r^t. */
typedef struct gospa_stencil {
    int *first_slot; /* for each group, and one past the last */
    int *slot_line;  /* four for each slot: where a line starts */
    void *slot_weight;
    int *first_move; /* for each block, and one past the last */
    int *move_window;
    int *move_pick; /* a vector for each move: which number of the window a lane takes */
    void *move_weight;
} gospa_stencil;

/* What a set of lanes can do. */
typedef struct gospa_lane_kind {
    int width;
    int picks; /* it can permute a window of this many vectors: 0, 1 or 2 */
    int is_double;
} gospa_lane_kind;

typedef struct gospa_grid {
    gospa_call *call;
    gospa_lane_kind kind;
    int terms, groups, blocks;
    int span;           /* the blocks, if a whole row stays in registers; otherwise 0 */
    size_t stride;      /* of a matrix within a line */
    size_t line;        /* the numbers in a line */
    size_t height;      /* where the columns start in a margin */
    size_t margin;      /* the numbers in a margin */
    int *place;         /* the line of each of the program's rows */
    int deepest;        /* the most products in one entry of r^t */
    long group_work;    /* vector operations in a pass over a group */
    long work_unpolled; /* since the host could last cancel */
    void *lines, *margins;
    gospa_stencil stencil[2];
} gospa_grid;

GOSPA_PRIVATE int gospa_grid_new(gospa_call *call, gospa_extent extent, gospa_grid *grid) {
    size_t rows = gospa_round_up((size_t)extent.rows, GOSPA_WIDEST);
    size_t columns = gospa_round_up((size_t)extent.columns, GOSPA_WIDEST);
    size_t longest = GOSPA_MAX(rows, columns), entries = (size_t)extent.entries;
    size_t fields = GOSPA_Z + GOSPA_TERM_FIELDS * (size_t)extent.terms;
    size_t dense = longest * (longest + GOSPA_WIDEST);
    size_t in_slots = GOSPA_MIN(GOSPA_GROUP * entries, dense);
    size_t in_moves = GOSPA_MIN(GOSPA_WIDEST * entries, dense);
    memset(grid, 0, sizeof *grid);
    grid->call = call;
    for (int term = 0; term < extent.terms; term++) {
        gospa_stencil *stencil = &grid->stencil[term];
        int *indices = GOSPA_SCRATCH(call, int, in_moves + in_slots + entries + 2 * longest + 2);
        double *weights = GOSPA_SCRATCH(call, double, in_moves + in_slots);
        if (!indices || !weights)
            return 0;
        stencil->move_pick = indices;
        stencil->slot_line = indices + in_moves;
        stencil->move_window = stencil->slot_line + in_slots;
        stencil->first_slot = stencil->move_window + entries;
        stencil->first_move = stencil->first_slot + longest + 1;
        stencil->move_weight = weights;
        stencil->slot_weight = weights + in_moves;
    }
    grid->place = GOSPA_SCRATCH(call, int, 2 * longest);
    grid->margins = GOSPA_SCRATCH(call, double, (rows + columns) * GOSPA_MARGINS);
    grid->lines = GOSPA_SCRATCH(call, double, gospa_product(rows, fields * columns + GOSPA_WIDEST));
    return grid->lines != NULL;
}

GOSPA_INLINE void gospa_grid_put(const gospa_grid *grid, void *array, size_t at, double value) {
    if (grid->kind.is_double)
        ((double *)array)[at] = value;
    else
        ((float *)array)[at] = (float)value;
}

GOSPA_INLINE double gospa_grid_get(const gospa_grid *grid, const void *array, size_t at) {
    return grid->kind.is_double ? ((const double *)array)[at] : ((const float *)array)[at];
}

/* Called for each group of a pass, so that the host can cancel within a step of a large pair. */
GOSPA_INLINE int gospa_grid_goes_on(gospa_grid *grid) {
    if ((grid->work_unpolled += grid->group_work) < 1L << 21)
        return 1;
    if (!gospa_advance(grid->call, 0))
        return 0;
    grid->work_unpolled = 0;
    return 1;
}

GOSPA_INLINE int gospa_row_length(const gospa_sparse *matrix, int row) {
    return matrix->start[row + 1] - matrix->start[row];
}

/* Rows of like degree share a group, and so waste few slots. Fills `place` and its inverse. */
GOSPA_PRIVATE void gospa_grid_sort_rows(gospa_grid *grid, const gospa_sparse *edges, int *row_at) {
    int next[9] = {0};
    for (int i = 0; i < edges->order; i++)
        next[8 - GOSPA_MIN(gospa_row_length(edges, i), 7)]++;
    for (int bin = 1; bin < 8; bin++)
        next[bin] += next[bin - 1];
    for (int i = 0; i < edges->order; i++) {
        grid->place[i] = next[7 - GOSPA_MIN(gospa_row_length(edges, i), 7)]++;
        row_at[grid->place[i]] = i;
    }
}

/* Returns the most slots in a group. */
GOSPA_PRIVATE int gospa_grid_fill_slots(const gospa_grid *grid, const gospa_stencil *stencil,
                                        const gospa_sparse *edges, const int *row_at,
                                        double scale) {
    int most = 0;
    stencil->first_slot[0] = 0;
    for (int group = 0; group < grid->groups; group++) {
        const int *rows = row_at + (size_t)group * GOSPA_GROUP;
        int present = GOSPA_MIN(GOSPA_GROUP, edges->order - group * GOSPA_GROUP), count = 0;
        size_t at = (size_t)stencil->first_slot[group] * GOSPA_GROUP;
        for (int k = 0; k < present; k++)
            count = GOSPA_MAX(count, gospa_row_length(edges, rows[k]));
        for (int slot = 0; slot < count; slot++)
            for (int k = 0; k < GOSPA_GROUP; k++, at++) {
                int used = k < present && slot < gospa_row_length(edges, rows[k]);
                int entry = used ? edges->start[rows[k]] + slot : 0;
                stencil->slot_line[at] = grid->place[edges->column[entry]] * (int)grid->line;
                gospa_grid_put(grid, stencil->slot_weight, at, edges->value[entry] * scale * used);
            }
        stencil->first_slot[group + 1] = stencil->first_slot[group] + count;
        most = GOSPA_MAX(most, count);
    }
    return most;
}

/* Makes the next move of a block from its lanes' untaken entries, next[lane] up to end[lane]. The
   window starts at the leftmost of them. Returns 0 if none is left. */
GOSPA_PRIVATE int gospa_grid_add_move(const gospa_grid *grid, const gospa_stencil *stencil,
                                      const gospa_sparse *edges, int *next, const int *end,
                                      int lanes, int move, double scale) {
    int width = grid->kind.width, shift = grid->kind.picks ? 0 : 1; /* lanes that cannot pick */
    int reach = shift ? 1 : width * GOSPA_MAX(grid->span, 1), window = INT_MAX;
    size_t first = (size_t)move * (size_t)width;
    for (int lane = 0; lane < lanes; lane++)
        if (next[lane] < end[lane])
            window = GOSPA_MIN(window, edges->column[next[lane]] - shift * lane);
    if (window == INT_MAX)
        return 0;
    stencil->move_window[move] = window = GOSPA_MIN(window, (int)grid->stride - reach);
    for (int lane = 0; lane < width; lane++) {
        int pick = lane < lanes && next[lane] < end[lane]
                       ? edges->column[next[lane]] - shift * lane - window
                       : reach;
        stencil->move_pick[first + (size_t)lane] = pick < reach ? pick : 0;
        gospa_grid_put(grid, stencil->move_weight, first + (size_t)lane,
                       pick < reach ? edges->value[next[lane]++] * scale : 0);
    }
    return 1;
}

/* Returns the most moves in a block. */
GOSPA_PRIVATE int gospa_grid_fill_moves(const gospa_grid *grid, const gospa_stencil *stencil,
                                        const gospa_sparse *edges, double scale) {
    int most = 0, moves = 0, next[GOSPA_WIDEST];
    stencil->first_move[0] = 0;
    for (int block = 0; block < grid->blocks; block++) {
        int first = block * grid->kind.width;
        int lanes = GOSPA_MIN(grid->kind.width, edges->order - first);
        const int *start = edges->start + first;
        for (int lane = 0; lane < lanes; lane++)
            next[lane] = start[lane];
        while (gospa_grid_add_move(grid, stencil, edges, next, start + 1, lanes, moves, scale))
            moves++;
        stencil->first_move[block + 1] = moves;
        most = GOSPA_MAX(most, moves - stencil->first_move[block]);
    }
    return most;
}

/* Puts the sizes and degrees of a graph's classes in the margins, from `first` on. */
GOSPA_PRIVATE void gospa_grid_fill_margins(const gospa_grid *grid, const gospa_shape *shape,
                                           const int *place, size_t first, double scale) {
    for (int k = 0; k < shape->classes; k++) {
        size_t at = first + (size_t)(place ? place[k] : k);
        gospa_grid_put(grid, grid->margins, GOSPA_SIZE * grid->margin + at, shape->size[k]);
        for (int term = 0; term < grid->terms; term++) {
            const gospa_sparse *edges = &shape->edges[place ? term : 1 - term];
            double degree = 0;
            for (int entry = edges->start[k]; entry < edges->start[k + 1]; entry++)
                degree += fabs(edges->value[entry]);
            gospa_grid_put(grid, grid->margins, (size_t)(GOSPA_DEGREE + term) * grid->margin + at,
                           degree * scale);
        }
    }
}

/* Roughly the time of a step, to choose which graph goes along the rows. */
GOSPA_PRIVATE int gospa_grid_price(gospa_lane_kind kind, int rows, int columns) {
    int blocks = (columns + kind.width - 1) / kind.width;
    return (rows + GOSPA_GROUP - 1) / GOSPA_GROUP * blocks * (blocks <= kind.picks ? 2 : 3);
}

/* Lays out everything but the matrices, with the weights multiplied by `scale`. */
GOSPA_PRIVATE void gospa_grid_set(gospa_grid *grid, const gospa_program *program,
                                  gospa_lane_kind kind, double scale) {
    const gospa_shape *x = program->x, *y = program->y;
    int *row_at = grid->place + program->rows, is_light;
    grid->kind = kind;
    grid->terms = program->terms;
    grid->groups = (program->rows + GOSPA_GROUP - 1) / GOSPA_GROUP;
    grid->blocks = (program->columns + kind.width - 1) / kind.width;
    is_light = x->edges[0].start[program->rows] <= 4096; /* a whole run needs no poll */
    grid->span = grid->terms == 1 && grid->blocks <= kind.picks && is_light ? grid->blocks : 0;
    grid->stride = (size_t)grid->blocks * (size_t)kind.width;
    grid->line = grid->stride * (size_t)(GOSPA_Z + GOSPA_TERM_FIELDS * grid->terms) + GOSPA_WIDEST;
    grid->height =
        gospa_round_up((size_t)program->rows, (size_t)GOSPA_MAX(kind.width, GOSPA_GROUP));
    grid->margin = grid->height + grid->stride;
    memset(grid->margins, 0,
           GOSPA_MARGINS * grid->margin * (kind.is_double ? sizeof(double) : sizeof(float)));
    gospa_grid_sort_rows(grid, &x->edges[0], row_at);
    gospa_grid_fill_margins(grid, x, grid->place, 0, scale);
    gospa_grid_fill_margins(grid, y, NULL, grid->height, scale);
    grid->deepest = 0;
    for (int term = 0; term < grid->terms; term++) {
        const gospa_stencil *stencil = &grid->stencil[term];
        grid->deepest += gospa_grid_fill_slots(grid, stencil, &x->edges[term], row_at, scale) +
                         gospa_grid_fill_moves(grid, stencil, &y->edges[1 - term], scale);
    }
    grid->group_work = (long)GOSPA_GROUP * grid->blocks * (grid->deepest + 8);
    grid->work_unpolled = 0;
}

#endif /* GOSPA_METRIC_GRID_H */

/* ---- Primal-dual steps, for each set of lanes ----

One step of the primal-dual hybrid gradient method takes (w, y), y = (z, u, v), to

    w+ = max(0, w - tau (cost - P + r'(z) + u_I + v_J))           R = 2 w+ - w
    z+ = clip(z + sigma r(R), -lambda, lambda)
    u+ = max(0, u + sigma (row sums of R - 1))                    v+ likewise

and the next point is keep * (2 (w+, y+) - (w, y)) + (1 - keep) * anchor: a reflection, drawn a
little towards the start of the run, as in Halpern's iteration. A run ends on (w+, y+) itself, which
gives the bounds and anchors the next. Everything is in units where P and the two reaches' sum
are 1. */
#ifndef GOSPA_METRIC_STEPS_H
#define GOSPA_METRIC_STEPS_H

/* What the first steps are made of; see gospa_set_steps. */
typedef struct gospa_pace {
    double row_step, column_step; /* of u and of v */
    double sums_in_primal;        /* what the row and column sums add to 1 / tau */
    double least_in_primal;
    double least_degree;
    double first_mass;
} gospa_pace;

typedef struct gospa_run {
    long steps;
    double lambda;
    double keep, slack; /* slack = 1 / (1 - keep) */
    double tilt;        /* multiplies every sigma and divides every tau, from this run on */

    double primal_travel, dual_travel; /* squared */
    gospa_bounds bounds;               /* less the cost of w = 0, and before rounding errors */
} gospa_run;

typedef struct gospa_stepper {
    gospa_lane_kind kind;
    void (*start)(gospa_grid *grid, const gospa_program *program, const gospa_pace *pace);
    void (*run)(gospa_grid *grid, gospa_run *run);
} gospa_stepper;

#define GOSPA_LANE_COUNT ((size_t)GOSPA_WIDTH)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `index` is declared */
#define GOSPA_EACH(index, count) GOSPA_UNROLL for (size_t index = 0; index < (count); index++)

/* Each name in the template stands for its instance. */
#define gospa_grid_tile GOSPA_KERNEL(gospa_grid_tile)
#define gospa_grid_view GOSPA_KERNEL(gospa_grid_view)
#define gospa_view_of GOSPA_KERNEL(gospa_view_of)
#define gospa_view_cell GOSPA_KERNEL(gospa_view_cell)
#define gospa_by_row GOSPA_KERNEL(gospa_by_row)
#define gospa_by_block GOSPA_KERNEL(gospa_by_block)
#define gospa_add_residual GOSPA_KERNEL(gospa_add_residual)
#define gospa_tile_residual GOSPA_KERNEL(gospa_tile_residual)
#define gospa_tile_gradient GOSPA_KERNEL(gospa_tile_gradient)
#define gospa_add_travel GOSPA_KERNEL(gospa_add_travel)
#define gospa_step_primal GOSPA_KERNEL(gospa_step_primal)
#define gospa_move_dual GOSPA_KERNEL(gospa_move_dual)
#define gospa_step_dual GOSPA_KERNEL(gospa_step_dual)
#define gospa_anchor_run GOSPA_KERNEL(gospa_anchor_run)
#define gospa_bound_below GOSPA_KERNEL(gospa_bound_below)
#define gospa_sum_rows GOSPA_KERNEL(gospa_sum_rows)
#define gospa_sum_columns GOSPA_KERNEL(gospa_sum_columns)
#define gospa_round_trial GOSPA_KERNEL(gospa_round_trial)
#define gospa_bound_above GOSPA_KERNEL(gospa_bound_above)
#define gospa_run_with_span GOSPA_KERNEL(gospa_run_with_span)
#define gospa_take_run GOSPA_KERNEL(gospa_take_run)
#define gospa_load_costs GOSPA_KERNEL(gospa_load_costs)
#define gospa_set_steps GOSPA_KERNEL(gospa_set_steps)
#define gospa_first_point GOSPA_KERNEL(gospa_first_point)

#define GOSPA_LANES portable_f32
/* The passes over a grid, for one set of lanes. A tile is a group's four rows in one block of
   columns, or in both if the span is 2. The span is a constant wherever a pass is inlined. */

typedef struct gospa_grid_tile {
    gospa_vec at[2][GOSPA_GROUP];
} gospa_grid_tile;

/* A grid's sizes in local variables, where stores cannot alias them and a span makes them known. */
typedef struct gospa_grid_view {
    gospa_real *lines, *margins;
    size_t terms, groups, blocks, stride, line, height, margin;
    size_t span, tile_blocks;
} gospa_grid_view;

GOSPA_TARGET GOSPA_INLINE gospa_grid_view gospa_view_of(const gospa_grid *grid, size_t span) {
    gospa_grid_view view;
    view.lines = (gospa_real *)grid->lines;
    view.margins = (gospa_real *)grid->margins;
    view.terms = span ? 1 : (size_t)grid->terms;
    view.groups = (size_t)grid->groups;
    view.blocks = span ? span : (size_t)grid->blocks;
    view.stride = view.blocks * GOSPA_LANE_COUNT;
    view.line = view.stride * (GOSPA_Z + GOSPA_TERM_FIELDS * view.terms) + GOSPA_WIDEST;
    view.height = grid->height;
    view.margin = grid->margin;
    view.span = span;
    view.tile_blocks = span == 2 ? 2 : 1;
    return view;
}

/* Where a matrix has row `row` of block `block`. */
GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_view_cell(const gospa_grid_view *view, size_t field,
                                                      size_t row, size_t block) {
    return view->lines + row * view->line + field * view->stride + block * GOSPA_LANE_COUNT;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_row(const gospa_grid_view *view, size_t margin,
                                                   size_t row) {
    return view->margins + margin * view->margin + row;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_block(const gospa_grid_view *view, size_t margin,
                                                     size_t block) {
    return gospa_by_row(view, margin, view->height + block * GOSPA_LANE_COUNT);
}

/* tile += r^t of a matrix, at the tile that starts at row `top` and block `block`. */
GOSPA_TARGET GOSPA_INLINE void gospa_add_residual(const gospa_grid_view *view,
                                                  const gospa_stencil *stencil, size_t field,
                                                  size_t top, size_t block, gospa_grid_tile *tile) {
    const gospa_real *column = gospa_view_cell(view, field, 0, block);
    const gospa_real *own = gospa_view_cell(view, field, top, 0);
    const gospa_real *slot_weight = (const gospa_real *)stencil->slot_weight;
    const gospa_real *move_weight = (const gospa_real *)stencil->move_weight;
    const int *first_slot = stencil->first_slot + top / GOSPA_GROUP;
    size_t end = (size_t)first_slot[1] * GOSPA_GROUP;
    gospa_grid_tile rows;
    for (size_t at = (size_t)first_slot[0] * GOSPA_GROUP; at < end; at += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            const gospa_real *other = column + stencil->slot_line[at + k];
            gospa_vec weight = gospa_vset(slot_weight[at + k]);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec from = gospa_vload(other + b * GOSPA_LANE_COUNT);
                tile->at[b][k] = gospa_vfma(weight, from, tile->at[b][k]);
            }
        }
    GOSPA_EACH(k, GOSPA_GROUP) {
        rows.at[0][k] = gospa_vload(own + k * view->line);
        rows.at[1][k] =
            gospa_vload(own + k * view->line + (view->span == 2 ? GOSPA_LANE_COUNT : 0));
    }
    GOSPA_EACH(b, view->tile_blocks) {
        end = (size_t)stencil->first_move[block + b + 1];
        for (size_t move = (size_t)stencil->first_move[block + b]; move < end; move++) {
            const gospa_real *window = own + stencil->move_window[move];
            gospa_picks picks = gospa_vpicks(stencil->move_pick + move * GOSPA_LANE_COUNT);
            gospa_vec weight = gospa_vload(move_weight + move * GOSPA_LANE_COUNT);
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec from = view->span ? rows.at[0][k] : gospa_vload(window + k * view->line);
                from = view->span == 2 ? gospa_vpick2(from, rows.at[1][k], picks)
                                       : gospa_vpick(from, picks);
                tile->at[b][k] = gospa_vfnma(weight, from, tile->at[b][k]);
            }
        }
    }
}

GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_residual(const gospa_grid_view *view,
                                                              const gospa_stencil *stencil,
                                                              size_t field, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = tile.at[1][k] = gospa_vset(0);
    }
    gospa_add_residual(view, stencil, field, top, block, &tile);
    return tile;
}

/* cost - penalty + the sum over t of r^(1 - t)(z^t). */
GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_gradient(const gospa_grid_view *view,
                                                              const gospa_grid *grid, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block));
        tile.at[1][k] =
            gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block + view->tile_blocks - 1));
    }
    for (size_t term = 0; term < view->terms; term++)
        gospa_add_residual(view, &grid->stencil[view->terms - 1 - term],
                           GOSPA_Z + term * GOSPA_TERM_FIELDS, top, block, &tile);
    return tile;
}

/* sum + weight * (to - anchor / pull)^2 / step: how far a run went, in the norm of its steps. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_add_travel(gospa_vec sum, gospa_vec weight, gospa_vec to,
                                                     gospa_vec anchor, gospa_vec step,
                                                     const gospa_run *run) {
    gospa_vec way = gospa_vfnma(anchor, gospa_vset((gospa_real)run->slack), to);
    return gospa_vfma(gospa_vdiv(gospa_vmul(weight, way), step), way, sum);
}

/* With w = keep * reflected + anchor and w+ = max(0, w - step/2 (gradient + u + v)), sets
   reflected = 2 w+ - w, and its sums by rows and by columns. */
GOSPA_TARGET GOSPA_INLINE void gospa_step_primal(const gospa_grid_view *view, gospa_grid *grid,
                                                 gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        const gospa_real *u = gospa_by_row(view, GOSPA_DUAL, top);
        const gospa_real *row_size = gospa_by_row(view, GOSPA_SIZE, top);
        gospa_vec row_sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                gospa_real *column_sum = gospa_by_block(view, GOSPA_SUM, block + b);
                gospa_vec sum = zero;
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                    gospa_vec anchor = gospa_vload(cell + GOSPA_W_ANCHOR * view->stride);
                    gospa_vec step = gospa_vload(cell + GOSPA_W_STEP * view->stride);
                    gospa_vec slope = gospa_vadd(tile.at[b][k], gospa_vadd(v, gospa_vset(u[k])));
                    gospa_vec w = gospa_vfma(
                        keep, gospa_vload(cell + GOSPA_REFLECTED * view->stride), anchor);
                    gospa_vec r = gospa_vmax(gospa_vfnma(step, slope, w), gospa_vsub(zero, w));
                    gospa_vstore(cell + GOSPA_REFLECTED * view->stride, r);
                    row_sum[k] = gospa_vfma(size, r, row_sum[k]);
                    sum = gospa_vfma(gospa_vset(row_size[k]), r, sum);
                    if (last) {
                        w = gospa_vmax(gospa_vmul(gospa_vadd(r, w), gospa_vset(0.5f)), zero);
                        gospa_vstore(cell + GOSPA_TRIAL * view->stride, w);
                        travel = gospa_add_travel(travel, gospa_vmul(size, gospa_vset(row_size[k])),
                                                  w, anchor, step, run);
                    }
                }
                gospa_vstore(column_sum, top ? gospa_vadd(sum, gospa_vload(column_sum)) : sum);
            }
        }
        gospa_vsum4(row_sum, gospa_by_row(view, GOSPA_SUM, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    if (last)
        run->primal_travel = 2 * (double)gospa_vsum(travel);
}

/* Moves the dual variables at `at`, whose anchors and steps follow `apart` numbers apart:
   y+ = clip(y + step * slope), then y = keep (2 y+ - y) + anchor or, on the last step, y = y+. */
GOSPA_TARGET GOSPA_INLINE void gospa_move_dual(gospa_real *at, size_t apart, gospa_vec slope,
                                               gospa_vec least, gospa_vec most, gospa_vec keep,
                                               const gospa_run *last, gospa_vec weight,
                                               gospa_vec *travel) {
    gospa_vec y = gospa_vload(at), anchor = gospa_vload(at + apart);
    gospa_vec step = gospa_vload(at + 2 * apart);
    gospa_vec next = gospa_vmax(gospa_vmin(gospa_vfma(step, slope, y), most), least);
    if (last)
        *travel = gospa_add_travel(*travel, weight, next, anchor, step, last);
    else
        next = gospa_vfma(gospa_vadd(keep, keep), next, gospa_vfnma(keep, y, anchor));
    gospa_vstore(at, next);
}

GOSPA_TARGET GOSPA_INLINE void gospa_step_dual(const gospa_grid_view *view, gospa_grid *grid,
                                               gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    gospa_vec most = gospa_vset((gospa_real)run->lambda), least = gospa_vsub(zero, most);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                size_t field = GOSPA_Z + term * GOSPA_TERM_FIELDS;
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        gospa_vec row_size = gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k));
                        gospa_move_dual(gospa_view_cell(view, field, top + k, block + b),
                                        view->stride, tile.at[b][k], least, most, keep,
                                        last ? run : NULL, gospa_vmul(size, row_size), &travel);
                    }
                }
            }
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_vec excess =
            gospa_vsub(gospa_vload(gospa_by_row(view, GOSPA_SUM, at)), gospa_vset(1));
        gospa_move_dual(gospa_by_row(view, GOSPA_DUAL, at), view->margin, excess, zero,
                        gospa_vset(1e30f), keep, last ? run : NULL,
                        gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)), &travel);
    }
    if (last)
        run->dual_travel = (double)gospa_vsum(travel);
}

/* Anchors a run at the last one's result, and tilts the steps towards the dual side. */
GOSPA_TARGET GOSPA_INLINE void gospa_anchor_run(const gospa_grid_view *view, const gospa_run *run) {
    gospa_vec pull = gospa_vset((gospa_real)(1 - run->keep));
    gospa_vec tilt = gospa_vset((gospa_real)run->tilt);
    gospa_vec untilt = gospa_vset((gospa_real)(1 / run->tilt));
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec w = gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block));
            gospa_real *step = gospa_view_cell(view, GOSPA_W_STEP, row, block);
            gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, row, block), w);
            gospa_vstore(gospa_view_cell(view, GOSPA_W_ANCHOR, row, block), gospa_vmul(pull, w));
            gospa_vstore(step, gospa_vmul(untilt, gospa_vload(step)));
            for (size_t term = 0; term < view->terms; term++) {
                gospa_real *z =
                    gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
                step = z + 2 * view->stride;
                gospa_vstore(z + view->stride, gospa_vmul(pull, gospa_vload(z)));
                gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
            }
        }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_real *dual = gospa_by_row(view, GOSPA_DUAL, at), *step = dual + 2 * view->margin;
        gospa_vstore(dual + view->margin, gospa_vmul(pull, gospa_vload(dual)));
        gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
    }
}

/* Keeps z and v, takes the best u for them and the best v for that u: a feasible dual point.
   Returns minus the sum of its multipliers. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_below(const gospa_grid_view *view, gospa_grid *grid) {
    gospa_vec zero = gospa_vset(0), total = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_vec gain = gospa_vsub(zero, tile.at[b][k]);
                    gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block + b), gain);
                    u[k] = gospa_vmax(u[k], gospa_vsub(gain, v));
                }
            }
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_SPARE, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec v[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec gain =
                    gospa_vload(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block));
                gospa_vec u = gospa_vset(*gospa_by_row(view, GOSPA_SPARE, top + k));
                v[k] = gospa_vmax(v[k], gospa_vsub(gain, u));
            }
        gospa_vstore(gospa_by_block(view, GOSPA_SPARE, block),
                     gospa_vmax(gospa_vmax(v[0], v[1]), gospa_vmax(v[2], v[3])));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        total = gospa_vfnma(gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)),
                            gospa_vload(gospa_by_row(view, GOSPA_SPARE, at)), total);
    return (double)gospa_vsum(total);
}

/* Sums a matrix along its rows, into the margin GOSPA_SUM. */
GOSPA_TARGET GOSPA_INLINE void gospa_sum_rows(const gospa_grid_view *view, size_t field) {
    gospa_vec zero = gospa_vset(0);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++)
            GOSPA_EACH(k, GOSPA_GROUP) {
                sum[k] =
                    gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block)),
                               gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
            }
        gospa_vsum4(sum, gospa_by_row(view, GOSPA_SUM, top));
    }
}

/* A block's sums down its columns, with the rows weighted by a margin. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_sum_columns(const gospa_grid_view *view, size_t field,
                                                      size_t block, size_t weights) {
    gospa_vec zero = gospa_vset(0), sum[GOSPA_GROUP] = {zero, zero, zero, zero};
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            sum[k] = gospa_vfma(gospa_vset(*gospa_by_row(view, weights, top + k)),
                                gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
        }
    return gospa_vadd(gospa_vadd(sum[0], sum[1]), gospa_vadd(sum[2], sum[3]));
}

/* Makes a feasible copy of the trial point. Rows are scaled down to a sum of 1, and up to it where
   their multiplier says that they should be full; then columns are scaled down. */
GOSPA_TARGET GOSPA_INLINE void gospa_round_trial(const gospa_grid_view *view) {
    gospa_vec one = gospa_vset(1);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t at = 0; at < view->height; at += GOSPA_LANE_COUNT) {
        gospa_real *sum = gospa_by_row(view, GOSPA_SUM, at);
        gospa_vec u = gospa_vload(gospa_by_row(view, GOSPA_DUAL, at));
        gospa_vec least = gospa_vmax(gospa_vfnma(u, gospa_vset(1e6f), one), gospa_vset(1e-3f));
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(gospa_vload(sum), least));
        gospa_vstore(sum, factor);
        gospa_vstore(gospa_by_row(view, GOSPA_SPARE, at),
                     gospa_vmul(factor, gospa_vload(gospa_by_row(view, GOSPA_SIZE, at))));
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec sum = gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SPARE);
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(sum, one));
        for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++) {
            gospa_vec both = gospa_vmul(factor, gospa_vset(*gospa_by_row(view, GOSPA_SUM, row)));
            gospa_vstore(
                gospa_view_cell(view, GOSPA_REFLECTED, row, block),
                gospa_vmul(both, gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block))));
        }
    }
}

/* The cost of the feasible copy, less that of w = 0. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_above(const gospa_grid_view *view, gospa_grid *grid,
                                                   const gospa_run *run) {
    gospa_vec zero = gospa_vset(0), lambda = gospa_vset((gospa_real)run->lambda), total = zero;
    gospa_round_trial(view);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec in_group = zero;
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec sum = zero;
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        const gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                        gospa_vec r = tile.at[b][k];
                        gospa_vec cost = gospa_vmul(lambda, gospa_vmax(r, gospa_vsub(zero, r)));
                        if (term == 0)
                            cost = gospa_vfma(gospa_vload(cell + GOSPA_COST * view->stride),
                                              gospa_vload(cell + GOSPA_REFLECTED * view->stride),
                                              cost);
                        sum = gospa_vfma(gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k)), cost,
                                         sum);
                    }
                    in_group = gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b)),
                                          sum, in_group);
                }
            }
        total = gospa_vadd(total, in_group);
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    return (double)gospa_vsum(total);
}

GOSPA_TARGET GOSPA_INLINE void gospa_run_with_span(gospa_grid *grid, gospa_run *run, size_t span) {
    const gospa_grid_view sizes = gospa_view_of(grid, span), *view = &sizes;
    gospa_anchor_run(view, run);
    for (long step = 1; step < run->steps; step++) {
        gospa_step_primal(view, grid, run, 0);
        gospa_step_dual(view, grid, run, 0);
        if (!span && gospa_failed(grid->call))
            return;
    }
    gospa_step_primal(view, grid, run, 1);
    gospa_step_dual(view, grid, run, 1);
    run->bounds.lower = gospa_bound_below(view, grid);
    run->bounds.upper = gospa_bound_above(view, grid, run);
}

GOSPA_TARGET GOSPA_PRIVATE void gospa_take_run(gospa_grid *grid, gospa_run *run) {
    if (GOSPA_PICKS == 2 && grid->span == 2)
        gospa_run_with_span(grid, run, 2);
    else if (GOSPA_PICKS >= 1 && grid->span == 1)
        gospa_run_with_span(grid, run, 1);
    else
        gospa_run_with_span(grid, run, 0);
}

/* The costs in units of the penalty, with a cost in the padding that keeps w at 0 there; and in the
   trial matrix the gain of each assignment. */
GOSPA_TARGET GOSPA_INLINE void gospa_load_costs(const gospa_grid_view *view, const gospa_grid *grid,
                                                const gospa_program *program) {
    size_t columns = (size_t)program->columns;
    double unit = 1 / program->penalty;
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = row < (size_t)program->rows ? view->blocks - 1 : 0;
             block < view->blocks; block++)
            gospa_vstore(gospa_view_cell(view, GOSPA_COST, row, block), gospa_vset(1e6f));
    for (int i = 0; i < program->rows; i++) {
        const double *from = program->cost + (size_t)i * columns;
        gospa_real *to = gospa_view_cell(view, GOSPA_COST, (size_t)grid->place[i], 0);
        size_t j = 0;
        for (; j + 4 <= columns; j += 4)
            GOSPA_EACH(k, 4) {
                to[j + k] = (gospa_real)(from[j + k] * unit - 1);
            }
        for (; j < columns; j++)
            to[j] = (gospa_real)(from[j] * unit - 1);
    }
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec zero = gospa_vset(0),
                      cost = gospa_vload(gospa_view_cell(view, GOSPA_COST, row, block));
            gospa_vstore(gospa_view_cell(view, GOSPA_TRIAL, row, block),
                         gospa_vmax(gospa_vsub(zero, cost), zero));
        }
}

/* The steps of one cell: each variable's is the inverse of the absolute weights that touch it. */
GOSPA_TARGET GOSPA_INLINE void gospa_set_steps(const gospa_grid_view *view, const gospa_pace *pace,
                                               size_t row, size_t block) {
    gospa_vec touching = gospa_vset((gospa_real)pace->sums_in_primal);
    for (size_t term = 0; term < view->terms; term++) {
        gospa_real *z = gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
        gospa_vec degree =
            gospa_vadd(gospa_vset(*gospa_by_row(view, GOSPA_DEGREE + term, row)),
                       gospa_vload(gospa_by_block(view, GOSPA_DEGREE + term, block)));
        degree = gospa_vmax(degree, gospa_vset((gospa_real)pace->least_degree));
        touching = gospa_vadd(touching, degree);
        gospa_vstore(z, gospa_vset(0));
        gospa_vstore(z + 2 * view->stride, gospa_vdiv(gospa_vset(1), degree));
    }
    touching = gospa_vmax(touching, gospa_vset((gospa_real)pace->least_in_primal));
    gospa_vstore(gospa_view_cell(view, GOSPA_W_STEP, row, block),
                 gospa_vdiv(gospa_vset(2), touching));
}

/* The first point. For labels it is the optimum without edges: w is even within a label, and the
   side on which a label is scarcer holds its multiplier. Other costs get the same by their gains.
 */
GOSPA_TARGET GOSPA_PRIVATE void gospa_first_point(gospa_grid *grid, const gospa_program *program,
                                                  const gospa_pace *pace) {
    const gospa_grid_view sizes = gospa_view_of(grid, 0), *view = &sizes;
    gospa_vec zero = gospa_vset(0), one = gospa_vset(1), half = gospa_vset(0.5f);
    gospa_load_costs(view, grid, program);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t block = 0; block < view->blocks; block++)
        gospa_vstore(gospa_by_block(view, GOSPA_SUM, block),
                     gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SIZE));
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec rivals = gospa_vload(gospa_by_block(view, GOSPA_SUM, block));
            gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block));
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_real *trial = gospa_view_cell(view, GOSPA_TRIAL, top + k, block);
                gospa_vec gain = gospa_vload(trial);
                gospa_vec offers = gospa_vset(*gospa_by_row(view, GOSPA_SUM, top + k));
                gospa_vec scarce = gospa_vadd(gospa_vsub(offers, rivals), half);
                gospa_vec share = gospa_vmul(gain, gospa_vmin(gospa_vmax(scarce, zero), one));
                gospa_vec crowd = gospa_vmax(gospa_vmax(offers, rivals), one);
                u[k] = gospa_vmax(u[k], share);
                v = gospa_vmax(v, gospa_vsub(gain, share));
                gospa_vstore(
                    trial,
                    gospa_vdiv(gospa_vmul(gain, gospa_vset((gospa_real)pace->first_mass)), crowd));
                gospa_set_steps(view, pace, top + k, block);
            }
            gospa_vstore(gospa_by_block(view, GOSPA_DUAL, block), v);
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_DUAL, top));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        gospa_vstore(
            gospa_by_row(view, GOSPA_DUAL_STEP, at),
            gospa_vset((gospa_real)(at < view->height ? pace->row_step : pace->column_step)));
}

static const gospa_stepper GOSPA_KERNEL(gospa_stepper) = {
    {GOSPA_WIDTH, GOSPA_PICKS, sizeof(gospa_real) == sizeof(double)},
    gospa_first_point,
    gospa_take_run};
#undef GOSPA_LANES

#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f32
/* The passes over a grid, for one set of lanes. A tile is a group's four rows in one block of
   columns, or in both if the span is 2. The span is a constant wherever a pass is inlined. */

typedef struct gospa_grid_tile {
    gospa_vec at[2][GOSPA_GROUP];
} gospa_grid_tile;

/* A grid's sizes in local variables, where stores cannot alias them and a span makes them known. */
typedef struct gospa_grid_view {
    gospa_real *lines, *margins;
    size_t terms, groups, blocks, stride, line, height, margin;
    size_t span, tile_blocks;
} gospa_grid_view;

GOSPA_TARGET GOSPA_INLINE gospa_grid_view gospa_view_of(const gospa_grid *grid, size_t span) {
    gospa_grid_view view;
    view.lines = (gospa_real *)grid->lines;
    view.margins = (gospa_real *)grid->margins;
    view.terms = span ? 1 : (size_t)grid->terms;
    view.groups = (size_t)grid->groups;
    view.blocks = span ? span : (size_t)grid->blocks;
    view.stride = view.blocks * GOSPA_LANE_COUNT;
    view.line = view.stride * (GOSPA_Z + GOSPA_TERM_FIELDS * view.terms) + GOSPA_WIDEST;
    view.height = grid->height;
    view.margin = grid->margin;
    view.span = span;
    view.tile_blocks = span == 2 ? 2 : 1;
    return view;
}

/* Where a matrix has row `row` of block `block`. */
GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_view_cell(const gospa_grid_view *view, size_t field,
                                                      size_t row, size_t block) {
    return view->lines + row * view->line + field * view->stride + block * GOSPA_LANE_COUNT;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_row(const gospa_grid_view *view, size_t margin,
                                                   size_t row) {
    return view->margins + margin * view->margin + row;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_block(const gospa_grid_view *view, size_t margin,
                                                     size_t block) {
    return gospa_by_row(view, margin, view->height + block * GOSPA_LANE_COUNT);
}

/* tile += r^t of a matrix, at the tile that starts at row `top` and block `block`. */
GOSPA_TARGET GOSPA_INLINE void gospa_add_residual(const gospa_grid_view *view,
                                                  const gospa_stencil *stencil, size_t field,
                                                  size_t top, size_t block, gospa_grid_tile *tile) {
    const gospa_real *column = gospa_view_cell(view, field, 0, block);
    const gospa_real *own = gospa_view_cell(view, field, top, 0);
    const gospa_real *slot_weight = (const gospa_real *)stencil->slot_weight;
    const gospa_real *move_weight = (const gospa_real *)stencil->move_weight;
    const int *first_slot = stencil->first_slot + top / GOSPA_GROUP;
    size_t end = (size_t)first_slot[1] * GOSPA_GROUP;
    gospa_grid_tile rows;
    for (size_t at = (size_t)first_slot[0] * GOSPA_GROUP; at < end; at += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            const gospa_real *other = column + stencil->slot_line[at + k];
            gospa_vec weight = gospa_vset(slot_weight[at + k]);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec from = gospa_vload(other + b * GOSPA_LANE_COUNT);
                tile->at[b][k] = gospa_vfma(weight, from, tile->at[b][k]);
            }
        }
    GOSPA_EACH(k, GOSPA_GROUP) {
        rows.at[0][k] = gospa_vload(own + k * view->line);
        rows.at[1][k] =
            gospa_vload(own + k * view->line + (view->span == 2 ? GOSPA_LANE_COUNT : 0));
    }
    GOSPA_EACH(b, view->tile_blocks) {
        end = (size_t)stencil->first_move[block + b + 1];
        for (size_t move = (size_t)stencil->first_move[block + b]; move < end; move++) {
            const gospa_real *window = own + stencil->move_window[move];
            gospa_picks picks = gospa_vpicks(stencil->move_pick + move * GOSPA_LANE_COUNT);
            gospa_vec weight = gospa_vload(move_weight + move * GOSPA_LANE_COUNT);
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec from = view->span ? rows.at[0][k] : gospa_vload(window + k * view->line);
                from = view->span == 2 ? gospa_vpick2(from, rows.at[1][k], picks)
                                       : gospa_vpick(from, picks);
                tile->at[b][k] = gospa_vfnma(weight, from, tile->at[b][k]);
            }
        }
    }
}

GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_residual(const gospa_grid_view *view,
                                                              const gospa_stencil *stencil,
                                                              size_t field, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = tile.at[1][k] = gospa_vset(0);
    }
    gospa_add_residual(view, stencil, field, top, block, &tile);
    return tile;
}

/* cost - penalty + the sum over t of r^(1 - t)(z^t). */
GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_gradient(const gospa_grid_view *view,
                                                              const gospa_grid *grid, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block));
        tile.at[1][k] =
            gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block + view->tile_blocks - 1));
    }
    for (size_t term = 0; term < view->terms; term++)
        gospa_add_residual(view, &grid->stencil[view->terms - 1 - term],
                           GOSPA_Z + term * GOSPA_TERM_FIELDS, top, block, &tile);
    return tile;
}

/* sum + weight * (to - anchor / pull)^2 / step: how far a run went, in the norm of its steps. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_add_travel(gospa_vec sum, gospa_vec weight, gospa_vec to,
                                                     gospa_vec anchor, gospa_vec step,
                                                     const gospa_run *run) {
    gospa_vec way = gospa_vfnma(anchor, gospa_vset((gospa_real)run->slack), to);
    return gospa_vfma(gospa_vdiv(gospa_vmul(weight, way), step), way, sum);
}

/* With w = keep * reflected + anchor and w+ = max(0, w - step/2 (gradient + u + v)), sets
   reflected = 2 w+ - w, and its sums by rows and by columns. */
GOSPA_TARGET GOSPA_INLINE void gospa_step_primal(const gospa_grid_view *view, gospa_grid *grid,
                                                 gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        const gospa_real *u = gospa_by_row(view, GOSPA_DUAL, top);
        const gospa_real *row_size = gospa_by_row(view, GOSPA_SIZE, top);
        gospa_vec row_sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                gospa_real *column_sum = gospa_by_block(view, GOSPA_SUM, block + b);
                gospa_vec sum = zero;
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                    gospa_vec anchor = gospa_vload(cell + GOSPA_W_ANCHOR * view->stride);
                    gospa_vec step = gospa_vload(cell + GOSPA_W_STEP * view->stride);
                    gospa_vec slope = gospa_vadd(tile.at[b][k], gospa_vadd(v, gospa_vset(u[k])));
                    gospa_vec w = gospa_vfma(
                        keep, gospa_vload(cell + GOSPA_REFLECTED * view->stride), anchor);
                    gospa_vec r = gospa_vmax(gospa_vfnma(step, slope, w), gospa_vsub(zero, w));
                    gospa_vstore(cell + GOSPA_REFLECTED * view->stride, r);
                    row_sum[k] = gospa_vfma(size, r, row_sum[k]);
                    sum = gospa_vfma(gospa_vset(row_size[k]), r, sum);
                    if (last) {
                        w = gospa_vmax(gospa_vmul(gospa_vadd(r, w), gospa_vset(0.5f)), zero);
                        gospa_vstore(cell + GOSPA_TRIAL * view->stride, w);
                        travel = gospa_add_travel(travel, gospa_vmul(size, gospa_vset(row_size[k])),
                                                  w, anchor, step, run);
                    }
                }
                gospa_vstore(column_sum, top ? gospa_vadd(sum, gospa_vload(column_sum)) : sum);
            }
        }
        gospa_vsum4(row_sum, gospa_by_row(view, GOSPA_SUM, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    if (last)
        run->primal_travel = 2 * (double)gospa_vsum(travel);
}

/* Moves the dual variables at `at`, whose anchors and steps follow `apart` numbers apart:
   y+ = clip(y + step * slope), then y = keep (2 y+ - y) + anchor or, on the last step, y = y+. */
GOSPA_TARGET GOSPA_INLINE void gospa_move_dual(gospa_real *at, size_t apart, gospa_vec slope,
                                               gospa_vec least, gospa_vec most, gospa_vec keep,
                                               const gospa_run *last, gospa_vec weight,
                                               gospa_vec *travel) {
    gospa_vec y = gospa_vload(at), anchor = gospa_vload(at + apart);
    gospa_vec step = gospa_vload(at + 2 * apart);
    gospa_vec next = gospa_vmax(gospa_vmin(gospa_vfma(step, slope, y), most), least);
    if (last)
        *travel = gospa_add_travel(*travel, weight, next, anchor, step, last);
    else
        next = gospa_vfma(gospa_vadd(keep, keep), next, gospa_vfnma(keep, y, anchor));
    gospa_vstore(at, next);
}

GOSPA_TARGET GOSPA_INLINE void gospa_step_dual(const gospa_grid_view *view, gospa_grid *grid,
                                               gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    gospa_vec most = gospa_vset((gospa_real)run->lambda), least = gospa_vsub(zero, most);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                size_t field = GOSPA_Z + term * GOSPA_TERM_FIELDS;
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        gospa_vec row_size = gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k));
                        gospa_move_dual(gospa_view_cell(view, field, top + k, block + b),
                                        view->stride, tile.at[b][k], least, most, keep,
                                        last ? run : NULL, gospa_vmul(size, row_size), &travel);
                    }
                }
            }
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_vec excess =
            gospa_vsub(gospa_vload(gospa_by_row(view, GOSPA_SUM, at)), gospa_vset(1));
        gospa_move_dual(gospa_by_row(view, GOSPA_DUAL, at), view->margin, excess, zero,
                        gospa_vset(1e30f), keep, last ? run : NULL,
                        gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)), &travel);
    }
    if (last)
        run->dual_travel = (double)gospa_vsum(travel);
}

/* Anchors a run at the last one's result, and tilts the steps towards the dual side. */
GOSPA_TARGET GOSPA_INLINE void gospa_anchor_run(const gospa_grid_view *view, const gospa_run *run) {
    gospa_vec pull = gospa_vset((gospa_real)(1 - run->keep));
    gospa_vec tilt = gospa_vset((gospa_real)run->tilt);
    gospa_vec untilt = gospa_vset((gospa_real)(1 / run->tilt));
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec w = gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block));
            gospa_real *step = gospa_view_cell(view, GOSPA_W_STEP, row, block);
            gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, row, block), w);
            gospa_vstore(gospa_view_cell(view, GOSPA_W_ANCHOR, row, block), gospa_vmul(pull, w));
            gospa_vstore(step, gospa_vmul(untilt, gospa_vload(step)));
            for (size_t term = 0; term < view->terms; term++) {
                gospa_real *z =
                    gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
                step = z + 2 * view->stride;
                gospa_vstore(z + view->stride, gospa_vmul(pull, gospa_vload(z)));
                gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
            }
        }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_real *dual = gospa_by_row(view, GOSPA_DUAL, at), *step = dual + 2 * view->margin;
        gospa_vstore(dual + view->margin, gospa_vmul(pull, gospa_vload(dual)));
        gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
    }
}

/* Keeps z and v, takes the best u for them and the best v for that u: a feasible dual point.
   Returns minus the sum of its multipliers. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_below(const gospa_grid_view *view, gospa_grid *grid) {
    gospa_vec zero = gospa_vset(0), total = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_vec gain = gospa_vsub(zero, tile.at[b][k]);
                    gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block + b), gain);
                    u[k] = gospa_vmax(u[k], gospa_vsub(gain, v));
                }
            }
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_SPARE, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec v[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec gain =
                    gospa_vload(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block));
                gospa_vec u = gospa_vset(*gospa_by_row(view, GOSPA_SPARE, top + k));
                v[k] = gospa_vmax(v[k], gospa_vsub(gain, u));
            }
        gospa_vstore(gospa_by_block(view, GOSPA_SPARE, block),
                     gospa_vmax(gospa_vmax(v[0], v[1]), gospa_vmax(v[2], v[3])));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        total = gospa_vfnma(gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)),
                            gospa_vload(gospa_by_row(view, GOSPA_SPARE, at)), total);
    return (double)gospa_vsum(total);
}

/* Sums a matrix along its rows, into the margin GOSPA_SUM. */
GOSPA_TARGET GOSPA_INLINE void gospa_sum_rows(const gospa_grid_view *view, size_t field) {
    gospa_vec zero = gospa_vset(0);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++)
            GOSPA_EACH(k, GOSPA_GROUP) {
                sum[k] =
                    gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block)),
                               gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
            }
        gospa_vsum4(sum, gospa_by_row(view, GOSPA_SUM, top));
    }
}

/* A block's sums down its columns, with the rows weighted by a margin. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_sum_columns(const gospa_grid_view *view, size_t field,
                                                      size_t block, size_t weights) {
    gospa_vec zero = gospa_vset(0), sum[GOSPA_GROUP] = {zero, zero, zero, zero};
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            sum[k] = gospa_vfma(gospa_vset(*gospa_by_row(view, weights, top + k)),
                                gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
        }
    return gospa_vadd(gospa_vadd(sum[0], sum[1]), gospa_vadd(sum[2], sum[3]));
}

/* Makes a feasible copy of the trial point. Rows are scaled down to a sum of 1, and up to it where
   their multiplier says that they should be full; then columns are scaled down. */
GOSPA_TARGET GOSPA_INLINE void gospa_round_trial(const gospa_grid_view *view) {
    gospa_vec one = gospa_vset(1);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t at = 0; at < view->height; at += GOSPA_LANE_COUNT) {
        gospa_real *sum = gospa_by_row(view, GOSPA_SUM, at);
        gospa_vec u = gospa_vload(gospa_by_row(view, GOSPA_DUAL, at));
        gospa_vec least = gospa_vmax(gospa_vfnma(u, gospa_vset(1e6f), one), gospa_vset(1e-3f));
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(gospa_vload(sum), least));
        gospa_vstore(sum, factor);
        gospa_vstore(gospa_by_row(view, GOSPA_SPARE, at),
                     gospa_vmul(factor, gospa_vload(gospa_by_row(view, GOSPA_SIZE, at))));
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec sum = gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SPARE);
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(sum, one));
        for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++) {
            gospa_vec both = gospa_vmul(factor, gospa_vset(*gospa_by_row(view, GOSPA_SUM, row)));
            gospa_vstore(
                gospa_view_cell(view, GOSPA_REFLECTED, row, block),
                gospa_vmul(both, gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block))));
        }
    }
}

/* The cost of the feasible copy, less that of w = 0. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_above(const gospa_grid_view *view, gospa_grid *grid,
                                                   const gospa_run *run) {
    gospa_vec zero = gospa_vset(0), lambda = gospa_vset((gospa_real)run->lambda), total = zero;
    gospa_round_trial(view);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec in_group = zero;
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec sum = zero;
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        const gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                        gospa_vec r = tile.at[b][k];
                        gospa_vec cost = gospa_vmul(lambda, gospa_vmax(r, gospa_vsub(zero, r)));
                        if (term == 0)
                            cost = gospa_vfma(gospa_vload(cell + GOSPA_COST * view->stride),
                                              gospa_vload(cell + GOSPA_REFLECTED * view->stride),
                                              cost);
                        sum = gospa_vfma(gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k)), cost,
                                         sum);
                    }
                    in_group = gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b)),
                                          sum, in_group);
                }
            }
        total = gospa_vadd(total, in_group);
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    return (double)gospa_vsum(total);
}

GOSPA_TARGET GOSPA_INLINE void gospa_run_with_span(gospa_grid *grid, gospa_run *run, size_t span) {
    const gospa_grid_view sizes = gospa_view_of(grid, span), *view = &sizes;
    gospa_anchor_run(view, run);
    for (long step = 1; step < run->steps; step++) {
        gospa_step_primal(view, grid, run, 0);
        gospa_step_dual(view, grid, run, 0);
        if (!span && gospa_failed(grid->call))
            return;
    }
    gospa_step_primal(view, grid, run, 1);
    gospa_step_dual(view, grid, run, 1);
    run->bounds.lower = gospa_bound_below(view, grid);
    run->bounds.upper = gospa_bound_above(view, grid, run);
}

GOSPA_TARGET GOSPA_PRIVATE void gospa_take_run(gospa_grid *grid, gospa_run *run) {
    if (GOSPA_PICKS == 2 && grid->span == 2)
        gospa_run_with_span(grid, run, 2);
    else if (GOSPA_PICKS >= 1 && grid->span == 1)
        gospa_run_with_span(grid, run, 1);
    else
        gospa_run_with_span(grid, run, 0);
}

/* The costs in units of the penalty, with a cost in the padding that keeps w at 0 there; and in the
   trial matrix the gain of each assignment. */
GOSPA_TARGET GOSPA_INLINE void gospa_load_costs(const gospa_grid_view *view, const gospa_grid *grid,
                                                const gospa_program *program) {
    size_t columns = (size_t)program->columns;
    double unit = 1 / program->penalty;
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = row < (size_t)program->rows ? view->blocks - 1 : 0;
             block < view->blocks; block++)
            gospa_vstore(gospa_view_cell(view, GOSPA_COST, row, block), gospa_vset(1e6f));
    for (int i = 0; i < program->rows; i++) {
        const double *from = program->cost + (size_t)i * columns;
        gospa_real *to = gospa_view_cell(view, GOSPA_COST, (size_t)grid->place[i], 0);
        size_t j = 0;
        for (; j + 4 <= columns; j += 4)
            GOSPA_EACH(k, 4) {
                to[j + k] = (gospa_real)(from[j + k] * unit - 1);
            }
        for (; j < columns; j++)
            to[j] = (gospa_real)(from[j] * unit - 1);
    }
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec zero = gospa_vset(0),
                      cost = gospa_vload(gospa_view_cell(view, GOSPA_COST, row, block));
            gospa_vstore(gospa_view_cell(view, GOSPA_TRIAL, row, block),
                         gospa_vmax(gospa_vsub(zero, cost), zero));
        }
}

/* The steps of one cell: each variable's is the inverse of the absolute weights that touch it. */
GOSPA_TARGET GOSPA_INLINE void gospa_set_steps(const gospa_grid_view *view, const gospa_pace *pace,
                                               size_t row, size_t block) {
    gospa_vec touching = gospa_vset((gospa_real)pace->sums_in_primal);
    for (size_t term = 0; term < view->terms; term++) {
        gospa_real *z = gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
        gospa_vec degree =
            gospa_vadd(gospa_vset(*gospa_by_row(view, GOSPA_DEGREE + term, row)),
                       gospa_vload(gospa_by_block(view, GOSPA_DEGREE + term, block)));
        degree = gospa_vmax(degree, gospa_vset((gospa_real)pace->least_degree));
        touching = gospa_vadd(touching, degree);
        gospa_vstore(z, gospa_vset(0));
        gospa_vstore(z + 2 * view->stride, gospa_vdiv(gospa_vset(1), degree));
    }
    touching = gospa_vmax(touching, gospa_vset((gospa_real)pace->least_in_primal));
    gospa_vstore(gospa_view_cell(view, GOSPA_W_STEP, row, block),
                 gospa_vdiv(gospa_vset(2), touching));
}

/* The first point. For labels it is the optimum without edges: w is even within a label, and the
   side on which a label is scarcer holds its multiplier. Other costs get the same by their gains.
 */
GOSPA_TARGET GOSPA_PRIVATE void gospa_first_point(gospa_grid *grid, const gospa_program *program,
                                                  const gospa_pace *pace) {
    const gospa_grid_view sizes = gospa_view_of(grid, 0), *view = &sizes;
    gospa_vec zero = gospa_vset(0), one = gospa_vset(1), half = gospa_vset(0.5f);
    gospa_load_costs(view, grid, program);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t block = 0; block < view->blocks; block++)
        gospa_vstore(gospa_by_block(view, GOSPA_SUM, block),
                     gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SIZE));
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec rivals = gospa_vload(gospa_by_block(view, GOSPA_SUM, block));
            gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block));
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_real *trial = gospa_view_cell(view, GOSPA_TRIAL, top + k, block);
                gospa_vec gain = gospa_vload(trial);
                gospa_vec offers = gospa_vset(*gospa_by_row(view, GOSPA_SUM, top + k));
                gospa_vec scarce = gospa_vadd(gospa_vsub(offers, rivals), half);
                gospa_vec share = gospa_vmul(gain, gospa_vmin(gospa_vmax(scarce, zero), one));
                gospa_vec crowd = gospa_vmax(gospa_vmax(offers, rivals), one);
                u[k] = gospa_vmax(u[k], share);
                v = gospa_vmax(v, gospa_vsub(gain, share));
                gospa_vstore(
                    trial,
                    gospa_vdiv(gospa_vmul(gain, gospa_vset((gospa_real)pace->first_mass)), crowd));
                gospa_set_steps(view, pace, top + k, block);
            }
            gospa_vstore(gospa_by_block(view, GOSPA_DUAL, block), v);
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_DUAL, top));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        gospa_vstore(
            gospa_by_row(view, GOSPA_DUAL_STEP, at),
            gospa_vset((gospa_real)(at < view->height ? pace->row_step : pace->column_step)));
}

static const gospa_stepper GOSPA_KERNEL(gospa_stepper) = {
    {GOSPA_WIDTH, GOSPA_PICKS, sizeof(gospa_real) == sizeof(double)},
    gospa_first_point,
    gospa_take_run};
#undef GOSPA_LANES
#endif

#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f32
/* The passes over a grid, for one set of lanes. A tile is a group's four rows in one block of
   columns, or in both if the span is 2. The span is a constant wherever a pass is inlined. */

typedef struct gospa_grid_tile {
    gospa_vec at[2][GOSPA_GROUP];
} gospa_grid_tile;

/* A grid's sizes in local variables, where stores cannot alias them and a span makes them known. */
typedef struct gospa_grid_view {
    gospa_real *lines, *margins;
    size_t terms, groups, blocks, stride, line, height, margin;
    size_t span, tile_blocks;
} gospa_grid_view;

GOSPA_TARGET GOSPA_INLINE gospa_grid_view gospa_view_of(const gospa_grid *grid, size_t span) {
    gospa_grid_view view;
    view.lines = (gospa_real *)grid->lines;
    view.margins = (gospa_real *)grid->margins;
    view.terms = span ? 1 : (size_t)grid->terms;
    view.groups = (size_t)grid->groups;
    view.blocks = span ? span : (size_t)grid->blocks;
    view.stride = view.blocks * GOSPA_LANE_COUNT;
    view.line = view.stride * (GOSPA_Z + GOSPA_TERM_FIELDS * view.terms) + GOSPA_WIDEST;
    view.height = grid->height;
    view.margin = grid->margin;
    view.span = span;
    view.tile_blocks = span == 2 ? 2 : 1;
    return view;
}

/* Where a matrix has row `row` of block `block`. */
GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_view_cell(const gospa_grid_view *view, size_t field,
                                                      size_t row, size_t block) {
    return view->lines + row * view->line + field * view->stride + block * GOSPA_LANE_COUNT;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_row(const gospa_grid_view *view, size_t margin,
                                                   size_t row) {
    return view->margins + margin * view->margin + row;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_block(const gospa_grid_view *view, size_t margin,
                                                     size_t block) {
    return gospa_by_row(view, margin, view->height + block * GOSPA_LANE_COUNT);
}

/* tile += r^t of a matrix, at the tile that starts at row `top` and block `block`. */
GOSPA_TARGET GOSPA_INLINE void gospa_add_residual(const gospa_grid_view *view,
                                                  const gospa_stencil *stencil, size_t field,
                                                  size_t top, size_t block, gospa_grid_tile *tile) {
    const gospa_real *column = gospa_view_cell(view, field, 0, block);
    const gospa_real *own = gospa_view_cell(view, field, top, 0);
    const gospa_real *slot_weight = (const gospa_real *)stencil->slot_weight;
    const gospa_real *move_weight = (const gospa_real *)stencil->move_weight;
    const int *first_slot = stencil->first_slot + top / GOSPA_GROUP;
    size_t end = (size_t)first_slot[1] * GOSPA_GROUP;
    gospa_grid_tile rows;
    for (size_t at = (size_t)first_slot[0] * GOSPA_GROUP; at < end; at += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            const gospa_real *other = column + stencil->slot_line[at + k];
            gospa_vec weight = gospa_vset(slot_weight[at + k]);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec from = gospa_vload(other + b * GOSPA_LANE_COUNT);
                tile->at[b][k] = gospa_vfma(weight, from, tile->at[b][k]);
            }
        }
    GOSPA_EACH(k, GOSPA_GROUP) {
        rows.at[0][k] = gospa_vload(own + k * view->line);
        rows.at[1][k] =
            gospa_vload(own + k * view->line + (view->span == 2 ? GOSPA_LANE_COUNT : 0));
    }
    GOSPA_EACH(b, view->tile_blocks) {
        end = (size_t)stencil->first_move[block + b + 1];
        for (size_t move = (size_t)stencil->first_move[block + b]; move < end; move++) {
            const gospa_real *window = own + stencil->move_window[move];
            gospa_picks picks = gospa_vpicks(stencil->move_pick + move * GOSPA_LANE_COUNT);
            gospa_vec weight = gospa_vload(move_weight + move * GOSPA_LANE_COUNT);
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec from = view->span ? rows.at[0][k] : gospa_vload(window + k * view->line);
                from = view->span == 2 ? gospa_vpick2(from, rows.at[1][k], picks)
                                       : gospa_vpick(from, picks);
                tile->at[b][k] = gospa_vfnma(weight, from, tile->at[b][k]);
            }
        }
    }
}

GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_residual(const gospa_grid_view *view,
                                                              const gospa_stencil *stencil,
                                                              size_t field, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = tile.at[1][k] = gospa_vset(0);
    }
    gospa_add_residual(view, stencil, field, top, block, &tile);
    return tile;
}

/* cost - penalty + the sum over t of r^(1 - t)(z^t). */
GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_gradient(const gospa_grid_view *view,
                                                              const gospa_grid *grid, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block));
        tile.at[1][k] =
            gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block + view->tile_blocks - 1));
    }
    for (size_t term = 0; term < view->terms; term++)
        gospa_add_residual(view, &grid->stencil[view->terms - 1 - term],
                           GOSPA_Z + term * GOSPA_TERM_FIELDS, top, block, &tile);
    return tile;
}

/* sum + weight * (to - anchor / pull)^2 / step: how far a run went, in the norm of its steps. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_add_travel(gospa_vec sum, gospa_vec weight, gospa_vec to,
                                                     gospa_vec anchor, gospa_vec step,
                                                     const gospa_run *run) {
    gospa_vec way = gospa_vfnma(anchor, gospa_vset((gospa_real)run->slack), to);
    return gospa_vfma(gospa_vdiv(gospa_vmul(weight, way), step), way, sum);
}

/* With w = keep * reflected + anchor and w+ = max(0, w - step/2 (gradient + u + v)), sets
   reflected = 2 w+ - w, and its sums by rows and by columns. */
GOSPA_TARGET GOSPA_INLINE void gospa_step_primal(const gospa_grid_view *view, gospa_grid *grid,
                                                 gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        const gospa_real *u = gospa_by_row(view, GOSPA_DUAL, top);
        const gospa_real *row_size = gospa_by_row(view, GOSPA_SIZE, top);
        gospa_vec row_sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                gospa_real *column_sum = gospa_by_block(view, GOSPA_SUM, block + b);
                gospa_vec sum = zero;
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                    gospa_vec anchor = gospa_vload(cell + GOSPA_W_ANCHOR * view->stride);
                    gospa_vec step = gospa_vload(cell + GOSPA_W_STEP * view->stride);
                    gospa_vec slope = gospa_vadd(tile.at[b][k], gospa_vadd(v, gospa_vset(u[k])));
                    gospa_vec w = gospa_vfma(
                        keep, gospa_vload(cell + GOSPA_REFLECTED * view->stride), anchor);
                    gospa_vec r = gospa_vmax(gospa_vfnma(step, slope, w), gospa_vsub(zero, w));
                    gospa_vstore(cell + GOSPA_REFLECTED * view->stride, r);
                    row_sum[k] = gospa_vfma(size, r, row_sum[k]);
                    sum = gospa_vfma(gospa_vset(row_size[k]), r, sum);
                    if (last) {
                        w = gospa_vmax(gospa_vmul(gospa_vadd(r, w), gospa_vset(0.5f)), zero);
                        gospa_vstore(cell + GOSPA_TRIAL * view->stride, w);
                        travel = gospa_add_travel(travel, gospa_vmul(size, gospa_vset(row_size[k])),
                                                  w, anchor, step, run);
                    }
                }
                gospa_vstore(column_sum, top ? gospa_vadd(sum, gospa_vload(column_sum)) : sum);
            }
        }
        gospa_vsum4(row_sum, gospa_by_row(view, GOSPA_SUM, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    if (last)
        run->primal_travel = 2 * (double)gospa_vsum(travel);
}

/* Moves the dual variables at `at`, whose anchors and steps follow `apart` numbers apart:
   y+ = clip(y + step * slope), then y = keep (2 y+ - y) + anchor or, on the last step, y = y+. */
GOSPA_TARGET GOSPA_INLINE void gospa_move_dual(gospa_real *at, size_t apart, gospa_vec slope,
                                               gospa_vec least, gospa_vec most, gospa_vec keep,
                                               const gospa_run *last, gospa_vec weight,
                                               gospa_vec *travel) {
    gospa_vec y = gospa_vload(at), anchor = gospa_vload(at + apart);
    gospa_vec step = gospa_vload(at + 2 * apart);
    gospa_vec next = gospa_vmax(gospa_vmin(gospa_vfma(step, slope, y), most), least);
    if (last)
        *travel = gospa_add_travel(*travel, weight, next, anchor, step, last);
    else
        next = gospa_vfma(gospa_vadd(keep, keep), next, gospa_vfnma(keep, y, anchor));
    gospa_vstore(at, next);
}

GOSPA_TARGET GOSPA_INLINE void gospa_step_dual(const gospa_grid_view *view, gospa_grid *grid,
                                               gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    gospa_vec most = gospa_vset((gospa_real)run->lambda), least = gospa_vsub(zero, most);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                size_t field = GOSPA_Z + term * GOSPA_TERM_FIELDS;
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        gospa_vec row_size = gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k));
                        gospa_move_dual(gospa_view_cell(view, field, top + k, block + b),
                                        view->stride, tile.at[b][k], least, most, keep,
                                        last ? run : NULL, gospa_vmul(size, row_size), &travel);
                    }
                }
            }
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_vec excess =
            gospa_vsub(gospa_vload(gospa_by_row(view, GOSPA_SUM, at)), gospa_vset(1));
        gospa_move_dual(gospa_by_row(view, GOSPA_DUAL, at), view->margin, excess, zero,
                        gospa_vset(1e30f), keep, last ? run : NULL,
                        gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)), &travel);
    }
    if (last)
        run->dual_travel = (double)gospa_vsum(travel);
}

/* Anchors a run at the last one's result, and tilts the steps towards the dual side. */
GOSPA_TARGET GOSPA_INLINE void gospa_anchor_run(const gospa_grid_view *view, const gospa_run *run) {
    gospa_vec pull = gospa_vset((gospa_real)(1 - run->keep));
    gospa_vec tilt = gospa_vset((gospa_real)run->tilt);
    gospa_vec untilt = gospa_vset((gospa_real)(1 / run->tilt));
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec w = gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block));
            gospa_real *step = gospa_view_cell(view, GOSPA_W_STEP, row, block);
            gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, row, block), w);
            gospa_vstore(gospa_view_cell(view, GOSPA_W_ANCHOR, row, block), gospa_vmul(pull, w));
            gospa_vstore(step, gospa_vmul(untilt, gospa_vload(step)));
            for (size_t term = 0; term < view->terms; term++) {
                gospa_real *z =
                    gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
                step = z + 2 * view->stride;
                gospa_vstore(z + view->stride, gospa_vmul(pull, gospa_vload(z)));
                gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
            }
        }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_real *dual = gospa_by_row(view, GOSPA_DUAL, at), *step = dual + 2 * view->margin;
        gospa_vstore(dual + view->margin, gospa_vmul(pull, gospa_vload(dual)));
        gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
    }
}

/* Keeps z and v, takes the best u for them and the best v for that u: a feasible dual point.
   Returns minus the sum of its multipliers. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_below(const gospa_grid_view *view, gospa_grid *grid) {
    gospa_vec zero = gospa_vset(0), total = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_vec gain = gospa_vsub(zero, tile.at[b][k]);
                    gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block + b), gain);
                    u[k] = gospa_vmax(u[k], gospa_vsub(gain, v));
                }
            }
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_SPARE, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec v[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec gain =
                    gospa_vload(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block));
                gospa_vec u = gospa_vset(*gospa_by_row(view, GOSPA_SPARE, top + k));
                v[k] = gospa_vmax(v[k], gospa_vsub(gain, u));
            }
        gospa_vstore(gospa_by_block(view, GOSPA_SPARE, block),
                     gospa_vmax(gospa_vmax(v[0], v[1]), gospa_vmax(v[2], v[3])));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        total = gospa_vfnma(gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)),
                            gospa_vload(gospa_by_row(view, GOSPA_SPARE, at)), total);
    return (double)gospa_vsum(total);
}

/* Sums a matrix along its rows, into the margin GOSPA_SUM. */
GOSPA_TARGET GOSPA_INLINE void gospa_sum_rows(const gospa_grid_view *view, size_t field) {
    gospa_vec zero = gospa_vset(0);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++)
            GOSPA_EACH(k, GOSPA_GROUP) {
                sum[k] =
                    gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block)),
                               gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
            }
        gospa_vsum4(sum, gospa_by_row(view, GOSPA_SUM, top));
    }
}

/* A block's sums down its columns, with the rows weighted by a margin. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_sum_columns(const gospa_grid_view *view, size_t field,
                                                      size_t block, size_t weights) {
    gospa_vec zero = gospa_vset(0), sum[GOSPA_GROUP] = {zero, zero, zero, zero};
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            sum[k] = gospa_vfma(gospa_vset(*gospa_by_row(view, weights, top + k)),
                                gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
        }
    return gospa_vadd(gospa_vadd(sum[0], sum[1]), gospa_vadd(sum[2], sum[3]));
}

/* Makes a feasible copy of the trial point. Rows are scaled down to a sum of 1, and up to it where
   their multiplier says that they should be full; then columns are scaled down. */
GOSPA_TARGET GOSPA_INLINE void gospa_round_trial(const gospa_grid_view *view) {
    gospa_vec one = gospa_vset(1);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t at = 0; at < view->height; at += GOSPA_LANE_COUNT) {
        gospa_real *sum = gospa_by_row(view, GOSPA_SUM, at);
        gospa_vec u = gospa_vload(gospa_by_row(view, GOSPA_DUAL, at));
        gospa_vec least = gospa_vmax(gospa_vfnma(u, gospa_vset(1e6f), one), gospa_vset(1e-3f));
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(gospa_vload(sum), least));
        gospa_vstore(sum, factor);
        gospa_vstore(gospa_by_row(view, GOSPA_SPARE, at),
                     gospa_vmul(factor, gospa_vload(gospa_by_row(view, GOSPA_SIZE, at))));
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec sum = gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SPARE);
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(sum, one));
        for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++) {
            gospa_vec both = gospa_vmul(factor, gospa_vset(*gospa_by_row(view, GOSPA_SUM, row)));
            gospa_vstore(
                gospa_view_cell(view, GOSPA_REFLECTED, row, block),
                gospa_vmul(both, gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block))));
        }
    }
}

/* The cost of the feasible copy, less that of w = 0. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_above(const gospa_grid_view *view, gospa_grid *grid,
                                                   const gospa_run *run) {
    gospa_vec zero = gospa_vset(0), lambda = gospa_vset((gospa_real)run->lambda), total = zero;
    gospa_round_trial(view);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec in_group = zero;
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec sum = zero;
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        const gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                        gospa_vec r = tile.at[b][k];
                        gospa_vec cost = gospa_vmul(lambda, gospa_vmax(r, gospa_vsub(zero, r)));
                        if (term == 0)
                            cost = gospa_vfma(gospa_vload(cell + GOSPA_COST * view->stride),
                                              gospa_vload(cell + GOSPA_REFLECTED * view->stride),
                                              cost);
                        sum = gospa_vfma(gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k)), cost,
                                         sum);
                    }
                    in_group = gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b)),
                                          sum, in_group);
                }
            }
        total = gospa_vadd(total, in_group);
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    return (double)gospa_vsum(total);
}

GOSPA_TARGET GOSPA_INLINE void gospa_run_with_span(gospa_grid *grid, gospa_run *run, size_t span) {
    const gospa_grid_view sizes = gospa_view_of(grid, span), *view = &sizes;
    gospa_anchor_run(view, run);
    for (long step = 1; step < run->steps; step++) {
        gospa_step_primal(view, grid, run, 0);
        gospa_step_dual(view, grid, run, 0);
        if (!span && gospa_failed(grid->call))
            return;
    }
    gospa_step_primal(view, grid, run, 1);
    gospa_step_dual(view, grid, run, 1);
    run->bounds.lower = gospa_bound_below(view, grid);
    run->bounds.upper = gospa_bound_above(view, grid, run);
}

GOSPA_TARGET GOSPA_PRIVATE void gospa_take_run(gospa_grid *grid, gospa_run *run) {
    if (GOSPA_PICKS == 2 && grid->span == 2)
        gospa_run_with_span(grid, run, 2);
    else if (GOSPA_PICKS >= 1 && grid->span == 1)
        gospa_run_with_span(grid, run, 1);
    else
        gospa_run_with_span(grid, run, 0);
}

/* The costs in units of the penalty, with a cost in the padding that keeps w at 0 there; and in the
   trial matrix the gain of each assignment. */
GOSPA_TARGET GOSPA_INLINE void gospa_load_costs(const gospa_grid_view *view, const gospa_grid *grid,
                                                const gospa_program *program) {
    size_t columns = (size_t)program->columns;
    double unit = 1 / program->penalty;
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = row < (size_t)program->rows ? view->blocks - 1 : 0;
             block < view->blocks; block++)
            gospa_vstore(gospa_view_cell(view, GOSPA_COST, row, block), gospa_vset(1e6f));
    for (int i = 0; i < program->rows; i++) {
        const double *from = program->cost + (size_t)i * columns;
        gospa_real *to = gospa_view_cell(view, GOSPA_COST, (size_t)grid->place[i], 0);
        size_t j = 0;
        for (; j + 4 <= columns; j += 4)
            GOSPA_EACH(k, 4) {
                to[j + k] = (gospa_real)(from[j + k] * unit - 1);
            }
        for (; j < columns; j++)
            to[j] = (gospa_real)(from[j] * unit - 1);
    }
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec zero = gospa_vset(0),
                      cost = gospa_vload(gospa_view_cell(view, GOSPA_COST, row, block));
            gospa_vstore(gospa_view_cell(view, GOSPA_TRIAL, row, block),
                         gospa_vmax(gospa_vsub(zero, cost), zero));
        }
}

/* The steps of one cell: each variable's is the inverse of the absolute weights that touch it. */
GOSPA_TARGET GOSPA_INLINE void gospa_set_steps(const gospa_grid_view *view, const gospa_pace *pace,
                                               size_t row, size_t block) {
    gospa_vec touching = gospa_vset((gospa_real)pace->sums_in_primal);
    for (size_t term = 0; term < view->terms; term++) {
        gospa_real *z = gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
        gospa_vec degree =
            gospa_vadd(gospa_vset(*gospa_by_row(view, GOSPA_DEGREE + term, row)),
                       gospa_vload(gospa_by_block(view, GOSPA_DEGREE + term, block)));
        degree = gospa_vmax(degree, gospa_vset((gospa_real)pace->least_degree));
        touching = gospa_vadd(touching, degree);
        gospa_vstore(z, gospa_vset(0));
        gospa_vstore(z + 2 * view->stride, gospa_vdiv(gospa_vset(1), degree));
    }
    touching = gospa_vmax(touching, gospa_vset((gospa_real)pace->least_in_primal));
    gospa_vstore(gospa_view_cell(view, GOSPA_W_STEP, row, block),
                 gospa_vdiv(gospa_vset(2), touching));
}

/* The first point. For labels it is the optimum without edges: w is even within a label, and the
   side on which a label is scarcer holds its multiplier. Other costs get the same by their gains.
 */
GOSPA_TARGET GOSPA_PRIVATE void gospa_first_point(gospa_grid *grid, const gospa_program *program,
                                                  const gospa_pace *pace) {
    const gospa_grid_view sizes = gospa_view_of(grid, 0), *view = &sizes;
    gospa_vec zero = gospa_vset(0), one = gospa_vset(1), half = gospa_vset(0.5f);
    gospa_load_costs(view, grid, program);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t block = 0; block < view->blocks; block++)
        gospa_vstore(gospa_by_block(view, GOSPA_SUM, block),
                     gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SIZE));
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec rivals = gospa_vload(gospa_by_block(view, GOSPA_SUM, block));
            gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block));
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_real *trial = gospa_view_cell(view, GOSPA_TRIAL, top + k, block);
                gospa_vec gain = gospa_vload(trial);
                gospa_vec offers = gospa_vset(*gospa_by_row(view, GOSPA_SUM, top + k));
                gospa_vec scarce = gospa_vadd(gospa_vsub(offers, rivals), half);
                gospa_vec share = gospa_vmul(gain, gospa_vmin(gospa_vmax(scarce, zero), one));
                gospa_vec crowd = gospa_vmax(gospa_vmax(offers, rivals), one);
                u[k] = gospa_vmax(u[k], share);
                v = gospa_vmax(v, gospa_vsub(gain, share));
                gospa_vstore(
                    trial,
                    gospa_vdiv(gospa_vmul(gain, gospa_vset((gospa_real)pace->first_mass)), crowd));
                gospa_set_steps(view, pace, top + k, block);
            }
            gospa_vstore(gospa_by_block(view, GOSPA_DUAL, block), v);
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_DUAL, top));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        gospa_vstore(
            gospa_by_row(view, GOSPA_DUAL_STEP, at),
            gospa_vset((gospa_real)(at < view->height ? pace->row_step : pace->column_step)));
}

static const gospa_stepper GOSPA_KERNEL(gospa_stepper) = {
    {GOSPA_WIDTH, GOSPA_PICKS, sizeof(gospa_real) == sizeof(double)},
    gospa_first_point,
    gospa_take_run};
#undef GOSPA_LANES
#endif

#define GOSPA_LANES portable_f64
/* The passes over a grid, for one set of lanes. A tile is a group's four rows in one block of
   columns, or in both if the span is 2. The span is a constant wherever a pass is inlined. */

typedef struct gospa_grid_tile {
    gospa_vec at[2][GOSPA_GROUP];
} gospa_grid_tile;

/* A grid's sizes in local variables, where stores cannot alias them and a span makes them known. */
typedef struct gospa_grid_view {
    gospa_real *lines, *margins;
    size_t terms, groups, blocks, stride, line, height, margin;
    size_t span, tile_blocks;
} gospa_grid_view;

GOSPA_TARGET GOSPA_INLINE gospa_grid_view gospa_view_of(const gospa_grid *grid, size_t span) {
    gospa_grid_view view;
    view.lines = (gospa_real *)grid->lines;
    view.margins = (gospa_real *)grid->margins;
    view.terms = span ? 1 : (size_t)grid->terms;
    view.groups = (size_t)grid->groups;
    view.blocks = span ? span : (size_t)grid->blocks;
    view.stride = view.blocks * GOSPA_LANE_COUNT;
    view.line = view.stride * (GOSPA_Z + GOSPA_TERM_FIELDS * view.terms) + GOSPA_WIDEST;
    view.height = grid->height;
    view.margin = grid->margin;
    view.span = span;
    view.tile_blocks = span == 2 ? 2 : 1;
    return view;
}

/* Where a matrix has row `row` of block `block`. */
GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_view_cell(const gospa_grid_view *view, size_t field,
                                                      size_t row, size_t block) {
    return view->lines + row * view->line + field * view->stride + block * GOSPA_LANE_COUNT;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_row(const gospa_grid_view *view, size_t margin,
                                                   size_t row) {
    return view->margins + margin * view->margin + row;
}

GOSPA_TARGET GOSPA_INLINE gospa_real *gospa_by_block(const gospa_grid_view *view, size_t margin,
                                                     size_t block) {
    return gospa_by_row(view, margin, view->height + block * GOSPA_LANE_COUNT);
}

/* tile += r^t of a matrix, at the tile that starts at row `top` and block `block`. */
GOSPA_TARGET GOSPA_INLINE void gospa_add_residual(const gospa_grid_view *view,
                                                  const gospa_stencil *stencil, size_t field,
                                                  size_t top, size_t block, gospa_grid_tile *tile) {
    const gospa_real *column = gospa_view_cell(view, field, 0, block);
    const gospa_real *own = gospa_view_cell(view, field, top, 0);
    const gospa_real *slot_weight = (const gospa_real *)stencil->slot_weight;
    const gospa_real *move_weight = (const gospa_real *)stencil->move_weight;
    const int *first_slot = stencil->first_slot + top / GOSPA_GROUP;
    size_t end = (size_t)first_slot[1] * GOSPA_GROUP;
    gospa_grid_tile rows;
    for (size_t at = (size_t)first_slot[0] * GOSPA_GROUP; at < end; at += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            const gospa_real *other = column + stencil->slot_line[at + k];
            gospa_vec weight = gospa_vset(slot_weight[at + k]);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec from = gospa_vload(other + b * GOSPA_LANE_COUNT);
                tile->at[b][k] = gospa_vfma(weight, from, tile->at[b][k]);
            }
        }
    GOSPA_EACH(k, GOSPA_GROUP) {
        rows.at[0][k] = gospa_vload(own + k * view->line);
        rows.at[1][k] =
            gospa_vload(own + k * view->line + (view->span == 2 ? GOSPA_LANE_COUNT : 0));
    }
    GOSPA_EACH(b, view->tile_blocks) {
        end = (size_t)stencil->first_move[block + b + 1];
        for (size_t move = (size_t)stencil->first_move[block + b]; move < end; move++) {
            const gospa_real *window = own + stencil->move_window[move];
            gospa_picks picks = gospa_vpicks(stencil->move_pick + move * GOSPA_LANE_COUNT);
            gospa_vec weight = gospa_vload(move_weight + move * GOSPA_LANE_COUNT);
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec from = view->span ? rows.at[0][k] : gospa_vload(window + k * view->line);
                from = view->span == 2 ? gospa_vpick2(from, rows.at[1][k], picks)
                                       : gospa_vpick(from, picks);
                tile->at[b][k] = gospa_vfnma(weight, from, tile->at[b][k]);
            }
        }
    }
}

GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_residual(const gospa_grid_view *view,
                                                              const gospa_stencil *stencil,
                                                              size_t field, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = tile.at[1][k] = gospa_vset(0);
    }
    gospa_add_residual(view, stencil, field, top, block, &tile);
    return tile;
}

/* cost - penalty + the sum over t of r^(1 - t)(z^t). */
GOSPA_TARGET GOSPA_INLINE gospa_grid_tile gospa_tile_gradient(const gospa_grid_view *view,
                                                              const gospa_grid *grid, size_t top,
                                                              size_t block) {
    gospa_grid_tile tile;
    GOSPA_EACH(k, GOSPA_GROUP) {
        tile.at[0][k] = gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block));
        tile.at[1][k] =
            gospa_vload(gospa_view_cell(view, GOSPA_COST, top + k, block + view->tile_blocks - 1));
    }
    for (size_t term = 0; term < view->terms; term++)
        gospa_add_residual(view, &grid->stencil[view->terms - 1 - term],
                           GOSPA_Z + term * GOSPA_TERM_FIELDS, top, block, &tile);
    return tile;
}

/* sum + weight * (to - anchor / pull)^2 / step: how far a run went, in the norm of its steps. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_add_travel(gospa_vec sum, gospa_vec weight, gospa_vec to,
                                                     gospa_vec anchor, gospa_vec step,
                                                     const gospa_run *run) {
    gospa_vec way = gospa_vfnma(anchor, gospa_vset((gospa_real)run->slack), to);
    return gospa_vfma(gospa_vdiv(gospa_vmul(weight, way), step), way, sum);
}

/* With w = keep * reflected + anchor and w+ = max(0, w - step/2 (gradient + u + v)), sets
   reflected = 2 w+ - w, and its sums by rows and by columns. */
GOSPA_TARGET GOSPA_INLINE void gospa_step_primal(const gospa_grid_view *view, gospa_grid *grid,
                                                 gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        const gospa_real *u = gospa_by_row(view, GOSPA_DUAL, top);
        const gospa_real *row_size = gospa_by_row(view, GOSPA_SIZE, top);
        gospa_vec row_sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                gospa_real *column_sum = gospa_by_block(view, GOSPA_SUM, block + b);
                gospa_vec sum = zero;
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                    gospa_vec anchor = gospa_vload(cell + GOSPA_W_ANCHOR * view->stride);
                    gospa_vec step = gospa_vload(cell + GOSPA_W_STEP * view->stride);
                    gospa_vec slope = gospa_vadd(tile.at[b][k], gospa_vadd(v, gospa_vset(u[k])));
                    gospa_vec w = gospa_vfma(
                        keep, gospa_vload(cell + GOSPA_REFLECTED * view->stride), anchor);
                    gospa_vec r = gospa_vmax(gospa_vfnma(step, slope, w), gospa_vsub(zero, w));
                    gospa_vstore(cell + GOSPA_REFLECTED * view->stride, r);
                    row_sum[k] = gospa_vfma(size, r, row_sum[k]);
                    sum = gospa_vfma(gospa_vset(row_size[k]), r, sum);
                    if (last) {
                        w = gospa_vmax(gospa_vmul(gospa_vadd(r, w), gospa_vset(0.5f)), zero);
                        gospa_vstore(cell + GOSPA_TRIAL * view->stride, w);
                        travel = gospa_add_travel(travel, gospa_vmul(size, gospa_vset(row_size[k])),
                                                  w, anchor, step, run);
                    }
                }
                gospa_vstore(column_sum, top ? gospa_vadd(sum, gospa_vload(column_sum)) : sum);
            }
        }
        gospa_vsum4(row_sum, gospa_by_row(view, GOSPA_SUM, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    if (last)
        run->primal_travel = 2 * (double)gospa_vsum(travel);
}

/* Moves the dual variables at `at`, whose anchors and steps follow `apart` numbers apart:
   y+ = clip(y + step * slope), then y = keep (2 y+ - y) + anchor or, on the last step, y = y+. */
GOSPA_TARGET GOSPA_INLINE void gospa_move_dual(gospa_real *at, size_t apart, gospa_vec slope,
                                               gospa_vec least, gospa_vec most, gospa_vec keep,
                                               const gospa_run *last, gospa_vec weight,
                                               gospa_vec *travel) {
    gospa_vec y = gospa_vload(at), anchor = gospa_vload(at + apart);
    gospa_vec step = gospa_vload(at + 2 * apart);
    gospa_vec next = gospa_vmax(gospa_vmin(gospa_vfma(step, slope, y), most), least);
    if (last)
        *travel = gospa_add_travel(*travel, weight, next, anchor, step, last);
    else
        next = gospa_vfma(gospa_vadd(keep, keep), next, gospa_vfnma(keep, y, anchor));
    gospa_vstore(at, next);
}

GOSPA_TARGET GOSPA_INLINE void gospa_step_dual(const gospa_grid_view *view, gospa_grid *grid,
                                               gospa_run *run, int last) {
    gospa_vec keep = gospa_vset((gospa_real)run->keep), zero = gospa_vset(0), travel = zero;
    gospa_vec most = gospa_vset((gospa_real)run->lambda), least = gospa_vsub(zero, most);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                size_t field = GOSPA_Z + term * GOSPA_TERM_FIELDS;
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec size = gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b));
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        gospa_vec row_size = gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k));
                        gospa_move_dual(gospa_view_cell(view, field, top + k, block + b),
                                        view->stride, tile.at[b][k], least, most, keep,
                                        last ? run : NULL, gospa_vmul(size, row_size), &travel);
                    }
                }
            }
        if (!view->span && !gospa_grid_goes_on(grid))
            return;
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_vec excess =
            gospa_vsub(gospa_vload(gospa_by_row(view, GOSPA_SUM, at)), gospa_vset(1));
        gospa_move_dual(gospa_by_row(view, GOSPA_DUAL, at), view->margin, excess, zero,
                        gospa_vset(1e30f), keep, last ? run : NULL,
                        gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)), &travel);
    }
    if (last)
        run->dual_travel = (double)gospa_vsum(travel);
}

/* Anchors a run at the last one's result, and tilts the steps towards the dual side. */
GOSPA_TARGET GOSPA_INLINE void gospa_anchor_run(const gospa_grid_view *view, const gospa_run *run) {
    gospa_vec pull = gospa_vset((gospa_real)(1 - run->keep));
    gospa_vec tilt = gospa_vset((gospa_real)run->tilt);
    gospa_vec untilt = gospa_vset((gospa_real)(1 / run->tilt));
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec w = gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block));
            gospa_real *step = gospa_view_cell(view, GOSPA_W_STEP, row, block);
            gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, row, block), w);
            gospa_vstore(gospa_view_cell(view, GOSPA_W_ANCHOR, row, block), gospa_vmul(pull, w));
            gospa_vstore(step, gospa_vmul(untilt, gospa_vload(step)));
            for (size_t term = 0; term < view->terms; term++) {
                gospa_real *z =
                    gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
                step = z + 2 * view->stride;
                gospa_vstore(z + view->stride, gospa_vmul(pull, gospa_vload(z)));
                gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
            }
        }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT) {
        gospa_real *dual = gospa_by_row(view, GOSPA_DUAL, at), *step = dual + 2 * view->margin;
        gospa_vstore(dual + view->margin, gospa_vmul(pull, gospa_vload(dual)));
        gospa_vstore(step, gospa_vmul(tilt, gospa_vload(step)));
    }
}

/* Keeps z and v, takes the best u for them and the best v for that u: a feasible dual point.
   Returns minus the sum of its multipliers. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_below(const gospa_grid_view *view, gospa_grid *grid) {
    gospa_vec zero = gospa_vset(0), total = zero;
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
            gospa_grid_tile tile = gospa_tile_gradient(view, grid, top, block);
            GOSPA_EACH(b, view->tile_blocks) {
                gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block + b));
                GOSPA_EACH(k, GOSPA_GROUP) {
                    gospa_vec gain = gospa_vsub(zero, tile.at[b][k]);
                    gospa_vstore(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block + b), gain);
                    u[k] = gospa_vmax(u[k], gospa_vsub(gain, v));
                }
            }
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_SPARE, top));
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec v[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_vec gain =
                    gospa_vload(gospa_view_cell(view, GOSPA_REFLECTED, top + k, block));
                gospa_vec u = gospa_vset(*gospa_by_row(view, GOSPA_SPARE, top + k));
                v[k] = gospa_vmax(v[k], gospa_vsub(gain, u));
            }
        gospa_vstore(gospa_by_block(view, GOSPA_SPARE, block),
                     gospa_vmax(gospa_vmax(v[0], v[1]), gospa_vmax(v[2], v[3])));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        total = gospa_vfnma(gospa_vload(gospa_by_row(view, GOSPA_SIZE, at)),
                            gospa_vload(gospa_by_row(view, GOSPA_SPARE, at)), total);
    return (double)gospa_vsum(total);
}

/* Sums a matrix along its rows, into the margin GOSPA_SUM. */
GOSPA_TARGET GOSPA_INLINE void gospa_sum_rows(const gospa_grid_view *view, size_t field) {
    gospa_vec zero = gospa_vset(0);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec sum[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++)
            GOSPA_EACH(k, GOSPA_GROUP) {
                sum[k] =
                    gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block)),
                               gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
            }
        gospa_vsum4(sum, gospa_by_row(view, GOSPA_SUM, top));
    }
}

/* A block's sums down its columns, with the rows weighted by a margin. */
GOSPA_TARGET GOSPA_INLINE gospa_vec gospa_sum_columns(const gospa_grid_view *view, size_t field,
                                                      size_t block, size_t weights) {
    gospa_vec zero = gospa_vset(0), sum[GOSPA_GROUP] = {zero, zero, zero, zero};
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP)
        GOSPA_EACH(k, GOSPA_GROUP) {
            sum[k] = gospa_vfma(gospa_vset(*gospa_by_row(view, weights, top + k)),
                                gospa_vload(gospa_view_cell(view, field, top + k, block)), sum[k]);
        }
    return gospa_vadd(gospa_vadd(sum[0], sum[1]), gospa_vadd(sum[2], sum[3]));
}

/* Makes a feasible copy of the trial point. Rows are scaled down to a sum of 1, and up to it where
   their multiplier says that they should be full; then columns are scaled down. */
GOSPA_TARGET GOSPA_INLINE void gospa_round_trial(const gospa_grid_view *view) {
    gospa_vec one = gospa_vset(1);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t at = 0; at < view->height; at += GOSPA_LANE_COUNT) {
        gospa_real *sum = gospa_by_row(view, GOSPA_SUM, at);
        gospa_vec u = gospa_vload(gospa_by_row(view, GOSPA_DUAL, at));
        gospa_vec least = gospa_vmax(gospa_vfnma(u, gospa_vset(1e6f), one), gospa_vset(1e-3f));
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(gospa_vload(sum), least));
        gospa_vstore(sum, factor);
        gospa_vstore(gospa_by_row(view, GOSPA_SPARE, at),
                     gospa_vmul(factor, gospa_vload(gospa_by_row(view, GOSPA_SIZE, at))));
    }
    for (size_t block = 0; block < view->blocks; block++) {
        gospa_vec sum = gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SPARE);
        gospa_vec factor = gospa_vdiv(one, gospa_vmax(sum, one));
        for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++) {
            gospa_vec both = gospa_vmul(factor, gospa_vset(*gospa_by_row(view, GOSPA_SUM, row)));
            gospa_vstore(
                gospa_view_cell(view, GOSPA_REFLECTED, row, block),
                gospa_vmul(both, gospa_vload(gospa_view_cell(view, GOSPA_TRIAL, row, block))));
        }
    }
}

/* The cost of the feasible copy, less that of w = 0. */
GOSPA_TARGET GOSPA_INLINE double gospa_bound_above(const gospa_grid_view *view, gospa_grid *grid,
                                                   const gospa_run *run) {
    gospa_vec zero = gospa_vset(0), lambda = gospa_vset((gospa_real)run->lambda), total = zero;
    gospa_round_trial(view);
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec in_group = zero;
        for (size_t term = 0; term < view->terms; term++)
            for (size_t block = 0; block < view->blocks; block += view->tile_blocks) {
                gospa_grid_tile tile =
                    gospa_tile_residual(view, &grid->stencil[term], GOSPA_REFLECTED, top, block);
                GOSPA_EACH(b, view->tile_blocks) {
                    gospa_vec sum = zero;
                    GOSPA_EACH(k, GOSPA_GROUP) {
                        const gospa_real *cell = gospa_view_cell(view, 0, top + k, block + b);
                        gospa_vec r = tile.at[b][k];
                        gospa_vec cost = gospa_vmul(lambda, gospa_vmax(r, gospa_vsub(zero, r)));
                        if (term == 0)
                            cost = gospa_vfma(gospa_vload(cell + GOSPA_COST * view->stride),
                                              gospa_vload(cell + GOSPA_REFLECTED * view->stride),
                                              cost);
                        sum = gospa_vfma(gospa_vset(*gospa_by_row(view, GOSPA_SIZE, top + k)), cost,
                                         sum);
                    }
                    in_group = gospa_vfma(gospa_vload(gospa_by_block(view, GOSPA_SIZE, block + b)),
                                          sum, in_group);
                }
            }
        total = gospa_vadd(total, in_group);
        if (!view->span && !gospa_grid_goes_on(grid))
            return 0;
    }
    return (double)gospa_vsum(total);
}

GOSPA_TARGET GOSPA_INLINE void gospa_run_with_span(gospa_grid *grid, gospa_run *run, size_t span) {
    const gospa_grid_view sizes = gospa_view_of(grid, span), *view = &sizes;
    gospa_anchor_run(view, run);
    for (long step = 1; step < run->steps; step++) {
        gospa_step_primal(view, grid, run, 0);
        gospa_step_dual(view, grid, run, 0);
        if (!span && gospa_failed(grid->call))
            return;
    }
    gospa_step_primal(view, grid, run, 1);
    gospa_step_dual(view, grid, run, 1);
    run->bounds.lower = gospa_bound_below(view, grid);
    run->bounds.upper = gospa_bound_above(view, grid, run);
}

GOSPA_TARGET GOSPA_PRIVATE void gospa_take_run(gospa_grid *grid, gospa_run *run) {
    if (GOSPA_PICKS == 2 && grid->span == 2)
        gospa_run_with_span(grid, run, 2);
    else if (GOSPA_PICKS >= 1 && grid->span == 1)
        gospa_run_with_span(grid, run, 1);
    else
        gospa_run_with_span(grid, run, 0);
}

/* The costs in units of the penalty, with a cost in the padding that keeps w at 0 there; and in the
   trial matrix the gain of each assignment. */
GOSPA_TARGET GOSPA_INLINE void gospa_load_costs(const gospa_grid_view *view, const gospa_grid *grid,
                                                const gospa_program *program) {
    size_t columns = (size_t)program->columns;
    double unit = 1 / program->penalty;
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = row < (size_t)program->rows ? view->blocks - 1 : 0;
             block < view->blocks; block++)
            gospa_vstore(gospa_view_cell(view, GOSPA_COST, row, block), gospa_vset(1e6f));
    for (int i = 0; i < program->rows; i++) {
        const double *from = program->cost + (size_t)i * columns;
        gospa_real *to = gospa_view_cell(view, GOSPA_COST, (size_t)grid->place[i], 0);
        size_t j = 0;
        for (; j + 4 <= columns; j += 4)
            GOSPA_EACH(k, 4) {
                to[j + k] = (gospa_real)(from[j + k] * unit - 1);
            }
        for (; j < columns; j++)
            to[j] = (gospa_real)(from[j] * unit - 1);
    }
    for (size_t row = 0; row < view->groups * GOSPA_GROUP; row++)
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec zero = gospa_vset(0),
                      cost = gospa_vload(gospa_view_cell(view, GOSPA_COST, row, block));
            gospa_vstore(gospa_view_cell(view, GOSPA_TRIAL, row, block),
                         gospa_vmax(gospa_vsub(zero, cost), zero));
        }
}

/* The steps of one cell: each variable's is the inverse of the absolute weights that touch it. */
GOSPA_TARGET GOSPA_INLINE void gospa_set_steps(const gospa_grid_view *view, const gospa_pace *pace,
                                               size_t row, size_t block) {
    gospa_vec touching = gospa_vset((gospa_real)pace->sums_in_primal);
    for (size_t term = 0; term < view->terms; term++) {
        gospa_real *z = gospa_view_cell(view, GOSPA_Z + term * GOSPA_TERM_FIELDS, row, block);
        gospa_vec degree =
            gospa_vadd(gospa_vset(*gospa_by_row(view, GOSPA_DEGREE + term, row)),
                       gospa_vload(gospa_by_block(view, GOSPA_DEGREE + term, block)));
        degree = gospa_vmax(degree, gospa_vset((gospa_real)pace->least_degree));
        touching = gospa_vadd(touching, degree);
        gospa_vstore(z, gospa_vset(0));
        gospa_vstore(z + 2 * view->stride, gospa_vdiv(gospa_vset(1), degree));
    }
    touching = gospa_vmax(touching, gospa_vset((gospa_real)pace->least_in_primal));
    gospa_vstore(gospa_view_cell(view, GOSPA_W_STEP, row, block),
                 gospa_vdiv(gospa_vset(2), touching));
}

/* The first point. For labels it is the optimum without edges: w is even within a label, and the
   side on which a label is scarcer holds its multiplier. Other costs get the same by their gains.
 */
GOSPA_TARGET GOSPA_PRIVATE void gospa_first_point(gospa_grid *grid, const gospa_program *program,
                                                  const gospa_pace *pace) {
    const gospa_grid_view sizes = gospa_view_of(grid, 0), *view = &sizes;
    gospa_vec zero = gospa_vset(0), one = gospa_vset(1), half = gospa_vset(0.5f);
    gospa_load_costs(view, grid, program);
    gospa_sum_rows(view, GOSPA_TRIAL);
    for (size_t block = 0; block < view->blocks; block++)
        gospa_vstore(gospa_by_block(view, GOSPA_SUM, block),
                     gospa_sum_columns(view, GOSPA_TRIAL, block, GOSPA_SIZE));
    for (size_t top = 0; top < view->groups * GOSPA_GROUP; top += GOSPA_GROUP) {
        gospa_vec u[GOSPA_GROUP] = {zero, zero, zero, zero};
        for (size_t block = 0; block < view->blocks; block++) {
            gospa_vec rivals = gospa_vload(gospa_by_block(view, GOSPA_SUM, block));
            gospa_vec v = gospa_vload(gospa_by_block(view, GOSPA_DUAL, block));
            GOSPA_EACH(k, GOSPA_GROUP) {
                gospa_real *trial = gospa_view_cell(view, GOSPA_TRIAL, top + k, block);
                gospa_vec gain = gospa_vload(trial);
                gospa_vec offers = gospa_vset(*gospa_by_row(view, GOSPA_SUM, top + k));
                gospa_vec scarce = gospa_vadd(gospa_vsub(offers, rivals), half);
                gospa_vec share = gospa_vmul(gain, gospa_vmin(gospa_vmax(scarce, zero), one));
                gospa_vec crowd = gospa_vmax(gospa_vmax(offers, rivals), one);
                u[k] = gospa_vmax(u[k], share);
                v = gospa_vmax(v, gospa_vsub(gain, share));
                gospa_vstore(
                    trial,
                    gospa_vdiv(gospa_vmul(gain, gospa_vset((gospa_real)pace->first_mass)), crowd));
                gospa_set_steps(view, pace, top + k, block);
            }
            gospa_vstore(gospa_by_block(view, GOSPA_DUAL, block), v);
        }
        gospa_vmax4(u, gospa_by_row(view, GOSPA_DUAL, top));
    }
    for (size_t at = 0; at < view->margin; at += GOSPA_LANE_COUNT)
        gospa_vstore(
            gospa_by_row(view, GOSPA_DUAL_STEP, at),
            gospa_vset((gospa_real)(at < view->height ? pace->row_step : pace->column_step)));
}

static const gospa_stepper GOSPA_KERNEL(gospa_stepper) = {
    {GOSPA_WIDTH, GOSPA_PICKS, sizeof(gospa_real) == sizeof(double)},
    gospa_first_point,
    gospa_take_run};
#undef GOSPA_LANES

#endif /* GOSPA_METRIC_STEPS_H */

/* ---- The first-order solver: runs of primal-dual steps, until the bounds meet ---- */
#ifndef GOSPA_METRIC_DESCENT_H
#define GOSPA_METRIC_DESCENT_H

typedef struct gospa_aim {
    double tolerance; /* on the distance */
    double cutoff;    /* stop when the cost is known to be above this; HUGE_VAL for never */
    long most_steps;
} gospa_aim;

typedef struct gospa_descender {
    gospa_grid grid;
    const gospa_stepper *single; /* the machine's best in single precision */
    long steps;                  /* taken on the last program */
    int has_point;
} gospa_descender;

GOSPA_PRIVATE int gospa_descent_new(gospa_call *call, gospa_extent extent,
                                    gospa_descender *descent) {
    gospa_stepper const *portable = &gospa_stepper_portable_f32;
    memset(descent, 0, sizeof *descent);
    descent->single = portable;
#ifdef GOSPA_HAS_NARROW
    if (gospa_call_vectors(call) != GOSPA_VECTORS_PORTABLE)
        descent->single = &gospa_stepper_narrow_f32;
#endif
#ifdef GOSPA_HAS_WIDE
    if (gospa_call_vectors(call) == GOSPA_VECTORS_AVX512)
        descent->single = &gospa_stepper_wide_f32;
#endif
    return gospa_grid_new(call, extent, &descent->grid);
}

/* Whether steps are quicker with Y along the rows. The answer for (y, x) is the opposite, unless
   the shapes are equal, so both orders give the same bits. */
GOSPA_PRIVATE int gospa_descent_swaps(const gospa_descender *descent, const gospa_shape *x,
                                      const gospa_shape *y) {
    int straight = gospa_grid_price(descent->single->kind, x->classes, y->classes);
    int swapped = gospa_grid_price(descent->single->kind, y->classes, x->classes);
    return straight != swapped ? swapped < straight : gospa_compare_shapes(x, y) > 0;
}

/* The share of the upper bound that the lower one must reach. A little of the tolerance is left for
   rounding the interval outward. */
GOSPA_INLINE double gospa_closing_ratio(const gospa_program *program, double tolerance) {
    return gospa_power(1 - 0.9999 * tolerance, program->metric->p);
}

GOSPA_INLINE int gospa_aim_is_met(const gospa_program *program, gospa_aim aim,
                                  gospa_bounds bounds) {
    return bounds.lower > aim.cutoff ||
           bounds.lower >= gospa_closing_ratio(program, aim.tolerance) * bounds.upper;
}

GOSPA_PRIVATE double gospa_mean_degree(const gospa_shape *shape) {
    const gospa_sparse *edges = &shape->edges[0];
    double sum = 0;
    for (int at = 0; at < edges->start[shape->classes]; at++)
        sum += fabs(edges->value[at]);
    return sum / shape->classes;
}

/* Pock and Chambolle's diagonal steps, with the row and column sums weighted like part of a mean
   row of r. They converge if both sums count in full against tau. The two overlap only on constant
   matrices, where r is weak, so the bold pace counts less; the bounds hold whatever happens.
   The constants here and below sit on a flat optimum of step counts, for molecules and for random
   graphs alike, at epsilon from 0.4 to 3. */
GOSPA_PRIVATE gospa_pace gospa_choose_pace(const gospa_program *program, int bold) {
    const gospa_shape *x = program->x, *y = program->y;
    double degree = (gospa_mean_degree(x) + gospa_mean_degree(y)) / (x->reach + y->reach);
    double weight = 0.57 * degree * program->terms;
    double for_rows = weight * cbrt(GOSPA_MIN(y->nodes, 48) / 16.0);
    double for_columns = weight * cbrt(GOSPA_MIN(x->nodes, 48) / 16.0);
    gospa_pace pace;
    pace.row_step = for_rows / y->nodes;
    pace.column_step = for_columns / x->nodes;
    pace.sums_in_primal = (bold ? 0.57 : 1.01) * (for_rows + for_columns);
    pace.least_in_primal = 1.01 * (for_rows + for_columns);
    pace.least_degree = 0.1 * degree;
    pace.first_mass = 2;
    return pace;
}

/* The most by which rounding can move a bound. At most (n + m) / 2 units of w or of multipliers
   meet a penalty each, in sums as deep as the groups and the blocks, and an entry of r or of the
   gradient, at most twice the penalty and the slope, in a sum as deep as the stencils. */
GOSPA_PRIVATE double gospa_rounding_error(const gospa_grid *grid, const gospa_program *program) {
    double unit = (grid->kind.is_double ? DBL_EPSILON : FLT_EPSILON) / 2;
    double in_sums = 5.0 * grid->groups + 4.0 * grid->terms * grid->blocks + 32;
    double in_entries = 2.0 * (grid->deepest + 4);
    return unit * (program->x->nodes + program->y->nodes) / 2 *
           (in_sums * program->penalty + in_entries * (program->penalty + program->slope));
}

/* Runs lengthen as the work goes on, but are short when the bounds have nearly met. A constant pull
   of about 1 / steps does as well as Halpern's 1 / (k + 2), and spares a multiplication. */
GOSPA_PRIVATE void gospa_plan_run(gospa_run *run, long taken, int nearly_met) {
    double steps = (12 + 0.15 * (double)GOSPA_MIN(taken, 6000)) * (nearly_met ? 0.6 : 1);
    run->steps = (long)steps;
    run->slack = 1.25 * steps + 5;
    run->keep = 1 - 1 / run->slack;
}

/* Balances the steps by the ways that the two sides travelled, a quarter of the way in the
   logarithm. `balance` is the product of all tilts, and is kept within the range of a float. */
GOSPA_PRIVATE double gospa_next_tilt(const gospa_run *run, double *balance) {
    double tilt = 1;
    if (run->primal_travel > 0 && run->dual_travel > 0)
        tilt = sqrt(sqrt(sqrt(run->dual_travel / run->primal_travel)));
    tilt = GOSPA_MAX(0.5, GOSPA_MIN(tilt, 2));
    if (*balance * tilt > 1e9 || *balance * tilt < 1e-9)
        tilt = 1;
    *balance *= tilt;
    return tilt;
}

/* Narrows the bounds in one precision, until the aim is met, the steps run out, or the gap stops
   shrinking: at the rounding error or, unless `patient`, for as long again as it has taken. */
GOSPA_PRIVATE void gospa_descend_with(gospa_descender *descent, const gospa_stepper *stepper,
                                      const gospa_program *program, gospa_aim aim, int patient,
                                      gospa_bounds *bounds) {
    gospa_grid *grid = &descent->grid;
    gospa_pace pace = gospa_choose_pace(program, !stepper->kind.is_double);
    double empty = program->offset + program->penalty * (program->x->nodes + program->y->nodes) / 2;
    double allowed = 1 - gospa_closing_ratio(program, aim.tolerance);
    double error, balance, marked_gap = HUGE_VAL;
    long taken = 0, marked_at = 0;
    gospa_run run;
    gospa_grid_set(grid, program, stepper->kind, 1 / (program->x->reach + program->y->reach));
    error = gospa_rounding_error(grid, program) + DBL_EPSILON * empty;
    memset(&run, 0, sizeof run);
    run.lambda = program->slope / (program->terms * program->penalty);
    balance = run.tilt = 6 * pow(GOSPA_MAX(0.05, GOSPA_MIN(run.lambda, 8)), 0.9);
    stepper->start(grid, program, &pace);
    descent->has_point = 1;
    do {
        gospa_plan_run(&run, taken, bounds->upper - bounds->lower < 1.5 * allowed * bounds->upper);
        stepper->run(grid, &run);
        taken += run.steps;
        descent->steps += run.steps;
        if ((taken > 200 && !gospa_advance(grid->call, 0)) || gospa_failed(grid->call))
            return;
        if (!gospa_is_finite(run.primal_travel + run.dual_travel + run.bounds.upper)) {
            descent->has_point = 0;
            return;
        }
        bounds->lower =
            GOSPA_MAX(bounds->lower, empty + program->penalty * run.bounds.lower - error);
        bounds->upper =
            GOSPA_MIN(bounds->upper, empty + program->penalty * run.bounds.upper + error);
        if (bounds->upper - bounds->lower < 0.8 * marked_gap) {
            marked_gap = bounds->upper - bounds->lower;
            marked_at = taken;
        }
        run.tilt = gospa_next_tilt(&run, &balance);
    } while (!gospa_aim_is_met(program, aim, *bounds) && descent->steps < aim.most_steps &&
             bounds->upper - bounds->lower > 2.5 * error &&
             (patient || taken < 2 * marked_at + 500));
}

/* Bounds a program, first in single precision and then, if that stalls, in double. The caller
   sees from the bounds whether the aim is met. Returns 0 only if the call has failed. */
GOSPA_PRIVATE int gospa_descend(gospa_call *call, gospa_descender *descent,
                                const gospa_program *program, gospa_aim aim, gospa_bounds *bounds) {
    bounds->lower = program->offset;
    bounds->upper =
        program->offset + program->penalty * (program->x->nodes + program->y->nodes) / 2;
    descent->steps = 0;
    descent->has_point = 0;
    descent->grid.call = call;
    if (program->rows == 0 || program->columns == 0)
        bounds->lower = bounds->upper;
    if (bounds->lower == bounds->upper || !(program->slope > 0) ||
        !(program->slope < 1e15 * program->penalty) || program->penalty < 1e-280)
        return 1;
    if (program->slope < 1e4 * program->penalty)
        gospa_descend_with(descent, descent->single, program, aim, 0, bounds);
    if (!gospa_failed(call) && !gospa_aim_is_met(program, aim, *bounds) &&
        descent->steps < aim.most_steps)
        gospa_descend_with(descent, &gospa_stepper_portable_f64, program, aim, 1, bounds);
    return !gospa_failed(call);
}

/* The last point, in the program's units; all zeros if no step was taken. w may be infeasible. */
GOSPA_PRIVATE void gospa_descent_point(const gospa_descender *descent, const gospa_program *program,
                                       gospa_point *point) {
    const gospa_grid *grid = &descent->grid;
    size_t rows = (size_t)program->rows, columns = (size_t)program->columns;
    size_t terms = (size_t)program->terms, duals = GOSPA_DUAL * grid->margin;
    memset(point->w, 0, rows * columns * sizeof(double));
    memset(point->z, 0, terms * rows * columns * sizeof(double));
    memset(point->u, 0, rows * sizeof(double));
    memset(point->v, 0, columns * sizeof(double));
    if (!descent->has_point)
        return;
    for (size_t j = 0; j < columns; j++)
        point->v[j] =
            program->penalty * gospa_grid_get(grid, grid->margins, duals + grid->height + j);
    for (size_t i = 0; i < rows; i++) {
        size_t place = (size_t)grid->place[i];
        double z_unit = program->penalty / (program->x->reach + program->y->reach);
        point->u[i] = program->penalty * gospa_grid_get(grid, grid->margins, duals + place);
        for (size_t j = 0; j < columns; j++) {
            size_t cell = place * grid->line + j;
            point->w[i * columns + j] =
                gospa_grid_get(grid, grid->lines, cell + GOSPA_TRIAL * grid->stride);
            for (size_t term = 0; term < terms; term++) {
                size_t field = GOSPA_Z + term * GOSPA_TERM_FIELDS;
                double z = z_unit * gospa_grid_get(grid, grid->lines, cell + field * grid->stride);
                point->z[(term * rows + i) * columns + j] =
                    GOSPA_MAX(-program->lambda, GOSPA_MIN(z, program->lambda));
            }
        }
    }
}

#endif /* GOSPA_METRIC_DESCENT_H */

/* ---- The cheapest matching of rows to columns, by shortest augmenting paths ----

A row may go without a column, at the cost `give_up`; a column may go without for nothing. On return
u_r + v_c <= cost_rc, u <= give_up and v <= 0, with equality for whatever is used. */
#ifndef GOSPA_METRIC_HUNGARIAN_H
#define GOSPA_METRIC_HUNGARIAN_H

typedef struct gospa_hungarian {
    int rows, columns;
    const double *cost; /* that of (r, c) is at row_class[r] * stride + column_class[c] */
    size_t stride;
    int *row_class, *column_class; /* at first, r and c themselves */
    double give_up;
    int *column_of, *row_of; /* or -1 */
    double *u, *v;
    double *distance; /* of each column, in a search */
    int *reached_from, *open;
} gospa_hungarian;

/* Lets the host cancel between the rows of a matrix, if they are long. Returns whether to go on. */
GOSPA_INLINE int gospa_after_row(gospa_call *call, int columns) {
    return columns <= 64 || gospa_advance(call, 0);
}

/* For up to `most` rows and as many columns. */
GOSPA_PRIVATE int gospa_hungarian_new(gospa_call *call, int most, gospa_hungarian *matching) {
    memset(matching, 0, sizeof *matching);
    matching->u = GOSPA_SCRATCH(call, double, 3 * most);
    if ((matching->row_class = GOSPA_SCRATCH(call, int, 6 * most)) == NULL)
        return 0;
    matching->v = matching->u + most;
    matching->distance = matching->v + most;
    matching->column_of = matching->row_class + most;
    matching->column_class = matching->column_of + most;
    matching->row_of = matching->column_class + most;
    matching->reached_from = matching->row_of + most;
    matching->open = matching->reached_from + most;
    for (int k = 0; k < most; k++)
        matching->row_class[k] = matching->column_class[k] = k;
    return 1;
}

/* Poses a problem, with nothing matched. */
GOSPA_INLINE void gospa_hungarian_set(gospa_hungarian *matching, int rows, int columns,
                                      const double *cost, int stride, double give_up) {
    matching->rows = rows;
    matching->columns = columns;
    matching->cost = cost;
    matching->stride = (size_t)stride;
    matching->give_up = give_up;
    for (int row = 0; row < rows; row++)
        matching->column_of[row] = -1;
    for (int column = 0; column < columns; column++) {
        matching->row_of[column] = -1;
        matching->v[column] = 0;
    }
}

GOSPA_INLINE const double *gospa_row_costs(const gospa_hungarian *matching, int row) {
    return matching->cost + (size_t)matching->row_class[row] * matching->stride;
}

/* The largest u that a row can have beside the present v. */
GOSPA_INLINE double gospa_best_offer(const gospa_hungarian *matching, int row) {
    const double *cost = gospa_row_costs(matching, row);
    double best = matching->give_up;
    for (int column = 0; column < matching->columns; column++) {
        double offer = cost[matching->column_class[column]] - matching->v[column];
        best = GOSPA_MIN(offer, best);
    }
    return best;
}

/* Offers a row, `reach` away, to the first `count` open columns. Returns the place of the nearest
   of those, a free one among equals, or -1 if none is within `within`. */
GOSPA_INLINE int gospa_scan_row(const gospa_hungarian *matching, int row, double reach, int count,
                                double within) {
    const double *cost = gospa_row_costs(matching, row);
    int nearest = -1;
    reach -= matching->u[row];
    for (int k = 0; k < count; k++) {
        int column = matching->open[k];
        double distance = reach + cost[matching->column_class[column]] - matching->v[column];
        if (distance < matching->distance[column]) {
            matching->distance[column] = distance;
            matching->reached_from[column] = row;
        }
        distance = matching->distance[column];
        if (distance < within ||
            (distance == within && nearest >= 0 && matching->row_of[column] < 0)) {
            within = distance;
            nearest = k;
        }
    }
    return nearest;
}

/* Brings one more row into an optimal matching. Among equal ways it displaces no row. */
GOSPA_PRIVATE void gospa_match_row(gospa_hungarian *matching, int root) {
    int count = matching->columns, quitter = root, column = -1;
    double reach = 0, quit = matching->give_up;
    for (int k = 0; k < count; k++) {
        matching->open[k] = k;
        matching->distance[k] = DBL_MAX;
    }
    matching->u[root] = 0;
    for (int row = root; row >= 0; row = matching->row_of[column]) {
        int nearest;
        if (reach + (matching->give_up - matching->u[row]) < quit) {
            quit = reach + (matching->give_up - matching->u[row]);
            quitter = row;
        }
        if ((nearest = gospa_scan_row(matching, row, reach, count, quit)) < 0) {
            reach = quit;
            column = matching->column_of[quitter];
            matching->column_of[quitter] = -1;
            break;
        }
        column = matching->open[nearest];
        matching->open[nearest] = matching->open[--count];
        matching->open[count] = column;
        reach = matching->distance[column];
    }
    matching->u[root] = reach;
    for (int k = count; k < matching->columns; k++) {
        int closed = matching->open[k];
        matching->v[closed] -= reach - matching->distance[closed];
        if (matching->row_of[closed] >= 0)
            matching->u[matching->row_of[closed]] += reach - matching->distance[closed];
    }
    while (column >= 0) {
        int row = matching->reached_from[column], next = matching->column_of[row];
        matching->row_of[column] = row;
        matching->column_of[row] = column;
        column = next;
    }
}

/* Brings in every row that has no column. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_match_rows(gospa_call *call, gospa_hungarian *matching) {
    for (int row = 0; row < matching->rows; row++) {
        if (matching->column_of[row] < 0)
            gospa_match_row(matching, row);
        if (!gospa_after_row(call, matching->columns))
            return 0;
    }
    return 1;
}

/* What the duals prove: no matching costs less, but for the rounding of this sum. */
GOSPA_PRIVATE double gospa_hungarian_floor(const gospa_hungarian *matching, double *size) {
    double sum = 0;
    *size = 0;
    for (int row = 0; row < matching->rows; row++) {
        double u = matching->u[row] = gospa_best_offer(matching, row);
        sum += u;
        *size += fabs(u);
    }
    for (int column = 0; column < matching->columns; column++) {
        sum -= fabs(matching->v[column]);
        *size += fabs(matching->v[column]);
    }
    return sum;
}

#endif /* GOSPA_METRIC_HUNGARIAN_H */

/* ---- Without an edge cost the program is an assignment problem ----

The nodes are matched in the order of their classes, so no bit depends on the caller's order. */
#ifndef GOSPA_METRIC_ASSIGNMENT_H
#define GOSPA_METRIC_ASSIGNMENT_H

/* Whether no W has an edge cost. The relaxed and the integer distance are then the same. */
GOSPA_INLINE int gospa_is_assignment(const gospa_program *program) {
    return program->slope == 0 || program->rows == 0 || program->columns == 0;
}

GOSPA_PRIVATE void gospa_list_classes(const gospa_shape *shape, int *class_of) {
    for (int k = 0; k < shape->classes; k++)
        for (int member = 0; member < (int)shape->size[k]; member++)
            *class_of++ = k;
}

/* `matching` has room for the nodes, not just the classes. Returns 0 only if cancelled. */
GOSPA_PRIVATE int gospa_solve_assignment(gospa_call *call, gospa_hungarian *matching,
                                         const gospa_program *program, gospa_bounds *bounds) {
    int n = program->x->nodes, m = program->y->nodes, unassigned = n + m;
    double rounding = (n + m + 8) * DBL_EPSILON, sum = program->offset, size, surplus;
    gospa_hungarian_set(matching, n, m, program->cost, program->columns, program->penalty);
    gospa_list_classes(program->x, matching->row_class);
    gospa_list_classes(program->y, matching->column_class);
    bounds->lower = 0;
    bounds->upper = (sum + program->penalty / 2 * unassigned) * (1 + rounding);
    if (!gospa_match_rows(call, matching))
        return 0;
    for (int row = 0; row < n; row++)
        if (matching->column_of[row] >= 0) {
            sum += gospa_row_costs(matching, row)[matching->column_class[matching->column_of[row]]];
            unassigned -= 2;
        }
    bounds->upper = (sum + program->penalty / 2 * unassigned) * (1 + rounding);
    /* A row that gives up pays the whole penalty, for itself and for a column. */
    surplus = program->penalty / 2 * (m - n);
    sum = program->offset + surplus + gospa_hungarian_floor(matching, &size);
    sum -= rounding * (program->offset + fabs(surplus) + size);
    bounds->lower = GOSPA_MAX(sum, 0);
    return 1;
}

/* The same bounds at once, where d is the plain one between labels. */
GOSPA_PRIVATE gospa_bounds gospa_count_labels(const gospa_program *program) {
    const gospa_shape *x = program->x, *y = program->y;
    double cost = program->offset +
                  program->penalty * ((x->nodes + y->nodes) / 2.0 - gospa_shared_labels(x, y));
    gospa_bounds bounds = {cost * (1 - 2 * DBL_EPSILON), cost * (1 + 2 * DBL_EPSILON)};
    return bounds;
}

/* After a solve, sets a_I b_J w_IJ for the optimum that assigns the most. Every optimum uses only
   pairs with no reduced cost, and augmenting along those uncovers no node. */
GOSPA_PRIVATE int gospa_assign_most(gospa_call *call, gospa_hungarian *matching,
                                    const gospa_program *program, double *mass) {
    size_t columns = matching->stride;
    for (int row = 0; row < matching->rows && gospa_after_row(call, matching->columns); row++)
        for (int column = 0; column < matching->columns; column++) {
            size_t at =
                (size_t)matching->row_class[row] * columns + (size_t)matching->column_class[column];
            double u = matching->u[row], v = matching->v[column];
            mass[at] = program->cost[at] - u - v <= 1e-12 * (fabs(u) + fabs(v)) ? 0 : 2;
        }
    matching->cost = mass;
    matching->give_up = 1;
    memset(matching->u, 0, (size_t)matching->rows * sizeof(double));
    memset(matching->v, 0, (size_t)matching->columns * sizeof(double));
    if (!gospa_match_rows(call, matching))
        return 0;
    memset(mass, 0, (size_t)program->rows * columns * sizeof(double));
    for (int row = 0; row < matching->rows; row++)
        if (matching->column_of[row] >= 0)
            mass[(size_t)matching->row_class[row] * columns +
                 (size_t)matching->column_class[matching->column_of[row]]]++;
    return 1;
}

#endif /* GOSPA_METRIC_ASSIGNMENT_H */

/* ---- The program as the simplex method sees it ----

The unknowns are the masses m_IJ = a_I b_J w_IJ. A "line" is an affine function of them whose cost
has one kink, at 0, so that an absolute value needs one line and no extra unknowns:

    line                          slope below 0    slope above 0
    a mass m_IJ                   -infinity        0
    a residual a_I b_J r^t_IJ     -lambda          lambda
    an excess sum_J m_IJ - a_I    -P/2             infinity         (and likewise for a column)

Lines are numbered in that order; those after the masses are the "constraints". The cost is offset +
sum cost_IJ m_IJ + that of the lines. Each line has a dual between its slopes, and the duals are
feasible if cost + sum (dual * gradient) = 0. No matrix is stored: gradients are listed on demand.
*/
#ifndef GOSPA_METRIC_LINES_H
#define GOSPA_METRIC_LINES_H

typedef struct gospa_lines {
    const gospa_program *program;
    int masses;       /* and so the first residual */
    int first_excess; /* those of the rows, then those of the columns */
    int count;
    double *scale;    /* a line is multiplied by this, which brings its coefficients near 1 */
    double *per_node; /* 1 / a_I, then 1 / b_J */

    /* The last list. An index may come twice, and then its coefficients add. */
    int *index;
    double *coefficient;
} gospa_lines;

GOSPA_INLINE size_t gospa_line_count(int rows, int columns, int terms) {
    return (size_t)rows * (size_t)columns * (size_t)(terms + 1) + (size_t)rows + (size_t)columns;
}

GOSPA_PRIVATE int gospa_lines_new(gospa_call *call, int rows, int columns, int terms,
                                  gospa_lines *lines) {
    int longest = terms * (rows + columns) + 2;
    lines->scale = GOSPA_SCRATCH(call, double, gospa_line_count(rows, columns, terms));
    lines->per_node = GOSPA_SCRATCH(call, double, rows + columns);
    lines->index = GOSPA_SCRATCH(call, int, longest);
    lines->coefficient = GOSPA_SCRATCH(call, double, longest);
    return lines->coefficient != NULL;
}

/* The largest coefficient that a class gives to its residuals. */
GOSPA_PRIVATE double gospa_heaviest_link(const gospa_shape *shape, int side, int k) {
    const gospa_sparse *edges = &shape->edges[side];
    double heaviest = 0;
    for (int at = edges->start[k]; at < edges->start[k + 1]; at++) {
        double weight = fabs(edges->value[at]) * shape->size[k] / shape->size[edges->column[at]];
        heaviest = GOSPA_MAX(heaviest, weight);
    }
    return heaviest;
}

GOSPA_PRIVATE void gospa_lines_set(gospa_lines *lines, const gospa_program *program) {
    int rows = program->rows, columns = program->columns, line;
    lines->program = program;
    lines->masses = line = rows * columns;
    lines->first_excess = lines->masses * (program->terms + 1);
    lines->count = lines->first_excess + rows + columns;
    for (int k = 0; k < lines->count; k++)
        lines->scale[k] = 1;
    for (int k = 0; k < rows + columns; k++)
        lines->per_node[k] = 1 / (k < rows ? program->x->size[k] : program->y->size[k - rows]);
    for (int term = 0; term < program->terms; term++) {
        double *in_y = lines->coefficient;
        for (int j = 0; j < columns; j++)
            in_y[j] = gospa_heaviest_link(program->y, 1 - term, j);
        for (int i = 0; i < rows; i++) {
            double in_x = gospa_heaviest_link(program->x, term, i);
            for (int j = 0; j < columns; j++, line++)
                if (in_x + in_y[j] > 1e-200)
                    lines->scale[line] = 1 / GOSPA_MAX(in_x, in_y[j]);
        }
    }
}

/* The value of a line where every mass is 0. */
GOSPA_INLINE double gospa_line_origin(const gospa_lines *lines, int line) {
    const gospa_program *program = lines->program;
    int k = line - lines->first_excess;
    if (k < 0)
        return 0;
    return k < program->rows ? -program->x->size[k] : -program->y->size[k - program->rows];
}

GOSPA_INLINE int gospa_list_entry(const gospa_lines *lines, int length, int index,
                                  double coefficient) {
    lines->index[length] = index;
    lines->coefficient[length] = coefficient;
    return length + 1;
}

GOSPA_INLINE int gospa_list_residual(const gospa_lines *lines, int line) {
    const gospa_program *program = lines->program;
    int term = line >= 2 * lines->masses, mass = line - (term + 1) * lines->masses;
    int columns = program->columns, i = mass / columns, j = mass % columns, length = 0;
    const gospa_sparse *in_x = &program->x->edges[term], *in_y = &program->y->edges[1 - term];
    double a = program->x->size[i] * lines->scale[line];
    double b = program->y->size[j] * lines->scale[line];
    for (int at = in_x->start[i], end = in_x->start[i + 1]; at < end; at++) {
        int k = in_x->column[at];
        length = gospa_list_entry(lines, length, k * columns + j,
                                  a * in_x->value[at] * lines->per_node[k]);
    }
    for (int at = in_y->start[j], end = in_y->start[j + 1]; at < end; at++) {
        int l = in_y->column[at];
        length = gospa_list_entry(lines, length, i * columns + l,
                                  -b * in_y->value[at] * lines->per_node[program->rows + l]);
    }
    return length;
}

/* Lists the masses that a line depends on, and returns the length of the list. */
GOSPA_INLINE int gospa_list_masses(const gospa_lines *lines, int line) {
    int rows = lines->program->rows, columns = lines->program->columns;
    int k = line - lines->first_excess, length = 0;
    if (line < lines->masses)
        return gospa_list_entry(lines, 0, line, 1);
    if (k < 0)
        return gospa_list_residual(lines, line);
    while (length < (k < rows ? columns : rows))
        length = gospa_list_entry(lines, length,
                                  k < rows ? k * columns + length : length * columns + k - rows, 1);
    return length;
}

/* Lists the constraints that depend on a mass: the residuals, then the two excesses. */
GOSPA_INLINE int gospa_list_constraints(const gospa_lines *lines, int mass) {
    const gospa_program *program = lines->program;
    int columns = program->columns, i = mass / columns, j = mass % columns, length = 0;
    for (int term = 0; term < program->terms; term++) {
        const gospa_sparse *in_x = &program->x->edges[1 - term], *in_y = &program->y->edges[term];
        int first = (term + 1) * lines->masses;
        for (int at = in_x->start[i], end = in_x->start[i + 1]; at < end; at++) {
            int line = first + in_x->column[at] * columns + j;
            length = gospa_list_entry(lines, length, line, in_x->value[at] * lines->scale[line]);
        }
        for (int at = in_y->start[j], end = in_y->start[j + 1]; at < end; at++) {
            int line = first + i * columns + in_y->column[at];
            length = gospa_list_entry(lines, length, line, -in_y->value[at] * lines->scale[line]);
        }
    }
    length = gospa_list_entry(lines, length, lines->first_excess + i, 1);
    return gospa_list_entry(lines, length, lines->first_excess + program->rows + j, 1);
}

/* The last list's dot product with a number for each line. */
GOSPA_INLINE double gospa_list_dot(const gospa_lines *lines, int length, const double *numbers) {
    double sum = 0;
    for (int k = 0; k < length; k++)
        sum += lines->coefficient[k] * numbers[lines->index[k]];
    return sum;
}

#endif /* GOSPA_METRIC_LINES_H */

/* ---- The simplex method's working basis ----

A vertex is fixed by as many "tight" lines, held at 0, as there are masses. Nearly all of them are
masses. The few masses that are free and the equally few constraints that are tight make a small
square matrix, and only its inverse is kept: dense, a row for a mass and a column for a constraint.
*/
#ifndef GOSPA_METRIC_BASIS_H
#define GOSPA_METRIC_BASIS_H

#define GOSPA_LANES portable_f64
/* Subtracts factor[row] * vector from each row of a matrix, and first sets product[row] to the
   row's dot product with the vector. `length` is a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void
GOSPA_KERNEL(gospa_eliminate)(double *matrix, size_t stride, int rows, int length,
                              const double *vector, const double *factor, double *product) {
    for (int row = 0; row < rows; row++, matrix += stride) {
        gospa_vec even = gospa_vset(0), odd = even, times = gospa_vset(factor[row]);
        int changes = factor[row] != 0;
        for (int at = 0; at < length; at += 2 * GOSPA_WIDTH) {
            gospa_vec a = gospa_vload(matrix + at), b = gospa_vload(matrix + at + GOSPA_WIDTH);
            gospa_vec c = gospa_vload(vector + at), d = gospa_vload(vector + at + GOSPA_WIDTH);
            even = gospa_vfma(a, c, even);
            odd = gospa_vfma(b, d, odd);
            if (changes) {
                gospa_vstore(matrix + at, gospa_vfnma(times, c, a));
                gospa_vstore(matrix + at + GOSPA_WIDTH, gospa_vfnma(times, d, b));
            }
        }
        product[row] = gospa_vsum(gospa_vadd(even, odd));
    }
}

/* sum += factor * row, over a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_row)(double *sum, double factor,
                                                            const double *row, int length) {
    gospa_vec times = gospa_vset(factor);
    for (int at = 0; at < length; at += GOSPA_WIDTH)
        gospa_vstore(sum + at, gospa_vfma(times, gospa_vload(row + at), gospa_vload(sum + at)));
}
#undef GOSPA_LANES
#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
/* Subtracts factor[row] * vector from each row of a matrix, and first sets product[row] to the
   row's dot product with the vector. `length` is a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void
GOSPA_KERNEL(gospa_eliminate)(double *matrix, size_t stride, int rows, int length,
                              const double *vector, const double *factor, double *product) {
    for (int row = 0; row < rows; row++, matrix += stride) {
        gospa_vec even = gospa_vset(0), odd = even, times = gospa_vset(factor[row]);
        int changes = factor[row] != 0;
        for (int at = 0; at < length; at += 2 * GOSPA_WIDTH) {
            gospa_vec a = gospa_vload(matrix + at), b = gospa_vload(matrix + at + GOSPA_WIDTH);
            gospa_vec c = gospa_vload(vector + at), d = gospa_vload(vector + at + GOSPA_WIDTH);
            even = gospa_vfma(a, c, even);
            odd = gospa_vfma(b, d, odd);
            if (changes) {
                gospa_vstore(matrix + at, gospa_vfnma(times, c, a));
                gospa_vstore(matrix + at + GOSPA_WIDTH, gospa_vfnma(times, d, b));
            }
        }
        product[row] = gospa_vsum(gospa_vadd(even, odd));
    }
}

/* sum += factor * row, over a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_row)(double *sum, double factor,
                                                            const double *row, int length) {
    gospa_vec times = gospa_vset(factor);
    for (int at = 0; at < length; at += GOSPA_WIDTH)
        gospa_vstore(sum + at, gospa_vfma(times, gospa_vload(row + at), gospa_vload(sum + at)));
}
#undef GOSPA_LANES
#endif
#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
/* Subtracts factor[row] * vector from each row of a matrix, and first sets product[row] to the
   row's dot product with the vector. `length` is a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void
GOSPA_KERNEL(gospa_eliminate)(double *matrix, size_t stride, int rows, int length,
                              const double *vector, const double *factor, double *product) {
    for (int row = 0; row < rows; row++, matrix += stride) {
        gospa_vec even = gospa_vset(0), odd = even, times = gospa_vset(factor[row]);
        int changes = factor[row] != 0;
        for (int at = 0; at < length; at += 2 * GOSPA_WIDTH) {
            gospa_vec a = gospa_vload(matrix + at), b = gospa_vload(matrix + at + GOSPA_WIDTH);
            gospa_vec c = gospa_vload(vector + at), d = gospa_vload(vector + at + GOSPA_WIDTH);
            even = gospa_vfma(a, c, even);
            odd = gospa_vfma(b, d, odd);
            if (changes) {
                gospa_vstore(matrix + at, gospa_vfnma(times, c, a));
                gospa_vstore(matrix + at + GOSPA_WIDTH, gospa_vfnma(times, d, b));
            }
        }
        product[row] = gospa_vsum(gospa_vadd(even, odd));
    }
}

/* sum += factor * row, over a multiple of 16. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_row)(double *sum, double factor,
                                                            const double *row, int length) {
    gospa_vec times = gospa_vset(factor);
    for (int at = 0; at < length; at += GOSPA_WIDTH)
        gospa_vstore(sum + at, gospa_vfma(times, gospa_vload(row + at), gospa_vload(sum + at)));
}
#undef GOSPA_LANES
#endif

typedef struct gospa_basis {
    int order, capacity;
    size_t stride; /* grows with the order, so that a small basis stays in the cache */
    double *inverse;
    int *mass;       /* of each row */
    int *constraint; /* of each column */
    int *place;      /* each line's row or column, or -1 */
    void (*eliminate)(double *, size_t, int, int, const double *, const double *, double *);
    void (*add_row)(double *, double, const double *, int);
} gospa_basis;

/* Rows are padded with zeros to this length. */
GOSPA_INLINE int gospa_padded(int order) {
    return (order + 15) / 16 * 16;
}

GOSPA_PRIVATE int gospa_basis_new(gospa_call *call, int capacity, size_t lines,
                                  gospa_basis *basis) {
    gospa_vectors vectors = gospa_call_vectors(call);
    basis->capacity = capacity;
    basis->eliminate = GOSPA_PICK(vectors, gospa_eliminate, f64);
    basis->add_row = GOSPA_PICK(vectors, gospa_add_row, f64);
    basis->inverse = GOSPA_SCRATCH(call, double, capacity *gospa_padded(capacity));
    basis->mass = GOSPA_SCRATCH(call, int, capacity);
    basis->constraint = GOSPA_SCRATCH(call, int, capacity);
    basis->place = GOSPA_SCRATCH(call, int, lines);
    return basis->place != NULL;
}

GOSPA_PRIVATE void gospa_basis_clear(gospa_basis *basis, int lines) {
    basis->order = 0;
    basis->stride = 0;
    for (int line = 0; line < lines; line++)
        basis->place[line] = -1;
}

GOSPA_INLINE double *gospa_basis_row(const gospa_basis *basis, int row) {
    return basis->inverse + (size_t)row * basis->stride;
}

/* Adds a row of zeros for a mass. The order, which must be below the capacity, stays as it is. */
GOSPA_PRIVATE void gospa_basis_add_mass(gospa_basis *basis, int mass) {
    size_t old = basis->stride;
    if ((size_t)basis->order == old) {
        basis->stride = (size_t)gospa_padded(GOSPA_MIN(basis->order * 9 / 8 + 1, basis->capacity));
        for (int row = basis->order - 1; row >= 0; row--) {
            double *moved = gospa_basis_row(basis, row);
            memmove(moved, basis->inverse + (size_t)row * old, old * sizeof(double));
            memset(moved + old, 0, (basis->stride - old) * sizeof(double));
        }
    }
    memset(gospa_basis_row(basis, basis->order), 0, basis->stride * sizeof(double));
    basis->mass[basis->order] = mass;
    basis->place[mass] = basis->order;
}

/* Moves row `last` into the place of a mass. */
GOSPA_PRIVATE void gospa_basis_drop_mass(gospa_basis *basis, int mass, int last) {
    int row = basis->place[mass];
    memmove(gospa_basis_row(basis, row), gospa_basis_row(basis, last),
            basis->stride * sizeof(double));
    basis->mass[row] = basis->mass[last];
    basis->place[basis->mass[row]] = row;
    basis->place[mass] = -1;
}

/* Moves column `last` into the place of a constraint, in a basis of `last` rows. */
GOSPA_PRIVATE void gospa_basis_drop_constraint(gospa_basis *basis, int constraint, int last) {
    int column = basis->place[constraint];
    for (int row = 0; row < last; row++) {
        double *entries = gospa_basis_row(basis, row);
        entries[column] = entries[last];
        entries[last] = 0;
    }
    basis->constraint[column] = basis->constraint[last];
    basis->place[basis->constraint[column]] = column;
    basis->place[constraint] = -1;
}

/* Makes line `tightened` tight in place of `released`; lines below `masses` are masses. `across`
   gives the former's gradient in terms of the tight constraints, and `down` the change of the free
   masses for a unit of the former. A released mass has been added, and is in `down`. On return
   `product` is the old inverse times `across`, by the old rows. */
GOSPA_PRIVATE void gospa_basis_exchange(gospa_basis *basis, int masses, int tightened, int released,
                                        const double *across, const double *down, double *product) {
    int rows = basis->order + (released < masses);
    basis->eliminate(basis->inverse, basis->stride, rows, gospa_padded(basis->order), across, down,
                     product);
    if (tightened >= masses) {
        int column = released < masses ? basis->order++ : basis->place[released];
        for (int row = 0; row < rows; row++)
            gospa_basis_row(basis, row)[column] = down[row];
        if (released >= masses)
            basis->place[released] = -1;
        basis->constraint[column] = tightened;
        basis->place[tightened] = column;
        return;
    }
    gospa_basis_drop_mass(basis, tightened, rows - 1);
    if (released >= masses)
        gospa_basis_drop_constraint(basis, released, --basis->order);
}

#endif /* GOSPA_METRIC_BASIS_H */

/* ---- A dual simplex method on lines ----

The duals stay feasible throughout. A loose line is at fault if its value is not 0 and its dual is
not the slope on that side. A step moves that dual towards its slope, and the duals of the tight
lines with it, until one of those reaches a slope of its own; then the two lines change roles.

The dual of a loose line at 0 may rest anywhere between its slopes. Most residuals are such lines,
so the basis stays small, and any dual point will do for a start: the first-order solver's is close.
Steps are chosen by steepest edge. Against the many ties, slopes are widened by tiny unequal amounts
while their lines are tight, and the ratio test is Harris's. */
#ifndef GOSPA_METRIC_SIMPLEX_H
#define GOSPA_METRIC_SIMPLEX_H

#define GOSPA_ZERO_VALUE 1e-11 /* a line this close to 0 is at its kink */
#define GOSPA_ZERO_RATE 1e-13  /* rounding noise, in a row or column of the inverse */
#define GOSPA_LEAST_PIVOT 1e-9 /* a dual that moves more slowly blocks no step */
#define GOSPA_PIVOT_DRIFT 1e-7 /* if row and column disagree by more, the inverse is worn out */
#define GOSPA_NOISY_FAULT 1e-7 /* a larger fault cannot come from rounding */
#define GOSPA_NO_SLOPE 1e300   /* infinity, without its arithmetic */

/* A number for each line, 0 but for the listed ones. */
typedef struct gospa_rates {
    double *of;
    int *lines, count;
    unsigned char *listed;
} gospa_rates;

typedef struct gospa_simplex {
    gospa_call *call;
    gospa_lines lines;
    gospa_basis basis;
    double *cost;                    /* for each mass */
    double *below, *above;           /* the slopes of each line */
    double *value, *dual;            /* of each line */
    double *edge;                    /* the squared length of each loose line's dual step */
    double *merit;                   /* value^2 / edge for a line at fault, else 0 */
    double *overlap;                 /* of each line's dual step with the current one */
    gospa_rates rates;               /* of the tight duals, or of the loose values, in a step */
    double *across, *down, *product; /* for each column or row of the basis */
    double widening;
    double steps_left, work_unpolled;
} gospa_simplex;

GOSPA_PRIVATE int gospa_simplex_new(gospa_call *call, int rows, int columns, int terms,
                                    int capacity, gospa_simplex *simplex) {
    size_t count = gospa_line_count(rows, columns, terms), room = (size_t)gospa_padded(capacity);
    memset(simplex, 0, sizeof *simplex);
    simplex->call = call;
    simplex->cost = GOSPA_SCRATCH(call, double, rows *columns);
    simplex->below = GOSPA_SCRATCH(call, double, 8 * count);
    simplex->across = GOSPA_SCRATCH(call, double, 3 * room);
    simplex->rates.lines = GOSPA_SCRATCH(call, int, count + 1);
    simplex->rates.listed = GOSPA_SCRATCH(call, unsigned char, count);
    if (!gospa_lines_new(call, rows, columns, terms, &simplex->lines) ||
        !gospa_basis_new(call, capacity, count, &simplex->basis))
        return 0;
    simplex->above = simplex->below + count;
    simplex->value = simplex->above + count;
    simplex->dual = simplex->value + count;
    simplex->edge = simplex->dual + count;
    simplex->merit = simplex->edge + count;
    simplex->overlap = simplex->merit + count;
    simplex->rates.of = simplex->overlap + count;
    simplex->down = simplex->across + room;
    simplex->product = simplex->down + room;
    return 1;
}

GOSPA_INLINE void gospa_rates_add(gospa_rates *rates, int line, double rate) {
    rates->of[line] += rate;
    rates->lines[rates->count] = line;
    rates->count += !rates->listed[line];
    rates->listed[line] = 1;
}

GOSPA_INLINE void gospa_rates_add_list(gospa_rates *rates, const gospa_lines *lines, int length,
                                       double factor) {
    gospa_rates local = *rates; /* or the stores to `listed` would force it through memory */
    const int *index = lines->index;
    const double *coefficient = lines->coefficient;
    for (int k = 0; k < length; k++)
        gospa_rates_add(&local, index[k], factor * coefficient[k]);
    rates->count = local.count;
}

GOSPA_PRIVATE void gospa_rates_clear(gospa_rates *rates) {
    gospa_rates local = *rates;
    for (int k = 0; k < local.count; k++) {
        local.of[local.lines[k]] = 0;
        local.listed[local.lines[k]] = 0;
    }
    rates->count = 0;
}

GOSPA_INLINE int gospa_is_tight(const gospa_simplex *simplex, int line) {
    return (line < simplex->lines.masses) == (simplex->basis.place[line] < 0);
}

GOSPA_INLINE void gospa_rate_fault(gospa_simplex *simplex, int line) {
    double value = simplex->value[line], dual = simplex->dual[line];
    int at_fault = ((value > GOSPA_ZERO_VALUE) & (dual < simplex->above[line])) |
                   ((value < -GOSPA_ZERO_VALUE) & (dual > simplex->below[line]));
    simplex->merit[line] = at_fault * value * value / simplex->edge[line];
}

/* The line most at fault, or -1. */
GOSPA_PRIVATE int gospa_worst_line(const gospa_simplex *simplex) {
    double most = 0;
    int worst = -1;
    for (int line = 0; line < simplex->lines.count; line++)
        if (simplex->merit[line] > most) {
            most = simplex->merit[line];
            worst = line;
        }
    return worst;
}

/* Writes the gradient of a loose line as a sum over the tight ones: into `rates`, and for the
   constraints also into `across`. Returns the squared length of its dual step. */
GOSPA_PRIVATE double gospa_express_line(gospa_simplex *simplex, int line) {
    const gospa_lines *lines = &simplex->lines;
    const gospa_basis *basis = &simplex->basis;
    int length = gospa_list_masses(lines, line), padded = gospa_padded(basis->order);
    double *across = simplex->across, squares = line >= lines->masses;
    memset(across, 0, (size_t)padded * sizeof(double));
    for (int k = 0; k < length; k++) {
        int row = basis->place[lines->index[k]];
        if (row >= 0)
            basis->add_row(across, lines->coefficient[k], gospa_basis_row(basis, row), padded);
    }
    gospa_rates_add_list(&simplex->rates, lines, length, 1);
    for (int column = 0; column < basis->order; column++) {
        int constraint = basis->constraint[column];
        if (fabs(across[column]) <= GOSPA_ZERO_RATE) {
            across[column] = 0;
            continue;
        }
        squares += across[column] * across[column];
        gospa_rates_add(&simplex->rates, constraint, across[column]);
        gospa_rates_add_list(&simplex->rates, lines, gospa_list_masses(lines, constraint),
                             -across[column]);
    }
    for (int row = 0; row < basis->order; row++)
        simplex->rates.of[basis->mass[row]] = 0;
    return squares;
}

/* How far a tight line's dual may fall, if `falls` is set, or else rise. */
GOSPA_INLINE double gospa_dual_room(const gospa_simplex *simplex, int line, int falls) {
    double uneven = 1 + (double)((uint32_t)line * (uint32_t)line * 2654435761u >> 8) / (1 << 24);
    double down = simplex->dual[line] - simplex->below[line];
    double up = simplex->above[line] - simplex->dual[line];
    return (falls ? down : up) + uneven * simplex->widening;
}

/* The tight line that first blocks a step in direction `sign`, or -1 if none does within *step.
   Among those that block at nearly the same point it takes the largest pivot. */
GOSPA_PRIVATE int gospa_blocking_line(const gospa_simplex *simplex, double sign, double *step) {
    const gospa_rates *rates = &simplex->rates;
    double reach = *step, slack = simplex->widening / 4, largest = 0;
    int blocking = -1;
    for (int k = 0; k < rates->count; k++) {
        int line = rates->lines[k];
        double rate = sign * rates->of[line], room = gospa_dual_room(simplex, line, rate > 0);
        room = GOSPA_MAX(room + slack, 0);
        if (room < reach * fabs(rate) && fabs(rate) > GOSPA_LEAST_PIVOT)
            reach = room / fabs(rate);
    }
    if (reach >= *step)
        return -1;
    for (int k = 0; k < rates->count; k++) {
        int line = rates->lines[k];
        double rate = sign * rates->of[line], room = gospa_dual_room(simplex, line, rate > 0);
        if (room <= reach * fabs(rate) && fabs(rate) > largest) {
            largest = fabs(rate);
            blocking = line;
            *step = GOSPA_MAX(room, 0) / largest;
        }
    }
    return blocking;
}

/* Sets `down` to the change of each free mass when line `released` rises by `amount` and the other
   tight lines stay, and `rates` to that of every line. Returns the number of free masses. */
GOSPA_PRIVATE int gospa_release_line(gospa_simplex *simplex, int released, double amount) {
    const gospa_lines *lines = &simplex->lines;
    gospa_basis *basis = &simplex->basis;
    int rows = basis->order, is_mass = released < lines->masses;
    int length = is_mass ? gospa_list_constraints(lines, released)
                         : gospa_list_entry(lines, 0, released, -1);
    double *down = simplex->down;
    memset(down, 0, (size_t)rows * sizeof(double));
    for (int k = 0; k < length; k++) {
        int column = basis->place[lines->index[k]];
        double factor = lines->coefficient[k];
        for (int row = 0; column >= 0 && row < rows; row++)
            down[row] -= factor * gospa_basis_row(basis, row)[column];
    }
    if (is_mass) {
        gospa_basis_add_mass(basis, released);
        down[rows++] = 1;
    }
    for (int row = 0; row < rows; row++) {
        down[row] = fabs(down[row]) > GOSPA_ZERO_RATE ? down[row] * amount : 0;
        if (down[row] == 0)
            continue;
        gospa_rates_add(&simplex->rates, basis->mass[row], down[row]);
        gospa_rates_add_list(&simplex->rates, lines,
                             gospa_list_constraints(lines, basis->mass[row]), down[row]);
    }
    return rows;
}

/* Moves to the vertex where `line` is tight and `released` is not. `squares` is from
   gospa_express_line. Returns 0, and leaves the basis unusable, if rounding has spoilt it. */
GOSPA_PRIVATE int gospa_pivot(gospa_simplex *simplex, int line, int released, double pivot,
                              double squares) {
    const gospa_lines *lines = &simplex->lines;
    gospa_basis *basis = &simplex->basis;
    gospa_rates *rates = &simplex->rates;
    int rows = gospa_release_line(simplex, released, 1 / pivot), last = basis->mass[rows - 1];
    int dropped = line < lines->masses ? basis->place[line] : -1;
    double fault = simplex->value[line];
    if (!(fabs(rates->of[line] - 1) < GOSPA_PIVOT_DRIFT))
        return 0;
    gospa_basis_exchange(basis, lines->masses, line, released, simplex->across, simplex->down,
                         simplex->product);
    for (int row = 0; row < rows; row++) {
        int mass = row == dropped ? line : row == rows - 1 ? last : basis->mass[row];
        int length;
        if (fabs(simplex->product[row]) <= GOSPA_ZERO_RATE)
            continue;
        length = gospa_list_constraints(lines, mass);
        simplex->overlap[mass] = simplex->product[row];
        for (int k = 0; k < length; k++)
            simplex->overlap[lines->index[k]] += lines->coefficient[k] * simplex->product[row];
    }
    for (int k = 0; k < rates->count; k++) {
        int other = rates->lines[k];
        double rate = rates->of[other];
        double edge = simplex->edge[other] + rate * (rate * squares - 2 * simplex->overlap[other]);
        if (gospa_is_tight(simplex, other))
            continue;
        simplex->value[other] -= fault * rate;
        simplex->edge[other] = GOSPA_MAX(edge, 1e-4);
        gospa_rate_fault(simplex, other);
    }
    memset(simplex->overlap, 0, (size_t)lines->count * sizeof(double));
    simplex->value[line] = simplex->merit[line] = 0;
    simplex->edge[released] = squares / (pivot * pivot);
    gospa_rate_fault(simplex, released);
    return 1;
}

/* One step for a line at fault. Returns 0 if the basis is full or spoilt. */
GOSPA_PRIVATE int gospa_simplex_step(gospa_simplex *simplex, int line) {
    gospa_rates *rates = &simplex->rates;
    double sign = simplex->value[line] > 0 ? 1 : -1, squares = gospa_express_line(simplex, line);
    double slope = sign > 0 ? simplex->above[line] : simplex->below[line];
    double step = fabs(slope - simplex->dual[line]), pivot;
    int released = gospa_blocking_line(simplex, sign, &step), sound;
    /* The program is feasible, so a step with no end shows that the fault is rounding noise or, if
       it is too large for that, that a pivot on noise has made the basis singular. */
    if (step > GOSPA_NO_SLOPE / 1e50) {
        simplex->merit[line] = 0;
        gospa_rates_clear(rates);
        return fabs(simplex->value[line]) < GOSPA_NOISY_FAULT;
    }
    for (int k = 0; k < rates->count; k++)
        simplex->dual[rates->lines[k]] -= sign * step * rates->of[rates->lines[k]];
    simplex->dual[line] = released < 0 ? slope : simplex->dual[line] + sign * step;
    pivot = released < 0 ? 0 : rates->of[released];
    gospa_rates_clear(rates);
    if (released < 0) {
        simplex->edge[line] = squares;
        simplex->merit[line] = 0;
        return 1;
    }
    if (released < simplex->lines.masses && simplex->basis.order == simplex->basis.capacity)
        return 0;
    sound = gospa_pivot(simplex, line, released, pivot, squares);
    gospa_rates_clear(rates);
    return sound;
}

/* Sets the value of each constraint from the masses. */
GOSPA_PRIVATE void gospa_evaluate_constraints(gospa_simplex *simplex) {
    const gospa_lines *lines = &simplex->lines;
    for (int line = lines->masses; line < lines->count; line++)
        simplex->value[line] = gospa_line_origin(lines, line);
    for (int row = 0; row < simplex->basis.order; row++) {
        int mass = simplex->basis.mass[row], length = gospa_list_constraints(lines, mass);
        for (int k = 0; k < length; k++)
            simplex->value[lines->index[k]] += lines->coefficient[k] * simplex->value[mass];
    }
}

/* Rids the values of the rounding errors that steps gather, by iterative refinement. */
GOSPA_PRIVATE void gospa_refresh_values(gospa_simplex *simplex) {
    gospa_basis *basis = &simplex->basis;
    int padded = gospa_padded(basis->order);
    gospa_evaluate_constraints(simplex);
    for (int k = 0; k < padded; k++) {
        simplex->across[k] = k < basis->order ? simplex->value[basis->constraint[k]] : 0;
        simplex->down[k] = 0;
    }
    basis->eliminate(basis->inverse, basis->stride, basis->order, padded, simplex->across,
                     simplex->down, simplex->product);
    for (int row = 0; row < basis->order; row++)
        simplex->value[basis->mass[row]] -= simplex->product[row];
    gospa_evaluate_constraints(simplex);
    for (int column = 0; column < basis->order; column++)
        simplex->value[basis->constraint[column]] = 0;
    for (int line = 0; line < simplex->lines.count; line++)
        gospa_rate_fault(simplex, line);
}

/* The dual that a mass must have, given those of the constraints: minus its reduced cost. */
GOSPA_INLINE double gospa_mass_dual(const gospa_simplex *simplex, int mass) {
    int length = gospa_list_constraints(&simplex->lines, mass);
    return -simplex->cost[mass] - gospa_list_dot(&simplex->lines, length, simplex->dual);
}

GOSPA_INLINE double gospa_clamp_dual(const gospa_simplex *simplex, int line, double dual) {
    return GOSPA_MAX(simplex->below[line], GOSPA_MIN(dual, simplex->above[line]));
}

/* Puts the loose duals within their true slopes, and solves for the tight ones. Returns how far the
   worst of those then lies outside its slopes: 0 if a vertex with no fault is optimal. */
GOSPA_PRIVATE double gospa_settle_duals(gospa_simplex *simplex) {
    const gospa_basis *basis = &simplex->basis;
    int padded = gospa_padded(basis->order);
    double *dual = simplex->dual, worst = 0;
    for (int line = 0; line < simplex->lines.count; line++)
        if (!gospa_is_tight(simplex, line))
            dual[line] = gospa_clamp_dual(simplex, line, dual[line]);
    for (int pass = 0; pass < 2; pass++) {
        memset(simplex->across, 0, (size_t)padded * sizeof(double));
        for (int row = 0; row < basis->order; row++)
            basis->add_row(simplex->across,
                           gospa_mass_dual(simplex, basis->mass[row]) - dual[basis->mass[row]],
                           gospa_basis_row(basis, row), padded);
        for (int column = 0; column < basis->order; column++)
            dual[basis->constraint[column]] += simplex->across[column];
    }
    for (int line = 0; line < simplex->lines.count; line++) {
        if (line < simplex->lines.masses && basis->place[line] < 0)
            dual[line] = gospa_mass_dual(simplex, line);
        worst = GOSPA_MAX(worst, fabs(dual[line] - gospa_clamp_dual(simplex, line, dual[line])));
    }
    return worst;
}

/* Gives an excess the least dual that keeps those of its masses feasible. */
GOSPA_PRIVATE void gospa_fit_excess(gospa_simplex *simplex, int excess) {
    const gospa_lines *lines = &simplex->lines;
    int length = gospa_list_masses(lines, excess);
    double rise = simplex->below[excess] - simplex->dual[excess];
    for (int k = 0; k < length; k++)
        rise = GOSPA_MAX(rise, simplex->dual[lines->index[k]] - simplex->above[lines->index[k]]);
    if (rise < -GOSPA_NO_SLOPE / 2)
        return;
    simplex->dual[excess] += rise;
    for (int k = 0; k < length; k++)
        simplex->dual[lines->index[k]] -= rise;
}

/* Starts afresh with every mass at 0, from whatever duals the constraints have. */
GOSPA_PRIVATE void gospa_simplex_start(gospa_simplex *simplex) {
    const gospa_lines *lines = &simplex->lines;
    gospa_basis_clear(&simplex->basis, lines->count);
    for (int line = lines->masses; line < lines->count; line++)
        simplex->dual[line] = gospa_clamp_dual(simplex, line, simplex->dual[line]);
    for (int mass = 0; mass < lines->masses; mass++)
        simplex->dual[mass] = gospa_mass_dual(simplex, mass);
    for (int excess = lines->first_excess; excess < lines->count; excess++)
        gospa_fit_excess(simplex, excess);
    for (int line = 0; line < lines->count; line++) {
        simplex->value[line] = gospa_line_origin(lines, line);
        simplex->edge[line] = 1;
        gospa_rate_fault(simplex, line);
    }
}

/* Steps until no line is at fault. Returns 0 if it had to stop before that. */
GOSPA_PRIVATE int gospa_simplex_run(gospa_simplex *simplex) {
    for (int since_refresh = 0;;) {
        double order = simplex->basis.order;
        int line = since_refresh < 200 ? gospa_worst_line(simplex) : -1;
        if (line < 0) {
            if (since_refresh == 0)
                return 1;
            gospa_refresh_values(simplex);
            since_refresh = 0;
            continue;
        }
        since_refresh++;
        simplex->work_unpolled += order * order + 16.0 * simplex->lines.count;
        if (simplex->work_unpolled > 2e6) {
            simplex->work_unpolled = 0;
            if (!gospa_advance(simplex->call, 0))
                return 0;
        }
        if (--simplex->steps_left < 0 || !gospa_simplex_step(simplex, line))
            return 0;
    }
}

#endif /* GOSPA_METRIC_SIMPLEX_H */

/* ---- Bounds that hold whatever the simplex method did ----

They come from any masses and any duals, which are first made feasible. A sum of k rounded terms is
off by less than k DBL_EPSILON times the sum of their sizes, and each sum allows for that. */
#ifndef GOSPA_METRIC_CERTIFY_H
#define GOSPA_METRIC_CERTIFY_H

/* The roundings in a coefficient and in its product with a number, with some to spare. */
#define GOSPA_ROUNDINGS 8

/* start + the last list's dot product with `numbers`. Sets *error to a bound on its error. */
GOSPA_INLINE double gospa_checked_dot(const gospa_lines *lines, int length, const double *numbers,
                                      double start, double *error) {
    double sum = start, size = fabs(start);
    for (int k = 0; k < length; k++) {
        double term = lines->coefficient[k] * numbers[lines->index[k]];
        sum += term;
        size += fabs(term);
    }
    *error = size * (length + GOSPA_ROUNDINGS) * DBL_EPSILON;
    return sum;
}

/* The lower bound from the duals of the residuals and of the columns; it chooses the rows' own.
   `feasible` is workspace, with a number for each line. */
GOSPA_PRIVATE double gospa_certify_duals(const gospa_lines *lines, const double *dual,
                                         double *feasible) {
    const gospa_program *program = lines->program;
    double *row_dual = feasible + lines->first_excess, sum = program->offset, size = sum;
    for (int line = lines->masses; line < lines->first_excess; line++) {
        double slope = program->lambda / lines->scale[line] * (1 - 2 * DBL_EPSILON);
        feasible[line] = GOSPA_MAX(-slope, GOSPA_MIN(dual[line], slope));
    }
    for (int line = lines->first_excess; line < lines->count; line++)
        feasible[line] = GOSPA_MAX(dual[line], -program->penalty / 2);
    for (int i = 0, mass = 0; i < program->rows; i++) {
        double least = -program->penalty / 2;
        row_dual[i] = 0;
        for (int j = 0; j < program->columns; j++, mass++) {
            double error, reduced = gospa_checked_dot(lines, gospa_list_constraints(lines, mass),
                                                      feasible, program->cost[mass], &error);
            least = GOSPA_MAX(least, error - reduced);
        }
        row_dual[i] = least;
    }
    for (int line = lines->first_excess; line < lines->count; line++) {
        sum += feasible[line] * gospa_line_origin(lines, line);
        size += fabs(feasible[line] * gospa_line_origin(lines, line));
    }
    sum -= size * (program->rows + program->columns + GOSPA_ROUNDINGS) * DBL_EPSILON;
    return sum > 0 ? sum : 0;
}

/* Makes the masses exactly feasible. They are put on a grid so coarse that sums up to twice a class
   size are exact, and any that is nearly whole is made whole, so that a mapping loses nothing. */
GOSPA_PRIVATE void gospa_make_feasible(const gospa_lines *lines, double *mass) {
    double largest = 1;
    for (int line = lines->first_excess; line < lines->count; line++)
        while (largest < -gospa_line_origin(lines, line))
            largest *= 2;
    for (int k = 0; k < lines->masses; k++) {
        double whole, grid = largest * DBL_EPSILON;
        if (!(mass[k] > 1e-14)) {
            mass[k] = 0;
            continue;
        }
        whole = floor(mass[k] + 0.5);
        mass[k] = fabs(mass[k] - whole) < 1e-14 ? whole : floor(mass[k] / grid + 0.5) * grid;
    }
    for (int line = lines->first_excess; line < lines->count; line++) {
        int length = gospa_list_masses(lines, line);
        double room = -gospa_line_origin(lines, line);
        for (int k = 0; k < length; k++) {
            double *taken = &mass[lines->index[k]];
            *taken = GOSPA_MIN(*taken, room);
            room -= *taken;
        }
    }
}

/* The upper bound from masses, which it makes feasible. */
GOSPA_PRIVATE double gospa_certify_masses(const gospa_lines *lines, double *mass) {
    const gospa_program *program = lines->program;
    double sum = program->offset, terms = GOSPA_ROUNDINGS;
    gospa_make_feasible(lines, mass);
    for (int line = 0; line < lines->count; line++) {
        double error, cost;
        if (line < lines->masses) {
            cost = program->cost[line] * mass[line];
        } else {
            double value = gospa_checked_dot(lines, gospa_list_masses(lines, line), mass,
                                             gospa_line_origin(lines, line), &error);
            cost = line < lines->first_excess
                       ? program->lambda / lines->scale[line] * (fabs(value) + error)
                       : program->penalty / 2 * -value;
        }
        sum += cost;
        terms += cost != 0;
    }
    return sum * (1 + terms * DBL_EPSILON);
}

#endif /* GOSPA_METRIC_CERTIFY_H */

/* ---- The exact relaxed distance, and the tie rule, by the simplex method ---- */
#ifndef GOSPA_METRIC_EXACT_H
#define GOSPA_METRIC_EXACT_H

#define GOSPA_MOST_MASSES 16384 /* pairs of classes */
#define GOSPA_MOST_BASIS 4096   /* free masses; between molecules about a fifth are free */

/* These are relative to the size of the duals. */
#define GOSPA_FIRST_WIDENING 1e-10
#define GOSPA_ZERO_DUAL 1e-12
#define GOSPA_TIED_DUAL 1e-10 /* a dual this near to a slope has reached it */

typedef struct gospa_exact {
    gospa_simplex simplex;
    double *mass;  /* rows x columns: a_I b_J w_IJ at the upper bound */
    double *trial; /* workspace for the bounds */
    double unit;   /* the size of the duals in the last solve */
    int finished;  /* it reached the optimum */
} gospa_exact;

GOSPA_INLINE int gospa_exact_takes(int rows, int columns) {
    return rows * columns <= GOSPA_MOST_MASSES;
}

GOSPA_PRIVATE int gospa_exact_new(gospa_call *call, gospa_extent extent, gospa_exact *exact) {
    int rows = extent.rows, columns = extent.columns, terms = extent.terms;
    int capacity = GOSPA_MIN(rows * columns + 1, GOSPA_MOST_BASIS);
    if (!gospa_exact_takes(rows, columns))
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "the graphs have %d and %d distinct nodes, and the exact solver's limit "
                          "on the product is %d",
                          rows, columns, GOSPA_MOST_MASSES);
    exact->mass = GOSPA_SCRATCH(call, double, rows *columns);
    exact->trial = GOSPA_SCRATCH(call, double, gospa_line_count(rows, columns, terms));
    return gospa_simplex_new(call, rows, columns, terms, capacity, &exact->simplex);
}

/* Runs to an optimum of the true slopes. It starts again from its duals if the inverse wore out,
   and with less widening if that mattered. */
GOSPA_PRIVATE int gospa_optimise(gospa_simplex *simplex, double unit) {
    simplex->widening = GOSPA_FIRST_WIDENING * unit;
    for (int attempt = 0; attempt < 6; attempt++) {
        gospa_simplex_start(simplex);
        if (gospa_simplex_run(simplex)) {
            if (gospa_settle_duals(simplex) <= GOSPA_ZERO_DUAL * unit)
                return 1;
            simplex->widening = GOSPA_MAX(simplex->widening / 30, GOSPA_ZERO_DUAL * unit / 10);
        } else if (simplex->steps_left < 0 || simplex->basis.order == simplex->basis.capacity ||
                   gospa_failed(simplex->call)) {
            break;
        }
    }
    return 0;
}

GOSPA_PRIVATE void gospa_pose_program(gospa_simplex *simplex) {
    const gospa_lines *lines = &simplex->lines;
    const gospa_program *program = lines->program;
    for (int line = 0; line < lines->count; line++) {
        if (line < lines->masses) {
            simplex->cost[line] = program->cost[line];
            simplex->below[line] = -GOSPA_NO_SLOPE;
            simplex->above[line] = 0;
        } else if (line < lines->first_excess) {
            simplex->above[line] = program->lambda / lines->scale[line];
            simplex->below[line] = -simplex->above[line];
        } else {
            simplex->below[line] = -program->penalty / 2;
            simplex->above[line] = GOSPA_NO_SLOPE;
        }
    }
}

GOSPA_PRIVATE void gospa_take_duals(gospa_simplex *simplex, const gospa_point *start) {
    const gospa_lines *lines = &simplex->lines;
    const gospa_program *program = lines->program;
    double *excess = simplex->dual + lines->first_excess, half = program->penalty / 2;
    for (int line = lines->masses; line < lines->first_excess; line++)
        simplex->dual[line] = start ? start->z[line - lines->masses] / lines->scale[line] : 0;
    for (int i = 0; i < program->rows; i++)
        excess[i] = 0;
    for (int j = 0; j < program->columns; j++)
        excess[program->rows + j] =
            start ? start->v[j] - half : half * GOSPA_COMPARE(program->x->nodes, program->y->nodes);
    for (int line = lines->masses; line < lines->count; line++)
        if (!gospa_is_finite(simplex->dual[line]))
            simplex->dual[line] = 0;
}

/* Keeps the masses in `trial`, made feasible, if they lower the upper bound. */
GOSPA_PRIVATE void gospa_offer_masses(gospa_exact *exact, gospa_bounds *bounds) {
    const gospa_lines *lines = &exact->simplex.lines;
    double upper = gospa_certify_masses(lines, exact->trial);
    if (upper < bounds->upper) {
        bounds->upper = upper;
        memcpy(exact->mass, exact->trial, (size_t)lines->masses * sizeof(double));
    }
}

/* Narrows the bounds to what the simplex method's last point proves. Its masses are far from
   feasible until the end, so short of that the start's may be better. */
GOSPA_PRIVATE void gospa_certify(gospa_exact *exact, const gospa_point *start,
                                 gospa_bounds *bounds) {
    const gospa_simplex *simplex = &exact->simplex;
    const gospa_program *program = simplex->lines.program;
    double lower = gospa_certify_duals(&simplex->lines, simplex->dual, exact->trial);
    bounds->lower = GOSPA_MAX(bounds->lower, lower);
    memcpy(exact->trial, simplex->value, (size_t)simplex->lines.masses * sizeof(double));
    gospa_offer_masses(exact, bounds);
    if (exact->finished || !start)
        return;
    for (int i = 0, at = 0; i < program->rows; i++)
        for (int j = 0; j < program->columns; j++, at++)
            exact->trial[at] = start->w[at] * program->x->size[i] * program->y->size[j];
    gospa_offer_masses(exact, bounds);
}

/* Solves a program, from a dual point if `start` is not null. Returns 0 only if cancelled. */
GOSPA_PRIVATE int gospa_solve_exactly(gospa_exact *exact, const gospa_program *program,
                                      const gospa_point *start, gospa_bounds *bounds) {
    gospa_simplex *simplex = &exact->simplex;
    const gospa_lines *lines = &simplex->lines;
    gospa_lines_set(&simplex->lines, program);
    gospa_pose_program(simplex);
    simplex->steps_left = program->metric->effort * (1000 + 20.0 * lines->count);
    memset(exact->mass, 0, (size_t)lines->masses * sizeof(double));
    bounds->lower = 0;
    bounds->upper = gospa_certify_masses(lines, exact->mass);
    /* The tolerances follow the penalty at first, and the optimum if that proves far smaller. */
    for (exact->unit = program->penalty;; start = NULL) {
        double optimum;
        gospa_take_duals(simplex, start);
        exact->finished = gospa_optimise(simplex, exact->unit);
        gospa_certify(exact, start, bounds);
        optimum = bounds->upper - program->offset;
        if (!exact->finished || !(optimum > 0 && optimum < 1e-2 * exact->unit))
            return !gospa_failed(simplex->call);
        exact->unit = optimum;
    }
}

/* By complementary slackness, every optimum keeps a line off the side whose slope its dual has not
   reached. This closes those sides, and gives the open ones of the residuals `edge_slope` and those
   of the excesses `excess_slope`, for the next stage of the tie rule. */
GOSPA_PRIVATE void gospa_pose_face(gospa_simplex *simplex, double tied, double edge_slope,
                                   double excess_slope) {
    const gospa_lines *lines = &simplex->lines;
    for (int line = 0; line < lines->count; line++) {
        double slope = line < lines->masses         ? 0
                       : line < lines->first_excess ? edge_slope / lines->scale[line]
                                                    : excess_slope;
        double dual = simplex->dual[line], value = simplex->value[line];
        simplex->above[line] = dual >= simplex->above[line] - tied ? slope : GOSPA_NO_SLOPE;
        simplex->below[line] = dual <= simplex->below[line] + tied ? -slope : -GOSPA_NO_SLOPE;
        simplex->dual[line] = fabs(value) <= GOSPA_ZERO_VALUE ? 0 : value > 0 ? slope : -slope;
    }
    memset(simplex->cost, 0, (size_t)lines->masses * sizeof(double));
}

GOSPA_PRIVATE int gospa_optimise_face(gospa_simplex *simplex) {
    return gospa_settle_duals(simplex) <= GOSPA_ZERO_DUAL || gospa_optimise(simplex, 1);
}

/* After a solve that finished, moves the masses to the optimum with the most assigned and
   then the least edge cost. Returns 0, with the masses as they were, if it could not. */
GOSPA_PRIVATE int gospa_break_ties(gospa_exact *exact) {
    gospa_simplex *simplex = &exact->simplex;
    const gospa_lines *lines = &simplex->lines;
    double reach = lines->program->x->reach + lines->program->y->reach;
    gospa_pose_face(simplex, GOSPA_TIED_DUAL * exact->unit, 0, 1);
    if (!gospa_optimise_face(simplex))
        return 0;
    gospa_pose_face(simplex, GOSPA_TIED_DUAL, reach > 0 ? 1 / reach : 0, 0);
    if (!gospa_optimise_face(simplex))
        return 0;
    memcpy(exact->mass, simplex->value, (size_t)lines->masses * sizeof(double));
    gospa_make_feasible(lines, exact->mass);
    return 1;
}

#endif /* GOSPA_METRIC_EXACT_H */

/* ---- The cost of a mapping of whole nodes ----

Here every node has a class of its own. A "link" joins a node to a neighbour, whichever way their
edges run. An assigned node pays lambda for each unit of weight at it, and gets it back where a link
is mapped onto a link of the same sign:

    cost = offset + P/2 (n + m) + sum over pairs (i, j) of price_ij
           - sum over each two pairs (i, j), (k, l) of gain(link i-k, link j-l)

That form is for searching. A cost that is reported is summed without cancellation. */
#ifndef GOSPA_METRIC_OVERLAP_H
#define GOSPA_METRIC_OVERLAP_H

typedef struct gospa_link {
    int to;
    int back;         /* the same link, from its other end */
    double weight[2]; /* of the edge out along it, and of the edge in */
} gospa_link;

typedef struct gospa_links {
    int *start; /* node i has links start[i] ... start[i + 1] - 1, in rising order of `to` */
    gospa_link *link;
    double *loop;     /* each node's edge to itself, which is no link */
    double *strength; /* its absolute weights, summed over the terms */
    int most;         /* links at one node */
} gospa_links;

typedef struct gospa_overlap {
    const gospa_program *program;
    int rows, columns;
    gospa_links x, y;
    int *link_to; /* for each node of y: -1, or briefly a link that leads to it */
} gospa_overlap;

/* The most links, counted from both ends, in a graph of so many nodes within an extent. */
GOSPA_INLINE int gospa_most_links(gospa_extent extent, int nodes) {
    return GOSPA_MIN(extent.terms * extent.entries, nodes * nodes);
}

GOSPA_PRIVATE int gospa_links_new(gospa_call *call, int nodes, int count, gospa_links *links) {
    links->start = GOSPA_SCRATCH(call, int, nodes + 1);
    links->link = GOSPA_SCRATCH(call, gospa_link, count);
    links->loop = GOSPA_SCRATCH(call, double, nodes);
    links->strength = GOSPA_SCRATCH(call, double, nodes);
    return links->strength != NULL;
}

/* The link from one node to another, or -1. */
GOSPA_INLINE int gospa_find_link(const gospa_links *links, int from, int to) {
    int low = links->start[from], high = links->start[from + 1], end = high;
    while (low < high) {
        int middle = (low + high) / 2;
        if (links->link[middle].to < to)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && links->link[low].to == to ? low : -1;
}

/* Merges a node's edges out and in. */
GOSPA_PRIVATE void gospa_link_node(gospa_links *links, const gospa_shape *shape, int terms,
                                   int node) {
    const gospa_sparse *edges = shape->edges;
    int at[2] = {edges[0].start[node], edges[1].start[node]};
    links->start[node + 1] = links->start[node];
    links->loop[node] = links->strength[node] = 0;
    for (;;) {
        gospa_link link = {INT_MAX, 0, {0, 0}};
        for (int side = 0; side < 2; side++)
            if (at[side] < edges[side].start[node + 1])
                link.to = GOSPA_MIN(link.to, edges[side].column[at[side]]);
        if (link.to == INT_MAX)
            return;
        for (int side = 0; side < 2; side++)
            if (at[side] < edges[side].start[node + 1] && edges[side].column[at[side]] == link.to)
                link.weight[side] = edges[side].value[at[side]++];
        links->strength[node] += fabs(link.weight[0]) + (terms - 1) * fabs(link.weight[1]);
        if (link.to == node)
            links->loop[node] = link.weight[0];
        else
            links->link[links->start[node + 1]++] = link;
    }
}

GOSPA_PRIVATE int gospa_links_set(gospa_call *call, gospa_links *links, const gospa_shape *shape,
                                  int terms) {
    links->most = 0;
    for (int node = 0; node < shape->nodes; node++) {
        gospa_link_node(links, shape, terms, node);
        links->most = GOSPA_MAX(links->most, links->start[node + 1] - links->start[node]);
        for (int a = links->start[node]; a < links->start[node + 1] && links->link[a].to < node;
             a++) {
            links->link[a].back = gospa_find_link(links, links->link[a].to, node);
            links->link[links->link[a].back].back = a;
        }
        if (node % 64 == 63 && !gospa_advance(call, 0))
            return 0;
    }
    return 1;
}

/* Whether exchanging two nodes leaves every edge as it was. */
GOSPA_PRIVATE int gospa_can_exchange(const gospa_links *links, int i, int k) {
    if (links->loop[i] != links->loop[k] ||
        links->start[i + 1] - links->start[i] != links->start[k + 1] - links->start[k])
        return 0;
    for (int a = links->start[i]; a < links->start[i + 1]; a++) {
        const gospa_link *own = &links->link[a];
        int b = gospa_find_link(links, k, own->to == k ? i : own->to);
        if (b < 0 || links->link[b].weight[0] != own->weight[0] ||
            links->link[b].weight[1] != own->weight[1])
            return 0;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_overlap_new(gospa_call *call, gospa_extent extent, gospa_overlap *overlap) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns), links = gospa_most_links(extent, nodes);
    overlap->link_to = GOSPA_SCRATCH(call, int, nodes);
    return gospa_links_new(call, nodes, links, &overlap->x) &&
           gospa_links_new(call, nodes, links, &overlap->y);
}

GOSPA_PRIVATE int gospa_overlap_set(gospa_call *call, gospa_overlap *overlap,
                                    const gospa_program *program) {
    overlap->program = program;
    overlap->rows = program->rows;
    overlap->columns = program->columns;
    for (int j = 0; j < program->columns; j++)
        overlap->link_to[j] = -1;
    return gospa_links_set(call, &overlap->x, program->x, program->terms) &&
           gospa_links_set(call, &overlap->y, program->y, program->terms);
}

/* |a| + |b| - |a - b| */
GOSPA_INLINE double gospa_common_weight(double a, double b) {
    return (a > 0) == (b > 0) ? 2 * GOSPA_MIN(fabs(a), fabs(b)) : 0;
}

/* The gain of link a of x on link b of y, in units of lambda. */
GOSPA_INLINE double gospa_link_gain(const gospa_overlap *overlap, int a, int b) {
    const double *in_x = overlap->x.link[a].weight, *in_y = overlap->y.link[b].weight;
    double gain = 2 * gospa_common_weight(in_x[0], in_y[0]);
    return overlap->program->terms == 1 ? gain : gain + 2 * gospa_common_weight(in_x[1], in_y[1]);
}

/* What a pair pays for its edges before any gain, in units of lambda. */
GOSPA_INLINE double gospa_pair_strength(const gospa_overlap *overlap, int i, int j) {
    return overlap->x.strength[i] + overlap->y.strength[j] -
           overlap->program->terms * gospa_common_weight(overlap->x.loop[i], overlap->y.loop[j]);
}

/* The weight by which the edges at pair (i, j) differ under a mapping, summed over the terms. */
GOSPA_PRIVATE double gospa_pair_mismatch(const gospa_overlap *overlap, const int *column_of, int i,
                                         int j) {
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    int terms = overlap->program->terms, *link_to = overlap->link_to;
    double sum = terms * fabs(x->loop[i] - y->loop[j]);
    for (int b = y->start[j]; b < y->start[j + 1]; b++)
        link_to[y->link[b].to] = b;
    for (int a = x->start[i]; a < x->start[i + 1]; a++) {
        int l = column_of[x->link[a].to], b = l < 0 ? -1 : link_to[l];
        for (int term = 0; term < terms; term++)
            sum += fabs(x->link[a].weight[term] - (b < 0 ? 0 : y->link[b].weight[term]));
        if (b >= 0)
            link_to[l] = -1;
    }
    for (int b = y->start[j]; b < y->start[j + 1]; b++) {
        for (int term = 0; term < terms && link_to[y->link[b].to] >= 0; term++)
            sum += fabs(y->link[b].weight[term]);
        link_to[y->link[b].to] = -1;
    }
    return sum;
}

/* What the tie rule looks at. The costs are without the program's offset. */
typedef struct gospa_score {
    double cost;
    int unassigned;
    double edge;
} gospa_score;

GOSPA_PRIVATE gospa_score gospa_score_mapping(const gospa_overlap *overlap, const int *column_of) {
    const gospa_program *program = overlap->program;
    gospa_score score = {0, overlap->rows + overlap->columns, 0};
    for (int i = 0; i < overlap->rows; i++)
        if (column_of[i] >= 0) {
            score.cost += program->cost[i * overlap->columns + column_of[i]];
            score.edge += gospa_pair_mismatch(overlap, column_of, i, column_of[i]);
            score.unassigned -= 2;
        }
    score.edge *= program->lambda;
    score.cost += program->penalty / 2 * score.unassigned + score.edge;
    return score;
}

/* A bound on the relative error of a score. */
GOSPA_INLINE double gospa_mapping_rounding(const gospa_overlap *overlap) {
    return (overlap->rows + 2 * (overlap->x.most + overlap->y.most) + 8) * DBL_EPSILON;
}

#endif /* GOSPA_METRIC_OVERLAP_H */

/* ---- A good mapping, quickly: round W, then improve it by tabu search ---- */
#ifndef GOSPA_METRIC_MAPPING_H
#define GOSPA_METRIC_MAPPING_H

#define GOSPA_ROUNDS_OF_MAPPING 24
#define GOSPA_PATIENCE 20      /* moves that find nothing better, before the next round */
#define GOSPA_MAPPING_WORK 2e7 /* pairs looked at, after which large graphs get no more rounds */

typedef struct gospa_mapper {
    gospa_call *call;
    gospa_overlap overlap;
    gospa_hungarian matching; /* its column_of and row_of are the current mapping */
    int *favourite;           /* each row's column, while a mapping grows */
    double *appeal;           /* of that */
    double *margin;           /* what each pair would add to the cost, beside the other pairs */
    int *barred_until;        /* the move before which a pair that was undone may not return */
    int *best;                /* the column of each row, in the best mapping so far */
    gospa_score score;        /* of that */
    double noise;             /* the rounding error of a margin, generously */
    double work;
    uint64_t random;
} gospa_mapper;

/* Row i takes column j, or none if that is -1. If `trades` is set, the row that had j takes the
   column that i had. */
typedef struct gospa_move {
    int i, j, trades;
    double change;
} gospa_move;

GOSPA_PRIVATE int gospa_mapper_new(gospa_call *call, gospa_extent extent, gospa_mapper *mapper) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns), pairs = extent.rows * extent.columns;
    mapper->call = call;
    mapper->margin = GOSPA_SCRATCH(call, double, pairs);
    mapper->barred_until = GOSPA_SCRATCH(call, int, pairs);
    mapper->favourite = GOSPA_SCRATCH(call, int, nodes);
    mapper->appeal = GOSPA_SCRATCH(call, double, nodes);
    mapper->best = GOSPA_SCRATCH(call, int, nodes);
    return gospa_overlap_new(call, extent, &mapper->overlap) &&
           gospa_hungarian_new(call, nodes, &mapper->matching);
}

/* Starts on a program whose nodes each have a class, with the empty mapping as the best. */
GOSPA_PRIVATE int gospa_mapper_set(gospa_mapper *mapper, const gospa_program *program) {
    for (int i = 0; i < program->rows; i++)
        mapper->best[i] = -1;
    mapper->score.unassigned = program->rows + program->columns;
    mapper->score.cost = program->penalty / 2 * mapper->score.unassigned;
    mapper->score.edge = 0;
    mapper->noise = 1e-13 * (program->penalty + program->slope);
    mapper->work = 0;
    mapper->random = 0;
    return gospa_overlap_set(mapper->call, &mapper->overlap, program);
}

/* Keeps a mapping, and returns 1, if it is the best so far under the tie rule. */
GOSPA_PRIVATE int gospa_offer_mapping(gospa_mapper *mapper, const int *column_of) {
    gospa_score score = gospa_score_mapping(&mapper->overlap, column_of), best = mapper->score;
    double tied = best.cost * gospa_mapping_rounding(&mapper->overlap);
    int better = fabs(score.cost - best.cost) > tied   ? score.cost < best.cost
                 : score.unassigned != best.unassigned ? score.unassigned < best.unassigned
                                                       : score.edge < best.edge - tied;
    if (better) {
        mapper->score = score;
        memcpy(mapper->best, column_of, (size_t)mapper->overlap.rows * sizeof(int));
    }
    return better;
}

/* Puts a pair into the mapping if `sign` is 1, and takes it out if that is -1. */
GOSPA_PRIVATE void gospa_toggle_pair(gospa_mapper *mapper, int i, int j, int sign) {
    const gospa_overlap *overlap = &mapper->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    double lambda = sign * overlap->program->lambda;
    mapper->matching.column_of[i] = sign > 0 ? j : -1;
    mapper->matching.row_of[j] = sign > 0 ? i : -1;
    for (int a = x->start[i]; a < x->start[i + 1]; a++)
        for (int b = y->start[j]; b < y->start[j + 1]; b++)
            mapper->margin[x->link[a].to * overlap->columns + y->link[b].to] -=
                lambda * gospa_link_gain(overlap, a, b);
    mapper->work += (double)(x->start[i + 1] - x->start[i]) * (y->start[j + 1] - y->start[j]);
}

/* Makes a mapping, which may be the matching's own, the current one. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_take_mapping(gospa_mapper *mapper, const int *column_of) {
    const gospa_overlap *overlap = &mapper->overlap;
    const gospa_program *program = overlap->program;
    for (int i = 0, pair = 0; i < overlap->rows; i++) {
        for (int j = 0; j < overlap->columns; j++, pair++) {
            mapper->margin[pair] = program->cost[pair] - program->penalty +
                                   program->lambda * gospa_pair_strength(overlap, i, j);
            mapper->barred_until[pair] = 0;
        }
        if (!gospa_after_row(mapper->call, overlap->columns))
            return 0;
    }
    for (int j = 0; j < overlap->columns; j++)
        mapper->matching.row_of[j] = -1;
    for (int i = 0; i < overlap->rows; i++) {
        if ((mapper->matching.column_of[i] = column_of[i]) >= 0)
            gospa_toggle_pair(mapper, i, column_of[i], 1);
        if (!gospa_after_row(mapper->call, overlap->columns))
            return 0;
    }
    return 1;
}

/* The change of cost if row i takes column j from row k, which takes i's own column l if that pays.
   Where i-k and j-l are links, the margins of the two old pairs both count the gain between them,
   and those of the new pairs do not count theirs. */
GOSPA_INLINE gospa_move gospa_rate_trade(const gospa_mapper *mapper, int i, int j, int k, int l) {
    const gospa_overlap *overlap = &mapper->overlap;
    const double *own = mapper->margin + (ptrdiff_t)i * overlap->columns;
    const double *other = mapper->margin + (ptrdiff_t)k * overlap->columns;
    int a = gospa_find_link(&overlap->x, i, k), b = a < 0 ? -1 : gospa_find_link(&overlap->y, j, l);
    gospa_move move = {i, j, 0, own[j] - own[l] - other[j]};
    double second = other[l];
    if (b >= 0) {
        double lambda = overlap->program->lambda;
        move.change -= lambda * gospa_link_gain(overlap, a, overlap->y.link[b].back);
        second -= lambda * gospa_link_gain(overlap, a, b);
    }
    move.trades = second <= mapper->noise;
    move.change += move.trades ? second : 0;
    return move;
}

/* Replaces `best` by any better move of row i that is not barred at move number `now`. */
GOSPA_PRIVATE void gospa_find_move(gospa_mapper *mapper, int i, int now, gospa_move *best) {
    const gospa_overlap *overlap = &mapper->overlap;
    int columns = overlap->columns, l = mapper->matching.column_of[i];
    const double *own = mapper->margin + (ptrdiff_t)i * columns;
    const int *barred_until = mapper->barred_until + (ptrdiff_t)i * columns;
    double undone = l < 0 ? 0 : own[l];
    gospa_move drop = {i, -1, 0, -undone};
    if (l >= 0 && drop.change < GOSPA_MIN(best->change, -mapper->noise))
        *best = drop;
    for (int j = 0; j < columns; j++) {
        int k = mapper->matching.row_of[j];
        gospa_move move = {i, j, 0, own[j] - undone};
        if (j == l || barred_until[j] > now)
            continue;
        if (k >= 0 && l >= 0)
            move = gospa_rate_trade(mapper, i, j, k, l);
        else if (k >= 0)
            move.change -= mapper->margin[k * columns + j];
        if (move.change < best->change &&
            !(move.trades && mapper->barred_until[k * columns + l] > now))
            *best = move;
    }
    mapper->work += columns;
}

/* Makes a move, and bars the pairs that it undoes until move number `until`. */
GOSPA_PRIVATE void gospa_make_move(gospa_mapper *mapper, gospa_move move, int until) {
    int columns = mapper->overlap.columns, l = mapper->matching.column_of[move.i];
    int k = move.j < 0 ? -1 : mapper->matching.row_of[move.j];
    if (l >= 0) {
        gospa_toggle_pair(mapper, move.i, l, -1);
        mapper->barred_until[move.i * columns + l] = until;
    }
    if (k >= 0) {
        gospa_toggle_pair(mapper, k, move.j, -1);
        mapper->barred_until[k * columns + move.j] = until;
    }
    if (move.j >= 0)
        gospa_toggle_pair(mapper, move.i, move.j, 1);
    if (move.trades)
        gospa_toggle_pair(mapper, k, l, 1);
}

/* Sweeps the rows until no move of one lowers the cost. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_sweep_mapping(gospa_mapper *mapper) {
    int rows = mapper->overlap.rows;
    for (int step = 0, idle = 0; idle < rows && step < 50 * rows; step++, idle++) {
        gospa_move move = {-1, -1, 0, -mapper->noise};
        gospa_find_move(mapper, step % rows, 0, &move);
        if (move.i >= 0) {
            gospa_make_move(mapper, move, 0);
            idle = -1;
        }
        if (!gospa_after_row(mapper->call, mapper->overlap.columns))
            return 0;
    }
    return 1;
}

/* Takes the best move that is not barred, uphill if need be, until that has long found nothing
   better. Offers the best that it passes. */
GOSPA_PRIVATE int gospa_wander(gospa_mapper *mapper) {
    int rows = mapper->overlap.rows;
    double above_least = 0;
    gospa_offer_mapping(mapper, mapper->matching.column_of);
    for (int now = 0, idle = 0; idle < GOSPA_PATIENCE && mapper->work < GOSPA_MAPPING_WORK; now++) {
        gospa_move move = {-1, -1, 0, DBL_MAX};
        int first = (int)gospa_random_below(&mapper->random, (size_t)rows);
        for (int i = 0; i < rows; i++)
            gospa_find_move(mapper, (first + i) % rows, now, &move);
        if (move.i < 0)
            break;
        gospa_make_move(mapper, move, now + 4 + (int)gospa_random_below(&mapper->random, 12));
        above_least += move.change;
        idle = above_least < -mapper->noise ? 0 : idle + 1;
        if (above_least <= mapper->noise) {
            above_least = 0;
            gospa_offer_mapping(mapper, mapper->matching.column_of);
        }
        if (!gospa_after_row(mapper->call, mapper->overlap.columns))
            return 0;
    }
    return 1;
}

/* Finds the free column that appeals most to a row: by its w, by chance, and by its margin but for
   the weight that it may yet win back. */
GOSPA_PRIVATE void gospa_find_favourite(gospa_mapper *mapper, const double *w, int i) {
    const gospa_overlap *overlap = &mapper->overlap;
    mapper->favourite[i] = -1;
    mapper->appeal[i] = 0;
    for (int j = 0, pair = i * overlap->columns; j < overlap->columns; j++, pair++) {
        double weight, appeal;
        if (mapper->matching.row_of[j] >= 0)
            continue;
        weight = gospa_pair_strength(overlap, i, j);
        appeal = weight * (1 + 0.5 * (w[pair] + gospa_random_unit(&mapper->random)));
        appeal = overlap->program->lambda * appeal - mapper->margin[pair];
        if (appeal > mapper->appeal[i]) {
            mapper->favourite[i] = j;
            mapper->appeal[i] = appeal;
        }
    }
    mapper->work += overlap->columns;
}

/* Grows a mapping pair by pair. W is often an average of mappings, such as a ring's two directions,
   and the gains from the pairs already taken keep to one of them. */
GOSPA_PRIVATE int gospa_grow_mapping(gospa_mapper *mapper, const double *w) {
    const gospa_links *x = &mapper->overlap.x;
    int rows = mapper->overlap.rows, *column_of = mapper->matching.column_of, last = -1;
    for (int i = 0; i < rows; i++)
        column_of[i] = -1;
    if (!gospa_take_mapping(mapper, column_of))
        return 0;
    for (;;) {
        int next = -1;
        for (int i = 0; i < rows; i++) {
            if (column_of[i] >= 0)
                continue;
            if (last < 0 || mapper->favourite[i] == column_of[last] ||
                gospa_find_link(x, last, i) >= 0)
                gospa_find_favourite(mapper, w, i);
            if (mapper->favourite[i] >= 0 && (next < 0 || mapper->appeal[i] > mapper->appeal[next]))
                next = i;
        }
        if ((last = next) < 0)
            return 1;
        gospa_toggle_pair(mapper, last, mapper->favourite[last], 1);
        if (!gospa_after_row(mapper->call, mapper->overlap.columns))
            return 0;
    }
}

/* Takes the mapping with the most of W, whose entries are each scaled at random by up to `blur`. */
GOSPA_PRIVATE int gospa_project_mapping(gospa_mapper *mapper, const double *w, double blur) {
    int rows = mapper->overlap.rows, columns = mapper->overlap.columns;
    for (int i = 0; i < rows && gospa_after_row(mapper->call, columns); i++)
        for (int pair = i * columns; pair < (i + 1) * columns; pair++)
            mapper->margin[pair] = -w[pair] * (1 + blur * gospa_random_unit(&mapper->random));
    gospa_hungarian_set(&mapper->matching, rows, columns, mapper->margin, columns, 0);
    mapper->work += 4.0 * rows * columns;
    return gospa_match_rows(mapper->call, &mapper->matching) &&
           gospa_take_mapping(mapper, mapper->matching.column_of);
}

/* Improves the best mapping from a W with a number for each pair of nodes. Both ways of rounding
   are tried at least once. Returns 0 if cancelled. */
GOSPA_PRIVATE int gospa_round_mapping(gospa_mapper *mapper, const double *w) {
    mapper->work = 0;
    for (int round = 0; round < GOSPA_ROUNDS_OF_MAPPING; round++) {
        int rounded =
            round % 4 ? gospa_grow_mapping(mapper, w) : gospa_project_mapping(mapper, w, round);
        if (!rounded || !gospa_sweep_mapping(mapper) || !gospa_wander(mapper) ||
            !gospa_advance(mapper->call, 0))
            return 0;
        if (mapper->score.cost == 0 || (round > 0 && mapper->work > GOSPA_MAPPING_WORK))
            break;
    }
    return 1;
}

#endif /* GOSPA_METRIC_MAPPING_H */

/* ---- A lower bound on the cost of mappings, by Lagrangian relaxation ----

The relaxed program is a weak bound on mappings; this one is nearly tight. The gain of a link on a
link is shared between the two pairs at its ends. Each pair then takes the best matching of its own
links, whatever its neighbours do, and the best matching of pairs at those prices is a lower bound,
for any shares. A subgradient step moves a share away from an end that claims it alone. */
#ifndef GOSPA_METRIC_SHARING_H
#define GOSPA_METRIC_SHARING_H

enum {
    GOSPA_OPEN,
    GOSPA_FORBIDDEN,
    GOSPA_FORCED
};

typedef struct gospa_sharing {
    const gospa_overlap *overlap;
    double penalty, lambda; /* in place of the program's */
    gospa_hungarian pairs;  /* of open pairs, at their prices */
    gospa_hungarian local;  /* of the links at one pair */
    double *local_cost;     /* for that */
    double *share;          /* of link a on link b, for the pair that they leave */

    /* For each pair: */
    unsigned char *state;
    double *base;         /* its price before any gain */
    double *price;        /* 1 unless it is open */
    unsigned char *stale; /* its price is out of date */
    double *disputes;     /* the sum of the shares that it has claimed alone */

    int *trail, trail_length; /* the pairs that are not open, oldest first */
    int *mapping;             /* the forced pairs and the matched ones */
    int *claim;         /* for each link of x, the link of y that its pair claims alone, or -1 */
    double forced_cost; /* P/2 (n + m) and the prices of the forced pairs */
    double work;        /* in entries looked at */
} gospa_sharing;

GOSPA_PRIVATE int gospa_sharing_new(gospa_call *call, gospa_extent extent, gospa_sharing *sharing) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns), pairs = extent.rows * extent.columns;
    int link_pairs =
        gospa_most_links(extent, extent.rows) * gospa_most_links(extent, extent.columns);
    sharing->share = GOSPA_SCRATCH(call, double, link_pairs);
    sharing->local_cost = GOSPA_SCRATCH(call, double, pairs);
    sharing->state = GOSPA_SCRATCH(call, unsigned char, pairs);
    sharing->base = GOSPA_SCRATCH(call, double, pairs);
    sharing->price = GOSPA_SCRATCH(call, double, pairs);
    sharing->stale = GOSPA_SCRATCH(call, unsigned char, pairs);
    sharing->disputes = GOSPA_SCRATCH(call, double, pairs);
    sharing->trail = GOSPA_SCRATCH(call, int, pairs);
    sharing->mapping = GOSPA_SCRATCH(call, int, nodes);
    sharing->claim = GOSPA_SCRATCH(call, int, gospa_most_links(extent, nodes));
    return gospa_hungarian_new(call, nodes, &sharing->pairs) &&
           gospa_hungarian_new(call, nodes, &sharing->local);
}

GOSPA_INLINE double *gospa_share_of(const gospa_sharing *sharing, int a, int b) {
    const gospa_overlap *overlap = sharing->overlap;
    return sharing->share + (ptrdiff_t)a * overlap->y.start[overlap->columns] + b;
}

/* The most that an open pair can gain by its links, and in local.column_of how. It gets the whole
   gain on a forced neighbour. */
GOSPA_PRIVATE double gospa_match_links(gospa_sharing *sharing, int i, int j) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    gospa_hungarian *local = &sharing->local;
    int a = x->start[i], b = y->start[j], clash = 0;
    int rows = x->start[i + 1] - a, columns = y->start[j + 1] - b;
    double *cost = sharing->local_cost, sum = 0;
    gospa_hungarian_set(local, rows, columns, cost, columns, 0);
    for (int row = 0; row < rows; row++, cost += columns) {
        const unsigned char *state =
            sharing->state + (ptrdiff_t)x->link[a + row].to * overlap->columns;
        const double *share = gospa_share_of(sharing, a + row, b);
        double least = 0;
        int best = -1;
        for (int column = 0; column < columns; column++) {
            int neighbour = state[y->link[b + column].to];
            cost[column] = neighbour == GOSPA_OPEN ? -share[column] : 0;
            if (neighbour == GOSPA_FORCED)
                cost[column] = -sharing->lambda * gospa_link_gain(overlap, a + row, b + column);
            best = cost[column] < least ? column : best;
            least = GOSPA_MIN(cost[column], least);
        }
        local->u[row] = least;
        sum += least;
        if (best >= 0 && local->row_of[best] >= 0)
            clash = 1;
        else if (best >= 0)
            local->row_of[local->column_of[row] = best] = row;
    }
    sharing->work += 8 + rows * columns;
    if (!clash)
        return -sum;
    for (int row = 0; row < rows; row++)
        if (local->column_of[row] < 0 && local->u[row] < 0) {
            gospa_match_row(local, row);
            sharing->work += 4 * columns;
        }
    sum = 0;
    for (int row = 0; row < rows; row++)
        if (local->column_of[row] >= 0)
            sum += sharing->local_cost[row * columns + local->column_of[row]];
    return -sum;
}

/* Changes the state of a pair, on which the prices of its neighbours depend. */
GOSPA_PRIVATE void gospa_set_pair(gospa_sharing *sharing, int pair, int state) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    int i = pair / overlap->columns, j = pair % overlap->columns;
    sharing->state[pair] = (unsigned char)state;
    sharing->stale[pair] = 1;
    sharing->price[pair] = 1;
    for (int a = x->start[i]; a < x->start[i + 1]; a++)
        for (int b = y->start[j]; b < y->start[j + 1]; b++)
            sharing->stale[x->link[a].to * overlap->columns + y->link[b].to] = 1;
    sharing->work += (x->start[i + 1] - x->start[i]) * (y->start[j + 1] - y->start[j]);
    if (state != GOSPA_OPEN)
        sharing->trail[sharing->trail_length++] = pair;
}

/* Sets `mapping` to the forced pairs, and `forced_cost`. */
GOSPA_PRIVATE void gospa_price_forced(gospa_sharing *sharing) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x;
    sharing->forced_cost = sharing->penalty / 2 * (overlap->rows + overlap->columns);
    for (int i = 0; i < overlap->rows; i++)
        sharing->mapping[i] = -1;
    for (int k = 0; k < sharing->trail_length; k++) {
        int pair = sharing->trail[k], i, j;
        if (sharing->state[pair] != GOSPA_FORCED)
            continue;
        i = pair / overlap->columns;
        j = sharing->mapping[i] = pair % overlap->columns;
        sharing->forced_cost += sharing->base[pair];
        for (int a = x->start[i]; a < x->start[i + 1]; a++) {
            int l = sharing->mapping[x->link[a].to];
            int b = l < 0 ? -1 : gospa_find_link(&overlap->y, j, l);
            if (b >= 0)
                sharing->forced_cost -= sharing->lambda * gospa_link_gain(overlap, a, b);
        }
    }
}

GOSPA_INLINE int gospa_is_forced_row(const gospa_sharing *sharing, int i) {
    int j = sharing->mapping[i];
    return j >= 0 && sharing->state[i * sharing->pairs.columns + j] == GOSPA_FORCED;
}

/* Brings the prices of a row's open pairs up to date. */
GOSPA_INLINE void gospa_price_row(gospa_sharing *sharing, int i) {
    int columns = sharing->pairs.columns;
    for (int j = 0, pair = i * columns; j < columns; j++, pair++)
        if (sharing->stale[pair] && sharing->state[pair] == GOSPA_OPEN) {
            sharing->price[pair] = sharing->base[pair] - gospa_match_links(sharing, i, j);
            sharing->stale[pair] = 0;
        }
}

/* The bound for the present prices. Completes `mapping` by the matching that gives it. */
GOSPA_PRIVATE double gospa_relax_pairs(gospa_sharing *sharing) {
    gospa_hungarian *pairs = &sharing->pairs;
    int rows = pairs->rows, columns = pairs->columns;
    double bound = sharing->forced_cost;
    gospa_hungarian_set(pairs, rows, columns, sharing->price, columns, 0);
    for (int i = 0; i < rows; i++)
        if (!gospa_is_forced_row(sharing, i))
            gospa_match_row(pairs, i);
    for (int i = 0; i < rows; i++)
        if (!gospa_is_forced_row(sharing, i) && (sharing->mapping[i] = pairs->column_of[i]) >= 0)
            bound += sharing->price[i * columns + pairs->column_of[i]];
    sharing->work += 3 * rows * columns;
    return bound;
}

/* Forbids the open pairs that would raise the bound by more than `room`. */
GOSPA_PRIVATE void gospa_forbid_dear_pairs(gospa_sharing *sharing, double room) {
    const gospa_hungarian *pairs = &sharing->pairs;
    for (int i = 0, pair = 0; i < pairs->rows; i++)
        for (int j = 0; j < pairs->columns; j++, pair++)
            if (sharing->state[pair] == GOSPA_OPEN &&
                sharing->price[pair] - pairs->u[i] - pairs->v[j] > room)
                gospa_set_pair(sharing, pair, GOSPA_FORBIDDEN);
}

/* Finds the claims of the matched pairs, and keeps those that the other end does not return.
   Returns how many there are. */
GOSPA_PRIVATE int gospa_find_disputes(gospa_sharing *sharing) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    int *claim = sharing->claim, count = 0;
    for (int i = 0; i < overlap->rows; i++) {
        int j = sharing->pairs.column_of[i];
        if (j >= 0)
            gospa_match_links(sharing, i, j);
        for (int a = x->start[i]; a < x->start[i + 1]; a++) {
            int column = j < 0 ? -1 : sharing->local.column_of[a - x->start[i]];
            int k = x->link[a].to, back = x->link[a].back;
            claim[a] = column < 0 || gospa_is_forced_row(sharing, k) ? -1 : y->start[j] + column;
            if (claim[a] >= 0 && k < i && claim[back] == y->link[claim[a]].back) {
                claim[a] = claim[back] = -1;
                count--;
            }
            count += claim[a] >= 0;
        }
    }
    return count;
}

/* Moves `step` of each disputed share to the other end. */
GOSPA_PRIVATE void gospa_move_shares(gospa_sharing *sharing, double step) {
    const gospa_overlap *overlap = sharing->overlap;
    const gospa_links *x = &overlap->x, *y = &overlap->y;
    for (int i = 0; i < overlap->rows; i++)
        for (int a = x->start[i]; a < x->start[i + 1]; a++) {
            int b = sharing->claim[a], pair = i * overlap->columns + sharing->mapping[i];
            double *own;
            if (b < 0)
                continue;
            own = gospa_share_of(sharing, a, b);
            sharing->disputes[pair] += *own;
            *own = GOSPA_MAX(*own - step, 0);
            *gospa_share_of(sharing, x->link[a].back, y->link[b].back) =
                sharing->lambda * gospa_link_gain(overlap, a, b) - *own;
            sharing->stale[pair] = 1;
            sharing->stale[x->link[a].to * overlap->columns + y->link[b].to] = 1;
        }
}

/* Opens every pair, with equal shares. No node cost counts for more than `dearest`. */
GOSPA_PRIVATE void gospa_sharing_set(gospa_sharing *sharing, const gospa_overlap *overlap,
                                     double penalty, double lambda, double dearest) {
    int rows = overlap->rows, columns = overlap->columns;
    sharing->overlap = overlap;
    sharing->penalty = penalty;
    sharing->lambda = lambda;
    sharing->trail_length = 0;
    gospa_hungarian_set(&sharing->pairs, rows, columns, sharing->price, columns, 0);
    for (int i = 0, pair = 0; i < rows; i++)
        for (int j = 0; j < columns; j++, pair++) {
            sharing->base[pair] = GOSPA_MIN(overlap->program->cost[pair], dearest) - penalty +
                                  lambda * gospa_pair_strength(overlap, i, j);
            sharing->state[pair] = GOSPA_OPEN;
            sharing->stale[pair] = 1;
        }
    for (int a = 0; a < overlap->x.start[rows]; a++)
        for (int b = 0; b < overlap->y.start[columns]; b++)
            *gospa_share_of(sharing, a, b) = lambda * gospa_link_gain(overlap, a, b) / 2;
}

#endif /* GOSPA_METRIC_SHARING_H */

/* ---- The integer distance, by branch and bound ----

The search is depth first. It forces a pair and then forbids it, with every pair that differs from
it only by nodes that are alike, such as the hydrogens on one atom. It also forbids every pair whose
reduced cost rules it out. The shares of the bound are carried along, never restored. */
#ifndef GOSPA_METRIC_INTEGER_H
#define GOSPA_METRIC_INTEGER_H

#define GOSPA_MOST_INTEGER_NODES 256
#define GOSPA_MOST_INTEGER_EDGES 1000000 /* the product of the two counts */
#define GOSPA_INTEGER_WORK 4e8           /* at effort 1 */
#define GOSPA_TILT 1e-3                  /* of the penalty or of lambda, towards the tie rule */

/* What a search looks for: the least cost, and then the two stages of the tie rule. */
typedef enum gospa_quarry {
    GOSPA_LEAST_COST,
    GOSPA_MOST_ASSIGNED,
    GOSPA_LEAST_EDGE
} gospa_quarry;

/* A forced pair, whose other branch is still to be searched. */
typedef struct gospa_branch {
    int pair;
    int trail_length; /* before it was forced */
    double bound;     /* on both branches */
} gospa_branch;

typedef struct gospa_integer {
    gospa_mapper mapper; /* holds the best mapping */
    gospa_sharing sharing;
    gospa_branch *branches;
    int depth;
    int *kin; /* for each row and then each column, the first that is alike in edges and costs */
    gospa_quarry quarry;
    double error;  /* the most that rounding moves a bound */
    double grain;  /* edge costs are multiples of this; 0 unless the labels are plain */
    double target; /* the best mapping's cost, tilted like the bound */
    double cutoff; /* a branch with a bound above this has nothing better */
    double work_left;
    int finished; /* the last solve searched every branch */
} gospa_integer;

/* The extent is that of shapes whose nodes each have a class. */
GOSPA_PRIVATE int gospa_integer_new(gospa_call *call, gospa_extent extent, gospa_integer *integer) {
    int nodes = GOSPA_MAX(extent.rows, extent.columns);
    int row_edges = gospa_most_links(extent, extent.rows) / 2;
    int column_edges = gospa_most_links(extent, extent.columns) / 2;
    if (nodes > GOSPA_MOST_INTEGER_NODES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "a graph has %d nodes, and the integer solver's limit is %d", nodes,
                          GOSPA_MOST_INTEGER_NODES);
    if (row_edges * column_edges > GOSPA_MOST_INTEGER_EDGES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "the graphs have up to %d and %d edges, and the integer solver's limit "
                          "on the product is %d",
                          row_edges, column_edges, GOSPA_MOST_INTEGER_EDGES);
    integer->branches = GOSPA_SCRATCH(call, gospa_branch, nodes);
    integer->kin = GOSPA_SCRATCH(call, int, 2 * nodes);
    return gospa_mapper_new(call, extent, &integer->mapper) &&
           gospa_sharing_new(call, extent, &integer->sharing);
}

/* The greatest common divisor of `divisor` and a graph's weights; fmod is exact. */
GOSPA_PRIVATE double gospa_weight_divisor(const gospa_shape *shape, double divisor) {
    const gospa_sparse *edges = &shape->edges[0];
    for (int at = 0; at < edges->start[shape->classes]; at++)
        for (double rest = fabs(edges->value[at]); rest > 0;) {
            double next = fmod(divisor, rest);
            divisor = rest;
            rest = next;
        }
    return divisor;
}

/* Sets `kin` for one graph. Node i's costs start at i * stride, and are `step` apart. */
GOSPA_PRIVATE void gospa_find_kin(const gospa_program *program, const gospa_links *links,
                                  int of_rows, int *kin) {
    int nodes = of_rows ? program->rows : program->columns;
    int others = of_rows ? program->columns : program->rows;
    int step = of_rows ? 1 : program->columns, stride = of_rows ? program->columns : 1;
    for (int i = 0; i < nodes; i++) {
        kin[i] = i;
        for (int k = 0; k < i && kin[i] == i; k++) {
            int alike = kin[k] == k && gospa_can_exchange(links, i, k);
            for (int l = 0; alike && l < others; l++)
                alike =
                    program->cost[i * stride + l * step] == program->cost[k * stride + l * step];
            kin[i] = alike ? k : i;
        }
    }
}

/* No mapping's cost lies between the result and `cost`. Between plain labels a cost is so many
   penalties plus so many grains, which leaves gaps that a bound need not close. */
GOSPA_PRIVATE double gospa_cost_below(const gospa_integer *integer, double cost) {
    const gospa_program *program = integer->mapper.overlap.program;
    double below = cost - 2 * integer->error, next = -integer->grain;
    int nodes = program->rows + program->columns;
    if (integer->grain < 1e3 * integer->error)
        return below;
    for (int halves = nodes - 2 * (int)gospa_shared_labels(program->x, program->y);
         halves <= nodes && program->penalty / 2 * halves < below; halves += 2) {
        double penalties = program->penalty / 2 * halves;
        double grains = floor((below - penalties) / integer->grain);
        next = GOSPA_MAX(next, penalties + grains * integer->grain);
    }
    return GOSPA_MIN(next + 2 * integer->error, below);
}

/* Under a tilt, a mapping that ties with the best and beats it by the rule is cheaper by a known
   margin: it assigns one more pair or, between plain labels, trades edge cost for a penalty. */
GOSPA_PRIVATE void gospa_set_cutoff(gospa_integer *integer) {
    double penalty = integer->mapper.overlap.program->penalty;
    gospa_score best = integer->mapper.score;
    integer->target = best.cost;
    if (integer->quarry == GOSPA_LEAST_COST) {
        integer->cutoff = gospa_cost_below(integer, best.cost);
        return;
    }
    integer->target += GOSPA_TILT * penalty / 2 * best.unassigned;
    if (integer->quarry == GOSPA_LEAST_EDGE)
        integer->target += GOSPA_TILT * best.edge;
    integer->cutoff = integer->target - 2 * integer->error;
    if (integer->quarry == GOSPA_MOST_ASSIGNED || integer->grain > 0)
        integer->cutoff -= GOSPA_MAX(GOSPA_TILT * penalty - 4 * integer->error, 0);
}

/* Charges the work done so far. Returns whether to go on. */
GOSPA_PRIVATE int gospa_charge_work(gospa_integer *integer) {
    if (integer->sharing.work > 2e5) {
        integer->work_left -= integer->sharing.work;
        integer->sharing.work = 0;
        gospa_advance(integer->mapper.call, 0);
    }
    return integer->work_left > integer->sharing.work && !gospa_failed(integer->mapper.call);
}

/* Offers the bound's mapping, and improves it locally if it is the best or `polish` is set. */
GOSPA_PRIVATE void gospa_try_mapping(gospa_integer *integer, int polish) {
    gospa_mapper *mapper = &integer->mapper;
    if (!gospa_offer_mapping(mapper, integer->sharing.mapping) && !polish)
        return;
    mapper->work = 0;
    if (gospa_take_mapping(mapper, integer->sharing.mapping) && gospa_sweep_mapping(mapper))
        gospa_offer_mapping(mapper, mapper->matching.column_of);
    integer->sharing.work += mapper->work;
    gospa_set_cutoff(integer);
}

/* Raises `bound`, which holds for the present branch, by subgradient steps of Polyak's length. */
GOSPA_PRIVATE double gospa_tighten(gospa_integer *integer, double bound, int at_root) {
    gospa_sharing *sharing = &integer->sharing;
    size_t pairs = (size_t)sharing->pairs.rows * (size_t)sharing->pairs.columns;
    double boldness = 2, highest = -DBL_MAX;
    memset(sharing->disputes, 0, pairs * sizeof(double));
    gospa_price_forced(sharing);
    for (int step = 0, idle = 0; step < (at_root ? 200 : 15) && bound <= integer->cutoff; step++) {
        double relaxed;
        int disputes;
        for (int i = 0; i < sharing->pairs.rows; i++) {
            gospa_price_row(sharing, i);
            if (!gospa_charge_work(integer))
                return bound;
        }
        relaxed = gospa_relax_pairs(sharing);
        if ((bound = GOSPA_MAX(bound, relaxed)) > integer->cutoff)
            break;
        gospa_try_mapping(integer, at_root && step % 10 == 0);
        idle = relaxed > highest ? 0 : idle + 1;
        highest = GOSPA_MAX(highest, relaxed);
        if (idle % 16 == 15)
            boldness /= 2;
        if (bound > integer->cutoff || !gospa_charge_work(integer) ||
            (disputes = gospa_find_disputes(sharing)) == 0)
            break;
        gospa_forbid_dear_pairs(sharing, integer->cutoff - relaxed);
        gospa_move_shares(sharing, boldness * (integer->target - relaxed) / disputes);
    }
    return bound;
}

/* The open pair with the most in dispute, or -1. */
GOSPA_PRIVATE int gospa_choose_pair(const gospa_sharing *sharing) {
    int chosen = -1;
    for (int pair = 0; pair < sharing->pairs.rows * sharing->pairs.columns; pair++)
        if (sharing->state[pair] == GOSPA_OPEN &&
            (chosen < 0 || sharing->disputes[pair] > sharing->disputes[chosen]))
            chosen = pair;
    return chosen;
}

GOSPA_PRIVATE void gospa_force_pair(gospa_integer *integer, int pair, double bound) {
    gospa_sharing *sharing = &integer->sharing;
    int rows = sharing->pairs.rows, columns = sharing->pairs.columns;
    gospa_branch branch = {pair, sharing->trail_length, bound};
    integer->branches[integer->depth++] = branch;
    gospa_set_pair(sharing, pair, GOSPA_FORCED);
    for (int k = 0; k < rows + columns; k++) {
        int rival = k < rows ? k * columns + pair % columns : pair - pair % columns + k - rows;
        if (sharing->state[rival] == GOSPA_OPEN)
            gospa_set_pair(sharing, rival, GOSPA_FORBIDDEN);
    }
}

/* Turns to the other branch of the last forced pair, and returns its bound. No better mapping holds
   that pair beside the forced ones, and so, by symmetry, none holds an open pair of its kin. */
GOSPA_PRIVATE double gospa_backtrack(gospa_integer *integer) {
    gospa_sharing *sharing = &integer->sharing;
    gospa_branch branch = integer->branches[--integer->depth];
    int rows = sharing->pairs.rows, columns = sharing->pairs.columns;
    const int *row_kin = integer->kin, *column_kin = integer->kin + rows;
    int first_row = row_kin[branch.pair / columns],
        first_column = column_kin[branch.pair % columns];
    while (sharing->trail_length > branch.trail_length)
        gospa_set_pair(sharing, sharing->trail[--sharing->trail_length], GOSPA_OPEN);
    for (int i = first_row; i < rows; i++)
        for (int j = first_column; row_kin[i] == first_row && j < columns; j++)
            if (column_kin[j] == first_column && sharing->state[i * columns + j] == GOSPA_OPEN)
                gospa_set_pair(sharing, i * columns + j, GOSPA_FORBIDDEN);
    return branch.bound;
}

/* The bound is a difference of large sums, so it cuts whatever is far dearer than the best mapping:
   that keeps it a bound, and its rounding error small. */
GOSPA_PRIVATE void gospa_open_search(gospa_integer *integer, gospa_quarry quarry) {
    const gospa_overlap *overlap = &integer->mapper.overlap;
    const gospa_program *program = overlap->program;
    int nodes = overlap->rows + overlap->columns;
    double most = 1e3 * integer->mapper.score.cost, penalty = GOSPA_MIN(program->penalty, most);
    double cut = program->slope > most ? most / program->slope : 1;
    integer->quarry = quarry;
    integer->depth = 0;
    integer->error = (penalty + 2 * program->slope * cut) * nodes * (nodes + 16) * DBL_EPSILON;
    gospa_sharing_set(
        &integer->sharing, overlap, penalty * (1 + GOSPA_TILT * (quarry != GOSPA_LEAST_COST)),
        program->lambda * cut * (1 + GOSPA_TILT * (quarry == GOSPA_LEAST_EDGE)), 2 * most);
    gospa_set_cutoff(integer);
}

/* Searches for a mapping that is better than the best. Returns a lower bound without the offset. */
GOSPA_PRIVATE double gospa_branch_and_bound(gospa_integer *integer, gospa_quarry quarry) {
    double bound;
    gospa_open_search(integer, quarry);
    bound = gospa_tighten(integer, 0, 1);
    while (gospa_charge_work(integer) && integer->mapper.score.cost > 0) {
        int pair = bound > integer->cutoff ? -1 : gospa_choose_pair(&integer->sharing);
        if (pair >= 0)
            gospa_force_pair(integer, pair, bound);
        else if (integer->depth > 0)
            bound = gospa_backtrack(integer);
        else
            return integer->mapper.score.cost - 4 * integer->error;
        bound = gospa_tighten(integer, bound, 0);
    }
    bound = integer->depth > 0 ? integer->branches[0].bound : bound;
    return GOSPA_MIN(bound, integer->mapper.score.cost) - 4 * integer->error;
}

/* The upper bound that the best mapping gives. */
GOSPA_INLINE double gospa_mapper_bound(const gospa_mapper *mapper) {
    return (mapper->overlap.program->offset + mapper->score.cost) *
           (1 + gospa_mapping_rounding(&mapper->overlap));
}

/* Solves a program whose nodes each have a class. Returns 0 only if cancelled. */
GOSPA_PRIVATE int gospa_solve_integer(gospa_integer *integer, const gospa_program *program,
                                      gospa_bounds *bounds) {
    gospa_mapper *mapper = &integer->mapper;
    double lower = 0, before;
    if (!gospa_mapper_set(mapper, program))
        return 0;
    integer->work_left = GOSPA_INTEGER_WORK * program->metric->effort;
    integer->sharing.work = integer->grain = 0;
    gospa_find_kin(program, &mapper->overlap.x, 1, integer->kin);
    gospa_find_kin(program, &mapper->overlap.y, 0, integer->kin + program->rows);
    if (gospa_has_plain_labels(program))
        integer->grain =
            program->lambda * gospa_weight_divisor(program->x, gospa_weight_divisor(program->y, 0));
    /* A mapping far cheaper than the search began with calls for a finer search. */
    while ((before = mapper->score.cost) > 0) {
        double bound = gospa_branch_and_bound(integer, GOSPA_LEAST_COST);
        lower = GOSPA_MAX(lower, bound);
        if (integer->error < 1e-10 * mapper->score.cost || mapper->score.cost > before / 2 ||
            !gospa_charge_work(integer))
            break;
    }
    bounds->lower = (program->offset + lower) * (1 - 2 * DBL_EPSILON);
    bounds->upper = gospa_mapper_bound(mapper);
    integer->finished = gospa_charge_work(integer) || mapper->score.cost == 0;
    return !gospa_failed(mapper->call);
}

/* After a solve that finished, applies the tie rule. Returns 0 if it had to stop. */
GOSPA_PRIVATE int gospa_break_integer_ties(gospa_integer *integer) {
    const gospa_program *program = integer->mapper.overlap.program;
    const gospa_score *best = &integer->mapper.score;
    integer->work_left = GOSPA_INTEGER_WORK * program->metric->effort;
    if (best->cost > 0 && best->unassigned > abs(program->rows - program->columns))
        gospa_branch_and_bound(integer, GOSPA_MOST_ASSIGNED);
    if (best->edge > (integer->grain > 0 ? 0.99 * program->penalty : 0))
        gospa_branch_and_bound(integer, GOSPA_LEAST_EDGE);
    return gospa_charge_work(integer);
}

#endif /* GOSPA_METRIC_INTEGER_H */

/* ---- One pair: the choice of solver ---- */
#ifndef GOSPA_METRIC_PAIR_H
#define GOSPA_METRIC_PAIR_H

#define GOSPA_MOST_STEPS 50000 /* of the first-order solver, at effort 1 */

/* The first-order solver's tolerance and most steps, where it only prepares for another. */
#define GOSPA_WARM_TOLERANCE 1e-4
#define GOSPA_WARM_STEPS 3000

typedef enum gospa_method {
    GOSPA_BY_TWINS,
    GOSPA_BY_LABELS,
    GOSPA_BY_ASSIGNMENT,
    GOSPA_BY_DESCENT,
    GOSPA_BY_SIMPLEX,
    GOSPA_BY_BRANCHING
} gospa_method;

/* One thread's memory for solving pairs. A solver that the metric has no use for gets none. */
typedef struct gospa_solvers {
    gospa_call *call;
    const gospa_metric *metric;
    int has_simplex;
    double *cost;
    gospa_point point; /* the fast solver has none */
    gospa_hungarian matching;
    gospa_descender descent;
    gospa_exact exact;
    gospa_integer integer;
    gospa_program program; /* of the last pair */
    gospa_method method;   /* that solved it */
} gospa_solvers;

typedef enum gospa_outcome {
    GOSPA_PAIR_FAILED = 0, /* the call has */
    GOSPA_PAIR_SOLVED,
    GOSPA_PAIR_BEYOND,       /* the distance is above the cutoff */
    GOSPA_PAIR_UNFINISHED,   /* at the work limit */
    GOSPA_PAIR_NEEDS_SIMPLEX /* the fast solver stalled, and these solvers have no simplex */
} gospa_outcome;

GOSPA_PRIVATE int gospa_point_new(gospa_call *call, gospa_extent extent, gospa_point *point) {
    int pairs = extent.rows * extent.columns;
    point->w = GOSPA_SCRATCH(call, double, pairs);
    point->z = GOSPA_SCRATCH(call, double, extent.terms *pairs);
    point->u = GOSPA_SCRATCH(call, double, extent.nodes);
    point->v = GOSPA_SCRATCH(call, double, extent.nodes);
    return point->v != NULL;
}

/* The fast solver seldom needs the simplex, which is large, so it gets one only as `fallback`. */
GOSPA_PRIVATE int gospa_solvers_new(gospa_call *call, const gospa_metric *metric,
                                    gospa_extent extent, int fallback, gospa_solvers *solvers) {
    int has_edges = metric->epsilon > 0 && extent.entries > 0;
    memset(solvers, 0, sizeof *solvers);
    solvers->call = call;
    solvers->metric = metric;
    solvers->has_simplex = has_edges && (fallback || metric->solver == GOSPA_SOLVER_EXACT);
    if (solvers->has_simplex)
        gospa_exact_new(call, extent, &solvers->exact);
    if (has_edges && metric->solver == GOSPA_SOLVER_INTEGER)
        gospa_integer_new(call, extent, &solvers->integer);
    if (fallback || metric->solver != GOSPA_SOLVER_FAST)
        gospa_point_new(call, extent, &solvers->point);
    solvers->cost = GOSPA_SCRATCH(call, double, (size_t)extent.rows *(size_t)extent.columns);
    return gospa_hungarian_new(call, extent.nodes, &solvers->matching) &&
           (!has_edges || gospa_descent_new(call, extent, &solvers->descent));
}

/* Whether the two shapes are one, at no cost. No relative tolerance would close on that. */
GOSPA_PRIVATE int gospa_is_zero(const gospa_program *program) {
    if (gospa_compare_shapes(program->x, program->y) != 0)
        return 0;
    for (size_t i = 0; i < (size_t)program->rows; i++)
        if (program->cost[i * ((size_t)program->columns + 1)] != 0)
            return 0;
    return 1;
}

GOSPA_INLINE void gospa_narrow(gospa_bounds *bounds, gospa_bounds other) {
    bounds->lower = GOSPA_MAX(bounds->lower, other.lower);
    bounds->upper = GOSPA_MIN(bounds->upper, other.upper);
}

GOSPA_INLINE gospa_aim gospa_warm_aim(gospa_aim aim) {
    aim.tolerance = GOSPA_WARM_TOLERANCE;
    aim.most_steps = GOSPA_MIN(aim.most_steps, GOSPA_WARM_STEPS);
    return aim;
}

/* Here and in the next, the caller looks for a failure and for the cutoff. */
GOSPA_PRIVATE gospa_outcome gospa_solve_relaxed(gospa_solvers *solvers, gospa_aim aim,
                                                gospa_bounds *bounds) {
    const gospa_program *program = &solvers->program;
    int fast = solvers->metric->solver == GOSPA_SOLVER_FAST;
    gospa_bounds exact;
    solvers->method = GOSPA_BY_DESCENT;
    if (!gospa_descend(solvers->call, &solvers->descent, program,
                       solvers->has_simplex ? gospa_warm_aim(aim) : aim, bounds) ||
        bounds->lower > aim.cutoff || (fast && gospa_aim_is_met(program, aim, *bounds)))
        return GOSPA_PAIR_SOLVED;
    if (!solvers->has_simplex)
        return gospa_exact_takes(program->rows, program->columns) ? GOSPA_PAIR_NEEDS_SIMPLEX
                                                                  : GOSPA_PAIR_UNFINISHED;
    solvers->method = GOSPA_BY_SIMPLEX;
    gospa_descent_point(&solvers->descent, program, &solvers->point);
    gospa_solve_exactly(&solvers->exact, program,
                        solvers->descent.has_point ? &solvers->point : NULL, &exact);
    gospa_narrow(bounds, exact);
    /* No W costs less than the best assignment does without its edges. */
    if (!solvers->exact.finished &&
        gospa_solve_assignment(solvers->call, &solvers->matching, program, &exact))
        bounds->lower = GOSPA_MAX(bounds->lower, exact.lower);
    return solvers->exact.finished || (fast && gospa_aim_is_met(program, aim, *bounds))
               ? GOSPA_PAIR_SOLVED
               : GOSPA_PAIR_UNFINISHED;
}

/* The relaxed program serves only to rule a pair out, or to help where the search ran out. */
GOSPA_PRIVATE gospa_outcome gospa_solve_whole(gospa_solvers *solvers, gospa_aim aim,
                                              gospa_bounds *bounds) {
    const gospa_program *program = &solvers->program;
    gospa_mapper *mapper = &solvers->integer.mapper;
    gospa_bounds relaxed;
    solvers->method = GOSPA_BY_BRANCHING;
    if (aim.cutoff < HUGE_VAL &&
        gospa_descend(solvers->call, &solvers->descent, program, gospa_warm_aim(aim), &relaxed) &&
        relaxed.lower > aim.cutoff) {
        bounds->lower = relaxed.lower;
        bounds->upper = program->offset + program->penalty * (program->rows + program->columns);
        return GOSPA_PAIR_SOLVED;
    }
    if (!gospa_solve_integer(&solvers->integer, program, bounds) || solvers->integer.finished ||
        !gospa_descend(solvers->call, &solvers->descent, program, gospa_warm_aim(aim), &relaxed))
        return GOSPA_PAIR_SOLVED;
    gospa_descent_point(&solvers->descent, program, &solvers->point);
    gospa_round_mapping(mapper, solvers->point.w);
    relaxed.upper = gospa_mapper_bound(mapper);
    gospa_narrow(bounds, relaxed);
    return bounds->upper == 0 ? GOSPA_PAIR_SOLVED : GOSPA_PAIR_UNFINISHED;
}

GOSPA_PRIVATE gospa_outcome gospa_solve_program(gospa_solvers *solvers, gospa_aim aim,
                                                gospa_bounds *bounds) {
    const gospa_program *program = &solvers->program;
    if (gospa_is_zero(program)) {
        solvers->method = GOSPA_BY_TWINS;
    } else if (!gospa_is_assignment(program)) {
        return solvers->metric->solver == GOSPA_SOLVER_INTEGER
                   ? gospa_solve_whole(solvers, aim, bounds)
                   : gospa_solve_relaxed(solvers, aim, bounds);
    } else if (gospa_has_plain_labels(program)) {
        solvers->method = GOSPA_BY_LABELS;
        *bounds = gospa_count_labels(program);
    } else {
        solvers->method = GOSPA_BY_ASSIGNMENT;
        gospa_solve_assignment(solvers->call, &solvers->matching, program, bounds);
    }
    return GOSPA_PAIR_SOLVED;
}

/* The interval holds for every outcome but failure. A cutoff, on the distance, only ends the work
   sooner: it changes no bit of a pair that is solved. Worker threads may call this. */
GOSPA_PRIVATE gospa_outcome gospa_solve_pair(gospa_solvers *solvers, const gospa_shape *x,
                                             const gospa_shape *y, double cutoff,
                                             gospa_interval *interval) {
    const gospa_metric *metric = solvers->metric;
    gospa_program *program = &solvers->program;
    int swap =
        metric->solver != GOSPA_SOLVER_INTEGER && metric->epsilon > 0 && x->reach + y->reach > 0
            ? gospa_descent_swaps(&solvers->descent, x, y)
            : gospa_compare_shapes(x, y) > 0;
    gospa_bounds bounds = {0, 0};
    gospa_outcome outcome;
    gospa_aim aim;
    if (!gospa_program_set(solvers->call, metric, x, y, swap, solvers->cost, program))
        return GOSPA_PAIR_FAILED;
    aim.tolerance = metric->tolerance;
    aim.cutoff = gospa_power(cutoff / program->length, metric->p);
    aim.most_steps = (long)GOSPA_MIN(GOSPA_MOST_STEPS * metric->effort, 2e9);
    outcome = gospa_solve_program(solvers, aim, &bounds);
    if (gospa_failed(solvers->call))
        return GOSPA_PAIR_FAILED;
    *interval = gospa_bounds_to_interval(program, bounds);
    if (bounds.lower > aim.cutoff)
        return GOSPA_PAIR_BEYOND;
    if (solvers->method == GOSPA_BY_BRANCHING)
        interval->distance =
            gospa_cost_to_distance(program, program->offset + solvers->integer.mapper.score.cost);
    return outcome;
}

/* Solves a pair in memory of its own, on the calling thread. */
GOSPA_PRIVATE gospa_outcome gospa_solve_alone(gospa_call *call, const gospa_metric *metric,
                                              const gospa_shape *x, const gospa_shape *y,
                                              int fallback, gospa_interval *interval) {
    gospa_block *mark = call->scratch.newest;
    gospa_outcome outcome = GOSPA_PAIR_FAILED;
    gospa_solvers solvers;
    if (gospa_solvers_new(call, metric, gospa_extent_of(x, 1, y, 1), fallback, &solvers))
        outcome = gospa_solve_pair(&solvers, x, y, HUGE_VAL, interval);
    gospa_rewind(call, &call->scratch, mark);
    return outcome;
}

GOSPA_PRIVATE void gospa_report_outcome(gospa_call *call, gospa_outcome outcome) {
    if (outcome == GOSPA_PAIR_UNFINISHED)
        gospa_fail(call, GOSPA_UNFINISHED, "the work limit was reached before the bounds met");
}

GOSPA_API gospa_status gospa_distance(const gospa_context *context, const gospa_graph *x,
                                      const gospa_graph *y, const gospa_metric *metric,
                                      gospa_interval *result, gospa_error *error) {
    gospa_call call;
    gospa_metric checked;
    gospa_shape shapes[2];
    gospa_outcome outcome;
    gospa_begin(&call, context, error);
    if (!result)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the result is null");
    if (!result || !gospa_read_metric(&call, metric, &checked) ||
        !gospa_stage(&call, "distance", 1) || !gospa_prepare_pair(&call, &checked, x, y, shapes))
        return gospa_end(&call);
    outcome = gospa_solve_alone(&call, &checked, &shapes[0], &shapes[1], 0, result);
    if (outcome == GOSPA_PAIR_NEEDS_SIMPLEX)
        outcome = gospa_solve_alone(&call, &checked, &shapes[0], &shapes[1], 1, result);
    gospa_report_outcome(&call, outcome);
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_PAIR_H */

/* ---- Many pairs, on all threads ---- */
#ifndef GOSPA_METRIC_MATRIX_H
#define GOSPA_METRIC_MATRIX_H

#define GOSPA_UNKNOWN (-1.0) /* a cell that is still to be solved */
#define GOSPA_CELLS_AT_ONCE 8

typedef struct gospa_table gospa_table;

/* Gives a cell's value, at least 0, after its pair is solved. It may lower the outcome. */
typedef double gospa_cell_rule(const gospa_table *table, gospa_solvers *solvers,
                               gospa_outcome *outcome);

/* A block of cells to fill: those that are negative on entry. */
struct gospa_table {
    const gospa_shape *rows, *columns;
    size_t row_count, column_count;
    double *cells;
    size_t stride;
    int mirrored;          /* rows and columns are the same: solve one triangle and copy it */
    double cutoff;         /* a pair that is further apart may get HUGE_VAL */
    gospa_cell_rule *rule; /* null for the distance */
    int part;              /* for the rule */

    gospa_solvers *solvers; /* one for each worker */
    long unfinished;        /* atomic: cells whose interval is wider than was asked for */
    long stalled;           /* atomic: cells left for the simplex */
};

GOSPA_PRIVATE gospa_table gospa_table_of(const gospa_shape *rows, size_t row_count,
                                         const gospa_shape *columns, size_t column_count,
                                         double *cells) {
    gospa_table table;
    memset(&table, 0, sizeof table);
    table.rows = rows;
    table.row_count = row_count;
    table.mirrored = !columns;
    table.columns = columns ? columns : rows;
    table.stride = table.column_count = columns ? column_count : row_count;
    table.cells = cells;
    table.cutoff = HUGE_VAL;
    return table;
}

GOSPA_PRIVATE void gospa_put_cell(gospa_table *table, size_t row, size_t column, double value,
                                  gospa_outcome outcome) {
    if (outcome == GOSPA_PAIR_NEEDS_SIMPLEX)
        (void)GOSPA_ATOMIC_ADD(&table->stalled, 1L);
    if (outcome == GOSPA_PAIR_NEEDS_SIMPLEX || outcome == GOSPA_PAIR_FAILED)
        return;
    if (outcome == GOSPA_PAIR_UNFINISHED)
        (void)GOSPA_ATOMIC_ADD(&table->unfinished, 1L);
    table->cells[row * table->stride + column] = outcome == GOSPA_PAIR_BEYOND ? HUGE_VAL : value;
}

GOSPA_INLINE size_t gospa_strips_in_row(const gospa_table *table) {
    return (table->column_count + GOSPA_CELLS_AT_ONCE - 1) / GOSPA_CELLS_AT_ONCE;
}

GOSPA_PRIVATE void gospa_fill_strip(void *data, size_t strip, int worker) {
    gospa_table *table = (gospa_table *)data;
    gospa_solvers *solvers = &table->solvers[worker];
    size_t row = strip / gospa_strips_in_row(table);
    size_t column = strip % gospa_strips_in_row(table) * GOSPA_CELLS_AT_ONCE;
    size_t end = GOSPA_MIN(column + GOSPA_CELLS_AT_ONCE, table->column_count);
    long solved = 0;
    for (column = table->mirrored ? GOSPA_MAX(column, row) : column; column < end; column++) {
        gospa_interval interval;
        gospa_outcome outcome;
        if (table->cells[row * table->stride + column] >= 0)
            continue;
        outcome = gospa_solve_pair(solvers, &table->rows[row], &table->columns[column],
                                   table->cutoff, &interval);
        if (outcome == GOSPA_PAIR_FAILED)
            return;
        if (table->rule)
            interval.distance = table->rule(table, solvers, &outcome);
        gospa_put_cell(table, row, column, interval.distance, outcome);
        solved++;
    }
    if (solved > 0)
        gospa_advance(solvers->call, solved);
}

/* The rare pairs on which the fast solver stalled. They wait for this thread, which may allocate.
 */
GOSPA_PRIVATE void gospa_fill_stalled(gospa_call *call, const gospa_metric *metric,
                                      gospa_table *table) {
    for (size_t row = 0; row < table->row_count; row++)
        for (size_t column = table->mirrored ? row : 0; column < table->column_count; column++) {
            gospa_interval interval;
            gospa_outcome outcome;
            if (table->cells[row * table->stride + column] >= 0)
                continue;
            outcome = gospa_solve_alone(call, metric, &table->rows[row], &table->columns[column], 1,
                                        &interval);
            if (outcome == GOSPA_PAIR_FAILED)
                return;
            gospa_put_cell(table, row, column, interval.distance, outcome);
        }
    table->stalled = 0;
}

/* Solvers in scratch memory, for this table and for any with some of its rows and columns. */
GOSPA_PRIVATE int gospa_table_equip(gospa_call *call, const gospa_metric *metric,
                                    gospa_table *table) {
    gospa_extent extent =
        gospa_extent_of(table->rows, table->row_count, table->columns, table->column_count);
    int workers = gospa_workers(call, gospa_product(table->row_count, gospa_strips_in_row(table)));
    table->solvers = GOSPA_SCRATCH(call, gospa_solvers, workers);
    for (int worker = 0; table->solvers && worker < workers; worker++)
        if (!gospa_solvers_new(call, metric, extent, 0, &table->solvers[worker]))
            return 0;
    return table->solvers != NULL;
}

/* Fills an equipped table. Each pair that it solves is a step of the caller's stage. */
GOSPA_PRIVATE int gospa_table_fill(gospa_call *call, gospa_table *table) {
    size_t strips = gospa_product(table->row_count, gospa_strips_in_row(table));
    if (gospa_parallel(call, strips, gospa_fill_strip, table) && table->stalled)
        gospa_fill_stalled(call, table->solvers->metric, table);
    for (size_t row = 0; table->mirrored && !gospa_failed(call) && row < table->row_count; row++)
        for (size_t column = 0; column < row; column++)
            table->cells[row * table->stride + column] = table->cells[column * table->stride + row];
    return !gospa_failed(call);
}

/* Equips and fills a table, and frees its solvers. */
GOSPA_PRIVATE int gospa_fill_distances(gospa_call *call, const gospa_metric *metric,
                                       gospa_table *table) {
    gospa_block *mark = call->scratch.newest;
    int filled = gospa_table_equip(call, metric, table) && gospa_table_fill(call, table);
    gospa_rewind(call, &call->scratch, mark);
    return filled;
}

GOSPA_PRIVATE void gospa_report_unfinished(gospa_call *call, const gospa_table *table) {
    if (table->unfinished > 0)
        gospa_fail(call, GOSPA_UNFINISHED,
                   "the work limit was reached before the bounds met, on %ld of the pairs",
                   table->unfinished);
}

/* The whole of a public call's matrix, as a stage of its own. */
GOSPA_PRIVATE void gospa_fill_all(gospa_call *call, const gospa_metric *metric,
                                  gospa_table *table) {
    size_t cells = gospa_product(table->row_count, table->column_count);
    if (cells > 0 && !table->cells) {
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the matrix is null");
        return;
    }
    for (size_t at = 0; at < cells; at++)
        table->cells[at] = GOSPA_UNKNOWN;
    if (gospa_stage(call, "distances", table->mirrored ? (cells + table->row_count) / 2 : cells) &&
        gospa_fill_distances(call, metric, table))
        gospa_report_unfinished(call, table);
}

/* A table of the caller's graphs. The columns' items are counted after the rows'. */
GOSPA_PRIVATE int gospa_table_of_graphs(gospa_call *call, const gospa_metric *metric,
                                        const gospa_graph *rows, size_t row_count,
                                        const gospa_graph *columns, size_t column_count,
                                        double *cells, gospa_table *table) {
    gospa_shape *down = gospa_prepare_shapes(call, &call->scratch, metric, rows, row_count);
    gospa_shape *across = NULL;
    if (down && columns) {
        across = gospa_prepare_shapes(call, &call->scratch, metric, columns, column_count);
        call->error.item += call->error.item ? row_count : 0;
    }
    *table = gospa_table_of(down, row_count, across, column_count, cells);
    return down && (across || !columns);
}

GOSPA_API gospa_status gospa_distance_matrix(const gospa_context *context, const gospa_graph *rows,
                                             size_t row_count, const gospa_graph *columns,
                                             size_t column_count, const gospa_metric *metric,
                                             double *distances, gospa_error *error) {
    gospa_call call;
    gospa_metric checked;
    gospa_table table;
    gospa_begin(&call, context, error);
    if (gospa_read_metric(&call, metric, &checked) &&
        gospa_table_of_graphs(&call, &checked, rows, row_count, columns, column_count, distances,
                              &table))
        gospa_fill_all(&call, &checked, &table);
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_MATRIX_H */

/* ---- A prepared library, and the search for neighbours in it ----

A search tries the library in rising order of a cheap lower bound, and stops when that passes the
worst neighbour so far. Each solve stops likewise, since every dual point is a bound too. */
#ifndef GOSPA_METRIC_LIBRARY_H
#define GOSPA_METRIC_LIBRARY_H

struct gospa_library {
    gospa_arena arena;
    gospa_metric metric;
    gospa_shape *shapes;
    size_t count;
};

GOSPA_API void gospa_library_free(gospa_library *library) {
    if (library)
        gospa_free_blocks(library->arena, NULL);
}

GOSPA_API gospa_status gospa_library_create(const gospa_context *context, const gospa_graph *graphs,
                                            size_t count, const gospa_metric *metric,
                                            gospa_library **library, gospa_error *error) {
    gospa_call call;
    gospa_library *made;
    gospa_begin(&call, context, error);
    if (!library) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the place for the library is null");
        return gospa_end(&call);
    }
    if (count > INT_MAX)
        gospa_fail(&call, GOSPA_ERROR_LIMIT, "a library holds at most %d graphs", INT_MAX);
    made = (gospa_library *)gospa_new_object(&call, sizeof *made);
    if (made && gospa_read_metric(&call, metric, &made->metric) &&
        gospa_stage(&call, "preparing graphs", 1)) {
        made->shapes = gospa_prepare_shapes(&call, &made->arena, &made->metric, graphs, count);
        made->count = count;
    }
    *library = gospa_failed(&call) ? NULL : made;
    if (!*library)
        gospa_library_free(made);
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_library_distances(const gospa_context *context,
                                               const gospa_library *library,
                                               const gospa_graph *queries, size_t query_count,
                                               double *distances, gospa_error *error) {
    gospa_call call;
    gospa_shape *rows;
    gospa_begin(&call, context, error);
    if (!library) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the library is null");
        return gospa_end(&call);
    }
    rows = gospa_prepare_shapes(&call, &call.scratch, &library->metric, queries, query_count);
    if (rows) {
        gospa_table table =
            gospa_table_of(rows, query_count, library->shapes, library->count, distances);
        gospa_fill_all(&call, &library->metric, &table);
    }
    return gospa_end(&call);
}

/* The best neighbours so far, as a heap with the worst on top. */
typedef struct gospa_shortlist {
    gospa_neighbour *heap;
    size_t count, most;
    double within; /* no graph further than this can join */
} gospa_shortlist;

GOSPA_INLINE int gospa_is_nearer(const gospa_neighbour *a, const gospa_neighbour *b) {
    return a->distance != b->distance ? a->distance < b->distance : a->index < b->index;
}

/* Puts a neighbour in place of the top of a heap. */
GOSPA_PRIVATE void gospa_replace_worst(gospa_neighbour *heap, size_t count, gospa_neighbour one) {
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && gospa_is_nearer(&heap[child], &heap[child + 1]);
        if (!gospa_is_nearer(&one, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = one;
}

GOSPA_PRIVATE void gospa_shortlist_offer(gospa_shortlist *list, size_t index, double distance) {
    gospa_neighbour one = {index, distance, {0, 0}}, *heap = list->heap;
    if (distance > list->within)
        return;
    if (list->count < list->most) {
        size_t at = list->count++;
        for (; at > 0 && gospa_is_nearer(&heap[(at - 1) / 2], &one); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
        heap[at] = one;
    } else if (gospa_is_nearer(&one, &heap[0])) {
        gospa_replace_worst(heap, list->count, one);
    }
    if (list->count == list->most)
        list->within = heap[0].distance;
}

GOSPA_PRIVATE void gospa_shortlist_sort(const gospa_shortlist *list) {
    for (size_t count = list->count; count > 1; count--) {
        gospa_neighbour worst = list->heap[0];
        gospa_replace_worst(list->heap, count - 1, list->heap[count - 1]);
        list->heap[count - 1] = worst;
    }
}

/* The distance without edges, for plain labels; otherwise that of the difference in size. */
GOSPA_PRIVATE double gospa_least_distance(const gospa_metric *metric, const gospa_shape *x,
                                          const gospa_shape *y) {
    double free_of_cost = x->attribute_count == 0 && !metric->label_distance
                              ? gospa_shared_labels(x, y)
                              : GOSPA_MIN(x->nodes, y->nodes);
    return metric->c * gospa_root((x->nodes + y->nodes) / 2.0 - free_of_cost, metric->p);
}

GOSPA_PRIVATE int gospa_search_shapes(gospa_call *call, const gospa_library *library,
                                      const gospa_shape *query, gospa_shortlist *list) {
    const gospa_metric *metric = &library->metric;
    size_t count = library->count, next = 0;
    int workers = gospa_workers(call, count);
    size_t batch = workers == 1 ? 1 : (size_t)workers * 4 * GOSPA_CELLS_AT_ONCE;
    double *least = GOSPA_SCRATCH(call, double, count), *cells = GOSPA_SCRATCH(call, double, batch);
    int *order = GOSPA_SCRATCH(call, int, count + count / 2);
    gospa_shape *candidates = GOSPA_SCRATCH(call, gospa_shape, batch);
    gospa_table table = gospa_table_of(query, 1, library->shapes, count, cells);
    if (!least || !cells || !order || !candidates || !gospa_table_equip(call, metric, &table))
        return 0;
    for (size_t k = 0; k < count; k++) {
        least[k] = gospa_least_distance(metric, query, &library->shapes[k]);
        if (k % 1024 == 1023 && !gospa_advance(call, 0))
            return 0;
    }
    gospa_sort_indices(order, count, order + count, gospa_by_value, least);
    table.columns = candidates;
    do {
        size_t first = next;
        /* A full scan reports midpoints, which can be below the true distance. */
        table.cutoff = list->within / (1 - GOSPA_MAX(metric->tolerance, 1e-6));
        for (; next < count && next < first + batch && least[order[next]] <= table.cutoff; next++) {
            candidates[next - first] = library->shapes[order[next]];
            cells[next - first] = GOSPA_UNKNOWN;
        }
        table.column_count = next - first;
        if (!gospa_table_fill(call, &table))
            return 0;
        for (size_t k = first; k < next; k++)
            gospa_shortlist_offer(list, (size_t)order[k], cells[k - first]);
    } while (table.column_count > 0);
    gospa_shortlist_sort(list);
    gospa_report_unfinished(call, &table);
    return 1;
}

GOSPA_API gospa_status gospa_library_search(const gospa_context *context,
                                            const gospa_library *library, const gospa_graph *query,
                                            size_t most, double within, gospa_neighbour *neighbours,
                                            size_t *found, gospa_error *error) {
    gospa_shortlist list = {neighbours, 0, most, GOSPA_MIN(within, DBL_MAX)};
    gospa_call call;
    gospa_shape *shape;
    gospa_begin(&call, context, error);
    if (found)
        *found = 0;
    if (!library || !found || (!neighbours && most > 0))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the library, the neighbours or the count is null");
    else if (!(within >= 0))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the distance to search within must be at least 0");
    else if (gospa_stage(&call, "searching", library->count) &&
             (shape = gospa_prepare_shapes(&call, &call.scratch, &library->metric, query, 1)) !=
                 NULL &&
             most > 0 && gospa_search_shapes(&call, library, shape, &list))
        *found = list.count;
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_LIBRARY_H */

/* ---- The four parts of a solved pair, under the tie rule ---- */
#ifndef GOSPA_METRIC_PARTS_H
#define GOSPA_METRIC_PARTS_H

#define GOSPA_TRACE 1e-12 /* of a node or of a weight: rounding noise, which a part leaves out */

/* Sets the W of a mapping, or of the identity if that is null. */
GOSPA_PRIVATE void gospa_spread_mapping(const gospa_program *program, const int *column_of,
                                        double *w) {
    memset(w, 0, (size_t)program->rows * (size_t)program->columns * sizeof(double));
    for (int i = 0; i < program->rows; i++)
        if (!column_of || column_of[i] >= 0)
            w[i * program->columns + (column_of ? column_of[i] : i)] = 1 / program->x->size[i];
}

GOSPA_PRIVATE void gospa_spread_masses(const gospa_program *program, const double *mass,
                                       double *w) {
    for (int i = 0, at = 0; i < program->rows; i++)
        for (int j = 0; j < program->columns; j++, at++)
            w[at] =
                mass[at] > GOSPA_TRACE ? mass[at] / (program->x->size[i] * program->y->size[j]) : 0;
}

/* Sets the W of an assignment problem, under the tie rule. */
GOSPA_PRIVATE int gospa_spread_assignment(gospa_call *call, gospa_hungarian *matching,
                                          const gospa_program *program, double *w) {
    gospa_bounds bounds;
    if (!gospa_solve_assignment(call, matching, program, &bounds) ||
        !gospa_assign_most(call, matching, program, w))
        return 0;
    gospa_spread_masses(program, w, w);
    return gospa_advance(call, 0);
}

/* Puts the last pair's W in point.w, under the tie rule unless it is the fast solver's. */
GOSPA_PRIVATE gospa_outcome gospa_find_w(gospa_solvers *solvers, gospa_outcome outcome) {
    const gospa_program *program = &solvers->program;
    double *w = solvers->point.w;
    int ruled = outcome == GOSPA_PAIR_SOLVED;
    if (solvers->method == GOSPA_BY_TWINS) {
        gospa_spread_mapping(program, NULL, w);
    } else if (solvers->method == GOSPA_BY_DESCENT) {
        gospa_descent_point(&solvers->descent, program, &solvers->point);
    } else if (solvers->method == GOSPA_BY_SIMPLEX) {
        ruled = ruled && gospa_break_ties(&solvers->exact);
        gospa_spread_masses(program, solvers->exact.mass, w);
    } else if (solvers->method == GOSPA_BY_BRANCHING) {
        ruled = ruled && gospa_break_integer_ties(&solvers->integer);
        gospa_spread_mapping(program, solvers->integer.mapper.best, w);
    } else {
        gospa_spread_assignment(solvers->call, &solvers->matching, program, w);
    }
    if (gospa_failed(solvers->call))
        return GOSPA_PAIR_FAILED;
    return ruled ? GOSPA_PAIR_SOLVED : GOSPA_PAIR_UNFINISHED;
}

/* The sum over the terms of |r^t_IJ|. */
GOSPA_PRIVATE double gospa_residual_size(const gospa_program *program, const double *w, int i,
                                         int j) {
    double sum = 0;
    for (int term = 0; term < program->terms; term++) {
        const gospa_sparse *in_x = &program->x->edges[term], *in_y = &program->y->edges[1 - term];
        double from_x = 0, from_y = 0;
        for (int at = in_x->start[i]; at < in_x->start[i + 1]; at++)
            from_x += in_x->value[at] * w[in_x->column[at] * program->columns + j];
        for (int at = in_y->start[j]; at < in_y->start[j + 1]; at++)
            from_y += in_y->value[at] * w[i * program->columns + in_y->column[at]];
        if (fabs(from_x - from_y) > GOSPA_TRACE * fabs(from_x))
            sum += fabs(from_x - from_y);
    }
    return sum;
}

/* The unassigned cost of one side's nodes. A class's entries of w are `step` apart. */
GOSPA_PRIVATE double gospa_unassigned_cost(const gospa_program *program, const double *w,
                                           int of_rows, double *shares) {
    const gospa_shape *own = of_rows ? program->x : program->y;
    const gospa_shape *other = of_rows ? program->y : program->x;
    int step = of_rows ? 1 : program->columns, stride = of_rows ? program->columns : 1;
    double half = gospa_power(program->metric->c, program->metric->p) / 2, sum = 0;
    for (int k = 0; k < own->classes; k++) {
        double left = 1;
        for (int l = 0; l < other->classes; l++)
            left -= other->size[l] * w[k * stride + l * step];
        if (left <= 10 * GOSPA_TRACE)
            continue;
        sum += own->size[k] * left * half;
        if (shares)
            shares[k] += left * half;
    }
    return sum;
}

/* The parts of a W, at the true costs and in the caller's units and order. Unless it is null,
   `shares` gains the share of one node of each row, and then of each column. */
GOSPA_PRIVATE int gospa_parts_of(gospa_call *call, const gospa_program *program, const double *w,
                                 gospa_parts *parts, double *shares) {
    const gospa_metric *metric = program->metric;
    double unit = gospa_power(program->length, metric->p);
    double lambda = gospa_power(metric->epsilon, metric->p) / (2 * program->terms);
    double of_rows = gospa_unassigned_cost(program, w, 1, shares);
    double of_columns =
        gospa_unassigned_cost(program, w, 0, shares ? shares + program->rows : NULL);
    memset(parts, 0, sizeof *parts);
    parts->missed_cost = program->swapped ? of_columns : of_rows;
    parts->false_cost = program->swapped ? of_rows : of_columns;
    for (int i = 0, at = 0; i < program->rows; i++) {
        for (int j = 0; j < program->columns; j++, at++) {
            double a = program->x->size[i], b = program->y->size[j];
            double node = w[at] > 0 ? unit * gospa_node_cost(program, i, j) * w[at] : 0;
            double edge = lambda > 0 ? lambda * gospa_residual_size(program, w, i, j) : 0;
            parts->node_cost += a * b * node;
            parts->edge_cost += a * b * edge;
            if (shares) {
                shares[i] += b * (node + edge) / 2;
                shares[program->rows + j] += a * (node + edge) / 2;
            }
        }
        if (!gospa_after_row(call, program->columns))
            return 0;
    }
    if (!gospa_is_finite(of_rows + of_columns + parts->node_cost + parts->edge_cost))
        return gospa_fail(call, GOSPA_ERROR_NUMERIC, "the costs to the power p overflow a double");
    return 1;
}

GOSPA_INLINE double gospa_parts_distance(const gospa_parts *parts, double p) {
    double unassigned = parts->missed_cost + parts->false_cost;
    return gospa_root(parts->node_cost + unassigned + parts->edge_cost, p);
}

GOSPA_API gospa_status gospa_parts_similarity(const gospa_parts *parts, double length,
                                              gospa_similarity *similarity, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, NULL, error);
    if (!parts || !similarity) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the parts or the similarity is null");
    } else if (!gospa_is_finite(length) || length <= 0) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the length must be a finite number above 0");
    } else if (!gospa_is_finite(gospa_parts_distance(parts, 1)) || parts->node_cost < 0 ||
               parts->missed_cost < 0 || parts->false_cost < 0 || parts->edge_cost < 0) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "each part must be a finite number, at least 0");
    } else {
        memset(similarity, 0, sizeof *similarity);
        similarity->node = exp(-parts->node_cost / length);
        similarity->unassigned = exp(-(parts->missed_cost + parts->false_cost) / length);
        similarity->edge = exp(-parts->edge_cost / length);
        similarity->whole = similarity->node * similarity->unassigned * similarity->edge;
    }
    return gospa_end(&call);
}

GOSPA_PRIVATE double gospa_part_of_cell(const gospa_table *table, gospa_solvers *solvers,
                                        gospa_outcome *outcome) {
    gospa_parts parts;
    *outcome = gospa_find_w(solvers, *outcome);
    if (*outcome == GOSPA_PAIR_FAILED ||
        !gospa_parts_of(solvers->call, &solvers->program, solvers->point.w, &parts, NULL)) {
        *outcome = GOSPA_PAIR_FAILED;
        return 0;
    }
    return table->part == GOSPA_PART_NODE   ? parts.node_cost
           : table->part == GOSPA_PART_EDGE ? parts.edge_cost
                                            : parts.missed_cost + parts.false_cost;
}

/* Reads a metric for the parts, which the fast solver cannot give. */
GOSPA_PRIVATE int gospa_read_exact_metric(gospa_call *call, const gospa_metric *given,
                                          gospa_metric *metric) {
    int read = gospa_read_metric(call, given, metric);
    if (metric->solver == GOSPA_SOLVER_FAST)
        metric->solver = GOSPA_SOLVER_EXACT;
    return read;
}

GOSPA_API gospa_status gospa_part_matrix(const gospa_context *context, const gospa_graph *rows,
                                         size_t row_count, const gospa_graph *columns,
                                         size_t column_count, const gospa_metric *metric,
                                         gospa_part part, double *costs, gospa_error *error) {
    gospa_call call;
    gospa_metric checked;
    gospa_table table;
    gospa_begin(&call, context, error);
    if ((unsigned)part > (unsigned)GOSPA_PART_EDGE)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the part must be one of gospa_part");
    if (gospa_read_exact_metric(&call, metric, &checked) &&
        gospa_table_of_graphs(&call, &checked, rows, row_count, columns, column_count, costs,
                              &table)) {
        table.rule = gospa_part_of_cell;
        table.part = (int)part;
        gospa_fill_all(&call, &checked, &table);
    }
    return gospa_end(&call);
}

#endif /* GOSPA_METRIC_PARTS_H */

/* ---- An explanation, in the caller's numbering ----

The relaxed distance is solved on classes, and a mapping is then found on single nodes. */
#ifndef GOSPA_METRIC_EXPLAIN_H
#define GOSPA_METRIC_EXPLAIN_H

/* Beside an integer distance the relaxed one is exact up to so many pairs of classes. Past that the
   simplex method could take longer than the search. */
#define GOSPA_MOST_MASSES_BESIDE 4096

typedef struct gospa_explainer {
    gospa_arena arena;
    gospa_explanation made; /* what the caller gets */
    double *w, *shares;     /* its arrays, writable; those of X, then those of Y */
    int *partners;
} gospa_explainer;

GOSPA_API void gospa_explanation_free(gospa_explanation *explanation) {
    if (explanation) {
        char *explainer = (char *)explanation - offsetof(gospa_explainer, made);
        gospa_free_blocks(((gospa_explainer *)(void *)explainer)->arena, NULL);
    }
}

GOSPA_PRIVATE gospa_explainer *gospa_explainer_new(gospa_call *call, int n, int m) {
    gospa_explainer *explainer = (gospa_explainer *)gospa_new_object(call, sizeof *explainer);
    if (!explainer)
        return NULL;
    explainer->made.x_count = n;
    explainer->made.y_count = m;
    explainer->made.w = explainer->w = GOSPA_NEW(call, &explainer->arena, double, n *m);
    explainer->shares = GOSPA_NEW(call, &explainer->arena, double, n + m);
    if ((explainer->partners = GOSPA_NEW(call, &explainer->arena, int, n + m)) == NULL) {
        gospa_explanation_free(&explainer->made);
        return NULL;
    }
    explainer->made.x_shares = explainer->shares;
    explainer->made.y_shares = explainer->shares + n;
    explainer->made.x_to_y = explainer->partners;
    explainer->made.y_to_x = explainer->partners + n;
    return explainer;
}

/* Where a program keeps the pair of node i of X and node j of Y. */
GOSPA_INLINE int gospa_place_of_pair(const gospa_program *program, int i, int j) {
    return program->x->class_of[program->swapped ? j : i] * program->columns +
           program->y->class_of[program->swapped ? i : j];
}

GOSPA_PRIVATE int gospa_publish_w(gospa_call *call, gospa_explainer *explainer,
                                  const gospa_program *program, const double *w) {
    int n = explainer->made.x_count, m = explainer->made.y_count;
    for (int i = 0, at = 0; i < n && gospa_after_row(call, m); i++)
        for (int j = 0; j < m; j++)
            explainer->w[at++] = w[gospa_place_of_pair(program, i, j)];
    return !gospa_failed(call);
}

/* Makes a program's w the one that is explained. */
GOSPA_PRIVATE int gospa_publish(gospa_call *call, gospa_explainer *explainer,
                                const gospa_program *program, const double *w) {
    double *by_class = GOSPA_SCRATCH(call, double, program->rows + program->columns);
    double *of_rows = explainer->shares + (program->swapped ? program->y->nodes : 0);
    double *of_columns = explainer->shares + (program->swapped ? 0 : program->x->nodes);
    if (!by_class || !gospa_parts_of(call, program, w, &explainer->made.parts, by_class))
        return 0;
    for (int node = 0; node < program->x->nodes; node++)
        of_rows[node] = by_class[program->x->class_of[node]];
    for (int node = 0; node < program->y->nodes; node++)
        of_columns[node] = by_class[program->rows + program->y->class_of[node]];
    return gospa_publish_w(call, explainer, program, w);
}

/* Sets the relaxed interval and W, and with the exact solver all that is explained. */
GOSPA_PRIVATE gospa_outcome gospa_explain_relaxed(gospa_call *call, gospa_explainer *explainer,
                                                  gospa_metric metric, const gospa_shape *shapes) {
    gospa_extent extent = gospa_extent_of(&shapes[0], 1, &shapes[1], 1);
    gospa_solver asked = metric.solver;
    gospa_solvers solvers;
    gospa_outcome outcome;
    if (asked == GOSPA_SOLVER_INTEGER)
        metric.solver = extent.rows * extent.columns <= GOSPA_MOST_MASSES_BESIDE
                            ? GOSPA_SOLVER_EXACT
                            : GOSPA_SOLVER_FAST;
    if (!gospa_solvers_new(call, &metric, extent, 0, &solvers) ||
        (!solvers.point.w && !gospa_point_new(call, extent, &solvers.point)))
        return GOSPA_PAIR_FAILED;
    outcome =
        gospa_solve_pair(&solvers, &shapes[0], &shapes[1], HUGE_VAL, &explainer->made.relaxed);
    explainer->made.interval = explainer->made.relaxed;
    if (outcome == GOSPA_PAIR_FAILED || asked == GOSPA_SOLVER_INTEGER ||
        (outcome = gospa_find_w(&solvers, outcome)) == GOSPA_PAIR_FAILED)
        return outcome;
    if (asked == GOSPA_SOLVER_FAST)
        gospa_publish_w(call, explainer, &solvers.program, solvers.point.w);
    else
        gospa_publish(call, explainer, &solvers.program, solvers.point.w);
    return outcome;
}

/* Rounds the published W. Sets the program, whose nodes each have a class, and returns its w. */
GOSPA_PRIVATE const double *gospa_round_published(gospa_call *call, const gospa_explanation *made,
                                                  const gospa_metric *metric,
                                                  const gospa_shape *single,
                                                  gospa_program *program) {
    double *cost = GOSPA_SCRATCH(call, double, made->x_count * made->y_count);
    double *w = GOSPA_SCRATCH(call, double, made->x_count * made->y_count);
    gospa_mapper mapper;
    if (!gospa_mapper_new(call, gospa_extent_of(&single[0], 1, &single[1], 1), &mapper) ||
        !gospa_program_set(call, metric, &single[0], &single[1],
                           gospa_compare_shapes(&single[0], &single[1]) > 0, cost, program) ||
        !gospa_mapper_set(&mapper, program))
        return NULL;
    for (int i = 0, at = 0; i < made->x_count && gospa_after_row(call, made->y_count); i++)
        for (int j = 0; j < made->y_count; j++)
            w[gospa_place_of_pair(program, i, j)] = made->w[at++];
    if (gospa_is_zero(program))
        gospa_spread_mapping(program, NULL, w);
    else if (gospa_is_assignment(program))
        gospa_spread_assignment(call, &mapper.matching, program, w);
    else if (gospa_round_mapping(&mapper, w))
        gospa_spread_mapping(program, mapper.best, w);
    return gospa_failed(call) ? NULL : w;
}

/* A graph, with a class for each node, and its side of the mapping. */
typedef struct gospa_mapped {
    const gospa_shape *shape;
    int *node_of; /* each class */
    const int *partner;
} gospa_mapped;

/* The weight of an edge between two of the caller's nodes, either of which may be -1. */
GOSPA_PRIVATE double gospa_weight_between(const gospa_shape *shape, int from, int to) {
    const gospa_sparse *edges = &shape->edges[0];
    int low, high;
    if (from < 0 || to < 0)
        return 0;
    low = edges->start[shape->class_of[from]];
    high = edges->start[shape->class_of[from] + 1];
    while (low < high) {
        int middle = (low + high) / 2;
        if (edges->column[middle] == shape->class_of[to])
            return edges->value[middle];
        if (edges->column[middle] < shape->class_of[to])
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* An edge of X, or of Y if `side` is 1, beside its image. It costs 0 if it is not to be listed. */
GOSPA_PRIVATE gospa_mismatch gospa_mismatch_of(const gospa_program *program,
                                               const gospa_mapped *mapped, int side, int from,
                                               int to) {
    int image_from = mapped[side].partner[from], image_to = mapped[side].partner[to];
    int directions = program->terms == 2 || from == to ? 1 : from < to ? 2 : 0;
    gospa_mismatch edge;
    memset(&edge, 0, sizeof edge);
    edge.x_from = side ? image_from : from;
    edge.x_to = side ? image_to : to;
    edge.y_from = side ? from : image_from;
    edge.y_to = side ? to : image_to;
    edge.x_weight = gospa_weight_between(mapped[0].shape, edge.x_from, edge.x_to);
    edge.y_weight = gospa_weight_between(mapped[1].shape, edge.y_from, edge.y_to);
    if (side == 0 || edge.x_weight == 0)
        edge.cost = gospa_power(program->metric->epsilon, program->metric->p) / 4 * directions *
                    ((image_from >= 0) + (image_to >= 0)) * fabs(edge.x_weight - edge.y_weight);
    return edge;
}

/* Counts the mismatches, and stores them unless `list` is null. */
GOSPA_PRIVATE size_t gospa_list_mismatches(gospa_call *call, const gospa_program *program,
                                           const gospa_mapped *mapped, gospa_mismatch *list) {
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        const gospa_shape *shape = mapped[side].shape;
        const gospa_sparse *edges = &shape->edges[0];
        for (int from = 0; from < shape->nodes; from++) {
            int k = shape->class_of[from];
            for (int at = edges->start[k]; at < edges->start[k + 1]; at++) {
                int to = mapped[side].node_of[edges->column[at]];
                gospa_mismatch edge = gospa_mismatch_of(program, mapped, side, from, to);
                if (edge.cost > 0 && list)
                    list[count] = edge;
                count += edge.cost > 0;
            }
            if (from % 64 == 63 && !gospa_advance(call, 0))
                return 0;
        }
    }
    return count;
}

/* Sets all that is said of the mapping, from its w. */
GOSPA_PRIVATE int gospa_publish_mapping(gospa_call *call, gospa_explainer *explainer,
                                        const gospa_shape *single, const gospa_program *program,
                                        const double *w) {
    gospa_explanation *made = &explainer->made;
    int n = made->x_count, m = made->y_count;
    gospa_mapped mapped[2] = {{&single[0], GOSPA_SCRATCH(call, int, n), made->x_to_y},
                              {&single[1], GOSPA_SCRATCH(call, int, m), made->y_to_x}};
    gospa_mismatch *list;
    if (!mapped[0].node_of || !mapped[1].node_of ||
        !gospa_parts_of(call, program, w, &made->mapping_parts, NULL))
        return 0;
    made->mapping_distance = gospa_parts_distance(&made->mapping_parts, program->metric->p);
    for (int side = 0; side < 2; side++)
        for (int node = 0; node < single[side].nodes; node++) {
            mapped[side].node_of[single[side].class_of[node]] = node;
            explainer->partners[side * n + node] = -1;
        }
    for (int i = 0; i < n && gospa_after_row(call, m); i++)
        for (int j = 0; j < m; j++)
            if (w[gospa_place_of_pair(program, i, j)] > 0) {
                explainer->partners[i] = j;
                explainer->partners[n + j] = i;
            }
    made->mismatch_count = gospa_list_mismatches(call, program, mapped, NULL);
    made->mismatches = list =
        GOSPA_NEW(call, &explainer->arena, gospa_mismatch, made->mismatch_count);
    if (list)
        gospa_list_mismatches(call, program, mapped, list);
    return !gospa_failed(call);
}

/* The two distances bound each other. Short of an optimum, what is explained is W's own cost. */
GOSPA_PRIVATE void gospa_reconcile(gospa_explanation *made, double p, int optimal) {
    double rounding = (made->x_count * made->y_count + 256.0) * DBL_EPSILON;
    gospa_interval *interval = &made->interval;
    double of_w = GOSPA_MAX(gospa_parts_distance(&made->parts, p), interval->lower);
    interval->distance = optimal ? interval->distance : of_w;
    interval->upper = optimal ? GOSPA_MAX(interval->upper, of_w) : of_w * (1 + rounding);
    made->mapping_distance = GOSPA_MAX(made->mapping_distance, made->relaxed.lower);
    made->relaxed.distance = GOSPA_MIN(made->relaxed.distance, made->mapping_distance);
}

/* The fast solver asks for a quick mapping, and the others for their own distance. */
GOSPA_PRIVATE gospa_outcome gospa_explain_shapes(gospa_call *call, gospa_explainer *explainer,
                                                 const gospa_metric *metric,
                                                 const gospa_shape *merged,
                                                 const gospa_shape *single) {
    int whole = metric->solver == GOSPA_SOLVER_INTEGER;
    gospa_outcome outcome;
    gospa_solvers solvers;
    gospa_block *mark;
    const double *w = NULL;
    if (whole && !gospa_solvers_new(call, metric, gospa_extent_of(&single[0], 1, &single[1], 1), 0,
                                    &solvers))
        return GOSPA_PAIR_FAILED;
    mark = call->scratch.newest;
    outcome = gospa_explain_relaxed(call, explainer, *metric, merged);
    gospa_rewind(call, &call->scratch, mark);
    if (gospa_failed(call) || !gospa_advance(call, 1))
        return GOSPA_PAIR_FAILED;
    if (whole) {
        outcome =
            gospa_solve_pair(&solvers, &single[0], &single[1], HUGE_VAL, &explainer->made.interval);
        if (outcome != GOSPA_PAIR_FAILED &&
            (outcome = gospa_find_w(&solvers, outcome)) != GOSPA_PAIR_FAILED)
            w = solvers.point.w;
    } else {
        w = gospa_round_published(call, &explainer->made, metric, single, &solvers.program);
    }
    if (!w || !gospa_publish_mapping(call, explainer, single, &solvers.program, w) ||
        (metric->solver != GOSPA_SOLVER_EXACT &&
         !gospa_publish(call, explainer, &solvers.program, w)))
        return GOSPA_PAIR_FAILED;
    gospa_reconcile(&explainer->made, metric->p,
                    metric->solver != GOSPA_SOLVER_FAST && outcome == GOSPA_PAIR_SOLVED);
    return metric->solver == GOSPA_SOLVER_FAST ? GOSPA_PAIR_SOLVED : outcome;
}

GOSPA_PRIVATE gospa_status gospa_explain_with(const gospa_context *context, const gospa_graph *x,
                                              const gospa_graph *y, const gospa_metric *given,
                                              int quick, gospa_explanation **explanation,
                                              gospa_error *error) {
    gospa_call call;
    gospa_metric metric;
    gospa_shape merged[2], single[2];
    gospa_explainer *explainer;
    gospa_outcome outcome;
    gospa_begin(&call, context, error);
    if (!explanation) {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the explanation is null");
        return gospa_end(&call);
    }
    *explanation = NULL;
    if (!gospa_read_exact_metric(&call, given, &metric) || !gospa_stage(&call, "explanation", 2))
        return gospa_end(&call);
    metric.solver = quick ? GOSPA_SOLVER_FAST : metric.solver;
    for (size_t k = 0; k < 2; k++)
        if (!gospa_shape_new(&call, &call.scratch, k ? y : x, 1, &merged[k]) ||
            !gospa_shape_new(&call, &call.scratch, k ? y : x, 0, &single[k])) {
            gospa_blame(&call, k);
            return gospa_end(&call);
        }
    if ((explainer = gospa_explainer_new(&call, single[0].nodes, single[1].nodes)) == NULL)
        return gospa_end(&call);
    outcome = gospa_explain_shapes(&call, explainer, &metric, merged, single);
    if (outcome == GOSPA_PAIR_FAILED)
        gospa_explanation_free(&explainer->made);
    else
        *explanation = &explainer->made;
    gospa_report_outcome(&call, outcome);
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_explain(const gospa_context *context, const gospa_graph *x,
                                     const gospa_graph *y, const gospa_metric *metric,
                                     gospa_explanation **explanation, gospa_error *error) {
    return gospa_explain_with(context, x, y, metric, 0, explanation, error);
}

GOSPA_API gospa_status gospa_map(const gospa_context *context, const gospa_graph *x,
                                 const gospa_graph *y, const gospa_metric *metric,
                                 gospa_explanation **explanation, gospa_error *error) {
    return gospa_explain_with(context, x, y, metric, 1, explanation, error);
}

#endif /* GOSPA_METRIC_EXPLAIN_H */

/* ==== Molecules =============================================================================== */

/* ---- The periodic table, and the valences that RDKit allows ---- */
#ifndef GOSPA_CHEM_ELEMENTS_H
#define GOSPA_CHEM_ELEMENTS_H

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

/* ---- A finished molecule: one allocation, laid out so that its graph needs no copy ---- */
#ifndef GOSPA_CHEM_MOLECULE_H
#define GOSPA_CHEM_MOLECULE_H

#define GOSPA_MOST_CHARGE 15    /* on one atom, of either sign */
#define GOSPA_MOST_HYDROGENS 15 /* given as a count on one atom */

typedef struct gospa_node_facts {
    int16_t number;
    uint16_t hydrogens; /* that are not nodes */
    uint16_t ring_size;
    int8_t charge;
    uint8_t aromatic;
} gospa_node_facts;

typedef struct gospa_edge_facts {
    uint16_t ring_size;
    uint8_t type, kekule;
} gospa_edge_facts;

/* A hydrogen that the caller gave as an atom, and that is now part of a node's count. */
typedef struct gospa_drawn_hydrogen {
    int16_t number, node;
} gospa_drawn_hydrogen;

struct gospa_molecule {
    gospa_arena arena; /* empty if another object owns the molecule */
    int node_count, edge_count, drawn_count;
    int loose_hydrogens; /* that have no heavy neighbour */
    int loose_charge;    /* on hydrogens */
    double *weights;
    int *elements;
    int *ends; /* two for each edge */
    gospa_node_facts *nodes;
    gospa_edge_facts *edges;
    gospa_drawn_hydrogen *drawn;
    uint16_t *first, *links; /* see gospa_link_ends */
};

/* Lists each node's edges: for k from first[node] to first[node + 1] - 1, links[k] / 2 is an edge
   and ends[links[k]] its other end. `first` is node_count + 2 zeros. */
GOSPA_PRIVATE void gospa_link_ends(const int *ends, int edge_count, int node_count, uint16_t *first,
                                   uint16_t *links) {
    for (int end = 0; end < 2 * edge_count; end++)
        first[ends[end] + 2]++;
    for (int node = 0; node < node_count; node++)
        first[node + 2] = (uint16_t)(first[node + 2] + first[node + 1]);
    for (int end = 0; end < 2 * edge_count; end++)
        links[first[ends[end] + 1]++] = (uint16_t)(end ^ 1);
}

/* An edge that joins the same two nodes as an earlier one, or a node to itself; -1 if there is
   none. `seen_from` is node_count zeros. */
GOSPA_PRIVATE int gospa_find_repeated_edge(const int *ends, int node_count, const uint16_t *first,
                                           const uint16_t *links, int *seen_from) {
    for (int node = 0; node < node_count; node++)
        for (int k = first[node]; k < first[node + 1]; k++) {
            if (seen_from[ends[links[k]]] == node + 1)
                return links[k] / 2;
            seen_from[ends[links[k]]] = node + 1;
        }
    return -1;
}

GOSPA_PRIVATE int gospa_is_bond_type(int type) {
    return (type >= GOSPA_BOND_SINGLE && type <= GOSPA_BOND_AROMATIC) ||
           type == GOSPA_BOND_DATIVE || type == GOSPA_BOND_QUADRUPLE;
}

/* Counts an aromatic bond as single. */
GOSPA_INLINE int gospa_bond_order(int type) {
    return type <= GOSPA_BOND_TRIPLE ? type : type == GOSPA_BOND_QUADRUPLE ? 4 : 1;
}

/* An empty molecule with room for exactly so much, or null. Add to it, then seal it. */
GOSPA_PRIVATE gospa_molecule *gospa_new_molecule(gospa_call *call, gospa_arena *arena, int nodes,
                                                 int edges, int drawn) {
    size_t head = gospa_round_up(sizeof(gospa_molecule), sizeof(double));
    size_t per_node = sizeof(int) + sizeof(gospa_node_facts) + sizeof(uint16_t);
    size_t per_edge =
        sizeof(double) + 2 * sizeof(int) + sizeof(gospa_edge_facts) + 2 * sizeof(uint16_t);
    size_t bytes = head + (size_t)nodes * per_node + (size_t)edges * per_edge +
                   (size_t)drawn * sizeof(gospa_drawn_hydrogen) + 2 * sizeof(uint16_t);
    gospa_molecule *molecule = (gospa_molecule *)gospa_allocate(call, arena, bytes, 1);
    if (!molecule)
        return NULL;
    molecule->weights = (double *)(void *)((char *)molecule + head);
    molecule->elements = (int *)(void *)(molecule->weights + edges);
    molecule->ends = molecule->elements + nodes;
    molecule->nodes = (gospa_node_facts *)(void *)(molecule->ends + 2 * (size_t)edges);
    molecule->edges = (gospa_edge_facts *)(void *)(molecule->nodes + nodes);
    molecule->drawn = (gospa_drawn_hydrogen *)(void *)(molecule->edges + edges);
    molecule->first = (uint16_t *)(void *)(molecule->drawn + drawn);
    molecule->links = molecule->first + nodes + 2;
    return molecule;
}

GOSPA_PRIVATE int gospa_add_node(gospa_molecule *molecule, int element, gospa_node_facts facts) {
    molecule->elements[molecule->node_count] = element;
    molecule->nodes[molecule->node_count] = facts;
    return molecule->node_count++;
}

GOSPA_PRIVATE void gospa_add_edge(gospa_molecule *molecule, int from, int to,
                                  gospa_edge_facts facts) {
    size_t edge = (size_t)molecule->edge_count++;
    molecule->ends[2 * edge] = from;
    molecule->ends[2 * edge + 1] = to;
    molecule->edges[edge] = facts;
    molecule->weights[edge] =
        facts.type == GOSPA_BOND_AROMATIC ? 1.5 : gospa_bond_order(facts.type);
}

GOSPA_PRIVATE void gospa_add_drawn_hydrogen(gospa_molecule *molecule, int number, int node) {
    molecule->drawn[molecule->drawn_count].number = (int16_t)number;
    molecule->drawn[molecule->drawn_count++].node = (int16_t)node;
}

GOSPA_PRIVATE gospa_molecule *gospa_seal_molecule(gospa_molecule *molecule) {
    gospa_link_ends(molecule->ends, molecule->edge_count, molecule->node_count, molecule->first,
                    molecule->links);
    return molecule;
}

/* Starts a public call that makes a molecule. Returns whether to go on. */
GOSPA_PRIVATE int gospa_begin_molecule(gospa_call *call, const gospa_context *context,
                                       gospa_molecule **result, gospa_error *error) {
    gospa_begin(call, context, error);
    if (!result)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the place for the molecule is null");
    *result = NULL;
    return !gospa_failed(call);
}

/* Ends it: a molecule, unless null, takes the arena that it was made in. */
GOSPA_PRIVATE gospa_status gospa_end_molecule(gospa_call *call, gospa_molecule *molecule,
                                              const gospa_arena *arena, gospa_molecule **result) {
    if (molecule) {
        molecule->arena = *arena;
        *result = molecule;
    }
    return gospa_end(call);
}

GOSPA_API void gospa_molecule_free(gospa_molecule *molecule) {
    if (molecule)
        gospa_free_blocks(molecule->arena, NULL);
}

GOSPA_API gospa_graph gospa_molecule_graph(const gospa_molecule *molecule) {
    gospa_graph graph;
    memset(&graph, 0, sizeof graph);
    if (molecule) {
        graph.node_count = molecule->node_count;
        graph.edge_count = molecule->edge_count;
        graph.edges = molecule->ends;
        graph.weights = molecule->weights;
        graph.labels = molecule->elements;
    }
    return graph;
}

GOSPA_API gospa_atom gospa_molecule_atom(const gospa_molecule *molecule, int node) {
    gospa_atom atom;
    memset(&atom, 0, sizeof atom);
    atom.number = -1;
    if (molecule && node >= 0 && node < molecule->node_count) {
        const gospa_node_facts *facts = &molecule->nodes[node];
        atom.element = molecule->elements[node];
        atom.charge = (int)facts->charge;
        atom.hydrogens = facts->hydrogens;
        atom.exact_hydrogens = 1;
        atom.number = facts->number;
        atom.aromatic = facts->aromatic;
        atom.ring_size = facts->ring_size;
    }
    return atom;
}

GOSPA_API gospa_bond gospa_molecule_bond(const gospa_molecule *molecule, int edge) {
    gospa_bond bond;
    memset(&bond, 0, sizeof bond);
    if (molecule && edge >= 0 && edge < molecule->edge_count) {
        bond.from = molecule->ends[2 * (size_t)edge];
        bond.to = molecule->ends[2 * (size_t)edge + 1];
        bond.type = (gospa_bond_type)molecule->edges[edge].type;
        bond.kekule = (gospa_bond_type)molecule->edges[edge].kekule;
        bond.ring_size = molecule->edges[edge].ring_size;
    }
    return bond;
}

GOSPA_API gospa_counts gospa_molecule_counts(const gospa_molecule *molecule) {
    gospa_counts counts;
    memset(&counts, 0, sizeof counts);
    if (!molecule)
        return counts;
    counts.hydrogens = molecule->loose_hydrogens;
    counts.charge = molecule->loose_charge;
    for (int node = 0; node < molecule->node_count; node++) {
        int is_hydrogen = molecule->elements[node] == GOSPA_HYDROGEN;
        counts.atoms += !is_hydrogen;
        counts.hydrogens += is_hydrogen + molecule->nodes[node].hydrogens;
        counts.charge += molecule->nodes[node].charge;
    }
    /* A hydrogen node has one edge. */
    counts.bonds = molecule->edge_count - (molecule->node_count - counts.atoms);
    for (int edge = 0; edge < molecule->edge_count; edge++)
        counts.aromatic_bonds += molecule->edges[edge].type == GOSPA_BOND_AROMATIC;
    return counts;
}

#endif /* GOSPA_CHEM_MOLECULE_H */

/* ---- Other forms of a molecule: its largest fragment, and hydrogens as nodes ---- */
#ifndef GOSPA_CHEM_COPY_H
#define GOSPA_CHEM_COPY_H

#define GOSPA_TIE_ROUNDS 8

/* Hashes each node's surroundings, in a way that does not depend on the order of the nodes.
   `colours` has room for two a node. */
GOSPA_PRIVATE void gospa_colour_nodes(const gospa_molecule *molecule, uint64_t *colours) {
    uint64_t *next = colours + molecule->node_count;
    for (int node = 0; node < molecule->node_count; node++) {
        const gospa_node_facts *facts = &molecule->nodes[node];
        colours[node] = gospa_hash(gospa_hash((uint64_t)molecule->elements[node], facts->hydrogens),
                                   (uint64_t)facts->ring_size << 8 | (uint8_t)facts->charge);
    }
    for (int round = 0; round < GOSPA_TIE_ROUNDS; round++) {
        for (int node = 0; node < molecule->node_count; node++) {
            next[node] = gospa_scramble(colours[node]);
            for (int k = molecule->first[node]; k < molecule->first[node + 1]; k++)
                next[node] += gospa_hash(colours[molecule->ends[molecule->links[k]]],
                                         molecule->edges[molecule->links[k] / 2].type);
        }
        memcpy(colours, next, (size_t)molecule->node_count * sizeof *colours);
    }
}

/* Fragments rank by heavy atoms, then carbons, then protons, then a hash, so that the winner of a
   tie does not depend on which was written first. */
typedef struct gospa_fragment_rank {
    uint64_t size, hash;
} gospa_fragment_rank;

/* Sets fragment_of to start + 1 throughout the fragment of node `start`. */
GOSPA_PRIVATE gospa_fragment_rank gospa_flood_fragment(const gospa_molecule *molecule, int start,
                                                       const uint64_t *colours, int *queue,
                                                       int *fragment_of) {
    gospa_fragment_rank rank = {0, 0};
    int queued = 0;
    queue[queued++] = start;
    fragment_of[start] = start + 1;
    for (int head = 0; head < queued; head++) {
        int node = queue[head], element = molecule->elements[node];
        if (element != GOSPA_HYDROGEN)
            rank.size += (UINT64_C(1) << 48) + ((uint64_t)(element == GOSPA_CARBON) << 32) +
                         (uint64_t)element;
        rank.hash += colours[node];
        for (int k = molecule->first[node]; k < molecule->first[node + 1]; k++) {
            int other = molecule->ends[molecule->links[k]];
            if (!fragment_of[other])
                queue[queued++] = other;
            fragment_of[other] = start + 1;
        }
    }
    return rank;
}

/* Sets node_of, which starts as zeros, to -1 outside the largest fragment. */
GOSPA_PRIVATE int gospa_drop_lesser_fragments(gospa_call *call, gospa_arena *arena,
                                              const gospa_molecule *molecule, int *node_of) {
    uint64_t *colours = GOSPA_NEW(call, arena, uint64_t, 2 * molecule->node_count);
    int *queue = GOSPA_NEW(call, arena, int, molecule->node_count), largest = 0;
    gospa_fragment_rank best = {0, 0};
    if (!colours || !queue)
        return 0;
    gospa_colour_nodes(molecule, colours);
    for (int node = 0; node < molecule->node_count; node++) {
        gospa_fragment_rank rank;
        if (node_of[node])
            continue;
        rank = gospa_flood_fragment(molecule, node, colours, queue, node_of);
        if (rank.size > best.size || (rank.size == best.size && rank.hash > best.hash)) {
            best = rank;
            largest = node + 1;
        }
    }
    for (int node = 0; node < molecule->node_count; node++)
        node_of[node] = node_of[node] == largest ? 0 : -1;
    return 1;
}

GOSPA_PRIVATE void gospa_add_hydrogen_node(gospa_molecule *molecule, int bearer, int number) {
    gospa_node_facts atom = {(int16_t)number, 0, 0, 0, 0};
    gospa_edge_facts bond = {0, GOSPA_BOND_SINGLE, GOSPA_BOND_SINGLE};
    molecule->nodes[bearer].hydrogens--;
    gospa_add_edge(molecule, bearer, gospa_add_node(molecule, GOSPA_HYDROGEN, atom), bond);
}

/* Copies the nodes whose node_of is not -1, and sets it to their new places. */
GOSPA_PRIVATE gospa_molecule *gospa_copy_nodes(gospa_call *call, gospa_arena *arena,
                                               const gospa_molecule *source, int *node_of,
                                               int hydrogen_nodes) {
    int nodes = 0, ends = 0, added = 0;
    gospa_molecule *copy;
    for (int node = 0; node < source->node_count; node++) {
        if (node_of[node] < 0)
            continue;
        node_of[node] = nodes++;
        ends += source->first[node + 1] - source->first[node];
        added += hydrogen_nodes ? source->nodes[node].hydrogens : 0;
    }
    if (nodes + added > GOSPA_MAX_ATOMS || ends / 2 + added > GOSPA_MAX_BONDS) {
        gospa_fail(call, GOSPA_ERROR_LIMIT,
                   "with its hydrogens the molecule is beyond the limit of %d atoms and %d bonds",
                   GOSPA_MAX_ATOMS, GOSPA_MAX_BONDS);
        return NULL;
    }
    copy = gospa_new_molecule(call, arena, nodes + added, ends / 2 + added,
                              hydrogen_nodes ? 0 : source->drawn_count);
    if (!copy)
        return NULL;
    for (int node = 0; node < source->node_count; node++)
        if (node_of[node] >= 0)
            gospa_add_node(copy, source->elements[node], source->nodes[node]);
    for (int end = 0; end < 2 * source->edge_count; end += 2)
        if (node_of[source->ends[end]] >= 0)
            gospa_add_edge(copy, node_of[source->ends[end]], node_of[source->ends[end + 1]],
                           source->edges[end / 2]);
    for (int i = 0; i < source->drawn_count; i++) {
        int bearer = node_of[source->drawn[i].node];
        if (bearer >= 0 && hydrogen_nodes)
            gospa_add_hydrogen_node(copy, bearer, source->drawn[i].number);
        else if (bearer >= 0)
            gospa_add_drawn_hydrogen(copy, source->drawn[i].number, bearer);
    }
    for (int node = 0; hydrogen_nodes && node < nodes; node++)
        while (copy->nodes[node].hydrogens > 0)
            gospa_add_hydrogen_node(copy, node, -1);
    return gospa_seal_molecule(copy);
}

/* gospa_molecule_copy into an arena. Returns null on failure. */
GOSPA_PRIVATE gospa_molecule *gospa_derive_molecule(gospa_call *call, gospa_arena *arena,
                                                    const gospa_molecule *source,
                                                    unsigned options) {
    gospa_arena temporary = {NULL, NULL, NULL};
    int whole = !(options & GOSPA_LARGEST_FRAGMENT) || source->node_count == 0;
    int *node_of = GOSPA_NEW(call, &temporary, int, source->node_count);
    gospa_molecule *copy = NULL;
    if (node_of && (whole || gospa_drop_lesser_fragments(call, &temporary, source, node_of)))
        copy =
            gospa_copy_nodes(call, arena, source, node_of, (options & GOSPA_HYDROGEN_NODES) != 0);
    if (copy && whole) {
        copy->loose_hydrogens = source->loose_hydrogens;
        copy->loose_charge = source->loose_charge;
    }
    gospa_rewind(call, &temporary, NULL);
    return copy;
}

GOSPA_API gospa_status gospa_molecule_copy(const gospa_context *context,
                                           const gospa_molecule *molecule, unsigned options,
                                           gospa_molecule **copy, gospa_error *error) {
    gospa_arena arena = {NULL, NULL, NULL};
    gospa_molecule *made = NULL;
    gospa_call call;
    if (!gospa_begin_molecule(&call, context, copy, error))
        return gospa_end(&call);
    if (!molecule)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the molecule is null");
    else if (options & ~(GOSPA_LARGEST_FRAGMENT | GOSPA_HYDROGEN_NODES))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the options have an unknown bit");
    else
        made = gospa_derive_molecule(&call, &arena, molecule, options);
    return gospa_end_molecule(&call, made, &arena, copy);
}

#endif /* GOSPA_CHEM_COPY_H */

/* ---- A molecule in a file, as it was perceived ----

    molecule  u16 nodes, u16 edges, i32 loose hydrogens, i32 loose charge, the nodes, the edges
    node      u8 element, u8 charge + 128, u8 aromatic, u16 hydrogens, u16 ring size
    edge      u16 from, u16 to, u8 type, u8 Kekule type, u16 ring size

The caller's numbering is not kept: a loaded atom's number is its node. */
#ifndef GOSPA_CHEM_STORE_H
#define GOSPA_CHEM_STORE_H

#define GOSPA_STORED_MOLECULE_BYTES 12 /* at least */
#define GOSPA_STORED_NODE_BYTES 7
#define GOSPA_STORED_EDGE_BYTES 8

GOSPA_PRIVATE void gospa_put_molecule(gospa_writer *writer, const gospa_molecule *molecule) {
    gospa_put_number(writer, (uint64_t)molecule->node_count, 2);
    gospa_put_number(writer, (uint64_t)molecule->edge_count, 2);
    gospa_put_int(writer, molecule->loose_hydrogens);
    gospa_put_int(writer, molecule->loose_charge);
    for (int node = 0; node < molecule->node_count; node++) {
        const gospa_node_facts *facts = &molecule->nodes[node];
        gospa_put_number(writer, (uint64_t)molecule->elements[node], 1);
        gospa_put_number(writer, (uint8_t)(facts->charge + 128), 1);
        gospa_put_number(writer, facts->aromatic, 1);
        gospa_put_number(writer, facts->hydrogens, 2);
        gospa_put_number(writer, facts->ring_size, 2);
    }
    for (int end = 0; end < 2 * molecule->edge_count; end += 2) {
        const gospa_edge_facts *facts = &molecule->edges[end / 2];
        gospa_put_number(writer, (uint64_t)molecule->ends[end], 2);
        gospa_put_number(writer, (uint64_t)molecule->ends[end + 1], 2);
        gospa_put_number(writer, facts->type, 1);
        gospa_put_number(writer, facts->kekule, 1);
        gospa_put_number(writer, facts->ring_size, 2);
    }
}

/* A number of `size` bytes from least to most; any other fails the call and gives `least`. */
GOSPA_PRIVATE int gospa_get_fact(gospa_reader *reader, size_t size, int least, int most) {
    int number = (int)gospa_get_number(reader, size);
    if (number >= least && number <= most)
        return number;
    gospa_damaged(reader, "a molecule has a number out of range");
    return least;
}

GOSPA_PRIVATE void gospa_get_node(gospa_reader *reader, gospa_molecule *molecule, int nodes) {
    int element = gospa_get_fact(reader, 1, 1, GOSPA_LAST_ELEMENT);
    gospa_node_facts facts;
    facts.number = (int16_t)molecule->node_count;
    facts.charge =
        (int8_t)(gospa_get_fact(reader, 1, 128 - GOSPA_MOST_CHARGE, 128 + GOSPA_MOST_CHARGE) - 128);
    facts.aromatic = (uint8_t)gospa_get_fact(reader, 1, 0, 1);
    facts.hydrogens =
        (uint16_t)gospa_get_fact(reader, 2, 0, GOSPA_MAX_ATOMS + GOSPA_MOST_HYDROGENS);
    facts.ring_size = (uint16_t)gospa_get_fact(reader, 2, 0, nodes);
    gospa_add_node(molecule, element, facts);
}

GOSPA_PRIVATE void gospa_get_edge(gospa_reader *reader, gospa_molecule *molecule) {
    int from = gospa_get_fact(reader, 2, 0, molecule->node_count - 1);
    int to = gospa_get_fact(reader, 2, 0, molecule->node_count - 1);
    gospa_edge_facts facts;
    facts.type = (uint8_t)gospa_get_number(reader, 1);
    facts.kekule = (uint8_t)gospa_get_number(reader, 1);
    facts.ring_size = (uint16_t)gospa_get_fact(reader, 2, 0, molecule->node_count);
    if (!gospa_is_bond_type(facts.type) || !gospa_is_bond_type(facts.kekule))
        gospa_damaged(reader, "a molecule has a bond of no known type");
    gospa_add_edge(molecule, from, to, facts);
}

GOSPA_PRIVATE int gospa_check_stored_edges(gospa_reader *reader, const gospa_molecule *molecule) {
    gospa_arena temporary = {NULL, NULL, NULL};
    int *seen_from = GOSPA_NEW(reader->call, &temporary, int, molecule->node_count);
    if (seen_from && gospa_find_repeated_edge(molecule->ends, molecule->node_count, molecule->first,
                                              molecule->links, seen_from) >= 0)
        gospa_damaged(reader, "a molecule repeats a bond");
    gospa_rewind(reader->call, &temporary, NULL);
    return !gospa_failed(reader->call);
}

/* The next molecule, or null. Even then the arena may have grown. */
GOSPA_PRIVATE gospa_molecule *gospa_get_molecule(gospa_reader *reader, gospa_arena *arena) {
    const int most_loose = GOSPA_MAX_ATOMS * (GOSPA_MOST_HYDROGENS + 1);
    int nodes = gospa_get_fact(reader, 2, 0, GOSPA_MAX_ATOMS);
    int edges = gospa_get_fact(reader, 2, 0, nodes > 1 ? GOSPA_MAX_BONDS : 0);
    gospa_molecule *molecule;
    if ((size_t)nodes * GOSPA_STORED_NODE_BYTES + (size_t)edges * GOSPA_STORED_EDGE_BYTES >
        reader->left)
        gospa_damaged(reader, "a molecule is cut short");
    molecule = gospa_new_molecule(reader->call, arena, nodes, edges, 0);
    if (!molecule)
        return NULL;
    molecule->loose_hydrogens = gospa_get_int(reader, 0, most_loose);
    molecule->loose_charge = gospa_get_int(reader, -most_loose, most_loose);
    for (int node = 0; node < nodes; node++)
        gospa_get_node(reader, molecule, nodes);
    for (int edge = 0; edge < edges; edge++)
        gospa_get_edge(reader, molecule);
    return gospa_check_stored_edges(reader, gospa_seal_molecule(molecule)) ? molecule : NULL;
}

#endif /* GOSPA_CHEM_STORE_H */

/* ---- A molecule as it was written: what every reader fills, and perception then works on ---- */
#ifndef GOSPA_CHEM_DRAFT_H
#define GOSPA_CHEM_DRAFT_H

/* Steps of ring search and matching for one molecule: a fraction of a second. A graphene sheet of
   GOSPA_MAX_ATOMS takes under a tenth of them. */
#define GOSPA_PERCEPTION_STEPS 30000000L

typedef struct gospa_draft_atom {
    int element, charge;
    int hydrogens; /* that are not atoms of the draft */
    int exact_hydrogens;
    int stated_valence; /* by a molfile, or 0 */
    int radicals;       /* unpaired electrons, likewise */
    int aromatic;       /* as written; after perception, as perceived */
    int ring_size;
    size_t place;
} gospa_draft_atom;

typedef struct gospa_draft_bond {
    int type; /* GOSPA_BOND_AROMATIC only until a Kekule form is found */
    int aromatic;
    int ring_size;
    size_t place;
} gospa_draft_bond;

typedef struct gospa_draft {
    gospa_call *call;
    gospa_arena arena;
    size_t *blame; /* the field of the call's error that places go in */
    long steps;
    int atom_count, bond_count;
    gospa_draft_atom *atoms;
    gospa_draft_bond *bonds;
    int *ends;
    uint16_t *first, *links; /* as in a molecule, once every bond is there */
} gospa_draft;

#define GOSPA_DRAFT_NEW(draft, type, count) GOSPA_NEW((draft)->call, &(draft)->arena, type, count)

/* gospa_fail_at(draft, place, status, format, ...) is gospa_fail with a place. */
#define gospa_fail_at(draft, place, ...)                                                           \
    gospa_place_failure(draft, place, gospa_record_failure((draft)->call, __VA_ARGS__))

GOSPA_INLINE int gospa_place_failure(const gospa_draft *draft, size_t place, int recorded) {
    if (recorded)
        *draft->blame = place;
    return 0;
}

GOSPA_PRIVATE void gospa_begin_draft(gospa_draft *draft, gospa_call *call, size_t *blame) {
    memset(draft, 0, sizeof *draft);
    draft->call = call;
    draft->blame = blame;
}

/* Makes room for so many atoms and bonds, or for the most that a molecule may have. */
GOSPA_PRIVATE int gospa_reserve_draft(gospa_draft *draft, size_t atoms, size_t bonds) {
    atoms = GOSPA_MIN(atoms, GOSPA_MAX_ATOMS);
    bonds = GOSPA_MIN(bonds, GOSPA_MAX_BONDS);
    draft->atoms = GOSPA_DRAFT_NEW(draft, gospa_draft_atom, atoms);
    draft->bonds = GOSPA_DRAFT_NEW(draft, gospa_draft_bond, bonds);
    draft->ends = GOSPA_DRAFT_NEW(draft, int, 2 * bonds);
    return draft->atoms && draft->bonds && draft->ends;
}

GOSPA_PRIVATE int gospa_check_size(const gospa_draft *draft, size_t atoms, size_t bonds,
                                   size_t place) {
    if (atoms > GOSPA_MAX_ATOMS)
        return gospa_fail_at(draft, place, GOSPA_ERROR_LIMIT,
                             "the molecule has more than %d atoms, which is the limit",
                             GOSPA_MAX_ATOMS);
    if (bonds > GOSPA_MAX_BONDS)
        return gospa_fail_at(draft, place, GOSPA_ERROR_LIMIT,
                             "the molecule has more than %d bonds, which is the limit",
                             GOSPA_MAX_BONDS);
    return 1;
}

/* The new atom, or null at the limit. */
GOSPA_PRIVATE gospa_draft_atom *gospa_draft_add_atom(gospa_draft *draft, size_t place) {
    if (!gospa_check_size(draft, (size_t)draft->atom_count + 1, 0, place))
        return NULL;
    draft->atoms[draft->atom_count].place = place;
    return &draft->atoms[draft->atom_count++];
}

GOSPA_PRIVATE int gospa_draft_add_bond(gospa_draft *draft, int from, int to, int type,
                                       size_t place) {
    size_t bond = (size_t)draft->bond_count;
    if (!gospa_check_size(draft, 0, bond + 1, place))
        return 0;
    draft->ends[2 * bond] = from;
    draft->ends[2 * bond + 1] = to;
    draft->bonds[bond].type = type;
    draft->bonds[bond].place = place;
    draft->bond_count++;
    return 1;
}

/* End 0 or 1 of a bond. */
GOSPA_INLINE int gospa_end_of(const gospa_draft *draft, int bond, int end) {
    return draft->ends[2 * bond + end];
}

/* The far atom and the bond of link k, which runs from first[atom] to first[atom + 1] - 1. */
GOSPA_INLINE int gospa_linked_atom(const gospa_draft *draft, int k) {
    return draft->ends[draft->links[k]];
}

GOSPA_INLINE gospa_draft_bond *gospa_linked_bond(const gospa_draft *draft, int k) {
    return &draft->bonds[draft->links[k] / 2];
}

/* What link k adds to its near atom's valence. A dative bond adds nothing to the donor's. */
GOSPA_INLINE int gospa_link_valence(const gospa_draft *draft, int k) {
    int type = gospa_linked_bond(draft, k)->type;
    return type == GOSPA_BOND_DATIVE ? draft->links[k] % 2 == 0 : gospa_bond_order(type);
}

/* The orders of an atom's bonds, aromatic ones as single, and its hydrogens so far. */
GOSPA_PRIVATE int gospa_valence(const gospa_draft *draft, int atom) {
    int valence = draft->atoms[atom].hydrogens;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++)
        valence += gospa_link_valence(draft, k);
    return valence;
}

GOSPA_PRIVATE int gospa_count_bonds_of_type(const gospa_draft *draft, int atom, int type) {
    int count = 0;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++)
        count += gospa_linked_bond(draft, k)->type == type;
    return count;
}

GOSPA_INLINE int gospa_degree(const gospa_draft *draft, int atom) {
    return draft->first[atom + 1] - draft->first[atom];
}

/* Counts steps against the limit. Returns whether to go on. */
GOSPA_PRIVATE int gospa_spend_steps(gospa_draft *draft, int steps) {
    draft->steps += steps;
    return draft->steps <= GOSPA_PERCEPTION_STEPS ||
           gospa_fail(draft->call, GOSPA_ERROR_LIMIT,
                      "the rings are too tangled: perceiving them is limited to %ld steps",
                      GOSPA_PERCEPTION_STEPS);
}

#endif /* GOSPA_CHEM_DRAFT_H */

/* ---- One form for the groups that are written in several ---- */
#ifndef GOSPA_CHEM_NORMALISE_H
#define GOSPA_CHEM_NORMALISE_H

/* The first link of an atom, by a bond of this type, to a terminal atom of this element and charge
   that bears no hydrogen; or -1. */
GOSPA_PRIVATE int gospa_find_terminal(const gospa_draft *draft, int atom, int type, int element,
                                      int charge) {
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        int other = gospa_linked_atom(draft, k);
        const gospa_draft_atom *terminal = &draft->atoms[other];
        if (gospa_linked_bond(draft, k)->type == type && terminal->element == element &&
            terminal->charge == charge && terminal->hydrogens == 0 &&
            gospa_degree(draft, other) == 1)
            return k;
    }
    return -1;
}

/* Moves a pair of electrons from the bond of link k to its far atom, or back if `pairs` is -1:
   X=Y becomes [X+][Y-]. Returns 0 if k is -1. */
GOSPA_PRIVATE int gospa_separate_charges(gospa_draft *draft, int k, int pairs) {
    if (k < 0)
        return 0;
    gospa_linked_bond(draft, k)->type -= pairs;
    for (int end = 0; end < 2; end++) {
        gospa_draft_atom *atom = &draft->atoms[draft->ends[draft->links[k] ^ end]];
        atom->charge += end ? pairs : -pairs;
        if (atom->stated_valence > 0)
            atom->stated_valence -= pairs;
    }
    return 1;
}

/* N(=O)=O, n=O and N=N#N lose their five-valent nitrogen; [X-][N+]#N becomes X=[N+]=[N-]. */
GOSPA_PRIVATE void gospa_normalise_nitrogen(gospa_draft *draft, int atom) {
    int charge = draft->atoms[atom].charge;
    int triple = gospa_find_terminal(draft, atom, GOSPA_BOND_TRIPLE, GOSPA_NITROGEN, 0);
    int aromatic = gospa_count_bonds_of_type(draft, atom, GOSPA_BOND_AROMATIC) > 0;
    if (charge == 0 && gospa_valence(draft, atom) + aromatic == 5) {
        int oxo = gospa_find_terminal(draft, atom, GOSPA_BOND_DOUBLE, GOSPA_OXYGEN, 0);
        gospa_separate_charges(draft, oxo >= 0 ? oxo : triple, 1);
    } else if (charge == 1 && triple >= 0 && gospa_degree(draft, atom) == 2) {
        int single = draft->first[atom] + (triple == draft->first[atom]);
        const gospa_draft_atom *anion = &draft->atoms[gospa_linked_atom(draft, single)];
        if (gospa_linked_bond(draft, single)->type == GOSPA_BOND_SINGLE && anion->charge < 0 &&
            (anion->element == GOSPA_CARBON || anion->element == GOSPA_NITROGEN)) {
            gospa_separate_charges(draft, single, -1);
            gospa_separate_charges(draft, triple, 1);
        }
    }
}

/* OCl(=O)=O becomes O[Cl+2]([O-])[O-]. */
GOSPA_PRIVATE void gospa_normalise_halogen(gospa_draft *draft, int atom) {
    int electrons_used = gospa_valence(draft, atom) + draft->atoms[atom].charge;
    if (draft->atoms[atom].charge < 0 || draft->atoms[atom].hydrogens > 0 || electrons_used > 7 ||
        electrons_used % 2 == 0)
        return;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++)
        if (draft->atoms[gospa_linked_atom(draft, k)].element != GOSPA_OXYGEN)
            return;
    while (gospa_separate_charges(
        draft, gospa_find_terminal(draft, atom, GOSPA_BOND_DOUBLE, GOSPA_OXYGEN, 0), 1)) {
    }
}

/* [S+][O-] becomes S=O, and likewise for P. */
GOSPA_PRIVATE void gospa_normalise_oxide(gospa_draft *draft, int atom) {
    while (draft->atoms[atom].charge > 0 &&
           gospa_separate_charges(
               draft, gospa_find_terminal(draft, atom, GOSPA_BOND_SINGLE, GOSPA_OXYGEN, -1), -1)) {
    }
}

/* In [NH3][Pt] the nitrogen has a bond too many, so its bond to the metal is a dative one. */
GOSPA_PRIVATE void gospa_normalise_ligand(gospa_draft *draft, int atom) {
    gospa_draft_atom *ligand = &draft->atoms[atom];
    int valence = gospa_valence(draft, atom);
    if (ligand->element == GOSPA_CARBON && ligand->aromatic && ligand->charge == 0)
        valence++; /* the double bond that it has yet to get */
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        int metal = gospa_linked_atom(draft, k), link = draft->links[k];
        if (gospa_linked_bond(draft, k)->type != GOSPA_BOND_SINGLE ||
            !gospa_is_metal(draft->atoms[metal].element))
            continue;
        if (gospa_is_metal(ligand->element) || ligand->element == GOSPA_HYDROGEN ||
            gospa_allows_valence(gospa_valences(ligand->element, ligand->charge), valence--))
            return;
        gospa_linked_bond(draft, k)->type = GOSPA_BOND_DATIVE;
        ligand->stated_valence -= ligand->stated_valence > 0;
        if (link % 2 == 1)
            continue;
        /* Turn the bond round, so that it starts at the donor. */
        for (int back = draft->first[metal]; back < draft->first[metal + 1]; back++)
            if (draft->links[back] == link + 1)
                draft->links[back] = (uint16_t)link;
        draft->links[k] = (uint16_t)(link + 1);
        draft->ends[link] = atom;
        draft->ends[link + 1] = metal;
    }
}

GOSPA_PRIVATE void gospa_normalise(gospa_draft *draft) {
    for (int atom = 0; atom < draft->atom_count; atom++) {
        int element = draft->atoms[atom].element;
        if (element == GOSPA_NITROGEN)
            gospa_normalise_nitrogen(draft, atom);
        else if (element == GOSPA_PHOSPHORUS || element == GOSPA_SULFUR)
            gospa_normalise_oxide(draft, atom);
        else if (element == GOSPA_CHLORINE || element == GOSPA_BROMINE || element == GOSPA_IODINE)
            gospa_normalise_halogen(draft, atom);
    }
    for (int atom = 0; atom < draft->atom_count; atom++)
        gospa_normalise_ligand(draft, atom);
}

#endif /* GOSPA_CHEM_NORMALISE_H */

/* ---- Rings ----

A ring is a shortest cycle through some bond. Unlike a "smallest set of smallest rings", these do
not depend on the order of the atoms. Dative bonds and hydrogens close no ring. */
#ifndef GOSPA_CHEM_RINGS_H
#define GOSPA_CHEM_RINGS_H

#define GOSPA_UNMEASURED_RING (-1)

GOSPA_PRIVATE int gospa_may_close_ring(const gospa_draft *draft, int bond) {
    return draft->bonds[bond].type != GOSPA_BOND_DATIVE &&
           draft->atoms[gospa_end_of(draft, bond, 0)].element != GOSPA_HYDROGEN &&
           draft->atoms[gospa_end_of(draft, bond, 1)].element != GOSPA_HYDROGEN;
}

typedef struct gospa_descent {
    int depth;   /* from 1; 0 until the atom is reached */
    int highest; /* the least depth that its subtree has a bond to */
    int entry;   /* the link that led to it */
    int next;    /* the next of its own links to follow */
} gospa_descent;

/* Depth-first search from `atom`. A bond is in a ring unless it is a tree bond that nothing below
   it reaches across (Tarjan). */
GOSPA_PRIVATE void gospa_mark_ring_bonds(gospa_draft *draft, gospa_descent *tree, int atom) {
    gospa_descent root = {1, 1, -2, draft->first[atom]};
    tree[atom] = root;
    for (;;) {
        gospa_descent *here = &tree[atom];
        if (here->next < draft->first[atom + 1]) {
            int link = draft->links[here->next++], other = draft->ends[link];
            if (link / 2 == here->entry / 2 || !gospa_may_close_ring(draft, link / 2))
                continue;
            if (tree[other].depth) {
                here->highest = GOSPA_MIN(here->highest, tree[other].depth);
                draft->bonds[link / 2].ring_size = GOSPA_UNMEASURED_RING;
            } else {
                gospa_descent child = {here->depth + 1, here->depth + 1, link, draft->first[other]};
                tree[atom = other] = child;
            }
        } else if (here->entry >= 0) {
            if (here->highest < here->depth)
                draft->bonds[here->entry / 2].ring_size = GOSPA_UNMEASURED_RING;
            atom = draft->ends[here->entry ^ 1];
            tree[atom].highest = GOSPA_MIN(tree[atom].highest, here->highest);
        } else {
            return;
        }
    }
}

/* Breadth-first search over ring bonds, from end 0 of a bond to end 1 the long way round. */
typedef struct gospa_ring_search {
    const int *allowed; /* nonzero for each atom that may be entered; null for all */
    int *depth;         /* from 1 at the start; 0 if not reached */
    int *ways;          /* the shortest paths to each atom, counted up to GOSPA_MAX_ATOMS */
    int *queue;
    int reached;
} gospa_ring_search;

GOSPA_PRIVATE int gospa_new_ring_search(gospa_draft *draft, const int *allowed,
                                        gospa_ring_search *search) {
    search->allowed = allowed;
    search->reached = 0;
    search->depth = GOSPA_DRAFT_NEW(draft, int, 3 * draft->atom_count);
    if (!search->depth)
        return 0;
    search->ways = search->depth + draft->atom_count;
    search->queue = search->ways + draft->atom_count;
    return 1;
}

/* The size of the shortest cycle through a bond; 0 if it is above `largest` or the call failed. */
GOSPA_PRIVATE int gospa_search_ring(gospa_draft *draft, gospa_ring_search *search, int bond,
                                    int largest) {
    int start = gospa_end_of(draft, bond, 0), goal = gospa_end_of(draft, bond, 1), steps = 0;
    int *depth = search->depth, *ways = search->ways;
    while (search->reached > 0)
        depth[search->queue[--search->reached]] = 0;
    search->queue[search->reached++] = start;
    depth[start] = ways[start] = 1;
    for (int head = 0; head < search->reached; head++) {
        int atom = search->queue[head];
        if (depth[atom] == (depth[goal] ? depth[goal] : largest))
            break;
        steps += gospa_degree(draft, atom);
        for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
            int other = gospa_linked_atom(draft, k);
            if (draft->links[k] / 2 == bond || gospa_linked_bond(draft, k)->ring_size == 0 ||
                (search->allowed && !search->allowed[other]))
                continue;
            if (!depth[other]) {
                depth[other] = depth[atom] + 1;
                ways[other] = 0;
                search->queue[search->reached++] = other;
            }
            if (depth[other] == depth[atom] + 1)
                ways[other] = GOSPA_MIN(ways[other] + ways[atom], GOSPA_MAX_ATOMS);
        }
    }
    return gospa_spend_steps(draft, steps) ? depth[goal] : 0;
}

/* The link that carries on from `link` if it leads to an atom with two ring bonds, or else -1. */
GOSPA_PRIVATE int gospa_continue_strand(const gospa_draft *draft, int link) {
    int atom = draft->ends[link], onward = -1;
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        if (draft->links[k] / 2 == link / 2 || gospa_linked_bond(draft, k)->ring_size == 0)
            continue;
        if (onward >= 0)
            return -1;
        onward = draft->links[k];
    }
    return onward;
}

/* Sets a value, not 0, for each bond of the unbranched strand through `bond`. These all lie in the
   same cycles, so one search serves them all, and a macrocycle takes linear time. */
GOSPA_PRIVATE void gospa_mark_strand(const gospa_draft *draft, int bond, int *values, int value) {
    values[bond] = value;
    for (int end = 0; end < 2; end++)
        for (int link = gospa_continue_strand(draft, 2 * bond + end);
             link >= 0 && !values[link / 2]; link = gospa_continue_strand(draft, link))
            values[link / 2] = value;
}

/* Sets the ring_size of every bond and atom. */
GOSPA_PRIVATE int gospa_find_rings(gospa_draft *draft) {
    gospa_descent *tree = GOSPA_DRAFT_NEW(draft, gospa_descent, draft->atom_count);
    int *sizes = GOSPA_DRAFT_NEW(draft, int, draft->bond_count);
    gospa_ring_search search;
    if (!tree || !sizes || !gospa_new_ring_search(draft, NULL, &search))
        return 0;
    for (int atom = 0; atom < draft->atom_count; atom++)
        if (!tree[atom].depth)
            gospa_mark_ring_bonds(draft, tree, atom);
    for (int bond = 0; bond < draft->bond_count; bond++) {
        if (draft->bonds[bond].ring_size == 0)
            continue;
        if (!sizes[bond]) {
            int size = gospa_search_ring(draft, &search, bond, GOSPA_MAX_ATOMS);
            if (!size)
                return 0;
            gospa_mark_strand(draft, bond, sizes, size);
        }
        draft->bonds[bond].ring_size = sizes[bond];
        for (int end = 0; end < 2; end++) {
            int *least = &draft->atoms[gospa_end_of(draft, bond, end)].ring_size;
            if (*least == 0 || sizes[bond] < *least)
                *least = sizes[bond];
        }
    }
    return 1;
}

#endif /* GOSPA_CHEM_RINGS_H */

/* ---- A perfect matching in a general graph, by Edmonds' blossoms ----

Each unmatched atom grows a tree of alternating paths. An odd ring in the tree, a blossom, is shrunk
to its base by union-find, so a search takes nearly linear time in the atoms that it reaches. */
#ifndef GOSPA_CHEM_MATCHING_H
#define GOSPA_CHEM_MATCHING_H

enum {
    GOSPA_UNREACHED,
    GOSPA_OUTER,
    GOSPA_INNER
};

typedef struct gospa_partner {
    int wanted; /* set by the caller: the atom must be matched */
    int mate;   /* the result, or -1 */
    int side;
    int parent; /* the next atom towards the root, by an unmatched bond */
    int base;   /* union-find over blossoms */
    int visit;
} gospa_partner;

typedef struct gospa_matching {
    gospa_draft *draft;
    gospa_partner *atoms;
    int *queue; /* outer atoms */
    int queued, visits;
} gospa_matching;

GOSPA_PRIVATE int gospa_new_matching(gospa_draft *draft, gospa_matching *matching) {
    memset(matching, 0, sizeof *matching);
    matching->draft = draft;
    matching->atoms = GOSPA_DRAFT_NEW(draft, gospa_partner, draft->atom_count);
    matching->queue = GOSPA_DRAFT_NEW(draft, int, draft->atom_count);
    return matching->atoms && matching->queue;
}

/* The far atom of link k if the matching may use that bond, or else -1. */
GOSPA_PRIVATE int gospa_matchable_atom(const gospa_matching *matching, int k) {
    int other = gospa_linked_atom(matching->draft, k);
    return gospa_linked_bond(matching->draft, k)->aromatic && matching->atoms[other].wanted ? other
                                                                                            : -1;
}

GOSPA_PRIVATE int gospa_blossom_base(gospa_partner *atoms, int atom) {
    while (atoms[atom].base != atom)
        atom = atoms[atom].base = atoms[atoms[atom].base].base;
    return atom;
}

GOSPA_PRIVATE void gospa_make_outer(gospa_matching *matching, int atom) {
    matching->atoms[atom].side = GOSPA_OUTER;
    matching->queue[matching->queued++] = atom;
}

/* Where the paths from two outer atoms to the root meet. They climb in turn. */
GOSPA_PRIVATE int gospa_common_base(gospa_matching *matching, int a, int b) {
    gospa_partner *atoms = matching->atoms;
    int climbers[2] = {a, b};
    matching->visits++;
    for (int turn = 0;; turn ^= 1) {
        int atom = climbers[turn];
        if (atom < 0)
            continue;
        atom = gospa_blossom_base(atoms, atom);
        if (atoms[atom].visit == matching->visits)
            return atom;
        atoms[atom].visit = matching->visits;
        climbers[turn] = atoms[atom].mate < 0 ? -1 : atoms[atoms[atom].mate].parent;
    }
}

/* Takes one side of an odd ring into the blossom, and points it the other way round the ring. The
   bases are joined afterwards, since the walk must see those of the blossoms that it passes. */
GOSPA_PRIVATE void gospa_shrink_blossom(gospa_matching *matching, int start, int across, int base) {
    gospa_partner *atoms = matching->atoms;
    int atom = start;
    while (gospa_blossom_base(atoms, atom) != base) {
        int mate = atoms[atom].mate;
        atoms[atom].parent = across;
        if (atoms[mate].side == GOSPA_INNER)
            gospa_make_outer(matching, mate);
        across = mate;
        atom = atoms[mate].parent;
        matching->draft->steps++;
    }
    for (int end = atom; start != end; start = atoms[atoms[start].mate].parent)
        atoms[start].base = atoms[atoms[start].mate].base = base;
}

GOSPA_PRIVATE void gospa_flip_path(gospa_partner *atoms, int atom) {
    while (atom >= 0) {
        int parent = atoms[atom].parent, next = atoms[parent].mate;
        atoms[atom].mate = parent;
        atoms[parent].mate = atom;
        atom = next;
    }
}

/* An unmatched atom that an alternating path leads to from `root`, or -1. */
GOSPA_PRIVATE int gospa_grow_tree(gospa_matching *matching, int root) {
    gospa_draft *draft = matching->draft;
    gospa_partner *atoms = matching->atoms;
    gospa_make_outer(matching, root);
    for (int head = 0; head < matching->queued; head++) {
        int atom = matching->queue[head];
        if (!gospa_spend_steps(draft, gospa_degree(draft, atom)))
            break;
        for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
            int other = gospa_matchable_atom(matching, k);
            if (other < 0 || atoms[other].side == GOSPA_INNER)
                continue;
            if (atoms[other].side == GOSPA_UNREACHED) {
                atoms[other].parent = atom;
                if (atoms[other].mate < 0)
                    return other;
                atoms[other].side = GOSPA_INNER;
                gospa_make_outer(matching, atoms[other].mate);
            } else if (gospa_blossom_base(atoms, atom) != gospa_blossom_base(atoms, other)) {
                int base = gospa_common_base(matching, atom, other);
                gospa_shrink_blossom(matching, atom, other, base);
                gospa_shrink_blossom(matching, other, atom, base);
            }
        }
    }
    return -1;
}

/* Every atom of a tree is an outer atom or the mate of one. */
GOSPA_PRIVATE void gospa_clear_tree(gospa_matching *matching) {
    gospa_partner *atoms = matching->atoms;
    while (matching->queued > 0) {
        int atom = matching->queue[--matching->queued];
        atoms[atom].side = GOSPA_UNREACHED;
        atoms[atom].base = atom;
        if (atoms[atom].mate >= 0)
            atoms[atoms[atom].mate].side = GOSPA_UNREACHED;
    }
}

/* Pairs the wanted atoms over aromatic bonds. Returns -1, or an atom that cannot be paired. */
GOSPA_PRIVATE int gospa_match(gospa_matching *matching) {
    gospa_partner *atoms = matching->atoms;
    for (int atom = 0; atom < matching->draft->atom_count; atom++) {
        atoms[atom].mate = -1;
        atoms[atom].base = atom;
    }
    for (int atom = 0; atom < matching->draft->atom_count; atom++) {
        int found;
        if (!atoms[atom].wanted || atoms[atom].mate >= 0)
            continue;
        found = gospa_grow_tree(matching, atom);
        gospa_clear_tree(matching);
        if (found < 0)
            return atom;
        gospa_flip_path(atoms, found);
    }
    return -1;
}

#endif /* GOSPA_CHEM_MATCHING_H */

/* ---- From aromatic bonds to single and double ones ---- */
#ifndef GOSPA_CHEM_KEKULE_H
#define GOSPA_CHEM_KEKULE_H

/* Whether an aromatic atom is short of a usual valence while its aromatic bonds count as single. */
GOSPA_PRIVATE int gospa_needs_double_bond(const gospa_draft *draft, int index) {
    const gospa_draft_atom *atom = &draft->atoms[index];
    int valence = gospa_valence(draft, index);
    if (atom->stated_valence > valence) /* a lesser one may be a count of neighbours */
        return 1;
    if (atom->element == GOSPA_CARBON && gospa_count_bonds_of_type(draft, index, GOSPA_BOND_DOUBLE))
        return 0;
    valence += atom->radicals;
    return gospa_next_valence(gospa_valences(atom->element, atom->charge), valence) > valence;
}

/* The neutral nitrogen with this valence that is nearest to an atom over aromatic bonds, or -1. */
GOSPA_PRIVATE int gospa_nearest_nitrogen(gospa_matching *matching, int start, int valence) {
    const gospa_draft *draft = matching->draft;
    int queued = 0, visit = ++matching->visits;
    matching->queue[queued++] = start;
    matching->atoms[start].visit = visit;
    for (int head = 0; head < queued; head++) {
        int atom = matching->queue[head];
        if (draft->atoms[atom].element == GOSPA_NITROGEN && draft->atoms[atom].charge == 0 &&
            gospa_valence(draft, atom) == valence)
            return atom;
        for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
            int other = gospa_linked_atom(draft, k);
            if (gospa_linked_bond(draft, k)->aromatic && matching->atoms[other].visit != visit) {
                matching->atoms[other].visit = visit;
                matching->queue[queued++] = other;
            }
        }
    }
    return -1;
}

/* The usual cause is a nitrogen, so the error points to the likeliest one. */
GOSPA_PRIVATE int gospa_refuse_kekule(gospa_matching *matching, int unmatched) {
    const gospa_draft *draft = matching->draft;
    const char *cause = "this nitrogen, or another, may lack its hydrogen, as in [nH]";
    int atom = gospa_nearest_nitrogen(matching, unmatched, 2);
    if (atom < 0) {
        cause = "this nitrogen, or another, may lack its charge, as in [n+]";
        atom = gospa_nearest_nitrogen(matching, unmatched, 3);
    }
    if (atom < 0) {
        cause = "an atom is left with no double bond; a charge or a hydrogen may be missing";
        atom = unmatched;
    }
    return gospa_fail_at(draft, draft->atoms[atom].place, GOSPA_ERROR_CHEMISTRY,
                         "the aromatic ring has no Kekule form: %s", cause);
}

/* Makes each aromatic bond double if it is matched, and otherwise single. */
GOSPA_PRIVATE void gospa_apply_matching(const gospa_matching *matching) {
    gospa_draft *draft = matching->draft;
    for (int bond = 0; bond < draft->bond_count; bond++) {
        int mate = matching->atoms[gospa_end_of(draft, bond, 0)].mate;
        if (draft->bonds[bond].aromatic)
            draft->bonds[bond].type =
                mate == gospa_end_of(draft, bond, 1) ? GOSPA_BOND_DOUBLE : GOSPA_BOND_SINGLE;
    }
}

/* Leaves no aromatic flag and no bond of the aromatic type. */
GOSPA_PRIVATE int gospa_kekulise(gospa_draft *draft, gospa_matching *matching) {
    int unmatched;
    for (int bond = 0; bond < draft->bond_count; bond++) {
        gospa_draft_bond *written = &draft->bonds[bond];
        if (written->type != GOSPA_BOND_AROMATIC)
            continue;
        if (written->ring_size)
            written->aromatic = 1;
        else
            written->type = GOSPA_BOND_SINGLE; /* as between the rings of biphenyl */
    }
    for (int atom = 0; atom < draft->atom_count; atom++) {
        gospa_draft_atom *written = &draft->atoms[atom];
        if (written->aromatic && !written->ring_size)
            return gospa_fail_at(draft, written->place, GOSPA_ERROR_CHEMISTRY,
                                 "this %s is written as aromatic, but is not in a ring",
                                 gospa_element_symbol(written->element));
        if (written->aromatic && written->element == GOSPA_CARBON &&
            gospa_degree(draft, atom) + written->hydrogens -
                    gospa_count_bonds_of_type(draft, atom, GOSPA_BOND_DATIVE) >
                3)
            return gospa_fail_at(draft, written->place, GOSPA_ERROR_CHEMISTRY,
                                 "this C is written as aromatic, but has four neighbours");
        matching->atoms[atom].wanted = written->aromatic && gospa_needs_double_bond(draft, atom);
        written->aromatic = 0;
    }
    unmatched = gospa_match(matching);
    if (unmatched >= 0)
        return gospa_refuse_kekule(matching, unmatched);
    gospa_apply_matching(matching);
    for (int bond = 0; bond < draft->bond_count; bond++)
        draft->bonds[bond].aromatic = 0;
    return 1;
}

GOSPA_PRIVATE int gospa_is_stray_double_bond(const gospa_draft *draft, int bond) {
    return draft->bonds[bond].type == GOSPA_BOND_DOUBLE && draft->bonds[bond].ring_size &&
           !draft->bonds[bond].aromatic && draft->atoms[gospa_end_of(draft, bond, 0)].aromatic &&
           draft->atoms[gospa_end_of(draft, bond, 1)].aromatic;
}

/* One Kekule form of biphenylene has its double bonds between the benzene rings, where they are not
   aromatic and so would change the graph. This moves them into the rings, if they can all go. */
GOSPA_PRIVATE int gospa_gather_double_bonds(gospa_draft *draft, gospa_matching *matching) {
    int strays = 0;
    for (int atom = 0; atom < draft->atom_count; atom++)
        matching->atoms[atom].wanted = 0;
    for (int bond = 0; bond < draft->bond_count; bond++) {
        int stray = gospa_is_stray_double_bond(draft, bond);
        strays += stray;
        if (stray || (draft->bonds[bond].aromatic && draft->bonds[bond].type == GOSPA_BOND_DOUBLE))
            for (int end = 0; end < 2; end++)
                matching->atoms[gospa_end_of(draft, bond, end)].wanted = 1;
    }
    if (strays > 0 && gospa_match(matching) < 0) {
        gospa_apply_matching(matching);
        for (int bond = 0; bond < draft->bond_count; bond++)
            if (gospa_is_stray_double_bond(draft, bond))
                draft->bonds[bond].type = GOSPA_BOND_SINGLE;
    }
    return !gospa_failed(draft->call);
}

#endif /* GOSPA_CHEM_KEKULE_H */

/* ---- The pi electrons that an atom offers to its rings, by RDKit's default model ---- */
#ifndef GOSPA_CHEM_ELECTRONS_H
#define GOSPA_CHEM_ELECTRONS_H

#define GOSPA_LEAST_ETHER_RING 9 /* from this size on, a ring's O or S is an ether's */

GOSPA_PRIVATE int gospa_more_electronegative(int element, int than) {
    int outer = gospa_outer_electrons(element), other = gospa_outer_electrons(than);
    return outer > other || (outer == other && element < than);
}

typedef struct gospa_pi_bonds {
    int partners;  /* atoms that it shares electrons with, hydrogens included */
    int multiple;  /* bonds above single */
    int surplus;   /* their orders above 1, summed */
    int exocyclic; /* the element across one that is in no ring, or 0 */
} gospa_pi_bonds;

GOSPA_PRIVATE gospa_pi_bonds gospa_find_pi_bonds(const gospa_draft *draft, int atom) {
    gospa_pi_bonds pi = {draft->atoms[atom].hydrogens, 0, 0, 0};
    for (int k = draft->first[atom]; k < draft->first[atom + 1]; k++) {
        int order = gospa_link_valence(draft, k);
        pi.partners += order > 0;
        if (order < 2)
            continue;
        pi.multiple++;
        pi.surplus += order - 1;
        if (!gospa_linked_bond(draft, k)->ring_size)
            pi.exocyclic = draft->atoms[gospa_linked_atom(draft, k)].element;
    }
    return pi;
}

/* The electrons that a ring atom offers, or -1 if it cannot be aromatic. */
GOSPA_PRIVATE int gospa_pi_electrons(const gospa_draft *draft, int index) {
    const gospa_draft_atom *atom = &draft->atoms[index];
    gospa_pi_bonds pi = gospa_find_pi_bonds(draft, index);
    int element = atom->element, usual, radicals, electrons, withdrawn;
    if (pi.partners > 3 || pi.multiple > 1 ||
        (element > GOSPA_ARGON && element != GOSPA_SELENIUM && element != GOSPA_TELLURIUM))
        return -1;
    if ((element == GOSPA_OXYGEN || element == GOSPA_SULFUR) && atom->charge == 0 &&
        atom->ring_size >= GOSPA_LEAST_ETHER_RING)
        return -1;
    usual = gospa_next_valence(gospa_neutral_valences(element), 0);
    radicals = gospa_next_valence(gospa_neutral_valences(element - atom->charge), 0) -
               (pi.partners + pi.surplus);
    if (usual < 2 || radicals < 0 || (radicals > 0 && (element != GOSPA_CARBON || atom->charge)))
        return -1;
    electrons = usual - pi.partners - radicals +
                GOSPA_MAX(gospa_outer_electrons(element) - usual - atom->charge, 0);
    if (pi.surplus > 1)
        electrons = GOSPA_MIN(electrons, 1);
    withdrawn = pi.exocyclic && gospa_more_electronegative(pi.exocyclic, element);
    if (electrons > 1)
        return 2 - (electrons - withdrawn) % 2;
    if (electrons < 0 || !pi.multiple) /* but a carbocation has an empty orbital */
        return electrons == 1 && atom->charge == 1 ? 0 : -1;
    return electrons == 0 ? !pi.exocyclic : !withdrawn;
}

#endif /* GOSPA_CHEM_ELECTRONS_H */

/* ---- The rings themselves: each shortest cycle through a bond, once ---- */
#ifndef GOSPA_CHEM_RING_LIST_H
#define GOSPA_CHEM_RING_LIST_H

#define GOSPA_MOST_RINGS_OF_A_BOND 16 /* a belt of benzene rings has exponentially many */

typedef struct gospa_int_list {
    int *items;
    int count, capacity;
} gospa_int_list;

GOSPA_PRIVATE int gospa_append(gospa_draft *draft, gospa_int_list *list, int item) {
    if (list->count == list->capacity) {
        int capacity = 2 * list->capacity + 64;
        int *items = GOSPA_DRAFT_NEW(draft, int, capacity);
        if (!items || !gospa_spend_steps(draft, 4 * capacity))
            return 0;
        if (list->items)
            memcpy(items, list->items, (size_t)list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
    return 1;
}

enum {
    GOSPA_RINGS_LISTED = 1,
    GOSPA_RINGS_PASSED_OVER = 2
};

typedef struct gospa_ring_list {
    gospa_draft *draft;
    int count;

    /* Ring r is links starts[r] ... starts[r + 1] - 1, each giving a bond and an atom. */
    gospa_int_list links, starts;

    /* Work space. */
    int *listed; /* for each bond: 0, or one of the two above */
    int *path;   /* links of the ring being traced */
    int *tried;  /* at each step of it, how many links were tried */
} gospa_ring_list;

/* Keeps the ring in `path`, unless it was listed from an earlier bond. */
GOSPA_PRIVATE int gospa_keep_ring(gospa_ring_list *rings, int size) {
    gospa_draft *draft = rings->draft;
    for (int i = 0; i < size; i++) {
        int bond = rings->path[i] / 2;
        if (rings->listed[bond] == GOSPA_RINGS_LISTED && draft->bonds[bond].ring_size == size)
            return 1;
    }
    for (int i = 0; i < size; i++)
        if (!gospa_append(draft, &rings->links, rings->path[i]))
            return 0;
    rings->count++;
    return gospa_append(draft, &rings->starts, rings->links.count);
}

/* Follows every shortest path of a finished search back from the far end of its bond. */
GOSPA_PRIVATE int gospa_trace_rings(gospa_ring_list *rings, const int *depth, int bond, int size) {
    gospa_draft *draft = rings->draft;
    int step = 0;
    rings->path[0] = 2 * bond + 1;
    rings->tried[0] = 0;
    while (step >= 0 && gospa_spend_steps(draft, 1)) {
        int atom = draft->ends[rings->path[step]];
        int k = draft->first[atom] + rings->tried[step]++;
        if (step == size - 1) {
            if (!gospa_keep_ring(rings, size))
                return 0;
            step--;
        } else if (k == draft->first[atom + 1]) {
            step--;
        } else if (depth[gospa_linked_atom(draft, k)] == depth[atom] - 1 &&
                   gospa_linked_bond(draft, k)->ring_size) {
            rings->path[++step] = draft->links[k];
            rings->tried[step] = 0;
        }
    }
    return step < 0;
}

/* Lists, into an empty list, the rings whose atoms are all allowed. */
GOSPA_PRIVATE int gospa_list_rings(gospa_draft *draft, const int *allowed, gospa_ring_list *rings) {
    gospa_ring_search search;
    rings->draft = draft;
    rings->listed = GOSPA_DRAFT_NEW(draft, int, draft->bond_count + 2 * draft->atom_count);
    if (!rings->listed || !gospa_new_ring_search(draft, allowed, &search) ||
        !gospa_append(draft, &rings->starts, 0))
        return 0;
    rings->path = rings->listed + draft->bond_count;
    rings->tried = rings->path + draft->atom_count;
    for (int bond = 0; bond < draft->bond_count && !gospa_failed(draft->call); bond++) {
        int size = draft->bonds[bond].ring_size, goal = gospa_end_of(draft, bond, 1), listed;
        if (!size || rings->listed[bond] || !allowed[gospa_end_of(draft, bond, 0)] ||
            !allowed[goal])
            continue;
        listed = gospa_search_ring(draft, &search, bond, size) &&
                 search.ways[goal] <= GOSPA_MOST_RINGS_OF_A_BOND &&
                 gospa_trace_rings(rings, search.depth, bond, size);
        gospa_mark_strand(draft, bond, rings->listed,
                          listed ? GOSPA_RINGS_LISTED : GOSPA_RINGS_PASSED_OVER);
    }
    return !gospa_failed(draft->call);
}

#endif /* GOSPA_CHEM_RING_LIST_H */

/* ---- Aromaticity, by RDKit's default model ----

An atom offers 0, 1 or 2 pi electrons, or cannot be aromatic. A ring of atoms that can, or a group
of such rings fused bond to bond, is aromatic if its rim holds 4n + 2; the rim's bonds are then
marked. */
#ifndef GOSPA_CHEM_AROMATIC_H
#define GOSPA_CHEM_AROMATIC_H

#define GOSPA_MOST_FUSED_RINGS 6    /* in a group */
#define GOSPA_LARGEST_FUSED_RING 24 /* a larger ring is only tried alone */
#define GOSPA_MANY_RINGS 300        /* with more, groups are only pairs */

typedef struct gospa_huckel {
    gospa_draft *draft;
    int *electrons; /* for each atom */
    gospa_ring_list rings;

    /* The rings fused to ring r are fused[fused_starts[r]] ... */
    gospa_int_list fused;
    int *fused_starts;

    /* The group on trial. */
    int group[GOSPA_MOST_FUSED_RINGS], group_size, rim_electrons;
    int *atom_uses, *bond_uses;
    int *frontier, *in_frontier, frontier_size;
} gospa_huckel;

/* Adds a ring to the group, or with `change` -1 takes the last away. An atom of three rings is
   inside the rim, and does not count. */
GOSPA_PRIVATE void gospa_change_group(gospa_huckel *huckel, int ring, int change) {
    const int *starts = huckel->rings.starts.items;
    if (change > 0)
        huckel->group[huckel->group_size] = ring;
    huckel->group_size += change;
    for (int at = starts[ring]; at < starts[ring + 1]; at++) {
        int link = huckel->rings.links.items[at], atom = huckel->draft->ends[link];
        int before = huckel->atom_uses[atom], after = before + change;
        huckel->rim_electrons +=
            huckel->electrons[atom] * ((after == 1 || after == 2) - (before == 1 || before == 2));
        huckel->atom_uses[atom] = after;
        huckel->bond_uses[link / 2] += change;
    }
    huckel->draft->steps += starts[ring + 1] - starts[ring];
}

GOSPA_PRIVATE void gospa_apply_huckel_rule(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    const int *starts = huckel->rings.starts.items;
    if (huckel->rim_electrons % 4 != 2)
        return;
    for (int i = 0; i < huckel->group_size; i++)
        for (int at = starts[huckel->group[i]]; at < starts[huckel->group[i] + 1]; at++) {
            int bond = huckel->rings.links.items[at] / 2;
            if (huckel->bond_uses[bond] != 1)
                continue;
            draft->bonds[bond].aromatic = draft->bonds[bond].type != GOSPA_BOND_TRIPLE;
            for (int end = 0; end < 2; end++)
                draft->atoms[gospa_end_of(draft, bond, end)].aromatic = 1;
        }
}

GOSPA_PRIVATE int gospa_ring_is_marked(const gospa_huckel *huckel, int ring) {
    for (int at = huckel->rings.starts.items[ring]; at < huckel->rings.starts.items[ring + 1]; at++)
        if (!huckel->draft->bonds[huckel->rings.links.items[at] / 2].aromatic)
            return 0;
    return 1;
}

/* Two rings are fused if they share exactly one bond. Each bond has a chain of the links that use
   it: `newest` holds its head and `older` the rest, counted from 1. */
GOSPA_PRIVATE int gospa_list_fused_rings(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    const int *starts = huckel->rings.starts.items, *links = huckel->rings.links.items;
    int *newest = GOSPA_DRAFT_NEW(draft, int, draft->bond_count);
    int *older = GOSPA_DRAFT_NEW(draft, int, huckel->rings.links.count);
    int *ring_of = GOSPA_DRAFT_NEW(draft, int, huckel->rings.links.count);
    int *shared = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count);
    huckel->fused_starts = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count + 1);
    if (!newest || !older || !ring_of || !shared || !huckel->fused_starts)
        return 0;
    for (int ring = 0; ring < huckel->rings.count; ring++) {
        if (starts[ring + 1] - starts[ring] > GOSPA_LARGEST_FUSED_RING)
            continue;
        for (int at = starts[ring]; at < starts[ring + 1]; at++) {
            ring_of[at] = ring;
            older[at] = newest[links[at] / 2];
            newest[links[at] / 2] = at + 1;
        }
    }
    for (int ring = 0; ring < huckel->rings.count; ring++) {
        int end = starts[ring + 1] - starts[ring] > GOSPA_LARGEST_FUSED_RING ? 0 : starts[ring + 1];
        for (int at = starts[ring]; at < end; at++)
            for (int use = newest[links[at] / 2]; use; use = older[use - 1])
                shared[ring_of[use - 1]]++;
        for (int at = starts[ring]; at < end; at++)
            for (int use = newest[links[at] / 2]; use; use = older[use - 1]) {
                int other = ring_of[use - 1];
                if (!gospa_spend_steps(draft, 1) ||
                    (shared[other] == 1 && !gospa_append(draft, &huckel->fused, other)))
                    return 0;
                shared[other] = 0;
            }
        huckel->fused_starts[ring + 1] = huckel->fused.count;
    }
    return 1;
}

/* Tries, once each, the connected groups that add rings of the frontier from `from` on, and up to
   `room` rings in all (Redelmeier's enumeration). */
GOSPA_PRIVATE void gospa_try_groups(gospa_huckel *huckel, int from, int room) {
    int size = huckel->frontier_size;
    for (int i = from; i < size && gospa_spend_steps(huckel->draft, 1); i++) {
        int ring = huckel->frontier[i];
        gospa_change_group(huckel, ring, 1);
        gospa_apply_huckel_rule(huckel);
        if (room > 1) {
            for (int at = huckel->fused_starts[ring]; at < huckel->fused_starts[ring + 1]; at++) {
                int other = huckel->fused.items[at];
                if (!huckel->in_frontier[other])
                    huckel->frontier[huckel->frontier_size++] = other;
                huckel->in_frontier[other] = 1;
            }
            gospa_try_groups(huckel, i + 1, room - 1);
            while (huckel->frontier_size > size)
                huckel->in_frontier[huckel->frontier[--huckel->frontier_size]] = 0;
        }
        gospa_change_group(huckel, ring, -1);
    }
}

/* Only a group that holds a ring with an unmarked bond can mark anything new. */
GOSPA_PRIVATE int gospa_try_fused_rings(gospa_huckel *huckel) {
    gospa_draft *draft = huckel->draft;
    for (int ring = 0; ring < huckel->rings.count; ring++) {
        if (gospa_ring_is_marked(huckel, ring))
            continue;
        if (!huckel->frontier) {
            huckel->frontier = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count);
            huckel->in_frontier = GOSPA_DRAFT_NEW(draft, int, huckel->rings.count);
            if (!huckel->frontier || !huckel->in_frontier || !gospa_list_fused_rings(huckel))
                return 0;
        }
        huckel->frontier[0] = ring;
        huckel->frontier_size = 1;
        huckel->in_frontier[ring] = 1; /* for good: all its groups will have been tried */
        gospa_try_groups(huckel, 0,
                         huckel->rings.count > GOSPA_MANY_RINGS ? 2 : GOSPA_MOST_FUSED_RINGS);
    }
    return !gospa_failed(draft->call);
}

/* Sets the aromatic flags of a draft in Kekule form, whose hydrogens are all counted. */
GOSPA_PRIVATE int gospa_perceive_aromaticity(gospa_draft *draft) {
    int atoms = draft->atom_count, *candidate;
    gospa_huckel huckel;
    memset(&huckel, 0, sizeof huckel);
    huckel.draft = draft;
    huckel.electrons = GOSPA_DRAFT_NEW(draft, int, 3 * atoms + draft->bond_count);
    if (!huckel.electrons)
        return 0;
    candidate = huckel.electrons + atoms;
    huckel.atom_uses = candidate + atoms;
    huckel.bond_uses = huckel.atom_uses + atoms;
    for (int atom = 0; atom < atoms; atom++) {
        huckel.electrons[atom] =
            draft->atoms[atom].ring_size ? gospa_pi_electrons(draft, atom) : -1;
        candidate[atom] = huckel.electrons[atom] >= 0;
    }
    if (!gospa_list_rings(draft, candidate, &huckel.rings))
        return 0;
    for (int ring = 0; ring < huckel.rings.count; ring++) {
        gospa_change_group(&huckel, ring, 1);
        gospa_apply_huckel_rule(&huckel);
        gospa_change_group(&huckel, ring, -1);
    }
    return gospa_try_fused_rings(&huckel);
}

#endif /* GOSPA_CHEM_AROMATIC_H */

/* ---- From a draft to a molecule ---- */
#ifndef GOSPA_CHEM_PERCEIVE_H
#define GOSPA_CHEM_PERCEIVE_H

/* Lists each atom's bonds, and marks as aromatic the atoms of an aromatic bond. */
GOSPA_PRIVATE int gospa_link_draft(gospa_draft *draft) {
    int *seen_from = GOSPA_DRAFT_NEW(draft, int, draft->atom_count), repeated;
    draft->first = GOSPA_DRAFT_NEW(draft, uint16_t, draft->atom_count + 2 + 2 * draft->bond_count);
    if (!seen_from || !draft->first)
        return 0;
    draft->links = draft->first + draft->atom_count + 2;
    gospa_link_ends(draft->ends, draft->bond_count, draft->atom_count, draft->first, draft->links);
    repeated = gospa_find_repeated_edge(draft->ends, draft->atom_count, draft->first, draft->links,
                                        seen_from);
    if (repeated >= 0)
        return gospa_fail_at(draft, draft->bonds[repeated].place, GOSPA_ERROR_FORMAT,
                             gospa_end_of(draft, repeated, 0) == gospa_end_of(draft, repeated, 1)
                                 ? "a bond joins an atom to itself"
                                 : "a bond joins two atoms that are already bonded");
    for (int end = 0; end < 2 * draft->bond_count; end++)
        if (draft->bonds[end / 2].type == GOSPA_BOND_AROMATIC)
            draft->atoms[draft->ends[end]].aromatic = 1;
    return 1;
}

GOSPA_PRIVATE int gospa_refuse_valence(const gospa_draft *draft, int index, int valence) {
    const gospa_draft_atom *atom = &draft->atoms[index];
    unsigned valences = gospa_valences(atom->element, atom->charge);
    const char *hint = "";
    char ion[32] = "";
    int most = 7;
    while (most > 0 && !(valences >> most & 1))
        most--;
    if (atom->charge)
        snprintf(ion, sizeof ion, " with charge %+d", atom->charge);
    else if (valence == most + 1 &&
             (atom->element == GOSPA_NITROGEN || atom->element == GOSPA_OXYGEN))
        hint = "; it may lack a plus charge";
    else if (valence == 4 && gospa_outer_electrons(atom->element) == 3)
        hint = "; it may lack a minus charge";
    return gospa_fail_at(draft, atom->place, GOSPA_ERROR_CHEMISTRY,
                         "this %s%s has %d bonds, and its valence is at most %d%s",
                         gospa_element_symbol(atom->element), ion, valence, most, hint);
}

GOSPA_PRIVATE int gospa_check_valences(const gospa_draft *draft) {
    for (int index = 0; index < draft->atom_count; index++) {
        const gospa_draft_atom *atom = &draft->atoms[index];
        int valence = gospa_valence(draft, index);
        if (!gospa_allows_valence(gospa_valences(atom->element, atom->charge), valence))
            return gospa_refuse_valence(draft, index, valence);
    }
    return 1;
}

GOSPA_PRIVATE void gospa_add_implicit_hydrogens(gospa_draft *draft) {
    for (int index = 0; index < draft->atom_count; index++) {
        gospa_draft_atom *atom = &draft->atoms[index];
        int valence = gospa_valence(draft, index), full = atom->stated_valence;
        if (atom->exact_hydrogens)
            continue;
        if (!full) {
            valence += atom->radicals;
            full = gospa_next_valence(gospa_valences(atom->element, atom->charge), valence);
        }
        atom->hydrogens += GOSPA_MAX(full - valence, 0);
    }
}

/* The heavy atom that a drawn hydrogen is counted on, or -1. */
GOSPA_PRIVATE int gospa_bearer_of(const gospa_draft *draft, int hydrogen) {
    for (int k = draft->first[hydrogen]; k < draft->first[hydrogen + 1]; k++)
        if (draft->atoms[gospa_linked_atom(draft, k)].element != GOSPA_HYDROGEN &&
            gospa_linked_bond(draft, k)->type != GOSPA_BOND_DATIVE)
            return gospa_linked_atom(draft, k);
    return -1;
}

GOSPA_PRIVATE void gospa_fold_hydrogen(const gospa_draft *draft, int hydrogen, const int *node_of,
                                       gospa_molecule *molecule) {
    int bearer = gospa_bearer_of(draft, hydrogen);
    molecule->loose_charge += draft->atoms[hydrogen].charge;
    molecule->loose_hydrogens += draft->atoms[hydrogen].hydrogens + (bearer < 0);
    if (bearer >= 0) {
        molecule->nodes[node_of[bearer]].hydrogens++;
        gospa_add_drawn_hydrogen(molecule, hydrogen, node_of[bearer]);
    }
}

GOSPA_PRIVATE gospa_molecule *gospa_pack_draft(gospa_draft *draft, gospa_arena *arena) {
    int *node_of = GOSPA_DRAFT_NEW(draft, int, draft->atom_count), nodes = 0, edges = 0;
    gospa_molecule *molecule;
    if (!node_of)
        return NULL;
    for (int atom = 0; atom < draft->atom_count; atom++)
        node_of[atom] = draft->atoms[atom].element == GOSPA_HYDROGEN ? -1 : nodes++;
    for (int bond = 0; bond < draft->bond_count; bond++)
        edges += node_of[gospa_end_of(draft, bond, 0)] >= 0 &&
                 node_of[gospa_end_of(draft, bond, 1)] >= 0;
    molecule = gospa_new_molecule(draft->call, arena, nodes, edges, draft->atom_count - nodes);
    if (!molecule)
        return NULL;
    for (int index = 0; index < draft->atom_count; index++) {
        const gospa_draft_atom *atom = &draft->atoms[index];
        gospa_node_facts facts = {(int16_t)index, (uint16_t)atom->hydrogens,
                                  (uint16_t)atom->ring_size, (int8_t)atom->charge,
                                  (uint8_t)atom->aromatic};
        if (node_of[index] >= 0)
            gospa_add_node(molecule, atom->element, facts);
    }
    for (int atom = 0; atom < draft->atom_count; atom++)
        if (node_of[atom] < 0)
            gospa_fold_hydrogen(draft, atom, node_of, molecule);
    for (int index = 0; index < draft->bond_count; index++) {
        const gospa_draft_bond *bond = &draft->bonds[index];
        int from = node_of[gospa_end_of(draft, index, 0)];
        int to = node_of[gospa_end_of(draft, index, 1)];
        gospa_edge_facts facts = {(uint16_t)bond->ring_size,
                                  (uint8_t)(bond->aromatic ? (int)GOSPA_BOND_AROMATIC : bond->type),
                                  (uint8_t)bond->type};
        if (from >= 0 && to >= 0)
            gospa_add_edge(molecule, from, to, facts);
    }
    return gospa_seal_molecule(molecule);
}

GOSPA_PRIVATE int gospa_perceive(gospa_draft *draft) {
    gospa_matching matching;
    if (!gospa_link_draft(draft))
        return 0;
    gospa_normalise(draft);
    if (!gospa_check_valences(draft) || !gospa_find_rings(draft) ||
        !gospa_new_matching(draft, &matching) || !gospa_kekulise(draft, &matching))
        return 0;
    gospa_add_implicit_hydrogens(draft);
    return gospa_check_valences(draft) && gospa_perceive_aromaticity(draft) &&
           gospa_gather_double_bonds(draft, &matching);
}

/* Frees the draft. Returns its molecule, made in `arena`, or null if the call has failed. */
GOSPA_PRIVATE gospa_molecule *gospa_end_draft(gospa_draft *draft, int is_read, gospa_arena *arena) {
    gospa_molecule *molecule =
        is_read && gospa_perceive(draft) ? gospa_pack_draft(draft, arena) : NULL;
    gospa_rewind(draft->call, &draft->arena, NULL);
    return molecule;
}

#endif /* GOSPA_CHEM_PERCEIVE_H */

/* ---- A host's own atoms and bonds ---- */
#ifndef GOSPA_CHEM_BUILDER_H
#define GOSPA_CHEM_BUILDER_H

GOSPA_PRIVATE int gospa_take_atom(gospa_draft *draft, const gospa_atom *given) {
    size_t place = (size_t)draft->atom_count + 1;
    gospa_draft_atom *atom = gospa_draft_add_atom(draft, place);
    if (!atom)
        return 0;
    if (!gospa_element_symbol(given->element))
        return gospa_fail_at(draft, place, GOSPA_ERROR_ARGUMENT,
                             "the element is %d, not an atomic number from 1 to %d", given->element,
                             GOSPA_LAST_ELEMENT);
    if (given->charge < -GOSPA_MOST_CHARGE || given->charge > GOSPA_MOST_CHARGE)
        return gospa_fail_at(draft, place, GOSPA_ERROR_ARGUMENT,
                             "the charge is %d, not from -%d to %d", given->charge,
                             GOSPA_MOST_CHARGE, GOSPA_MOST_CHARGE);
    if (given->hydrogens < 0 || given->hydrogens > GOSPA_MOST_HYDROGENS)
        return gospa_fail_at(draft, place, GOSPA_ERROR_ARGUMENT,
                             "the count of hydrogens is %d, not from 0 to %d", given->hydrogens,
                             GOSPA_MOST_HYDROGENS);
    atom->element = given->element;
    atom->charge = given->charge;
    atom->hydrogens = given->hydrogens;
    atom->exact_hydrogens = given->exact_hydrogens != 0;
    return 1;
}

GOSPA_PRIVATE int gospa_take_bond(gospa_draft *draft, const gospa_bond *given) {
    int from = given->from, to = given->to;
    if (GOSPA_MIN(from, to) < 0 || GOSPA_MAX(from, to) >= draft->atom_count)
        return gospa_fail(draft->call, GOSPA_ERROR_ARGUMENT,
                          "bond %d joins atoms %d and %d, but there are %d atoms, counted from 0",
                          draft->bond_count, from, to, draft->atom_count);
    if (!gospa_is_bond_type((int)given->type))
        return gospa_fail(draft->call, GOSPA_ERROR_ARGUMENT, "bond %d has the unknown type %d",
                          draft->bond_count, (int)given->type);
    return gospa_draft_add_bond(draft, from, to, (int)given->type, (size_t)from + 1);
}

GOSPA_PRIVATE int gospa_take_arrays(gospa_draft *draft, const gospa_atom *atoms, size_t atom_count,
                                    const gospa_bond *bonds, size_t bond_count) {
    if ((atom_count > 0 && !atoms) || (bond_count > 0 && !bonds))
        return gospa_fail(draft->call, GOSPA_ERROR_ARGUMENT, "the atoms or the bonds are null");
    if (!gospa_check_size(draft, atom_count, bond_count, 0) ||
        !gospa_reserve_draft(draft, atom_count, bond_count))
        return 0;
    for (size_t atom = 0; atom < atom_count; atom++)
        if (!gospa_take_atom(draft, &atoms[atom]))
            return 0;
    for (size_t bond = 0; bond < bond_count; bond++)
        if (!gospa_take_bond(draft, &bonds[bond]))
            return 0;
    return 1;
}

GOSPA_API gospa_status gospa_molecule_from_atoms(const gospa_context *context,
                                                 const gospa_atom *atoms, size_t atom_count,
                                                 const gospa_bond *bonds, size_t bond_count,
                                                 gospa_molecule **molecule, gospa_error *error) {
    gospa_arena arena = {NULL, NULL, NULL};
    gospa_call call;
    gospa_draft draft;
    int is_read;
    if (!gospa_begin_molecule(&call, context, molecule, error))
        return gospa_end(&call);
    gospa_begin_draft(&draft, &call, &call.error.item);
    is_read = gospa_take_arrays(&draft, atoms, atom_count, bonds, bond_count);
    return gospa_end_molecule(&call, gospa_end_draft(&draft, is_read, &arena), &arena, molecule);
}

#endif /* GOSPA_CHEM_BUILDER_H */

/* ---- Pieces of text, read without regard to the locale ---- */
#ifndef GOSPA_CHEM_TEXT_H
#define GOSPA_CHEM_TEXT_H

GOSPA_INLINE int gospa_is_digit(int c) {
    return c >= '0' && c <= '9';
}

GOSPA_INLINE int gospa_is_lower(int c) {
    return c >= 'a' && c <= 'z';
}

GOSPA_INLINE int gospa_is_upper(int c) {
    return c >= 'A' && c <= 'Z';
}

GOSPA_INLINE int gospa_is_space(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

GOSPA_INLINE int gospa_to_upper(int c) {
    return gospa_is_lower(c) ? c - 'a' + 'A' : c;
}

GOSPA_INLINE int gospa_to_lower(int c) {
    return gospa_is_upper(c) ? c - 'A' + 'a' : c;
}

GOSPA_INLINE gospa_text gospa_text_of(const char *start, size_t size) {
    gospa_text text = {start ? start : "", start ? size : 0};
    return text;
}

/* The byte at a place, or 0 past the end. */
GOSPA_INLINE int gospa_byte_at(gospa_text text, size_t at) {
    return at < text.size ? (unsigned char)text.start[at] : 0;
}

/* Up to `size` bytes from `from` on. */
GOSPA_INLINE gospa_text gospa_slice(gospa_text text, size_t from, size_t size) {
    from = GOSPA_MIN(from, text.size);
    text.start += from;
    text.size = GOSPA_MIN(size, text.size - from);
    return text;
}

GOSPA_INLINE gospa_text gospa_text_from(gospa_text text, size_t from) {
    return gospa_slice(text, from, text.size);
}

GOSPA_PRIVATE gospa_text gospa_trim(gospa_text text) {
    while (text.size > 0 && gospa_is_space(text.start[text.size - 1]))
        text.size--;
    while (text.size > 0 && gospa_is_space(text.start[0]))
        text = gospa_text_from(text, 1);
    return text;
}

GOSPA_INLINE int gospa_starts_with(gospa_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.start, prefix, size) == 0;
}

GOSPA_INLINE int gospa_text_is(gospa_text text, const char *word) {
    return text.size == strlen(word) && gospa_starts_with(text, word);
}

/* Takes the next run of anything but white space from the front of `rest`. */
GOSPA_PRIVATE gospa_text gospa_take_word(gospa_text *rest) {
    size_t start = 0, end;
    gospa_text word;
    while (gospa_is_space(gospa_byte_at(*rest, start)))
        start++;
    for (end = start; end < rest->size && !gospa_is_space(rest->start[end]);)
        end++;
    word = gospa_slice(*rest, start, end - start);
    *rest = gospa_text_from(*rest, end);
    return word;
}

/* Whether the text is one of the words of a list. */
GOSPA_PRIVATE int gospa_is_one_of(gospa_text text, const char *list) {
    gospa_text rest = gospa_text_of(list, strlen(list));
    while (rest.size > 0) {
        gospa_text word = gospa_take_word(&rest);
        if (word.size == text.size && memcmp(word.start, text.start, text.size) == 0)
            return 1;
    }
    return 0;
}

/* The start of some input, made safe to put in a message. */
typedef struct gospa_quote {
    char text[20];
} gospa_quote;

GOSPA_PRIVATE const char *gospa_quote_text(gospa_text text, gospa_quote *quote) {
    size_t size = GOSPA_MIN(text.size, sizeof quote->text - 1);
    for (size_t i = 0; i < size; i++)
        quote->text[i] = (char)(text.start[i] >= ' ' && text.start[i] <= '~' ? text.start[i] : '?');
    quote->text[size] = 0;
    return quote->text;
}

#endif /* GOSPA_CHEM_TEXT_H */

/* ---- What was probably meant, where a text is not SMILES ----

These functions only word the error, and return 0. Places count from 0, and columns from 1. */
#ifndef GOSPA_CHEM_SMILES_MISTAKES_H
#define GOSPA_CHEM_SMILES_MISTAKES_H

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

/* ---- The grammar of SMILES: one pass, with no recursion ---- */
#ifndef GOSPA_CHEM_SMILES_GRAMMAR_H
#define GOSPA_CHEM_SMILES_GRAMMAR_H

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

/* ---- The SMILES reader: a line of text, with or without a name ---- */
#ifndef GOSPA_CHEM_SMILES_H
#define GOSPA_CHEM_SMILES_H

/* Whether two words are SMILES when joined. A nested call keeps the trial's failure to itself. */
GOSPA_PRIVATE int gospa_join_into_smiles(gospa_draft *draft, gospa_text first, gospa_text second) {
    char *joined = GOSPA_DRAFT_NEW(draft, char, first.size + second.size);
    gospa_call trial;
    gospa_draft trial_draft;
    int parses;
    if (!joined)
        return 0;
    memcpy(joined, first.start, first.size);
    memcpy(joined + first.size, second.start, second.size);
    gospa_begin(&trial, &draft->call->context, NULL);
    trial.bytes_held = draft->call->bytes_held;
    gospa_begin_draft(&trial_draft, &trial, &trial.error.column);
    parses = gospa_parse_smiles(&trial_draft, gospa_text_of(joined, first.size + second.size), 0) &&
             gospa_link_draft(&trial_draft); /* the name C11 is no atom bonded to itself */
    gospa_rewind(&trial, &trial_draft.arena, NULL);
    if (gospa_end(&trial) == GOSPA_ERROR_MEMORY)
        gospa_fail(draft->call, GOSPA_ERROR_MEMORY, "%s", trial.error.message);
    return parses;
}

/* A name may follow white space, but "CC(=O) O" must not pass for acetaldehyde. */
GOSPA_PRIVATE int gospa_parse_smiles_line(gospa_draft *draft, const char *line) {
    gospa_text rest = gospa_text_of(line, strlen(line)), word = gospa_take_word(&rest);
    gospa_text name = gospa_take_word(&rest);
    size_t start = (size_t)(word.start - line), end = start + word.size;
    if (!gospa_check_kind_of_text(draft, word, start))
        return 0;
    if (name.size > 0 && gospa_join_into_smiles(draft, word, name))
        return gospa_bad_smiles(draft, end,
                                "white space ends a SMILES, but more of it seems to follow; remove "
                                "the space, or the name after it");
    return gospa_parse_smiles(draft, gospa_text_of(line, end), start);
}

/* gospa_molecule_from_smiles into an arena. Returns null on failure. */
GOSPA_PRIVATE gospa_molecule *gospa_read_smiles(gospa_call *call, gospa_arena *arena,
                                                const char *smiles) {
    gospa_draft draft;
    gospa_begin_draft(&draft, call, &call->error.column);
    if (!smiles)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the SMILES is null");
    return gospa_end_draft(&draft, smiles && gospa_parse_smiles_line(&draft, smiles), arena);
}

GOSPA_API gospa_status gospa_molecule_from_smiles(const gospa_context *context, const char *smiles,
                                                  gospa_molecule **molecule, gospa_error *error) {
    gospa_arena arena = {NULL, NULL, NULL};
    gospa_call call;
    if (!gospa_begin_molecule(&call, context, molecule, error))
        return gospa_end(&call);
    return gospa_end_molecule(&call, gospa_read_smiles(&call, &arena, smiles), &arena, molecule);
}

#endif /* GOSPA_CHEM_SMILES_H */

/* ---- The frame of an SD file: lines, records, titles and data fields ----

Landmarks are found by their look and not by their line number, so that a blank line too many or too
few costs nothing, and a damaged record does not hide the start of the next. */
#ifndef GOSPA_CHEM_SD_H
#define GOSPA_CHEM_SD_H

#define GOSPA_HEADER_LINES 3 /* title, program and comment, above the counts line */

/* Takes the first line, with its LF, CR or CR LF, from `rest`, and returns it without. */
GOSPA_PRIVATE gospa_text gospa_take_line(gospa_text *rest) {
    size_t size = 0;
    gospa_text line;
    while (size < rest->size && rest->start[size] != '\n' && rest->start[size] != '\r')
        size++;
    line = gospa_slice(*rest, 0, size);
    size += gospa_byte_at(*rest, size) == '\r' && gospa_byte_at(*rest, size + 1) == '\n';
    *rest = gospa_text_from(*rest, size + 1);
    return line;
}

GOSPA_PRIVATE gospa_text gospa_skip_byte_order_mark(gospa_text text) {
    return gospa_starts_with(text, "\xef\xbb\xbf") ? gospa_text_from(text, 3) : text;
}

/* Reads a whole number of up to nine digits, padded or not. A blank field is 0. */
GOSPA_PRIVATE int gospa_parse_int(gospa_text field, int *number) {
    int sign;
    field = gospa_trim(field);
    sign = gospa_byte_at(field, 0);
    if (field.size > 1 && (sign == '-' || sign == '+'))
        field = gospa_text_from(field, 1);
    *number = 0;
    for (size_t i = 0; i < field.size; i++) {
        if (i == 9 || !gospa_is_digit(field.start[i]))
            return 0;
        *number = 10 * *number + field.start[i] - '0';
    }
    *number *= sign == '-' ? -1 : 1;
    return 1;
}

/* Whether a line starts with two numbers of three columns each, as counts and bond lines do. */
GOSPA_PRIVATE int gospa_parse_pair(gospa_text line, int *first, int *second) {
    return gospa_trim(gospa_slice(line, 3, 3)).size > 0 &&
           gospa_parse_int(gospa_slice(line, 0, 3), first) &&
           gospa_parse_int(gospa_slice(line, 3, 3), second) && *first >= 0 && *second >= 0;
}

/* 2000 or 3000 for a counts line with a version tag, and 0 for any other line. */
GOSPA_PRIVATE int gospa_tagged_version(gospa_text line) {
    gospa_text trimmed = gospa_trim(line), tag = gospa_text_from(trimmed, trimmed.size - 5);
    int atoms, bonds;
    if (gospa_to_upper(gospa_byte_at(tag, 0)) != 'V' || !gospa_parse_pair(line, &atoms, &bonds))
        return 0;
    tag = gospa_text_from(tag, 1);
    return gospa_text_is(tag, "2000") ? 2000 : gospa_text_is(tag, "3000") ? 3000 : 0;
}

GOSPA_PRIVATE int gospa_ends_record(gospa_text line) {
    return gospa_text_is(gospa_trim(line), "$$$$");
}

GOSPA_PRIVATE int gospa_ends_table(gospa_text line) {
    return gospa_byte_at(line, 0) == 'M' &&
           gospa_text_is(gospa_trim(gospa_text_from(line, 1)), "END");
}

/* Whether a line opens a data field: "> <name>" and "> DT12" do, and the value ">1000" does not. */
GOSPA_PRIVATE int gospa_parse_field_header(gospa_text line, gospa_text *name) {
    size_t left = 0, right = line.size;
    if (gospa_byte_at(line, 0) != '>')
        return 0;
    while (left < right && line.start[left] != '<')
        left++;
    while (left < right && line.start[right - 1] != '>')
        right--;
    if (left < right) {
        *name = gospa_trim(gospa_slice(line, left + 1, right - left - 2));
        return 1;
    }
    line = gospa_text_from(line, 1);
    *name = gospa_take_word(&line);
    return gospa_starts_with(*name, "DT") && gospa_is_digit(gospa_byte_at(*name, 2));
}

typedef struct gospa_header {
    gospa_text counts; /* empty if there is no counts line */
    gospa_text rest;   /* of the record, after it */
    size_t lines;      /* above it */
} gospa_header;

/* Without a tag, a counts line is known by the line of an atom, or the table's end, below it. */
GOSPA_PRIVATE gospa_header gospa_find_header(gospa_text record) {
    gospa_header header;
    int written = 0, atoms, bonds;
    header.rest = gospa_skip_byte_order_mark(record);
    for (header.lines = 0; header.rest.size > 0 && written <= GOSPA_HEADER_LINES; header.lines++) {
        gospa_text below, next;
        header.counts = gospa_take_line(&header.rest);
        below = header.rest;
        next = gospa_take_line(&below);
        if (gospa_tagged_version(header.counts) ||
            (gospa_parse_pair(header.counts, &atoms, &bonds) &&
             (gospa_ends_table(next) || (next.size > 31 && next.start[5] == '.'))))
            return header;
        if (gospa_ends_record(header.counts))
            break;
        written += gospa_trim(header.counts).size > 0;
    }
    header.counts.size = 0;
    header.rest = record;
    header.lines = GOSPA_HEADER_LINES;
    return header;
}

/* A record also ends where a second molfile starts, as when files are joined with no $$$$ between
   them, unless that molfile is the value of a data field. */
GOSPA_API size_t gospa_sd_record_size(const char *text, size_t size, int is_last) {
    gospa_text whole = gospa_text_of(text, size), rest = gospa_skip_byte_order_mark(whole), name;
    size_t starts[GOSPA_HEADER_LINES + 1] = {0}; /* of the last lines, in a ring */
    size_t field_line = 0, table_end = 0;
    if (is_last && gospa_trim(rest).size == 0)
        return 0;
    for (size_t number = 1; rest.size > 0; number++) {
        gospa_text line;
        starts[number % GOSPA_COUNT_OF(starts)] = whole.size - rest.size;
        line = gospa_take_line(&rest);
        if (!is_last && rest.size == 0 && whole.start[whole.size - 1] != '\n')
            return 0;
        if (gospa_ends_record(line))
            return whole.size - rest.size;
        if (gospa_parse_field_header(line, &name)) {
            field_line = number;
        } else if (gospa_ends_table(line)) {
            table_end = whole.size - rest.size;
        } else if (gospa_tagged_version(line)) {
            if (table_end && (!field_line || number - field_line > GOSPA_HEADER_LINES + 1))
                return GOSPA_MAX(starts[(number + 1) % GOSPA_COUNT_OF(starts)], table_end);
            table_end = whole.size - rest.size;
        }
    }
    return is_last ? whole.size : 0;
}

GOSPA_PRIVATE gospa_text gospa_first_record(const char *text, size_t size) {
    return gospa_text_of(text, gospa_sd_record_size(text, size, 1));
}

GOSPA_API gospa_text gospa_sd_title(const char *record, size_t size) {
    gospa_text rest = gospa_skip_byte_order_mark(gospa_text_of(record, size));
    size_t above = gospa_find_header(rest).lines;
    gospa_text line = gospa_take_line(&rest);
    /* With a line missing, an indented first line is the program's and not a title. */
    int untitled = above == 0 || (above < GOSPA_HEADER_LINES && gospa_starts_with(line, "  "));
    for (; above > GOSPA_HEADER_LINES && gospa_trim(line).size == 0; above--)
        line = gospa_take_line(&rest);
    return untitled || gospa_ends_record(line) ? gospa_slice(line, 0, 0) : gospa_trim(line);
}

/* A value runs to the next header or the record's end, whatever blank lines it has or lacks. */
GOSPA_API size_t gospa_sd_fields(const char *record, size_t size, gospa_sd_field *fields,
                                 size_t capacity) {
    gospa_text rest = gospa_find_header(gospa_first_record(record, size)).rest, name;
    gospa_sd_field *field = NULL;
    size_t count = 0;
    while (rest.size > 0) {
        gospa_text line = gospa_take_line(&rest);
        if (gospa_ends_record(line))
            break;
        if (gospa_parse_field_header(line, &name)) {
            field = fields && count < capacity ? &fields[count] : NULL;
            count++;
            if (!field)
                continue;
            memset(field, 0, sizeof *field);
            field->name = name;
            field->value = gospa_slice(rest, 0, 0);
        } else if (field && (line = gospa_trim(line)).size > 0) {
            if (field->value.size == 0)
                field->value = line;
            field->value.size = (size_t)(line.start - field->value.start) + line.size;
        }
    }
    return count;
}

#endif /* GOSPA_CHEM_SD_H */

/* ---- What the two versions of a molfile's connection table share ---- */
#ifndef GOSPA_CHEM_CTAB_H
#define GOSPA_CHEM_CTAB_H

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

/* ---- The V2000 connection table: fixed columns, then lines of properties ---- */
#ifndef GOSPA_CHEM_V2000_H
#define GOSPA_CHEM_V2000_H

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

/* ---- The V3000 connection table: blocks of free-form lines ---- */
#ifndef GOSPA_CHEM_V3000_H
#define GOSPA_CHEM_V3000_H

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

/* ---- The molfile reader ---- */
#ifndef GOSPA_CHEM_MOLFILE_H
#define GOSPA_CHEM_MOLFILE_H

/* Refuses a record that is blank, or of another format. Returns 1 otherwise. */
GOSPA_PRIVATE int gospa_check_kind_of_record(gospa_ctab *ctab, gospa_text record) {
    gospa_text content = gospa_trim(gospa_skip_byte_order_mark(record));
    ctab->line_number = 1;
    if (content.size == 0 || gospa_ends_record(content))
        return gospa_bad_line(ctab, "the record is empty");
    if (gospa_starts_with(content, "$RXN") || gospa_starts_with(content, "$RDFILE"))
        return gospa_fail_at(ctab->draft, 1, GOSPA_ERROR_UNSUPPORTED,
                             "this is a reaction file or an RD file, not a molfile");
    if (gospa_starts_with(content, "$MDL"))
        return gospa_refuse_feature(ctab, "a structure with an R-group", "the header",
                                    gospa_slice(content, 0, 4));
    return 1;
}

GOSPA_PRIVATE int gospa_parse_molfile(gospa_draft *draft, gospa_text record) {
    gospa_header header = gospa_find_header(record);
    gospa_ctab ctab;
    memset(&ctab, 0, sizeof ctab);
    ctab.draft = draft;
    if (!gospa_check_kind_of_record(&ctab, record))
        return 0;
    ctab.line = header.counts;
    ctab.rest = header.rest;
    ctab.line_number = header.lines + 1;
    if (header.counts.size == 0)
        return gospa_bad_line(&ctab,
                              "this is not a molfile: its fourth line should count the atoms "
                              "and bonds, in three columns each");
    if (gospa_tagged_version(header.counts) == 3000 ? !gospa_read_v3000(&ctab)
                                                    : !gospa_read_v2000(&ctab))
        return 0;
    return ctab.pseudo_line ? gospa_refuse_pseudo_atom(&ctab) : gospa_check_no_bond_is_open(&ctab);
}

GOSPA_API gospa_status gospa_molecule_from_molfile(const gospa_context *context, const char *text,
                                                   size_t size, gospa_molecule **molecule,
                                                   gospa_error *error) {
    gospa_arena arena = {NULL, NULL, NULL};
    gospa_call call;
    gospa_draft draft;
    int is_read;
    if (!gospa_begin_molecule(&call, context, molecule, error))
        return gospa_end(&call);
    gospa_begin_draft(&draft, &call, &call.error.line);
    is_read = text ? gospa_parse_molfile(&draft, gospa_first_record(text, size))
                   : gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the text is null");
    return gospa_end_molecule(&call, gospa_end_draft(&draft, is_read, &arena), &arena, molecule);
}

#endif /* GOSPA_CHEM_MOLFILE_H */

/* ==== Gaussian processes ====================================================================== */

/* ---- Dense vectors and matrix products ----

Each entry of a result is summed in an order that depends only on the depth of the sum, so its bits
depend neither on the number of threads nor on the other rows of its matrix. */
#ifndef GOSPA_CORE_DENSE_H
#define GOSPA_CORE_DENSE_H

/* The side of a packed block, which stays in the second-level cache; a multiple of every panel. */
#define GOSPA_BLOCK ((size_t)192)
#define GOSPA_TILE_MOST_ROWS ((size_t)8)
#define GOSPA_TILE_MOST_COLUMNS ((size_t)24)
#define GOSPA_EXP_RANGE 300.0 /* so that a product of two results is never subnormal, and slow */

#if defined(__GNUC__) || defined(__clang__)
#define GOSPA_PREFETCH(at) __builtin_prefetch(at)
#else
#define GOSPA_PREFETCH(at) (void)(at)
#endif

/* A view of memory that belongs to another. */
typedef struct gospa_matrix {
    double *at;
    size_t rows, columns, stride;
} gospa_matrix;

typedef struct gospa_tiling {
    size_t rows, columns;
    void (*tile)(double *c, size_t c_stride, double sign, const double *a, size_t a_stride,
                 const double *b, size_t depth);
    void (*substitute)(gospa_matrix x, double *tile, const double *triangle);
} gospa_tiling;

/* 1/13! down to 1/0! */
static const double gospa_exp_series[] = {1 / 6227020800.0,
                                          1 / 479001600.0,
                                          1 / 39916800.0,
                                          1 / 3628800.0,
                                          1 / 362880.0,
                                          1 / 40320.0,
                                          1 / 5040.0,
                                          1 / 720.0,
                                          1 / 120.0,
                                          1 / 24.0,
                                          1 / 6.0,
                                          1 / 2.0,
                                          1.0,
                                          1.0};

#define GOSPA_LANES portable_f64
/* The kernels of dense.h. A tile of sums, GOSPA_TILE_ROWS by three vectors, stays in registers. */
#define GOSPA_TILE_ROWS ((size_t)(GOSPA_WIDTH == 8 ? 8 : 4))
#define GOSPA_STEP ((size_t)GOSPA_WIDTH)
#define GOSPA_PANEL (3 * GOSPA_STEP)

GOSPA_TARGET GOSPA_PRIVATE double GOSPA_KERNEL(gospa_dot)(const double *a, const double *b,
                                                          size_t count) {
    gospa_vec sums[4] = {gospa_vset(0), gospa_vset(0), gospa_vset(0), gospa_vset(0)};
    size_t i = 0;
    double sum;
    while (i + 4 * GOSPA_STEP <= count) {
        GOSPA_UNROLL for (int v = 0; v < 4; v++) {
            sums[v] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[v]);
            i += GOSPA_STEP;
        }
    }
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        sums[0] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[0]);
    sum = gospa_vsum(gospa_vadd(gospa_vadd(sums[0], sums[1]), gospa_vadd(sums[2], sums[3])));
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_scaled)(double scale, const double *x,
                                                               double *y, size_t count) {
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(y + i, gospa_vfma(gospa_vset(scale), gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] += scale * x[i];
}

/* exp(x) = 2^n exp(r), with n whole and |r| <= log(2)/2. Adding 2^52 + 1023 leaves the exponent of
   2^n in the low bits. Reading n back from those bits keeps -ffast-math from cancelling the sum. */
GOSPA_TARGET GOSPA_INLINE gospa_vec GOSPA_KERNEL(gospa_exp)(gospa_vec x) {
    const gospa_vec shift = gospa_vset(4503599627370496.0 + 1023);
    double whole[GOSPA_WIDTH], power[GOSPA_WIDTH];
    uint64_t low[GOSPA_WIDTH], high[GOSPA_WIDTH];
    gospa_vec n, r, sum = gospa_vset(gospa_exp_series[0]);
    x = gospa_vmin(gospa_vmax(x, gospa_vset(-GOSPA_EXP_RANGE)), gospa_vset(GOSPA_EXP_RANGE));
    gospa_vstore(whole, gospa_vfma(x, gospa_vset(1.4426950408889634), shift));
    memcpy(low, whole, sizeof low);
    for (int i = 0; i < GOSPA_WIDTH; i++) {
        high[i] = low[i] << 52;
        low[i] &= ~UINT64_C(0x800);
    }
    memcpy(whole, low, sizeof low);
    memcpy(power, high, sizeof high);
    n = gospa_vsub(gospa_vload(whole), shift);
    r = gospa_vfnma(n, gospa_vset(0.6931471803691238), x); /* log 2, in two parts */
    r = gospa_vfnma(n, gospa_vset(1.9082149292705877e-10), r);
    GOSPA_UNROLL for (size_t i = 1; i < GOSPA_COUNT_OF(gospa_exp_series); i++) {
        sum = gospa_vfma(sum, r, gospa_vset(gospa_exp_series[i]));
    }
    return gospa_vmul(sum, gospa_vload(power));
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_exp_scaled)(const double *x, double scale,
                                                               double *out, size_t count) {
    const gospa_vec factor = gospa_vset(scale);
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(out + i, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(x + i), factor)));
    if (i < count) {
        double rest[GOSPA_WIDTH] = {0};
        memcpy(rest, x + i, (count - i) * sizeof *x);
        gospa_vstore(rest, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(rest), factor)));
        memcpy(out + i, rest, (count - i) * sizeof *x);
    }
}

/* One tile of c += sign a b, where b is a packed panel. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_tile)(double *c, size_t c_stride, double sign,
                                                         const double *a, size_t a_stride,
                                                         const double *b, size_t depth) {
    gospa_vec sums[GOSPA_TILE_ROWS][3];
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            sums[i][v] = gospa_vset(0);
            GOSPA_PREFETCH(c + i * c_stride + v * GOSPA_STEP + GOSPA_STEP - 1);
        }
    }
    for (size_t k = 0; k < depth; k++, b += GOSPA_PANEL) {
        gospa_vec b_0 = gospa_vload(b), b_1 = gospa_vload(b + GOSPA_STEP);
        gospa_vec b_2 = gospa_vload(b + 2 * GOSPA_STEP);
        GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
            gospa_vec factor = gospa_vset(a[i * a_stride + k]);
            sums[i][0] = gospa_vfma(factor, b_0, sums[i][0]);
            sums[i][1] = gospa_vfma(factor, b_1, sums[i][1]);
            sums[i][2] = gospa_vfma(factor, b_2, sums[i][2]);
        }
    }
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            double *at = c + i * c_stride + v * GOSPA_STEP;
            gospa_vstore(at, gospa_vfma(gospa_vset(sign), sums[i][v], gospa_vload(at)));
        }
    }
}

/* Forward substitution in a copy of a tile, whose solution goes to x. `triangle` is the packed
   diagonal part of a panel of L', with reciprocals on its diagonal. Lanes that lie before the
   current column are spent, so it does no harm that they change. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_substitute)(gospa_matrix x, double *tile,
                                                               const double *triangle) {
    for (size_t j = 0; j < x.columns; j++, triangle += GOSPA_PANEL) {
        for (size_t i = 0; i < x.rows; i++) {
            double *row = tile + i * GOSPA_PANEL, solved = row[j] * triangle[j];
            x.at[i * x.stride + j] = solved;
            for (size_t v = j / GOSPA_STEP * GOSPA_STEP; v < GOSPA_PANEL; v += GOSPA_STEP)
                gospa_vstore(row + v, gospa_vfnma(gospa_vset(solved), gospa_vload(triangle + v),
                                                  gospa_vload(row + v)));
        }
    }
}

static const gospa_tiling GOSPA_KERNEL(gospa_tiling) = {
    GOSPA_TILE_ROWS, GOSPA_PANEL, GOSPA_KERNEL(gospa_tile), GOSPA_KERNEL(gospa_substitute)};

#undef GOSPA_TILE_ROWS
#undef GOSPA_STEP
#undef GOSPA_PANEL
#undef GOSPA_LANES
#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
/* The kernels of dense.h. A tile of sums, GOSPA_TILE_ROWS by three vectors, stays in registers. */
#define GOSPA_TILE_ROWS ((size_t)(GOSPA_WIDTH == 8 ? 8 : 4))
#define GOSPA_STEP ((size_t)GOSPA_WIDTH)
#define GOSPA_PANEL (3 * GOSPA_STEP)

GOSPA_TARGET GOSPA_PRIVATE double GOSPA_KERNEL(gospa_dot)(const double *a, const double *b,
                                                          size_t count) {
    gospa_vec sums[4] = {gospa_vset(0), gospa_vset(0), gospa_vset(0), gospa_vset(0)};
    size_t i = 0;
    double sum;
    while (i + 4 * GOSPA_STEP <= count) {
        GOSPA_UNROLL for (int v = 0; v < 4; v++) {
            sums[v] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[v]);
            i += GOSPA_STEP;
        }
    }
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        sums[0] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[0]);
    sum = gospa_vsum(gospa_vadd(gospa_vadd(sums[0], sums[1]), gospa_vadd(sums[2], sums[3])));
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_scaled)(double scale, const double *x,
                                                               double *y, size_t count) {
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(y + i, gospa_vfma(gospa_vset(scale), gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] += scale * x[i];
}

/* exp(x) = 2^n exp(r), with n whole and |r| <= log(2)/2. Adding 2^52 + 1023 leaves the exponent of
   2^n in the low bits. Reading n back from those bits keeps -ffast-math from cancelling the sum. */
GOSPA_TARGET GOSPA_INLINE gospa_vec GOSPA_KERNEL(gospa_exp)(gospa_vec x) {
    const gospa_vec shift = gospa_vset(4503599627370496.0 + 1023);
    double whole[GOSPA_WIDTH], power[GOSPA_WIDTH];
    uint64_t low[GOSPA_WIDTH], high[GOSPA_WIDTH];
    gospa_vec n, r, sum = gospa_vset(gospa_exp_series[0]);
    x = gospa_vmin(gospa_vmax(x, gospa_vset(-GOSPA_EXP_RANGE)), gospa_vset(GOSPA_EXP_RANGE));
    gospa_vstore(whole, gospa_vfma(x, gospa_vset(1.4426950408889634), shift));
    memcpy(low, whole, sizeof low);
    for (int i = 0; i < GOSPA_WIDTH; i++) {
        high[i] = low[i] << 52;
        low[i] &= ~UINT64_C(0x800);
    }
    memcpy(whole, low, sizeof low);
    memcpy(power, high, sizeof high);
    n = gospa_vsub(gospa_vload(whole), shift);
    r = gospa_vfnma(n, gospa_vset(0.6931471803691238), x); /* log 2, in two parts */
    r = gospa_vfnma(n, gospa_vset(1.9082149292705877e-10), r);
    GOSPA_UNROLL for (size_t i = 1; i < GOSPA_COUNT_OF(gospa_exp_series); i++) {
        sum = gospa_vfma(sum, r, gospa_vset(gospa_exp_series[i]));
    }
    return gospa_vmul(sum, gospa_vload(power));
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_exp_scaled)(const double *x, double scale,
                                                               double *out, size_t count) {
    const gospa_vec factor = gospa_vset(scale);
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(out + i, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(x + i), factor)));
    if (i < count) {
        double rest[GOSPA_WIDTH] = {0};
        memcpy(rest, x + i, (count - i) * sizeof *x);
        gospa_vstore(rest, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(rest), factor)));
        memcpy(out + i, rest, (count - i) * sizeof *x);
    }
}

/* One tile of c += sign a b, where b is a packed panel. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_tile)(double *c, size_t c_stride, double sign,
                                                         const double *a, size_t a_stride,
                                                         const double *b, size_t depth) {
    gospa_vec sums[GOSPA_TILE_ROWS][3];
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            sums[i][v] = gospa_vset(0);
            GOSPA_PREFETCH(c + i * c_stride + v * GOSPA_STEP + GOSPA_STEP - 1);
        }
    }
    for (size_t k = 0; k < depth; k++, b += GOSPA_PANEL) {
        gospa_vec b_0 = gospa_vload(b), b_1 = gospa_vload(b + GOSPA_STEP);
        gospa_vec b_2 = gospa_vload(b + 2 * GOSPA_STEP);
        GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
            gospa_vec factor = gospa_vset(a[i * a_stride + k]);
            sums[i][0] = gospa_vfma(factor, b_0, sums[i][0]);
            sums[i][1] = gospa_vfma(factor, b_1, sums[i][1]);
            sums[i][2] = gospa_vfma(factor, b_2, sums[i][2]);
        }
    }
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            double *at = c + i * c_stride + v * GOSPA_STEP;
            gospa_vstore(at, gospa_vfma(gospa_vset(sign), sums[i][v], gospa_vload(at)));
        }
    }
}

/* Forward substitution in a copy of a tile, whose solution goes to x. `triangle` is the packed
   diagonal part of a panel of L', with reciprocals on its diagonal. Lanes that lie before the
   current column are spent, so it does no harm that they change. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_substitute)(gospa_matrix x, double *tile,
                                                               const double *triangle) {
    for (size_t j = 0; j < x.columns; j++, triangle += GOSPA_PANEL) {
        for (size_t i = 0; i < x.rows; i++) {
            double *row = tile + i * GOSPA_PANEL, solved = row[j] * triangle[j];
            x.at[i * x.stride + j] = solved;
            for (size_t v = j / GOSPA_STEP * GOSPA_STEP; v < GOSPA_PANEL; v += GOSPA_STEP)
                gospa_vstore(row + v, gospa_vfnma(gospa_vset(solved), gospa_vload(triangle + v),
                                                  gospa_vload(row + v)));
        }
    }
}

static const gospa_tiling GOSPA_KERNEL(gospa_tiling) = {
    GOSPA_TILE_ROWS, GOSPA_PANEL, GOSPA_KERNEL(gospa_tile), GOSPA_KERNEL(gospa_substitute)};

#undef GOSPA_TILE_ROWS
#undef GOSPA_STEP
#undef GOSPA_PANEL
#undef GOSPA_LANES
#endif
#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
/* The kernels of dense.h. A tile of sums, GOSPA_TILE_ROWS by three vectors, stays in registers. */
#define GOSPA_TILE_ROWS ((size_t)(GOSPA_WIDTH == 8 ? 8 : 4))
#define GOSPA_STEP ((size_t)GOSPA_WIDTH)
#define GOSPA_PANEL (3 * GOSPA_STEP)

GOSPA_TARGET GOSPA_PRIVATE double GOSPA_KERNEL(gospa_dot)(const double *a, const double *b,
                                                          size_t count) {
    gospa_vec sums[4] = {gospa_vset(0), gospa_vset(0), gospa_vset(0), gospa_vset(0)};
    size_t i = 0;
    double sum;
    while (i + 4 * GOSPA_STEP <= count) {
        GOSPA_UNROLL for (int v = 0; v < 4; v++) {
            sums[v] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[v]);
            i += GOSPA_STEP;
        }
    }
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        sums[0] = gospa_vfma(gospa_vload(a + i), gospa_vload(b + i), sums[0]);
    sum = gospa_vsum(gospa_vadd(gospa_vadd(sums[0], sums[1]), gospa_vadd(sums[2], sums[3])));
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_add_scaled)(double scale, const double *x,
                                                               double *y, size_t count) {
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(y + i, gospa_vfma(gospa_vset(scale), gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] += scale * x[i];
}

/* exp(x) = 2^n exp(r), with n whole and |r| <= log(2)/2. Adding 2^52 + 1023 leaves the exponent of
   2^n in the low bits. Reading n back from those bits keeps -ffast-math from cancelling the sum. */
GOSPA_TARGET GOSPA_INLINE gospa_vec GOSPA_KERNEL(gospa_exp)(gospa_vec x) {
    const gospa_vec shift = gospa_vset(4503599627370496.0 + 1023);
    double whole[GOSPA_WIDTH], power[GOSPA_WIDTH];
    uint64_t low[GOSPA_WIDTH], high[GOSPA_WIDTH];
    gospa_vec n, r, sum = gospa_vset(gospa_exp_series[0]);
    x = gospa_vmin(gospa_vmax(x, gospa_vset(-GOSPA_EXP_RANGE)), gospa_vset(GOSPA_EXP_RANGE));
    gospa_vstore(whole, gospa_vfma(x, gospa_vset(1.4426950408889634), shift));
    memcpy(low, whole, sizeof low);
    for (int i = 0; i < GOSPA_WIDTH; i++) {
        high[i] = low[i] << 52;
        low[i] &= ~UINT64_C(0x800);
    }
    memcpy(whole, low, sizeof low);
    memcpy(power, high, sizeof high);
    n = gospa_vsub(gospa_vload(whole), shift);
    r = gospa_vfnma(n, gospa_vset(0.6931471803691238), x); /* log 2, in two parts */
    r = gospa_vfnma(n, gospa_vset(1.9082149292705877e-10), r);
    GOSPA_UNROLL for (size_t i = 1; i < GOSPA_COUNT_OF(gospa_exp_series); i++) {
        sum = gospa_vfma(sum, r, gospa_vset(gospa_exp_series[i]));
    }
    return gospa_vmul(sum, gospa_vload(power));
}

GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_exp_scaled)(const double *x, double scale,
                                                               double *out, size_t count) {
    const gospa_vec factor = gospa_vset(scale);
    size_t i = 0;
    for (; i + GOSPA_STEP <= count; i += GOSPA_STEP)
        gospa_vstore(out + i, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(x + i), factor)));
    if (i < count) {
        double rest[GOSPA_WIDTH] = {0};
        memcpy(rest, x + i, (count - i) * sizeof *x);
        gospa_vstore(rest, GOSPA_KERNEL(gospa_exp)(gospa_vmul(gospa_vload(rest), factor)));
        memcpy(out + i, rest, (count - i) * sizeof *x);
    }
}

/* One tile of c += sign a b, where b is a packed panel. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_tile)(double *c, size_t c_stride, double sign,
                                                         const double *a, size_t a_stride,
                                                         const double *b, size_t depth) {
    gospa_vec sums[GOSPA_TILE_ROWS][3];
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            sums[i][v] = gospa_vset(0);
            GOSPA_PREFETCH(c + i * c_stride + v * GOSPA_STEP + GOSPA_STEP - 1);
        }
    }
    for (size_t k = 0; k < depth; k++, b += GOSPA_PANEL) {
        gospa_vec b_0 = gospa_vload(b), b_1 = gospa_vload(b + GOSPA_STEP);
        gospa_vec b_2 = gospa_vload(b + 2 * GOSPA_STEP);
        GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
            gospa_vec factor = gospa_vset(a[i * a_stride + k]);
            sums[i][0] = gospa_vfma(factor, b_0, sums[i][0]);
            sums[i][1] = gospa_vfma(factor, b_1, sums[i][1]);
            sums[i][2] = gospa_vfma(factor, b_2, sums[i][2]);
        }
    }
    GOSPA_UNROLL for (size_t i = 0; i < GOSPA_TILE_ROWS; i++) {
        GOSPA_UNROLL for (size_t v = 0; v < 3; v++) {
            double *at = c + i * c_stride + v * GOSPA_STEP;
            gospa_vstore(at, gospa_vfma(gospa_vset(sign), sums[i][v], gospa_vload(at)));
        }
    }
}

/* Forward substitution in a copy of a tile, whose solution goes to x. `triangle` is the packed
   diagonal part of a panel of L', with reciprocals on its diagonal. Lanes that lie before the
   current column are spent, so it does no harm that they change. */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_substitute)(gospa_matrix x, double *tile,
                                                               const double *triangle) {
    for (size_t j = 0; j < x.columns; j++, triangle += GOSPA_PANEL) {
        for (size_t i = 0; i < x.rows; i++) {
            double *row = tile + i * GOSPA_PANEL, solved = row[j] * triangle[j];
            x.at[i * x.stride + j] = solved;
            for (size_t v = j / GOSPA_STEP * GOSPA_STEP; v < GOSPA_PANEL; v += GOSPA_STEP)
                gospa_vstore(row + v, gospa_vfnma(gospa_vset(solved), gospa_vload(triangle + v),
                                                  gospa_vload(row + v)));
        }
    }
}

static const gospa_tiling GOSPA_KERNEL(gospa_tiling) = {
    GOSPA_TILE_ROWS, GOSPA_PANEL, GOSPA_KERNEL(gospa_tile), GOSPA_KERNEL(gospa_substitute)};

#undef GOSPA_TILE_ROWS
#undef GOSPA_STEP
#undef GOSPA_PANEL
#undef GOSPA_LANES
#endif

GOSPA_PRIVATE double gospa_dot(gospa_vectors vectors, const double *a, const double *b,
                               size_t count) {
    return GOSPA_PICK(vectors, gospa_dot, f64)(a, b, count);
}

/* y += scale x */
GOSPA_PRIVATE void gospa_add_scaled(gospa_vectors vectors, double scale, const double *x, double *y,
                                    size_t count) {
    GOSPA_PICK(vectors, gospa_add_scaled, f64)(scale, x, y, count);
}

/* out = exp(scale x), the exponent held within GOSPA_EXP_RANGE. `out` may be x. */
GOSPA_PRIVATE void gospa_exp_scaled(gospa_vectors vectors, const double *x, double scale,
                                    double *out, size_t count) {
    GOSPA_PICK(vectors, gospa_exp_scaled, f64)(x, scale, out, count);
}

GOSPA_INLINE gospa_matrix gospa_matrix_at(double *at, size_t rows, size_t columns) {
    gospa_matrix matrix = {at, rows, columns, columns};
    return matrix;
}

/* All zeros; `at` is null on failure. */
GOSPA_PRIVATE gospa_matrix gospa_new_matrix(gospa_call *call, gospa_arena *arena, size_t rows,
                                            size_t columns) {
    gospa_matrix matrix = {NULL, rows, columns, gospa_round_up(columns, 8)};
    if (matrix.stride % 128 == 0) /* or the rows of a tile would compete for the same cache sets */
        matrix.stride += 8;
    matrix.at = GOSPA_NEW(call, arena, double, gospa_product(rows, matrix.stride));
    return matrix;
}

GOSPA_INLINE double *gospa_row(gospa_matrix matrix, size_t row) {
    return matrix.at + row * matrix.stride;
}

/* The part that starts at a row and a column, cut off at the matrix's edges. */
GOSPA_INLINE gospa_matrix gospa_submatrix(gospa_matrix matrix, size_t row, size_t column,
                                          size_t rows, size_t columns) {
    gospa_matrix part = {gospa_row(matrix, row) + column, GOSPA_MIN(rows, matrix.rows - row),
                         GOSPA_MIN(columns, matrix.columns - column), matrix.stride};
    return part;
}

GOSPA_PRIVATE void gospa_copy_matrix(gospa_matrix from, double *to, size_t stride) {
    for (size_t i = 0; i < from.rows; i++)
        memcpy(to + i * stride, gospa_row(from, i), from.columns * sizeof *to);
}

GOSPA_INLINE size_t gospa_pieces(size_t count, size_t each) {
    return (count + each - 1) / each;
}

/* One worker's memory. Tiles at the edge of a matrix work on copies, padded with any old values. */
typedef struct gospa_bench {
    double packed[GOSPA_BLOCK * GOSPA_BLOCK];
    double rows[GOSPA_TILE_MOST_ROWS * GOSPA_BLOCK];
    double tile[GOSPA_TILE_MOST_ROWS * GOSPA_TILE_MOST_COLUMNS];
} gospa_bench;

/* What the matrix routines need, made once for a run of them. */
typedef struct gospa_algebra {
    gospa_call *call;
    gospa_vectors vectors;
    gospa_tiling tiling;
    size_t workers;
    gospa_bench *benches;
} gospa_algebra;

GOSPA_PRIVATE int gospa_begin_algebra(gospa_call *call, gospa_algebra *algebra) {
    algebra->call = call;
    algebra->vectors = gospa_call_vectors(call);
    algebra->tiling = GOSPA_PICK(algebra->vectors, gospa_tiling, f64);
    algebra->workers = (size_t)gospa_workers(call, GOSPA_MOST_THREADS);
    algebra->benches = GOSPA_SCRATCH(call, gospa_bench, algebra->workers);
    return algebra->benches != NULL;
}

/* gospa_parallel, on this thread alone if there are too few multiplications to pay for another. */
GOSPA_PRIVATE int gospa_share(gospa_call *call, double multiplications, size_t count,
                              gospa_task *task, void *data) {
    if (multiplications > 2e7)
        return gospa_parallel(call, count, task, data);
    for (size_t i = 0; i < count && !gospa_failed(call); i++)
        task(data, i, 0);
    return !gospa_failed(call);
}

/* Packs b', at most a block, as panels of the tile's width, each stored by rows. */
GOSPA_PRIVATE void gospa_pack(const gospa_tiling *tiling, gospa_matrix b, double *packed) {
    size_t width = tiling->columns;
    for (size_t first = 0; first < b.rows; first += width) {
        size_t used = GOSPA_MIN(width, b.rows - first);
        for (size_t k = 0; k < b.columns; k++, packed += width) {
            const double *column = gospa_row(b, first) + k;
            for (size_t j = 0; j < used; j++)
                packed[j] = column[j * b.stride];
            for (size_t j = used; j < width; j++)
                packed[j] = 0;
        }
    }
}

/* `a` itself if it has a whole tile's rows, or else a padded copy. */
GOSPA_PRIVATE gospa_matrix gospa_tile_rows(const gospa_tiling *tiling, gospa_bench *bench,
                                           gospa_matrix a) {
    if (a.rows < tiling->rows) {
        gospa_copy_matrix(a, bench->rows, GOSPA_BLOCK);
        a.at = bench->rows;
        a.stride = GOSPA_BLOCK;
    }
    return a;
}

/* c += sign a b', where b is packed on the bench. Only the first `reach` + i columns of row i are
   needed, though some beyond them may change too. */
GOSPA_PRIVATE void gospa_multiply_packed(const gospa_tiling *tiling, gospa_bench *bench,
                                         gospa_matrix c, double sign, gospa_matrix a,
                                         size_t reach) {
    size_t depth = a.columns, height = tiling->rows, width = tiling->columns;
    for (size_t i = 0; i < c.rows; i += height) {
        gospa_matrix rows = gospa_tile_rows(tiling, bench, gospa_submatrix(a, i, 0, height, depth));
        for (size_t j = 0; j < GOSPA_MIN(c.columns, reach + i + height - 1); j += width) {
            gospa_matrix part = gospa_submatrix(c, i, j, height, width);
            gospa_matrix tile = {bench->tile, part.rows, part.columns, width};
            const double *panel = bench->packed + j * depth;
            if (part.rows == height && part.columns == width) {
                tiling->tile(part.at, c.stride, sign, rows.at, rows.stride, panel, depth);
                continue;
            }
            gospa_copy_matrix(part, tile.at, width);
            tiling->tile(tile.at, width, sign, rows.at, rows.stride, panel, depth);
            gospa_copy_matrix(tile, part.at, c.stride);
        }
    }
}

typedef enum gospa_product_shape {
    GOSPA_PRODUCT_FULL,
    GOSPA_PRODUCT_LOWER,         /* only c's lower triangle is wanted; the rest is left undefined */
    GOSPA_PRODUCT_LOWER_OF_UPPER /* likewise, and a and b are zero below their diagonals */
} gospa_product_shape;

#define GOSPA_STRIP_ROWS (6 * GOSPA_BLOCK)

typedef struct gospa_product_job {
    const gospa_algebra *algebra;
    gospa_matrix c, a, b;
    double sign;
    gospa_product_shape shape;
} gospa_product_job;

/* One strip of c, a block wide. */
GOSPA_PRIVATE void gospa_multiply_strip(void *data, size_t index, int worker) {
    const gospa_product_job *job = (const gospa_product_job *)data;
    const gospa_tiling *tiling = &job->algebra->tiling;
    gospa_bench *bench = &job->algebra->benches[worker];
    size_t strips = gospa_pieces(job->c.rows, GOSPA_STRIP_ROWS);
    size_t column = index / strips * GOSPA_BLOCK, row = index % strips * GOSPA_STRIP_ROWS;
    size_t reach = job->shape == GOSPA_PRODUCT_FULL ? GOSPA_BLOCK : row + 1;
    int upper = job->shape == GOSPA_PRODUCT_LOWER_OF_UPPER;
    if (job->shape != GOSPA_PRODUCT_FULL)
        row += column;
    if (row >= job->c.rows)
        return;
    for (size_t k = upper ? row : 0; k < job->a.columns; k += GOSPA_BLOCK) {
        size_t rows = upper ? GOSPA_MIN(GOSPA_STRIP_ROWS, k + GOSPA_BLOCK - row) : GOSPA_STRIP_ROWS;
        gospa_pack(tiling, gospa_submatrix(job->b, column, k, GOSPA_BLOCK, GOSPA_BLOCK),
                   bench->packed);
        gospa_multiply_packed(tiling, bench,
                              gospa_submatrix(job->c, row, column, rows, GOSPA_BLOCK), job->sign,
                              gospa_submatrix(job->a, row, k, rows, GOSPA_BLOCK), reach);
        if (!gospa_advance(job->algebra->call, 0))
            return;
    }
}

/* c += sign a b' */
GOSPA_PRIVATE int gospa_multiply(const gospa_algebra *algebra, gospa_matrix c, double sign,
                                 gospa_matrix a, gospa_matrix b, gospa_product_shape shape) {
    gospa_product_job job = {algebra, c, a, b, sign, shape};
    size_t strips = gospa_pieces(c.rows, GOSPA_STRIP_ROWS) * gospa_pieces(c.columns, GOSPA_BLOCK);
    return gospa_share(algebra->call, (double)c.rows * (double)c.columns * (double)a.columns,
                       strips, gospa_multiply_strip, &job);
}

#endif /* GOSPA_CORE_DENSE_H */

/* ---- The Cholesky factor L of a matrix, K = L L', and what follows from it ----

Only lower triangles are read, and what lies above a diagonal is left undefined. */
#ifndef GOSPA_CORE_CHOLESKY_H
#define GOSPA_CORE_CHOLESKY_H

/* x <- L^-1 x */
GOSPA_PRIVATE void gospa_solve_forward(gospa_vectors vectors, gospa_matrix factor, double *x) {
    for (size_t i = 0; i < factor.rows; i++) {
        const double *row = gospa_row(factor, i);
        x[i] = (x[i] - gospa_dot(vectors, row, x, i)) / row[i];
    }
}

/* x <- L'^-1 x */
GOSPA_PRIVATE void gospa_solve_backward(gospa_vectors vectors, gospa_matrix factor, double *x) {
    for (size_t i = factor.rows; i-- > 0;) {
        const double *row = gospa_row(factor, i);
        x[i] /= row[i];
        gospa_add_scaled(vectors, -x[i], row, x, i);
    }
}

/* x <- K^-1 x */
GOSPA_PRIVATE void gospa_solve_vector(gospa_vectors vectors, gospa_matrix factor, double *x) {
    gospa_solve_forward(vectors, factor, x);
    gospa_solve_backward(vectors, factor, x);
}

/* log |K| */
GOSPA_PRIVATE double gospa_log_determinant(gospa_matrix factor) {
    double sum = 0;
    for (size_t i = 0; i < factor.rows; i++)
        sum += 2 * log(gospa_row(factor, i)[i]);
    return sum;
}

/* Each row of x <- L^-1 row, for a factor of at most a block. */
GOSPA_PRIVATE void gospa_solve_block(const gospa_tiling *tiling, gospa_bench *bench,
                                     gospa_matrix factor, gospa_matrix x) {
    size_t order = factor.rows, height = tiling->rows, width = tiling->columns;
    gospa_pack(tiling, factor, bench->packed);
    for (size_t j = 0; j < order; j++) {
        double *pivot = bench->packed + j / width * width * order + j * width + j % width;
        *pivot = 1 / *pivot;
    }
    for (size_t i = 0; i < x.rows; i += height) {
        for (size_t j = 0; j < order; j += width) {
            gospa_matrix done = gospa_tile_rows(tiling, bench, gospa_submatrix(x, i, 0, height, j));
            gospa_matrix part = gospa_submatrix(x, i, j, height, width);
            const double *panel = bench->packed + j * order;
            gospa_copy_matrix(part, bench->tile, width);
            tiling->tile(bench->tile, width, -1, done.at, done.stride, panel, j);
            tiling->substitute(part, bench->tile, panel + j * width);
        }
    }
}

typedef struct gospa_solve_job {
    const gospa_algebra *algebra;
    gospa_matrix factor, x;
    size_t rows; /* of one task */
    int upper;   /* x is zero below its diagonal, and `rows` is a multiple of the block */
} gospa_solve_job;

GOSPA_PRIVATE void gospa_solve_some_rows(void *data, size_t index, int worker) {
    const gospa_solve_job *job = (const gospa_solve_job *)data;
    const gospa_tiling *tiling = &job->algebra->tiling;
    gospa_bench *bench = &job->algebra->benches[worker];
    size_t row = index * job->rows, order = job->factor.rows;
    for (size_t k = job->upper ? row : 0; k < order; k += GOSPA_BLOCK) {
        size_t rows = job->upper ? GOSPA_MIN(job->rows, k + GOSPA_BLOCK - row) : job->rows;
        gospa_matrix solved = gospa_submatrix(job->x, row, k, rows, GOSPA_BLOCK);
        gospa_solve_block(tiling, bench,
                          gospa_submatrix(job->factor, k, k, GOSPA_BLOCK, GOSPA_BLOCK), solved);
        for (size_t j = k + GOSPA_BLOCK; j < order; j += GOSPA_BLOCK) {
            gospa_pack(tiling, gospa_submatrix(job->factor, j, k, GOSPA_BLOCK, GOSPA_BLOCK),
                       bench->packed);
            gospa_multiply_packed(tiling, bench, gospa_submatrix(job->x, row, j, rows, GOSPA_BLOCK),
                                  -1, solved, GOSPA_BLOCK);
        }
        if (!gospa_advance(job->algebra->call, 0))
            return;
    }
}

GOSPA_PRIVATE int gospa_run_solve(gospa_solve_job *job) {
    double order = (double)job->factor.rows;
    return gospa_share(job->algebra->call, (double)job->x.rows * order * order,
                       gospa_pieces(job->x.rows, job->rows), gospa_solve_some_rows, job);
}

/* Each row of x <- L^-1 row. */
GOSPA_PRIVATE int gospa_solve_rows(const gospa_algebra *algebra, gospa_matrix factor,
                                   gospa_matrix x) {
    /* Every task packs all of the factor, so there are few; the same number for each worker. */
    size_t tasks = gospa_round_up(x.rows / (4 * GOSPA_BLOCK) + 1, algebra->workers);
    size_t rows = gospa_round_up(x.rows / tasks + 1, GOSPA_TILE_MOST_ROWS);
    gospa_solve_job job = {algebra, factor, x, rows, 0};
    return gospa_run_solve(&job);
}

/* Sets `upper` to the transpose of L^-1, in the blocks on and above its diagonal. */
GOSPA_PRIVATE int gospa_invert_factor(const gospa_algebra *algebra, gospa_matrix factor,
                                      gospa_matrix upper) {
    size_t blocks = factor.rows > 8 * GOSPA_BLOCK * algebra->workers ? 3 : 1;
    gospa_solve_job job = {algebra, factor, upper, blocks * GOSPA_BLOCK, 1};
    for (size_t i = 0; i < upper.rows; i++) {
        size_t first = i / GOSPA_BLOCK * GOSPA_BLOCK;
        memset(gospa_row(upper, i) + first, 0, (upper.columns - first) * sizeof(double));
        gospa_row(upper, i)[i] = 1;
    }
    return gospa_run_solve(&job);
}

/* Entry i of the diagonal of K^-1, from gospa_invert_factor's result. */
GOSPA_PRIVATE double gospa_inverse_diagonal(gospa_vectors vectors, gospa_matrix upper, size_t i) {
    const double *row = gospa_row(upper, i) + i;
    return gospa_dot(vectors, row, row, upper.columns - i);
}

/* The lower triangle of K^-1, likewise. It may take the place of the factor. */
GOSPA_PRIVATE int gospa_inverse(const gospa_algebra *algebra, gospa_matrix upper,
                                gospa_matrix inverse) {
    for (size_t i = 0; i < inverse.rows; i++)
        memset(gospa_row(inverse, i), 0, (i + 1) * sizeof(double));
    return gospa_multiply(algebra, inverse, 1, upper, upper, GOSPA_PRODUCT_LOWER_OF_UPPER);
}

GOSPA_PRIVATE int gospa_cholesky_by_rows(gospa_vectors vectors, gospa_matrix matrix) {
    for (size_t i = 0; i < matrix.rows; i++) {
        double *row = gospa_row(matrix, i), pivot;
        gospa_solve_forward(vectors, gospa_submatrix(matrix, 0, 0, i, i), row);
        pivot = row[i] - gospa_dot(vectors, row, row, i);
        if (!gospa_is_finite(pivot) || pivot <= 0)
            return 0;
        row[i] = sqrt(pivot);
    }
    return 1;
}

/* Given the factor of the first `done` rows, turns the rows below into their rows of the factor
   and, beside those, the matrix that is left to factorise. */
GOSPA_PRIVATE int gospa_eliminate(const gospa_algebra *algebra, gospa_matrix matrix, size_t done) {
    size_t rest = matrix.rows - done;
    gospa_matrix below;
    if (rest == 0)
        return 1;
    below = gospa_submatrix(matrix, done, 0, rest, done);
    return gospa_solve_rows(algebra, gospa_submatrix(matrix, 0, 0, done, done), below) &&
           gospa_multiply(algebra, gospa_submatrix(matrix, done, done, rest, rest), -1, below,
                          below, GOSPA_PRODUCT_LOWER);
}

/* Factorises in place. Returns 0 if the call fails or, with no failure, if the matrix is not
   positive definite. It recurses twice: to a block, and to a panel. */
GOSPA_PRIVATE int gospa_cholesky(const gospa_algebra *algebra, gospa_matrix matrix) {
    size_t order = matrix.rows, step = order > GOSPA_BLOCK ? GOSPA_BLOCK : GOSPA_TILE_MOST_COLUMNS;
    if (order <= step)
        return gospa_cholesky_by_rows(algebra->vectors, matrix);
    for (size_t k = 0; k < order; k += step) {
        gospa_matrix corner = gospa_submatrix(matrix, k, k, step, step);
        if (!gospa_cholesky(algebra, corner) ||
            !gospa_eliminate(algebra, gospa_submatrix(matrix, k, k, order, order), corner.rows))
            return 0;
    }
    return 1;
}

#endif /* GOSPA_CORE_CHOLESKY_H */

/* ---- What a Gaussian process is fitted to: targets, and a covariance given row by row ---- */
#ifndef GOSPA_GP_PROBLEM_H
#define GOSPA_GP_PROBLEM_H

/* A parameter is a real number on whose scale a step of 1 is large but not absurd: a logarithm. */
typedef struct gospa_parameter {
    double value;          /* where tuning starts, and then where it ended */
    double least, most;    /* equal bounds fix it */
    double centre, spread; /* of its normal prior; spread 0 for none */
} gospa_parameter;

/* Sets values[j] = k(row, j) for j from 0 to row, without the noise. If `slopes` is given, also
   sets slopes[p * stride + j] to the derivative of that by each parameter p of the covariance. It
   is called from several threads at once. Nothing but the factor is ever stored as a matrix. */
typedef void gospa_covariance_row(const void *data, const double *parameters, size_t row,
                                  double *values, double *slopes, size_t stride);

typedef struct gospa_problem {
    size_t count;
    const double *targets; /* finite, in any units; or classes */
    int class_count;       /* 0 for regression */

    gospa_covariance_row *covariance;
    const void *data;
    const int *rows; /* if given, target i belongs to the covariance's row rows[i]; rising */

    /* The covariance's parameters, then one more from gospa_likelihood_parameter. */
    gospa_parameter *parameters;
    int parameter_count; /* with that last one */
    int warm;            /* the values are near their optimum, so no subset is tuned first */
} gospa_problem;

GOSPA_PRIVATE gospa_parameter gospa_free_parameter(double centre, double spread) {
    gospa_parameter parameter = {centre, centre - 20, centre + 20, centre, spread};
    return parameter;
}

/* The log of the noise variance. A class is the sign of a latent target, so it has one too. Equal
   items with equal targets draw the noise to 0, and the next such pair may not agree: the prior
   gives way only to the far stronger pull of data that have no noise. */
GOSPA_PRIVATE gospa_parameter gospa_likelihood_parameter(int class_count) {
    gospa_parameter parameter = gospa_free_parameter(log(0.1), class_count ? 2 : 1);
    parameter.least = log(1e-6);
    return parameter;
}

/* One for regression or two classes, and otherwise one for each class against the rest. */
GOSPA_INLINE size_t gospa_latent_count(int class_count) {
    return class_count > 2 ? (size_t)class_count : 1;
}

/* Whether a latent should be above or below 0 for an item of this class. */
GOSPA_INLINE double gospa_latent_sign(int class_count, size_t latent, double target) {
    return (size_t)target == (class_count == 2 ? 1 : latent) ? 1 : -1;
}

/* The targets' mean and standard deviation. A constant's own size stands for its deviation. */
GOSPA_PRIVATE int gospa_measure_targets(gospa_call *call, const double *targets, size_t count,
                                        double *offset, double *scale) {
    double shift = 0, squares = 0;
    int constant = 1;
    for (size_t i = 0; i < count; i++) {
        shift += (targets[i] - targets[0]) / (double)count;
        constant &= targets[i] == targets[0];
    }
    *offset = targets[0] + shift;
    for (size_t i = 0; i < count; i++)
        squares += (targets[i] - *offset) * (targets[i] - *offset) / (double)count;
    *scale = !constant ? sqrt(squares) : *offset != 0 ? fabs(*offset) : 1;
    if (!gospa_is_finite(*scale) || *scale > 1e140 || *scale < 1e-140)
        return gospa_fail(call, GOSPA_ERROR_NUMERIC,
                          "the targets' spread must lie between 1e-140 and 1e140");
    return 1;
}

/* A predictive variance with its noise, made sound. Under an indefinite kernel the latent part can
   be negative. That is the error of the kernel at this item, and no sign of certainty, so its size
   is taken as the variance. */
GOSPA_INLINE double gospa_sound_variance(double latent, double noise) {
    return fabs(latent) + noise;
}

#endif /* GOSPA_GP_PROBLEM_H */

/* ---- The likelihood of Gaussian observations, and its derivatives ----

Observations y have covariance A = K + bias + noise I + diag(extra). With alpha = A^-1 y:

    log likelihood   = -y' alpha / 2 - log|A| / 2 - N log(2 pi) / 2
    gradient_p       = sum_ij (alpha alpha' - A^-1)_ij (dA/dp)_ij / 2
    information_pq   = (dA/dp alpha)' A^-1 (dA/dq alpha) / 2

The last is the average of the observed and the expected information. It costs N^2 where either of
those costs N^3, and it is never indefinite. */
#ifndef GOSPA_GP_EVIDENCE_H
#define GOSPA_GP_EVIDENCE_H

#define GOSPA_LOG_TWO_PI 1.8378770664093453
#define GOSPA_CLASS_BIAS 1.0 /* the prior variance of a constant in a classifier's latent */

/* Rows are dealt into this many hands, each with sums of its own, whatever the threads. */
#define GOSPA_HANDS ((size_t)16)

typedef struct gospa_evidence {
    const gospa_problem *problem;
    gospa_algebra algebra;
    size_t count, parameter_count;
    double *parameters;
    double offset, scale; /* of the targets */

    gospa_matrix observed, extra; /* y, and the extra variances: a row for each latent */
    size_t latent;                /* the one at hand */
    gospa_matrix matrix;          /* A, then its factor, then its inverse */
    gospa_matrix upper;           /* the transposed inverse of the factor */
    double *alpha, *inverse_diagonal;
    double log_likelihood;

    gospa_matrix buffers; /* for each worker: a row of K, then its slopes */
    gospa_matrix sums;    /* for each hand and parameter: dA/dp alpha, then the gradient */
} gospa_evidence;

/* All but `matrix`, which the caller may want to keep. */
GOSPA_PRIVATE int gospa_begin_evidence(gospa_call *call, const gospa_problem *problem,
                                       gospa_evidence *evidence) {
    gospa_arena *scratch = &call->scratch;
    size_t count = problem->count, parameters = (size_t)problem->parameter_count;
    size_t latents = gospa_latent_count(problem->class_count);
    size_t widest = problem->rows ? (size_t)problem->rows[count - 1] + 1 : count;
    memset(evidence, 0, sizeof *evidence);
    evidence->problem = problem;
    evidence->count = count;
    evidence->parameter_count = parameters;
    evidence->scale = 1;
    if (!gospa_begin_algebra(call, &evidence->algebra) ||
        (!problem->class_count && !gospa_measure_targets(call, problem->targets, count,
                                                         &evidence->offset, &evidence->scale)))
        return 0;
    evidence->parameters = GOSPA_SCRATCH(call, double, parameters);
    evidence->observed = gospa_new_matrix(call, scratch, latents, count);
    evidence->extra = gospa_new_matrix(call, scratch, latents, count);
    evidence->upper = gospa_new_matrix(call, scratch, count, count);
    evidence->alpha = GOSPA_SCRATCH(call, double, count);
    evidence->inverse_diagonal = GOSPA_SCRATCH(call, double, count);
    evidence->buffers =
        gospa_new_matrix(call, scratch, evidence->algebra.workers * parameters, widest);
    evidence->sums = gospa_new_matrix(call, scratch, GOSPA_HANDS * parameters, count + 1);
    if (!evidence->sums.at)
        return 0;
    for (size_t p = 0; p < parameters; p++)
        evidence->parameters[p] = problem->parameters[p].value;
    for (size_t i = 0; i < count; i++)
        evidence->observed.at[i] = (problem->targets[i] - evidence->offset) / evidence->scale;
    return 1;
}

GOSPA_INLINE double gospa_evidence_noise(const gospa_evidence *evidence) {
    return exp(evidence->parameters[evidence->parameter_count - 1]);
}

/* Row i of K up to its diagonal, in the worker's buffer. Its slopes follow, a row each. */
GOSPA_PRIVATE double *gospa_fetch_row(const gospa_evidence *evidence, size_t i, int with_slopes,
                                      int worker) {
    const gospa_problem *problem = evidence->problem;
    size_t stride = evidence->buffers.stride, used = with_slopes ? evidence->parameter_count : 1;
    double *values = gospa_row(evidence->buffers, (size_t)worker * evidence->parameter_count);
    size_t row = problem->rows ? (size_t)problem->rows[i] : i;
    problem->covariance(problem->data, evidence->parameters, row, values,
                        used > 1 ? values + stride : NULL, stride);
    for (size_t p = 0; row != i && p < used; p++)
        for (size_t j = 0; j <= i; j++)
            values[p * stride + j] = values[p * stride + (size_t)problem->rows[j]];
    return values;
}

GOSPA_PRIVATE int gospa_deal_rows(gospa_evidence *evidence, gospa_task *task) {
    double entries = (double)evidence->count * (double)evidence->count;
    return gospa_share(evidence->algebra.call, 30 * entries * (double)evidence->parameter_count,
                       GOSPA_HANDS, task, evidence);
}

/* Whether to go on, asked of the host now and then in a hand of rows. */
GOSPA_PRIVATE int gospa_goes_on(const gospa_evidence *evidence, size_t i) {
    return i < evidence->count &&
           (i / GOSPA_HANDS % 16 != 15 || gospa_advance(evidence->algebra.call, 0));
}

GOSPA_PRIVATE void gospa_fill_hand(void *data, size_t hand, int worker) {
    const gospa_evidence *evidence = (const gospa_evidence *)data;
    double bias = evidence->problem->class_count ? GOSPA_CLASS_BIAS : 0;
    double noise = gospa_evidence_noise(evidence);
    for (size_t i = hand; gospa_goes_on(evidence, i); i += GOSPA_HANDS) {
        const double *values = gospa_fetch_row(evidence, i, 0, worker);
        double *row = gospa_row(evidence->matrix, i);
        for (size_t j = 0; j <= i; j++)
            row[j] = values[j] + bias;
        row[i] += noise + gospa_row(evidence->extra, evidence->latent)[i];
    }
}

/* alpha and the log likelihood, from the factor. */
GOSPA_PRIVATE void gospa_solve_evidence(gospa_evidence *evidence) {
    const double *observed = gospa_row(evidence->observed, evidence->latent);
    gospa_vectors vectors = evidence->algebra.vectors;
    memcpy(evidence->alpha, observed, evidence->count * sizeof *observed);
    gospa_solve_vector(vectors, evidence->matrix, evidence->alpha);
    evidence->log_likelihood =
        -0.5 *
        (gospa_dot(vectors, observed, evidence->alpha, evidence->count) +
         gospa_log_determinant(evidence->matrix) + (double)evidence->count * GOSPA_LOG_TWO_PI);
}

/* Everything up to the factor's inverse. Like gospa_cholesky, it returns 0 with no failure of the
   call if A is not positive definite. */
GOSPA_PRIVATE int gospa_factor_evidence(gospa_evidence *evidence) {
    const gospa_algebra *algebra = &evidence->algebra;
    if (!gospa_deal_rows(evidence, gospa_fill_hand) || !gospa_cholesky(algebra, evidence->matrix) ||
        !gospa_invert_factor(algebra, evidence->matrix, evidence->upper))
        return 0;
    for (size_t i = 0; i < evidence->count; i++)
        evidence->inverse_diagonal[i] =
            gospa_inverse_diagonal(algebra->vectors, evidence->upper, i);
    gospa_solve_evidence(evidence);
    return gospa_is_finite(evidence->log_likelihood);
}

GOSPA_PRIVATE void gospa_contract_hand(void *data, size_t hand, int worker) {
    const gospa_evidence *evidence = (const gospa_evidence *)data;
    gospa_vectors vectors = evidence->algebra.vectors;
    size_t count = evidence->count, last = evidence->parameter_count - 1;
    gospa_matrix sums = gospa_submatrix(evidence->sums, hand * (last + 1), 0, last + 1, count + 1);
    const double *alpha = evidence->alpha;
    double noise = gospa_evidence_noise(evidence);
    memset(sums.at, 0, sums.rows * sums.stride * sizeof *sums.at);
    for (size_t i = hand; gospa_goes_on(evidence, i); i += GOSPA_HANDS) {
        const double *slope = gospa_fetch_row(evidence, i, 1, worker);
        const double *inverse = gospa_row(evidence->matrix, i);
        double own = 0.5 * (alpha[i] * alpha[i] - inverse[i]);
        for (size_t p = 0; p < last; p++) {
            double *pushed = gospa_row(sums, p), before;
            slope += evidence->buffers.stride;
            before = gospa_dot(vectors, slope, alpha, i);
            gospa_add_scaled(vectors, alpha[i], slope, pushed, i + 1);
            pushed[i] += before;
            pushed[count] +=
                alpha[i] * before - gospa_dot(vectors, slope, inverse, i) + own * slope[i];
        }
        gospa_row(sums, last)[i] = noise * alpha[i];
        gospa_row(sums, last)[count] += noise * own;
    }
}

/* After gospa_factor_evidence, whose factor it spends: adds to a gradient, and to the lower
   triangle of an information matrix. */
GOSPA_PRIVATE int gospa_add_derivatives(gospa_evidence *evidence, double *gradient,
                                        gospa_matrix information) {
    gospa_vectors vectors = evidence->algebra.vectors;
    size_t count = evidence->count, parameters = evidence->parameter_count;
    gospa_matrix sums = evidence->sums, whitened = evidence->buffers;
    if (!gospa_inverse(&evidence->algebra, evidence->upper, evidence->matrix) ||
        !gospa_deal_rows(evidence, gospa_contract_hand))
        return 0;
    for (size_t r = parameters; r < sums.rows; r++)
        gospa_add_scaled(vectors, 1, gospa_row(sums, r), gospa_row(sums, r % parameters),
                         count + 1);
    memset(whitened.at, 0, parameters * whitened.stride * sizeof *whitened.at);
    for (size_t i = 0; i < count; i++)
        for (size_t p = 0; p < parameters; p++)
            gospa_add_scaled(vectors, gospa_row(sums, p)[i], gospa_row(evidence->upper, i) + i,
                             gospa_row(whitened, p) + i, count - i);
    for (size_t p = 0; p < parameters; p++) {
        gradient[p] += gospa_row(sums, p)[count];
        for (size_t q = 0; q <= p; q++)
            gospa_row(information, p)[q] +=
                0.5 * gospa_dot(vectors, gospa_row(whitened, p), gospa_row(whitened, q), count);
    }
    return 1;
}

/* The prediction of an item's latent target, noise included, from all the others. */
typedef struct gospa_normal {
    double mean, variance;
} gospa_normal;

GOSPA_PRIVATE gospa_normal gospa_leave_out(const gospa_evidence *evidence, size_t i) {
    double variance = 1 / evidence->inverse_diagonal[i], noise = gospa_evidence_noise(evidence);
    double extra = gospa_row(evidence->extra, evidence->latent)[i];
    gospa_normal left_out;
    left_out.mean =
        gospa_row(evidence->observed, evidence->latent)[i] - evidence->alpha[i] * variance;
    left_out.variance = gospa_sound_variance(variance - extra - noise, noise);
    return left_out;
}

#endif /* GOSPA_GP_EVIDENCE_H */

/* ---- From latent targets to the probabilities of classes ----

A latent's margin is its predictive mean over its deviation, and Phi(margin) is the chance that it
is positive. Given that just one latent is, each class has a probability in proportion to its odds.
The odds are raised to a power, the sharpness, that is fitted to leave-one-out margins. */
#ifndef GOSPA_GP_PROBIT_H
#define GOSPA_GP_PROBIT_H

#define GOSPA_WIDEST_MARGIN 30.0   /* Phi(-30) is 5e-198, which a double still holds */
#define GOSPA_SHARPNESS_SPREAD 0.5 /* of the prior on its logarithm */
#define GOSPA_SHARPNESS_RANGE 4.0  /* of its logarithm, either way */

GOSPA_INLINE double gospa_clamp(double value, double least, double most) {
    return GOSPA_MAX(least, GOSPA_MIN(value, most));
}

GOSPA_PRIVATE double gospa_margin(gospa_normal latent) {
    return gospa_clamp(latent.mean / sqrt(latent.variance), -GOSPA_WIDEST_MARGIN,
                       GOSPA_WIDEST_MARGIN);
}

GOSPA_PRIVATE double gospa_log_phi(double margin) {
    return log(0.5 * erfc(-margin * 0.7071067811865476));
}

/* phi(margin) / Phi(margin): by how many deviations a latent's mean rises if it proves positive. */
GOSPA_PRIVATE double gospa_sign_pull(double margin) {
    return exp(-0.5 * (margin * margin + GOSPA_LOG_TWO_PI) - gospa_log_phi(margin));
}

/* The log odds of each class, from latents that lie `stride` apart. */
GOSPA_PRIVATE void gospa_log_odds(int class_count, const gospa_normal *latents, size_t stride,
                                  double *odds) {
    size_t count = gospa_latent_count(class_count);
    odds[0] = 0;
    for (size_t c = 0; c < count; c++) {
        double margin = gospa_margin(latents[c * stride]);
        odds[count == 1 ? 1 : c] = gospa_log_phi(margin) - gospa_log_phi(-margin);
    }
}

GOSPA_PRIVATE void gospa_class_probabilities(int class_count, double sharpness,
                                             const gospa_normal *latents, size_t stride,
                                             double *probabilities) {
    double largest, sum = 0;
    gospa_log_odds(class_count, latents, stride, probabilities);
    largest = probabilities[0];
    for (int c = 1; c < class_count; c++)
        largest = GOSPA_MAX(largest, probabilities[c]);
    for (int c = 0; c < class_count; c++) {
        probabilities[c] = exp(GOSPA_MAX(sharpness * (probabilities[c] - largest), -700.0));
        sum += probabilities[c];
    }
    for (int c = 0; c < class_count; c++)
        probabilities[c] /= sum;
}

/* The sharpness of greatest posterior, by bisection on its slope. Its prior is log-normal.
   `left_out` has a row of `count` for each latent. */
GOSPA_PRIVATE double gospa_fit_sharpness(int class_count, const double *targets,
                                         const gospa_normal *left_out, size_t count) {
    /* Between two of several classes, both latents tell the same: the odds count twice. */
    double centre = class_count > 2 ? log(0.6) : 0;
    double low = -GOSPA_SHARPNESS_RANGE, high = GOSPA_SHARPNESS_RANGE;
    for (int round = 0; round < 14; round++) {
        double middle = (low + high) / 2, sharpness = exp(middle);
        double slope = (centre - middle) / (GOSPA_SHARPNESS_SPREAD * GOSPA_SHARPNESS_SPREAD);
        for (size_t i = 0; i < count; i++) {
            double odds[GOSPA_MAX_CLASSES], probabilities[GOSPA_MAX_CLASSES];
            gospa_log_odds(class_count, left_out + i, count, odds);
            gospa_class_probabilities(class_count, sharpness, left_out + i, count, probabilities);
            for (int c = 0; c < class_count; c++)
                slope += sharpness * odds[c] * ((c == (int)targets[i]) - probabilities[c]);
        }
        *(slope > 0 ? &low : &high) = middle;
    }
    return exp((low + high) / 2);
}

#endif /* GOSPA_GP_PROBIT_H */

/* ---- Classes as Gaussian observations, by expectation propagation ----

A class tells the sign of a latent target that includes the noise, which makes a probit likelihood.
That fact is replaced by a "site": an observation with an extra variance. It is chosen so that,
joined to the item's leave-one-out prediction, it gives the mean and variance that the sign would.
All sites are renewed at once from one factor. Where they have settled, the gradient of the
approximate likelihood is that of the Gaussian one with the sites held fixed. */
#ifndef GOSPA_GP_SITES_H
#define GOSPA_GP_SITES_H

#define GOSPA_MOST_SWEEPS 40
#define GOSPA_SITE_DAMPING 0.95
#define GOSPA_FIRST_SITE_VARIANCE 0.4
#define GOSPA_LEAST_SHRINKAGE 1e-6

/* How far sites may be from settled: a root mean square, in deviations of the latent targets. */
#define GOSPA_UNREST_TO_TUNE 0.008
#define GOSPA_UNREST_TO_PREDICT 0.025

/* Close to what the sites are when nothing else is known. */
GOSPA_PRIVATE void gospa_start_sites(gospa_evidence *evidence) {
    const gospa_problem *problem = evidence->problem;
    for (size_t c = 0; problem->class_count && c < evidence->observed.rows; c++) {
        for (size_t i = 0; i < evidence->count; i++) {
            gospa_row(evidence->observed, c)[i] =
                gospa_latent_sign(problem->class_count, c, problem->targets[i]);
            gospa_row(evidence->extra, c)[i] = GOSPA_FIRST_SITE_VARIANCE;
        }
    }
}

/* The site that a sign calls for. With z the signed margin and r = phi(z) / Phi(z), the sign moves
   the mean by r deviations and takes the share r (z + r) off the variance. */
GOSPA_PRIVATE gospa_normal gospa_matching_site(gospa_normal left_out, double sign) {
    double z = sign * gospa_margin(left_out);
    double r = gospa_sign_pull(z);
    double shrinkage = GOSPA_MAX(r * (z + r), GOSPA_LEAST_SHRINKAGE);
    gospa_normal site;
    site.mean = left_out.mean + sign * sqrt(left_out.variance) * r / shrinkage;
    site.variance = left_out.variance * (1 - shrinkage) / shrinkage;
    return site;
}

/* Moves each site a share of the way to its match. Gives the sites' normalising constants, which
   complete the log likelihood, and returns how far they were from their matches. */
GOSPA_PRIVATE double gospa_move_sites(gospa_evidence *evidence, double share, double *constants) {
    const gospa_problem *problem = evidence->problem;
    double *observed = gospa_row(evidence->observed, evidence->latent), squares = 0;
    double *extra = gospa_row(evidence->extra, evidence->latent);
    *constants = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        double sign =
            gospa_latent_sign(problem->class_count, evidence->latent, problem->targets[i]);
        gospa_normal left_out = gospa_leave_out(evidence, i);
        gospa_normal site = gospa_matching_site(left_out, sign);
        double v = left_out.variance, alpha = evidence->alpha[i];
        double gain = v / (v + extra[i]), new_gain = v / (v + site.variance);
        double shift =
            new_gain * (site.mean - left_out.mean) - gain * (observed[i] - left_out.mean);
        double kept = (1 - share) / extra[i], taken = share / site.variance;
        squares += shift * shift / v + (new_gain - gain) * (new_gain - gain);
        *constants += gospa_log_phi(sign * gospa_margin(left_out)) +
                      0.5 * (GOSPA_LOG_TWO_PI - log(evidence->inverse_diagonal[i]) +
                             alpha * alpha / evidence->inverse_diagonal[i]);
        if (share > 0) {
            observed[i] = (kept * observed[i] + taken * site.mean) / (kept + taken);
            extra[i] = 1 / (kept + taken);
        }
    }
    return sqrt(squares / (double)evidence->count);
}

/* Whether K + noise I is positive definite as far as the leave-one-out variances show. */
GOSPA_PRIVATE int gospa_sites_are_proper(const gospa_evidence *evidence) {
    const double *extra = gospa_row(evidence->extra, evidence->latent);
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->inverse_diagonal[i] * extra[i] >= 1)
            return 0;
    return 1;
}

/* gospa_factor_evidence for any problem: for classes, repeated until the sites settle. */
GOSPA_PRIVATE int gospa_settle_evidence(gospa_evidence *evidence, size_t latent, double tolerance) {
    double share = GOSPA_SITE_DAMPING, before = HUGE_VAL;
    evidence->latent = latent;
    if (!evidence->problem->class_count)
        return gospa_factor_evidence(evidence);
    for (int sweep = 1;; sweep++) {
        double constants, unrest;
        if (!gospa_factor_evidence(evidence) || !gospa_sites_are_proper(evidence))
            return 0;
        unrest = gospa_move_sites(evidence, 0, &constants);
        if (unrest < tolerance || sweep == GOSPA_MOST_SWEEPS) {
            evidence->log_likelihood += constants;
            return 1;
        }
        if (unrest > before)
            share *= 0.7;
        before = unrest;
        gospa_move_sites(evidence, share, &constants);
    }
}

#endif /* GOSPA_GP_SITES_H */

/* ---- The parameters of greatest posterior, in few evaluations, since each costs N^3 ----

The method is L-BFGS whose first guess at the curvature is the average information at the current
point. A subset is tuned first, so that the whole set starts near its optimum. A point where the
covariance is not positive definite is stepped back from, like any that is worse. */
#ifndef GOSPA_GP_TUNE_H
#define GOSPA_GP_TUNE_H

#define GOSPA_MOST_EVALUATIONS 60
#define GOSPA_LONGEST_STEP 2.0
#define GOSPA_SECANTS ((size_t)2)
#define GOSPA_ENOUGH_GAIN 0.02 /* in log posterior; far below what the data can tell apart */
#define GOSPA_LEAST_SUBSET 200
#define GOSPA_MOST_TUNED_CLASSES 2000 /* items; a classifier's evaluation takes several factors */
#define GOSPA_MOST_NOISE 200.0        /* its logarithm */

typedef struct gospa_probe {
    double score; /* log likelihood + log prior */
    double *parameters, *gradient;
    gospa_matrix curvature; /* the lower triangle of about minus the Hessian */
} gospa_probe;

typedef struct gospa_tuner {
    gospa_evidence evidence;
    gospa_probe best, trial;
    gospa_matrix moves, falls; /* the last steps, and how the gradient fell in them */
    size_t step_count;
    gospa_matrix system;
    double *step, *spare;
} gospa_tuner;

GOSPA_PRIVATE gospa_probe gospa_new_probe(gospa_call *call, size_t parameters) {
    gospa_probe point;
    point.score = 0;
    point.parameters = GOSPA_SCRATCH(call, double, parameters);
    point.gradient = GOSPA_SCRATCH(call, double, parameters);
    point.curvature = gospa_new_matrix(call, &call->scratch, parameters, parameters);
    return point;
}

GOSPA_PRIVATE int gospa_begin_tuner(gospa_call *call, const gospa_problem *problem,
                                    gospa_tuner *tuner) {
    size_t parameters = (size_t)problem->parameter_count;
    if (!gospa_begin_evidence(call, problem, &tuner->evidence))
        return 0;
    gospa_start_sites(&tuner->evidence);
    tuner->evidence.matrix = gospa_new_matrix(call, &call->scratch, problem->count, problem->count);
    tuner->best = gospa_new_probe(call, parameters);
    tuner->trial = gospa_new_probe(call, parameters);
    tuner->moves = gospa_new_matrix(call, &call->scratch, GOSPA_SECANTS, parameters);
    tuner->falls = gospa_new_matrix(call, &call->scratch, GOSPA_SECANTS, parameters);
    tuner->step_count = 0;
    tuner->system = gospa_new_matrix(call, &call->scratch, parameters, parameters);
    tuner->step = GOSPA_SCRATCH(call, double, parameters);
    tuner->spare = GOSPA_SCRATCH(call, double, parameters);
    return tuner->spare != NULL;
}

GOSPA_PRIVATE void gospa_add_prior(const gospa_parameter *parameter, size_t p, gospa_probe *point) {
    double precision = parameter->spread > 0 ? 1 / (parameter->spread * parameter->spread) : 0;
    double off = point->parameters[p] - parameter->centre;
    /* For the log of a weight, minus the Hessian is the information less the gradient. */
    gospa_row(point->curvature, p)[p] += GOSPA_MAX(-point->gradient[p], 0) + precision + 1e-3;
    point->gradient[p] -= precision * off;
    point->score -= 0.5 * precision * off * off;
}

/* Fills in a point from its parameters. Returns 0 where the covariance is not positive definite,
   or if the call fails. */
GOSPA_PRIVATE int gospa_evaluate(gospa_evidence *evidence, gospa_probe *point) {
    size_t parameters = evidence->parameter_count;
    memcpy(evidence->parameters, point->parameters, parameters * sizeof(double));
    memset(point->gradient, 0, parameters * sizeof(double));
    memset(point->curvature.at, 0, parameters * point->curvature.stride * sizeof(double));
    point->score = 0;
    for (size_t c = 0; c < evidence->observed.rows; c++) {
        if (!gospa_settle_evidence(evidence, c, GOSPA_UNREST_TO_TUNE) ||
            !gospa_add_derivatives(evidence, point->gradient, point->curvature)) {
            gospa_start_sites(evidence);
            return 0;
        }
        point->score += evidence->log_likelihood;
    }
    for (size_t p = 0; p < parameters; p++)
        gospa_add_prior(&evidence->problem->parameters[p], p, point);
    return gospa_advance(evidence->algebra.call, 1) &&
           gospa_all_finite(point->gradient, parameters);
}

/* After the covariance proved indefinite. Returns whether more noise is worth a try. */
GOSPA_PRIVATE int gospa_raise_noise(gospa_call *call, double *log_noise) {
    *log_noise += 1;
    if (*log_noise > GOSPA_MOST_NOISE)
        return gospa_fail(call, GOSPA_ERROR_NUMERIC,
                          "the covariance does not factorise, whatever the noise");
    return gospa_advance(call, 0);
}

GOSPA_PRIVATE int gospa_find_start(gospa_tuner *tuner) {
    const gospa_problem *problem = tuner->evidence.problem;
    double *parameters = tuner->best.parameters, *log_noise = parameters;
    for (int p = 0; p < problem->parameter_count; p++) {
        const gospa_parameter *given = &problem->parameters[p];
        log_noise = parameters + p;
        parameters[p] = gospa_clamp(given->value, given->least, given->most);
    }
    while (!gospa_evaluate(&tuner->evidence, &tuner->best))
        if (!gospa_raise_noise(tuner->evidence.algebra.call, log_noise))
            return 0;
    return 1;
}

/* The BFGS update, which makes `system` times the move equal the fall. It is left out if the fall
   is far from what was expected, as it is after a long step. */
GOSPA_PRIVATE void gospa_apply_secant(gospa_tuner *tuner, const double *move, const double *fall) {
    gospa_matrix system = tuner->system;
    double *pushed = tuner->spare, expected = 0, seen = 0;
    for (size_t p = 0; p < system.rows; p++) {
        pushed[p] = 0;
        for (size_t q = 0; q < system.rows; q++)
            pushed[p] += gospa_row(system, GOSPA_MAX(p, q))[GOSPA_MIN(p, q)] * move[q];
        expected += move[p] * pushed[p];
        seen += move[p] * fall[p];
    }
    if (seen <= 0.02 * expected || seen >= 3 * expected)
        return;
    for (size_t p = 0; p < system.rows; p++)
        for (size_t q = 0; q <= p; q++)
            gospa_row(system, p)[q] += fall[p] * fall[q] / seen - pushed[p] * pushed[q] / expected;
}

/* Whether a parameter of the best point cannot move the way that its gradient points. */
GOSPA_PRIVATE int gospa_is_held(const gospa_tuner *tuner, size_t p) {
    const gospa_parameter *given = &tuner->evidence.problem->parameters[p];
    double value = tuner->best.parameters[p];
    return given->least == given->most ||
           (tuner->best.gradient[p] > 0 ? value >= given->most : value <= given->least);
}

/* Newton's step with `damping` added to the curvature. Returns its largest entry. */
GOSPA_PRIVATE double gospa_damped_step(gospa_tuner *tuner, double damping) {
    gospa_vectors vectors = tuner->evidence.algebra.vectors;
    gospa_matrix system = tuner->system;
    double longest = 0;
    gospa_copy_matrix(tuner->best.curvature, system.at, system.stride);
    for (size_t age = GOSPA_MIN(tuner->step_count, GOSPA_SECANTS); age > 0; age--) {
        size_t at = (tuner->step_count - age) % GOSPA_SECANTS;
        gospa_apply_secant(tuner, gospa_row(tuner->moves, at), gospa_row(tuner->falls, at));
    }
    for (size_t p = 0; p < system.rows; p++) {
        int held = gospa_is_held(tuner, p);
        for (size_t q = 0; held && q < system.rows; q++)
            gospa_row(system, p)[q] = gospa_row(system, q)[p] = p == q;
        gospa_row(system, p)[p] += damping;
        tuner->step[p] = held ? 0 : tuner->best.gradient[p];
    }
    if (!gospa_cholesky_by_rows(vectors, system))
        return DBL_MAX;
    gospa_solve_vector(vectors, system, tuner->step);
    for (size_t p = 0; p < system.rows; p++)
        longest = GOSPA_MAX(longest, fabs(tuner->step[p]));
    return longest;
}

/* Sets the trial's parameters, at most `*reach` from the best, and lowers that to how far they
   are. Returns about the gain that is expected. */
GOSPA_PRIVATE double gospa_propose(gospa_tuner *tuner, double *reach) {
    const gospa_problem *problem = tuner->evidence.problem;
    double longest = gospa_damped_step(tuner, 0), gain = 0;
    for (int round = 0; longest > *reach; round++) {
        if (round == 200)
            return 0;
        longest = gospa_damped_step(tuner, 1e-3 * pow(1.5, round));
    }
    *reach = longest;
    for (int p = 0; p < problem->parameter_count; p++) {
        const gospa_parameter *given = &problem->parameters[p];
        double from = tuner->best.parameters[p];
        tuner->trial.parameters[p] = gospa_clamp(
            from + tuner->step[p], GOSPA_MIN(from, given->least), GOSPA_MAX(from, given->most));
        gain += 0.5 * tuner->step[p] * tuner->best.gradient[p];
    }
    return gain;
}

GOSPA_PRIVATE void gospa_accept_trial(gospa_tuner *tuner) {
    gospa_probe old = tuner->best;
    size_t at = tuner->step_count++ % GOSPA_SECANTS;
    for (size_t p = 0; p < tuner->system.rows; p++) {
        gospa_row(tuner->moves, at)[p] = tuner->trial.parameters[p] - old.parameters[p];
        gospa_row(tuner->falls, at)[p] = old.gradient[p] - tuner->trial.gradient[p];
    }
    tuner->best = tuner->trial;
    tuner->trial = old;
}

GOSPA_PRIVATE int gospa_climb(gospa_call *call, const gospa_problem *problem, double *score) {
    gospa_block *mark = call->scratch.newest;
    gospa_tuner tuner;
    double reach = GOSPA_LONGEST_STEP;
    if (!gospa_begin_tuner(call, problem, &tuner) || !gospa_find_start(&tuner))
        return 0;
    for (int round = 1; round < GOSPA_MOST_EVALUATIONS && !gospa_failed(call); round++) {
        double length = reach;
        if (gospa_propose(&tuner, &length) < GOSPA_ENOUGH_GAIN)
            break;
        if (gospa_evaluate(&tuner.evidence, &tuner.trial) && tuner.trial.score > tuner.best.score) {
            gospa_accept_trial(&tuner);
            reach = gospa_clamp(2 * length, reach, GOSPA_LONGEST_STEP);
        } else {
            reach = length / 3;
        }
    }
    for (int p = 0; p < problem->parameter_count; p++)
        problem->parameters[p].value = tuner.best.parameters[p];
    *score = tuner.best.score;
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* `wanted` of the numbers below `count`, at random, rising. */
GOSPA_PRIVATE void gospa_draw_rising(uint64_t seed, size_t count, size_t wanted, int *drawn) {
    for (size_t i = 0; wanted > 0; i++) {
        if (gospa_random_below(&seed, count - i) < wanted) {
            *drawn++ = (int)i;
            wanted--;
        }
    }
}

GOSPA_PRIVATE int gospa_climb_subset(gospa_call *call, const gospa_problem *problem, size_t count,
                                     double *score) {
    gospa_block *mark = call->scratch.newest;
    gospa_problem subset = *problem;
    double *targets = GOSPA_SCRATCH(call, double, count);
    int *rows = GOSPA_SCRATCH(call, int, count);
    if (!rows)
        return 0;
    gospa_draw_rising(count, problem->count, count, rows);
    for (size_t i = 0; i < count; i++) {
        targets[i] = problem->targets[rows[i]];
        rows[i] = problem->rows ? problem->rows[rows[i]] : rows[i];
    }
    subset.count = count;
    subset.targets = targets;
    subset.rows = rows;
    gospa_climb(call, &subset, score);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* Sets the values of the problem's parameters, and gives the log likelihood + log prior there. For
   a classifier of more than GOSPA_MOST_TUNED_CLASSES items, both come from a subset that size. */
GOSPA_PRIVATE int gospa_tune(gospa_call *call, gospa_problem *problem, double *score) {
    size_t count = problem->count, shrink = 1;
    if (problem->class_count)
        count = GOSPA_MIN(count, GOSPA_MOST_TUNED_CLASSES);
    while (!problem->warm && count / (3 * shrink) >= GOSPA_LEAST_SUBSET)
        shrink *= 3;
    if (!gospa_stage(call, "tuning the Gaussian process", GOSPA_MOST_EVALUATIONS / 2))
        return 0;
    for (; shrink > 0; shrink /= 3)
        if (!gospa_climb_subset(call, problem, count / shrink, score))
            return 0;
    return 1;
}

#endif /* GOSPA_GP_TUNE_H */

/* ---- A Gaussian process given its data, at fixed parameters, and its predictions ---- */
#ifndef GOSPA_GP_POSTERIOR_H
#define GOSPA_GP_POSTERIOR_H

#define GOSPA_LEAST_EIGENVALUE 0.1 /* of a regression's covariance, as a share of the noise */

/* Arrays have a row of `count` for each latent, and are for standardised targets. */
typedef struct gospa_posterior {
    size_t count;
    int class_count;
    double offset, scale; /* target = offset + scale * standardised */
    double noise;         /* a variance; above its parameter if the covariance needed that */
    double log_likelihood;
    double sharpness; /* of a classifier's probabilities */
    double *weights;  /* A^-1 y */
    gospa_normal *left_out;
    gospa_matrix factors; /* one below another */
} gospa_posterior;

GOSPA_INLINE gospa_matrix gospa_posterior_factor(const gospa_posterior *posterior, size_t latent) {
    size_t count = posterior->count;
    return gospa_submatrix(posterior->factors, latent * count, 0, count, count);
}

GOSPA_PRIVATE int gospa_new_posterior(gospa_call *call, gospa_arena *arena, size_t count,
                                      int class_count, gospa_posterior *posterior) {
    size_t rows = gospa_product(gospa_latent_count(class_count), count);
    memset(posterior, 0, sizeof *posterior);
    posterior->count = count;
    posterior->class_count = class_count;
    posterior->sharpness = 1;
    posterior->weights = GOSPA_NEW(call, arena, double, rows);
    posterior->left_out = GOSPA_NEW(call, arena, gospa_normal, rows);
    posterior->factors = gospa_new_matrix(call, arena, rows, count);
    return posterior->factors.at != NULL;
}

/* Returns 0 if the covariance is not positive definite, or if the call fails. */
GOSPA_PRIVATE int gospa_try_condition(gospa_evidence *evidence, gospa_posterior *posterior) {
    size_t count = posterior->count;
    gospa_start_sites(evidence);
    posterior->log_likelihood = 0;
    for (size_t c = 0; c < evidence->observed.rows; c++) {
        evidence->matrix = gospa_posterior_factor(posterior, c);
        if (!gospa_settle_evidence(evidence, c, GOSPA_UNREST_TO_PREDICT))
            return 0;
        posterior->log_likelihood += evidence->log_likelihood;
        memcpy(posterior->weights + c * count, evidence->alpha, count * sizeof(double));
        for (size_t i = 0; i < count; i++)
            posterior->left_out[c * count + i] = gospa_leave_out(evidence, i);
    }
    return 1;
}

/* An indefinite kernel can cancel the noise along one direction. If the targets happen to lack that
   direction, the likelihood rises towards the singularity, where predictions are wild. Inverse
   iteration, which spends `alpha`, finds so small an eigenvalue in a few steps. */
GOSPA_PRIVATE int gospa_is_nearly_singular(const gospa_evidence *evidence) {
    gospa_vectors vectors = evidence->algebra.vectors;
    double *probe = evidence->alpha, growth = 1;
    uint64_t seed = 1;
    for (size_t i = 0; i < evidence->count; i++)
        probe[i] = gospa_random_unit(&seed) - 0.5;
    for (int step = 0; step < 6; step++) {
        gospa_solve_vector(vectors, evidence->matrix, probe);
        growth = sqrt(gospa_dot(vectors, probe, probe, evidence->count));
        for (size_t i = 0; i < evidence->count; i++)
            probe[i] /= growth;
    }
    return growth * GOSPA_LEAST_EIGENVALUE * gospa_evidence_noise(evidence) > 1;
}

/* The posterior at the problem's parameter values, in `arena`, which is not the call's scratch. */
GOSPA_PRIVATE int gospa_condition(gospa_call *call, gospa_arena *arena,
                                  const gospa_problem *problem, gospa_posterior *posterior) {
    gospa_block *mark;
    gospa_evidence evidence;
    double *log_noise;
    if (!gospa_new_posterior(call, arena, problem->count, problem->class_count, posterior))
        return 0;
    mark = call->scratch.newest;
    if (!gospa_begin_evidence(call, problem, &evidence) ||
        !gospa_stage(call, "factorising the covariance", 1))
        return 0;
    log_noise = evidence.parameters + evidence.parameter_count - 1;
    if (!gospa_try_condition(&evidence, posterior)) {
        while (gospa_raise_noise(call, log_noise) && !gospa_try_condition(&evidence, posterior))
            continue;
        /* Just past the edge the covariance is nearly singular, so go on a little. */
        *log_noise -= 0.5;
        while (gospa_raise_noise(call, log_noise) && !gospa_try_condition(&evidence, posterior))
            continue;
    } else if (!problem->class_count && gospa_is_nearly_singular(&evidence)) {
        *log_noise += log(1 + 2 * GOSPA_LEAST_EIGENVALUE);
        gospa_try_condition(&evidence, posterior);
    }
    posterior->offset = evidence.offset;
    posterior->scale = evidence.scale;
    posterior->noise = gospa_evidence_noise(&evidence);
    if (problem->class_count && !gospa_failed(call))
        posterior->sharpness = gospa_fit_sharpness(problem->class_count, problem->targets,
                                                   posterior->left_out, problem->count);
    gospa_rewind(call, &call->scratch, mark);
    return gospa_advance(call, 1);
}

/* Training target i as the others predict it, in the targets' units, noise included. */
GOSPA_PRIVATE void gospa_posterior_left_out(const gospa_posterior *posterior, size_t i,
                                            double *mean, double *variance) {
    *mean = posterior->offset + posterior->scale * posterior->left_out[i].mean;
    *variance = posterior->scale * posterior->scale * posterior->left_out[i].variance;
}

GOSPA_PRIVATE void gospa_posterior_left_out_classes(const gospa_posterior *posterior, size_t i,
                                                    double *probabilities) {
    gospa_class_probabilities(posterior->class_count, posterior->sharpness, posterior->left_out + i,
                              posterior->count, probabilities);
}

/* For regression, in the targets' units. `cross` has a row of covariances with the training items
   for each query, and `self` each one's with itself. If variances are wanted, they include the
   noise, and each row of `cross` becomes L^-1 row. */
GOSPA_PRIVATE int gospa_posterior_predict(gospa_call *call, const gospa_posterior *posterior,
                                          double *cross, const double *self, size_t query_count,
                                          double *means, double *variances) {
    gospa_block *mark = call->scratch.newest;
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t count = posterior->count;
    gospa_matrix rows = gospa_matrix_at(cross, query_count, count);
    gospa_algebra algebra;
    for (size_t q = 0; q < query_count; q++)
        means[q] = posterior->offset + posterior->scale * gospa_dot(vectors, gospa_row(rows, q),
                                                                    posterior->weights, count);
    if (!variances)
        return 1;
    if (!gospa_begin_algebra(call, &algebra) ||
        !gospa_solve_rows(&algebra, posterior->factors, rows))
        return 0;
    for (size_t q = 0; q < query_count; q++) {
        double latent = self[q] - gospa_dot(vectors, gospa_row(rows, q), gospa_row(rows, q), count);
        variances[q] =
            posterior->scale * posterior->scale * gospa_sound_variance(latent, posterior->noise);
    }
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* A row of probabilities for each query. */
GOSPA_PRIVATE int gospa_posterior_classify(gospa_call *call, const gospa_posterior *posterior,
                                           const double *cross, const double *self,
                                           size_t query_count, double *probabilities) {
    gospa_block *mark = call->scratch.newest;
    size_t count = posterior->count, latent_count = gospa_latent_count(posterior->class_count);
    gospa_matrix rows = gospa_new_matrix(call, &call->scratch, query_count, count);
    gospa_normal *latents = GOSPA_SCRATCH(call, gospa_normal, query_count * latent_count);
    gospa_algebra algebra;
    if (!latents || !gospa_begin_algebra(call, &algebra))
        return 0;
    for (size_t c = 0; c < latent_count; c++) {
        for (size_t q = 0; q < query_count; q++) {
            double *row = gospa_row(rows, q);
            for (size_t j = 0; j < count; j++)
                row[j] = cross[q * count + j] + GOSPA_CLASS_BIAS;
            latents[q * latent_count + c].mean =
                gospa_dot(algebra.vectors, row, posterior->weights + c * count, count);
        }
        if (!gospa_solve_rows(&algebra, gospa_posterior_factor(posterior, c), rows))
            return 0;
        for (size_t q = 0; q < query_count; q++) {
            double known =
                gospa_dot(algebra.vectors, gospa_row(rows, q), gospa_row(rows, q), count);
            latents[q * latent_count + c].variance =
                gospa_sound_variance(self[q] + GOSPA_CLASS_BIAS - known, posterior->noise);
        }
    }
    for (size_t q = 0; q < query_count; q++)
        gospa_class_probabilities(posterior->class_count, posterior->sharpness,
                                  latents + q * latent_count, 1,
                                  probabilities + q * (size_t)posterior->class_count);
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* The largest share of a matrix's off-diagonal entries, from a falling series, with which it is
   positive definite even without half of its noise. The diagonal is at least the noise. */
GOSPA_PRIVATE double gospa_definite_share(const gospa_algebra *algebra, gospa_matrix matrix,
                                          double noise, gospa_matrix spare) {
    for (int halvings = 8; halvings > 0 && !gospa_failed(algebra->call); halvings--) {
        double share = halvings == 8 ? 1 : 1 - ldexp(1, -halvings);
        for (size_t i = 0; i < matrix.rows; i++) {
            for (size_t j = 0; j < i; j++)
                gospa_row(spare, i)[j] = share * gospa_row(matrix, i)[j];
            gospa_row(spare, i)[i] = gospa_row(matrix, i)[i] - noise / 2;
        }
        if (gospa_cholesky(algebra, spare))
            return share;
    }
    return 0;
}

/* Turns the lower triangle of a standardised covariance into a whole, positive definite one in the
   targets' units. The diagonal is kept, and the rest shrinks if an indefinite kernel calls for it.
 */
GOSPA_PRIVATE int gospa_finish_joint(const gospa_algebra *algebra, gospa_matrix joint, double noise,
                                     double scale) {
    gospa_call *call = algebra->call;
    gospa_matrix spare = gospa_new_matrix(call, &call->scratch, joint.rows, joint.rows);
    double share = gospa_definite_share(algebra, joint, noise, spare), units = scale * scale;
    for (size_t i = 0; i < joint.rows; i++) {
        gospa_row(joint, i)[i] *= units;
        for (size_t j = 0; j < i; j++)
            gospa_row(joint, j)[i] = gospa_row(joint, i)[j] *= share * units;
    }
    return !gospa_failed(call);
}

/* Turns the queries' prior covariance, whose lower triangle is read, into that of new measurements
   of them, in the targets' units. `whitened` is what gospa_posterior_predict left in `cross`. */
GOSPA_PRIVATE int gospa_posterior_joint(gospa_call *call, const gospa_posterior *posterior,
                                        const double *whitened, size_t query_count,
                                        double *covariance) {
    gospa_block *mark = call->scratch.newest;
    gospa_matrix rows = gospa_matrix_at((double *)whitened, query_count, posterior->count);
    gospa_matrix joint = gospa_matrix_at(covariance, query_count, query_count);
    gospa_algebra algebra;
    if (!gospa_begin_algebra(call, &algebra) ||
        !gospa_multiply(&algebra, joint, -1, rows, rows, GOSPA_PRODUCT_LOWER))
        return 0;
    for (size_t i = 0; i < query_count; i++)
        gospa_row(joint, i)[i] = gospa_sound_variance(gospa_row(joint, i)[i], posterior->noise);
    gospa_finish_joint(&algebra, joint, posterior->noise, posterior->scale);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* docs/formats.md has the layout. */
GOSPA_PRIVATE void gospa_put_posterior(gospa_writer *writer, const gospa_posterior *posterior) {
    double numbers[5] = {posterior->offset, posterior->scale, posterior->noise,
                         posterior->sharpness, posterior->log_likelihood};
    gospa_put_int(writer, posterior->class_count);
    gospa_put_int(writer, (int)posterior->count);
    gospa_put_doubles(writer, numbers, 5);
    for (size_t r = 0; r < posterior->factors.rows; r++) {
        double item[3] = {posterior->weights[r], posterior->left_out[r].mean,
                          posterior->left_out[r].variance};
        gospa_put_doubles(writer, item, 3);
        gospa_put_doubles(writer, gospa_row(posterior->factors, r), r % posterior->count + 1);
    }
}

GOSPA_PRIVATE int gospa_get_posterior(gospa_reader *reader, gospa_arena *arena,
                                      gospa_posterior *posterior) {
    int class_count = gospa_get_int(reader, 0, GOSPA_MAX_CLASSES);
    size_t count = (size_t)gospa_get_int(reader, 1, INT_MAX);
    double numbers[5];
    if (!gospa_get_doubles(reader, numbers, 5))
        return 0;
    if (class_count == 1 || numbers[1] <= 0 || numbers[2] <= 0 || numbers[3] <= 0 ||
        count > reader->left / 4 / gospa_latent_count(class_count) / count)
        return gospa_damaged(reader, "the Gaussian process has an impossible size or scale");
    if (!gospa_new_posterior(reader->call, arena, count, class_count, posterior))
        return 0;
    posterior->offset = numbers[0];
    posterior->scale = numbers[1];
    posterior->noise = numbers[2];
    posterior->sharpness = numbers[3];
    posterior->log_likelihood = numbers[4];
    for (size_t r = 0; r < posterior->factors.rows; r++) {
        double *row = gospa_row(posterior->factors, r);
        if (!gospa_get_doubles(reader, numbers, 3) ||
            !gospa_get_doubles(reader, row, r % count + 1))
            return 0;
        if (numbers[2] <= 0 || row[r % count] <= 0)
            return gospa_damaged(reader, "a variance is not positive");
        posterior->weights[r] = numbers[0];
        posterior->left_out[r].mean = numbers[1];
        posterior->left_out[r].variance = numbers[2];
    }
    return 1;
}

#endif /* GOSPA_GP_POSTERIOR_H */

/* ---- What the public Gaussian process holds, and its terms ---- */
#ifndef GOSPA_GP_BARE_H
#define GOSPA_GP_BARE_H

struct gospa_gp {
    gospa_arena arena;
    size_t term_count;
    double weights[GOSPA_MAX_TERMS];
    double lengths[GOSPA_MAX_TERMS];
    int unit_diagonal[GOSPA_MAX_TERMS];
    gospa_posterior posterior;
};

/* sum += weight k, where k is the given values or, with a length, exp(-value / length). */
GOSPA_PRIVATE void gospa_gp_add_term(gospa_vectors vectors, double weight, double length,
                                     const double *values, double *sum, size_t count) {
    double similarities[256];
    if (length == 0) {
        gospa_add_scaled(vectors, weight, values, sum, count);
        return;
    }
    for (size_t at = 0; at < count; at += GOSPA_COUNT_OF(similarities)) {
        size_t part = GOSPA_MIN(count - at, GOSPA_COUNT_OF(similarities));
        gospa_exp_scaled(vectors, values + at, -1 / length, similarities, part);
        gospa_add_scaled(vectors, weight, similarities, sum + at, part);
    }
}

GOSPA_PRIVATE int gospa_gp_check_values(gospa_call *call, const double *values, size_t count,
                                        size_t term, int is_distance) {
    for (size_t j = 0; j < count; j++)
        if (!gospa_is_finite(values[j]) || fabs(values[j]) > 1e100 ||
            (is_distance && values[j] < 0))
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] holds %s", (int)term,
                              gospa_is_finite(values[j]) && fabs(values[j]) <= 1e100
                                  ? "a negative distance"
                                  : "a value that is NaN, infinite or beyond 1e100");
    return 1;
}

GOSPA_API void gospa_gp_free(gospa_gp *gp) {
    if (gp)
        gospa_free_blocks(gp->arena, NULL);
}

/* A new process for the caller's handle, or null. */
GOSPA_PRIVATE gospa_gp *gospa_gp_begin(gospa_call *call, gospa_gp **handle) {
    if (!handle)
        gospa_fail(call, GOSPA_ERROR_ARGUMENT, "there is no place for the result");
    else
        *handle = (gospa_gp *)gospa_new_object(call, sizeof **handle);
    return handle ? *handle : NULL;
}

GOSPA_PRIVATE gospa_status gospa_gp_end(gospa_call *call, gospa_gp **handle) {
    if (handle && gospa_failed(call)) {
        gospa_gp_free(*handle);
        *handle = NULL;
    }
    return gospa_end(call);
}

GOSPA_API gospa_gp_summary gospa_gp_describe(const gospa_gp *gp) {
    gospa_gp_summary summary;
    memset(&summary, 0, sizeof summary);
    if (!gp)
        return summary;
    summary.count = gp->posterior.count;
    summary.term_count = gp->term_count;
    summary.class_count = gp->posterior.class_count;
    summary.weights = gp->weights;
    summary.lengths = gp->lengths;
    summary.noise = gp->posterior.scale * sqrt(gp->posterior.noise);
    summary.log_likelihood = gp->posterior.log_likelihood;
    return summary;
}

#endif /* GOSPA_GP_BARE_H */

/* ---- Fitting the public Gaussian process to the caller's matrices ---- */
#ifndef GOSPA_GP_BARE_FIT_H
#define GOSPA_GP_BARE_FIT_H

/* Each term has the parameter log weight, followed by log length if it is a distance. */
typedef struct gospa_gp_training {
    const gospa_gp_term *terms;
    size_t term_count, count;
    gospa_vectors vectors;
} gospa_gp_training;

GOSPA_API gospa_gp_options gospa_gp_defaults(void) {
    gospa_gp_options options;
    memset(&options, 0, sizeof options);
    options.least_noise = 1e-6;
    return options;
}

GOSPA_PRIVATE void gospa_gp_row(const void *data, const double *parameters, size_t row,
                                double *values, double *slopes, size_t stride) {
    const gospa_gp_training *training = (const gospa_gp_training *)data;
    size_t count = row + 1;
    memset(values, 0, count * sizeof *values);
    for (size_t t = 0, p = 0; t < training->term_count; t++) {
        const double *given = training->terms[t].matrix + row * training->count;
        int is_distance = training->terms[t].is_distance;
        double weight = exp(parameters[p]), length = is_distance ? exp(parameters[p + 1]) : 0;
        double *term = slopes ? slopes + p * stride : values;
        p += is_distance ? 2 : 1;
        if (slopes)
            memset(term, 0, count * sizeof *term);
        gospa_gp_add_term(training->vectors, weight, length, given, term, count);
        if (slopes)
            gospa_add_scaled(training->vectors, 1, term, values, count);
        for (size_t j = 0; slopes && is_distance && j < count; j++)
            term[stride + j] = term[j] * given[j] * (1 / length);
    }
}

GOSPA_PRIVATE int gospa_gp_check_term(gospa_call *call, const gospa_gp_training *training,
                                      size_t t) {
    const gospa_gp_term *term = &training->terms[t];
    size_t count = training->count;
    if (!term->matrix)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] has no matrix", (int)t);
    if (term->is_distance && (!gospa_is_finite(term->length) || term->length < 0))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a length is above 0, or 0 to be fitted");
    for (size_t i = 0; i < count; i++) {
        const double *row = term->matrix + i * count;
        if (!gospa_gp_check_values(call, row, count, t, term->is_distance))
            return gospa_blame(call, i);
        /* Loosely, since a matrix may have been computed in floats or to a tolerance. */
        for (size_t j = 0; j < i; j++) {
            if (fabs(row[j] - term->matrix[j * count + i]) > 1e-2 * (fabs(row[j]) + fabs(row[i]))) {
                gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] is not symmetric", (int)t);
                return gospa_blame(call, i);
            }
        }
        if (i % 256 == 255 && !gospa_advance(call, 0))
            return 0;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_gp_check_fit(gospa_call *call, const gospa_gp_training *training,
                                     const double *targets, const gospa_gp_options *options) {
    int classes = options->class_count;
    if (!training->terms || !training->term_count || !targets || !training->count)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a fit needs a term and a target");
    if (training->term_count > GOSPA_MAX_TERMS || classes > GOSPA_MAX_CLASSES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "there can be %d terms and %d classes at most",
                          GOSPA_MAX_TERMS, GOSPA_MAX_CLASSES);
    if (classes < 0 || classes == 1)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "class_count is 0, or at least 2");
    if (!gospa_is_finite(options->least_noise) || options->least_noise <= 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "least_noise must be above 0");
    for (size_t i = 0; i < training->count; i++) {
        double target = targets[i];
        if (!gospa_is_finite(target))
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a target is NaN or infinite");
        else if (classes && (target < 0 || target >= classes || target != floor(target)))
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a class is a whole number from 0 to %d",
                       classes - 1);
        else
            continue;
        return gospa_blame(call, i);
    }
    for (size_t t = 0; t < training->term_count; t++)
        if (!gospa_gp_check_term(call, training, t))
            return 0;
    return 1;
}

/* Sets a term's parameters and returns how many. The priors are wide, and centred where the term
   explains its share of the variance, so its units do not matter. */
GOSPA_PRIVATE int gospa_gp_start_term(const gospa_gp_training *training, const gospa_gp_term *term,
                                      gospa_parameter *parameters) {
    size_t count = training->count;
    double mean = 0, diagonal = 0, variance;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t j = 0; j < i; j++)
            sum += term->matrix[i * count + j];
        mean += (2 * sum + term->matrix[i * count + i]) / (double)count / (double)count;
        diagonal += term->matrix[i * count + i] / (double)count;
    }
    variance = fabs(diagonal - mean);
    if (term->is_distance) {
        double length = term->length > 0 ? term->length : mean > 1e-100 ? 2 * mean : 1;
        parameters[1] = gospa_free_parameter(log(length), 2.5);
        parameters[1].most = parameters[1].value + (term->length > 0 ? 0 : 10);
        parameters[1].least = parameters[1].value - (term->length > 0 ? 0 : 10);
        variance = 1 - exp(-mean / length);
        diagonal = 1;
    }
    if (variance <= 1e-9 * fabs(diagonal) || variance < 1e-100) /* the term is constant */
        variance = fabs(diagonal) > 1e-100 ? fabs(diagonal) : 1;
    parameters[0] = gospa_free_parameter(-log(variance * (double)training->term_count), 3);
    return term->is_distance ? 2 : 1;
}

GOSPA_PRIVATE void gospa_gp_keep_terms(const gospa_gp_training *training,
                                       const gospa_parameter *parameters, gospa_gp *gp) {
    gp->term_count = training->term_count;
    for (size_t t = 0; t < training->term_count; t++) {
        const gospa_gp_term *term = &training->terms[t];
        gp->weights[t] = exp(parameters++->value);
        if (term->is_distance)
            gp->lengths[t] = exp(parameters++->value);
        gp->unit_diagonal[t] = 1;
        for (size_t i = 0; !term->is_distance && i < training->count; i++)
            gp->unit_diagonal[t] &= fabs(term->matrix[i * training->count + i] - 1) < 1e-6;
    }
}

GOSPA_PRIVATE int gospa_gp_train(gospa_call *call, const gospa_gp_training *training,
                                 const double *targets, const gospa_gp_options *options,
                                 gospa_gp *gp) {
    gospa_parameter parameters[2 * GOSPA_MAX_TERMS + 1];
    gospa_problem problem = {training->count, targets,  options->class_count,
                             gospa_gp_row,    training, NULL,
                             parameters,      0,        0};
    gospa_parameter *noise = parameters;
    double score;
    for (size_t t = 0; t < training->term_count; t++)
        noise += gospa_gp_start_term(training, &training->terms[t], noise);
    *noise = gospa_likelihood_parameter(options->class_count);
    noise->least = log(options->least_noise);
    noise->most = GOSPA_MAX(noise->most, noise->least);
    problem.parameter_count = (int)(noise - parameters) + 1;
    if (!gospa_tune(call, &problem, &score))
        return 0;
    gospa_gp_keep_terms(training, parameters, gp);
    return gospa_condition(call, &gp->arena, &problem, &gp->posterior);
}

GOSPA_API gospa_status gospa_gp_fit(const gospa_context *context, const gospa_gp_term *terms,
                                    size_t term_count, const double *targets, size_t count,
                                    const gospa_gp_options *options, gospa_gp **gp,
                                    gospa_error *error) {
    gospa_gp_options chosen = options ? *options : gospa_gp_defaults();
    gospa_gp_training training = {terms, term_count, count, GOSPA_VECTORS_PORTABLE};
    gospa_call call;
    gospa_gp *made;
    gospa_begin(&call, context, error);
    training.vectors = gospa_call_vectors(&call);
    made = gospa_gp_begin(&call, gp);
    if (made && gospa_gp_check_fit(&call, &training, targets, &chosen))
        gospa_gp_train(&call, &training, targets, &chosen, made);
    return gospa_gp_end(&call, gp);
}

#endif /* GOSPA_GP_BARE_FIT_H */

/* ---- Predicting from the public Gaussian process ---- */
#ifndef GOSPA_GP_BARE_PREDICT_H
#define GOSPA_GP_BARE_PREDICT_H

#define GOSPA_GP_QUERIES ((size_t)768) /* at a time */

typedef struct gospa_gp_queries {
    const gospa_gp_term *terms;
    size_t term_count, count;
    int classify;
    double *results, *deviations; /* the means or the probabilities */
} gospa_gp_queries;

GOSPA_PRIVATE int gospa_gp_check_queries(gospa_call *call, const gospa_gp *gp,
                                         const gospa_gp_queries *queries) {
    if (!gp || !queries->terms || (queries->count && !queries->results))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "a prediction needs a process, terms and a place for the results");
    if (queries->classify != (gp->posterior.class_count > 0))
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "this process needs gospa_gp_%s",
                          queries->classify ? "predict" : "classify");
    if (queries->term_count != gp->term_count)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the process has %d terms",
                          (int)gp->term_count);
    for (size_t t = 0; queries->count && t < gp->term_count; t++) {
        if (!queries->terms[t].matrix)
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "terms[%d] has no matrix", (int)t);
        if (!queries->terms[t].diagonal && !gp->unit_diagonal[t] &&
            (queries->classify || queries->deviations))
            return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                              "terms[%d] needs its diagonal, which was not all 1 in the fit",
                              (int)t);
    }
    return 1;
}

/* Query q's covariances with the training items, and with itself. */
GOSPA_PRIVATE int gospa_gp_cross(gospa_call *call, const gospa_gp *gp, const gospa_gp_term *terms,
                                 size_t q, double *cross, double *self) {
    size_t count = gp->posterior.count;
    memset(cross, 0, count * sizeof *cross);
    *self = 0;
    for (size_t t = 0; t < gp->term_count; t++) {
        const double *row = terms[t].matrix + q * count;
        int is_distance = gp->lengths[t] > 0;
        double own = terms[t].diagonal && !is_distance ? terms[t].diagonal[q] : 1;
        if (!gospa_gp_check_values(call, row, count, t, is_distance) ||
            !gospa_gp_check_values(call, &own, 1, t, 0))
            return gospa_blame(call, q);
        gospa_gp_add_term(gospa_call_vectors(call), gp->weights[t], gp->lengths[t], row, cross,
                          count);
        *self += gp->weights[t] * own;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_gp_answer(gospa_call *call, const gospa_gp *gp,
                                  const gospa_gp_queries *queries) {
    const gospa_posterior *posterior = &gp->posterior;
    size_t most = GOSPA_MIN(queries->count, GOSPA_GP_QUERIES);
    size_t width = queries->classify ? (size_t)posterior->class_count : 1;
    double *cross = GOSPA_SCRATCH(call, double, gospa_product(most, posterior->count));
    double *self = GOSPA_SCRATCH(call, double, most);
    if (!self || !gospa_stage(call, "predicting", queries->count))
        return 0;
    for (size_t first = 0; first < queries->count; first += most) {
        size_t count = GOSPA_MIN(most, queries->count - first);
        double *results = queries->results + first * width;
        double *variances = queries->deviations ? queries->deviations + first : NULL;
        for (size_t q = 0; q < count; q++)
            if (!gospa_gp_cross(call, gp, queries->terms, first + q, cross + q * posterior->count,
                                self + q))
                return 0;
        if (queries->classify)
            gospa_posterior_classify(call, posterior, cross, self, count, results);
        else
            gospa_posterior_predict(call, posterior, cross, self, count, results, variances);
        if (!gospa_advance(call, (long)count))
            return 0;
        if (!gospa_all_finite(results, count * width) ||
            (variances && !gospa_all_finite(variances, count)))
            return gospa_fail(call, GOSPA_ERROR_NUMERIC, "a prediction overflows");
        for (size_t q = 0; variances && q < count; q++)
            variances[q] = sqrt(variances[q]);
    }
    return 1;
}

GOSPA_PRIVATE gospa_status gospa_gp_query(const gospa_context *context, const gospa_gp *gp,
                                          const gospa_gp_queries *queries, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, context, error);
    if (gospa_gp_check_queries(&call, gp, queries))
        gospa_gp_answer(&call, gp, queries);
    return gospa_end(&call);
}

GOSPA_API gospa_status gospa_gp_predict(const gospa_context *context, const gospa_gp *gp,
                                        const gospa_gp_term *terms, size_t term_count,
                                        size_t query_count, double *means, double *deviations,
                                        gospa_error *error) {
    gospa_gp_queries queries = {terms, term_count, query_count, 0, means, deviations};
    return gospa_gp_query(context, gp, &queries, error);
}

GOSPA_API gospa_status gospa_gp_classify(const gospa_context *context, const gospa_gp *gp,
                                         const gospa_gp_term *terms, size_t term_count,
                                         size_t query_count, double *probabilities,
                                         gospa_error *error) {
    gospa_gp_queries queries = {terms, term_count, query_count, 1, probabilities, NULL};
    return gospa_gp_query(context, gp, &queries, error);
}

#endif /* GOSPA_GP_BARE_PREDICT_H */

/* ---- The public Gaussian process's file. docs/formats.md gives the layout. ---- */
#ifndef GOSPA_GP_BARE_STORE_H
#define GOSPA_GP_BARE_STORE_H

#define GOSPA_GP_TAG "GAUS"

GOSPA_API size_t gospa_gp_save(const gospa_gp *gp, void *buffer, size_t capacity) {
    gospa_writer writer = gospa_begin_file(buffer, capacity);
    if (gp) {
        size_t head = gospa_begin_section(&writer, GOSPA_GP_TAG, 1);
        gospa_put_int(&writer, (int)gp->term_count);
        for (size_t t = 0; t < gp->term_count; t++) {
            gospa_put_doubles(&writer, gp->weights + t, 1);
            gospa_put_doubles(&writer, gp->lengths + t, 1);
            gospa_put_int(&writer, gp->unit_diagonal[t]);
        }
        gospa_put_posterior(&writer, &gp->posterior);
        gospa_end_section(&writer, head);
    }
    return gospa_end_file(&writer);
}

GOSPA_PRIVATE int gospa_gp_read(gospa_call *call, const void *bytes, size_t size, gospa_gp *gp) {
    gospa_reader file, reader;
    if (!gospa_open_file(call, bytes, size, &file))
        return 0;
    if (!gospa_find_section(file, GOSPA_GP_TAG, 1, &reader))
        return gospa_fail(call, GOSPA_ERROR_FORMAT, "the file holds no bare Gaussian process");
    gp->term_count = (size_t)gospa_get_int(&reader, 1, GOSPA_MAX_TERMS);
    for (size_t t = 0; t < gp->term_count; t++) {
        gospa_get_doubles(&reader, gp->weights + t, 1);
        gospa_get_doubles(&reader, gp->lengths + t, 1);
        gp->unit_diagonal[t] = gospa_get_int(&reader, 0, 1);
        if (gp->weights[t] < 0 || gp->lengths[t] < 0)
            return gospa_damaged(&reader, "a weight or a length is negative");
    }
    return gospa_get_posterior(&reader, &gp->arena, &gp->posterior);
}

GOSPA_API gospa_status gospa_gp_load(const gospa_context *context, const void *bytes, size_t size,
                                     gospa_gp **gp, gospa_error *error) {
    gospa_call call;
    gospa_gp *made;
    gospa_begin(&call, context, error);
    made = gospa_gp_begin(&call, gp);
    if (made)
        gospa_gp_read(&call, bytes, size, made);
    return gospa_gp_end(&call, gp);
}

#endif /* GOSPA_GP_BARE_STORE_H */

/* ---- A kernel as dot products of features, through a few landmarks (Nystrom) ----

An item's features are L^-1 k, where k is its kernel with the landmarks and L L' is theirs with each
other, plus a ridge. Whatever the kernel, their dot products are positive semidefinite. */
#ifndef GOSPA_GP_NYSTROM_H
#define GOSPA_GP_NYSTROM_H

#define GOSPA_LEAST_RIDGE 1e-5 /* of the kernel's variance; well above a float's rounding */

GOSPA_PRIVATE int gospa_factor_with_ridge(const gospa_algebra *algebra, gospa_matrix kernel,
                                          double ridge, gospa_matrix factor) {
    for (size_t i = 0; i < kernel.rows; i++) {
        memcpy(gospa_row(factor, i), gospa_row(kernel, i), (i + 1) * sizeof(double));
        gospa_row(factor, i)[i] += ridge;
    }
    return gospa_cholesky(algebra, factor);
}

/* L, from the lower triangle of the landmarks' kernel. The ridge is at least twice the size of the
   most negative eigenvalue, so no direction is amplified beyond the kernel's own error. */
GOSPA_PRIVATE int gospa_factor_landmarks(const gospa_algebra *algebra, gospa_matrix kernel,
                                         gospa_matrix factor) {
    double own = 0, apart = 0, ridge;
    for (size_t i = 0; i < kernel.rows; i++) {
        const double *row = gospa_row(kernel, i);
        own += fabs(row[i]) / (double)kernel.rows;
        apart += fabs(row[i] - row[i / 2]) / (double)kernel.rows;
    }
    ridge = GOSPA_LEAST_RIDGE * (apart + 1e-3 * own) + 1e-30;
    for (int round = 0; round < 64 && !gospa_failed(algebra->call); round++) {
        if (gospa_factor_with_ridge(algebra, kernel, ridge, factor))
            return gospa_factor_with_ridge(algebra, kernel, 2 * ridge, factor);
        ridge *= 2;
    }
    return gospa_fail(algebra->call, GOSPA_ERROR_NUMERIC,
                      "the landmarks' kernel does not factorise");
}

/* Turns rows of the kernel with the landmarks into features, and copies them out as floats. */
GOSPA_PRIVATE int gospa_project(const gospa_algebra *algebra, gospa_matrix factor,
                                gospa_matrix rows, float *features, size_t stride) {
    if (!gospa_solve_rows(algebra, factor, rows))
        return 0;
    for (size_t i = 0; i < rows.rows; i++)
        for (size_t k = 0; k < rows.columns; k++)
            features[i * stride + k] = (float)gospa_row(rows, i)[k];
    return 1;
}

#endif /* GOSPA_GP_NYSTROM_H */

/* ---- What features leave of a target, as its neighbours predict it ----

A target is features . w + remainder, with w standard normal. The remainder's covariance is what the
features miss of a local kernel, plus variances of the item's own. It matters only between similar
items, so it is conditioned on a few neighbours S alone. That is an item's link:

    target = b . targets_S + (features - b . features_S) . w + an error of the link's variance */
#ifndef GOSPA_GP_LINKS_H
#define GOSPA_GP_LINKS_H

#define GOSPA_NEIGHBOURS 48

typedef struct gospa_item_link {
    size_t count;
    int items[GOSPA_NEIGHBOURS];     /* training items, rising */
    float weights[GOSPA_NEIGHBOURS]; /* b */
    double variance;
} gospa_item_link;

/* Fills in a link's count and items. Then sets the lower triangle of `kernel` to the local kernel
   among those and, last, the item itself. If `alone`, no replicate of it is among them. It runs on
   workers. */
typedef void gospa_neighbour_finder(void *data, size_t item, int alone, int worker,
                                    gospa_item_link *link, gospa_matrix kernel);

typedef struct gospa_items {
    size_t count, rank;
    size_t first_local; /* the features from here on stand for the local kernel */
    float *features;    /* count x rank */
    double *own;        /* variance that is shared with no other item; without the noise */
} gospa_items;

GOSPA_PRIVATE int gospa_new_items(gospa_call *call, gospa_arena *arena, size_t count, size_t rank,
                                  size_t first_local, gospa_items *items) {
    items->count = count;
    items->rank = rank;
    items->first_local = first_local;
    items->features = GOSPA_NEW(call, arena, float, gospa_product(count, rank));
    items->own = GOSPA_NEW(call, arena, double, count);
    return items->own != NULL;
}

GOSPA_INLINE float *gospa_features_of(const gospa_items *items, size_t i) {
    return items->features + i * items->rank;
}

GOSPA_INLINE void gospa_add_floats(double scale, const float *x, double *y, size_t count) {
    for (size_t k = 0; k < count; k++)
        y[k] += scale * x[k];
}

GOSPA_PRIVATE double gospa_dot_floats(const float *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

typedef struct gospa_linker {
    gospa_call *call;
    const gospa_items *training, *items;
    double noise;
    gospa_neighbour_finder *find;
    void *data;
    gospa_item_link *links;

    /* In a fit. */
    gospa_item_link *earlier; /* gets links to the neighbours of lower index */
    const size_t *groups;     /* equal for replicates */
    int drops_replicates;     /* from `links` */

    gospa_vectors vectors;
    gospa_matrix kernels, features; /* GOSPA_NEIGHBOURS + 1 rows for each worker */
} gospa_linker;

GOSPA_PRIVATE gospa_linker gospa_linker_for(gospa_call *call, const gospa_items *training,
                                            const gospa_items *items, double noise,
                                            gospa_neighbour_finder *find, void *data) {
    gospa_linker linker;
    memset(&linker, 0, sizeof linker);
    linker.call = call;
    linker.training = training;
    linker.items = items;
    linker.noise = noise;
    linker.find = find;
    linker.data = data;
    linker.vectors = gospa_call_vectors(call);
    return linker;
}

/* Keeps a link's first `count` neighbours, and weighs them from the remainders' factor. */
GOSPA_PRIVATE void gospa_weigh_link(gospa_vectors vectors, gospa_matrix factor, size_t count,
                                    gospa_item_link *link) {
    const double *last = gospa_row(factor, link->count);
    double weights[GOSPA_NEIGHBOURS];
    link->variance = gospa_dot(vectors, last + count, last + count, link->count + 1 - count);
    link->count = count;
    memcpy(weights, last, count * sizeof *last);
    gospa_solve_backward(vectors, gospa_submatrix(factor, 0, 0, count, count), weights);
    for (size_t k = 0; k < count; k++)
        link->weights[k] = (float)weights[k];
}

/* Finds an item's neighbours. Gives the factor of the remainders' covariance, the item's last. */
GOSPA_PRIVATE gospa_matrix gospa_factor_remainders(const gospa_linker *linker, size_t item,
                                                   int alone, int worker, gospa_item_link *link) {
    size_t most = GOSPA_NEIGHBOURS + 1, first = (size_t)worker * most;
    gospa_matrix kernel = gospa_submatrix(linker->kernels, first, 0, most, most);
    gospa_matrix features = gospa_submatrix(linker->features, first, 0, most, SIZE_MAX);
    gospa_vectors vectors = linker->vectors;
    linker->find(linker->data, item, alone, worker, link, kernel);
    for (size_t k = 0; k <= link->count; k++) {
        const gospa_items *items = k < link->count ? linker->training : linker->items;
        size_t index = k < link->count ? (size_t)link->items[k] : item;
        const float *given = gospa_features_of(items, index) + items->first_local;
        double *row = gospa_row(kernel, k), *copy = gospa_row(features, k);
        for (size_t f = 0; f < features.columns; f++)
            copy[f] = given[f];
        for (size_t j = 0; j <= k; j++)
            row[j] -= gospa_dot(vectors, copy, gospa_row(features, j), features.columns);
        gospa_solve_forward(vectors, gospa_submatrix(kernel, 0, 0, k, k), row);
        row[k] = sqrt(gospa_sound_variance(
            row[k] - gospa_dot(vectors, row, row, k) + items->own[index], linker->noise));
    }
    return kernel;
}

GOSPA_PRIVATE void gospa_link_query(void *data, size_t item, int worker) {
    const gospa_linker *linker = (const gospa_linker *)data;
    gospa_item_link *link = &linker->links[item];
    gospa_matrix factor = gospa_factor_remainders(linker, item, 0, worker, link);
    gospa_weigh_link(linker->vectors, factor, link->count, link);
    gospa_advance(linker->call, 0);
}

/* The finder's last call for an item is always one that gives no replicate. */
GOSPA_PRIVATE void gospa_link_training_item(void *data, size_t item, int worker) {
    const gospa_linker *linker = (const gospa_linker *)data;
    gospa_item_link *link = &linker->links[item], without;
    gospa_matrix factor = gospa_factor_remainders(linker, item, 0, worker, link);
    size_t earlier = 0, replicates = 0;
    for (size_t k = 0; k < link->count; k++) {
        earlier += (size_t)link->items[k] < item;
        replicates += linker->groups[link->items[k]] == linker->groups[item];
    }
    linker->earlier[item] = *link;
    gospa_weigh_link(linker->vectors, factor, earlier, &linker->earlier[item]);
    gospa_weigh_link(linker->vectors, factor, link->count, link);
    if (replicates > 0) {
        factor = gospa_factor_remainders(linker, item, 1, worker, &without);
        gospa_weigh_link(linker->vectors, factor, without.count, &without);
        if (linker->drops_replicates)
            *link = without;
    }
    gospa_advance(linker->call, 1);
}

/* Links every item, once the linker has a place for the links. */
GOSPA_PRIVATE int gospa_link_items(gospa_linker *linker) {
    gospa_call *call = linker->call;
    const gospa_items *items = linker->items;
    size_t rows = (size_t)gospa_workers(call, items->count) * (GOSPA_NEIGHBOURS + 1);
    linker->kernels = gospa_new_matrix(call, &call->scratch, rows, GOSPA_NEIGHBOURS + 1);
    linker->features =
        gospa_new_matrix(call, &call->scratch, rows, items->rank - items->first_local);
    return linker->features.at &&
           gospa_parallel(call, items->count,
                          linker->earlier ? gospa_link_training_item : gospa_link_query, linker);
}

/* features - b . features_S */
GOSPA_PRIVATE void gospa_linked_features(const gospa_items *training, const float *features,
                                         const gospa_item_link *link, double *row) {
    size_t rank = training->rank;
    for (size_t f = 0; f < rank; f++)
        row[f] = features[f];
    for (size_t k = 0; k < link->count; k++)
        gospa_add_floats(-link->weights[k], gospa_features_of(training, (size_t)link->items[k]),
                         row, rank);
}

/* b . values_S */
GOSPA_PRIVATE double gospa_linked_value(const gospa_item_link *link, const double *values) {
    double sum = 0;
    for (size_t k = 0; k < link->count; k++)
        sum += link->weights[k] * values[link->items[k]];
    return sum;
}

#endif /* GOSPA_GP_LINKS_H */

/* ---- A Gaussian process in linear time: features for what all share, links for the rest ----

With psi a query's linked features, d its link's variance and P the posterior precision of w,

    mean = features . w + b . remainders_S            variance = d + psi' P^-1 psi

A classifier's latents all share the links and P. */
#ifndef GOSPA_GP_SPARSE_H
#define GOSPA_GP_SPARSE_H

#define GOSPA_SPARSE_BLOCK (4 * GOSPA_BLOCK) /* items at a time */

typedef struct gospa_sparse_gp {
    gospa_items training;
    int class_count;
    double noise;         /* a variance; for a classifier, with that of a site */
    double offset, scale; /* target = offset + scale * standardised */

    /* What the fit finds. The matrices but the factor have a row for each latent. */
    gospa_matrix factor;     /* of P */
    gospa_matrix weights;    /* the mean of w */
    gospa_matrix remainders; /* observed - features . w */
    gospa_matrix duals;      /* w is the sum of dual * features; kept for a regression only */
    double sharpness, log_likelihood;
} gospa_sparse_gp;

/* Given `sparse->training` and its targets, makes room for what the fit finds. */
GOSPA_PRIVATE int gospa_begin_sparse_gp(gospa_call *call, gospa_arena *arena, const double *targets,
                                        int class_count, double noise, gospa_sparse_gp *sparse) {
    size_t count = sparse->training.count, rank = sparse->training.rank;
    sparse->class_count = class_count;
    sparse->noise = noise + (class_count ? GOSPA_FIRST_SITE_VARIANCE : 0);
    sparse->scale = sparse->sharpness = 1;
    sparse->factor = gospa_new_matrix(call, arena, rank, rank);
    sparse->weights = gospa_new_matrix(call, arena, gospa_latent_count(class_count), rank);
    sparse->remainders = gospa_new_matrix(call, arena, sparse->weights.rows, count);
    sparse->duals = gospa_new_matrix(call, arena, class_count == 0, count);
    return sparse->duals.at &&
           (class_count ||
            gospa_measure_targets(call, targets, count, &sparse->offset, &sparse->scale));
}

typedef struct gospa_gather_job {
    const gospa_items *training;
    const float *features;
    const gospa_item_link *links;
    gospa_matrix rows;
} gospa_gather_job;

GOSPA_PRIVATE void gospa_gather_row(void *data, size_t i, int worker) {
    const gospa_gather_job *job = (const gospa_gather_job *)data;
    (void)worker;
    gospa_linked_features(job->training, job->features + i * job->training->rank, &job->links[i],
                          gospa_row(job->rows, i));
}

/* psi, for as many items from `first` on as there are rows. */
GOSPA_PRIVATE int gospa_gather_rows(gospa_call *call, const gospa_sparse_gp *sparse,
                                    const gospa_items *items, const gospa_item_link *links,
                                    size_t first, gospa_matrix rows) {
    gospa_gather_job job = {&sparse->training, gospa_features_of(items, first), links + first,
                            rows};
    return gospa_share(call, 1e3 * (double)rows.rows * (double)rows.columns, rows.rows,
                       gospa_gather_row, &job);
}

/* The variances of as many items from `first` on as there are rows. Those get L^-1 psi, for
   L L' = P. Latent c of item i is latents[c * items->count + i]. */
GOSPA_PRIVATE int gospa_linked_variances(const gospa_algebra *algebra,
                                         const gospa_sparse_gp *sparse, const gospa_items *items,
                                         const gospa_item_link *links, size_t first,
                                         gospa_matrix rows, gospa_normal *latents) {
    if (!gospa_gather_rows(algebra->call, sparse, items, links, first, rows) ||
        !gospa_solve_rows(algebra, sparse->factor, rows))
        return 0;
    for (size_t i = 0; i < rows.rows; i++) {
        const double *row = gospa_row(rows, i);
        double variance =
            links[first + i].variance + gospa_dot(algebra->vectors, row, row, rows.columns);
        for (size_t c = 0; c < sparse->weights.rows; c++)
            latents[c * items->count + first + i].variance = variance;
    }
    return 1;
}

/* The queries' latents, in standard units and with the noise. `whitened` has a row for each. */
GOSPA_PRIVATE int gospa_sparse_gp_predict(const gospa_algebra *algebra,
                                          const gospa_sparse_gp *sparse, const gospa_items *queries,
                                          const gospa_item_link *links, gospa_matrix whitened,
                                          gospa_normal *latents) {
    if (!gospa_linked_variances(algebra, sparse, queries, links, 0, whitened, latents))
        return 0;
    for (size_t c = 0; c < sparse->weights.rows; c++) {
        for (size_t i = 0; i < queries->count; i++, latents++) {
            latents->mean = gospa_dot_floats(gospa_features_of(queries, i),
                                             gospa_row(sparse->weights, c), queries->rank) +
                            gospa_linked_value(&links[i], gospa_row(sparse->remainders, c));
            if (sparse->class_count) /* a site's variance is no part of a new item's */
                latents->variance -= GOSPA_FIRST_SITE_VARIANCE;
            if (!gospa_is_finite(sparse->scale * (fabs(latents->mean) + latents->variance)))
                return gospa_fail(algebra->call, GOSPA_ERROR_NUMERIC, "a prediction overflows");
        }
    }
    return 1;
}

/* Turns the lower triangle of the queries' local kernel into the covariance of measurements of
   them, in the targets' units. The errors of their links are taken to be correlated as their
   remainders are. `whitened` is from gospa_sparse_gp_predict. */
GOSPA_PRIVATE int gospa_sparse_gp_joint(const gospa_algebra *algebra, const gospa_sparse_gp *sparse,
                                        const gospa_items *queries, const gospa_item_link *links,
                                        gospa_matrix whitened, gospa_matrix joint) {
    gospa_call *call = algebra->call;
    size_t count = queries->count, first = queries->first_local;
    gospa_matrix local = gospa_new_matrix(call, &call->scratch, count, queries->rank - first);
    double *shares = GOSPA_SCRATCH(call, double, count);
    for (size_t i = 0; shares && i < count; i++)
        gospa_add_floats(1, gospa_features_of(queries, i) + first, gospa_row(local, i),
                         local.columns);
    if (!shares || !gospa_multiply(algebra, joint, -1, local, local, GOSPA_PRODUCT_LOWER))
        return 0;
    for (size_t i = 0; i < count; i++) {
        double *row = gospa_row(joint, i), own = queries->own[i] + sparse->noise;
        shares[i] = row[i] > 0 ? sqrt(gospa_clamp((links[i].variance - own) / row[i], 0, 1)) : 0;
        for (size_t j = 0; j < i; j++)
            row[j] *= shares[i] * shares[j];
        row[i] = links[i].variance;
    }
    return gospa_multiply(algebra, joint, 1, whitened, whitened, GOSPA_PRODUCT_LOWER) &&
           gospa_finish_joint(algebra, joint, sparse->noise, sparse->scale);
}

/* The bytes that the next two put and get; docs/formats.md has the layout. */
GOSPA_PRIVATE uint64_t gospa_sparse_gp_bytes(uint64_t count, uint64_t rank, int class_count) {
    return 8 * (1 + gospa_latent_count(class_count) * (rank + count) + (class_count ? 0 : count) +
                rank * (rank + 1) / 2);
}

GOSPA_PRIVATE void gospa_put_sparse_gp(gospa_writer *writer, const gospa_sparse_gp *sparse) {
    const gospa_matrix *parts[] = {&sparse->weights, &sparse->remainders, &sparse->duals};
    gospa_put_doubles(writer, &sparse->sharpness, 1);
    for (size_t k = 0; k < GOSPA_COUNT_OF(parts); k++)
        for (size_t c = 0; c < parts[k]->rows; c++)
            gospa_put_doubles(writer, gospa_row(*parts[k], c), parts[k]->columns);
    for (size_t f = 0; f < sparse->factor.rows; f++)
        gospa_put_doubles(writer, gospa_row(sparse->factor, f), f + 1);
}

/* Into a sparse process that has been begun. */
GOSPA_PRIVATE int gospa_get_sparse_gp(gospa_reader *reader, gospa_sparse_gp *sparse) {
    const gospa_matrix *parts[] = {&sparse->weights, &sparse->remainders, &sparse->duals};
    int sound = gospa_get_doubles(reader, &sparse->sharpness, 1) && sparse->sharpness > 0 &&
                sparse->sharpness < exp(GOSPA_SHARPNESS_RANGE);
    for (size_t k = 0; k < GOSPA_COUNT_OF(parts); k++)
        for (size_t c = 0; c < parts[k]->rows; c++)
            gospa_get_doubles(reader, gospa_row(*parts[k], c), parts[k]->columns);
    for (size_t f = 0; sound && f < sparse->factor.rows; f++)
        sound = gospa_get_doubles(reader, gospa_row(sparse->factor, f), f + 1) &&
                gospa_row(sparse->factor, f)[f] > 0;
    return sound || gospa_damaged(reader, "a variance or the sharpness is out of range");
}

#endif /* GOSPA_GP_SPARSE_H */

/* ---- Fitting the sparse process, and leaving each item out of it ----

Linking each item to earlier ones only gives a proper joint distribution (Vecchia's), in which the
remainders have the precision Q = B' D^-1 B: a row of B is an item less its link, and D holds the
links' variances. With the features F and the observations z, w has the posterior

    precision P = I + F' Q F            mean P^-1 F' Q z

A classifier observes sites, as in sites.h, that all have one variance. Only their means then move,
so the links and P are found once. */
#ifndef GOSPA_GP_SPARSE_FIT_H
#define GOSPA_GP_SPARSE_FIT_H

#define GOSPA_MOST_SPARSE_SWEEPS 60
#define GOSPA_SPARSE_DAMPING 0.7
#define GOSPA_SPARSE_UNREST 0.01 /* a root mean square, in deviations */

typedef struct gospa_sparse_fit {
    gospa_algebra algebra;
    gospa_sparse_gp *sparse;
    const double *targets;
    const size_t *groups;         /* the first replicate of each item */
    double *sizes;                /* of each group that is left out as one, at its first item */
    const gospa_item_link *links; /* to all the neighbours that are not left out with the item */
    gospa_item_link *earlier;
    gospa_normal *left_out; /* a row for each latent */
    gospa_matrix rows;      /* a block of linked features */
    double *observed;       /* z, for the latent at hand */
    double *pulls;          /* Q times a vector */
} gospa_sparse_fit;

/* P is I plus the sum of psi psi' / d over the earlier links. */
GOSPA_PRIVATE int gospa_factor_precision(const gospa_sparse_fit *fit) {
    gospa_call *call = fit->algebra.call;
    gospa_sparse_gp *sparse = fit->sparse;
    size_t count = sparse->training.count, rank = sparse->training.rank;
    gospa_matrix columns = gospa_new_matrix(call, &call->scratch, rank, fit->rows.rows);
    for (size_t f = 0; f < rank; f++)
        gospa_row(sparse->factor, f)[f] = 1;
    for (size_t first = 0; first < count; first += fit->rows.rows) {
        gospa_matrix rows = gospa_submatrix(fit->rows, 0, 0, count - first, rank);
        if (!columns.at ||
            !gospa_gather_rows(call, sparse, &sparse->training, fit->earlier, first, rows))
            return 0;
        columns.columns = rows.rows;
        for (size_t i = 0; i < rows.rows; i++) {
            double scale = 1 / sqrt(fit->earlier[first + i].variance);
            for (size_t f = 0; f < rank; f++)
                gospa_row(columns, f)[i] = scale * gospa_row(rows, i)[f];
        }
        if (!gospa_multiply(&fit->algebra, sparse->factor, 1, columns, columns,
                            GOSPA_PRODUCT_LOWER) ||
            !gospa_advance(call, (long)rows.rows))
            return 0;
    }
    return gospa_cholesky(&fit->algebra, sparse->factor) ||
           gospa_fail(call, GOSPA_ERROR_NUMERIC, "the features overflow");
}

/* The variance of a link to the mean of an item's group. */
GOSPA_PRIVATE double gospa_group_variance(const gospa_sparse_fit *fit, size_t i) {
    double apart = fit->sparse->noise + fit->sparse->training.own[i];
    double size = GOSPA_MAX(fit->sizes[fit->groups[i]], 1);
    return GOSPA_MAX(fit->links[i].variance - apart * (1 - 1 / size), apart / size);
}

/* A group's link to all its neighbours holds what it alone says of w. So without it, and with the
   leverage h = psi' P^-1 psi / d, its error and d both grow by 1 / (1 - h). P came from other
   links, so h can be a little off: the variance is held to what the prior has. */
GOSPA_PRIVATE int gospa_left_out_variances(const gospa_sparse_fit *fit) {
    const gospa_items *training = &fit->sparse->training;
    size_t count = training->count;
    for (size_t first = 0; first < count; first += fit->rows.rows) {
        gospa_matrix rows = gospa_submatrix(fit->rows, 0, 0, count - first, training->rank);
        if (!gospa_linked_variances(&fit->algebra, fit->sparse, training, fit->links, first, rows,
                                    fit->left_out) ||
            !gospa_advance(fit->algebra.call, (long)rows.rows))
            return 0;
    }
    for (size_t i = 0; i < count; i++) {
        const float *features = gospa_features_of(training, i);
        double own = gospa_group_variance(fit, i), prior = own;
        double kept = 1 - (fit->left_out[i].variance - fit->links[i].variance) / own;
        for (size_t f = 0; f < training->rank; f++)
            prior += (double)features[f] * features[f];
        for (size_t c = 0; c < fit->sparse->weights.rows; c++)
            fit->left_out[c * count + i].variance =
                fit->links[i].variance / GOSPA_MAX(kept, own / prior);
    }
    return 1;
}

/* result = Q values */
GOSPA_PRIVATE void gospa_apply_precision(const gospa_sparse_fit *fit, const double *values,
                                         double *result) {
    for (size_t i = 0; i < fit->sparse->training.count; i++) {
        const gospa_item_link *link = &fit->earlier[i];
        result[i] = (values[i] - gospa_linked_value(link, values)) / link->variance;
        for (size_t k = 0; k < link->count; k++)
            result[link->items[k]] -= link->weights[k] * result[i];
    }
}

/* A latent's weights, remainders and left-out means, from what is observed of it. */
GOSPA_PRIVATE int gospa_solve_latent(const gospa_sparse_fit *fit, size_t c) {
    const gospa_sparse_gp *sparse = fit->sparse;
    const gospa_items *training = &sparse->training;
    double *weights = gospa_row(sparse->weights, c), *remainders = gospa_row(sparse->remainders, c);
    size_t count = training->count, rank = training->rank;
    gospa_apply_precision(fit, fit->observed, fit->pulls);
    memset(weights, 0, rank * sizeof *weights);
    for (size_t i = 0; i < count && (i % 4096 || gospa_advance(fit->algebra.call, 0)); i++)
        gospa_add_floats(fit->pulls[i], gospa_features_of(training, i), weights, rank);
    gospa_solve_vector(fit->algebra.vectors, sparse->factor, weights);
    for (size_t i = 0; i < count; i++)
        remainders[i] =
            fit->observed[i] - gospa_dot_floats(gospa_features_of(training, i), weights, rank);
    for (size_t i = 0; i < count; i++) {
        gospa_normal *left_out = &fit->left_out[c * count + i];
        double error = remainders[i] - gospa_linked_value(&fit->links[i], remainders);
        left_out->mean = fit->observed[i] - error * left_out->variance / fit->links[i].variance;
    }
    return !gospa_failed(fit->algebra.call);
}

/* -z' Q remainders / 2 - (log|D| + log|P| + N log(2 pi)) / 2. `duals` gets Q remainders. */
GOSPA_PRIVATE double gospa_latent_likelihood(const gospa_sparse_fit *fit, size_t c, double *duals) {
    double sum = gospa_log_determinant(fit->sparse->factor);
    gospa_apply_precision(fit, gospa_row(fit->sparse->remainders, c), duals);
    for (size_t i = 0; i < fit->sparse->training.count; i++)
        sum += fit->observed[i] * duals[i] + log(fit->earlier[i].variance) + GOSPA_LOG_TWO_PI;
    return -sum / 2;
}

GOSPA_INLINE gospa_normal gospa_without_site(gospa_normal left_out) {
    left_out.variance -= GOSPA_FIRST_SITE_VARIANCE;
    return left_out;
}

/* Moves each site a share of the way to where it gives the mean that the sign would, which is r
   deviations on. Returns how far they were from there. */
GOSPA_PRIVATE double gospa_move_site_means(const gospa_sparse_fit *fit, size_t c, double share) {
    size_t count = fit->sparse->training.count;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        gospa_normal with = fit->left_out[c * count + i], without = gospa_without_site(with);
        double sign = gospa_latent_sign(fit->sparse->class_count, c, fit->targets[i]);
        double r = gospa_sign_pull(sign * gospa_margin(without));
        double step =
            with.mean + sign * r * with.variance / sqrt(without.variance) - fit->observed[i];
        fit->observed[i] += share * step;
        squares += step * step / with.variance;
    }
    return sqrt(squares / (double)count);
}

/* Leaves the sites' variance out of `left_out`, and adds their constants to the likelihood. */
GOSPA_PRIVATE int gospa_fit_class_latent(const gospa_sparse_fit *fit, size_t c) {
    gospa_sparse_gp *sparse = fit->sparse;
    size_t count = sparse->training.count;
    gospa_normal *left_out = fit->left_out + c * count;
    double share = GOSPA_SPARSE_DAMPING, unrest = HUGE_VAL;
    for (size_t i = 0; i < count; i++)
        fit->observed[i] = gospa_latent_sign(sparse->class_count, c, fit->targets[i]);
    for (int sweep = 0; gospa_solve_latent(fit, c) && sweep < GOSPA_MOST_SPARSE_SWEEPS &&
                        unrest > GOSPA_SPARSE_UNREST;
         sweep++) {
        double before = unrest;
        unrest = gospa_move_site_means(fit, c, share);
        share *= unrest > before ? 0.7 : 1;
    }
    sparse->log_likelihood += gospa_latent_likelihood(fit, c, fit->pulls);
    for (size_t i = 0; i < count; i++) {
        double sign = gospa_latent_sign(sparse->class_count, c, fit->targets[i]);
        double error = fit->observed[i] - left_out[i].mean, variance = left_out[i].variance;
        left_out[i] = gospa_without_site(left_out[i]);
        sparse->log_likelihood += gospa_log_phi(sign * gospa_margin(left_out[i])) +
                                  (error * error / variance + log(variance) + GOSPA_LOG_TWO_PI) / 2;
    }
    return !gospa_failed(fit->algebra.call);
}

GOSPA_PRIVATE int gospa_fit_classes(const gospa_sparse_fit *fit) {
    gospa_sparse_gp *sparse = fit->sparse;
    if (!gospa_left_out_variances(fit))
        return 0;
    for (size_t c = 0; c < sparse->weights.rows; c++)
        if (!gospa_fit_class_latent(fit, c))
            return 0;
    sparse->sharpness = gospa_fit_sharpness(sparse->class_count, fit->targets, fit->left_out,
                                            sparse->training.count);
    return 1;
}

/* An item's replicates would give its value away, so they are left out with it. They share a mean,
   and only the variance of the group's link grows for that. */
GOSPA_PRIVATE int gospa_fit_values(const gospa_sparse_fit *fit) {
    gospa_sparse_gp *sparse = fit->sparse;
    size_t count = sparse->training.count;
    double *means = GOSPA_SCRATCH(fit->algebra.call, double, count);
    for (size_t i = 0; i < count; i++) {
        fit->observed[i] = (fit->targets[i] - sparse->offset) / sparse->scale;
        fit->sizes[fit->groups[i]]++;
    }
    if (!means || !gospa_left_out_variances(fit) || !gospa_solve_latent(fit, 0))
        return 0;
    sparse->log_likelihood = gospa_latent_likelihood(fit, 0, sparse->duals.at);
    for (size_t i = 0; i < count; i++)
        means[fit->groups[i]] += fit->left_out[i].mean / fit->sizes[fit->groups[i]];
    for (size_t i = 0; i < count; i++) {
        double growth = fit->left_out[i].variance / fit->links[i].variance;
        fit->left_out[i].mean = means[fit->groups[i]];
        fit->left_out[i].variance =
            fit->links[i].variance + (growth - 1) * gospa_group_variance(fit, i);
    }
    return 1;
}

/* Fits a sparse process that has been begun. `groups` has the first replicate of each item. `links`
   gets the items' links, and `left_out` their latents as the others predict them. */
GOSPA_PRIVATE int gospa_sparse_gp_fit(gospa_call *call, gospa_sparse_gp *sparse,
                                      const double *targets, const size_t *groups,
                                      gospa_neighbour_finder *find, void *data,
                                      gospa_item_link *links, gospa_normal *left_out) {
    gospa_block *mark = call->scratch.newest;
    const gospa_items *training = &sparse->training;
    size_t count = training->count;
    gospa_linker linker = gospa_linker_for(call, training, training, sparse->noise, find, data);
    gospa_sparse_fit fit;
    fit.sparse = sparse;
    fit.targets = targets;
    fit.groups = linker.groups = groups;
    linker.drops_replicates = !sparse->class_count;
    fit.sizes = GOSPA_SCRATCH(call, double, count);
    fit.links = linker.links = links;
    fit.earlier = linker.earlier = GOSPA_SCRATCH(call, gospa_item_link, count);
    fit.left_out = left_out;
    fit.rows = gospa_new_matrix(call, &call->scratch, GOSPA_MIN(count, GOSPA_SPARSE_BLOCK),
                                training->rank);
    fit.observed = GOSPA_SCRATCH(call, double, count);
    fit.pulls = GOSPA_SCRATCH(call, double, count);
    if (!gospa_begin_algebra(call, &fit.algebra) ||
        !gospa_stage(call, "linking neighbours", count) || !gospa_link_items(&linker) ||
        !gospa_stage(call, "solving the sparse model", 2 * count) ||
        !gospa_factor_precision(&fit) ||
        !(sparse->class_count ? gospa_fit_classes(&fit) : gospa_fit_values(&fit)))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return gospa_is_finite(sparse->log_likelihood) ||
           gospa_fail(call, GOSPA_ERROR_NUMERIC, "the likelihood overflows");
}

#endif /* GOSPA_GP_SPARSE_FIT_H */

/* ==== Models ================================================================================== */

/* ---- A molecule's heavy atoms, as features and identity see them ---- */
#ifndef GOSPA_MODEL_SKELETON_H
#define GOSPA_MODEL_SKELETON_H

/* The same whether or not the molecule has hydrogens as nodes. */
typedef struct gospa_skeleton {
    int count;
    gospa_atom *atoms;
    gospa_sparse bonds; /* the values are orders, and the columns are not sorted */
    int rotatable;      /* single bonds in no ring, between atoms that both have other neighbours */

    /* Room for a value for each atom. */
    uint64_t *colours, *next_colours;
    int *hops, *reached;
} gospa_skeleton;

GOSPA_INLINE int gospa_heavy_degree(const gospa_skeleton *skeleton, int atom) {
    return skeleton->bonds.start[atom + 1] - skeleton->bonds.start[atom];
}

/* `place` gives each node's atom, or -1 for a hydrogen. */
GOSPA_PRIVATE void gospa_link_skeleton(const gospa_molecule *molecule, const int *place,
                                       gospa_skeleton *skeleton) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    for (int end = 0; end < 2 * graph.edge_count; end++) {
        int atom = place[graph.edges[end]], other = place[graph.edges[end ^ 1]];
        if (atom >= 0 && other >= 0)
            gospa_sparse_count(&skeleton->bonds, atom);
        else if (atom >= 0)
            skeleton->atoms[atom].hydrogens++;
    }
    gospa_sparse_open(&skeleton->bonds);
    for (int end = 0; end < 2 * graph.edge_count; end++) {
        int atom = place[graph.edges[end]], other = place[graph.edges[end ^ 1]];
        if (atom >= 0 && other >= 0)
            gospa_sparse_put(&skeleton->bonds, atom, other, graph.weights[end / 2]);
    }
    for (int edge = 0; edge < graph.edge_count; edge++) {
        gospa_bond bond = gospa_molecule_bond(molecule, edge);
        int from = place[bond.from], to = place[bond.to];
        skeleton->rotatable += bond.type == GOSPA_BOND_SINGLE && !bond.ring_size && from >= 0 &&
                               to >= 0 && gospa_heavy_degree(skeleton, from) > 1 &&
                               gospa_heavy_degree(skeleton, to) > 1;
    }
}

/* In the call's scratch memory. */
GOSPA_PRIVATE int gospa_skeleton_new(gospa_call *call, const gospa_molecule *molecule,
                                     gospa_skeleton *skeleton) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    size_t nodes = (size_t)graph.node_count;
    int *place = GOSPA_SCRATCH(call, int, 2 * nodes);
    memset(skeleton, 0, sizeof *skeleton);
    skeleton->atoms = GOSPA_SCRATCH(call, gospa_atom, nodes);
    skeleton->colours = GOSPA_SCRATCH(call, uint64_t, 2 * nodes);
    if (!place || !skeleton->atoms || !skeleton->colours)
        return 0;
    for (int node = 0; node < graph.node_count; node++) {
        place[node] = graph.labels[node] == 1 ? -1 : skeleton->count++;
        if (place[node] >= 0)
            skeleton->atoms[place[node]] = gospa_molecule_atom(molecule, node);
    }
    if (!gospa_sparse_new(call, &call->scratch, skeleton->count, 2 * (size_t)graph.edge_count,
                          &skeleton->bonds))
        return 0;
    gospa_link_skeleton(molecule, place, skeleton);
    skeleton->next_colours = skeleton->colours + nodes;
    skeleton->hops = place;
    skeleton->reached = place + nodes;
    return 1;
}

/* Everything that is known of an atom alone. Rings of seven atoms or more count as one kind. */
GOSPA_PRIVATE uint64_t gospa_atom_type(const gospa_skeleton *skeleton, int i) {
    const gospa_atom *atom = &skeleton->atoms[i];
    const int facts[] = {atom->element,  gospa_heavy_degree(skeleton, i), atom->hydrogens,
                         atom->aromatic, GOSPA_MIN(atom->ring_size, 7),   atom->charge};
    uint64_t type = 0;
    for (size_t k = 0; k < GOSPA_COUNT_OF(facts); k++)
        type = gospa_hash(type, (uint64_t)facts[k]);
    return type;
}

/* Widens what each atom's colour stands for by one bond. A sum does not depend on the order. */
GOSPA_PRIVATE void gospa_grow_colours(gospa_skeleton *skeleton) {
    const gospa_sparse *bonds = &skeleton->bonds;
    uint64_t *colours = skeleton->colours;
    for (int i = 0; i < skeleton->count; i++) {
        uint64_t around = 0;
        for (int at = bonds->start[i]; at < bonds->start[i + 1]; at++)
            around += gospa_hash(colours[bonds->column[at]], (uint64_t)(2 * bonds->value[at]));
        skeleton->next_colours[i] = gospa_hash(colours[i], around);
    }
    skeleton->colours = skeleton->next_colours;
    skeleton->next_colours = colours;
}

/* Lists in `reached` the atoms of the fragment that holds `from`, nearest first, sets their `hops`
   and returns their number. If `allowed` is given, only atoms for which it is nonzero are passed.
 */
GOSPA_PRIVATE int gospa_walk(gospa_skeleton *skeleton, int from, const int *allowed) {
    const gospa_sparse *bonds = &skeleton->bonds;
    int *hops = skeleton->hops, count = 1;
    memset(hops, -1, (size_t)skeleton->count * sizeof *hops);
    hops[from] = 0;
    skeleton->reached[0] = from;
    for (int head = 0; head < count; head++) {
        int atom = skeleton->reached[head];
        for (int at = bonds->start[atom]; at < bonds->start[atom + 1]; at++) {
            int other = bonds->column[at];
            if (hops[other] < 0 && (!allowed || allowed[other])) {
                hops[other] = hops[atom] + 1;
                skeleton->reached[count++] = other;
            }
        }
    }
    return count;
}

#endif /* GOSPA_MODEL_SKELETON_H */

/* ---- The part that each atom plays: a coarse type, which unlike groups can share ---- */
#ifndef GOSPA_MODEL_ROLES_H
#define GOSPA_MODEL_ROLES_H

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

/* ---- An estimate of log P: what a small training set cannot learn for itself ----

It is a sum over atoms, with the types and values of Wildman and Crippen, "Prediction of
physicochemical parameters by atomic contributions" (1999). The comments give their types. */
#ifndef GOSPA_MODEL_LOGP_H
#define GOSPA_MODEL_LOGP_H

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

/* ---- A molecule's counts of substructures, in families ----

Saved models depend on every rule here, in roles.h and in logp.h: a change needs a new version of
the file. */
#ifndef GOSPA_MODEL_FEATURES_H
#define GOSPA_MODEL_FEATURES_H

typedef enum gospa_family {
    GOSPA_GROUPS,           /* atoms by several typings, and each with its neighbours */
    GOSPA_ENVIRONMENTS,     /* Morgan-style up to radius 2, of atoms' types and of their roles */
    GOSPA_PROPERTIES,       /* of the whole molecule: donors, rings, rotatable bonds and so on */
    GOSPA_CLOSE_PAIRS,      /* two roles and the number of bonds between them, up to 3; types */
    GOSPA_PAIRS,            /* two roles and about how far apart they are, at any distance */
    GOSPA_CONJUGATED_PAIRS, /* likewise two elements, within one conjugated system */
    GOSPA_FAMILIES
} gospa_family;

#define GOSPA_CLOSE_HOPS 3
#define GOSPA_MOST_IDS_AN_ATOM 48 /* in all families, without those of pairs */
#define GOSPA_MOST_IDS_A_PAIR 5
#define GOSPA_LOGP_ID 0x80000000u /* after every id of a substructure */
#define GOSPA_LOGP_AS_GROUPS 16   /* a unit of log P weighs as much as so many groups */

/* The value is the count for groups, which add up; elsewhere its square root, so that a common
   substructure does not drown the rare ones. */
typedef struct gospa_feature {
    uint32_t id;
    float value;
} gospa_feature;

/* Family f is features[start[f]] up to features[start[f + 1]], in rising order of id. */
typedef struct gospa_profile {
    gospa_feature *features;
    int start[GOSPA_FAMILIES + 1];
    double square[GOSPA_FAMILIES]; /* each family's dot product with itself */
} gospa_profile;

/* Collects an id for each occurrence of a substructure. */
typedef struct gospa_census {
    gospa_skeleton *skeleton;
    int *roles, *conjugated; /* for each atom */
    int *ids;
    int count;
} gospa_census;

/* `kind` keeps the typings of one family apart. */
GOSPA_INLINE void gospa_note(gospa_census *census, int kind, uint64_t what) {
    census->ids[census->count++] = (int)(gospa_hash(what, (uint64_t)kind) >> 33);
}

GOSPA_INLINE void gospa_note_times(gospa_census *census, int kind, int times) {
    for (int k = 0; k < times; k++)
        gospa_note(census, kind, 0);
}

GOSPA_PRIVATE void gospa_note_colours(gospa_census *census, int kind, int radius) {
    gospa_skeleton *skeleton = census->skeleton;
    for (int r = 0; r <= radius; r++) {
        if (r > 0)
            gospa_grow_colours(skeleton);
        for (int i = 0; i < skeleton->count; i++)
            gospa_note(census, kind, skeleton->colours[i]);
    }
}

/* The element, with what sets its polarity; a carbon's hydrogens do not. */
GOSPA_PRIVATE uint64_t gospa_polar_type(const gospa_atom *atom) {
    uint64_t type = gospa_hash((uint64_t)atom->element, (uint64_t)atom->aromatic);
    type = gospa_hash(type, (uint64_t)(atom->element == 6 ? 0 : atom->hydrogens));
    return gospa_hash(type, (uint64_t)atom->charge);
}

GOSPA_PRIVATE void gospa_note_groups(gospa_census *census) {
    gospa_skeleton *skeleton = census->skeleton;
    for (int i = 0; i < skeleton->count; i++) {
        const gospa_atom *atom = &skeleton->atoms[i];
        gospa_note(census, 0, 0);
        gospa_note(census, 1, (uint64_t)atom->element);
        gospa_note(census, 2, (uint64_t)census->roles[i]);
        gospa_note(census, 3, gospa_atom_type(skeleton, i));
        gospa_note_times(census, 4, GOSPA_MIN(atom->hydrogens, 4));
        skeleton->colours[i] = gospa_polar_type(atom);
    }
    gospa_note_colours(census, 5, 1);
}

GOSPA_PRIVATE void gospa_note_environments(gospa_census *census) {
    for (int i = 0; i < census->skeleton->count; i++)
        census->skeleton->colours[i] = gospa_atom_type(census->skeleton, i);
    gospa_note_colours(census, 0, 2);
    for (int i = 0; i < census->skeleton->count; i++)
        census->skeleton->colours[i] = (uint64_t)census->roles[i];
    gospa_note_colours(census, 1, 2);
}

GOSPA_PRIVATE void gospa_note_properties(gospa_census *census) {
    gospa_skeleton *skeleton = census->skeleton;
    int rings = skeleton->bonds.start[skeleton->count] / 2 - skeleton->count + 1;
    int largest = 0, longest = 0, kind = 0; /* of the conjugated systems */
    for (int i = 0; i < skeleton->count; i++) {
        int element = skeleton->atoms[i].element, polar = element == 7 || element == 8;
        const int holds[] = {1,
                             element == 6,
                             element == 7,
                             element == 8,
                             element == 9,
                             element > 9,
                             polar,
                             polar && skeleton->atoms[i].hydrogens > 0,
                             skeleton->atoms[i].aromatic,
                             census->roles[i] == GOSPA_SATURATED_CARBON,
                             census->roles[i] == GOSPA_ACID,
                             census->roles[i] == GOSPA_BASE,
                             gospa_is_acyl(skeleton, i),
                             gospa_heavy_degree(skeleton, i) > 2};
        for (kind = 0; kind < (int)GOSPA_COUNT_OF(holds); kind++)
            gospa_note_times(census, kind, holds[kind] != 0);
        if (census->conjugated[i]) {
            int size = gospa_walk(skeleton, i, census->conjugated);
            largest = GOSPA_MAX(largest, size);
            longest = GOSPA_MAX(longest, skeleton->hops[skeleton->reached[size - 1]]);
        }
    }
    gospa_note_times(census, kind, GOSPA_MIN(rings, skeleton->count));
    gospa_note_times(census, kind + 1, skeleton->rotatable);
    gospa_note_times(census, kind + 2, largest);
    gospa_note_times(census, kind + 3, longest);
}

/* Each unordered pair once, and each atom with itself. Outside the family of close pairs, a pair
   counts at its distance and at the next, so that one bond more or less leaves half of a match. */
GOSPA_PRIVATE void gospa_note_pairs(gospa_census *census, gospa_family family) {
    gospa_skeleton *skeleton = census->skeleton;
    const int *allowed = family == GOSPA_CONJUGATED_PAIRS ? census->conjugated : NULL;
    int is_close = family == GOSPA_CLOSE_PAIRS;
    uint64_t *types = skeleton->colours;
    for (int i = 0; i < skeleton->count; i++)
        types[i] = allowed ? gospa_polar_type(&skeleton->atoms[i])
                           : gospa_hash(0, (uint64_t)census->roles[i]);
    for (int i = 0; i < skeleton->count; i++) {
        int reached = !allowed || allowed[i] ? gospa_walk(skeleton, i, allowed) : 0;
        for (int k = 0; k < reached; k++) {
            int j = skeleton->reached[k], hops = skeleton->hops[j];
            if (j > i || (is_close && hops > GOSPA_CLOSE_HOPS))
                continue;
            gospa_note(census, hops, types[i] + types[j]);
            if (!is_close)
                gospa_note(census, hops + 1, types[i] + types[j]);
        }
        if (is_close)
            gospa_note(census, GOSPA_CLOSE_HOPS + 1, types[i] + gospa_atom_type(skeleton, i));
    }
}

GOSPA_PRIVATE void gospa_take_census(gospa_census *census, gospa_family family) {
    if (family == GOSPA_GROUPS)
        gospa_note_groups(census);
    else if (family == GOSPA_ENVIRONMENTS)
        gospa_note_environments(census);
    else if (family == GOSPA_PROPERTIES)
        gospa_note_properties(census);
    else
        gospa_note_pairs(census, family);
}

GOSPA_PRIVATE int gospa_by_id(const void *data, int a, int b) {
    (void)data;
    return GOSPA_COMPARE(a, b);
}

/* To the family that is being filled. */
GOSPA_PRIVATE void gospa_add_feature(gospa_profile *profile, int family, uint32_t id,
                                     double value) {
    gospa_feature feature = {id, (float)value};
    profile->features[profile->start[family + 1]++] = feature;
    profile->square[family] += (double)feature.value * feature.value;
}

/* Turns each run of equal ids into a feature. Family f's ids end at ends[f]. Among the groups log P
   is a whole number like the counts, so that a float holds their dot products exactly. */
GOSPA_PRIVATE void gospa_tally(const int *ids, const int *ends, double logp,
                               gospa_profile *profile) {
    int at = 0;
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        profile->start[family + 1] = profile->start[family];
        while (at < ends[family]) {
            int first = at;
            while (at < ends[family] && ids[at] == ids[first])
                at++;
            gospa_add_feature(profile, family, (uint32_t)ids[first],
                              family == GOSPA_GROUPS ? at - first : sqrt(at - first));
        }
        if (family == GOSPA_GROUPS)
            gospa_add_feature(profile, family, GOSPA_LOGP_ID,
                              floor(GOSPA_LOGP_AS_GROUPS * logp + 0.5));
        else if (family == GOSPA_PROPERTIES)
            gospa_add_feature(profile, family, GOSPA_LOGP_ID, logp);
    }
}

/* `profile` starts as zeros. Leaves scratch memory for the caller to rewind. */
GOSPA_PRIVATE int gospa_profile_new(gospa_call *call, gospa_arena *arena, gospa_skeleton *skeleton,
                                    gospa_profile *profile) {
    size_t atoms = (size_t)skeleton->count, distinct = 0;
    size_t room = atoms * GOSPA_MOST_IDS_AN_ATOM + atoms * (atoms + 1) / 2 * GOSPA_MOST_IDS_A_PAIR;
    int *memory = GOSPA_SCRATCH(call, int, 2 * atoms + room + room / 2), ends[GOSPA_FAMILIES];
    gospa_census census = {skeleton, memory, NULL, NULL, 0};
    if (!memory)
        return 0;
    census.conjugated = memory + atoms;
    census.ids = memory + 2 * atoms;
    for (int i = 0; i < skeleton->count; i++) {
        census.roles[i] = (int)gospa_role_of(skeleton, i);
        census.conjugated[i] = gospa_is_conjugated(skeleton, i);
    }
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        int first = census.count;
        gospa_take_census(&census, (gospa_family)family);
        gospa_sort(census.ids + first, (size_t)(census.count - first), census.ids + room,
                   gospa_by_id, NULL);
        for (int at = first; at < census.count; at++)
            distinct += at == first || census.ids[at] != census.ids[at - 1];
        ends[family] = census.count;
    }
    profile->features = GOSPA_NEW(call, arena, gospa_feature, distinct + 2); /* log P twice */
    if (!profile->features)
        return 0;
    gospa_tally(census.ids, ends, gospa_logp(skeleton), profile);
    return 1;
}

#endif /* GOSPA_MODEL_FEATURES_H */

/* ---- Which molecules are the same ---- */
#ifndef GOSPA_MODEL_IDENTITY_H
#define GOSPA_MODEL_IDENTITY_H

/* A hash of the molecule that the order of its atoms does not change. Each atom is coloured by its
   neighbourhood and then by its distance to every other such colour, which separates what colour
   refinement alone cannot, such as decalin and bicyclopentyl. */
GOSPA_PRIVATE uint64_t gospa_identity(const gospa_molecule *molecule, gospa_skeleton *skeleton) {
    gospa_counts counts = gospa_molecule_counts(molecule);
    uint64_t key = gospa_hash((uint64_t)counts.hydrogens, (uint64_t)counts.charge);
    for (int i = 0; i < skeleton->count; i++)
        skeleton->colours[i] = gospa_atom_type(skeleton, i);
    gospa_grow_colours(skeleton);
    gospa_grow_colours(skeleton);
    for (int i = 0; i < skeleton->count; i++) {
        uint64_t view = 0;
        for (int k = gospa_walk(skeleton, i, NULL); k-- > 0;) {
            int j = skeleton->reached[k];
            view += gospa_hash(skeleton->colours[j], (uint64_t)skeleton->hops[j]);
        }
        skeleton->next_colours[i] = view;
    }
    memcpy(skeleton->colours, skeleton->next_colours, (size_t)skeleton->count * sizeof(uint64_t));
    gospa_grow_colours(skeleton);
    for (int i = 0; i < skeleton->count; i++)
        key += skeleton->colours[i];
    return key;
}

GOSPA_PRIVATE int gospa_by_key(const void *data, int a, int b) {
    const uint64_t *keys = (const uint64_t *)data;
    return GOSPA_COMPARE(keys[a], keys[b]);
}

/* first[i] is the least index whose key is keys[i]. */
GOSPA_PRIVATE int gospa_first_of_each_key(gospa_call *call, const uint64_t *keys, size_t count,
                                          size_t *first) {
    int *order = GOSPA_SCRATCH(call, int, count + count / 2);
    if (!order)
        return 0;
    gospa_sort_indices(order, count, order + count, gospa_by_key, keys);
    for (size_t k = 0; k < count; k++) {
        int repeats = k > 0 && keys[order[k]] == keys[order[k - 1]];
        first[order[k]] = repeats ? first[order[k - 1]] : (size_t)order[k];
    }
    return 1;
}

GOSPA_PRIVATE int gospa_check_molecules(gospa_call *call, gospa_molecule *const *molecules,
                                        size_t count) {
    if (count > 0 && !molecules)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the array of molecules is null");
    if (count > GOSPA_MAX_MOLECULES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "a call takes at most %d molecules",
                          GOSPA_MAX_MOLECULES);
    for (size_t i = 0; i < count; i++)
        if (!molecules[i]) {
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a molecule is null");
            return gospa_blame(call, i);
        }
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_find_keys(gospa_call *call, gospa_molecule *const *molecules, size_t count,
                                  uint64_t *keys) {
    gospa_block *mark = call->scratch.newest;
    for (size_t i = 0; i < count; i++) {
        gospa_skeleton skeleton;
        if (!gospa_skeleton_new(call, molecules[i], &skeleton))
            return 0;
        keys[i] = gospa_identity(molecules[i], &skeleton);
        gospa_rewind(call, &call->scratch, mark);
        if (!gospa_advance(call, 1))
            return 0;
    }
    return 1;
}

GOSPA_API gospa_status gospa_find_identical(const gospa_context *context,
                                            gospa_molecule *const *molecules, size_t count,
                                            size_t *first, gospa_error *error) {
    gospa_call call;
    uint64_t *keys;
    gospa_begin(&call, context, error);
    if (count > 0 && !first)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the array for the results is null");
    else if (gospa_check_molecules(&call, molecules, count) &&
             (keys = GOSPA_SCRATCH(&call, uint64_t, count)) != NULL &&
             gospa_stage(&call, "comparing molecules", count) &&
             gospa_find_keys(&call, molecules, count, keys))
        gospa_first_of_each_key(&call, keys, count, first);
    return gospa_end(&call);
}

#endif /* GOSPA_MODEL_IDENTITY_H */

/* ---- One molecule's counts against those of many, through an inverted index ---- */
#ifndef GOSPA_MODEL_INDEX_H
#define GOSPA_MODEL_INDEX_H

typedef struct gospa_posting {
    uint32_t id;
    uint32_t molecule;
    float value;
} gospa_posting;

/* Each family's features, hashed into buckets of their own, in the order of their molecules. */
typedef struct gospa_index {
    const gospa_profile *profiles;
    size_t buckets; /* for each family; a power of two */
    size_t *start;
    gospa_posting *postings;
} gospa_index;

GOSPA_INLINE size_t gospa_bucket(const gospa_index *index, int family, uint32_t id) {
    return (size_t)family * index->buckets + (id & (index->buckets - 1));
}

/* Counts each bucket's features, two places on, or else stores them. */
GOSPA_PRIVATE void gospa_post_features(gospa_index *index, size_t count, int stores) {
    for (size_t i = 0; i < count; i++) {
        const gospa_profile *profile = &index->profiles[i];
        for (int family = 0; family < GOSPA_FAMILIES; family++)
            for (int at = profile->start[family]; at < profile->start[family + 1]; at++) {
                gospa_feature feature = profile->features[at];
                gospa_posting posting = {feature.id, (uint32_t)i, feature.value};
                size_t *start = index->start + gospa_bucket(index, family, feature.id);
                if (stores)
                    index->postings[start[1]++] = posting;
                else
                    start[2]++;
            }
    }
}

/* Indexes the first `count` of its profiles afresh. It has room for all their features, and for
   GOSPA_FAMILIES * buckets + 2 starts. */
GOSPA_PRIVATE void gospa_index_fill(gospa_index *index, size_t count) {
    size_t last = GOSPA_FAMILIES * index->buckets + 1;
    memset(index->start, 0, (last + 1) * sizeof *index->start);
    gospa_post_features(index, count, 0);
    for (size_t bucket = 0; bucket < last; bucket++)
        index->start[bucket + 1] += index->start[bucket];
    gospa_post_features(index, count, 1);
}

/* The index points at the profiles. */
GOSPA_PRIVATE int gospa_index_new(gospa_call *call, gospa_arena *arena,
                                  const gospa_profile *profiles, size_t count, gospa_index *index) {
    size_t features = 0;
    for (size_t i = 0; i < count; i++)
        features += (size_t)profiles[i].start[GOSPA_FAMILIES];
    index->profiles = profiles;
    index->buckets = 1024;
    while (index->buckets < 8 * count)
        index->buckets *= 2;
    index->start = GOSPA_NEW(call, arena, size_t, GOSPA_FAMILIES * index->buckets + 2);
    index->postings = GOSPA_NEW(call, arena, gospa_posting, features);
    if (!index->start || !index->postings)
        return 0;
    gospa_index_fill(index, count);
    return 1;
}

/* One family's dot products with the first `count` molecules. Each is summed in order of id, as
   the profile's own square was, so equal profiles are exactly 0 apart. */
GOSPA_PRIVATE void gospa_index_products(const gospa_index *index, const gospa_profile *profile,
                                        int family, size_t count, double *products) {
    memset(products, 0, count * sizeof *products);
    for (int at = profile->start[family]; at < profile->start[family + 1]; at++) {
        gospa_feature feature = profile->features[at];
        const size_t *start = index->start + gospa_bucket(index, family, feature.id);
        const gospa_posting *posting = index->postings + start[0];
        const gospa_posting *end = index->postings + start[1];
        for (; posting < end && posting->molecule < count; posting++)
            if (posting->id == feature.id)
                products[posting->molecule] += (double)feature.value * posting->value;
    }
}

/* What the kernel reads of two molecules' counts: for groups their dot product, for environments
   their Tanimoto similarity, and for the other families their squared Euclidean distance. */
GOSPA_INLINE float gospa_compare_family(int family, double product, double x_square,
                                        double y_square) {
    double squares = x_square + y_square;
    if (family == GOSPA_GROUPS)
        return (float)product;
    if (family == GOSPA_ENVIRONMENTS)
        return squares > 0 ? (float)(product / (squares - product)) : 1.0f;
    return (float)GOSPA_MAX(squares - 2 * product, 0.0);
}

/* gospa_compare_family with each of the first `count` molecules. `products` is room for as many. */
GOSPA_PRIVATE void gospa_index_compare(const gospa_index *index, const gospa_profile *profile,
                                       int family, size_t count, double *products, float *row) {
    gospa_index_products(index, profile, family, count, products);
    for (size_t j = 0; j < count; j++)
        row[j] = gospa_compare_family(family, products[j], profile->square[family],
                                      index->profiles[j].square[family]);
}

#endif /* GOSPA_MODEL_INDEX_H */

/* ---- Molecules prepared for comparison ---- */
#ifndef GOSPA_MODEL_SET_H
#define GOSPA_MODEL_SET_H

typedef struct gospa_set {
    size_t count;
    const gospa_molecule **molecules;
    gospa_shape *shapes;
    gospa_profile *profiles; /* all zeros for a full model on the paper's kernel */
    uint64_t *keys;          /* equal for identical molecules */
    size_t *numbers;         /* by which the host's memo knows them */
} gospa_set;

/* An empty set with room for so many molecules. */
GOSPA_PRIVATE int gospa_set_new(gospa_call *call, gospa_arena *arena, size_t room, gospa_set *set) {
    set->count = 0;
    set->molecules = GOSPA_NEW(call, arena, const gospa_molecule *, room);
    set->shapes = GOSPA_NEW(call, arena, gospa_shape, room);
    set->profiles = GOSPA_NEW(call, arena, gospa_profile, room);
    set->keys = GOSPA_NEW(call, arena, uint64_t, room);
    set->numbers = GOSPA_NEW(call, arena, size_t, room);
    return set->molecules && set->shapes && set->profiles && set->keys && set->numbers;
}

/* Appends a molecule that outlives the set, or is null after a failure. `arena` is not the call's
   scratch memory. */
GOSPA_PRIVATE int gospa_set_add(gospa_call *call, gospa_arena *arena, gospa_set *set,
                                const gospa_molecule *molecule, size_t number,
                                const gospa_fit_options *options) {
    gospa_block *mark = call->scratch.newest;
    size_t i = set->count;
    gospa_skeleton skeleton;
    gospa_graph graph;
    if (!molecule)
        return 0;
    graph = gospa_molecule_graph(molecule);
    if (!gospa_shape_new(call, arena, &graph, gospa_merges_classes(&options->metric),
                         &set->shapes[i]) ||
        !gospa_skeleton_new(call, molecule, &skeleton))
        return 0;
    if ((options->kernel != GOSPA_KERNEL_GOSPA || options->landmarks > 0) &&
        !gospa_profile_new(call, arena, &skeleton, &set->profiles[i]))
        return 0;
    set->molecules[i] = molecule;
    set->keys[i] = gospa_identity(molecule, &skeleton);
    set->numbers[i] = number;
    set->count++;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* The molecules at these indices. The subset shares what they point to. */
GOSPA_PRIVATE int gospa_subset(gospa_call *call, gospa_arena *arena, const gospa_set *set,
                               const int *indices, size_t count, gospa_set *subset) {
    if (!gospa_set_new(call, arena, count, subset))
        return 0;
    for (size_t k = 0; k < count; k++) {
        subset->molecules[k] = set->molecules[indices[k]];
        subset->shapes[k] = set->shapes[indices[k]];
        subset->profiles[k] = set->profiles[indices[k]];
        subset->keys[k] = set->keys[indices[k]];
        subset->numbers[k] = set->numbers[indices[k]];
    }
    subset->count = count;
    return 1;
}

GOSPA_PRIVATE gospa_set gospa_set_slice(const gospa_set *set, size_t first, size_t count) {
    gospa_set slice = {count,
                       set->molecules + first,
                       set->shapes + first,
                       set->profiles + first,
                       set->keys + first,
                       set->numbers + first};
    return slice;
}

#endif /* GOSPA_MODEL_SET_H */

/* ---- Distances between sets of molecules, through the host's memo ----

A model keeps distances as floats, and rounds every distance so before it uses it. It then makes no
difference whether a distance was just solved, recalled by the host or read from a model's file. */
#ifndef GOSPA_MODEL_MEASURE_H
#define GOSPA_MODEL_MEASURE_H

/* Enough to keep many threads busy, and the most that a kill loses. */
#define GOSPA_PAIRS_A_BLOCK 65536

/* Where row i starts in a lower triangle that is packed by rows, with its diagonal. */
GOSPA_INLINE size_t gospa_triangle(size_t i) {
    return gospa_product(i, i + 1) / 2;
}

/* Rows against columns. In a triangle the rows are the last of the columns, and a row stops short
   of its own column. */
typedef struct gospa_survey {
    const gospa_metric *metric;
    const gospa_memo *memo;
    gospa_set rows, columns;
    int is_triangle;
    float *distances; /* for a triangle, the whole of it */
} gospa_survey;

/* Gives where a row's distances go, and returns how many they are. */
GOSPA_PRIVATE size_t gospa_survey_row(const gospa_survey *survey, size_t i, float **row) {
    size_t own = survey->columns.count - survey->rows.count + i;
    *row =
        survey->distances + (survey->is_triangle ? gospa_triangle(own) : i * survey->columns.count);
    return survey->is_triangle ? own : survey->columns.count;
}

/* Marks with -1, in the block and in the results, the pairs that are to be solved. */
GOSPA_PRIVATE void gospa_recall_block(const gospa_survey *survey, double *block) {
    const gospa_memo *memo = survey->memo;
    for (size_t i = 0; i < survey->rows.count; i++, block += survey->columns.count) {
        float *row;
        size_t width = gospa_survey_row(survey, i, &row);
        memset(block, 0, survey->columns.count * sizeof *block);
        for (size_t j = 0; j < width; j++) {
            double known = !memo || !memo->recall
                               ? -1
                               : memo->recall(memo->user, survey->metric->epsilon,
                                              survey->rows.numbers[i], survey->columns.numbers[j]);
            block[j] = gospa_is_finite(known) && known >= 0 && known <= FLT_MAX ? known : -1;
            row[j] = (float)block[j];
        }
    }
}

GOSPA_PRIVATE void gospa_record_block(const gospa_survey *survey, const double *block) {
    const gospa_memo *memo = survey->memo;
    for (size_t i = 0; i < survey->rows.count; i++, block += survey->columns.count) {
        float *row;
        size_t width = gospa_survey_row(survey, i, &row);
        for (size_t j = 0; j < width; j++) {
            if (row[j] < 0 && memo && memo->record)
                memo->record(memo->user, survey->metric->epsilon, survey->rows.numbers[i],
                             survey->columns.numbers[j], block[j]);
            row[j] = (float)GOSPA_MIN(block[j], FLT_MAX);
        }
    }
}

GOSPA_PRIVATE int gospa_run_survey(gospa_call *call, const gospa_survey *whole) {
    gospa_block *mark = call->scratch.newest;
    size_t columns = whole->columns.count, rows = whole->rows.count;
    size_t step = GOSPA_MIN(GOSPA_PAIRS_A_BLOCK / (columns + 1) + 1, rows);
    double *block = GOSPA_SCRATCH(call, double, gospa_product(step, columns));
    for (size_t first = 0; block && first < rows; first += step) {
        gospa_survey part = *whole;
        gospa_table table;
        part.rows = gospa_set_slice(&whole->rows, first, GOSPA_MIN(step, rows - first));
        if (whole->is_triangle)
            part.columns.count = columns - rows + first + part.rows.count;
        else
            part.distances += first * columns;
        gospa_recall_block(&part, block);
        table = gospa_table_of(part.rows.shapes, part.rows.count, part.columns.shapes,
                               part.columns.count, block);
        if (!gospa_fill_distances(call, part.metric, &table))
            return 0;
        gospa_record_block(&part, block);
    }
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

/* A row of distances to the columns for each row. It counts a step of the stage for each pair. */
GOSPA_PRIVATE int gospa_measure(gospa_call *call, const gospa_metric *metric,
                                const gospa_memo *memo, const gospa_set *rows,
                                const gospa_set *columns, float *distances) {
    gospa_survey survey = {metric, memo, *rows, *columns, 0, distances};
    return gospa_run_survey(call, &survey);
}

/* Fills a triangle of zeros whose first `known` rows are there already, as a stage of its own. */
GOSPA_PRIVATE int gospa_measure_triangle(gospa_call *call, const gospa_metric *metric,
                                         const gospa_memo *memo, const gospa_set *set, size_t known,
                                         float *triangle) {
    gospa_survey survey = {metric, memo, gospa_set_slice(set, known, set->count - known),
                           *set,   1,    triangle};
    return gospa_stage(call, "computing distances",
                       gospa_triangle(set->count) - gospa_triangle(known)) &&
           gospa_run_survey(call, &survey);
}

GOSPA_PRIVATE void gospa_put_distances(gospa_writer *writer, const float *distances, size_t count) {
    for (size_t at = 0; at < count; at++) {
        uint32_t bits;
        memcpy(&bits, &distances[at], sizeof bits);
        gospa_put_number(writer, bits, 4);
    }
}

GOSPA_PRIVATE int gospa_get_distances(gospa_reader *reader, float *distances, size_t count) {
    for (size_t at = 0; at < count; at++) {
        uint32_t bits = (uint32_t)gospa_get_number(reader, 4);
        if (bits >= 0x7f800000u)
            return gospa_damaged(reader, "a distance is negative, NaN or infinite");
        memcpy(&distances[at], &bits, sizeof bits);
    }
    return !gospa_failed(reader->call);
}

#endif /* GOSPA_MODEL_MEASURE_H */

/* ---- The kernel: a weighted sum of terms, each a function of how two molecules compare ----

A channel is one way of comparing: a family of counts, or the GOSPA distance. A term is

    weight * channel                         if it is plain, or
    weight * exp(-sum of channel / length)   if it decays, with a length for each of its channels.

The parameters are logarithms: for each term its weight, then its lengths in order of channel. */
#ifndef GOSPA_MODEL_TERMS_H
#define GOSPA_MODEL_TERMS_H

#define GOSPA_DISTANCE_CHANNEL GOSPA_FAMILIES
#define GOSPA_CHANNELS (GOSPA_FAMILIES + 1)
#define GOSPA_MOST_TERMS 8
#define GOSPA_MOST_PARAMETERS 24 /* with the likelihood's */
#define GOSPA_MIX_CHUNK 256

#define GOSPA_LANES portable_f64
/* The loops of terms.h. */

/* out = scale x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_widen)(double scale, const float *x, double *out,
                                                          size_t count) {
    size_t i = 0;
    for (; i + 16 <= count; i += 16) /* a fixed length, which compilers vectorise at -O2 */
        for (size_t k = 0; k < 16; k++)
            out[i + k] = scale * x[i + k];
    for (; i < count; i++)
        out[i] = scale * x[i];
}

/* y *= x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_scale_each)(const double *x, double *y,
                                                               size_t count) {
    size_t i = 0;
    for (; i + GOSPA_WIDTH <= count; i += GOSPA_WIDTH)
        gospa_vstore(y + i, gospa_vmul(gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] *= x[i];
}

#undef GOSPA_LANES
#ifdef GOSPA_HAS_NARROW
#define GOSPA_LANES narrow_f64
/* The loops of terms.h. */

/* out = scale x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_widen)(double scale, const float *x, double *out,
                                                          size_t count) {
    size_t i = 0;
    for (; i + 16 <= count; i += 16) /* a fixed length, which compilers vectorise at -O2 */
        for (size_t k = 0; k < 16; k++)
            out[i + k] = scale * x[i + k];
    for (; i < count; i++)
        out[i] = scale * x[i];
}

/* y *= x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_scale_each)(const double *x, double *y,
                                                               size_t count) {
    size_t i = 0;
    for (; i + GOSPA_WIDTH <= count; i += GOSPA_WIDTH)
        gospa_vstore(y + i, gospa_vmul(gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] *= x[i];
}

#undef GOSPA_LANES
#endif
#ifdef GOSPA_HAS_WIDE
#define GOSPA_LANES wide_f64
/* The loops of terms.h. */

/* out = scale x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_widen)(double scale, const float *x, double *out,
                                                          size_t count) {
    size_t i = 0;
    for (; i + 16 <= count; i += 16) /* a fixed length, which compilers vectorise at -O2 */
        for (size_t k = 0; k < 16; k++)
            out[i + k] = scale * x[i + k];
    for (; i < count; i++)
        out[i] = scale * x[i];
}

/* y *= x */
GOSPA_TARGET GOSPA_PRIVATE void GOSPA_KERNEL(gospa_scale_each)(const double *x, double *y,
                                                               size_t count) {
    size_t i = 0;
    for (; i + GOSPA_WIDTH <= count; i += GOSPA_WIDTH)
        gospa_vstore(y + i, gospa_vmul(gospa_vload(x + i), gospa_vload(y + i)));
    for (; i < count; i++)
        y[i] *= x[i];
}

#undef GOSPA_LANES
#endif

typedef struct gospa_term {
    const char *name;
    int decays;
    unsigned channels; /* a bit for each */
} gospa_term;

/* The paper's kernel is the first of these, and the kernel of counts is the rest. */
static const gospa_term gospa_hybrid_terms[] = {{"gospa", 1, 1u << GOSPA_DISTANCE_CHANNEL},
                                                {"groups", 0, 1u << GOSPA_GROUPS},
                                                {"environments", 0, 1u << GOSPA_ENVIRONMENTS},
                                                {"properties", 1, 1u << GOSPA_PROPERTIES},
                                                {"pairs", 1,
                                                 1u << GOSPA_PROPERTIES | 1u << GOSPA_CLOSE_PAIRS |
                                                     1u << GOSPA_PAIRS |
                                                     1u << GOSPA_CONJUGATED_PAIRS}};

typedef struct gospa_mixture {
    const gospa_term *terms;
    int term_count;
    int first_parameter[GOSPA_MOST_TERMS + 1]; /* of each term; then the likelihood's */
    unsigned channels;                         /* that any term reads */
    double power;                              /* of the distance */
    gospa_vectors vectors;
} gospa_mixture;

GOSPA_INLINE int gospa_reads(unsigned channels, int channel) {
    return (int)(channels >> channel & 1);
}

GOSPA_PRIVATE gospa_mixture gospa_mixture_for(const gospa_call *call,
                                              const gospa_fit_options *options) {
    int skipped = options->kernel == GOSPA_KERNEL_COUNTS;
    gospa_mixture mixture;
    memset(&mixture, 0, sizeof mixture);
    mixture.terms = gospa_hybrid_terms + skipped;
    mixture.term_count = options->kernel == GOSPA_KERNEL_GOSPA
                             ? 1
                             : (int)GOSPA_COUNT_OF(gospa_hybrid_terms) - skipped;
    mixture.power = options->power;
    mixture.vectors = gospa_call_vectors(call);
    for (int t = 0; t < mixture.term_count; t++) {
        const gospa_term *term = &mixture.terms[t];
        mixture.channels |= term->channels;
        mixture.first_parameter[t + 1] = mixture.first_parameter[t] + 1;
        for (int channel = 0; term->decays && channel < GOSPA_CHANNELS; channel++)
            mixture.first_parameter[t + 1] += gospa_reads(term->channels, channel);
    }
    return mixture;
}

/* With the likelihood's, which is the last. */
GOSPA_INLINE int gospa_parameter_count(const gospa_mixture *mixture) {
    return mixture->first_parameter[mixture->term_count] + 1;
}

/* Values of a channel as a term takes them, times `rate`. */
GOSPA_PRIVATE void gospa_read_channel(const gospa_mixture *mixture, int channel, double rate,
                                      const float *row, size_t count, double *values) {
    if (channel == GOSPA_DISTANCE_CHANNEL && mixture->power != 1)
        for (size_t j = 0; j < count; j++)
            values[j] = rate * pow(row[j], mixture->power);
    else
        GOSPA_PICK(mixture->vectors, gospa_widen, f64)(rate, row, values, count);
}

/* One term, on at most GOSPA_MIX_CHUNK pairs from `first` on. `parameters` and `slopes` start at
   the term's own. Its slope by its log weight is itself, and by a log length that times
   channel/length. */
GOSPA_PRIVATE void gospa_mix_term(const gospa_mixture *mixture, const gospa_term *term,
                                  const double *parameters, const float *const *rows, size_t first,
                                  size_t count, double *values, double *slopes, size_t stride) {
    double sum[GOSPA_MIX_CHUNK], spare[GOSPA_MIX_CHUNK], weight = exp(parameters[0]);
    size_t lengths = 0;
    memset(sum, 0, count * sizeof *sum);
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++) {
        double rate, *scaled;
        if (!gospa_reads(term->channels, channel))
            continue;
        rate = term->decays ? exp(-parameters[++lengths]) : 1;
        scaled = slopes ? slopes + lengths * stride : spare;
        gospa_read_channel(mixture, channel, rate, rows[channel] + first, count, scaled);
        gospa_add_scaled(mixture->vectors, 1, scaled, sum, count);
    }
    if (term->decays)
        gospa_exp_scaled(mixture->vectors, sum, -1, sum, count);
    gospa_add_scaled(mixture->vectors, weight, sum, values, count);
    if (!slopes)
        return;
    memset(slopes, 0, count * sizeof *slopes);
    gospa_add_scaled(mixture->vectors, weight, sum, slopes, count);
    for (size_t length = 1; length <= lengths; length++)
        GOSPA_PICK(mixture->vectors, gospa_scale_each, f64)
    (slopes, slopes + length * stride, count);
}

/* The kernel on `count` pairs, from a row of each channel that the mixture reads. If `slopes` is
   given, slopes[p * stride + j] is the derivative of values[j] by parameter p. */
GOSPA_PRIVATE void gospa_mix(const gospa_mixture *mixture, const double *parameters,
                             const float *const *rows, size_t count, double *values, double *slopes,
                             size_t stride) {
    memset(values, 0, count * sizeof *values);
    for (size_t first = 0; first < count; first += GOSPA_MIX_CHUNK)
        for (int t = 0; t < mixture->term_count; t++) {
            size_t p = (size_t)mixture->first_parameter[t];
            gospa_mix_term(mixture, &mixture->terms[t], parameters + p, rows, first,
                           GOSPA_MIN(count - first, GOSPA_MIX_CHUNK), values + first,
                           slopes ? slopes + p * stride + first : NULL, stride);
        }
}

/* A molecule's kernel with itself. */
GOSPA_PRIVATE double gospa_mix_self(const gospa_mixture *mixture, const double *parameters,
                                    const gospa_profile *profile) {
    float channels[GOSPA_CHANNELS] = {0};
    const float *rows[GOSPA_CHANNELS];
    double value;
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        double square = profile->square[family];
        channels[family] = gospa_compare_family(family, square, square, square);
    }
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++)
        rows[channel] = &channels[channel];
    gospa_mix(mixture, parameters, rows, 1, &value, NULL, 0);
    return value;
}

#endif /* GOSPA_MODEL_TERMS_H */

/* ---- Every channel between every two molecules of a set, and the kernel that it gives ---- */
#ifndef GOSPA_MODEL_GRAM_H
#define GOSPA_MODEL_GRAM_H

typedef struct gospa_gram {
    gospa_mixture mixture;
    size_t count;
    float *channels[GOSPA_CHANNELS]; /* triangles; null where the mixture reads none */
} gospa_gram;

typedef struct gospa_gram_job {
    gospa_call *call;
    const gospa_gram *gram;
    const gospa_index *index;
    double *products; /* a row for each worker */
} gospa_gram_job;

GOSPA_PRIVATE void gospa_compare_row(void *data, size_t i, int worker) {
    const gospa_gram_job *job = (const gospa_gram_job *)data;
    for (int family = 0; family < GOSPA_FAMILIES; family++)
        gospa_index_compare(job->index, &job->index->profiles[i], family, i + 1,
                            job->products + (size_t)worker * job->gram->count,
                            job->gram->channels[family] + gospa_triangle(i));
    gospa_advance(job->call, (long)i + 1);
}

/* The channels of counts between the index's molecules, in scratch memory. The caller supplies the
   channel of distances. */
GOSPA_PRIVATE int gospa_gram_new(gospa_call *call, const gospa_fit_options *options,
                                 const gospa_index *index, size_t count, gospa_gram *gram) {
    gospa_gram_job job = {call, gram, index, NULL};
    memset(gram, 0, sizeof *gram);
    gram->mixture = gospa_mixture_for(call, options);
    gram->count = count;
    if (options->kernel == GOSPA_KERNEL_GOSPA)
        return 1;
    for (int family = 0; family < GOSPA_FAMILIES; family++)
        gram->channels[family] = GOSPA_SCRATCH(call, float, gospa_triangle(count));
    job.products = GOSPA_SCRATCH(call, double, (size_t)gospa_workers(call, count) * count);
    return job.products && gospa_stage(call, "comparing substructures", gospa_triangle(count)) &&
           gospa_parallel(call, count, gospa_compare_row, &job);
}

/* A gospa_covariance_row. */
GOSPA_PRIVATE void gospa_gram_row(const void *data, const double *parameters, size_t row,
                                  double *values, double *slopes, size_t stride) {
    const gospa_gram *gram = (const gospa_gram *)data;
    const float *rows[GOSPA_CHANNELS];
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++)
        rows[channel] =
            gram->channels[channel] ? gram->channels[channel] + gospa_triangle(row) : NULL;
    gospa_mix(&gram->mixture, parameters, rows, row + 1, values, slopes, stride);
}

/* The size of a channel, against which its weight or its length is judged: the mean of
   |c(x, x) + c(y, y) - 2 c(x, y)| / 2 over the pairs. For a similarity that is the variance which
   it gives to the set, and for a distance its mean. It is 1 if all molecules look alike. */
GOSPA_PRIVATE double gospa_channel_scale(const gospa_gram *gram, int channel) {
    double values[GOSPA_MIX_CHUNK], own = 0, others = 0, n = (double)gram->count, scale;
    for (size_t i = 0; i < gram->count; i++) {
        const float *row = gram->channels[channel] + gospa_triangle(i);
        own += row[i];
        for (size_t first = 0; first < i; first += GOSPA_MIX_CHUNK) {
            size_t count = GOSPA_MIN(i - first, GOSPA_MIX_CHUNK);
            gospa_read_channel(&gram->mixture, channel, 1, row + first, count, values);
            for (size_t j = 0; j < count; j++)
                others += values[j];
        }
    }
    scale = fabs(own / n - 2 * others / (n * (n - 1)));
    return scale > 1e-30 && gospa_is_finite(scale) ? scale : 1;
}

#endif /* GOSPA_MODEL_GRAM_H */

/* ---- What a model holds, and the seam between the full model and the one on landmarks ---- */
#ifndef GOSPA_MODEL_STATE_H
#define GOSPA_MODEL_STATE_H

#define GOSPA_ELEMENTS 119
#define GOSPA_MANY_HOLDERS SIZE_MAX

/* What an engine says of a molecule, before calibration. For a training molecule it comes from the
   other measurements, and `nearest` is not identical to it unless every molecule is. */
typedef struct gospa_verdict {
    double mean, sd; /* sd includes the noise */
    double stretch;  /* gospa_local_stretch, or 0 if the engine gives none */
    int class_index;
    double probability;
    double own_probability; /* of a training molecule's true class */
    size_t nearest;
    double nearest_distance;
} gospa_verdict;

typedef enum gospa_tuning {
    GOSPA_TUNE_ALL,  /* choose epsilon and the parameters */
    GOSPA_TUNE_WARM, /* keep epsilon, and start from the model's parameters */
    GOSPA_TUNE_NONE
} gospa_tuning;

/* How a model gets from its kernel to its predictions. */
typedef struct gospa_engine {
    const char *tag; /* of its section in the file */

    /* The model has its options, molecules and targets. Sets its state, parameters, epsilon, noise,
       likelihood and verdicts. `previous`, if given, is a model on its leading molecules. */
    int (*fit)(gospa_call *call, gospa_model *model, const gospa_model *previous,
               gospa_tuning tuning, const gospa_memo *memo);

    /* Fills the verdicts, and those of the arrays that are given, from their first rows. The stage
       is the caller's. There are at most GOSPA_QUERIES_A_BLOCK queries unless they are joint. */
    int (*predict)(gospa_call *call, const gospa_model *model, const gospa_set *queries,
                   const gospa_predict_options *arrays, gospa_verdict *verdicts);

    /* Only the state: on loading, all else is in the model already. */
    void (*put)(gospa_writer *writer, const gospa_model *model);
    int (*get)(gospa_reader *reader, gospa_model *model);
} gospa_engine;

#define GOSPA_QUERIES_A_BLOCK 256

struct gospa_model {
    gospa_arena arena;
    gospa_fit_options options; /* without its pointers; `length` as it was given */
    gospa_set training;
    const char **ids;
    double *targets; /* values, or indices of classes */
    size_t *first_identical;
    int class_count;
    const char *class_names[GOSPA_MAX_CLASSES];

    /* From the engine. */
    const gospa_engine *engine;
    void *state;
    double parameters[GOSPA_MOST_PARAMETERS];
    double log_likelihood;
    double offset; /* the mean predicted where the kernel is 0 */
    double noise;  /* a deviation, in the targets' units */
    gospa_verdict *verdicts;

    /* From those, in trust.h. */
    double calibration;
    double radius;                  /* of the domain around each training molecule */
    size_t holders[GOSPA_ELEMENTS]; /* 0 for none, or the index plus 1 of the only one */
    char *disagrees;                /* for the first of each set of identical molecules */

    int term_count;
    const char *term_names[GOSPA_MOST_TERMS];
    double term_weights[GOSPA_MOST_TERMS];
};

/* How many deviations a training molecule's value is from its left-out mean. */
GOSPA_INLINE double gospa_surprise(const gospa_model *model, size_t i) {
    return fabs(model->targets[i] - model->verdicts[i].mean) / model->verdicts[i].sd;
}

/* A model is surer of some kinds of molecule than its process knows, and less sure of others. The
   stretch is the root mean square of the surprises of a molecule's analogues, each weighted by the
   fourth power of its similarity, and of one surprise of 1 that stands in when there are none. */
typedef struct gospa_locality {
    double weight, squares;
} gospa_locality;

#define GOSPA_STAND_IN_WEIGHT 0.3

GOSPA_INLINE void gospa_add_analogue(gospa_locality *locality, double similarity, double surprise) {
    double weight = similarity * similarity * (similarity * similarity);
    locality->weight += weight;
    locality->squares += weight * surprise * surprise;
}

GOSPA_INLINE double gospa_local_stretch(gospa_locality locality) {
    return sqrt((locality.squares + GOSPA_STAND_IN_WEIGHT) /
                (locality.weight + GOSPA_STAND_IN_WEIGHT));
}

GOSPA_PRIVATE void gospa_judge_classes(const double *probabilities, int class_count,
                                       gospa_verdict *verdict) {
    verdict->class_index = 0;
    for (int k = 1; k < class_count; k++)
        if (probabilities[k] > probabilities[verdict->class_index])
            verdict->class_index = k;
    verdict->probability = probabilities[verdict->class_index];
}

/* Room for `count` training molecules, in a new model. */
GOSPA_PRIVATE int gospa_make_room(gospa_call *call, gospa_model *model, size_t count) {
    model->ids = GOSPA_NEW(call, &model->arena, const char *, count);
    model->targets = GOSPA_NEW(call, &model->arena, double, count);
    model->verdicts = GOSPA_NEW(call, &model->arena, gospa_verdict, count);
    model->first_identical = GOSPA_NEW(call, &model->arena, size_t, count);
    model->disagrees = GOSPA_NEW(call, &model->arena, char, count);
    return gospa_set_new(call, &model->arena, count, &model->training);
}

/* Once all the training molecules are there. */
GOSPA_PRIVATE int gospa_find_replicates(gospa_call *call, gospa_model *model) {
    return gospa_first_of_each_key(call, model->training.keys, model->training.count,
                                   model->first_identical);
}

/* The model's own copy of a string, or null. */
GOSPA_PRIVATE const char *gospa_keep_text(gospa_call *call, gospa_model *model, const void *text,
                                          size_t size) {
    char *copy;
    if (size == 0)
        return "";
    copy = GOSPA_NEW(call, &model->arena, char, size + 1);
    return copy ? (const char *)memcpy(copy, text, size) : NULL;
}

GOSPA_API void gospa_model_free(gospa_model *model) {
    if (model)
        gospa_free_blocks(model->arena, NULL);
}

/* Ends a call that makes a model: hands it over, or frees it if the call has failed. */
GOSPA_PRIVATE gospa_status gospa_end_with_model(gospa_call *call, gospa_model *model,
                                                gospa_model **result) {
    if (gospa_failed(call)) {
        gospa_model_free(model);
        model = NULL;
    }
    if (result)
        *result = model;
    return gospa_end(call);
}

#endif /* GOSPA_MODEL_STATE_H */

/* ---- A fit's options and measurements, checked ---- */
#ifndef GOSPA_MODEL_OPTIONS_H
#define GOSPA_MODEL_OPTIONS_H

#define GOSPA_LARGEST_VALUE 1e100 /* so that variances stay finite */

GOSPA_API gospa_fit_options gospa_fit_defaults(void) {
    gospa_fit_options options;
    memset(&options, 0, sizeof options);
    options.metric = gospa_metric_defaults();
    options.metric.tolerance = 1e-2;
    options.power = 1;
    options.landmarks = GOSPA_LANDMARKS_AUTOMATIC;
    return options;
}

GOSPA_PRIVATE int gospa_check_fit_options(gospa_call *call, const gospa_fit_options *options) {
    const char *fault = NULL;
    gospa_metric metric;
    if (!gospa_read_metric(call, &options->metric, &metric))
        return 0;
    if ((unsigned)options->kernel > GOSPA_KERNEL_COUNTS)
        fault = "there is no such kernel";
    else if ((unsigned)options->epsilon_choice > GOSPA_EPSILON_GRID)
        fault = "there is no such way to choose epsilon";
    else if (options->metric.label_distance)
        fault = "a model cannot keep a label_distance";
    else if (!gospa_is_finite(options->power) || options->power <= 0 ||
             options->power > options->metric.p)
        fault = "the power must be above 0 and at most p";
    else if (!gospa_is_finite(options->length) || options->length < 0)
        fault = "the length must be finite and above 0, or 0 to fit it";
    else if (options->form & ~(GOSPA_LARGEST_FRAGMENT | GOSPA_HYDROGEN_NODES))
        fault = "there is no such form of a molecule";
    else if (options->landmarks < GOSPA_LANDMARKS_AUTOMATIC)
        fault = "the number of landmarks is negative";
    return fault ? gospa_fail(call, GOSPA_ERROR_ARGUMENT, "%s", fault) : 1;
}

/* `like`, if given, is a model whose kind the measurements must be of. */
GOSPA_PRIVATE int gospa_check_measurements(gospa_call *call, const gospa_measurements *data,
                                           const gospa_model *like) {
    if (!data)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the measurements are null");
    if (data->count == 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "there are no measurements");
    if (!data->values == !data->classes)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "give either values or classes");
    if (like && !like->class_count != !data->classes)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "the model is a %s, and needs %s",
                          data->values ? "classifier" : "regression",
                          data->values ? "classes" : "values");
    if (!gospa_check_molecules(call, data->molecules, data->count))
        return 0;
    for (size_t i = 0; i < data->count && !gospa_failed(call); i++) {
        if (data->classes && !data->classes[i])
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a class is null");
        else if (data->values && !gospa_is_finite(data->values[i]))
            gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a value is NaN or infinite");
        else if (data->values && fabs(data->values[i]) > GOSPA_LARGEST_VALUE)
            gospa_fail(call, GOSPA_ERROR_LIMIT, "a value is beyond 1e100; change the units");
        else
            continue;
        gospa_blame(call, i);
    }
    return !gospa_failed(call);
}

#endif /* GOSPA_MODEL_OPTIONS_H */

/* ---- Choosing the hyperparameters, epsilon among them, by the marginal likelihood ---- */
#ifndef GOSPA_MODEL_TUNING_H
#define GOSPA_MODEL_TUNING_H

#define GOSPA_WEIGHT_SPREAD 2.0 /* of the priors on logarithms */
#define GOSPA_LENGTH_SPREAD 1.0
#define GOSPA_LEAST_SAMPLE 300    /* on which epsilon is sought, or an eighth of the set */
#define GOSPA_WORTHWHILE_GAIN 2.0 /* in log likelihood, for which the search leaves an epsilon */
#define GOSPA_GRID_POINTS 16

/* A Gaussian process's problem on a Gram table. It points into itself, so it is never copied. */
typedef struct gospa_study {
    gospa_gram gram;
    gospa_problem problem;
    gospa_parameter parameters[GOSPA_MOST_PARAMETERS];
} gospa_study;

/* `index` is that of the molecules whose targets these are. */
GOSPA_PRIVATE int gospa_study_new(gospa_call *call, const gospa_model *model,
                                  const gospa_index *index, const double *targets, size_t count,
                                  gospa_study *study) {
    memset(study, 0, sizeof *study);
    if (!gospa_gram_new(call, &model->options, index, count, &study->gram))
        return 0;
    study->problem.count = count;
    study->problem.targets = targets;
    study->problem.class_count = model->class_count;
    study->problem.covariance = gospa_gram_row;
    study->problem.data = &study->gram;
    study->problem.parameters = study->parameters;
    study->problem.parameter_count = gospa_parameter_count(&study->gram.mixture);
    return 1;
}

/* The priors expect the terms to share the variance equally, and each to decay over the width of
   the set. A term that stands alone has no others to be kept in step with, and is left far freer.
 */
GOSPA_PRIVATE void gospa_set_priors(const gospa_model *model, gospa_study *study) {
    const gospa_mixture *mixture = &study->gram.mixture;
    double scales[GOSPA_CHANNELS] = {0}, freedom = mixture->term_count == 1 ? 3 : 1;
    gospa_parameter *parameter = study->parameters;
    for (int channel = 0; channel < GOSPA_CHANNELS; channel++)
        if (gospa_reads(mixture->channels, channel))
            scales[channel] = log(gospa_channel_scale(&study->gram, channel));
    for (int t = 0; t < mixture->term_count; t++) {
        const gospa_term *term = &mixture->terms[t];
        int lengths = mixture->first_parameter[t + 1] - mixture->first_parameter[t] - 1;
        gospa_parameter *weight = parameter++;
        double centre = term->decays - log(mixture->term_count);
        for (int channel = 0; channel < GOSPA_CHANNELS; channel++) {
            if (gospa_reads(term->channels, channel) && term->decays)
                *parameter++ = gospa_free_parameter(scales[channel] + log(lengths) + 0.5,
                                                    freedom * GOSPA_LENGTH_SPREAD);
            else if (gospa_reads(term->channels, channel))
                centre -= scales[channel];
        }
        *weight = gospa_free_parameter(centre, freedom * GOSPA_WEIGHT_SPREAD);
    }
    *parameter = gospa_likelihood_parameter(model->class_count);
    if (model->options.length > 0 && model->options.kernel != GOSPA_KERNEL_COUNTS) {
        gospa_parameter *length = &study->parameters[1];
        *length = gospa_free_parameter(log(model->options.length), 0);
        length->least = length->most = length->value;
    }
}

GOSPA_PRIVATE void gospa_start_from(gospa_study *study, const double *values) {
    for (int p = 0; p < study->problem.parameter_count; p++)
        study->parameters[p].value = values[p];
    study->problem.warm = 1;
}

/* Tunes a study that has its distances into `values`. `start`, if given, is the optimum for
   `start_count` molecules. If those are few, it pays to pass through subsets of the sizes between.
 */
GOSPA_PRIVATE int gospa_tune_study(gospa_call *call, const gospa_model *model, gospa_study *study,
                                   const double *start, size_t start_count, double *values,
                                   double *score) {
    gospa_set_priors(model, study);
    if (start)
        gospa_start_from(study, start);
    study->problem.warm = start && 4 * start_count > study->problem.count;
    if (!gospa_tune(call, &study->problem, score))
        return 0;
    for (int p = 0; p < study->problem.parameter_count; p++)
        values[p] = study->parameters[p].value;
    return 1;
}

/* The best epsilon so far is the model's. */
typedef struct gospa_contest {
    gospa_model *model;
    const gospa_memo *memo;
    const gospa_set *set;
    gospa_study *study;
    float *best, *trial; /* triangles */
    int entries;
    double score;
} gospa_contest;

/* Returns whether this epsilon beat the best by the margin. */
GOSPA_PRIVATE int gospa_try_epsilon(gospa_call *call, gospa_contest *contest, double epsilon,
                                    double margin) {
    gospa_model *model = contest->model;
    gospa_metric metric = model->options.metric;
    double values[GOSPA_MOST_PARAMETERS] = {0}, score;
    int is_first = contest->entries++ == 0;
    metric.epsilon = epsilon;
    contest->study->gram.channels[GOSPA_DISTANCE_CHANNEL] = contest->trial;
    if (!gospa_measure_triangle(call, &metric, contest->memo, contest->set, 0, contest->trial) ||
        !gospa_tune_study(call, model, contest->study, is_first ? NULL : model->parameters,
                          contest->set->count, values, &score) ||
        !(is_first || score > contest->score + margin))
        return 0;
    contest->score = score;
    model->options.metric.epsilon = epsilon;
    memcpy(model->parameters, values, sizeof values);
    memcpy(contest->best, contest->trial, gospa_triangle(contest->set->count) * sizeof(float));
    return 1;
}

/* Climbs in steps of c/5, upward first, between 0 and c. Epsilon is rounded to six digits of c, so
   that the usual steps land on the same numbers as the grid and as a user types. */
GOSPA_PRIVATE void gospa_climb_epsilon(gospa_call *call, gospa_contest *contest) {
    const gospa_metric start = contest->model->options.metric;
    double digits = pow(10, 6 - floor(log10(start.c)));
    int moved = 0;
    gospa_try_epsilon(call, contest, start.epsilon, 0);
    for (int direction = 1; direction >= -1 && !moved; direction -= 2)
        for (int steps = direction;; steps += direction) {
            double epsilon = floor((start.epsilon + steps * start.c / 5) * digits + 0.5) / digits;
            if (!(epsilon >= 0 && epsilon <= GOSPA_MAX(start.c, start.epsilon)) ||
                !gospa_try_epsilon(call, contest, epsilon, GOSPA_WORTHWHILE_GAIN))
                break;
            moved = 1;
        }
}

/* Sets the model's epsilon and parameters to the best for a study, and `distances` to that
   epsilon's. */
GOSPA_PRIVATE int gospa_hold_contest(gospa_call *call, gospa_model *model, const gospa_memo *memo,
                                     const gospa_set *set, gospa_study *study, float *distances) {
    gospa_contest contest = {model, memo, set, study, distances, NULL, 0, 0};
    if (!(contest.trial = GOSPA_SCRATCH(call, float, gospa_triangle(set->count))))
        return 0;
    if (model->options.epsilon_choice == GOSPA_EPSILON_GRID)
        for (int point = 0; point < GOSPA_GRID_POINTS; point++)
            gospa_try_epsilon(call, &contest, point / 5.0, 0);
    else
        gospa_climb_epsilon(call, &contest);
    study->gram.channels[GOSPA_DISTANCE_CHANNEL] = distances;
    return !gospa_failed(call);
}

/* Holds the contest among `size` of the set's molecules. */
GOSPA_PRIVATE int gospa_search_sample(gospa_call *call, gospa_model *model, const gospa_memo *memo,
                                      const gospa_set *set, const double *targets, size_t size) {
    gospa_block *mark = call->scratch.newest;
    int *indices = GOSPA_SCRATCH(call, int, size);
    double *sample_targets = GOSPA_SCRATCH(call, double, size);
    float *distances = GOSPA_SCRATCH(call, float, gospa_triangle(size));
    gospa_set sample;
    gospa_index index;
    gospa_study study;
    if (!indices || !sample_targets || !distances)
        return 0;
    gospa_draw_rising(model->options.seed, set->count, size, indices);
    for (size_t k = 0; k < size; k++)
        sample_targets[k] = targets[indices[k]];
    if (!gospa_subset(call, &call->scratch, set, indices, size, &sample) ||
        !gospa_index_new(call, &call->scratch, sample.profiles, size, &index) ||
        !gospa_study_new(call, model, &index, sample_targets, size, &study) ||
        !gospa_hold_contest(call, model, memo, &sample, &study, distances))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* Does the tuning that is asked for on a study of the set, and leaves the study at the model's
   parameters. Fills `distances`, a triangle whose first `known` rows are there, and which is null
   for the kernel of counts. */
GOSPA_PRIVATE int gospa_tune_model(gospa_call *call, gospa_model *model, gospa_tuning tuning,
                                   const gospa_memo *memo, const gospa_set *set, gospa_study *study,
                                   float *distances, size_t known) {
    gospa_epsilon_choice choice = model->options.epsilon_choice;
    size_t size = GOSPA_MAX(GOSPA_LEAST_SAMPLE, set->count / 8);
    int seeks = tuning == GOSPA_TUNE_ALL && distances && choice != GOSPA_EPSILON_FIXED;
    double score;
    study->gram.channels[GOSPA_DISTANCE_CHANNEL] = distances;
    if (seeks && (choice == GOSPA_EPSILON_GRID || set->count <= size + size / 2)) {
        gospa_hold_contest(call, model, memo, set, study, distances);
    } else {
        if (seeks && !gospa_search_sample(call, model, memo, set, study->problem.targets, size))
            return 0;
        if (distances &&
            !gospa_measure_triangle(call, &model->options.metric, memo, set, known, distances))
            return 0;
        if (tuning != GOSPA_TUNE_NONE)
            gospa_tune_study(call, model, study,
                             seeks || tuning == GOSPA_TUNE_WARM ? model->parameters : NULL,
                             seeks ? size : known, model->parameters, &score);
    }
    gospa_start_from(study, model->parameters);
    return !gospa_failed(call);
}

#endif /* GOSPA_MODEL_TUNING_H */

/* ---- The kernel between new molecules and a set ---- */
#ifndef GOSPA_MODEL_CROSS_H
#define GOSPA_MODEL_CROSS_H

/* What to compute of each query against the columns. Each result but the first may be null. */
typedef struct gospa_cross {
    const gospa_set *columns;
    const gospa_index *index; /* of the columns */
    double *kernel;           /* a row for each query */
    gospa_verdict *verdicts;  /* get the nearest column */
    const double *weights;    /* of the columns, for by_term */
    double *by_term;          /* each term's dot product with the weights */
    const double *surprises;  /* of the columns, for the verdicts' stretch */
} gospa_cross;

typedef struct gospa_cross_job {
    gospa_call *call;
    const gospa_cross *cross;
    const gospa_set *queries;
    gospa_mixture mixture;
    const double *parameters;
    float *distances;   /* a row for each query; null for the kernel of counts */
    float *comparisons; /* for each worker, a row for each family */
    double *slopes;     /* for each worker, a row for each parameter */
} gospa_cross_job;

/* The column that is nearest by distance or, without distances, by environments. Among equals an
   identical molecule goes first. */
GOSPA_PRIVATE size_t gospa_nearest_column(const float *const *rows, const gospa_set *columns,
                                          uint64_t key) {
    const float *distances = rows[GOSPA_DISTANCE_CHANNEL], *alike = rows[GOSPA_ENVIRONMENTS];
    size_t best = 0;
    for (size_t j = 0; j < columns->count; j++) {
        if (columns->keys[j] == key)
            return j;
        if (distances ? distances[j] < distances[best] : alike[j] > alike[best])
            best = j;
    }
    return best;
}

GOSPA_PRIVATE void gospa_cross_row(void *data, size_t i, int worker) {
    const gospa_cross_job *job = (const gospa_cross_job *)data;
    const gospa_cross *cross = job->cross;
    const gospa_mixture *mixture = &job->mixture;
    size_t n = cross->columns->count, own = (size_t)worker * n;
    double *kernel = cross->kernel + i * n;
    double *slopes = cross->by_term ? job->slopes + own * GOSPA_MOST_PARAMETERS : NULL;
    const float *rows[GOSPA_CHANNELS] = {NULL};
    for (int family = 0; family < GOSPA_FAMILIES; family++)
        if (gospa_reads(mixture->channels, family)) {
            float *row = job->comparisons + own * GOSPA_FAMILIES + (size_t)family * n;
            gospa_index_compare(cross->index, &job->queries->profiles[i], family, n, kernel, row);
            rows[family] = row;
        }
    rows[GOSPA_DISTANCE_CHANNEL] = job->distances ? job->distances + i * n : NULL;
    gospa_mix(mixture, job->parameters, rows, n, kernel, slopes, n);
    for (int t = 0; slopes && t < mixture->term_count; t++)
        cross->by_term[i * (size_t)mixture->term_count + (size_t)t] = gospa_dot(
            mixture->vectors, slopes + (size_t)mixture->first_parameter[t] * n, cross->weights, n);
    if (cross->verdicts) {
        size_t nearest = gospa_nearest_column(rows, cross->columns, job->queries->keys[i]);
        cross->verdicts[i].nearest = nearest;
        cross->verdicts[i].nearest_distance = job->distances ? job->distances[i * n + nearest] : 0;
    }
    if (cross->verdicts && cross->surprises) {
        gospa_locality locality = {0, 0};
        for (size_t j = 0; j < n; j++)
            gospa_add_analogue(&locality, rows[GOSPA_ENVIRONMENTS][j], cross->surprises[j]);
        cross->verdicts[i].stretch = gospa_local_stretch(locality);
    }
    gospa_advance(job->call, 0);
}

/* Solves the distance from each molecule to the column that its verdict names as nearest. */
GOSPA_PRIVATE int gospa_measure_nearest(gospa_call *call, const gospa_metric *metric,
                                        const gospa_set *molecules, const gospa_set *columns,
                                        gospa_verdict *verdicts) {
    for (size_t i = 0; i < molecules->count; i++) {
        gospa_set row = gospa_set_slice(molecules, i, 1);
        gospa_set column = gospa_set_slice(columns, verdicts[i].nearest, 1);
        float distance = 0;
        if (!gospa_measure(call, metric, NULL, &row, &column, &distance))
            return 0;
        verdicts[i].nearest_distance = distance;
    }
    return 1;
}

GOSPA_PRIVATE int gospa_compute_cross(gospa_call *call, const gospa_model *model,
                                      const gospa_memo *memo, const gospa_set *queries,
                                      const gospa_cross *cross) {
    gospa_block *mark = call->scratch.newest;
    const gospa_metric *metric = &model->options.metric;
    size_t n = cross->columns->count, own = (size_t)gospa_workers(call, queries->count) * n;
    gospa_cross_job job = {
        call, cross, queries, gospa_mixture_for(call, &model->options), model->parameters,
        NULL, NULL,  NULL};
    if (model->options.kernel != GOSPA_KERNEL_COUNTS) {
        job.distances = GOSPA_SCRATCH(call, float, gospa_product(queries->count, n));
        if (!job.distances ||
            !gospa_measure(call, metric, memo, queries, cross->columns, job.distances))
            return 0;
    }
    job.comparisons = GOSPA_SCRATCH(call, float, gospa_product(own, GOSPA_FAMILIES));
    if (cross->by_term)
        job.slopes = GOSPA_SCRATCH(call, double, gospa_product(own, GOSPA_MOST_PARAMETERS));
    if (gospa_failed(call) || !gospa_parallel(call, queries->count, gospa_cross_row, &job))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return job.distances || !cross->verdicts ||
           gospa_measure_nearest(call, metric, queries, cross->columns, cross->verdicts);
}

/* The kernel between every two molecules of a set, as a square matrix. */
GOSPA_PRIVATE int gospa_compute_square(gospa_call *call, const gospa_model *model,
                                       const gospa_set *set, double *kernel) {
    gospa_block *mark = call->scratch.newest;
    size_t n = set->count;
    gospa_index index;
    gospa_gram gram;
    if (!gospa_index_new(call, &call->scratch, set->profiles, n, &index) ||
        !gospa_gram_new(call, &model->options, &index, n, &gram))
        return 0;
    if (model->options.kernel != GOSPA_KERNEL_COUNTS) {
        float *distances = GOSPA_SCRATCH(call, float, gospa_triangle(n));
        if (!distances ||
            !gospa_measure_triangle(call, &model->options.metric, NULL, set, 0, distances))
            return 0;
        gram.channels[GOSPA_DISTANCE_CHANNEL] = distances;
    }
    for (size_t i = 0; i < n; i++) {
        gospa_gram_row(&gram, model->parameters, i, kernel + i * n, NULL, 0);
        for (size_t j = 0; j < i; j++)
            kernel[j * n + i] = kernel[i * n + j];
    }
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

#endif /* GOSPA_MODEL_CROSS_H */

/* ---- The full model: an exact Gaussian process on every pair of training molecules ---- */
#ifndef GOSPA_MODEL_FULL_H
#define GOSPA_MODEL_FULL_H

typedef struct gospa_full {
    float *distances; /* a triangle; null for the kernel of counts */
    gospa_index index;
    gospa_posterior posterior;
    double *surprises; /* null for a classifier and for the paper's kernel */
} gospa_full;

/* Gives the model its state, with room for its distances, and starts a study of all its molecules.
 */
GOSPA_PRIVATE gospa_full *gospa_full_new(gospa_call *call, gospa_model *model, gospa_study *study) {
    const gospa_set *set = &model->training;
    gospa_full *full = GOSPA_NEW(call, &model->arena, gospa_full, 1);
    if (!full)
        return NULL;
    model->state = full;
    if (model->options.kernel != GOSPA_KERNEL_COUNTS)
        full->distances = GOSPA_NEW(call, &model->arena, float, gospa_triangle(set->count));
    if (!gospa_index_new(call, &model->arena, set->profiles, set->count, &full->index) ||
        !gospa_study_new(call, model, &full->index, model->targets, set->count, study))
        return NULL;
    study->gram.channels[GOSPA_DISTANCE_CHANNEL] = full->distances;
    return full;
}

/* Each training molecule's nearest, among those that are not identical to it. */
GOSPA_PRIVATE int gospa_find_neighbours(gospa_call *call, gospa_model *model,
                                        const gospa_gram *gram) {
    const gospa_set *set = &model->training;
    const float *distances = gram->channels[GOSPA_DISTANCE_CHANNEL];
    for (size_t i = 0; i < set->count; i++)
        model->verdicts[i].nearest = i;
    for (size_t i = 0; i < set->count; i++)
        for (size_t j = 0; j < i; j++) {
            size_t at = gospa_triangle(i) + j;
            double apart = distances ? distances[at] : -gram->channels[GOSPA_ENVIRONMENTS][at];
            for (int side = 0; side < 2 && set->keys[i] != set->keys[j]; side++) {
                size_t own = side ? j : i;
                gospa_verdict *verdict = &model->verdicts[own];
                if (verdict->nearest == own || apart < verdict->nearest_distance) {
                    verdict->nearest = i + j - own;
                    verdict->nearest_distance = apart;
                }
            }
        }
    return distances ||
           (gospa_stage(call, "finding neighbours", set->count) &&
            gospa_measure_nearest(call, &model->options.metric, set, set, model->verdicts));
}

GOSPA_PRIVATE void gospa_leave_each_out(gospa_model *model, const gospa_posterior *posterior) {
    for (size_t i = 0; i < model->training.count; i++) {
        gospa_verdict *verdict = &model->verdicts[i];
        double probabilities[GOSPA_MAX_CLASSES], variance;
        if (model->class_count) {
            gospa_posterior_left_out_classes(posterior, i, probabilities);
            gospa_judge_classes(probabilities, model->class_count, verdict);
            verdict->own_probability = probabilities[(int)model->targets[i]];
        } else {
            gospa_posterior_left_out(posterior, i, &verdict->mean, &variance);
            verdict->sd = sqrt(variance);
        }
    }
}

/* A molecule's replicates would give its value away, so they are left out with it. With u marking
   them, their mean value has variance 1 / u'A^-1 u and misses by that times u'alpha. */
GOSPA_PRIVATE int gospa_leave_replicates_out(gospa_call *call, gospa_model *model,
                                             const gospa_posterior *posterior, size_t first,
                                             double *marks) {
    gospa_vectors vectors = gospa_call_vectors(call);
    size_t rest = posterior->count - first;
    double size = 0, sum, pull, variance, latent;
    for (size_t k = 0; k < rest; k++) {
        marks[k] = model->first_identical[first + k] == first;
        size += marks[k];
    }
    sum = gospa_dot(vectors, marks, model->targets + first, rest);
    pull = gospa_dot(vectors, marks, posterior->weights + first, rest);
    gospa_solve_forward(vectors, gospa_submatrix(posterior->factors, first, first, rest, rest),
                        marks);
    variance = 1 / gospa_dot(vectors, marks, marks, rest);
    latent = variance - posterior->noise / size;
    for (size_t i = first; i < posterior->count; i++)
        if (model->first_identical[i] == first) {
            model->verdicts[i].mean = sum / size - posterior->scale * variance * pull;
            model->verdicts[i].sd =
                posterior->scale * sqrt(gospa_sound_variance(latent, posterior->noise));
        }
    return gospa_advance(call, 0);
}

GOSPA_PRIVATE int gospa_leave_all_replicates_out(gospa_call *call, gospa_model *model,
                                                 const gospa_posterior *posterior) {
    double *marks = GOSPA_SCRATCH(call, double, posterior->count);
    char *done = GOSPA_SCRATCH(call, char, posterior->count);
    for (size_t i = 0; done && i < posterior->count; i++) {
        size_t first = model->first_identical[i];
        if (first == i || done[first])
            continue;
        done[first] = 1;
        if (!gospa_leave_replicates_out(call, model, posterior, first, marks))
            return 0;
    }
    return done != NULL;
}

/* From the verdicts. */
GOSPA_PRIVATE int gospa_list_surprises(gospa_call *call, gospa_model *model, gospa_full *full) {
    if (model->class_count || model->options.kernel == GOSPA_KERNEL_GOSPA)
        return 1;
    full->surprises = GOSPA_NEW(call, &model->arena, double, model->training.count);
    for (size_t i = 0; full->surprises && i < model->training.count; i++)
        full->surprises[i] = gospa_surprise(model, i);
    return full->surprises != NULL;
}

/* Each training molecule's stretch, from the others. */
GOSPA_PRIVATE int gospa_stretch_left_out(gospa_call *call, gospa_model *model,
                                         const gospa_gram *gram, const double *surprises) {
    gospa_locality *localities = GOSPA_SCRATCH(call, gospa_locality, gram->count);
    if (!localities)
        return 0;
    for (size_t i = 0; i < gram->count; i++) {
        const float *similarities = gram->channels[GOSPA_ENVIRONMENTS] + gospa_triangle(i);
        for (size_t j = 0; j < i; j++) {
            if (model->first_identical[i] == model->first_identical[j])
                continue;
            gospa_add_analogue(&localities[i], similarities[j], surprises[j]);
            gospa_add_analogue(&localities[j], similarities[j], surprises[i]);
        }
    }
    for (size_t i = 0; i < gram->count; i++)
        model->verdicts[i].stretch = gospa_local_stretch(localities[i]);
    return 1;
}

GOSPA_PRIVATE int gospa_full_fit(gospa_call *call, gospa_model *model, const gospa_model *previous,
                                 gospa_tuning tuning, const gospa_memo *memo) {
    size_t known = previous ? previous->training.count : 0;
    gospa_study study;
    gospa_full *full = gospa_full_new(call, model, &study);
    if (!full)
        return 0;
    if (previous && full->distances)
        memcpy(full->distances, ((const gospa_full *)previous->state)->distances,
               gospa_triangle(known) * sizeof(float));
    if (!gospa_tune_model(call, model, tuning, memo, &model->training, &study, full->distances,
                          known) ||
        !gospa_condition(call, &model->arena, &study.problem, &full->posterior))
        return 0;
    model->log_likelihood = full->posterior.log_likelihood;
    if (!model->class_count) {
        model->offset = full->posterior.offset;
        model->noise = full->posterior.scale * sqrt(full->posterior.noise);
    }
    gospa_leave_each_out(model, &full->posterior);
    return (model->class_count || gospa_leave_all_replicates_out(call, model, &full->posterior)) &&
           gospa_list_surprises(call, model, full) &&
           (!full->surprises ||
            gospa_stretch_left_out(call, model, &study.gram, full->surprises)) &&
           gospa_find_neighbours(call, model, &study.gram);
}

GOSPA_PRIVATE int gospa_full_classify(gospa_call *call, const gospa_model *model, size_t count,
                                      const double *kernel, const double *self,
                                      double *probabilities, gospa_verdict *verdicts) {
    const gospa_posterior *posterior = &((const gospa_full *)model->state)->posterior;
    size_t classes = (size_t)model->class_count;
    if (!probabilities && !(probabilities = GOSPA_SCRATCH(call, double, count *classes)))
        return 0;
    if (!gospa_posterior_classify(call, posterior, kernel, self, count, probabilities))
        return 0;
    for (size_t i = 0; i < count; i++)
        gospa_judge_classes(probabilities + i * classes, model->class_count, &verdicts[i]);
    return 1;
}

GOSPA_PRIVATE int gospa_full_regress(gospa_call *call, const gospa_model *model,
                                     const gospa_set *queries, double *kernel, const double *self,
                                     const gospa_predict_options *arrays, gospa_verdict *verdicts) {
    const gospa_posterior *posterior = &((const gospa_full *)model->state)->posterior;
    size_t count = queries->count, n = model->training.count;
    double *means = GOSPA_SCRATCH(call, double, 2 * count);
    for (size_t at = 0; arrays->by_term && at < count * (size_t)model->term_count; at++)
        arrays->by_term[at] *= posterior->scale;
    for (size_t at = 0; arrays->by_molecule && at < count * n; at++)
        arrays->by_molecule[at] = posterior->scale * kernel[at] * posterior->weights[at % n];
    if (!means ||
        !gospa_posterior_predict(call, posterior, kernel, self, count, means, means + count))
        return 0;
    for (size_t i = 0; i < count; i++) {
        verdicts[i].mean = means[i];
        verdicts[i].sd = sqrt(means[count + i]);
    }
    return !arrays->covariance ||
           (gospa_compute_square(call, model, queries, arrays->covariance) &&
            gospa_posterior_joint(call, posterior, kernel, count, arrays->covariance));
}

GOSPA_PRIVATE int gospa_full_predict(gospa_call *call, const gospa_model *model,
                                     const gospa_set *queries, const gospa_predict_options *arrays,
                                     gospa_verdict *verdicts) {
    const gospa_full *full = (const gospa_full *)model->state;
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    gospa_cross cross = {&model->training,        &full->index,    NULL,           verdicts,
                         full->posterior.weights, arrays->by_term, full->surprises};
    double *self = GOSPA_SCRATCH(call, double, queries->count);
    cross.kernel =
        GOSPA_SCRATCH(call, double, gospa_product(queries->count, model->training.count));
    if (!self || !cross.kernel || !gospa_compute_cross(call, model, arrays->memo, queries, &cross))
        return 0;
    for (size_t i = 0; i < queries->count; i++)
        self[i] = gospa_mix_self(&mixture, model->parameters, &queries->profiles[i]);
    if (model->class_count)
        return gospa_full_classify(call, model, queries->count, cross.kernel, self,
                                   arrays->probabilities, verdicts);
    return gospa_full_regress(call, model, queries, cross.kernel, self, arrays, verdicts);
}

/* Only the distances: an update needs them, and the factor, twice their size, follows from them. */
GOSPA_PRIVATE void gospa_full_put(gospa_writer *writer, const gospa_model *model) {
    const float *distances = ((const gospa_full *)model->state)->distances;
    if (distances)
        gospa_put_distances(writer, distances, gospa_triangle(model->training.count));
}

GOSPA_PRIVATE int gospa_full_get(gospa_reader *reader, gospa_model *model) {
    size_t cells =
        model->options.kernel == GOSPA_KERNEL_COUNTS ? 0 : gospa_triangle(model->training.count);
    gospa_study study;
    gospa_full *full;
    if (reader->left != gospa_product(cells, 4))
        return gospa_damaged(reader, "its distances are not those of its molecules");
    full = gospa_full_new(reader->call, model, &study);
    if (!full || !gospa_get_distances(reader, full->distances, cells))
        return 0;
    gospa_start_from(&study, model->parameters);
    return gospa_list_surprises(reader->call, model, full) &&
           gospa_condition(reader->call, &model->arena, &study.problem, &full->posterior);
}

static const gospa_engine gospa_full_engine = {"FULL", gospa_full_fit, gospa_full_predict,
                                               gospa_full_put, gospa_full_get};

#endif /* GOSPA_MODEL_FULL_H */

/* ---- The most similar molecules of a large set, by their environments ----

A search reads a fixed number of postings, so its time does not grow with the set. It starts from
the rarest environments, which are those that a model of low rank knows least about. */
#ifndef GOSPA_MODEL_SIMILAR_H
#define GOSPA_MODEL_SIMILAR_H

#define GOSPA_POSTINGS_READ ((size_t)16384)

/* The best items so far, by falling score. Of equals, the first to be offered stays ahead. */
typedef struct gospa_ranking {
    size_t count, most; /* from 1 to GOSPA_NEIGHBOURS */
    int items[GOSPA_NEIGHBOURS];
    float scores[GOSPA_NEIGHBOURS];
} gospa_ranking;

GOSPA_INLINE gospa_ranking gospa_ranking_of(size_t most) {
    gospa_ranking ranking = {0, most, {0}, {0}};
    return ranking;
}

/* The score to beat. */
GOSPA_INLINE float gospa_ranking_bar(const gospa_ranking *ranking) {
    return ranking->count < ranking->most ? -FLT_MAX : ranking->scores[ranking->count - 1];
}

GOSPA_INLINE void gospa_ranking_offer(gospa_ranking *ranking, int item, float score) {
    size_t at;
    if (ranking->count == ranking->most && score <= gospa_ranking_bar(ranking))
        return;
    ranking->count += ranking->count < ranking->most;
    for (at = ranking->count - 1; at > 0 && ranking->scores[at - 1] < score; at--) {
        ranking->scores[at] = ranking->scores[at - 1];
        ranking->items[at] = ranking->items[at - 1];
    }
    ranking->scores[at] = score;
    ranking->items[at] = item;
}

/* An index of a set's environments alone, a small part of one of all families. */
GOSPA_PRIVATE int gospa_index_environments(gospa_call *call, gospa_arena *arena,
                                           const gospa_set *set, gospa_index *index) {
    gospa_profile *profiles = GOSPA_NEW(call, arena, gospa_profile, set->count);
    for (size_t i = 0; profiles && i < set->count; i++) {
        profiles[i] = set->profiles[i];
        for (int family = 0; family <= GOSPA_FAMILIES; family++)
            profiles[i].start[family] =
                set->profiles[i].start[GOSPA_ENVIRONMENTS + (family > GOSPA_ENVIRONMENTS)];
    }
    return profiles && gospa_index_new(call, arena, profiles, set->count, index);
}

/* One thread's memory for searches in such an index. */
typedef struct gospa_seeker {
    const gospa_index *index;
    size_t count;    /* of its molecules */
    float *products; /* with each of them; zeros between searches */
    int *met;        /* those whose product is not 0 */
} gospa_seeker;

GOSPA_PRIVATE int gospa_seeker_new(gospa_call *call, const gospa_index *index, size_t count,
                                   gospa_seeker *seeker) {
    seeker->index = index;
    seeker->count = count;
    seeker->products = GOSPA_SCRATCH(call, float, count);
    seeker->met = GOSPA_SCRATCH(call, int, GOSPA_MIN(count + 1, GOSPA_POSTINGS_READ));
    return seeker->met != NULL;
}

/* Sums the products over the rarer of a molecule's environments. Returns how many it met. */
GOSPA_PRIVATE size_t gospa_read_postings(const gospa_seeker *seeker, const gospa_profile *profile) {
    const gospa_index *index = seeker->index;
    const int *range = profile->start + GOSPA_ENVIRONMENTS;
    size_t left = GOSPA_POSTINGS_READ, met = 0;
    for (size_t least = 1; least <= 2 * seeker->count && left > 0; least *= 2) {
        for (int at = range[0]; at < range[1]; at++) {
            gospa_feature feature = profile->features[at];
            const size_t *start =
                index->start + gospa_bucket(index, GOSPA_ENVIRONMENTS, feature.id);
            const gospa_posting *posting = index->postings + start[0];
            size_t length = start[1] - start[0];
            if (length < least || length >= 2 * least)
                continue;
            length = GOSPA_MIN(length, left);
            for (left -= length; length > 0; length--, posting++) {
                if (posting->id != feature.id)
                    continue;
                seeker->met[met] = (int)posting->molecule;
                met += seeker->products[posting->molecule] == 0;
                seeker->products[posting->molecule] += feature.value * posting->value;
            }
        }
    }
    return met;
}

/* Ranks at most `most` molecules, by a lower bound on their similarity. It skips one molecule
   or, if `groups` is given, all of that one's group. */
GOSPA_PRIVATE gospa_ranking gospa_find_similar(const gospa_seeker *seeker,
                                               const gospa_profile *profile, size_t skipped,
                                               const size_t *groups, size_t most) {
    gospa_ranking ranking = gospa_ranking_of(most);
    size_t met = gospa_read_postings(seeker, profile);
    for (size_t k = 0; k < met; k++) {
        int j = seeker->met[k];
        float alike = gospa_compare_family(GOSPA_ENVIRONMENTS, seeker->products[j],
                                           profile->square[GOSPA_ENVIRONMENTS],
                                           seeker->index->profiles[j].square[GOSPA_ENVIRONMENTS]);
        seeker->products[j] = 0;
        if (groups ? groups[j] != groups[skipped] : (size_t)j != skipped)
            gospa_ranking_offer(&ranking, j, alike);
    }
    return ranking;
}

#endif /* GOSPA_MODEL_SIMILAR_H */

/* ---- A molecule's neighbours in a large set: the nearest of them, and the kernel among them ----

The neighbours are the most similar training molecules, and the distance is solved to the first few.
Terms on counts are cheap, so they are kept among all the neighbours. The paper's kernel needs a
distance for each pair, so it is kept among the closest alone. */
#ifndef GOSPA_MODEL_VICINITY_H
#define GOSPA_MODEL_VICINITY_H

#define GOSPA_CLOSEST 8            /* neighbours, under the paper's kernel */
#define GOSPA_TRIED_FOR_CLOSEST 16 /* distances from which those are chosen */
#define GOSPA_TRIED_FOR_NEAREST 6  /* distances, under the hybrid */

/* One worker's memory. */
typedef struct gospa_scout {
    gospa_seeker seeker;
    gospa_solvers solvers;
    gospa_profile profiles[GOSPA_NEIGHBOURS + 1]; /* the neighbours, then the molecule */
    gospa_index index;                            /* of those */
} gospa_scout;

typedef struct gospa_vicinity {
    const gospa_model *model;
    const gospa_set *molecules; /* in a fit, the training set, and none is its own neighbour */
    gospa_mixture mixture;      /* the terms that are kept among neighbours */
    const double *parameters;   /* of those */
    gospa_verdict *verdicts;    /* get the nearest neighbour */
    float *similarities;        /* GOSPA_NEIGHBOURS for each molecule, in the order of its link */
    gospa_scout *scouts;
} gospa_vicinity;

GOSPA_PRIVATE size_t gospa_most_features(const gospa_set *set) {
    int most = 0;
    for (size_t i = 0; i < set->count; i++)
        most = GOSPA_MAX(most, set->profiles[i].start[GOSPA_FAMILIES]);
    return (size_t)most;
}

/* Gives a vicinity its scratch memory. `environments` is the index of the training set's. */
GOSPA_PRIVATE int gospa_equip_scouts(gospa_call *call, const gospa_index *environments,
                                     gospa_vicinity *vicinity) {
    const gospa_set *training = &vicinity->model->training, *molecules = vicinity->molecules;
    size_t workers = (size_t)gospa_workers(call, molecules->count);
    size_t postings =
        GOSPA_NEIGHBOURS * gospa_most_features(training) + gospa_most_features(molecules);
    gospa_extent extent =
        gospa_extent_of(molecules->shapes, molecules->count, training->shapes, training->count);
    extent.rows = GOSPA_MAX(extent.rows, extent.columns); /* neighbours meet each other too */
    vicinity->similarities = GOSPA_SCRATCH(call, float, GOSPA_NEIGHBOURS * molecules->count);
    vicinity->scouts = GOSPA_SCRATCH(call, gospa_scout, workers);
    for (size_t worker = 0; vicinity->scouts && worker < workers; worker++) {
        gospa_scout *scout = &vicinity->scouts[worker];
        gospa_seeker_new(call, environments, training->count, &scout->seeker);
        gospa_solvers_new(call, &vicinity->model->options.metric, extent, 0, &scout->solvers);
        scout->index.profiles = scout->profiles;
        scout->index.buckets = 1024;
        scout->index.start = GOSPA_SCRATCH(call, size_t, GOSPA_FAMILIES * scout->index.buckets + 2);
        scout->index.postings = GOSPA_SCRATCH(call, gospa_posting, postings);
    }
    return !gospa_failed(call);
}

/* The distance as a model keeps it, or FLT_MAX if it proves to be above the cutoff. A worker cannot
   allocate a simplex, so the rare pair that stalls gets the middle of its bounds. */
GOSPA_PRIVATE float gospa_scout_distance(gospa_scout *scout, const gospa_shape *x,
                                         const gospa_shape *y, float cutoff) {
    gospa_interval interval;
    gospa_outcome outcome =
        gospa_solve_pair(&scout->solvers, x, y, cutoff < FLT_MAX ? cutoff : HUGE_VAL, &interval);
    if (outcome == GOSPA_PAIR_FAILED || outcome == GOSPA_PAIR_BEYOND)
        return FLT_MAX;
    return (float)GOSPA_MIN(interval.distance, FLT_MAX);
}

/* Whether training molecule j is a repeat of a training molecule, which cannot be its nearest. */
GOSPA_INLINE int gospa_is_repeat(const gospa_vicinity *vicinity, size_t item, size_t j) {
    const gospa_set *training = &vicinity->model->training;
    return vicinity->molecules == training && training->keys[j] == training->keys[item];
}

/* Makes the ranked molecules a link's neighbours. */
GOSPA_PRIVATE void gospa_adopt_neighbours(const gospa_ranking *ranking, gospa_item_link *link) {
    int spare[GOSPA_NEIGHBOURS / 2];
    link->count = ranking->count;
    memcpy(link->items, ranking->items, sizeof link->items);
    gospa_sort(link->items, link->count, spare, gospa_by_id, NULL);
}

/* Finds the neighbours, indexes them, and ranks them by their exact similarity. */
GOSPA_PRIVATE gospa_ranking gospa_gather_neighbours(const gospa_vicinity *vicinity, size_t item,
                                                    int alone, gospa_scout *scout,
                                                    gospa_item_link *link) {
    const gospa_set *training = &vicinity->model->training;
    const gospa_profile *profile = &vicinity->molecules->profiles[item];
    float *similarities = vicinity->similarities + item * GOSPA_NEIGHBOURS;
    double products[GOSPA_NEIGHBOURS];
    gospa_ranking ranking = gospa_find_similar(
        &scout->seeker, profile, vicinity->molecules == training ? item : SIZE_MAX,
        alone ? vicinity->model->first_identical : NULL, GOSPA_NEIGHBOURS);
    gospa_adopt_neighbours(&ranking, link);
    for (size_t k = 0; k < link->count; k++)
        scout->profiles[k] = training->profiles[link->items[k]];
    scout->profiles[link->count] = *profile;
    gospa_index_fill(&scout->index, link->count + 1);
    gospa_index_compare(&scout->index, profile, GOSPA_ENVIRONMENTS, link->count, products,
                        similarities);
    ranking.count = 0;
    for (size_t k = 0; k < link->count; k++)
        gospa_ranking_offer(&ranking, link->items[k], similarities[k]);
    return ranking;
}

/* Ranks the most similar neighbours by minus their distance. */
GOSPA_PRIVATE gospa_ranking gospa_find_closest(const gospa_vicinity *vicinity, size_t item,
                                               gospa_scout *scout, const gospa_ranking *similar) {
    gospa_kernel kernel = vicinity->model->options.kernel;
    int are_linked = kernel == GOSPA_KERNEL_GOSPA;
    size_t tries = are_linked                      ? GOSPA_TRIED_FOR_CLOSEST
                   : kernel == GOSPA_KERNEL_HYBRID ? GOSPA_TRIED_FOR_NEAREST
                                                   : 1;
    gospa_ranking closest = gospa_ranking_of(are_linked ? GOSPA_CLOSEST : 1);
    for (size_t k = 0; k < GOSPA_MIN(similar->count, tries); k++) {
        const gospa_shape *other = &vicinity->model->training.shapes[similar->items[k]];
        float distance = gospa_scout_distance(scout, &vicinity->molecules->shapes[item], other,
                                              -gospa_ranking_bar(&closest));
        gospa_ranking_offer(&closest, similar->items[k], -distance);
    }
    return closest;
}

/* The closest neighbour or, if there is none, the first training molecule that is no repeat. */
GOSPA_PRIVATE void gospa_name_nearest(const gospa_vicinity *vicinity, size_t item,
                                      gospa_scout *scout, const gospa_ranking *closest) {
    const gospa_set *training = &vicinity->model->training;
    gospa_verdict *verdict = &vicinity->verdicts[item];
    size_t j = 0;
    if (closest->count > 0) {
        verdict->nearest = (size_t)closest->items[0];
        verdict->nearest_distance = -closest->scores[0];
        return;
    }
    while (j + 1 < training->count && gospa_is_repeat(vicinity, item, j))
        j++;
    verdict->nearest = j;
    verdict->nearest_distance = gospa_scout_distance(scout, &vicinity->molecules->shapes[item],
                                                     &training->shapes[j], FLT_MAX);
}

/* Row k of the terms on counts among a scout's profiles. */
GOSPA_PRIVATE void gospa_local_counts(const gospa_vicinity *vicinity, const gospa_scout *scout,
                                      size_t k, double *row) {
    float values[GOSPA_FAMILIES][GOSPA_NEIGHBOURS + 1];
    const float *rows[GOSPA_CHANNELS] = {NULL};
    for (int family = 0; family < GOSPA_FAMILIES; family++) {
        gospa_index_compare(&scout->index, &scout->profiles[k], family, k + 1, row, values[family]);
        rows[family] = values[family];
    }
    gospa_mix(&vicinity->mixture, vicinity->parameters, rows, k + 1, row, NULL, 0);
}

/* Row k of the paper's kernel among the closest, in the order of their link, and the molecule. */
GOSPA_PRIVATE void gospa_local_distances(const gospa_vicinity *vicinity, gospa_scout *scout,
                                         const gospa_ranking *closest, const gospa_item_link *link,
                                         size_t k, double *row) {
    const gospa_shape *shapes = vicinity->model->training.shapes;
    float distances[GOSPA_NEIGHBOURS + 1] = {0};
    const float *rows[GOSPA_CHANNELS] = {NULL};
    for (size_t j = 0; j < k; j++) {
        size_t place = 0;
        while (closest->items[place] != link->items[j])
            place++;
        distances[j] = k == link->count ? -closest->scores[place]
                                        : gospa_scout_distance(scout, &shapes[link->items[k]],
                                                               &shapes[link->items[j]], FLT_MAX);
    }
    rows[GOSPA_DISTANCE_CHANNEL] = distances;
    gospa_mix(&vicinity->mixture, vicinity->parameters, rows, k + 1, row, NULL, 0);
}

/* A gospa_neighbour_finder. */
GOSPA_PRIVATE void gospa_survey_vicinity(void *data, size_t item, int alone, int worker,
                                         gospa_item_link *link, gospa_matrix kernel) {
    const gospa_vicinity *vicinity = (const gospa_vicinity *)data;
    gospa_scout *scout = &vicinity->scouts[worker];
    gospa_ranking similar = gospa_gather_neighbours(vicinity, item, alone, scout, link);
    gospa_ranking closest = gospa_find_closest(vicinity, item, scout, &similar);
    int by_distance = vicinity->model->options.kernel == GOSPA_KERNEL_GOSPA;
    gospa_name_nearest(vicinity, item, scout, &closest);
    if (by_distance)
        gospa_adopt_neighbours(&closest, link);
    for (size_t k = 0; k <= link->count; k++) {
        if (by_distance)
            gospa_local_distances(vicinity, scout, &closest, link, k, gospa_row(kernel, k));
        else
            gospa_local_counts(vicinity, scout, k, gospa_row(kernel, k));
    }
}

/* Sets the verdicts' stretch, once the model has those of its training molecules. As in a full
   model, a classifier and the paper's kernel have none. */
GOSPA_PRIVATE void gospa_stretch_by_vicinity(const gospa_vicinity *vicinity,
                                             const gospa_item_link *links) {
    const gospa_model *model = vicinity->model;
    if (model->class_count || model->options.kernel == GOSPA_KERNEL_GOSPA)
        return;
    for (size_t i = 0; i < vicinity->molecules->count; i++) {
        gospa_locality locality = {0, 0};
        for (size_t k = 0; k < links[i].count; k++)
            gospa_add_analogue(&locality, vicinity->similarities[i * GOSPA_NEIGHBOURS + k],
                               gospa_surprise(model, (size_t)links[i].items[k]));
        vicinity->verdicts[i].stretch = gospa_local_stretch(locality);
    }
}

#endif /* GOSPA_MODEL_VICINITY_H */

/* ---- What a model on landmarks holds, and what its fit and its predictions share ----

The GOSPA term goes through the landmarks, whose distances are dear. The terms on counts are cheap,
so they go through more molecules, the anchors, and what those miss is kept exactly among each
molecule's neighbours. What the landmarks miss is kept likewise under the paper's kernel; in the
hybrid it counts as each molecule's own variance. */
#ifndef GOSPA_MODEL_LANDMARKS_H
#define GOSPA_MODEL_LANDMARKS_H

#define GOSPA_LEAST_ANCHORS 1024 /* stored models depend on it */

/* Some of the training molecules, and the factor of one part of the kernel among them. */
typedef struct gospa_span {
    gospa_set set; /* empty if the kernel has no such part */
    gospa_matrix factor;
} gospa_span;

typedef struct gospa_landmarks {
    int *chosen;         /* training molecules: the landmarks first, then the other anchors */
    size_t chosen_count; /* of both */
    gospa_span landmarks, anchors;
    float *distances; /* from each training molecule to the landmarks */
    gospa_index anchor_index, environments;
    int *by_key; /* the training molecules in order of their keys */
    gospa_sparse_gp sparse;
} gospa_landmarks;

/* A shallow copy of a model, whose kernel is the part that is kept among neighbours: the terms on
   counts, or the paper's kernel. */
GOSPA_PRIVATE gospa_model gospa_local_part(const gospa_model *model) {
    gospa_model part = *model;
    if (model->options.kernel == GOSPA_KERNEL_HYBRID) {
        memcpy(part.parameters, model->parameters + 2, sizeof part.parameters - 2 * sizeof(double));
        part.options.kernel = GOSPA_KERNEL_COUNTS;
    }
    return part;
}

GOSPA_PRIVATE size_t gospa_landmark_count(const gospa_model *model) {
    return model->options.kernel == GOSPA_KERNEL_COUNTS ? 0 : (size_t)model->options.landmarks;
}

GOSPA_PRIVATE size_t gospa_anchor_count(const gospa_model *model) {
    size_t wanted = (size_t)GOSPA_MAX(model->options.landmarks, GOSPA_LEAST_ANCHORS);
    return model->options.kernel == GOSPA_KERNEL_GOSPA ? 0
                                                       : GOSPA_MIN(model->training.count, wanted);
}

/* Gives the model its state, with room for the chosen molecules and their distances. */
GOSPA_PRIVATE gospa_landmarks *gospa_landmarks_new(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = GOSPA_NEW(call, &model->arena, gospa_landmarks, 1);
    size_t count = model->training.count;
    if (!state)
        return NULL;
    model->state = state;
    state->landmarks.set.count = gospa_landmark_count(model);
    state->anchors.set.count = gospa_anchor_count(model);
    state->chosen_count = GOSPA_MAX(state->landmarks.set.count, state->anchors.set.count);
    state->chosen = GOSPA_NEW(call, &model->arena, int, state->chosen_count);
    state->by_key = GOSPA_NEW(call, &model->arena, int, count + count / 2);
    state->distances =
        GOSPA_NEW(call, &model->arena, float, gospa_product(count, state->landmarks.set.count));
    if (!state->distances ||
        !gospa_index_environments(call, &model->arena, &model->training, &state->environments))
        return NULL;
    gospa_sort_indices(state->by_key, count, state->by_key + count, gospa_by_key,
                       model->training.keys);
    return state;
}

/* Once the molecules are chosen. */
GOSPA_PRIVATE int gospa_equip_span(gospa_call *call, gospa_model *model, const int *chosen,
                                   gospa_span *span) {
    size_t count = span->set.count;
    span->factor = gospa_new_matrix(call, &model->arena, count, count);
    return gospa_subset(call, &model->arena, &model->training, chosen, count, &span->set);
}

GOSPA_PRIVATE int gospa_equip_landmarks(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    return gospa_equip_span(call, model, state->chosen, &state->landmarks) &&
           gospa_equip_span(call, model, state->chosen, &state->anchors) &&
           gospa_index_new(call, &model->arena, state->anchors.set.profiles,
                           state->anchors.set.count, &state->anchor_index);
}

/* Prepares the search for a set's neighbours. `part` is the model's gospa_local_part. */
GOSPA_PRIVATE int gospa_begin_vicinity(gospa_call *call, const gospa_model *model,
                                       const gospa_model *part, const gospa_set *molecules,
                                       gospa_verdict *verdicts, gospa_vicinity *vicinity) {
    vicinity->model = model;
    vicinity->molecules = molecules;
    vicinity->mixture = gospa_mixture_for(call, &part->options);
    vicinity->parameters = part->parameters;
    vicinity->verdicts = verdicts;
    return gospa_equip_scouts(call, &((const gospa_landmarks *)model->state)->environments,
                              vicinity);
}

/* A full search would cost more than the prediction. So `nearest` is the neighbour that a verdict
   names, unless a landmark is nearer. */
GOSPA_PRIVATE void gospa_prefer_nearer_landmarks(const gospa_vicinity *vicinity,
                                                 const float *distances) {
    const gospa_landmarks *state = (const gospa_landmarks *)vicinity->model->state;
    size_t width = state->landmarks.set.count;
    for (size_t i = 0; i < vicinity->molecules->count; i++) {
        gospa_verdict *verdict = &vicinity->verdicts[i];
        for (size_t k = 0; k < width; k++) {
            size_t j = (size_t)state->chosen[k];
            if (distances[i * width + k] < verdict->nearest_distance &&
                !gospa_is_repeat(vicinity, i, j)) {
                verdict->nearest = j;
                verdict->nearest_distance = distances[i * width + k];
            }
        }
    }
}

/* A verdict from an item's latents, which lie `stride` apart. `probabilities` is room for those. */
GOSPA_PRIVATE void gospa_judge_latents(const gospa_sparse_gp *sparse, const gospa_normal *latents,
                                       size_t stride, double *probabilities,
                                       gospa_verdict *verdict) {
    if (sparse->class_count) {
        gospa_class_probabilities(sparse->class_count, sparse->sharpness, latents, stride,
                                  probabilities);
        gospa_judge_classes(probabilities, sparse->class_count, verdict);
    } else {
        verdict->mean = sparse->offset + sparse->scale * latents->mean;
        verdict->sd = sparse->scale * sqrt(latents->variance);
    }
}

#endif /* GOSPA_MODEL_LANDMARKS_H */

/* ---- A molecule's features: the GOSPA term's by the landmarks, the others' by the anchors ---- */
#ifndef GOSPA_MODEL_LANDMARK_FEATURES_H
#define GOSPA_MODEL_LANDMARK_FEATURES_H

/* The GOSPA term at `count` distances. */
GOSPA_PRIVATE void gospa_distance_term(const gospa_call *call, const gospa_model *model,
                                       const float *distances, size_t count, double *values) {
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    const float *rows[GOSPA_CHANNELS] = {NULL};
    mixture.term_count = 1;
    rows[GOSPA_DISTANCE_CHANNEL] = distances;
    gospa_mix(&mixture, model->parameters, rows, count, values, NULL, 0);
}

/* Factorises the GOSPA term among the landmarks, at the model's parameters. */
GOSPA_PRIVATE int gospa_factor_distance_term(const gospa_algebra *algebra,
                                             const gospa_model *model) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    gospa_call *call = algebra->call;
    size_t count = state->landmarks.set.count;
    gospa_matrix kernel = gospa_new_matrix(call, &call->scratch, count, count);
    for (size_t k = 0; kernel.at && k < count; k++)
        gospa_distance_term(call, model, state->distances + (size_t)state->chosen[k] * count, k + 1,
                            gospa_row(kernel, k));
    return kernel.at && gospa_factor_landmarks(algebra, kernel, state->landmarks.factor);
}

GOSPA_PRIVATE int gospa_factor_count_terms(const gospa_algebra *algebra, const gospa_model *model) {
    const gospa_span *anchors = &((const gospa_landmarks *)model->state)->anchors;
    gospa_call *call = algebra->call;
    gospa_model part = gospa_local_part(model);
    size_t count = anchors->set.count;
    double *kernel = GOSPA_SCRATCH(call, double, gospa_product(count, count));
    return kernel && gospa_compute_square(call, &part, &anchors->set, kernel) &&
           gospa_factor_landmarks(algebra, gospa_matrix_at(kernel, count, count), anchors->factor);
}

/* Sets the features of the GOSPA term for `count` items from `first` on and, unless the term is
   local, the variance that those miss. `distances` are theirs to the landmarks, and `room` has
   space for as many doubles. */
GOSPA_PRIVATE int gospa_describe_by_distances(const gospa_algebra *algebra,
                                              const gospa_model *model, const float *distances,
                                              size_t first, size_t count, double *room,
                                              const gospa_items *items) {
    const gospa_span *landmarks = &((const gospa_landmarks *)model->state)->landmarks;
    gospa_matrix rows = gospa_matrix_at(room, count, landmarks->set.count);
    if (rows.columns == 0)
        return 1;
    gospa_distance_term(algebra->call, model, distances, count * rows.columns, room);
    if (!gospa_project(algebra, landmarks->factor, rows, gospa_features_of(items, first),
                       items->rank))
        return 0;
    for (size_t i = 0; items->first_local > 0 && i < count; i++) {
        double held =
            gospa_dot(algebra->vectors, gospa_row(rows, i), gospa_row(rows, i), rows.columns);
        items->own[first + i] = gospa_sound_variance(exp(model->parameters[0]) - held, 0);
    }
    return 1;
}

/* The features of a set of molecules, given their distances to the landmarks. Each molecule counts
   as `steps` of the stage. */
GOSPA_PRIVATE int gospa_describe_set(const gospa_algebra *algebra, gospa_arena *arena,
                                     const gospa_model *model, const gospa_set *set,
                                     const float *distances, long steps, gospa_items *items) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    gospa_call *call = algebra->call;
    gospa_model part = gospa_local_part(model);
    size_t landmarks = state->landmarks.set.count, anchors = state->anchors.set.count;
    size_t block = GOSPA_MIN(set->count, GOSPA_SPARSE_BLOCK);
    gospa_cross cross;
    memset(&cross, 0, sizeof cross);
    cross.columns = &state->anchors.set;
    cross.index = &state->anchor_index;
    cross.kernel = GOSPA_SCRATCH(call, double, gospa_product(block, state->chosen_count));
    if (!gospa_new_items(call, arena, set->count, landmarks + anchors, anchors > 0 ? landmarks : 0,
                         items))
        return 0;
    for (size_t first = 0; first < set->count && !gospa_failed(call); first += block) {
        gospa_set some = gospa_set_slice(set, first, GOSPA_MIN(block, set->count - first));
        if (gospa_describe_by_distances(algebra, model, distances + first * landmarks, first,
                                        some.count, cross.kernel, items) &&
            anchors > 0 && gospa_compute_cross(call, &part, NULL, &some, &cross))
            gospa_project(algebra, state->anchors.factor,
                          gospa_matrix_at(cross.kernel, some.count, anchors),
                          gospa_features_of(items, first) + landmarks, items->rank);
        gospa_advance(call, steps * (long)some.count);
    }
    return !gospa_failed(call);
}

/* All of the state that follows from the parameters and the distances: a file need not hold it. */
GOSPA_PRIVATE int gospa_describe_training(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    gospa_block *mark = call->scratch.newest;
    gospa_algebra algebra;
    if (!gospa_begin_algebra(call, &algebra) || !gospa_factor_distance_term(&algebra, model) ||
        !gospa_factor_count_terms(&algebra, model) ||
        !gospa_stage(call, "describing molecules", model->training.count) ||
        !gospa_describe_set(&algebra, &model->arena, model, &model->training, state->distances, 1,
                            &state->sparse.training))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return gospa_begin_sparse_gp(call, &model->arena, model->targets, model->class_count,
                                 exp(model->parameters[gospa_parameter_count(&mixture) - 1]),
                                 &state->sparse);
}

#endif /* GOSPA_MODEL_LANDMARK_FEATURES_H */

/* ---- Which training molecules are the landmarks and anchors, and which are tuned on ---- */
#ifndef GOSPA_MODEL_LANDMARK_SAMPLES_H
#define GOSPA_MODEL_LANDMARK_SAMPLES_H

#define GOSPA_CLUSTER 4 /* a drawn molecule and its most similar, in the sample for tuning */

/* The training molecules in a random order, and which of them have been taken. */
typedef struct gospa_lottery {
    const gospa_set *training;
    gospa_seeker seeker;
    int *order;
    char *is_taken;
} gospa_lottery;

GOSPA_PRIVATE int gospa_lottery_new(gospa_call *call, const gospa_model *model, uint64_t seed,
                                    gospa_lottery *lottery) {
    size_t count = model->training.count;
    lottery->training = &model->training;
    lottery->order = GOSPA_SCRATCH(call, int, count);
    lottery->is_taken = GOSPA_SCRATCH(call, char, count);
    if (!gospa_seeker_new(call, &((const gospa_landmarks *)model->state)->environments, count,
                          &lottery->seeker))
        return 0;
    for (size_t i = 0; i < count; i++) {
        size_t j = gospa_random_below(&seed, i + 1);
        lottery->order[i] = lottery->order[j];
        lottery->order[j] = (int)i;
    }
    return 1;
}

/* Marks at most `most` of the molecules most similar to molecule i. Returns how many were new. */
GOSPA_PRIVATE size_t gospa_mark_similar(const gospa_lottery *lottery, size_t i, size_t most,
                                        char *marks) {
    size_t added = 0;
    gospa_ranking similar;
    if (most == 0)
        return 0;
    similar = gospa_find_similar(&lottery->seeker, &lottery->training->profiles[i], i, NULL,
                                 GOSPA_MIN(most, GOSPA_NEIGHBOURS));
    for (size_t k = 0; k < similar.count; k++) {
        added += !marks[similar.items[k]];
        marks[similar.items[k]] = 1;
    }
    return added;
}

/* The chosen molecules follow the density of the set, but more evenly than a plain draw: each one
   crowds out its closest analogues, which wait for a second round. Repeats of a molecule wait for a
   third. An update keeps the landmarks that it has distances to. */
GOSPA_PRIVATE int gospa_choose_landmarks(gospa_call *call, gospa_model *model,
                                         const gospa_landmarks *previous) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    size_t count = model->training.count, taken = previous ? previous->landmarks.set.count : 0;
    size_t *first = GOSPA_SCRATCH(call, size_t, count);
    char *is_crowded = GOSPA_SCRATCH(call, char, count);
    gospa_lottery lottery;
    if (!gospa_lottery_new(call, model, model->options.seed, &lottery) ||
        !gospa_first_of_each_key(call, model->training.keys, count, first))
        return 0;
    for (size_t k = 0; k < taken; k++)
        lottery.is_taken[state->chosen[k] = previous->chosen[k]] = 1;
    for (int round = 0; round < 3; round++) {
        for (size_t k = 0; k < count && taken < state->chosen_count; k++) {
            size_t i = (size_t)lottery.order[k], width = state->landmarks.set.count;
            size_t share = count / (taken < width ? width : state->chosen_count);
            if (lottery.is_taken[i] || round < (first[i] != i ? 2 : is_crowded[i]))
                continue;
            gospa_mark_similar(&lottery, i, share / 2, is_crowded);
            lottery.is_taken[i] = 1;
            state->chosen[taken++] = (int)i;
            if (taken % 16 == 0 && !gospa_advance(call, 0))
                return 0;
        }
    }
    return gospa_equip_landmarks(call, model);
}

/* `wanted` training molecules, rising, in clusters. A plain sample of a large set holds few close
   pairs, and those alone tell the noise from the kernel's finest detail. */
GOSPA_PRIVATE int gospa_draw_clusters(gospa_call *call, const gospa_model *model, size_t wanted,
                                      int *indices) {
    size_t count = model->training.count, left = wanted;
    gospa_lottery lottery;
    if (!gospa_lottery_new(call, model, ~model->options.seed, &lottery))
        return 0;
    for (size_t k = 0; left > 0; k++) {
        size_t i = (size_t)lottery.order[k];
        if (lottery.is_taken[i])
            continue;
        lottery.is_taken[i] = 1;
        left -= 1 + gospa_mark_similar(&lottery, i, GOSPA_MIN(left, GOSPA_CLUSTER) - 1,
                                       lottery.is_taken);
        if (k % 16 == 15 && !gospa_advance(call, 0))
            return 0;
    }
    for (size_t i = 0; i < count; i++)
        if (lottery.is_taken[i])
            *indices++ = (int)i;
    return 1;
}

#endif /* GOSPA_MODEL_LANDMARK_SAMPLES_H */

/* ---- The hyperparameters of a model on landmarks ----

Epsilon and the length come from a full model of the landmarks, whose distances are needed anyway.
The weights, the other lengths and the noise then come from a larger sample, on which the GOSPA term
is what the landmarks make of it. */
#ifndef GOSPA_MODEL_LANDMARK_TUNING_H
#define GOSPA_MODEL_LANDMARK_TUNING_H

#define GOSPA_TUNING_SAMPLE 2000 /* molecules */

GOSPA_PRIVATE double *gospa_targets_at(gospa_call *call, const gospa_model *model,
                                       const int *indices, size_t count) {
    double *targets = GOSPA_SCRATCH(call, double, count);
    for (size_t k = 0; targets && k < count; k++)
        targets[k] = model->targets[indices[k]];
    return targets;
}

/* Does the tuning on the landmarks alone, and fills their own rows of distances. */
GOSPA_PRIVATE int gospa_study_landmarks(gospa_call *call, gospa_model *model, gospa_tuning tuning,
                                        const gospa_memo *memo) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    gospa_block *mark = call->scratch.newest;
    size_t count = state->landmarks.set.count;
    const double *targets = gospa_targets_at(call, model, state->chosen, count);
    float *triangle = GOSPA_SCRATCH(call, float, gospa_triangle(count));
    gospa_study study;
    if (!triangle || !gospa_study_new(call, model, &state->anchor_index, targets, count, &study) ||
        !gospa_tune_model(call, model, tuning, memo, &state->landmarks.set, &study, triangle, 0))
        return 0;
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < count; j++)
            state->distances[(size_t)state->chosen[k] * count + j] =
                triangle[gospa_triangle(GOSPA_MAX(j, k)) + GOSPA_MIN(j, k)];
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

/* The kernel on the tuning sample. Its parameters are the model's. */
typedef struct gospa_sample_kernel {
    const gospa_gram *counts; /* null for the GOSPA term alone */
    gospa_matrix term;        /* the GOSPA term, at a log weight of `at_weight`; null for none */
    double at_weight;
} gospa_sample_kernel;

/* A gospa_covariance_row. The length is fixed, and gets no slope. */
GOSPA_PRIVATE void gospa_sample_row(const void *data, const double *parameters, size_t row,
                                    double *values, double *slopes, size_t stride) {
    const gospa_sample_kernel *kernel = (const gospa_sample_kernel *)data;
    const double *term = gospa_row(kernel->term, row);
    double weight = exp(parameters[0] - kernel->at_weight);
    if (kernel->counts)
        gospa_gram_row(kernel->counts, parameters + 2, row, values,
                       slopes ? slopes + 2 * stride : NULL, stride);
    else
        memset(values, 0, (row + 1) * sizeof *values);
    for (size_t j = 0; j <= row; j++)
        values[j] += weight * term[j];
    for (size_t j = 0; slopes && j <= row; j++) {
        slopes[j] = weight * term[j];
        slopes[stride + j] = 0;
    }
}

/* The GOSPA term among these molecules as the landmarks give it, in scratch memory. */
GOSPA_PRIVATE int gospa_sample_term(gospa_call *call, const gospa_model *model, const int *indices,
                                    size_t count, gospa_matrix *term) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    size_t width = state->landmarks.set.count;
    float *distances = GOSPA_SCRATCH(call, float, gospa_product(count, width));
    double *room = GOSPA_SCRATCH(call, double, gospa_product(count, width));
    gospa_matrix features = gospa_matrix_at(room, count, width);
    gospa_algebra algebra;
    gospa_items items;
    *term = gospa_new_matrix(call, &call->scratch, count, count);
    if (!gospa_new_items(call, &call->scratch, count, width, width, &items) ||
        !gospa_begin_algebra(call, &algebra) || !gospa_factor_distance_term(&algebra, model))
        return 0;
    for (size_t k = 0; k < count; k++)
        memcpy(distances + k * width, state->distances + (size_t)indices[k] * width,
               width * sizeof *distances);
    if (!gospa_describe_by_distances(&algebra, model, distances, 0, count, room, &items))
        return 0;
    for (size_t k = 0; k < count; k++)
        gospa_row(*term, k)[k] = items.own[k];
    return gospa_multiply(&algebra, *term, 1, features, features, GOSPA_PRODUCT_LOWER);
}

/* Turns a study of the terms on counts, which has its priors, into one of the model's kernel. */
GOSPA_PRIVATE void gospa_add_distance_term(const gospa_model *model, gospa_sample_kernel *kernel,
                                           gospa_study *study) {
    gospa_parameter *parameters = study->parameters;
    size_t kept = kernel->counts ? (size_t)study->problem.parameter_count : 1;
    memmove(parameters + 2, parameters, kept * sizeof *parameters);
    parameters[0] = gospa_free_parameter(model->parameters[0], GOSPA_WEIGHT_SPREAD);
    parameters[1] = gospa_free_parameter(model->parameters[1], 0);
    parameters[1].least = parameters[1].most = model->parameters[1];
    kernel->at_weight = model->parameters[0];
    study->problem.parameter_count = (int)kept + 2;
    study->problem.covariance = gospa_sample_row;
    study->problem.data = kernel;
}

GOSPA_PRIVATE int gospa_tune_on_sample(gospa_call *call, gospa_model *model, gospa_tuning tuning) {
    gospa_block *mark = call->scratch.newest;
    gospa_kernel kind = model->options.kernel;
    gospa_model part = gospa_local_part(model);
    size_t count = GOSPA_MIN(model->training.count, GOSPA_TUNING_SAMPLE);
    int *indices = GOSPA_SCRATCH(call, int, count);
    gospa_sample_kernel kernel = {NULL, {NULL, 0, 0, 0}, 0};
    gospa_set sample;
    gospa_index index;
    gospa_study study;
    double score;
    if (!indices || !gospa_draw_clusters(call, model, count, indices) ||
        !gospa_subset(call, &call->scratch, &model->training, indices, count, &sample) ||
        !gospa_index_new(call, &call->scratch, sample.profiles, count, &index) ||
        !gospa_study_new(call, kind == GOSPA_KERNEL_GOSPA ? model : &part, &index,
                         gospa_targets_at(call, model, indices, count), count, &study) ||
        (kind != GOSPA_KERNEL_COUNTS &&
         !gospa_sample_term(call, model, indices, count, &kernel.term)))
        return 0;
    study.parameters[0] = gospa_likelihood_parameter(model->class_count);
    if (kind != GOSPA_KERNEL_GOSPA) {
        gospa_set_priors(&part, &study);
        kernel.counts = &study.gram;
    }
    if (kind != GOSPA_KERNEL_COUNTS)
        gospa_add_distance_term(model, &kernel, &study);
    if (tuning == GOSPA_TUNE_WARM)
        gospa_start_from(&study, model->parameters);
    if (gospa_failed(call) || !gospa_tune(call, &study.problem, &score))
        return 0;
    for (int p = 0; p < study.problem.parameter_count; p++)
        model->parameters[p] = study.parameters[p].value;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

#endif /* GOSPA_MODEL_LANDMARK_TUNING_H */

/* ---- Fitting a model on landmarks ---- */
#ifndef GOSPA_MODEL_LANDMARK_FIT_H
#define GOSPA_MODEL_LANDMARK_FIT_H

/* The distances to the landmarks from the molecules after the first `known`, but for their own. */
GOSPA_PRIVATE int gospa_measure_others(gospa_call *call, gospa_model *model, const gospa_memo *memo,
                                       size_t known) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    size_t width = state->landmarks.set.count, count = 0;
    char *is_landmark = GOSPA_SCRATCH(call, char, model->training.count);
    int *others = GOSPA_SCRATCH(call, int, model->training.count);
    float *distances = GOSPA_SCRATCH(call, float, GOSPA_QUERIES_A_BLOCK *width);
    if (!distances)
        return 0;
    for (size_t k = 0; k < width; k++)
        is_landmark[state->chosen[k]] = 1;
    for (size_t i = known; i < model->training.count; i++)
        if (!is_landmark[i])
            others[count++] = (int)i;
    gospa_stage(call, "computing distances", gospa_product(count, width));
    for (size_t first = 0; first < count; first += GOSPA_QUERIES_A_BLOCK) {
        gospa_block *mark = call->scratch.newest;
        gospa_set rows;
        if (!gospa_subset(call, &call->scratch, &model->training, others + first,
                          GOSPA_MIN(count - first, GOSPA_QUERIES_A_BLOCK), &rows) ||
            !gospa_measure(call, &model->options.metric, memo, &rows, &state->landmarks.set,
                           distances))
            return 0;
        for (size_t k = 0; k < rows.count; k++)
            memcpy(state->distances + (size_t)others[first + k] * width, distances + k * width,
                   width * sizeof *distances);
        gospa_rewind(call, &call->scratch, mark);
    }
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_solve_on_landmarks(gospa_call *call, gospa_model *model) {
    gospa_landmarks *state = (gospa_landmarks *)model->state;
    gospa_sparse_gp *sparse = &state->sparse;
    gospa_model part = gospa_local_part(model);
    const gospa_set *training = &model->training;
    size_t count = training->count;
    gospa_normal *left_out = GOSPA_SCRATCH(call, gospa_normal, count * sparse->weights.rows);
    gospa_item_link *links = GOSPA_SCRATCH(call, gospa_item_link, count);
    gospa_vicinity vicinity;
    if (!gospa_begin_vicinity(call, model, &part, training, model->verdicts, &vicinity) ||
        !gospa_sparse_gp_fit(call, sparse, model->targets, model->first_identical,
                             gospa_survey_vicinity, &vicinity, links, left_out))
        return 0;
    model->log_likelihood = sparse->log_likelihood;
    if (!model->class_count) {
        model->offset = sparse->offset;
        model->noise = sparse->scale * sqrt(sparse->noise);
    }
    for (size_t i = 0; i < count; i++) {
        double probabilities[GOSPA_MAX_CLASSES] = {0};
        gospa_judge_latents(sparse, left_out + i, count, probabilities, &model->verdicts[i]);
        if (model->class_count)
            model->verdicts[i].own_probability = probabilities[(int)model->targets[i]];
    }
    gospa_stretch_by_vicinity(&vicinity, links);
    gospa_prefer_nearer_landmarks(&vicinity, state->distances);
    return 1;
}

GOSPA_PRIVATE int gospa_landmarks_fit(gospa_call *call, gospa_model *model,
                                      const gospa_model *previous, gospa_tuning tuning,
                                      const gospa_memo *memo) {
    const gospa_landmarks *old = previous ? (const gospa_landmarks *)previous->state : NULL;
    gospa_landmarks *state = gospa_landmarks_new(call, model);
    size_t known = previous ? previous->training.count : 0;
    if (!state || !gospa_choose_landmarks(call, model, old))
        return 0;
    if (old)
        memcpy(state->distances, old->distances,
               known * old->landmarks.set.count * sizeof *old->distances);
    if (state->landmarks.set.count > 0 &&
        !((old || gospa_study_landmarks(call, model, tuning, memo)) &&
          gospa_measure_others(call, model, memo, known)))
        return 0;
    return (tuning == GOSPA_TUNE_NONE || gospa_tune_on_sample(call, model, tuning)) &&
           gospa_describe_training(call, model) && gospa_solve_on_landmarks(call, model);
}

#endif /* GOSPA_MODEL_LANDMARK_FIT_H */

/* ---- Predicting from a model on landmarks ---- */
#ifndef GOSPA_MODEL_LANDMARK_PREDICT_H
#define GOSPA_MODEL_LANDMARK_PREDICT_H

typedef struct gospa_inquiry {
    gospa_algebra algebra;
    const gospa_model *model;
    const gospa_landmarks *state;
    gospa_model part; /* its gospa_local_part */
    const gospa_set *queries;
    gospa_items items;
    gospa_vicinity vicinity;
    gospa_item_link *links;
} gospa_inquiry;

/* A query's mean is features . w + b . remainders_S, and w is the sum of dual * features. */
GOSPA_PRIVATE void gospa_credit_molecules(const gospa_inquiry *inquiry, size_t i, double *room,
                                          double *shares) {
    const gospa_sparse_gp *sparse = &inquiry->state->sparse;
    const gospa_item_link *link = &inquiry->links[i];
    size_t rank = sparse->training.rank;
    memset(room, 0, rank * sizeof *room);
    gospa_add_floats(sparse->scale, gospa_features_of(&inquiry->items, i), room, rank);
    for (size_t j = 0; j < sparse->training.count; j++)
        shares[j] = sparse->duals.at[j] *
                    gospa_dot_floats(gospa_features_of(&sparse->training, j), room, rank);
    for (size_t k = 0; k < link->count; k++)
        shares[link->items[k]] +=
            sparse->scale * link->weights[k] * sparse->remainders.at[link->items[k]];
}

/* Each term on counts between query i and the index's molecules, dotted with their weights. */
GOSPA_PRIVATE int gospa_credit_columns(const gospa_inquiry *inquiry, size_t i,
                                       const gospa_set *columns, const gospa_index *index,
                                       const double *weights, double *shares) {
    gospa_call *call = inquiry->algebra.call;
    gospa_set query = gospa_set_slice(inquiry->queries, i, 1);
    double by_term[GOSPA_MOST_TERMS] = {0};
    gospa_cross cross;
    memset(&cross, 0, sizeof cross);
    cross.columns = columns;
    cross.index = index;
    cross.weights = weights;
    cross.by_term = by_term;
    cross.kernel = GOSPA_SCRATCH(call, double, columns->count);
    if (!cross.kernel || !gospa_compute_cross(call, &inquiry->part, NULL, &query, &cross))
        return 0;
    for (int t = 0; t < inquiry->vicinity.mixture.term_count; t++)
        shares[t] += inquiry->state->sparse.scale * by_term[t];
    return 1;
}

/* With beta = (the remainders' covariance)^-1 remainders_S, the terms on counts give the mean
   k_S . beta + k_anchors . L'^-1 (w - beta . features_S), which is linear in each of them. */
GOSPA_PRIVATE int gospa_credit_count_terms(gospa_inquiry *inquiry, const gospa_linker *linker,
                                           size_t i, double *room, double *shares) {
    const gospa_landmarks *state = inquiry->state;
    const gospa_items *training = &state->sparse.training;
    gospa_call *call = inquiry->algebra.call;
    gospa_block *mark = call->scratch.newest;
    size_t first = training->first_local, count = training->rank - first;
    double beta[GOSPA_NEIGHBOURS];
    gospa_item_link link;
    gospa_matrix factor = gospa_factor_remainders(linker, i, 0, 0, &link);
    gospa_set neighbours;
    for (size_t k = 0; k < link.count; k++)
        beta[k] = state->sparse.remainders.at[link.items[k]];
    gospa_solve_vector(linker->vectors, gospa_submatrix(factor, 0, 0, link.count, link.count),
                       beta);
    memcpy(room, state->sparse.weights.at + first, count * sizeof *room);
    for (size_t k = 0; k < link.count; k++)
        gospa_add_floats(-beta[k], gospa_features_of(training, (size_t)link.items[k]) + first, room,
                         count);
    gospa_solve_backward(linker->vectors, state->anchors.factor, room);
    if (!gospa_subset(call, &call->scratch, &inquiry->model->training, link.items, link.count,
                      &neighbours) ||
        !gospa_credit_columns(inquiry, i, &neighbours, &inquiry->vicinity.scouts->index, beta,
                              shares) ||
        !gospa_credit_columns(inquiry, i, &state->anchors.set, &state->anchor_index, room, shares))
        return 0;
    gospa_rewind(call, &call->scratch, mark);
    return 1;
}

GOSPA_PRIVATE void gospa_credit_terms(gospa_inquiry *inquiry, const gospa_linker *linker, size_t i,
                                      double *room, double *shares) {
    const gospa_sparse_gp *sparse = &inquiry->state->sparse;
    size_t landmarks = inquiry->state->landmarks.set.count;
    memset(shares, 0, (size_t)inquiry->model->term_count * sizeof *shares);
    shares[0] = sparse->scale * gospa_dot_floats(gospa_features_of(&inquiry->items, i),
                                                 sparse->weights.at, landmarks);
    if (inquiry->model->options.kernel == GOSPA_KERNEL_GOSPA)
        shares[0] += sparse->scale * gospa_linked_value(&inquiry->links[i], sparse->remainders.at);
    else
        gospa_credit_count_terms(inquiry, linker, i, room, shares + (landmarks > 0));
}

GOSPA_PRIVATE int gospa_give_credit(gospa_inquiry *inquiry, const gospa_linker *linker,
                                    const gospa_predict_options *arrays) {
    const gospa_items *training = &inquiry->state->sparse.training;
    gospa_call *call = inquiry->algebra.call;
    size_t terms = (size_t)inquiry->model->term_count;
    double *room = GOSPA_SCRATCH(call, double, training->rank);
    for (size_t i = 0; room && i < inquiry->items.count && gospa_advance(call, 0); i++) {
        if (arrays->by_molecule)
            gospa_credit_molecules(inquiry, i, room, arrays->by_molecule + i * training->count);
        if (arrays->by_term)
            gospa_credit_terms(inquiry, linker, i, room, arrays->by_term + i * terms);
    }
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_give_covariance(const gospa_inquiry *inquiry, gospa_matrix whitened,
                                        double *covariance) {
    size_t count = inquiry->items.count;
    return gospa_compute_square(inquiry->algebra.call, &inquiry->part, inquiry->queries,
                                covariance) &&
           gospa_sparse_gp_joint(&inquiry->algebra, &inquiry->state->sparse, &inquiry->items,
                                 inquiry->links, whitened,
                                 gospa_matrix_at(covariance, count, count));
}

/* If training molecules have this key, the first of them is the nearest, as in a full model. */
GOSPA_PRIVATE void gospa_prefer_identical(const gospa_inquiry *inquiry, uint64_t key,
                                          gospa_verdict *verdict) {
    const gospa_set *training = &inquiry->model->training;
    const int *by_key = inquiry->state->by_key;
    size_t low = 0, high = training->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (training->keys[by_key[middle]] < key)
            low = middle + 1;
        else
            high = middle;
    }
    if (training->keys[by_key[low]] == key) {
        verdict->nearest = (size_t)by_key[low];
        verdict->nearest_distance = 0;
    }
}

/* Describes the queries, links them to their neighbours and names the nearest of each. */
GOSPA_PRIVATE int gospa_place_queries(gospa_inquiry *inquiry, const gospa_memo *memo,
                                      gospa_verdict *verdicts, gospa_linker *linker) {
    gospa_call *call = inquiry->algebra.call;
    const gospa_model *model = inquiry->model;
    const gospa_landmarks *state = inquiry->state;
    const gospa_set *queries = inquiry->queries, *landmarks = &state->landmarks.set;
    float *distances = GOSPA_SCRATCH(call, float, gospa_product(queries->count, landmarks->count));
    long steps = landmarks->count ? 0 : model->options.landmarks; /* in place of the pairs */
    *linker = gospa_linker_for(call, &state->sparse.training, &inquiry->items, state->sparse.noise,
                               gospa_survey_vicinity, &inquiry->vicinity);
    inquiry->links = linker->links = GOSPA_SCRATCH(call, gospa_item_link, queries->count);
    if (!inquiry->links ||
        (landmarks->count > 0 &&
         !gospa_measure(call, &model->options.metric, memo, queries, landmarks, distances)) ||
        !gospa_describe_set(&inquiry->algebra, &call->scratch, model, queries, distances, steps,
                            &inquiry->items) ||
        !gospa_begin_vicinity(call, model, &inquiry->part, queries, verdicts, &inquiry->vicinity) ||
        !gospa_link_items(linker))
        return 0;
    gospa_prefer_nearer_landmarks(&inquiry->vicinity, distances);
    for (size_t i = 0; i < queries->count; i++)
        gospa_prefer_identical(inquiry, queries->keys[i], &verdicts[i]);
    return 1;
}

GOSPA_PRIVATE int gospa_landmarks_predict(gospa_call *call, const gospa_model *model,
                                          const gospa_set *queries,
                                          const gospa_predict_options *arrays,
                                          gospa_verdict *verdicts) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    const gospa_sparse_gp *sparse = &state->sparse;
    size_t count = queries->count;
    gospa_normal *latents = GOSPA_SCRATCH(call, gospa_normal, count * sparse->weights.rows);
    gospa_matrix rows = gospa_new_matrix(call, &call->scratch, count, sparse->training.rank);
    gospa_inquiry inquiry;
    gospa_linker linker;
    inquiry.model = model;
    inquiry.state = state;
    inquiry.part = gospa_local_part(model);
    inquiry.queries = queries;
    if (!gospa_begin_algebra(call, &inquiry.algebra) ||
        !gospa_place_queries(&inquiry, arrays->memo, verdicts, &linker) ||
        !gospa_sparse_gp_predict(&inquiry.algebra, sparse, &inquiry.items, inquiry.links, rows,
                                 latents))
        return 0;
    for (size_t i = 0; i < count; i++) {
        double probabilities[GOSPA_MAX_CLASSES] = {0};
        size_t classes = (size_t)model->class_count;
        gospa_judge_latents(sparse, latents + i, count, probabilities, &verdicts[i]);
        if (arrays->probabilities)
            memcpy(arrays->probabilities + i * classes, probabilities, classes * sizeof(double));
    }
    gospa_stretch_by_vicinity(&inquiry.vicinity, inquiry.links);
    return (!(arrays->by_term || arrays->by_molecule) ||
            gospa_give_credit(&inquiry, &linker, arrays)) &&
           (!arrays->covariance || gospa_give_covariance(&inquiry, rows, arrays->covariance));
}

#endif /* GOSPA_MODEL_LANDMARK_PREDICT_H */

/* ---- The section of a model on landmarks. docs/formats.md gives the layout. ---- */
#ifndef GOSPA_MODEL_LANDMARK_STORE_H
#define GOSPA_MODEL_LANDMARK_STORE_H

GOSPA_PRIVATE void gospa_landmarks_put(gospa_writer *writer, const gospa_model *model) {
    const gospa_landmarks *state = (const gospa_landmarks *)model->state;
    for (size_t k = 0; k < state->chosen_count; k++)
        gospa_put_int(writer, state->chosen[k]);
    gospa_put_distances(writer, state->distances,
                        model->training.count * state->landmarks.set.count);
    gospa_put_sparse_gp(writer, &state->sparse);
}

GOSPA_PRIVATE int gospa_get_chosen(gospa_reader *reader, size_t count, gospa_landmarks *state) {
    char *is_chosen = GOSPA_SCRATCH(reader->call, char, count);
    for (size_t k = 0; is_chosen && k < state->chosen_count; k++) {
        state->chosen[k] = gospa_get_int(reader, 0, (int)count - 1);
        if (is_chosen[state->chosen[k]]++)
            return gospa_damaged(reader, "a landmark is listed twice");
    }
    return !gospa_failed(reader->call);
}

/* The size is checked first, so a damaged file cannot ask for the memory of a far larger model. */
GOSPA_PRIVATE int gospa_landmarks_get(gospa_reader *reader, gospa_model *model) {
    gospa_call *call = reader->call;
    size_t count = model->training.count;
    uint64_t landmarks = gospa_landmark_count(model), anchors = gospa_anchor_count(model);
    gospa_landmarks *state;
    if (reader->left != 4 * (GOSPA_MAX(landmarks, anchors) + count * landmarks) +
                            gospa_sparse_gp_bytes(count, landmarks + anchors, model->class_count))
        return gospa_damaged(reader, "its landmarks are not those of its molecules");
    return (state = gospa_landmarks_new(call, model)) != NULL &&
           gospa_get_chosen(reader, count, state) &&
           gospa_get_distances(reader, state->distances, count * state->landmarks.set.count) &&
           gospa_equip_landmarks(call, model) && gospa_describe_training(call, model) &&
           gospa_get_sparse_gp(reader, &state->sparse);
}

#endif /* GOSPA_MODEL_LANDMARK_STORE_H */

/* ---- Which engine a model runs on ---- */
#ifndef GOSPA_MODEL_ENGINES_H
#define GOSPA_MODEL_ENGINES_H

#define GOSPA_USUAL_LANDMARKS 256

static const gospa_engine gospa_landmark_engine = {
    "LAND", gospa_landmarks_fit, gospa_landmarks_predict, gospa_landmarks_put, gospa_landmarks_get};

/* Settles options.landmarks for a model on `count` molecules, and sets its engine. */
GOSPA_PRIVATE int gospa_choose_engine(gospa_call *call, gospa_model *model, size_t count) {
    int *landmarks = &model->options.landmarks;
    if (*landmarks == GOSPA_LANDMARKS_AUTOMATIC)
        *landmarks = count > GOSPA_LANDMARKS_ABOVE ? GOSPA_USUAL_LANDMARKS : 0;
    *landmarks = (int)GOSPA_MIN((size_t)*landmarks, count);
    model->engine = *landmarks ? &gospa_landmark_engine : &gospa_full_engine;
    if (*landmarks > GOSPA_LANDMARKS_ABOVE)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "a model takes at most %d landmarks",
                          GOSPA_LANDMARKS_ABOVE);
    if (!*landmarks && count > GOSPA_MAX_FULL_MODEL)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "a full model takes at most %d molecules; use landmarks",
                          GOSPA_MAX_FULL_MODEL);
    return 1;
}

#endif /* GOSPA_MODEL_ENGINES_H */

/* ---- How far a model can be trusted: calibration, domain, outliers and replicates ---- */
#ifndef GOSPA_MODEL_TRUST_H
#define GOSPA_MODEL_TRUST_H

#define GOSPA_NORMAL_95 1.959963984540054 /* deviations that hold 95% of a normal variable */
#define GOSPA_DOMAIN_SHARE 0.99           /* of training molecules that lie in the others' domain */
#define GOSPA_UNLIKELY_CLASS 0.02

/* A verdict's deviation with its stretch. One below 1 narrows only what is beyond the noise. */
GOSPA_PRIVATE double gospa_stretched_sd(const gospa_model *model, const gospa_verdict *verdict) {
    double stretch = verdict->stretch > 0 ? verdict->stretch : 1;
    if (stretch >= 1)
        return stretch * verdict->sd;
    return hypot(stretch * verdict->sd, sqrt(1 - stretch * stretch) * model->noise);
}

/* The value that this share of the values does not pass. */
GOSPA_PRIVATE double gospa_quantile(const double *values, size_t count, double share, int *order) {
    gospa_sort_indices(order, count, order + count, gospa_by_value, values);
    return values[order[GOSPA_MIN((size_t)(share * (double)count), count - 1)]];
}

/* The least factor on deviations, from 1 up, with which the left-out errors are no larger than
   expected in the mean square, and 95% of them lie in their intervals. Those errors flatter a small
   set, on which the hyperparameters were fitted too, so it gains a little more. */
GOSPA_PRIVATE double gospa_calibration(const gospa_model *model, double *surprises, int *order) {
    size_t count = model->training.count;
    double squares = 0, factor;
    for (size_t i = 0; i < count; i++) {
        surprises[i] = fabs(model->targets[i] - model->verdicts[i].mean) /
                       gospa_stretched_sd(model, &model->verdicts[i]);
        squares += surprises[i] * surprises[i];
    }
    factor = gospa_quantile(surprises, count, 0.95, order) / GOSPA_NORMAL_95;
    factor = GOSPA_MAX(factor, sqrt(squares / (double)count));
    return GOSPA_MAX(factor, 1.0) * sqrt(1 + 5 / (double)count);
}

/* Sets the calibration and the domain's radius from the verdicts. */
GOSPA_PRIVATE int gospa_calibrate(gospa_call *call, gospa_model *model) {
    size_t count = model->training.count;
    double *values = GOSPA_SCRATCH(call, double, count);
    int *order = GOSPA_SCRATCH(call, int, count + count / 2);
    if (!values || !order)
        return 0;
    for (size_t i = 0; i < count; i++)
        values[i] = model->verdicts[i].nearest_distance;
    model->radius = gospa_quantile(values, count, GOSPA_DOMAIN_SHARE, order);
    model->calibration = model->class_count ? 1 : gospa_calibration(model, values, order);
    return 1;
}

/* Two measurements disagree if they differ by more than 95% of repeats would. They inflate the
   fitted noise themselves, so half the deviation of the whole set is enough in any case. */
GOSPA_PRIVATE double gospa_tolerated_difference(const gospa_model *model) {
    double squares = 0;
    if (model->class_count)
        return 0;
    for (size_t i = 0; i < model->training.count; i++)
        squares += pow((model->targets[i] - model->offset) / model->noise, 2);
    return model->noise * GOSPA_MIN(GOSPA_NORMAL_95 * sqrt(2.0),
                                    sqrt(squares / (double)model->training.count) / 2);
}

GOSPA_PRIVATE int gospa_find_disagreements(gospa_call *call, gospa_model *model) {
    size_t count = model->training.count;
    double *least = GOSPA_SCRATCH(call, double, 2 * count), *most;
    double tolerated = gospa_tolerated_difference(model);
    if (!least)
        return 0;
    most = least + count;
    for (size_t i = 0; i < count; i++) {
        size_t first = model->first_identical[i];
        double value = model->targets[i];
        least[first] = i == first ? value : GOSPA_MIN(least[first], value);
        most[first] = i == first ? value : GOSPA_MAX(most[first], value);
        model->disagrees[first] = (char)(most[first] - least[first] > tolerated);
    }
    return 1;
}

/* Sets all that follows from what a model's file holds. */
GOSPA_PRIVATE int gospa_complete_model(gospa_call *call, gospa_model *model) {
    gospa_mixture mixture = gospa_mixture_for(call, &model->options);
    model->term_count = mixture.term_count;
    for (int t = 0; t < mixture.term_count; t++) {
        model->term_names[t] = mixture.terms[t].name;
        model->term_weights[t] = exp(model->parameters[mixture.first_parameter[t]]);
    }
    for (size_t i = 0; i < model->training.count; i++) {
        gospa_graph graph = gospa_molecule_graph(model->training.molecules[i]);
        for (int node = 0; node < graph.node_count; node++) {
            size_t *holder = &model->holders[graph.labels[node]];
            *holder = *holder == 0 || *holder == i + 1 ? i + 1 : GOSPA_MANY_HOLDERS;
        }
    }
    return gospa_find_disagreements(call, model);
}

/* A verdict as the host gets it. `left_out` is the molecule's index plus 1 if it is a training
   molecule, whose own elements then do not count as seen, and otherwise 0. */
GOSPA_PRIVATE gospa_prediction gospa_pronounce(const gospa_model *model,
                                               const gospa_molecule *molecule,
                                               const gospa_verdict *verdict, size_t left_out) {
    gospa_graph graph = gospa_molecule_graph(molecule);
    gospa_prediction prediction;
    memset(&prediction, 0, sizeof prediction);
    prediction.mean = verdict->mean;
    prediction.sd = model->calibration * gospa_stretched_sd(model, verdict);
    prediction.lower95 = prediction.mean - GOSPA_NORMAL_95 * prediction.sd;
    prediction.upper95 = prediction.mean + GOSPA_NORMAL_95 * prediction.sd;
    prediction.class_index = verdict->class_index;
    prediction.probability = verdict->probability;
    prediction.nearest = verdict->nearest;
    prediction.nearest_distance = verdict->nearest_distance;
    prediction.in_domain = verdict->nearest_distance <= model->radius;
    for (int node = 0; node < graph.node_count; node++) {
        size_t holder = model->holders[graph.labels[node]];
        prediction.in_domain &= holder != 0 && holder != left_out;
    }
    return prediction;
}

/* An outlier is further out than the worst of so many normal errors is expected to be. */
GOSPA_PRIVATE int gospa_is_outlier(const gospa_model *model, size_t i) {
    double worst = sqrt(2 * log((double)model->training.count));
    if (model->class_count)
        return model->verdicts[i].own_probability * model->class_count < 2 * GOSPA_UNLIKELY_CLASS;
    return gospa_surprise(model, i) > GOSPA_MAX(worst, 2.5);
}

GOSPA_API gospa_training_molecule gospa_model_molecule(const gospa_model *model, size_t index) {
    gospa_training_molecule result;
    memset(&result, 0, sizeof result);
    if (!model || index >= model->training.count)
        return result;
    result.id = model->ids[index];
    if (model->class_count)
        result.class_index = (int)model->targets[index];
    else
        result.value = model->targets[index];
    result.left_out = gospa_pronounce(model, model->training.molecules[index],
                                      &model->verdicts[index], index + 1);
    result.outlier = gospa_is_outlier(model, index);
    result.first_identical = model->first_identical[index];
    result.disagrees = model->disagrees[result.first_identical] != 0;
    return result;
}

GOSPA_PRIVATE double gospa_left_out_error(const gospa_model *model) {
    double count = (double)model->training.count, error = 0;
    for (size_t i = 0; i < model->training.count; i++)
        error = model->class_count
                    ? error + (model->verdicts[i].class_index != (int)model->targets[i])
                    : hypot(error, model->verdicts[i].mean - model->targets[i]);
    return error / (model->class_count ? count : sqrt(count));
}

GOSPA_API gospa_model_summary gospa_model_describe(const gospa_model *model) {
    gospa_model_summary summary;
    memset(&summary, 0, sizeof summary);
    if (!model)
        return summary;
    summary.options = model->options;
    if (model->options.length == 0 && model->options.kernel != GOSPA_KERNEL_COUNTS)
        summary.options.length = exp(model->parameters[1]);
    summary.count = model->training.count;
    summary.class_count = model->class_count;
    summary.class_names = model->class_names;
    summary.term_count = model->term_count;
    summary.term_names = model->term_names;
    summary.term_weights = model->term_weights;
    summary.log_likelihood = model->log_likelihood;
    summary.offset = model->offset;
    summary.noise = model->noise;
    summary.calibration = model->calibration;
    summary.domain_radius = model->radius;
    summary.left_out_error = gospa_left_out_error(model);
    return summary;
}

#endif /* GOSPA_MODEL_TRUST_H */

/* ---- Fitting a model, and adding to one ---- */
#ifndef GOSPA_MODEL_FIT_H
#define GOSPA_MODEL_FIT_H

/* The place of a name among the model's classes, or where it would go. */
GOSPA_PRIVATE int gospa_class_place(const gospa_model *model, const char *name) {
    int place = 0;
    while (place < model->class_count && strcmp(model->class_names[place], name) < 0)
        place++;
    return place;
}

GOSPA_PRIVATE int gospa_add_class(gospa_call *call, gospa_model *model, const char *name) {
    const char **names = model->class_names;
    int place = gospa_class_place(model, name);
    if (place < model->class_count && strcmp(names[place], name) == 0)
        return 1;
    if (model->class_count == GOSPA_MAX_CLASSES)
        return gospa_fail(call, GOSPA_ERROR_LIMIT, "there are more than %d classes",
                          GOSPA_MAX_CLASSES);
    for (int k = model->class_count++; k > place; k--)
        names[k] = names[k - 1];
    names[place] = gospa_keep_text(call, model, name, strlen(name));
    return names[place] != NULL;
}

GOSPA_PRIVATE int gospa_gather_classes(gospa_call *call, gospa_model *model,
                                       const gospa_model *previous,
                                       const gospa_measurements *data) {
    for (int k = 0; previous && k < previous->class_count; k++)
        if (!gospa_add_class(call, model, previous->class_names[k]))
            return 0;
    for (size_t i = 0; data->classes && i < data->count; i++)
        if (!gospa_add_class(call, model, data->classes[i]))
            return gospa_blame(call, i);
    return 1;
}

/* Appends a copy of a molecule in this form. `class_name` is null for a regression. */
GOSPA_PRIVATE int gospa_add_measurement(gospa_call *call, gospa_model *model,
                                        const gospa_molecule *molecule, unsigned form,
                                        const char *id, double value, const char *class_name) {
    size_t i = model->training.count;
    model->ids[i] = gospa_keep_text(call, model, id, id ? strlen(id) : 0);
    model->targets[i] = class_name ? gospa_class_place(model, class_name) : value;
    return gospa_set_add(call, &model->arena, &model->training,
                         gospa_derive_molecule(call, &model->arena, molecule, form), i,
                         &model->options) &&
           gospa_advance(call, 1);
}

GOSPA_PRIVATE int gospa_gather_measurements(gospa_call *call, gospa_model *model,
                                            const gospa_model *previous,
                                            const gospa_measurements *data) {
    for (size_t i = 0; previous && i < previous->training.count; i++) {
        double target = previous->targets[i];
        if (!gospa_add_measurement(call, model, previous->training.molecules[i], 0,
                                   previous->ids[i], target,
                                   data->classes ? previous->class_names[(int)target] : NULL))
            return 0;
    }
    for (size_t i = 0; i < data->count; i++)
        if (!gospa_add_measurement(call, model, data->molecules[i], model->options.form,
                                   data->ids ? data->ids[i] : NULL,
                                   data->values ? data->values[i] : 0,
                                   data->classes ? data->classes[i] : NULL))
            return gospa_blame(call, i);
    return 1;
}

GOSPA_PRIVATE int gospa_check_variety(gospa_call *call, const gospa_model *model) {
    double widest = 0;
    if (model->training.count < 2)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT, "a model needs at least two molecules");
    for (size_t i = 1; i < model->training.count; i++)
        widest = GOSPA_MAX(widest, fabs(model->targets[i] - model->targets[0]));
    if (widest == 0)
        return gospa_fail(call, GOSPA_ERROR_ARGUMENT,
                          "every molecule has the same %s, so there is nothing to learn",
                          model->class_count ? "class" : "value");
    if (widest < 1 / GOSPA_LARGEST_VALUE)
        return gospa_fail(call, GOSPA_ERROR_LIMIT,
                          "the values differ by less than 1e-100; change the units");
    return 1;
}

/* A model on the previous one's measurements, if it is given, and then on these. The caller frees
   it after a failure. */
GOSPA_PRIVATE gospa_model *gospa_build_model(gospa_call *call, const gospa_model *previous,
                                             const gospa_measurements *data,
                                             const gospa_fit_options *options,
                                             gospa_tuning tuning) {
    size_t count = data->count + (previous ? previous->training.count : 0);
    gospa_model *model = (gospa_model *)gospa_new_object(call, sizeof *model);
    if (!model)
        return NULL;
    model->options = options->like ? options->like->options : *options;
    model->options.metric.user = NULL;
    model->options.memo = NULL;
    if (options->like)
        memcpy(model->parameters, options->like->parameters, sizeof model->parameters);
    if (count > GOSPA_MAX_MOLECULES)
        gospa_fail(call, GOSPA_ERROR_LIMIT, "a model takes at most %d molecules",
                   GOSPA_MAX_MOLECULES);
    else if (gospa_check_fit_options(call, &model->options) &&
             gospa_choose_engine(call, model, count) && gospa_make_room(call, model, count) &&
             gospa_gather_classes(call, model, previous, data) &&
             gospa_stage(call, "preparing molecules", count) &&
             gospa_gather_measurements(call, model, previous, data) &&
             gospa_check_variety(call, model) && gospa_find_replicates(call, model) &&
             model->engine->fit(call, model, previous, tuning, options->memo) &&
             gospa_calibrate(call, model))
        gospa_complete_model(call, model);
    return model;
}

GOSPA_API gospa_status gospa_model_fit(const gospa_context *context, const gospa_measurements *data,
                                       const gospa_fit_options *options, gospa_model **model,
                                       gospa_error *error) {
    gospa_fit_options chosen = options ? *options : gospa_fit_defaults();
    gospa_model *made = NULL;
    gospa_call call;
    gospa_begin(&call, context, error);
    if (!model)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the place for the model is null");
    else if (gospa_check_measurements(&call, data, chosen.like))
        made = gospa_build_model(&call, NULL, data, &chosen,
                                 chosen.like ? GOSPA_TUNE_NONE : GOSPA_TUNE_ALL);
    return gospa_end_with_model(&call, made, model);
}

GOSPA_API gospa_status gospa_model_update(const gospa_context *context, const gospa_model *model,
                                          const gospa_measurements *data, gospa_refit refit,
                                          gospa_model **updated, gospa_error *error) {
    gospa_fit_options options = gospa_fit_defaults();
    gospa_model *made = NULL;
    gospa_call call;
    gospa_begin(&call, context, error);
    options.like = model;
    if (!model || !updated)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the model, or the place for the new one, is null");
    else if ((unsigned)refit > GOSPA_HOLD)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "refit must be GOSPA_REFIT or GOSPA_HOLD");
    else if (gospa_check_measurements(&call, data, model))
        made = gospa_build_model(&call, model, data, &options,
                                 refit == GOSPA_HOLD ? GOSPA_TUNE_NONE : GOSPA_TUNE_WARM);
    return gospa_end_with_model(&call, made, updated);
}

#endif /* GOSPA_MODEL_FIT_H */

/* ---- Predicting, a block of molecules at a time ---- */
#ifndef GOSPA_MODEL_PREDICT_H
#define GOSPA_MODEL_PREDICT_H

/* The arrays from row `first` on. */
GOSPA_PRIVATE gospa_predict_options gospa_arrays_from(const gospa_model *model,
                                                      gospa_predict_options arrays, size_t first) {
    if (arrays.probabilities)
        arrays.probabilities += first * (size_t)model->class_count;
    if (arrays.by_term)
        arrays.by_term += first * (size_t)model->term_count;
    if (arrays.by_molecule)
        arrays.by_molecule += first * model->training.count;
    return arrays;
}

/* Molecules `first` to `first + count`, in the model's form. */
GOSPA_PRIVATE int gospa_prepare_queries(gospa_call *call, gospa_arena *arena,
                                        const gospa_model *model, gospa_molecule *const *molecules,
                                        size_t first, size_t count, gospa_set *queries) {
    unsigned form = model->options.form;
    if (!gospa_set_new(call, arena, count, queries))
        return 0;
    for (size_t i = first; i < first + count; i++) {
        const gospa_molecule *molecule =
            form ? gospa_derive_molecule(call, arena, molecules[i], form) : molecules[i];
        if (!gospa_set_add(call, arena, queries, molecule, i, &model->options) ||
            !gospa_advance(call, 0))
            return gospa_blame(call, i);
    }
    return 1;
}

/* Scales each row and column so that the diagonal holds the calibrated variances. */
GOSPA_PRIVATE void gospa_calibrate_covariance(const gospa_verdict *verdicts,
                                              const gospa_prediction *predictions, size_t count,
                                              double *covariance) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            covariance[i * count + j] *=
                (predictions[i].sd / verdicts[i].sd) * (predictions[j].sd / verdicts[j].sd);
}

/* Only a model from a forged file has numbers that could overflow. */
GOSPA_PRIVATE void gospa_check_prediction(gospa_call *call, const gospa_prediction *prediction,
                                          size_t index) {
    if (gospa_failed(call) ||
        gospa_is_finite(prediction->upper95 - prediction->lower95 + prediction->probability))
        return;
    gospa_fail(call, GOSPA_ERROR_NUMERIC, "a prediction overflows");
    gospa_blame(call, index);
}

/* `keys`, if given, gets each molecule's identity. */
GOSPA_PRIVATE int gospa_predict_block(gospa_call *call, const gospa_model *model,
                                      gospa_molecule *const *molecules, size_t first, size_t count,
                                      const gospa_predict_options *options,
                                      gospa_prediction *predictions, uint64_t *keys) {
    gospa_block *mark = call->scratch.newest;
    gospa_predict_options arrays = gospa_arrays_from(model, *options, first);
    gospa_verdict *verdicts = GOSPA_SCRATCH(call, gospa_verdict, count);
    gospa_arena arena = {NULL, NULL, NULL};
    gospa_set queries;
    if (verdicts && gospa_prepare_queries(call, &arena, model, molecules, first, count, &queries) &&
        model->engine->predict(call, model, &queries, &arrays, verdicts))
        for (size_t i = 0; i < count; i++) {
            predictions[first + i] = gospa_pronounce(model, queries.molecules[i], &verdicts[i], 0);
            if (keys)
                keys[first + i] = queries.keys[i];
            gospa_check_prediction(call, &predictions[first + i], first + i);
        }
    if (verdicts && arrays.covariance && !gospa_failed(call))
        gospa_calibrate_covariance(verdicts, predictions, count, arrays.covariance);
    gospa_rewind(call, &arena, NULL);
    gospa_rewind(call, &call->scratch, mark);
    return !gospa_failed(call);
}

GOSPA_PRIVATE int gospa_predict_all(gospa_call *call, const gospa_model *model,
                                    gospa_molecule *const *molecules, size_t count,
                                    const gospa_predict_options *options,
                                    gospa_prediction *predictions, uint64_t *keys) {
    size_t step = options->covariance ? count : GOSPA_QUERIES_A_BLOCK;
    size_t pairs = model->options.landmarks                       ? (size_t)model->options.landmarks
                   : model->options.kernel == GOSPA_KERNEL_COUNTS ? 1
                                                                  : model->training.count;
    if (!gospa_stage(call, "predicting", gospa_product(count, pairs)))
        return 0;
    for (size_t first = 0; first < count; first += step)
        if (!gospa_predict_block(call, model, molecules, first, GOSPA_MIN(step, count - first),
                                 options, predictions, keys))
            return 0;
    return 1;
}

GOSPA_API gospa_status gospa_model_predict(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *molecules, size_t count,
                                           const gospa_predict_options *options,
                                           gospa_prediction *predictions, gospa_error *error) {
    gospa_predict_options chosen;
    gospa_call call;
    gospa_begin(&call, context, error);
    memset(&chosen, 0, sizeof chosen);
    if (options)
        chosen = *options;
    if (!model || (count > 0 && !predictions))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the model, or the array of predictions, is null");
    else if (!model->class_count && chosen.probabilities)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "only a classifier gives probabilities");
    else if (model->class_count && (chosen.covariance || chosen.by_term || chosen.by_molecule))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT,
                   "only a regression gives a covariance or contributions");
    else if (gospa_check_molecules(&call, molecules, count))
        gospa_predict_all(&call, model, molecules, count, &chosen, predictions, NULL);
    return gospa_end(&call);
}

#endif /* GOSPA_MODEL_PREDICT_H */

/* ---- Which molecules to measure next ----

A candidate scores its mean, with the goal's sign, plus a multiple of the deviation of its true
value; in exploring, only that deviation. After each choice the others' deviations shrink to what
they will be once it is measured, which needs no measured value, so its analogues lose their turn.
Scores only fall, so the choice is made among those that scored best at first. */
#ifndef GOSPA_MODEL_SUGGEST_H
#define GOSPA_MODEL_SUGGEST_H

#define GOSPA_OPTIMISM 1.0 /* deviations that a candidate is credited with */
#define GOSPA_LEAST_SHORTLIST 256

typedef struct gospa_finalists {
    const gospa_model *model;
    gospa_goal goal;
    size_t count;
    int *indices; /* among the candidates */
    gospa_prediction *predictions;
    double *covariance; /* of their measurements, given those chosen so far */
} gospa_finalists;

/* `variance` is that of a measurement. */
GOSPA_PRIVATE double gospa_promise(const gospa_finalists *list, double mean, double variance) {
    double noise = list->model->noise;
    double doubt = sqrt(GOSPA_MAX(variance - noise * noise, 0.0));
    if (list->goal == GOSPA_EXPLORE)
        return doubt;
    return (list->goal == GOSPA_MAXIMIZE ? mean : -mean) + GOSPA_OPTIMISM * doubt;
}

/* Lists the best of the candidates that are identical to no training molecule and no earlier one.
 */
GOSPA_PRIVATE int gospa_make_shortlist(gospa_call *call, gospa_molecule *const *candidates,
                                       size_t count, size_t room, gospa_finalists *list) {
    const gospa_set *training = &list->model->training;
    size_t known = training->count;
    gospa_prediction *predictions = GOSPA_SCRATCH(call, gospa_prediction, count);
    uint64_t *keys = GOSPA_SCRATCH(call, uint64_t, known + count);
    size_t *first = GOSPA_SCRATCH(call, size_t, known + count);
    double *losses = GOSPA_SCRATCH(call, double, count);
    gospa_predict_options plain;
    memset(&plain, 0, sizeof plain);
    list->indices = GOSPA_SCRATCH(call, int, count + count / 2);
    if (!predictions || !keys || !first || !losses || !list->indices)
        return 0;
    memcpy(keys, training->keys, known * sizeof *keys);
    if (!gospa_predict_all(call, list->model, candidates, count, &plain, predictions,
                           keys + known) ||
        !gospa_first_of_each_key(call, keys, known + count, first))
        return 0;
    for (size_t i = 0; i < count; i++) {
        losses[i] = -gospa_promise(list, predictions[i].mean, pow(predictions[i].sd, 2));
        if (first[known + i] == known + i)
            list->indices[list->count++] = (int)i;
    }
    gospa_sort(list->indices, list->count, list->indices + count, gospa_by_value, losses);
    list->count = GOSPA_MIN(list->count, room);
    return 1;
}

GOSPA_PRIVATE int gospa_predict_shortlist(gospa_call *call, gospa_molecule *const *candidates,
                                          gospa_finalists *list) {
    gospa_molecule **molecules = GOSPA_SCRATCH(call, gospa_molecule *, list->count);
    gospa_predict_options joint;
    memset(&joint, 0, sizeof joint);
    list->predictions = GOSPA_SCRATCH(call, gospa_prediction, list->count);
    list->covariance = joint.covariance = GOSPA_SCRATCH(call, double, list->count * list->count);
    if (!molecules || !list->predictions || !list->covariance)
        return 0;
    for (size_t k = 0; k < list->count; k++)
        molecules[k] = candidates[list->indices[k]];
    return gospa_predict_all(call, list->model, molecules, list->count, &joint, list->predictions,
                             NULL);
}

/* Takes the best that is left, and conditions the rest on it: C -= c c' / c_chosen. */
GOSPA_PRIVATE gospa_suggestion gospa_take_best(gospa_vectors vectors, gospa_finalists *list) {
    size_t n = list->count, best = n;
    gospa_suggestion taken;
    const double *row;
    memset(&taken, 0, sizeof taken);
    for (size_t k = 0; k < n; k++) {
        double score = gospa_promise(list, list->predictions[k].mean, list->covariance[k * n + k]);
        if (list->indices[k] >= 0 && (best == n || score > taken.score)) {
            best = k;
            taken.score = score;
        }
    }
    taken.index = (size_t)list->indices[best];
    taken.mean = list->predictions[best].mean;
    taken.sd = list->predictions[best].sd;
    list->indices[best] = -1;
    row = list->covariance + best * n;
    for (size_t k = 0; k < n; k++)
        if (list->indices[k] >= 0 && row[best] > 0)
            gospa_add_scaled(vectors, -row[k] / row[best], row, list->covariance + k * n, n);
    return taken;
}

GOSPA_PRIVATE size_t gospa_suggest(gospa_call *call, gospa_finalists *list,
                                   gospa_molecule *const *candidates, size_t count, size_t most,
                                   gospa_suggestion *suggestions) {
    if (most == 0 ||
        !gospa_make_shortlist(call, candidates, count, GOSPA_LEAST_SHORTLIST + 3 * most, list) ||
        !gospa_predict_shortlist(call, candidates, list))
        return 0;
    most = GOSPA_MIN(most, list->count);
    gospa_stage(call, "choosing", most);
    for (size_t k = 0; k < most && gospa_advance(call, 1); k++)
        suggestions[k] = gospa_take_best(gospa_call_vectors(call), list);
    return gospa_failed(call) ? 0 : most;
}

GOSPA_API gospa_status gospa_model_suggest(const gospa_context *context, const gospa_model *model,
                                           gospa_molecule *const *candidates, size_t count,
                                           gospa_goal goal, size_t most,
                                           gospa_suggestion *suggestions, size_t *found,
                                           gospa_error *error) {
    gospa_finalists list = {model, goal, 0, NULL, NULL, NULL};
    gospa_call call;
    gospa_begin(&call, context, error);
    most = GOSPA_MIN(most, count);
    if (found)
        *found = 0;
    if (!model || !found || (most > 0 && !suggestions))
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the model, or a place for the results, is null");
    else if (model->class_count)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "only a regression suggests molecules");
    else if ((unsigned)goal > GOSPA_EXPLORE)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "there is no such goal");
    else if (most > GOSPA_MAX_BATCH)
        gospa_fail(&call, GOSPA_ERROR_LIMIT, "a batch has at most %d molecules", GOSPA_MAX_BATCH);
    else if (gospa_check_molecules(&call, candidates, count))
        *found = gospa_suggest(&call, &list, candidates, count, most, suggestions);
    return gospa_end(&call);
}

#endif /* GOSPA_MODEL_SUGGEST_H */

/* ---- A model's file. docs/formats.md gives the layout. ---- */
#ifndef GOSPA_MODEL_STORE_H
#define GOSPA_MODEL_STORE_H

#define GOSPA_MODEL_VERSION 1
#define GOSPA_LARGEST_LOGARITHM 750 /* of a double */

/* The model's real numbers, in the order of the file. */
#define GOSPA_MODEL_REALS(model)                                                                   \
    {                                                                                              \
        &(model)->options.metric.c, &(model)->options.metric.p, &(model)->options.metric.epsilon,  \
            &(model)->options.metric.tolerance, &(model)->options.metric.effort,                   \
            &(model)->options.power, &(model)->options.length, &(model)->log_likelihood,           \
            &(model)->offset, &(model)->noise, &(model)->calibration, &(model)->radius             \
    }

GOSPA_PRIVATE void gospa_put_text(gospa_writer *writer, const char *text) {
    gospa_put_number(writer, strlen(text), 4);
    gospa_put_bytes(writer, text, strlen(text));
}

GOSPA_PRIVATE const char *gospa_get_text(gospa_reader *reader, gospa_model *model) {
    size_t size = (size_t)gospa_get_count(reader, 1);
    const unsigned char *bytes = gospa_get_bytes(reader, size);
    return bytes ? gospa_keep_text(reader->call, model, bytes, size) : NULL;
}

GOSPA_PRIVATE void gospa_put_settings(gospa_writer *writer, const gospa_model *model) {
    const gospa_fit_options *options = &model->options;
    const double *const reals[] = GOSPA_MODEL_REALS(model);
    gospa_put_int(writer, (int)options->kernel);
    gospa_put_int(writer, (int)options->metric.solver);
    gospa_put_int(writer, (int)options->epsilon_choice);
    gospa_put_int(writer, (int)options->form);
    gospa_put_int(writer, options->landmarks);
    gospa_put_number(writer, options->seed, 8);
    for (size_t k = 0; k < GOSPA_COUNT_OF(reals); k++)
        gospa_put_doubles(writer, reals[k], 1);
    gospa_put_doubles(writer, model->parameters, GOSPA_MOST_PARAMETERS);
    gospa_put_int(writer, model->class_count);
    for (int k = 0; k < model->class_count; k++)
        gospa_put_text(writer, model->class_names[k]);
}

GOSPA_PRIVATE int gospa_get_settings(gospa_reader *reader, gospa_model *model) {
    gospa_fit_options *options = &model->options;
    double *const reals[] = GOSPA_MODEL_REALS(model);
    gospa_call trial; /* a bad option here is damage, not the caller's mistake */
    options->kernel = (gospa_kernel)gospa_get_int(reader, 0, GOSPA_KERNEL_COUNTS);
    options->metric.solver = (gospa_solver)gospa_get_int(reader, 0, GOSPA_SOLVER_INTEGER);
    options->epsilon_choice = (gospa_epsilon_choice)gospa_get_int(reader, 0, GOSPA_EPSILON_GRID);
    options->form = (unsigned)gospa_get_int(reader, 0, INT_MAX);
    options->landmarks = gospa_get_int(reader, 0, GOSPA_MAX_MOLECULES);
    options->seed = gospa_get_number(reader, 8);
    for (size_t k = 0; k < GOSPA_COUNT_OF(reals); k++)
        gospa_get_doubles(reader, reals[k], 1);
    gospa_get_doubles(reader, model->parameters, GOSPA_MOST_PARAMETERS);
    model->class_count = gospa_get_int(reader, 0, GOSPA_MAX_CLASSES);
    for (int k = 0; k < model->class_count; k++)
        model->class_names[k] = gospa_get_text(reader, model);
    gospa_begin(&trial, NULL, NULL);
    if (!gospa_check_fit_options(&trial, options))
        return gospa_damaged(reader, trial.error.message);
    for (int p = 0; p < GOSPA_MOST_PARAMETERS; p++)
        if (fabs(model->parameters[p]) > GOSPA_LARGEST_LOGARITHM)
            return gospa_damaged(reader, "a hyperparameter is out of range");
    if (model->class_count == 1 || model->calibration <= 0 ||
        (!model->class_count && model->noise <= 0))
        return gospa_damaged(reader, "its classes, its noise or its calibration cannot be");
    return !gospa_failed(reader->call);
}

GOSPA_PRIVATE void gospa_put_measurement(gospa_writer *writer, const gospa_model *model, size_t i) {
    const gospa_verdict *verdict = &model->verdicts[i];
    gospa_put_molecule(writer, model->training.molecules[i]);
    gospa_put_text(writer, model->ids[i]);
    if (model->class_count) {
        gospa_put_int(writer, (int)model->targets[i]);
        gospa_put_int(writer, verdict->class_index);
        gospa_put_doubles(writer, &verdict->probability, 1);
        gospa_put_doubles(writer, &verdict->own_probability, 1);
    } else {
        const double reals[] = {model->targets[i], verdict->mean, verdict->sd, verdict->stretch};
        gospa_put_doubles(writer, reals, GOSPA_COUNT_OF(reals));
    }
    gospa_put_int(writer, (int)verdict->nearest);
    gospa_put_doubles(writer, &verdict->nearest_distance, 1);
}

GOSPA_PRIVATE int gospa_get_measurement(gospa_reader *reader, gospa_model *model, int count) {
    size_t i = model->training.count;
    gospa_verdict *verdict = &model->verdicts[i];
    if (!gospa_set_add(reader->call, &model->arena, &model->training,
                       gospa_get_molecule(reader, &model->arena), i, &model->options))
        return 0;
    model->ids[i] = gospa_get_text(reader, model);
    if (model->class_count) {
        model->targets[i] = gospa_get_int(reader, 0, model->class_count - 1);
        verdict->class_index = gospa_get_int(reader, 0, model->class_count - 1);
        gospa_get_doubles(reader, &verdict->probability, 1);
        gospa_get_doubles(reader, &verdict->own_probability, 1);
    } else {
        gospa_get_doubles(reader, &model->targets[i], 1);
        gospa_get_doubles(reader, &verdict->mean, 1);
        gospa_get_doubles(reader, &verdict->sd, 1);
        gospa_get_doubles(reader, &verdict->stretch, 1);
    }
    verdict->nearest = (size_t)gospa_get_int(reader, 0, count - 1);
    gospa_get_doubles(reader, &verdict->nearest_distance, 1);
    if (fabs(model->targets[i]) > GOSPA_LARGEST_VALUE || (!model->class_count && verdict->sd <= 0))
        return gospa_damaged(reader, "a value is out of range");
    return gospa_advance(reader->call, 1);
}

GOSPA_PRIVATE int gospa_get_measurements(gospa_reader *reader, gospa_model *model) {
    gospa_call *call = reader->call;
    int count = gospa_get_count(reader, GOSPA_STORED_MOLECULE_BYTES + 40);
    if (count < 2 || count > GOSPA_MAX_MOLECULES)
        return gospa_damaged(reader, "it has too few molecules, or too many");
    if (!gospa_choose_engine(call, model, (size_t)count) ||
        !gospa_make_room(call, model, (size_t)count) ||
        !gospa_stage(call, "preparing molecules", (size_t)count))
        return 0;
    for (int i = 0; i < count; i++)
        if (!gospa_get_measurement(reader, model, count))
            return 0;
    return gospa_find_replicates(call, model);
}

GOSPA_API size_t gospa_model_save(const gospa_model *model, void *buffer, size_t capacity) {
    gospa_writer writer;
    size_t head;
    if (!model)
        return 0;
    writer = gospa_begin_file(buffer, capacity);
    head = gospa_begin_section(&writer, "MODL", GOSPA_MODEL_VERSION);
    gospa_put_settings(&writer, model);
    gospa_put_int(&writer, (int)model->training.count);
    for (size_t i = 0; i < model->training.count; i++)
        gospa_put_measurement(&writer, model, i);
    gospa_end_section(&writer, head);
    head = gospa_begin_section(&writer, model->engine->tag, GOSPA_MODEL_VERSION);
    model->engine->put(&writer, model);
    gospa_end_section(&writer, head);
    return gospa_end_file(&writer);
}

GOSPA_PRIVATE int gospa_get_model(gospa_reader file, gospa_model *model) {
    gospa_reader section;
    if (!gospa_find_section(file, "MODL", GOSPA_MODEL_VERSION, &section))
        return gospa_fail(file.call, GOSPA_ERROR_FORMAT, "the file holds no model of molecules");
    if (!gospa_get_settings(&section, model) || !gospa_get_measurements(&section, model))
        return 0;
    if (!gospa_find_section(file, model->engine->tag, GOSPA_MODEL_VERSION, &section))
        return gospa_damaged(&file, "a section is missing");
    return model->engine->get(&section, model) && gospa_complete_model(file.call, model);
}

GOSPA_API gospa_status gospa_model_load(const gospa_context *context, const void *bytes,
                                        size_t size, gospa_model **model, gospa_error *error) {
    gospa_model *made = NULL;
    gospa_reader file;
    gospa_call call;
    gospa_begin(&call, context, error);
    if (!model)
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT, "the place for the model is null");
    else if (gospa_open_file(&call, bytes, size, &file) &&
             (made = (gospa_model *)gospa_new_object(&call, sizeof *made)) != NULL)
        gospa_get_model(file, made);
    return gospa_end_with_model(&call, made, model);
}

#endif /* GOSPA_MODEL_STORE_H */

#endif /* GOSPA_IMPLEMENTATION */

/*
gospa is offered under two licences. Choose whichever you prefer.

ALTERNATIVE A: MIT License

Copyright (c) 2026 The gospa authors

Permission is hereby granted, free of charge, to any person obtaining a copy of this software and
associated documentation files (the "Software"), to deal in the Software without restriction,
including without limitation the rights to use, copy, modify, merge, publish, distribute,
sublicense, and/or sell copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all copies or
substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT
NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND
NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM,
DAMAGES OR OTHER LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM, OUT
OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE.

ALTERNATIVE B: Public domain (the Unlicense)

This is free and unencumbered software released into the public domain.

Anyone is free to copy, modify, publish, use, compile, sell, or distribute this software, either in
source code form or as a compiled binary, for any purpose, commercial or non-commercial, and by any
means.

In jurisdictions that recognize copyright laws, the author or authors of this software dedicate any
and all copyright interest in the software to the public domain. We make this dedication for the
benefit of the public at large and to the detriment of our heirs and successors. We intend this
dedication to be an overt act of relinquishment in perpetuity of all present and future rights to
this software under copyright law.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT
NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND
NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER LIABILITY,
WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM, OUT OF OR IN CONNECTION WITH THE
SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE.
*/
