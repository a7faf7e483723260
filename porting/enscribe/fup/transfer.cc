// COPY and LOAD.

#include <sys/stat.h>

#include <iostream>
#include <limits>

#include "porting/enscribe/fup/commands.h"
#include "porting/enscribe/fup/records.h"
#include "porting/guardian/devices/defines.h"

namespace enscribe::fup {

namespace {

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();

// An Enscribe file; a text file that has a Guardian name; or a Linux path.
struct End {
  [[nodiscard]] bool is_enscribe() const { return path.empty(); }

  std::string name;
  std::string path{};
  std::optional<Description> file{};
};

struct Options {
  std::int64_t first = 0;
  std::int64_t count = kNoLimit;
  int in_length = 0;
  int out_length = 0;
  std::optional<char> pad;
  std::optional<char> trim;
  bool is_counted_in = false;
  bool is_counted_out = false;
  bool is_shared = false;
  bool keeps_empty = false;
  bool may_be_empty = false;
  bool in_hexadecimal = false;
};

struct Transfer {
  bool replaces;
  End in;
  std::optional<End> out{};
  Options options{};
};

struct Tally {
  std::int64_t written = 0;
  std::int64_t cut = 0;
};

End take_end(Command& command) {
  const std::string text = command.text("a file name");
  const std::string path = commands::linux_path(text);
  if (path == text || path == guardian::find_define(text)) return {commands::quote(path), path};
  const Description file = describe(text);
  return {file.name, file.is_linux_file ? path : "", file};
}

void take_option(Command& command, Transfer& transfer) {
  Options& options = transfer.options;
  if (command.accept("FIRST")) {
    options.first = command.number("a number of records", 0, kNoLimit);
  } else if (command.accept("COUNT")) {
    options.count = command.number("a number of records", 0, kNoLimit);
  } else if (command.accept("RECIN")) {
    options.in_length = command.number("a length", 1, kLongestTransfer);
  } else if (command.accept("RECOUT")) {
    options.out_length = command.number("a length", 1, kLongestTransfer);
  } else if (command.accept("PAD")) {
    options.pad = take_byte(command);
  } else if (command.accept("TRIM")) {
    options.trim = take_byte(command);
  } else if (command.accept("VARIN")) {
    options.is_counted_in = true;
  } else if (command.accept("VAROUT")) {
    options.is_counted_out = true;
  } else if (command.accept("SHARE")) {
    options.is_shared = true;
  } else if (command.next_is("NO") || command.next_is("COMPACT")) {
    options.keeps_empty = command.accept("NO");
    command.expect("COMPACT");
  } else if (!transfer.out && (command.accept("HEX") || command.accept("H"))) {
    options.in_hexadecimal = true;
  } else if (transfer.replaces && command.accept("EMPTYOK")) {
    options.may_be_empty = true;
  } else if (!transfer.replaces || !command.accept("SORTED")) {
    command.fail_expecting(transfer.replaces ? "an option of LOAD" : "an option of COPY");
  }
}

bool is_same_file(const std::string& one, const std::string& other) {
  struct stat a{};
  struct stat b{};
  return stat(one.c_str(), &a) == 0 && stat(other.c_str(), &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

void check_and_complete(Transfer& transfer) {
  auto& [replaces, in, out, options] = transfer;
  if (out && (in.name == out->name || is_same_file(in.path, out->path))) {
    throw Failure("the input and the output are the same file");
  }
  if ((options.is_counted_in && in.is_enscribe()) ||
      (options.is_counted_out && (!out || out->is_enscribe()))) {
    throw Failure("VARIN and VAROUT are for Linux files");
  }
  if (!options.pad || options.out_length != 0) return;
  if (!out || !out->is_enscribe() || out->file->attributes.structure == Structure::kUnstructured) {
    throw Failure("PAD needs RECOUT, since the output has no record length");
  }
  options.out_length = out->file->attributes.record_length;
}

Transfer take_transfer(Command& command, bool replaces) {
  Transfer transfer{replaces, take_end(command)};
  if (replaces) command.expect(",");
  if (replaces || (command.accept(",") && !command.next_is(","))) transfer.out = take_end(command);
  while (command.accept(",")) take_option(command, transfer);
  command.expect_end();
  check_and_complete(transfer);
  return transfer;
}

// A text file with a Guardian name is an EDIT file, and has lines whatever their length.
Layout layout_of(const End& end, bool is_counted, int length) {
  if (is_counted) return {Layout::kCounted};
  return length != 0 && !end.file ? Layout{Layout::kFixed, length} : Layout{};
}

std::unique_ptr<Source> open_source(const End& in, const Options& options) {
  if (!in.is_enscribe()) {
    return read_linux(in.path, layout_of(in, options.is_counted_in, options.in_length));
  }
  return read_enscribe(*in.file, options.is_shared,
                       options.in_length != 0 ? options.in_length : 132, options.keeps_empty);
}

std::unique_ptr<Sink> open_sink(const Transfer& transfer) {
  const auto& [replaces, in, out, options] = transfer;
  if (!out) return display(options.in_hexadecimal);
  if (out->is_enscribe()) return (replaces ? replace_enscribe : add_to_enscribe)(*out->file);
  std::cout.flush();  // The path may lead there too.
  return write_linux(out->path, layout_of(*out, options.is_counted_out, options.out_length),
                     replaces);
}

// Whether it had to be cut.
bool reshape(std::string& record, const Options& options) {
  const auto cut_to = [&](int length) {
    if (length == 0 || std::ssize(record) <= length) return false;
    record.resize(length);
    return true;
  };
  const bool is_cut = cut_to(options.in_length);
  if (options.trim) record.erase(record.find_last_not_of(*options.trim) + 1);
  if (options.pad && !record.empty() && std::ssize(record) < options.out_length) {
    record.resize(options.out_length, *options.pad);
  }
  return cut_to(options.out_length) || is_cut;
}

void move_records(const Transfer& transfer, Tally& tally) {
  const auto& [replaces, in, out, options] = transfer;
  const std::unique_ptr<Source> source = open_source(in, options);
  const std::unique_ptr<Sink> sink = open_sink(transfer);
  const bool is_to_enscribe = out && out->is_enscribe();
  for (std::int64_t place = 1; tally.written < options.count; ++place) {
    std::optional<std::string> record;
    try {
      record = source->read();
    } catch (const std::exception& failure) {
      throw RecordFailure(place, failure.what());
    }
    if (!record) break;
    if (place <= options.first) continue;
    if (reshape(*record, options)) ++tally.cut;
    if (record->empty() && is_to_enscribe && !options.keeps_empty) continue;
    if (record->empty() && !is_to_enscribe && options.pad) {
      record->resize(options.out_length, *options.pad);
    }
    sink->write(*record, place);
    ++tally.written;
  }
  if (replaces && tally.written == 0 && !options.may_be_empty) {
    throw Failure(in.name + " has no records; to empty the output, say EMPTYOK");
  }
  sink->finish();
}

std::string records(std::int64_t count) {
  return std::to_string(count) + (count == 1 ? " record" : " records");
}

void run(const Transfer& transfer) {
  const auto& [replaces, in, out, options] = transfer;
  Tally tally;
  try {
    move_records(transfer, tally);
  } catch (const RecordFailure& failure) {
    const std::string outcome = !out       ? ""
                                : replaces ? " (nothing was loaded)"
                                           : " (copied before it: " + records(tally.written) + ')';
    throw Failure("record " + std::to_string(failure.place) + " of " + in.name + ": " +
                  failure.what() + outcome);
  }
  if (tally.cut != 0)
    std::cerr << "nonstop-fup: warning: cut short: " << records(tally.cut) << '\n';
  if (!out || is_same_file(out->path, "/dev/stdout")) return;
  std::cout << (replaces ? "Loaded " : "Copied ") << records(tally.written) << '\n';
  if (replaces && out->is_enscribe() && !out->file->attributes.key_files.empty()) {
    std::cout << "The key files of " << out->name << " now need LOADALTFILE\n";
  }
}

}  // namespace

void copy(Command& command) { run(take_transfer(command, false)); }

void load(Command& command) { run(take_transfer(command, true)); }

}  // namespace enscribe::fup
