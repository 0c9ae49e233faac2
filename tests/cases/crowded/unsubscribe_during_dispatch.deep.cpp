// A bus copies a topic's listeners under its lock and calls them outside it. A window that
// unsubscribes and goes away may still be in such a copy.
#include <map>
#include <mutex>
#include <thread>
#include <unistd.h>
#include <vector>

#ifdef FLIP
enum { THEME_DELAY = 0, CLOSE_DELAY = 50000, DISPATCH_DELAY = 110000 };
#else
enum { THEME_DELAY = 90000, CLOSE_DELAY = 10000, DISPATCH_DELAY = 0 };
#endif

enum Topic { KEYBOARD, MOUSE, NETWORK, THEME };

struct Listener {
    long events = 0;
};

class Bus {
public:
    void subscribe(Topic topic, Listener *listener) {
        std::lock_guard lock(mutex);
        listeners[topic].push_back(listener);
    }
    void unsubscribe(Topic topic, Listener *listener) {
        std::lock_guard lock(mutex);
        std::erase(listeners[topic], listener);
    }
    void publish(Topic topic) {
        std::unique_lock lock(mutex);
        published++;
        std::vector<Listener *> copy = listeners[topic];
        lock.unlock();
        if (topic == THEME)
            usleep(DISPATCH_DELAY);
        for (Listener *listener : copy)
            listener->events++; // USE
    }

private:
    std::mutex mutex;
    std::map<Topic, std::vector<Listener *>> listeners;
    long published = 0;
};

int main() {
    Bus bus;
    Listener panel;
    auto *window = new Listener;
    bus.subscribe(THEME, &panel);
    bus.subscribe(THEME, window);

    auto device = [&](Topic topic) {
        Listener driver;
        bus.subscribe(topic, &driver);
        for (int i = 0; i < 90; i++) {
            bus.publish(topic);
            usleep(900);
        }
        bus.unsubscribe(topic, &driver);
    };
    std::jthread keyboard(device, KEYBOARD), mouse(device, MOUSE), network(device, NETWORK);
    std::jthread settings([&] {
        usleep(THEME_DELAY);
        bus.publish(THEME);
    });
    usleep(CLOSE_DELAY);
    bus.unsubscribe(THEME, window);
    delete window; // FREE
}
