#ifndef SAMPLES_KV_SERVER_COMMANDS_H_
#define SAMPLES_KV_SERVER_COMMANDS_H_

#include "samples/kv_server/client.h"
#include "samples/kv_server/protocol.h"

namespace kv_server {

// Carries out a request of one word or more, and queues its reply. It may take the words' contents.
void execute(Client& client, Words& words);

}  // namespace kv_server

#endif  // SAMPLES_KV_SERVER_COMMANDS_H_
