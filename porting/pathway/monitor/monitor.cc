#include "porting/pathway/monitor/monitor.h"

#include <cextdecs.h>
#include <guardian.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <sstream>
#include <threadimp/threadimp.hpp>

#include "porting/pathway/monitor/console.h"
#include "porting/pathway/monitor/log.h"

namespace pathway {

namespace {

using guardian::kOk;
using guardian::Message;
using guardian::ReceiveFile;

// With the link manager's limit, this leaves tags free for system messages.
constexpr int kMaxCommands = 40;

// How long a monitor that was started on demand waits for its first opener.
constexpr int kSecondsUnopened = 30;

class Monitor {
 public:
  Monitor(guardian::Process& process, const std::string& name, bool on_demand)
      : receive_(*ReceiveFile::find(process)),
        system_(process, name),
        links_(process, receive_, system_),
        on_demand_(on_demand) {}

  [[noreturn]] void read_messages();
  void keep_house();
  void obey_signals();

 private:
  void on_system_message(const Message& message, std::string_view text);
  void on_request(const Message& message, std::string_view text);
  void run_command(short tag, const std::string& text);
  void answer_command(short tag, bool has_failed, const std::string& text);
  void end_if_done();
  [[nodiscard]] bool is_needless() const;

  ReceiveFile& receive_;
  System system_;
  LinkManager links_;
  Console console_{system_, links_};
  const bool on_demand_;
  int openers_ = 0;
  int commands_ = 0;
  guardian::Bytes buffer_{guardian::kMaxPayload};
};

void Monitor::read_messages() {
  for (;;) {
    const auto [status, count] = receive_.perform({.action = guardian::Action::kReadUpdate,
                                                   .buffer = buffer_.data(),
                                                   .read_count = guardian::kMaxPayload});
    if (status.error != kOk && status.error != guardian::kSystemMessage) {
      log_line(system_.name() + ": cannot read $RECEIVE: " + Guardian_Error_Text(status.error));
      std::exit(1);
    }
    const Message& message = *receive_.unanswered(receive_.latest_info().fields.z_messagetag);
    const std::string_view text(buffer_.data(), count);
    message.is_system() ? on_system_message(message, text) : on_request(message, text);
  }
}

void Monitor::on_system_message(const Message& message, std::string_view text) {
  short words[2] = {};
  text.copy(reinterpret_cast<char*>(words), sizeof(words));
  guardian::Error error = kOk;
  switch (words[0]) {
    case ZSYS_VAL_SMSG_OPEN:
      ++openers_;
      break;
    case ZSYS_VAL_SMSG_CLOSE:
      if (message.origin.filenum == kSendFilenum) {
        links_.abort_dialogs(guardian::sequence_in(message.origin.process));
      }
      if (--openers_ == 0 && is_needless()) std::exit(0);
      break;
    case ZSYS_VAL_SMSG_QMSGCANCELLED:
      links_.cancel(words[1]);
      break;
    case ZSYS_VAL_SMSG_PROCDEATH: {
      const Ending ending = ending_of(text);
      for (const auto& [name, each] : system_.classes()) {
        if (each->note_end(ending)) break;
      }
      break;
    }
    default:
      error = guardian::kNotAllowed;
  }
  receive_.reply(message.tag, {}, false, error);
}

void Monitor::on_request(const Message& message, std::string_view text) {
  const std::optional<Envelope> envelope = take_header<Envelope>(text);
  if (!envelope || envelope->verb > Verb::kCommand) {
    receive_.reply(message.tag, {}, false, guardian::kNotAllowed);
  } else if (envelope->verb != Verb::kCommand) {
    links_.accept(message, *envelope, text);
  } else if (commands_ == kMaxCommands) {
    answer_command(message.tag, true, "too many commands are waiting");
  } else {
    ++commands_;
    threadimp::spawn(&Monitor::run_command, this, message.tag, std::string(text));
  }
}

void Monitor::run_command(short tag, const std::string& text) {
  std::string answer;
  bool has_failed = false;
  try {
    std::ostringstream out;
    commands::Command command = command_of(text);
    console_.run(command, out);
    answer = std::move(out).str();
  } catch (const std::exception& error) {
    answer = error.what();
    has_failed = true;
  }
  --commands_;
  answer_command(tag, has_failed, answer);
  end_if_done();
}

void Monitor::answer_command(short tag, bool has_failed, const std::string& text) {
  if (sizeof(Verdict) + text.size() > guardian::kMaxLargeCount) {
    return answer_command(tag, true, "the answer is longer than 2 MiB: name fewer classes");
  }
  const Verdict verdict{.error = static_cast<short>(has_failed ? 1 : 0)};
  receive_.reply(tag, std::string(guardian::bytes_of(verdict)) + text, false, kOk);
}

void Monitor::end_if_done() {
  if (!console_.has_shut_down()) return;
  Thread_Yield();  // Others that waited for the same end answer first.
  log_line(system_.name() + ": stopped");
  std::exit(0);
}

bool Monitor::is_needless() const {
  return on_demand_ && system_.state() == System::State::kStarting &&
         system_.limits().text().empty();
}

void Monitor::keep_house() {
  for (std::int64_t seconds = 0;; ++seconds) {
    threadimp::this_thread::sleep_for(std::chrono::seconds(1));
    for (const auto& [name, each] : system_.classes()) each->tidy();
    if (seconds >= kSecondsUnopened && openers_ == 0 && is_needless()) std::exit(0);
  }
}

// The first asks for an orderly shutdown, and any later one for an immediate one.
void Monitor::obey_signals() {
  static constexpr int kSignals[] = {SIGINT, SIGTERM};
  Thread_Signals* signals = Thread_Signals_New(kSignals, std::size(kSignals));
  while (signals != nullptr && Thread_Signals_Wait(signals, nullptr, -1) == 0) {
    threadimp::spawn([this] {
      console_.shut_down(system_.state() == System::State::kShuttingDown);
      end_if_done();
    });
  }
}

// Each requester and each link takes a descriptor.
void allow_more_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 16));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void run_monitor(const std::string& name, bool on_demand) {
  constexpr int kReportCancellations = 4;
  allow_more_descriptors();
  setenv("GUARDIAN_NAME", name.c_str(), 1);
  if (Guardian_Park_Threads() != 0) throw commands::Error("cannot start the thread package");
  short file = -1;
  if (const short error = FILE_OPEN_("$RECEIVE", 8, &file, , , , guardian::kMaxReceiveDepth)) {
    throw commands::Error("cannot be " + name + ": " + Guardian_Error_Text(error));
  }
  SETMODE(file, 80, kReportCancellations);
  guardian::Process& process = guardian::enter("PATHMON");
  process.outgoing_limit = SIZE_MAX;
  // Never destroyed, since it ends the process from one of its own threads.
  static Monitor* const monitor = new Monitor(process, name, on_demand);
  threadimp::spawn({.name = "housekeeper"}, &Monitor::keep_house, monitor);
  threadimp::spawn({.name = "signals"}, &Monitor::obey_signals, monitor);
  monitor->read_messages();
}

}  // namespace pathway
