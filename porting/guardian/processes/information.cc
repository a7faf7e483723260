// PROCESS_GETINFO_, PROCESS_GETPAIRINFO_ and PROCESS_SETINFO_.

#include <algorithm>
#include <string>

#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/processes/outcome.h"
#include "porting/guardian/processes/subject.h"

namespace guardian {

namespace {

enum PairStatus : short { kLoneProcess = 4, kUnnamed = 7, kSearchOver, kNoSuchPair };

// A search index is the name that was found last, as a number that sorts as the names do. Unlike a
// count, it keeps its meaning while names come and go.
std::int32_t search_index_of(std::string name) {
  constexpr std::string_view kDigits = " 0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  name.resize(kMaxNameLength, ' ');
  std::size_t index = 0;
  for (const char c : name.substr(1)) index = (index * kDigits.size()) + kDigits.find(c);
  return static_cast<std::int32_t>(index);
}

std::optional<Subject> next_named(const Result& index) {
  std::vector<std::string> names = names_in_folder();
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (search_index_of(name) <= index.get()) continue;
    if (std::optional<Subject> subject = Subject::find(own_name().holder_of(name))) {
      index.set(search_index_of(name));
      return subject;
    }
  }
  return std::nullopt;
}

std::optional<Subject> find_named(const ProcessName& name) {
  const std::uint64_t sequence =
      name.name.empty() ? name.sequence.value_or(0) : own_name().holder_of(name.name);
  return Subject::find(sequence == name.sequence.value_or(sequence) ? sequence : 0);
}

std::string name_with_node(const Subject& subject) {
  return subject.name().empty() ? subject.descriptor()
                                : full_text(ProcessName{subject.name(), {}, {}});
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_PROCESS_GETINFO_(
    Guardian_Address handle, Guardian_Address descriptor, Guardian_Value descriptor_max,
    Guardian_Address descriptor_length, Guardian_Address priority, Guardian_Address mom,
    Guardian_Address hometerm, Guardian_Value hometerm_max, Guardian_Address hometerm_length,
    Guardian_Address cpu_time, Guardian_Address creator_id, Guardian_Address access_id,
    Guardian_Address gmom, Guardian_Address jobid, Guardian_Address program,
    Guardian_Value program_max, Guardian_Address program_length, Guardian_Address swap,
    Guardian_Value swap_max, Guardian_Address swap_length, Guardian_Address detail,
    Guardian_Address type, Guardian_Address oss_pid, Guardian_Value /*timeout*/) {
  constexpr short kNoProcess = 4;
  return with_detail(detail, [&]() -> Outcome {
    const std::uint64_t sequence = sequence_or_own(handle);
    if (sequence == 0) return {Outcome::kBadParameter, 1};
    const std::optional<Subject> subject = Subject::find(sequence);
    if (!subject) return {kNoProcess};
    if (is_null(handle)) store_structure(handle, handle_of(sequence));
    set_word(priority, subject->priority());
    set_word(jobid, subject->jobid());
    set_word(type, 0);
    store_structure(gmom, null_handle());
    Result(oss_pid, 4).set(subject->pid());
    // These take a search, or more of /proc.
    if (given(mom)) store_structure(mom, handle_or_null(subject->mom()));
    if (given(cpu_time)) Result(cpu_time, 8).set(subject->cpu_microseconds());
    if (given(creator_id)) set_word(creator_id, subject->real_user());
    if (given(access_id)) set_word(access_id, subject->effective_user());
    const Outcome outcomes[] = {
        give_text_at(2, given(descriptor) ? subject->descriptor() : "", descriptor, descriptor_max,
                     descriptor_length),
        give_text_at(6, std::string(kNodePrefix).append(kHomeTerminal), hometerm, hometerm_max,
                     hometerm_length),
        give_text_at(13, given(program) ? subject->program(program_max.value) : "", program,
                     program_max, program_length),
        give_text_at(15, "", swap, swap_max, swap_length)};
    for (const Outcome& outcome : outcomes) {
      if (outcome) return outcome;
    }
    return {};
  });
}

short Guardian_PROCESS_GETPAIRINFO_(Guardian_Address handle, Guardian_Address pair,
                                    Guardian_Value pair_max, Guardian_Address pair_length,
                                    Guardian_Address primary, Guardian_Address backup,
                                    Guardian_Address search_index, Guardian_Address ancestor,
                                    Guardian_Address /*node*/, Guardian_Value /*node_length*/,
                                    Guardian_Value /*options*/, Guardian_Address ancestor_name,
                                    Guardian_Value ancestor_max, Guardian_Address ancestor_length,
                                    Guardian_Address detail) {
  constexpr short kPairPlace = 2;
  return with_detail(detail, [&]() -> Outcome {
    const Result index(search_index, 4);
    const bool searches = search_index.address != nullptr && index.get() != -1;
    // With no length to fill in, the pair's name is an input.
    const bool is_by_name =
        !searches && is_null(handle) && pair_max.value != 0 && pair_length.address == nullptr;
    std::optional<Subject> subject;
    if (is_by_name) {
      const auto name = parse_process_name(text_of(pair, pair_max).value_or(""));
      if (!name) return {Outcome::kBadParameter, kPairPlace};
      subject = find_named(*name);
    } else {
      subject = searches ? next_named(index) : Subject::find(sequence_or_own(handle));
    }
    if (!subject) return {searches ? kSearchOver : kNoSuchPair};
    store_structure(primary, handle_of(subject->sequence()));
    store_structure(backup, null_handle());
    const bool is_named = !subject->name().empty();
    const std::uint64_t creator = is_named ? subject->creator() : 0;
    store_structure(ancestor, handle_or_null(creator));
    if (!is_by_name && given(pair_length)) {
      const std::string name = is_named ? name_with_node(*subject) : "";
      if (const Outcome bad = give_text_at(kPairPlace, name, pair, pair_max, pair_length))
        return bad;
    }
    const std::optional<Subject> living = Subject::find(given(ancestor_name) ? creator : 0);
    const Outcome outcome = give_text_at(10, living ? name_with_node(*living) : "", ancestor_name,
                                         ancestor_max, ancestor_length);
    return outcome ? outcome : Outcome{is_named ? kLoneProcess : kUnnamed};
  });
}

short Guardian_PROCESS_SETINFO_(Guardian_Address handle, Guardian_Value specifier,
                                Guardian_Value attribute, Guardian_Address value,
                                Guardian_Value words, Guardian_Address old, Guardian_Value old_max,
                                Guardian_Address old_words) {
  return guarded(kNoResources, [&] {
    if (!given(attribute)) return kMissingParameter;
    const bool is_mom = attribute.value == ZSYS_VAL_PINF_MOM_PHANDLE;
    const bool is_priority = attribute.value == ZSYS_VAL_PINF_CURRENT_PRIORITY;
    if (!within(specifier, 0, 1) ||
        !(is_mom || is_priority || attribute.value == ZSYS_VAL_PINF_PRIMARY)) {
      return kBadValue;
    }
    const std::optional<Subject> subject = Subject::find(sequence_or_own(handle));
    if (!subject) return kNoSuchProcess;
    if (!subject->is_caller()) return kSecurityViolation;
    const int size = is_mom ? ZSYS_VAL_PHANDLE_WLEN : 1;
    // With no value, the mom becomes the caller, and so none.
    if (value.address == nullptr ? !is_mom : value_or(words, size) != size) {
      return given(value) ? kBadValue : kMissingParameter;
    }
    if (old.address != nullptr && old_max.value < size) return kBufferTooSmall;
    short word = 0;
    if (!is_mom) load_words(value, {&word, 1});
    if (is_priority && (word < 1 || word > kHighestPriority)) return kBadValue;
    if (!is_mom && !is_priority && word != 1) return kNoSuchProcess;  // There is no backup.

    const std::uint64_t new_mom = is_mom ? sequence_at(value) : 0;
    const short old_word = is_priority ? subject->priority() : short{1};
    is_mom ? store_structure(old, handle_or_null(subject->mom()))
           : store_words(old, {&old_word, 1});
    set_word(old_words, size);
    if (is_mom) own_settings().mom = new_mom;
    if (is_priority) own_settings().priority = word;
    return kOk;
  });
}
