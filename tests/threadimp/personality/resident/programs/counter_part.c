int optind = 1; /* As in a program that brings its own getopt. */

int next_in_other_file(void) {
  static int calls;
  return calls += optind;
}
