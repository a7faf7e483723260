// Whether an exception could leave the caller, or would meet a noexcept function first.

#ifndef THREADIMP_CPP_MAY_THROW_H_
#define THREADIMP_CPP_MAY_THROW_H_

namespace threadimp::internal {

// False if the unwind tables show that a throw would end the program before any handler. GCC's show
// that for a noexcept function with nothing left to destroy; Clang's never do.
bool may_throw();

}  // namespace threadimp::internal

#endif  // THREADIMP_CPP_MAY_THROW_H_
