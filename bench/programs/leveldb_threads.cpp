// Two clients and LevelDB's compaction thread: C++, atomics, condition variables,
// and reference-counted objects that one thread allocates and another frees.
#include <leveldb/db.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

static void check(const leveldb::Status &status) {
    if (status.ok())
        return;
    std::fprintf(stderr, "leveldb: %s\n", status.ToString().c_str());
    std::exit(1);
}

static void put_and_get(leveldb::DB *db, int client, int count, size_t *bytes) {
    auto key = [&](long i) {
        return std::to_string(i * 7919 % 1000003) + "/" + std::to_string(client);
    };
    std::string value;
    for (int i = 0; i < count; i++) {
        check(db->Put({}, key(i), std::string(100, 'a' + i % 26)));
        check(db->Get({}, key(i / 2), &value));
        *bytes += value.size();
    }
}

int main(int argc, char **argv) {
    int count = 20000 * (argc > 1 ? std::atoi(argv[1]) : 1);
    char folder[] = "leveldb-XXXXXX";
    if (!mkdtemp(folder))
        return 1;
    leveldb::Options options;
    options.create_if_missing = true;
    options.write_buffer_size = 512 * 1024;
    leveldb::DB *db;
    check(leveldb::DB::Open(options, folder, &db));
    size_t bytes[2] = {0, 0};
    std::thread first(put_and_get, db, 0, count, &bytes[0]);
    std::thread second(put_and_get, db, 1, count, &bytes[1]);
    first.join();
    second.join();
    delete db;
    check(leveldb::DestroyDB(folder, options));
    std::printf("%zu %zu\n", bytes[0], bytes[1]);
    return 0;
}
