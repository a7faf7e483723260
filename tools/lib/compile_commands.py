"""Writes compile_commands.json for the Bazel targets given, and prints the sources in it."""

import json
import subprocess
import sys
from pathlib import Path

GCC_ONLY = {"-fno-canonical-system-headers"}


def bazel(command: str, *arguments: str) -> str:
    quiet = ["--ui_event_filters=-info", "--noshow_progress"]
    return subprocess.check_output(["bazel", command, *quiet, *arguments], text=True)


def main(targets: list[str]) -> None:
    # Makes the generated headers and the links to the public ones, and compiles nothing.
    bazel("build", "--show_result=0", "--output_groups=compilation_prerequisites_INTERNAL_",
          *targets)
    outputs = bazel("info", "output_path").strip()
    query = f"mnemonic(CppCompile, {' + '.join(targets)})"
    commands = {}
    for action in json.loads(bazel("aquery", "--output=jsonproto", query)).get("actions", []):
        arguments = [argument.replace("bazel-out/", f"{outputs}/")
                     for argument in action["arguments"] if argument not in GCC_ONLY]
        source = arguments[arguments.index("-c") + 1]
        commands[source] = {"directory": str(Path.cwd()), "file": source, "arguments": arguments}
    Path("compile_commands.json").write_text(json.dumps(list(commands.values()), indent=1))
    print("\n".join(commands))


if __name__ == "__main__":
    main(sys.argv[1:])
