// PROCESS_GETINFOLIST_.

#include <pwd.h>

#include <algorithm>
#include <string>
#include <vector>

#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/processes/outcome.h"
#include "porting/guardian/processes/subject.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian {

namespace {

enum ListStatus : short {
  kNoProcess = 4,
  kNoProcessor,
  kNoNode,
  kNoMoreMatches,
  kBadSearchAttribute = 9,
  kBadAttribute = 11,
  kBadSearchOption,
};

enum Search : short { kTargetOnly, kFirstMatch, kAllMatches };

// An attribute's value as it lies in the caller's memory, less any padding.
struct Value {
  [[nodiscard]] std::size_t padded_size() const { return bytes.size() + (bytes.size() % 2); }

  std::string bytes;
  bool is_text = false;
};

std::string user_name(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> room(4096);
  getpwuid_r(user, &entry, room.data(), room.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(user);
}

class Attributes {
 public:
  Attributes(const Subject& subject, Guardian_Address memory)
      : subject_(subject), is_big_endian_(is_big_endian(memory)) {}

  // Nothing if there is no such attribute.
  [[nodiscard]] std::optional<Value> get(short code, std::size_t room) const {
    constexpr short kRunnable = 2;
    constexpr short kSuspended = 3;
    switch (code) {
      case ZSYS_VAL_PINF_CREATOR_AID:
        return number<short>(subject_.real_user());
      case ZSYS_VAL_PINF_PROCESS_AID:
        return number<short>(subject_.effective_user());
      case ZSYS_VAL_PINF_JOBID:
        return number<short>(subject_.jobid());
      case ZSYS_VAL_PINF_SUBDEVICE_TYPE:
      case ZSYS_VAL_PINF_PROCESS_TYPE:
        return number<short>(0);
      case ZSYS_VAL_PINF_PROCESS_STATE:
        return number<short>(subject_.is_suspended() ? kSuspended : kRunnable);
      case ZSYS_VAL_PINF_PIN:
        return number<short>(pin_of(subject_.sequence()));
      case ZSYS_VAL_PINF_CURRENT_PRIORITY:
        return number<short>(subject_.priority());
      case ZSYS_VAL_PINF_INITIAL_PRIORITY:
        return number<short>(subject_.first_priority());
      case ZSYS_VAL_PINF_PRIMARY:
      case ZSYS_VAL_PINF_IS_NAMED:
        return number<short>(subject_.name().empty() ? 0 : 1);
      case ZSYS_VAL_PINF_OSS_PID:
        return number<std::int32_t>(subject_.pid());
      case ZSYS_VAL_PINF_PROCESS_TIME:
        return number<std::int64_t>(subject_.cpu_microseconds());
      case ZSYS_VAL_PINF_CREATION_TIME:
        return number<std::int64_t>(Guardian_JULIANTIMESTAMP({1, 2}, {}, {}, {}) +
                                    subject_.microseconds_after_boot());
      case ZSYS_VAL_PINF_GMOM_PHANDLE:
        return handle(0);
      case ZSYS_VAL_PINF_MOM_PHANDLE:
        return handle(subject_.mom());
      case ZSYS_VAL_PINF_PHANDLE:
        return handle(subject_.sequence());
      case ZSYS_VAL_PINF_PROGRAM_FILE:
        return text(subject_.program(room - std::min(room, sizeof(short))));
      case ZSYS_VAL_PINF_HOMETERM:
        return text(std::string(kNodePrefix).append(kHomeTerminal));
      case ZSYS_VAL_PINF_PROCESS_DESCR:
        return text(subject_.descriptor());
      case ZSYS_VAL_PINF_MOMS_NAME: {
        const std::optional<Subject> mom = Subject::find(subject_.mom());
        return text(mom ? mom->descriptor() : "");
      }
      case ZSYS_VAL_PINF_USERNAME:
        return text(user_name(subject_.effective_user()));
      case ZSYS_VAL_PINF_SERVERCLASS_NAME:
        return text("");
      default:
        return subject_.is_caller() ? message_count(code) : std::nullopt;
    }
  }

 private:
  [[nodiscard]] std::optional<Value> message_count(short code) const {
    const auto process = []() -> Process& { return enter("PROCESS_GETINFOLIST_"); };
    if (code == ZSYS_VAL_PINF_MSGS_SENT) return number<std::int32_t>(process().messages_sent);
    if (code == ZSYS_VAL_PINF_MSGS_RCVD) return number<std::int32_t>(process().messages_read);
    if (code != ZSYS_VAL_PINF_RCVQ_LEN) return std::nullopt;
    process().events.serve();
    const auto receive = ReceiveFile::find(process());
    return number<short>(std::ssize(process().notices) + (receive ? receive->unread() : 0));
  }

  template <class T>
  [[nodiscard]] Value number(std::int64_t wide) const {
    auto value = static_cast<T>(wide);
    if (is_big_endian_) reorder_number(&value, sizeof(value));
    return {std::string(bytes_of(value))};
  }

  [[nodiscard]] Value handle(std::uint64_t sequence) const {
    zsys_ddl_phandle_def value = handle_or_null(sequence);
    if (is_big_endian_) reorder_words(&value, sizeof(value));
    return {std::string(bytes_of(value))};
  }

  [[nodiscard]] Value text(const std::string& value) const {
    return {number<short>(std::ssize(value)).bytes + value, true};
  }

  const Subject& subject_;
  bool is_big_endian_;
};

std::vector<short> codes_at(Guardian_Address list, Guardian_Value count) {
  std::vector<short> codes(count.value);
  if (!codes.empty()) load_words(list, codes);
  return codes;
}

struct Criteria {
  std::vector<short> codes;
  Guardian_Address values;
  std::size_t size;
};

// Success if the process has the values; else kNoMoreMatches, or what is wrong with them.
Outcome match(const Subject& subject, const Criteria& criteria) {
  std::string_view wanted(static_cast<const char*>(criteria.values.address), criteria.size);
  for (const short code : criteria.codes) {
    const std::optional<Value> value = Attributes(subject, criteria.values).get(code, SIZE_MAX);
    if (!value) return {kBadSearchAttribute, code};
    const std::string_view given = wanted.substr(0, value->bytes.size());
    const std::size_t exact = value->is_text ? sizeof(short) : value->bytes.size();
    if (!given.starts_with(std::string_view(value->bytes).substr(0, exact)) ||
        ascii::upshifted(given) != ascii::upshifted(value->bytes)) {
      return {kNoMoreMatches};
    }
    wanted.remove_prefix(std::min(value->padded_size(), wanted.size()));
  }
  return {};
}

// Adds all of the process's values to the list, or none.
Outcome append(const Subject& subject, const std::vector<short>& codes, Guardian_Address memory,
               std::size_t room, std::string& list) {
  std::string values;
  for (const short code : codes) {
    const std::size_t left = room - std::min(room, list.size() + values.size());
    const std::optional<Value> value = Attributes(subject, memory).get(code, left);
    if (!value) return {kBadAttribute, code};
    values.append(value->bytes).append(value->bytes.size() % 2, '\0');
  }
  if (list.size() + values.size() > room) return {Outcome::kFileError, kBufferTooSmall};
  list += values;
  return {};
}

Outcome check_list(short place, Guardian_Address list, Guardian_Value count) {
  if (!within(count, 0, INT16_MAX)) return {Outcome::kBadParameter, static_cast<short>(place + 1)};
  if (check_buffer(list, count.value) == kOk) return {};
  return {given(list) ? Outcome::kBadAddress : Outcome::kBadParameter, place};
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_PROCESS_GETINFOLIST_(Guardian_Value cpu, Guardian_Address pin, Guardian_Address node,
                                    Guardian_Value node_length, Guardian_Address handle,
                                    Guardian_Address attributes, Guardian_Value count,
                                    Guardian_Address values, Guardian_Value max_words,
                                    Guardian_Address words, Guardian_Address detail,
                                    Guardian_Value search, Guardian_Address search_attributes,
                                    Guardian_Value search_count, Guardian_Address search_values,
                                    Guardian_Value search_words, Guardian_Value oss_pid,
                                    Guardian_Value /*timeout*/) {
  return with_detail(detail, [&]() -> Outcome {
    set_word(words, 0);
    if (!given(attributes) || !given(count)) return {Outcome::kBadParameter, 5};
    if (!given(values) || !given(max_words)) return {Outcome::kBadParameter, 7};
    for (const Outcome outcome :
         {check_list(5, attributes, count), check_list(7, values, max_words),
          check_list(12, search_attributes, search_count),
          check_list(14, search_values, search_words)}) {
      if (outcome) return outcome;
    }
    const std::optional<std::string_view> node_name = text_of(node, node_length);
    if (!node_name) return {Outcome::kBadParameter, 3};
    if (!node_name->empty() && !is_local({FileName::kName, {std::string(*node_name)}})) {
      return {kNoNode};
    }
    if (!within(search, kTargetOnly, kAllMatches)) return {kBadSearchOption};
    const bool searches = search.value != kTargetOnly;
    const bool is_by_pin = is_null(handle) && value_or(cpu, -1) != -1 && pin.address != nullptr;
    if (is_by_pin && cpu.value != kProcessor) return {kNoProcessor};
    if (searches && !is_by_pin) return {Outcome::kBadParameter, 2};

    std::vector<Subject> subjects;
    if (is_by_pin) {
      const auto first = static_cast<int>(Result(pin, 2).get());
      if (first >= 0) subjects = Subject::with_pins(first, searches ? INT16_MAX : first);
    } else if (const auto subject =
                   Subject::find(is_null(handle) && within(oss_pid, 1, INT32_MAX)
                                     ? sequence_of(static_cast<pid_t>(oss_pid.value))
                                     : sequence_or_own(handle))) {
      subjects.push_back(*subject);
    }

    const std::vector<short> codes = codes_at(attributes, count);
    const Criteria criteria{codes_at(search_attributes, searches ? search_count : Guardian_Value{}),
                            search_values, 2 * static_cast<std::size_t>(search_words.value)};
    std::string list;
    int found = 0;
    int next_pin = -1;
    for (const Subject& subject : subjects) {
      Outcome outcome = match(subject, criteria);
      if (outcome.status == kNoMoreMatches) continue;
      const bool has_enough = found > 0 && search.value != kAllMatches;
      if (!outcome && !has_enough) {
        outcome = append(subject, codes, values, 2 * max_words.value, list);
      }
      if (has_enough || (found > 0 && outcome.status == Outcome::kFileError)) {
        next_pin = pin_of(subject.sequence());
        break;
      }
      if (outcome) return outcome;
      ++found;
    }
    if (searches) set_word(pin, next_pin);
    if (found == 0) return {searches ? kNoMoreMatches : kNoProcess};
    list.copy(static_cast<char*>(values.address), list.size());
    set_word(words, std::ssize(list) / 2);
    return {};
  });
}
