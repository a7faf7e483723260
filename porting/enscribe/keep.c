// Refers to kinds.cc, so that the linker keeps Enscribe's library even if the program names nothing
// in it.

void Guardian_Keep_Enscribe_(void);

__attribute__((used)) static void (*const keep)(void) = Guardian_Keep_Enscribe_;
