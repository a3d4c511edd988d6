#include "evaluate_report.h"

#include "alloc.h"
#include "output.h"
#include "evaluate_plot.h"
#include "reals.h"
#include "text.h"

#define MOST_POINTS 5000
#define WORST_LISTED 12
#define MOST_DECIMALS 7
#define LEVELS 20 /* of the calibration plot */
#define BINS 10   /* of a classifier's */

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d2733;background:#fff;max-width:960px;"
    "margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.5em}h2,summary{font-size:1.2em;font-weight:600;margin:1.2em 0 .5em}\n"
    "h3{font-size:1em}summary{cursor:pointer}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.3em .6em;border-bottom:1px solid #dde2e8;text-align:right;white-space:nowrap}\n"
    ".text{text-align:left;white-space:normal;min-width:9em}.best{font-weight:600}\n"
    ".smiles{font:12px monospace;color:#566270}.wide{overflow-x:auto}td "
    "svg{display:block;margin:auto}\n"
    ".plots{display:flex;flex-wrap:wrap;gap:1.5em}figure{flex:1 1 320px;max-width:468px;margin:0}\n"
    "figcaption,.remark{color:#566270;font-size:.9em;margin-top:.5em}\n"
    "figure text{font-size:13px;fill:#1d2733}\n"
    ".grid{stroke:#e6eaee}.ideal{stroke:#7b8794;stroke-dasharray:5 4}\n"
    ".curve{stroke:#1f6fb2;stroke-width:2}.mark{fill:#1f6fb2}\n"
    ".hit{fill:#1f6fb2;opacity:.45}.miss{fill:#d95f02;opacity:.85}\n";

/* One kernel's outcomes, and among them the first for each record. */
typedef struct Section {
    FILE *file;
    const Dataset *data;
    const Outcome *all;
    size_t all_count;
    Outcome *firsts;
    size_t count;
    double rmse;
} Section;

static void put_cell(FILE *file, const char *tag, const char *style_name, const char *text) {
    fprintf(file, "<%s class='%s'>", tag, style_name);
    put_markup(file, text);
    fprintf(file, "</%s>", tag);
}

/* With the decimals that give `rmse` three digits, so that a column lines up. */
static void put_amount(FILE *file, double value, double rmse) {
    double decimals = fmax(2 - floor(log10(rmse)), 0);
    if (decimals <= MOST_DECIMALS && fabs(value) < 1e9)
        fprintf(file, "%.*f", (int)decimals, value);
    else
        fprintf(file, "%.3e", value);
}

static void plot_predictions(const Section *section) {
    double low = HUGE_VAL, high = -HUGE_VAL;
    size_t stride = (section->count + MOST_POINTS - 1) / MOST_POINTS;
    for (const Outcome *at = section->firsts; at < section->firsts + section->count; at++) {
        low = fmin(low, fmin(at->predicted, at->record->value));
        high = fmax(high, fmax(at->predicted, at->record->value));
    }
    Plot plot = begin_plot(section->file, low, high, "measured", "predicted");
    for (size_t i = 0; i < section->count; i += stride) {
        const Outcome *at = &section->firsts[i];
        plot_point(&plot, at->record->value, at->predicted, at->is_hit ? "hit" : "miss",
                   at->record->id);
    }
    end_plot(&plot, stride > 1 ? "An even sample of the tested records. Orange ones lie outside "
                                 "their 95% interval."
                               : "Each tested record, once. Orange ones lie outside their 95% "
                                 "interval.");
}

/* A value lies in the central interval of level q if erf(|z| / sqrt 2) <= q. */
static void plot_calibration(const Section *section) {
    Plot plot = begin_plot(section->file, 0, 1, "claimed coverage", "observed coverage");
    double before = 0;
    for (int step = 1; step < LEVELS; step++) {
        double level = (double)step / LEVELS, covered = 0;
        char tip[64];
        for (const Outcome *at = section->all; at < section->all + section->all_count; at++)
            covered += erf(fabs(at->record->value - at->predicted) / at->sd / sqrt(2)) <= level;
        covered /= (double)section->all_count;
        snprintf(tip, sizeof tip, "%.0f%% intervals hold %.1f%%", 100 * level, 100 * covered);
        plot_line(&plot, level - 1.0 / LEVELS, before, level, covered, "curve");
        plot_point(&plot, level, covered, "mark", tip);
        before = covered;
    }
    end_plot(&plot, "Calibration. Below the diagonal the intervals are too narrow; above it, wider "
                    "than they need be.");
}

