// A client has no socket while it reconnects. Senders queue their messages then, but the health
// check assumes that there always is one.
#include <memory>
#include <mutex>
#include <thread>
#include <unistd.h>

#ifdef FLIP
enum { PING_DELAY = 60000, DIAL_TIME = 120000 };
#else
enum { PING_DELAY = 100000, DIAL_TIME = 1000 };
#endif

struct Socket {
    long sent = 0, pings = 0;
};

class Client {
public:
    void send() {
        std::lock_guard lock(mutex);
        queued++;
        if (socket) {
            socket->sent += queued;
            queued = 0;
        }
    }
    void ping() {
        std::lock_guard lock(mutex);
        socket->pings++; // USE
    }
    void reconnect() {
        std::unique_lock lock(mutex);
        socket.reset();
        lock.unlock();
        usleep(DIAL_TIME);
        auto fresh = std::make_unique<Socket>();
        lock.lock();
        socket = std::move(fresh);
    }

private:
    std::mutex mutex;
    std::unique_ptr<Socket> socket = std::make_unique<Socket>();
    long queued = 0;
};

int main() {
    Client client;
    auto produce = [&] {
        for (int i = 0; i < 150; i++) {
            client.send();
            usleep(600);
        }
    };
    std::jthread orders(produce), quotes(produce);
    std::jthread health([&] {
        usleep(PING_DELAY);
        client.ping();
    });
    usleep(15000);
    client.reconnect();
}
