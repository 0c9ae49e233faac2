// Safe: the reader walks the map under the stream's lock, and main erases nodes under the same
// lock. The links that keep the reader off a freed node are written by the tree's own functions.
// flags: -static-libstdc++
#include <chrono>
#include <cstdio>
#include <map>
#include <thread>

static std::map<int, int> entries{{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}};

int main() {
    int total = 0;
    std::thread reader([&total] {
        flockfile(stdout);
        for (const auto &entry : entries)
            total += entry.second;
        funlockfile(stdout);
    });

    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    for (int key : {2, 5, 1}) {
        flockfile(stdout);
        entries.erase(key);
        funlockfile(stdout);
    }

    reader.join();
    return total >= 7 && total <= 15 ? 0 : 1;
}