static void plot_reliability(const Section *section) {
    double counts[BINS] = {0}, claimed[BINS] = {0}, hits[BINS] = {0};
    for (const Outcome *at = section->all; at < section->all + section->all_count; at++) {
        int bin = (int)fmin(at->probability * BINS, BINS - 1);
        counts[bin]++;
        claimed[bin] += at->probability;
        hits[bin] += at->is_hit;
    }
    Plot plot = begin_plot(section->file, 0, 1, "claimed probability", "share that is right");
    for (int bin = 0, before = -1; bin < BINS; bin++) {
        char tip[64];
        if (counts[bin] == 0)
            continue;
        claimed[bin] /= counts[bin];
        hits[bin] /= counts[bin];
        if (before >= 0)
            plot_line(&plot, claimed[before], hits[before], claimed[bin], hits[bin], "curve");
        snprintf(tip, sizeof tip, "%.0f predictions", counts[bin]);
        plot_point(&plot, claimed[bin], hits[bin], "mark", tip);
        before = bin;
    }
    end_plot(&plot, "Calibration. Below the diagonal the model is too sure of its class.");
}

static void put_confusion(const Section *section) {
    FILE *file = section->file;
    size_t classes = (size_t)section->data->class_count;
    double *counts = allocate_matrix(classes, classes);
    for (const Outcome *at = section->firsts; at < section->firsts + section->count; at++)
        counts[(size_t)at->record->value * classes + (size_t)at->predicted]++;
    fputs("<figure class='wide'><table><tr><th>", file);
    for (size_t j = 0; j < classes; j++)
        put_cell(file, "th", "", section->data->class_names[j]);
    for (size_t i = 0; i < classes; i++) {
        fputs("\n<tr>", file);
        put_cell(file, "th", "", section->data->class_names[i]);
        for (size_t j = 0; j < classes; j++)
            fprintf(file, "<td class='%s'>%.0f", i == j ? "best" : "", counts[i * classes + j]);
    }
    fputs("</table><figcaption>Each tested record, once: a row for its measured class and a column "
          "for the predicted one.</figcaption></figure>\n",
          file);
    free(counts);
}

static double badness(const Outcome *outcome) {
    if (outcome->probability > 0)
        return outcome->is_hit ? 0 : outcome->loss;
    return fabs(outcome->predicted - outcome->record->value);
}

static int worse_first(const void *first, const void *second) {
    const Outcome *a = first, *b = second;
    if (badness(a) != badness(b))
        return badness(a) > badness(b) ? -1 : 1;
    return a->record < b->record ? -1 : a->record > b->record;
}

static void put_error(const Section *section, const Outcome *outcome) {
    FILE *file = section->file;
    const Record *record = outcome->record;
    fprintf(file, "<tr><td>%zu</td><td class='text'>", record->row);
    put_markup(file, record->id);
    put_cell(file, "div", "smiles", record->smiles);
    fputs("</td><td>", file);
    put_thumbnail(file, record->molecule);
    if (section->data->class_count) {
        put_cell(file, "td", "", section->data->class_names[(int)record->value]);
        put_cell(file, "td", "", section->data->class_names[(int)outcome->predicted]);
        fprintf(file, "<td>%.2f\n", outcome->probability);
        return;
    }
    double amounts[] = {record->value, outcome->predicted, outcome->sd,
                        outcome->predicted - record->value};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        fputs("<td>", file);
        put_amount(file, amounts[i], section->rmse);
    }
    putc('\n', file);
}

static void put_worst(const Section *section) {
    qsort(section->firsts, section->count, sizeof(Outcome), worse_first);
    if (badness(section->firsts) == 0)
        return;
    fprintf(section->file,
            "<h3>Worst errors</h3>\n<div class='wide'><table><tr><th>row<th class='text'>id<th>"
            "<th>measured<th>predicted%s\n",
            section->data->class_count ? "<th>probability" : "<th>sd<th>error");
    for (size_t i = 0; i < section->count && i < WORST_LISTED && badness(&section->firsts[i]) > 0;
         i++)
        put_error(section, &section->firsts[i]);
    fputs("</table></div>\n", section->file);
}

static void put_section(FILE *file, const Dataset *data, const Result *result, size_t count,
                        int is_open) {
    Section section = {.file = file,
                       .data = data,
                       .all = result->outcomes,
                       .all_count = count,
                       .firsts = allocate(data->count, sizeof(Outcome)),
                       .rmse = result->mean.rmse};
    char *is_seen = allocate(data->count, 1);
    for (const Outcome *at = result->outcomes; at < result->outcomes + count; at++) {
        if (!is_seen[at->record - data->records])
            section.firsts[section.count++] = *at;
        is_seen[at->record - data->records] = 1;
    }
    fprintf(file, "<details%s><summary>%s</summary>\n<div class='plots'>\n", is_open ? " open" : "",
            result->kernel);
    if (data->class_count) {
        put_confusion(&section);
        plot_reliability(&section);
    } else {
        plot_predictions(&section);
        plot_calibration(&section);
    }
    fputs("</div>\n", file);
    put_worst(&section);
    fputs("</details>\n", file);
    free(is_seen);
    free(section.firsts);
}

