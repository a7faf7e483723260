// Whether an exception could leave the caller, or would end the program.

#ifndef THREADIMP_CPP_MAY_THROW_H_
#define THREADIMP_CPP_MAY_THROW_H_

#include <typeinfo>

namespace threadimp::internal {

// True if the unwind tables lead to a handler for `type`, which has no base class. In Clang's a
// noexcept function looks like a `catch (...)`. GCC's show one only if it has nothing left to
// destroy.
bool may_throw(const std::type_info& type, bool trusts_catch_all);

}  // namespace threadimp::internal

#endif  // THREADIMP_CPP_MAY_THROW_H_
