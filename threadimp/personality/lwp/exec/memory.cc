#include <exec/memory.h>

#include <cstdlib>

APTR AllocMem(ULONG size, ULONG flags) {
  if (size == 0) return nullptr;
  return (flags & MEMF_CLEAR) != 0 ? std::calloc(1, size) : std::malloc(size);
}

void FreeMem(APTR memory, ULONG /*size*/) { std::free(memory); }
