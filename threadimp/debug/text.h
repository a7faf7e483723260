// A thread's name is the user's text, and may hold any bytes.

#ifndef THREADIMP_DEBUG_TEXT_H_
#define THREADIMP_DEBUG_TEXT_H_

#include <threadimp/thread.h>

#include <array>
#include <string_view>

namespace threadimp::debug {

// The longest escape takes six bytes.
using QuotedName = std::array<char, (6 * THREAD_NAME_MAX) + 3>;

// As a JSON string, which can neither break a line nor drive a terminal. A byte that is not UTF-8
// becomes U+FFFD. Async-signal-safe.
std::string_view quote(std::string_view name, QuotedName& quoted);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_TEXT_H_
