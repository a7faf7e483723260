// The operators whose precedence differs from C++'s, as macros that bind the way TAL's do, so an
// expression keeps its meaning with no new parentheses.
//
//   a LOR b LAND c     (a | b) & c        LAND, LOR and XOR rank with + and -
//   a LAND m == 0      (a & m) == 0
//   a + b SHL 1        a + (b << 1)       SHL, SHR and USHR (for '>>') rank above * and /
//
// Include this header after all others: they may use these names.

#ifndef TAL_WORDS_H_
#define TAL_WORDS_H_

#include <tal/integer.h>

#define LAND -::tal::internal::Word<'&'>{} -
#define LOR -::tal::internal::Word<'|'>{} -
#define XOR -::tal::internal::Word<'^'>{} -
#define SHL ->*::tal::internal::Word<'<'>{}->*
#define SHR ->*::tal::internal::Word<'>'>{}->*
#define USHR ->*::tal::internal::Word<'u'>{}->*

namespace tal::internal {

template <char Operation>
struct Word {};

// A left operand that has met its operator.
template <char Operation, class A>
struct Applied {
  A left;

  template <class B>
  constexpr auto operator-(const B& right) const {
    const auto a = beside<B>(left);
    const auto b = beside<A>(right);
    if constexpr (Operation == '&') return a & b;
    if constexpr (Operation == '|') return a | b;
    if constexpr (Operation == '^') return (a | b) & ~(a & b).value();
  }

  constexpr auto operator->*(int count) const {
    const auto a = operand<Int>(left);
    if constexpr (Operation == '<') return a << count;
    if constexpr (Operation == '>') return a >> count;
    if constexpr (Operation == 'u') return as_unsigned(a) >> count;
  }
};

template <class A, char Operation>
constexpr Applied<Operation, A> operator-(const A& left, Word<Operation> /*word*/) {
  return {left};
}

template <class A, char Operation>
constexpr Applied<Operation, A> operator->*(const A& left, Word<Operation> /*word*/) {
  return {left};
}

}  // namespace tal::internal

#endif  // TAL_WORDS_H_
