// One case for each point where a naive translation of TAL goes wrong.

#include <tal/kit.h>

#include <boost/test/unit_test.hpp>
#include <string_view>

#include "tests/support/child.h"

// Last, since Boost has a use of its own for XOR.
#include <tal/words.h>

// Boost's own macros print their operands, which costs more to compile than all of the kit.
#define CHECK(...) check((__VA_ARGS__), __LINE__)
#define CHECK_TRAP(cause, ...) \
  support::check_fault({"TAL trap", cause}, [&] { static_cast<void>(__VA_ARGS__); })

namespace {

using namespace tal;

void check(bool holds, int line) { BOOST_CHECK_MESSAGE(holds, "line " << line); }

template <class Bytes>
std::string_view text(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(&bytes), sizeof(bytes)};
}

template <class A, class B>
concept Adds = requires(A a, B b) { a + b; };
template <class A>
concept HasCaret = requires(A a) { a ^ a; };
template <class A>
concept HasRemainder = requires(A a) { a % a; };
template <class A>
concept NegationCompares = requires(A a) { (!a) == a; } || requires(A a) { (!a) < 1; };
template <int Left, int Right, class T>
concept HasField = requires(T x) { bits<Left, Right>(x); };

BOOST_AUTO_TEST_CASE(a_caret_is_not_exclusive_or) {
  static_assert(!HasCaret<Int> && HasCaret<int>);
  CHECK((Int(0b1100) XOR 0b1010) == 0b0110);
  CHECK((Int32(-1) XOR 1) == -2);
}

BOOST_AUTO_TEST_CASE(constants_keep_their_base_and_type) {
  CHECK("010"_tal == 10 && "%17"_tal == 15 && "%B101"_tal == 5 && "%H1F"_tal == 31);
  CHECK("%177777"_tal == -1 && "-5"_tal == -5);
  CHECK("%H1F%D"_tal == Int32(31) && "70000D"_tal == Int32(70000));
  static_assert(std::same_as<decltype("7.50F"_tal), Fixed<2>>);
  CHECK("-7.50F"_tal.stored() == -750);
  CHECK(assigned("AB") == 0x4142 && assigned("A") == 0x0041 && initialized("A") == 0x4100);
}

BOOST_AUTO_TEST_CASE(types_have_their_own_widths) {
  static_assert(sizeof(Int) == 2 && sizeof(Int32) == 4 && sizeof(Fixed<2>) == 8);
  static_assert(std::is_trivial_v<Int> && std::is_trivial_v<BigEndian<Fixed<2>>>);
  static_assert(Adds<Int, Int> && Adds<Int, int> && !Adds<Int, Int32> && !Adds<Int, Fixed<0>>);
  static_assert(!std::convertible_to<Int, Int32> && !std::convertible_to<Int32, Int>);
  Int word = 0x1FF;
  String byte = word;
  CHECK(Int(byte) == 255);
  CHECK(Unsigned<3>(Int(15)) + 1 == 8 && Unsigned<20>(-1) == Int32(0xFFFFF));
  CHECK_TRAP("does not fit", Int(65536 + byte));
  CHECK_TRAP("does not fit", Int32(0x100000000L + byte));
}

BOOST_AUTO_TEST_CASE(signed_arithmetic_traps_and_does_not_widen) {
  Int top = 32767;
  Int bottom = -32768;
  CHECK(top + bottom == -1 && Int(-7) / 2 == -3 && Int(181) * 181 == 32761);
  CHECK_TRAP("32767 + 1", top + 1);
  CHECK_TRAP("overflow", ++top);
  CHECK_TRAP("overflow", bottom - 1);
  CHECK_TRAP("overflow", top * 2);
  CHECK_TRAP("overflow", bottom / -1);
  CHECK_TRAP("overflow", -bottom);
  CHECK_TRAP("division by zero", top / 0);
  CHECK_TRAP("overflow", $DBL(top) * 100000);
  static_assert(!HasRemainder<Int>);
}

