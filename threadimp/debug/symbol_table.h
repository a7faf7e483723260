// Function names without the heap, which libunwind's own lookup takes.

#ifndef THREADIMP_DEBUG_SYMBOL_TABLE_H_
#define THREADIMP_DEBUG_SYMBOL_TABLE_H_

#include <cstdint>
#include <span>
#include <string_view>

namespace threadimp::debug {

// Copies into `name`, with a terminator, that of the function at this address of an ELF file. Empty
// if the file does not say. Async-signal-safe.
std::string_view read_function_name(const char* path, uintptr_t address, std::span<char> name);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_SYMBOL_TABLE_H_
