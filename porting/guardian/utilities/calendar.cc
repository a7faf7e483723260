// Timestamps, dates and time zones.

#include <array>
#include <chrono>
#include <ctime>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian {

namespace {

using namespace std::chrono;
using Time = sys_time<microseconds>;
using Centiseconds = duration<long long, std::centi>;

// Year, month, day, hour, minute, second, millisecond and microsecond.
using Fields = std::array<short, 8>;

// A Julian day begins at noon; a date has the number of the one that begins on it.
constexpr sys_days kJulianDayZero = year(-4713) / November / 24;
constexpr Time kJulianOrigin = kJulianDayZero + hours(12);
constexpr sys_days kOldOrigin = 1974y / December / 31;
constexpr sys_days kFirstDay = 1y / January / 1;
constexpr sys_days kDayAfterLast = 10001y / January / 1;

long long stamp_of(Time time) { return (time - kJulianOrigin).count(); }

std::optional<Time> time_of(long long stamp) {
  if (stamp < stamp_of(kFirstDay) || stamp >= stamp_of(kDayAfterLast)) return std::nullopt;
  return kJulianOrigin + microseconds(stamp);
}

std::int32_t day_number(Time time) { return (floor<days>(time) - kJulianDayZero).count(); }

Fields fields_of(Time time) {
  const year_month_day date = floor<days>(time);
  const hh_mm_ss clock(time - floor<days>(time));
  const auto word = [](auto value) { return static_cast<short>(value); };
  return {word(int(date.year())),
          word(unsigned(date.month())),
          word(unsigned(date.day())),
          word(clock.hours().count()),
          word(clock.minutes().count()),
          word(clock.seconds().count()),
          word(clock.subseconds().count() / 1000),
          word(clock.subseconds().count() % 1000)};
}

// A field beyond its range carries into the next.
Time time_of(const Fields& t) {
  const year_month month = year(t[0]) / January + months(t[1] - 1);
  return sys_days(month / 1) + days(t[2] - 1) + hours(t[3]) + minutes(t[4]) + seconds(t[5]) +
         milliseconds(t[6]) + microseconds(t[7]);
}

// The top bit is for the first field.
unsigned bad_fields(const Fields& t) {
  constexpr Fields kLeast = {1, 1, 1, 0, 0, 0, 0, 0};
  constexpr Fields kMost = {10000, 12, 31, 23, 59, 59, 999, 999};
  unsigned mask = 0;
  for (std::size_t i = 0; i < t.size(); ++i) {
    if (t[i] < kLeast[i] || t[i] > kMost[i]) mask |= 0x8000 >> i;
  }
  const bool is_no_such_day = (mask & 0xE000) == 0 && !(year(t[0]) / t[1] / t[2]).ok();
  return is_no_such_day ? mask | 0x6000 : mask;
}

// ---- The system's time zone ----

std::tm local_at(Time time) {
  tzset();
  const std::time_t since_1970 = floor<seconds>(time).time_since_epoch().count();
  std::tm local = {};
  localtime_r(&since_1970, &local);
  return local;
}

seconds civil_offset(Time time) { return seconds(local_at(time).tm_gmtoff); }

// That of the latest time, within ten years, that had no daylight saving.
seconds standard_offset(Time time) {
  for (int back = 0; back < 520 && local_at(time).tm_isdst > 0; ++back) time -= weeks(1);
  return civil_offset(time);
}

enum Direction { kToCivil, kToStandard, kFromCivil, kFromStandard };
enum Conversion {
  kDone,
  kAmbiguous = -1,
  kNonexistent = -2,
  kBadDirection = -3,
  kBadStamp = -4,
  kBadNode = -5
};

// Near a change of the clocks, a local time has either the offset before it or the one after.
Conversion from_civil(Time& time) {
  const seconds before = civil_offset(time - days(1));
  const seconds after = civil_offset(time + days(1));
  const bool fits_before = civil_offset(time - before) == before;
  const bool fits_after = civil_offset(time - after) == after;
  time -= fits_after ? after : before;
  if (before == after || fits_before != fits_after) return kDone;
  return fits_after ? kAmbiguous : kNonexistent;
}

Time local_now() {
  const Time now = kJulianOrigin + microseconds(Guardian_JULIANTIMESTAMP({}, {}, {}, {}));
  return now + civil_offset(now);
}

void store_seven(Guardian_Address array, Time time) {
  Fields fields = fields_of(time);
  fields[6] /= 10;
  store_words(array, std::span(fields).first(7));
}

}  // namespace

}  // namespace guardian