BOOST_AUTO_TEST_CASE(with_traps_off_overflow_is_reported) {
  const auto sum = untrapped(Int(32767)) + 1;
  CHECK(sum == -32768 && sum.overflow && !sum.carry);
  CHECK(!(untrapped(Int(2)) * 3).overflow && (untrapped(Int32(65536)) * 65536).overflow);
  CHECK((untrapped(Int(1)) / 0).overflow && (untrapped(Int(-32768)) / -1).overflow);
  const Fixed<0> most = INT64_MAX;
  CHECK((untrapped(most) + 1).overflow && (untrapped(most) * most).overflow);
  CHECK(!(untrapped(most) - 1).overflow && untrapped(most) - 1 == INT64_MAX - 1);
}

BOOST_AUTO_TEST_CASE(quoted_operators_are_unsigned) {
  const Int all = -1;
  CHECK(as_unsigned(all) + 2 == 1 && (as_unsigned(all) + 2).carry);
  CHECK((as_unsigned(Int(5)) - 5).carry && !(as_unsigned(Int(4)) - 5).carry);
  CHECK(as_unsigned(all) * all == Int32(0xFFFE0001));
  CHECK(as_unsigned(Int32(100000)) / 3 == Int(33333) && as_unsigned(Int32(100000)) % 3 == Int(1));
  CHECK(as_unsigned(all) > 1 && all < 1 && as_unsigned(all) == 65535);
  CHECK_TRAP("overflow", as_unsigned(Int32(200000)) / 3);
  CHECK_TRAP("overflow", as_unsigned(Int32(200000)) % 3);
  CHECK_TRAP("division by zero", as_unsigned(Int32(1)) % 0);
  const Fixed<0> wide = as_unsigned(Int32(-1)) * Int32(16);
  CHECK(wide == 0xFFFFFFFF0 && as_unsigned(wide) / 16 == Int32(-1));
  CHECK(as_unsigned(wide + 3) % 16 == 3);
}

BOOST_AUTO_TEST_CASE(shifts_stay_within_the_width) {
  const Int all = -1;
  CHECK((as_unsigned(all) >> 8) == 0xFF && (all >> 8) == -1 && (all << 8) == 0xFF00);
  CHECK((as_unsigned(Int(0x4001)) << 2) == 4 && (Int(1) << 16) == 0);
  CHECK((as_unsigned(Int32(-1)) >> 31) == 1);
  CHECK_TRAP("shift count", all << 32);
}

BOOST_AUTO_TEST_CASE(operators_keep_their_precedence) {
  const Int a = 1;
  const Int b = 2;
  CHECK(a + b SHL 1 == 5 && b * Int(-4) SHR 1 == -4 && Int(-1) USHR 12 + a == 16);
  CHECK(a LOR b LAND 2 == 2);
  CHECK(a + b LAND 2 + a == 3);
  CHECK(a LAND b == 0);
  static_assert(!NegationCompares<Int>);
  const Int negated = !Int(0);
  CHECK(!Int(0) && !(!a) && negated == -1);
}

BOOST_AUTO_TEST_CASE(true_is_minus_one) {
  const Int a = 1;
  const Int stored = a < 2;
  CHECK(stored == -1 && a + (a < 2) == 0 && (Int(0x70) & (a < 2)) == 0x70 && Int(a > 2) == 0);
}

BOOST_AUTO_TEST_CASE(fixed_scales_as_in_tal) {
  CHECK("7.50F"_tal / "2.00F"_tal == 3 && $SCALE<2>("7.50F"_tal) / "2.00F"_tal == "3.75F"_tal);
  CHECK(("1.5F"_tal + "0.25F"_tal).stored() == 175 && ("1.5F"_tal * "0.25F"_tal).stored() == 375);
  CHECK("1.5F"_tal - 2 == -"0.50F"_tal && "1.5F"_tal > "1.49F"_tal);
  CHECK(Fixed<1>("-1.29F"_tal).stored() == -12 && Fixed<-2>(1299).stored() == 12);
  CHECK(rounded<1>("1.25F"_tal).stored() == 13 && rounded<1>("-1.250F"_tal).stored() == -13);
  CHECK(rounded<1>("1.249F"_tal).stored() == 12);
  Fixed<2> most = Fixed<2>::from_stored(INT64_MAX);
  CHECK_TRAP("overflow", most += "0.01F"_tal);
  CHECK_TRAP("overflow", Fixed<3>(most));
  CHECK_TRAP("division by zero", most / 0);
}

