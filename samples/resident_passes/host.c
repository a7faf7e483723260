/* Runs the flag program twice in turn, and then four times at once. */

#include <resident.h>
#include <stdio.h>
#include <threadimp.h>

extern const Resident_Program resident_program_flag;

int main(void) {
  char* argv[] = {"flag"};
  int error = Resident_Register("flag", &resident_program_flag);

  puts("Twice in turn:");
  for (int run = 0; run < 2 && error == 0; ++run) error = Resident_Run("flag", 1, argv, NULL);

  puts("Four at once:");
  for (int run = 0; run < 4 && error == 0; ++run)
    error = Resident_Start("flag", 1, argv, NULL, NULL);
  return error != 0 ? error : Thread_Run();
}
