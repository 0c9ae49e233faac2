// The bus thread signals a pending call after releasing its mutex. A caller that finds the reply
// already there does not wait, and deletes the call together with its condition variable.
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <unistd.h>

struct Stats {
    std::mutex mutex;
    long replies_received = 0;
    long calls_finished = 0;
} stats;

class PendingCall {
public:
    void complete(int value) {
        {
            std::lock_guard lock(mutex_);
            reply_ = value;
        }
#ifdef FLIP
        usleep(100000);
#endif
        replied_.notify_one(); // USE
    }

    int wait() {
        std::unique_lock lock(mutex_);
        replied_.wait(lock, [this] { return reply_.has_value(); });
        return *reply_;
    }

private:
    std::mutex mutex_;
    std::condition_variable replied_;
    std::optional<int> reply_;
};

static void count(long &counter) {
    std::lock_guard lock(stats.mutex);
    ++counter;
}

int main() {
    auto call = std::make_unique<PendingCall>();
    std::thread bus([pending = call.get()] {
        pending->complete(42);
        count(stats.replies_received);
    });

    usleep(50000);
    int reply = call->wait();
    count(stats.calls_finished);
    call.reset(); // FREE

    bus.join();
    return reply == 42 ? 0 : 1;
}
