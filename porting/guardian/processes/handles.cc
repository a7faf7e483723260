// Process handles, and the names of processes and nodes.

#include <derror.h>

#include <string>

#include "porting/guardian/devices/defines.h"
#include "porting/guardian/processes/creation.h"
#include "porting/guardian/processes/outcome.h"
#include "porting/guardian/processes/subject.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian {

namespace {

constexpr int kLocalDevice = 32767;
constexpr auto kUnknownNode = static_cast<Error>(FENOSUCHSYS);

// Empty for an unnamed process; nothing if it may have had a name, and is gone.
std::optional<std::string> name_of(std::uint64_t sequence) {
  if (const std::optional<Subject> subject = Subject::find(sequence)) return subject->name();
  return name_of_ended_child(sequence) == "" ? std::optional<std::string>("") : std::nullopt;
}

Error check_handle(Guardian_Address handle) {
  return check_buffer(handle, sizeof(zsys_ddl_phandle_def));
}

// An empty name is this node's too.
Error check_node(Guardian_Address name, Guardian_Value length) {
  const std::optional<std::string_view> text = text_of(name, length);
  if (!text) return length.value < 0 ? kBadValue : kOutOfBounds;
  if (text->empty()) return kOk;
  const std::optional<FileName> parsed = parse_file_name(std::string(*text) + ".$A");
  if (!parsed || (*parsed)[FileName::kNode] != *text) return kBadName;
  return is_local(*parsed) ? kOk : kUnknownNode;
}

template <class Body>
short with_memory(Body body) {
  return guarded(kNoResources, body);
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_PROCESSHANDLE_GETMINE_(Guardian_Address handle) {
  store_structure(handle, handle_of(own_sequence()));
  return handle.address != nullptr ? Outcome::kSuccess : Outcome::kBadAddress;
}

short Guardian_PROCESSHANDLE_NULLIT_(Guardian_Address handle) {
  store_structure(handle, null_handle());
  return check_handle(handle);
}

short Guardian_PROCESSHANDLE_COMPARE_(Guardian_Address first, Guardian_Address second) {
  constexpr short kIdentical = 2;
  if (first.address == nullptr || second.address == nullptr) return 0;
  const auto one = load_structure<zsys_ddl_phandle_def>(first);
  const auto other = load_structure<zsys_ddl_phandle_def>(second);
  return bytes_of(one) == bytes_of(other) ? kIdentical : short{0};
}

short Guardian_PROCESSHANDLE_DECOMPOSE_(Guardian_Address handle, Guardian_Address cpu,
                                        Guardian_Address pin, Guardian_Address node_number,
                                        Guardian_Address node, Guardian_Value node_max,
                                        Guardian_Address node_length, Guardian_Address name,
                                        Guardian_Value name_max, Guardian_Address name_length,
                                        Guardian_Address sequence_number) {
  return with_memory([&] {
    if (const Error error = check_handle(handle)) return error;
    const std::uint64_t sequence = sequence_at(handle);
    if (sequence == 0) return kBadValue;
    set_word(cpu, kProcessor);
    set_word(pin, pin_of(sequence));
    Result(node_number, 4).set(kNodeNumber);
    Result(sequence_number, 8).set(static_cast<std::int64_t>(sequence));
    if (const Error error = give_text(kThisNode, node, node_max, node_length)) return error;
    const std::optional<std::string> text = wants_text(name, name_max) ? name_of(sequence) : "";
    const Error error = give_text(text.value_or(""), name, name_max, name_length);
    return text ? error : kNoSuchProcess;
  });
}

short Guardian_PROCESSHANDLE_TO_FILENAME_(Guardian_Address handle, Guardian_Address name,
                                          Guardian_Value max, Guardian_Address length,
                                          Guardian_Value options) {
  return with_memory([&] {
    if (const Error error = check_handle(handle)) return error;
    const std::uint64_t sequence = sequence_or_own(handle);
    if (sequence == 0 || !within(options, 0, 1)) return kBadValue;
    const std::optional<std::string> bare = name_of(sequence);
    if (!bare) return kNoSuchProcess;
    const bool drops_sequence = options.value == 1 && !bare->empty();
    return give_name(
        drops_sequence ? full_text(ProcessName{*bare, {}, {}}) : descriptor_of(sequence, *bare),
        name, max, length);
  });
}

short Guardian_PROCESSHANDLE_TO_STRING_(Guardian_Address handle, Guardian_Address text,
                                        Guardian_Value max, Guardian_Address length,
                                        Guardian_Address node, Guardian_Value node_length,
                                        Guardian_Value form) {
  enum : short { kNameIfKnown, kNameOrError, kCpuAndPin };
  return with_memory([&] {
    if (const Error error = check_handle(handle)) return error;
    const std::uint64_t sequence = sequence_at(handle);
    if (sequence == 0 || !within(form, kNameIfKnown, kCpuAndPin)) return kBadValue;
    const Error of_node = check_node(node, node_length);
    if (of_node != kOk && of_node != kUnknownNode) return of_node;
    const std::optional<std::string> name = form.value == kCpuAndPin ? "" : name_of(sequence);
    if (!name && form.value == kNameOrError) return kNoSuchProcess;
    std::string result(node_length.value > 0 && of_node == kOk ? "" : kNodePrefix);
    result += name && !name->empty()
                  ? *name
                  : std::to_string(kProcessor) + ',' + std::to_string(pin_of(sequence));
    return give_name(result, text, max, length);
  });
}

short Guardian_FILENAME_TO_PROCESSHANDLE_(Guardian_Address name, Guardian_Value length,
                                          Guardian_Address handle) {
  return with_memory([&] {
    if (!given(name) || !given(length)) return kMissingParameter;
    if (const Error error = check_handle(handle)) return error;
    const std::optional<std::string_view> given_text = text_of(name, length);
    if (!given_text) return length.value < 0 ? kBadName : kOutOfBounds;
    std::optional<std::string> text(*given_text);
    if (text->starts_with('=') && !(text = find_define(*text))) return kNoSuchDefine;
    const std::optional<ProcessName> process = parse_process_name(*text);
    if (!process) return parse_file_name(*text) ? kNoSuchProcess : kBadName;
    const std::uint64_t sequence =
        process->name.empty() ? *process->sequence : own_name().holder_of(process->name);
    if (sequence != process->sequence.value_or(sequence) || !Subject::find(sequence)) {
      return kNoSuchProcess;
    }
    store_structure(handle, handle_of(sequence));
    return kOk;
  });
}

short Guardian_PROCESSNAME_CREATE_(Guardian_Address name, Guardian_Value max,
                                   Guardian_Address length, Guardian_Value type,
                                   Guardian_Address node, Guardian_Value node_length,
                                   Guardian_Value options) {
  return with_memory([&] {
    if (!within(type, 0, 1) || !within(options, 0, 1)) return kBadValue;
    if (const Error error = check_node(node, node_length)) return error;
    const std::string unused = unused_name(type.value == 0 ? 4 : 5);
    if (unused.empty()) return static_cast<Error>(FEDIRFULL);
    return give_name(std::string(options.value == 1 ? "" : kNodePrefix) + unused, name, max,
                     length);
  });
}

short Guardian_NODENUMBER_TO_NODENAME_(Guardian_Value number, Guardian_Address name,
                                       Guardian_Value max, Guardian_Address length,
                                       Guardian_Address device) {
  return with_memory([&] {
    const long long wanted = value_or(number, -1);
    const bool is_ours = wanted == -1 || wanted == kNodeNumber;
    const std::string text =
        is_ours ? std::string(kThisNode) : std::string("\\").append(std::to_string(wanted));
    if (const Error error = give_name(text, name, max, length)) return error;
    Result(device, 4).set(is_ours ? kLocalDevice : -1);
    return is_ours ? kOk : kUnknownNode;
  });
}

short Guardian_NODENAME_TO_NODENUMBER_(Guardian_Address name, Guardian_Value length,
                                       Guardian_Address number, Guardian_Address device) {
  return with_memory([&] {
    if (const Error error = check_buffer(number, 4)) return error;
    if (const Error error = check_node(name, length)) return error;
    Result(number, 4).set(kNodeNumber);
    Result(device, 4).set(kLocalDevice);
    return kOk;
  });
}

short Guardian_MYSYSTEMNUMBER() { return kNodeNumber; }

short Guardian_GETSYSTEMNAME(Guardian_Value number, Guardian_Address name) {
  if (number.value != kNodeNumber || name.address == nullptr) return 0;
  std::memset(name.address, ' ', ZSYS_VAL_LEN_SYSTEMNAME);
  kThisNode.copy(static_cast<char*>(name.address), ZSYS_VAL_LEN_SYSTEMNAME);
  return kLocalDevice;
}
