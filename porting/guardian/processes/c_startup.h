/* What c_main.c, which nonstop-cc links into a program, asks of the library. */

#ifndef PORTING_GUARDIAN_PROCESSES_C_STARTUP_H_
#define PORTING_GUARDIAN_PROCESSES_C_STARTUP_H_

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the startup sequence, and from it the environment and the standard files. Returns the
 * arguments for main, which end in a null. */
char** Guardian_Start_C_Program_(int argc, char** argv);

#ifdef __cplusplus
}
#endif

#endif /* PORTING_GUARDIAN_PROCESSES_C_STARTUP_H_ */
