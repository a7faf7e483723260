// PATHCOM's open of a monitor.

#ifndef PORTING_PATHWAY_PATHCOM_CONNECTION_H_
#define PORTING_PATHWAY_PATHCOM_CONNECTION_H_

#include <cstdint>
#include <string>

namespace pathway {

// The option with which PATHCOM runs itself as the monitor that it has found missing.
constexpr const char* kOnDemandOption = "--monitor-on-demand";

// $NAME. Throws unless a monitor can have that name.
std::string monitor_name(const std::string& text);

class Connection {
 public:
  // Starts the monitor if no process has the name. Throws if there is none to be had.
  explicit Connection(std::string name);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // What the monitor has to say to a command. Throws that, if the command failed.
  [[nodiscard]] std::string ask(const std::string& command) const;

  // Waits until the monitor has gone, and its name is free.
  void await_end() const;

 private:
  short open();
  short start_and_open();

  const std::string name_;
  short file_ = -1;
  std::uint64_t sequence_ = 0;
};

}  // namespace pathway

#endif  // PORTING_PATHWAY_PATHCOM_CONNECTION_H_
