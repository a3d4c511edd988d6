/* Measurements as people write them. */
#ifndef INPUT_NUMBER_H
#define INPUT_NUMBER_H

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

#endif
