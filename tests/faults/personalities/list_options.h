/* Prints all that getopt shows of some arguments. argv[0] is the letters to look for, behind one
 * that chooses the function. */

#ifndef TESTS_FAULTS_PERSONALITIES_LIST_OPTIONS_H_
#define TESTS_FAULTS_PERSONALITIES_LIST_OPTIONS_H_

#include <getopt.h>
#include <stdio.h>

static inline void list_options(FILE* out, int argc, char** argv) {
  int flag = 0;
  const struct option words[] = {
      {"all", no_argument, NULL, 'a'},         {"allow", required_argument, NULL, 'l'},
      {"color", optional_argument, NULL, 'c'}, {"colour", optional_argument, NULL, 'c'},
      {"flag", no_argument, &flag, 5},         {NULL, 0, NULL, 0}};
  const char* letters = argv[0] + 1;
  for (int result = 0; result != -1;) {
    int found = -1;
    if (argv[0][0] == 'S') result = getopt(argc, argv, letters);
    if (argv[0][0] == 'L') result = getopt_long(argc, argv, letters, words, &found);
    if (argv[0][0] == 'O') result = getopt_long_only(argc, argv, letters, words, &found);
    fprintf(out, "%d at %d, %s, word %d, flag %d", result, optind, optarg ? optarg : "none", found,
            flag);
    if (result == '?' || result == ':') fprintf(out, ", optopt %d", optopt);
    for (int index = 1; index < argc; ++index) fprintf(out, " %s", argv[index]);
    fputc('\n', out);
  }
}

#endif /* TESTS_FAULTS_PERSONALITIES_LIST_OPTIONS_H_ */
