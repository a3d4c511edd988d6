#include "alloc.h"
#include "molecule_learner.h"

#include <stdio.h>

#define MOST_NAMED 20 /* of each kind of suspect */

typedef struct Subject {
    const gospa_model *model;
    gospa_model_summary summary;
    const Dataset *added;
} Subject;

static void describe_fit(const gospa_model_summary *summary) {
    static const char *const kernels[] = {"hybrid", "gospa", "counts"};
    const gospa_fit_options *fit = &summary->options;
    char landmarks[48] = "";
    if (fit->landmarks > 0)
        snprintf(landmarks, sizeof landmarks, ", through %d landmarks", fit->landmarks);
    note("fitted the %s kernel to %zu molecules%s", kernels[fit->kernel], summary->count,
         landmarks);
    if (fit->kernel != GOSPA_KERNEL_COUNTS)
        note("epsilon %.4g, length %.4g", fit->metric.epsilon, fit->length);
    if (summary->class_count)
        note("%d classes; leave-one-out accuracy %.3f", summary->class_count,
             1 - summary->left_out_error);
    else
        note("noise %.4g; leave-one-out RMSE %.4g", summary->noise, summary->left_out_error);
}

/* Such as "row 7 (aspirin) has 1.5". The caller frees it. */
static char *describe_measurement(const Subject *subject, size_t index) {
    gospa_training_molecule molecule = gospa_model_molecule(subject->model, index);
    size_t earlier = subject->summary.count - subject->added->count;
    char *value = subject->summary.class_count
                      ? format_text("'%s'", subject->summary.class_names[molecule.class_index])
                      : format_text("%.6g", molecule.value);
    char *text =
        index < earlier
            ? format_text("the model's molecule '%s' has %s", molecule.id, value)
            : format_text("row %zu (id %s) has %s", subject->added->records[index - earlier].row,
                          molecule.id, value);
    free(value);
    return text;
}

static void name_outlier(const Subject *subject, size_t index, const gospa_prediction *expected) {
    char *text = describe_measurement(subject, index);
    if (subject->summary.class_count)
        note("likely outlier: %s, where the others predict '%s' with probability %.2f", text,
             subject->summary.class_names[expected->class_index], expected->probability);
    else
        note("likely outlier: %s, where the others predict %.4g with sd %.2g", text, expected->mean,
             expected->sd);
    free(text);
}

static void name_disagreement(const Subject *subject, size_t first, size_t other) {
    char *a = describe_measurement(subject, first), *b = describe_measurement(subject, other);
    note("identical molecules disagree: %s, and %s", a, b);
    free(a);
    free(b);
}

void summarise_model(const void *model, const Dataset *added) {
    Subject subject = {model, gospa_model_describe(model), added};
    size_t outliers = 0, disagreements = 0;
    describe_fit(&subject.summary);
    for (size_t i = 0; i < subject.summary.count; i++) {
        gospa_training_molecule molecule = gospa_model_molecule(model, i);
        if (molecule.outlier && outliers++ < MOST_NAMED)
            name_outlier(&subject, i, &molecule.left_out);
    }
    if (outliers > MOST_NAMED)
        note("and %zu more likely outliers", outliers - MOST_NAMED);
    for (size_t i = 0; i < subject.summary.count; i++) {
        gospa_training_molecule molecule = gospa_model_molecule(model, i);
        if (molecule.disagrees && molecule.first_identical != i && disagreements++ < MOST_NAMED)
            name_disagreement(&subject, molecule.first_identical, i);
    }
    if (disagreements > MOST_NAMED)
        note("and %zu more disagreements", disagreements - MOST_NAMED);
}
