"""Every command, option and Action input of the first release is still there, with its default."""

import re
from pathlib import Path

import pytest
import yaml

FROZEN = Path(__file__).parent.parent / "fixtures/interface-1.0"
COMMANDS = yaml.safe_load((FROZEN / "commands.yml").read_text())


def shown_by(text):
    """What a --help shows, a fact to an entry, so that a new option, spelling or choice only adds entries."""
    facts, positionals = [], 0
    for heading, body in re.findall(r"^(Positionals|Options):\n((?:  .*\n)+)", text, flags=re.M):
        for line in re.findall(r"^  (\S.*?)(?:  |$)", body, flags=re.M):
            names, *rest = line.split()
            if heading == "Positionals":
                positionals += 1
                names = f"argument {positionals}"
            # A value's name may hold "=" too, as OP=FILE does.
            value, default = re.fullmatch(r"(.*?)(?:=([^A-Z]+))?", rest[0] if rest else "").groups()
            for name in names.split(","):
                facts.append(f"{name} VALUE" if value else name)
                facts += [f"{name} takes {choice}" for choice in value.split("|") if choice.islower()]
                facts += [f"{name} is {default} by default"] if default else []
                facts += [f"{name} may be repeated"] if "..." in rest else []
                facts += [f"{name} is required"] if "REQUIRED" in rest else []
    return facts


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_keeps_its_options(kernelgate, command):
    shown, frozen = set(shown_by(kernelgate(*command.split()[1:], "--help").stdout)), set(COMMANDS[command])
    required = {fact for fact in shown | frozen if fact.endswith("is required")}
    assert frozen - required - shown == set()
    assert required <= frozen


def test_the_action_keeps_its_inputs_and_their_defaults(root):
    inputs = yaml.safe_load((root / "action.yml").read_text())["inputs"]
    frozen = yaml.safe_load((FROZEN / "action-inputs.yml").read_text())
    assert {name: inputs[name].get("default") for name in frozen if name in inputs} == frozen
    assert [name for name, entry in inputs.items() if entry.get("required")] == []
