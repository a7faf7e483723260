// The nowait socket calls. Each returns 0 once it has started, or -1 and errno.

#include <cerrno>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/calls/with_file.h"
#include "porting/guardian/devices/socket.h"
#include "porting/guardian/protocol/open_flags.h"

namespace guardian {

namespace {

constexpr int kMaxTransfer = 57344;  // AWAITIOX has 16 bits for the count.

std::int32_t result_of(int error) { return error == 0 ? 0 : (errno = error, -1); }

std::shared_ptr<Socket> find_socket(const char* call, Guardian_Value filenum) {
  return std::dynamic_pointer_cast<Socket>(enter(call).files.find(value_or(filenum, -1)));
}

int errno_of(Error error) {
  switch (error) {
    case kOk:
      return 0;
    case kNotOpen:
      return EBADF;
    case kNotAllowed:
      return ENOTSOCK;
    case kOutOfBounds:
      return EFAULT;
    case kTooManyOperations:
      return EALREADY;
    case kNoResources:
      return ENOMEM;
    default:
      return EINVAL;
  }
}

struct Start {
  const char* call;
  Socket::Function function;
  Guardian_Value filenum;
  Guardian_Value tag;
  long long parameter = 0;
};

// Where `size` is absent, the memory is an address of the socket's family.
std::int32_t start(const Start& start, Guardian_Address memory, std::optional<long long> size) {
  const auto describe = [&](File& file, Request& request) {
    const auto* socket = dynamic_cast<Socket*>(&file);
    if (socket == nullptr) return kNotAllowed;
    const long long bytes =
        std::min<long long>(size.value_or(socket->address_length()), kMaxTransfer);
    if (bytes < 0) return kBadCount;
    const int prefix = start.function == Socket::kSendAndCount ? sizeof(short) : 0;
    if (const Error error = check_buffer(memory, bytes + prefix)) return error;
    request = {.action = Action::kOwn,
               .is_big_endian = is_big_endian(memory),
               .function = start.function,
               .parameter = static_cast<int>(start.parameter),
               .source = static_cast<char*>(memory.address),
               .buffer = static_cast<char*>(memory.address) - prefix,
               .write_count = static_cast<std::uint32_t>(bytes),
               .read_count = static_cast<std::uint32_t>(bytes),
               .tag = tag_of(start.tag, Form::kX)};
    // These are over at once, so their memory may be a swapped thread's local.
    if (start.function == Socket::kBind || start.function == Socket::kTakeCaller ||
        start.function == Socket::kSetOption) {
      request.buffer = nullptr;
    }
    return kOk;
  };
  return result_of(
      errno_of(with_request(enter(start.call), start.filenum, {{}, 2}, describe).error));
}

// The length of an address is known from the start.
std::int32_t start_for_address(const Start& call, Guardian_Address address,
                               Guardian_Address length) {
  const std::shared_ptr<Socket> socket = find_socket(call.call, call.filenum);
  if (socket && length.address != nullptr) {
    if (Result(length, 4).get() < socket->address_length()) return result_of(EINVAL);
    Result(length, 4).set(socket->address_length());
  }
  return start(call, address, std::nullopt);
}

}  // namespace

}  // namespace guardian

using namespace guardian;

void Guardian_socket_set_inet_name(Guardian_Address /*name*/) {}

int32_t Guardian_socket_nw(Guardian_Value family, Guardian_Value type, Guardian_Value protocol,
                           Guardian_Value flags, Guardian_Value /*sync*/) {
  Opening opening;
  apply_open_flags(flags.value, opening);
  opening.nowait_depth = std::max<short>(opening.nowait_depth, 1);
  const int error = guarded(ENOMEM, [&] {
    return Socket::open(enter("socket_nw"), static_cast<int>(family.value),
                        static_cast<int>(type.value), static_cast<int>(protocol.value), opening);
  });
  return error == 0 ? opening.filenum : result_of(error);
}