using namespace guardian;

void Guardian_TIME(Guardian_Address fields) { store_seven(fields, local_now()); }

void Guardian_TIMESTAMP(Guardian_Address stamp) {
  const long long count = floor<Centiseconds>(local_now() - kOldOrigin).count();
  const short words[] = {static_cast<short>(count >> 32), static_cast<short>(count >> 16),
                         static_cast<short>(count)};
  store_words(stamp, words);
}

void Guardian_CONTIME(Guardian_Address fields, Guardian_Value high, Guardian_Value middle,
                      Guardian_Value low) {
  const long long count =
      (high.value & 0xFFFF) << 32 | (middle.value & 0xFFFF) << 16 | (low.value & 0xFFFF);
  store_seven(fields, std::min<Time>(kOldOrigin + Centiseconds(count), kDayAfterLast));
}

long long Guardian_COMPUTETIMESTAMP(Guardian_Address array, Guardian_Address mask) {
  Fields fields = {};
  if (array.address != nullptr) load_words(array, fields);
  const unsigned bad = bad_fields(fields);
  set_word(mask, bad);
  return array.address == nullptr || (bad != 0 && mask.address != nullptr)
             ? -1
             : stamp_of(time_of(fields));
}

int32_t Guardian_INTERPRETTIMESTAMP(Guardian_Value stamp, Guardian_Address fields) {
  const std::optional<Time> time = time_of(stamp.value);
  store_words(fields, time ? fields_of(*time) : Fields{-1});
  return time ? day_number(*time) : -1;
}

long long Guardian_CONVERTTIMESTAMP(Guardian_Value stamp, Guardian_Value direction,
                                    Guardian_Value node, Guardian_Address error) {
  std::optional<Time> time = time_of(stamp.value);
  Conversion outcome = kDone;
  if (!within(direction, kToCivil, kFromStandard)) {
    outcome = kBadDirection;
  } else if (!time) {
    outcome = kBadStamp;
  } else if (value_or(node, -1) != -1 && node.value != kNodeNumber) {
    outcome = kBadNode;
  } else if (direction.value == kFromCivil) {
    outcome = from_civil(*time);
  } else if (direction.value == kFromStandard) {
    *time -= standard_offset(*time - standard_offset(*time));
  } else {
    *time += direction.value == kToCivil ? civil_offset(*time) : standard_offset(*time);
  }
  set_word(error, outcome);
  return time ? stamp_of(*time) : stamp.value;
}

int32_t Guardian_COMPUTEJULIANDAYNO(Guardian_Value year, Guardian_Value month, Guardian_Value day,
                                    Guardian_Address mask) {
  const auto word = [](Guardian_Value field) -> short {
    return within(field, 0, INT16_MAX) ? field.value : 0;
  };
  const Fields fields = {word(year), word(month), word(day)};
  const unsigned bad = bad_fields(fields);
  set_word(mask, bad);
  return bad != 0 ? -1 : day_number(time_of(fields));
}

void Guardian_INTERPRETJULIANDAYNO(Guardian_Value number, Guardian_Address year,
                                   Guardian_Address month, Guardian_Address day) {
  const bool is_in_range =
      within(number, day_number(kFirstDay), day_number(sys_days(4000y / December / 31)));
  const Fields fields = is_in_range ? fields_of(kJulianDayZero + days(number.value)) : Fields{-1};
  set_word(year, fields[0]);
  set_word(month, fields[1]);
  set_word(day, fields[2]);
}

short Guardian_DAYOFWEEK(Guardian_Value number) {
  if (!given(number) || !within(number, 0, INT32_MAX)) return -1;
  return static_cast<short>(weekday(kJulianDayZero + days(number.value)).c_encoding());
}

int32_t Guardian_INTERPRETINTERVAL(Guardian_Value interval, Guardian_Address hours,
                                   Guardian_Address minutes, Guardian_Address seconds,
                                   Guardian_Address milliseconds, Guardian_Address microseconds) {
  if (!given(interval) || interval.value < 0) return -1;
  const std::chrono::microseconds length(interval.value);
  const Fields fields = fields_of(Time(length % days(1)));
  int next = 3;
  for (const Guardian_Address part : {hours, minutes, seconds, milliseconds, microseconds}) {
    set_word(part, fields[next++]);
  }
  return floor<days>(length).count();
}
