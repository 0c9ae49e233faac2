"""The default recorder against --exact, on random scripts that each have one fixed schedule."""

import random

from harness import PROGRAMS, UfoTest

THREADS = OBJECTS = 3
SCRIPTS, TURNS = 80, 16


class Script:
    """A harmless run as a C function for each thread, with one step on each line."""

    def __init__(self, seed):
        self.name = f"script{seed}"
        self.chance = random.Random(seed)
        self.hot_share = self.chance.choice([0.2, 0.6, 1])
        self.live = list(range(OBJECTS))
        self.holders = [None, None]
        self.permits = 0
        self.parts = [[] for _ in range(THREADS)]
        for turn in range(TURNS):
            thread = self.chance.randrange(THREADS)
            steps = [self.step(thread) for _ in range(self.chance.randint(1, 4))]
            if self.live and self.chance.randrange(TURNS - turn) < len(self.live) and turn > 6:
                steps.append(f"free((void *)block{self.live.pop()});")
            self.parts[thread] += [f"await_turn({turn});", *filter(None, steps), "end_turn();"]

    def step(self, thread):
        pick = self.chance.randrange
        heat = "hot" if self.chance.random() < self.hot_share else "cold"
        kind = self.chance.choices(["block", "flag", "count", "mutex", "post"], [4, 5, 1, 4, 1])[0]
        if kind == "mutex":
            return self.lock_or_unlock(thread, pick(len(self.holders)))
        if kind == "post":
            call = "sem_wait" if self.permits and pick(3) else "sem_post"
            self.permits += 1 if call == "sem_post" else -1
            return f"{call}(semaphores);"
        if kind == "count":
            return f"{heat}_add(counts, {self.chance.choice([-1, 1])});"
        word = f"&flags[{pick(2)}]"
        if kind == "block" and self.live:
            word = f"&block{self.chance.choice(self.live)}[{pick(2)}]"
        return f"{heat}_read({word});" if pick(5) < 3 else f"{heat}_write({word}, {pick(3)});"

    def lock_or_unlock(self, thread, mutex):
        holder = self.holders[mutex]
        if holder not in (None, thread):
            return None
        self.holders[mutex] = thread if holder is None else None
        return f"pthread_mutex_{'lock' if holder is None else 'unlock'}(&mutexes[{mutex}]);"

    def source(self):
        blocks = ", ".join(f"*block{i} = ((long **)blocks)[{i}]" for i in range(OBJECTS))
        lines = []
        for thread, steps in enumerate(self.parts):
            lines += [f"static void *{self.name}_{thread}(void *blocks) {{"]
            lines += [f"volatile long {blocks};", "warm_up();", *steps, "return NULL;", "}"]
        return "\n".join(lines) + "\n"

    def call(self):
        parts = ", ".join(f"{self.name}_{thread}" for thread in range(THREADS))
        return f"play((void *(*[])(void *)){{{parts}}});\n"


def script_line(site):
    return next(f["line"] for f in site["stack"] if f.get("function", "").startswith("script"))


class Filter(UfoTest):
    def pairs(self, *options):
        """The lines of each predicted use and its free."""
        report = self.check("--no-confirm", "--solver-timeout=60", *options, status=66)
        self.assertEqual(report["stats"]["undecided"], 0)
        self.assertEqual({finding["status"] for finding in report["findings"]}, {"predicted"})
        return {
            (script_line(use), script_line(finding["free"]))
            for finding in report["findings"]
            for use in finding["uses"]
        }

    def test_filter_adds_no_finding(self):
        scripts = [Script(seed) for seed in range(SCRIPTS)]
        source = self.folder / "scripts.c"
        source.write_text(
            f'#include "{PROGRAMS}/generated/turns.h"\n'
            + "".join(script.source() for script in scripts)
            + f"int main(void) {{\n{''.join(script.call() for script in scripts)}}}\n"
        )
        program = self.build(source)
        exact = self.pairs("--exact", "--", program)
        filtered = self.pairs("--", program)
        summaries = self.call("ufo", "dump").stdout.count(" summary ")
        frees, kept = ({free for _, free in pairs} for pairs in (exact, filtered))
        print(
            f"\nwith {summaries} summaries, the filter loses {len(exact - filtered)} of "
            f"{len(exact)} pairs, and {len(frees - kept)} of {len(frees)} findings"
        )
        self.assertEqual(filtered - exact, set())
        self.assertGreater(summaries, SCRIPTS)
        self.assertGreater(len(frees), SCRIPTS)
        self.assertGreater(len(kept), len(frees) * 0.8)
