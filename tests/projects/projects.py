"""The real projects that check.py builds and checks, by the names of Debian's source packages."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

HERE = Path(__file__).resolve().parent

# Its other thread-pool tests resolve names, or queue changes to the root folder and cancel them.
LIBUV_TESTS = """async async_null_cb async_ref barrier_1 barrier_2 barrier_3 barrier_serial_thread
    condvar_1 condvar_2 condvar_3 condvar_4 condvar_5 semaphore_1 semaphore_2 semaphore_3
    thread_create thread_equal thread_local_storage thread_mutex thread_mutex_recursive
    thread_rwlock thread_rwlock_trylock thread_stack_size thread_stack_size_explicit
    threadpool_cancel_random threadpool_cancel_single threadpool_cancel_work
    threadpool_queue_work_einval threadpool_queue_work_simple""".split()
LIBUV_WAKES_LOOP = "uv_async_send(&w->loop->wq_async);\n    uv_mutex_unlock(&w->loop->wq_mutex);"

ABSEIL_TESTS = "barrier blocking_counter lifetime mutex notification".split()
# Left out: tests that take a lock up to 20 million times, and those that time their own waits.
ABSEIL_FILTER = "--gtest_filter='-ThreadCounts/*:*/TimeoutTest.*'"
GLIB_TESTS = [
    *(
        f"glib/tests/{name}"
        for name in "asyncqueue cond mutex once private rec-mutex rwlock thread thread-pool".split()
    ),
    "gobject/tests/threadtests",
]
REDIS_CLIENT = "./runtest --clients 1 --single"
ONETBB_TESTS = ["conformance_task_group", "conformance_task_arena"]


@dataclass(frozen=True)
class Mistake:
    """Edits to a file in the build folder, whose bug one of the project's checks must then find."""

    file: str
    edits: dict[str, str]  # each replaces a text that the file has once
    check: str
    function: str  # on the stack of the use
    kind: str = "use-after-free"


@dataclass(frozen=True)
class Project:
    """Shell commands, which run in an empty folder with $SOURCE and $JOBS set."""

    build: str
    checks: dict[str, str]
    compile: str = ""  # follows `build`, and again each change to the source
    mistakes: Sequence[Mistake] = ()