BOOST_AUTO_TEST_CASE(bit_zero_is_the_top) {
  Int word = 0x8001;
  CHECK(bit<0>(word) == 1 && bit<15>(word) == 1 && !bit<14>(word) && bits<0, 7>(word) == 0x80);
  bits<4, 7>(word) = 0x1F;
  CHECK(word == 0x8F01 && bits<0, 15>(word) == word && bits<12, 15>(word + 1) == 2);
  Int other = 0;
  bits<4, 7>(other) = bits<4, 7>(word);
  CHECK(other == 0x0F00);
  String byte = 0;
  bit<8>(byte) = true;
  CHECK(byte == 0x80);
  Int32 wide = 0;
  bits<0, 1>(wide) = 2;
  CHECK(wide == INT32_MIN && bits<0, 31>(wide) == wide && bits<1, 1>(short{0x4000}) == 1);
  static_assert(HasField<8, 15, String> && !HasField<0, 7, String> && !HasField<0, 16, Int>);
}

BOOST_AUTO_TEST_CASE(arrays_have_a_lower_bound) {
  Array<Int, -1, 2> a = {10, 20, 30, 40};
  CHECK(a[-1] == 10 && a[Int(2)] == 40 && $OCCURS(a) == 4 && sizeof(a) == 8);
  CHECK_TRAP("index out of bounds: 3", a[3]);
  CHECK_TRAP("index out of bounds: -2", a[-2]);
  Array<String, 1, 4> from_one{};
  CHECK_TRAP("index out of bounds: 0", move_to(from_one));
}

struct Shared2 {
  String kind;
  BigEndian<Int32> number;
  String state;
  Array<Int, 0, -1> marker;
  BigEndian<Fixed<2>> balance;
};

BOOST_AUTO_TEST_CASE(records_are_big_endian_and_shared2) {
  CHECK($OFFSET(Shared2, number) == 2 && $OFFSET(Shared2, state) == 6);
  CHECK($OFFSET(Shared2, marker) == 8 && $BITOFFSET(Shared2, balance) == 64);
  Shared2 record{};
  record.number = 0x01020304;
  record.balance = "-0.02F"_tal;
  record.balance += 3;
  CHECK(text(record.number) == "\1\2\3\4" && record.number.bytes()[0] == 1);
  CHECK(record.number + 1 == 0x01020305 && record.balance == "2.98F"_tal);
  CHECK(text(record.balance) == std::string_view("\0\0\0\0\0\0\1\x2A", 8));

  // A run of UNSIGNED(3), UNSIGNED(13) fills its word from the top.
  BigEndian<Int> run = 0;
  bits<0, 2>(run) = 7;
  bits<3, 15>(run) = 1;
  CHECK(text(run) == "\xE0\x01");
  CHECK(text(BigEndian<Int>(assigned("AB"))) == "AB");
}

BOOST_AUTO_TEST_CASE(address_shifts_are_casts) {
  Array<BigEndian<Int>, 0, 1> pair = {0x4142, 0x4344};
  String* bytes = byte_address(&pair[0]);
  CHECK(bytes[2] == 'C' && word_address<BigEndian<Int>>(bytes + 3) == &pair[1]);
}

BOOST_AUTO_TEST_CASE(a_wide_address_is_never_truncated) {
  Int local = 0;
  CHECK_TRAP("does not fit INT(32)", $XADR(local));
  CHECK_TRAP("does not fit INT(32)", address32(reinterpret_cast<void*>(0x80000000)));
  CHECK_TRAP("not an address", pointer<Int>(-1));
  CHECK(address32(pointer<Int32>(Int32(0x7FFF0000) + 4)) == 0x7FFF0004);
}

