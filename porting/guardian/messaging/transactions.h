// This process's part in transactions: those that it began, and those of the messages that it
// holds.
//
// Guardian only carries a transaction's id from message to message, so a process can pass one on
// without Enscribe. If a request under a transaction is cancelled, or its server dies, the
// transaction is doomed. Each reply says so in turn, back to the beginner, who cannot then commit.

#ifndef PORTING_GUARDIAN_MESSAGING_TRANSACTIONS_H_
#define PORTING_GUARDIAN_MESSAGING_TRANSACTIONS_H_

#include <cstdint>
#include <map>
#include <memory>

namespace guardian {

using TransactionId = std::uint64_t;  // 0 is none.

class Transactions {
 public:
  struct Part {
    TransactionId id = 0;
    int beginnings = 0;
    int messages = 0;  // Read, and not yet answered.
    int requests = 0;  // Started, and not yet completed.
    bool is_doomed = false;
  };

  // Keeps one of a part's counts up for as long as it lives.
  using Hold = std::shared_ptr<Part>;

  // What Enscribe does, in a program that has it.
  class Manager {
   public:
    // Neither may wait or throw.
    virtual void abort(TransactionId id) = 0;
    virtual void forget_parent() = 0;  // In the child of a fork.

   protected:
    ~Manager() = default;
  };

  // Null for no transaction.
  Hold hold(TransactionId id, int Part::* count);

  // Null unless the process began the transaction, or holds one of its messages.
  [[nodiscard]] const Part* find(TransactionId id) const;

  void doom(const Hold& hold) const;

  Manager* manager = nullptr;

 private:
  std::map<TransactionId, Part> parts_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_TRANSACTIONS_H_