static void put_accuracy(FILE *file, const Result *result) {
    fprintf(file, "<td>%.1f", 100 * result->mean.hit_rate);
    if (!is_nan(result->hit_rate_error))
        fprintf(file, " &plusmn; %.1f", 100 * result->hit_rate_error);
    fprintf(file, "<td>%.3f", result->mean.loss);
}

static void put_errors(FILE *file, const Result *result, double best_rmse) {
    fputs("<td>", file);
    put_amount(file, result->mean.rmse, best_rmse);
    if (!is_nan(result->rmse_error)) {
        fputs(" &plusmn; ", file);
        put_amount(file, result->rmse_error, best_rmse);
    }
    fputs("<td>", file);
    put_amount(file, result->mean.mae, best_rmse);
    fprintf(file, "<td>%.3f<td>%.1f%%", result->mean.loss, 100 * result->mean.hit_rate);
}

static double share_of_commonest(const Dataset *data) {
    size_t counts[GOSPA_MAX_CLASSES] = {0}, most = 0;
    for (size_t i = 0; i < data->count; i++) {
        size_t count = ++counts[(int)data->records[i].value];
        most = count > most ? count : most;
    }
    return (double)most / (double)data->count;
}

static void put_kernels(FILE *file, const Dataset *data, const Result *results, size_t count,
                        const Result *best) {
    fprintf(file,
            "<h2>Kernels</h2>\n<div class='wide'><table><tr><th class='text'>kernel%s<th>seconds\n",
            data->class_count ? "<th>accuracy, %<th>log loss"
                              : "<th>RMSE<th>MAE<th>NLPD<th>in the 95% interval");
    for (const Result *result = results; result < results + count; result++) {
        fprintf(file, "<tr class='%s'><td class='text'>%s", result == best ? "best" : "",
                result->kernel);
        if (data->class_count)
            put_accuracy(file, result);
        else
            put_errors(file, result, best->mean.rmse);
        fprintf(file, "<td>%.1f\n", result->seconds);
    }
    fputs("</table></div>\n<p class='remark'>", file);
    if (data->class_count) {
        fprintf(file,
                "Always naming the commonest class is right for %.1f%%. Log loss also judges "
                "the probabilities",
                100 * share_of_commonest(data));
    } else {
        fputs("Always guessing the mean has an RMSE of ", file);
        put_amount(file, deviation_of(data), best->mean.rmse);
        fputs(". NLPD, the negative log predictive density of the standardised target, also "
              "judges the error bars",
              file);
    }
    fputs("; lower is better. &plusmn; is one standard error.</p>\n", file);
}

/* A page is passed around, and the folders above a file are nobody's business. */
static const char *last_name(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if ((*path == '/' || *path == '\\') && path[1])
            name = path + 1;
    return name;
}

static void put_head(FILE *file, const char *target, const Dataset *data, const Splits *splits) {
    char *title =
        format_text("Predicting %s in %s", target ? target : "the class", last_name(data->name));
    fputs("<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width'>\n<title>",
          file);
    put_markup(file, title);
    fprintf(file, "</title>\n<style>\n%s</style>\n", style);
    put_cell(file, "h1", "", title);
    fprintf(file, "\n<p>%zu measured records; ", data->count);
    if (splits->per_round == 1)
        fprintf(file, "%zu given split%s", splits->count, plural(splits->count));
    else
        fprintf(file, "%zu round%s of %zu-fold cross-validation", splits->count / splits->per_round,
                plural(splits->count / splits->per_round), splits->per_round);
    fputs(". Every prediction is of a record that its model had not seen.</p>\n", file);
    free(title);
}

void write_report(FILE *file, const char *target, const Dataset *data, const Splits *splits,
                  const Result *results, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (data->class_count ? results[i].mean.hit_rate > results[best].mean.hit_rate
                              : results[i].mean.rmse < results[best].mean.rmse)
            best = i;
    put_head(file, target, data, splits);
    put_kernels(file, data, results, count, &results[best]);
    for (size_t i = 0; i < count; i++)
        put_section(file, data, &results[i], splits->test_count, i == best);
    fputs("</html>\n", file);
}
