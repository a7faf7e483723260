// How compiled TAL calls and is called. Link nonstop-gthread-tal.
//
// A procedure is a C function under its public name: values by value, references as pointers. A
// VARIABLE or EXTENSIBLE one takes a Given first.

#ifndef TAL_PROCEDURES_H_
#define TAL_PROCEDURES_H_

#include <tal/condition.h>
#include <tal/fixed.h>
#include <tal/integer.h>
#include <tal/storage.h>

#include <cstdint>
#include <type_traits>

// The linker's name for a declaration.
#define TAL_NAME(name) __asm__(name)

// The same for a name with a ^, which only Clang quotes by itself. GCC makes further names from
// that of a definition, so there the name is an alias for a plain one.
#ifdef __clang__
#define TAL_QUOTED_NAME(name) __asm__(name)
#define TAL_ALIASED_NAME(name, plain) __asm__(name)
#else
#define TAL_QUOTED_NAME(name) __asm__("\"" name "\"")
#define TAL_ALIASED_NAME(name, plain) \
  __asm__(plain);                     \
  __asm__(".globl \"" name "\"\n.set \"" name "\", " plain)
#endif

// Makes the link fail, with a message that says why, unless every unit that declares the block
// gives the same `length`: the linker keeps one such section for each length.
#define TAL_BLOCK_LENGTH(name, length)                                             \
  __asm__(".pushsection .rodata.tal_block,\"aG\",%progbits,\"tal." name "." length \
          "\",comdat\n"                                                            \
          ".globl \"BLOCK " name                                                   \
          " must have one length and dialect in all units\"\n"                     \
          "\"BLOCK " name                                                          \
          " must have one length and dialect in all units\": .byte 0\n"            \
          ".popsection")

namespace tal {

using Procedure = void (*)();

// ---- The program ----

// Calls the MAIN procedure. The module's link options have put every address below 2 GiB by then.
int run_program(Procedure main_procedure);

// The end of the MAIN procedure.
[[noreturn]] void stop_process();

// ---- VARIABLE and EXTENSIBLE ----

// Bit n is set if formal n, counted from 0, was passed.
struct Given {
  std::uint32_t mask;

  // $PARAM: 1 or 0.
  constexpr Int has(int formal) const { return static_cast<std::int16_t>(mask >> formal & 1); }
  // $OPTIONAL.
  constexpr Given with(int formal, bool passed) const {
    return {mask | std::uint32_t{passed} << formal};
  }
};

// ---- Condition codes ----
// A callee leaves its code here as it returns, and the caller takes it before any switch.

inline constinit thread_local ConditionCode returned_cc = 0;

template <class T>
T with_cc(T value, ConditionCode cc) {
  returned_cc = cc;
  return value;
}

template <class T>
T with_sign(T value) {
  return with_cc(value, value);
}

template <class T>
T note_returned(ConditionCode& cc, T value) {
  cc = returned_cc;
  return value;
}

// ---- Procedures as values ----

template <class Function>
Procedure procedure(Function* function) {
  return reinterpret_cast<Procedure>(function);
}

// pTAL's PROCADDR.
inline Int32 procedure_address(Procedure procedure, const OnOverflow& on = {}) {
  return address_of(reinterpret_cast<void*>(procedure), on);
}
inline Procedure procedure_at(Int32 address) {
  return reinterpret_cast<Procedure>(at<void>(address));
}

// Old TAL's is an index into a table. Both give null for 0, and the second for any unknown index.
Int procedure_index(Procedure procedure);
Procedure indexed_procedure(Int index);

namespace internal {

// A whole register suits the callee whatever its formal is: an address may arrive as a reference.
template <class T>
auto widened(T argument) {
  if constexpr (requires { typename T::Value; }) {
    return std::int64_t{signed_of(argument)};
  } else {
    return argument;
  }
}

}  // namespace internal

// A call through a PROC parameter or a PROCPTR.
template <class Result>
class Indirect {
 public:
  Indirect(Procedure target, const OnOverflow& on = {}) : target_(target) {
    if (target == nullptr) internal::overflowed(on, "call of a procedure that is not set", 0, -1);
    __asm__("" : "+r"(target_));  // The optimiser must not compare the two signatures.
  }

  template <class... Arguments>
  Result operator()(Arguments... arguments) const {
    using Function = Result (*)(decltype(internal::widened(arguments))...);
    return reinterpret_cast<Function>(target_)(internal::widened(arguments)...);
  }

 private:
  Procedure target_;
};

// A subprocedure is a lambda. One that is called before its end is declared as this first.
template <class Signature>
class Subproc;

template <class Result, class... Formals>
class Subproc<Result(Formals...)> {
 public:
  template <class Body>
  void define(Body& body) {
    body_ = &body;
    call_ = [](void* closure, Formals... formals) { return (*as<Body>(closure))(formals...); };
  }

  Result operator()(Formals... formals) const { return call_(body_, formals...); }

 private:
  void* body_ = nullptr;
  Result (*call_)(void*, Formals...) = nullptr;
};

// ---- Guardian calls ----
// These have the layouts of Guardian_Value and Guardian_Address. `{}` is an omitted argument.

struct SystemValue {
  constexpr SystemValue() = default;
  constexpr SystemValue(int number) : value(number), size(2) {}
  template <class T, class Value = typename T::Value>
  constexpr SystemValue(const T& number)
      : value(internal::signed_of(number)), size(sizeof(Value)) {}

  long long value = 0;
  int size = 0;
};

// A negative size tells the system that the memory is big-endian.
template <class T>
struct SystemReference {
  constexpr SystemReference() = default;
  SystemReference(const void* place) : address(place), size(-int{sizeof(T)}) {}
  SystemReference(Procedure procedure) : SystemReference(reinterpret_cast<void*>(procedure)) {}

  const void* address = nullptr;
  int size = 0;
};

// Of a call that gives both.
struct SystemResult {
  std::int32_t value;
  int cc;
};

inline std::int32_t note_status(ConditionCode& cc, SystemResult result) {
  cc = result.cc;
  return result.value;
}

}  // namespace tal

#endif  // TAL_PROCEDURES_H_
