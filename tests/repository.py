"""A project in a scratch git repository."""

import os
import subprocess


class Repository:
    def __init__(self, repository, folder):
        self.repository, self.folder = repository, folder
        self.git("init", "-q")

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        environment = {**os.environ, "GIT_CONFIG_GLOBAL": "/dev/null"}
        return subprocess.check_output(["git", *identity, *words], cwd=self.repository, env=environment)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", "A change")

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def line_of(self, name, text):
        lines = (self.folder / name).read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)
