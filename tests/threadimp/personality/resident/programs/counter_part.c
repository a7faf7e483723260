int next_in_other_file(void) {
  static int calls;
  return ++calls;
}
