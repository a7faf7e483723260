#include "porting/guardian/devices/terminal.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>

#include "porting/guardian/devices/lines.h"
#include "porting/guardian/messaging/process.h"

namespace guardian {

namespace {

constexpr std::uint32_t kMaxTerminalCount = 32755;
constexpr std::string_view kEndOfFileKey = "\x19";  // Control-Y

// Echo belongs to the terminal, so the user's shell must get it back.
class Echo {
 public:
  static bool is_on() { return silenced_by_ == 0; }

  static void set(bool on) {
    termios settings{};
    if (on == is_on()) return;
    if (tcgetattr(STDIN_FILENO, &settings) == 0) {
      [[maybe_unused]] static const int registered = std::atexit(restore);
      if (!on) former_ = settings.c_lflag & ECHO;
      settings.c_lflag = (settings.c_lflag & ~ECHO) | (on ? former_ : 0);
      tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    }
    silenced_by_ = on ? 0 : getpid();
  }

  static void restore() {
    if (silenced_by_ == getpid()) set(true);
  }

 private:
  static inline pid_t silenced_by_ = 0;
  static inline tcflag_t former_ = 0;
};

class Terminal;

// All opens share the input, and their reads take its lines in turn.
class Keyboard final : private Events::Source {
 public:
  explicit Keyboard(Events& events) : events_(events) {}

  void add(Terminal& file, Operation& read) { reads_.push_back({&file, &read}); }
  void remove(const Terminal& file, const Operation* read);
  void serve();

 private:
  struct Read {
    Terminal* file;
    Operation* operation;
  };

  bool on_ready(std::uint32_t /*events*/) override { return serve(), false; }
  bool watch_while_needed();

  Events& events_;
  LineReader reader_{STDIN_FILENO};
  Descriptor watched_;  // A copy, which the program cannot close or replace meanwhile.
  std::list<Read> reads_;
};

class Terminal final : public File {
 public:
  Terminal(Process& process, std::string_view name, const Opening& opening, Keyboard* keyboard)
      : File(process, std::string(kNodePrefix).append(name), opening,
             {keyboard != nullptr ? Device::kTerminal : Device::kLog}),
        keyboard_(keyboard) {}

  Status set_mode(Mode& mode) override;

  using File::settle;

 private:
  Error admit(const Request& request) override;
  void begin(Operation& operation) override;
  void abandon(Operation& operation) override;
  void shut(short tape_disposition) override;

  [[nodiscard]] Error print(std::string_view text, bool is_line) const;
  [[nodiscard]] Error control(int function, int parameter) const;

  Keyboard* const keyboard_;  // The log has none.
  bool ends_lines_ = true;
  bool ends_lines_first_ = false;
  bool has_set_echo_ = false;
};

bool Keyboard::watch_while_needed() {
  if (reads_.empty() && watched_) {
    events_.remove(watched_.get());
    watched_.close();
  } else if (!reads_.empty() && !watched_) {
    watched_ = Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!events_.add(watched_.get(), *this, POLLIN)) watched_.close();
  }
  return reads_.empty() || watched_;
}

void Keyboard::remove(const Terminal& file, const Operation* read) {
  reads_.remove_if([&](const Read& each) {
    return each.file == &file && (read == nullptr || each.operation == read);
  });
  watch_while_needed();
}

void Keyboard::serve() {
  while (!reads_.empty()) {
    const auto [file, read] = reads_.front();
    std::optional<Status> status =
        guarded(Status(kNoResources), [&, read = read] { return reader_.read(*read); });
    if (!status && watch_while_needed()) return;
    if (read->input.view() == kEndOfFileKey) {
      read->input = {};
      status = kEndOfFile;
    }
    reads_.pop_front();
    file->settle(*read, status.value_or(kNoResources), read->input.size());
  }
  watch_while_needed();
}

Error Terminal::admit(const Request& request) {
  if (std::max(request.read_count, request.write_count) > kMaxTerminalCount) return kBadCount;
  if (request.action == Action::kWrite || request.action == Action::kControl) return kOk;
  const bool reads = request.action == Action::kRead || request.action == Action::kWriteRead;
  return reads && keyboard_ != nullptr ? kOk : kNotAllowed;
}

Error Terminal::print(std::string_view text, bool is_line) const {
  // What the program has printed through stdio comes first.
  std::fflush(keyboard_ != nullptr ? stdout : stderr);
  const std::string_view end = is_line && ends_lines_ ? "\n" : "";
  return write_line(keyboard_ != nullptr ? STDOUT_FILENO : STDERR_FILENO,
                    ends_lines_first_ ? end : "", text, ends_lines_first_ ? "" : end);
}

Error Terminal::control(int function, int parameter) const {
  constexpr int kForms = 1;
  constexpr int kAwaitConnection = 11;
  if (function != kForms) return function == kAwaitConnection ? kOk : kNotAllowed;
  const std::optional<std::string> text = forms_control(parameter);
  return text ? print(*text, false) : kBadValue;
}

void Terminal::begin(Operation& operation) {
  if (operation.action == Action::kControl) {
    return settle(operation, control(operation.function, operation.parameter));
  }
  const bool is_write = operation.action == Action::kWrite;
  const Error error = print({operation.source, operation.write_count}, is_write);
  if (error != kOk || is_write) {
    return settle(operation, error, error == kOk ? operation.write_count : 0);
  }
  keyboard_->add(*this, operation);
  keyboard_->serve();
}

void Terminal::abandon(Operation& operation) {
  if (!operation.done) keyboard_->remove(*this, &operation);
}

void Terminal::shut(short /*tape_disposition*/) {
  if (keyboard_ != nullptr) keyboard_->remove(*this, nullptr);
  if (has_set_echo_) Echo::restore();
}

Status Terminal::set_mode(Mode& mode) {
  enum : short { kLineEnds = 6, kPageMode = 8, kEcho = 20, kLineEndsFirst = 27, kReset = 28 };
  const auto exchange = [&](bool& setting) {
    mode.last[0] = setting ? 1 : 0;
    if (mode.param1) setting = (*mode.param1 & 1) != 0;
    return kOk;
  };
  bool echoes = Echo::is_on();
  switch (mode.function) {
    case kLineEnds:
      return exchange(ends_lines_);
    case kLineEndsFirst:
      return exchange(ends_lines_first_);
    case kPageMode:
      return mode.param1.value_or(0) == 0 ? kOk : kNotAllowed;
    case kEcho:
      if (keyboard_ == nullptr) return kNotAllowed;
      exchange(echoes);
      Echo::set(echoes);
      has_set_echo_ |= !echoes;
      return kOk;
    case kReset:
      ends_lines_ = true;
      ends_lines_first_ = false;
      Echo::restore();
      return kOk;
    default:
      return File::set_mode(mode);
  }
}

}  // namespace

std::optional<Error> open_terminal(Process& process, std::string_view name, Opening& opening) {
  if (is_named(name, kOperatorLog)) {
    return add_file(process, std::make_shared<Terminal>(process, kOperatorLog, opening, nullptr));
  }
  if (!is_named(name, kHomeTerminal)) return std::nullopt;
  static auto* const keyboard = new Keyboard(process.events);
  return add_file(process, std::make_shared<Terminal>(process, kHomeTerminal, opening, keyboard));
}

}  // namespace guardian
