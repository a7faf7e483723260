// PROCESS_CREATE_ and PROCESS_LAUNCH_.

#include <dlaunch.h>

#include <algorithm>
#include <cstddef>

#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/processes/creation.h"
#include "porting/guardian/processes/subject.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian {

namespace {

constexpr std::int32_t kWaited = -1;

// The places of PROCESS_CREATE_'s parameters.
enum Place : short {
  kProgramPlace = 1,
  kPriorityPlace = 5,
  kCpuPlace,
  kNameOptionPlace = 9,
  kNamePlace,
  kDescriptorPlace,
  kTagPlace = 13,
  kHomeTerminalPlace,
  kJobPlace = 16,
  kOptionsPlace,
  kDefinesPlace,
};

// A text is absent if its length or address is bad.
struct Order {
  std::optional<std::string_view> program;
  std::optional<std::string_view> name;
  std::optional<std::string_view> home_terminal;
  long long defines_length;
  long long name_option;
  long long priority;
  long long cpu;
  long long jobid;
  long long options;
  std::int64_t tag;
};

// The place of the first parameter that is wrong in itself, or 0.
short first_bad_place(const Order& order) {
  const bool is_backup = order.name_option == ZSYS_VAL_PCREATOPT_CALLERSNAME;
  if (!order.program || (order.program->empty() && !is_backup)) return kProgramPlace;
  if (order.priority < -1 || order.priority > kHighestPriority) return kPriorityPlace;
  if (order.cpu < -1 || order.cpu > kLastProcessor) return kCpuPlace;
  if (order.name_option < 0 || order.name_option > ZSYS_VAL_PCREATOPT_NAMEDBYSYS5) {
    return kNameOptionPlace;
  }
  if (!order.name || order.name->empty() == (order.name_option == ZSYS_VAL_PCREATOPT_NAMEINCALL)) {
    return kNamePlace;
  }
  if (order.tag != static_cast<std::int32_t>(order.tag)) return kTagPlace;
  if (!order.home_terminal) return kHomeTerminalPlace;
  if (order.jobid < INT16_MIN || order.jobid > UINT16_MAX) return kJobPlace;
  if (order.options < 0 || order.options >= 2LL * ZSYS_VAL_PCREATOPT_ANYANCESTOR) {
    return kOptionsPlace;
  }
  return order.defines_length != 0 ? short{kDefinesPlace} : short{0};
}

Creation carry_out(Process& process, const Order& order) {
  Launch launch{std::string(*order.program)};
  switch (order.name_option) {
    case ZSYS_VAL_PCREATOPT_CALLERSNAME:
      return {{process.own_name.name().empty() ? kUnnamedPrimary : kProcessorDown}};
    case ZSYS_VAL_PCREATOPT_NAMEINCALL:
      launch.name = bare_process_name(*order.name).value_or("");
      if (launch.name.empty()) return {{kBadProcessName, kBadName}};
      break;
    case ZSYS_VAL_PCREATOPT_NAMEDBYSYS:
      launch.letters_to_choose = 4;
      break;
    case ZSYS_VAL_PCREATOPT_NAMEDBYSYS5:
      launch.letters_to_choose = 5;
      break;
    default:
      break;
  }
  if (!order.home_terminal->empty() && !is_named(*order.home_terminal, kHomeTerminal)) {
    const bool is_name = parse_file_name(*order.home_terminal).has_value();
    return {{kBadHomeTerminal, is_name ? kNoSuchProcess : kBadName}};
  }
  if (order.priority > 0) launch.priority = static_cast<short>(order.priority);
  if (order.jobid != -1) launch.jobid = static_cast<short>(order.jobid);
  const auto has = [&](int option) { return (order.options & option) != 0; };
  launch.inherits_defines =
      (!has(ZSYS_VAL_PCREATOPT_DEFOVERRIDE) || has(ZSYS_VAL_PCREATOPT_DEFENABLED)) &&
      !has(ZSYS_VAL_PCREATOPT_DEFINELIST);
  return create_process(process, launch);
}

zsys_ddl_smsg_proccreate_def message_of(const Creation& creation, std::int64_t tag) {
  zsys_ddl_smsg_proccreate_def message{};
  message.z_msgnumber = ZSYS_VAL_SMSG_PROCCREATE;
  message.z_tag = static_cast<std::int32_t>(tag);
  message.z_phandle = handle_or_null(creation.sequence);
  message.z_error = creation.outcome.status;
  message.z_error_detail = creation.outcome.detail;
  message.z_procname_len = static_cast<short>(creation.descriptor.size());
  creation.descriptor.copy(message.u_z_data.z_procname, sizeof(message.u_z_data.z_procname));
  return message;
}

std::size_t size_of(const zsys_ddl_smsg_proccreate_def& message) {
  return offsetof(zsys_ddl_smsg_proccreate_def, u_z_data) + message.z_procname_len;
}

// What the call itself is to report, which is nothing if message -102 has the outcome.
Creation create(Process& process, const Order& order) {
  Creation creation = carry_out(process, order);
  if (order.tag == kWaited) return creation;
  const zsys_ddl_smsg_proccreate_def message = message_of(creation, order.tag);
  ReceiveFile::notify(process,
                      {text_of(message, size_of(message)), text_of(message, size_of(message))});
  return {};
}

// The descriptor must be known to fit before there is a process for it to describe.
std::string longest_descriptor(const Order& order) {
  constexpr std::uint64_t kLongestSequence = 9'999'999'999'999;
  std::string name = "$:0:32767";
  if (order.name_option == ZSYS_VAL_PCREATOPT_NAMEINCALL) {
    name = bare_process_name(*order.name).value_or("");
  } else if (order.name_option != ZSYS_VAL_PCREATOPT_NONAME) {
    name = order.name_option == ZSYS_VAL_PCREATOPT_NAMEDBYSYS ? "$X000" : "$X0000";
  }
  return full_text({name, kLongestSequence, {}});
}

std::optional<std::string_view> text_at(const void* address, std::int32_t length) {
  return text_of(Guardian_Address{const_cast<void*>(address), 1}, {length, sizeof(length)});
}

Order order_of(const process_launch_parms_def& given) {
  return {text_at(given.program_name, given.program_name_len),
          text_at(given.process_name, given.process_name_len),
          text_at(given.hometerm_name, given.hometerm_name_len),
          given.defines_len,
          given.name_options,
          given.priority,
          given.cpu,
          given.jobid,
          given.create_options,
          given.nowait_tag};
}

Order order_of(const zsys_ddl_plaunch_parms_def& given) {
  const auto text = [](std::int32_t address, std::int32_t length) {
    return text_at(reinterpret_cast<void*>(std::intptr_t{std::max(address, 0)}), length);
  };
  return {text(given.z_program_name, given.z_program_name_len),
          text(given.z_process_name, given.z_process_name_len),
          text(given.z_hometerm_name, given.z_hometerm_name_len),
          given.z_defines_len,
          given.z_name_options,
          given.z_priority,
          given.z_cpu,
          given.z_jobid,
          given.z_create_options,
          given.z_nowait_tag};
}

// The length tells the structure with 64-bit pointers from the one with 32-bit addresses.
std::optional<Order> read_order(Guardian_Address parameters) {
  short head[2];
  load_words(parameters, head);
  const auto [version, length] = head;
  if (version != 1) return std::nullopt;
  if (length == sizeof(zsys_ddl_plaunch_parms_def)) {
    return order_of(load_structure<zsys_ddl_plaunch_parms_def>(parameters));
  }
  if (length != sizeof(process_launch_parms_def) || is_big_endian(parameters)) return std::nullopt;
  process_launch_parms_def wide;
  std::memcpy(&wide, parameters.address, sizeof(wide));
  return order_of(wide);
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_PROCESS_CREATE_(
    Guardian_Address program, Guardian_Value program_length, Guardian_Address /*library*/,
    Guardian_Value /*library_length*/, Guardian_Address /*swap*/, Guardian_Value /*swap_length*/,
    Guardian_Address /*extended_swap*/, Guardian_Value /*extended_swap_length*/,
    Guardian_Value priority, Guardian_Value cpu, Guardian_Address handle, Guardian_Address detail,
    Guardian_Value name_option, Guardian_Address name, Guardian_Value name_length,
    Guardian_Address descriptor, Guardian_Value descriptor_max, Guardian_Address descriptor_length,
    Guardian_Value nowait_tag, Guardian_Address hometerm, Guardian_Value hometerm_length,
    Guardian_Value /*pages*/, Guardian_Value jobid, Guardian_Value create_options,
    Guardian_Address /*defines*/, Guardian_Value defines_length, Guardian_Value /*debug_options*/,
    Guardian_Value /*pfs_size*/) {
  Process& process = enter("PROCESS_CREATE_");
  return with_detail(detail, [&]() -> Outcome {
    const Order order{text_of(program, program_length),
                      text_of(name, name_length),
                      text_of(hometerm, hometerm_length),
                      defines_length.value,
                      name_option.value,
                      value_or(priority, -1),
                      value_or(cpu, -1),
                      value_or(jobid, -1),
                      create_options.value,
                      given(nowait_tag) ? tag_of(nowait_tag, Form::kX) : kWaited};
    store_structure(handle, null_handle());
    if (program.address == nullptr && program_length.value > 0) {
      return {Outcome::kBadAddress, kProgramPlace};
    }
    if (const short place = first_bad_place(order)) return {Outcome::kBadParameter, place};
    const auto give = [&](std::string_view text) {
      return give_text_at(kDescriptorPlace, text, descriptor, descriptor_max, descriptor_length);
    };
    if (const Outcome outcome = give("")) return outcome;
    if (order.tag == kWaited && wants_text(descriptor, descriptor_max) &&
        descriptor_max.value < std::ssize(longest_descriptor(order))) {
      return {Outcome::kFileError, kBufferTooSmall};
    }
    const Creation creation = create(process, order);
    store_structure(handle, handle_or_null(creation.sequence));
    give(creation.descriptor);
    return creation.outcome;
  });
}

short Guardian_PROCESS_LAUNCH_(Guardian_Address parameters, Guardian_Address detail,
                               Guardian_Address results, Guardian_Value results_max,
                               Guardian_Address results_length) {
  constexpr short kParametersPlace = 1;
  constexpr short kResultsPlace = 3;
  Process& process = enter("PROCESS_LAUNCH_");
  return with_detail(detail, [&]() -> Outcome {
    if (parameters.address == nullptr) {
      return {given(parameters) ? Outcome::kBadAddress : Outcome::kBadParameter, kParametersPlace};
    }
    const std::optional<Order> order = read_order(parameters);
    if (!order || first_bad_place(*order) != 0) return {Outcome::kBadParameter, kParametersPlace};
    if (results_max.value < 0) return {Outcome::kBadParameter, kResultsPlace};
    if (check_buffer(results, results_max.value) != kOk)
      return {Outcome::kBadAddress, kResultsPlace};
    const Creation creation = create(process, *order);
    zsys_ddl_smsg_proccreate_def message = message_of(creation, order->tag);
    const std::size_t size = std::min<std::size_t>(size_of(message), results_max.value);
    if (is_big_endian(results)) reorder(&message, sizeof(message), kLayout<decltype(message)>);
    bytes_of(message).copy(static_cast<char*>(results.address), size);
    set_word(results_length, static_cast<std::int64_t>(size));
    return creation.outcome;
  });
}
