/* One model, many threads. */
#include "model_data.h"

#include <fenv.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

enum {
    THREADS = 4,
    TRAINED = 40,
    QUERIES = 20
};

static samples *made;

/* All that a host can do with a model that it shares. */
typedef struct visit {
    const gospa_model *model;
    fenv_t mode; /* bits agree only under one mode, and MinGW's new threads start in another */
    int failed;
    gospa_prediction predictions[QUERIES];
    gospa_suggestion suggestion;
    size_t file_size;
} visit;

static void *pay_visit(void *data) {
    visit *own = (visit *)data;
    gospa_molecule *const *queries = made->molecules + TRAINED;
    gospa_measurements more = values_of(made, TRAINED, 2);
    gospa_model *grown = NULL;
    size_t found;
    fesetenv(&own->mode);
    own->failed =
        gospa_model_predict(NULL, own->model, queries, QUERIES, NULL, own->predictions, NULL) ||
        gospa_model_suggest(NULL, own->model, queries, 5, GOSPA_MAXIMIZE, 1, &own->suggestion,
                            &found, NULL) ||
        gospa_model_update(NULL, own->model, &more, GOSPA_HOLD, &grown, NULL);
    own->file_size = gospa_model_save(own->model, NULL, 0);
    gospa_model_free(grown);
    return NULL;
}

#ifdef _WIN32
static DWORD WINAPI start_visit(void *data) {
    return pay_visit(data) != NULL;
}

static void visit_at_once(visit *visits) {
    HANDLE threads[THREADS];
    for (int k = 0; k < THREADS; k++)
        CHECK(threads[k] = CreateThread(NULL, 0, start_visit, &visits[k], 0, NULL));
    for (int k = 0; k < THREADS; k++)
        CHECK(WaitForSingleObject(threads[k], INFINITE) == 0 && CloseHandle(threads[k]));
}
#else
static void visit_at_once(visit *visits) {
    pthread_t threads[THREADS];
    for (int k = 0; k < THREADS; k++)
        CHECK(pthread_create(&threads[k], NULL, pay_visit, &visits[k]) == 0);
    for (int k = 0; k < THREADS; k++)
        CHECK(pthread_join(threads[k], NULL) == 0);
}
#endif

static void check_shared(gospa_fit_options options) {
    static visit visits[THREADS];
    visit alone = {0};
    gospa_model *model = fitted(values_of(made, 0, TRAINED), options);
    alone.model = model;
    fegetenv(&alone.mode);
    for (int k = 0; k < THREADS; k++)
        visits[k] = alone;
    visit_at_once(visits);
    pay_visit(&alone);
    for (const visit *own = visits; own < visits + THREADS; own++) {
        CHECK(!own->failed && own->file_size == alone.file_size);
        CHECK(own->suggestion.score == alone.suggestion.score);
        for (int i = 0; i < QUERIES; i++)
            CHECK(same_prediction(own->predictions[i], alone.predictions[i]));
    }
    gospa_model_free(model);
}

static void threads_share_a_model(void) {
    gospa_fit_options options = quick_options(GOSPA_KERNEL_HYBRID);
    check_shared(options);
    options.landmarks = 10;
    check_shared(options);
}

static void a_fit_does_not_depend_on_its_threads(void) {
    gospa_measurements data = values_of(made, 0, 100);
    gospa_fit_options options = quick_options(GOSPA_KERNEL_HYBRID);
    gospa_context context = {0};
    gospa_model *models[2];
    for (int k = 0; k < 2; k++) {
        context.threads = 1 + 2 * k;
        CHECK(!gospa_model_fit(&context, &data, &options, &models[k], NULL));
    }
    CHECK(predict_alike(models[0], models[1], made));
    gospa_model_free(models[0]);
    gospa_model_free(models[1]);
}

int main(void) {
    made = make_samples(110, 0.1);
    RUN(threads_share_a_model);
    RUN(a_fit_does_not_depend_on_its_threads);
    free_samples(made);
    return check_exit_status();
}
