// Two threads share one in-memory SQLite connection: a lock every few hundred accesses,
// and most of the heap passes back and forth between the threads.
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static sqlite3 *db;
static int rows;

static void check(int status, int wanted) {
    if (status == wanted)
        return;
    fprintf(stderr, "sqlite: %s\n", sqlite3_errstr(status));
    exit(1);
}

static sqlite3_stmt *prepare(const char *sql) {
    sqlite3_stmt *statement;
    check(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

static void *insert_and_query(void *argument) {
    long worker = (long)argument;
    sqlite3_stmt *insert =
        prepare("INSERT INTO t VALUES (?1, printf('row %d', ?1 * 7919 % 10007))");
    sqlite3_stmt *query =
        prepare("SELECT count(*) FROM t WHERE name = printf('row %d', ?1 % 10007)");
    for (int row = 0; row < rows; row++) {
        sqlite3_bind_int64(insert, 1, 2L * row + worker);
        check(sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
        sqlite3_bind_int(query, 1, row);
        check(sqlite3_step(query), SQLITE_ROW);
        sqlite3_reset(query);
    }
    sqlite3_finalize(insert);
    sqlite3_finalize(query);
    return NULL;
}

int main(int argc, char **argv) {
    rows = 20000 * (argc > 1 ? atoi(argv[1]) : 1);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_FULLMUTEX;
    check(sqlite3_open_v2(":memory:", &db, flags, NULL), SQLITE_OK);
    check(sqlite3_exec(
              db, "CREATE TABLE t(id INTEGER PRIMARY KEY, name); CREATE INDEX by_name ON t(name)",
              NULL, NULL, NULL),
          SQLITE_OK);
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, insert_and_query, (void *)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    sqlite3_stmt *total = prepare("SELECT count(*), sum(id) FROM t");
    check(sqlite3_step(total), SQLITE_ROW);
    printf("%d %lld\n", sqlite3_column_int(total, 0), sqlite3_column_int64(total, 1));
    sqlite3_finalize(total);
    check(sqlite3_close(db), SQLITE_OK);
    return 0;
}
