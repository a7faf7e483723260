#include "porting/guardian/processes/creation.h"

#include <derror.h>
#include <guardian.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <deque>
#include <list>
#include <mutex>

#include "porting/guardian/devices/defines.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/birth.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/processes/death_message.h"
#include "porting/guardian/processes/keeper.h"
#include "porting/guardian/processes/startup.h"
#include "porting/guardian/processes/subject.h"

namespace guardian {

namespace {

constexpr int kNameAttempts = 1000;
constexpr std::size_t kEndedRemembered = 4096;

class Child final : public Events::Source {
 public:
  Child(Process& process, Descriptor channel) : keeper(std::move(channel)), process_(process) {}

  bool on_ready(std::uint32_t events) override;

  Keeper keeper;
  Deceased identity;
  std::list<Child>::iterator place;

 private:
  Process& process_;
};

// Never destroyed: at exit, nothing should wait for a keeper.
struct Family {
  std::list<Child> living;
  std::mutex ended_lock;  // Handles may be taken apart on any kernel thread.
  std::deque<Deceased> ended;
};

Family& family() {
  static Family& the_family = *new Family;
  return the_family;
}

bool Child::on_ready(std::uint32_t /*events*/) {
  const std::optional<Report> end = keeper.poll();
  if (!end) return false;
  if (end->kind != Report::kEnded) kill_process(handle_of(identity.sequence));
  process_.events.remove(keeper.channel());
  guarded(false, [&] {
    if (is_reserved(identity.name)) own_name().tidy(identity.name);
    ReceiveFile::notify(process_, death_notice(identity, *end, keeper.last_words()));
    const std::scoped_lock lock(family().ended_lock);
    if (family().ended.size() == kEndedRemembered) family().ended.pop_front();
    family().ended.push_back(identity);
    return true;
  });
  family().living.erase(place);
  return false;
}

// $X, $Y or $Z and more. Each process starts at a place of its own, so few choose the same.
std::string next_name(int letters) {
  constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  constexpr std::uint64_t kStride = 7919;
  static std::atomic<std::uint64_t> count = 0;
  std::uint64_t number = (own_sequence() * kStride) + count++;
  std::string name(letters + 1, '$');
  // $Z is left out, since the system's own names start with it.
  for (int i = letters; i > 1; --i, number /= kDigits.size()) {
    name[i] = kDigits[number % kDigits.size()];
  }
  name[1] = "XY"[number % 2];
  return name;
}

Outcome take_name(const Launch& launch, OwnName& held) {
  if (launch.name.empty() && launch.letters_to_choose == 0) {
    return held.prepare_unnamed() ? Outcome{} : Outcome{kNoFreePin};
  }
  const auto take = [&](const std::string& name) {
    return name == own_name().name() ? kInUse : held.take_for_child(name);
  };
  Error error = kInUse;
  if (!launch.name.empty()) {
    error = take(launch.name);
    if (error == kInUse) return {kBadProcessName, FEDUP};
  }
  for (int i = 0; i < kNameAttempts && error == kInUse; ++i) {
    error = take(next_name(launch.letters_to_choose));
  }
  if (error == kInUse) return {kBadProcessName, FEDIRFULL};
  return error == kOk ? Outcome{} : Outcome{kBadProcessName, error};
}

// A name that could be either is Guardian's if there is such a file.
Error find_program(std::string name, std::string& path) {
  if (name.starts_with('=')) {
    std::optional<std::string> file = find_define(name);
    if (!file) return kNoSuchDefine;
    name = *std::move(file);
  }
  if (name.find('\0') != std::string::npos) return kBadName;
  const std::optional<DiskName> disk_name = resolve_disk_name(name);
  path = disk_name && access(path_of(*disk_name).c_str(), F_OK) == 0 ? path_of(*disk_name) : name;
  if (access(path.c_str(), F_OK) == 0) return kOk;
  if (errno == EACCES) return kSecurityViolation;
  return disk_name || name.find('/') != std::string::npos ? kNotFound : kBadName;
}

Outcome outcome_of(int error) {
  switch (error) {
    case EACCES:
    case ENOEXEC:
    case ENOENT:  // Its interpreter is missing.
    case EISDIR:
    case ELIBBAD:
      return {kNotAProgram};
    case ETXTBSY:
      return {Outcome::kFileError, kInUse};
    case EPERM:
      return {Outcome::kFileError, kSecurityViolation};
    case E2BIG:
      return {Outcome::kFileError, kNoResources};
    default:
      return {kNoFreePin};
  }
}

std::vector<char*> environment_for(std::string& birth, const Launch& launch) {
  std::vector<char*> variables = {birth.data()};
  for (const std::string& each : launch.variables) {
    variables.push_back(const_cast<char*>(each.c_str()));
  }
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    const auto replaces = [&](const std::string& each) {
      return each.starts_with(text.substr(0, name.size() + 1));
    };
    if (std::ranges::any_of(launch.variables, replaces)) continue;
    if (!text.starts_with(Birth::kPrefix) && name != "GUARDIAN_NAME" && !is_from_startup(name) &&
        (launch.inherits_defines || name != kDefinesVariable)) {
      variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

// The process id, or an errno value negated.
pid_t start(Child& child, Descriptor channel, const std::string& path, const Launch& launch,
            const OwnName& held) {
  std::string birth = Birth{.channel = channel.get(),
                            .listener = held.listener(),
                            .lock = held.lock(),
                            .creator = own_sequence(),
                            .priority = launch.priority.value_or(own_settings().priority),
                            .jobid = child.identity.jobid,
                            .name = held.name()}
                          .variable();
  std::vector<char*> arguments = {const_cast<char*>(launch.program.c_str())};
  for (const std::string& each : launch.arguments) {
    arguments.push_back(const_cast<char*>(each.c_str()));
  }
  arguments.push_back(nullptr);
  const std::vector<char*> variables = environment_for(birth, launch);
  return child.keeper.start({path.c_str(),
                             arguments.data(),
                             variables.data(),
                             std::move(channel),
                             {held.listener(), held.lock()},
                             launch.dies_with_creator,
                             launch.folder,
                             launch.standard_files});
}

}  // namespace

Creation create_process(Process& process, const Launch& launch) {
  process.events.serve();  // A creator that never waits must still bury its dead.
  std::string path;
  if (const Error error = find_program(launch.program, path)) return {{Outcome::kFileError, error}};
  OwnName held;
  if (const Outcome outcome = take_name(launch, held)) return {outcome};

  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
  Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  if (!ours || !theirs) return {{kNoFreePin}};
  std::list<Child> one;
  Child& child = one.emplace_back(process, std::move(ours));
  child.place = one.begin();
  child.identity.name = held.name();
  child.identity.jobid = launch.jobid.value_or(own_birth() != nullptr ? own_birth()->jobid : 0);

  const pid_t pid = start(child, std::move(theirs), path, launch, held);
  const std::uint64_t sequence = child.identity.sequence = pid > 0 ? sequence_of(pid) : 0;
  if (sequence == 0 || !held.hand_over(sequence) ||
      !process.events.add(child.keeper.channel(), child, POLLIN)) {
    if (pid > 0) kill(pid, SIGKILL);
    held.release();
    if (is_reserved(child.identity.name)) own_name().tidy(child.identity.name);
    return {pid > 0 ? Outcome{kNoFreePin} : outcome_of(-pid)};
  }
  child.keeper.watch();
  family().living.splice(family().living.end(), one);
  return {{}, sequence, descriptor_of(sequence, child.identity.name)};
}

std::string text_of(const Outcome& outcome, const Launch& launch) {
  if (outcome.status == kNotAProgram) return "it is not an executable program";
  if (outcome.status == kNoFreePin) return "there is no room for another process";
  if (outcome.status == kBadProcessName && outcome.detail == FEDUP) {
    return "the name " + launch.name + " is in use";
  }
  const std::string cause = Guardian_Error_Text(outcome.detail);
  return outcome.status == kBadProcessName ? "the name " + launch.name + ": " + cause : cause;
}

std::optional<std::string> bare_process_name(std::string_view text) {
  const std::optional<ProcessName> name = parse_process_name(text);
  if (!name || name->name.empty() || name->sequence || !name->qualifier.empty())
    return std::nullopt;
  return name->name;
}

std::string unused_name(int letters) {
  for (int i = 0; i < kNameAttempts; ++i) {
    if (std::string name = next_name(letters); own_name().holder_of(name) == 0) return name;
  }
  return {};
}

std::optional<std::string> name_of_ended_child(std::uint64_t sequence) {
  const std::scoped_lock lock(family().ended_lock);
  const auto found = std::ranges::find(family().ended, sequence, &Deceased::sequence);
  return found != family().ended.end() ? std::optional(found->name) : std::nullopt;
}

}  // namespace guardian
