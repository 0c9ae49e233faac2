// A registry returns a reference to one of its metrics. A plugin that registers more moves them
// all, but it has usually done so long before the exporter asks.
#include <mutex>
#include <thread>
#include <unistd.h>
#include <vector>

#ifdef FLIP
enum { EXPORT_DELAY = 0, PLUGIN_DELAY = 50000, ENCODE_TIME = 110000 };
#else
enum { EXPORT_DELAY = 95000, PLUGIN_DELAY = 12000, ENCODE_TIME = 0 };
#endif

struct Metric {
    int unit = 1;
    long value = 0;
};

class Registry {
public:
    void add() {
        std::lock_guard lock(mutex);
        metrics.emplace_back(); // FREE
    }
    void increment(int index) {
        std::lock_guard lock(mutex);
        metrics[index].value++;
    }
    const Metric &at(int index) {
        std::lock_guard lock(mutex);
        return metrics[index];
    }

private:
    std::mutex mutex;
    std::vector<Metric> metrics = std::vector<Metric>(4);
};

static volatile int exported;

int main() {
    Registry registry;
    auto count = [&](int index) {
        for (int i = 0; i < 120; i++) {
            registry.increment(index);
            usleep(700);
        }
    };
    std::jthread reads(count, 1), writes(count, 2), errors(count, 3);
    std::jthread plugin([&] {
        usleep(PLUGIN_DELAY);
        for (int i = 0; i < 3; i++)
            registry.add();
    });
    std::jthread exporter([&] {
        usleep(EXPORT_DELAY);
        const Metric &uptime = registry.at(0);
        usleep(ENCODE_TIME);
        exported = uptime.unit; // USE
    });
}
