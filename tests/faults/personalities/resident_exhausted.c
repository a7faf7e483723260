/* With no memory, nothing new is registered or started, and an invocation still ends. */

#include <resident.h>

#include "tests/faults/check.h"
#include "tests/faults/personalities/exhaust.h"

extern const Resident_Program resident_program_tool;

void host_closes(FILE* stream) { fclose(stream); }

int main(void) {
  char* argv[] = {"/bin/tool", "abort"};
  Resident_Invocation* early = NULL;
  int status = 0;
  exhaust_memory();
  CHECK(Resident_Unload("tool") == ENOENT);
  CHECK(Resident_Register("tool", &resident_program_tool) == ENOMEM);
  CHECK(Resident_Run("tool", 2, argv, NULL) == ENOMEM);
  restore_memory();

  CHECK(Resident_Register("tool", &resident_program_tool) == 0);
  CHECK(Resident_Run("tool", 2, argv, NULL) == 0);
  CHECK(Resident_Start("tool", 2, argv, NULL, &early) == 0);
  exhaust_memory();
  CHECK(Resident_Run("tool", 2, argv, NULL) == ENOMEM);
  CHECK(Resident_Wait(early, -1, &status) == 0 && status == 134);
  CHECK(Resident_Unload("tool") == 0);
  restore_memory();
  puts("ok");
}
