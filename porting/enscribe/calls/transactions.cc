// The calls of TMF.

#include "porting/enscribe/client/transactions.h"

#include <bit>
#include <cstring>

#include "porting/enscribe/calls/common.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/protocol/internal_name.h"

namespace enscribe {

namespace {

using Words = std::array<short, 4>;

Words words_of(guardian::TransactionId id) {
  return {static_cast<short>(id >> 48), static_cast<short>(id >> 32), static_cast<short>(id >> 16),
          static_cast<short>(id)};
}

// A program gives as one number the memory that GETTRANSID filled.
guardian::TransactionId id_of(long long transid, bool is_big_endian) {
  if (is_big_endian) return transid;
  guardian::TransactionId id = 0;
  for (const short word : std::bit_cast<Words>(transid))
    id = id << 16 | static_cast<std::uint16_t>(word);
  return id;
}

Error on_process(const char* call, Error body(Process&)) {
  Process& process = enter(call);
  return guardian::guarded(kNoResources, [&] { return body(process); });
}

}  // namespace

}  // namespace enscribe

using namespace enscribe;

short Guardian_BEGINTRANSACTION(Guardian_Address tag) {
  Process& process = enter("BEGINTRANSACTION");
  std::int32_t chosen = 0;
  const Error error =
      guardian::guarded(kNoResources, [&] { return begin_transaction(process, chosen); });
  guardian::Result(tag, sizeof(chosen)).set(chosen);
  return error;
}

short Guardian_ENDTRANSACTION() { return on_process("ENDTRANSACTION", end_transaction); }

short Guardian_ABORTTRANSACTION() {
  return on_process("ABORTTRANSACTION", abort_current_transaction);
}

short Guardian_RESUMETRANSACTION(Guardian_Value tag) {
  Process& process = enter("RESUMETRANSACTION");
  if (!given(tag)) return kMissingParameter;
  if (!within(tag, 0, INT32_MAX)) return kBadTransaction;
  return guardian::guarded(kNoResources, [&] {
    return resume_transaction(process, static_cast<std::int32_t>(tag.value));
  });
}

short Guardian_GETTRANSID(Guardian_Address transid) {
  const guardian::TransactionId id = enter("GETTRANSID").current_transaction();
  if (const Error error = check_buffer(transid, sizeof(id))) return error;
  guardian::store_words(transid, words_of(id));
  return id != 0 ? kOk : kNoTransaction;
}

short Guardian_STATUSTRANSACTION(Guardian_Address status, Guardian_Value transid) {
  Process& process = enter("STATUSTRANSACTION");
  if (const Error error = check_buffer(status, sizeof(short))) return error;
  const guardian::TransactionId id =
      given(transid) ? id_of(transid.value, is_big_endian(status)) : process.current_transaction();
  if (!given(transid) && id == 0) return kBadTransaction;
  return guardian::guarded(kNoResources, [&] {
    DiskReply reply;
    short state = 0;
    if (!Session::has_store()) return kNoTransaction;
    if (const Error error = ask({.verb = Verb::kStatus, .transaction = id}, reply)) return error;
    if (!decode(reply.data, state)) return kOtherVersion;
    set_word(status, state);
    return kOk;
  });
}

_cc_status Guardian_ACTIVATERECEIVETRANSID(Guardian_Value message_tag) {
  constexpr Guardian_Value kReceive = {0, sizeof(short)};
  Process& process = enter("ACTIVATERECEIVETRANSID");
  const auto activate = [&](guardian::File& file) -> guardian::Status {
    if (!given(message_tag)) return kMissingParameter;
    if (file.opening().depth == 0) return guardian::Status::from_server(kNotAllowed);
    const guardian::Message* message =
        static_cast<guardian::ReceiveFile&>(file).unanswered(message_tag.value);
    if (message == nullptr) return kNoMessageTag;
    process.callers.set_transaction(message->transaction);
    return kOk;
  };
  return guardian::with_file(process, kReceive, activate).condition_code();
}

short Guardian_GETTMPNAME(Guardian_Address name) {
  const guardian::InternalName internal = guardian::internal_name(kTransactionFileName);
  if (const Error error = check_buffer(name, internal.size())) return error;
  std::memcpy(name.address, internal.data(), internal.size());
  return kOk;
}