int32_t Guardian_listen(Guardian_Value filenum, Guardian_Value backlog) {
  const int length = static_cast<int>(backlog.value);
  const std::shared_ptr<Socket> socket =
      own_process() != nullptr ? find_socket("listen", filenum) : nullptr;
  return socket ? result_of(socket->listen(length))
                : listen(static_cast<int>(filenum.value), length);
}

int32_t Guardian_bind_nw(Guardian_Value filenum, Guardian_Address address, Guardian_Value length,
                         Guardian_Value tag) {
  return start({"bind_nw", Socket::kBind, filenum, tag}, address, std::max(length.value, 1LL));
}

int32_t Guardian_connect_nw(Guardian_Value filenum, Guardian_Address address, Guardian_Value length,
                            Guardian_Value tag) {
  return start({"connect_nw", Socket::kConnect, filenum, tag}, address,
               std::max(length.value, 1LL));
}

int32_t Guardian_accept_nw(Guardian_Value filenum, Guardian_Address from, Guardian_Address length,
                           Guardian_Value tag) {
  return start_for_address({"accept_nw", Socket::kAccept, filenum, tag}, from, length);
}

int32_t Guardian_accept_nw1(Guardian_Value filenum, Guardian_Address from, Guardian_Address length,
                            Guardian_Value tag, Guardian_Value backlog) {
  return start_for_address({"accept_nw1", Socket::kAccept, filenum, tag, backlog.value}, from,
                           length);
}

int32_t Guardian_accept_nw2(Guardian_Value filenum, Guardian_Address from, Guardian_Value tag) {
  return start({"accept_nw2", Socket::kTakeCaller, filenum, tag}, from, std::nullopt);
}

int32_t Guardian_getsockname_nw(Guardian_Value filenum, Guardian_Address address,
                                Guardian_Address length, Guardian_Value tag) {
  return start_for_address({"getsockname_nw", Socket::kOwnAddress, filenum, tag}, address, length);
}

int32_t Guardian_getpeername_nw(Guardian_Value filenum, Guardian_Address address,
                                Guardian_Address length, Guardian_Value tag) {
  return start_for_address({"getpeername_nw", Socket::kPeerAddress, filenum, tag}, address, length);
}

int32_t Guardian_setsockopt_nw(Guardian_Value filenum, Guardian_Value level, Guardian_Value option,
                               Guardian_Address value, Guardian_Value length, Guardian_Value tag) {
  if (!within(level, 0, INT16_MAX) || !within(option, 0, UINT16_MAX)) return result_of(ENOPROTOOPT);
  return start(
      {"setsockopt_nw", Socket::kSetOption, filenum, tag, level.value << 16 | option.value}, value,
      length.value);
}

int32_t Guardian_recv_nw(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value length,
                         Guardian_Value flags, Guardian_Value tag) {
  return start({"recv_nw", Socket::kReceive, filenum, tag, flags.value}, buffer, length.value);
}

int32_t Guardian_send_nw(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value length,
                         Guardian_Value flags, Guardian_Value tag) {
  return start({"send_nw", Socket::kSendAndCount, filenum, tag, flags.value}, buffer, length.value);
}

int32_t Guardian_send_nw2(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value length,
                          Guardian_Value flags, Guardian_Value tag) {
  return start({"send_nw2", Socket::kSend, filenum, tag, flags.value}, buffer, length.value);
}

int32_t Guardian_socket_get_len(Guardian_Value filenum) {
  const std::shared_ptr<Socket> socket = find_socket("socket_get_len", filenum);
  return socket ? static_cast<int32_t>(socket->latest_sent()) : result_of(ENOTSOCK);
}

int32_t Guardian_shutdown_nw(Guardian_Value filenum, Guardian_Value how, Guardian_Value tag) {
  return start({"shutdown_nw", Socket::kShutDown, filenum, tag, how.value}, {}, 0);
}
