"""Shell completion. Hydra's own scripts need a `python FILE.py` with @hydra.main in it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from omegaconf import DictConfig

from runner.config.compose import Loader
from runner.config.keys import keys_of
from runner.config.overrides import key_of
from trees import InputError

BASH = """\
_gaintree() {
    local line=${COMP_LINE:0:COMP_POINT} word
    [[ $line == *" -m runner "* ]] || return
    word=${line##* }
    COMPREPLY=($(COMP_LINE=$line "${line%% *}" -m runner -sc query=bash 2>/dev/null))
    [[ -n $BASH_VERSION && $word == *=* && $COMP_WORDBREAKS == *=* ]] && COMPREPLY=("${COMPREPLY[@]#*=}")
    return 0
}
complete -o nospace -o default -F _gaintree python python3"""
FISH = """\
complete -c python -c python3 -n 'commandline -cp | string match -q "* -m runner *"' \\
    -a '(COMP_LINE=(commandline -cp) python -m runner -sc query=fish)'"""
SCRIPTS = {
    "install": {"bash": BASH, "zsh": f"autoload -U +X bashcompinit && bashcompinit\n{BASH}", "fish": FISH},
    "uninstall": {
        "bash": "complete -r python python3",
        "zsh": "compdef -d python python3",
        "fish": "complete -e -c python -c python3",
    },
}


def completion(request: Sequence[str]) -> str:
    """Answer install=SHELL, uninstall=SHELL or query=SHELL."""
    action, _, shell = "".join(request).partition("=")
    if action == "query":
        with suppress(InputError):
            return "\n".join(matches(os.environ.get("COMP_LINE", "")))
        return ""
    if shell not in SCRIPTS.get(action, ()):
        raise InputError("-sc takes install=bash, install=zsh or install=fish, or uninstall= likewise.")
    return SCRIPTS[action][shell]


def matches(line: str) -> list[str]:
    """What the last word of a command line can become."""
    *words, last = line.split(" ")
    loader = Loader(*re.findall(r" (?:-cd|-cp|--config-dir|--config-path)[ =](\S+) ", line))
    key, equals, _ = last.partition("=")
    if equals:
        found = [f"{key}={option}" for option in loader.repository.get_group_options(key_of(key))]
    else:
        choices = [word for word in words if "=" in word and loader.repository.group_exists(key_of(word))]
        config = loader.master(choices)
        found = ["experiment=", *(f"hydra/{group}=" for group in ("launcher", "sweeper"))]
        for group in map(str, config):
            node = config[group]
            if not isinstance(node, DictConfig) or loader.options.names(group):
                found.append(f"{group}=")
            if isinstance(node, DictConfig) and last.startswith(f"{group}."):
                found += [f"{group}.{name}=" for name in keys_of(group, node) if not name.startswith("_")]
            elif isinstance(node, DictConfig):
                found.append(f"{group}.")
    return sorted(word for word in found if word.startswith(last))
