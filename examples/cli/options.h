/* The command line, parsed. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "gospa.h"

#include <stdio.h>

/* Each is a bit, so that an option can name the commands that take it. */
typedef enum CommandBit {
    INSPECT = 1,
    DISTANCE = 2,
    MATRIX = 4,
    SEARCH = 8,
    FIT = 16,
    PREDICT = 32,
    EVALUATE = 64,
    UPDATE = 128,
    SUGGEST = 256
} CommandBit;

/* What is not given is null for text, 0 for a switch, -1 for a whole number and NaN for a real. */
typedef struct Options {
    const char *command;
    const char *arguments[2];
    int argument_count;
    int help;

    const char *output, *smiles, *id, *target, *decimal;
    int strict, classify, attributes, hydrogens, largest_fragment;

    double c, p, epsilon, tolerance, effort, length, power;
    int exact, integer, epsilon_grid;
    const char *distances;

    const char *kernel;
    int levels, radius, samples, dimensions, hop_weighting, doubling;
    double eta, gamma;
    int landmarks, hold;

    const char *pairs, *svg, *part, *format, *splits, *report, *predictions;
    int explain, top, folds, repeats, per_split, batch, maximize, minimize, explore;
    double within;

    int threads;
    int seed;              /* 0 unless given */
    gospa_context context; /* with the threads and the progress bar */
} Options;

/* Reads the words that follow the command's name, or stops with a usage error. */
Options parse_options(const char *command, CommandBit bit, int count, char **words);
void print_options(FILE *file, CommandBit bit);

/* `defaults`, with whatever the user gave instead. */
gospa_metric chosen_metric(const Options *options, gospa_metric defaults);

/* The options of gospa_molecule_copy. */
unsigned chosen_form(const Options *options);

double given_or(double value, double otherwise);

#define DEFAULT_LENGTH 10.0
#define HELP_INDENT 21

#endif
