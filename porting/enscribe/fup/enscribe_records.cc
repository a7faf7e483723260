#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>

#include <deque>
#include <utility>

#include "porting/enscribe/client/catalog.h"
#include "porting/enscribe/fup/records.h"

namespace enscribe::fup {

namespace {

constexpr const char* kWhileAudited = "; ALTER it to NO AUDIT first, and back afterwards";

bool is_structured(const Description& file) {
  return file.attributes.structure != Structure::kUnstructured;
}

std::string cause_of(int error, const Description& file) {
  const char* advice = error == kNoTransaction || error == kAuditedFile ? kWhileAudited
                       : error == kFileFull ? "; it needs a larger EXT or MAXEXTENTS"
                                            : "";
  return "cannot write to " + file.name + ": " + error_text(error) + advice;
}

void check_length(const std::string& record, std::int64_t place, const Description& file) {
  const int most = is_structured(file) ? file.attributes.record_length : kMaxUnstructuredTransfer;
  if (std::ssize(record) <= most) return;
  throw RecordFailure(place, "it has " + std::to_string(record.size()) + " bytes, and " +
                                 file.name + " takes at most " + std::to_string(most));
}

class Reader : public Source {
 public:
  Reader(const Description& file, bool is_shared, int piece, bool keeps_empty_slots)
      : name_(file.name),
        open_(file.name, OpenFile::kRead, is_shared ? OpenFile::kShared : OpenFile::kProtected),
        count_(is_structured(file) ? file.attributes.record_length : piece),
        keeps_empty_slots_(keeps_empty_slots && file.attributes.structure == Structure::kRelative) {
    // Each piece would be rounded up, and so be a byte longer than was asked.
    if (!is_structured(file) && piece % 2 != 0 && !file.attributes.has(kOddUnstructured)) {
      throw Failure("RECIN must be even, since " + name_ + " is not ODDUNSTR");
    }
  }

  std::optional<std::string> read() override {
    if (!next_) read_ahead();
    if (next_ && slots_given_++ < slot_) return std::string();
    return std::exchange(next_, std::nullopt);
  }

 private:
  void read_ahead() {
    std::string record(count_, '\0');
    int count = 0;
    const short error = FILE_READ64_(open_.number(), record.data(), count_, &count);
    if (error == kEndOfFile) return;
    check(error, "read", name_);
    record.resize(count);
    next_ = std::move(record);
    if (!keeps_empty_slots_) return;
    constexpr short kCurrentRecord = 202;
    check(FILE_GETINFOLIST_(open_.number(), &kCurrentRecord, 1, reinterpret_cast<short*>(&slot_),
                            sizeof(slot_)),
          "read", name_);
  }

  std::string name_;
  OpenFile open_;
  int count_;
  bool keeps_empty_slots_;
  std::optional<std::string> next_;
  std::int64_t slot_ = 0;  // Of `next_`, if empty slots are kept.
  std::int64_t slots_given_ = 0;
};

class Adder : public Sink {
 public:
  explicit Adder(const Description& file)
      : file_(file), open_(file.name, OpenFile::kWrite, OpenFile::kShared) {
    if (!is_structured(file) || file.attributes.structure == Structure::kRelative) {
      check(FILE_SETPOSITION_(open_.number(), -1), "position in", file.name);
    }
  }

  void write(const std::string& record, std::int64_t place) override {
    check_length(record, place, file_);
    const short error = FILE_WRITE64_(open_.number(), record.data(), record.size());
    if (error != kOk && error != kDuplicateKey) throw RecordFailure(place, cause_of(error, file_));
  }

 private:
  Description file_;
  OpenFile open_;
};

class Replacer : public Sink {
 public:
  explicit Replacer(const Description& file) : file_(file) {
    if (const Error error = loader_.start(file.name)) throw Failure(cause_of(error, file));
  }

  void write(const std::string& record, std::int64_t place) override {
    check_length(record, place, file_);
    unsent_.push_back(place);
    settle(loader_.add(record));
  }

  void finish() override { settle(loader_.finish()); }

 private:
  // The loader works in batches, so an error may be that of an earlier record.
  void settle(Error error) {
    for (; loaded_ < loader_.loaded(); ++loaded_) unsent_.pop_front();
    if (error == kOk) return;
    if (unsent_.empty()) throw Failure(cause_of(error, file_));
    throw RecordFailure(unsent_.front(), cause_of(error, file_));
  }

  Description file_;
  Loader loader_;
  std::deque<std::int64_t> unsent_;
  std::int64_t loaded_ = 0;
};

}  // namespace

std::unique_ptr<Source> read_enscribe(const Description& file, bool is_shared, int piece,
                                      bool keeps_empty_slots) {
  return std::make_unique<Reader>(file, is_shared, piece, keeps_empty_slots);
}

std::unique_ptr<Sink> add_to_enscribe(const Description& file) {
  return std::make_unique<Adder>(file);
}

std::unique_ptr<Sink> replace_enscribe(const Description& file) {
  return std::make_unique<Replacer>(file);
}

}  // namespace enscribe::fup
