// The receiver records which call it is filling, and a caller that times out waits until its
// call has been handed back before deleting it.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <unistd.h>
#include <unordered_map>

struct Call {
    int tag;
    bool answered = false;
    char reply[32] = {};
};

class Connection {
public:
    void start(Call &call) {
        std::lock_guard lock(mutex_);
        pending_[call.tag] = &call;
    }

    bool finish(Call &call, std::chrono::milliseconds timeout) {
        std::unique_lock lock(mutex_);
        if (progress_.wait_for(lock, timeout, [&] { return call.answered; }))
            return true;
        pending_.erase(call.tag);
        progress_.wait(lock, [&] { return filling_ != &call; });
        return call.answered;
    }

    void on_reply(int tag, std::string_view body) {
        std::unique_lock lock(mutex_);
        auto found = pending_.find(tag);
        if (found == pending_.end())
            return;
        Call *call = found->second;
        pending_.erase(found);
        filling_ = call;
        lock.unlock();
        body.copy(call->reply, sizeof call->reply - 1);

        lock.lock();
        call->answered = true;
        filling_ = nullptr;
        progress_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable progress_;
    std::unordered_map<int, Call *> pending_;
    Call *filling_ = nullptr;
};

int main() {
    Connection connection;
    auto call = std::make_unique<Call>();
    call->tag = 1;
    connection.start(*call);
    std::thread receiver([&connection] {
        usleep(20000);
        connection.on_reply(1, "volume attached");
    });

    bool answered = connection.finish(*call, std::chrono::milliseconds(70));
    std::puts(answered ? call->reply : "timed out");
    call.reset();
    receiver.join();
}