BOOST_AUTO_TEST_CASE(a_condition_code_is_a_value) {
  const ConditionCode first = Int(-5);
  const ConditionCode second = "0.01F"_tal;
  CHECK(first.less() && first.less_or_equal() && first.not_equal() && !first.greater_or_equal());
  CHECK(second.greater() && !second.equal() && ConditionCode(0).equal());
  CHECK(ConditionCode::of_error(6).greater() && ConditionCode::of_error(10).less());
  CHECK(ConditionCode::of_byte('7').less() && ConditionCode::of_byte('q').equal());
  CHECK(ConditionCode::of_byte('@').greater());
  CHECK(WithCondition<Int>{-3}.cc.less() && WithCondition<Int>{-3, 1}.cc.greater());
}

BOOST_AUTO_TEST_CASE(an_overlapping_move_propagates) {
  Array<String, 0, 5> line;
  const String* next = move_to(line).text(" ").from(line, 5).next();
  CHECK(text(line) == "      " && next == line.end());
  move_to(line).text("abcdef");
  move_to(line).from(line.from(2), 4);
  CHECK(text(line) == "cdefef");
  move_down(line.from(5), line.from(4), 5);
  CHECK(text(line) == "ccdefe");
  move_down(line.from(4), line.from(5), 3);
  CHECK(text(line) == "cceeee");
  $FILL8(line, 2, '*');
  CHECK(text(line) == "**eeee");
  CHECK_TRAP("runs off", move_to(line).text("seven!!"));
  CHECK_TRAP("runs off", move_to(line.begin()).from(line.from(4), 3));
  CHECK_TRAP("runs off", move_down(line.from(1), line.from(5), 3));
  CHECK_TRAP("65535", move_to(line).from(line.begin(), Int(-1)));
}

BOOST_AUTO_TEST_CASE(the_source_sets_the_unit_of_a_move) {
  Array<String, 0, 63> to{};
  Array<Int, 0, 7> to_words{};
  const Array<Int32, 0, 3> longs{};
  const Array<Shared2, 0, 1> records{};
  CHECK(move_to(to).from(longs, 3).next() == &to[12]);
  CHECK(move_to(to).from(records, 3).next() == &to[6]);
  CHECK(move_to(to).from(records, elements(2)).next() == &to[32]);
  CHECK(move_to(to).from(longs, words(3)).next() == &to[6]);
  CHECK(move_to(to).from(longs, bytes(3)).next() == &to[3]);
  CHECK(move_to(to_words).from(longs, bytes(3)).next() == &to_words[2]);
  CHECK(move_to(to).list({0}).next() == &to[1]);
  CHECK(move_to(to).constant(0x0102).next() == &to[2] && to[0] == 1 && to[1] == 2);
  move_to(to_words).constant(0x0102).list({3, 4});
  $FILL16(to_words.from(3), 2, -1);
  CHECK(to_words[0] == 0x0102 && to_words[2] == 4 && to_words[4] == -1 && to_words[5] == 0);
}

BOOST_AUTO_TEST_CASE(group_comparison_is_unsigned_and_by_length) {
  Array<String, 0, 4> s = {'A', 'B', 0, 'D', 0xFF};
  CHECK(compare(s, "AB").equal() && compare(s, "AC").less() && compare(s, "AC").next == &s[1]);
  CHECK(compare(s, "AB\0E", 4).less() && compare(s.from(4), "A").greater());
  Array<Int, 0, 1> a = {7, 0x0100};
  Array<Int, 0, 1> b = {7, 0x00FF};
  CHECK(compare(a, b, 2).greater() && compare(a, b, 2).next == &a[1] && compare(a, b, 1).equal());
  b[1] = -1;
  CHECK(compare(a, b, 2).less());
  CHECK_TRAP("runs off", compare(a, b, 3));
}

