/* Does what its first argument says. */

#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threadimp.h>
#include <unistd.h>

int initialised = 7; /* The counter has one of this name too. */
static char buffer[16];

static void first_handler(void) { printf("first %d;", initialised); }

static void second_handler(void) {
  Thread_Yield();
  printf("second;");
}

static void leave(int at_once, int status) {
  initialised = status;
  atexit(first_handler);
  atexit(second_handler);
  Thread_Yield();
  if (at_once) _exit(status);
  exit(status);
}

static void add_and_exit(intptr_t amount, intptr_t p2, intptr_t p3) {
  (void)p2, (void)p3;
  Thread_Yield();
  exit(initialised + (int)amount);
}

static void hang(intptr_t p1, intptr_t p2, intptr_t p3) {
  (void)p1, (void)p2, (void)p3;
  Thread_Suspend();
}

static bool says_goodbye;

static void goodbye(void) {
  if (says_goodbye) printf("goodbye;");
}

__attribute__((constructor)) static void construct(void) { atexit(goodbye); }

static void list_arguments(int argc, char** argv) {
  static const struct option words[] = {{"name", required_argument, NULL, 'n'}, {0}};
  opterr = 0;
  ++optind;
  for (int letter; (letter = getopt_long(argc, argv, "n:", words, NULL)) != -1;) {
    letter == 'n' ? printf("n=%s;", optarg) : printf("%c?;", optopt);
  }
  for (; optind < argc; ++optind) {
    Thread_Yield();
    printf("%s;", argv[optind]);
  }
}

static void report_late(void* value) {
  Thread_Yield();
  printf("%d;", *(int*)value);
}

static void leave_data(int number) {
  Thread_Key key;
  initialised = number;
  Thread_Key_Create(&key, report_late);
  Thread_Data_Set(key, &initialised);
}

static int use_streams(void) {
  char word[8];
  if (scanf("%7s", word) != 1) return 1;
  putchar(getchar());
  puts(word);
  fputs("named", stdout);
  errno = EDOM;
  perror("oh");
  return fclose(stdout);
}

int main(int argc, char** argv) {
  const char* action = argv[1];
  const int number = argc > 2 ? atoi(argv[2]) : 0;
  if (argv[argc] != NULL) return 99;
  if (strcmp(action, "exit") == 0) leave(0, number);
  if (strcmp(action, "_exit") == 0) leave(1, number);
  if (strcmp(action, "list") == 0) list_arguments(argc, argv);
  if (strcmp(action, "goodbye") == 0) says_goodbye = true;
  if (strcmp(action, "data") == 0) leave_data(number);
  if (strcmp(action, "streams") == 0) return use_streams();
  if (strcmp(action, "sleep") == 0) return Thread_Sleep(number);
  if (strcmp(action, "read") == 0) {
    Thread_Read(number, buffer, sizeof buffer - 1, -1);
    Thread_Sleep(100);
    printf("%s;", buffer);
  }
  if (strcmp(action, "threads") == 0) {
    initialised = number;
    Thread_Create_Static(1, hang, 0, 0, 0);
    Thread_Create(add_and_exit, 1, 0, 0);
    Thread_Suspend();
  }
  if (action[0] == '-') return getopt(argc, argv, "ab");
  return 0;
}
