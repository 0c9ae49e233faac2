"""JSON reports written from scratch, for tests of what ufo does with a report."""

SOURCE = """\
void *worker(void *arg) {
    pthread_mutex_unlock(&queue_lock);
    return job->size < limit ? job->data : NULL;
}

void stop(void) {
    struct job *job = malloc(sizeof *job);
    pthread_mutex_lock(&queue_lock);
    free(job);
}
"""


def frame(function, line):
    return {"function": function, "file": "queue.c", "line": line, "module": "app"}


def step(thread, action, line, recorded, **more):
    place = frame("worker" if thread else "stop", line)
    return dict(place, thread=thread, text=action, action=action, recorded=recorded, **more)


def finding(number, threads=2, use="worker", status="confirmed"):
    """A use after free in SOURCE, whose schedule involves that many threads."""
    bystanders = [step(t, "unlocks M1", 2, t + 2) for t in range(2, threads)]
    read = {"thread": 1, "status": status, "access": "read", "size": 8}
    return {
        "id": number,
        "kind": "use-after-free",
        "status": status,
        "fingerprint": f"{number:016x}",
        "alloc": {"thread": 0, "size": 72, "stack": [frame("stop", 7)]},
        "free": {"thread": 0, "stack": [frame("stop", 9), frame(f"test_{number}", 100 + number)]},
        "uses": [dict(read, thread_name="worker-1", stack=[frame(use, 3)])],
        "threads": [{"thread": t, "name": f"worker-{t}"} for t in range(1, threads)],
        "schedule": [
            step(1, "unlocks M1", 2, 0),
            step(1, "uses the block", 3, 1, pauses=True, role="use"),
            *bystanders,
            step(0, "locks M1", 8, threads + 2),
            step(0, "frees the block", 9, threads + 3, role="free"),
            step(1, "reads the freed block", 3, 1, role="use"),
        ],
    }


def report(*findings, **more):
    stats = {"events": 1590, "candidates": 39, "undecided": 0, "runs": 2}
    return {"version": 1, "findings": list(findings), "unconfirmed": [], "stats": stats, **more}
