/* The subsequence string kernel of Lodhi et al., on SMILES as they are written.

   Each pair of equal subsequences of up to ORDER bytes adds MATCH_DECAY^2 for each of its bytes,
   times GAP_DECAY for each byte that it skips in either text. The sum is scaled so that a text has
   1 with itself. One text meets LANES others at once, in loops that a compiler can vectorise. */
#include "alloc.h"
#include "kernel.h"
#include "progress.h"

#include <math.h>
#include <string.h>

#define ORDER 5
#define MATCH_DECAY 0.5
#define GAP_DECAY 0.9
#define LANES 2
#define LONGEST_TEXT 20000
#define BYTE_VALUES 256

#if defined(__GNUC__) && __GNUC__ >= 8
#define UNROLLED _Pragma("GCC unroll 8")
#else
#define UNROLLED
#endif

typedef struct Text {
    char *bytes;
    size_t length, item;
    double self;
} Text;

typedef struct Texts {
    size_t count;
    Text *texts; /* from short to long, so that those that share a vector are alike in length */
} Texts;

typedef double Lanes[LANES];

/* Up to LANES texts, ready to be compared with many. */
typedef struct Block {
    size_t length;
    size_t row_of[BYTE_VALUES]; /* row 0 is for a byte that none of them has */
    Lanes *matches;             /* rows x length: MATCH_DECAY^2 where a text has that byte */
    Lanes (*decayed)[ORDER - 1];
} Block;

static Block open_block(const Text *texts, size_t count) {
    Block block = {texts[count - 1].length, {0}, NULL, NULL};
    size_t rows = 1;
    for (size_t lane = 0; lane < count; lane++)
        for (const char *byte = texts[lane].bytes; *byte; byte++)
            if (!block.row_of[(unsigned char)*byte])
                block.row_of[(unsigned char)*byte] = rows++;
    block.matches = allocate(rows * block.length, sizeof *block.matches);
    block.decayed = allocate(block.length, sizeof *block.decayed);
    for (size_t lane = 0; lane < count; lane++)
        for (size_t j = 0; j < texts[lane].length; j++) {
            size_t row = block.row_of[(unsigned char)texts[lane].bytes[j]];
            block.matches[row * block.length + j][lane] = MATCH_DECAY * MATCH_DECAY;
        }
    return block;
}

static void close_block(Block *block) {
    free(block->matches);
    free(block->decayed);
}

/* One more byte of the text. decayed[j][n] sums the common subsequences of n + 1 bytes that end
   before this byte and before byte j of the block, each decayed over what has followed it. */
static void take_byte(Lanes *restrict matches, Lanes (*restrict decayed)[ORDER - 1], size_t length,
                      double *restrict sums) {
    Lanes along[ORDER - 1] = {{0}}, total = {0};
    for (size_t j = 0; j < length; j++)
        for (int lane = 0; lane < LANES; lane++) {
            double match = matches[j][lane], ending = match, sum = match;
            UNROLLED
            for (int n = 0; n < ORDER - 1; n++) {
                double before = decayed[j][n][lane];
                decayed[j][n][lane] = GAP_DECAY * before + along[n][lane];
                along[n][lane] = GAP_DECAY * along[n][lane] + ending;
                ending = match * before;
                sum += ending;
            }
            total[lane] += sum;
        }
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] += total[lane];
}

static void sum_subsequences(const Block *block, const char *text, Lanes sums) {
    memset(sums, 0, sizeof(Lanes));
    memset(block->decayed, 0, block->length * sizeof *block->decayed);
    for (; *text; text++)
        take_byte(block->matches + block->row_of[(unsigned char)*text] * block->length,
                  block->decayed, block->length, sums);
}

/* Takes over the bytes. */
static Text new_text(char *bytes, size_t item) {
    Text text = {bytes, strlen(bytes), item, 0};
    Block block = open_block(&text, 1);
    Lanes sums;
    sum_subsequences(&block, bytes, sums);
    text.self = sums[0];
    close_block(&block);
    return text;
}

