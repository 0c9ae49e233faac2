// The posted task holds only a weak pointer to the transport, and keeps the transport alive
// while it runs or does nothing if the transport has gone.
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <unistd.h>

class Executor {
public:
    ~Executor() {
        post(nullptr);
        thread_.join();
    }

    void post(std::function<void()> task) {
        std::lock_guard lock(mutex_);
        tasks_.push_back(std::move(task));
        posted_.notify_one();
    }

private:
    std::function<void()> take() {
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [this] { return !tasks_.empty(); });
        auto task = std::move(tasks_.front());
        tasks_.pop_front();
        return task;
    }

    void run() {
        while (auto task = take()) {
            task();
        }
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> tasks_;
    std::thread thread_{&Executor::run, this};
};

class Transport : public std::enable_shared_from_this<Transport> {
public:
    explicit Transport(Executor &executor) : executor_(executor) {}

    void send(std::string frame) {
        executor_.post([weak = weak_from_this(), frame = std::move(frame)] {
            if (auto self = weak.lock())
                self->bytes_sent_ += frame.size();
        });
    }

private:
    Executor &executor_;
    std::size_t bytes_sent_ = 0;
};

int main() {
    Executor executor;
    auto transport = std::make_shared<Transport>(executor);
    transport->send("goodbye");

    usleep(50000);
    transport.reset();
}
