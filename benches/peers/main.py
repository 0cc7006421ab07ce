"""Runs the cases named on the command line, or all the default ones."""

import argparse
import importlib
import pkgutil

import cases
from harness import Case


def known_cases() -> dict[str, Case]:
    """Every module under `cases` lists its own in `CASES`."""
    names = (module.name for module in pkgutil.iter_modules(cases.__path__))
    modules = (importlib.import_module(f"cases.{name}") for name in names)
    return {case.name: case for module in modules for case in getattr(module, "CASES", ())}


def main() -> None:
    parser = argparse.ArgumentParser(prog="compare", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="CASE|key=value")
    parser.add_argument("--list", action="store_true", help="name the cases")
    arguments = parser.parse_args()
    known = known_cases()
    if arguments.list:
        print("\n".join(known))
        return

    options = dict(word.split("=", 1) for word in arguments.words if "=" in word)
    names = [word for word in arguments.words if "=" not in word]
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no case {', '.join(unknown)}; there are {', '.join(known)}")
    for name in names or [name for name, case in known.items() if case.by_default]:
        known[name].run(options)


if __name__ == "__main__":
    main()
