/* ---- Other forms of a molecule: its largest fragment, and hydrogens as nodes ---- */
#ifndef GOSPA_CHEM_COPY_H
#define GOSPA_CHEM_COPY_H

#include "../core/random.h"
#include "molecule.h"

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
