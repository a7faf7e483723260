#include "porting/guardian/messaging/transactions.h"

#include <utility>

namespace guardian {

Transactions::Hold Transactions::hold(TransactionId id, int Part::* count) {
  if (id == 0) return nullptr;
  Part& held = parts_.try_emplace(id, Part{id}).first->second;
  ++(held.*count);
  return {&held, [this, count](Part* part) {
            --(part->*count);
            if (part->beginnings + part->messages + part->requests == 0) {
              parts_.erase(TransactionId{part->id});
            }
          }};
}

const Transactions::Part* Transactions::find(TransactionId id) const {
  const auto found = parts_.find(id);
  if (found == parts_.end()) return nullptr;
  return found->second.beginnings + found->second.messages > 0 ? &found->second : nullptr;
}

void Transactions::doom(const Hold& hold) const {
  if (hold && !std::exchange(hold->is_doomed, true) && manager != nullptr) manager->abort(hold->id);
}

}  // namespace guardian
