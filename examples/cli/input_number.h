/* Measurements as people write them. */
#ifndef INPUT_NUMBER_H
#define INPUT_NUMBER_H

#include <stddef.h>

typedef enum DecimalMark {
    MARK_UNKNOWN = 0,
    MARK_POINT = '.',
    MARK_COMMA = ','
} DecimalMark;

/* Empty, NA and its kin. A class may well be "-" or "none", so those are missing only as numbers.
 */
int is_missing(const char *text, int is_class);

/* The decimal mark that a number shows beyond doubt: none for 12, 1,234 or 1.234. */
DecimalMark mark_shown(const char *text);

/* Returns null, or why the text is no number. `mark` settles 1,234 and 1.234; if it is unknown they
   are refused. */
const char *parse_number(const char *text, DecimalMark mark, double *value);

/* Databases keep the > of >1000 in a column of its own: "Standard Relation" goes with "Standard
   Value", "IC50_qualifier" with "pIC50", and "Relation" with any. Returns 0 if a column with this
   name does not qualify the target, and otherwise more for a closer match. */
size_t qualifies(const char *name, const char *target);

/* The value, led by its qualifier unless that is "=" or the like. The caller frees it. */
char *with_qualifier(const char *qualifier, const char *value);

#endif
