// The transactions that this process begins, and the TFILE that holds them.

#ifndef PORTING_ENSCRIBE_CLIENT_TRANSACTIONS_H_
#define PORTING_ENSCRIBE_CLIENT_TRANSACTIONS_H_

#include <cstdint>
#include <string_view>

#include "porting/enscribe/client/session.h"
#include "porting/guardian/messaging/file_kinds.h"

namespace enscribe {

constexpr std::string_view kTransactionFileName = "$TMP";
constexpr guardian::Device kTransactionDevice{21};

guardian::FileKind::Open open_transaction_file;

// From now on, a transaction that Guardian dooms in this process is aborted at once.
void manage_transactions(Process& process);

// The calls of the same names.
Error begin_transaction(Process& process, std::int32_t& tag);
Error end_transaction(Process& process);
Error abort_current_transaction(Process& process);
Error resume_transaction(Process& process, std::int32_t tag);

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CLIENT_TRANSACTIONS_H_
