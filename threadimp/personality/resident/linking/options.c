/* GNU getopt. The C library's cannot be lent to an invocation: it keeps its place in hidden
 * variables, and complains on the process's stderr. */

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "stand_ins.h"

STAND_IN int optind = 1;
STAND_IN int opterr = 1;
STAND_IN int optopt = '?';
STAND_IN char* optarg;

struct Call {
  int argc;
  char** argv;
  const char* letters;
  const struct option* words;
  int* found;
  bool single_dash; /* A long option may have one. */
};

/* What becomes of operands, the arguments that are no options. */
static enum { kNotBegun, kMoveToEnd, kStopAtFirst, kReturnInTurn } ordering;

static char* cluster; /* The letters that are left of the argument at optind, or null. */

/* The operands that have been passed over are argv[operands_start] to before argv[operands_end]. */
static int operands_start;
static int operands_end;

/* Returns `result`. */
__attribute__((format(printf, 3, 4))) static int refuse(const struct Call* call, int result,
                                                        const char* format, ...) {
  if (!opterr || call->letters[0] == ':') return result;
  fprintf(stderr, "%s: ", call->argv[0]);
  WITH_ARGUMENTS(format, vfprintf(stderr, format, arguments));
  putc('\n', stderr);
  return result;
}

static int missing_argument(const struct Call* call) { return call->letters[0] == ':' ? ':' : '?'; }

static bool is_operand(const char* argument) { return argument[0] != '-' || argument[1] == '\0'; }

static void reverse(char** first, char** end) {
  for (; first < --end; ++first) {
    char* held = *first;
    *first = *end;
    *end = held;
  }
}

/* Moves the operands behind the options that have been taken since, to end at optind. */
static void gather_operands(char** argv) {
  if (operands_end > optind) operands_end = optind;
  if (operands_start > optind) operands_start = optind;
  if (operands_start < operands_end && operands_end < optind) {
    reverse(argv + operands_start, argv + operands_end);
    reverse(argv + operands_end, argv + optind);
    reverse(argv + operands_start, argv + optind);
  }
  operands_start += optind - operands_end;
  operands_end = optind;
}

/* Brings optind to the next argument to return; false if there is none. */
static bool advance(const struct Call* call) {
  gather_operands(call->argv);
  while (ordering == kMoveToEnd && optind < call->argc && is_operand(call->argv[optind])) {
    operands_end = ++optind;
  }
  if (optind < call->argc && strcmp(call->argv[optind], "--") != 0) {
    return ordering != kStopAtFirst || !is_operand(call->argv[optind]);
  }
  if (optind < call->argc) {
    ++optind;
    gather_operands(call->argv);
  }
  optind = operands_start;
  return false;
}

/* The option that has this name, or whose name begins so. */
static const struct option* look_up(const struct Call* call, const char* name, bool* ambiguous) {
  const size_t length = strcspn(name, "=");
  const struct option* match = NULL;
  for (const struct option* word = call->words; word->name != NULL; ++word) {
    if (strncmp(word->name, name, length) != 0) continue;
    if (word->name[length] == '\0') {
      *ambiguous = false;
      return word;
    }
    if (match == NULL) {
      match = word;
    } else if (call->single_dash || word->has_arg != match->has_arg || word->flag != match->flag ||
               word->val != match->val) {
      *ambiguous = true;
    }
  }
  return match;
}

/* `name` is in the argument at optind. */
static int take_word(const struct Call* call, const char* dashes, char* name) {
  bool ambiguous = false;
  const struct option* word = look_up(call, name, &ambiguous);
  char* value = strchr(name, '=');
  ++optind;
  if (word == NULL || ambiguous) {
    optopt = 0;
    return refuse(call, '?',
                  ambiguous ? "option '%s%s' is ambiguous" : "unrecognized option '%s%s'", dashes,
                  name);
  }
  if (value != NULL && word->has_arg == no_argument) {
    optopt = word->val;
    return refuse(call, '?', "option '%s%s' doesn't allow an argument", dashes, word->name);
  }
  if (value != NULL) {
    optarg = value + 1;
  } else if (word->has_arg == required_argument) {
    if (optind >= call->argc) {
      optopt = word->val;
      return refuse(call, missing_argument(call), "option '%s%s' requires an argument", dashes,
                    word->name);
    }
    optarg = call->argv[optind++];
  }
  if (call->found != NULL) *call->found = (int)(word - call->words);
  if (word->flag == NULL) return word->val;
  *word->flag = word->val;
  return 0;
}

