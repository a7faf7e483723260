// Where COPY and LOAD take records from, and where they put them. Every failure throws.

#ifndef PORTING_ENSCRIBE_FUP_RECORDS_H_
#define PORTING_ENSCRIBE_FUP_RECORDS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "porting/enscribe/fup/disk_file.h"

namespace enscribe::fup {

constexpr int kLongestTransfer = 32767;

class Source {
 public:
  virtual ~Source() = default;

  // Nothing at the end.
  virtual std::optional<std::string> read() = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;

  // `place` is the record's in the input, for a RecordFailure.
  virtual void write(const std::string& record, std::int64_t place) = 0;

  // A sink that replaces a file leaves it as it was until now.
  virtual void finish() {}
};

struct RecordFailure : Failure {
  RecordFailure(std::int64_t where, const std::string& cause) : Failure(cause), place(where) {}

  std::int64_t place;
};

// ---- enscribe_records.cc ----

// An unstructured file is read `piece` bytes at a time. An empty slot may be an empty record.
std::unique_ptr<Source> read_enscribe(const Description& file, bool is_shared, int piece,
                                      bool keeps_empty_slots);
std::unique_ptr<Sink> add_to_enscribe(const Description& file);
std::unique_ptr<Sink> replace_enscribe(const Description& file);

// ---- linux_records.cc ----

// How a Linux file's bytes make records.
struct Layout {
  // A counted record follows its length, in two big-endian bytes, and is padded to an even length.
  enum Kind : char { kLines, kFixed, kCounted };

  Kind kind = kLines;
  int length = 0;  // Of a fixed one.
};

std::unique_ptr<Source> read_linux(const std::string& path, Layout layout);
std::unique_ptr<Sink> write_linux(const std::string& path, Layout layout, bool replaces);

// A line on standard output for each record.
std::unique_ptr<Sink> display(bool in_hexadecimal);

}  // namespace enscribe::fup

#endif  // PORTING_ENSCRIBE_FUP_RECORDS_H_
