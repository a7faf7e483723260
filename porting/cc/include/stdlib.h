/* On NonStop, <stdlib.h> also declares the functions that give the startup messages. */

#include <guardian/startup.h>
#include_next <stdlib.h>
