#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <system_error>

#include "porting/commands/lines.h"
#include "porting/enscribe/fup/records.h"

namespace enscribe::fup {

namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& action, const std::string& path) {
  throw std::system_error(errno, std::generic_category(),
                          "cannot " + action + ' ' + commands::quote(path));
}

class Reader : public Source {
 public:
  Reader(const std::string& path, Layout layout)
      : path_(path), layout_(layout), input_(path, std::ios::binary), lines_(input_) {
    if (!input_) fail("open", path);
  }

  std::optional<std::string> read() override {
    if (input_.peek() == EOF) {
      if (input_.bad()) fail("read", path_);
      return std::nullopt;
    }
    if (layout_.kind == Layout::kLines) return lines_.next();
    if (layout_.kind == Layout::kFixed) return take(layout_.length);
    const std::string count = take(2);
    const int length = static_cast<unsigned char>(count[0]) << 8 | (count[1] & 0xFF);
    return take(length + length % 2).substr(0, length);
  }

 private:
  std::string take(int length) {
    std::string bytes(length, '\0');
    if (input_.read(bytes.data(), length)) return bytes;
    if (input_.bad()) fail("read", path_);
    throw Failure("the file ends after " + std::to_string(input_.gcount()) + " of " +
                  std::to_string(length) + " bytes, so its records are not as " +
                  (layout_.kind == Layout::kFixed ? "RECIN" : "VARIN") + " says");
  }

  std::string path_;
  Layout layout_;
  std::ifstream input_;
  commands::Lines lines_;
};

class Writer : public Sink {
 public:
  Writer(const std::string& path, Layout layout, bool replaces) : path_(path), layout_(layout) {
    const fs::file_status old = fs::status(path);
    if (replaces && (!fs::exists(old) || fs::is_regular_file(old))) {
      path_ = fs::weakly_canonical(path);
      draft_ = path_ + ".fup-" + std::to_string(getpid());
    }
    output_.reset(
        std::fopen((draft_.empty() ? path_ : draft_).c_str(), draft_.empty() ? "a" : "wx"));
    if (!output_) fail("open", path);
    if (!draft_.empty() && fs::exists(old)) fs::permissions(draft_, old.permissions());
    if (!replaces && layout.kind == Layout::kLines && fs::is_regular_file(old)) end_last_line();
  }

  ~Writer() override {
    if (!draft_.empty()) std::remove(draft_.c_str());
  }

  void write(const std::string& record, std::int64_t place) override {
    const std::size_t length = record.size();
    if (layout_.kind == Layout::kCounted) {
      put(std::string{static_cast<char>(length >> 8), static_cast<char>(length)} + record +
          std::string(length % 2, '\0'));
    } else if (layout_.kind == Layout::kFixed) {
      if (std::ssize(record) == layout_.length) return put(record);
      throw RecordFailure(place, "it is shorter than RECOUT; use PAD, or VAROUT");
    } else if (record.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos ||
               record.starts_with(commands::kByteOrderMark)) {
      throw RecordFailure(place, "it is not a line of text; use VAROUT, or RECOUT");
    } else {
      put(record + '\n');
    }
  }

  void finish() override {
    if (std::fflush(output_.get()) != 0) fail("write to", path_);
    if (draft_.empty()) return;
    if (fsync(fileno(output_.get())) != 0 || std::rename(draft_.c_str(), path_.c_str()) != 0) {
      fail("write to", path_);
    }
    draft_.clear();
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void put(const std::string& bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), output_.get()) != bytes.size()) {
      fail("write to", path_);
    }
  }

  void end_last_line() {
    std::ifstream old(path_, std::ios::binary);
    if (char last = 0; old.seekg(-1, std::ios::end).get(last) && last != '\n') put("\n");
  }

  std::string path_;
  std::string draft_;  // What will take its place.
  Layout layout_;
  std::unique_ptr<std::FILE, Close> output_;
};

class Display : public Sink {
 public:
  explicit Display(bool in_hexadecimal) : in_hexadecimal_(in_hexadecimal) {}

  void write(const std::string& record, std::int64_t /*place*/) override {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    std::string line;
    for (const unsigned char c : record) {
      if (in_hexadecimal_ || (c < ' ' && c != '\t') || c == 0x7F) {
        line += !in_hexadecimal_ ? "\\x" : line.empty() ? "" : " ";
        line += {kDigits[c / 16], kDigits[c % 16]};
      } else {
        line += static_cast<char>(c);
      }
    }
    if (!(std::cout << line << '\n')) fail("write to", "standard output");
  }

 private:
  bool in_hexadecimal_;
};

}  // namespace

std::unique_ptr<Source> read_linux(const std::string& path, Layout layout) {
  return std::make_unique<Reader>(path, layout);
}

std::unique_ptr<Sink> write_linux(const std::string& path, Layout layout, bool replaces) {
  return std::make_unique<Writer>(path, layout, replaces);
}

std::unique_ptr<Sink> display(bool in_hexadecimal) {
  return std::make_unique<Display>(in_hexadecimal);
}

}  // namespace enscribe::fup
