// The thread is joined in the base class's destructor, which runs after the derived class's
// members are destroyed. A slow thread reads the samples after their vector has been freed.
#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <unistd.h>
#include <vector>

static void log_value(const char *what, long value) {
    static std::mutex mutex;
    std::lock_guard lock(mutex);
    std::fprintf(stderr, "%s: %ld\n", what, value);
}

class BackgroundJob {
public:
    virtual ~BackgroundJob() {
        join();
    }

protected:
    void start(std::function<void()> body) {
        thread_ = std::thread(std::move(body));
    }

    void join() {
        if (thread_.joinable())
            thread_.join();
    }

private:
    std::thread thread_;
};

class LatencyReport : public BackgroundJob {
public:
    explicit LatencyReport(std::vector<long> samples) : samples_(std::move(samples)) {
        start([this] { summarise(); });
    }

private:
    void summarise() const {
#ifdef FLIP
        usleep(100000);
#endif
        long total = 0;
        for (long sample : samples_) // USE
            total += sample;         // USE
        log_value("total latency", total);
    }

    std::vector<long> samples_;
};

int main() {
    std::vector<std::unique_ptr<BackgroundJob>> jobs;
    jobs.push_back(std::make_unique<LatencyReport>(std::vector<long>{12, 30, 7, 19}));

    usleep(50000);
    log_value("jobs to stop", static_cast<long>(jobs.size()));
    jobs.clear(); // FREE
}
