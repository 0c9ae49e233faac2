// The receiver claims a pending call and copies the reply into it without the lock. A caller
// that times out just then has nothing left to withdraw, and deletes the call all the same.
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
        return false;
    }

    void on_reply(int tag, std::string_view body) {
        std::unique_lock lock(mutex_);
        auto found = pending_.find(tag);
        if (found == pending_.end())
            return;
        Call *call = found->second;
        pending_.erase(found);
        lock.unlock();
#ifdef FLIP
        usleep(100000);
#endif
        body.copy(call->reply, sizeof call->reply - 1); // USE

        lock.lock();
        call->answered = true; // USE
        progress_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable progress_;
    std::unordered_map<int, Call *> pending_;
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
    call.reset(); // FREE
    receiver.join();
}
