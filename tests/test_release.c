/* A program written against release 1.0.0, and the files that it saved. Every later release must
   build it unchanged and give these results, so add to it and never edit it.

   test_release                  checks the API, and the files in tests/release/1.0.0
   test_release FOLDER...        checks the files in other folders
   test_release --save FOLDER    makes such files, with the results that they give */
#define GOSPA_MLG_IMPLEMENTATION
#include "gospa_mlg.h"

#include "release/calls.h"
#include "release/files.h"

int main(int argc, char **argv) {
    read_compounds();
    if (argc == 3 && strcmp(argv[1], "--save") == 0) {
        save_files(argv[2]);
    } else if (argc > 1) {
        for (int k = 1; k < argc; k++) {
            folder = argv[k];
            RUN(stored_files_give_their_results);
        }
    } else {
        RUN(constants_keep_their_values);
        RUN(molecules_are_read);
        RUN(distances_are_measured);
        RUN(a_pair_is_explained);
        RUN(a_model_is_fitted_updated_and_asked);
        RUN(kernels_and_processes_are_fitted);
        RUN(stored_files_give_their_results);
    }
    free_compounds();
    return check_exit_status();
}
