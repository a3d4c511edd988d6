/* ---- The molfile reader ---- */
#ifndef GOSPA_CHEM_MOLFILE_H
#define GOSPA_CHEM_MOLFILE_H

#include "perceive.h"
#include "v2000.h"
#include "v3000.h"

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