PROJECTS = {
    "xz-utils": Project(
        """cp -a "$SOURCE"/. . && ./configure --disable-doc --disable-nls --disable-static
        make -j "$JOBS" && make -j "$JOBS" -C tests check TESTS=
        cat src/liblzma/*/*.c >text""",
        {
            "tests": "make check",
            "round-trip": "src/xz/xz -T2 -1 --block-size=64KiB <text | src/xz/xz -dT2 | cmp - text",
        },
    ),
    "libuv1": Project(
        """cp -a "$SOURCE" source
        cmake source -DCMAKE_BUILD_TYPE=RelWithDebInfo -DLIBUV_BUILD_BENCH=OFF""",
        {
            "tests": f"for name in {' '.join(LIBUV_TESTS)}; do ./uv_run_tests $name; done",
            "queue": "./uv_run_tests threadpool_queue_work_simple",
            "cancel": "./uv_run_tests threadpool_cancel_work",
        },
        'make -j "$JOBS" uv_run_tests',
        [
            # A new worker looks at its creator's semaphore, which lies on a stack, after the post.
            Mistake(
                "source/src/threadpool.c",
                {"(uv_sem_t*) arg);": "(uv_sem_t*) arg); sem_getvalue(arg, &is_slow_work);"},
                "queue",
                "worker",
                "use-after-return",
            ),
            # It wakes the loop in a critical section of its own, when the loop may have closed.
            Mistake(
                "source/src/threadpool.c",
                {
                    LIBUV_WAKES_LOOP: """uv_loop_t* loop = w->loop;
                    uv_mutex_unlock(&loop->wq_mutex);
                    uv_mutex_lock(&loop->wq_mutex);
                    uv_async_send(&loop->wq_async);
                    uv_mutex_unlock(&loop->wq_mutex);"""
                },
                "cancel",
                "worker",
                "use-after-destroy",
            ),
        ],
    ),
    "dav1d": Project(
        """meson setup . "$SOURCE" && ninja -j "$JOBS"
        cat "$SOURCE"/src/*.c | head -c $((320 * 192 * 3 / 2 * 8)) >frames.yuv
        aomenc -q -w 320 -h 192 --cpu-used=8 --tile-columns=1 --ivf -o clip.ivf frames.yuv
        aomdec --rawvideo -o decoded.yuv clip.ivf""",
        {
            "tests": "meson test --no-rebuild --timeout-multiplier 10",
            "decode": "tools/dav1d -q --threads 4 -i clip.ivf --muxer yuv -o - | cmp - decoded.yuv",
        },
    ),
    "memcached": Project(
        """cp -a "$SOURCE"/. . && ./configure --disable-docs && make -j "$JOBS" memcached""",
        {"load": f"'{sys.executable}' '{HERE}/load_memcached.py' ./memcached"},
    ),
    "abseil": Project(
        """cp -a "$SOURCE" source
        cmake source -G Ninja -DCMAKE_CXX_FLAGS='-O1 -DNDEBUG' -DABSL_BUILD_TESTING=ON \\
            -DABSL_USE_EXTERNAL_GOOGLETEST=ON -DABSL_FIND_GOOGLETEST=ON""",
        {name: f"bin/absl_{name}_test {ABSEIL_FILTER}" for name in ABSEIL_TESTS},
        'ninja -j "$JOBS" ' + " ".join(f"absl_{name}_test" for name in ABSEIL_TESTS),
        [
            # A thread checks the barrier's count after the unlock, when the last one may delete it.
            Mistake(
                "source/absl/synchronization/barrier.cc",
                {
                    "MutexLock l(&this->lock_);": "lock_.Lock();",
                    "this->num_to_exit_--;": "bool is_last = --num_to_exit_ == 0; lock_.Unlock();",
                    "return this->num_to_exit_ == 0;": "return is_last;",
                },
                "barrier",
                "Barrier::Block",
            ),
        ],
    ),
    "glib2.0": Project(
        """cp -a "$SOURCE" source
        meson setup . source --wrap-mode=nodownload --auto-features=disabled \\
            -Dxattr=false -Doptimization=1""",
        {Path(test).name: test for test in GLIB_TESTS},
        'ninja -j "$JOBS" ' + " ".join(GLIB_TESTS),
        [
            # g_weak_ref_get takes its reference after the unlock.
            Mistake(
                "source/gobject/gobject.c",
                {
                    "= weak_ref->priv.p;\n\n  if (object_or_null": "= weak_ref->priv.p;\n"
                    "  g_rw_lock_reader_unlock (&weak_locations_lock);\n  if (object_or_null",
                    "g_rw_lock_reader_unlock (&weak_locations_lock);\n\n  return obj": "return obj",
                },
                "threadtests",
                "g_weak_ref_get",
            ),
        ],
    ),
    "onetbb": Project(
        """cp -a "$SOURCE" source
        cmake source -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O1 -DTBBMALLOC_BUILD=OFF \\
            -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON -DTBB_OUTPUT_DIR_BASE=out""",
        {name: f"out_none/{name}" for name in ONETBB_TESTS},
        'ninja -j "$JOBS" ' + " ".join(ONETBB_TESTS),
        [
            # A worker reads the arena after it has given up its reference.
            Mistake(
                "source/src/tbb/arena.cpp",
                {"__TBB_ASSERT(tls.my_arena == this,": "__TBB_ASSERT_RELEASE(my_num_slots > 0,"},
                "conformance_task_arena",
                "arena::process",
            ),
        ],
    ),
    "redis": Project(
        """cp -a "$SOURCE"/. .""",
        {
            "lazyfree": f"{REDIS_CLIENT} unit/lazyfree",
            "stream": f"{REDIS_CLIENT} unit/lazyfree --only '/all types of metadata'",
        },
        'make -j "$JOBS" -C src MALLOC=libc OPTIMIZATION=-O1 USE_SYSTEMD=no redis-server redis-cli',
        [
            # An object is looked at after it has gone to the thread that frees it.
            Mistake(
                "src/lazyfree.c",
                {"FreeObject,1,obj);": "FreeObject,1,obj); serverAssert(obj->refcount == 1);"},
                "stream",
                "freeObjAsync",
            ),
        ],
    ),
}