BOOST_AUTO_TEST_CASE(a_scan_points_at_what_stopped_it) {
  Array<String, -1, 6> s = {0, ' ', ' ', 'a', ',', 'b', ' ', 0};
  CHECK(scan_while(s, ' ').address == &s[2] && !scan_while(s, ' ').carry);
  CHECK(scan_until(s.from(3), ',').address == &s[3]);
  CHECK(scan_until(s, '?').address == &s[6] && scan_until(s, '?').carry);
  CHECK(rscan_while(s.from(5), ' ').address == &s[4]);
  CHECK(rscan_until(s.from(2), ',').address == &s[-1] && rscan_until(s.from(2), ',').carry);
  s[-1] = s[6] = 'x';
  CHECK_TRAP("runs off", scan_until(s, '?'));
  CHECK_TRAP("runs off", rscan_until(s, '?'));
}

BOOST_AUTO_TEST_CASE(absent_is_not_zero) {
  const auto passed = [](std::optional<Int> a = {}, std::optional<Int> b = {}) {
    return ($PARAM(a) & 2) | ($PARAM(b) & 1);
  };
  CHECK(passed() == 0 && passed(0) == 2 && passed({}, 0) == 1);
  CHECK(passed($OPTIONAL(false, 1), $OPTIONAL(true, 0)) == 1);
}

BOOST_AUTO_TEST_CASE(len_is_of_one_element) {
  const Array<Shared2, 1, 3> records{};
  const Int32 plain[5] = {};
  CHECK($LEN(records) == 16 && $LEN(plain) == 4 && $OCCURS(plain) == 5 && $OCCURS(plain[0]) == 1);
  CHECK($BITLENGTH(plain) == 32 && $BITLENGTH(Unsigned<5>(0)) == 5);
}

BOOST_AUTO_TEST_CASE(conversions_extend_and_narrow_as_named) {
  CHECK($DBL(Int(-1)) == -1 && $UDBL(-1) == 65535 && $DBLL(1, -1) == 0x1FFFF);
  CHECK($INT(Int32(0x1FFFF)) == -1 && $HIGH(Int32(-65536)) == -1 && $INT_OV(-5) == -5);
  CHECK($DFIX<2>(250) == "2.50F"_tal && $IFIX<0>(-1) == -1 && $LFIX<0>(-1) == 65535);
  CHECK($FIXD("2.50F"_tal) == 250 && $FIXI("-3F"_tal) == -3 && $FIXL("65535F"_tal) == -1);
  CHECK($INT("2.50F"_tal) == 2 && $INTR("2.50F"_tal) == 3 && $DBLR(-2.5) == -3 && $DBL(2.9) == 2);
  CHECK($FIX(Int(-4)) == -4 && $EFLT("2.50F"_tal) == 2.5 && $FLT(Int(3)) == 3.0F);
  CHECK_TRAP("conversion overflow", $INT_OV(40000));
  CHECK_TRAP("conversion overflow", $INT("40000F"_tal));
  CHECK_TRAP("conversion overflow", $FIXL("-1F"_tal));
  CHECK_TRAP("conversion overflow", $FIX(1e30));
}

BOOST_AUTO_TEST_CASE(min_and_max_evaluate_once) {
  Int n = 0;
  CHECK($MIN(++n, 5) == 1 && $MAX(++n, -5) == 2 && n == 2);
  CHECK($LMIN(-1, 1) == 1 && $LMAX(-1, 1) == -1 && $MAX("1.5F"_tal, "1.25F"_tal).stored() == 150);
  CHECK($ABS(Int(-3)) == 3 && $COMP(0) == -1);
  CHECK($ALPHA(0x100 + 'z') == -1 && $ALPHA('[') == 0 && $NUMERIC('0') == -1 && $NUMERIC(':') == 0);
  CHECK_TRAP("overflow", $ABS(Int(-32768)));
}

}  // namespace
