// The waits that the soak's threads choose from, on shared objects that keep their own accounts.

#ifndef TESTS_SOAK_OPERATIONS_H_
#define TESTS_SOAK_OPERATIONS_H_

#include <threadimp.h>

#include <array>
#include <cstdint>
#include <random>
#include <source_location>

namespace soak {

extern std::mt19937_64 random_source;
extern std::array<ThreadImp*, 200> crew;  // Null where a thread has ended.

inline uint64_t below(uint64_t bound) { return random_source() % bound; }

// Ends the program if it does not hold.
void require(bool condition, std::source_location where = std::source_location::current());

void open_objects();
void do_random_operation();

// Once every thread has ended: checks that nothing was lost or made twice, and prints the counts.
void close_objects();

}  // namespace soak

#endif  // TESTS_SOAK_OPERATIONS_H_
