// Condition codes. TAL keeps one in a register; here it is a value, to be held in a local, since a
// global would be overwritten across a thread switch.
//
//   ConditionCode cc = READUPDATEX(0, buffer, size);    // CALL READUPDATEX(0, buffer, size);
//   if (cc.greater()) ...                               // IF > THEN ...

#ifndef TAL_CONDITION_H_
#define TAL_CONDITION_H_

#include <tal/fixed.h>
#include <tal/integer.h>

namespace tal {

class ConditionCode {
 public:
  // From the sign of a result, or of a Guardian call's `_cc_status`.
  template <class T>
    requires internal::PlainInteger<T> || internal::TalInteger<T> || internal::TalFixed<T>
  constexpr ConditionCode(const T& result) : sign_(result < 0 ? -1 : result != 0) {}

  // Kept as it is, so that the optimiser sees a test of memcmp for equality.
  constexpr ConditionCode(int result) : sign_(result) {}

  // From a REAL result.
  template <std::floating_point T>
  constexpr ConditionCode(T result) : sign_(result < 0 ? -1 : result != 0) {}

  // From a file-system error number: 0 is CCE, 1 to 9 CCG, and the rest CCL.
  static constexpr ConditionCode of_error(int error) { return error < 0 || error > 9 ? -1 : error; }

  // What TAL sets on loading a byte: CCL for a digit, CCE for a letter, else CCG.
  static constexpr ConditionCode of_byte(String byte) {
    if (byte >= '0' && byte <= '9') return -1;
    return (byte | ' ') >= 'a' && (byte | ' ') <= 'z' ? 0 : 1;
  }

  constexpr bool less() const { return sign_ < 0; }               // IF <  THEN
  constexpr bool less_or_equal() const { return sign_ <= 0; }     // IF <= THEN
  constexpr bool equal() const { return sign_ == 0; }             // IF =  THEN
  constexpr bool not_equal() const { return sign_ != 0; }         // IF <> THEN
  constexpr bool greater_or_equal() const { return sign_ >= 0; }  // IF >= THEN
  constexpr bool greater() const { return sign_ > 0; }            // IF >  THEN

 private:
  int sign_;
};

// The code that a comparison leaves. For an unsigned one, pass as_unsigned(left).
template <class A, class B>
constexpr ConditionCode order(const A& left, const B& right) {
  return left < right ? -1 : left != right;
}

// These give back their value, having noted an indicator for a later test.

template <class T>
constexpr T note_sign(ConditionCode& cc, T value) {
  cc = value;
  return value;
}

// What $ALPHA, $NUMERIC and $SPECIAL leave.
constexpr Int note_class(ConditionCode& cc, Int value) {
  cc = ConditionCode::of_byte(static_cast<String>(value.pattern()));
  return value;
}

template <class T>
constexpr T note_carry(bool& carry, T result) {
  carry = result.carry;
  return result;
}

// The result of a RETURNSCC function: `return {value, cc}`, or `return {value}` for the code that
// the value's own sign gives.
template <class T>
struct WithCondition {
  T value;
  ConditionCode cc = value;
};

}  // namespace tal

#endif  // TAL_CONDITION_H_
