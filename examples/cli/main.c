#include "options.h"
#include "platform.h"

int main(int count, char **words) {
    words = start_platform(&count, words);
    parse_options("inspect", INSPECT, count - 1, words + 1);
    print_options(stdout, INSPECT);
    return 2;
}
