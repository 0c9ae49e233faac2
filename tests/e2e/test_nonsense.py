"""Traces that are well formed, but that no program could give: ufo answers, and soon."""

import json
import random

from harness import UfoTest

OBJECT_KINDS = "lock rdlock unlock busy wait wake timeout signal post take release acquire".split()
RANGE_KINDS = "alloc free free freed forget use summary".split()
WITHOUT_SITE = "begin", "end", "prior", "forget"
EXTREMES = [
    "T4194303 read p\nT0 free p",
    "T0 create T4194303\nT4194303 read p\nT0 free p",
    "T0 create T1\nT0 alloc 0x1000 size 0x1000000000000\nT1 read 0x2000\n"
    "T0 free 0x1000 size 0x1000000000000",
    "T0 create T1\nT1 write p = 1\nT1 forget 0 size 0x1000000000000\nT0 free p",
    "T0 create T1\nT1 use p size 0x1000000000000\nT0 free p",
    "T0 create T1\nT1 read 0xfffffffffffffff0\nT0 free 0xfffffffffffffff0 size 15",
    "T0 permits s = 0xffffffffffffffff\nT0 create T1\nT1 read p\nT1 post s\nT0 take s\nT0 free p",
    "T0 create T1\n2147418000 T1 read p\nT0 free p",
    "T0 create T1\nT1 summary p last-write 2000000000 last-access 2000000000\nT0 free p",
    "".join(f"T0 create T{n}\nT{n} read p\n" for n in range(1, 3000)) + "T0 free p",
]


def random_event(chance):
    place = chance.choice(["p", "p", "p+8", "p+3", "q", "m", "0"])
    value = chance.choice(["0", "1", "p", "q"])
    size = chance.choice([0, 1, 8, 16, 4096])
    return chance.choice(
        [
            f"{chance.choice(['read', 'write', 'prior'])} {place} = {value}",
            f"{chance.choice(['read', 'write'])} {place} {chance.choice(['', 'span', 'atomic'])}",
            f"{chance.choice(OBJECT_KINDS)} {chance.choice(['m', 'm', 'p'])}",
            f"{chance.choice(OBJECT_KINDS[:3])} m",
            f"{chance.choice(RANGE_KINDS)} {place} size {size}",
            chance.choice(
                [
                    f"{chance.choice(['create', 'join'])} T{chance.randrange(4)}",
                    chance.choice(["begin", "end", "stuck", "permits m = 2", "crash 0 = 11"]),
                    f"fault {place} = {chance.choice(['use-after-free', 'double-free'])}",
                ]
            ),
        ]
    )


def random_process(chance):
    lines = [chance.choice(["process", "process exact", "process faulted incident"])]
    lines += [f"T0 create T{thread}" for thread in range(1, chance.randrange(1, 5))]
    for _ in range(chance.randrange(1, 30)):
        event = random_event(chance)
        site = "" if event.split()[0] in WITHOUT_SITE else f"@f:{chance.randrange(1, 9)}"
        lines.append(f"T{chance.randrange(4)} {event} {site}")
    return "\n".join(lines)


class NonsenseTest(UfoTest):
    def analyze(self, text):
        (self.folder / "trace").write_text(text + "\n")
        options = "--json", "report.json", "--solver-timeout=1"
        return self.call("ufo", "analyze", *options, "trace", status=None, timeout=60)

    def test_random_events(self):
        for seed in range(10):
            chance = random.Random(seed)
            heading = ["trace reuse-heap"] * (seed % 2)
            with self.subTest(seed):
                result = self.analyze(
                    "\n".join(heading + [random_process(chance) for _ in range(60)])
                )
                self.assertEqual(result.returncode, 66, result.stderr)
                report = json.loads((self.folder / "report.json").read_text())
                self.assertEqual(report["checked"][0]["processes"], 60)

    def test_extremes(self):
        for text in EXTREMES:
            with self.subTest(text[:70]):
                result = self.analyze(text)
                self.assertIn(result.returncode, [0, 66, 125], result.stderr)
                self.assertEqual(result.returncode == 125, bool(result.stderr))
