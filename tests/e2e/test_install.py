"""The installed tree, the demo and the script that installs packages."""

import shutil

from installed import BUILD, EXAMPLES, SOURCE, InstalledTest


class InstallTest(InstalledTest):
    def install(self, name):
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / name)

    def test_moved_tree_finds_the_demo_bug(self):
        self.assert_demo_works(self.install("moved, with spaces"))

    def test_unusable_tree_is_named(self):
        prefix = self.install("a:b")
        command = [prefix / "bin/ufo-cc", EXAMPLES / "session_cache.c"]
        self.assertIn("colon", self.call(*command, status=125).stderr)
        (prefix / "lib/ufo/libufo.so").unlink()
        self.assertIn("libufo.so' is missing", self.call(*command, status=125).stderr)


class ScriptTest(InstalledTest):
    def mock(self, **scripts):
        """An environment in which the named commands are these shell scripts."""
        (self.folder / "bin").mkdir(exist_ok=True)
        for name, script in scripts.items():
            path = self.folder / "bin" / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)
        return self.path_with(self.folder)

    def test_demo_depends_on_ufo_alone(self):
        env = self.mock(cc="exit 1", ufo_cc="exit 0", ufo="exit 66")
        self.assertIn("does not work", self.call(EXAMPLES / "demo", "out", env=env).stdout)
        for status in [0, 125]:
            self.call(EXAMPLES / "demo", "out", env=self.mock(ufo=f"exit {status}"), status=1)

    def test_only_missing_packages_are_installed(self):
        shutil.copy(SOURCE / "scripts/install-packages", self.folder)
        (self.folder / "packages").mkdir()
        (self.folder / "packages/some.txt").write_text("# note\r\npresent\r\n\r\n absent \r\n")
        (self.folder / "packages/none.txt").write_text("present\n")
        env = self.mock(
            dpkg_query='case "$*" in *present) echo installed;; *) exit 1;; esac',
            apt_get='echo "apt-get $*"',
            sudo='printf "sudo "; "$@"',
            id="echo 1000",
        )
        result = self.call("./install-packages", "some", env=env)
        self.assertEqual(result.stderr, "Installing missing packages: absent\n")
        self.assertRegex(result.stdout, "^sudo apt-get .*update\nsudo apt-get .* install absent\n$")
        self.assertEqual(self.call("./install-packages", "none", env=env).stdout, "")
        self.assertNotIn(
            "sudo", self.call("./install-packages", "some", env=self.mock(id="echo 0")).stdout
        )
        self.call("./install-packages", "unknown", env=env, status=2)
