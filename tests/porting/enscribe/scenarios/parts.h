// A file of parts, keyed by three letters, with a region as the alternate key "RG".

#ifndef TESTS_PORTING_ENSCRIBE_SCENARIOS_PARTS_H_
#define TESTS_PORTING_ENSCRIBE_SCENARIOS_PARTS_H_

#define GUARDIAN_ALL_NAMES

#include <boost/test/unit_test.hpp>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/client/catalog.h"
#include "tests/porting/guardian/scenario.h"

// Each has a root of its own.
#define DISK_SCENARIO(name)                            \
  void name##_steps();                                 \
  SCENARIO(name) {                                     \
    setenv("GUARDIAN_ROOT", parts::root().c_str(), 1); \
    unsetenv("GUARDIAN_VOLUME");                       \
    name##_steps();                                    \
  }                                                    \
  void name##_steps()

#define EXPECT_TEXT(actual, wanted) parts::expect_text(actual, wanted, __FILE__, __LINE__)

namespace parts {

constexpr short kRegion = 'R' << 8 | 'G';
enum Type { kUnstructured, kRelative, kEntrySequenced, kKeySequenced };
enum Mode { kApproximate, kGeneric, kExact, kLast = 0x2000, kReverse = 0x4000, kSkip = 0x8000 };
enum KeyFlag { kInsertionOrder = 0x1000, kUnique = 0x4000, kHasNull = 0x8000 };
constexpr int kAudited = 2;

inline std::string root() { return std::string(std::getenv("GUARDIAN_DIR")) + "/root"; }

inline void expect_text(const std::string& actual, std::string_view wanted, const char* file,
                        int line) {
  if (actual != wanted) std::fprintf(stderr, "got '%s'\n", actual.c_str());
  scenario::expect_equal(actual == wanted, 1, file, line);
}

inline short create(std::string name, Type type, int options = 0, int record = 8, int key = 3) {
  auto length = static_cast<short>(name.size());
  return FILE_CREATE_(name.data(), length, &length, , 100, , , type, options, record, , key, 0);
}

// PARTS, and its key file unless `key_file_length` is 0.
inline void create_parts(int options, int key_flags = kHasNull, Type type = kKeySequenced,
                         int key_file_length = 16) {
  char name[] = "PARTS";
  short length = 5;
  const short items[] = {41, 43, 45, 46, 50, 71, 100, 101, 102, 103, 104};
  struct {
    int words[15];
  } wanted = {{type, 8, 0, 3, 100, options, 1, kRegion, 2, 3, 0, ' ', key_flags, 1, 6}};
  std::string values;
  for (const int word : wanted.words) {
    const auto value = static_cast<short>(word);
    values.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  values += "parts0";
  EXPECT_EQ(FILE_CREATELIST_(name, 5, &length, items, 11, values.data(), values.size()), 0);
  if (key_file_length == 0) return;
  EXPECT_EQ(create("PARTS0", kKeySequenced, options, 16, key_file_length), 0);
}

// The file number; or, negated, the error.
inline short open_as(std::string_view name, int access, int exclusion) {
  short file = 0;
  const short error = FILE_OPEN_(name.data(), name.size(), &file, access, exclusion);
  return error != 0 ? static_cast<short>(-error) : file;
}

inline short error_after(_cc_status code, short file) {
  const short error = scenario::last_error(file);
  EXPECT_EQ(code, error == 0 ? CCE : error == 1 || error == 9 ? CCG : CCL);
  return error;
}

inline short put(short file, std::string_view record) {
  return error_after(WRITEX(file, record.data(), record.size()), file);
}

inline short update(short file, std::string_view record) {
  return error_after(WRITEUPDATEX(file, record.data(), record.size()), file);
}

inline short position(short file, std::string_view key, int mode = kApproximate,
                      int specifier = 0) {
  return error_after(KEYPOSITIONX(file, key.data(), specifier, key.size(), mode), file);
}

// What these read, and then "#" and any error.
#define PARTS_READER(name, CALL)                                                         \
  inline std::string name(short file, int most = 4096) {                                 \
    char record[4096];                                                                   \
    unsigned short count = 0;                                                            \
    const short error = error_after(CALL(file, record, most, &count), file);             \
    return std::string(record, count) + (error != 0 ? '#' + std::to_string(error) : ""); \
  }
PARTS_READER(next, READX)
PARTS_READER(next_locked, READLOCKX)
PARTS_READER(current, READUPDATEX)
PARTS_READER(current_locked, READUPDATELOCKX)

// The first three bytes of each record, up to error 1.
inline std::string reads(short file) {
  std::string keys;
  for (std::string record; (record = next(file)) != "#1";) {
    EXPECT(record.find('#') == std::string::npos);
    keys.append(keys.empty() ? "" : " ").append(record.substr(0, 3));
  }
  return keys;
}

inline std::string reads(short file, std::string_view key, int mode = 0, int specifier = 0) {
  EXPECT_EQ(position(file, key, mode, specifier), 0);
  return reads(file);
}

inline std::string find(short file, std::string_view key) {
  EXPECT_EQ(position(file, key, kExact), 0);
  return current(file);
}

// With its five records.
inline short open_parts(int options = 0) {
  create_parts(options);
  const short file = scenario::open("PARTS");
  if (options != 0) EXPECT_EQ(BEGINTRANSACTION(), 0);
  for (const char* record : {"ABCEA", "AAANO", "ACA  ", "ABBNO", "ABAEA"}) {
    EXPECT_EQ(put(file, record), 0);
  }
  if (options != 0) EXPECT_EQ(ENDTRANSACTION(), 0);
  return file;
}

template <class Number = short>
Number item(short file, short number) {
  Number value = 0;
  EXPECT_EQ(FILE_GETINFOLIST_(file, &number, 1, reinterpret_cast<short*>(&value), sizeof(value)),
            0);
  return value;
}

inline std::vector<enscribe::LockInfo> locks() {
  std::vector<enscribe::LockInfo> all;
  EXPECT_EQ(enscribe::list_locks("PARTS", all), 0);
  return all;
}

}  // namespace parts

#endif  // TESTS_PORTING_ENSCRIBE_SCENARIOS_PARTS_H_
