// Gives any text to the calls that parse names and formats, and aborts if they contradict each
// other. Buffers are of the exact size, so that a sanitizer sees an overrun.

#ifndef TESTS_PORTING_GUARDIAN_UTILITIES_PARSERS_H_
#define TESTS_PORTING_GUARDIAN_UTILITIES_PARSERS_H_

#include <string_view>

// Each returns whether the text was accepted.
bool try_as_file_name(std::string_view text);
bool try_as_format(std::string_view text);

#endif  // TESTS_PORTING_GUARDIAN_UTILITIES_PARSERS_H_
