// One thread reads a key. Long afterwards, another compacts the database.
#include <leveldb/db.h>

#include <chrono>
#include <cstdlib>
#include <thread>

static void check(const leveldb::Status &status) {
    if (!status.ok())
        std::abort();
}

int main() {
    leveldb::Options options;
    options.create_if_missing = true;
    check(leveldb::DestroyDB("db", options));
    leveldb::DB *db;
    check(leveldb::DB::Open(options, "db", &db));
    check(db->Put({}, "old", "value"));
    db->CompactRange(nullptr, nullptr);
    check(db->Put({}, "new", "value"));
    std::thread reader([db] {
        std::string value;
        check(db->Get({}, "old", &value));
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    db->CompactRange(nullptr, nullptr);
    reader.join();
    delete db;
}
