/* Runs a suite as a desktop program would run the library: in a German locale, on a thread with a
   stack of 256 KB. The linker's --wrap=main puts it in front of the suite's main. */
#define _POSIX_C_SOURCE 200809L
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

static int suite_status = 1;

static void *run_suite(void *argv) {
    suite_status = __real_main(1, argv);
    return NULL;
}

int __wrap_main(int argc, char **argv) {
    pthread_attr_t small_stack;
    pthread_t thread;
    (void)argc;
    if (!setlocale(LC_ALL, "de_DE") || strcmp(localeconv()->decimal_point, ",") != 0) {
        puts("FAIL there is no German locale");
        return 1;
    }
    if (pthread_attr_init(&small_stack) == 0 &&
        pthread_attr_setstacksize(&small_stack, (size_t)256 * 1024) == 0 &&
        pthread_create(&thread, &small_stack, run_suite, argv) == 0)
        pthread_join(thread, NULL);
    return suite_status;
}
