"""The HTML report, as headless Chromium lays it out."""

import html
import json
import os
import re

from harness import UfoTest
from reports import SOURCE, finding, report

# The report allows no script, so a page around it takes the measurements.
PROBE = """<!DOCTYPE html><iframe src="report.html" width="%d" height="900"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
  const box = (element) => element.getBoundingClientRect();
  const tallest = Math.max(...all(".finding").map((finding) => box(finding).height));
  all("details").forEach((folded) => folded.open = true);
  document.querySelector("pre").textContent = JSON.stringify({
    tallest,
    text: page.body.innerText,
    tags: [...new Set(all("body *").map((element) => element.localName))],
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    links: all("[href], [src]").map((a) => !!page.querySelector(a.getAttribute("href"))),
    marked: all("mark").map((line) => line.innerText),
    orders: all(".lanes").map((order) => ({
      left: box(order).left, top: box(order).top,
      steps: [...order.querySelectorAll(".step")].map((step) => (
        {text: step.innerText, left: box(step).left, width: box(step).width}))})),
  });
};</script>"""

OFFLINE = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class HtmlTest(UfoTest):
    def show(self, *findings, width=1280):
        (self.folder / "queue.c").write_text(SOURCE)
        (self.folder / "in.json").write_text(json.dumps(report(*findings)))
        self.call("ufo", "merge", "--html", "report.html", "in.json", status=66)
        probe = self.folder / "probe.html"
        probe.write_text(PROBE % width)
        flags = [f"--user-data-dir={self.folder}/profile", "--allow-file-access-from-files"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        dom = self.call("chromium", *OFFLINE, *flags, "--dump-dom", probe.as_uri()).stdout
        return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.S)[1]))

    def test_draws_both_orders_and_the_source(self):
        page = self.show(finding(1))
        recorded, failing = page["orders"]
        self.assertEqual(recorded["top"], failing["top"])
        self.assertLess(recorded["left"], failing["left"])
        self.assertIn("frees the block", recorded["steps"][-1]["text"])
        free, use = failing["steps"][-2:]
        self.assertIn("reads the freed block", use["text"])
        self.assertGreaterEqual(abs(free["left"] - use["left"]), use["width"])
        self.assertEqual(len(page["marked"]), 3)
        for line, code in zip(page["marked"], ["malloc", "free(job)", "job->size < limit"]):
            self.assertIn(code, line)

    def test_stays_readable_with_50_findings_and_30_threads(self):
        for width in (1280, 420):
            page = self.show(*(finding(n, threads=30) for n in range(1, 51)), width=width)
            self.assertEqual(page["overflow"], 0)
            self.assertLess(page["tallest"], 900 if width == 1280 else 1800)
            self.assertEqual(page["links"], [True] * 100)
            self.assertIn("T29 'worker-29'", page["text"])
            widths = [step["width"] for order in page["orders"] for step in order["steps"]]
            self.assertGreater(min(widths), 80)

    def test_names_stay_text(self):
        name = "<img src=x>'\"<video>&amp;"
        page = self.show(finding(1, use=name))
        self.assertIn(name, page["text"])
        self.assertFalse({"img", "video"} & set(page["tags"]))
