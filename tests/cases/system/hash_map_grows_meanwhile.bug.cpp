// A cache hands out a reference to its entry. Before the other thread evicts that entry, it adds
// enough others that libstdc++ grows the table more than once.
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>
#include <unistd.h>
#include <unordered_map>

static std::mutex mutex;
static std::unordered_map<int, std::string> cache;

static const std::string &get(int key) {
    std::lock_guard lock(mutex);
    return cache.try_emplace(key, "value").first->second;
}

int main() {
    std::thread reader([] {
        const std::string &value = get(0);
#ifdef FLIP
        usleep(100000);
#endif
        std::printf("%zu\n", value.size()); // USE
    });
    usleep(50000);
    {
        std::lock_guard lock(mutex);
        for (int key = 1; key < 16; key++)
            cache[key];
        cache.erase(0); // FREE
    }
    reader.join();
}
