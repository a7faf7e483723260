/* How <cextdecs.h> lets a parameter be omitted. Nothing here is for a program to name.
 *
 * C allows an empty argument only in a macro call, so each Guardian call is a macro. It hands the
 * library every argument together with its size, which is 0 if it was omitted. The size also lets
 * a result fill a `long` where NonStop's prototype has 32 bits. */

#ifndef GUARDIAN_OMISSIBLE_H_
#define GUARDIAN_OMISSIBLE_H_

/* GCC and Clang have __VA_OPT__ in every dialect; this keeps -pedantic quiet about it. */
#pragma GCC system_header

typedef struct Guardian_Value {
  long long value;
  int size;
} Guardian_Value;

typedef struct Guardian_Address {
  void* address;
  int size; /* Of what it points to; 1 if that is unknown; negated if it is TAL's, and big-endian */
} Guardian_Address;

typedef struct Guardian_Value_And_Status {
  int value;
  int cc;
} Guardian_Value_And_Status;

#ifdef __cplusplus
#define GUARDIAN_EXTERN_ extern "C"
#else
#define GUARDIAN_EXTERN_ extern
#endif

static inline Guardian_Value guardian_value_(long long value, int size) {
  Guardian_Value result = {value, size};
  return result;
}

static inline Guardian_Address guardian_output_(void* address, int size) {
  Guardian_Address result = {address, size};
  return result;
}

static inline Guardian_Address guardian_input_(const void* address, int size) {
  return guardian_output_((void*)address, size);
}

#ifdef __cplusplus
extern "C++" {

/* The overloads whose second parameter is `int` are preferred. They take a std::optional. */

inline Guardian_Value guardian_number_(long long value, long) { return {value, 8}; }

template <class T>
auto guardian_number_(const T& value, int) -> decltype(value.has_value(), Guardian_Value()) {
  return value.has_value() ? guardian_number_(*value, 0) : Guardian_Value();
}

/* A field of the TAL kit, such as a big-endian one. */
template <class T, class Value = typename T::Value>
Guardian_Value guardian_number_(const T& field, int) {
  return {field.value(), sizeof(Value)};
}

template <class T>
Guardian_Value guardian_tag_(T tag, long) {
  return {(long long)tag, sizeof(T)};
}

template <class T>
auto guardian_tag_(T tag, int) -> decltype(tag.has_value(), Guardian_Value()) {
  return tag.has_value() ? guardian_tag_(*tag, 0) : Guardian_Value();
}

inline Guardian_Address guardian_result_(void* address, int) { return {address, 1}; }

template <class T, int Size = sizeof(T)>
Guardian_Address guardian_result_(T* address, int) {
  /* Excludes a big-endian field, which a result in host order would garble. */
  static_cast<void>(sizeof((long long)*address));
  return {address, Size};
}

template <class T>
auto guardian_result_(const T& address, int) -> decltype(address.has_value(), Guardian_Address()) {
  return address.has_value() ? guardian_result_(*address, 0) : Guardian_Address();
}
}

#define GUARDIAN_GIVEN_NUMBER_(x) guardian_number_(x, 0)
#define GUARDIAN_GIVEN_TAG_(x) guardian_tag_(x, 0)
#define GUARDIAN_GIVEN_RESULT_(x) guardian_result_(x, 0)

#else

#define GUARDIAN_GIVEN_NUMBER_(x) guardian_value_(x, 8)
#define GUARDIAN_GIVEN_TAG_(x) guardian_value_((long long)x, sizeof(1 ? x : 0))
/* Class 5 is pointers: a plain 0 has nothing to point to. */
#define GUARDIAN_GIVEN_RESULT_(x) \
  guardian_output_(               \
      x, __extension__ sizeof(*__builtin_choose_expr(__builtin_classify_type(x) == 5, x, "")))

#endif

#define GUARDIAN_FIRST_(first, ...) first
#define GUARDIAN_EITHER_(given, omitted, ...) \
  GUARDIAN_FIRST_(__VA_OPT__(given((__VA_ARGS__)), ) omitted(0, 0), )
#define GUARDIAN_GIVEN_INPUT_(x) guardian_input_(x, 1)
#define GUARDIAN_GIVEN_BUFFER_(x) guardian_output_(x, 1)
#define GUARDIAN_GIVEN_PROCEDURE_(x) guardian_output_((void*)(unsigned long)x, 1)

/* The kinds of parameter: a Number; a Tag, which may be a pointer; an Input buffer; a Buffer that
 * is written; a Result, which points to an integer of any size; and a Procedure. */
#define GUARDIAN_N_(x) GUARDIAN_EITHER_(GUARDIAN_GIVEN_NUMBER_, guardian_value_, x)
#define GUARDIAN_T_(x) GUARDIAN_EITHER_(GUARDIAN_GIVEN_TAG_, guardian_value_, x)
#define GUARDIAN_I_(x) GUARDIAN_EITHER_(GUARDIAN_GIVEN_INPUT_, guardian_output_, x)
#define GUARDIAN_B_(x) GUARDIAN_EITHER_(GUARDIAN_GIVEN_BUFFER_, guardian_output_, x)
#define GUARDIAN_R_(x) GUARDIAN_EITHER_(GUARDIAN_GIVEN_RESULT_, guardian_output_, x)
#define GUARDIAN_P_(x) GUARDIAN_EITHER_(GUARDIAN_GIVEN_PROCEDURE_, guardian_output_, x)

#define GUARDIAN_NO_MORE_(...) __VA_OPT__(, too_many_arguments)
#define GUARDIAN_EXCESS_(x) GUARDIAN_NO_MORE_(x)
#define GUARDIAN_ABSENT_(pragma) _Pragma(#pragma) 0

#endif /* GUARDIAN_OMISSIBLE_H_ */
