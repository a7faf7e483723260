/* One pipeline on static, swapped and stackless threads: the time and the memory of each. */

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "samples/three_ways/pipeline.h"

enum { MOST = 10 * 1000 * 1000, USAGE_ERROR = 2 };

static const char usage[] =
    "usage: three_ways [--stages N] [--items N]\n"
    "Runs one pipeline on static, swapped and stackless threads, and compares them.\n"
    "  --stages N  the threads in the pipeline (20000)\n"
    "  --items N   the numbers sent down it (200)\n";

static long parse_count(const char* option, const char* text) {
  char* end = NULL;
  const long count = strtol(text, &end, 10);
  if (*end != '\0' || count < 1 || count > MOST) {
    errx(USAGE_ERROR, "%s takes a number from 1 to %d, not '%s'", option, MOST, text);
  }
  return count;
}

static long resident_bytes(void) {
  static const char path[] = "/proc/self/smaps_rollup";
  FILE* file = fopen(path, "r");
  if (!file) err(EXIT_FAILURE, "%s", path);
  char line[256];
  long kibibytes = 0;
  while (fgets(line, sizeof(line), file)) sscanf(line, "Anonymous: %ld", &kibibytes);
  fclose(file);
  return kibibytes * 1024;
}

static void require(int error, const Way* way, const char* step) {
  if (error != 0) errx(EXIT_FAILURE, "cannot %s %s threads: %s", step, way->name, strerror(error));
}

static void measure(const Way* way, long stages, long items) {
  /* A stage wakes both neighbours, so there is a place with no thread at each end. */
  Stage* places = calloc(stages + 2, sizeof(Stage));
  if (!places) err(EXIT_FAILURE, "cannot allocate the stages");
  Stage* first = places + 1;
  Stage* sink = first + stages;
  for (Stage* stage = first; stage != sink; ++stage) stage->remaining = items;
  first->is_end = sink->is_end = true;
  require(Thread_Module_Init(NULL), way, "prepare for");

  const long bytes_before = resident_bytes();
  for (Stage* stage = first; stage != sink; ++stage) require(way->start(stage), way, "start");
  way->run_until_all_wait();
  const long bytes = resident_bytes() - bytes_before;

  const int64_t began = Thread_Now();
  first->full = true;
  way->wake(first);
  require(way->run_to_end(), way, "finish");
  const double microseconds = (double)(Thread_Now() - began);
  /* A stackless thread is aborted if there is no memory for its wait. */
  require(sink[-1].remaining > 0 ? ENOMEM : 0, way, "finish");

  printf("%-10s %10.1f %14.1f %17ld  %016" PRIx64 "\n", way->name, microseconds / 1000,
         microseconds * 1000 / (double)(stages * items), bytes / stages, sink->input);
  free(places);
}

/* In a process of its own, so that no way reuses the memory of another. */
static bool measure_in_child(const Way* way, long stages, long items) {
  fflush(stdout);
  const pid_t child = fork();
  if (child < 0) err(EXIT_FAILURE, "fork");
  if (child == 0) {
    measure(way, stages, items);
    exit(EXIT_SUCCESS);
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0) err(EXIT_FAILURE, "waitpid");
  if (WIFSIGNALED(status)) warnx("%s threads: %s", way->name, strsignal(WTERMSIG(status)));
  return status == 0;
}

int main(int argc, char** argv) {
  static const struct option options[] = {{"stages", required_argument, NULL, 's'},
                                          {"items", required_argument, NULL, 'i'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  long stages = 20000;
  long items = 200;
  for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    if (option == 's') {
      stages = parse_count("--stages", optarg);
    } else if (option == 'i') {
      items = parse_count("--items", optarg);
    } else {
      fputs(usage, option == 'h' ? stdout : stderr);
      return option == 'h' ? EXIT_SUCCESS : USAGE_ERROR;
    }
  }
  if (optind < argc) errx(USAGE_ERROR, "unexpected argument '%s'", argv[optind]);

  printf("%ld numbers through %ld stages\n", items, stages);
  printf("%-10s %10s %14s %17s  %s\n", "threads", "total ms", "ns per step", "bytes per thread",
         "sum");
  bool succeeded = measure_in_child(&static_way, stages, items);
  succeeded &= measure_in_child(&swapped_way, stages, items);
  succeeded &= measure_in_child(&stackless_way, stages, items);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