static int by_length(const void *a, const void *b) {
    const Text *x = a, *y = b;
    if (x->length != y->length)
        return x->length < y->length ? -1 : 1;
    return (x->item > y->item) - (x->item < y->item);
}

static Texts *new_texts(size_t count) {
    Texts *texts = allocate(1, sizeof *texts);
    *texts = (Texts){count, allocate(count, sizeof(Text))};
    return texts;
}

static void *prepare(const KernelType *kernel, const Options *options, const Dataset *items) {
    Texts *texts = new_texts(items->count);
    (void)kernel, (void)options;
    for (size_t i = 0; i < items->count; i++) {
        const Record *record = &items->records[i];
        size_t length = record->smiles ? strcspn(record->smiles, " \t") : 0; /* a name may follow */
        if (length == 0 || length > LONGEST_TEXT)
            fail("%s, row %zu: the subsequence kernel needs a SMILES of at most %d characters",
                 items->name, record->row, LONGEST_TEXT);
        texts->texts[i] = new_text(copy_span(record->smiles, length), i);
    }
    qsort(texts->texts, texts->count, sizeof(Text), by_length);
    return texts;
}

static void release(void *prepared) {
    Texts *texts = prepared;
    for (size_t i = 0; i < texts->count; i++)
        free(texts->texts[i].bytes);
    free(texts->texts);
    free(texts);
}

/* A block of columns against the rows or, if these are the same texts, those from the block on. */
static void compare_block(const Texts *rows, const Texts *columns, size_t first, double *values) {
    size_t count = columns->count - first < LANES ? columns->count - first : LANES;
    Block block = open_block(columns->texts + first, count);
    for (size_t i = rows == columns ? first : 0; i < rows->count; i++) {
        const Text *row = &rows->texts[i];
        Lanes sums;
        sum_subsequences(&block, row->bytes, sums);
        for (size_t lane = 0; lane < count; lane++) {
            const Text *column = &columns->texts[first + lane];
            double value = fmin(sums[lane] / sqrt(row->self * column->self), 1);
            values[row->item * columns->count + column->item] = value;
            if (rows == columns)
                values[column->item * columns->count + row->item] = value;
        }
    }
    close_block(&block);
}

static void compare(const void *prepared, const gospa_context *context, const Dataset *queries,
                    double *values, double *selves) {
    const Texts *columns = prepared;
    Texts *asked = queries ? prepare(NULL, NULL, queries) : NULL;
    (void)context;
    for (size_t first = 0; first < columns->count; first += LANES) {
        show_progress(NULL, "comparing texts", (double)first / (double)columns->count);
        compare_block(asked ? asked : columns, columns, first, values);
    }
    for (size_t i = 0; asked && i < asked->count; i++)
        selves[i] = 1;
    if (asked)
        release(asked);
}

static void pack(const void *prepared, Packer *packer) {
    const Texts *texts = prepared;
    const char **by_item = allocate(texts->count, sizeof *by_item);
    for (size_t i = 0; i < texts->count; i++)
        by_item[texts->texts[i].item] = texts->texts[i].bytes;
    for (size_t i = 0; i < texts->count; i++)
        pack_text(packer, by_item[i]);
    free(by_item);
}

static void *unpack(const KernelType *kernel, Unpacker *unpacker, size_t count) {
    Texts *texts = new_texts(count);
    (void)kernel;
    for (size_t i = 0; i < count; i++) {
        char *bytes = unpack_text(unpacker);
        if (!*bytes || strlen(bytes) > LONGEST_TEXT)
            fail_damaged(unpacker);
        texts->texts[i] = new_text(bytes, i);
    }
    qsort(texts->texts, count, sizeof(Text), by_length);
    return texts;
}

const KernelType subsequence_kernel = {"subsequence", 0,       NULL, NULL,  prepare,
                                       release,       compare, pack, unpack};
