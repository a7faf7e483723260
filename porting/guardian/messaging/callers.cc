#include "porting/guardian/messaging/callers.h"

#include <new>

namespace guardian {

int Callers::keep_for_each_thread() {
  if (key_) return 0;
  Thread_Key key = 0;
  const int error =
      threadimp::sched::create_key(&key, [](void* state) { delete static_cast<State*>(state); });
  if (error == 0) key_ = key;
  return error;
}

Callers::State* Callers::existing_state() {
  if (!key_ || !threadimp::sched::is_initialised()) return nullptr;
  return Thread_Current() == nullptr ? &master_ : static_cast<State*>(Thread_Data_Get(*key_));
}

Callers::State* Callers::own_state() {
  if (!key_ || !threadimp::sched::is_initialised()) return nullptr;
  if (State* state = existing_state()) return state;
  auto* state = new (std::nothrow) State;
  if (state == nullptr || Thread_Data_Set(*key_, state) == 0) return state;
  delete state;
  return nullptr;
}

Error Callers::note(Error error) {
  process_.last_error = error;
  if (State* state = own_state()) state->last_error = error;
  return error;
}

Error Callers::last_error() {
  const State* state = existing_state();
  return (state != nullptr && state->last_error ? state : &process_)->last_error.value_or(kOk);
}

void Callers::note(File& file, Error error) {
  file.last_error = error;
  if (State* state = own_state()) {
    guarded(false,
            [&] { return state->file_errors[file.number()] = {file.serial(), error}, true; });
  }
}

void Callers::note_started(File& file) {
  file.last_error = kOk;
  if (State* state = existing_state()) state->file_errors.erase(file.number());
}

Error Callers::last_error(const File& file) {
  if (const State* state = existing_state()) {
    const auto own = state->file_errors.find(file.number());
    if (own != state->file_errors.end() && own->second.serial == file.serial()) {
      return own->second.value;
    }
  }
  return file.last_error;
}

void Callers::note_received(const File& file, const ReceiveInfo& info) {
  process_.received = {file.serial(), info};
  if (State* state = own_state()) state->received = process_.received;
}

const ReceiveInfo* Callers::received(const File& file) {
  for (const State* state : {existing_state(), &process_}) {
    if (state != nullptr && state->received.serial == file.serial()) return &state->received.value;
  }
  return nullptr;
}

bool Callers::is_parked_thread() const {
  return key_ && threadimp::sched::is_initialised() && Thread_Current() != nullptr;
}

void Callers::set_transaction(TransactionId id) {
  State* state = !is_parked_thread() ? &process_ : id != 0 ? own_state() : existing_state();
  if (state != nullptr) state->transaction = id;
}

TransactionId Callers::transaction() {
  const State* state = is_parked_thread() ? existing_state() : &process_;
  return state != nullptr ? state->transaction : 0;
}

void Callers::note_send(SendInfo info, bool has_only_started) {
  process_.send_info = info;
  if (State* state = own_state()) {
    state->send_info = has_only_started ? std::nullopt : std::optional(info);
  }
}

std::optional<SendInfo> Callers::send_info() {
  const State* state = existing_state();
  return (state != nullptr && state->send_info ? state : &process_)->send_info;
}

}  // namespace guardian
