// The derived class joins the thread in its own destructor, while its members are still alive.
// The second join, in the base class, then does nothing.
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

    ~LatencyReport() override {
        join();
    }

private:
    void summarise() const {
        long total = 0;
        for (long sample : samples_)
            total += sample;
        log_value("total latency", total);
    }

    std::vector<long> samples_;
};

int main() {
    std::vector<std::unique_ptr<BackgroundJob>> jobs;
    jobs.push_back(std::make_unique<LatencyReport>(std::vector<long>{12, 30, 7, 19}));

    usleep(50000);
    log_value("jobs to stop", static_cast<long>(jobs.size()));
    jobs.clear();
}
