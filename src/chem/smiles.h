/* ---- The SMILES reader: a line of text, with or without a name ---- */
#ifndef GOSPA_CHEM_SMILES_H
#define GOSPA_CHEM_SMILES_H

#include "perceive.h"
#include "smiles_grammar.h"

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