static int take_letter(const struct Call* call) {
  const int letter = (int)cluster[0]; /* Negative above 127, as in the C library. */
  char* rest = cluster[1] != '\0' ? cluster + 1 : NULL;
  const char* known = letter == ':' || letter == ';' ? NULL : strchr(call->letters, letter);
  /* With "W;" among the letters, -W NAME means --NAME. */
  const bool names_word = known != NULL && letter == 'W' && known[1] == ';' && call->words != NULL;
  const bool has_argument = names_word || (known != NULL && known[1] == ':');
  cluster = has_argument ? NULL : rest;
  if (rest == NULL) ++optind;
  if (known == NULL) {
    optopt = letter;
    return refuse(call, '?', "invalid option -- '%c'", letter);
  }
  if (!has_argument || (rest == NULL && !names_word && known[2] == ':')) return letter;
  if (rest == NULL && optind >= call->argc) {
    optopt = letter;
    return refuse(call, missing_argument(call), "option requires an argument -- '%c'", letter);
  }
  char* argument = rest != NULL ? rest : call->argv[optind];
  if (names_word) {
    struct Call plain = *call;
    plain.single_dash = false;
    return take_word(&plain, "-W ", argument);
  }
  optarg = argument;
  ++optind;
  return letter;
}

static bool is_word_with_one_dash(const struct Call* call, const char* name) {
  if (!call->single_dash) return false;
  if (strchr(call->letters, name[0]) == NULL) return true;
  bool ambiguous = false;
  return name[1] != '\0' && look_up(call, name, &ambiguous) != NULL;
}

static int next_option(struct Call call, bool is_posix) {
  if (call.argc < 1) return -1;
  const char sign = call.letters[0];
  if (sign == '+' || sign == '-') ++call.letters;
  if (ordering == kNotBegun || optind == 0) {
    const bool stops = sign == '+' || is_posix || getenv("POSIXLY_CORRECT") != NULL;
    ordering = stops ? kStopAtFirst : kMoveToEnd;
    if (sign == '-') ordering = kReturnInTurn;
    if (optind == 0) optind = 1;
    operands_start = operands_end = optind;
    cluster = NULL;
  }
  optarg = NULL;
  if (cluster != NULL) return take_letter(&call);
  if (optind > call.argc || !advance(&call)) return -1;

  char* argument = call.argv[optind];
  if (is_operand(argument)) {
    optarg = call.argv[optind++];
    return 1;
  }
  if (call.words != NULL && argument[1] == '-') return take_word(&call, "--", argument + 2);
  if (call.words != NULL && is_word_with_one_dash(&call, argument + 1)) {
    return take_word(&call, "-", argument + 1);
  }
  cluster = argument + 1;
  return take_letter(&call);
}

STAND_IN int getopt(int argc, char* const* argv, const char* letters) {
  return next_option((struct Call){argc, (char**)argv, letters, NULL, NULL, false}, false);
}

STAND_IN int getopt_long(int argc, char* const* argv, const char* letters,
                         const struct option* words, int* found) {
  return next_option((struct Call){argc, (char**)argv, letters, words, found, false}, false);
}

STAND_IN int getopt_long_only(int argc, char* const* argv, const char* letters,
                              const struct option* words, int* found) {
  return next_option((struct Call){argc, (char**)argv, letters, words, found, true}, false);
}

/* What getopt becomes under _POSIX_C_SOURCE. */
STAND_IN int __posix_getopt(int argc, char* const* argv, const char* letters) {
  return next_option((struct Call){argc, (char**)argv, letters, NULL, NULL, false}, true);
}
