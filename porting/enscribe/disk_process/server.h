// The disk process's $RECEIVE: its clients, and a swapped thread for each request.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_SERVER_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_SERVER_H_

#include <zsysc.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/disk_process/requests.h"
#include "porting/guardian/messaging/receive_file.h"

namespace enscribe::disk {

constexpr int kReceiveDepth = 4047;

class Server {
 public:
  // $RECEIVE must be open, and threads parked.
  explicit Server(Store& store);

  // Returns once it has had no client for a moment. Transactions may last for so many microseconds.
  void run(std::int64_t age_limit);

 private:
  [[noreturn]] void receive();
  void on_system_message(std::string_view message, const zsys_ddl_recvinformation2_def& info);
  void add_session(std::string_view message, const zsys_ddl_recvinformation2_def& info);
  void serve(short tag, short label, std::size_t size);

  const std::shared_ptr<guardian::ReceiveFile> receive_;
  Requests requests_;
  std::vector<char> buffer_;  // A request's thread takes it from here before the next is read.
  std::string reply_;
  std::map<short, std::shared_ptr<Session>> sessions_;  // By open label.
  std::vector<Call> calls_;                             // By message tag.
  std::uint64_t arrivals_ = 0;
  int unanswered_ = 0;
};

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_SERVER_H_
